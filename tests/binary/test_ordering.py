import numpy as np
import pytest

from mcroc.binary.ordering import ascending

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
