"""One rate of the ROC curve where the other is held fixed: the TPR at an FPR, and the FPR at a TPR."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np

from mcroc.binary import polyline
from mcroc.constants import LEAST_ROWS_AROUND_A_THRESHOLD
from mcroc.errors import InputError
from mcroc.results import Floats
from mcroc.strategies.protocol import Measure, Problem, Reduction
from mcroc.strategies.registry import get_strategy, register

_Z, _TAIL = 2.0, 0.025  # on each side of the held rate: the thresholds that a 95% interval must allow for
_MOST_GAPS = 1000
_ROUNDING = 1e-12  # 1 - 0.9 falls just short of a step at 0.1


class FixedRate(Reduction):
    """The height of each curve of `strategy`, once the rate that is held runs across."""

    strategy: str | Measure
    held_rate: tuple[Literal["fpr", "tpr"], float]

    ties = "the curve is interpolated linearly through tied scores, and at a step the better rate is taken"

    def __post_init__(self) -> None:
        axis, rate = self.held_rate
        if isinstance(rate, bool) or not (isinstance(rate, Real) and 0 < rate < 1):
            raise InputError(f"{axis} must be a number between 0 and 1, such as 0.1 or 0.9, but is {rate!r}.")
        curves = self._curves
        object.__setattr__(self, "pooled", curves.pooled)
        object.__setattr__(self, "needs_probabilities", curves.needs_probabilities)
        where = f"the rate that is read from the ROC curve (with more than two classes, averaged as in {curves.title})"
        object.__setattr__(self, "definition", where)

    @property
    def _curves(self) -> Reduction:
        curves = get_strategy(self.strategy)
        if not isinstance(curves, Reduction) or curves.count_statistic is not None:
            raise InputError(f'Strategy {curves.name!r} has no curves to read a rate from. Use "ova" or "hand_till".')
        return curves

    @property
    def title(self) -> str:
        axis, rate = self.held_rate
        over = "" if self.strategy == "ova" else f" ({self._curves.name})"
        return f"{'TPR at FPR' if axis == 'fpr' else 'FPR at TPR'} {rate:g}{over}"

    def problems(self, labels: Sequence[str]) -> Iterable[Problem]:
        return self._curves.problems(labels)

    def count_value(self, tp: Floats, fp: Floats) -> float:
        if self.held_rate[0] == "fpr":
            return _height(fp, tp, self.held_rate[1], "top")
        return _height(tp, fp, self.held_rate[1], "bottom")

    def count_statistic(self, tp: Floats, fp: Floats) -> tuple[float, Floats, Floats]:
        return self.count_value(tp, fp), *self.count_errors(tp, fp, (1e16, 1e16))[:2]

    def count_errors(self, tp: Floats, fp: Floats, sizes: tuple[float, float]) -> tuple[Floats, Floats, float]:
        """The threshold is estimated, so the held side's rows move the value by the slope of the curve.

        A sample's curve is flat between its steps, so the slope is taken over the range of likely thresholds. The j-th
        of n rows leaves j / (n + 1) of its population above it, and not (j - 1) / n, which is the bias.
        """
        axis, rate = self.held_rate
        x, y, n = (fp / fp[-1], tp / tp[-1], sizes[1]) if axis == "fpr" else (tp / tp[-1], fp / fp[-1], sizes[0])
        value, (low, high) = self.count_value(tp, fp), _likely_rows(rate, n)[[0, -1]]
        slope = (_height(x, y, high, "bottom") - _height(x, y, low, "top")) / (high - low)
        along = x + y
        called = np.clip((rate + value - along[:-1]) / np.maximum(np.diff(along), _ROUNDING), 0, 1)
        of_free, of_held = called - value, slope * (rate - called)
        start, stop = (rate * (n + 1) - 1) / n, rate * (n + 1) / n  # past its ends, the curve is at 0 or 1
        area = polyline.area_between(x, y, max(start, 0), min(stop, 1)) + max(stop - 1, 0)
        of_positive, of_negative = (of_free, of_held) if axis == "fpr" else (of_held, of_free)
        return of_positive / tp[-1], of_negative / fp[-1], value - area * n

    def count_gaps(self, tp: Floats, fp: Floats, sizes: tuple[float, float]) -> Floats:
        axis, rate = self.held_rate
        x, y, n = (fp, tp, sizes[1]) if axis == "fpr" else (tp, fp, sizes[0])
        return np.diff(polyline.heights(x, y, _likely_rows(rate, n) * x[-1], "top")) / y[-1]

    def count_reach(self, tp: Floats, fp: Floats, sizes: tuple[float, float], n_averaged: float) -> tuple[float, float]:
        """The curve at the order statistics that bound the threshold, or the range's end if there is no such row.

        A mean of several thresholds errs less only as far as their curves are straight, which a few rows cannot show.
        """
        axis, rate = self.held_rate
        x, y, n = (fp, tp, sizes[1]) if axis == "fpr" else (tp, fp, sizes[0])
        value = self.count_value(tp, fp)
        own, of_mean = _binomial_reach(rate, n), _binomial_reach(rate, n * n_averaged)
        down, up = np.minimum(own, np.maximum(of_mean, LEAST_ROWS_AROUND_A_THRESHOLD / n))
        lowest, highest = _height(x, y, max(rate - down, 0), "top"), _height(x, y, min(rate + up, 1), "bottom")
        lowest -= lowest * _unseen_share(1 - rate, n, n_averaged)
        highest += (1 - highest) * _unseen_share(rate, n, n_averaged)
        return value - lowest, highest - value


def _unseen_share(inside: float, n: float, n_averaged: float) -> float:
    """The share of thresholds that may all have no row beyond them, if each row falls short with chance `inside`."""
    if inside**n <= _TAIL:
        return 0.0
    return 1 / max(n * n_averaged * math.log(inside, _TAIL), 1)


def _normal_reach(rate: float, n: float) -> float:
    return _Z * math.sqrt(rate * (1 - rate) / n)


def _binomial_reach(rate: float, n: float) -> tuple[float, float]:
    """How far down and up a share of n rows may err. The last terms correct for continuity and skew."""
    return _normal_reach(rate, n) + rate / n, _normal_reach(rate, n) + (1 - rate) / n


def _likely_rows(rate: float, n: float) -> Floats:
    """The rate at the middle of each row that the threshold may fall on; at least two."""
    reach, rows = _normal_reach(rate, n), max(round(n), 2)
    first = min(math.floor(max(rate - reach, 0) * rows), rows - 2)
    last = max(math.ceil(min(rate + reach, 1) * rows) - 1, first + 1)
    return (np.linspace(first, last, min(last - first + 1, _MOST_GAPS)) + 0.5) / rows


def _height(x: Floats, y: Floats, at: float, step: Literal["top", "bottom"]) -> float:
    """As `polyline.heights`, in shares of the totals, where a step that is within rounding error of `at` is at it."""
    place = at * x[-1]
    nearest = x[np.searchsorted(x, place - _ROUNDING * x[-1])]
    place = nearest if nearest - place <= _ROUNDING * x[-1] else place
    return float(polyline.heights(x, y, np.array([place]), step)[0] / y[-1])


@register("tpr_at_fpr")
@dataclass(frozen=True)
class TprAtFpr(FixedRate):
    """The highest TPR at an FPR: the sensitivity at a specificity of 1 - `fpr`. The curve is straight through ties.

    Parameters
    ----------
    fpr
        The rate that is held.
    strategy
        For more than two classes, the reduction whose curves are read and averaged.

    Examples
    --------
    >>> from mcroc import auc
    >>> auc([1, 1, 0, 1, 0, 1, 0, 0], [8, 7, 6, 5, 4, 3, 2, 1], TprAtFpr(0.25))
    0.75
    """

    fpr: float = 0.1
    strategy: str | Measure = "ova"

    held_rate = property(lambda self: ("fpr", self.fpr))


@register("fpr_at_tpr")
@dataclass(frozen=True)
class FprAtTpr(FixedRate):
    """The lowest FPR at a TPR, where lower is better. The curve is straight through ties.

    Parameters
    ----------
    tpr
        The rate that is held.
    strategy
        For more than two classes, the reduction whose curves are read and averaged.

    Examples
    --------
    >>> from mcroc import auc
    >>> auc([1, 1, 0, 1, 0, 1, 0, 0], [8, 7, 6, 5, 4, 3, 2, 1], FprAtTpr(0.75))
    0.25
    """

    tpr: float = 0.95
    strategy: str | Measure = "ova"

    greater_is_better = False
    held_rate = property(lambda self: ("tpr", self.tpr))
