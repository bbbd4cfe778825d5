"""Real prediction files give the values that other tools compute from them."""

import json
from pathlib import Path

import numpy as np
import pytest

from mcroc.errors import InputError
from mcroc.io.prediction_files import read_predictions
from tests.io.samples import auc, hand_till, pairs_won

DATA = Path(__file__).parents[1] / "data"
CASES = json.loads((DATA / "expected.json").read_text(encoding="utf-8"))["cases"]


def expected(case, quantity):
    return pytest.approx(next(e["value"] for e in CASES[case]["values"][quantity] if "value" in e), abs=1e-12)


def test_breast_cancer():
    (one,) = read_predictions([DATA / "breast_cancer_nb.csv"], positive="recurrence-events").predictions
    assert auc(one) == expected("breast_cancer", "auc")
    assert (one.dataset, one.model, one.kind) == ("breast_cancer_nb", "breast_cancer_nb", "probability")


def test_glass_holds_three_models_on_the_same_cases():
    models = read_predictions([DATA / "glass_oof.csv"]).predictions
    assert [one.model for one in models] == ["naive_bayes", "tree", "logistic"]
    for one in models:
        assert hand_till(one) == expected(f"glass_{one.model}", "hand_till")
        np.testing.assert_array_equal(one.case, models[0].case)


def test_hpc_cv_and_what_is_said_about_it():
    reading = read_predictions([DATA / "hpc_cv.csv"])
    (one,) = reading.predictions
    assert hand_till(one) == expected("hpc_cv", "hand_till")
    by_fold = {fold: hand_till(one, one.fold == fold) for fold in np.unique(one.fold).tolist()}
    assert by_fold == expected("hpc_cv", "hand_till_per_fold")
    assert reading.notes == (
        "hpc_cv.csv: 3,467 rows.",
        "  Labels: 'obs', with 4 classes: 'VF', 'F', 'M', 'L'.",
        "  Scores: 'VF', 'F', 'M', 'L', for the classes in that order.",
        "  Folds: 10, in 'Resample'.",
        "  Ignored: 'pred'.",
    )


@pytest.mark.parametrize("column", ["weight", "count"])
def test_weighted(column):
    (one,) = read_predictions([DATA / "weighted.csv"], weight=column).predictions
    assert hand_till(one) == expected(f"weighted_by_{column}", "hand_till")


def test_two_possible_weights_are_not_chosen_between():
    with pytest.raises(InputError, match=r"'weight', 'count' may hold.*--weight none"):
        read_predictions([DATA / "weighted.csv"])


@pytest.mark.outside_data
def test_asah_markers(outside_data):
    markers = ["s100b", "ndka", "wfns"]
    models = read_predictions([outside_data / "reference/asah.csv"], scores=markers, positive="Poor").predictions
    assert [one.model for one in models] == markers
    for one in models:
        assert auc(one) == expected(f"asah_{one.model}", "auc")


@pytest.mark.outside_data
def test_ordered_markers(outside_data):
    models = read_predictions(
        [outside_data / "reference/ordered_marker.csv"],
        label="group",
        scores=["s100b", "ndka", "wfns"],
        order=["recovered", "disabled", "dead"],
    ).predictions
    for one in models:
        low, mid, high = np.ix_(*(one.scores[one.truth == code] for code in range(3)))
        assert ((low < mid) & (mid < high)).mean() == expected(f"ordered_{one.model}", "vus_strict")
        assert one.group is None


@pytest.mark.outside_data
@pytest.mark.parametrize(("name", "n_classes"), [("breast_cancer", 2), ("iris", 3), ("glass", 7)])
def test_weka_text(outside_data, name, n_classes):
    (one,) = read_predictions([outside_data / f"reference/{name}_nb_weka.txt"]).predictions
    assert len(set(one.classes)) == one.scores.shape[1] == n_classes
    assert len(np.unique(one.fold)) == 10
    assert len(np.unique(one.case)) == len(one.truth)
    assert hand_till(one) == expected(f"{name}_weka_text", "hand_till")
    by_index = {str(k + 1): pairs_won(one.scores[:, k], one.truth == k, one.truth != k) for k in set(one.truth)}
    assert by_index == expected(f"{name}_weka_text", "ova_per_class_index")
