"""A tutorial's worked example: Weka's naive Bayes on the Ljubljana breast-cancer data."""

import pandas as pd
from matplotlib.figure import Figure

import mcroc
from papers.paper import PREDICTIONS, Paper, markdown, panels

POSITIVE = "recurrence-events"
# By threshold: TP, FN, FP, TN, then FPR and TPR.
PUBLISHED = {
    1.0: (0, 85, 0, 201, "0%", "0%"),
    0.5: (37, 48, 33, 168, "16.4%", "43.5%"),
    0.0: (85, 0, 201, 0, "100%", "100%"),
}


def pooled_curve() -> mcroc.Curve:
    """Weka ranks the ten folds' predictions together."""
    table = pd.read_csv(PREDICTIONS / "breast_cancer_nb.csv")
    return mcroc.roc(table["label"], table[POSITIVE], pos_label=POSITIVE)


def curve() -> Figure:
    roc = pooled_curve()
    figure, (ax,) = panels(1)
    mcroc.plot({"naive Bayes": roc}, ax, title="Recurrence of breast cancer, ten folds pooled")
    for threshold, offset in zip(PUBLISHED, [(30, 2), (56, -34), (-68, -92)], strict=True):
        point = roc.at(threshold)
        ax.plot(point.fpr, point.tpr, "D", color="black", zorder=5)
        label = f"threshold {threshold:g}\n({point.fpr:.1%}, {point.tpr:.1%})"
        leader = {"arrowstyle": "-", "color": "grey", "linewidth": 0.5}
        ax.annotate(label, (point.fpr, point.tpr), offset, textcoords="offset points", size="small", arrowprops=leader)
    return figure


def points() -> str:
    roc, rows = pooled_curve(), []
    for threshold, published in PUBLISHED.items():
        point = roc.at(threshold)
        counts = (f"{count:g}" for count in (point.tp, point.fn, point.fp, point.tn))
        rows += [(threshold, "published", *published), ("", "mcroc", *counts, f"{point.fpr:.1%}", f"{point.tpr:.1%}")]
    return markdown(["Threshold", "Source", "TP", "FN", "FP", "TN", "FPR", "TPR"], rows)


PAPER = Paper("breast_cancer_tutorial", [curve], [points])
