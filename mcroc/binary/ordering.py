"""The order of the rows, at nearly the speed of sorting values."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcroc.compiled import kernel, thread_map
from mcroc.results import Floats, Integers

_ROWS_WORTH_PACKING = 2_000  # below this, argsort is about as fast
_ROWS_IN_A_GATHER = 1_000_000  # more are beyond the cache, where threads wait for memory side by side


def ascending(scores: Floats) -> tuple[Integers, Floats]:
    """The order that sorts `scores`, and the sorted scores.

    NumPy sorts integers several times faster than it orders them. So each row's number replaces the last bits
    of its score, and the few rows that this leaves undecided are ordered again by their true scores.
    """
    if len(scores) < _ROWS_WORTH_PACKING:
        order = np.argsort(scores)
        return order, scores[order]
    scores = np.ascontiguousarray(scores)  # a column of a matrix would be fetched from all over it
    row_mask = (1 << len(scores).bit_length()) - 1
    order = np.add(scores, 0.0, dtype=np.float64).view(np.int64)  # adding zero turns -0.0 into 0.0
    _pack(order, row_mask)
    order.sort()
    undecided = np.zeros(len(order), np.bool_)
    _unpack(order, row_mask, undecided)
    ranked = gathered(scores, order)
    if (ranked[1:] < ranked[:-1]).any():
        places = np.flatnonzero(undecided)
        settled = places[np.argsort(ranked[places])]
        order[places], ranked[places] = order[settled], ranked[settled]
    return order, ranked


def gathered(values: NDArray[Any], order: Integers) -> NDArray[Any]:
    """`values[order]`, for an order that is known to be valid."""
    if len(order) <= _ROWS_IN_A_GATHER:
        return values[order]
    values, found = np.ascontiguousarray(values), np.empty(len(order), values.dtype)
    parts = [slice(start, start + _ROWS_IN_A_GATHER) for start in range(0, len(order), _ROWS_IN_A_GATHER)]
    thread_map(lambda own: values.take(order[own], out=found[own], mode="clip"), parts, work=len(order))
    return found


def score_levels(scores: Floats) -> tuple[Floats, Integers]:
    """The distinct scores in rising order, and each score's place among them."""
    order, ranked = ascending(scores)
    is_new = np.ones(len(order), bool)
    np.not_equal(ranked[1:], ranked[:-1], out=is_new[1:])
    levels = np.empty_like(order)
    levels[order] = np.arange(len(order)) if is_new.all() else is_new.cumsum() - 1
    return ranked[is_new], levels


def ascending_within(scores: Floats, bounds: Integers) -> tuple[Integers, Floats]:
    """As `ascending`, for each stretch between `bounds` on its own."""
    if len(bounds) == 2:
        return ascending(scores)
    stretches = [scores[start:stop] for start, stop in pairwise(bounds.tolist())]
    order = np.concatenate(
        [one.argsort() if len(one) < _ROWS_WORTH_PACKING else ascending(one)[0] for one in stretches]
    )
    order += np.repeat(bounds[:-1], np.diff(bounds))
    return order, scores[order]


@kernel
def _pack(bits: Integers, row_mask: int) -> None:
    for row in range(len(bits)):
        rising = bits[row] ^ (bits[row] >> 63 & 0x7FFFFFFFFFFFFFFF)  # negative floats count downward
        bits[row] = rising & ~row_mask | row


@kernel
def _unpack(keys: Integers, row_mask: int, undecided: np.ndarray) -> None:
    for place in range(len(keys) - 1):
        alike = (keys[place] ^ keys[place + 1]) & ~row_mask == 0
        undecided[place] |= alike
        undecided[place + 1] = alike
        keys[place] &= row_mask
    keys[-1] &= row_mask
