"""`Scores`, the checked form of labels and scores, and `check_scores`, which makes it from a user's input."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Literal, TypedDict, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mcroc.errors import InputError, argument, check_choice, kind_argument, listing, suggestion, warn
from mcroc.labels import assumed_positive
from mcroc.results import Floats, Integers
from mcroc.scores.arrays import as_array, as_numbers, check_same_rows
from mcroc.scores.binding import column_classes, listed_classes, named_as_logits, one_hot, positive_class, spelled_as_in
from mcroc.scores.design import ONE_TEST_SET, Design, check_design, check_length, check_weights, few_groups_notes
from mcroc.scores.encoding import Encoded, code_totals, encode_labels, recode, rows_by_code
from mcroc.scores.form import InputForm
from mcroc.scores.index_lists import fold_of_each_row
from mcroc.scores.kinds import PROBABILITY_SLACK, Direction, Kind, are_distributions, kind_of
from mcroc.scores.ratings import rated, rating_levels
from mcroc.scores.scale import HIGHER, LOWER, SOFTMAX, Scale
from mcroc.scores.shapes import check_score_shape, check_truth_shape
from mcroc.scores.softmax import Softmax, class_log_odds, logistic, without_offsets
from mcroc.scores.stacked import is_stacked, layers_of, unstacked, with_columns_of

Aggregate = Literal["single", "fold_mean", "pooled"]
ForEachModel = Sequence[str | None] | Mapping[Any, str | None]
_PLAIN_FORM = InputForm()


class Shared(TypedDict, total=False):
    """The keywords that every function on labels and scores takes; `check_scores` describes them."""

    labels: ArrayLike | None
    pos_label: object
    sample_weight: ArrayLike | None
    groups: ArrayLike | None
    folds: ArrayLike | Iterable[Any] | None
    repeats: ArrayLike | None
    seeds: ArrayLike | None
    readers: ArrayLike | None
    ids: ArrayLike | None
    aggregate: Aggregate | None
    score_kind: Kind | ForEachModel | None
    direction: Direction | ForEachModel | None


@dataclass(frozen=True, eq=False)
class Scores:
    """Rows of positive weight, in at least two classes that all have rows.

    `values` has a column for each of `labels`, or one column, which scores `labels[1]` against `labels[0]`.
    `weights` is None when all are equal; times `weight_scale`, they are the weights that were given.
    `absent_scores` has the columns of classes that have no rows.

    Higher `values` are always more likely, and `scale` leads back to the user's units. `direction` is as declared.
    A matrix of logits has its softmax in `values`, is of kind "probability", and keeps its `logits`; one column of
    logits stays as it is. `is_marker` says that one score a row was given, and not one for each class.
    `is_signed` says that the one column was taken from a pair, -m and m.
    """

    labels: tuple[str, ...]
    codes: Integers
    values: Floats
    weights: Floats | None = None
    weight_scale: float = 1.0
    design: Design = ONE_TEST_SET
    aggregate: Aggregate = "single"
    declared_kind: Kind | None = None
    notes: tuple[str, ...] = ()
    absent_scores: Floats | None = None
    direction: Direction | None = None
    scale: Scale = HIGHER
    logits: Floats | None = None
    could_be_logits: bool = False
    is_marker: bool = False
    is_signed: bool = False
    form: InputForm = _PLAIN_FORM
    given_rows: Integers | None = None

    @property
    def source_rows(self) -> Integers:
        """Each row's place in the `y_true` that was given, before rows were dropped or seeds were stacked."""
        return np.arange(len(self.codes)) if self.given_rows is None else self.given_rows

    @property
    def one_column(self) -> bool:
        return self.values.shape[1] == 1

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.values, self.declared_kind, self.direction) or "margin"

    def require_kind(self) -> None:
        """For a method whose answer depends on whether a matrix holds logits or margins."""
        if self.could_be_logits:
            raise InputError(
                f"The scores run from {self.values.min():g} to {self.values.max():g}, so they could be logits or "
                f"margins, which are ranked differently. Pass {kind_argument('logit')} to rank them after the softmax, "
                f"as for a network's outputs, or {kind_argument('margin')} to rank each column as it is."
            )

    def as_probabilities(self) -> "Scores":
        """One column of logits through the logistic function; any other scores as they are."""
        if self.kind != "logit":
            return self
        return replace(self, values=logistic(self.values), declared_kind="probability", scale=HIGHER)

    def take(self, rows: Any = slice(None), columns: Any = slice(None), **changes: Any) -> "Scores":
        """These rows and columns of the scores, with `changes` to the fields that must follow them."""
        logits = None if self.logits is None else self.logits[rows][:, columns]
        taken = {"codes": self.codes[rows], "values": self.values[rows][:, columns], "weights": self.weights_of(rows)}
        taken["absent_scores"] = None if self.absent_scores is None else self.absent_scores[rows]
        if not isinstance(rows, slice):
            taken["given_rows"] = self.source_rows[rows]
        return replace(self, logits=logits, **(taken | changes))

    @cached_property
    def class_totals(self) -> Floats:
        """The weight of each class in each fold."""
        folds = self.design.folds
        return np.array([code_totals(self.codes[f.rows], self.weights_of(f.rows), len(self.labels)) for f in folds])

    @property
    def class_shares(self) -> Floats:
        """Each class's share of the weight of all rows."""
        return self.class_totals.sum(axis=0) / self.class_totals.sum()

    @property
    def row_shares(self) -> Floats:
        """Each row's share of the weight of its class."""
        return (1 if self.weights is None else self.weights) / self.class_totals.sum(axis=0)[self.codes]

    @cached_property
    def rows_by_class(self) -> list[list[Integers]]:
        """Row numbers, indexed by fold and then by class."""
        found = []
        for fold in self.design.folds:
            places = rows_by_code(self.codes[fold.rows], len(self.labels))
            found.append(places if isinstance(fold.rows, slice) else [fold.rows[own] for own in places])
        return found

    def weights_of(self, rows: Integers | slice) -> Floats | None:
        return None if self.weights is None else self.weights[rows]

    def detached(self) -> "Scores":
        """With its own copy of the scores, for a plugin that may change them, or a result that outlives the call."""
        return replace(self, values=self.values.copy())

    def pooled(self) -> "Scores":
        """The same rows, with each repeat's folds taken as one test set."""
        if self.aggregate != "fold_mean":
            return self
        return replace(self, design=self.design.pooled(), aggregate="pooled")

    def in_order(self, labels: tuple[str, ...]) -> "Scores":
        """The same classes in another order, so that two models can be compared part by part."""
        if labels == self.labels or self.one_column:
            return self
        columns = [self.labels.index(label) for label in labels]
        codes = np.argsort(columns).astype(np.int16)[self.codes]
        return self.take(columns=columns, labels=labels, codes=codes)

    def subset(self, keep: NDArray[np.bool_]) -> "Scores":
        """The rows where `keep` is true, which must leave some in every class."""
        return self.take(keep, design=self.design.subset(np.flatnonzero(keep)))

    @cached_property
    def _of_class(self) -> Callable[[int], tuple[Integers, Floats]]:
        """A class's rows in their order, and their scores with a row for each column. Each is made when it is due."""
        by_class, values = rows_by_code(self.codes, len(self.labels)), np.ascontiguousarray(self.values)
        return cache(lambda k: (by_class[k], values.take(by_class[k], axis=0).T.copy()))

    def of_classes(self, classes: list[int]) -> "Scores":
        """Only these classes' columns, as they are, and their rows, class by class."""
        by_class, columns = zip(*map(self._of_class, classes), strict=True)
        rows, values = np.concatenate(by_class), np.empty((len(classes), sum(map(len, by_class))), self.values.dtype)
        for row, k in zip(values, classes, strict=True):
            np.concatenate([own[k] for own in columns], out=row)
        codes, labels = np.arange(len(classes), dtype=np.int16), tuple(self.labels[k] for k in classes)
        own = Scores(labels, codes.repeat(list(map(len, by_class))), values.T, self.weights_of(rows), notes=self.notes)
        own = replace(own, design=self.design.subset(rows), aggregate=self.aggregate)
        vars(own)["class_totals"] = self.class_totals[:, classes]
        return own

    def of_rows(self, keep: NDArray[np.bool_]) -> "Scores":
        """As `subset`, with the design that these rows would have by themselves: in one fold, they are one test set."""
        design = check_design(self.codes, np.flatnonzero(keep), **self.design.factors)
        own = self.take(keep, design=design, aggregate="fold_mean" if design.cross_validated else "single")
        return own.pooled() if self.aggregate == "pooled" else own

    def by_replicate(self) -> dict[str, "Scores"]:
        """Each seed's or reader's own scores, by its name; nothing where there are none."""
        of_row = np.asarray(self.design.replicate_of_row)
        return {name: self.of_rows(of_row == number) for number, name in enumerate(self.design.replicate_names)}

    def one_sample(self) -> "Scores":
        """All folds and seeds together. Cases and groups stay the units, and variances still allow for the design."""
        if len(self.design.folds) == 1:
            return self
        design = replace(self.design, folds=ONE_TEST_SET.folds, unpooled=self.design.unpooled or self.design)
        notes = (one_sample_note(design.replicates),) if design.replicates else ()
        aggregate: Aggregate = "pooled" if design.cross_validated else "single"
        return replace(self, design=design, aggregate=aggregate, notes=self.notes + notes)

    def two_class_view(self, positive: object = None, negative: object = None, *, may_choose: bool = False) -> "Scores":
        """The positive class's one column, against the rest or against the rows of `negative` alone.

        The positive class is the one that is named, here or when the scores were checked, or else the one that 0/1,
        -1/1 or boolean labels imply. Failing that, a method that `may_choose` between the columns of two classes
        takes the rarer class by weight, and of two equal ones the later name. Any other is refused.
        """
        if positive is None and self.one_column:
            name = self.labels[1]
        elif positive is None and may_choose and len(self.labels) == 2 and not assumed_positive(self.labels):
            name = max(self.labels) if np.ptp(self.class_shares) <= 1e-9 else self.labels[self.class_shares.argmin()]
        else:
            name = positive_class(self.labels, positive)
        if self.one_column and name != self.labels[1]:
            raise InputError(f"The one score column is for class {self.labels[1]!r}, so {name!r} cannot be positive.")
        view = self if self.one_column else self.against_rest(name)
        if negative is None:
            return view
        other, others = spelled_as_in(negative, self.labels), [label for label in self.labels if label != name]
        if other not in others:
            advice = suggestion(other, others)
            raise InputError(f"neg_label {other!r} is not a class other than the positive one. {advice}")
        keep = np.isin(self.codes, [self.labels.index(name), self.labels.index(other)])
        return view if len(others) == 1 else replace(view.subset(keep), labels=(other, name))

    def of_positive_class(self) -> "Scores":
        """For two classes, the `two_class_view`; more classes as they are."""
        return self if len(self.labels) > 2 else self.two_class_view()

    def against_rest(self, positive: str) -> "Scores":
        """The two-class problem of one class, scored by its own column."""
        self.require_kind()
        column = self.labels.index(positive)
        others = [label for label in self.labels if label != positive]
        rest = f"not {positive}" if "rest" in self.labels else "rest"
        return self.take(
            columns=slice(column, column + 1),
            labels=(others[0] if len(others) == 1 else rest, positive),
            codes=(self.codes == column).astype(np.int16),
            absent_scores=None,
            is_signed=self.kind == "margin"
            and len(others) == 1
            and np.array_equal(-self.values[:, 0], self.values[:, 1]),
        )


def one_sample_note(replicates: str) -> str:
    return f"The rows of all {replicates} are taken as one sample, on one scale of scores."


def check_scores(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: object = None,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    folds: ArrayLike | Iterable[Any] | None = None,
    repeats: ArrayLike | None = None,
    seeds: ArrayLike | None = None,
    readers: ArrayLike | None = None,
    ids: ArrayLike | None = None,
    aggregate: Aggregate | None = None,
    score_kind: Kind | ForEachModel | None = None,
    direction: Direction | ForEachModel | None = None,
) -> Scores:
    """Bind labels to score columns and check everything that travels with the rows.

    Parameters
    ----------
    y_true
        Each row's class.
    y_score
        A column a class, or one column for two classes: numbers, or ordered ratings. An array of shape
        (seeds, rows, classes) holds several seeds' scores for the same rows.
    labels
        The class of each column of a bare array. Named columns bind by name.
    pos_label
        The class that a single column scores. With a column a class, that class against the rest.
    sample_weight
        Sampling weights: rescaling them changes nothing.
    groups
        Rows with the same value, such as one patient's, are resampled together.
    folds, repeats
        Each row's cross-validation fold and repeat. Repeats that split the cases alike are taken as seeds.
        `folds` may also be a splitter's (train, test) pairs, or each fold's test rows, as positions in `y_true`.
    seeds, readers
        Each row's training seed or human reader; for a stacked array, the names along its first axis. Results are
        the mean over them, and allow for their spread. Readers are paired between models, and seeds are not.
    ids
        Each row's case, so that a case that is scored several times counts once.
    aggregate
        With folds: "fold_mean" (the default), or "pooled" to rank each repeat's rows together.
    score_kind
        "probability"; "logit", to rank after the softmax; "margin", to rank as given; or "label" for predicted
        labels. By default, scores in [0, 1] are probabilities. A matrix that could be logits or margins needs it.
    direction
        "lower" if low scores point to their class, as for a distance; thresholds stay in the scores' units.
        Undeclared, higher is more likely. For several models, this and `score_kind` may be a list or a dict.
    """
    keys: dict[str, Any]
    keys = {"groups": groups, "folds": folds, "repeats": repeats, "seeds": seeds, "readers": readers, "ids": ids}
    if isinstance(y_score, Scores):
        if any(one is not None for one in (labels, sample_weight, score_kind, direction, *keys.values())):
            raise TypeError("Of the shared keywords, scores that are already checked take pos_label and aggregate.")
        return _aggregated(y_score if pos_label is None else y_score.two_class_view(pos_label), aggregate)
    if score_kind is not None:
        check_choice("score_kind", score_kind, get_args(Kind))
    if direction is not None:
        check_choice("direction", direction, get_args(Direction))
    if score_kind == "label" and direction == "lower":
        lower = argument('direction="lower"', "--lower")
        raise InputError(f"Predicted labels have no direction. Leave out {lower}, or give scores.")
    kind, direction = cast("Kind | None", score_kind), cast("Direction | None", direction)
    layers = {f"y_score[{number}]": one for number, one in enumerate(layers_of(y_score))}
    check_same_rows({"y_true": y_true, "y_score": y_score, **layers, "sample_weight": sample_weight, **keys})
    check_truth_shape(y_true)
    truth = encode_labels(y_true, "y_true")
    if not truth.names:
        raise InputError("y_true has no rows.")
    keys["folds"] = None if folds is None else fold_of_each_row(folds, len(truth.codes), y_true)
    array = as_array(y_score, "y_score")
    check_score_shape(array, len(truth.codes), len(truth.names), stacked := is_stacked(array, len(truth.codes), keys))
    n_given = len(truth.codes)
    if stacked:
        truth = truth._replace(codes=np.tile(truth.codes, len(array)))
        array, keys = unstacked(array, keys | {"sample_weight": sample_weight})
        sample_weight = keys.pop("sample_weight", None)
    check_length("y_score", len(array), len(truth.codes))
    if levels := {} if kind == "label" or array is y_score else rating_levels(y_score, truth.names):
        array, kind = rated(array, levels), kind or "margin"
    if stacked:
        y_score = with_columns_of(y_score, array)
    columns, values = _bind(y_true, y_score, array, truth, labels, pos_label, kind)
    classes, present, notes = _classes_with_rows(columns, set(truth.names))
    mapping = [classes.index(name) for name in truth.names]
    if mapping != list(range(len(mapping))):
        recode(truth.codes, np.array(mapping, np.int16))
    kept, weights, weight_scale = _positive_weights(sample_weight, truth.codes, classes)
    design = check_design(truth.codes, kept, **keys)
    notes += few_groups_notes(design)
    is_matrix = array.shape[1:] not in ((), (1,))
    values, logits, softmax, ranking = _ranked(values, _declared_kind(y_score, values, columns, kind), direction)
    form = InputForm(
        columns=tuple(columns) if is_matrix else (),
        originals=dict(zip(truth.names, truth.values, strict=True)),
        takes_labels=kind == "label" and not is_matrix,
        levels=levels,
        softmax=softmax,
        logit_scale=LOWER if softmax and direction == "lower" else HIGHER,
        listed=None if labels is None else tuple(listed_classes(labels, classes)),
    )
    data = Scores(
        labels=tuple(classes),
        codes=truth.codes[kept],
        values=values[kept][:, present],
        weights=weights,
        weight_scale=weight_scale,
        design=design,
        aggregate="fold_mean" if design.cross_validated else "single",
        notes=notes,
        absent_scores=None if isinstance(present, slice) else values[kept][:, ~np.array(present)],
        direction=direction,
        logits=None if logits is None else logits[kept][:, present],
        form=form,
        given_rows=None if isinstance(kept, slice) and not stacked else np.arange(len(truth.codes))[kept] % n_given,
        **ranking,
    )
    if form.listed and hasattr(y_score, "columns"):  # a bare cost matrix or code follows labels too
        data = data.in_order(tuple(name for name in form.listed if name in classes))
    if pos_label is not None and not data.one_column:
        data = data.two_class_view(pos_label)
    return _aggregated(data, aggregate)


def _aggregated(data: Scores, aggregate: Aggregate | None) -> Scores:
    if aggregate is not None:
        choices = ("fold_mean", "pooled") if data.design.cross_validated else get_args(Aggregate)
        check_choice("aggregate", aggregate, choices)
    return data.pooled() if aggregate == "pooled" else data


def _declared_kind(y_score: Any, values: Floats, classes: Sequence[str], kind: Kind | None) -> Kind | None:
    """`kind`, or what the headers of a matrix say. A model called logit may well have given probabilities."""
    are_logits = kind is None and values.shape[1] > 1 and named_as_logits(y_score, classes)
    return "logit" if are_logits and not are_distributions(values) else kind


def _ranked(
    given: Floats, kind: Kind | None, direction: Direction | None
) -> tuple[Floats, Floats | None, Softmax | None, dict[str, Any]]:
    """The scores as they are ranked, the logits and softmax behind them, and the fields that say what they are.

    A class with no rows still has its column here, and its part in the softmax.
    """
    scale, one_column = LOWER if direction == "lower" else HIGHER, given.shape[1] == 1
    values = scale.oriented(given)
    if kind == "logit" and not one_column:
        softmax = Softmax.of(log_odds := class_log_odds(values))
        return softmax(log_odds), without_offsets(values), softmax, {"declared_kind": "probability", "scale": SOFTMAX}
    if scale is LOWER and kind != "logit":
        kind = "margin"
    elif not one_column:
        kind = kind_of(values, kind)
    if kind == "probability" and -PROBABILITY_SLACK <= values.min() < 0:  # as 1 - p - q can be
        values = np.maximum(values, 0)
    # A marker for ordered classes stands in every column. The first row settles most other matrices.
    is_marker = one_column or bool(values[0, 0] == values[0, -1] and (values == values[:, :1]).all())
    could_be_logits = kind is None and not one_column
    fields = {"declared_kind": "margin" if could_be_logits else kind, "could_be_logits": could_be_logits}
    return values, None, None, {**fields, "scale": scale, "is_marker": is_marker}


def _bind(
    y_true: Any, y_score: Any, array: Any, truth: Encoded, labels: Any, pos_label: object, kind: Kind | None
) -> tuple[list[str], Floats]:
    """The classes in column order (negative, positive for one column), and the scores as a matrix."""
    if array.ndim == 2 and array.shape[1] > 1:
        return column_classes(y_true, y_score, array.shape[1], truth, labels), as_numbers(array, argument("y_score"))
    seen = sorted(set(truth.names))
    classes = seen if labels is None else listed_classes(labels, seen)
    if kind == "label":
        advice = " If a class is absent from this sample, list every class with labels=."
        return classes, one_hot(y_score, classes, advice)
    if len(seen) == 1:
        raise _one_class(seen[0], classes)
    if len(seen) > 2:
        raise InputError(
            f"{argument('y_score', 'The score')} is one column but {argument('y_true')} has {len(seen)} classes: "
            f"{listing(seen)}. Give a column a class; for predicted labels, pass {kind_argument('label')}; "
            f"for one class against the rest, {argument('pass y_true == that class', 'make the others one class')}."
        )
    positive = positive_class(seen, pos_label)
    return sorted(seen, key=positive.__eq__), as_numbers(array.reshape(-1), argument("y_score"))[:, np.newaxis]


def _one_class(only: str, classes: list[str]) -> InputError:
    candidates = [*classes, *(name for name in ("1", "0", "True", "False") if assumed_positive([only, name]))]
    other = next((f"class {name}" for name in candidates if name != only), "the other class")
    return InputError(
        f"Every row of {argument('y_true')} is of class {only}, and {other} has no rows, so there is no AUC."
    )


def _classes_with_rows(classes: list[str], seen: set[str]) -> tuple[list[str], Any, tuple[str, ...]]:
    """Those classes, their columns, and a note on the others."""
    if len(seen) == 1:
        raise _one_class(next(iter(seen)), classes)
    if len(seen) == len(classes):
        return classes, slice(None), ()
    empty = listing(name for name in classes if name not in seen)
    note = f"Class {empty} has a score column but no rows, and is left out."
    warn(note)
    return [name for name in classes if name in seen], [name in seen for name in classes], (note,)


def _positive_weights(sample_weight: Any, codes: Integers, classes: list[str]) -> tuple[Any, Floats | None, float]:
    """The rows to keep, their weights scaled to about 1, and that scale."""
    if sample_weight is None:
        return slice(None), None, 1.0
    weights = check_weights(sample_weight)
    check_length("sample_weight", len(weights), len(codes))
    kept: Any = slice(None) if weights.min() > 0 else np.flatnonzero(weights)
    if not isinstance(kept, slice):
        counts = np.bincount(codes[kept], minlength=len(classes))
        if not counts.all():
            name = classes[counts.argmin()]
            raise InputError(f"Class {name!r} has no weight: {argument('sample_weight')} is 0 in all its rows.")
    weights = weights[kept]
    largest = weights.max()
    if weights.min() == largest:
        return kept, None, float(largest)
    scale = 2.0 ** (np.frexp(largest)[1] - 1)  # a power of two divides exactly
    return kept, weights / scale, float(scale)
