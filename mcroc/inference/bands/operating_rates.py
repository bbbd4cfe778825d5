"""Intervals for sensitivity at a given specificity, and the reverse."""

from typing import Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mcroc.binary import polyline
from mcroc.binary.curve import check_rates
from mcroc.errors import InputError
from mcroc.inference.allowance import allowance_for
from mcroc.inference.bands.envelope import outer_edges
from mcroc.inference.bands.mean_draws import check_size
from mcroc.inference.bands.phantom import phantom_provenance
from mcroc.inference.bands.rectangles import MAX_THRESHOLDS
from mcroc.inference.bands.resampling import GRID, BandOptions
from mcroc.inference.bands.spread import heights_at, with_spreads
from mcroc.inference.bands.vertical_draws import VerticalDraws
from mcroc.results import Floats, Frame, MeasureResult, frame, percent
from mcroc.scores import Scores, Shared
from mcroc.scores.inputs import takes_one_model
from mcroc.strategies import Measure, get_strategy
from mcroc.strategies.evaluation import measure_curves
from mcroc.strategies.measurement import Rng, seed_from

Rate = Literal["sensitivity", "specificity"]


class RateIntervals(MeasureResult):
    """The `rate` reached when the other rate is held at each value of `at`. The arrays have its shape."""

    rate: Rate
    at: Floats
    estimate: Floats
    low: Floats
    high: Floats

    def describe(self) -> str:
        return (
            f"{self.rate.capitalize()} on the {self.provenance.curve_heading}, with "
            f"{percent(self.confidence_level)} intervals ({self.method})\n{self.to_frame().to_string(index=False)}"
        )

    def to_frame(self) -> Frame:
        held = "specificity" if self.rate == "sensitivity" else "sensitivity"
        columns = {held: self.at, self.rate: self.estimate, "low": self.low, "high": self.high}
        return frame({name: values.ravel() for name, values in columns.items()})


@takes_one_model()
def sensitivity_at(
    data: Scores,
    strategy: str | Measure = "hand_till",
    *,
    specificity: ArrayLike,
    confidence_level: float = 0.95,
    n_resamples: int | None = None,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> RateIntervals:
    """The highest sensitivity at each specificity, with an interval that allows for the unknown threshold.

    Parameters
    ----------
    specificity
        One rate to hold, or several.
    n_resamples
        The number of bootstrap draws; by default 2,000.

    Returns
    -------
    RateIntervals
        The `estimate`, `low` and `high`, in the shape of `specificity`.

    Examples
    --------
    >>> float(sensitivity_at([0] * 9 + [1, 1, 0, 1, 1], range(14), specificity=0.9).estimate)
    1.0
    """
    options = BandOptions(confidence_level=confidence_level, n_resamples=n_resamples, seed=seed_from(rng))
    return _rates("sensitivity", specificity, get_strategy(strategy), data, options)


@takes_one_model()
def specificity_at(
    data: Scores,
    strategy: str | Measure = "hand_till",
    *,
    sensitivity: ArrayLike,
    confidence_level: float = 0.95,
    n_resamples: int | None = None,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> RateIntervals:
    """The highest specificity at each sensitivity. Several curves are averaged at the same sensitivity.

    Parameters
    ----------
    sensitivity
        One rate to hold, or several.
    n_resamples
        The number of bootstrap draws; by default 2,000.

    Returns
    -------
    RateIntervals
        The `estimate`, `low` and `high`, in the shape of `sensitivity`.

    Examples
    --------
    >>> float(specificity_at([0] * 9 + [1, 1, 0, 1, 1], range(14), sensitivity=1).estimate)
    0.9
    """
    options = BandOptions(confidence_level=confidence_level, n_resamples=n_resamples, seed=seed_from(rng))
    return _rates("specificity", sensitivity, get_strategy(strategy), data, options)


def _rates(rate: Rate, held: ArrayLike, strategy: Measure, data: Scores, options: BandOptions) -> RateIntervals:
    at, mirrored = check_rates(held, "The rate that is held").copy(), rate == "specificity"
    if not 1 <= at.size <= MAX_THRESHOLDS:
        raise InputError(f"Give 1 to {MAX_THRESHOLDS} rates, not {at.size:,}. For a whole curve, use mcroc.band.")
    across = np.round(1 - at.ravel(), 12)  # 1 - 0.9 falls just short of a step at 0.1
    measured = measure_curves(strategy, data.of_positive_class())
    grid = np.union1d(across, GRID)  # the ends of a mean of curves look at their neighbours
    place = np.searchsorted(grid, across)
    allowance = allowance_for(measured)
    design = allowance.terms(data, resampled=True)
    check_size(measured, options.resamples)
    over_cases = VerticalDraws(measured, grid, options.seed, mirrored=mirrored)
    estimate = np.zeros(at.size)
    for folds, problems, bundle in over_cases.packing():
        for fold, problem, sweep in zip(folds, problems, bundle.mirrored() if mirrored else bundle, strict=True):
            x, y = sweep.rates
            estimate += measured.factors[fold, problem] * polyline.heights(np.round(x, 12), y, across)
    estimate, draws = (
        np.minimum(estimate, 1),
        over_cases.draws(options.resamples, over_cases.shape(allowance.inflation)),
    )
    draws = with_spreads(draws, allowance, heights_at(grid, mirrored=mirrored), options.seed)
    low, high = (edge[place] for edge in outer_edges(draws, 1 - options.confidence_level))
    return RateIntervals(
        rate=rate,
        at=at,
        estimate=estimate.reshape(at.shape),
        low=np.minimum(low, estimate).reshape(at.shape),
        high=np.maximum(high, estimate).reshape(at.shape),
        provenance=phantom_provenance(measured.provenance, design, draws, options.confidence_level, *over_cases.terms),
    )
