import numpy as np
import pytest

import mcroc


def test_the_fit_finds_the_normal_distributions_behind_any_rising_transform():
    rng = np.random.default_rng(0)
    y = np.arange(40_000) % 2
    fit = mcroc.binormal(y, np.exp(rng.normal(1.5 * y, 1 + y)))
    assert (fit.a, fit.b) == pytest.approx((0.75, 0.5), abs=0.03)
    assert fit.fpr_at(fit.tpr_at(0.2)) == pytest.approx(0.2)


def test_a_perfect_curve_has_no_fit():
    with pytest.raises(mcroc.InputError, match="two points"):
        mcroc.binormal([0, 0, 1, 1], [1, 2, 3, 4])


def test_a_mask_and_a_plain_curve_print_in_plain_words():
    is_ill = [False, False, True, False, True, False, True, True]
    assert repr(mcroc.binormal(is_ill, range(8))).startswith("Binormal ROC curve of positives vs negatives:")
    assert repr(mcroc.sensitivity_at(is_ill, range(8), specificity=0.8)).startswith(
        "Sensitivity on the ROC curve, with"
    )
