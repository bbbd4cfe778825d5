"""From rows' influence values to variances: DeLong's formula, widened to weights, groups and repeats.

With one row a unit it is the sum over classes of var(placement) / n. With groups it is Obuchowski's (1997).
"""

import math
from collections.abc import Iterable
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from mcroc.constants import CROSS_VALIDATION_INFLATION, ENOUGH_CARRIERS
from mcroc.errors import InputError
from mcroc.inference.contrasts import ALONE, Contrasts
from mcroc.inference.levels import student_df
from mcroc.results import Floats, Integers, Term
from mcroc.scores import Scores
from mcroc.scores.encoding import code_totals, recode
from mcroc.scores.several import have_same_rows
from mcroc.strategies import TupleStatistic
from mcroc.strategies.measurement import Measurement
from mcroc.strategies.problem_values import ProblemValues

_ROUNDING = 1e-20  # a sum of squares below this share of that of its terms is zero


def design_terms(
    data: Scores, *, resampled: bool = False, inflation: float = CROSS_VALIDATION_INFLATION
) -> tuple[Term, ...]:
    """How the sampling design entered the cases' variance, or if `resampled`, the resamples."""
    how = "doubled" if inflation == CROSS_VALIDATION_INFLATION else f"× {inflation:.2f}"
    for_folds = Term("cross_validation", f"variance {how} for cross-validation", value=inflation)
    groups = Term("groups", "by group", () if resampled else ("obuchowski1997",))
    applies = data.weights is not None, data.design.grouped, data.design.cross_validated
    return tuple(compress((Term("weights", "weighted"), groups, for_folds), applies))


def design_words(data: Scores) -> str:
    """The same in words, to follow the name of a method."""
    return "".join(f", {term.words}" for term in design_terms(data))


def variance_term(measured: Measurement, prefix: str = "") -> Term:
    """The name of a variance from influence values: DeLong's where those are placement values."""
    is_delong = measured.has_curves or isinstance(measured.strategy, TupleStatistic)
    return Term("delong", f"{prefix}DeLong", ("delong1988",)) if is_delong else Term("wald", f"{prefix}Wald")


class Moments(NamedTuple):
    """A value's variance, and the sums of its cells' squared and fourth-power influence within each stratum.

    For several values, each has a first axis more.
    """

    variance: Floats
    squares: Floats
    fourths: Floats

    @property
    def carriers(self) -> Floats:
        """How many units carry each stratum's variance: all if they share it equally, and 0 if there is none."""
        return self.squares**2 / np.where(self.fourths > 0, self.fourths, 1)

    def guard_weights(self, shared: Floats | float = 0.0) -> Floats:
        """For each stratum, how far a guard must stand in for its variance: 1 with no carrier, and 0 with enough.

        Carriers count only for the part of a guard that is not `shared`, which stays.
        """
        return np.maximum(1 - (1 - shared) * (self.carriers / ENOUGH_CARRIERS) ** 2, 0)


class Cells:
    """The rows of one unit in one stratum form a cell.

    `strata` gives each class its stratum, or -1; by default each class is one. `stratum`, `group` and `weights` have an
    entry for each cell. `counts`, `totals` and Kish's `effective_counts` of units have one for each stratum.
    `inflation` multiplies every variance; by default it is 2 under cross-validation.
    """

    def __init__(self, data: Scores, strata: Integers | None = None, inflation: float | None = None) -> None:
        self.data, self.strata = data, np.arange(len(data.labels)) if strata is None else strata
        self._rows, self._cell, self.stratum, self.group = self._layout()
        are_rows = data.weights is None and self._cell is None
        if are_rows:
            self.counts = code_totals(self.strata + 1, data.class_totals.sum(axis=0), self.strata.max() + 2)[1:]
        else:
            self.counts = code_totals(self.stratum, None, self.strata.max() + 1)
        if self.counts.min() < 2:
            name = self.data.labels[np.flatnonzero(self.strata == self.counts.argmin())[0]]
            unit = self.data.design.unit_name
            raise InputError(f"A variance needs at least 2 {unit}s of each class, but class {name} has one {unit}.")
        self.weights: Floats = np.broadcast_to(1.0, self.stratum.shape)
        self.totals = squares = self.counts
        if not are_rows:
            self.weights = self.sums(np.ones(len(data.codes)) if data.weights is None else data.weights)
            self.totals, squares = (
                code_totals(self.stratum, one, len(self.counts)) for one in (self.weights, self.weights**2)
            )
        self.effective_counts = self.totals**2 / squares
        self.inflation = inflation or (CROSS_VALIDATION_INFLATION if data.design.cross_validated else 1.0)

    def _layout(self) -> tuple[Integers | slice, Integers | None, Integers, Integers | None]:
        """The rows that take part, each one's cell (None: itself), and each cell's stratum and group."""
        design, stratum = self.data.design, self.data.codes.copy()
        recode(stratum, self.strata.astype(np.int16))
        rows = slice(None) if self.strata.min() >= 0 else np.flatnonzero(stratum >= 0)
        if design.units is None:
            return rows, None, stratum[rows], None
        if not design.grouped and isinstance(rows, slice):  # a case has one class, and so one cell
            of_case = np.empty(design.units.max() + 1, stratum.dtype)
            of_case[design.units] = stratum
            return rows, design.units, of_case, None
        n_strata = self.strata.max() + 1
        keys, cell = np.unique(design.units[rows].astype(np.int64) * n_strata + stratum[rows], return_inverse=True)
        group = np.unique(keys // n_strata, return_inverse=True)[1] if design.grouped else None
        return rows, cell, keys % n_strata, group

    def sums(self, by_row: Floats) -> Floats:
        kept = by_row[self._rows]
        return kept if self._cell is None else code_totals(self._cell, kept, len(self.stratum))

    def by_row(self, sums: Floats) -> Floats:
        """Each cell's sum, shared among its rows by their weights."""
        shared, per_weight = np.zeros(len(self.data.codes)), sums / self.weights
        shared[self._rows] = per_weight if self._cell is None else per_weight[self._cell]
        return shared if self.data.weights is None else shared * self.data.weights

    def by_unit(self, by_row: Floats) -> Floats:
        sums = self.sums(by_row)
        return sums if self.group is None else code_totals(self.group, sums, self.group.max() + 1)

    def effective_sizes(self, members: Floats | None = None) -> Floats:
        """How many units each stratum is worth, or each row of `members`, which has a column a class."""
        return 1 / self.inverse_sizes(members)

    def inverse_sizes(self, members: Floats | None = None, weights: Floats | float = 1.0) -> Floats:
        """1 / `effective_sizes`, with each stratum's part multiplied by its weight."""
        if members is None:
            return weights / self.effective_counts
        strata, classes = np.unique(self.strata, return_index=True)
        shares = members[:, classes[strata >= 0]] * self.totals
        shares = shares / shares.sum(axis=1, keepdims=True) * np.sqrt(weights)
        if self.group is None:
            return shares**2 @ (1 / self.effective_counts)
        from scipy.sparse import csr_array

        by_group = csr_array((self.weights / self.totals[self.stratum], (self.group, self.stratum)))
        return ((shares @ (by_group.T @ by_group).toarray()) * shares).sum(axis=1)

    def model_weights(self, influence: Floats, moments: Moments) -> Floats:
        """The weights of a guard that counts each unit once, and may fade as far as a unit's rows differ.

        Under cross-validation the variance misses what folds share, so the guard still counts each case once.
        """
        weights, design = moments.guard_weights(self._likeness(influence)), self.data.design
        if not design.cross_validated:
            return weights
        n_rows = np.bincount(self.stratum, self.sums(np.ones(len(influence))))
        return np.maximum(weights, np.minimum(self.counts * design.times_scored / n_rows, 1) if design.grouped else 1)

    def _likeness(self, influence: Floats) -> Floats:
        """Each stratum's variance over the largest that it could have, which is where a unit's rows are all alike."""
        if self._cell is None:
            return np.ones(len(self.counts))
        sums, weights = self.sums(influence), 1.0 if self.data.weights is None else self.data.weights
        means = np.bincount(self.stratum, sums) / self.totals
        of_rows = self.sums((influence - weights * means[self.strata[self.data.codes]]) ** 2 / weights)
        seen, most = (np.bincount(self.stratum, one) for one in (self._within(sums) ** 2, self.weights * of_rows))
        return np.minimum(seen / np.where(most > 0, most, 1), 1)

    def _within(self, sums: Floats, out: Floats | None = None) -> Floats:
        means = code_totals(self.stratum, sums, len(self.counts)) / self.totals
        within = means.take(self.stratum, out=out, mode="clip")  # which, unlike a check, needs no buffer
        within *= self.weights
        return np.subtract(sums, within, out=within)

    def _tables(self, influences: Iterable[Floats], fixed_counts: bool) -> tuple[Floats, Floats, float, Floats]:
        """The values' influence by unit, and by cell about its stratum's mean; then the factors on their squares."""
        sums = np.array([self.sums(influence) for influence in influences])
        within = np.empty_like(sums)
        for row, out in zip(sums, within, strict=True):
            self._within(row, out)
        totals, correction = within if fixed_counts else sums, 1.0
        if self.group is not None:
            totals = np.array([np.bincount(self.group, row) for row in totals])
            correction = totals.shape[1] / (totals.shape[1] - 1)
        extra = self.counts / (self.counts - 1) - correction
        return totals, within, self.inflation * correction, self.inflation * extra

    def covariance(self, influences: Iterable[Floats], *, fixed_counts: bool = False) -> Floats:
        """The covariance of several values. Unless `fixed_counts`, the class mix is random too."""
        totals, within, correction, extra = self._tables(influences, fixed_counts)
        return correction * totals @ totals.T + (within * extra[self.stratum]) @ within.T

    def moments_of(self, influences: Iterable[Floats], contrasts: Contrasts, *, fixed_counts: bool = False) -> Moments:
        """Those of each of the contrasts between several values."""
        totals, within, correction, extra = self._tables(influences, fixed_counts)
        sizes = np.einsum("mu,mu->m", totals, totals)
        least = _ROUNDING * (sizes[contrasts.first] + sizes[contrasts.second])[:, np.newaxis]
        squares, fourths = contrasts.power_sums(within, self.stratum, len(self.counts))
        whole, squares = (np.where(one > least, one, 0) for one in (contrasts.power_sums(totals)[0], squares))
        return Moments(np.maximum(correction * whole[:, 0] + (squares * extra).sum(axis=1), 0), squares, fourths)

    def moments(self, influence: Floats, *, fixed_counts: bool = False) -> Moments:
        return Moments(*(one[0] for one in self.moments_of([influence], ALONE, fixed_counts=fixed_counts)))

    def variance(self, influence: Floats, *, fixed_counts: bool = False) -> float:
        return float(self.moments(influence, fixed_counts=fixed_counts).variance)

    def variance_and_df(self, influence: Floats) -> tuple[float, float]:
        """With the degrees of freedom to take Student's t at."""
        variance, squares, _ = self.moments(influence)
        return float(variance), float(student_df(self.degrees_of_freedom(squares)))

    def degrees_of_freedom(self, squares: Floats) -> Any:
        """Satterthwaite's, from each stratum's `squares` and its effective number of units.

        They are infinite where there is no variance to be unsure of.
        """
        noise = (squares**2 / np.maximum(self.effective_counts - 1, 1)).sum(axis=-1)
        df = squares.sum(axis=-1) ** 2 / np.where(noise > 0, noise, 1)
        if self.group is not None:
            by_group = np.bincount(self.group, self.weights / self.totals[self.stratum])
            df = np.minimum(df, max(by_group.sum() ** 2 / (by_group**2).sum() - 1, 1))
        return np.where(noise > 0, df, np.inf)[()]


def most_df(measured: Measurement, cells: Cells) -> float:
    """The variance of a partial area or a fixed rate rests on the few units inside its window or at its threshold."""
    if not isinstance(measured, ProblemValues):
        return math.inf
    plan, held = measured.plan, getattr(measured.strategy, "held_rate", None)
    axis, share = (held[0], min(held[1], 1 - held[1])) if held else (plan.window.axis, plan.window.span[1])
    if share == 1:
        return math.inf
    sides = plan.negative if axis == "fpr" else plan.positive
    used, shares = np.unique(sides), np.bincount(sides, measured.factors.sum(axis=0))
    *each, together = cells.effective_sizes(np.vstack([plan.members[used], plan.members[used].max(axis=0)]))
    parts = shares[used] ** 2 / each  # of the variance, so that a small class cannot hide behind large ones
    n_units = share * float(min(parts.sum() ** 2 / (parts**2 / each).sum(), together))
    # The gaps between order statistics are exponential, and so have two degrees of freedom each.
    return max(2 * min(n_units, measured.effective_gaps) - 1 if held else n_units, 1)


def influences_on(data: Scores, models: Iterable[Measurement]) -> list[Floats]:
    """Each model's influence values on the rows of `data`: with other seeds or readers, they go case by case."""
    models = list(models)
    if all(have_same_rows(data, one.data) for one in models):
        return [one.influence for one in models]
    cells = Cells(data, models[0].strata)
    return [cells.by_row(Cells(one.data, one.strata).sums(one.influence)) for one in models]
