"""The phantom-case bootstrap: a pessimistic and an optimistic version of the mean curve in every draw.

A plain bootstrap cannot imagine a case more extreme than those seen, so it collapses at both ends of a curve.
Here each curve gets one unseen negative and one unseen positive, each with the weight of a typical unit.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcroc.binary.sweep import Bundle
from mcroc.compiled import kernel
from mcroc.inference.draws import check_work, gamma_weights, in_batches
from mcroc.inference.fold_pooling import pool_folds
from mcroc.inference.levels import critical_value
from mcroc.inference.likeness import group_likeness
from mcroc.inference.passes import Grid, Phantoms, phantom_heights, phantom_rates
from mcroc.inference.side_totals import SideTotals
from mcroc.inference.tracks import Tracks, pack
from mcroc.inference.variance import Cells
from mcroc.results import Floats, Integers
from mcroc.scores import Scores
from mcroc.strategies.tally import Tally

# Gamma weights of this shape have more variance than the bootstrap's, because folds share training data.
CROSS_VALIDATION_SHAPE = 0.625
# A fold with this many rows on each side can afford its own phantoms. Its band is then so narrow that it matters
# how pooled ranks differ from the vertical average where the folds' curves differ.
_ROWS_TO_STAND_ALONE = 100
_LANES = 64  # more than the bootstrap's, as each corner of a curve has work that they share
_USES_WORTH_TOTALS = 8  # curves that a row is on
# In entries of a bootstrap. A band also pays for the corners, of which even a small fold has dozens if it has ties.
_COST_OF_AN_ENTRY, _COST_OF_A_CURVE, _COST_OF_A_THRESHOLD = 3, 700, 6


@dataclass(frozen=True, eq=False)
class Blur:
    """How far along the arcsine root of `fpr` a mean of curves is smeared by more than its draws spread."""

    fpr: Floats
    reach: float
    rises: bool = True  # a difference of curves need not


@dataclass(frozen=True, eq=False)
class Draws:
    """A row for each point and a column for each draw."""

    low: Floats
    high: Floats
    blur: Blur | None = None

    def minus(self, other: "Draws") -> "Draws":
        return Draws(self.low - other.high, self.high - other.low, self.blur and replace(self.blur, rises=False))


class _Curves(NamedTuple):
    tracks: Tracks
    phantoms: Phantoms
    totals: SideTotals | None


def check_size(tally: Tally, n_resamples: int, n_thresholds: int = 0) -> float:
    """The cost of one draw; refuses what could not finish."""
    of_a_curve = _COST_OF_A_CURVE + n_thresholds * _COST_OF_A_THRESHOLD
    work = tally.entry_count * _COST_OF_AN_ENTRY + tally.n_curves * of_a_curve
    check_work(work, n_resamples)
    return work


def height_draws(tally: Tally, grid: Floats, n_resamples: int, seed: int, *, mirrored: bool = False) -> Draws:
    """The mean curve's heights at the rising FPRs of `grid`; if `mirrored`, specificities at false-negative rates."""
    work = check_size(tally, n_resamples)
    read = partial(phantom_heights, grid=Grid.of(grid))
    curves = _prepare(tally, None, mirrored)
    return replace(_draw(tally, curves, read, n_resamples, seed, work), blur=_blur(tally, curves.phantoms, grid))


def _blur(tally: Tally, phantoms: Phantoms, grid: Floats) -> Blur | None:
    """The standard error of one curve's FPR, times sqrt(log K): where a normal tail sinks to 1 / sqrt(K)."""
    n_curves = len(np.unique(phantoms.units[:, 0]))
    variance = phantoms.shares @ phantoms.masses[:, 0] / gamma_shape(tally.data) / 4
    return Blur(grid, float(np.sqrt(variance * np.log(n_curves)))) if n_curves > 1 else None


def rate_draws(tally: Tally, thresholds: Floats, n_resamples: int, seed: int) -> Draws:
    """The mean FPR at each of the falling thresholds, and then the mean TPR."""
    work = check_size(tally, n_resamples, len(thresholds))
    return _draw(tally, _prepare(tally, thresholds, False), phantom_rates, n_resamples, seed, work)


def _draw(
    tally: Tally, curves: _Curves, read: Callable[..., Floats], n_resamples: int, seed: int, work: float
) -> Draws:
    (tracks, phantoms, totals), shape = curves, gamma_shape(tally.data)
    n_units = int(phantoms.units.max()) + 1

    def run(first: int, lanes: int) -> Floats:
        draws = gamma_weights(n_units, shape, seed, first, lanes)
        return read(tracks, phantoms, draws, totals.under(draws) if totals else np.empty((0, lanes)))

    rows = max(n_units, int(tally.entry_count) // len(phantoms.shares))
    batches = in_batches(run, n_resamples, rows=rows, work=work, most_lanes=_LANES)
    return Draws(*np.clip(np.concatenate(batches, axis=2)[:, :, :n_resamples], 0, 1))


def gamma_shape(data: Scores) -> float:
    """1 is the Bayesian bootstrap. With few groups, less than that widens its normal quantiles to Student's."""
    shape = CROSS_VALIDATION_SHAPE if data.design.cross_validated else 1.0
    if not data.design.grouped:
        return shape
    groups = max(Cells(data, np.arange(len(data.labels))).effective_counts.min(), 5)
    narrowing = (critical_value(0.025) / critical_value(0.025, groups - 1)) ** 2
    return round(shape * max((groups - 1) * narrowing - 1, 0.3 * groups) / groups, 2)


def _prepare(tally: Tally, thresholds: Floats | None, mirrored: bool) -> _Curves:
    """One curve for each problem and repeat, or large fold. Its phantoms are the same cases in every repeat."""
    design = tally.data.design
    n_units = len(tally.data.codes) if design.units is None else int(design.units.max()) + 1
    places = np.array(_places_in_repeat(tally) if thresholds is None else [0] * len(design.folds))
    curve_of_fold = np.array([fold.repeat for fold in design.folds]) * len(places) + places
    shares, negatives, masses, n_folds = [], [], [], []

    def curves() -> Iterator[Bundle]:
        for folds, problems, bundle in tally.batches():
            firsts = np.flatnonzero(np.diff(problems, prepend=-1) | np.diff(curve_of_fold[folds], prepend=-1))
            factors = tally.factors[folds, problems]
            pooled = pool_folds(bundle.mirrored() if mirrored else bundle, factors, firsts, on_ranks=thresholds is None)
            shares.append(np.add.reduceat(factors, firsts))
            negatives.append(n_units + 2 * (places[folds] * len(tally.plan) + problems)[firsts])
            masses.append(_phantom_masses(tally.data, pooled))
            n_folds.append(np.diff(firsts, append=len(folds)))
            yield pooled

    tracks = pack(curves(), design.units, thresholds)
    every_share, units = np.concatenate(shares), np.concatenate(negatives)[:, np.newaxis] + [0, 1]
    # Products in single precision are twice as fast; they are summed in double.
    tracks = tracks._replace(masses=tracks.masses.astype(np.float32))
    phantoms = Phantoms(every_share / every_share.sum(), units, np.concatenate(masses))
    if tally.entry_count < _USES_WORTH_TOTALS * len(tally.data.codes):
        return _Curves(tracks, phantoms, None)
    curve_of_area = np.repeat(np.arange(len(every_share)), np.concatenate(n_folds))
    return _Curves(tracks, phantoms, SideTotals.of(tally, curve_of_area, mirrored=mirrored))


def _places_in_repeat(tally: Tally) -> list[int]:
    """For each fold, which of its repeat's curves it joins: its own if all folds are large, else the one."""
    data, repeats = tally.data, [fold.repeat for fold in tally.data.design.folds]
    counts = np.array([[len(rows) for rows in by_class] for by_class in data.rows_by_class])
    if data.design.grouped or (counts @ tally.plan.members.T).min() < _ROWS_TO_STAND_ALONE:
        return [0] * len(repeats)
    return [number - repeats.index(repeat) for number, repeat in enumerate(repeats)]


def _phantom_masses(data: Scores, curves: Bundle) -> Floats:
    """For each curve's negatives and positives: one over the number of independent rows that they are worth (Kish)."""

    def by(units: Integers) -> Floats:
        return _squared_sums(units, curves.positive, curves.masses, curves.bounds)

    units, likeness = data.design.units, group_likeness(data)
    per_unit = by(curves.rows if units is None else units[curves.rows])  # a row can have several entries
    return per_unit if likeness == 1 else likeness * per_unit + (1 - likeness) * by(curves.rows)


@kernel
def _squared_sums(units: Integers, positive: NDArray[np.bool_], masses: Floats, bounds: Integers) -> Floats:
    """For each curve and side, the sum over units of the square of the unit's mass."""
    squares, of_unit = np.zeros((len(bounds) - 1, 2)), np.zeros((units.max() + 1, 2))
    for curve in range(len(squares)):
        for entry in range(bounds[curve], bounds[curve + 1]):
            of_unit[units[entry], np.uint8(positive[entry])] += masses[entry]
        for entry in range(bounds[curve], bounds[curve + 1]):
            side = np.uint8(positive[entry])
            squares[curve, side] += of_unit[units[entry], side] ** 2
            of_unit[units[entry], side] = 0.0
    return squares
