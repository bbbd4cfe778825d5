import numpy as np
import pytest

import mcroc
from tests.fixtures import tied_sample


@pytest.mark.parametrize(
    ("y", "scores", "limit", "raw", "mcclish"),
    [
        ([1, 1, 0, 1, 0, 1, 0, 0], [9, 8, 7, 6, 5, 4, 3, 2], 0.5, 5 / 16, 3 / 4),
        ([1, 1, 1, 0, 0, 1, 0, 0], [9, 6, 6, 6, 6, 4, 3, 2], 0.1, 3 / 100, 12 / 19),
    ],
)
def test_a_limit_on_a_step_or_inside_a_tie(y, scores, limit, raw, mcclish):
    assert mcroc.partial_auc(y, scores, fpr=(0, limit)) == pytest.approx(raw, abs=1e-15)
    assert mcroc.partial_auc(y, scores, fpr=(0, limit), mcclish=True) == pytest.approx(mcclish, abs=1e-15)


@pytest.mark.parametrize("seed", range(10))
def test_a_partial_area_is_the_integral_of_the_curve(seed):
    y, scores, weights = tied_sample(seed, 2)
    curve = mcroc.roc(y, scores, sample_weight=weights)
    low, high = np.sort(np.random.default_rng(seed).random(2))
    grid = low + (high - low) * (np.arange(100_000) + 0.5) / 100_000
    under, right_of = np.interp(grid, curve.fpr, curve.tpr), 1 - np.interp(grid, curve.tpr, curve.fpr)
    assert curve.partial_auc(fpr=(low, high)) == pytest.approx(under.mean() * (high - low), abs=1e-5)
    assert curve.partial_auc(tpr=(low, high)) == pytest.approx(right_of.mean() * (high - low), abs=1e-5)


@pytest.mark.parametrize("window", [{"fpr": (0.2, 0.7)}, {"tpr": (0.8, 1)}])
def test_mcclish_puts_chance_at_a_half_and_perfection_at_one(window):
    assert mcroc.partial_auc([0, 1], [1, 1], mcclish=True, **window) == pytest.approx(0.5)
    assert mcroc.partial_auc([0, 1], [0, 1], mcclish=True, **window) == pytest.approx(1)


@pytest.mark.parametrize("window", [{}, {"fpr": 0.1}, {"fpr": (0.5, 0.1)}, {"tpr": (0, 90)}, {"fpr": "ab"}])
def test_a_bad_range_is_refused(window):
    with pytest.raises(mcroc.InputError, match=r"\(low, high\)"):
        mcroc.partial_auc([0, 1], [0, 1], **window)


def test_with_two_columns_partial_areas_and_rates_are_those_of_the_positive_class():
    y, scores, _ = tied_sample(0, 2, 40)
    strategy = mcroc.Partial(fpr=(0, 0.3))
    assert mcroc.auc(y, scores, strategy) == pytest.approx(mcroc.partial_auc(y, scores[:, 1], fpr=(0, 0.3)))
    assert mcroc.sensitivity_at(y, scores, specificity=0.8).estimate == pytest.approx(mcroc.roc(y, scores).tpr_at(0.2))
    with pytest.raises(mcroc.InputError, match="pos_label="):
        mcroc.auc(np.array(["a", "b"])[y], scores, strategy)
    assert "mean of both classes" in mcroc.band(y, scores).notes[0]
