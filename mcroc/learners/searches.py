"""What a fitted `GridSearchCV`, or one of its kin, chose."""

import math
from collections.abc import Mapping
from typing import Any

from sklearn.pipeline import Pipeline


def search_outcome(estimator: Any) -> dict[str, Any]:
    """As `Fit.tuning`. It is empty unless the model, or the last step of its pipeline, is a search."""
    if isinstance(estimator, Pipeline):
        return search_outcome(estimator[-1])
    results = getattr(estimator, "cv_results_", None)
    if not (isinstance(results, Mapping) and "params" in results and hasattr(estimator, "best_params_")):
        return {}
    names = (getattr(estimator, "scoring", None), getattr(estimator, "refit", None), "score")
    criterion = next(name for name in names if isinstance(name, str))
    # A candidate may have failed, and a function as `refit` chooses by no one metric.
    means = results.get(f"mean_test_{criterion}", results.get("mean_test_score", [math.nan] * len(results["params"])))
    values = [float(mean) if math.isfinite(mean) else None for mean in means]
    return {
        "chosen": _setting(estimator.best_params_),
        "criterion": criterion,
        "aggregate": "fold_mean",
        "values": dict(zip(map(_setting, results["params"]), values, strict=True)),
    }


def _setting(params: Mapping[str, Any]) -> str:
    text = ", ".join(f"{name}={getattr(value, '__name__', value)}" for name, value in params.items())
    return " ".join(text.split())
