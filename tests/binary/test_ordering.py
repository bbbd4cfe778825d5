import numpy as np
import pytest

from mcroc.binary import ordering
from mcroc.binary.ordering import ascending, score_levels
from mcroc.scores.encoding import renumbered

RNG, N = np.random.default_rng(0), 150_000


@pytest.mark.parametrize(
    "scores",
    [
        RNG.normal(size=N),
        RNG.normal(size=(N, 2)).astype(np.float32)[:, 1],
        RNG.choice([-np.inf, -1.0, -5e-324, -0.0, 0.0, 5e-324, 1.0, np.inf], size=N),
        (1 - 1e-16 * RNG.integers(1000, size=N)) * RNG.choice([-1, 1], size=N),
    ],
    ids=["normal", "strided", "special values", "differing in the last bits"],
)
def test_the_order_sorts_the_scores(scores):
    order, ranked = ascending(scores)
    np.testing.assert_array_equal(np.sort(order), np.arange(N))
    np.testing.assert_array_equal(ranked, np.sort(scores))
    np.testing.assert_array_equal(ranked, scores[order])
    np.testing.assert_equal(score_levels(scores), tuple(np.unique(scores, return_inverse=True)))


@pytest.mark.parametrize("codes", [[3, 0, 3, 7], [2, -1, 2], [10**12, 5], []])
def test_integers_are_renumbered_in_rising_order(codes):
    codes = np.array(codes, np.int64)
    np.testing.assert_equal(tuple(renumbered(codes)), tuple(np.unique(codes, return_inverse=True)))


def test_a_long_order_is_gathered_in_parts(monkeypatch):
    monkeypatch.setattr(ordering, "_ROWS_IN_A_GATHER", 7)
    rng = np.random.default_rng(0)
    column, order = rng.random((30, 2))[:, 1], rng.permutation(30)
    assert ordering.gathered(column, order).tolist() == column[order].tolist()
