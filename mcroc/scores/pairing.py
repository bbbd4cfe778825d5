"""The one rule by which models are paired: rows are matched by case, and matched rows must agree.

A row is known by its case, reader and repeat, and also by its subgroup or fold where a case still recurs. Matched rows
must have the same label, group and weight. The models need not share their folds. Seeds, and panels with no reader in
common, correspond to nothing in the other model, so there only the cases are matched. But seeds that each
have their own test cases, the same in both models, are splits, and are matched as such.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcroc.errors import InputError, argument, listing
from mcroc.results import Integers
from mcroc.scores.predictions import Predictions

WEIGHT_TOLERANCE = 1e-6  # relative: weights may have been saved to different precision
_SAME_SPLITS = (
    "If they were tested on different random splits, fit both on the same ones: give the splitter a random_state."
)
_CUT_DOWN = (
    "To use the shared cases alone, cut both down to those, as in a.take(np.isin(a.case, b.case)). For independent "
    "samples, use mcroc.compare_unpaired."
)


def paired(models: Mapping[str, Predictions]) -> dict[str, Predictions]:
    """The models with their rows and classes in the first one's order. Models with different cases are refused."""
    (lead, first), *others = models.items()
    found = {lead: first}
    for name, other in others:
        shared, found[name] = on_shared_cases(first, other)
        if len(shared.case) < len(first.case) or len(found[name].case) < len(other.case):
            is_part = len(shared.case) == min(len(first.case), len(other.case))
            advice = [] if is_part else [_SAME_SPLITS]
            if is_part or first.repeat is None:  # hold-outs that were drawn apart would be cut to a chance remainder
                advice += [_CUT_DOWN]
            raise InputError(
                f"{first.model!r} has {len(first.case):,} rows and {other.model!r} has {len(other.case):,}, of which "
                f"they share {len(shared.case):,}. Models are compared on the same cases. {' '.join(advice)}"
            )
    return found


def on_shared_cases(a: Predictions, b: Predictions) -> tuple[Predictions, Predictions]:
    """Two models cut down to the rows that both have, with the rows and classes in a's order.

    Raises `InputError` if they share no row, or disagree on one.
    """
    if not _same_rows(a, b) and _match_by_case(a, b):
        return _on_shared_cases_only(a, b)
    if not _same_rows(a, b):
        rows = _rows_in(a, b)
        a, b = a.take(rows >= 0), b.take(rows[rows >= 0])
    if not len(a.case):
        raise InputError(
            f"{a.model!r} and {b.model!r} share no case. Give their cases the same ids, or use "
            f"{argument('mcroc.compare_unpaired', 'a data set each')} for independent samples. {_SAME_SPLITS}"
        )
    shared = [name for name in a.classes if name in b.classes]
    b = b.in_order([*shared, *(name for name in b.classes if name not in shared)])
    labels = (a.truth, b.truth) if a.classes == b.classes else (a.y_true, b.y_true)
    by_role = {"true class": labels, "group": (a.group, b.group), "weight": (a.weight, b.weight)}
    for role, (mine, theirs) in by_role.items():
        if (mine is None) != (theirs is None):
            has, lacks = (a, b) if theirs is None else (b, a)
            raise InputError(f"{has.model!r} has {role}s and {lacks.model!r} has none. Give both the same, or neither.")
        if mine is not None and (row := first_disagreement(mine, theirs, are_weights=role == "weight")) is not None:
            raise InputError(
                f"{a.model!r} and {b.model!r} disagree on the {role} of case {listing([a.case[row]])}. Correct it, "
                f"or if their rows are in different orders, name the column that identifies cases with "
                f"{argument('id=', '--id')} when you read them."
            )
    return a, replace(b, case=a.case, group=a.group, weight=a.weight)


def are_aligned(a: Predictions, b: Predictions) -> bool:
    """Whether two models already have the same classes, and the same rows, or if they must, cases, in one order."""
    if not _same_rows(a, b) and _match_by_case(a, b):
        a, b = _first_of_each_case(a), _first_of_each_case(b)
    fields = ("classes", "case", "truth", "group", "weight", "reader")
    return all(np.array_equal(getattr(a, field), getattr(b, field)) for field in fields)  # None equals only None


def matching_rows(mine: Sequence[NDArray[Any]], theirs: Sequence[NDArray[Any]]) -> Integers:
    """For each of my rows, their row with the same value in every key, or -1. No two of my rows may have the same.

    Examples
    --------
    >>> matching_rows([np.array([7, 8, 9])], [np.array(["9", "7"])]).tolist()
    [1, -1, 0]
    """
    my_keys, their_keys = zip(*map(_comparable, mine, theirs), strict=True)
    places = _index(my_keys).get_indexer(_index(their_keys))
    rows = np.full(len(mine[0]), -1)
    rows[places[places >= 0]] = np.flatnonzero(places >= 0)
    return rows


def first_disagreement(mine: NDArray[Any], theirs: Any, *, are_weights: bool = False) -> int | None:
    """The first of the matched rows whose labels, groups or weights differ."""
    agree = np.isclose(mine, theirs, WEIGHT_TOLERANCE, 0) if are_weights else np.equal(*_comparable(mine, theirs))
    return None if agree.all() else int(agree.argmin())


def _same_rows(a: Predictions, b: Predictions) -> bool:
    keys = (a.case, b.case), (a.reader, b.reader), (a.subgroup, b.subgroup)
    are_same = (_same(mine, theirs) for mine, theirs in keys if mine is not None and theirs is not None)
    return (a.reader is None) == (b.reader is None) and all(are_same)


def _match_by_case(a: Predictions, b: Predictions) -> bool:
    if a.reader is not None and b.reader is not None:
        return not np.isin(*_comparable(a.reader, b.reader)).any()
    return any(factor is not None for factor in (a.seed, b.seed, a.reader, b.reader)) and not _share_splits(a, b)


def _share_splits(a: Predictions, b: Predictions) -> bool:
    if a.seed is None or b.seed is None or len(a.seed) != len(b.seed):
        return False
    keys = [_comparable(a.seed, b.seed), _comparable(a.case, b.case)]
    mine, theirs = (_index(own).unique() for own in zip(*keys, strict=True))
    return len(theirs) == len(mine) < a.n_cases * len(np.unique(a.seed)) and bool(mine.isin(theirs).all())


def _first_of_each_case(one: Predictions) -> Predictions:
    return replace(one, seed=None, reader=None).take(~_index([one.case]).duplicated())


def _on_shared_cases_only(a: Predictions, b: Predictions) -> tuple[Predictions, Predictions]:
    """Each keeps all its rows of the shared cases, and b's cases first appear in a's order."""
    cases, other = on_shared_cases(_first_of_each_case(a), _first_of_each_case(b))
    mine, theirs = (_places_among(cases.case, one.case) for one in (a, b))
    rows = np.argsort(theirs, kind="stable")[np.count_nonzero(theirs < 0) :]
    shared = cases.take(theirs[rows])
    b = replace(b.take(rows).in_order(other.classes), case=shared.case, group=shared.group, weight=shared.weight)
    return a.take(mine >= 0), b


def _places_among(distinct: NDArray[Any], values: NDArray[Any]) -> Integers:
    distinct, values = _comparable(distinct, values)
    return np.asarray(_index([distinct]).get_indexer(values))


def _rows_in(a: Predictions, b: Predictions) -> Integers:
    mine, theirs = [a.case], [b.case]
    for role in ("reader", "seed", "repeat", "subgroup", "fold"):
        keys = getattr(a, role), getattr(b, role)
        if role in ("subgroup", "fold") and _index(mine).is_unique and _index(theirs).is_unique:
            return matching_rows(mine, theirs)
        if (keys[0] is None) != (keys[1] is None) and role != "subgroup":
            has, lacks = (a, b) if keys[1] is None else (b, a)
            raise InputError(
                f"{has.model!r} predicts each case in several {role}s and {lacks.model!r} has no {role}s, so they "
                "cannot be compared in pairs. Evaluate them one at a time."
            )
        if keys[0] is not None and keys[1] is not None:
            mine, theirs = [*mine, keys[0]], [*theirs, keys[1]]
    if not (_index(mine).is_unique and _index(theirs).is_unique):
        raise InputError(
            f"A case recurs within one fold of {a.model!r} or {b.model!r}, so their rows cannot be matched. "
            "Give each case an id of its own, or list the rows in the same order."
        )
    return matching_rows(mine, theirs)


def _same(mine: NDArray[Any], theirs: NDArray[Any]) -> bool:
    return len(mine) == len(theirs) and first_disagreement(mine, theirs) is None


def _comparable(mine: NDArray[Any], theirs: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The id 7 in one file is "7" in another that also has ids with letters."""
    are_alike = mine.dtype.kind == theirs.dtype.kind or {mine.dtype.kind, theirs.dtype.kind} <= set("iuf")
    return (mine, theirs) if are_alike else (mine.astype(str), theirs.astype(str))


def _index(keys: Sequence[NDArray[Any]]) -> Any:
    import pandas as pd

    return pd.Index(keys[0]) if len(keys) == 1 else pd.MultiIndex.from_arrays(keys)
