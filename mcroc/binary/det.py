"""The detection error trade-off (Martin et al. 1997): both error rates, on axes that spread out the small ones."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike

from mcroc.binary.api import curve_of
from mcroc.binary.sample import pooled_words, two_class_sample
from mcroc.errors import check_choice
from mcroc.results import Floats, Integers, Result, frame
from mcroc.scores import Aggregate, Scores, Shared

if TYPE_CHECKING:
    import pandas as pd

DetScale = Literal["probit", "log"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Det(Result):
    """A point for each point of the ROC curve. `x` and `y` are the rates on `scale`, infinite at its ends."""

    thresholds: Floats
    fpr: Floats
    fnr: Floats
    scale: DetScale
    name: str
    aggregate: Aggregate
    notes: tuple[str, ...] = ()

    @property
    def x(self) -> Floats:
        return on_scale(self.fpr, self.scale)

    @property
    def y(self) -> Floats:
        return on_scale(self.fnr, self.scale)

    @property
    def equal_error_rate(self) -> float:
        """Where the two rates cross, on the straight lines that join the points in ROC space."""
        return float(np.interp(0, self.fpr - self.fnr, self.fpr))

    def drawn_points(self, most: int) -> Integers:
        """Indexes of at most this many points, evenly spaced on the scale: the ends keep their detail."""
        if len(self.fpr) <= most:
            return np.arange(len(self.fpr))
        along = np.clip(self.x, -9, 9) - np.clip(self.y, -9, 9)
        after = np.searchsorted(along, np.linspace(along[0], along[-1], most // 2)[1:-1])
        return np.unique(np.concatenate([[0, len(along) - 1], after - 1, after]))

    def describe(self) -> str:
        return (
            f"DET curve of {self.name}{pooled_words(self.aggregate)}: equal error rate {self.equal_error_rate:.4f}, "
            f"{len(self.fpr):,} points, {self.scale} axes"
        )

    def to_frame(self) -> "pd.DataFrame":
        scaled = {f"{self.scale}_fpr": self.x, f"{self.scale}_fnr": self.y}
        return frame({"threshold": self.thresholds, "fpr": self.fpr, "fnr": self.fnr, **scaled})


def on_scale(rates: Floats, scale: DetScale) -> Floats:
    from scipy.special import ndtri

    with np.errstate(divide="ignore"):
        return ndtri(rates) if scale == "probit" else np.log10(rates)


def det(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    scale: DetScale = "probit",
    neg_label: object = None,
    **shared: Unpack[Shared],
) -> Det:
    """The false-negative rate against the false-positive rate. Normal scores give a straight line on probit axes.

    Examples
    --------
    >>> det([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6])
    DET curve of 1 vs 0: equal error rate 0.3333, 7 points, probit axes
    """
    return det_of(two_class_sample(y_true, y_score, neg_label, shared), scale)


def det_of(data: Scores, scale: DetScale = "probit") -> Det:
    check_choice("scale", scale, get_args(DetScale))
    curve = curve_of(data)
    return Det(
        thresholds=curve.thresholds,
        fpr=curve.fpr,
        fnr=(curve.tp[-1] - curve.tp) / curve.tp[-1],
        scale=scale,
        name=curve.name,
        aggregate=data.aggregate,
        notes=data.notes,
    )
