"""What one sort ranks: a score and a class for each entry, which is a row, or under pooling a cell of the matrix."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mcroc.errors import InputError
from mcroc.results import Floats, Integers
from mcroc.scores import Scores
from mcroc.scores.encoding import rows_by_code
from mcroc.strategies.plan import Ranking, ReductionPlan
from mcroc.strategies.protocol import Score


class Entries(NamedTuple):
    """The entries come from these `rows` of the fold, equally many from each. `counts` has the number in each class."""

    rows: Integers | slice
    scores: Floats
    codes: Integers
    weights: Floats | None
    counts: Integers


class FoldEntries:
    """One fold's rows, from which each of the plan's rankings takes its entries."""

    def __init__(self, plan: ReductionPlan, data: Scores, fold: int) -> None:
        self.rows, self._cell_sides = data.design.folds[fold].rows, plan.cell_sides
        self._codes, self._weights, self._values = data.codes[self.rows], data.weights_of(self.rows), data.values
        # Many rankings gain from a compact copy of the fold. One, as of a class against the rest, reads its own column.
        self._is_copied = not isinstance(self.rows, slice) and (len(plan.rankings) > 1 or plan.pools is not None)
        if self._is_copied:
            self._values = rows_of(data.values, self.rows)
        self._counts = data.class_totals[fold].astype(np.int64)  # read only where there are no weights
        self.n_rows = len(self._codes)

    @cached_property
    def _rows_by_class(self) -> list[Integers]:
        return rows_by_code(self._codes, len(self._counts))

    def of(self, ranking: Ranking) -> Entries:
        if self._cell_sides is not None:
            return self._cells(self._cell_sides)
        rows: Integers | slice = slice(None)
        counts = self._counts
        if 2 * len(ranking.classes) < len(counts):
            rows = np.concatenate([self._rows_by_class[k] for k in ranking.classes])
            counts = counts * (ranking.side_of_class <= len(ranking.problems))
        weights = None if self._weights is None else self._weights[rows]
        places = rows if self._is_copied or isinstance(self.rows, slice) else self.rows[rows]
        return Entries(rows, scored(ranking.score, self._values, places), self._codes[rows], weights, counts)

    def _cells(self, sides: Integers) -> Entries:
        weights = None if self._weights is None else np.repeat(self._weights, len(sides))
        counts = np.bincount(sides.ravel(), np.repeat(self._counts, len(sides)), 3).astype(np.int64)
        return Entries(slice(None), self._values.ravel(), sides.take(self._codes, axis=0).ravel(), weights, counts)


def rows_of(values: Floats, rows: Integers | slice) -> Floats:
    """`take` is several times as fast as indexing, but would first copy a matrix that is not laid out by rows."""
    return values[rows] if isinstance(rows, slice) or not values.flags.c_contiguous else values.take(rows, axis=0)


def scored(score: Score, values: Floats, rows: Integers | slice) -> Floats:
    """A problem's score for these rows of `values`."""
    if not callable(score):
        return values[:, score][rows]
    own = rows_of(values, rows).astype(np.float64, copy=isinstance(rows, slice))  # a plugin may write to its copy
    with np.errstate(invalid="ignore"):
        scores = np.asarray(score(own), dtype=np.float64)
    if scores.shape != (len(own),) or np.isnan(scores).any():
        raise InputError(
            "A strategy's score function must give one number for each row, and never NaN; "
            "infinite scores can cause that."
        )
    return scores
