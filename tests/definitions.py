"""Slow versions that read like the definitions."""

from itertools import permutations, product

import numpy as np


def auc(is_positive, scores, weights=None):
    is_positive, scores = np.asarray(is_positive, bool), np.asarray(scores)
    weights = np.ones(len(scores)) if weights is None else np.asarray(weights, float)
    positives, negatives = scores[is_positive, None], scores[~is_positive]
    credit = (positives > negatives) + (positives == negatives) / 2
    return np.average(credit, weights=np.outer(weights[is_positive], weights[~is_positive]))


def value(strategy, y, scores, weights=None):
    """Classes are numbered from 0."""
    weights = np.ones(len(y)) if weights is None else weights
    classes = range(scores.shape[1])
    shares = np.bincount(y, weights) / weights.sum()
    if strategy == "vus":
        return vus(y, scores, weights)
    if strategy == "ova_micro":
        return auc(np.eye(len(classes))[y].ravel(), scores.ravel(), np.repeat(weights, len(classes)))
    if strategy in ("ova", "ova_weighted"):
        areas = [auc(y == k, scores[:, k], weights) for k in classes]
        return np.average(areas, weights=shares if strategy == "ova_weighted" else None)
    pairs = [(i, j, (y == i) | (y == j)) for i, j in permutations(classes, 2)]
    areas = [auc(y[rows] == i, scores[rows, i], weights[rows]) for i, _, rows in pairs]
    return np.average(areas, weights=[shares[i] + shares[j] for i, j, _ in pairs] if strategy == "pairwise" else None)


def tuple_credit(probabilities):
    """Row k is of class k. The best labellings have the fewest zeros, and then the largest product."""
    classes = np.arange(len(probabilities))
    chosen = probabilities[classes, np.array(list(permutations(classes)))]
    merit = np.log(np.where(chosen > 0, chosen, 1)).sum(axis=1) - 1e4 * (chosen == 0).sum(axis=1)
    best = merit >= merit.max() - 1e-9
    return best[0] / best.sum()


def vus(y, scores, weights=None):
    weights = np.ones(len(y)) if weights is None else weights
    tuples = np.array(list(product(*(np.flatnonzero(y == k) for k in range(scores.shape[1])))))
    return np.average([tuple_credit(scores[rows]) for rows in tuples], weights=weights[tuples].prod(axis=1))


def influence(statistic, weights, step=1e-6):
    """Each row's weight times the derivative of `statistic(weights)` by it."""
    bumps = step * np.diag(weights)
    return np.array([statistic(weights + bump) - statistic(weights - bump) for bump in bumps]) / (2 * step)
