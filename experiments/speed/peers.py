"""How other libraries do the same work. Each returns the numbers on which it must agree with mcroc."""

import os
from importlib import import_module
from itertools import permutations
from typing import Any

import numpy as np
from sklearn import metrics

from experiments.speed.samples import Sample
from experiments.speed.work import Peer

LOOP_RESAMPLES = 20  # a scikit-learn loop is timed on this many, and scaled up

# With the usual 2 MB a thread, rapidstats' bootstrap often overflows its stack.
os.environ.setdefault("RUST_MIN_STACK", str(128 << 20))


def scikit_learn(name: str, *, on_labels: bool = False, **options: Any) -> dict[str, Peer]:
    """A function of `sklearn.metrics`, on the scores or on the labels that they predict."""

    def call(data: Sample) -> Any:
        return getattr(metrics, name)(data.y, data.a.argmax(axis=1) if on_labels else data.a, **options, **data.shared)

    return {"scikit-learn": Peer(call)}


def _as_series(data: Sample) -> tuple[Any, Any]:
    import polars as pl

    return pl.Series("y", data.y.astype(bool)), pl.Series("score", data.a)


def in_rust(name: str) -> dict[str, Peer]:
    """The function of this name in scors and in rapidstats."""
    return {
        "scors": Peer(lambda pair: getattr(import_module("scors"), name)(*pair), lambda d: (d.y.astype(np.uint8), d.a)),
        "rapidstats": Peer(lambda pair: getattr(import_module("rapidstats.metrics"), name)(*pair), _as_series),
    }


def _polars_ds_auc(table: Any) -> float:
    import polars_ds

    return table.select(polars_ds.query_roc_auc("y", "score")).item()


def _as_table(data: Sample) -> Any:
    import polars as pl

    return pl.DataFrame({"y": data.y.astype(np.uint32), "score": data.a})


def _scikit_learn_loop(data: Sample) -> float:
    resamples = np.random.default_rng(0).integers(len(data.y), size=(LOOP_RESAMPLES, len(data.y)))
    return float(np.mean([metrics.roc_auc_score(data.y[rows], data.a[rows], multi_class="ovo") for rows in resamples]))


def _rapidstats_interval(pair: tuple[Any, Any]) -> list[float]:
    from rapidstats import Bootstrap

    return list(Bootstrap(iterations=2000, seed=0).roc_auc(*pair))


def _rocci_band(data: Sample) -> list[float]:
    from rocci import roc_band

    result = roc_band(data.y, data.a, n_boot=4000, random_state=0)
    return [result.auc, np.interp(0.5, result.fpr, result.lower), np.interp(0.5, result.fpr, result.upper)]


def _enumerated_vus(data: Sample) -> float:
    x, y, z = (-np.log(data.a[data.y == k]) for k in range(3))
    true, *wrong = (x[:, None, None, i] + y[:, None, j] + z[:, k] for i, j, k in permutations(range(3)))
    right = np.ones(true.shape, bool)
    for total in wrong:
        right &= true < total
    return float(right.mean())


def _equal_error_rate(data: Sample) -> float:
    fpr, fnr, _ = metrics.det_curve(data.y, data.a)
    return float(np.interp(0, fnr - fpr, fpr))


AUC = in_rust("roc_auc") | {"polars-ds": Peer(_polars_ds_auc, _as_table)}
AUC_INTERVAL = {"rapidstats": Peer(_rapidstats_interval, _as_series)}
M_INTERVAL = {"scikit-learn loop": Peer(_scikit_learn_loop, scale=2000 / LOOP_RESAMPLES)}
BAND = {"rocci": Peer(_rocci_band)}
VUS = {"NumPy enumeration": Peer(_enumerated_vus)}
ROC = {"scikit-learn": Peer(lambda d: metrics.auc(*metrics.roc_curve(d.y, d.a, drop_intermediate=False)[:2]))}
DET = {"scikit-learn": Peer(_equal_error_rate)}
CONFUSION = {"scikit-learn": Peer(lambda d: metrics.confusion_matrix(d.y, d.a >= 0.5))}
