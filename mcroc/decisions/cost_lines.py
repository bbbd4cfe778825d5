"""The duality of ROC space and cost space: a point is a line, and the hull is the lines' lower envelope."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcroc.binary.curve import Curve
from mcroc.decisions.conditions import TIE
from mcroc.results import Floats, Integers


@dataclass(frozen=True, eq=False)
class CostLines:
    """The vertices of a ROC hull. At probability cost x, a vertex costs (1 - tpr) x + fpr (1 - x)."""

    fpr: Floats
    tpr: Floats

    @classmethod
    def of(cls, curve: Curve) -> "CostLines":
        hull = curve.hull()
        return cls(hull.fpr, hull.tpr)

    @cached_property
    def bounds(self) -> Floats:
        """Vertex i is the best from `bounds[i]` to `bounds[i + 1]`."""
        run, rise = np.diff(self.fpr), np.diff(self.tpr)
        return np.maximum.accumulate(np.concatenate([[0], run / (run + rise), [1]]))

    def best(self, x: Floats) -> Integers:
        """The cheapest vertex; of two, that with the lower FPR. A vertex that another beats outright never is."""
        first = int(self.fpr[1] == 0)
        return np.maximum(np.searchsorted(self.bounds[1:-1], x * (1 - TIE)), first)

    def cost(self, x: Floats) -> Floats:
        vertex = np.searchsorted(self.bounds[1:-1], x)
        return (1 - self.tpr[vertex]) * x + self.fpr[vertex] * (1 - x)


def sole_best(costs: Floats) -> Integers:
    """For each column, the row of lowest cost; -1 where several share it."""
    return np.where((costs <= costs.min(axis=0) + TIE).sum(axis=0) == 1, costs.argmin(axis=0), -1)


def cost_share(x: Floats, prevalence: float) -> Floats:
    """Probability cost x as c = C_FP / (C_FP + C_FN). The map falls, and is its own inverse."""
    return (1 - x) * prevalence / ((1 - x) * prevalence + x * (1 - prevalence))


def prevalence_of(curve: Curve) -> float:
    return float(1 / (1 + curve.fp[-1] / curve.tp[-1]))
