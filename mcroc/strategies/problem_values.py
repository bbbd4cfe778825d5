"""A plan carried out on data: the value of every problem in every fold, and each row's influence on their mean."""

# Cached properties stand for the attributes of Measurement, which nothing assigns to.
# mypy: disable-error-code="override"

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from mcroc.binary import ranking
from mcroc.binary.averaging import Averaging, MeanCurve, mean_curve
from mcroc.binary.curve_stack import CurveStack
from mcroc.binary.partial import WHOLE, PartialArea
from mcroc.binary.sorted_rows import SortedRows
from mcroc.compiled import cached_property, thread_map, thread_stream
from mcroc.errors import InputError
from mcroc.results import Floats, Integers
from mcroc.scores import Scores
from mcroc.scores.encoding import code_totals
from mcroc.strategies.entries import FoldEntries
from mcroc.strategies.measurement import Measurement, absences, fewer_folds_advice
from mcroc.strategies.plan import Ranking, ReductionPlan
from mcroc.strategies.protocol import Measure, Reduction, checked_output
from mcroc.strategies.sorting import Batch, problem_sizes, sorted_batches

# Placement values that differ from their mean by less than this share are rounding error.
_ROUNDING = 1e-13
_FEW_BEYOND = 3  # expecting fewer rows in a tail, over 5% of samples have none


class ProblemValues(Measurement):
    """Two-dimensional arrays are indexed by fold, then problem.

    Areas are on the unit scale of `Window`. A reduction's `count_statistic` takes their place. `mean_curve` sets
    `mean_auc`, the area under the vertical average, which is the value unless that is a partial area.
    """

    mean_auc: float

    def __init__(self, strategy: Measure, data: Scores, plan: ReductionPlan, for_influence: bool = False) -> None:
        self.strategy, self.data, self.plan, self.window = strategy, data, plan, plan.window
        self.for_influence = for_influence  # one ordered pass then gives the areas as well
        self.has_curves = getattr(strategy, "count_statistic", None) is None

    @cached_property
    def strata(self) -> Integers:
        return self.plan.strata

    def parts(self) -> "ProblemValues":
        """The values of the classes or pairs. For a pooled summary, they are those of the problems that it pools."""
        return self if self.plan.pools is None else ProblemValues(self.strategy, self.data, self.plan.pools)

    def part(self, name: str) -> "ProblemValues":
        plan = self.plan.subset(self.plan.problems_by_part[name])
        return ProblemValues(self.strategy, self.data, plan, for_influence=True)

    def part_alone(self, name: str) -> "ProblemValues":
        """As `part`, on the rows of its own classes alone if it reads no other column. Those rows go class by class."""
        problems, plan = self.plan.problems_by_part[name], self.plan
        classes = sorted(
            {k for one in problems for side in (plan.positive, plan.negative) for k in plan.sides[side[one]]}
        )
        if len(classes) == len(plan.labels) or any(plan.scores[one] not in classes for one in problems):
            return self.part(name)
        return ProblemValues(self.strategy, self.data.of_classes(classes), plan.subset(problems, classes), True)

    @cached_property
    def side_totals(self) -> Floats:
        return self.data.class_totals @ self.plan.members.T

    @cached_property
    def defined(self) -> NDArray[np.bool_]:
        """Whether a fold has both sides of a problem."""
        present = self.side_totals > 0
        defined = present[:, self.plan.positive] & present[:, self.plan.negative]
        if not defined.any(axis=0).all():
            raise self._never_defined(int(defined.any(axis=0).argmin()))
        return defined

    @cached_property
    def _shares(self) -> Floats:
        return np.array([self.plan.shares(totals) for totals in self.data.class_totals])

    @cached_property
    def factors(self) -> Floats:
        """Each area's share of the value. A fold that lacks a problem leaves its share to the other folds."""
        available = self._shares * self.defined
        total = available.sum(axis=0)
        return available * (self._shares.sum(axis=0) / self._shares.sum() / np.where(total > 0, total, 1))

    @cached_property
    def areas(self) -> Floats:
        """0 where a problem is not defined."""
        if self.for_influence:
            return self._areas_and_placements[0]
        if self._has_rankings and (self._is_auc or self.data.weights is None):
            return np.where(self.defined, [self._fold_areas(fold) for fold in range(len(self.defined))], 0)
        values = np.zeros(self.defined.shape)
        for fold, problem, sweep in self._sweeps():
            values[fold, problem] = self._count_value(sweep.tp, sweep.fp)
        return values

    def _fold_areas(self, fold: int) -> Floats:
        own, areas, defined = FoldEntries(self.plan, self.data, fold), np.zeros(len(self.plan)), self.defined[fold]

        def fill(batch: Ranking) -> None:
            _, scores, codes, weights, counts = own.of(batch)
            sides, n_problems = batch.side_of_class, len(batch.problems)
            if not self._is_auc:
                curves = ranking.unweighted_counts(scores, codes, counts, sides, n_problems)
                for problem, (tp, fp) in zip(batch.problems, curves, strict=True):
                    areas[problem] = self._count_value(tp, fp) if defined[problem] else 0
            elif weights is None:
                areas[batch.problems] = ranking.unweighted_areas(scores, codes, counts, sides, n_problems)
            else:
                found, _, _ = ranking.place_in_order(scores, codes, counts, weights, sides, np.zeros(n_problems))
                areas[batch.problems] = found

        if self.data.weights is None:
            thread_map(fill, self._rankings(fold), work=own.n_rows * len(self.plan.rankings))
        else:
            list(thread_stream(fill, self._rankings(fold), each=own.n_rows))
        return areas

    def _rankings(self, fold: int) -> list[Ranking]:
        """Those that have something to rank in this fold."""
        defined = self.defined[fold]
        return (
            self.plan.rankings if defined.all() else [one for one in self.plan.rankings if defined[one.problems].any()]
        )

    @property
    def problem_areas(self) -> Floats:
        """Each problem's plain mean over the folds that have it."""
        return self.areas.sum(axis=0) / self.defined.sum(axis=0)

    @cached_property
    def height(self) -> float:
        return self._mean_of(self.areas)

    def _mean_of(self, areas: Floats) -> float:
        # Dividing by the same sum makes the mean of perfect areas exactly 1.
        return float((self.factors * areas).sum() / self.factors.sum())

    def height_over(self, folds: NDArray[np.bool_]) -> float:
        factors = self.factors[folds]
        return float((factors * self.areas[folds]).sum() / factors.sum()) if factors.any() else np.nan

    @property
    def partial_area(self) -> PartialArea | None:
        return None if self.window == WHOLE else PartialArea(self.window, self.value)

    @property
    def n_curves(self) -> int:
        return len(self.plan) * len(self.data.design.folds)

    @cached_property
    def entry_count(self) -> float:
        """How many rows all the problems hold together."""
        return float(problem_sizes(self.plan, self.data).sum())

    @cached_property
    def fold_heights(self) -> Floats:
        """Each fold's value; NaN for a fold that lacks a problem."""
        return np.where(self.defined.all(axis=1), (self._shares * self.areas).sum(axis=1), np.nan)

    @cached_property
    def influence(self) -> Floats:
        areas, placements, _ = self._areas_and_placements
        plan, data = self.plan, self.data
        # Centred on the mean over folds: about its own fold, the only row of a class would show no variance.
        shares = self.factors.sum(axis=0)
        means = (self.factors * areas).sum(axis=0) / np.where(shares > 0, shares, 1)
        influence = np.empty(len(data.codes))
        for fold, factors, totals in zip(data.design.folds, self.factors, self.side_totals, strict=True):
            by_side = sum(np.bincount(side, factors * means, len(totals)) for side in (plan.positive, plan.negative))
            centre = ((by_side / np.where(totals > 0, totals, 1)) @ plan.members).take(data.codes[fold.rows])
            deviation = placements[fold.rows] - centre
            centre *= _ROUNDING
            deviation[np.abs(deviation) <= centre] = 0
            influence[fold.rows] = deviation
        if plan.prevalence is not None:
            influence += self._prevalence_slopes(means)[data.codes]
        return influence if data.weights is None else influence * data.weights

    def _prevalence_slopes(self, means: Floats) -> Floats:
        """How the value moves with each class's total weight, through the problems' shares."""
        totals = self.data.class_totals.sum(axis=0)
        problems, classes = self.plan.prevalence_entries
        gaps = means - self.plan.shares(totals) @ means
        pulls = self.plan.weights * np.where(np.abs(gaps) > _ROUNDING, gaps, 0)
        scale = totals.sum() * self.plan.unscaled_weights(totals).sum()
        return np.bincount(classes, pulls[problems], len(totals)) / scale

    @cached_property
    def _is_auc(self) -> bool:
        return self.has_curves and self.window == WHOLE

    @property
    def _has_rankings(self) -> bool:
        """Otherwise the problems are pooled in a way that only sweeps can follow."""
        return self.plan.pools is None or self.plan.cell_sides is not None

    @cached_property
    def _areas_and_placements(self) -> tuple[Floats, Floats, Floats]:
        """With each value's bias, error shift, reach down and up, and its gaps' sum and norm, each times its share."""
        areas, placements = np.zeros(self.defined.shape), np.zeros(len(self.data.codes))
        shifts = np.zeros((*areas.shape, 6))
        if not (self._is_auc and self._has_rankings):
            for fold, problem, sweep in self._sweeps():
                areas[fold, problem], placed, shifts[fold, problem] = self._read(sweep)
                np.add.at(placements, sweep.rows, placed * (self.factors[fold, problem] / sweep.side_totals))
        else:
            for fold in range(len(areas)):
                self._place_fold(fold, areas[fold], placements)
        return np.where(self.defined, areas, 0), placements, shifts.T * self.factors.T

    @property
    def bias(self) -> float:
        return 0.0 if self.has_curves else float(self._areas_and_placements[2][0].sum())

    @property
    def threshold_reach(self) -> tuple[float, float]:
        down, up = (0, 0) if self.has_curves else self._areas_and_placements[2][2:4].sum(axis=(1, 2))
        return float(down), float(up)

    @property
    def effective_gaps(self) -> float:
        """How many equal gaps between rows the slopes at the thresholds are worth. A lone cliff is worth one."""
        rises, norms = self._areas_and_placements[2][4:] ** 2
        noise = float((rises * norms).sum())
        return float(rises.sum()) ** 2 / noise if noise else np.inf

    @property
    def error_shift(self) -> float:
        if self.has_curves:
            return 0.0
        shifts = self._areas_and_placements[2][1]
        return float(np.copysign(np.sqrt(self._n_repeats * (shifts**2).sum()), shifts.sum()))

    @property
    def _n_repeats(self) -> int:
        """Problems and folds each have errors of their own, which add in squares. Repeats and seeds share theirs."""
        return self.data.design.folds[-1].repeat + 1

    @cached_property
    def _n_independent(self) -> float:
        """How many independent thresholds the mean has. Those that are set on shared rows may err together."""
        if (held := cast(Reduction, self.strategy).held_rate) is None:
            return 1.0
        used, sides = np.unique(self.plan.negative if held[0] == "fpr" else self.plan.positive, return_inverse=True)
        shares, members = np.array([np.bincount(sides, own) for own in self.factors]), self.plan.members[used]
        return max(1 / float(self._n_repeats * (shares @ (members @ members.T > 0) * shares).sum()), 1)

    def _sweeps(self) -> Iterator[tuple[int, int, SortedRows]]:
        for batch in sorted_batches(self.plan, self.data, self.defined):
            yield from zip(*batch, strict=True)

    def _count_value(self, tp: Floats, fp: Floats) -> float:
        if self.has_curves:
            return self.window.mean_height(fp / fp[-1], tp / tp[-1])
        return float(checked_output(self.strategy, "a value", cast(Reduction, self.strategy).count_value(tp, fp)))

    def _read(self, sweep: SortedRows) -> tuple[float, Floats, tuple[float, ...]]:
        """A problem's value, its entries' placement values or what stands for them, and how far off it may be."""
        if self.has_curves:
            return self.window.mean_height(*sweep.rates), sweep.placements(self.window), (0,)
        strategy, tp, fp = cast(Reduction, self.strategy), sweep.tp, sweep.fp
        value, (n_negative, n_positive) = self._count_value(tp, fp), 1 / np.bincount(sweep.positive, sweep.masses**2)
        *slopes, bias = strategy.count_errors(tp, fp, (n_positive, n_negative))
        check = partial(checked_output, strategy, "derivatives", n=len(tp) - 1, in_range=False)
        of_positive, of_negative = (sweep.spread(check(one)) for one in slopes)
        shift = self._count_value(np.append(0, tp), np.append(0, fp + fp[-1] / n_negative)) - value
        placed = value + np.where(sweep.positive, of_positive, of_negative) * sweep.side_totals
        reach = strategy.count_reach(tp, fp, (n_positive, n_negative), self._n_independent)
        gaps = strategy.count_gaps(tp, fp, (n_positive, n_negative))
        return value, placed, (bias, shift, *reach, gaps.sum(), float(np.linalg.norm(gaps)))

    def recount(self, position_of_row: Integers) -> Callable[[NDArray[Any]], Floats]:
        """For a `count_statistic`. A problem that loses a side in a resample keeps its observed value."""
        strategy, sweeps, data = cast(Reduction, self.strategy), list(self._sweeps()), self.data

        def statistic(draws: NDArray[Any]) -> Floats:
            values = np.repeat(self.areas[:, :, np.newaxis], draws.shape[1], axis=2)
            for fold, problem, sweep in sweeps:
                for lane, counts in enumerate(draws[position_of_row[sweep.rows]].T):
                    tp, fp = sweep.recounted(counts)
                    if tp[-1] > 0 and fp[-1] > 0:
                        values[fold, problem, lane] = strategy.count_value(tp, fp)
            shares = self.factors.sum(axis=0)[:, np.newaxis]
            means = np.einsum("fp,fpl->pl", self.factors, values) / np.where(shares > 0, shares, 1)
            if self.plan.prevalence is not None:
                weights = (lane[position_of_row] * (1.0 if data.weights is None else data.weights) for lane in draws.T)
                shares = np.array(
                    [self.plan.shares(code_totals(data.codes, one, len(data.labels))) for one in weights]
                ).T
            return (shares * means).sum(axis=0)

        return statistic

    def _place_fold(self, fold: int, areas: Floats, placements: Floats) -> None:
        own = FoldEntries(self.plan, self.data, fold)

        def place(batch: Ranking) -> tuple[Integers | slice, Floats, Floats]:
            rows, scores, codes, weights, counts = own.of(batch)
            factors = self.factors[fold, batch.problems]
            return rows, *ranking.areas_and_placements(scores, codes, counts, weights, batch.side_of_class, factors)

        # Adding in order keeps the sum the same on any number of threads.
        total, rankings = np.zeros(own.n_rows), self._rankings(fold)
        for batch, (rows, found, placed) in zip(rankings, thread_stream(place, rankings, each=own.n_rows), strict=True):
            areas[batch.problems] = found
            total[rows] += placed if len(placed) <= own.n_rows else placed.reshape(own.n_rows, -1).sum(axis=1)
        placements[own.rows] = total

    def batches(self) -> Iterator[Batch]:
        """The sorted rows of every area that has a share in the value."""
        return sorted_batches(self.plan, self.data, self.factors > 0)

    def mean_curve(
        self, method: Averaging, name: str = "", most_points: int | None = None, batches: Iterable[Batch] = ()
    ) -> MeanCurve:
        """A caller that needs the sorted `batches` too can pass them through."""
        design, (problems, folds) = self.data.design, np.nonzero(self.factors.T > 0)
        source_of, areas = design.source_of_fold, np.zeros(self.factors.shape)
        names = {problem: self.plan.problem_name(problem) for problem in set(problems.tolist())}

        def stack(batch: Batch) -> CurveStack:
            areas[batch.folds, batch.problems] = batch.bundle.areas
            shares, titles = self.factors[batch.folds, batch.problems], [names[one] for one in batch.problems.tolist()]
            return CurveStack.of_rows(batch.bundle, shares, titles, self.data).thinned(most_points)

        room = min(int(self.entry_count) + len(folds), len(folds) * (most_points or np.inf))
        members = CurveStack.joined(map(stack, batches or self.batches()), int(room))
        self.mean_auc = self._mean_of(areas)
        return mean_curve(members, method, name, source_of[folds] if source_of.any() else None)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        averaged = "Each two-class problem is averaged over the folds that have both its sides."
        notes = self.data.notes + (() if self.defined.all() else (f"{absences(self.data)} {averaged}",))
        if held := getattr(self.strategy, "held_rate", None):
            totals = self.side_totals[:, self.plan.negative if held[0] == "fpr" else self.plan.positive][self.defined]
            n_rows = totals.min() / (1 if self.data.weights is None else self.data.weights.mean())
            if n_rows * min(held[1], 1 - held[1]) < _FEW_BEYOND - 1e-9:
                notes += (
                    f"Fewer than {_FEW_BEYOND} rows lie beyond a threshold of {self.strategy.title}, so its interval "
                    "is wide and its tests have little power. A less extreme rate is estimated better.",
                )
        return notes

    def _never_defined(self, problem: int) -> InputError:
        if len(self.data.design.folds) == len(self.data.codes):
            return InputError(
                "There is one row per fold, so no fold has an AUC, and the pooled leave-one-out AUC is biased "
                "downward. Use stratified folds that hold every class."
            )
        return InputError(
            f"No fold has rows on both sides of {self.plan.problem_name(problem)!r}. {fewer_folds_advice()}"
        )
