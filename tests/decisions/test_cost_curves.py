import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import beta

import mcroc
from tests.fixtures import B20_S, B20_T, B20_Y, noisy_sample, tied_sample


def exact(y, scores, **shared):
    return mcroc.cost_curve(y, scores, band=False, cross_fit=False, **shared)


def test_corners_areas_and_operating_ranges():
    s, t = exact(B20_Y, B20_S), exact(B20_Y, B20_T)
    assert s.x == pytest.approx([0, 1 / 3, 6 / 11, 2 / 3, 1])
    assert s.cost == pytest.approx([0, 4 / 15, 41 / 110, 3 / 10, 0])
    assert (s.area, t.area) == pytest.approx((67 / 330, 23 / 120))
    assert (*s.operating_range, *t.operating_range) == pytest.approx((0, 1, 1 / 3, 1))
    assert mcroc.joint_hull({"a": (0.1, 0.4)}).cost_curve().operating_range == pytest.approx((0.2, 0.6))


def test_perfect_and_useless_models():
    perfect, useless = exact(B20_Y, B20_Y), exact(B20_Y, -B20_Y)
    assert (perfect.x.tolist(), perfect.cost.tolist()) == ([0, 1], [0, 0])
    assert (useless.area, useless.operating_range) == (0.25, None)


@pytest.mark.parametrize("seed", range(8))
def test_the_envelope_is_the_lowest_of_all_lines(seed):
    y, scores, weights = tied_sample(seed, 2, 30, levels=6)
    curve, x = mcroc.roc(y, scores[:, 1], sample_weight=weights), np.linspace(0, 1, 53)
    lines = np.outer(1 - curve.tpr, x) + np.outer(curve.fpr, 1 - x)
    assert exact(y, scores[:, 1], sample_weight=weights).at(x) == pytest.approx(lines.min(axis=0))


def test_the_held_out_cost_is_that_of_cross_fitted_operating_points():
    y, scores = noisy_sample(1, 2)
    weights = np.random.default_rng(0).lognormal(size=len(y))
    curve = mcroc.cost_curve(y, scores[:, 1], band=False, sample_weight=weights)
    for index in (3, 70, 100, 198):
        point = mcroc.operating_point(y, scores[:, 1], prevalence=curve.grid[index], sample_weight=weights)
        assert curve.held_out[index] == pytest.approx(point.cost)


def test_the_band_holds_the_trivial_cost_on_noise_and_is_not_wide():
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    for _ in range(5):
        curve = mcroc.cost_curve(y, rng.random(400))
        assert (curve.high >= np.minimum(curve.grid, 1 - curve.grid) - 0.005).all()
        assert (curve.high - curve.low).max() < 0.16
    assert list(curve.to_frame()) == ["probability_cost", "cost", "held_out", "low", "high"]


def test_h_measure_known_values():
    assert mcroc.h_measure(B20_Y, B20_S, beta=(2, 2)).value == pytest.approx(0.194706, abs=1e-6)
    assert mcroc.h_measure(B20_Y, B20_T).value == pytest.approx(0.248148, abs=1e-6)
    assert (mcroc.h_measure(B20_Y, B20_Y).value, mcroc.h_measure(B20_Y, -B20_Y).value) == (1, 0)


def test_h_measure_is_the_integral_under_the_default_belief():
    y, scores, weights = tied_sample(1, 2, 30, levels=6)
    curve, share = mcroc.roc(y, scores[:, 1], sample_weight=weights), np.average(y, weights=weights)
    belief = beta(2, 1 + (1 - share) / share)

    def mean_loss(fpr, tpr):
        return quad(lambda c: belief.pdf(c) * (c * (1 - share) * fpr + (1 - c) * share * (1 - tpr)).min(), 0, 1)[0]

    value = 1 - mean_loss(curve.fpr, curve.tpr) / mean_loss(np.array([0, 1]), np.array([0, 1]))
    assert mcroc.h_measure(y, scores[:, 1], sample_weight=weights).value == pytest.approx(value, abs=1e-6)
