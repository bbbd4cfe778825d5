"""Each model's M and accuracy on each data set, and paired tests of naive Bayes against trees."""

import numpy as np
import pandas as pd

import mcroc
from experiments.harness import Config, Predicted, Tables

RIVALS_OF_BAYES = ("pruned_raw", "laplace")


def measure(predicted: Predicted, config: Config, tiny: bool) -> Tables:
    values, tests = [], []
    for dataset, models in predicted.items():
        for model, one in models.items():
            m = mcroc.auc(one.y_true, one.scores, "hand_till", **one.keywords)
            values.append({"dataset": dataset, "model": model, "M": m, "accuracy": accuracy(one)})
        bayes = models["bayes"]
        for rival in RIVALS_OF_BAYES:
            test = mcroc.compare(bayes.y_true, bayes.scores, models[rival].scores, "hand_till", **bayes.keywords)
            tests.append(
                {"dataset": dataset, "tree": rival, "accuracy_gap": accuracy(bayes) - accuracy(models[rival])}
                | {"M_gap": test.difference, "low": test.low, "high": test.high}
            )
    return {"values": pd.DataFrame(values), "bayes_against_trees": pd.DataFrame(tests)}


def accuracy(one: mcroc.Predictions) -> float:
    """Classes that tie for the top share the credit, so that their order favours no model."""
    is_top = one.scores == one.scores.max(axis=1, keepdims=True)
    return float(np.mean(is_top[np.arange(len(is_top)), one.truth] / is_top.sum(axis=1)))
