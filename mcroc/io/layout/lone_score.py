"""Reads one column that stands for a whole model: a marker, a predicted class, or confidence in one."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mcroc.errors import InputError, listing
from mcroc.io.layout.class_columns import scored_class, sums_to_one
from mcroc.io.layout.options import Options, find_class
from mcroc.io.layout.score_set import ScoreSet, hard_labels, read_predicted, read_scores, stated_kind
from mcroc.io.layout.truth import Truth
from mcroc.io.layout.vocabulary import CLASS_PREFIXES, CONFIDENCE, OTHER_DIRECTION, own_words, says_score, words
from mcroc.io.tables.keys import Keys
from mcroc.io.tables.label_column import recode
from mcroc.io.tables.table import Table, is_empty, name_key
from mcroc.labels import assumed_positive

_FEWEST_TELLING_ROWS = 20


def lone_score(table: Table, column: str, truth: Truth, options: Options) -> ScoreSet:
    """The scores in one column."""
    if not (positions := table.ratings.get(column, {})).keys() <= set(truth.classes):
        names, codes = table.levels(column)
        rated = np.array([*map(positions.get, names), np.nan], dtype=float)[codes]
        table = replace(table, columns=table.columns | {column: pa.chunked_array([rated])}, ratings={})
    is_numeric = table.looks_numeric(column)
    if options.missing == "drop":  # other models keep these rows, and what follows must not see them
        has = ~(np.isnan(table.numbers(column)) if is_numeric else is_empty(table.columns[column]))
        if has.any() and not has.all():
            kept = replace(truth, labels=truth.labels._replace(codes=truth.labels.codes[has]))
            found = lone_score(table.keep(has), column, kept, options)
            values = np.full((len(table), *found.values.shape[1:]), np.nan)
            values[has] = found.values
            return replace(found, values=values)
    is_reading = options.wide_role(column) and len(truth.classes) > 2 and not options.order
    if options.kind == "label" or (is_reading and holds_classes(table, column, truth)):
        return hard_labels(table, column, truth)
    if options.kind is None and (column in truth.predicted or not is_numeric):
        return hard_labels(table, column, truth)
    values = read_scores(table, column, options)
    if options.order:
        return _ordered_marker(column, values, truth, options)
    if len(truth.classes) > 2:
        raise too_many_classes(table, column, truth)
    is_lower = "lower" in options.declared_for(column).values()
    is_marker = set(truth.classes) <= table.columns.keys() and not sums_to_one(table, truth.classes)
    named = (
        None
        if is_lower or (is_marker and column in truth.classes) or _is_first_of_two(table, column)
        else scored_class(options.plain_header(column), truth.classes)
    )
    if options.kind == "confidence" or (
        options.kind is None and named is None and _is_confidence(table, column, values, truth)
    ):
        return _from_confidence(table, column, values, truth)
    positive = _positive(table, column, named, truth, options)
    return ScoreSet(
        name=column if named is None else "",
        columns=(column,),
        classes=truth.classes,
        values=values,
        positive=positive,
        kind=stated_kind(column, options),
        direction=None if named is None else "higher",
        note=_note(column, f"; higher means {positive!r}, the positive class", options),
    )


def _note(column: str, if_higher: str, options: Options) -> str:
    """--lower may name a model, and models get their names later. The reading then tells each one's direction."""
    return f"Score: {column!r}{'' if 'lower' in dict(options.directions).values() else if_higher}."


def too_many_classes(table: Table, column: str, truth: Truth) -> InputError:
    """The error for one score and more than two classes."""
    rarest = truth.labels.names[np.bincount(truth.labels.codes).argmin()]
    if holds_classes(table, column, truth):
        other_way = "If it holds predicted classes, pass --kind label."
    elif truth.predicted:
        other_way = f"To use the predicted classes alone, pass --score {truth.predicted[0]!r}."
    else:
        other_way = "For a marker of ordered classes, list them from low to high with --order."
    return InputError(
        f"{table.source}: one score, {column!r}, can rank two classes, but {truth.column!r} has "
        f"{len(truth.classes)}: {listing(truth.classes)} (the rarest, {rarest!r}, is in row "
        f"{table.rows[truth.first_row(rarest)]}). Give the full distribution, a score column for each "
        f"class, or leave a class out with --where '{truth.column}!={rarest}'. {other_way}"
    )


def _ordered_marker(column: str, values: NDArray[np.float64], truth: Truth, options: Options) -> ScoreSet:
    classes = tuple(find_class(name, truth.classes, "--order") for name in options.order)
    if sorted(classes) != sorted(truth.classes):
        raise InputError(f"--order must name each of the classes once: {listing(truth.classes)}.")
    return ScoreSet(
        name=column,
        columns=(column,),
        classes=classes,
        values=values,
        positive=classes[1] if len(classes) == 2 else None,
        kind=stated_kind(column, options),
        note=_note(column, ", taken to rise through the classes in that order", options),
    )


def _positive(table: Table, column: str, named: str | None, truth: Truth, options: Options) -> str:
    is_in_doubt = named is None and not options.declared_for(column)
    if options.positive is not None:
        positive = find_class(options.positive, truth.classes, "--positive")
        if named not in (None, positive):
            raise InputError(
                f"{table.source}: --positive is {positive!r}, but by its name {column!r} scores {named!r}, "
                f"and no score is flipped unasked. Pass --positive {named!r}, or --lower {column!r}."
            )
        if (
            is_in_doubt
            and options.kind is None
            and (favoured := _threshold_favours(table, column, truth)) not in (None, positive)
        ):
            raise InputError(
                f"{table.source}: --positive is {positive!r}, but a high {column!r} is a prediction of "
                f"{favoured!r}, and no score is flipped. Pass --positive {favoured!r}; or --kind label for "
                "predicted classes, or --kind margin to rank it as it is."
            )
        return positive
    assumed = named or assumed_positive(truth.classes)
    if assumed is None:
        raise InputError(
            f"{table.source}: say which class a high {column!r} stands for, with --positive. "
            f"The classes are {listing(truth.classes)}."
        )
    if is_in_doubt and _may_score_the_other(table, options.plain_header(column), truth):
        raise InputError(
            f"{table.source}: by its name, a high {column!r} need not mean {assumed!r}. Name a score column "
            f"with --score, or declare its direction with --lower {column!r} or --higher {column!r}."
        )
    if is_in_doubt and truth.predicted and _threshold_favours(table, column, truth) not in (None, assumed):
        raise InputError(
            f"{table.source}: {truth.predicted[0]!r} predicts {assumed!r} where {column!r} is low, so the "
            "score may be for the other class. Say which class a high score stands for, with --positive."
        )
    return assumed


def _is_first_of_two(table: Table, column: str) -> bool:
    """Beside a p2 and no p0, the 1 of p1 counts columns and is no class."""
    p0, p2 = (re.sub(r"(?<!\d)1(?!\d)", digit, column) for digit in "02")
    return p2 != column and p2 in table.columns and p0 not in table.columns and not column.startswith(CLASS_PREFIXES)


def _may_score_the_other(table: Table, column: str, truth: Truth) -> bool:
    """Whether the header casts doubt on the custom that a score is for class 1."""
    other = "-1" if "-1" in truth.classes else "0"
    return (
        not OTHER_DIRECTION.isdisjoint([*words(column), name_key(column)])
        or re.search(rf"(?<!\d)(?<!\d\.){other}(\.0)?(?!\.?\d)", column) is not None
        or (_is_first_of_two(table, column) and not own_words(re.sub(r"\d", "", column).lstrip("VX")))
    )


def holds_classes(table: Table, column: str, truth: Truth) -> bool:
    """Whether the column's values are the true classes."""
    if table.has_fractions(column) or not table.has_few_values(column):
        return False
    return set(table.levels(column).names) == set(truth.classes)


def _threshold_favours(table: Table, column: str, truth: Truth) -> str | None:
    """The class predicted at high scores, if the predictions come from a threshold on this column."""
    # A column of class numbers may be predictions itself.
    predicted = next((name for name in (column, *truth.predicted[:1]) if holds_classes(table, name, truth)), None)
    if predicted is None:
        return None
    names, codes = table.levels(predicted)
    values = table.numbers(column)
    for high in (0, 1):
        above, below = values[codes == high], values[codes == 1 - high]
        if above.min() >= below.max() and above.max() > below.min():
            return names[high]
    return None


def _could_be_confidence(values: NDArray[np.floating]) -> bool:
    return bool(0.5 <= values.min() <= values.max() <= 1)


def refuse_mixed_confidence(table: Table, found: ScoreSet, truth: Truth, models: Keys) -> None:
    """In a long table, one model may have saved its confidence where the others saved a score."""
    if found.values.ndim > 1 or not truth.predicted:
        return
    for code, name in enumerate(models.names()):
        values = found.values[models.codes == code]
        if len(values) >= _FEWEST_TELLING_ROWS and _could_be_confidence(values):
            raise InputError(
                f"{table.source}: for the model {name!r}, {found.columns[0]!r} is never under a half, so it "
                "may be the probability of whichever class was predicted. If it is a score, pass --kind "
                "probability; if not, give that model a file of its own."
            )


def _is_confidence(table: Table, column: str, values: NDArray[np.float64], truth: Truth) -> bool:
    """Whether the column is the probability of whichever class was predicted, which is never under a half."""
    by_name = name_key(column) in CONFIDENCE
    in_range = _could_be_confidence(values)
    as_percent = 50 <= values.min() <= values.max() <= 100 and bool(truth.predicted)
    is_suspect = bool(truth.predicted) or (says_score(column) and len(values) >= _FEWEST_TELLING_ROWS)
    if not by_name and not (is_suspect and (in_range or as_percent)):
        return False
    is_thresholded = _threshold_favours(table, column, truth) is not None
    if truth.predicted and in_range and (by_name or not is_thresholded):
        return True
    if is_thresholded and not in_range:
        return False
    raise InputError(
        f"{table.source}: {column!r} may be the probability of whichever class was predicted, or a score for "
        "one class. Pass --kind confidence for the first; --kind probability or --kind margin for the "
        "second."
    )


def _from_confidence(table: Table, column: str, values: NDArray[np.float64], truth: Truth) -> ScoreSet:
    if len(truth.predicted) != 1:
        raise InputError(
            f"{table.source}: {column!r} is the confidence in the predicted class, so the file needs exactly "
            "one column of predicted classes, with a name such as 'predicted'."
        )
    predicted = read_predicted(table, truth.predicted[0], truth)
    if not set(predicted.names) <= set(truth.classes):
        raise InputError(
            f"{table.source}: {column!r} is the confidence in the predicted class, of which there are more "
            "than two. Save the full distribution, a score column for each class."
        )
    is_predicted = recode(predicted, truth.classes)[:, None] == np.arange(2)
    return ScoreSet(
        name="",
        columns=(column, truth.predicted[0]),
        classes=truth.classes,
        values=np.where(is_predicted, values[:, None], 1 - values[:, None]),
        kind="probability",
        note=f"Scores: {column!r} is the probability of the predicted class; the other has 1 − p.",
    )
