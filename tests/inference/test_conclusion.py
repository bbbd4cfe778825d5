import numpy as np
import pytest
from scipy import special, stats

import mcroc
from mcroc.errors import InputError
from mcroc.inference.levels import holm

RNG = np.random.default_rng(0)
Y = np.arange(800) % 2
A, B, C = special.expit(RNG.normal(size=800) + (Y - 0.5) * [[1.5], [1.6], [0.8]] + 0.5 * RNG.normal(size=(3, 800)))


def test_a_margin_shifts_the_null_hypothesis():
    plain = mcroc.compare(Y, A, B)
    above, below = (stats.norm.sf((0.03 + sign * plain.difference) / plain.standard_error) for sign in (1, -1))
    for alternative, p_value in {"greater": above, "less": below, "two-sided": max(above, below)}.items():
        found = mcroc.compare(Y, A, B, margin=0.03, alternative=alternative)
        assert (found.p_value, found.p_difference) == pytest.approx((p_value, plain.p_value))
    assert "for a difference within ±0.03" in repr(found)


@pytest.mark.parametrize("strategy", ["hand_till", mcroc.Partial(fpr=(0, 0.3))])
@pytest.mark.parametrize(("a", "b"), [(A, B), (Y + A / 9, Y + B / 9), (A + 0.5 * Y, B + 0.4 * Y)])
def test_a_margin_is_met_exactly_when_the_interval_clears_it(a, b, strategy):
    rows = Y[:24], a[:24], b[:24], strategy
    low = mcroc.compare(*rows, alternative="greater").low
    assert mcroc.compare(*rows, alternative="greater", margin=-low).p_value == pytest.approx(0.05, abs=1e-4)


def test_a_control_is_corrected_over_its_own_tests_alone():
    found = mcroc.compare_models(Y, {"a": A, "b": B, "c": C}, control="b").to_frame()
    assert list(zip(found.model_a, found.model_b, strict=True)) == [("b", "a"), ("b", "c")]
    assert found.p_holm.tolist() == pytest.approx(holm([mcroc.compare(Y, B, one).p_value for one in (A, C)]))
    with pytest.raises(InputError, match="control"):
        mcroc.compare_models(Y, {"a": A, "b": B}, control="ours")


@pytest.mark.parametrize("strategy", ["hand_till", "log_loss"])
def test_the_better_model_is_the_non_inferior_one_for_a_loss_too(strategy):
    (row,) = mcroc.compare_models(Y, {"b": B, "c": C}, strategy, margin=0.01).rows
    assert row["p_a_non_inferior"] < 0.001 < 0.4 < row["p_b_non_inferior"] == row["p_equivalent"]
    assert row["p_value"] == mcroc.compare(Y, B, C, strategy).p_value


@pytest.mark.parametrize("margin", [0, -0.02, True, "0.02", np.nan, 2])
def test_a_bad_margin_is_refused(margin):
    with pytest.raises(InputError, match="margin"):
        mcroc.compare(Y, A, B, margin=margin)


def test_degrees_of_freedom_above_the_number_of_rows_are_called_adjusted():
    truth = np.arange(60) % 2
    found = mcroc.compare(truth, *np.random.default_rng(0).normal(truth, size=(2, 60)))
    assert len(truth) < found.df < np.inf
    assert f"t with {found.df:.3g} adjusted degrees of freedom" in repr(found)
