"""What each change to a tree gains, across the data sets."""

import pandas as pd
from statsmodels.stats.multitest import multipletests

import mcroc
from experiments.harness import Tables, mean_with_interval

# The model with the change, and the one without it.
CHANGES = {
    "Pruning, raw leaves": ("pruned_raw", "raw"),
    "Pruning, Laplace leaves": ("pruned_laplace", "laplace"),
    "Laplace for raw leaves": ("laplace", "raw"),
    "m-estimate for Laplace": ("m_estimate", "laplace"),
    "AUC split for entropy": ("auc_split", "laplace"),
    "Bagging, Laplace leaves": ("bagged_laplace", "laplace"),
    "Laplace for raw leaves, bagged": ("bagged_laplace", "bagged_raw"),
    "Naive Bayes for pruned raw tree": ("bayes", "pruned_raw"),
    "Naive Bayes for Laplace tree": ("bayes", "laplace"),
}
MEASURES = ("M", "accuracy")
TIE_ON_ACCURACY = 0.03


def summarise(tables: Tables) -> Tables:
    gains = pd.concat(_gains(tables["values"], measure) for measure in MEASURES)
    return {"summary": gains, "ties_on_accuracy": _ties(tables["bayes_against_trees"])}


def _gains(values: pd.DataFrame, measure: str) -> pd.DataFrame:
    table = values.pivot(index="dataset", columns="model", values=measure)
    rows = []
    for change, (after, before) in CHANGES.items():
        gaps = table[after] - table[before]
        (pair,) = mcroc.rank_models(table[[after, before]]).pairs
        rows.append(
            {"measure": measure, "change": change, **mean_with_interval(gaps)}
            | {"wins": (gaps > 0).sum(), "ties": (gaps == 0).sum(), "losses": (gaps < 0).sum()}
            | {"p_wilcoxon": pair.get("p_wilcoxon", float("nan"))}  # absent with too few data sets
        )
    gains = pd.DataFrame(rows)
    return gains.assign(p_holm=multipletests(gains["p_wilcoxon"], method="holm")[1])


def _ties(tests: pd.DataFrame) -> pd.DataFrame:
    """Naive Bayes's lead in M on the data sets where its accuracy is level with the tree's."""
    rows = []
    for tree, against in tests.groupby("tree"):
        tied = against[against["accuracy_gap"].abs() <= TIE_ON_ACCURACY]
        rows.append(
            {"tree": tree, "n_datasets": len(tied), **mean_with_interval(tied["M_gap"])}
            | {"bayes_ahead": (tied["M_gap"] > 0).sum(), "clearly_ahead": (tied["low"] > 0).sum()}
            | {"clearly_behind": (tied["high"] < 0).sum()}
        )
    return pd.DataFrame(rows)
