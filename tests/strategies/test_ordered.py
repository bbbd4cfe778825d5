import math
from itertools import groupby, product

import numpy as np
import pandas as pd
import pytest

import mcroc
from mcroc.strategies.ordered import ordered_volume
from tests.fixtures import B20_S, B20_T, B20_Y, tied_sample
from tests.reference import expected

Y, MARKER = np.repeat([1, 2, 3, 4], [3, 4, 3, 2]), np.array([1, 2, 3, 2, 3, 3, 5, 3, 4, 6, 3, 6])


def by_definition(y, marker, shares):
    value, placements = 0.0, np.zeros(len(y))
    for rows in map(list, product(*(np.flatnonzero(y == k) for k in np.unique(y)))):
        if (np.diff(marker[rows]) >= 0).all():
            mass = shares[rows].prod() / math.prod(math.factorial(len(list(run))) for _, run in groupby(marker[rows]))
            value += mass
            placements[rows] += mass / shares[rows]
    return value, placements


def test_known_values():
    assert mcroc.ordered_vus(Y[:10], MARKER[:10]).estimate == pytest.approx(119 / 216)
    assert mcroc.ordered_vus(Y, MARKER).estimate == pytest.approx(199 / 864)
    assert mcroc.ordered_vus(Y, np.zeros(12)).estimate == pytest.approx(1 / 24)


@pytest.mark.parametrize("seed", range(12))
def test_value_and_placements_follow_the_definition(seed):
    y, scores, weights = tied_sample(seed, 3 + seed % 3, 17, levels=3)
    marker, shares = scores[:, 0] + y // 2 / 3, weights / np.bincount(y, weights)[y]
    value, placements = ordered_volume(marker, y, shares, y.max() + 1)
    slow_value, slow_placements = by_definition(y, marker, shares)
    assert value == pytest.approx(slow_value)
    assert placements == pytest.approx(slow_placements)


def test_variance_and_paired_test_come_from_placements():
    other, shares = np.roll(MARKER, 1), 1 / np.bincount(Y)[Y]
    (a, first), (b, second) = by_definition(Y, MARKER, shares), by_definition(Y, other, shares)

    def error(placements):
        return math.sqrt(sum(placements[k == Y].var(ddof=1) / (k == Y).sum() for k in (1, 2, 3, 4)))

    assert mcroc.ordered_vus(Y, MARKER).standard_error == pytest.approx(error(first))
    test = mcroc.compare_ordered(Y, MARKER, other)
    assert (test.difference, test.standard_error) == pytest.approx((a - b, error(first - second)))


def test_two_classes_give_the_auc_in_the_stated_order():
    assert mcroc.ordered_vus(B20_Y, B20_S).estimate == pytest.approx(0.61)
    assert mcroc.ordered_vus(B20_Y, B20_S, order=[1, 0]).estimate == pytest.approx(0.39)
    assert mcroc.compare_ordered(B20_Y, B20_S, B20_T, method="delong").p_value == pytest.approx(0.506120, abs=1e-6)


def test_weights_folds_and_ordered_categoricals():
    counts = np.arange(12) % 3 + 1
    repeated = mcroc.ordered_vus(Y.repeat(counts), MARKER.repeat(counts))
    assert mcroc.ordered_vus(Y, MARKER, sample_weight=counts).estimate == pytest.approx(repeated.estimate)
    folded = mcroc.ordered_vus(np.r_[Y, Y], np.r_[MARKER, Y + 10], folds=np.repeat([0, 1], 12))
    assert (folded.estimate, folded.aggregate) == (pytest.approx((199 / 864 + 1) / 2), "fold_mean")
    stages = pd.Series(pd.Categorical.from_codes(Y - 1, list("dcba"), ordered=True))
    assert mcroc.ordered_vus(stages, MARKER).estimate == pytest.approx(199 / 864)


def test_the_strategy_ranks_by_expected_position():
    y, scores, _ = tied_sample(3, n_rows=40)
    marker = (scores @ [1, 2, 0]) / scores.sum(axis=1)
    assert mcroc.auc(y, scores, mcroc.OrderedVus([2, 0, 1])) == pytest.approx(
        mcroc.ordered_vus(y, marker, order=[2, 0, 1]).estimate
    )


@pytest.mark.outside_data
@pytest.mark.parametrize("marker", ["s100b", "ndka", "wfns"])
def test_real_markers(outside_data, marker):
    table = pd.read_csv(outside_data / "reference" / "ordered_marker.csv")
    result = mcroc.ordered_vus(table.group, table[marker], order=["recovered", "disabled", "dead"])
    assert result.estimate == pytest.approx(expected(f"ordered_{marker}", "vus"), abs=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Nothing says how the classes"),
        ({"order": ["a", "b"]}, "names 'c' 0 times"),
        ({"order": ["a", "b", "x"]}, "order names 'x'"),
        ({"order": ["a", "b", "c"], "pos_label": "a"}, "takes no pos_label"),
    ],
)
def test_bad_orders_are_named(options, message):
    with pytest.raises(mcroc.InputError, match=message):
        mcroc.ordered_vus(list("aabbcc"), range(6), **options)
