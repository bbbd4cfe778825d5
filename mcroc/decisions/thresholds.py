"""Thresholds chosen on some rows and applied to others."""

import numpy as np

from mcroc.binary.api import curve_of
from mcroc.binary.curve import Curve
from mcroc.decisions.cost_lines import CostLines
from mcroc.decisions.cross_fitting import Splits
from mcroc.results import Floats, Integers
from mcroc.scores import Scores

NEVER = np.nan  # no score is at least this, not even an infinite one


def cutoffs(curve: Curve, points: Integers) -> Floats:
    """The thresholds of these points. The two ends of the curve stay "never" and "always" on scores not yet seen."""
    inner = np.where(points == len(curve.fpr) - 1, -np.inf, curve.thresholds[points])
    return np.where(points == 0, NEVER, inner)


def cheapest_cutoffs(data: Scores, x: Floats) -> Floats:
    """The best threshold for each probability cost."""
    hull = curve_of(data).hull()
    return cutoffs(hull, CostLines(hull.fpr, hull.tpr).best(x))


def held_out_costs(data: Scores, masses: Floats, splits: Splits, x: Floats) -> Floats:
    """The normalised cost, at each probability cost, of the best thresholds of the other splits."""
    called = np.zeros((2, len(x)))
    for choosing, scoring in splits:
        chosen = cheapest_cutoffs(data.subset(choosing), x)
        for side in (0, 1):
            rows = np.flatnonzero(scoring & (data.codes == side))
            rows = rows[np.argsort(-data.values[rows, 0])]
            reached = np.searchsorted(-data.values[rows, 0].astype(np.float64), -chosen, "right")
            called[side] += np.concatenate([[0], masses[rows].cumsum()])[np.where(np.isnan(chosen), 0, reached)]
    return np.clip((1 - called[1]) * x + called[0] * (1 - x), 0, 1)
