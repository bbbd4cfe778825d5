"""The mean of several curves: vertically, or threshold by threshold (Fawcett 2006)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from mcroc.binary import polyline
from mcroc.binary.curve import Curve, Shape, check_rates, check_thresholds
from mcroc.errors import InputError, check_choice
from mcroc.results import Floats, frame
from mcroc.scores.arrays import as_numbers, as_vector

if TYPE_CHECKING:
    import pandas as pd

Averaging = Literal["vertical", "threshold"]
Member = tuple[Curve, float]


@dataclass(frozen=True, eq=False, repr=False)
class MeanCurve(Shape):
    """An exact average of `members`, which are curves with their shares.

    The area of a vertical average is the mean AUC. That of a threshold average is not; it has `thresholds`.
    """

    method: Averaging
    members: tuple[Member, ...]
    thresholds: Floats | None = None
    name: str = ""

    def spread(self, at: ArrayLike) -> "pd.DataFrame":
        """The members' mean and standard deviation at some FPRs, or thresholds. It is no confidence band."""
        if self.method == "vertical":
            fpr = np.atleast_1d(check_rates(at, "at"))
            return frame({"fpr": fpr, **self._moments("tpr", [curve.tpr_at(fpr) for curve, _ in self.members])})
        thresholds = check_thresholds(at)
        points = [(curve, curve.points_at(thresholds)) for curve, _ in self.members]
        return frame(
            {"threshold": thresholds}
            | self._moments("fpr", [curve.fpr[point] for curve, point in points])
            | self._moments("tpr", [curve.tpr[point] for curve, point in points])
        )

    def _moments(self, rate: str, values: list[Floats]) -> dict[str, Floats]:
        if len(self.members) < 2:
            raise InputError("A spread needs at least two curves.")
        shares = np.array([share for _, share in self.members])
        mean = shares @ np.array(values)
        return {rate: mean, f"{rate}_sd": np.sqrt(shares @ (values - mean) ** 2 / (1 - shares @ shares))}

    def describe(self) -> str:
        subject = f"{self.name}: " if self.name else ""
        return f"{subject}{self.method} average of {len(self.members):,} curves, area {self.auc:.4f}"

    def to_frame(self) -> "pd.DataFrame":
        thresholds = {} if self.thresholds is None else {"threshold": self.thresholds}
        return frame({**thresholds, "fpr": self.fpr, "tpr": self.tpr})


def average(
    curves: Iterable[Shape] | Mapping[object, Shape],
    method: Averaging = "vertical",
    *,
    weights: ArrayLike | None = None,
) -> MeanCurve:
    """Average curves exactly, with no grid.

    "vertical" takes the mean TPR at every FPR, so its area is the mean AUC. "threshold" takes the mean
    of both rates at every threshold, which makes sense when the scores share a scale.

    Examples
    --------
    >>> from mcroc import roc
    >>> curves = [roc([1, 0, 1, 0], [4, 3, 2, 1]), roc([1, 1, 0], [3, 2, 1])]
    >>> average(curves)
    vertical average of 2 curves, area 0.8750
    """
    given = list(curves.values() if isinstance(curves, Mapping) else curves if isinstance(curves, Iterable) else ())
    if not given or not all(isinstance(curve, Curve | MeanCurve) for curve in given):
        raise InputError("average takes a list of one or more curves, from mcroc.roc or mcroc.evaluate(...).curves.")
    shares = np.ones(len(given)) if weights is None else as_vector(weights, "weights")
    shares = as_numbers(shares, "weights").astype(np.float64)
    if len(shares) != len(given) or not (shares.min() >= 0 and 0 < shares.max() < np.inf):
        raise InputError(f"weights must be {len(given)} finite numbers of at least 0, not all 0, but is {weights!r}.")
    members = [
        (member, share * inner)
        for curve, share in zip(given, shares, strict=True)
        for member, inner in (curve.members if isinstance(curve, MeanCurve) else [(curve, 1.0)])
    ]
    return mean_curve(members, method)  # type: ignore[arg-type]


def mean_curve(members: Iterable[Member], method: Averaging, name: str = "") -> MeanCurve:
    check_choice("averaging", method, get_args(Averaging))
    weighted = [(curve, weight) for curve, weight in members if weight > 0]
    total = sum(weight for _, weight in weighted)
    shares = tuple((curve, weight / total) for curve, weight in weighted)
    if method == "vertical":
        fpr, tpr = _vertical_sum(shares)
        return MeanCurve(fpr, np.maximum.accumulate(tpr) / tpr.max(), method, shares, None, name)
    fpr, tpr, thresholds = _threshold_mean(shares)
    return MeanCurve(fpr, tpr, method, shares, thresholds, name)


def _vertical_sum(members: tuple[Member, ...]) -> tuple[Floats, Floats]:
    """Add by halves: each vertex is touched log(curves) times, and no slope is ever summed."""
    if len(members) == 1:
        ((curve, share),) = members
        fpr, tpr = curve.fpr, curve.tpr * share
    else:
        halves = _vertical_sum(members[: len(members) // 2]), _vertical_sum(members[len(members) // 2 :])
        at = np.union1d(halves[0][0], halves[1][0])
        bottoms = np.add(*(polyline.heights(x, y, at, "bottom") for x, y in halves))
        tops = np.add(*(polyline.heights(x, y, at, "top") for x, y in halves))
        keep = np.column_stack([bottoms < tops, np.ones(len(at), bool)]).ravel()
        fpr, tpr = np.repeat(at, 2)[keep], np.column_stack([bottoms, tops]).ravel()[keep]
    keep = polyline.corners(fpr, tpr)
    return fpr[keep], tpr[keep]


def _threshold_mean(members: tuple[Member, ...]) -> tuple[Floats, Floats, Floats]:
    falling, where = np.unique(-np.concatenate([curve.thresholds[1:] for curve, _ in members]), return_inverse=True)

    def running(steps: list[Floats]) -> Floats:
        total = np.concatenate([[0], np.bincount(where, np.concatenate(steps)).cumsum()])
        return total / total[-1]

    fpr = running([share * np.diff(curve.fpr) for curve, share in members])
    tpr = running([share * np.diff(curve.tpr) for curve, share in members])
    return fpr, tpr, np.concatenate([[np.inf], -falling])
