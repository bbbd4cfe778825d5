import numpy as np
import pytest
from scipy.special import ndtr

import mcroc
from mcroc.inference.envelope import with_corners
from mcroc.inference.phantom import Blur

FPR = np.arange(1, 200) / 200


def test_a_straight_band_keeps_its_edges_away_from_the_ends():
    edges = 0.5 * FPR, 0.5 * FPR + 0.1
    inner = slice(20, -20)
    for rises in (True, False):
        for before, after in zip(edges, with_corners(edges, Blur(FPR, 0.05, rises)), strict=True):
            assert after[inner] == pytest.approx(before[inner])


@pytest.mark.parametrize(("sign", "rises"), [(1, True), (1, False), (-1, False)])
def test_a_band_around_a_blurred_step_comes_to_hold_the_step(sign, rises):
    ramp, step = sign * (0.1 + 0.8 * ndtr((FPR - 0.5) / 0.02)), sign * (0.1 + 0.8 * (FPR > 0.5))
    low, high = with_corners((ramp - 0.05, ramp + 0.05), Blur(FPR, 0.05, rises))
    inner = slice(5, -5)
    assert ((low <= step) & (step <= high))[inner].all()
    assert ((low <= ramp - 0.05) & (ramp + 0.05 <= high)).all()
    assert np.mean(high - low) < 0.2


def test_the_band_of_large_folds_holds_a_jump_that_they_share():
    rng = np.random.default_rng(0)
    y, folds = np.tile([0, 1], 4000), np.arange(8000) // 400
    scores = rng.random(8000) + np.where(y, 1, 2 * (rng.random(8000) < 0.2025))
    band = mcroc.band(y, scores, folds=folds, kind="simultaneous", score_kind="margin", rng=0)
    truth = band.fpr > 0.2025
    assert ((band.low <= truth + 0.01) & (truth - 0.03 <= band.high)).all()
