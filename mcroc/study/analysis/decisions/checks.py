"""Costs, priors and class names are held against each data set before anything is fitted or written."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from mcroc.errors import InputError, suggestion
from mcroc.io.predictions import Predictions
from mcroc.labels import assumed_positive
from mcroc.study.decision_settings import DecisionSettings, is_variant
from mcroc.study.settings import Settings

if TYPE_CHECKING:
    from mcroc.study.config import Config

Classes = tuple[str, Sequence[str], str | None]  # a data set's name, its classes, and the positive one


def check_against_config(config: "Config") -> None:
    from mcroc.study.plan import plans

    if config.decisions is not None:
        found = (
            _classes_of(plan.stored)
            if plan.dataset is None
            else (
                plan.name,
                [name for name, count in plan.details["classes"].items() if count],
                plan.details["positive"],
            )
            for plan in plans(config, config.learners())
        )
        _check(config.decisions, found)


def check_against_predictions(settings: Settings, datasets: Iterable[Sequence[Predictions]]) -> None:
    if settings.decisions is not None:
        _check(settings.decisions, (_classes_of(predictions) for predictions in datasets if predictions))


def _classes_of(predictions: Sequence[Predictions]) -> Classes:
    one = next((one for one in predictions if one.positive is not None), predictions[0])
    present = [one.classes[k] for k in np.flatnonzero(np.bincount(one.truth, one.weight))]
    return one.dataset, present, one.positive or assumed_positive(present)


def _check(table: DecisionSettings, datasets: Iterable[Classes]) -> None:
    names = []
    for name, classes, positive in datasets:
        names.append(name)
        try:
            table.for_dataset(name).check(classes, positive)
        except InputError as error:
            raise InputError(f"decisions, on data set {name!r}: {error}") from None
    for name in table.datasets:
        if not any(is_variant(dataset, name) for dataset in names):
            raise InputError(f"decisions.datasets: Unknown data set {name!r}. {suggestion(name, names)}")
