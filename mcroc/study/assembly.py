"""Join a model's fits on a data set into its out-of-fold predictions."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcroc.learners.dataset import Dataset
from mcroc.learners.fit import Fit
from mcroc.scores.predictions import Predictions
from mcroc.study.plan import DatasetPlan


def assemble(plan: DatasetPlan, dataset: Dataset, model: str, fits: Sequence[Fit]) -> Predictions:
    """`fits` run through the splits once a seed. Rows are in order of seed, of repeat, and then of the data set."""
    n_seeds = len(fits) // len(plan.splits)
    splits = plan.splits * n_seeds
    sizes = [len(split.test) for split in splits]
    rows = np.concatenate([split.test for split in splits])
    seed = np.repeat(np.arange(1, n_seeds + 1), len(rows) // n_seeds)
    repeat = np.repeat([split.repeat for split in splits], sizes)
    names = [split.label or str(split.fold or 0) for split in splits]
    are_numbers = all(re.fullmatch("0|[1-9][0-9]{0,17}", name) for name in names)
    fold = np.repeat(np.array(names, dtype=np.int64 if are_numbers else object), sizes)
    order = np.lexsort((rows, repeat, seed))
    rows = rows[order]
    return Predictions(
        dataset=plan.name,
        model=model,
        classes=dataset.classes,
        truth=dataset.truth[rows],
        scores=np.concatenate([fit.scores for fit in fits])[order],
        kind=fits[0].kind,
        case=dataset.cases[rows],
        positive=dataset.positive,
        fold=None if splits[0].fold is None else fold[order],
        repeat=repeat[order] if repeat.max() > 1 else None,
        seed=seed[order] if n_seeds > 1 else None,
        group=None if dataset.groups is None else dataset.groups[rows],
        weight=None if dataset.weights is None else dataset.weights[rows],
        subgroup=None if dataset.subgroups is None else dataset.subgroups[rows],
    )


def describe_fits(fits: Sequence[Fit], n_seeds: int) -> dict[str, Any]:
    """What a model's fits add to its entry under a data set in the manifest."""
    entry: dict[str, Any] = {"seeds": n_seeds} if n_seeds > 1 else {}
    if all(fit.tuning for fit in fits):  # a search's reused fit may have no such record
        entry["tuning"] = [fit.tuning for fit in fits]
    times = {name: [getattr(fit, name) for fit in fits] for name in ("fit_seconds", "predict_seconds")}
    if None not in times["fit_seconds"]:
        summaries = {name: {"total": sum(each), "mean": sum(each) / len(fits)} for name, each in times.items()}
        entry["timing"] = {"n_fits": len(fits), **summaries}
    return entry


def warning_notes(model: str, fits: Sequence[Fit]) -> list[str]:
    counts = Counter(message for fit in fits for message in fit.warnings)
    return [f"{model!r} warned in {n} of {len(fits)} fits: {message}" for message, n in counts.most_common(5)]
