"""What is timed: each piece of work, its data, and how each contender does it.

A contender takes the data and returns the call to time, so that imports and conversions to a peer's own
containers stay outside the clock. The call returns numbers on which all contenders must agree.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

Data = dict[str, Any]
Contender = Callable[[Data], Callable[[], Any]]

LOOP_RESAMPLES = 20  # a scikit-learn loop is timed on this many, and scaled up


@dataclass(frozen=True)
class Work:
    """`target` is the least ratio of the fastest peer's time to mcroc's; `most` is the largest ratio of mcroc's
    time to its time on the work `relative_to`.
    """

    title: str
    rows: int
    make: Callable[[int], Data]
    ours: Contender
    peers: Mapping[str, Contender] = field(default_factory=dict)
    target: float | None = None
    tolerance: float = 1e-9
    peer_scale: float = 1
    relative_to: str | None = None
    most: float | None = None


def two_classes(rows: int, variant: str = "plain") -> Data:
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    data = {"y_true": y, "y_score": 1 / (1 + np.exp(0.5 - y - rng.normal(size=rows)))}
    changes: dict[str, Callable[[], Data]] = {
        "plain": dict,
        "tied": lambda: {"y_score": data["y_score"].round(2)},
        "float32": lambda: {"y_score": data["y_score"].astype(np.float32)},
        "weighted": lambda: {"sample_weight": rng.lognormal(size=rows)},
        "text": lambda: {"y_true": np.array(["healthy", "ill"])[y], "pos_label": "ill"},
    }
    return data | changes[variant]()


def many_classes(rows: int, n_classes: int) -> Data:
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(rows) % n_classes)
    odds = rng.normal(size=(rows, n_classes))
    odds[np.arange(rows), y] += 1
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=1, keepdims=True)
    return {"y_true": y, "y_score": odds}


def our_auc(data: Data, strategy: str = "hand_till") -> Callable[[], Any]:
    from mcroc import auc

    return partial(auc, strategy=strategy, **data)


def our_interval(data: Data, answer: tuple[str, ...], n_resamples: int = 2000) -> Callable[[], Any]:
    from mcroc import interval

    def call() -> list[float]:
        result = interval(**data, method="bootstrap", n_resamples=n_resamples)
        return [getattr(result, name) for name in answer]

    return call


def our_band(data: Data) -> Callable[[], Any]:
    from mcroc import band

    def call() -> list[float]:
        result = band(**data, kind="simultaneous", n_resamples=4000)
        return [result.auc, np.interp(0.5, result.fpr, result.low), np.interp(0.5, result.fpr, result.high)]

    return call


def scors_auc(data: Data) -> Callable[[], Any]:
    import scors

    return partial(scors.roc_auc, data["y_true"].astype(np.uint8), data["y_score"])


def rapidstats_auc(data: Data) -> Callable[[], Any]:
    import polars as pl
    from rapidstats.metrics import roc_auc

    return partial(roc_auc, pl.Series(data["y_true"].astype(bool)), pl.Series(data["y_score"]))


def polars_ds_auc(data: Data) -> Callable[[], Any]:
    import polars as pl
    import polars_ds

    table = pl.DataFrame({"y": data["y_true"].astype(np.uint32), "score": data["y_score"]})
    return lambda: table.select(polars_ds.query_roc_auc("y", "score")).item()


def scikit_learn_m(data: Data) -> Callable[[], Any]:
    from sklearn.metrics import roc_auc_score

    return partial(roc_auc_score, **data, multi_class="ovo")


def scikit_learn_loop(data: Data) -> Callable[[], Any]:
    from sklearn.metrics import roc_auc_score

    y, scores = data["y_true"], data["y_score"]

    def call() -> float:
        resamples = np.random.default_rng(0).integers(len(y), size=(LOOP_RESAMPLES, len(y)))
        return float(np.mean([roc_auc_score(y[rows], scores[rows], multi_class="ovo") for rows in resamples]))

    return call


def rapidstats_interval(data: Data) -> Callable[[], Any]:
    import polars as pl
    from rapidstats import Bootstrap

    y, scores = pl.Series(data["y_true"].astype(bool)), pl.Series(data["y_score"])
    return lambda: list(Bootstrap(iterations=2000, seed=0).roc_auc(y, scores))


def rocci_band(data: Data) -> Callable[[], Any]:
    from rocci import roc_band

    def call() -> list[float]:
        result = roc_band(**data, n_boot=4000, random_state=0)
        return [result.auc, np.interp(0.5, result.fpr, result.lower), np.interp(0.5, result.fpr, result.upper)]

    return call


def enumerated_vus(data: Data) -> Callable[[], Any]:
    def call() -> float:
        x, y, z = (-np.log(data["y_score"][data["y_true"] == k]) for k in range(3))
        true, *wrong = (x[:, None, None, i] + y[:, None, j] + z[:, k] for i, j, k in permutations(range(3)))
        right = np.ones(true.shape, bool)
        for total in wrong:
            right &= true < total
        return float(right.mean())

    return call


def _variant(name: str, most: float) -> Work:
    make = partial(two_classes, variant=name)
    return Work(f"AUC, 10,000,000 rows, {name}", 10**7, make, our_auc, relative_to="auc", most=most)


_TEN, _HUNDRED, _THREE = (partial(many_classes, n_classes=n) for n in (10, 100, 3))
_M_PEERS, _VUS = {"scikit-learn": scikit_learn_m}, partial(our_auc, strategy="vus")
_AUC_INTERVAL = partial(our_interval, answer=("low", "estimate", "high"))

WORKS = {
    "auc": Work(
        "AUC, 10,000,000 rows",
        10**7,
        two_classes,
        our_auc,
        {"scors": scors_auc, "rapidstats": rapidstats_auc, "polars-ds": polars_ds_auc},
        target=6,
        relative_to="auc_tenth",
        most=13,
    ),
    "auc_small": Work("AUC, 1,000 rows, per call", 1000, two_classes, our_auc, {"scors": scors_auc}, target=1),
    "m": Work("Hand-Till M, 1,000,000 × 10", 10**6, _TEN, our_auc, _M_PEERS, 25, relative_to="m_tenth", most=13),
    "m_wide": Work("Hand-Till M, 50,000 × 100", 50_000, _HUNDRED, our_auc, _M_PEERS, target=100),
    "auc_interval": Work(
        "Bootstrap interval of AUC, 10,000 rows, 2,000 resamples",
        10_000,
        two_classes,
        _AUC_INTERVAL,
        {"rapidstats": rapidstats_interval},
        target=40,
        tolerance=0.002,
    ),
    "m_interval": Work(
        "Bootstrap interval of M, 10,000 × 10, 2,000 resamples",
        10_000,
        _TEN,
        partial(our_interval, answer=("estimate",)),
        {"scikit-learn loop": scikit_learn_loop},
        target=1200,
        tolerance=0.002,
        peer_scale=2000 / LOOP_RESAMPLES,
    ),
    "band": Work(
        "Simultaneous band, 10,000 rows, 4,000 resamples",
        10_000,
        two_classes,
        our_band,
        {"rocci": rocci_band},
        target=1.5,
        tolerance=0.01,
    ),
    "vus": Work("Exact VUS, 3 × 300 rows", 900, _THREE, _VUS, {"NumPy enumeration": enumerated_vus}, target=100),
    "auc_tenth": Work("AUC, 1,000,000 rows", 10**6, two_classes, our_auc),
    "m_tenth": Work("Hand-Till M, 100,000 × 10", 10**5, _TEN, our_auc),
    "vus_tenth": Work("Exact VUS, 3 × 500 rows", 1500, _THREE, _VUS),
    # n² log n, from 500 to 5,000 rows a class
    "vus_large": Work("Exact VUS, 3 × 5,000 rows", 15_000, _THREE, _VUS, relative_to="vus_tenth", most=137),
    "many_resamples": Work(
        "Bootstrap interval of AUC, 10,000 rows, 200,000 resamples",
        10_000,
        two_classes,
        partial(_AUC_INTERVAL, n_resamples=200_000),
    ),
    "tied": _variant("tied", 4),
    "float32": _variant("float32", 4),
    "text": _variant("text", 4),
    "weighted": _variant("weighted", 10),
}
