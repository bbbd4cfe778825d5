"""Sorted rows of many curves, packed for kernels that follow them under many resamples at once."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcroc.binary import polyline
from mcroc.binary.sweep import Sweep
from mcroc.compiled import kernel
from mcroc.results import Floats, Integers


class Tracks(NamedTuple):
    """An entry is a row on one curve. Curve c has the vertices `starts[c]` to `starts[c + 1]`, the first at
    (0, 0), and vertex v counts the entries before `ends[v]`. On each side of a curve the masses sum to 1.
    """

    units: Integers
    sides: NDArray[np.uint8]  # 1 for a positive
    masses: Floats
    ends: Integers
    starts: Integers

    @property
    def longest(self) -> int:
        return int(np.diff(self.starts).max())


def pack(sweeps: Iterable[Sweep], unit_of_row: Integers | None, thresholds: Floats | None = None) -> Tracks:
    """Keep each curve's corners, or else its points at falling `thresholds`, between its two ends."""
    units, sides, masses, ends = [], [], [], []
    offset = 0
    for sweep in sweeps:
        units.append((sweep.rows if unit_of_row is None else unit_of_row[sweep.rows]).astype(np.uint32))
        sides.append(sweep.positive.view(np.uint8))
        masses.append(sweep.weights / sweep.side_totals)
        if thresholds is None:
            kept = sweep.ends[polyline.corners(sweep.fp, sweep.tp)]
        else:
            kept = np.concatenate([[0], np.searchsorted(-sweep.scores, -thresholds, "right"), [len(sweep.rows)]])
        ends.append((kept + offset).astype(np.uint64))
        offset += len(sweep.rows)
    starts = np.cumsum([0, *map(len, ends)])
    return Tracks(np.concatenate(units), np.concatenate(sides), np.concatenate(masses), np.concatenate(ends), starts)


@kernel
def resampled_wins(tracks: Tracks, draws: NDArray[Any], wins: Floats, pairs: Floats) -> None:
    """For each curve and resample: the mass of the pairs that the positive wins, and of all pairs."""
    units, sides, masses, ends, starts = tracks
    lanes = draws.shape[1]
    fresh, tp, fp, won = np.zeros((2, lanes)), np.empty(lanes), np.empty(lanes), np.empty(lanes)
    for curve in range(len(starts) - 1):
        for lane in range(lanes):
            tp[lane] = fp[lane] = won[lane] = 0.0
        for vertex in range(starts[curve] + 1, starts[curve + 1]):
            for entry in range(ends[vertex - 1], ends[vertex]):
                side, unit, mass = sides[entry], units[entry], masses[entry]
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
def _follow(tracks: Tracks, curve: int, draws: NDArray[Any], fp: Floats, tp: Floats) -> int:
    """Fill the running masses at the curve's vertices; returns the index of the last."""
    units, sides, masses, ends, starts = tracks
    lanes, first = draws.shape[1], starts[curve]
    running = np.zeros((2, lanes))
    for vertex in range(first, starts[curve + 1]):
        for entry in range(ends[max(vertex - 1, first)], ends[vertex]):
            side, unit, mass = sides[entry], units[entry], masses[entry]
            for lane in range(lanes):
                running[side, lane] += mass * draws[unit, lane]
        place = np.uint64(vertex - first)
        for lane in range(lanes):
            fp[place, lane], tp[place, lane] = running[0, lane], running[1, lane]
    return starts[curve + 1] - 1 - first


@kernel
def resampled_partial_wins(
    tracks: Tracks, longest: int, draws: NDArray[Any], low: float, high: float, wins: Floats, pairs: Floats
) -> None:
    """As `resampled_wins`, for the mean height over a range of FPR."""
    lanes = draws.shape[1]
    fp, tp = np.empty((longest, lanes)), np.empty((longest, lanes))
    for curve in range(len(wins)):
        last = _follow(tracks, curve, draws, fp, tp)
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


@kernel
def _read_heights(
    fp: Floats, tp: Floats, first: Any, last: Any, targets: Floats, found: Integers, heights: Floats
) -> Any:
    """Each lane's running positive mass where its negative mass reaches its target, from vertex `first` on.

    Returns the vertex from which to look for larger targets.
    """
    lanes, one = len(targets), np.uint64(1)
    span = one
    while first + span < last:  # gallop until no lane's target lies beyond
        beyond = 0
        for lane in range(lanes):
            beyond += fp[first + span, lane] <= targets[lane]
        if not beyond:
            break
        span += span
    span = min(span, last - first)
    if span == one:  # the same segment in every lane, which vectorises
        for lane in range(lanes):
            heights[lane] = _between(fp, tp, first, lane, targets[lane])
        return first
    for lane in range(lanes):
        found[lane] = first
    while span > one:  # the lanes' binary searches interleave
        step = span >> one
        for lane in range(lanes):
            found[lane] += step * np.uint64(fp[found[lane] + step, lane] <= targets[lane])
        span -= step
    first = last
    for lane in range(lanes):
        heights[lane] = _between(fp, tp, found[lane], lane, targets[lane])
        first = min(first, found[lane])
    return first


@kernel
def _between(fp: Floats, tp: Floats, before: Any, lane: int, target: float) -> float:
    after = before + np.uint64(1)
    along = (target - fp[before, lane]) / max(fp[after, lane] - fp[before, lane], 1e-300)
    return tp[before, lane] + min(max(along, 0.0), 1.0) * (tp[after, lane] - tp[before, lane])


@kernel
def phantom_heights(
    tracks: Tracks, longest: int, phantoms: Phantoms, draws: Floats, grid: Floats, low: Floats, high: Floats
) -> None:
    """Add up the pessimistic and the optimistic curves on the rising grid.

    Pessimistic: the phantom negative outscores every row and the phantom positive none. Optimistic: the reverse.
    """
    lanes = draws.shape[1]
    fp, tp = np.empty((longest, lanes)), np.empty((longest, lanes))
    negative, positive, scale = np.empty(lanes), np.empty(lanes), np.empty(lanes)
    targets, heights, found = np.empty(lanes), np.empty(lanes), np.empty(lanes, np.uint64)
    for curve in range(len(phantoms.shares)):
        last = np.uint64(_follow(tracks, curve, draws, fp, tp))
        from_low = from_high = np.uint64(0)
        for lane in range(lanes):
            negative[lane] = phantoms.masses[curve, 0] * draws[phantoms.units[curve, 0], lane]
            positive[lane] = phantoms.masses[curve, 1] * draws[phantoms.units[curve, 1], lane]
            scale[lane] = phantoms.shares[curve] / (tp[last, lane] + positive[lane])
        for point in range(len(grid)):
            for lane in range(lanes):
                targets[lane] = grid[point] * (fp[last, lane] + negative[lane])
            from_high = _read_heights(fp, tp, from_high, last, targets, found, heights)
            for lane in range(lanes):
                reached = tp[last, lane] if targets[lane] >= fp[last, lane] else heights[lane]
                high[point, lane] += (reached + positive[lane]) * scale[lane]
                targets[lane] -= negative[lane]
            from_low = _read_heights(fp, tp, from_low, last, targets, found, heights)
            for lane in range(lanes):
                low[point, lane] += heights[lane] * scale[lane] * (targets[lane] >= 0)


@kernel
def phantom_rates(tracks: Tracks, longest: int, phantoms: Phantoms, draws: Floats, low: Floats, high: Floats) -> None:
    """Add up both rates at each threshold (FPRs, then TPRs), with the phantom below and above the threshold."""
    lanes, n_thresholds = draws.shape[1], longest - 2
    running = np.empty((2, longest, lanes))
    for curve in range(len(phantoms.shares)):
        last = _follow(tracks, curve, draws, running[0], running[1])
        for side in range(2):
            for point in range(n_thresholds):
                for lane in range(lanes):
                    phantom = phantoms.masses[curve, side] * draws[phantoms.units[curve, side], lane]
                    scale = phantoms.shares[curve] / (running[side, last, lane] + phantom)
                    low[side * n_thresholds + point, lane] += running[side, point + 1, lane] * scale
                    high[side * n_thresholds + point, lane] += (running[side, point + 1, lane] + phantom) * scale
