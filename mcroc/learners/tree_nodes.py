"""A grown binary tree as arrays: where rows fall, what each node holds, and error-based pruning."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from mcroc.compiled import allocating_kernel, kernel
from mcroc.results import Floats, Integers

LEAF = -1  # in `left` and `right`, as in scikit-learn's trees


@dataclass(frozen=True, eq=False)
class Nodes:
    """Node 0 is the root, and children come after their parent. A value of at most `threshold` goes left."""

    left: Integers
    right: Integers
    feature: Integers
    threshold: Floats

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.left == LEAF))

    def leaves_of(self, X: Floats) -> Integers:
        return _descend(self.left, self.right, self.feature, self.threshold, X)

    def class_counts(self, X: Floats, truth: Integers, weights: Floats, n_classes: int) -> Floats:
        """A row a node. Counted anew, since shares times sizes would break ties between leaves by rounding."""
        cells = self.leaves_of(X) * n_classes + truth
        counts = np.bincount(cells, weights, len(self.left) * n_classes).astype(np.float64).reshape(-1, n_classes)
        _add_up(self.left, self.right, counts)
        return counts

    def pruned(self, counts: Floats, confidence: float) -> "Nodes":
        """From the leaves up, a subtree becomes a leaf unless that raises its pessimistic errors."""
        splits, kept = _prune(self.left, self.right, pessimistic_errors(counts, confidence))
        renumbered = np.cumsum(kept) - 1
        left, right = (np.where(splits, renumbered[children], LEAF)[kept] for children in (self.left, self.right))
        return Nodes(left, right, self.feature[kept], self.threshold[kept])


def pessimistic_errors(counts: Floats, confidence: float) -> Floats:
    """Each node's size times the error rate at which so few errors have the chance `confidence` (Quinlan 1993)."""
    size, right = counts.sum(axis=1), counts.max(axis=1)
    return size * betaincinv(size - right + 1, right, 1 - confidence)


@allocating_kernel
def _descend(left: Integers, right: Integers, feature: Integers, threshold: Floats, X: Floats) -> Integers:
    leaves = np.empty(len(X), np.int64)
    for row in range(len(X)):
        node = 0
        while left[node] != LEAF:
            node = left[node] if X[row, feature[node]] <= threshold[node] else right[node]
        leaves[row] = node
    return leaves


@kernel
def _add_up(left: Integers, right: Integers, counts: Floats) -> None:
    for node in range(len(left) - 1, -1, -1):
        if left[node] != LEAF:
            for k in range(counts.shape[1]):
                counts[node, k] = counts[left[node], k] + counts[right[node], k]


@allocating_kernel
def _prune(left: Integers, right: Integers, errors: Floats) -> tuple[np.ndarray, np.ndarray]:
    """Which nodes still split, and which can still be reached. Overwrites `errors`."""
    splits, kept = np.zeros(len(left), np.bool_), np.zeros(len(left), np.bool_)
    for node in range(len(left) - 1, -1, -1):
        if left[node] != LEAF and errors[left[node]] + errors[right[node]] < errors[node]:
            splits[node], errors[node] = True, errors[left[node]] + errors[right[node]]
    kept[0] = True
    for node in range(len(left)):
        if kept[node] and splits[node]:
            kept[left[node]] = kept[right[node]] = True
    return splits, kept
