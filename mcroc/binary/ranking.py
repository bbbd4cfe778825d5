"""One score column, one positive side and any number of negative sides: their AUCs from one sort.

`side_of_class` gives each class its side: 0 is positive, 1 to `n_problems` are the negative sides,
and `n_problems + 1` takes no part. An AUC is NaN where a side has no rows.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from mcroc.binary import kernels
from mcroc.binary.ordering import ascending, gathered
from mcroc.compiled import kernel, thread_map
from mcroc.results import Floats, Integers
from mcroc.scores.encoding import recode

_SCORE_TYPES = frozenset(map(np.dtype, "fd"))
_LABEL_TYPES = frozenset(map(np.dtype, "?bBhilqfd"))


def zero_one_sides(labels: object, scores: object) -> tuple[Floats, Floats] | None:
    """The positives' and the negatives' rising scores, from the commonest input: two plain arrays, with labels 0 and 1.

    None leaves the input to the full checks.
    """
    if type(labels) is not np.ndarray or type(scores) is not np.ndarray:
        return None
    if labels.dtype not in _LABEL_TYPES or scores.dtype not in _SCORE_TYPES:
        return None
    if scores.ndim != 1 or labels.shape != scores.shape:
        return None
    blocks = np.empty(len(scores), scores.dtype)
    n_positive = kernels.split_zero_one(labels, scores, blocks)
    if not 0 < n_positive < len(blocks):
        return None
    sides = blocks[:n_positive], blocks[n_positive:]
    thread_map(np.ndarray.sort, sides, work=len(blocks))
    return sides


def area_of(positives: Floats, negatives: Floats) -> float:
    """The AUC of two sides' rising scores."""
    return kernels.doubled_wins(positives, negatives) / (2 * len(positives) * len(negatives))


def counts_of(positives: Floats, negatives: Floats) -> tuple[Floats, Floats]:
    """From two sides' rising scores, their running counts, as `SortedRows` has them."""
    tp, fp = np.empty(n_points := len(positives) + len(negatives) + 1), np.empty(n_points)
    n_points = _merge_counts(positives[::-1], negatives[::-1], tp, fp, None)
    return tp[:n_points], fp[:n_points]


def unweighted_areas(
    scores: Floats, codes: Integers, counts: Integers, side_of_class: Integers, n_problems: int
) -> Floats:
    """Sort the values of each side, which is several times faster than ordering the rows, and merge."""
    areas = np.empty(n_problems)
    kernels.block_areas(*_sorted_sides(scores, codes, counts, side_of_class, n_problems), areas)
    return areas


def unweighted_counts(
    scores: Floats, codes: Integers, counts: Integers, side_of_class: Integers, n_problems: int
) -> Iterator[tuple[Floats, Floats]]:
    """In the same way, each problem's running counts of positives and negatives."""
    blocks, bounds = _sorted_sides(scores, codes, counts, side_of_class, n_problems)
    positives, *others = (blocks[start:stop] for start, stop in pairwise(bounds[:-1].tolist()))
    return (counts_of(positives, negatives) for negatives in others)


def unweighted_curve(scores: Floats, codes: Integers, counts: Integers) -> tuple[Floats, Floats, Floats]:
    """The thresholds and the running counts of class 1 against class 0."""
    blocks, _ = _sorted_sides(scores, codes, counts, np.array([1, 0], np.int16), 1)
    thresholds, tp, fp = (np.empty(len(scores) + 1) for _ in range(3))
    thresholds[0] = np.inf
    n_points = _merge_counts(blocks[: counts[1]][::-1], blocks[counts[1] :][::-1], tp, fp, thresholds)
    return thresholds[:n_points], tp[:n_points], fp[:n_points]


@kernel
def _merge_counts(positives: Floats, negatives: Floats, tp: Floats, fp: Floats, thresholds: Floats | None) -> int:
    """Both arrays descend. A point is overwritten until the score changes."""
    i, j, point, last, tp[0], fp[0] = 0, 0, 0, np.nan, 0.0, 0.0
    for _ in range(len(tp) - 1):
        positive = positives[i] if i < len(positives) else -np.inf
        negative = negatives[j] if j < len(negatives) else -np.inf
        is_positive, score = (positive >= negative) & (i < len(positives)), max(positive, negative)
        i, j, point, last = i + is_positive, j + (not is_positive), point + (score != last), score
        tp[point], fp[point] = i, j
        if thresholds is not None:
            thresholds[point] = score
    return point + 1


def _sorted_sides(
    scores: Floats, codes: Integers, counts: Integers, side_of_class: Integers, n_problems: int
) -> tuple[Floats, Integers]:
    blocks = np.empty(len(codes), scores.dtype)
    bounds = np.bincount(side_of_class + 1, counts, n_problems + 3).cumsum().astype(np.int64)
    kernels.split_values(scores, codes, side_of_class, bounds.copy(), blocks)
    edges = bounds.tolist()
    sides = [blocks[edges[side] : edges[side + 1]] for side in range(n_problems + 1)]
    thread_map(np.ndarray.sort, sides, work=len(codes))
    return blocks, bounds


def areas_and_placements(
    scores: Floats, codes: Integers, counts: Integers, weights: Floats | None, side_of_class: Integers, factors: Floats
) -> tuple[Floats, Floats]:
    """The AUCs, and each row's placement values summed over the problems (see `kernels.place_rows`)."""
    areas, order, ranked_placements = place_in_order(scores, codes, counts, weights, side_of_class, factors)
    placements = np.empty(len(order))
    placements[order] = ranked_placements
    return areas, placements


def place_in_order(
    scores: Floats, codes: Integers, counts: Integers, weights: Floats | None, side_of_class: Integers, factors: Floats
) -> tuple[Floats, Integers, Floats]:
    """The AUCs, the rising order of the rows, and their placement values in that order."""
    order, ranked = ascending(scores)
    sides, ranked_weights = gathered(codes, order), np.ones(len(order)) if weights is None else gathered(weights, order)
    recode(sides, side_of_class)
    by_side = np.zeros((3, len(factors) + 2))
    if weights is None:
        by_side[0] = np.bincount(side_of_class, counts, len(factors) + 2)
    else:
        kernels.side_totals(ranked_weights, ranked, sides, by_side[0])
    kernels.place_rows(ranked, ranked_weights, sides, factors, by_side)
    return by_side[2, 1:-1], order, ranked_weights
