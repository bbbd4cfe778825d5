"""Guards: score intervals that need little but class sizes, and so hold where a sample shows too little variance."""

import math
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from mcroc.inference.variance import Cells, Moments
from mcroc.results import Floats, Term
from mcroc.strategies import Reduction, TupleStatistic
from mcroc.strategies.measurement import Measurement
from mcroc.strategies.problem_values import ProblemValues

_UNSEEN_ERRORS = Term("unseen_errors", "a bound for unseen errors", ("wilson1927",))


@dataclass(frozen=True)
class ScoreInterval:
    """All t within z standard errors of the estimate, where the variance is the one that t would have:

    t(1 - t) (single + shared ((1 - t)/(2 - t) + t/(1 + t))).

    That is Newcombe's (2006) interval for areas, and Wilson's when `shared` is 0. For a rate at an estimated threshold,
    `held` × t(1 - t) joins the bracket, as it does on a curve of constant odds ratio. `worst` joins it too. It stands
    for a variance that has no model, and is what that would be if each unit were wholly right or wholly wrong.
    """

    single: float
    shared: float = 0.0
    held: float = 0.0
    worst: float = 0.0

    @property
    def term(self) -> Term:
        if self.shared:
            return Term("newcombe", "Newcombe", ("newcombe2006",))
        return Term("wilson_rate" if self.held else "wilson_share", "Wilson", ("wilson1927",))

    @classmethod
    def of(cls, measured: Measurement, cells: Cells, weights: Floats | float = 1.0) -> "ScoreInterval":
        """Each stratum's part of the variance is multiplied by its weight."""
        if (effects := measured.stratum_effects) is not None:
            of_shares = cells.inflation * float(effects**2 @ cells.inverse_sizes(None, weights) / (effects.sum() or 1))
            return cls(of_shares) if len(effects) == 1 else cls(0.0, worst=of_shares)
        if not isinstance(measured, ProblemValues):
            return cls(0.0, worst=cells.inflation * float(cells.inverse_sizes(None, weights).max()))
        plan, shares = measured.plan, measured.factors.sum(axis=0)
        inverse = cells.inverse_sizes(plan.members, weights)
        same = plan.pair_of_sides  # problems on the same two sides count as one
        squared = cells.inflation * shares * np.bincount(same, shares)[same]
        held = None if measured.has_curves else cast(Reduction, measured.strategy).held_rate
        free, cut = inverse[plan.positive], inverse[plan.negative]
        if (held[0] if held else plan.window.axis) == "tpr":
            free, cut = cut, free
        if held:
            return cls(float(squared @ free), held=float(squared @ cut) / (held[1] * (1 - held[1])))
        if not measured.has_curves:  # a share of the positives (Boyd, Eng and Page 2013)
            return cls(0.0, worst=float(squared @ free))
        reach = plan.window.span[1]  # a partial area sees only the top of one side, where each unit can decide it
        cut = np.minimum(cut / reach, 1)
        parts = free * cut, (free + cut) / 2 - free * cut, (1 - reach) * cut
        single, shared, worst = (float(squared @ part) for part in parts)
        return cls(single, shared, worst=worst)

    def variance(self, t: float) -> float:
        bracket = self.single + self.worst + self.held * t * (1 - t) + self.shared * ((1 - t) / (2 - t) + t / (1 + t))
        return t * (1 - t) * bracket

    def around(self, estimate: float, z: float) -> tuple[float, float]:
        return self._end(estimate, z, 0.0), self._end(estimate, z, 1.0)

    def _end(self, estimate: float, z: float, outside: float) -> float:
        inside = estimate
        for _ in range(45):
            middle = (inside + outside) / 2
            if (middle - estimate) ** 2 <= z * z * self.variance(middle):
                inside = middle
            else:
                outside = middle
        return inside


@dataclass(frozen=True)
class Guard:
    """A `model` of the variance, if the measure has one, and a bound for errors that the sample has not shown.

    Were the value lower, at t, because some units are wholly wrong, they would add t (estimate - t) × `worst` to the
    `seen` variance; and likewise for a higher one. At 0 and 1 that bound is Wilson's.
    """

    model: ScoreInterval
    seen: float
    worst: float
    terms: list[Term]

    @classmethod
    def of(cls, measured: Measurement, cells: Cells, moments: Moments) -> "Guard":
        """On a scale from 0 to 1. Each part fades as more units carry the variance, but for rows a model never does."""
        low, high = measured.strategy.value_range
        whole = model = ScoreInterval.of(measured, cells)
        terms, seen, worst = [whole.term] if whole.single else [], 0.0, 0.0
        if whole.single and cells.data.design.units is not None:
            model = ScoreInterval.of(measured, cells, cells.model_weights(measured.influence, moments))
        if whole.worst:
            noise: Floats | float = 0.0
            if isinstance(measured.strategy, TupleStatistic) and measured.height > low:
                # Sampled tuples or unequal folds give a faultless class carriers, but less variance than one error.
                noise = np.maximum(1 - moments.squares * (cells.effective_counts / (measured.height - low)) ** 2, 0)
            worst = ScoreInterval.of(measured, cells, moments.guard_weights(noise)).worst
            terms, seen = [*terms, _UNSEEN_ERRORS], float(moments.variance) / (high - low) ** 2 * worst / whole.worst
        return cls(replace(model, worst=0.0), seen, worst, terms)

    def around(self, estimate: float, z: float) -> list[float]:
        ends = list(self.model.around(estimate, z)) if self.model.single or self.model.shared or self.model.held else []
        for sign, room in ((-1, estimate), (1, 1 - estimate)):
            square, half = 1 + z * z * self.worst, z * z * self.worst * room / 2
            ends.append(estimate + sign * min((half + math.sqrt(half**2 + square * z * z * self.seen)) / square, room))
        return ends
