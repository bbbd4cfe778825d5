"""Gaussian classes, whose true posteriors, and so whose Bayes costs, are known."""

import numpy as np
from scipy.special import softmax


def gaussian_classes(seed, n_rows, n_classes=3, distance=1.5, mix=None):
    """Class k is normal about `distance` times corner k. Returns the labels and each class's log-likelihood."""
    rng = np.random.default_rng(seed)
    y = rng.choice(n_classes, n_rows, p=mix)
    return y, distance * (rng.normal(size=(n_rows, n_classes)) + distance * np.eye(n_classes)[y])


def posteriors(log_likelihoods, mix=1):
    return softmax(log_likelihoods + np.log(mix), axis=1)


def specialists(seed, n_rows, n_classes=3):
    """Labels, and for each class a model that sees that class more sharply than the others."""
    rng, corners = np.random.default_rng(seed), np.eye(n_classes)
    y = rng.integers(n_classes, size=n_rows)
    sights = 0.8 + 2 * corners
    return y, {
        f"knows {k}": posteriors(sight * (rng.normal(size=(n_rows, n_classes)) + sight * corners[y]) - sight**2 / 2)
        for k, sight in enumerate(sights)
    }
