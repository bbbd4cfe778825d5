"""What the numbered figures are drawn from. Only Figure 5's data are the paper's; the rest is ours."""

import numpy as np
from scipy.stats import norm

import mcroc

FIGURE_5 = {
    "positives": (0.95, 0.85, 0.65, 0.60, 0.52, 0.45, 0.37, 0.35, 0.34, 0.20),
    "negatives": (0.75, 0.55, 0.54, 0.515, 0.51, 0.38, 0.36, 0.33, 0.30, 0.10),
}
# (FPR, TPR), chosen to fit the text: A, B and C are on the hull, and B's accuracy is 0.71.
CRISP = {"A": (0.08, 0.40), "B": (0.28, 0.70), "C": (0.62, 0.93), "D": (0.45, 0.66), "E": (0.72, 0.58)}
# (a, b) of TPR = Φ(a + b Φ⁻¹(FPR)), chosen to fit the text: B has the larger area, and A leads beyond FPR 0.6.
BINORMAL = {"A": (1.0227, 1.5), "B": (1.2, 0.8)}


def twenty_rows() -> mcroc.Curve:
    return mcroc.roc(np.repeat([1, 0], 10), [*FIGURE_5["positives"], *FIGURE_5["negatives"]])


def crisp_classifiers() -> dict[str, mcroc.Confusion]:
    """On 100 positives and 100 negatives."""
    counts = {name: (round(100 * fpr), round(100 * tpr)) for name, (fpr, tpr) in CRISP.items()}
    return {name: mcroc.Confusion(tp=tp, fn=100 - tp, fp=fp, tn=100 - fp) for name, (fp, tp) in counts.items()}


def crossing_curves() -> dict[str, mcroc.Curve]:
    quantiles = norm.ppf((np.arange(2000) + 0.5) / 2000)
    truth = np.repeat([0, 1], len(quantiles))
    return {
        name: mcroc.roc(truth, np.concatenate([quantiles, (a + quantiles) / b])) for name, (a, b) in BINORMAL.items()
    }


def scoring_and_crisp() -> tuple[mcroc.Curve, mcroc.Confusion]:
    """A curve, and the crisp classifier that is one of its points."""
    curve = crossing_curves()["B"]
    return curve, curve.at(0.75)
