"""The volume under the surface of one marker for classes in a known order: P(X_1 < ... < X_K)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcroc.binary.ordering import score_levels
from mcroc.compiled import allocating_kernel, kernel
from mcroc.errors import InputError, listing
from mcroc.results import Floats, Integers
from mcroc.scores import Scores
from mcroc.scores.encoding import renumbered
from mcroc.strategies.class_tables import class_index
from mcroc.strategies.protocol import TupleStatistic, TupleValue
from mcroc.strategies.registry import register

MAX_ORDERED_CLASSES = 100


@register("ordered_vus")
@dataclass(frozen=True)
class OrderedVus(TupleStatistic):
    """The share of tuples, one row a class, whose marker rises with the class. A run of r ties earns 1/r!.

    On probabilities, the marker is a row's expected position in `order`. For a marker of your own, call
    `mcroc.ordered_vus`. Time is O(n log n + n K).

    Parameters
    ----------
    order
        The classes from lowest to highest. Classes that are numbers need none.

    References
    ----------
    Nakas and Yiannoutsos (2004). Ordered multiple-class ROC analysis with continuous measurements. Statistics in
    Medicine.

    Examples
    --------
    >>> from mcroc import auc
    >>> y = ["a", "a", "b", "b", "c", "c"]
    >>> p = np.array([[6, 3, 1], [3, 4, 3], [2, 5, 3], [5, 4, 1], [1, 2, 7], [4, 2, 4]]) / 10
    >>> auc(y, p, OrderedVus(["a", "b", "c"]))
    0.5
    """

    order: Any = None

    title = "ordered VUS"
    citations = ("nakas2004",)
    ties = "a tie among r values counts as 1/(r!), the probability that a random order of them is correct"
    needs_probabilities = generalises_auc = True

    def chance(self, n_classes: int) -> float:
        return 1 / math.factorial(n_classes)

    def marker(self, data: Scores, positions: Integers) -> tuple[Floats, str]:
        """The marker, and what to call it."""
        values = data.values[:, np.argsort(positions)].astype(np.float64, copy=False)
        totals, middle = values.sum(axis=1), np.full(len(values), (len(positions) - 1) / 2)
        values *= np.arange(len(positions))
        expected = np.divide(values.sum(axis=1), totals, out=middle, where=totals > 0)
        return np.round(expected, 13), "expected position"  # equal positions must tie, however they were summed

    def measure(self, data: Scores, rng: np.random.Generator, *, n_folds: int) -> TupleValue:
        positions = class_positions(self.order, data.labels)
        marker, name = self.marker(data, positions)
        value, placements = ordered_volume(marker, positions[data.codes], data.row_shares, len(positions))
        order = " < ".join(data.labels[k] for k in np.argsort(positions))
        return TupleValue(value, placements, f"exact, {name} for {order}")


def class_positions(order: Any, labels: Sequence[str]) -> Integers:
    """Each class's place in `order`."""
    if len(labels) > MAX_ORDERED_CLASSES:
        raise InputError(f"An ordered VUS takes at most {MAX_ORDERED_CLASSES} classes, not {len(labels):,}.")
    if order is None:
        try:
            order = sorted(labels, key=float)
        except ValueError:
            raise InputError(
                f"Nothing says how the classes {listing(labels)} are ordered. List them, lowest first, in order."
            ) from None
    if isinstance(order, str | set | frozenset) or not isinstance(order, Iterable):
        raise InputError(f"order must list the classes from lowest to highest, but is {order!r}.")
    indexes = [class_index(label, labels, "order") for label in order]
    for index, label in enumerate(labels):
        if indexes.count(index) != 1:
            raise InputError(f"order must name each class once, but names {label!r} {indexes.count(index)} times.")
    return np.argsort(indexes)


def marker_cells(marker: Floats, codes: Integers, n_classes: int) -> tuple[Floats, Integers, Integers, Integers]:
    """The marker's distinct values; each cell's level among them and its class; and each row's cell.

    A cell is the rows of one class at one value. They come in rising order of value, and then of class.
    """
    values, levels = score_levels(marker)
    if len(values) == len(marker):
        classes = np.empty(len(marker), np.int64)
        classes[levels] = codes
        return values, np.arange(len(marker)), classes, levels
    cells, cell_of_row = renumbered(levels * n_classes + codes)
    return values, *np.divmod(cells, n_classes), cell_of_row


def ordered_volume(marker: Floats, positions: Integers, shares: Floats, n_classes: int) -> tuple[float, Floats]:
    """The volume and each row's placement value."""
    _, levels, classes, cell_of_row = marker_cells(marker, positions, n_classes)
    masses = np.bincount(cell_of_row, shares)
    # A run is a stretch of neighbouring classes that tie.
    linked = np.concatenate([[False], (np.diff(levels) == 0) & (np.diff(classes) == 1), [False]])
    before, after, placements = np.zeros((3, len(masses)))
    value = _rising_mass(levels, classes, masses, linked, n_classes, before)
    backwards = (levels, n_classes - 1 - classes, masses, linked)
    _rising_mass(*(array[::-1].copy() for array in backwards), n_classes, after)
    _place_cells(masses, linked, before, after[::-1].copy(), placements)
    return float(value), placements[cell_of_row]


@allocating_kernel
def _rising_mass(
    levels: Integers, classes: Integers, masses: Floats, linked: np.ndarray, n_classes: int, before: Floats
) -> float:
    """`before[cell]` becomes the credit of all lower classes at lower levels; `placed[k]` is that of the first k."""
    placed, start = np.zeros(n_classes + 1), 0
    placed[0] = 1
    while start < len(levels):
        end = start
        while end < len(levels) and levels[end] == levels[start]:
            before[end] = placed[classes[end]]
            end += 1
        for last in range(start, end):
            first, tie = last, masses[last]
            placed[classes[last] + 1] += before[last] * tie
            while linked[first]:
                first -= 1
                tie *= masses[first] / (last - first + 1)
                placed[classes[last] + 1] += before[first] * tie
        start = end
    return placed[n_classes]


@kernel
def _place_cells(masses: Floats, linked: np.ndarray, before: Floats, after: Floats, placements: Floats) -> None:
    """Sum, over the runs that hold a cell, the credit of the tuples in which just that run ties."""
    for cell in range(len(masses)):
        first, left = cell, 1.0
        while True:
            last, tie = cell, left
            placements[cell] += before[first] * tie * after[last]
            while linked[last + 1]:
                last += 1
                tie *= masses[last] / (last - first + 1)
                placements[cell] += before[first] * tie * after[last]
            if not linked[first]:
                break
            first -= 1
            left *= masses[first] / (cell - first + 1)
