"""Every model under every strategy: as the data are, and with the classes reweighted."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import mcroc
from experiments.harness import Config, Predicted, Tables

REFERENCE = "hand_till"
N_MIXES = 4
THINNED_WEIGHT = 0.1

Models = dict[str, mcroc.Predictions]


def measure(predicted: Predicted, config: Config, tiny: bool) -> Tables:
    strategies = dict(map(_strategy, config["strategies"]))
    seed, rng = config["seed"], np.random.default_rng(config["seed"])
    values, disputes, mixes = [], [], []
    for dataset, models in predicted.items():
        first = next(iter(models.values()))
        table = _values(models, strategies, None, seed)
        values.append(table.reset_index().assign(dataset=dataset))
        disputes += [{"dataset": dataset} | row for row in _disputes(table, models, strategies, seed)]
        for mix in range(1 if tiny else N_MIXES):
            # Weights change the mix and nothing else; dropping rows would add sampling noise.
            is_thinned = rng.permutation(len(first.classes)) < len(first.classes) // 2
            weights = np.where(is_thinned, THINNED_WEIGHT, 1)[first.truth]
            mixes.append(_values(models, strategies, weights, seed).reset_index().assign(dataset=dataset, mix=mix))
    return {
        "values": pd.concat(values)[["dataset", "model", *strategies]],
        "disputes": pd.DataFrame(disputes),
        "mixes": pd.concat(mixes)[["dataset", "mix", "model", *strategies]],
    }


def winners(values: pd.Series) -> list[str]:
    """The models that tie for first place."""
    return list(values.index[values >= values.max() - 1e-9])


def _strategy(choice: str | dict[str, Any]) -> tuple[str, Any]:
    return (choice, choice) if isinstance(choice, str) else (choice["use"], mcroc.Vus(**choice["params"]))


def _values(models: Models, strategies: dict[str, Any], weights: np.ndarray | None, seed: int) -> pd.DataFrame:
    mix: dict[str, Any] = {"sample_weight": weights}
    rows = {
        model: {
            name: mcroc.auc(one.y_true, one.scores, strategy, rng=seed, **one.keywords | mix)
            for name, strategy in strategies.items()
        }
        for model, one in models.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")


def _disputes(table: pd.DataFrame, models: Models, strategies: dict[str, Any], seed: int) -> Iterator[dict[str, Any]]:
    """Where a strategy shares no winner with M, test the two winners against each other under both."""
    by_reference = winners(table[REFERENCE])
    for name in table.columns.drop(REFERENCE):
        own = winners(table[name])
        row: dict[str, Any] = {"strategy": name, "winner": " ".join(own), "winner_by_M": " ".join(by_reference)}
        row |= {"disagrees": not set(own) & set(by_reference), "p_own": np.nan, "p_by_M": np.nan}
        if row["disagrees"]:
            a, b = models[own[0]], models[by_reference[0]]
            for column, judge in (("p_own", name), ("p_by_M", REFERENCE)):
                test = mcroc.compare(a.y_true, a.scores, b.scores, strategies[judge], rng=seed, **a.keywords)
                row[column] = test.p_value
        yield row
