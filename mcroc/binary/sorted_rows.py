"""The rows of two-class problems in falling order of score. Curves and resamples are passes over them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcroc.binary import kernels
from mcroc.binary.curve import Curve
from mcroc.binary.ordering import ascending_within
from mcroc.binary.partial import WHOLE, Window
from mcroc.results import Floats, Integers
from mcroc.scores.scale import HIGHER, Scale


@dataclass(frozen=True, eq=False)
class SortedRows:
    """The sorted rows of one or more problems with their running counts, laid end to end in shared arrays.

    Thousands of small problems then cost no more than a large one. Iterating gives each problem on its own.

    Attributes
    ----------
    rows, scores, positive, weights
        Of each entry, which is a row in one problem. `rows` points back into the data.
    ends, tp, fp
        Of each point of a curve, which counts its problem's entries before `ends`.
    bounds, starts
        Problem p has the entries from `bounds[p]` and the points from `starts[p]`.
    """

    rows: Integers
    scores: Floats
    positive: NDArray[np.bool_]
    weights: Floats
    bounds: Integers
    ends: Integers
    tp: Floats
    fp: Floats
    starts: Integers

    @classmethod
    def sort(
        cls, rows: Integers, scores: Floats, positive: NDArray[np.bool_], weights: Floats | None, bounds: Integers
    ) -> "SortedRows":
        order, flipped = ascending_within(-scores, bounds)
        scores, positive = np.negative(flipped, out=flipped), positive[order]
        weights = np.ones(len(order)) if weights is None else weights[order]
        most = len(order) + len(bounds)
        ends, tp, fp = np.empty(most, np.int64), np.empty(most), np.empty(most)
        starts = kernels.running_counts(scores, positive, weights, bounds, (ends, tp, fp))
        points = slice(starts[-1])
        return cls(rows[order], scores, positive, weights, bounds, ends[points], tp[points], fp[points], starts)

    def __iter__(self) -> Iterator["SortedRows"]:
        for (first, last), (start, stop) in zip(pairwise(self.bounds), pairwise(self.starts), strict=True):
            own, points = slice(first, last), slice(start, stop)
            entries = self.rows[own], self.scores[own], self.positive[own], self.weights[own]
            counts = self.ends[points] - first, self.tp[points], self.fp[points]
            yield SortedRows(*entries, np.array([0, last - first]), *counts, np.array([0, stop - start]))

    def curve(self, name: str = "", weight_scale: float = 1.0, scale: Scale = HIGHER) -> Curve:
        """The ROC curve of a single problem."""
        tp, fp = self.tp * weight_scale, self.fp * weight_scale
        return Curve.from_counts(scale.oriented(self.thresholds), tp, fp, name, scale)

    @cached_property
    def rates(self) -> tuple[Floats, Floats]:
        """The FPR and the TPR of a single problem's points."""
        (last,) = self.starts[1:].tolist()
        return self.fp / self.fp[last - 1], self.tp / self.tp[last - 1]

    def recounted(self, counts: NDArray[Any]) -> tuple[Floats, Floats]:
        """A single problem's `tp` and `fp` when each entry is drawn `counts` times."""
        drawn = np.flatnonzero(counts)
        ends, tp, fp = np.empty(len(drawn) + 1, np.int64), np.empty(len(drawn) + 1), np.empty(len(drawn) + 1)
        entries = self.scores[drawn], self.positive[drawn], self.weights[drawn] * counts[drawn]
        _, stop = kernels.running_counts(*entries, np.array([0, len(drawn)]), (ends, tp, fp))
        return tp[:stop], fp[:stop]

    def spread(self, by_segment: Floats) -> Floats:
        """One value for each segment of a single problem's curve, repeated for the entries on it."""
        return np.repeat(by_segment, np.diff(self.ends))

    def placements(self, window: Window = WHOLE) -> Floats:
        """A single problem's placement values: for the whole area, the share of the other side that an entry beats."""
        of_positive, of_negative = window.placements(*self.rates)
        return np.where(self.positive, self.spread(of_positive), self.spread(of_negative))

    def mirrored(self) -> "SortedRows":
        """The same problems with the classes swapped: the false-negative rate runs across, specificity up."""
        return SortedRows.sort(self.rows, -self.scores, ~self.positive, self.weights, self.bounds)

    @property
    def thresholds(self) -> Floats:
        """For each point, the lowest score that it counts; infinite at (0, 0)."""
        thresholds = self.scores[self.ends - 1].astype(np.float64, copy=False)
        thresholds[self.starts[:-1]] = np.inf
        return thresholds

    @property
    def totals(self) -> tuple[Floats, Floats]:
        """For each problem, the weight of its negatives and that of its positives."""
        return self.fp[self.starts[1:] - 1], self.tp[self.starts[1:] - 1]

    @property
    def areas(self) -> Floats:
        """Each problem's AUC. From the pairs that are lost, so that a perfect ranking has exactly 1."""
        lost = np.diff(self.tp)
        lost *= self.fp[1:] + self.fp[:-1]
        lost[self.starts[1:-1] - 1] = 0
        doubled_pairs = 2 * np.multiply(*self.totals)
        return np.maximum(doubled_pairs - np.add.reduceat(lost, self.starts[:-1]), 0) / doubled_pairs

    @property
    def side_totals(self) -> Floats:
        """For each entry, the total weight of its own side."""
        is_single = len(self.starts) == 2
        negatives, positives = (self.fp[-1], self.tp[-1]) if is_single else map(self.by_entry, self.totals)
        return np.where(self.positive, positives, negatives)

    @cached_property
    def masses(self) -> Floats:
        """Each entry's share of the weight of its own side."""
        return self.weights / self.side_totals

    def by_entry(self, by_problem: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(by_problem, np.diff(self.bounds))
