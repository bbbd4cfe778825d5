"""The mass of each side of each curve in a draw, from sums that curves on the same rows share.

Most of a side of a good curve is one run of rows, which a pass can skip once it has the side's total.
"""

from functools import cached_property
from typing import Any

import numpy as np

from mcroc.binary.sweep import Bundle
from mcroc.results import Floats
from mcroc.scores import Scores


class SideTotals:
    """A cell is a class in a fold. A side holds all of a cell's rows or none, so it is a mix of cells."""

    def __init__(self, data: Scores) -> None:
        from scipy.sparse import csr_array

        self._cells = data.codes.astype(np.int32)
        for number, fold in enumerate(data.design.folds):
            self._cells[fold.rows] += number * len(data.labels)
        totals, units = data.class_totals.ravel(), data.design.units
        shares = (1 if data.weights is None else data.weights) / totals[self._cells]
        units = np.arange(len(shares)) if units is None else units
        self._means = csr_array((shares, (self._cells, units)), shape=(len(totals), units.max() + 1))
        self._mixes: list[Any] = []

    def add(self, curves: Bundle) -> None:
        from scipy.sparse import csr_array

        n_sides = 2 * len(curves.bounds) - 2
        sides = curves.by_entry(np.arange(0, n_sides, 2)) + curves.positive
        shape = n_sides, self._means.shape[0]
        self._mixes.append(csr_array((curves.masses, (sides, self._cells[curves.rows])), shape=shape))

    def under(self, draws: Floats) -> Floats:
        """A row for the negatives and one for the positives of each curve that was added; a column for each draw."""
        return self._mix @ (self._means @ draws[: self._means.shape[1]])

    @cached_property
    def _mix(self) -> Any:
        from scipy.sparse import vstack

        return vstack(self._mixes, "csr")
