"""The value of a strategy, with its parts and curves."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Unpack, cast
from weakref import WeakKeyDictionary, ref

import numpy as np

from mcroc.binary.averaging import Averaging, MeanCurve
from mcroc.binary.curve import Curve
from mcroc.binary.ranking import area_of, counts_of, zero_one_sides
from mcroc.errors import InputError, check_choice, kind_argument
from mcroc.results import Frame, MeasureResult, frame, square_table
from mcroc.scores import Scores, Shared
from mcroc.scores.inputs import takes_one_model
from mcroc.strategies.average_precision import AveragePrecision
from mcroc.strategies.confusion_values import ConfusionValues
from mcroc.strategies.fold_values import FoldValues, measure_losses, measure_tuples
from mcroc.strategies.function import FunctionMeasure
from mcroc.strategies.function_values import FunctionValues
from mcroc.strategies.hand_till import HandTill
from mcroc.strategies.measurement import Measurement, Rng, seed_from
from mcroc.strategies.plan import plan_for
from mcroc.strategies.problem_values import ProblemValues
from mcroc.strategies.protocol import ConfusionStatistic, MeanLoss, Measure, Reduction, TupleStatistic
from mcroc.strategies.registry import get_strategy

_AVERAGE_PRECISION = AveragePrecision()
_OF_SORTED_SIDES: dict[str, Callable[..., float]] = {
    "hand_till": area_of,
    "average_precision": lambda *sides: _AVERAGE_PRECISION.count_value(*counts_of(*sides)),
}
_counterparts: WeakKeyDictionary[Measurement, ref[Measurement]] = WeakKeyDictionary()


class PartCurves(Sequence[Curve | MeanCurve]):
    """A curve for each part, by position or by name, made when asked for.

    A part of several problems or folds has their vertical average, whose area is the part's AUC.
    """

    def __init__(self, parts: ProblemValues | None) -> None:
        self._parts, self._names = parts, [] if parts is None else list(parts.plan.problems_by_part)

    def keys(self) -> list[str]:
        return self._names.copy()

    def values(self) -> Iterator[Curve | MeanCurve]:
        return iter(self)

    def items(self) -> Iterator[tuple[str, Curve | MeanCurve]]:
        return zip(self._names, self, strict=True)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, part: Any) -> Any:
        if isinstance(part, slice):
            return [self[name] for name in self._names[part]]
        name = part if isinstance(part, str) else self._names[part]
        check_choice("part", name, self._parts.plan.problems_by_part if self._parts else ())
        curve = cast(ProblemValues, self._parts).part(name).mean_curve("vertical", name)
        return curve.members[0][0] if len(curve.members) == 1 else curve

    def __repr__(self) -> str:
        return f"<{len(self)} curves>"


class Evaluation(MeasureResult):
    """A strategy's value on one model's scores, with its parts and curves.

    Attributes
    ----------
    estimate, value
        The value.
    details
        The other numbers that a statistic over tuples reports, such as its chance level and Monte Carlo error.
    """

    measured: Measurement

    @classmethod
    def of(cls, measured: Measurement) -> "Evaluation":
        return cls(measured=measured, provenance=measured.provenance)

    @property
    def estimate(self) -> float:
        return self.measured.value

    value = estimate

    @property
    def labels(self) -> tuple[str, ...]:
        return self.measured.data.labels

    @cached_property
    def _parts(self) -> ProblemValues | None:
        return self.measured.parts() if isinstance(self.measured, ProblemValues) else None

    @property
    def parts(self) -> Frame:
        """A row a class, pair or code column: its sides, its weight in the value, its `auc` or `value`, its folds."""
        own = "auc" if self._parts is None or self.measured.has_curves else "value"
        columns = ("part", "positive", "negative", "weight", own, "n_folds")
        if self._parts is None:
            return frame({name: [] for name in columns})
        measured, plan = self._parts, self._parts.plan
        firsts = np.array([problems[0] for problems in plan.problems_by_part.values()])
        part_of = np.empty(len(plan), np.int64)
        for part, problems in enumerate(plan.problems_by_part.values()):
            part_of[problems] = part
        inner = np.where(np.bincount(part_of, plan.weights)[part_of] > 0, plan.weights, 1)
        heights = np.bincount(part_of, inner * measured.problem_areas) / np.bincount(part_of, inner)
        side_names = np.array([plan.side_name(side) for side in range(len(plan.sides))], dtype=object)
        sides = side_names[plan.positive[firsts]], side_names[plan.negative[firsts]]
        areas = plan.window.offset + plan.window.scale * heights
        shares, n_folds = np.bincount(part_of, measured.factors.sum(axis=0)), measured.defined.sum(axis=0)[firsts]
        return frame(dict(zip(columns, (list(plan.problems_by_part), *sides, shares, areas, n_folds), strict=True)))

    @property
    def curves(self) -> PartCurves:
        return PartCurves(self._parts if self.measured.has_curves else None)

    @property
    def matrix(self) -> Frame:
        """For strategies on pairs: the row's class as positive against the column's. The diagonal is NaN."""
        measured = self._parts
        if measured is None or any(len(side) > 1 for side in measured.plan.sides):
            raise InputError(f'Strategy {self.strategy!r} has no pairwise matrix; use "pairwise" or "hand_till".')
        plan, window, cells = measured.plan, measured.window, np.full((len(self.labels),) * 2, np.nan)
        class_of = np.array([k for (k,) in plan.sides])
        cells[class_of[plan.positive], class_of[plan.negative]] = window.offset + window.scale * measured.problem_areas
        return square_table(cells, self.labels, "positive", "negative")

    @property
    def by_fold(self) -> Frame:
        """Each fold's own value; NaN for a fold that lacks a class that the strategy needs."""
        values = list(map(self.measured.window.area, self.measured.fold_heights))
        return frame({"fold": [fold.name for fold in self.measured.data.design.folds], "value": values})

    @property
    def by_seed(self) -> Frame:
        """Each seed's or reader's own value, in the columns `seed` or `reader`, and `value`."""
        design, values = self.measured.data.design, map(self.measured.window.area, self.measured.replicate_heights)
        return frame({(design.replicates or "seeds")[:-1]: list(design.replicate_names), "value": list(values)})

    by_reader = by_seed

    @property
    def sd(self) -> float:
        """The standard deviation of the value over the seeds or readers; NaN where there are none."""
        return self.measured.replicate_sd

    @cached_property
    def chance(self) -> float | None:
        """The value of scores that carry no information. Unless declared, it is that of predicting the class mix."""
        strategy, data, window = self.measured.strategy, self.measured.data, self.measured.window
        # A pooled curve sets one class's column against another's, so knowing the class mix lifts it off the diagonal.
        if isinstance(self.measured, ProblemValues) and self.measured.has_curves and self.measured.plan.pools is None:
            return window.area(sum(window.span) / 2)
        if (declared := strategy.chance(len(data.labels))) is not None or isinstance(
            strategy, TupleStatistic | FunctionMeasure
        ):
            return declared
        if isinstance(strategy, ConfusionStatistic):  # a marker's threshold says nothing of probabilities
            strategy = replace(strategy, threshold=None)
        flat = np.broadcast_to(data.class_shares[-data.values.shape[1] :], data.values.shape)
        absent = None if data.absent_scores is None else np.zeros(data.absent_scores.shape)
        guess = Scores(data.labels, data.codes, flat, data.weights, design=data.design, absent_scores=absent)
        return measure(strategy, guess).value

    @property
    def details(self) -> dict[str, float]:
        details = dict(self.measured.all_details)
        if self._parts is None and self.chance is not None:
            details["chance"] = self.chance
        if self._parts is None and isinstance(self.measured.strategy, TupleStatistic):
            if 0 < (self.chance or 0) < 1 and self.value > 0:
                details["log_scaled"] = 1 - math.log(self.value) / math.log(details["chance"])
            if self.measured.is_bound:
                details["upper_bound"] = 3 / details["n_tuples"]
            if not self.measured.data.could_be_logits:
                details["hand_till"] = measure(HandTill(), self.measured.data).value
        return details

    def mean_curve(self, method: Averaging = "vertical") -> MeanCurve:
        """The curves of all problems and folds, averaged with the weights that they have in the value."""
        return measure_curves(self.measured.strategy, self.measured.data).mean_curve(method, self.title)

    def describe(self) -> str:
        details = self.measured.details
        value = f"< {3 / details['n_tuples']:.2g}" if self.measured.is_bound else f"= {self.value:.4g}"
        error = f", Monte Carlo error {details['monte_carlo_error']:.2g}" if details.get("n_hits") else ""
        classes = f"{len(self.labels)} classes{self.provenance.aggregate_words}"
        value += "" if math.isnan(self.sd) else f", SD {self.sd:.2g}"
        return f"{self.title} {value} ({classes}; {self.method}{error})"

    def to_frame(self) -> Frame:
        """The parts; for a strategy that has none, one row with the value and its details."""
        if self._parts is not None:
            return self.parts
        return frame({name: [value] for name, value in {"value": self.value, **self.details}.items()})


def measure(strategy: Measure, data: Scores, rng: Rng = None, *, for_influence: bool = False) -> Measurement:
    """Any kind of measure on checked scores. What it cannot measure is refused here."""
    measured: Measurement | None = measure_problems(strategy, data, for_influence=for_influence)
    if isinstance(strategy, MeanLoss):
        measured = measure_losses(strategy, data)
    elif isinstance(strategy, ConfusionStatistic):
        measured = ConfusionValues(strategy, data)
    elif isinstance(strategy, FunctionMeasure):
        measured = FunctionValues(strategy, data)
    elif measured is None:
        measured = measure_tuples(cast(TupleStatistic, strategy), data, seed_from(rng))
    _ = measured.height  # computed now, so that its errors arise here
    return measured


def measure_again(measured: Measurement, data: Scores) -> Measurement:
    """The same quantity, or the same part of it, under the other aggregate, as in `data`."""
    if measured in _counterparts and (known := _counterparts[measured]()):
        return known
    if isinstance(measured, ProblemValues):
        return ProblemValues(measured.strategy, data, measured.plan, for_influence=True)
    if isinstance(measured, FoldValues) and isinstance(measured.strategy, TupleStatistic):
        return measure_tuples(measured.strategy, data, measured.seed)
    return measure(measured.strategy, data)


def link_aggregates(over_folds: Measurement, pooled: Measurement) -> None:
    """The variance of each needs the other. While both live, `measure_again` then computes neither."""
    _counterparts[over_folds], _counterparts[pooled] = ref(pooled), ref(over_folds)


def measure_models(strategy: Measure, models: Iterable[Scores], rng: Rng) -> list[Measurement]:
    """Each model measured with the same seed, so that sampled tuples are the same for every model."""
    seed = seed_from(rng) if isinstance(rng, np.random.Generator) else rng
    return [measure(strategy, data, seed, for_influence=True) for data in models]


def measure_problems(strategy: Measure, data: Scores, *, for_influence: bool = False) -> ProblemValues | None:
    """The two-class problems behind the value, if it has any. Nothing is computed yet."""
    if data.could_be_logits and not strategy.reads_logits_as_margins(len(data.labels)):
        data.require_kind()
    if strategy.needs_probabilities and data.kind == "margin" and not (data.one_column and strategy.generalises_auc):
        hint = f"If they are logits or log-probabilities, pass {kind_argument('logit')}; scale percentages to 1."
        raise InputError(f"Strategy {strategy.name!r} needs probabilities, but these scores are margins. {hint}")
    if not isinstance(strategy, Reduction):
        if not strategy.generalises_auc or len(data.labels) > 2:
            return None
    elif strategy.needs_positive_class:
        data = data.of_positive_class()
    return ProblemValues(strategy, data, plan_for(strategy, data), for_influence)


def measure_curves(strategy: Measure, data: Scores) -> ProblemValues:
    """As `measure_problems`, for what needs the value to be a mean of areas under curves."""
    measured = measure_problems(strategy, data) if isinstance(strategy, Reduction) else None
    if measured is None or not measured.has_curves:
        raise InputError(f'Strategy {strategy.name!r} has no curve. Use "ova", "pairwise" or "hand_till".')
    return measured


def _plain_auc(y_true: Any = None, y_score: Any = None, strategy: Any = "hand_till", *args: Any, **shared: Any) -> Any:
    """The commonest calls need none of the checks."""
    if args or shared or not isinstance(strategy, str) or strategy not in _OF_SORTED_SIDES:
        return None
    sides = zero_one_sides(y_true, y_score)
    return sides and _OF_SORTED_SIDES[strategy](*sides)


@takes_one_model(shortcut=_plain_auc)
def auc(data: Scores, strategy: str | Measure = "hand_till", *, rng: Rng = None, **shared: Unpack[Shared]) -> float:
    """The value of a strategy: by default Hand and Till's M, which for one score column is the plain AUC.

    A tie earns a half, and the direction is never guessed. Time is O(K n log n) for K classes and n rows.

    Returns
    -------
    float
        The value; with folds, its mean over them.

    References
    ----------
    Hand and Till (2001). A simple generalisation of the area under the ROC curve for multiple class
    classification problems. Machine Learning.

    Examples
    --------
    >>> auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    >>> auc(["a", "b", "c"], [[0.6, 0.3, 0.1], [0.2, 0.5, 0.3], [0.2, 0.5, 0.3]], strategy="vus")
    0.5
    """
    return measure(get_strategy(strategy), data, rng).value


@takes_one_model()
def evaluate(
    data: Scores, strategy: str | Measure = "hand_till", *, rng: Rng = None, **shared: Unpack[Shared]
) -> Evaluation:
    """The value of a strategy, with its parts, their curves, and how it was made.

    Returns
    -------
    Evaluation
        The value in `estimate`, a table of `parts`, and their `curves`.

    References
    ----------
    Hand and Till (2001). A simple generalisation of the area under the ROC curve for multiple class
    classification problems. Machine Learning.

    Examples
    --------
    >>> result = evaluate(["a", "b", "c"], [[0.6, 0.3, 0.1], [0.2, 0.5, 0.3], [0.2, 0.5, 0.3]], "ova")
    >>> result
    macro one-vs-all AUC = 0.8333 (3 classes; exact)
    >>> result.parts["auc"].tolist()
    [1.0, 0.75, 0.75]
    """
    return Evaluation.of(measure(get_strategy(strategy), data.detached(), rng))
