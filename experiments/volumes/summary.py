"""By number of classes: each estimate's error and time, and how well a pairwise measure predicts VUS."""

import pandas as pd
from scipy.optimize import minimize_scalar

from experiments.harness import Tables, mean_with_interval


def summarise(tables: Tables) -> Tables:
    estimates = tables["estimates"].assign(error=lambda table: (table["value"] - table["reference"]).abs())
    errors = [
        {"K": k, "method": method, "size": size, "n_datasets": len(group)}
        | mean_with_interval(group["error"], "error_", least=0)
        | {"largest_error": group["error"].max(), "median_cpu_seconds": group["cpu_seconds"].median()}
        for (k, method, size), group in estimates.groupby(["K", "method", "size"])
    ]
    predictions = [
        {"K": k, "predictor": predictor} | _prediction(group, predictor)
        for k, group in tables["subsets"].groupby("K")
        for predictor in ("M", "auc_mu")
        if group["dataset"].nunique() > 1
    ]
    return {"summary": pd.DataFrame(errors), "prediction": pd.DataFrame(predictions)}


def _prediction(cases: pd.DataFrame, predictor: str) -> dict[str, float]:
    """The error is that of VUS = predictor ** exponent, fitted without the data set that it predicts."""
    errors = {
        dataset: (own["vus"] - own[predictor] ** _exponent(cases.drop(own.index), predictor)).abs()
        for dataset, own in cases.groupby("dataset")
    }
    return {
        "n_datasets": len(errors),
        "n_cases": len(cases),
        "spearman": cases[predictor].corr(cases["vus"], method="spearman"),
        "exponent": _exponent(cases, predictor),
        **mean_with_interval([own.mean() for own in errors.values()], "error_", least=0),
        "largest_error": max(own.max() for own in errors.values()),
    }


def _exponent(cases: pd.DataFrame, predictor: str) -> float:
    return minimize_scalar(lambda power: ((cases["vus"] - cases[predictor] ** power) ** 2).sum(), bounds=(1, 60)).x
