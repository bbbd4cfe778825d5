import numpy as np
import pandas as pd
import pytest

from mcroc.study import plan
from mcroc.study.check import check_study
from mcroc.study.config import load_config
from tests.study.helpers import IRIS, frame, study
from tests.study.unreliable import Unreliable

TABLE = frame((40, 40, 40))
CODES = TABLE.y.map({"a": 0, "b": 1, "c": 2})
RNG = np.random.default_rng(0)


def findings(table, **keys):
    config = {
        "datasets": {"d": {"frame": table, "target": "y", **keys}},
        "models": {"m": Unreliable("raise")},
    }
    return check_study(config).datasets[0].findings


def test_fits_are_counted_over_grids_sweeps_and_tuning():
    models = {
        "grid": {"use": "tree", "grid": {"max_depth": [1, 2]}},
        "tuned": {"use": "knn", "tune": {"grid": {"p": [1, 2]}, "folds": 3}},
    }
    wine = {"wine": {"builtin": "wine", "train_sizes": [0.5, 1.0], "cv": {"holdout": 0.2}}}
    check = check_study({"datasets": IRIS | wine, "models": models, "cv": {"repeats": 2}})
    assert str(check).startswith("3 data sets, 3 models: 36 fits, and 72 inner fits for tuning.")
    assert check.to_frame().n_splits.tolist() == [10, 1, 1]


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (RNG.permutation(120) + 1000, "looks like an id"),
        (np.cumsum(RNG.integers(1, 99, 120)), "looks like an id"),
        ([f"case {k}" for k in range(120)], "looks like an id"),
        (TABLE.y.str.upper(), "copy of the target"),
        (CODES.where(TABLE.index > 0, (CODES + 1) % 3), "copy of the target"),
        (CODES.where(TABLE.index > 2, (CODES + 1) % 3), "copy of the target"),
        (CODES.replace(2, np.nan), "copy of the target"),
        (CODES + RNG.uniform(0, 0.9, 120), "copy of the target"),
    ],
)
def test_a_leaking_feature_is_found(column, message):
    (finding,) = findings(TABLE.assign(leak=column))
    assert finding.startswith("Feature 'leak'")
    assert message in finding


def test_measurements_are_not_suspected_even_with_a_rare_class():
    table = frame((500, 5)).assign(income=RNG.integers(10**6, size=505), fluid=RNG.integers(2, size=505))
    assert findings(table) == ()


def test_a_column_named_like_an_id_is_found():
    assert "named like an id" in findings(TABLE.assign(patient_id=np.arange(120) % 9))[0]


def test_duplicates_count_only_across_folds():
    twice = pd.concat([TABLE.assign(g=range(120))] * 2)
    assert any("of 240 test rows have a duplicate" in text for text in findings(twice, drop="g"))
    assert not any("duplicate" in text for text in findings(twice, groups="g"))


def test_a_class_too_small_for_the_folds_is_found():
    assert findings(frame((40, 40, 4))) == ("Class 'c' (4 rows) is missing from 2 of 10 test sets.",)


def test_a_run_keeps_the_warnings_for_its_report(tmp_path):
    table = pd.concat([TABLE.assign(leak=CODES)] * 2)
    outcome, _ = study(tmp_path, {"datasets": {"d": {"frame": table, "target": "y"}}, "models": {"m": "naive_bayes"}})
    assert [words in " ".join(outcome.notes) for words in ("copy of the target", "have a duplicate")] == [True, True]


@pytest.mark.parametrize(
    ("names", "most_cells", "n_reads"), [("a", 1, 1), ("ab", 3_000, 4), ("abc", 5_000, 6), ("ab", 5_000, 2)]
)
def test_only_a_lone_data_set_or_small_ones_are_kept_between_passes(names, most_cells, n_reads, monkeypatch):
    monkeypatch.setattr(plan, "_MOST_KEPT_CELLS", most_cells)  # iris in 10 splits has 2,100
    reads, load = [], plan.load_dataset
    monkeypatch.setattr(plan, "load_dataset", lambda name, table: reads.append(name) or load(name, table))
    datasets = {name: {"builtin": "iris"} for name in names}
    planned = plan.Plans(load_config({"datasets": datasets, "models": {"tree": "tree"}}))
    assert [one.name for one in [*planned, *planned]] == [*names, *names]
    assert len(reads) == n_reads
