"""The public calls on labels and scores. An entry's name is the call's, with any variant after a slash."""

from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from sklearn import metrics

import mcroc
from experiments.speed import peers
from experiments.speed.peers import scikit_learn
from experiments.speed.samples import Sample, sample
from experiments.speed.work import Peer, Work, up_to
from mcroc.decisions.simplex import cell_corners

MILLION = 10**6
CALLS: dict[str, Work] = {}


def add(name: str, n_rows: int, n_classes: int = 2, models: str = "one", form: str = "", **options: Any) -> None:
    """`models` is "one", "two" or "named", with " marker" for ordered classes. `options` go to the call."""

    def ours(data: Sample) -> Any:
        scores = [data.a] if models.startswith("one") else [data.a, data.b()]
        given = [dict(zip("ab", scores, strict=True))] if models == "named" else scores
        return getattr(mcroc, name.partition("/")[0])(data.y, *given, **options, **data.shared)

    def make(size: int) -> Sample:
        data = sample(size, n_classes, form, marker=models.endswith("marker"))
        if not models.startswith("one"):
            data.b()
        return data

    CALLS[name] = Work("{:,} rows" if n_classes == 2 else f"{{:,}} × {n_classes}", up_to(n_rows), make, ours)


def beside(others: dict[str, Peer], answer: Any = float, **changes: Any) -> None:
    """Give the entry that was added last its peers."""
    name = next(reversed(CALLS))
    CALLS[name] = replace(CALLS[name], peers=others, answer=answer if others else None, **changes)


def _tuned_at_each_point(data: Sample) -> list[Any]:
    models = {"a": data.a, "b": data.b()}
    points = cell_corners(3, 8).mean(axis=1)
    return [mcroc.decide(data.y, models, priors=point, cross_fit=False).to_frame()["cost"] for point in points]


_ovr_auc = partial(scikit_learn, "roc_auc_score", multi_class="ovr")
_ovo_auc = scikit_learn("roc_auc_score", multi_class="ovo")

add("auc", 10 * MILLION)
beside(peers.AUC)
for form in ("tied", "float32", "text", "pandas", "weighted", "folds"):
    add(f"auc/{form}", 10 * MILLION, form=form)
add("auc/average_precision", 10 * MILLION, strategy="average_precision")
beside(peers.in_rust("average_precision"))
add("auc/hand_till", MILLION, 10)
beside(_ovo_auc)
add("auc/100_classes", 50_000, 100)
beside(_ovo_auc, sizes=(50_000,))
add("auc/vus", 900, 3, strategy="vus")
beside(peers.VUS, sizes=(90, 900), growth=None)
add("auc/vus_large", 15_000, 3, strategy="vus")
beside({}, growth=137)  # n² log n
add("auc/vus_sampled", MILLION, 10, strategy="vus")
add("auc/mossman", MILLION, 3, strategy="mossman")
add("auc/partial", MILLION, 10, strategy=mcroc.Partial(fpr=(0, 0.2)))
add("auc/ecoc", 200_000, 10, strategy="ecoc")
for strategy in ("pairwise", "auc_mu", "pdi", "ordered_vus", "tpr_at_fpr", "fpr_at_tpr"):
    add(f"auc/{strategy}", MILLION, 10, strategy=strategy)
for strategy, peer in {
    "ova": _ovr_auc(),
    "ova_weighted": _ovr_auc(average="weighted"),
    "ova_micro": _ovr_auc(average="micro"),
    "accuracy": scikit_learn("accuracy_score", on_labels=True),
    "balanced_accuracy": scikit_learn("balanced_accuracy_score", on_labels=True),
    "macro_f1": scikit_learn("f1_score", on_labels=True, average="macro"),
    "log_loss": scikit_learn("log_loss"),
    "brier": {},
}.items():
    add(f"auc/{strategy}", MILLION, 10, strategy=strategy)
    beside(peer)
add("auc/function", MILLION, strategy=mcroc.FunctionMeasure(metrics.brier_score_loss))
beside(scikit_learn("brier_score_loss"))
add("evaluate", MILLION, 10)

add("roc", MILLION)
beside(peers.ROC, attrgetter("auc"))
add("partial_auc", MILLION, fpr=(0, 0.2), mcclish=True)
beside(scikit_learn("roc_auc_score", max_fpr=0.2))
add("confusion", MILLION, threshold=0.5)
beside(peers.CONFUSION, attrgetter("tn", "fp", "fn", "tp"))
add("det", MILLION)
beside(peers.DET, attrgetter("equal_error_rate"))
add("binormal", MILLION)
add("probabilistic_auc", MILLION)

add("interval", MILLION, 10)
for form in ("weighted", "groups", "folds"):
    add(f"interval/{form}", MILLION, 10, form=form)
add("interval/bootstrap", 10_000, method="bootstrap")
beside(peers.AUC_INTERVAL, attrgetter("low", "estimate", "high"), tolerance=0.002)
add("interval/bootstrap_m", 10_000, 10, method="bootstrap")
beside(peers.M_INTERVAL, attrgetter("estimate"), tolerance=0.002, sizes=(10_000,))
add("interval/200000_resamples", 10_000, method="bootstrap", n_resamples=200_000)
add("part_intervals", MILLION, 10)
add("compare", MILLION, 10, "two")
add("compare_parts", MILLION, 10, "two")
add("compare_models", MILLION, 10, "named")
add("comparison_power", MILLION, 2, "two", n_cases=1000)
add("compare_curves", 20_000, 2, "two")

add("band", MILLION, 10, strategy="ova")
beside(_ovr_auc(), attrgetter("auc"))
add("band/hand_till", MILLION, 10)
add("band/seeds", MILLION, 10, form="seeds", strategy="ova")
add("band/simultaneous", 10_000, kind="simultaneous", n_resamples=4000)
beside(peers.BAND, lambda band: [band.auc, *np.ravel(band.edges_at([0.5]))], tolerance=0.01)
add("band/threshold", 200_000, 10, strategy="ova", averaging="threshold")
add("difference_band", MILLION, 2, "two")
add("sensitivity_at", MILLION, specificity=0.9)
add("specificity_at", MILLION, sensitivity=0.9)
for name in ("precision_recall", "calibration", "net_benefit"):
    add(name, MILLION)

for name in ("operating_point", "cost_curve", "h_measure"):
    add(name, MILLION)
add("diagnostic_table", MILLION, threshold=0.5)
add("compare_rules", MILLION, 2, "two", threshold=0.5)
add("lc_index", MILLION, 2, "two", cost_ratio=(2, 5, 10))
add("superiority", MILLION, 2, "named")
add("error_rates", MILLION, 3, "named")
add("decide", 200_000, 3, "named")
add("decide/100_classes", 5000, 100, "named")
beside({}, sizes=(5000,))
add("best_model_map", 20_000, 3, "named")
add("best_model_map/100_classes", 5000, 100, "named")
beside({}, sizes=(5000,))
add("best_model_map/apparent", 10_000, 3, "named", resolution=8, cross_fit=False)
beside({"`decide` at each point": Peer(_tuned_at_each_point)}, attrgetter("costs"), tolerance=0.003, sizes=(10_000,))

add("roc_surface", 200_000, 3)
add("operating_weight_vus", 200_000, 3)
for name in ("ordered_vus", "ordered_cutoffs", "ordered_roc"):
    add(name, MILLION, 3, "one marker")
add("compare_ordered", MILLION, 3, "two marker")
