"""One score column, one positive side and any number of negative sides: their AUCs from one sort.

`side_of_class` gives each class its side: 0 is positive, 1 to `n_problems` are the negative sides,
and `n_problems + 1` takes no part. An AUC is NaN where a side has no rows.
"""

import numpy as np

from mcroc.binary import kernels
from mcroc.compiled import thread_map
from mcroc.results import Floats, Integers


def class_counts(codes: Integers, n_classes: int) -> Integers:
    counts = np.zeros(n_classes, np.int64)
    kernels.count_codes(codes, counts)
    return counts


def unweighted_areas(
    scores: Floats, codes: Integers, counts: Integers, side_of_class: Integers, n_problems: int
) -> Floats:
    """Sort the values of each side, which is several times faster than ordering the rows, and merge."""
    bounds = np.zeros(n_problems + 3, np.int64)
    np.add.at(bounds[1:], side_of_class, counts)
    bounds = bounds.cumsum()
    blocks = np.empty(len(codes), scores.dtype)
    kernels.split_values(scores, codes, side_of_class, bounds.copy(), blocks)
    edges = bounds.tolist()
    sides = [blocks[edges[side] : edges[side + 1]] for side in range(n_problems + 1)]
    thread_map(np.ndarray.sort, sides, work=len(codes))
    areas = np.empty(n_problems)
    kernels.block_areas(blocks, bounds, areas)
    return areas


def areas_and_placements(
    scores: Floats, codes: Integers, weights: Floats | None, side_of_class: Integers, factors: Floats
) -> tuple[Floats, Floats]:
    """The AUCs, and each row's placement values summed over the problems (see `kernels.place_rows`)."""
    order = np.argsort(scores)
    ranked, sides = scores[order], side_of_class[codes[order]]
    ranked_weights = np.ones(len(order)) if weights is None else weights[order]
    totals = np.zeros(len(factors) + 2)
    kernels.side_totals(ranked_weights, ranked, sides, totals)
    ranked_placements = np.empty(len(order))
    areas = kernels.place_rows(ranked, ranked_weights, sides, factors, totals, ranked_placements)
    placements = ranked_weights  # its memory is free again
    placements[order] = ranked_placements
    return np.clip(areas, 0, 1), placements
