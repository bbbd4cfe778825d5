"""Small samples whose exact answers are known. B20's labels and first score are Fig. 5 of Zhang, Jiang and Luo 2007."""

import numpy as np

B20_Y = np.array([1, 1, 0, 1, 1, 0, 0, 1, 0, 0, 1, 0, 1, 0, 1, 1, 0, 0, 1, 0])
B20_S = (
    np.array([950, 850, 750, 650, 600, 550, 540, 520, 515, 510, 450, 380, 370, 360, 350, 340, 330, 300, 200, 100])
    / 1000
)
B20_T = np.array([7, 6, 8, 8, 3, 5, 2, 7, 6, 1, 6, 3, 5, 4, 5, 4, 7, 1, 6, 3]) / 10

# Sixteenths are exact in binary, so ties between computed scores survive.
F3_Y = np.array([1, 1, 1, 1, 2, 2, 2, 3, 3])
F3 = (
    np.array([(7, 4, 5), (10, 2, 4), (4, 11, 1), (1, 11, 4), (1, 11, 4), (5, 8, 3), (6, 8, 2), (1, 5, 10), (5, 3, 8)])
    / 16
)
F4_Y = np.array([1, 1, 2, 2, 3, 3, 4, 4])
F4 = (
    np.array(
        [
            (5, 9, 1, 1),
            (7, 3, 5, 1),
            (6, 3, 4, 3),
            (5, 1, 4, 6),
            (5, 1, 7, 3),
            (3, 1, 8, 4),
            (1, 2, 1, 12),
            (5, 1, 2, 8),
        ]
    )
    / 16
)


def tied_sample(seed, n_classes=3, n_rows=18, levels=4):
    """Labels with at least two rows a class, probabilities on a few levels (zero among them), and weights."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.r_[np.repeat(np.arange(n_classes), 2), rng.integers(n_classes, size=n_rows - 2 * n_classes)])
    scores = (rng.integers(levels, size=(n_rows, n_classes)) + np.eye(n_classes)[y]) / levels
    return y, scores, rng.lognormal(size=n_rows)


def noisy_sample(seed, n_classes=3, n_rows=150, signal=1.2):
    """Untied probabilities, with classes of unequal size."""
    rng = np.random.default_rng(seed)
    y = rng.choice(n_classes, size=n_rows, p=np.arange(2, n_classes + 2) / np.arange(2, n_classes + 2).sum())
    odds = np.exp(rng.normal(size=(n_rows, n_classes)) + signal * np.eye(n_classes)[y])
    return y, odds / odds.sum(axis=1, keepdims=True)
