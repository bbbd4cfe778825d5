"""Binormal smoothing: the curve that two normal distributions would give, after any rising transform."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mcroc.binary.api import roc
from mcroc.binary.curve import Curve, Shape, check_rates
from mcroc.errors import InputError
from mcroc.results import Floats, frame
from mcroc.scores import Shared

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Binormal(Shape):
    """TPR = Phi(a + b Phi^-1(FPR)). `auc`, `tpr_at` and `fpr_at` are exact; `fpr` and `tpr` are 2,001 points."""

    a: float
    b: float
    empirical: Curve

    @cached_property
    def auc(self) -> float:
        return math.erfc(-self.a / math.sqrt(2 * (1 + self.b**2))) / 2

    def tpr_at(self, fpr: ArrayLike) -> Floats:
        return _along(self.a, self.b, check_rates(fpr, "fpr"))

    def fpr_at(self, tpr: ArrayLike) -> Floats:
        return _along(-self.a / self.b, 1 / self.b, check_rates(tpr, "tpr"))

    def describe(self) -> str:
        return f"Binormal ROC curve of {self.empirical.name}: a {self.a:.4f}, b {self.b:.4f}, AUC {self.auc:.4f}"

    def to_frame(self) -> "pd.DataFrame":
        return frame({"fpr": self.fpr, "tpr": self.tpr})


def _along(intercept: float, slope: float, rates: Floats) -> Floats:
    from scipy.special import ndtr, ndtri

    return ndtr(intercept + slope * ndtri(rates))


def binormal(y_true: ArrayLike, y_score: ArrayLike, **shared: Unpack[Shared]) -> Binormal:
    """Fit a line to the curve's points on probit axes, by least squares of specificity on sensitivity, as pROC does."""
    from scipy.special import ndtr, ndtri

    curve = roc(y_true, y_score, **shared)
    inner = (curve.fpr > 0) & (curve.fpr < 1) & (curve.tpr > 0) & (curve.tpr < 1)
    across, up = ndtri(curve.fpr[inner]), ndtri(curve.tpr[inner])
    if not inner.any() or np.ptp(across) == 0 or np.ptp(up) == 0:
        raise InputError("A binormal fit needs two points of the curve off its borders that differ in both rates.")
    slope, intercept = np.polyfit(up, across, 1).tolist()
    a, b = -intercept / slope, 1 / slope
    fpr = np.concatenate([[0], ndtr(np.linspace(-6, 6, 1999)), [1]])
    return Binormal(fpr, _along(a, b, fpr), a, b, curve)
