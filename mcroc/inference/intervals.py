"""Confidence intervals for the value of any strategy."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike

from mcroc.binary.partial import WHOLE
from mcroc.errors import InputError, check_choice, warn
from mcroc.inference.bootstrap import DEFAULT_RESAMPLES, MAX_RESAMPLES, resampled_heights
from mcroc.inference.levels import check_level, check_resamples, critical_value, upper_tail
from mcroc.inference.score_interval import ScoreInterval
from mcroc.inference.variance import Cells
from mcroc.results import Floats, Result, one_row, percent
from mcroc.scores import Aggregate, Scores, Shared, check_scores
from mcroc.strategies import Strategy, get_strategy
from mcroc.strategies.evaluation import AGGREGATE_WORDS
from mcroc.strategies.measurement import Measurement, Rng, measure, seed_from

if TYPE_CHECKING:
    import pandas as pd

IntervalMethod = Literal["analytic", "bootstrap", "delong", "percentile", "bca"]
Ends = tuple[float, float]

STUDENT_BELOW = 80  # degrees of freedom; from here on, t is within 3% of z for a table of ten parts


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Interval(Result):
    """`is_bound` marks a sampled volume with no hit: report it as "< high", and do not rank on it."""

    estimate: float
    low: float
    high: float
    standard_error: float
    confidence_level: float
    strategy: str
    title: str
    aggregate: Aggregate
    method: str
    is_bound: bool = False
    notes: tuple[str, ...] = ()

    def describe(self) -> str:
        level = percent(self.confidence_level)
        if self.is_bound:
            return f"{self.title} < {self.high:.2g}{AGGREGATE_WORDS[self.aggregate]} ({level} bound; {self.method})"
        return (
            f"{self.title} = {self.estimate:.4g}{AGGREGATE_WORDS[self.aggregate]}, "
            f"{level} interval {self.low:.4g} to {self.high:.4g} ({self.method})"
        )

    def to_frame(self) -> "pd.DataFrame":
        numbers = ("estimate", "low", "high", "standard_error", "confidence_level")
        return one_row(self, "strategy", "aggregate", *numbers, "method")


def interval(
    y_true: ArrayLike,
    y_score: ArrayLike,
    strategy: str | Strategy = "hand_till",
    *,
    method: IntervalMethod = "analytic",
    confidence_level: float = 0.95,
    n_resamples: int = DEFAULT_RESAMPLES,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> Interval:
    """A confidence interval for the value of a strategy.

    Parameters
    ----------
    method
        "analytic" unites the logit-DeLong interval with Newcombe's; "bootstrap" unites the percentile interval
        with Newcombe's. Both hold their level on small samples and never have zero width. "delong",
        "percentile" and "bca" are the classic intervals, for comparison with other software.

    Examples
    --------
    >>> interval([0] * 10 + [1] * 10, range(20))
    AUC = 1, 95% interval 0.8002 to 1 (logit-DeLong united with Newcombe)
    """
    data = check_scores(y_true, y_score, **shared)
    return interval_of(
        get_strategy(strategy), data, method=method, confidence_level=confidence_level, n_resamples=n_resamples, rng=rng
    )


def interval_of(
    strategy: Strategy,
    data: Scores,
    *,
    method: IntervalMethod = "analytic",
    confidence_level: float = 0.95,
    n_resamples: int = DEFAULT_RESAMPLES,
    rng: Rng = None,
) -> Interval:
    """`interval`, on checked scores."""
    check_choice("method", method, get_args(IntervalMethod))
    level, n_resamples = check_level(confidence_level), check_resamples(n_resamples, MAX_RESAMPLES)
    measured = measure(strategy, data, rng, for_influence=True)
    return interval_around(measured, method=method, confidence_level=level, n_resamples=n_resamples, rng=rng)


def interval_around(
    measured: Measurement,
    *,
    method: IntervalMethod = "analytic",
    confidence_level: float = 0.95,
    n_resamples: int = DEFAULT_RESAMPLES,
    rng: Rng = None,
    student: bool = False,
) -> Interval:
    """`interval`, for a value that is already measured. `student` puts t for z in both halves of an analytic one."""
    cells, tail = Cells(measured.data, measured.strata), (1 - confidence_level) / 2
    df = cells.degrees_of_freedom(measured.influence) if student else math.inf
    least = critical_value(tail, df if df < STUDENT_BELOW else math.inf)
    error = math.sqrt(cells.variance(measured.influence, fixed_counts=method == "delong"))
    if method in ("analytic", "delong"):
        ends, words = _from_variance(measured, cells, error, tail, method, least)
    else:
        (heights,) = resampled_heights([measured], n_resamples, seed_from(rng))
        error = float(heights.std(ddof=1)) * math.sqrt(cells.inflation)
        ends, words = _from_resamples(measured, cells, heights, tail, method)
    notes = measured.notes
    if measured.no_hit_trials:
        ends, words = (0.0, -math.log(2 * tail) / measured.no_hit_trials), "no hit among the sampled tuples"
    elif method in ("analytic", "bootstrap"):
        guard = ScoreInterval.of(measured, cells)
        low, high = guard.around(measured.height, least)
        ends, words = (min(ends[0], low), max(ends[1], high)), f"{words} united with {guard.name}"
    elif ends[0] == ends[1]:
        notes += (f'The variance is zero, so the {method} interval has no width; method="analytic" gives one.',)
        warn(notes[-1])
    return Interval(
        estimate=measured.value,
        low=measured.reported(ends[0]),
        high=measured.reported(ends[1]),
        standard_error=error * measured.window.scale,
        confidence_level=confidence_level,
        strategy=measured.strategy.name,
        title=measured.title,
        aggregate=measured.data.aggregate,
        method=words + design_words(measured.data) + ("" if measured.tally else f"; {measured.method}"),
        is_bound=measured.details.get("n_hits") == 0,
        notes=notes,
    )


def design_words(data: Scores, cross_validation: str = "variance doubled for cross-validation") -> str:
    """How the sampling design entered, to follow the name of a method."""
    clauses = (
        (data.weights is not None, "weighted"),
        (data.design.grouped, "by group"),
        (data.design.cross_validated, cross_validation),
    )
    return "".join(f", {words}" for applies, words in clauses if applies)


def _critical(measured: Measurement, cells: Cells, tail: float) -> float:
    """Weights, groups and windows can leave few effective units, where the normal quantile is too small."""
    is_partial = measured.window != WHOLE
    if not is_partial and measured.data.weights is None and not measured.data.design.grouped:
        return critical_value(tail)
    return critical_value(tail, cells.degrees_of_freedom(measured.influence, by_kurtosis=is_partial))


def _from_variance(
    measured: Measurement, cells: Cells, error: float, tail: float, method: str, least: float
) -> tuple[Ends, str]:
    height = measured.height
    if method == "delong":
        reach = least * error
        return (max(height - reach, 0), min(height + reach, 1)), "DeLong"
    if not 0 < height < 1:
        return (height, height), "logit-DeLong"
    reach = max(_critical(measured, cells, tail), least) * error / (height * (1 - height))
    return (_shifted(height, -reach), _shifted(height, reach)), "logit-DeLong"


def _from_resamples(measured: Measurement, cells: Cells, heights: Floats, tail: float, method: str) -> tuple[Ends, str]:
    z = critical_value(tail)
    levels = _bca_levels(measured, cells, heights, z) if method == "bca" else (tail, 1 - tail)
    low, high = np.quantile(heights, levels).tolist()
    stretch = math.sqrt(cells.inflation) * (_critical(measured, cells, tail) / z if method == "bootstrap" else 1)
    name = "BCa" if method == "bca" else "percentile"
    source = "" if measured.tally else " of placement values"
    words = f"{name} bootstrap{source} ({len(heights):,} resamples)"
    return (_stretched(measured.height, low, stretch), _stretched(measured.height, high, stretch)), words


def _bca_levels(measured: Measurement, cells: Cells, heights: Floats, z: float) -> Ends:
    """Efron (1987), with the acceleration from influence values."""
    influence = cells.by_unit(measured.influence)
    if not influence.any():
        return upper_tail(z), upper_tail(-z)
    gaps = heights - measured.height
    below = np.mean(gaps < -1e-12) + np.mean(np.abs(gaps) <= 1e-12) / 2
    if not 0 < below < 1:
        raise InputError('Every resample lies on one side of the estimate, so BCa fails. Use method="bootstrap".')
    bias, acceleration = -critical_value(below), (influence**3).sum() / (6 * (influence**2).sum() ** 1.5)
    low, high = (upper_tail(-bias - (bias + end) / max(1 - acceleration * (bias + end), 1e-9)) for end in (-z, z))
    return low, high


def _logit(share: float) -> float:
    return math.log(share) - math.log1p(-share)


def _shifted(share: float, logits: float) -> float:
    moved = _logit(share) + logits
    return 1 / (1 + math.exp(-moved)) if moved > -700 else 0.0


def _stretched(centre: float, end: float, factor: float) -> float:
    if factor == 1 or not (0 < centre < 1 and 0 < end < 1):
        return end
    return _shifted(centre, factor * (_logit(end) - _logit(centre)))
