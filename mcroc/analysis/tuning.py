"""What a run's tuned models chose, and by which measures."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from mcroc.analysis.tables import table_of
from mcroc.errors import InputError
from mcroc.results import Term
from mcroc.strategies.registry import named_strategy

TUNING_COLUMNS = {
    **dict.fromkeys(("dataset", "model"), "str"),
    "fit": "Int64",
    **dict.fromkeys(("candidate", "criterion", "aggregate"), "str"),
    "inner_value": "float64",
    "is_chosen": "bool",
}


def tuning_table(manifest: Mapping[str, Any], datasets: Iterable[str]) -> pd.DataFrame:
    """A row for each candidate in each fit of a tuned model. Fits count from 1, through the splits, seed by seed."""
    rows = [
        {"dataset": dataset, "model": model, "fit": number, "candidate": candidate, "inner_value": value}
        | {"criterion": fit.get("criterion") or manifest["models"][model]["tune"]["strategy"]}
        | {"aggregate": fit["aggregate"], "is_chosen": candidate == fit["chosen"]}
        for dataset in datasets
        for model, entry in manifest["datasets"][dataset]["models"].items()
        for number, fit in enumerate(entry.get("tuning", ()), 1)
        for candidate, value in fit["values"].items()
    ]
    return table_of(rows, TUNING_COLUMNS)


def tuning_counts(table: pd.DataFrame) -> pd.DataFrame:
    """Of one data set's `tuning_table`, a row for each model and candidate, with its mean `inner_value`."""
    by_candidate = table.groupby(["model", "candidate", "criterion"], sort=False, as_index=False)
    counts = by_candidate.agg(n_chosen=("is_chosen", "sum"), inner_value=("inner_value", "mean"))
    return counts.assign(
        n_fits=counts["model"].map(table.groupby("model")["fit"].max()),  # a random search tries others in each
        n_candidates=counts.groupby("model")["candidate"].transform("size"),
    )


def criterion_key(tune: Mapping[str, Any]) -> str:
    """The title tells a strategy's options, such as its rate. Older runs have only the name."""
    return str(tune.get("title", tune["strategy"]))


def tuning_terms(manifest: Mapping[str, Any]) -> dict[str, Term]:
    """By `criterion_key`, each one's title and citations."""
    terms = {}
    for tune in (model["tune"] for model in manifest["models"].values() if model.get("tune")):
        name, key = tune["strategy"], criterion_key(tune)
        try:
            strategy = named_strategy(name)
            terms[key] = Term(name, tune.get("title", strategy.title), tuple(strategy.citations))
        except InputError:
            terms[key] = Term(name, key)
    return terms
