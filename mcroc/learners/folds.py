"""Assign rows to folds, or to a held-out part. Every class may be as small as one row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcroc.compiled import allocating_kernel, kernel
from mcroc.errors import InputError

_GROUP_HOLDOUT_DRAWS = 32


def stratified_folds(truth: NDArray[Any], n_folds: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Each row's fold: the rows of each class are shuffled and dealt round the folds.

    A class's counts in the folds differ by at most one. Unlike in `StratifiedKFold`, classes with
    fewer rows than there are folds all start at the first fold, so that one fold holds every class.
    """
    if n_folds > len(truth):
        raise InputError(f"{n_folds} folds need {n_folds} rows, but there are {len(truth)}. Use fewer folds.")
    counts = np.bincount(truth)
    # If no class reaches every fold, a common start would leave the last folds empty.
    shifted = np.where((counts >= n_folds) | (counts.max() < n_folds), counts, 0)
    starts = np.where(shifted > 0, np.cumsum(shifted) - shifted, 0)
    return (starts[truth] + rank_within_class(truth, rng.permutation(len(truth)))) % n_folds


def grouped_folds(
    truth: NDArray[Any], groups: NDArray[Any], n_folds: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Each row's fold, with a group's rows in one fold and classes as even as that allows.

    The rule is that of scikit-learn's `StratifiedGroupKFold`, which takes a Python loop over the groups, and
    before its release 1.8 does not stratify when it shuffles.
    """
    codes = _group_codes(groups)
    if n_folds > codes.max() + 1:
        raise InputError(f"{n_folds} folds need {n_folds} groups, but there are {codes.max() + 1}. Use fewer folds.")
    if n_folds > np.bincount(truth).max():
        raise InputError(f"Every class has fewer rows than the {n_folds} folds. Use fewer folds.")
    shuffled = np.random.RandomState(rng.integers(2**32)).permutation(codes.max() + 1)
    classes = np.unique(truth, return_inverse=True)[1]
    counts = np.zeros((len(shuffled), classes.max() + 1))
    np.add.at(counts, (codes, classes), 1)
    order = shuffled[np.argsort(-counts[shuffled].std(axis=1), kind="stable")]
    folds = _dealt(counts, order, n_folds)[codes]
    # Evening out the classes can leave a fold empty; it takes a group from the fold that has most.
    for empty in np.setdiff1d(np.arange(n_folds), folds):
        richest = max((np.unique(codes[folds == fold]) for fold in range(n_folds)), key=len)
        folds[codes == richest[0]] = empty
    return folds


@allocating_kernel
def _dealt(counts: NDArray[np.float64], order: NDArray[np.intp], n_folds: int) -> NDArray[np.intp]:
    """Each group in turn joins the fold that leaves the classes' shares of the folds least spread, or the smaller."""
    n_groups, n_classes = counts.shape
    totals, held, sizes = np.zeros(n_classes), np.zeros((n_folds, n_classes)), np.zeros(n_folds)
    for group in range(n_groups):
        for k in range(n_classes):
            totals[k] += counts[group, k]
    folds = np.empty(n_groups, np.intp)
    for group in order:
        best, least = 0, np.inf
        for fold in range(n_folds):
            spread = 0.0
            for k in range(n_classes):
                held[fold, k] += counts[group, k]
                spread += _standard_deviation(held, k, totals[k])
                held[fold, k] -= counts[group, k]
            spread /= n_classes
            if spread < least or (spread - least <= 1e-8 + 1e-5 * least and sizes[fold] < sizes[best]):  # np.isclose
                best, least = fold, spread
        folds[group] = best
        for k in range(n_classes):
            held[best, k] += counts[group, k]
            sizes[best] += counts[group, k]
    return folds


@kernel
def _standard_deviation(held: NDArray[np.float64], column: int, total: float) -> float:
    mean = squares = 0.0
    for fold in range(len(held)):
        mean += held[fold, column] / total
    mean /= len(held)
    for fold in range(len(held)):
        squares += (held[fold, column] / total - mean) ** 2
    return np.sqrt(squares / len(held))


def assign_folds(
    truth: NDArray[Any], groups: NDArray[Any] | None, n_folds: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Grouped folds where there are groups, stratified folds otherwise."""
    if groups is None:
        return stratified_folds(truth, n_folds, rng)
    return grouped_folds(truth, groups, n_folds, rng)


def hold_out(
    truth: NDArray[Any], groups: NDArray[Any] | None, share: float, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Mark the test rows: `share` of each class, or `share` of the groups."""
    counts = np.bincount(truth)
    if groups is None:
        wanted = np.minimum(np.maximum(np.rint(share * counts), 1), counts - 1)
        return rank_within_class(truth, rng.permutation(len(truth))) < wanted[truth]
    codes = _group_codes(groups)
    n_groups = codes.max() + 1
    if n_groups < 2:
        raise InputError("A hold-out split needs two groups, but every row is in the same one.")
    n_test = np.clip(round(share * n_groups), 1, n_groups - 1)

    def imbalance(test: NDArray[np.bool_]) -> float:
        shares = np.bincount(truth, weights=test)[counts > 0] / counts[counts > 0]
        return float(np.square(shares - share).sum())

    return min((rng.permutation(n_groups)[codes] < n_test for _ in range(_GROUP_HOLDOUT_DRAWS)), key=imbalance)


def rank_within_class(truth: NDArray[Any], priority: NDArray[Any]) -> NDArray[np.intp]:
    """Each row's place, from 0, among the rows of its class in order of `priority`."""
    order = np.lexsort((priority, truth))
    ranks = np.empty(len(truth), np.intp)
    ranks[order] = np.arange(len(truth)) - np.searchsorted(truth[order], truth[order])
    return ranks


def _group_codes(groups: NDArray[Any]) -> NDArray[np.intp]:
    return np.unique(groups.astype(str) if groups.dtype == object else groups, return_inverse=True)[1]
