"""What a design adds to the variance that the cases give: the spread of seeds, readers or folds, and an inflation.

One formula serves every spread (Obuchowski and Rockette 1995). Of n values with sample variance S², the cases alone
explain a part E. So S²/n takes the place of E/n in the variance of their mean, with n - 1 degrees of freedom.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from itertools import chain
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from mcroc.constants import (
    CROSS_VALIDATION_INFLATION,
    FOLD_CHECK_CAP,
    FOLD_CHECK_LEVEL,
    INSTABILITY_WEIGHT,
    SPREAD_QUANTILE,
)
from mcroc.errors import InputError
from mcroc.inference.contrasts import ALONE, PAIR, Contrasts
from mcroc.inference.variance import Cells, design_terms, influences_on
from mcroc.results import Floats, Integers, Term
from mcroc.scores import Scores
from mcroc.scores.arrays import sorted_distinct
from mcroc.scores.several import have_same_rows
from mcroc.strategies.evaluation import measure_again
from mcroc.strategies.measurement import Measurement

_CITATIONS = ("obuchowski1995", "hillis2007")
_FOLD_CHECK = Term("fold_check", "with the spread of the folds")
_DESIGN_KEYS = ("weights", "groups", "cross_validation", "fold_check", "seeds", "readers")
Found = TypeVar("Found")


class Spread(NamedTuple):
    """The variance of the mean of some seeds', readers' or folds' values: as seen, and from the cases alone.

    `models` has the one model whose values they are, or the two whose differences they are. For several contrasts the
    numbers are arrays, with zeros where the spread does not count.
    """

    source: str
    observed: Any
    expected: Any
    df: Any
    models: tuple[Measurement, ...] = ()

    @property
    def counts(self) -> Any:
        return self.observed + self.expected > 0 if self.source == "folds" else np.full(np.shape(self.df), True)

    def at(self, contrast: Any) -> "Spread":
        return self._replace(observed=self.observed[contrast], expected=self.expected[contrast], df=self.df[contrast])


@dataclass(frozen=True)
class Allowance:
    """`inflation` multiplies the variance from the cases, and the `spreads` then enter it."""

    inflation: Any = 1.0
    spreads: tuple[Spread, ...] = ()

    def at(self, contrast: int) -> "Allowance":
        """Of the allowance for several contrasts, that for one."""
        spreads = (one.at(contrast) for one in self.spreads)
        return Allowance(float(self.inflation[contrast]), tuple(one for one in spreads if one.counts))

    def widened(self, variance: Any, df: Any = math.inf, *, classic: bool = False) -> tuple[Any, Any]:
        """From the cases' inflated variance and its degrees of freedom, those of the whole design.

        The degrees of freedom are Hillis's (2007) if `classic`. Otherwise they are taken with each spread at an
        upper confidence bound, since a spread that is small by chance would claim too many.
        """
        if not self.spreads:
            return variance, df
        from scipy.special import chdtri

        total = bound = of_cases = np.maximum(variance - sum(one.expected for one in self.spreads), 0)
        noise = of_cases**2 / df
        for one in self.spreads:
            df_of_all = np.max(one.df)  # the same for every contrast
            most = one.observed * (1 if classic else df_of_all / chdtri(df_of_all, 1 - SPREAD_QUANTILE))
            total, bound, noise = total + one.observed, bound + most, noise + most**2 / one.df
        with np.errstate(divide="ignore", invalid="ignore"):
            whole_df = np.where(noise > 1e-12 * total**2, bound**2 / noise, math.inf)
        are_equal = total <= 1e-12 * variance  # the values, by chance of ties
        return np.where(are_equal, variance, total)[()], np.where(are_equal, df, whole_df)[()]

    def terms(self, data: Scores, *, resampled: bool = False) -> tuple[Term, ...]:
        """How the design entered the variance."""
        terms = design_terms(data, resampled=resampled, inflation=self.inflation)
        for source in dict.fromkeys(one.source for one in self.spreads):
            counts = sorted({int(one.df) + 1 for one in self.spreads if one.source == source})
            words = f"Obuchowski-Rockette over {' or '.join(map(str, counts))} {source}"
            terms += (_FOLD_CHECK if source == "folds" else Term(source, words, _CITATIONS, counts[-1]),)
        return terms


def allowance_for(a: Measurement, b: Measurement | None = None, *, fixed_counts: bool = False) -> Allowance:
    """That of a value, or of the difference between two models' values on the same cases."""
    models, contrasts = ([a], ALONE) if b is None else ([a, b], PAIR)
    return allowances_for(models, contrasts, fixed_counts=fixed_counts).at(0)


def allowances_for(models: Sequence[Measurement], contrasts: Contrasts, *, fixed_counts: bool = False) -> Allowance:
    """That of each contrast. The models that come first in one have one `design_key`, and so have the second ones."""
    sides = contrasts[: 1 + contrasts.are_differences]
    designs = [models[side[0]].data.design for side in sides]
    inflation: Floats = np.ones(len(contrasts.first))
    if not any(one.cross_validated or one.replicates for one in designs):
        return Allowance(inflation)
    if any(one.cross_validated for one in designs):
        inflation = _inflation(models, contrasts)
    models = [_in_folds(one) or one for one in models]

    def spread(own: Sequence[Measurement], taken: Contrasts) -> Spread | None:
        leads = tuple(own[side[0]] for side in taken[: 1 + taken.are_differences])
        tables = influences_on(leads[0].data, own), np.array([_part_heights(one) for one in own])
        found = spreads_of(leads[0].data, leads[0].strata, *tables, taken, fixed_counts, contrasts.are_differences)
        return found and found._replace(models=leads)

    if not contrasts.are_differences or are_matched(*(models[side[0]] for side in sides)):
        return Allowance(inflation, tuple(filter(None, [spread(models, contrasts)])))
    spreads = []
    for numbers, places in (np.unique(side, return_inverse=True) for side in sides):
        if found := spread([models[number] for number in numbers], Contrasts.alone(len(numbers))):
            spreads.append(found.at(places))
    return Allowance(inflation, tuple(spreads))


def design_key(measured: Measurement) -> Hashable:
    """Equal for measurements of the same cases whose rows, strata, folds and replicates are the same."""
    return measured.strata.tobytes(), _design_key(measured.data), _design_key((_in_folds(measured) or measured).data)


def allowance_of_mean(cells: Cells, influence: Floats) -> Allowance:
    """That of a mean over all rows as one sample, such as a cost, where a seed's or fold's influence is its error."""
    if (design := cells.data.design.unpooled) is None:
        return Allowance(cells.inflation)
    errors = np.bincount(design.source_of_fold, [influence[fold.rows].sum() for fold in design.folds])
    spread = spread_of(_unpooled(cells.data), cells.strata, influence, errors * float(len(errors)))
    return Allowance(cells.inflation, (spread,) if spread else ())


def design_adjustments(adjustments: Iterable[Iterable[Term]]) -> tuple[Term, ...]:
    """How the design entered a table of results: each kind of term once, at its largest value."""
    terms = sorted(chain(*adjustments), key=lambda term: term.value or 0)
    largest = {term.key: term for term in terms}
    return tuple(largest[key] for key in _DESIGN_KEYS if key in largest)


def are_matched(a: Measurement, b: Measurement) -> bool:
    """Whether two models have the same readers, or else the same folds.

    Their seeds have nothing in common, unless each seed has test cases of its own, and the same in both.
    """
    first, second = a.data.design, b.data.design
    if first.replicates or second.replicates:
        is_one_panel = first.replicates == second.replicates and first.replicate_names == second.replicate_names
        if not (is_one_panel and have_same_rows(a.data, b.data)):
            return False
        of_row, units = np.asarray(first.replicate_of_row), np.asarray(first.units)
        if first.replicates == "readers" or not first.cross_validated:
            return first.replicates == "readers"
        test_sets = {sorted_distinct(units[of_row == number]).tobytes() for number in range(len(first.replicate_names))}
        return len(test_sets) > 1 and np.array_equal(of_row, np.asarray(second.replicate_of_row))
    rows = np.arange(len(a.data.codes))
    return [rows[fold.rows].tobytes() for fold in first.folds] == [rows[fold.rows].tobytes() for fold in second.folds]


def spread_of(
    data: Scores, strata: Integers, influence: Floats, heights: Floats, fixed_counts: bool = False
) -> Spread | None:
    """The spread that counts, if any, for one contrast with this `influence` and these `heights`."""
    found = spreads_of(data, strata, [influence], heights[np.newaxis], ALONE, fixed_counts, True)
    return found.at(0) if found else None


def spreads_of(
    data: Scores,
    strata: Integers,
    influences: Sequence[Floats],
    heights: Floats,
    contrasts: Contrasts,
    fixed_counts: bool,
    are_tested: bool,
) -> Spread | None:
    """The spread of each contrast between values with these `influences` on the rows of `data`; None if none counts.

    `heights` has each value for each seed or reader, or where there are none, for each fold. Those of folds count
    only where they differ by more than the cases explain: the fold check.
    """
    from scipy.special import chdtri

    design, known = data.design, contrasts.of(heights[:, ~np.isnan(heights).any(axis=0)])
    if (df := known.shape[1] - 1) < 1:
        return None
    observed, dfs, table = known.var(axis=1, ddof=1) / (df + 1), np.full(len(known), df), np.asarray(influences)
    if design.replicates:
        panel: list[tuple[Any, Scores]] = [(slice(None), data), *_panel(data)]
        mean, *own = (
            Cells(one, strata, 1).moments_of(table[:, rows], contrasts, fixed_counts=fixed_counts).variance
            for rows, one in panel
        )
        return Spread(design.replicates, observed, np.maximum(heights.shape[1] * sum(own) - mean, 0) / df, dfs)

    def squares(rows: Any) -> Floats:
        sums = table[:, rows]
        if design.units is not None:
            sums = np.array([np.bincount(design.units[rows], one) for one in sums])
        return contrasts.power_sums(sums)[0, :, 0]

    whole = squares(slice(None))
    of_folds = whole if design.units is None else sum(squares(fold.rows) for fold in design.folds)
    expected = np.maximum((df + 1) * of_folds - whole, 0) / df
    ratio = min(chdtri(df, 1 - FOLD_CHECK_LEVEL) / df, FOLD_CHECK_CAP * df if are_tested else math.inf)
    counts = observed > np.maximum(expected * ratio, 1e-24)
    return Spread("folds", observed * counts, expected * counts, dfs) if counts.any() else None


def _part_heights(measured: Measurement) -> Floats:
    return measured.replicate_heights if measured.data.design.replicates else measured.fold_heights


def _remembered(function: Callable[[Any], Found]) -> Callable[[Any], Found]:
    """A model's interval and all its tests need the same, for as long as the model lives."""
    known: WeakKeyDictionary[Any, Found] = WeakKeyDictionary()

    @wraps(function)
    def remembering(key: Any) -> Found:
        if key not in known:
            known[key] = function(key)
        return known[key]

    return remembering


@_remembered
def _design_key(data: Scores) -> Hashable:
    design = data.design
    rows = [None if isinstance(fold.rows, slice) else fold.rows.tobytes() for fold in design.folds]
    folds = [(fold.repeat, fold.replicate) for fold in design.folds]
    units = None if design.units is None else design.units.tobytes()
    return hash((*rows, *folds, units)), data.labels, design.cross_validated, design.replicates, design.replicate_names


@_remembered
def _panel(data: Scores) -> Sequence[tuple[Integers, Scores]]:
    """Each seed's or reader's rows, and their design."""
    of_row, no_scores = data.design.replicate_of_row, data.take(columns=slice(0))
    return [(np.flatnonzero(of_row == n), one) for n, one in enumerate(no_scores.by_replicate().values())]


@_remembered
def _unpooled(data: Scores) -> Scores:
    return replace(data, design=data.design.unpooled or data.design, aggregate="fold_mean")


@_remembered
def _in_folds(measured: Measurement) -> Measurement | None:
    """For a pooled value, the mean over its folds or seeds, whose spread it shares."""
    if (design := measured.data.design.unpooled) is None or (design.replicates and len(measured.data.design.folds) > 1):
        return None
    try:
        in_folds = measure_again(measured, _unpooled(measured.data))
        return in_folds if np.isfinite(in_folds.fold_heights).any() else None
    except InputError:  # no fold has a value
        return None


def _inflation(models: Sequence[Measurement], contrasts: Contrasts) -> Floats:
    """1 + min(1, 1.5 k W / T), for k folds; W is the variance of a case's influence between repeats, and T of its mean.

    A learner whose scores hardly move with the split gains little variance from the folds' shared training data.
    """
    tables, design = [_influence_by_repeat(one) for one in models], models[contrasts.first[0]].data.design
    if len({table.shape for table in tables}) > 1 or (n_repeats := len(tables[0])) < 2:
        return np.full(len(contrasts.first), CROSS_VALIDATION_INFLATION)
    means, folds = np.mean(tables, axis=1), (design.unpooled or design).folds
    between = contrasts.power_sums((tables - means[:, np.newaxis]).reshape(len(tables), -1))[0, :, 0] / (n_repeats - 1)
    instability, total = INSTABILITY_WEIGHT * len(folds) / (folds[-1].repeat + 1) * between, contrasts.power_sums(means)
    share = np.divide(instability, total[0, :, 0], out=np.ones(len(between)), where=instability < total[0, :, 0])
    return 1 + (CROSS_VALIDATION_INFLATION - 1) * share


@_remembered
def _influence_by_repeat(measured: Measurement) -> Floats:
    """A row for each different split into folds, with each unit's influence among all its out-of-fold rows.

    No rows, unless every repeat scores every case.
    """
    data, nothing = measured.data, np.empty((0, 0))
    design = data.design.unpooled or data.design
    n_repeats = data.design.folds[-1].repeat + 1
    if design.units is None or n_repeats in (1, len(design.folds)) or design.times_scored < n_repeats - 0.5:
        return nothing
    tested: list[set[bytes]] = [set() for _ in range(n_repeats)]
    for fold in design.folds:
        tested[fold.repeat].add(np.sort(design.units[fold.rows]).tobytes())
    alike: dict[frozenset[bytes], list[int]] = {}
    for repeat, test_sets in enumerate(tested):
        alike.setdefault(frozenset(test_sets), []).append(repeat)
    if len(alike) < 2:
        return nothing
    pooled = measured if data.design.unpooled else measure_again(measured, data.pooled())
    units, n_units = design.units, int(design.units.max()) + 1
    table = np.array([np.bincount(units[f.rows], pooled.influence[f.rows], n_units) for f in pooled.data.design.folds])
    return np.array([table[repeats].mean(axis=0) for repeats in alike.values()])
