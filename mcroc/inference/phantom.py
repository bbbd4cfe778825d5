"""The phantom-case bootstrap: a pessimistic and an optimistic version of the mean curve in every draw.

A plain bootstrap cannot imagine a case more extreme than those seen, so it collapses at both ends of a curve.
Here each curve gets one unseen negative and one unseen positive, each with the weight of a typical unit.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mcroc.binary.sweep import Sweep
from mcroc.inference.bootstrap import entry_count
from mcroc.inference.draws import check_work, gamma_weights, in_batches
from mcroc.inference.fold_pooling import pool_folds
from mcroc.inference.levels import critical_value
from mcroc.inference.likeness import group_likeness
from mcroc.inference.tracks import Phantoms, Tracks, pack, phantom_heights, phantom_rates
from mcroc.inference.variance import Cells
from mcroc.results import Floats
from mcroc.scores import Scores
from mcroc.strategies.tally import Tally

# Gamma weights of this shape have more variance than the bootstrap's, because folds share training data.
CROSS_VALIDATION_SHAPE = 0.625
# A fold with this many rows on each side can afford its own phantoms. Its band is then so narrow that it matters
# how pooled ranks differ from the vertical average where the folds' curves differ.
_ROWS_TO_STAND_ALONE = 100
_COST_OF_A_GRID_POINT = 60  # in entries


@dataclass(frozen=True, eq=False)
class Draws:
    """A row for each point and a column for each draw."""

    low: Floats
    high: Floats

    def minus(self, other: "Draws") -> "Draws":
        return Draws(self.low - other.high, self.high - other.low)


def check_size(tally: Tally, n_points: int, n_resamples: int) -> float:
    """The cost of one draw; refuses what could not finish."""
    n_curves = len(tally.plan) * (tally.data.design.folds[-1].repeat + 1)
    work = entry_count(tally) + n_curves * n_points * _COST_OF_A_GRID_POINT
    check_work(work, n_resamples)
    return work


def height_draws(tally: Tally, grid: Floats, n_resamples: int, seed: int, *, mirrored: bool = False) -> Draws:
    """The mean curve's heights at the rising FPRs of `grid`; if `mirrored`, specificities at false-negative rates."""
    work = check_size(tally, len(grid), n_resamples)
    tracks, phantoms = _prepare(tally, None, mirrored)
    longest = tracks.longest

    def fill(draws: Floats, low: Floats, high: Floats) -> None:
        phantom_heights(tracks, longest, phantoms, draws, grid, low, high)

    return _draw(tally, phantoms, fill, len(grid), n_resamples, seed, work)


def rate_draws(tally: Tally, thresholds: Floats, n_resamples: int, seed: int) -> Draws:
    """The mean FPR at each of the falling thresholds, and then the mean TPR."""
    work = check_size(tally, len(thresholds) // 10, n_resamples)
    tracks, phantoms = _prepare(tally, thresholds, False)

    def fill(draws: Floats, low: Floats, high: Floats) -> None:
        phantom_rates(tracks, len(thresholds) + 2, phantoms, draws, low, high)

    return _draw(tally, phantoms, fill, 2 * len(thresholds), n_resamples, seed, work)


def _draw(
    tally: Tally,
    phantoms: Phantoms,
    fill: Callable[[Floats, Floats, Floats], None],
    n_points: int,
    n_resamples: int,
    seed: int,
    work: float,
) -> Draws:
    shape = gamma_shape(tally.data)
    n_units = int(phantoms.units.max()) + 1

    def run(first: int, lanes: int) -> Floats:
        sums = np.zeros((2, n_points, lanes))
        fill(gamma_weights(n_units, shape, seed, first, lanes), sums[0], sums[1])
        return sums.astype(np.float32)

    batches = in_batches(
        run, n_resamples, rows=max(n_units, int(entry_count(tally)) // len(phantoms.shares)), work=work
    )
    return Draws(*np.clip(np.concatenate(batches, axis=2)[:, :, :n_resamples], 0, 1))


def gamma_shape(data: Scores) -> float:
    """1 is the Bayesian bootstrap. With few groups, less than that widens its normal quantiles to Student's."""
    shape = CROSS_VALIDATION_SHAPE if data.design.cross_validated else 1.0
    if not data.design.grouped:
        return shape
    groups = max(Cells(data, np.arange(len(data.labels))).effective_counts.min(), 5)
    narrowing = (critical_value(0.025) / critical_value(0.025, groups - 1)) ** 2
    return round(shape * max((groups - 1) * narrowing - 1, 0.3 * groups) / groups, 2)


def _prepare(tally: Tally, thresholds: Floats | None, mirrored: bool) -> tuple[Tracks, Phantoms]:
    """One curve for each problem and repeat, or large fold. Its phantoms are the same cases in every repeat."""
    design = tally.data.design
    n_units = len(tally.data.codes) if design.units is None else int(design.units.max()) + 1
    shares, units, masses = [], [], []
    places = _places_in_repeat(tally) if thresholds is None else [0] * len(design.folds)

    def curves() -> Iterator[Sweep]:
        for problem in range(len(tally.plan)):
            by_curve: dict[tuple[int, int], list[tuple[Sweep, float]]] = {}
            for fold, sweep in tally.sweeps(problem):
                if (factor := tally.factors[fold, problem]) > 0:
                    entry = (sweep.mirrored() if mirrored else sweep, factor)
                    by_curve.setdefault((design.folds[fold].repeat, places[fold]), []).append(entry)
            for (_, place), folds in by_curve.items():
                sweep = pool_folds(folds, on_ranks=thresholds is None)
                shares.append(sum(factor for _, factor in folds))
                first = n_units + 2 * (place * len(tally.plan) + problem)
                units.append((first, first + 1))
                masses.append([_phantom_mass(tally, sweep, side) for side in (~sweep.positive, sweep.positive)])
                yield sweep

    tracks = pack(curves(), design.units, thresholds)
    return tracks, Phantoms(np.array(shares) / sum(shares), np.array(units), np.array(masses))


def _places_in_repeat(tally: Tally) -> list[int]:
    """For each fold, which of its repeat's curves it joins: its own if all folds are large, else the one."""
    data, repeats = tally.data, [fold.repeat for fold in tally.data.design.folds]
    counts = np.array([[len(rows) for rows in by_class] for by_class in data.rows_by_class])
    if data.design.grouped or (counts @ tally.plan.members.T).min() < _ROWS_TO_STAND_ALONE:
        return [0] * len(repeats)
    return [number - repeats.index(repeat) for number, repeat in enumerate(repeats)]


def _phantom_mass(tally: Tally, sweep: Sweep, side: NDArray[np.bool_]) -> float:
    """One over the number of independent rows that the side is worth (Kish)."""
    shares, rows, units = sweep.weights[side] / sweep.weights[side].sum(), sweep.rows[side], tally.data.design.units
    per_row = (np.bincount(rows, shares) ** 2).sum()  # a row can have several entries
    if units is None:
        return float(per_row)
    likeness = group_likeness(tally.data)
    return float(likeness * (np.bincount(units[rows], shares) ** 2).sum() + (1 - likeness) * per_row)
