"""Reads a column of class labels, and refuses what only looks like one."""

import numpy as np

from mcroc.errors import InputError
from mcroc.io.tables.sheets import NUMBER
from mcroc.io.tables.table import Levels, Table
from mcroc.labels import MAX_CLASSES

MISSING_WORDS = frozenset({"?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"})


def read_labels(table: Table, column: str, option: str) -> Levels:
    """Each row's class. NA and None are classes, unless they stand among numbers or booleans."""
    if not table.has_few_values(column):
        raise InputError(
            f"{table.source}: column {column!r} has more than {MAX_CLASSES:,} different values, so it is an "
            f"id or a measurement, not a class. Name the column of classes with {option}."
        )
    names, codes = table.complete_levels(column, "the label")
    gaps = {"?"}
    if sum(map(_is_code, names)) >= 2 and all(_is_code(name) or name in MISSING_WORDS for name in names):
        gaps = set(MISSING_WORDS)
    missing = [code for code, name in enumerate(names) if name in gaps]
    if missing:
        table.refuse_missing(column, np.isin(codes, missing), "the label is missing")
    return Levels(names, codes)


def _is_code(name: str) -> bool:
    return bool(NUMBER.fullmatch(name)) or name.casefold() in ("true", "false")


def in_class_order(names: list[str]) -> tuple[str, ...]:
    """Numbers by value and text by code point, so that the order of rows does not matter."""
    try:
        return tuple(sorted(names, key=lambda name: (int(name), name)))
    except ValueError:
        return tuple(sorted(names))


def recode(labels: Levels, classes: tuple[str, ...]) -> np.ndarray:
    """Each row's index into `classes`."""
    index = {name: place for place, name in enumerate(classes)}
    return np.array([index[name] for name in labels.names], dtype=np.int32)[labels.codes]
