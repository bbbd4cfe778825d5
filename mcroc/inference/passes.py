"""Passes over tracks under many resamples at once: the areas, and the curves with their phantoms."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcroc.compiled import kernel
from mcroc.inference.tracks import Tracks
from mcroc.results import Floats, Integers

_LONG_RUN = 8  # entries
_CELLS = 2_000  # of the table that finds the grid point after an FPR; a band's points lie on their edges
_NARROWEST = 1e-7  # a steeper segment's slope would leave its rounding error in all later heights


@kernel
def _add_by_fours(units: Integers, masses: Floats, entry: Any, stop: Any, draws: NDArray[Any], sums: Floats) -> None:
    """For long runs, where loading and storing the sums would cost more than the products."""
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    while entry + four <= stop:
        a, b, c, d = units[entry], units[entry + one], units[entry + two], units[entry + three]
        of_a, of_b, of_c, of_d = masses[entry], masses[entry + one], masses[entry + two], masses[entry + three]
        for lane in range(len(sums)):
            first_two = of_a * draws[a, lane] + of_b * draws[b, lane]
            sums[lane] += first_two + (of_c * draws[c, lane] + of_d * draws[d, lane])
        entry += four
    for rest in range(entry, stop):
        unit, mass = units[rest], masses[rest]
        for lane in range(len(sums)):
            sums[lane] += mass * draws[unit, lane]


@kernel
def run_sums(units: Integers, masses: Floats, bounds: Integers, draws: Floats) -> Floats:
    """The mass of each run of entries between `bounds`, in each draw."""
    sums = np.zeros((len(bounds) - 1, draws.shape[1]))
    for run in range(len(sums)):
        _add_by_fours(units, masses, bounds[run], bounds[run + 1], draws, sums[run])
    return sums


@kernel
def resampled_wins(tracks: Tracks, draws: NDArray[Any], wins: Floats, pairs: Floats) -> None:
    """For each curve and resample: the mass of the pairs that the positive wins, and of all pairs."""
    units, masses, splits, ends, starts, _ = tracks
    lanes = draws.shape[1]
    fresh, tp, fp, won = np.zeros((2, lanes)), np.empty(lanes), np.empty(lanes), np.empty(lanes)
    for curve in range(len(starts) - 1):
        for lane in range(lanes):
            tp[lane] = fp[lane] = won[lane] = 0.0
        for vertex in range(starts[curve] + 1, starts[curve + 1]):
            split = splits[vertex]
            for entry in range(ends[vertex - 1], ends[vertex]):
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


@kernel
def _follow(tracks: Tracks, curve: int, draws: NDArray[Any], totals: Floats, fp: Floats, tp: Floats) -> int:
    """Fill the running masses at the curve's vertices; returns the index of the last.

    Unless `totals` is empty, it has each side's mass, and the side's longest run is what the others leave of that.
    """
    units, masses, splits, ends, starts, _ = tracks
    lanes, first, n_vertices = draws.shape[1], starts[curve], starts[curve + 1] - starts[curve]
    running = np.zeros((2, lanes))
    negatives, positives = running[0], running[1]
    of_negatives, of_positives = _longest_runs(splits, ends, first, n_vertices) if len(totals) else (-1, -1)
    for place in range(n_vertices):
        split = splits[first + place]
        start = split if place in (0, of_positives) else ends[first + place - 1]
        stop = split if place == of_negatives else ends[first + place]
        if stop - start >= _LONG_RUN:
            _add_by_fours(units, masses, start, split, draws, positives)
            _add_by_fours(units, masses, split, stop, draws, negatives)
        else:
            for entry in range(start, stop):
                side, unit, mass = np.uint8(entry < split), units[entry], masses[entry]
                for lane in range(lanes):
                    running[side, lane] += mass * draws[unit, lane]
        for lane in range(lanes):
            fp[np.uint64(place), lane], tp[np.uint64(place), lane] = running[0, lane], running[1, lane]
    if len(totals):
        _add_remainder(fp, of_negatives, n_vertices, totals[2 * curve], negatives)
        _add_remainder(tp, of_positives, n_vertices, totals[2 * curve + 1], positives)
    return n_vertices - 1


@kernel
def _longest_runs(splits: Integers, ends: Integers, first: int, n_vertices: int) -> tuple[int, int]:
    """The places along a curve of the vertices that add the most negatives, and the most positives."""
    negatives = positives = first + 1
    for vertex in range(first + 2, first + n_vertices):
        if ends[vertex] - splits[vertex] > ends[negatives] - splits[negatives]:
            negatives = vertex
        if splits[vertex] - ends[vertex - 1] > splits[positives] - ends[positives - 1]:
            positives = vertex
    return negatives - first, positives - first


@kernel
def _add_remainder(running: Floats, start: int, stop: int, total: Floats, counted: Floats) -> None:
    for place in range(np.uint64(start), np.uint64(stop)):
        for lane in range(len(total)):
            running[place, lane] += max(total[lane] - counted[lane], 0.0)


@kernel
def resampled_partial_wins(
    tracks: Tracks, draws: NDArray[Any], low: float, high: float, wins: Floats, pairs: Floats
) -> None:
    """As `resampled_wins`, for the mean height over a range of FPR."""
    lanes = draws.shape[1]
    fp, tp = np.empty((tracks.longest, lanes)), np.empty((tracks.longest, lanes))
    no_totals = np.empty((0, lanes))
    for curve in range(len(wins)):
        last = _follow(tracks, curve, draws, no_totals, fp, tp)
        for lane in range(lanes):
            wins[curve, lane], pairs[curve, lane] = 0.0, fp[last, lane] * tp[last, lane]
        for vertex in range(last):
            for lane in range(lanes):
                start, end = fp[vertex, lane], fp[vertex + 1, lane]
                left, right = max(start, low * fp[last, lane]), min(end, high * fp[last, lane])
                if right > left:
                    along = ((left + right) / 2 - start) / (end - start)
                    height = tp[vertex, lane] + along * (tp[vertex + 1, lane] - tp[vertex, lane])
                    wins[curve, lane] += height * (right - left) / (high - low)


class Phantoms(NamedTuple):
    """For each curve: its share of the mean, and its phantom negative's and positive's units and masses."""

    shares: Floats
    units: Integers
    masses: Floats


class Grid(NamedTuple):
    """Rising FPRs, with infinity after them. Cell c ends at c / `_CELLS`; `first` is the first FPR past its start."""

    fpr: Floats
    first: Integers
    most_in_a_cell: int

    @classmethod
    def of(cls, fpr: Floats) -> "Grid":
        edges = np.arange(-1, _CELLS + 1) / _CELLS
        first = np.searchsorted(fpr, edges[:-1], "right")
        inside = np.searchsorted(fpr, edges[1:]) - first
        return cls(np.append(fpr, np.inf), first.astype(np.uint16), int(inside.max()))


def phantom_heights(tracks: Tracks, phantoms: Phantoms, draws: Floats, totals: Floats, grid: Grid) -> Floats:
    """The pessimistic and then the optimistic mean curve, with a row for each grid point and a column for each draw.

    Pessimistic: the phantom negative outscores every row and the phantom positive none. Optimistic: the reverse.
    A curve is a sum of steps and ramps, each noted once where it begins. So it costs as much as it has corners,
    however fine the grid.
    """
    levels, slopes = np.zeros((2, 2, len(grid.fpr), draws.shape[1]))
    _note_rises(tracks, phantoms, draws, totals, grid, levels, slopes)
    return _heights(levels, slopes, grid.fpr)


@kernel
def _note_rises(
    tracks: Tracks, phantoms: Phantoms, draws: Floats, totals: Floats, grid: Grid, levels: Floats, slopes: Floats
) -> None:
    """Add what each segment changes in the level and the slope, at the first grid point that it reaches.

    `across` and `up` turn masses into rates. The pessimistic curve (kind 0) is shifted right by its phantom.
    """
    (_, _, splits, ends, starts, longest), (shares, units, masses), (fpr, first, most) = tracks, phantoms, grid
    lanes = draws.shape[1]
    fp, tp = np.empty((longest, lanes)), np.empty((longest, lanes))
    across, up, rises, shifts = np.empty(lanes), np.empty(lanes), np.empty(lanes), np.zeros((2, lanes))
    left, right = np.empty(lanes), np.empty(lanes)
    lefts, rights = np.empty(lanes, np.uint32), np.empty(lanes, np.uint32)
    for curve in range(len(shares)):
        last = np.uint64(_follow(tracks, curve, draws, totals, fp, tp))
        negative, positive = np.uint64(units[curve, 0]), np.uint64(units[curve, 1])
        negative_mass, positive_mass, share = masses[curve, 0], masses[curve, 1], shares[curve]
        for lane in range(lanes):
            across[lane] = 1 / (fp[last, lane] + negative_mass * draws[negative, lane])
            shifts[0, lane] = negative_mass * draws[negative, lane] * across[lane]
        for lane in range(lanes):
            up[lane] = share / (tp[last, lane] + positive_mass * draws[positive, lane])
            levels[1, 0, lane] += positive_mass * draws[positive, lane] * up[lane]
        for before in range(last):
            after, vertex = before + np.uint64(1), starts[curve] + np.int64(before) + 1
            if splits[vertex] == ends[vertex - 1]:  # no positive
                continue
            for lane in range(lanes):
                rises[lane] = (tp[after, lane] - tp[before, lane]) * up[lane]
            for kind in range(2):
                for lane in range(lanes):
                    left[lane] = min(shifts[kind, lane] + fp[before, lane] * across[lane], 1.0)
                _points_after(fpr, first, most, left, lefts)
                if splits[vertex] == ends[vertex]:  # no negative
                    for lane in range(lanes):
                        levels[kind, lefts[lane], lane] += rises[lane]
                    continue
                for lane in range(lanes):
                    right[lane] = min(shifts[kind, lane] + fp[after, lane] * across[lane], 1.0)
                _points_after(fpr, first, most, right, rights)
                for lane in range(lanes):
                    slope = rises[lane] / max(right[lane] - left[lane], _NARROWEST)
                    start, stop, offset = lefts[lane], rights[lane], slope * left[lane]
                    levels[kind, start, lane] -= offset
                    levels[kind, stop, lane] += offset + rises[lane]
                    slopes[kind, start, lane] += slope
                    slopes[kind, stop, lane] -= slope


@kernel
def _points_after(fpr: Floats, first: Integers, most_in_a_cell: int, at: Floats, points: Integers) -> None:
    """The first grid point at or beyond each of `at`, with no branch to mispredict."""
    for lane in range(len(at)):
        points[lane] = first[np.uint32(np.int32(np.ceil(at[lane] * _CELLS)))]
    for _ in range(most_in_a_cell):
        for lane in range(len(at)):
            points[lane] += fpr[points[lane]] < at[lane]


@kernel
def _heights(levels: Floats, slopes: Floats, fpr: Floats) -> Floats:
    lanes = levels.shape[2]
    heights = np.empty((2, len(fpr) - 1, lanes), np.float32)
    for kind in range(2):
        level, slope = np.zeros(lanes), np.zeros(lanes)
        for point in range(len(fpr) - 1):
            for lane in range(lanes):
                level[lane] += levels[kind, point, lane]
                slope[lane] += slopes[kind, point, lane]
                heights[kind, point, lane] = level[lane] + fpr[point] * slope[lane]
    return heights


def phantom_rates(tracks: Tracks, phantoms: Phantoms, draws: Floats, totals: Floats) -> Floats:
    """Both rates at each threshold (FPRs, then TPRs), with the phantom below and above the threshold."""
    rates = np.zeros((2, 2 * (tracks.longest - 2), draws.shape[1]))
    _add_rates(tracks, phantoms, draws, totals, rates[0], rates[1])
    return rates.astype(np.float32)


@kernel
def _add_rates(tracks: Tracks, phantoms: Phantoms, draws: Floats, totals: Floats, low: Floats, high: Floats) -> None:
    lanes, n_thresholds = draws.shape[1], tracks.longest - 2
    running, phantom, scale = np.empty((2, tracks.longest, lanes)), np.empty(lanes), np.empty(lanes)
    for curve in range(len(phantoms.shares)):
        last = _follow(tracks, curve, draws, totals, running[0], running[1])
        for side in range(2):
            for lane in range(lanes):
                phantom[lane] = phantoms.masses[curve, side] * draws[phantoms.units[curve, side], lane]
                scale[lane] = phantoms.shares[curve] / (running[side, last, lane] + phantom[lane])
            for point in range(n_thresholds):
                rate = side * n_thresholds + point
                for lane in range(lanes):
                    low[rate, lane] += running[side, point + 1, lane] * scale[lane]
                    high[rate, lane] += (running[side, point + 1, lane] + phantom[lane]) * scale[lane]
