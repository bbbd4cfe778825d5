"""Differences between the rows of a table that has a row for each model, summed without ever being held."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mcroc.compiled import Answer, summing_kernel, thread_map
from mcroc.results import Floats, Integers

_NOTHING = -1
_TERMS_IN_A_TASK = 50_000_000  # some milliseconds


class Contrasts(NamedTuple):
    """Each is the model `first` minus the model `second`, or one model alone."""

    first: Integers
    second: Integers

    @classmethod
    def alone(cls, n_models: int) -> "Contrasts":
        return cls(np.arange(n_models), np.full(n_models, _NOTHING))

    @classmethod
    def all_pairs(cls, n_models: int) -> "Contrasts":
        return cls(*np.triu_indices(n_models, 1))

    @property
    def are_differences(self) -> bool:
        return bool(self.second[0] != _NOTHING)

    def of(self, table: Floats) -> Floats:
        return table[self.first] - table[self.second] if self.are_differences else table[self.first]

    def power_sums(self, table: Floats, strata: Integers | None = None, n_strata: int = 1) -> Floats:
        """The sums of squares and of fourth powers, by contrast and by the stratum of the table's columns."""
        bounds = np.array([0, table.shape[1]])
        if strata is not None and n_strata > 1:
            if (strata[1:] < strata[:-1]).any():
                order = np.argsort(strata.astype(np.int16, copy=False), kind="stable")
                table, strata = table.take(order, axis=1), strata[order]
            bounds = strata.searchsorted(np.arange(n_strata + 1, dtype=strata.dtype))
        table, sums = np.ascontiguousarray(table, np.float64), np.empty((2, len(self.first), n_strata))
        first, second = (np.array(side, np.int64) for side in self)

        def add(start: int) -> None:
            own = slice(start, start + step)
            _add_powers(table, first[own], second[own], bounds, sums[0, own], sums[1, own])

        step = 1 + _TERMS_IN_A_TASK // max(table.shape[1], 1)
        thread_map(add, range(0, len(first), step), work=len(first) * table.shape[1])
        return sums


ALONE, PAIR = Contrasts.alone(1), Contrasts(np.array([0]), np.array([1]))


def once_for_each_kind(make: Callable[[int], Answer], *columns: Any) -> list[Answer]:
    """For each contrast, what `make` gives for the first one that has the same values in all the `columns`."""
    kinds, firsts = np.zeros(len(columns[0]), np.int64), np.zeros(1, np.int64)
    for column in columns if len(kinds) > 1 else ():
        if (column != column[0]).any():
            keys = kinds * len(kinds) + np.unique(column, return_inverse=True)[1]
            _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    made = [make(int(first)) for first in firsts]
    return list(map(made.__getitem__, kinds.tolist()))


@summing_kernel
def _add_powers(
    table: Floats, first: Integers, second: Integers, bounds: Integers, squares: Floats, fourths: Floats
) -> None:
    for contrast in range(len(first)):
        a, b, sign = table[first[contrast]], table[second[contrast]], 1.0 * (second[contrast] != _NOTHING)
        for stratum in range(len(bounds) - 1):
            of_squares = of_fourths = 0.0
            for column in range(np.uint64(bounds[stratum]), np.uint64(bounds[stratum + 1])):
                square = (a[column] - sign * b[column]) ** 2
                of_squares += square
                of_fourths += square * square
            squares[contrast, stratum], fourths[contrast, stratum] = of_squares, of_fourths
