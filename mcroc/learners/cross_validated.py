"""The fitted estimators of scikit-learn's `cross_validate`, as out-of-fold predictions."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils import _safe_indexing, get_tags, indexable

from mcroc.errors import InputError, check_choice, listing, warn
from mcroc.labels import assumed_positive, class_name
from mcroc.learners.fit import Output
from mcroc.learners.outputs import class_columns, output_kind
from mcroc.results import Floats, Integers
from mcroc.scores.arrays import as_vector, check_same_rows
from mcroc.scores.binding import positive_class
from mcroc.scores.design import check_weights
from mcroc.scores.encoding import encode_keys, encode_labels
from mcroc.scores.index_lists import held_out_rows, positions
from mcroc.scores.predictions import Predictions


def from_cross_validate(
    result: Mapping[str, Any],
    X: Any,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    ids: ArrayLike | None = None,
    pos_label: object = None,
    output: Output | None = None,
    model: str | None = None,
) -> Predictions:
    """Score each split's test rows with the estimator that scikit-learn's `cross_validate` fitted for it.

    Each estimator's `classes_` says which class a column scores. A class that it never saw gets its lowest score.
    Splits that test the same rows once each, round after round, are folds and repeats. Any others, such as those of
    `ShuffleSplit`, are repeated hold-outs.

    Parameters
    ----------
    result
        What `cross_validate(..., return_estimator=True, return_indices=True)` returned.
    X, y
        The features and classes that it was given, in the same order.
    groups
        Each row's group, such as its patient. `result` does not record those that the splitter had.
    sample_weight
        Each row's sampling weight in the evaluation.
    ids
        Each row's name; by default its position, from 0.
    pos_label
        The positive class, for labels other than 0/1, -1/1 and booleans. With more classes, one against the rest.
    output
        "probability", "margin" or "label". By default it is the first of these that the estimators give.
    model
        What results call the model; by default its class's name.

    Returns
    -------
    Predictions
        Every function takes them in place of `y_true` and the scores.

    Examples
    --------
    >>> import mcroc
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import cross_validate
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True)
    >>> result = cross_validate(GaussianNB(), X, y, return_estimator=True, return_indices=True)
    >>> predictions = from_cross_validate(result, X, y)
    >>> predictions.model, predictions.kind, round(mcroc.auc(predictions), 3)
    ('GaussianNB', 'probability', 0.993)
    """
    if not isinstance(result, Mapping) or not result.keys() >= {"estimator", "indices"}:
        raise InputError(
            "result must hold the fitted estimators and their rows. Make it with "
            "cross_validate(..., return_estimator=True, return_indices=True)."
        )
    check_same_rows({"y": y, "groups": groups, "sample_weight": sample_weight, "ids": ids})
    classes, truth, columns = _classes(y)
    groups, weights, cases = _beside_the_rows(X, len(truth), groups, sample_weight, ids)
    estimators, pairs = result["estimator"], zip(result["indices"]["train"], result["indices"]["test"], strict=True)
    kind, (features,) = _shared_kind(estimators, output), indexable(X)
    tests, scores, n_leaks = [], [], 0
    units = None if groups is None else encode_keys(groups, "groups").codes
    for number, (estimator, pair) in enumerate(zip(estimators, pairs, strict=True), start=1):
        name = f"Split {number}"
        train, test = positions(pair[0], len(truth), name), held_out_rows(pair, len(truth), name)
        try:
            scores.append(_scores(estimator, _test_features(estimator, features, train, test), classes, columns, kind))
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        tests.append(test)
        n_leaks += units is not None and bool(np.isin(units[test], units[train]).any())
    accuracies = [np.mean(one.argmax(axis=1) == truth[test]) for one, test in zip(scores, tests, strict=True)]
    _check_recorded_scores(result, features, y, accuracies)
    if n_leaks:
        warn(
            f"In {n_leaks} of {len(tests)} splits a group has both training and test rows, so the results may be too "
            "good for new groups. Give cross_validate the groups too, with a splitter such as StratifiedGroupKFold."
        )
    n_folds = _folds_in_a_repeat(tests)
    repeat, fold = np.divmod(np.repeat(np.arange(len(tests)), [len(test) for test in tests]), n_folds)
    rows = np.concatenate(tests)
    order = np.argsort(repeat * len(truth) + rows, kind="stable")  # which merges the splits' sorted runs
    rows = rows[order]
    return Predictions(
        dataset="data",
        model=_name(estimators[0]) if model is None else str(model),
        classes=classes,
        truth=truth[rows],
        scores=np.concatenate(scores).take(order, axis=0),
        kind=kind,
        case=cases[rows],
        positive=assumed_positive(classes) if pos_label is None else positive_class(classes, pos_label),
        fold=fold[order] + 1 if fold.any() else None,
        repeat=repeat[order] + 1 if repeat.any() else None,
        group=None if groups is None else groups[rows],
        weight=None if weights is None else weights[rows],
    )


def _classes(y: ArrayLike) -> tuple[tuple[str, ...], Integers, dict[Any, int]]:
    """The classes in scikit-learn's order, each row's place among them, and the place of each name and value."""
    codes, values, names = encode_labels(as_vector(y, "y"), "y")
    classes = tuple(dict.fromkeys(names[at] for at in np.argsort(np.array(values, dtype=object))))
    places = [classes.index(name) for name in names]
    return classes, np.array(places, np.int32)[codes], dict(zip([*names, *values], places * 2, strict=True))


def _beside_the_rows(
    X: Any, n_rows: int, groups: Any, sample_weight: Any, ids: Any
) -> tuple[NDArray[Any] | None, Floats | None, NDArray[Any]]:
    for name, given in {"X": X, "groups": groups, "sample_weight": sample_weight, "ids": ids}.items():
        if given is not None and (length := given.shape[0] if hasattr(given, "shape") else len(given)) != n_rows:
            raise InputError(f"{name} has {length} rows but y has {n_rows}. Give the rows that were cross-validated.")
    if ids is not None and len(encode_keys(ids, "ids").names) < n_rows:
        raise InputError("Two rows have the same id. An id names one case; for several from one subject, use groups=.")
    return (
        None if groups is None else as_vector(groups, "groups"),
        None if sample_weight is None else check_weights(sample_weight),
        np.arange(n_rows) if ids is None else as_vector(ids, "ids"),
    )


def _shared_kind(estimators: Sequence[Any], wanted: Output | None) -> Output:
    """A search may choose a model with probabilities in one split, and one with margins in another."""
    if wanted is not None:
        check_choice("output", wanted, get_args(Output))
    for number, estimator in enumerate(estimators, start=1):
        if not hasattr(estimator, "classes_"):
            raise InputError(
                f"The {type(estimator).__name__} of split {number} has no classes_, so it is no classifier or its "
                'fit failed. To see why a fit fails, give cross_validate error_score="raise".'
            )
    kinds = {output_kind(estimator, wanted) for estimator in estimators}
    if len(kinds) > 1:
        raise InputError(
            f"The splits' estimators give different kinds of score: {listing(sorted(kinds))}. "
            "Set output= to one that they all give."
        )
    return kinds.pop()


def _test_features(estimator: Any, features: Any, train: Integers, test: Integers) -> Any:
    rows = _safe_indexing(features, test)
    is_kernel = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise
    return _safe_indexing(rows, train, axis=1) if is_kernel else rows


def _scores(estimator: Any, features: Any, classes: tuple[str, ...], places: dict[Any, int], kind: Output) -> Floats:
    labels = np.unique(estimator.classes_)
    # By value too, since scikit-learn turns pandas' nullable booleans into 0.0 and 1.0.
    columns = [places.get(class_name(label), places.get(label)) for label in labels]
    if unknown := [class_name(label) for label, column in zip(labels, columns, strict=True) if column is None]:
        raise InputError(
            f"The estimator has the classes {listing(unknown)}, but y has {listing(classes)}. "
            "Give the same y that cross_validate had."
        )
    own = class_columns(estimator, features, labels, kind)
    scores = np.full((len(own), len(classes)), -np.inf if kind == "margin" else 0.0)
    scores[:, np.array(columns)] = own
    return scores


def _check_recorded_scores(result: Mapping[str, Any], features: Any, y: Any, accuracies: Sequence[float]) -> None:
    """Warn of rows in another order, which would be tested by estimators that were trained on them.

    `result` does not say what made its "test_score". Whole counts of rows betray the default, accuracy.
    """
    splits = list(zip(result["estimator"], result["indices"]["train"], result["indices"]["test"], strict=True))

    def gives(scorer: str, recorded: Floats) -> bool:
        with suppress(Exception), warnings.catch_warnings(action="ignore"):  # most scorers suit other problems
            found = (
                get_scorer(scorer)(one, _test_features(one, features, train, test), _safe_indexing(y, test))
                for one, train, test in splits
            )
            return all(map(np.isclose, found, recorded))
        return False

    scorers = get_scorer_names()
    for key, recorded in result.items():
        name = key.removeprefix("test_")
        if name == key or not np.isfinite(recorded).all() or np.allclose(recorded, accuracies):
            continue
        counts = np.multiply(recorded, [len(test) for _, _, test in splits])
        is_known = name in scorers or (name == "score" and np.allclose(counts, counts.round(), rtol=0, atol=1e-6))
        if is_known and not any(gives(scorer, recorded) for scorer in (name, *scorers)):
            warn(
                f"On these rows the estimators do not give the {key} that cross_validate recorded. If X or y was "
                "changed, sorted or shuffled since, the results are wrong: give the same rows in the same order."
            )
            return


def _folds_in_a_repeat(tests: Sequence[Integers]) -> int:
    """The number of splits that together test each tested row once, if every round of so many does. Otherwise 1."""
    is_tested = np.bincount(np.concatenate(tests)) > 0
    count = int(np.searchsorted(np.cumsum([len(test) for test in tests]), is_tested.sum())) + 1
    rounds = (np.concatenate(tests[start : start + count]) for start in range(0, len(tests), count))
    are_folds = len(tests) % count == 0 and all(np.array_equal(np.bincount(one), is_tested) for one in rounds)
    return count if are_folds else 1


def _name(estimator: Any) -> str:
    """That of the classifier within any searches and pipelines."""
    inner = estimator.steps[-1][1] if hasattr(estimator, "steps") else getattr(estimator, "best_estimator_", None)
    return type(estimator).__name__ if inner is None else _name(inner)
