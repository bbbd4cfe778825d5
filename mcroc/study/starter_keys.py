"""The keys that a file's headers and values suggest for its table in a config. Each comes with its reason."""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mcroc.errors import InputError, listing
from mcroc.io.features import read_features
from mcroc.io.layout import vocabulary
from mcroc.io.layout.class_columns import sums_to_one
from mcroc.io.prediction_files import read_predictions
from mcroc.io.tables.formats import read_table
from mcroc.io.tables.header import NoHeaderError
from mcroc.io.tables.label_column import read_labels
from mcroc.io.tables.table import MissingCellsError, Table, is_empty, name_key
from mcroc.labels import assumed_positive
from mcroc.study.data_config import Splitting
from mcroc.study.leaks import FOLD_NAME, ID_NAME, PART_NAME, one_hot_copies

_MOST_CLASSES = 100  # of a column that is taken for the target by its place alone
_MOST_REASONS = 3
_OF_A_MODEL = vocabulary.PROBABILITY_WORDS - {"p", "pr"} | vocabulary.LOGIT_WORDS | {"pred", "predicted", "prediction"}
_OF_A_TARGET = {*vocabulary.TRUTH, *vocabulary.LABEL, "diagnosis", "species", "survived", "response"} - {"y"}


class Key(NamedTuple):
    value: Any
    reason: str = ""


def open_table(path: Path, header: bool | None) -> tuple[Table, dict[str, Key]]:
    """The file's table, and any key that reading it took."""
    try:
        return read_table(path, header=header), {}
    except NoHeaderError:
        return read_table(path, header=False), {"header": Key(False, "the columns are numbered from 1")}


def holds_predictions(path: Path, table: Table) -> bool:
    """Whether the file is a model's output. A feature may well be called credit_score, so that is not enough."""
    if "target" in table.roles.values():
        return False
    measured = [name for name in table.columns if table.has_fractions(name)]
    if _are_outputs(table, measured):
        return True
    try:
        first = read_predictions(path).predictions[0]
    except InputError:
        return False
    if measured and first.scores.ndim == 2 and (first.scores == np.eye(len(first.classes))[first.truth]).all():
        return False  # the classes again, as one-hot columns beside the features
    return first.scores.ndim == 2 or first.kind == "probability" or len(table.columns) == 2 == len(measured) + 1


def prediction_keys(path: Path, table: Table, given: Mapping[str, Any]) -> dict[str, Key]:
    """The reader finds the columns by itself, but asks before it takes several for as many models."""
    scores = [name for name in table.columns if vocabulary.says_score(name) and table.has_fractions(name)]
    options = {key: value for key, value in given.items() if key in inspect.signature(read_predictions).parameters}

    def is_read(**more: Any) -> bool:
        with suppress(InputError):
            return bool(read_predictions(path, **options, **more))
        return False

    is_needed = "scores" not in given and len(scores) > 1 and not is_read() and is_read(scores=scores)
    return {"scores": Key(scores, "check that these are the scores")} if is_needed else {}


def _are_outputs(table: Table, measured: list[str]) -> bool:
    """Whether half of the measurements are named as a model's output, or are probabilities of some column's classes."""
    shares = [name for name in measured if not (np.abs(table.parse(name, 200).values - 0.5) > 0.5).any()]
    are_all_scores = all(map(vocabulary.says_score, measured))

    def is_output(name: str) -> bool:
        words = set(vocabulary.words(name))
        return bool(
            name_key(name) in vocabulary.PREDICTED
            or words & _OF_A_MODEL
            or (name in shares and words & {"model", "output"})
            or (are_all_scores and vocabulary.says_score(name) and not vocabulary.own_words(name))
        )

    found = list(filter(is_output, table.columns))
    if len(shares) > 1 and sums_to_one(table, shares):
        counts = [len(table.levels(name).names) for name in table.columns if _may_be_classes(table, name, len(table))]
        found = shares if len(shares) in counts else found
    return bool(found) and 2 * len(found) >= len(measured)


def feature_keys(table: Table, given: Mapping[str, Any]) -> dict[str, Key]:
    """The target, the columns that describe the sampling, and those that cannot be features."""
    named = [one for value in given.values() for one in (value if isinstance(value, list) else [value])]
    taken = {name_key(str(one)) for one in named} | {name_key(name) for name in table.unnamed}
    free = [name for name in table.columns if name_key(name) not in taken and table.roles.get(name) is None]
    target = Key(given["target"]) if "target" in given else _target(table, free)
    keys = {"target": target}
    free = [name for name in free if name != target.value and name not in table.matrices.get(target.value, ())]
    dropped: dict[str, str] = {}
    for key, column, found in [(key, name, found) for name in free for key, found in _role(table, name)]:
        if key == "folds" and key in keys:
            keys[key] = Key([*keys[key].value, column], "a column for each repeat")
        elif key in keys or key in given or (key in ("folds", "test_where") and is_split(keys.keys() | given.keys())):
            dropped[column] = f"{column!r} seems to describe the sampling."
        else:
            keys[key] = found
        free.remove(column)
    dropped |= _unreadable(table, free)
    labels = None if target.value in table.matrices else table.find(target.value, "target")
    if labels is not None:
        dropped = _one_hot(table, labels, [one for one in free if one not in dropped]) | dropped
    if dropped:
        listed = np.atleast_1d(given.get("drop", [])).tolist()
        keys["drop"] = Key([*listed, *dropped], " ".join(list(dict.fromkeys(dropped.values()))[:_MOST_REASONS]))
    if labels is not None:
        keys |= _for_the_labels(table, labels, keys.get("groups"), keys.keys() | given.keys())
    return keys


def is_split(keys: Iterable[str]) -> bool:
    """Whether a data set's own keys settle its splits."""
    return not {"folds", "test_where", "test_path", "cv"}.isdisjoint(keys)


def _target(table: Table, free: list[str]) -> Key:
    if len(declared := [name for name, role in table.roles.items() if role == "target"]) == 1:
        return Key(declared[0], "as the file declares")
    plain = [name for name in free if not any(name in parts for parts in table.matrices.values())]
    for names in (vocabulary.TRUTH, vocabulary.LABEL):
        for name in [*plain, *table.matrices]:
            if name_key(name) in names and (name in table.matrices or _may_be_classes(table, name, len(table))):
                return Key(name, "the column of classes")
    plain = plain or free  # a bare array
    others = [name for name in plain if _may_be_classes(table, name, _MOST_CLASSES) and not any(_role(table, name))]
    if not others:
        raise InputError(
            f"No column of {table.source} looks like classes. Name it with --target; the columns are "
            f"{listing(table.columns)}."
        )
    others = [name for name in others if not (ID_NAME.fullmatch(name) or PART_NAME.fullmatch(name))] or others
    by_word = [name for name in others if not _OF_A_TARGET.isdisjoint(vocabulary.words(name))]
    at_an_end = [name for name in (plain[-1], plain[0]) if name in others]
    of_text = [name for name in reversed(others) if not table.looks_numeric(name)]
    return Key([*by_word, *at_an_end, *of_text, others[-1]][0], "A GUESS: check that this column holds the classes")


def _may_be_classes(table: Table, column: str, most: int) -> bool:
    is_discrete = not table.has_fractions(column) and table.has_few_values(column)
    return is_discrete and 2 <= len(table.levels(column).names) <= min(most, len(table) / 2)


def _role(table: Table, column: str) -> Iterator[tuple[str, Key]]:
    """The key that the column suggests, if any."""
    key = name_key(column)
    if key in vocabulary.WEIGHT:
        yield "weights", Key(column, "sampling weights, for the evaluation")
    elif table.has_fractions(column) or is_empty(table.columns[column]).all():
        return
    elif tested := _test_levels(table, column):
        yield "test_where", Key({column: tested}, "these rows are held out, and all others trained on")
    elif FOLD_NAME.fullmatch(column) and _may_be_classes(table, column, len(table)):
        yield "folds", Key([column], "the data's own folds")
    elif key in vocabulary.SUBJECT or ID_NAME.fullmatch(column):
        if len(table.levels(column).names) == len(table):
            yield "id", Key(column, "names each row")
        elif key in vocabulary.SUBJECT or key == "id":
            yield "groups", Key(column, "rows with one value stay on one side of every split")


def _test_levels(table: Table, column: str) -> list[str]:
    """Of a column that parts training from test rows, by its words or as a flag, the values of the latter."""
    names = table.levels(column).names if _may_be_classes(table, column, 3) else []
    if (flag := PART_NAME.fullmatch(column)) and flag.lastindex and (true := assumed_positive(names)):
        return [name for name in names if name != true] if flag["train"] else [true]
    held_out = [name for name in names if name.casefold() in vocabulary.HELD_OUT_WORDS]
    tested = [name for name in held_out if name.casefold().startswith("test")] or held_out
    return tested if any(map(vocabulary.names_training_rows, names)) else []


def _unreadable(table: Table, columns: list[str]) -> dict[str, str]:
    """Those that would stop the run, and text that differs in most rows, each with its fault."""
    try:
        features = read_features([table], columns, ())[0]
    except InputError as error:
        if len(columns) <= 1:
            return dict.fromkeys(columns, str(error))
        middle = len(columns) // 2
        return _unreadable(table, columns[:middle]) | _unreadable(table, columns[middle:])
    sizes = {name: len(cells.cat.categories) for name, cells in features.select_dtypes("category").items()}
    return {name: f"{name!r} differs in most rows." for name, size in sizes.items() if size > max(len(table) / 2, 20)}


def _one_hot(table: Table, target: str, columns: list[str]) -> dict[str, str]:
    """Those that spell out the class, each with the reason."""
    names, codes = table.levels(target)
    if not columns or len(names) < 2:
        return {}
    found = one_hot_copies(read_features([table], columns, ())[0][codes >= 0], codes[codes >= 0])
    reason = f"The one-hot columns {listing(found)} would give the class away."
    if len(found) >= len(names) == 2:
        reason += f" The study is of {target!r} against the rest; for all classes, put their names in one column."
    return dict.fromkeys(found, reason)


def _for_the_labels(table: Table, target: str, groups: Key | None, known: set[str]) -> dict[str, Key]:
    keys = {}
    try:
        read_labels(table, target, "target")
    except MissingCellsError as error:
        keys["missing"] = Key("drop", f"leaves out the {error.rows.sum():,} rows that have no class")
    codes = table.levels(target).codes
    sizes = [
        np.bincount(codes[codes >= 0], minlength=1).max(),
        *([len(table.levels(groups.value).names)] if groups else []),
    ]
    if not is_split(known) and 2 <= (n_folds := int(min(sizes))) < Splitting().folds:
        keys["cv"] = Key({"folds": n_folds}, "there are too few rows or groups for more")
    return keys
