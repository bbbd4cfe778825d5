"""The credit of a tuple of one row a class: 1/m if the true labelling is among the m cheapest, else 0.

Giving row i the label j is an edge from i to j, with that relative cost. A cheaper labelling is a negative
cycle; the labellings that tie are the perfect matchings among the edges that lie on cycles of cost zero.
"""

import numpy as np
from numpy.typing import NDArray

from mcroc.compiled import kernel
from mcroc.results import Floats, Integers
from mcroc.strategies.vus.costs import TIE_TOLERANCE

LARGEST_COUNTED_TIE = 16  # classes that can trade labels among themselves; beyond it, m is estimated
_MATCHING_SAMPLES = 16


@kernel
def tuple_credits(costs: Floats, rivals: Floats, tuples: Integers, seed: int, credits: Floats) -> int:
    """Fill `credits`; returns how many of them are estimates. `rivals` has each row's cheapest wrong label's cost.

    Most rows of a good model have no cheap edge, and are never looked at.
    """
    n = tuples.shape[1]
    potentials, is_due, traders = np.empty(n), np.empty(n, np.bool_), np.empty(n, np.int64)
    ways, states = (np.zeros(1 << min(n, LARGEST_COUNTED_TIE)), np.empty(1 << min(n, LARGEST_COUNTED_TIE), np.int64))
    state, estimated = np.full(1, seed, np.uint64), 0
    for index in range(len(tuples)):
        cheapest = np.inf
        for i in range(n):
            cheapest = min(cheapest, rivals[np.uint64(tuples[index, i])])
        credits[index] = 1.0
        if cheapest > TIE_TOLERANCE:
            continue
        rows = tuples[index]
        if _a_swap_is_cheaper(costs, rivals, rows) or not _settle(costs, rivals, rows, potentials, is_due):
            credits[index] = 0.0
            continue
        size = 0
        for i in range(n):  # no potential is above 0, so only these can have an edge of cost zero
            traders[size] = i
            size += rivals[rows[i]] + potentials[i] <= TIE_TOLERANCE
        if size < 2:
            continue
        tight = np.empty((size, size), np.bool_)
        for a in range(size):
            for b in range(size):
                i, j = traders[a], traders[b]
                tight[a, b] = costs[rows[i], j] + potentials[i] - potentials[j] <= TIE_TOLERANCE
        matchings, is_estimate = _count_matchings(tight, ways, states, state)
        credits[index] /= matchings
        estimated += is_estimate
    return estimated


@kernel
def _a_swap_is_cheaper(costs: Floats, rivals: Floats, rows: Integers) -> bool:
    for i in range(len(rows)):
        if rivals[rows[i]] < 0:
            for j in range(len(rows)):
                if costs[rows[i], j] < 0 and costs[rows[i], j] + costs[rows[j], i] < -TIE_TOLERANCE:
                    return True
    return False


@kernel
def _settle(costs: Floats, rivals: Floats, rows: Integers, potentials: Floats, is_due: NDArray[np.bool_]) -> bool:
    """Bellman-Ford from everywhere at once; False if a negative cycle keeps it from settling."""
    n, floor = len(rows), -TIE_TOLERANCE
    for i in range(n):
        potentials[i], is_due[i] = 0.0, True
        floor += min(rivals[rows[i]], 0.0) * (1 + TIE_TOLERANCE)  # no path without a cycle goes lower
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


@kernel
def _count_matchings(tight: NDArray[np.bool_], ways: Floats, states: Integers, state: Integers) -> tuple[float, bool]:
    """Labels move only within a strongly connected component, so the counts of the components multiply."""
    n = len(tight)
    reaches = tight.copy()
    for via in range(n):
        for i in range(n):
            if reaches[i, via] and i != via:
                for j in range(n):
                    reaches[i, j] |= reaches[via, j]
    matchings, is_estimate = 1.0, False
    members, done = np.empty(n, np.int64), np.zeros(n, np.bool_)
    for first in range(n):
        size = 0
        for j in range(first, n):
            if not done[j] and reaches[first, j] and reaches[j, first]:
                members[size], done[j] = j, True
                size += 1
        if size < 2:
            continue
        block = np.empty((size, size), np.bool_)
        complete = True
        for i in range(size):
            for j in range(size):
                block[i, j] = tight[members[i], members[j]]
                complete &= block[i, j]
        if complete:
            for factor in range(2, size + 1):
                matchings *= factor
        elif size <= LARGEST_COUNTED_TIE:
            matchings *= _count_over_subsets(block, ways, states)
        else:
            matchings *= _estimate_matchings(block, state)
            is_estimate = True
    return matchings, is_estimate


@kernel
def _count_over_subsets(block: NDArray[np.bool_], ways: Floats, states: Integers) -> float:
    """ways[s] counts the matchings of the first rows onto the set of labels s; it is left all zero."""
    ways[0], states[0] = 1.0, 0
    start, end = 0, 1
    for row in range(len(block)):
        stop = end
        for label in range(len(block)):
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
    count = ways[(1 << len(block)) - 1]
    for position in range(end):
        ways[states[position]] = 0.0
    return count


@kernel
def _estimate_matchings(block: NDArray[np.bool_], state: Integers) -> float:
    """Knuth's estimate: match at random, the most constrained row or label first, and multiply the choices."""
    n = len(block)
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
