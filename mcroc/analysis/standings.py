"""Who leads on a data set, and who is not significantly behind: read from the results and comparisons."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mcroc.inference.ranks import without_rounding_error

Standing = Literal["", "best", "level", "untested"]
Outcome = Literal["control", "better", "worse", "level", "untested"]

_SIDES = (
    ("model_a", "model_b"),
    ("estimate_a", "estimate_b"),
    ("p_a_non_inferior", "p_b_non_inferior"),
    ("p_a_non_inferior_holm", "p_b_non_inferior_holm"),
)


def overall(table: pd.DataFrame) -> pd.DataFrame:
    """The results or comparisons that are about all rows together, and not about one subgroup."""
    return table[table["subgroup"] == ""]


def leading(results: pd.DataFrame) -> pd.DataFrame:
    """The rows that reports lead with: all subgroups together, as the mean over folds or on the one test set."""
    return overall(results[results["aggregate"] != "pooled"])


def pooled_apart(results: pd.DataFrame) -> pd.DataFrame:
    """One data set's rows of pooled folds; none if they only repeat the means, as with one fold in each repeat."""
    results = overall(results)
    pooled, means = (results[results["aggregate"] == kind] for kind in ("pooled", "fold_mean"))
    ours, theirs = (rows.set_index(["model", "strategy"])[["estimate", "low", "high"]] for rows in (pooled, means))
    is_repeat = np.allclose(ours, theirs.reindex(ours.index), rtol=0, atol=1e-9, equal_nan=True)
    return pooled.iloc[:0] if is_repeat else pooled


def rankable(results: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a value: not a gap, a bound, or a marker that may be read from the wrong end."""
    return results[_is_rankable(results)]


def _is_rankable(rows: pd.DataFrame) -> NDArray[np.bool_]:
    estimate, is_bound, is_undirected = (rows[name].to_numpy() for name in ("estimate", "is_bound", "lacks_direction"))
    return np.asarray(~(np.isnan(estimate) | is_bound | is_undirected))


def best_first(rows: pd.DataFrame) -> pd.DataFrame:
    """The rankable rows, from the best estimate to the worst; ties keep their order."""
    kept = np.flatnonzero(_is_rankable(rows))
    return rows.take(kept[np.argsort(-without_rounding_error(merit(rows)[kept]), kind="stable")])


def in_order_of_merit(results: pd.DataFrame, lead: str) -> list[str]:
    """The models of one data set and subgroup, by the `lead` strategy, or by the next that gives them a value."""
    rows = results[results["aggregate"] != "pooled"]
    ranked = (best_first(rows[rows["strategy"] == name]) for name in dict.fromkeys([lead, *rows["strategy"].unique()]))
    return list(dict.fromkeys(model for own in ranked for model in own["model"]))


def merit(rows: pd.DataFrame) -> NDArray[np.float64]:
    """The estimates, with the sign that makes a higher one better."""
    return np.where(rows["greater_is_better"].to_numpy(), 1.0, -1.0) * rows["estimate"].to_numpy(float)


def n_tests_with(comparisons: pd.DataFrame, a: Any) -> int:
    """How many tests Holm's correction is over, for result row `a`."""
    return int(_in_family(comparisons, a).sum())


def _in_family(comparisons: pd.DataFrame, a: Any) -> NDArray[np.bool_]:
    keys = ["dataset", "strategy", "aggregate", "subgroup"]
    return np.asarray(np.logical_and.reduce([comparisons[key].array == getattr(a, key) for key in keys]))


def tests_against(comparisons: pd.DataFrame, a: Any) -> dict[str, dict[str, Any]]:
    """By the other model's name, the tests of result row `a` minus it, whichever way round they are stored."""
    has_model = np.logical_or.reduce([comparisons[key].array == a.model for key in ("model_a", "model_b")])
    own, tests = comparisons[_in_family(comparisons, a) & has_model], {}
    for row in (dict(zip(own.columns, values, strict=True)) for values in own.to_numpy(object).tolist()):
        if row["model_a"] == a.model:
            tests[row["model_b"]] = row
        else:
            turned = {"difference": -row["difference"], "low": -row["high"], "high": -row["low"]}
            swapped = {mine: row[theirs] for pair in _SIDES for mine, theirs in (pair, pair[::-1])}
            tests[row["model_a"]] = {**row, **turned, **swapped}
    return tests


def control_of(rows: pd.DataFrame, comparisons: pd.DataFrame) -> str | None:
    """The control of the data set that these results are about, whether or not it is among them."""
    if not (is_control := comparisons["a_is_control"].to_numpy()).any():
        return None
    return next(iter(comparisons["model_a"][is_control & comparisons["dataset"].isin(rows["dataset"].unique())]), None)


def subject_of(rows: pd.DataFrame, comparisons: pd.DataFrame) -> Any:
    """Of one data set's rows of one strategy, the one that the others are set against: the control, else the best."""
    control = control_of(rows, comparisons)
    return next((row for row in best_first(rows).itertuples() if control in (None, row.model)), None)


def against_control(rows: pd.DataFrame, comparisons: pd.DataFrame) -> dict[str, Outcome]:
    """For one data set's rows of one strategy: how each model does against the control. Empty without a control."""
    if (control := control_of(rows, comparisons)) is None:
        return {}
    subject = subject_of(rows, comparisons)
    tests = {} if subject is None else tests_against(comparisons, subject)
    return {
        row.model: "control" if row.model == control else _outcome(row, tests.get(row.model))
        for row in best_first(rows).itertuples()
    }


def _outcome(row: Any, test: Mapping[str, Any] | None) -> Outcome:
    """How a result row does in a test that has it as `model_b`."""
    if test is None or np.isnan(test["p_holm"]):
        return "untested"
    if test["p_holm"] >= 1 - row.confidence_level:
        return "level"
    # On the cases that the two share, the lead may be the other way round than between their estimates.
    return "worse" if (test["difference"] > 0) == row.greater_is_better else "better"


def standings(rows: pd.DataFrame, comparisons: pd.DataFrame) -> dict[str, Standing]:
    """For one data set's rows of one strategy: the best, those not significantly worse, and those with no test.

    With a control, the tests are not against the best, so only that one is marked.
    """
    ranked = list(best_first(rows).itertuples())
    if len(ranked) < 2:
        return {}
    values = without_rounding_error(np.array([row.estimate for row in ranked]))
    tests, has_control = tests_against(comparisons, ranked[0]), control_of(rows, comparisons) is not None
    found: dict[str, Standing] = {}
    for row, value in zip(ranked, values, strict=True):
        if value == values[0]:
            found[row.model] = "best"
        elif has_control or (outcome := _outcome(row, tests.get(row.model))) == "worse":
            found[row.model] = ""
        else:
            found[row.model] = "untested" if outcome == "untested" else "level"
    return found


def without_repeats(results: pd.DataFrame, lead: str, n_classes: int) -> pd.DataFrame:
    """One data set's overall rows. With two classes most strategies are the same AUC, which is then shown once."""
    results = overall(results)
    if n_classes > 2:
        return results
    kept: list[tuple[str, Any]] = []
    for name, rows in sorted(results.groupby("strategy", sort=False), key=lambda group: group[0] != lead):
        values = rows["estimate"].to_numpy()
        if not any(np.allclose(values, other, rtol=0, atol=1e-9, equal_nan=True) for _, other in kept):
            kept.append((name, values))
    return results[results["strategy"].isin(dict(kept))]
