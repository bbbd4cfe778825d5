"""Signs that a data set would flatter a model: ids, copies of the target, and duplicate rows."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mcroc.learners.dataset import Dataset
from mcroc.study.feature_blocks import FeatureBlock, feature_blocks
from mcroc.study.splits import Split

ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid)|row_?(id|names?|number)|index)|.*[a-z](Id|ID)")
_FEWEST_ROWS = 20  # below this, distinct values and pure classes come by chance
_ID = "looks like an id: its values seldom repeat. List it in drop."
_NAMED_AS_ID = "is named like an id. List it in drop, or set groups to it."
_COPY = (
    "looks like a copy of the target: alone, it tells the class of nearly every row. "
    "List it in drop, or set groups to it if it names a subject."
)
_ONE_HOT = "is one of the one-hot columns that together tell the class of every row. List them all in drop."
FOLD_NAME = re.compile(r"(?i)((cv|k|test|strat)[\W_]?)?fold([\W_]?(id|idx|index|no|number|\d+))?")
PART_NAME = re.compile(r"(?i)split|is[\W_]?(?:(?P<train>train|training)|(test|val|valid|validation|holdout))")
_BY_NAME = {
    PART_NAME: "is named like a column that splits the rows. Use it in test_where or folds, or list it in drop.",
    FOLD_NAME: "is named like a column of folds. Set folds to it, or list it in drop.",
    ID_NAME: _NAMED_AS_ID,
}

Marks = dict[int, NDArray[np.intp]]  # by the place of a feature that is 0 or 1, the rows where it is 1


def leak_warnings(dataset: Dataset, splits: Sequence[Split], usual_duplicates: float) -> list[str]:
    """Duplicates are told only above this share of the test rows."""
    if not splits:
        return []
    suspects: dict[int, str] = {}
    marks: Marks = {}
    rows = np.zeros(len(dataset.truth), np.uint64)
    for block in feature_blocks(dataset.features):
        rows += block.row_hashes()
        marks |= _marks_of_one_class(block, dataset.truth)
        n_distinct, n_errors = _as_lookup_table(block, dataset.truth)
        suspects |= dict.fromkeys(block.places[_gives_class_away(block, dataset.truth, n_errors)].tolist(), _COPY)
        suspects |= dict.fromkeys(block.places[_is_row_id(block, n_distinct)].tolist(), _ID)
    if len(rows) >= _FEWEST_ROWS:
        suspects = dict.fromkeys(_one_hot_places(marks, dataset.truth), _ONE_HOT) | suspects
    found = []
    for place, name in enumerate(dataset.features.columns.tolist()):
        by_name = (problem for pattern, problem in _BY_NAME.items() if pattern.fullmatch(str(name)))
        if problem := suspects.get(place) or next(by_name, None):
            found.append(f"Feature {name!r} {problem}")
    return [*found, *_duplicates(rows, splits, usual_duplicates)]


def one_hot_copies(features: pd.DataFrame, truth: NDArray[Any]) -> list[str]:
    """The features that spell out the class as one-hot columns, or that do so together with a target of 0 and 1."""
    marks = {key: rows for one in feature_blocks(features) for key, rows in _marks_of_one_class(one, truth).items()}
    return features.columns[_one_hot_places(marks, truth)].tolist()


def _marks_of_one_class(block: FeatureBlock, truth: NDArray[Any]) -> Marks:
    are_set = block.values == 1
    is_binary = (are_set | (block.values == 0)).all(axis=1) & are_set.any(axis=1)
    marks = zip(block.places[is_binary].tolist(), map(np.flatnonzero, are_set[is_binary]), strict=True)
    return {place: rows for place, rows in marks if (truth[rows] == truth[rows[0]]).all()}


def _one_hot_places(marks: Marks, truth: NDArray[Any]) -> list[int]:
    """Successive columns of a class that mark each of its rows once, if all classes but at most one have such."""
    sizes, is_marked = np.bincount(truth), np.zeros(len(truth), bool)
    unmarked, runs, found = sizes.copy(), defaultdict[int, deque[int]](deque), defaultdict[int, set[int]](set)
    for place, rows in sorted(marks.items()):
        run = runs[own := truth[rows[0]]]
        while is_marked[rows].any():
            is_marked[earlier := marks[run.popleft()]] = False
            unmarked[own] += len(earlier)
        run.append(place)
        is_marked[rows] = True
        unmarked[own] -= len(rows)
        # Sparse features that each mark one row cover a small class by chance.
        if not unmarked[own] and len(run) <= max(1, sizes[own] / 2):
            found[own].update(run)
    return sorted(set().union(*found.values())) if len(found) >= np.count_nonzero(sizes) - 1 else []


def _duplicates(hashes: NDArray[np.uint64], splits: Sequence[Split], usual: float) -> Iterator[str]:
    rows = pd.factorize(hashes)[0]
    seen, tested = np.zeros((2, len(rows)), bool)
    for split in splits:
        tested[split.test] = True
        seen[split.test] |= np.isin(rows[split.test], rows[split.train], kind="table")
    if seen.sum() > usual * tested.sum():
        yield (
            f"{seen.sum()} of {tested.sum()} test rows have a duplicate, equal in every feature, among their "
            "training rows. If these are one case recorded twice, remove the copies or set groups."
        )


def _as_lookup_table(block: FeatureBlock, truth: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each feature, its number of distinct values, and the errors if each value predicts its commonest class."""
    n_rows, class_bits = len(truth), np.uint64((1 << int(truth.max()).bit_length()) - 1)
    # With the class in a hash's last bits, one sort brings together the rows of each value, and of each class in it.
    keys = np.sort(block.hashes & ~class_bits | truth.astype(np.uint64), axis=1)
    changes = np.full(keys.shape, ~np.uint64(0))
    changes[:, 1:] = keys[:, 1:] ^ keys[:, :-1]
    cells = np.flatnonzero(changes)
    is_new_value = changes.ravel()[cells] > class_bits
    starts = cells[is_new_value]
    right = np.maximum.reduceat(np.diff(cells, append=keys.size), np.flatnonzero(is_new_value))
    # A value seen once would predict its own row, so those rows get the commonest class.
    alone = np.diff(starts, append=keys.size) == 1
    right[alone & (keys.ravel()[starts] & class_bits != np.bincount(truth).argmax())] = 0
    firsts = starts.searchsorted(np.arange(0, keys.size, n_rows))
    n_distinct = np.diff(firsts, append=len(starts)) - block.is_missing.any(axis=1)
    return n_distinct, n_rows - np.add.reduceat(right, firsts)


def _is_row_id(block: FeatureBlock, n_distinct: NDArray[np.intp]) -> NDArray[np.bool_]:
    n_filled = (~block.is_missing).sum(axis=1)
    found = np.asarray((n_distinct >= _FEWEST_ROWS) & (n_distinct > (0.5 if block.is_nominal else 0.95) * n_filled))
    if block.is_nominal:
        return found
    # Distinct numbers are usually measurements; a counter is whole, and sorted or without many gaps.
    found &= ~(np.floor(block.values) < block.values).any(axis=1)
    values = block.values[found]
    lowest, highest = np.fmin.accumulate(values, axis=1), np.fmax.accumulate(values, axis=1)
    is_sorted = ~(values < highest).any(axis=1) | ~(values > lowest).any(axis=1)
    found[found] = is_sorted | (highest[:, -1] - lowest[:, -1] < 2 * n_filled[found])
    return found


def _gives_class_away(block: FeatureBlock, truth: NDArray[Any], n_errors: NDArray[np.intp]) -> NDArray[np.bool_]:
    if len(truth) < _FEWEST_ROWS:
        return np.zeros(len(n_errors), bool)
    sizes = np.bincount(truth)
    found = np.asarray(n_errors <= 0.05 * (len(truth) - sizes.max()))
    if block.is_nominal:
        return found
    by_class, firsts = block.values[:, np.argsort(truth, kind="stable")], (np.cumsum(sizes) - sizes)[sizes > 0]
    # The classes' ranges are apart if each begins above the end of the one before. A missing value makes this false.
    lowest, highest = (np.sort(end.reduceat(by_class, firsts, axis=1), axis=1) for end in (np.minimum, np.maximum))
    return np.asarray(found | (lowest[:, 1:] > highest[:, :-1]).all(axis=1))
