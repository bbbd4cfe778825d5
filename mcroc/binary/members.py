"""The curves of an average, laid end to end in shared arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from mcroc.binary import polyline
from mcroc.binary.curve import Curve
from mcroc.binary.sweep import Bundle
from mcroc.results import Floats, Integers

Member = tuple[Curve, float]


@dataclass(frozen=True, eq=False)
class Members(Sequence[Member]):
    """Each curve with its share of the mean, made when asked for. Curve c has the points from `starts[c]`."""

    thresholds: Floats
    tp: Floats
    fp: Floats
    starts: Integers
    weights: Floats
    names: list[str]

    @classmethod
    def of_curve(cls, curve: Curve, weight: float) -> "Members":
        return cls(curve.thresholds, curve.tp, curve.fp, np.array([0, len(curve.tp)]), np.array([weight]), [curve.name])

    @classmethod
    def of_bundle(cls, bundle: Bundle, weights: Floats, names: list[str], weight_scale: float) -> "Members":
        """Times `weight_scale`, the bundle's counts are in the weights that were given."""
        return cls(bundle.thresholds, bundle.tp * weight_scale, bundle.fp * weight_scale, bundle.starts, weights, names)

    @classmethod
    def joined(cls, several: Sequence["Members"]) -> "Members":
        if len(several) == 1:
            return several[0]
        columns = [(one.thresholds, one.tp, one.fp, np.diff(one.starts), one.weights) for one in several]
        thresholds, tp, fp, sizes, weights = map(np.concatenate, zip(*columns, strict=True))
        names = [name for one in several for name in one.names]
        return cls(thresholds, tp, fp, np.append(0, sizes.cumsum()), weights, names)

    def thinned(self, most_points: int | None) -> "Members":
        """As `Curve.thinned`, for each curve."""
        if most_points is None or np.diff(self.starts).max() <= most_points:
            return self
        fpr, tpr = self.rates
        kept = [a + polyline.spaced(fpr[a:b], tpr[a:b], most_points) for a, b in pairwise(self.starts)]
        return self.only(np.concatenate(kept), np.cumsum([0, *map(len, kept)]))

    def only(self, points: Integers, starts: Integers) -> "Members":
        return Members(self.thresholds[points], self.tp[points], self.fp[points], starts, self.weights, self.names)

    @cached_property
    def shares(self) -> Floats:
        return self.weights / self.weights.sum()

    @property
    def rates(self) -> tuple[Floats, Floats]:
        lasts = self.starts[1:] - 1
        return self.fp / self.by_point(self.fp[lasts]), self.tp / self.by_point(self.tp[lasts])

    def by_point(self, by_curve: Floats) -> Floats:
        return np.repeat(by_curve, np.diff(self.starts))

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, index: Any) -> Any:
        number = range(len(self))[index]
        if isinstance(number, range):
            return tuple(map(self.__getitem__, number))
        points = slice(self.starts[number], self.starts[number + 1])
        curve = Curve.from_counts(self.thresholds[points], self.tp[points], self.fp[points], self.names[number])
        return curve, float(self.shares[number])
