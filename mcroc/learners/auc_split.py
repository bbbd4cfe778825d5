"""Grow a tree by the AUC splitting criterion (Ferri, Flach and Hernández-Orallo 2002), for any number of classes.

A split's merit is Hand and Till's M over the classes in the node, with each row scored by the class shares of its
child. Let l_k be the share of class k that goes left, and s_k the sign of l_k minus the share of all rows that do.
Then A(i|j) = 1/2 + s_i (l_i - l_j) / 2, so M = 1/2 + Σ s_k (l_k - mean l) / (2 (K - 1)): O(K) for each cut.
"""

import numpy as np

from mcroc.compiled import allocating_kernel, kernel
from mcroc.learners.tree_nodes import LEAF, Nodes
from mcroc.results import Floats, Integers

_TIE = 1e-12  # shares and merits this close differ only by rounding


def grow_by_auc(
    X: Floats, truth: Integers, weights: Floats, *, max_depth: int | None, min_samples_split: int, min_samples_leaf: int
) -> Nodes:
    """Of equal splits it takes the first feature and the lowest cut. Weights must be positive.

    Each feature is sorted once; a level of the tree then takes O(n K) a feature.
    """
    columns = np.ascontiguousarray(X.T)
    depth = len(X) if max_depth is None else max_depth
    return Nodes(*_grow(columns, np.argsort(columns), truth, weights, depth, min_samples_split, min_samples_leaf))


@allocating_kernel
def _grow(
    columns: Floats, order: Integers, truth: Integers, weights: Floats, max_depth: int, min_split: int, min_leaf: int
) -> tuple[Integers, Integers, Integers, Floats]:
    """A node's rows are `order[f, start:stop]`, sorted by each feature f."""
    most = 2 * len(truth)
    left, right, feature = np.full(most, LEAF), np.full(most, LEAF), np.full(most, LEAF)
    threshold, totals = np.zeros(most), np.zeros(truth.max() + 1)
    goes_left, spare = np.zeros(len(truth), np.bool_), np.empty(len(truth), np.int64)
    waiting, n_nodes = [(0, 0, len(truth), 0)], 1
    while waiting:
        node, start, stop, depth = waiting.pop()
        totals[:] = 0
        for row in order[0, start:stop]:
            totals[truth[row]] += weights[row]
        if depth >= max_depth or stop - start < min_split or np.count_nonzero(totals) < 2:
            continue
        best, cut = _best_split(columns, order, start, stop, truth, weights, totals, min_leaf)
        if best < 0:
            continue
        # In double precision, the midpoint of two single-precision values lies strictly between them.
        below, above = np.float64(columns[best, order[best, cut - 1]]), np.float64(columns[best, order[best, cut]])
        feature[node], threshold[node] = best, (below + above) / 2
        for at in range(start, stop):
            goes_left[order[best, at]] = at < cut
        for each in range(len(order)):
            _partition(order[each, start:stop], goes_left, spare)
        left[node], right[node] = n_nodes, n_nodes + 1
        waiting.append((n_nodes, start, cut, depth + 1))
        waiting.append((n_nodes + 1, cut, stop, depth + 1))
        n_nodes += 2
    return left[:n_nodes].copy(), right[:n_nodes].copy(), feature[:n_nodes].copy(), threshold[:n_nodes].copy()


@allocating_kernel
def _best_split(
    columns: Floats,
    order: Integers,
    start: int,
    stop: int,
    truth: Integers,
    weights: Floats,
    totals: Floats,
    min_leaf: int,
) -> tuple[int, int]:
    """The feature, or -1 if none can be cut, and the position of the first row that goes right."""
    present, total, on_left = np.flatnonzero(totals), totals.sum(), np.empty(len(totals))
    best_merit, best_feature, best_cut = -1.0, -1, -1
    for feature in range(len(columns)):
        values, rows = columns[feature], order[feature]
        if values[rows[start]] == values[rows[stop - 1]]:
            continue
        on_left[:] = 0
        all_on_left = 0.0
        for cut in range(start + 1, stop - min_leaf + 1):
            row = rows[cut - 1]
            on_left[truth[row]] += weights[row]
            all_on_left += weights[row]
            if cut - start >= min_leaf and values[row] < values[rows[cut]]:
                merit = split_merit(on_left, totals, present, all_on_left / total)
                if merit > best_merit + _TIE:
                    best_merit, best_feature, best_cut = merit, feature, cut
    return best_feature, best_cut


@kernel
def split_merit(on_left: Floats, totals: Floats, present: Integers, share_on_left: float) -> float:
    """M of the two children, over the classes `present`."""
    signed = signs = shares = 0.0
    for k in present:
        share = on_left[k] / totals[k]
        sign = int(share > share_on_left + _TIE) - int(share < share_on_left - _TIE)
        signed, signs, shares = signed + sign * share, signs + sign, shares + share
    return 0.5 + (signed - signs * shares / len(present)) / (2 * (len(present) - 1))


@kernel
def _partition(rows: Integers, goes_left: np.ndarray, spare: Integers) -> None:
    """Stable, so that both sides stay sorted."""
    n_left = n_right = 0
    for at in range(len(rows)):
        row = rows[at]
        rows[n_left] = spare[n_right] = row
        n_left += goes_left[row]
        n_right += not goes_left[row]
    for at in range(n_right):
        rows[n_left + at] = spare[at]
