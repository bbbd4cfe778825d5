"""Every model's value under every strategy, with its interval, and the tests between the models."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from mcroc.analysis.comparisons import ModelTests
from mcroc.analysis.models import Models
from mcroc.analysis.scope import design_words
from mcroc.analysis.standings import in_order_of_merit, leading
from mcroc.analysis.tables import COMPARISON_COLUMNS, RESULT_COLUMNS, Row, joined_tables, table_of
from mcroc.errors import InputError
from mcroc.inference.direction import direction_note, lacks_direction
from mcroc.inference.intervals import interval_around
from mcroc.results import Provenance
from mcroc.scores import Scores
from mcroc.strategies import Measure, OrderedVus
from mcroc.strategies.evaluation import Evaluation, link_aggregates, measure
from mcroc.strategies.measurement import Measurement, measured_quantity
from mcroc.strategies.problem_values import ProblemValues
from mcroc.strategies.protocol import shown_title
from mcroc.study.settings import Settings
from mcroc.volumes.ordered_marker import MarkerVus

MOST_MODELS = 30  # beyond these, figures show the best few
_BEST_OF_MANY = 12  # as many as there are styles


@dataclass(eq=False)
class Estimates:
    """One data set's results and comparisons, which are computed when it is made.

    Where a quantity does not exist, its row holds NaN and a note that says why.

    Attributes
    ----------
    matrices, joint_p_values
        By strategy, for the leading aggregate: each model's pairwise values if it `keeps_matrices`, and the test that
        all models are equal.
    replicates
        Under "seed" or "reader", a table of each one's own value.
    value_records, test_records
        How the values with their intervals, and the tests, were made.
    """

    dataset: str
    settings: Settings
    models: Models
    keeps_matrices: bool = False
    results: pd.DataFrame = field(init=False)
    comparisons: pd.DataFrame = field(init=False)
    matrices: dict[str, dict[str, pd.DataFrame]] = field(default_factory=dict)
    joint_p_values: dict[str, float] = field(default_factory=dict)
    replicates: dict[str, pd.DataFrame] = field(default_factory=dict)
    value_records: list[Provenance] = field(default_factory=list)
    test_records: dict[tuple[str, ...], Provenance] = field(default_factory=dict)

    def __post_init__(self) -> None:
        scores, predictions = self.models.scores, self.models.predictions
        pooled = {model: data.pooled() for model, data in scores.items() if data.aggregate == "fold_mean"}
        results: list[Row] = []
        comparisons = []
        for name, strategy in strategies_for(self.models, self.settings.resolved_strategies()).items():
            about: Row = {"dataset": self.dataset, "strategy": name}
            rows = [
                _gap(model, "single" if predictions[model].fold is None else "fold_mean", shown_title(strategy), error)
                for model, error in self.models.faults.items()
            ]
            for values, tests in self._one_strategy(name, strategy, pooled):
                rows += values
                comparisons += [table_of(tests, COMPARISON_COLUMNS, **about)] if len(tests) else []
            about |= {"confidence_level": self.settings.confidence_level, "lacks_direction": False}
            about["greater_is_better"] = strategy.greater_is_better
            results += [about | row | {"n": predictions[row["model"]].n_cases} for row in rows]
        places = {model: place for place, model in enumerate(predictions)}
        self.results = table_of(sorted(results, key=lambda row: places[row["model"]]), RESULT_COLUMNS)
        self.comparisons = joined_tables(comparisons, COMPARISON_COLUMNS)

    @property
    def n_classes(self) -> int:
        return max((len(data.labels) for data in self.models.scores.values()), default=0)

    def leading_rows(self, strategy: str) -> pd.DataFrame:
        """The results that a report leads with, of one strategy."""
        return leading(self.results[self.results["strategy"] == strategy])

    @cached_property
    def best_first(self) -> list[str]:
        """The usable models, ordered by the leading strategy, or by the next that gives them a value."""
        return list(dict.fromkeys([*in_order_of_merit(self.results, self.settings.lead_strategy), *self.models.scores]))

    @cached_property
    def shown(self) -> list[str]:
        """The models that figures have room for, in the study's order: all, or the best of many and the control."""
        if len(self.models.predictions) <= MOST_MODELS:
            return list(self.models.predictions)
        chosen = {*self.best_first[:_BEST_OF_MANY], self.settings.control}
        return [model for model in self.models.predictions if model in chosen]

    @property
    def shown_words(self) -> str:
        """Such as "the best 12 of 300 models"; empty if all are shown."""
        if len(self.shown) == (n_models := len(self.models.predictions)):
            return ""
        n_best = len(self.best_first[:_BEST_OF_MANY])
        return f"the best {n_best} of {n_models:,} models" + (", and the control" if len(self.shown) > n_best else "")

    @property
    def leading_pair(self) -> list[str]:
        """The two models to set side by side: the control and the best of the others, or the best two."""
        return sorted(self.best_first, key=lambda model: model != self.settings.control)[:2]

    def _one_strategy(
        self, name: str, strategy: Measure, pooled: Mapping[str, Scores]
    ) -> Iterator[tuple[list[Row], pd.DataFrame]]:
        """Measurements hold arrays as long as the data, so only one strategy's are alive at a time."""
        first, second = (self._measured(strategy, own) for own in (self.models.scores, pooled))
        for model, measured in second.items():
            if isinstance(measured, Measurement) and isinstance(over_folds := first[model], Measurement):
                link_aggregates(over_folds, measured)
        yield self._one_aggregate(name, first, leads=True)
        if second:
            yield self._one_aggregate(name, second, leads=False)

    def _measured(self, strategy: Measure, scores: Mapping[str, Scores]) -> dict[str, Measurement | Row]:
        """Each model's measurement, or the row that says why it has none."""
        found: dict[str, Measurement | Row] = {}
        for model, data in scores.items():
            try:
                found[model] = measure(strategy, data, self.settings.seed, for_influence=True)
            except InputError as error:
                found[model] = _gap(model, data.aggregate, measured_quantity(strategy, data).words, error)
        return found

    def _one_aggregate(
        self, name: str, found: Mapping[str, Measurement | Row], *, leads: bool
    ) -> tuple[list[Row], pd.DataFrame]:
        rows, testable = [], {}
        for model, measured in found.items():
            if not isinstance(measured, Measurement):
                rows.append(measured)
                continue
            rows.append({"model": model} | self._result(measured))
            about = {"dataset": self.dataset, "model": model, "strategy": name, "aggregate": measured.data.aggregate}
            self._keep_replicates(about, measured)
            if lacks_direction(measured, self.settings.confidence_level):
                rows[-1] |= {
                    "lacks_direction": True,
                    "note": f"{direction_note(repr(model))} {rows[-1]['note']}".strip(),
                }
            else:
                testable[model] = measured
            if leads and self.keeps_matrices and _is_on_pairs(measured):
                self.matrices.setdefault(name, {})[model] = Evaluation.of(measured).matrix
        tests = ModelTests(testable, self.models, self.settings, self.settings.margin_of(name))
        self.test_records |= tests.records
        if leads and not math.isnan(tests.joint_p_value):
            self.joint_p_values[name] = tests.joint_p_value
        return rows, tests.table

    def _result(self, measured: Measurement) -> Row:
        row: Row = {"aggregate": measured.data.aggregate, "quantity": measured.title, "estimate": measured.value}
        row["monte_carlo_error"] = measured.details.get("monte_carlo_error", 0.0)
        row |= {"sd": measured.replicate_sd, "n_seeds": measured.provenance.n_replicates or math.nan}
        row["design"] = design_words(measured.provenance.design, measured)
        try:
            found = interval_around(measured, **self.settings.interval_options)
        except InputError as error:
            record, notes = measured.provenance, (*measured.notes, f"There is no interval. {error}")
            row |= {"is_bound": measured.is_bound, "method": f"no interval; {record.method_words}"}
        else:
            record, notes = found.provenance, found.notes
            row |= {name: getattr(found, name) for name in ("low", "high", "standard_error", "is_bound", "method")}
        if row["is_bound"]:
            notes += (
                f"No sampled tuple was a hit, so {measured.title} is only bounded from above, and is not ranked on.",
            )
        self.value_records.append(record)
        return row | {"note": " ".join(notes)}

    def _keep_replicates(self, about: Row, measured: Measurement) -> None:
        if factor := measured.data.design.replicates:
            values, name = Evaluation.of(measured).by_seed, factor.removesuffix("s")
            own = pd.DataFrame(about | {name: list(map(str, values[name])), "value": values["value"]})
            self.replicates[name] = pd.concat([self.replicates.get(name), own], ignore_index=True)


def strategies_for(models: Models, strategies: dict[str, Measure]) -> dict[str, Measure]:
    """Any strategy but the ordered volume would take a marker for each class's own score, and so is refused."""
    if not models.are_markers or not models.scores:
        return strategies
    ordered = {name: one for name, one in strategies.items() if isinstance(one, OrderedVus)}
    if others := [name for name in strategies if name not in ordered]:
        raise InputError(f"One marker for ordered classes has no {others[0]!r}. Use the strategy 'ordered_vus'.")
    classes = next(iter(models.scores.values())).labels
    return {name: MarkerVus(one.order or classes) for name, one in ordered.items()}


def _is_on_pairs(measured: Measurement) -> bool:
    if not isinstance(measured, ProblemValues) or not measured.has_curves or len(measured.data.labels) == 2:
        return False
    plan = measured.plan
    is_one_a_cell = len(set(zip(plan.positive.tolist(), plan.negative.tolist(), strict=True))) == len(plan)
    return is_one_a_cell and all(len(side) == 1 for side in plan.sides)


def _gap(model: str, aggregate: str, quantity: str, error: InputError) -> Row:
    about = {"model": model, "aggregate": aggregate, "quantity": quantity, "is_bound": False}
    return about | {"method": "no estimate", "note": str(error)}
