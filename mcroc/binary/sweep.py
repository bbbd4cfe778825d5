"""The rows of one two-class problem in falling order of score. Curves and resamples are passes over them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mcroc.binary import kernels
from mcroc.binary.curve import Curve
from mcroc.binary.ordering import ascending
from mcroc.binary.partial import WHOLE, Window
from mcroc.results import Floats, Integers


@dataclass(frozen=True, eq=False)
class Sweep:
    """`rows` points back into the data. Point i of the curve counts the first `ends[i]` entries."""

    rows: Integers
    scores: Floats
    positive: NDArray[np.bool_]
    weights: Floats
    ends: Integers
    tp: Floats
    fp: Floats

    @classmethod
    def sort(cls, rows: Integers, scores: Floats, positive: NDArray[np.bool_], weights: Floats | None) -> "Sweep":
        order, flipped = ascending(-scores)
        scores, positive = np.negative(flipped, out=flipped), positive[order]
        weights = np.ones(len(order)) if weights is None else weights[order]
        ends, tp, fp = np.empty(len(order) + 1, np.int64), np.empty(len(order) + 1), np.empty(len(order) + 1)
        points = kernels.running_counts(scores, positive, weights, ends, tp, fp)
        return cls(rows[order], scores, positive, weights, ends[:points], tp[:points], fp[:points])

    def curve(self, name: str = "", weight_scale: float = 1.0) -> Curve:
        thresholds = np.concatenate([[np.inf], self.scores[self.ends[1:] - 1]])
        return Curve.from_counts(thresholds, self.tp * weight_scale, self.fp * weight_scale, name)

    def mirrored(self) -> "Sweep":
        """The same problem with the classes swapped: the false-negative rate runs across, specificity up."""
        return Sweep.sort(self.rows, -self.scores, ~self.positive, self.weights)

    @property
    def rates(self) -> tuple[Floats, Floats]:
        return self.fp / self.fp[-1], self.tp / self.tp[-1]

    @property
    def side_totals(self) -> Floats:
        """For each entry, the total weight of its own side."""
        return np.where(self.positive, self.tp[-1], self.fp[-1])

    def spread(self, by_segment: Floats) -> Floats:
        """One value for each segment of the curve, repeated for the entries on it."""
        return np.repeat(by_segment, np.diff(self.ends))

    def placements(self, window: Window = WHOLE) -> Floats:
        """Each entry's placement value: for the whole area, the share of the other side that it beats."""
        of_positive, of_negative = window.placements(*self.rates)
        return np.where(self.positive, self.spread(of_positive), self.spread(of_negative))
