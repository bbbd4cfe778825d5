"""Figures 1 to 7."""

import numpy as np
from matplotlib.figure import Figure

import mcroc
from papers.paper import panels
from papers.zhang_jiang_luo_2007 import inputs


def figure_1() -> Figure:
    point = inputs.twenty_rows().at(0.6)
    figure, (matrix, measures) = panels(2, height=2.4)
    cells = {"TP": point.tp, "FP": point.fp, "FN": point.fn, "TN": point.tn}
    matrix.imshow(np.eye(2), cmap="Blues", vmax=4, aspect=0.6)
    for (row, column), (name, count) in zip(np.ndindex(2, 2), cells.items(), strict=True):
        matrix.text(column, row, f"{name} = {count:g}", ha="center", va="center")
    matrix.set_xticks([0, 1], ["positive (P)", "negative (N)"])
    matrix.set_yticks([0, 1], ["positive", "negative"])
    matrix.set(xlabel="True class", ylabel="Predicted class", title="Figure 5's rows at threshold 0.6")
    formulas = {
        "FP rate = FP / N": point.fpr,
        "TP rate = recall = TP / P": point.tpr,
        "Precision = TP / (TP + FP)": point.precision,
        "Accuracy = (TP + TN) / (P + N)": point.accuracy,
    }
    lines = "\n".join(f"{formula} = {value:.2f}" for formula, value in formulas.items())
    measures.text(0.05, 0.5, lines, va="center", linespacing=2.2)
    measures.set_axis_off()
    return figure


def figure_2() -> Figure:
    figure, (ax,) = panels(1)
    ax.plot([0, 1], [0, 1], color="#bbbbbb", linewidth=0.6)
    for name, point in inputs.crisp_classifiers().items():
        ax.plot(point.fpr, point.tpr, "o", color="C0")
        ax.annotate(name, (point.fpr, point.tpr), (5, 3), textcoords="offset points")
    ax.set(xlabel="False positive rate", ylabel="True positive rate", title="Five crisp classifiers", aspect=1)
    ax.margins(0.02)
    return figure


def figure_3() -> Figure:
    figure, (ax,) = panels(1, height=4.8)
    mcroc.plot(mcroc.joint_hull(inputs.crisp_classifiers()), ax)
    return figure


def figure_4() -> Figure:
    hull = mcroc.joint_hull(inputs.crisp_classifiers())
    figure, (costly, equal) = panels(2, height=5)
    mcroc.plot(hull.best(cost_fp=3), costly, title="(a) A false positive costs three false negatives")
    best = hull.best()
    mcroc.plot(best, equal, title="(b) Equal costs and classes")
    # The iso-performance line meets the falling diagonal at the height of the accuracy.
    equal.plot([0, 1], [1, 0], color="#bbbbbb", linewidth=0.6)
    equal.plot([0, best.cost], [1 - best.cost] * 2, ":", color="black")
    equal.text(0, 1.01 - best.cost, f"accuracy {1 - best.cost:.2f}", va="bottom", fontsize="small")
    return figure


def figure_5() -> Figure:
    curve = inputs.twenty_rows()
    figure, (listing, ax) = panels(2, height=5.4)
    sides = np.where(np.diff(curve.tp) > 0, "positive", "negative")
    rows = [
        (rank, side, f"{score:.3f}")
        for rank, side, score in zip(range(1, 21), sides, curve.thresholds[1:], strict=True)
    ]
    listing.table(rows, colLabels=["Row", "Class", "Score"], cellLoc="center", bbox=(0.15, 0, 0.7, 1))
    listing.set_title("(a) The twenty rows")
    listing.set_axis_off()
    mcroc.plot(mcroc.joint_hull({"scores": curve}).best(), ax, title="(b) Thresholds, hull and best point")
    for fpr, tpr, threshold in zip(curve.fpr[1:], curve.tpr[1:], curve.thresholds[1:], strict=True):
        ax.plot(fpr, tpr, ".", color="black", markersize=3, zorder=5)
        ax.annotate(f"{threshold:g}", (fpr, tpr), (3, -11), textcoords="offset points", fontsize="x-small")
    return figure


def figure_6() -> Figure:
    figure, (crossing, crisp) = panels(2, height=4.6)
    curves = inputs.crossing_curves()
    mcroc.plot(curves, crossing, view="full", title="(a) The larger area is not better everywhere")
    curve, point = inputs.scoring_and_crisp()
    mcroc.plot({"A, scoring": curve, "B, crisp": point}, crisp, view="full", title="(b) Equal at one threshold only")
    areas = [(crossing, one.fpr, one.tpr) for one in curves.values()]
    for ax, fpr, tpr in [*areas, (crisp, curve.fpr, curve.tpr), (crisp, [0, point.fpr, 1], [0, point.tpr, 1])]:
        ax.fill_between(fpr, tpr, color="grey", alpha=0.12, linewidth=0)
    return figure


def figure_7() -> Figure:
    hull = mcroc.joint_hull({"scores": inputs.twenty_rows()})
    figure, (roc_space, cost_space) = panels(2, height=4.6)
    mcroc.plot(hull, roc_space, title="Each corner of the hull …")
    mcroc.plot(hull.cost_curve(), cost_space, title="… is a line, and the hull is their lower envelope")
    cost_space.set(ylim=(0, 1), xlabel="Probability cost", box_aspect=1)
    for number, corner in enumerate(hull.vertices[1:-1], start=1):
        roc_space.annotate(str(number), (corner.fpr, corner.tpr), (5, -11), textcoords="offset points")
        cost_space.plot([0, 1], [corner.fpr, 1 - corner.tpr], color="grey", linewidth=0.7)
        cost_space.text(1.015, 1 - corner.tpr, str(number), va="center")
    return figure


FIGURES = (figure_1, figure_2, figure_3, figure_4, figure_5, figure_6, figure_7)
