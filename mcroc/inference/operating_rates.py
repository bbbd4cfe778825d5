"""Intervals for sensitivity at a given specificity, and the reverse."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mcroc.binary import polyline
from mcroc.binary.curve import check_rates
from mcroc.errors import InputError
from mcroc.inference.bands import MAX_THRESHOLDS, phantom_words
from mcroc.inference.envelope import outer_edges
from mcroc.inference.phantom import height_draws
from mcroc.inference.resampling import GRID, BandOptions
from mcroc.results import Floats, Result, frame, percent
from mcroc.scores import Aggregate, Scores, Shared, check_scores
from mcroc.strategies import Strategy, get_strategy
from mcroc.strategies.evaluation import AGGREGATE_WORDS, curve_tally
from mcroc.strategies.measurement import Rng, seed_from, title_of

if TYPE_CHECKING:
    import pandas as pd

Rate = Literal["sensitivity", "specificity"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RateIntervals(Result):
    """The `rate` reached when the other rate is held at each value of `at`. The arrays have its shape."""

    rate: Rate
    at: Floats
    estimate: Floats
    low: Floats
    high: Floats
    confidence_level: float
    strategy: str
    title: str
    aggregate: Aggregate
    method: str
    notes: tuple[str, ...] = ()

    def describe(self) -> str:
        return (
            f"{self.rate.capitalize()} on the curve of {self.title}{AGGREGATE_WORDS[self.aggregate]}, with "
            f"{percent(self.confidence_level)} intervals ({self.method})\n{self.to_frame().to_string(index=False)}"
        )

    def to_frame(self) -> "pd.DataFrame":
        held = "specificity" if self.rate == "sensitivity" else "sensitivity"
        columns = {held: self.at, self.rate: self.estimate, "low": self.low, "high": self.high}
        return frame({name: values.ravel() for name, values in columns.items()})


def sensitivity_at(
    y_true: ArrayLike,
    y_score: ArrayLike,
    strategy: str | Strategy = "hand_till",
    *,
    specificity: ArrayLike,
    confidence_level: float = 0.95,
    n_resamples: int | None = None,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> RateIntervals:
    """The highest sensitivity at each specificity, with an interval that allows for the unknown threshold.

    Examples
    --------
    >>> float(sensitivity_at([0] * 9 + [1, 1, 0, 1, 1], range(14), specificity=0.9).estimate)
    1.0
    """
    options = BandOptions(confidence_level=confidence_level, n_resamples=n_resamples, seed=seed_from(rng))
    return _rates("sensitivity", specificity, get_strategy(strategy), check_scores(y_true, y_score, **shared), options)


def specificity_at(
    y_true: ArrayLike,
    y_score: ArrayLike,
    strategy: str | Strategy = "hand_till",
    *,
    sensitivity: ArrayLike,
    confidence_level: float = 0.95,
    n_resamples: int | None = None,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> RateIntervals:
    """The highest specificity at each sensitivity. Several curves are averaged at the same sensitivity."""
    options = BandOptions(confidence_level=confidence_level, n_resamples=n_resamples, seed=seed_from(rng))
    return _rates("specificity", sensitivity, get_strategy(strategy), check_scores(y_true, y_score, **shared), options)


def _rates(rate: Rate, held: ArrayLike, strategy: Strategy, data: Scores, options: BandOptions) -> RateIntervals:
    at, mirrored = check_rates(held, "The rate that is held").copy(), rate == "specificity"
    if not 1 <= at.size <= MAX_THRESHOLDS:
        raise InputError(f"Give 1 to {MAX_THRESHOLDS} rates, not {at.size:,}. For a whole curve, use mcroc.band.")
    across = np.round(1 - at.ravel(), 12)  # 1 - 0.9 falls just short of a step at 0.1
    data = data.of_positive_class()
    tally = curve_tally(strategy, data)
    grid = np.union1d(across, GRID)  # the ends of a mean of curves look at their neighbours
    place = np.searchsorted(grid, across)
    draws = height_draws(tally, grid, options.resamples, options.seed, mirrored=mirrored)
    low, high = (edge[place] for edge in outer_edges(draws, 1 - options.confidence_level))
    estimate = np.zeros(at.size)
    for folds, problems, bundle in tally.batches():
        for fold, problem, sweep in zip(folds, problems, bundle.mirrored() if mirrored else bundle, strict=True):
            x, y = sweep.rates
            estimate += tally.factors[fold, problem] * polyline.heights(np.round(x, 12), y, across)
    estimate = np.minimum(estimate, 1)
    return RateIntervals(
        rate=rate,
        at=at,
        estimate=estimate.reshape(at.shape),
        low=np.minimum(low, estimate).reshape(at.shape),
        high=np.maximum(high, estimate).reshape(at.shape),
        confidence_level=options.confidence_level,
        strategy=strategy.name,
        title=title_of(strategy, data),
        aggregate=data.aggregate,
        method=phantom_words(data, options.resamples),
        notes=data.notes + tally.notes,
    )
