"""A strategy's value under resampling of the units. A resample is a vector of counts, never a copy or a new sort."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcroc.binary.partial import WHOLE
from mcroc.inference.draws import bootstrap_counts, check_work, in_batches
from mcroc.inference.passes import resampled_partial_wins, resampled_wins
from mcroc.inference.tracks import pack
from mcroc.results import Floats, Integers
from mcroc.strategies.measurement import Measurement
from mcroc.strategies.sorting import sorted_batches
from mcroc.strategies.tally import Tally

DEFAULT_RESAMPLES = 2_000
MAX_RESAMPLES = 1_000_000

Statistic = Callable[[NDArray[Any]], Floats]


def resampled_heights(measurements: Sequence[Measurement], n_resamples: int, seed: int) -> Floats:
    """A row for each measurement of the same cases, and a column for each resample, which they share."""
    work = sum(m.tally.entry_count if m.tally else len(m.data.codes) for m in measurements)
    check_work(work, n_resamples)
    position_of_row, bounds = _blocks(measurements)
    statistics = [
        _from_placements(m, position_of_row) if m.tally is None else _from_sweeps(m.tally, position_of_row)
        for m in measurements
    ]

    def run(first: int, lanes: int) -> Floats:
        counts = bootstrap_counts(bounds, seed, first, lanes)
        return np.array([statistic(counts) for statistic in statistics])

    batches = in_batches(run, n_resamples, rows=len(position_of_row), work=work)
    return np.clip(np.concatenate(batches, axis=1)[:, :n_resamples], 0, 1)


def _blocks(measurements: Sequence[Measurement]) -> tuple[Integers, Integers]:
    """Number the units so that those drawn together are adjacent: each row's unit, and the blocks' bounds.

    Units are drawn within classes, unless the value depends on the class mix or a group spans classes.
    """
    data = measurements[0].data
    unit_of_row = np.arange(len(data.codes)) if data.design.units is None else data.design.units
    block_of_row = (measurements[0].strata + 1).astype(np.int16)[data.codes]
    block = np.empty(unit_of_row.max() + 1, np.int16)
    block[unit_of_row] = block_of_row
    mix_matters = any(m.tally is not None and m.tally.plan.depends_on_prevalence for m in measurements)
    if mix_matters or (block[unit_of_row] != block_of_row).any():
        return unit_of_row, np.array([0, len(block)])
    position = np.empty(len(block), np.int64)
    position[np.argsort(block, kind="stable")] = np.arange(len(block))
    return position[unit_of_row], np.concatenate([[0], np.bincount(block).cumsum()])


def _class_sums(measured: Measurement | Tally, position_of_row: Integers, by_row: Floats | None) -> Any:
    """A sparse matrix that turns counts into each class's sum of `by_row`."""
    from scipy.sparse import csr_array

    values = np.ones(len(position_of_row)) if by_row is None else by_row
    return csr_array((values, (measured.data.codes, position_of_row)))


def _from_sweeps(tally: Tally, position_of_row: Integers) -> Statistic:
    plan, window = tally.plan, tally.plan.window
    bundles = (batch.bundle for batch in sorted_batches(plan, tally.data, tally.defined))
    tracks = pack(bundles if window.axis == "fpr" else (bundle.mirrored() for bundle in bundles), position_of_row)
    factors = tally.factors.T[tally.defined.T][:, np.newaxis]
    first_curves = np.concatenate([[0], tally.defined.sum(axis=0).cumsum()[:-1]])
    observed, shares = tally.problem_areas[:, np.newaxis], tally.factors.sum(axis=0)[:, np.newaxis]
    totals = None if plan.prevalence is None else _class_sums(tally, position_of_row, tally.data.weights)

    def statistic(counts: NDArray[Any]) -> Floats:
        wins, pairs = np.empty((2, len(factors), counts.shape[1]))
        if window == WHOLE:
            resampled_wins(tracks, counts, wins, pairs)
        else:
            resampled_partial_wins(tracks, counts, *window.span, wins, pairs)
        # Folds count by the pairs that they keep; a problem left with none keeps its observed area.
        wins, pairs = (np.add.reduceat(wins * factors, first_curves), np.add.reduceat(pairs * factors, first_curves))
        areas = np.where(pairs > 0, wins / np.where(pairs > 0, pairs, 1), observed)
        mix = shares if totals is None else np.array([plan.shares(lane) for lane in (totals @ counts).T]).T
        return (mix * areas).sum(axis=0) / mix.sum(axis=0)

    return statistic


def _from_placements(measured: Measurement, position_of_row: Integers) -> Statistic:
    """Tuples are too many to count again, so a statistic over tuples is resampled through its placement values."""
    influence = _class_sums(measured, position_of_row, measured.influence)
    weights = _class_sums(measured, position_of_row, measured.data.weights)
    totals = measured.data.class_totals.sum(axis=0)[:, np.newaxis]

    def statistic(counts: NDArray[Any]) -> Floats:
        kept = weights @ counts / totals
        return measured.height + (influence @ counts / np.where(kept > 0, kept, 1)).sum(axis=0)

    return statistic
