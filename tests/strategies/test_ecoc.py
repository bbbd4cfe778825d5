from itertools import combinations, permutations

import numpy as np
import pytest

import mcroc
from mcroc import Ecoc
from tests import definitions
from tests.fixtures import F4, F4_Y, noisy_sample, tied_sample

PAIRS = np.array([np.eye(4)[i] - np.eye(4)[j] for i, j in permutations(range(4), 2)]).T


@pytest.mark.parametrize(
    ("score", "value", "n_columns"), [("sum", 79 / 96, 12), ("difference", 43 / 48, 6), ("ratio", 41 / 48, 6)]
)
def test_a_column_for_each_ordered_pair(score, value, n_columns):
    result = mcroc.evaluate(F4_Y, F4, Ecoc(PAIRS, score=score))
    assert (result.value, len(result.parts)) == (pytest.approx(value), n_columns)


@pytest.mark.parametrize("score", ["sum", "difference", "ratio"])
def test_the_exhaustive_code(score):
    result = mcroc.evaluate(F4_Y, F4, Ecoc(score=score))
    assert result.parts["auc"].tolist() == pytest.approx([1, 1, 15 / 16, 1 / 2, 13 / 16, 19 / 32, 19 / 24])
    assert result.value == pytest.approx(541 / 672)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_three_classes_are_one_vs_all_even_on_tenths_and_tiny_probabilities(dtype):
    rng = np.random.default_rng(0)
    y, tenths = np.arange(300) % 3, rng.multinomial(10, np.ones(3) / 3, 300) / 10
    extreme = np.exp(40 * rng.normal(size=(300, 3)))
    for scores in (tenths.astype(dtype), (extreme / extreme.sum(axis=1, keepdims=True)).astype(dtype)):
        assert mcroc.auc(y, scores, "ecoc") == pytest.approx(mcroc.auc(y, scores, "ova"), abs=1e-14)
    assert mcroc.auc(F4_Y, F4, Ecoc(2 * np.eye(4) - 1)) == pytest.approx(mcroc.auc(F4_Y, F4, "ova"))


@pytest.mark.parametrize("score", ["sum", "difference", "ratio"])
def test_sums_of_tenths_tie_as_whole_numbers_do(score):
    rng = np.random.default_rng(1)
    y, votes, weights = np.arange(200) % 5, rng.multinomial(10, np.ones(5) / 5, 200), rng.lognormal(size=200)
    code, areas = np.array([[1, 1, -1, -1, -1], [1, 1, -1, -1, 0], [0, 1, 1, 0, -1]]), []
    for column in code:
        ours, theirs, rows = votes @ (column == 1), votes @ (column == -1), column[y] != 0
        ratio = np.where(ours + theirs > 0, ours / np.maximum(ours + theirs, 1), 0.5)
        ranked = {"sum": ours, "difference": ours - theirs, "ratio": ratio}[score]
        areas.append(definitions.auc(column[y][rows] == 1, ranked[rows], weights[rows]))
    result = mcroc.evaluate(y, votes / 10, Ecoc(code.T, score=score), sample_weight=weights)
    assert result.parts["auc"].tolist() == pytest.approx(areas, abs=1e-12)


@pytest.mark.parametrize(
    ("code", "n_classes", "n_columns"),
    [("auto", 7, 63), ("auto", 8, 30), ("dense", 4, 7), ("sparse", 3, 6), ("sparse", 4, 25), ("sparse", 26, 71)],
)
def test_random_codes_have_distinct_valid_columns(code, n_classes, n_columns):
    matrix = Ecoc(code).matrix([f"c{k}" for k in range(n_classes)])
    assert matrix.shape == (n_classes, n_columns)
    assert (np.ptp(matrix, axis=0) == 2).all()
    assert np.unique(np.hstack([matrix, -matrix]), axis=1).shape[1] == 2 * n_columns


def test_a_random_code_is_seeded_and_keeps_rows_apart():
    labels = list("abcdefghij")
    code = Ecoc("dense").matrix(labels)
    assert min((u != v).sum() for u, v in combinations(code, 2)) >= 14
    assert np.array_equal(code[::-1], Ecoc("dense").matrix(labels[::-1]))
    assert not np.array_equal(code, Ecoc("dense", seed=1).matrix(labels))


def test_intervals_bands_and_tests_follow_from_the_declaration():
    y, scores = noisy_sample(0, 4)
    value, interval = mcroc.auc(y, scores, "ecoc"), mcroc.interval(y, scores, "ecoc")
    assert interval.low < value < interval.high
    assert mcroc.band(y, scores, "ecoc", n_resamples=50).curve.auc == pytest.approx(value)
    assert mcroc.compare(y, scores, scores[::-1], "ecoc").p_value < 1e-3


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ([[1, 1], [-1, 1], [0, 0]], r"column 1 \(from 0\) has no -1"),
        ([[1], [-1], [2]], r"code\['2'\] must hold \+1, -1 or 0, but column 0 \(from 0\) is 2"),
        ([[1], [-1, 1], [0]], r"code\['1'\] has 2 entries"),
        ([1, -1, 0], r"code\['0'\] must be a row"),
        ({0: [1], 1: [-1]}, "no entry for class '2'"),
        ("exhaustiv", "Did you mean 'exhaustive'"),
    ],
)
def test_bad_codes_are_named(code, message):
    y, scores, _ = tied_sample(0)
    with pytest.raises(mcroc.InputError, match=message):
        mcroc.auc(y, scores, Ecoc(code))


def test_an_exhaustive_code_of_many_classes_is_refused():
    with pytest.raises(mcroc.InputError, match="at most 12 classes"):
        mcroc.auc(np.arange(26), np.eye(26), Ecoc("exhaustive"))
