"""Seeded labels and scores, in the forms in which users have them."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Sample(NamedTuple):
    """Two models' scores for the same rows, and the keywords that go with them. `b` is a function, as few need it."""

    y: Any
    a: Any
    b: Callable[[], Any]
    shared: dict[str, Any]


def scores(y: np.ndarray, n_classes: int, seed: int, *, marker: bool = False) -> np.ndarray:
    """Probabilities, which for two classes are one column; or one marker that rises with the class."""
    rng = np.random.default_rng([1, seed])
    if marker or n_classes == 2:
        return 1 / (1 + np.exp((n_classes - 1) / 2 - y - rng.normal(size=len(y))))
    odds = rng.normal(size=(len(y), n_classes))
    odds[np.arange(len(y)), y] += 1
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def sample(n_rows: int, n_classes: int = 2, form: str = "", *, marker: bool = False) -> Sample:
    rng = np.random.default_rng(0)
    y = rng.permutation(n_rows // 5).repeat(5) % n_classes if form == "seeds" else rng.permutation(n_rows) % n_classes

    def model(seed: int) -> Any:
        values = scores(y, n_classes, seed, marker=marker)
        if form == "pandas":
            return pd.Series(values) if values.ndim == 1 else pd.DataFrame(values).add_prefix("c")
        return values.round(2) if form == "tied" else values.astype(np.float32) if form == "float32" else values

    truth: Any = y
    shared: dict[str, Any] = {}
    if form in ("text", "pandas"):
        truth = np.char.add("c", np.arange(n_classes).astype(str))[y]
        truth, shared = pd.Series(truth) if form == "pandas" else truth, {"pos_label": "c1"} if n_classes == 2 else {}
    elif form == "weighted":
        shared = {"sample_weight": rng.lognormal(size=n_rows)}
    elif form in ("groups", "folds"):
        shared = {form: rng.permutation(n_rows) % (n_rows // 4 if form == "groups" else 5)}
    elif form == "seeds":
        shared = {"seeds": np.arange(n_rows) % 5, "ids": np.arange(n_rows) // 5}
    return Sample(truth, model(0), cache(partial(model, 1)), shared)


def features(n_rows: int, n_classes: int = 3) -> tuple[np.ndarray, np.ndarray]:
    """Ten features, of which each class shifts one."""
    y = np.random.default_rng(0).permutation(n_rows) % n_classes
    return np.random.default_rng(1).normal(size=(n_rows, 10)) + np.eye(10)[y], y
