"""Rows as one sample, for methods in which one threshold or rule must serve every fold."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from mcroc.errors import InputError, suggestion
from mcroc.scores import Aggregate, Scores, Shared, check_scores, check_two_classes
from mcroc.scores.arrays import as_array
from mcroc.scores.binding import positive_class, spelled_as_in
from mcroc.scores.design import ONE_TEST_SET


def pooled_words(aggregate: Aggregate) -> str:
    return ", folds pooled" if aggregate == "pooled" else ""


def refuse_fold_mean(shared: Shared) -> None:
    if shared.get("aggregate") == "fold_mean":
        raise InputError(
            "This method pools the folds, because one threshold or rule must serve them all. "
            'Leave out aggregate="fold_mean", or call it on each fold\'s rows.'
        )


def one_sample(data: Scores) -> Scores:
    """All folds and repeats together. Cases and groups stay the units, and variances still allow for the folds."""
    if not data.design.cross_validated:
        return data
    return replace(data, design=replace(data.design, folds=ONE_TEST_SET.folds), aggregate="pooled")


def class_pair(data: Scores, positive: str, negative: str) -> Scores:
    """The rows of two classes, scored by the positive one's column."""
    keep = np.isin(data.codes, [data.labels.index(positive), data.labels.index(negative)])
    return replace(data.against_rest(positive).subset(keep), labels=(negative, positive))


def two_class_sample(y_true: ArrayLike, y_score: ArrayLike, neg_label: object, shared: Shared) -> Scores:
    """`pos_label` against the rest, or against `neg_label` alone."""
    refuse_fold_mean(shared)
    is_one_column = as_array(y_score, "y_score").shape[1:] in ((), (1,)) and shared.get("score_kind") != "label"
    if neg_label is None or is_one_column:
        data = one_sample(check_two_classes(y_true, y_score, **shared))
        if neg_label is not None:
            _negative_class(data.labels, data.labels[1], neg_label)
        return data
    every_class: Shared = {**shared, "pos_label": None}
    data = one_sample(check_scores(y_true, y_score, **every_class))
    positive = positive_class(data.labels, shared.get("pos_label"))
    return class_pair(data, positive, _negative_class(data.labels, positive, neg_label))


def _negative_class(classes: tuple[str, ...], positive: str, neg_label: object) -> str:
    name, others = spelled_as_in(neg_label, classes), [other for other in classes if other != positive]
    if name not in others:
        raise InputError(f"neg_label {name!r} is not a class other than the positive one. {suggestion(name, others)}")
    return name
