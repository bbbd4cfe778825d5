"""Read the data set that a `[datasets.NAME]` table points to."""

import warnings
from dataclasses import replace
from typing import Any

import pandas as pd
from sklearn import datasets as sklearn_datasets

from mcroc.errors import InputError, listing
from mcroc.io.datasets import Dataset, builtin_dataset, dataset_from_frame, read_dataset
from mcroc.study.data_config import DatasetConfig


def load_dataset(name: str, table: DatasetConfig) -> Dataset:
    if table.builtin is not None:
        return builtin_dataset(table.builtin, name=name)
    roles: dict[str, Any] = {key: getattr(table, key) for key in ("groups", "weights", "drop", "nominal")}
    if table.path is not None:
        return read_dataset(table.path, name=name, target=table.target, test_path=table.test_path, **roles)
    if table.frame is not None:
        return dataset_from_frame(table.frame, name=name, target=str(table.target), **roles)
    frame, targets, notes = _fetch_openml(table.openml)
    if table.target is None and len(targets) != 1:
        raise InputError(
            f"OpenML data set {table.openml} has {len(targets)} default targets. "
            f"Set target to one of {listing(frame.columns)}."
        )
    dataset = dataset_from_frame(frame, name=name, target=table.target or targets[0], **roles)
    return replace(dataset, notes=(*notes, *dataset.notes))


def _fetch_openml(data_id: int | None) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The table, its default targets, and notes with OpenML's own warnings about it."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            bunch = sklearn_datasets.fetch_openml(data_id=data_id, as_frame=True)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot get data set {data_id} from OpenML: {error}. "
            "Check the id and the connection, or download the file and give its path."
        ) from error
    source = f"OpenML data set {data_id}: {bunch.details['name']}, version {bunch.details['version']}."
    return bunch.frame, list(bunch.target_names), [source, *(str(warning.message) for warning in caught)]
