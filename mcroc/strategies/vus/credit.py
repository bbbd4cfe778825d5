"""The credit of a tuple of one row a class: 1/m if the true labelling is among the m cheapest, else 0.

Giving row i the label j is an edge from i to j, with that relative cost. A cheaper labelling is a negative
cycle; the labellings that tie are the perfect matchings among the edges that lie on cycles of cost zero.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcroc.compiled import allocating_kernel, helper, kernel
from mcroc.results import Floats, Integers
from mcroc.strategies.vus.costs import TIE_TOLERANCE

LARGEST_COUNTED_TIE = 16  # classes that can trade labels among themselves; beyond it, m is estimated
_MATCHING_SAMPLES = 16


Flags = NDArray[np.bool_]
# For each tuple with a tie: its place among the tuples and its number of traders, its potentials, and those traders.
Ties = tuple[Integers, Floats, Integers]
_NEEDS_ESTIMATES = -1


def tuple_credits(costs: Floats, rivals: Floats, tuples: Integers, seed: int, credits: Floats) -> int:
    """Fill `credits`; returns how many of them are estimates. `rivals` has each row's cheapest wrong label's cost.

    Each stage is compiled only once some tuple needs it.
    """
    n, n_subsets = tuples.shape[1], 1 << min(tuples.shape[1], LARGEST_COUNTED_TIE)
    found, potentials, traders = np.empty((len(tuples), 2), np.int64), np.empty(tuples.shape), np.empty_like(tuples)
    flags = np.empty(n, np.bool_)
    if not (n_tied := _find_cheapest(costs, rivals, tuples, credits, (found, potentials, traders), flags)):
        return 0
    room = flags, np.empty(n, np.int64), np.empty((3, n, n), np.bool_), np.zeros(n_subsets), np.empty(n_subsets, int)
    share = partial(_share_credit, costs, tuples, credits, (found[:n_tied], potentials, traders), room)
    estimated = share(None)  # without a random state, numba leaves out the estimator
    return share(np.full(1, seed, np.uint64)) if estimated == _NEEDS_ESTIMATES else estimated


@kernel
def _find_cheapest(costs: Floats, rivals: Floats, tuples: Integers, credits: Floats, ties: Ties, is_due: Flags) -> int:
    """Credit 1 where no labelling is cheaper than the true one. Notes those with a tie, and returns their number.

    Most rows of a good model have no cheap edge, and are never looked at.
    """
    (found, all_potentials, all_traders), n_tied = ties, 0
    for index in range(len(tuples)):
        is_safe = True
        for i in range(tuples.shape[1]):
            is_safe &= rivals[np.uint64(tuples[index, i])] > TIE_TOLERANCE
        credits[index] = 1.0
        if is_safe:
            continue
        rows, potentials = tuples[index], all_potentials[n_tied]
        if _a_swap_is_cheaper(costs, rivals, rows) or not _settle(costs, rivals, rows, potentials, is_due):
            credits[index] = 0.0
            continue
        found[n_tied, 0], found[n_tied, 1] = index, _list_traders(costs, rivals, rows, potentials, all_traders[n_tied])
        n_tied += found[n_tied, 1] > 1
    return n_tied


@helper
def _a_swap_is_cheaper(costs: Floats, rivals: Floats, rows: Integers) -> bool:
    for i in range(len(rows)):
        if rivals[rows[i]] < 0:
            for j in range(len(rows)):
                if costs[rows[i], j] < 0 and costs[rows[i], j] + costs[rows[j], i] < -TIE_TOLERANCE:
                    return True
    return False


@helper
def _settle(costs: Floats, rivals: Floats, rows: Integers, potentials: Floats, is_due: Flags) -> bool:
    """Bellman-Ford from everywhere at once; False if a negative cycle keeps it from settling."""
    n, floor = len(rows), -TIE_TOLERANCE
    for i in range(n):
        potentials[i], is_due[i] = 0.0, True
        if rivals[rows[i]] < 0:
            floor += rivals[rows[i]] * (1 + TIE_TOLERANCE)  # no path without a cycle goes lower
    for _ in range(n + 1):
        changed = False
        for i in range(n):
            start, row = potentials[i], np.uint64(rows[i])
            if not is_due[i] or start + rivals[row] >= 0:
                continue
            if start < floor:
                return False
            is_due[i] = False
            for j in range(n):
                reached = start + costs[row, j]
                lower = reached < potentials[j] - TIE_TOLERANCE / n
                potentials[j] = reached if lower else potentials[j]
                is_due[j] |= lower
                changed |= lower
        if not changed:
            return True
    return False


@helper
def _list_traders(costs: Floats, rivals: Floats, rows: Integers, potentials: Floats, traders: Integers) -> int:
    """The rows from which edges of cost zero lead to a cycle. Returns their number."""
    kept, size = 0, 0
    for i in range(len(rows)):  # no potential is above 0, so only these can have such an edge
        traders[kept] = i
        kept += rivals[rows[i]] + potentials[i] <= TIE_TOLERANCE
    while kept > 1 and kept != size:
        kept, size = 0, kept
        for a in range(size):
            i, b = traders[a], 0
            while b < size:
                j = traders[b]
                if i != j and costs[rows[i], j] + potentials[i] - potentials[j] <= TIE_TOLERANCE:
                    traders[kept] = i
                    kept += 1
                    break
                b += 1
    return kept


@allocating_kernel
def _share_credit(
    costs: Floats, tuples: Integers, credits: Floats, ties: Ties, room: tuple[Any, ...], state: Integers | None
) -> int:
    """Labels move only within a strongly connected component, so the counts of the components multiply."""
    (found, potentials, traders), (flags, members, graphs, ways, states) = ties, room
    tight, reaches, block, estimated = graphs[0], graphs[1], graphs[2], 0
    for tie in range(len(found)):
        index, n_traders = found[tie, 0], found[tie, 1]
        for a in range(n_traders):
            flags[a] = True  # not yet in a component
            for b in range(n_traders):
                i, j = traders[tie, a], traders[tie, b]
                reduced = costs[tuples[index, i], j] + potentials[tie, i] - potentials[tie, j]
                tight[a, b] = reaches[a, b] = reduced <= TIE_TOLERANCE
        _close(reaches, n_traders)
        matchings, is_estimate = 1.0, False
        for first in range(n_traders):
            size = 0
            for j in range(first, n_traders):
                if flags[j] & reaches[first, j] & reaches[j, first]:
                    members[size], flags[j] = j, False
                    size += 1
            is_complete = True
            for i in range(size):
                for j in range(size):
                    block[i, j] = tight[members[i], members[j]]
                    is_complete &= block[i, j]
            if is_complete or size < 2:
                for factor in range(2, size + 1):
                    matchings *= factor
            elif size <= LARGEST_COUNTED_TIE:
                matchings *= _count_over_subsets(block, size, ways, states)
            elif state is None:
                return _NEEDS_ESTIMATES
            else:
                matchings *= _estimate_matchings(block, size, state)
                is_estimate = True
        credits[index] = 1 / matchings
        estimated += is_estimate
    return estimated


@helper
def _close(reaches: Flags, n: int) -> None:
    """Warshall's transitive closure of the first n nodes."""
    for via in range(n):
        for i in range(n):
            if reaches[i, via] and i != via:
                for j in range(n):
                    reaches[i, j] |= reaches[via, j]


@helper
def _count_over_subsets(block: Flags, n: int, ways: Floats, states: Integers) -> float:
    """ways[s] counts the matchings of the first rows onto the set of labels s; it is left all zero."""
    ways[0], states[0] = 1.0, 0
    start, end = 0, 1
    for row in range(n):
        stop = end
        for label in range(n):
            if block[row, label]:
                for position in range(start, stop):
                    used = states[position]
                    if not used >> label & 1:
                        grown = used | 1 << label
                        if ways[grown] == 0:
                            states[end] = grown
                            end += 1
                        ways[grown] += ways[used]
        start = stop
    count = ways[(1 << n) - 1]
    for position in range(end):
        ways[states[position]] = 0.0
    return count


@helper
def _estimate_matchings(block: Flags, n: int, state: Integers) -> float:
    """Knuth's estimate: match at random, the most constrained row or label first, and multiply the choices."""
    linked = np.zeros((2 * n, 2 * n), np.bool_)  # rows, then labels
    degrees = np.zeros(2 * n, np.int64)
    for i in range(n):
        for j in range(n):
            linked[i, n + j] = linked[n + j, i] = block[i, j]
            degrees[i] += block[i, j]
            degrees[n + j] += block[i, j]
    total, tries, successes = 0.0, 0, 0
    while successes < _MATCHING_SAMPLES and tries < 100 * _MATCHING_SAMPLES:
        choices, product = degrees.copy(), 1.0
        for _ in range(n):
            first = choices.argmin()
            product *= choices[first]
            if product == 0:
                break
            state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            skip, second = np.int64(state[0] >> np.uint64(33)) % choices[first], -1
            while skip >= 0:
                second += 1
                skip -= linked[first, second] and choices[second] <= n
            for other in range(2 * n):
                choices[other] -= linked[first, other] + linked[second, other]
            choices[first] = choices[second] = 3 * n  # matched: stays above n however many neighbours go
        total, tries, successes = total + product, tries + 1, successes + (product > 0)
    return max(total / tries, degrees[:n].sum() - 2.0 * n + 2)  # a strong component has at least this many
