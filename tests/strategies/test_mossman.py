from itertools import product

import numpy as np
import pytest

import mcroc
from mcroc.scores import check_scores
from tests.fixtures import F3, F3_Y, F4, F4_Y, tied_sample


def test_known_value_and_chance():
    assert mcroc.auc(F3_Y, F3, "mossman") == pytest.approx(5 / 9)
    assert mcroc.auc(F3_Y, np.ones((9, 3)) / 3, "mossman") == pytest.approx(1 / 6)
    assert "class 2 first" in mcroc.evaluate(F3_Y, F3, mcroc.MossmanVus(first=2)).method


@pytest.mark.parametrize("seed", range(12))
def test_value_and_placements_follow_the_definition(seed):
    y, scores, weights = tied_sample(seed)
    order, shares = np.roll([0, 1, 2], seed), weights / np.bincount(y, weights)[y]
    top, contrast = scores[:, order[0]], scores[:, order[1]] - scores[:, order[2]]
    value, placements = 0.0, np.zeros(len(y))
    for trio in map(list, product(*(np.flatnonzero(y == k) for k in order))):
        tops = top[trio] == top[trio].max()
        mass = shares[trio].prod() * tops[0] / tops.sum() * (1 + np.sign(contrast[trio[1]] - contrast[trio[2]])) / 2
        value += mass
        placements[trio] += mass / shares[trio]
    found = mcroc.MossmanVus(order[0]).measure(check_scores(y, scores, sample_weight=weights), None, n_folds=1)
    assert found.value == pytest.approx(value)
    assert found.placements == pytest.approx(placements)


def test_four_classes_are_refused():
    with pytest.raises(mcroc.InputError, match="for three classes, not 4"):
        mcroc.auc(F4_Y, F4, "mossman")
