"""How far each strategy agrees with M, and how far it moves with the class mix."""

import pandas as pd
from scipy.stats import kendalltau

import mcroc
from experiments.harness import Tables, mean_with_interval
from experiments.strategies.measuring import REFERENCE, winners

ALPHA = 0.05


def summarise(tables: Tables) -> Tables:
    values = tables["values"].set_index(["dataset", "model"])
    return {
        "summary": pd.DataFrame(
            _agreement(values, tables["disputes"], name) for name in values.columns.drop(REFERENCE)
        ),
        "class_mix": pd.DataFrame(_movement(values, tables["mixes"], name) for name in values.columns),
    }


def _agreement(values: pd.DataFrame, disputes: pd.DataFrame, strategy: str) -> dict[str, object]:
    taus = [kendalltau(one[strategy], one[REFERENCE]).statistic for _, one in values.groupby("dataset")]
    pairs = mcroc.agreement(values[strategy], values[REFERENCE], within=values.index.get_level_values("dataset"))
    own = disputes[disputes["strategy"] == strategy]
    return {
        "strategy": strategy,
        **mean_with_interval(taus, "tau_"),
        "pairs_alike": pairs.agree,
        "pairs_reversed": pairs.disagree,
        "n_datasets": len(own),
        "other_winner": own["disagrees"].sum(),
        "clear_under_either": ((own["p_own"] < ALPHA) | (own["p_by_M"] < ALPHA)).sum(),
        "clear_under_both": ((own["p_own"] < ALPHA) & (own["p_by_M"] < ALPHA)).sum(),
    }


def _movement(values: pd.DataFrame, mixes: pd.DataFrame, strategy: str) -> dict[str, object]:
    shifts = _shifts(values, mixes, strategy)
    changed = [
        not set(winners(one.set_index("model")[strategy])) & set(winners(values.loc[dataset, strategy]))
        for (dataset, _), one in mixes.groupby(["dataset", "mix"])
    ]
    return {
        "strategy": strategy,
        **mean_with_interval(shifts.groupby("dataset").mean(), "shift_", least=0),
        "largest_shift": shifts.max(),
        "n_mixes": len(changed),
        "winner_changes": sum(changed),
    }


def _shifts(values: pd.DataFrame, mixes: pd.DataFrame, strategy: str) -> pd.Series:
    """The absolute change of each model's value under each mix, indexed by data set and model."""
    mixed = mixes.set_index(["dataset", "model"])[strategy]
    return (mixed - values.loc[mixed.index, strategy].to_numpy()).abs()
