import numpy as np
import pytest

from mcroc.errors import InputError
from mcroc.study.config import load_config
from mcroc.study.plan import plans
from tests.study.helpers import frame, study


def config(**sweep):
    datasets = {"d": {"frame": frame((100, 50, 5)), "target": "y", **sweep}}
    return {"datasets": datasets, "models": {"m": "tree"}, "cv": {"repeats": 2}}


def planned(**sweep):
    loaded = load_config(config(**sweep))
    return list(plans(loaded, loaded.learners()))


def counts(plan, rows):
    return np.bincount(plan.dataset.truth[rows]).tolist()


def test_training_sizes_are_nested_stratified_and_leave_the_test_rows_alone():
    few, half, whole = planned(train_sizes=[10, 0.5, 1.0])
    assert [few.name, half.name] == ["d(train_size=10)", "d(train_size=0.5)"]
    for small, middle, large, plain in zip(few.splits, half.splits, whole.splits, planned()[0].splits, strict=True):
        assert set(small.train) < set(middle.train) < set(large.train) == set(plain.train)
        assert small.test.tolist() == plain.test.tolist()
        assert (counts(few, small.train), counts(half, middle.train)) == ([6, 3, 1], [40, 20, 2])


@pytest.mark.parametrize(
    ("part", "train", "test"),
    [
        ("both", [16, 40, 4], [4, 10, 1]),
        ("train", [16, 40, 4], [20, 10, 1]),
        ("test", [80, 40, 4], [4, 10, 1]),
    ],
)
def test_skew_thins_the_named_classes_in_the_named_part(part, train, test):
    (plan,) = planned(skew={"classes": "a", "keep": 0.2, "part": part})
    for split in plan.splits:
        assert (counts(plan, split.train), counts(plan, split.test)) == (train, test)


def test_a_rarer_variant_is_a_subset_of_a_commoner_one():
    rare, common = planned(skew={"classes": ["a", "b"], "keep": [0.1, 0.5]})
    assert all(set(a.test) < set(b.test) for a, b in zip(rare.splits, common.splits, strict=True))


def test_the_manifest_ties_variants_to_their_source(tmp_path):
    _, run = study(tmp_path, config(train_sizes=[0.5, 1.0], cv={"holdout": 0.2}))
    entries = [run.manifest["datasets"][name] for name in run.datasets]
    assert [(entry["source"], entry["sweep"], entry["splitting"]["train_rows"]) for entry in entries] == [
        ("d", {"train_size": 0.5}, [62]),
        ("d", {"train_size": 1.0}, [124]),
    ]


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"train_sizes": [500]}, r"500 rows, but repeat 1, fold 1 allows 3 \(a row a class\) to 124"),
        ({"train_sizes": [0.5, 0.5]}, "Two data sets would be called"),
        ({"skew": {"classes": ["aa"], "keep": [0.5]}}, "Did you mean 'a'"),
    ],
)
def test_an_impossible_sweep_is_refused(sweep, message):
    with pytest.raises(InputError, match=message):
        planned(**sweep)
