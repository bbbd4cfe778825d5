"""Random weights for the units, a column for each resample.

The generator is SplitMix64 (Steele, Lea and Flood 2014) used as a hash of (seed, resample, position), so a
resample is the same whichever thread or batch makes it.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from mcroc.compiled import allocating_kernel, kernel, thread_map
from mcroc.errors import InputError
from mcroc.results import Floats, Integers

Answer = TypeVar("Answer")

MAX_WORK = 1e12  # entries times resamples: some minutes
_LANES = 32  # resamples side by side in the innermost loop, which then vectorises
_BATCH_CELLS = 8_000_000
_TABLE_BITS = 14


def in_batches(
    run: Callable[[int, int], Answer], n_resamples: int, *, rows: int, work: float, most_lanes: int = _LANES
) -> list[Answer]:
    """Call `run(first resample, lanes)` until at least `n_resamples` are made; `work` is the cost of one."""
    lanes = int(np.clip(_BATCH_CELLS // rows // 4 * 4, 4, most_lanes))
    return thread_map(lambda first: run(first, lanes), range(0, n_resamples, lanes), work=work * n_resamples)


def check_work(work: float, n_resamples: int) -> None:
    if work * n_resamples > MAX_WORK:
        raise InputError(
            f"{n_resamples:,} resamples of these data are too many to finish. Ask for fewer, "
            'use the analytic method, or a strategy with fewer curves such as "ova".'
        )


def bootstrap_counts(bounds: Integers, seed: int, first: int, lanes: int) -> NDArray[np.uint8]:
    """How often each unit is drawn, with replacement, within each block of `bounds`."""
    counts = np.zeros((bounds[-1], lanes), np.uint8)  # a count has mean 1, and never nears 255
    _fill_counts(bounds, np.uint64(seed), first, counts)
    return counts


def gamma_weights(units: Integers, shape: float, seed: int, first: int, lanes: int) -> Floats:
    """Independent Gamma(shape) weights for numbered `units`: the Bayesian bootstrap at shape 1, and wider below it."""
    room, streams = np.empty(len(units) * lanes + 16, np.float32), np.empty(lanes // 4, np.uint64)
    weights = room[-room.ctypes.data % 64 // 4 :][: len(units) * lanes].reshape(-1, lanes)  # on a cache line
    _fill_from_table(_gamma_quantiles(shape), np.uint64(seed), first, units, streams, weights)
    return weights


@lru_cache
def _gamma_quantiles(shape: float) -> Floats:
    from scipy.special import gammaincinv

    levels = (np.arange(1 << _TABLE_BITS) + 0.5) / (1 << _TABLE_BITS)
    return gammaincinv(shape, levels).astype(np.float32)


@kernel
def _random_bits(stream: Any, position: int) -> Any:
    bits = stream + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@allocating_kernel
def _fill_counts(bounds: Integers, seed: Any, first: int, counts: NDArray[np.uint8]) -> None:
    half, low_half = np.uint64(32), np.uint64(0xFFFFFFFF)
    quartets = counts.view(np.uint32)
    four = np.empty(len(counts), np.uint32)  # four resamples at a time, a byte each: small enough for the cache
    for quartet in range(quartets.shape[1]):
        four[:] = 0
        for byte in range(4):
            stream, one = _random_bits(seed, first + 4 * quartet + byte), np.uint32(1 << 8 * byte)
            for block in range(len(bounds) - 1):
                start, size = np.uint64(bounds[block]), np.uint64(bounds[block + 1] - bounds[block])
                for pair in range(size >> np.uint64(1)):
                    bits = _random_bits(stream, start + pair)
                    four[start + ((bits >> half) * size >> half)] += one
                    four[start + ((bits & low_half) * size >> half)] += one
                if size & np.uint64(1):
                    bits = _random_bits(stream, start + (size >> np.uint64(1)))
                    four[start + ((bits >> half) * size >> half)] += one
        for unit in range(len(four)):
            quartets[unit, quartet] = four[unit]


@kernel
def _fill_from_table(table: Floats, seed: Any, first: int, units: Integers, streams: Integers, weights: Floats) -> None:
    mask = np.uint64(len(table) - 1)
    for quartet in range(len(streams)):  # 64 bits serve four resamples
        streams[quartet] = _random_bits(seed, first // 4 + quartet)
    for place in range(len(units)):
        for quartet in range(len(streams)):
            bits = _random_bits(streams[quartet], units[place])
            for lane in range(4):
                weights[place, np.uint64(4 * quartet + lane)] = table[(bits >> np.uint64(16 * lane)) & mask]
