"""Each method's errors by design and fold size, across the data sets."""

import pandas as pd

from experiments.harness import Tables, mean_with_interval

ERRORS = {
    "area_bias": "Bias of the area",
    "low_fpr_bias": "Bias of TPR, FPR < 0.05",
    "mean_distance": "Mean |TPR − true TPR|",
}


def summarise(tables: Tables) -> Tables:
    errors, keys = tables["errors"], ["design", "fold_size", "method"]
    rows = [
        {"error": error, **dict(zip(keys, case, strict=True)), **mean_with_interval(group[error])}
        for error in ERRORS
        for case, group in errors.groupby(keys, sort=False)
    ]
    distances = errors.pivot(index=["design", "fold_size", "dataset"], columns="method", values="mean_distance")
    paired = [
        {"design": design, "fold_size": size, "method": method} | mean_with_interval(group[method] - group["pooled"])
        for (design, size), group in distances.groupby(["design", "fold_size"])
        for method in ("vertical", "threshold")
    ]
    return {"summary": pd.DataFrame(rows), "distance_minus_pooled": pd.DataFrame(paired)}
