"""On subsets of 3 to 10 classes: the error and time of estimates of VUS, and VUS beside M and AUC-mu."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import mcroc
from experiments.harness import Config, Predicted, Tables

CLASS_COUNTS = range(3, 11)
MOST_ROWS_A_CLASS = 100
TUPLES = (1_000, 10_000, 100_000)
REFERENCE_TUPLES = 1_000_000
MOST_RULES = (100, 1_000, 20_000)
LOG_WEIGHT_RANGES = (2, 7)
N_SUBSETS = 3

Sample = tuple[np.ndarray, np.ndarray]
Estimator = Callable[[], float]


def measure(predicted: Predicted, config: Config, tiny: bool) -> Tables:
    rng = np.random.default_rng(config["seed"])
    estimates, subsets = [], []
    for (dataset, models), k in product(predicted.items(), CLASS_COUNTS[:2] if tiny else CLASS_COUNTS):
        classes = np.arange(len(models["logistic"].classes))
        if k > len(classes):
            continue
        case = {"dataset": dataset, "K": k}
        sample = subset(models["logistic"], rng.choice(classes, k, replace=False), rng)
        estimates += [case | row for row in _estimates(sample, rng, tiny)]
        for chosen in sorted({tuple(np.sort(rng.choice(classes, k, replace=False))) for _ in range(N_SUBSETS)}):
            for model, one in models.items():
                subsets.append(case | {"model": model} | _values(subset(one, np.array(chosen), rng), rng))
    return {"estimates": pd.DataFrame(estimates), "subsets": pd.DataFrame(subsets)}


def subset(one: mcroc.Predictions, classes: np.ndarray, rng: np.random.Generator) -> Sample:
    """Some rows of these classes, with their probabilities given that the class is one of them."""
    rows = [rng.permutation(np.flatnonzero(one.truth == code))[:MOST_ROWS_A_CLASS] for code in classes]
    scores = np.maximum(one.scores[np.ix_(np.concatenate(rows), classes)], 1e-300)  # a row may have none for them
    return np.repeat(np.arange(len(classes)), list(map(len, rows))), scores / scores.sum(axis=1, keepdims=True)


def _values(sample: Sample, rng: np.random.Generator) -> dict[str, float]:
    strategies: dict[str, Any] = {"M": "hand_till", "auc_mu": "auc_mu", "vus": mcroc.Vus(n_tuples=TUPLES[1])}
    return {name: mcroc.auc(*sample, strategy, rng=rng) for name, strategy in strategies.items()}


def _estimates(sample: Sample, rng: np.random.Generator, tiny: bool) -> Iterator[dict[str, Any]]:
    reference = mcroc.auc(*sample, mcroc.Vus(n_tuples=TUPLES[1] if tiny else REFERENCE_TUPLES), rng=rng)
    estimators = list(_estimators(sample, rng, 2 if tiny else 3))
    for method, estimator in {method: estimator for method, _, estimator in reversed(estimators)}.items():
        if method != "exact":
            estimator()  # the cheapest of its kind, so that loading compiled code is not timed
    for method, size, estimator in estimators:
        start = time.process_time()
        value = estimator()
        seconds = round(time.process_time() - start, 6)
        yield {"method": method, "size": size, "reference": reference, "value": value, "cpu_seconds": seconds}


def _estimators(sample: Sample, rng: np.random.Generator, n_sizes: int) -> Iterator[tuple[str, int, Estimator]]:
    """Each method at rising sizes: tuples drawn, or rules swept."""
    n_free = sample[1].shape[1] - 1
    if n_free == 2:
        yield "exact", 0, partial(mcroc.auc, *sample, mcroc.Vus(method="exact"))
    for n_tuples in TUPLES[:n_sizes]:
        sampled = mcroc.Vus(method="monte_carlo", n_tuples=n_tuples)
        yield "Monte Carlo", n_tuples, partial(mcroc.auc, *sample, sampled, rng=rng)
    # An odd number of steps holds the weight 1, and one step is the plain argmax.
    step_counts = sorted({(int(rules ** (1 / n_free) + 1e-9) - 1) // 2 * 2 + 1 for rules in MOST_RULES[:n_sizes]})
    for reach, steps in product(LOG_WEIGHT_RANGES, step_counts):
        weights = np.exp(np.linspace(-reach, reach, steps)) if steps > 1 else np.ones(1)
        yield f"weights, |ln w| ≤ {reach}", steps**n_free, partial(_swept, sample, weights, rng)


def _swept(sample: Sample, weights: np.ndarray, rng: np.random.Generator) -> float:
    return mcroc.operating_weight_vus(*sample, steps=weights, rng=rng).value
