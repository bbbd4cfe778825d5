"""Figures for methods that the paper describes without one, on real predictions."""

import pandas as pd
from matplotlib.figure import Figure

import mcroc
from papers.paper import PREDICTIONS, panels
from papers.zhang_jiang_luo_2007.inputs import FIGURE_5

WINDOWS = {"build wind float": "float", "build wind non-float": "non-float", "vehic wind float": "vehicle"}


def _glass() -> tuple[pd.Series, dict[str, pd.DataFrame]]:
    """Three Weka models' out-of-fold probabilities."""
    table = pd.read_csv(PREDICTIONS / "glass_oof.csv", index_col="id").sort_index()
    models = {str(name): rows.drop(columns=["model", "fold", "label"]) for name, rows in table.groupby("model")}
    return table["label"].groupby("id").first(), models


def _float_glass() -> tuple[pd.Series, dict[str, pd.Series]]:
    truth, models = _glass()
    return truth == "build wind float", {name: scores["build wind float"] for name, scores in models.items()}


def _three_windows() -> tuple[pd.Series, dict[str, pd.DataFrame]]:
    truth, models = _glass()
    rows = truth.isin(WINDOWS)
    kept = {name: scores.loc[rows, list(WINDOWS)].rename(columns=WINDOWS) for name, scores in models.items()}
    return truth[rows].map(WINDOWS), kept


def det() -> Figure:
    truth, models = _float_glass()
    figure, axes = panels(2, height=4.6)
    mcroc.plot({name: mcroc.det(truth, s) for name, s in models.items()}, axes[0], title="DET on probit axes")
    logarithmic = {name: mcroc.det(truth, scores, scale="log") for name, scores in models.items()}
    mcroc.plot(logarithmic, axes[1], title="On logarithmic axes, as the paper has it")
    return figure


def relative_superiority() -> Figure:
    truth, models = _float_glass()
    figure, (graph, belief) = panels(2, height=3.8)
    mcroc.plot(mcroc.superiority(truth, models), graph, title="Relative superiority")
    index = mcroc.lc_index(truth, models["tree"], models["naive_bayes"], cost_ratio=(1, 4, 20))
    mcroc.plot(index, belief, title=f"LC index {index.value:+.2f}: a is the tree, b naive Bayes")
    return figure


def probabilistic_curve() -> Figure:
    figure, (ax,) = panels(1, height=4.6)
    scores = [*FIGURE_5["positives"], *FIGURE_5["negatives"]]
    mcroc.plot(mcroc.probabilistic_auc([1] * 10 + [0] * 10, scores), ax, title="Probabilistic curve of Figure 5's rows")
    return figure


def surface() -> Figure:
    truth, models = _three_windows()
    figure, (mossman, weights) = panels(2, height=4.4, projection="3d")
    mcroc.plot(mcroc.roc_surface(truth, models["logistic"], rule="mossman"), mossman)
    mcroc.plot(mcroc.roc_surface(truth, models["logistic"], rule="weights"), weights)
    return figure


def error_views() -> Figure:
    figure, axes = panels(2, height=4.6, projection="3d")
    for view, ax in zip(mcroc.error_rates(*_three_windows()).views(), axes, strict=True):
        mcroc.plot(view, ax)
    return figure


def radar() -> Figure:
    figure, (ax,) = panels(1, height=4.6)
    mcroc.plot(mcroc.error_rates(*_three_windows()), ax)
    return figure


def averaging() -> Figure:
    table = pd.read_csv(PREDICTIONS / "hpc_cv.csv")
    truth, scores, folds = table["obs"] == "F", table["F"], table["Resample"]
    figure, (vertical, threshold) = panels(2)
    for _, rows in table.groupby("Resample"):
        curve = mcroc.roc(rows["obs"] == "F", rows["F"])
        for ax in (vertical, threshold):
            ax.plot(curve.fpr, curve.tpr, color="#cccccc", linewidth=0.5, zorder=0)
    mcroc.plot(mcroc.band(truth, scores, folds=folds, averaging="vertical", rng=0), vertical)
    mcroc.plot(mcroc.band(truth, scores, folds=folds, averaging="threshold", rng=0), threshold)
    return figure


FIGURES = (det, relative_superiority, probabilistic_curve, surface, error_views, radar, averaging)
