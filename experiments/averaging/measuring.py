"""Draw folds from real scores, whose curve is then the true one, and average them in three ways."""

from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import norm, rankdata

import mcroc
from experiments.harness import Config, Predicted, Tables

Floats = NDArray[np.float64]

DESIGNS = ("stratified", "unstratified", "drifting")
METHODS = ("vertical", "threshold", "pooled")
FOLD_SIZES = (10, 20, 50, 100, 300)
N_FOLDS = 10
N_TRIALS = 30
PREVALENCE = 0.3
DRIFT = 0.5  # the standard deviation of a fold's offset; that of the scores is 1
LOW_FPR = 0.05
# Midpoints, none of which is a multiple of 1/n for the folds' n: a curve has two heights at a vertical step.
GRID = (np.arange(256) + 0.5) / 256


def measure(predicted: Predicted, config: Config, tiny: bool) -> Tables:
    rng = np.random.default_rng(config["seed"])
    tables = []
    for dataset, models in predicted.items():
        label, negatives, positives = population(models["logistic"])
        truth = _curve(negatives, positives)
        for design, size in product(DESIGNS, FOLD_SIZES[:2] if tiny else FOLD_SIZES):
            errors = [
                {"method": method} | _errors(curve, truth)
                for _ in range(2 if tiny else N_TRIALS)
                for method, curve in averages(draw_folds(negatives, positives, design, size, rng)).items()
            ]
            case = {"dataset": dataset, "positive": label, "true_auc": truth.auc, "design": design, "fold_size": size}
            means = pd.DataFrame(errors).groupby("method", sort=False).mean().round(6).reset_index()
            tables.append(means.assign(**case)[[*case, *means.columns]])
    return {"errors": pd.concat(tables)}


def population(one: mcroc.Predictions) -> tuple[str, Floats, Floats]:
    """The class of lowest AUC against the rest, and the two sides' scores.

    Normal scores of the ranks leave the curve as it is, and give an offset the same meaning on every data set.
    """
    codes = [one.classes.index(one.positive)] if one.positive else range(len(one.classes))
    code = min(codes, key=lambda k: mcroc.auc(one.truth == k, one.scores[:, k]))
    scores = norm.ppf((rankdata(one.scores[:, code]) - 0.5) / len(one.truth))
    return one.classes[code], scores[one.truth != code], scores[one.truth == code]


def draw_folds(
    negatives: Floats, positives: Floats, design: str, size: int, rng: np.random.Generator
) -> list[tuple[Floats, Floats]]:
    """Each fold's negatives and positives. An offset moves both, so every fold has the same true curve."""
    folds: list[tuple[Floats, Floats]] = []
    while len(folds) < N_FOLDS:
        n_positive = rng.binomial(size, PREVALENCE) if design == "unstratified" else round(size * PREVALENCE)
        offset = rng.normal(scale=DRIFT) if design == "drifting" else 0.0
        if 0 < n_positive < size:
            folds.append(
                (rng.choice(negatives, size - n_positive) + offset, rng.choice(positives, n_positive) + offset)
            )
    return folds


def averages(folds: list[tuple[Floats, Floats]]) -> dict[str, mcroc.Curve | mcroc.MeanCurve]:
    curves = [_curve(*fold) for fold in folds]
    return {
        "vertical": mcroc.average(curves, "vertical"),
        "threshold": mcroc.average(curves, "threshold"),
        "pooled": _curve(*(np.concatenate(side) for side in zip(*folds, strict=True))),
    }


def _curve(negatives: Floats, positives: Floats) -> mcroc.Curve:
    return mcroc.roc(np.repeat([0, 1], [len(negatives), len(positives)]), np.concatenate([negatives, positives]))


def _errors(curve: mcroc.Curve | mcroc.MeanCurve, truth: mcroc.Curve) -> dict[str, float]:
    gaps = curve.tpr_at(GRID) - truth.tpr_at(GRID)
    return {
        "area_bias": curve.auc - truth.auc,
        "low_fpr_bias": gaps[GRID < LOW_FPR].mean(),
        "mean_distance": np.abs(gaps).mean(),
    }
