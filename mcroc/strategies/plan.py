"""A strategy's declaration, checked and laid out as arrays for the engine."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from numbers import Integral
from typing import NamedTuple

import numpy as np

from mcroc.binary.partial import WHOLE, Window
from mcroc.errors import InputError
from mcroc.results import Floats, Integers
from mcroc.scores import Scores
from mcroc.strategies.hand_till import HandTill
from mcroc.strategies.protocol import Measure, Problem, Reduction, Score

MAX_PROBLEMS = 1_000_000


class Ranking(NamedTuple):
    """Problems that one sort serves: the same score and positive side, and negative sides that do not overlap.

    `classes` are those that take part.
    """

    score: Score
    side_of_class: Integers
    problems: Integers
    classes: list[int]


@dataclass(frozen=True, eq=False)
class ReductionPlan:
    """The arrays have an entry for each problem; `positive`, `negative` and `prevalence` index `sides`.

    A pooled plan has one problem, made of the rows of all the problems of `pools`.
    """

    labels: tuple[str, ...]
    sides: list[tuple[int, ...]]
    positive: Integers
    negative: Integers
    prevalence: list[Sequence[int]] | None
    weights: Floats
    scores: list[Score]
    parts: list[str | None]
    window: Window = WHOLE
    pools: "ReductionPlan | None" = None

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def members(self) -> Floats:
        """How often a row of each class (columns) enters each side (rows)."""
        if self.pools is not None:
            inner = self.pools
            uses = [np.bincount(side, minlength=len(inner.sides)) for side in (inner.positive, inner.negative)]
            return np.array(uses) @ inner.members
        members = np.zeros((len(self.sides), len(self.labels)))
        for row, side in zip(members, self.sides, strict=True):
            row[list(side)] = 1
        return members

    @cached_property
    def pair_of_sides(self) -> Integers:
        """A number for each problem, shared by those that have the same two sides, whichever is positive."""
        lower, higher = np.minimum(self.positive, self.negative), np.maximum(self.positive, self.negative)
        return np.unique(lower * len(self.sides) + higher, return_inverse=True)[1]

    @cached_property
    def prevalence_entries(self) -> tuple[Integers, Integers]:
        """(problem, class) for each class share that multiplies a problem's weight."""
        by_problem = self.prevalence or []
        problems = np.repeat(np.arange(len(by_problem)), [len(classes) for classes in by_problem])
        return problems, np.fromiter((k for classes in by_problem for k in classes), np.int64, len(problems))

    def unscaled_weights(self, class_totals: Floats) -> Floats:
        if self.prevalence is None:
            return self.weights
        problems, classes = self.prevalence_entries
        return self.weights * np.bincount(problems, class_totals[classes] / class_totals.sum(), len(self))

    def shares(self, class_totals: Floats) -> Floats:
        """Each problem's share of the summary, for this class mix."""
        weights = self.unscaled_weights(class_totals)
        return weights / (weights.sum() or 1)

    @cached_property
    def strata(self) -> Integers:
        """Classes that no problem tells apart share a number: they are one population to the variance.

        Classes that are in no problem have -1.
        """
        if self.prevalence is not None or self.pools is not None:
            return np.arange(len(self.labels))
        numbers: dict[bytes, int] = {}
        sides_by_class = self.members.T > 0
        return np.array(
            [numbers.setdefault(sides.tobytes(), len(numbers)) if sides.any() else -1 for sides in sides_by_class]
        )

    @cached_property
    def depends_on_prevalence(self) -> bool:
        mixes_strata = any(len(set(self.strata[np.flatnonzero(side)])) > 1 for side in self.members)
        return self.prevalence is not None or self.pools is not None or mixes_strata

    @cached_property
    def cell_sides(self) -> Integers | None:
        """If one problem for each column is pooled: the side of a class (rows) in a column, or 2 for neither."""
        if self.pools is None or self.pools.scores != list(range(len(self.labels))):
            return None
        members = self.pools.members.T
        return (2 - 2 * members[:, self.pools.positive] - members[:, self.pools.negative]).astype(np.int16, order="C")

    @cached_property
    def rankings(self) -> list[Ranking]:
        if self.cell_sides is not None:
            return [Ranking(0, np.arange(3, dtype=np.int16), np.zeros(1, np.int64), [0, 1])]
        batches: dict[tuple[object, int], list[tuple[set[int], list[int]]]] = {}
        negatives = self.negative.tolist()
        for problem, (score, positive) in enumerate(zip(self.scores, self.positive.tolist(), strict=True)):
            side = self.sides[negatives[problem]]
            found = batches.setdefault((score if isinstance(score, int) else id(score), positive), [])
            if not found or not found[-1][0].isdisjoint(side):
                found.append((set(), []))
            found[-1][0].update(side)
            found[-1][1].append(problem)
        return [self._ranking(problems) for found in batches.values() for _, problems in found]

    def _ranking(self, problems: list[int]) -> Ranking:
        side_of_class = [len(problems) + 1] * len(self.labels)
        for number, side in enumerate([self.positive[problems[0]], *self.negative[problems].tolist()]):
            for k in self.sides[side]:
                side_of_class[k] = number
        classes = [k for k, side in enumerate(side_of_class) if side <= len(problems)]
        return Ranking(self.scores[problems[0]], np.array(side_of_class, np.int16), np.array(problems), classes)

    def side_name(self, side: int) -> str:
        classes = self.sides[side]
        if len(classes) == len(self.labels) - 1 > 1:
            return "rest"
        return " + ".join(self.labels[k] for k in classes)

    def problem_name(self, problem: int) -> str:
        if self.pools is not None:
            return "pooled cells"
        return f"{self.side_name(self.positive[problem])} vs {self.side_name(self.negative[problem])}"

    @cached_property
    def problems_by_part(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for problem, part in enumerate(self.parts):
            if part is None:
                part = self.problem_name(problem)
                part = f"{part} ({problem + 1})" if part in found else part
            found.setdefault(part, []).append(problem)
        return found

    def subset(self, problems: Sequence[int], classes: Sequence[int] = ()) -> "ReductionPlan":
        """The plan of one part: these problems, with their fixed weights, and if `classes` are given, among those."""
        weights = self.weights[problems] if self.weights[problems].any() else np.ones(len(problems))
        number = {k: place for place, k in enumerate(classes or range(len(self.labels)))}
        declared = []
        for p, weight in zip(problems, weights / weights.sum(), strict=True):
            sides = ([number[k] for k in self.sides[side[p]]] for side in (self.positive, self.negative))
            score = self.scores[p]
            declared.append(Problem(next(sides), next(sides), score if callable(score) else number[score], weight))
        return lay_out(declared, tuple(self.labels[k] for k in number), self.window)

    def pooled(self) -> "ReductionPlan":
        sides, one = [tuple(range(len(self.labels)))] * 2, np.zeros(1, np.int64)
        return ReductionPlan(self.labels, sides, one, one + 1, None, np.ones(1), [], [None], self.window, self)


def plan_for(strategy: Measure, data: Scores) -> ReductionPlan:
    """The two-class problems of a reduction, or of another measure where it is the AUC."""
    if data.one_column:
        return _plain_auc(data.labels, strategy.window if isinstance(strategy, Reduction) else WHOLE)
    if not isinstance(strategy, Reduction):
        return _cached_plan(HandTill(), data.labels)
    # A strategy with no options has one plan for each set of labels; any other might have been changed since.
    is_constant = not vars(strategy) and type(strategy).__hash__ not in (None, object.__hash__)
    return (_cached_plan if is_constant else _plan)(strategy, data.labels)


@lru_cache(maxsize=8)
def _plain_auc(labels: tuple[str, ...], window: Window) -> ReductionPlan:
    return lay_out([Problem((1,), (0,), 0)], labels, window)


def _plan(strategy: Reduction, labels: tuple[str, ...]) -> ReductionPlan:
    try:
        plan = lay_out(strategy.problems(labels), labels, strategy.window)
    except InputError as error:
        raise InputError(f"Strategy {strategy.name!r}: {error}") from error
    return plan.pooled() if strategy.pooled else plan


_cached_plan = lru_cache(maxsize=6)(_plan)


def lay_out(declared: Iterable[Problem], labels: tuple[str, ...], window: Window) -> ReductionPlan:
    sides: dict[tuple[int, ...], int] = {}
    weights: list[float] = []
    positives, negatives, scores, prevalences, parts = [], [], [], [], []
    for positive, negative, score, weight, prevalence, part in declared:
        positive, negative = tuple(positive), tuple(negative)
        if not set(positive).isdisjoint(negative) or not 0 <= weight < math.inf:
            raise InputError(
                f"problem {len(weights)} needs sides with no class in common and a finite weight of at least 0, "
                f"but has {positive}, {negative} and {weight}."
            )
        if len(weights) == MAX_PROBLEMS:
            raise InputError(
                f"{len(labels):,} classes make more than {MAX_PROBLEMS:,} two-class problems. "
                'Use strategy "ova", or merge classes.'
            )
        positives.append(sides.setdefault(positive, len(sides)))
        negatives.append(sides.setdefault(negative, len(sides)))
        scores.append(score if type(score) is int or not isinstance(score, Integral) else int(score))
        weights.append(weight)
        prevalences.append(prevalence)
        parts.append(part)
    if not sum(weights) > 0:
        raise InputError("it declares no problem of positive weight.")
    classes = range(len(labels))
    by_prevalence = [len(given) > 0 for given in prevalences]
    if any(by_prevalence) and not all(by_prevalence):
        raise InputError("either every problem is weighted by prevalence, or none.")
    mix = prevalences if all(by_prevalence) else None
    positive, negative = np.array([positives, negatives])
    plan = ReductionPlan(labels, list(sides), positive, negative, mix, np.array(weights, float), scores, parts, window)
    columns = {(score,) for score in scores if not callable(score)}
    for indexes in (*sides, *columns, tuple(np.unique(plan.prevalence_entries[1]).tolist()) or (0,)):
        distinct = set(indexes)
        if not indexes or len(distinct) < len(indexes) or not distinct.issubset(classes):
            raise InputError(f"classes and columns are distinct indexes from 0 to {len(labels) - 1}, not {indexes}.")
    return plan
