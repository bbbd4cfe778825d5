"""Groups and weights, whose usual names mean other things too; and columns that it is unsafe to ignore."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mcroc.errors import InputError, listing
from mcroc.io.layout import vocabulary
from mcroc.io.layout.design import Design
from mcroc.io.layout.keys import Keys, first_conflict, first_repeat, read_keys
from mcroc.io.layout.truth import Truth
from mcroc.io.tables.table import is_empty, name_key

_FEWEST_EVIDENT_GROUPS = 5
_FEWEST_ROWS_IN_A_STACK = 10
_SAMPLE_ROWS = 2000


def read_sampling(design: Design, truth: Truth) -> None:
    """Fill in the groups and weights, once every other role is known."""
    table = design.table
    # Beside age or sex, `weight` may be a body weight and `group` a treatment arm.
    has_covariates = any(
        column not in table.unnamed
        and column not in truth.predicted
        and name_key(column) not in (*vocabulary.GROUP, *vocabulary.SUBJECT, *vocabulary.DATASET, "weight")
        and not is_empty(table.columns[column]).all()
        for column in design.free
    )
    group = design.named["group"] if "group" in design.named else _group_column(design, truth, has_covariates)
    weight = design.named["weight"] if "weight" in design.named else _weight_column(design, has_covariates)
    if group is not None:
        design.group = design.claim(group, "group")
        if design.id and (rows := first_conflict(design.id, design.group.codes)):
            raise InputError(
                f"{table.where(group, rows[1])}: the case {design.id.name(rows[1])!r} is in another group in "
                f"row {table.rows[rows[0]]}. A case has one group."
            )
        undo = "" if "group" in design.named else " (--group none if its rows are independent)"
        design.notes.append(f"Groups: {len(design.group):,}, in {group!r}, the unit of resampling{undo}.")
    if weight is not None:
        design.weight = table.weights(weight)
        design.free = [column for column in design.free if column != weight]
        undo = "" if "weight" in design.named else " (--weight none if it is something else)"
        design.notes.append(f"Sampling weights: {weight!r}{undo}.")
    if (design.id is None or design.id_is_index) and "model" not in design.named:
        _refuse_stacked_rows(design, truth)
    if design.group is None:
        _refuse_recurring_cases(design, truth)


def possible_ids(design: Design) -> dict[str, pa.ChunkedArray]:
    """In a file without an id, the ignored columns with enough different values to be one."""
    if "id" in design.named or (design.id is not None and not design.id_is_index):
        return {}
    table = design.table
    fewest = np.sqrt(min(len(table), _SAMPLE_ROWS))
    return {
        column: cells
        for column in design.free
        if column not in table.unnamed
        and len(pc.unique((cells := table.columns[column])[:_SAMPLE_ROWS])) > fewest
        and not table.has_fractions(column)
        and not is_empty(cells).any()
    }


def _refuse_recurring_cases(design: Design, truth: Truth) -> None:
    """Values that all recur equally often, each with one label, are cases that would count several times."""
    if design.id is not None and first_repeat(design.id, design.model):
        return
    for column, cells in possible_ids(design).items():
        keys = Keys.of(pc.cast(cells, pa.string()))
        times = np.bincount(keys.codes)
        if (
            len(keys) >= max(_FEWEST_ROWS_IN_A_STACK, 2 * len(truth.classes))
            and times.min() == times.max() > 1
            and first_repeat(keys, design.model)
            and not first_conflict(keys, truth.labels.codes)
        ):
            raise InputError(
                f"{design.table.source}: every value of {column!r} is in {times[0]} rows with the same label. "
                f"If it names cases, pass --id {column!r}, and --model or --repeat for the column that tells "
                f"its rows apart. If it names subjects, pass --group {column!r}; if neither, --id none."
            )


def _group_column(design: Design, truth: Truth, has_covariates: bool) -> str | None:
    found = {}
    for column in design.discrete(vocabulary.SUBJECT + vocabulary.GROUP):
        keys = read_keys(design.table, column, "group")
        is_label_again = len(keys) == len(truth.classes) and not first_conflict(keys, truth.labels.codes)
        if len(keys) > 1 and not is_label_again and first_repeat(keys, design.model, design.repeat):
            found[column] = keys
    if not found:
        return None
    column = next(iter(found))
    is_plausible = len(found[column]) >= _FEWEST_EVIDENT_GROUPS and not has_covariates
    is_subject = name_key(column) in vocabulary.SUBJECT and name_key(column) != "cluster"
    if len(found) == 1 and (is_subject or is_plausible):
        return column
    raise InputError(
        f"{design.table.source}: rows that share a value of {listing(found)} may not be independent, which "
        f"widens intervals. Pass --group {column!r} to resample whole groups, or --group none to resample "
        "rows."
    )


def _weight_column(design: Design, has_covariates: bool) -> str | None:
    evident, possible = (
        list(filter(design.table.looks_numeric, design.called(names)))
        for names in (vocabulary.WEIGHT, vocabulary.MAYBE_WEIGHT)
    )
    if len(evident) == 1:
        return evident[0]
    found = evident + possible
    if not found:
        return None
    if list(map(name_key, found)) == ["weight"] and not has_covariates:
        return found[0]
    raise InputError(
        f"{design.table.source}: {listing(found)} may hold sampling weights, or something else. Pass "
        f"--weight {found[0]!r} to weight the rows, or --weight none to count them alike."
    )


def _refuse_stacked_rows(design: Design, truth: Truth) -> None:
    """Without ids, the same labels over again for each value of a column betray stacked models or repeats."""
    labels = truth.labels.codes
    for column in design.free:
        n_blocks = len(design.values(column)) if column not in design.table.unnamed else 0
        if n_blocks < 2 or len(labels) % n_blocks or len(labels) < n_blocks * _FEWEST_ROWS_IN_A_STACK:
            continue
        codes = design.table.levels(column).codes
        if any(keys and not first_conflict(keys, codes) for keys in (design.model, design.fold, design.group)):
            continue
        blocks, stacked = codes.reshape(n_blocks, -1), labels.reshape(n_blocks, -1)
        if np.all(blocks == blocks[:, :1]) and np.all(stacked == stacked[0]):
            raise InputError(
                f"{design.table.source}: the same sequence of labels recurs for each value of {column!r}. "
                "Say what that column is with --model, --fold or --group, or pass --model none to pool the "
                "rows."
            )
