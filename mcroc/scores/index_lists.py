"""A splitter's index lists, as each row's fold."""

from collections.abc import Iterator, Mapping, Sized, ValuesView
from typing import Any

import numpy as np

from mcroc.errors import InputError
from mcroc.results import Integers
from mcroc.scores.arrays import as_vector

_OTHER_SPLITS = "For repeated, shuffled or time-series splits, use mcroc.from_cross_validate."


def fold_of_each_row(folds: Any, n_rows: int, y_true: Any) -> Any:
    """Numbers from 1 for (train, test) pairs or lists of test rows. Anything else has an entry a row, and stays."""
    if hasattr(folds, "get_n_splits"):
        raise InputError(
            f"folds is a {type(folds).__name__}, which may split in another way each time. Make the splits once, "
            "as in splits = list(cv.split(X, y)), and give those to both the fitting and folds=."
        )
    if isinstance(folds, Mapping) and folds.keys() == {"train", "test"}:  # the indices of cross_validate
        folds = list(zip(folds["train"], folds["test"], strict=True))
    is_series_of_lists = hasattr(folds, "iloc") and folds.ndim == 1 and any(map(_is_list, folds.iloc[:1]))
    if is_series_of_lists or isinstance(folds, Iterator | ValuesView):
        folds = list(folds)
    if isinstance(folds, list) and not folds:
        raise InputError("folds is empty. A generator such as cv.split(X, y) serves once: keep it as a list.")
    if not (isinstance(folds, list | tuple | np.ndarray) and _is_list(folds) and len(folds) and _is_list(folds[0])):
        return folds
    if len(folds) == n_rows and all(_is_list(one) and len(one) == 1 for one in folds):
        return folds  # a column
    _refuse_index_labels(folds[0], y_true)
    tests = [held_out_rows(split, n_rows, f"Split {number} of folds") for number, split in enumerate(folds, start=1)]
    times = np.bincount(np.concatenate(tests), minlength=n_rows)
    if (times != 1).any():
        row = int((times != 1).argmax())
        raise InputError(
            f"As index lists, folds must test each row once, but row {row} (from 0) is tested {times[row]} times. "
            f"Give the positions of each fold's test rows, or each row's fold. {_OTHER_SPLITS}"
        )
    numbers = np.empty(n_rows, np.int64)
    numbers[np.concatenate(tests)] = np.repeat(np.arange(1, len(tests) + 1), [len(test) for test in tests])
    return numbers


def _refuse_index_labels(split: Any, y_true: Any) -> None:
    """The labels of a shuffled frame would pass for positions, and give other folds."""
    is_index = any(hasattr(rows, "get_indexer") for rows in (split, *(split if len(split) == 2 else ())))
    if is_index and hasattr(y_true, "iloc") and not np.array_equal(y_true.index, np.arange(len(y_true))):
        raise InputError(
            "folds holds pandas indexes, and the labels of y_true's index are not its positions. "
            "Give each row's fold, or positions, as in y_true.index.get_indexer(test)."
        )


def held_out_rows(split: Any, n_rows: int, name: str) -> Integers:
    """The positions of the test rows, from a (train, test) pair or from the test rows alone."""
    if not (_is_list(split) and len(split) == 2 and all(map(_is_list, split))):
        return positions(split, n_rows, name)
    train, test = (positions(part, n_rows, name) for part in split)
    if (is_shared := np.isin(test, train)).any():
        raise InputError(
            f"{name} both trains and tests on row {test[is_shared][0]}. Keep the test rows out of training."
        )
    return test


def positions(rows: Any, n_rows: int, name: str) -> Integers:
    """Row numbers from 0, given as such or as a mask."""
    found = as_vector(rows, name)
    if found.dtype == bool and len(found) == n_rows:
        return np.flatnonzero(found)
    if found.size and found.dtype.kind not in "iu":
        raise InputError(f"{name} must be a list of row numbers, or a (train, test) pair of such lists.")
    if (is_outside := (found < 0) | (found >= n_rows)).any():
        raise InputError(
            f"{name} has row {found[is_outside][0]}, but the rows are 0 to {n_rows - 1}. "
            "Give the same rows that were split, in the same order."
        )
    return found.astype(np.intp)


def _is_list(value: Any) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) > 0
