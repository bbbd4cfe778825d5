"""Passes over tracks under many resamples at once. `draws` has a row for each unit and a column for each resample."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcroc.compiled import allocating_kernel, kernel
from mcroc.inference.tracks import NEGATIVES, POSITIVES, Tracks
from mcroc.results import Floats, Integers

_SEGMENTS_AT_A_TIME = 1_000  # their masses then stay in the cache
_SIDES = np.array([POSITIVES, NEGATIVES])


class Steps(NamedTuple):
    """Some adjacent curves of a `Tracks`, resampled. `starts` counts from their first segment.

    `masses` is indexed by segment, side and resample, and `totals` by curve, side and resample.
    """

    curves: slice
    segments: slice
    starts: Integers
    masses: Floats
    totals: Floats


def resampled_steps(
    tracks: Tracks, draws: NDArray[Any], emptied: Integers | None = None, totals: Floats | None = None
) -> Iterator[Steps]:
    """Each is overwritten by the next. A run that was `emptied` gets what the others leave of its side's total."""
    starts, lanes, precision = tracks.starts, draws.shape[1], tracks.masses.dtype
    cuts = np.append(np.flatnonzero(np.diff(starts[:-1] // _SEGMENTS_AT_A_TIME, prepend=-1)), len(starts) - 1)
    space = np.empty((2 * np.diff(starts[cuts]).max(), lanes), precision)
    for first, last in pairwise(cuts.tolist()):
        start, stop, curves = int(starts[first]), int(starts[last]), slice(first, last)
        runs, own = space[: 2 * (stop - start)], starts[first : last + 1] - start
        sum_runs(tracks.units, tracks.masses, tracks.bounds[2 * start : 2 * stop + 1], draws, runs)
        masses = runs.reshape(-1, 2, lanes)
        sums = segment_sums(masses, own)
        if emptied is not None and totals is not None:
            masses[emptied[curves] - start, _SIDES] = rest = np.maximum(totals[curves] - sums, 0)
            sums += rest
        yield Steps(curves, slice(start, stop), own, masses, sums)


def segment_sums(masses: Floats, bounds: Integers) -> Floats:
    """Of the segments between `bounds`. Many times as fast as np.add.reduceat, which strides along the first axis."""
    sums, n = np.empty((len(bounds) - 1, *masses.shape[1:]), masses.dtype), len(masses)
    each = np.arange(n, dtype=np.uint32), np.ones(n, masses.dtype)
    sum_runs(*each, bounds, masses.reshape(n, -1), sums.reshape(len(sums), -1))
    return sums


@kernel
def sum_runs(units: Integers, masses: Floats, bounds: Integers, draws: NDArray[Any], sums: Floats) -> None:
    """The mass of each run of entries between `bounds`, in each resample."""
    lanes, one, two, three = draws.shape[1], np.uint64(1), np.uint64(2), np.uint64(3)
    for run in range(np.uint64(len(sums))):
        entry, stop = np.uint64(bounds[run]), np.uint64(bounds[run + one])
        for lane in range(lanes):
            sums[run, lane] = 0
        while entry + three < stop:  # loading and storing the sums would cost more than one product
            a, b, c, d = units[entry], units[entry + one], units[entry + two], units[entry + three]
            of_a, of_b, of_c, of_d = masses[entry], masses[entry + one], masses[entry + two], masses[entry + three]
            for lane in range(lanes):
                first_two = of_a * draws[a, lane] + of_b * draws[b, lane]
                sums[run, lane] += first_two + (of_c * draws[c, lane] + of_d * draws[d, lane])
            entry += three + one
        while entry < stop:
            unit, mass = units[entry], masses[entry]
            for lane in range(lanes):
                sums[run, lane] += mass * draws[unit, lane]
            entry += one


@allocating_kernel
def resampled_wins(tracks: Tracks, draws: NDArray[Any], wins: Floats, pairs: Floats) -> None:
    """For each curve and resample: the mass of the pairs that the positive wins, and of all pairs."""
    units, masses, bounds, starts = tracks
    lanes = draws.shape[1]
    fresh, tp, fp, won = np.zeros((2, lanes)), np.empty(lanes), np.empty(lanes), np.empty(lanes)
    for curve in range(len(starts) - 1):
        for lane in range(lanes):
            tp[lane] = fp[lane] = won[lane] = 0.0
        for segment in range(starts[curve], starts[curve + 1]):
            split = np.uint64(bounds[2 * segment + 1])
            for entry in range(np.uint64(bounds[2 * segment]), np.uint64(bounds[2 * segment + 2])):
                side, unit, mass = np.uint8(entry < split), units[entry], masses[entry]
                for lane in range(lanes):
                    fresh[side, lane] += mass * draws[unit, lane]
            for lane in range(lanes):
                negatives, positives = fresh[0, lane], fresh[1, lane]
                won[lane] += negatives * (tp[lane] + 0.5 * positives)
                tp[lane] += positives
                fp[lane] += negatives
                fresh[0, lane] = fresh[1, lane] = 0.0
        for lane in range(lanes):
            wins[curve, lane], pairs[curve, lane] = won[lane], tp[lane] * fp[lane]


def resampled_partial_wins(
    tracks: Tracks, draws: NDArray[Any], low: float, high: float, wins: Floats, pairs: Floats
) -> None:
    """As `resampled_wins`, for the mean height over a range of FPR."""
    for curves, _, starts, masses, totals in resampled_steps(tracks, draws):
        wins[curves], pairs[curves] = 0, totals.prod(axis=1)
        _add_wins_between(masses, starts, totals, low, high, np.empty((2, draws.shape[1])), wins[curves])


@kernel
def _add_wins_between(
    masses: Floats, starts: Integers, totals: Floats, low: float, high: float, running: Floats, wins: Floats
) -> None:
    for curve in range(len(wins)):
        running[:] = 0.0
        for segment in range(starts[curve], starts[curve + 1]):
            for lane in range(wins.shape[1]):
                start, run = running[NEGATIVES, lane], masses[segment, NEGATIVES, lane]
                total, rise = totals[curve, NEGATIVES, lane], masses[segment, POSITIVES, lane]
                left, right = max(start, low * total), min(start + run, high * total)
                if right > left:
                    height = running[POSITIVES, lane] + ((left + right) / 2 - start) / run * rise
                    wins[curve, lane] += height * (right - left) / (high - low)
                running[NEGATIVES, lane] += run
                running[POSITIVES, lane] += rise
