import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import det_curve

import mcroc
from tests.fixtures import B20_S, B20_Y, F3, F3_Y, noisy_sample


def test_points_lie_on_probit_or_log_axes():
    curve = mcroc.det(B20_Y, B20_S)
    (point,) = np.flatnonzero(curve.thresholds == 0.6)
    assert (curve.x[point], curve.y[point]) == pytest.approx((-1.281552, 0.253347), abs=1e-6)
    assert (curve.x[0], curve.y[0], curve.x[-1], curve.y[-1]) == (-np.inf, np.inf, np.inf, -np.inf)
    assert mcroc.det(B20_Y, B20_S, scale="log").x[point] == pytest.approx(-1)
    assert curve.equal_error_rate == pytest.approx(0.5)


def test_weighted_points_include_those_of_scikit_learn():
    y, scores = noisy_sample(0, 2)
    weights = np.random.default_rng(0).lognormal(size=len(y))
    curve = mcroc.det(y, scores[:, 1], sample_weight=weights)
    fpr, fnr, thresholds = det_curve(y, scores[:, 1], sample_weight=weights)
    points = np.searchsorted(-curve.thresholds, -thresholds)
    assert curve.fpr[points] == pytest.approx(fpr)
    assert curve.fnr[points] == pytest.approx(fnr)


def test_normal_scores_give_a_straight_line():
    z = norm.ppf((np.arange(5000) + 0.5) / 5000)
    curve = mcroc.det(np.repeat([0, 1], 5000), np.r_[z, 2 * z + 1])
    inner = (np.abs(curve.x) < 2) & (np.abs(curve.y) < 2)
    assert curve.y[inner] == pytest.approx(-(curve.x[inner] + 1) / 2, abs=0.01)


def test_a_pair_of_classes_is_ranked_by_the_positive_column():
    pair = mcroc.det(F3_Y, F3, pos_label=2, neg_label=1)
    assert pair.name == "2 vs 1"
    assert np.trapezoid(1 - pair.fnr, pair.fpr) == pytest.approx(7 / 12)


def test_folds_are_pooled_and_the_result_says_so():
    folds = np.arange(20) % 2
    assert "folds pooled" in repr(mcroc.det(B20_Y, B20_S, folds=folds))
    with pytest.raises(mcroc.InputError, match="pools the folds"):
        mcroc.det(B20_Y, B20_S, folds=folds, aggregate="fold_mean")


@pytest.mark.parametrize("neg_label", [2, 7])
def test_a_bad_negative_class_is_named(neg_label):
    with pytest.raises(mcroc.InputError, match=f"neg_label '{neg_label}'"):
        mcroc.det(F3_Y, F3, pos_label=2, neg_label=neg_label)
