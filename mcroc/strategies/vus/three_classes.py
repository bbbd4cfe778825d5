"""The exact volume for three classes, in O(n^2) after sorting.

Take rows x, y and z from the three classes, with costs relative to their own label. Swapping x and y costs
e = x2 + y1. The other four wrong labellings cost z1 + x3, z1 + x2 + y3, z2 + y3 and z2 + x3 + y1. So each pair
(x, y) sets a floor on z1 and on z2, and the z above both are read from a cumulative table of their ranks.
"""

import numpy as np

from mcroc.compiled import allocating_kernel, helper, kernel
from mcroc.results import Floats, Integers
from mcroc.strategies.vus.costs import TIE_TOLERANCE


def exact_volume(costs: Floats, rows_by_class: list[Integers], shares: Floats) -> tuple[float, Floats]:
    """The volume and each row's placement value; `shares` sum to 1 within each class."""
    first, second, third = np.argsort([-len(rows) for rows in rows_by_class], kind="stable")  # the table is third²
    x, y, z = rows_by_class[first], rows_by_class[second], rows_by_class[third]
    x, y = x[np.argsort(-costs[x, third])], y[np.argsort(-costs[y, third])]
    (z1, z1_ranks), (z2, z2_ranks) = (np.unique(costs[z, label], return_inverse=True) for label in (first, second))
    # Interleaved, so that reading one table and adding to the other costs one cache miss.
    above, credit_by_floor = np.zeros((len(z1) + 1, len(z2) + 1, 2)).transpose(2, 0, 1)
    np.add.at(above, (z1_ranks, z2_ranks), shares[z])
    _accumulate(above[::-1, ::-1])
    of_x, of_y = np.zeros(len(x)), np.zeros(len(y))
    _count_trios(
        (costs[x, second], costs[x, third], shares[x], of_x),
        (costs[y, first], costs[y, third], shares[y], of_y),
        (np.append(z1, np.inf), np.append(z2, np.inf), above, credit_by_floor),
        np.argsort(-costs[y, first]),
    )
    _accumulate(credit_by_floor)
    placements = np.empty(len(costs))
    placements[x], placements[y], placements[z] = of_x, of_y, credit_by_floor[z1_ranks, z2_ranks]
    return float((of_x * shares[x]).sum()), placements


@kernel
def _accumulate(table: Floats) -> None:
    for row in range(table.shape[0]):
        running = 0.0
        for column in range(table.shape[1]):
            running += table[row, column]
            table[row, column] = running + (table[row - 1, column] if row else 0.0)


@helper
def _ranks_of_floors(shift: float, falling: Floats, order: Integers, levels: Floats, out: Integers) -> None:
    """For each floor -(shift + falling[y]): the first level that ties with it, and the first that clears it."""
    tying = clearing = np.uint64(0)
    for y in order:  # the floors rise in this order, so the two cursors never turn back
        floor = -(shift + falling[y])
        while levels[tying] < floor - TIE_TOLERANCE:
            tying += np.uint64(1)
        clearing = max(clearing, tying)
        while levels[clearing] <= floor + TIE_TOLERANCE:
            clearing += np.uint64(1)
        out[y, 0], out[y, 1] = tying, clearing


@allocating_kernel
def _count_trios(xs: tuple[Floats, ...], ys: tuple[Floats, ...], zs: tuple[Floats, ...], by_y1: Integers) -> None:
    """The x and y come in falling order of x3 and y3; `z1` and `z2` are the distinct levels, closed by infinity."""
    (x2, x3, x_shares, of_x), (y1, y3, y_shares, of_y), (z1, z2, above, credit_by_floor) = xs, ys, zs
    by_y3 = np.arange(len(y1))
    swap1, cycle1 = np.empty((len(x2), 2), np.uint32), np.empty((len(y1), 2), np.uint32)
    swap2, cycle2 = np.empty((len(y1), 2), np.uint32), np.empty((len(y1), 2), np.uint32)
    _ranks_of_floors(0.0, x3, np.arange(len(x2)), z1, swap1)
    _ranks_of_floors(0.0, y3, by_y3, z2, swap2)
    for x in range(len(x2)):
        _ranks_of_floors(x2[x], y3, by_y3, z1, cycle1)
        _ranks_of_floors(x3[x], y1, by_y1, z2, cycle2)
        total = 0.0
        for y in range(len(y1)):
            swap = x2[x] + y1[y]
            if swap < -TIE_TOLERANCE:
                continue
            best = 1.0 + (swap <= TIE_TOLERANCE)  # labellings as cheap as the true one, so far
            ties1, clears1 = max(swap1[x, 0], cycle1[y, 0]), max(swap1[x, 1], cycle1[y, 1])
            ties2, clears2 = max(swap2[y, 0], cycle2[y, 0]), max(swap2[y, 1], cycle2[y, 1])
            pair = x_shares[x] * y_shares[y]
            if ties1 == clears1 and ties2 == clears2:
                credit = above[clears1, clears2] / best
                credit_by_floor[clears1, clears2] += pair / best
            else:
                rivals1 = 1.0 + (abs(x3[x] - x2[x] - y3[y]) <= TIE_TOLERANCE)
                rivals2 = 1.0 + (abs(y3[y] - x3[x] - y1[y]) <= TIE_TOLERANCE)
                both, only1, only2 = (1 / (best + rivals1 + rivals2), 1 / (best + rivals1), 1 / (best + rivals2))
                credit = 0.0
                for floor1, floor2, step in (
                    (ties1, ties2, both),
                    (ties1, clears2, only1 - both),
                    (clears1, ties2, only2 - both),
                    (clears1, clears2, 1 / best - only1 - only2 + both),
                ):
                    credit += step * above[floor1, floor2]
                    credit_by_floor[floor1, floor2] += step * pair
            total += credit * y_shares[y]
            of_y[y] += credit * x_shares[x]
        of_x[x] = total
