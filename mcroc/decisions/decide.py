"""Each model's best rule for a cost matrix and class priors, and what it costs on rows that did not choose it."""

import math
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mcroc.compiled import thread_map
from mcroc.decisions.class_order import ClassOrder
from mcroc.decisions.conditions import TIE
from mcroc.decisions.cost_interval import expected_cost, loss_influence, standard_error
from mcroc.decisions.cross_fitting import CrossFitSplits, in_own_order, split_count, split_rows
from mcroc.decisions.diagnostic import answer_counts
from mcroc.decisions.frozen import answers
from mcroc.decisions.rule import (
    DecisionRule,
    bayes_rule,
    cheapest_cutoff,
    for_rules,
    require_probabilities,
    trivial_rule,
    tuned_rule,
)
from mcroc.decisions.thresholds import split_curves, threshold_splits
from mcroc.errors import InputError, argument, check_choice, listing
from mcroc.inference.direction import direction_note, lacks_direction
from mcroc.inference.levels import check_level, upper_tail
from mcroc.inference.variance import Cells, design_words
from mcroc.results import AGGREGATE_WORDS, Floats, Frame, Result, SampleResult, frame, percent, square_table
from mcroc.scores import Scores, Shared
from mcroc.scores.design import ONE_TEST_SET
from mcroc.scores.inputs import takes_models
from mcroc.scores.samples import check_one_sample
from mcroc.strategies.measurement import Rng, seed_from

MAX_TUNING_WORK = 5e11  # some minutes
_MOST_TUNINGS, _SHUFFLING_WORK = 100, 1e8  # of one model, over all shuffles; about a second


class Decision(Result):
    """One model's decision rule, with its expected cost.

    Attributes
    ----------
    rule
        The rule that all rows choose.
    cost, low, high
        The expected cost of a case and its interval, corrected for optimism unless cross-fitting was turned off.
    apparent_cost
        The cost of `rule` on these rows, which is that of `counts`.
    bayes_cost
        The cost of the untuned Bayes rule; NaN for margins.
    counts
        The cases by true class (rows) and the answer of `rule` (columns).
    """

    model: str
    rule: DecisionRule
    cost: float
    low: float
    high: float
    standard_error: float
    apparent_cost: float
    bayes_cost: float
    counts: Floats
    confidence_level: float
    method: str

    estimate = property(lambda self: self.cost, doc="The same as `cost`.")

    _columns = ("model", "cost", "low", "high", "standard_error", "apparent_cost", "bayes_cost")

    @property
    def rates(self) -> Floats:
        """The counts as shares of their true class."""
        return self.counts / self.counts.sum(axis=1, keepdims=True)

    @property
    def confusion(self) -> Frame:
        """`counts` as a table."""
        return square_table(self.counts, self.rule.labels)

    def predict(self, y_score: ArrayLike, *, labels: ArrayLike | None = None) -> NDArray[Any]:
        """The class of each new row, by `rule`."""
        return self.rule.predict(y_score, labels=labels)

    def describe(self) -> str:
        return (
            f"{self.model}: the rule, {self.rule.describe()}, costs {self.apparent_cost:.4g} a case on these rows; "
            f"expected cost {self.cost:.4g}, {percent(self.confidence_level)} interval {self.low:.4g} "
            f"to {self.high:.4g} ({self.method})"
        )


class Decisions(SampleResult):
    """The decisions of several models under the same costs. Index it by a model's name.

    Attributes
    ----------
    by_model
        Each model's `Decision`.
    p_values
        Paired t tests of each model's cost against the best one's, uncorrected; NaN where there is no test.
    costs, priors
        The cost matrix and the class mix, in the order of `labels`.
    trivial_rule, trivial_cost
        The cheapest rule that ignores the scores, and its cost.
    """

    by_model: Mapping[str, Decision]
    p_values: Mapping[str, float]
    labels: tuple[str, ...]
    costs: Floats
    priors: Floats
    trivial_rule: DecisionRule
    trivial_cost: float
    confidence_level: float
    method: str

    def __getitem__(self, model: str) -> Decision:
        check_choice("model", str(model), self.by_model)
        return self.by_model[str(model)]

    @property
    def best(self) -> Decision:
        """The model of lowest cost; of several, the first."""
        return min(self.by_model.values(), key=lambda decision: decision.cost)

    def describe(self) -> str:
        table = self.to_frame().drop(columns=["standard_error", "trivial_cost", "rule", "method"])
        rules = "".join(f"\nRule of {name}: {one.rule.describe()}" for name, one in self.by_model.items())
        return (
            f"Expected cost of a case{AGGREGATE_WORDS[self.aggregate]}, with {percent(self.confidence_level)} "
            f"intervals ({self.method})\n"
            f"{table.to_string(index=False, float_format='{:.4g}'.format, na_rep='')}{rules}\n"
            f"Without the scores, the best rule is {self.trivial_rule.describe()}, which costs {self.trivial_cost:.4g}."
        )

    def to_frame(self) -> Frame:
        decisions = self.by_model.values()
        return frame({name: [getattr(decision, name) for decision in decisions] for name in Decision._columns}).assign(
            trivial_cost=self.trivial_cost,
            p_value=list(self.p_values.values()),
            rule=[decision.rule.describe() for decision in decisions],
            method=self.method,
        )


@takes_models(check_one_sample, least=1)
def decide(
    models: dict[str, Scores],
    *,
    costs: Any = None,
    priors: Any = None,
    tune: bool = True,
    cross_fit: bool | int = True,
    confidence_level: float = 0.95,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> Decisions:
    """For any number of classes: each model's best decision rule, its confusion matrix and its expected cost.

    The expected cost is Σ_i priors[i] Σ_j P(answer j | class i) costs[i][j]. More than two classes need
    probabilities. Two classes take any scores, and the rule is a threshold on the positive class's column. If
    nothing names or implies that class, it is the rarer one.

    Parameters
    ----------
    costs
        `costs[true][predicted]`: a dict of dicts by class name, a DataFrame with a row for each true class, or a
        matrix in the order of the score columns. An error that is not named costs 1, and a right answer 0.
    priors
        The class mix in use, or "equal". By default that of the sample.
    tune
        Improve the Bayes rule's class weights on the rows, one class at a time, to a local optimum; for two classes,
        find the best threshold. False keeps the Bayes rule, which trusts the probabilities.
    cross_fit
        The number of splits (True is 5) over which the cost is measured, or False for the apparent cost. The rows are
        dealt up to 40 times, and their order changes nothing.
    confidence_level
        The level of the intervals.
    rng
        The seed or generator that deals the rows into splits. By default the seed is 0.

    Returns
    -------
    Decisions
        A `Decision` for each model, the trivial rule's cost, and paired tests against the best model.

    References
    ----------
    Elkan (2001). The foundations of cost-sensitive learning. The tuning and the cross-fitting are mcroc's own.

    Examples
    --------
    >>> y, score = ["well", "well", "ill", "well", "ill", "ill"], [0.1, 0.2, 0.3, 0.4, 0.6, 0.9]
    >>> best = decide(y, score, costs={"ill": {"well": 5}}, pos_label="ill").best
    >>> best.rule, best.predict([0.22, 0.35]).tolist()
    (ill if score >= 0.25, ['well', 'ill'])
    """
    models, level, seed = in_own_order(for_rules(models)), check_level(confidence_level), seed_from(rng)
    lead, order = next(iter(models.values())), ClassOrder.of(models.values())
    costs, priors = order.costs(costs), None if priors is None else order.priors(priors)
    mix, work = lead.class_shares if priors is None else priors, 20.0 * len(lead.codes) * len(lead.labels) ** 2
    if tune and work * (split_count(cross_fit) + 1) * len(models) > MAX_TUNING_WORK:
        advice = argument("Pass tune=False", "Set decisions.tune = false")
        raise InputError(f"Tuning {len(lead.labels):,} class weights on these rows is too much. {advice}.")
    rules, losses = {}, {}
    for name, data in models.items():
        if not tune:
            require_probabilities(data, "The Bayes rule", name)
        if data.one_column:
            splits = threshold_splits(data, tune and cross_fit, seed)
        else:
            splits = split_rows(data, tune and cross_fit, seed, min(_MOST_TUNINGS, _SHUFFLING_WORK / work))
        bayes = bayes_rule(data, costs, mix)
        rules[name] = tuned_rule(data, bayes, mix) if tune else bayes
        if splits.cross_fitted:
            losses[name] = _held_out_losses(data, bayes, mix, splits)
    chosen = "best threshold" if lead.one_column else "tuned class weights"
    how = f"{chosen}, {splits.words}" if tune else "Bayes rule"
    return _decisions(models, rules, losses, costs, priors, level, how, splits.inflation(lead))


def frozen_decisions(models: dict[str, Scores], chosen: Decisions, priors: Any, where: str) -> Decisions:
    """The rules that were chosen on the rows `where`, with their counts and costs on these."""
    if absent := listing(sorted(set(chosen.labels).difference(*(data.labels for data in models.values())))):
        raise InputError(f"An expected cost needs rows of every class, but {absent} has none.")
    models = {name: data if data.one_column else data.in_order(chosen.labels) for name, data in models.items()}
    priors = None if priors is None else ClassOrder.of(models.values()).priors(priors)
    rules = {name: chosen[name].rule for name in models}
    return _decisions(models, rules, {}, chosen.costs, priors, chosen.confidence_level, f"rule chosen on {where}", 1)


def _decisions(
    models: dict[str, Scores],
    rules: dict[str, DecisionRule],
    held_out: dict[str, Floats],
    costs: Floats,
    priors: Floats | None,
    level: float,
    how: str,
    inflation: float,
) -> Decisions:
    """`held_out` has each row's mean cross-fitted loss. Without it, a rule's own losses count."""
    lead = next(iter(models.values()))
    cells, mix, method = Cells(lead), lead.class_shares if priors is None else priors, how + design_words(lead)
    by_model, losses = {}, {}
    for name, data in models.items():
        called = answers(data, rules[name])
        losses[name] = held_out.get(name, own := costs[data.codes, called.said])
        by_model[name] = Decision(
            model=name,
            rule=called.rule or rules[name],
            **expected_cost(cells, losses[name], costs, priors, level, inflation)._asdict(),
            apparent_cost=loss_influence(data, own, mix)[0],
            bayes_cost=math.nan if data.kind == "margin" else _cost_of(bayes_rule(data, costs, mix), data, mix),
            counts=answer_counts(data, called),
            confidence_level=level,
            method=method,
        )
    best, trivial_cost = min(by_model.values(), key=lambda decision: decision.cost), float((mix @ costs).min())
    backward = [name for name, data in models.items() if lacks_direction(data, level)]
    tested = [] if best.model in backward else [name for name in models if name not in (best.model, *backward)]
    notes = lead.notes + tuple(direction_note(repr(name)) for name in backward)
    if best.cost >= trivial_cost * (1 - TIE):
        notes += ("No model costs less than always giving the same answer.",)
    return Decisions(
        by_model=by_model,
        p_values={
            name: _p_value(cells, losses[name] - losses[best.model], priors, inflation) if name in tested else math.nan
            for name in models
        },
        labels=lead.labels,
        costs=costs,
        priors=mix,
        trivial_rule=trivial_rule(lead, costs, mix),
        trivial_cost=trivial_cost,
        confidence_level=level,
        aggregate=lead.aggregate,
        method=method,
        notes=notes,
    )


def _held_out_losses(data: Scores, start: DecisionRule, priors: Floats, splits: CrossFitSplits) -> Floats:
    """Each row's mean loss under the rules that it did not help to choose."""
    losses, costs = np.zeros(len(data.codes)), start.costs
    if data.one_column:
        for curve, scoring in split_curves(data, splits):
            said = data.values[scoring, 0] >= np.float64(cheapest_cutoff(curve, costs, priors))
            losses[scoring] += costs[data.codes[scoring], said.astype(int)]
    else:
        parts, work = list(splits), data.values.size * len(data.labels)
        rules = thread_map(
            lambda part: tuned_rule(data.take(part[0], design=ONE_TEST_SET), start, priors), parts, work=work
        )
        for rule, (_, scoring) in zip(rules, parts, strict=True):
            losses[scoring] += costs[data.codes[scoring], rule.apply(data.values[scoring])]
    return losses / splits.n_shuffles


def _cost_of(rule: DecisionRule, data: Scores, priors: Floats) -> float:
    return loss_influence(data, rule.costs[data.codes, rule.apply(data.values)], priors)[0]


def _p_value(cells: Cells, gaps: Floats, priors: Floats | None, inflation: float) -> float:
    """A paired t test. NaN where the gap is the same in all rows of a class, and so has no variance."""
    gap, influence = loss_influence(cells.data, gaps, priors)
    (error, df), rounding = standard_error(cells, influence, inflation), TIE * np.abs(gaps).max()
    if error <= rounding:
        return 1.0 if abs(gap) <= rounding else math.nan
    return 2 * upper_tail(abs(gap) / error, df)
