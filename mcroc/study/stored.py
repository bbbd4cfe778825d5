"""Prediction files listed in a config, lined up with their data set or with each other."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mcroc.errors import InputError, as_keys, flags_as_keys, listing
from mcroc.io.files import file_digest
from mcroc.io.prediction_files import read_predictions
from mcroc.learners.dataset import Dataset
from mcroc.scores.arrays import sorted_distinct
from mcroc.scores.pairing import are_aligned, matching_rows, on_shared_cases
from mcroc.scores.predictions import Predictions
from mcroc.study.predictions_config import PredictionsConfig
from mcroc.study.splits import Split


def read_stored(
    name: str,
    tables: Mapping[str, PredictionsConfig],
    dataset: Dataset | None = None,
    splits: Sequence[Split] = (),
    taken: Collection[str] = (),
) -> tuple[list[Predictions], dict[str, Any]]:
    """Read the tables of one data set. Their models come out with its classes, in one row order.

    The dict is their part of the data set's entry in the manifest.
    """
    models: list[Predictions] = []
    notes: list[str] = []
    files: dict[str, str] = {}
    for title, table in tables.items():
        options = table.model_dump(exclude={"path", "dataset", "standalone", "same_cases"})
        options["positive"] = table.positive or (dataset and dataset.positive)
        with flags_as_keys():
            reading = read_predictions(list(table.path), dataset=name, **options)
        whose = f"In predictions.{title}: " if len(tables) > 1 else ""
        # An indented note is a detail of the one before it.
        notes += [as_keys(note if note.startswith(" ") else whose + note) for note in reading.notes]
        for one in reading.values():
            model = title if len(reading) == 1 else one.model
            if model in taken or any(model == other.model for other in models):
                model = f"{title}({model})"
            models.append(replace(one, dataset=name, model=model))
        files |= {str(path): file_digest(path) for path in table.inputs}
    classes = dataset.classes if dataset else tuple(dict.fromkeys(label for one in models for label in one.classes))
    for one in models:
        # Reordering a marker's classes would change its result.
        if one.scores.ndim == 1 and one.positive is None and len(one.classes) > 2 and one.classes != classes:
            raise InputError(
                f"The order of {one.model!r} is {listing(one.classes)}, but its data set has {listing(classes)}. "
                "Give its markers one order, or give this one a dataset of its own."
            )
    if dataset is None:
        models = [_in_row_order(one.in_order(classes)) for one in models]
        for pair in combinations(_one_of_each_design(models) if len(tables) > 1 else (), 2):
            if not are_aligned(*pair):
                _check_same_cases(*pair)
    else:
        models = [_in_row_order(_on_dataset(one, dataset)) for one in models]
        notes += [
            f"{one.model!r} was not tested on this study's splits, so it differs from the fitted models in "
            "its splits too."
            for one in models
            if splits and _test_sets(one) != {split.test.astype(np.int64).tobytes() for split in splits}
        ]
    return models, {"prediction_files": files, "notes": notes}


def _on_dataset(one: Predictions, dataset: Dataset) -> Predictions:
    """Number the cases as the data set's rows, and give them its groups and weights."""
    one = one.in_order(dataset.classes)
    rows = _rows_of(one, dataset)
    for role, theirs, ours in (("group", one.group, dataset.groups), ("weight", one.weight, dataset.weights)):
        if theirs is not None and ours is None:
            raise InputError(f"{one.model!r} has a {role} column, so set {role}s for the data set too.")
    if one.weight is not None and dataset.weights is not None:
        weights = dataset.weights[rows]
        if not np.allclose(one.weight / one.weight.mean(), weights / weights.mean(), rtol=1e-4):
            raise InputError(f"The weights of {one.model!r} differ from the data set's.")
    return replace(
        one,
        case=rows,
        positive=one.positive if one.scores.ndim == 1 else dataset.positive,
        group=None if dataset.groups is None else dataset.groups[rows],
        weight=None if dataset.weights is None else dataset.weights[rows],
    )


def _rows_of(one: Predictions, dataset: Dataset) -> NDArray[np.int64]:
    """Ids are the data set's own, or row numbers from 0 or from 1; the true classes tell which, and prove the match."""
    first = dataset.n_train or 0
    if dataset.ids is not None:
        rows = first + pd.Index(dataset.ids[first:].astype(str)).get_indexer(one.case.astype(str))
        if rows.min() >= first and (dataset.truth[rows] == one.truth).all():
            return np.asarray(rows)
    numbers = pd.to_numeric(pd.Series(one.case), errors="coerce").to_numpy(np.float64)
    matches = []
    if np.isfinite(numbers).all() and (numbers == np.rint(numbers)).all():
        for shift in {first, first - 1, 0, -1}:
            rows = numbers.astype(np.int64) + shift
            if rows.min() >= first and rows.max() < len(dataset.truth) and (dataset.truth[rows] == one.truth).all():
                matches.append(rows)
    if len(matches) != 1:
        raise InputError(
            f"The rows of {one.model!r} cannot be matched to the data set's: their true classes agree under "
            f"{'more than one' if matches else 'no'} numbering. Set id to a column of the data set's "
            "ids or row numbers (from 0 or from 1), or report them apart with standalone = true."
        )
    return matches[0]


def _in_row_order(one: Predictions) -> Predictions:
    keys = [pd.factorize(key, sort=True)[0] for key in (one.case, one.repeat, one.seed, one.reader) if key is not None]
    if one.subgroup is not None:  # the levels stay in the file's order
        keys.insert(1, pd.factorize(one.subgroup)[0])
    return one.take(np.lexsort(keys))


def _one_of_each_design(models: Sequence[Predictions]) -> list[Predictions]:
    """Without the models that differ from an earlier one only in their scores."""
    kept: list[Predictions] = []
    for one in models:
        design = {name: rows for name, rows in vars(one).items() if name not in ("model", "scores")}
        if not any(all(np.array_equal(rows, getattr(other, name)) for name, rows in design.items()) for other in kept):
            kept.append(one)
    return kept


def _check_same_cases(a: Predictions, b: Predictions) -> None:
    """Rows with one id must be the same case, also where the models differ in their other cases or their repeats."""
    a, b = (replace(one, seed=None, reader=None, subgroup=None) for one in (a, b))
    a = a.take(np.unique(a.case, return_index=True)[1])
    rows = matching_rows([a.case], [b.case])
    try:
        if (rows >= 0).any():
            on_shared_cases(a.take(rows >= 0), b.take(rows[rows >= 0]))
    except InputError as error:
        raise InputError(f"{error} If they are different data, give each its own dataset name.") from None


def _test_sets(one: Predictions) -> set[bytes]:
    parts = {name: 0 if (values := getattr(one, name)) is None else values for name in ("repeat", "fold")}
    cases = pd.DataFrame({"case": one.case, **parts}).groupby(["repeat", "fold"]).case
    return {sorted_distinct(rows.to_numpy(np.int64)).tobytes() for _, rows in cases}
