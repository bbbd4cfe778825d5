"""A decision rule: how it is chosen for given costs and priors, and how it answers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mcroc.binary.api import roc
from mcroc.binary.curve import Curve
from mcroc.decisions.conditions import TIE
from mcroc.decisions.new_scores import read_scores
from mcroc.decisions.thresholds import cheapest_cutoffs
from mcroc.decisions.weight_search import GainMatrix, classify, tune_weights
from mcroc.errors import InputError, kind_argument
from mcroc.results import Floats, Frame, Integers, Result, frame
from mcroc.scores import Scores
from mcroc.scores.form import InputForm
from mcroc.scores.kinds import PROBABILITY_SLACK
from mcroc.scores.scale import Scale, as_stored, threshold_text


class DecisionRule(Result):
    """A rule that turns scores into classes. Exactly one of `class_weights`, `threshold` and `always` is set.

    Attributes
    ----------
    labels
        The classes. Of two, the second is the positive one.
    costs
        `costs[i, j]` is the cost of calling class i class j.
    class_weights
        The answer is the class j of least Σ_i `class_weights[i]` p_i `costs[i, j]`, the first if several tie.
    threshold
        The answer is the positive class at this score and beyond it, in the direction of `scale`.
    always
        The answer, whatever the scores.
    """

    labels: tuple[str, ...]
    costs: Floats
    class_weights: Floats | None = None
    threshold: float | None = None
    always: str | None = None
    scale: Scale
    _form: InputForm
    _digits: int = 6

    def predict(self, y_score: ArrayLike, *, labels: ArrayLike | None = None) -> NDArray[Any]:
        """The class of each new row. Columns bind by name, else by `labels`, else as when the rule was chosen."""
        two_classes = len(self.labels) == 2
        values = read_scores(self._form, y_score, self.labels[two_classes:], labels)
        if not two_classes and (wrong := (values < -PROBABILITY_SLACK) | np.isinf(values)).any():
            row, column = np.argwhere(wrong)[0]
            raise InputError(f"The rule needs probabilities, but row {row} (from 0) holds {values[row, column]:g}.")
        answers = [self._form.originals.get(name, name) for name in self.labels]
        dtype = None if len(set(map(type, answers))) == 1 else object
        return np.array(answers, dtype)[self.apply(self.scale.oriented(values))]

    def apply(self, values: Floats) -> Integers:
        """The answers for checked scores, as indexes into `labels`."""
        if self.class_weights is not None:
            return classify(values, self.class_weights, GainMatrix.of(self.costs))
        if self.always is not None:
            return np.full(len(values), self.labels.index(self.always))
        assert self.threshold is not None
        return (values[:, 0] >= as_stored(self.scale.oriented(self.threshold), values)).astype(np.int64)

    def told_for(self, values: Floats) -> "DecisionRule":
        """The same rule, printed with enough digits that the printed threshold gives these scores the same answers."""
        if self.threshold is None:
            return self
        said = self.apply(values)
        printed = {n: replace(self, threshold=float(f"{self.threshold:.{n}g}")) for n in range(self._digits, 18)}
        return replace(self, _digits=next(n for n, one in printed.items() if np.array_equal(one.apply(values), said)))

    @property
    def condition(self) -> str:
        """For a paper's table, such as "≥ 3.5"; the whole rule if it has no threshold."""
        if self.threshold is None:
            return self.describe()
        return f"{'≤' if self.scale.direction == 'lower' else '≥'} {threshold_text(self.threshold, self._digits)}"

    @property
    def cutoff_text(self) -> str:
        """For a table or a legend: the threshold, with its side unless that is the usual one; or the whole rule."""
        return self.describe() if self.threshold is None else self.scale.text(self.threshold, self._digits)

    def describe(self) -> str:
        if self.threshold is not None:
            return f"{self.labels[1]} if {self.scale.rule(self.threshold, self._digits)}"
        if self.class_weights is None:
            return f"always {self.always}"
        if (self.class_weights == self.class_weights[0]).all():
            return "least expected cost"
        weights = ", ".join(map("{} {:.3g}".format, self.labels, self.class_weights))
        return f"least expected cost with class weights {weights}"

    def to_frame(self) -> Frame:
        if self.always is not None:
            return frame({"always": [self.always]})
        if self.threshold is not None:
            return frame({"positive": [self.labels[1]], "threshold": [self.threshold]})
        return frame({"class": self.labels, "weight": self.class_weights})


def for_rules(models: Mapping[str, Scores]) -> dict[str, Scores]:
    """Two classes as the positive one's column, which takes any scores; more classes need probabilities."""
    if (n_classes := len(next(iter(models.values())).labels)) == 2:
        return {name: data.two_class_view(may_choose=True) for name, data in models.items()}
    for name, data in models.items():
        require_probabilities(data, f"A rule for {n_classes} classes", name)
    return dict(models)


def require_probabilities(data: Scores, method: str, name: str = "the model") -> None:
    data.require_kind()
    data = data.as_probabilities()
    if data.kind == "margin" or data.values.min() < 0 or not data.values.max() < float("inf"):
        given, as_logits = data.scale.oriented(data.values), kind_argument("logit")
        raise InputError(
            f"{method} needs probabilities, but the scores of {name} are margins, from {given.min():g} to "
            f"{given.max():g}. If they are logits, pass {as_logits}; else turn them into probabilities first."
        )


def trivial_rule(data: Scores, costs: Floats, priors: Floats) -> DecisionRule:
    """The cheapest rule that ignores the scores and always gives one answer."""
    return _rule(data, costs, always=data.labels[int((priors @ costs).argmin())])


def threshold_rule(data: Scores, costs: Floats, cutoff: float) -> DecisionRule:
    """The rule of one of `cutoffs`, whose two ends are the trivial rules."""
    if cutoff > -np.inf:
        return _rule(data, costs, threshold=data.scale.oriented(cutoff)).told_for(data.values)
    return _rule(data, costs, always=data.labels[bool(cutoff == -np.inf)])


def given_rule(data: Scores, threshold: float) -> DecisionRule:
    """The rule of a threshold in the scores' own units."""
    return _rule(data, 1 - np.eye(2), threshold=threshold)


def cheapest_cutoff(curve: Curve, costs: Floats, priors: Floats) -> float:
    on_fpr, on_fnr = priors * regrets(costs)
    return float(cheapest_cutoffs(curve, np.array([on_fnr / (on_fpr + on_fnr)]))[0])


def bayes_rule(data: Scores, costs: Floats, priors: Floats) -> DecisionRule:
    """The best rule if the probabilities are right for the sample's class mix."""
    weights = priors / data.class_shares
    if not data.one_column:
        return _rule(data, costs, class_weights=weights / weights.max())
    on_fp, on_fn = weights * regrets(costs)
    with np.errstate(divide="ignore"):
        cutoff = np.log(on_fp) - np.log(on_fn) if data.kind == "logit" else on_fp / (on_fp + on_fn)
    return _rule(data, costs, threshold=data.scale.oriented(float(cutoff)))


def tuned_rule(data: Scores, start: DecisionRule, priors: Floats) -> DecisionRule:
    """The cheapest rule found on these rows: for two classes the best threshold, else weights tuned from `start`."""
    costs = start.costs
    if start.class_weights is None:
        return threshold_rule(data, costs, cheapest_cutoff(roc(data), costs, priors))
    masses = priors[data.codes] * data.row_shares
    weights, cost = tune_weights(data.values, data.codes, masses, costs, start.class_weights)
    if (priors @ costs).min() <= cost * (1 + TIE):
        return trivial_rule(data, costs, priors)
    return replace(start, class_weights=weights)


def _rule(data: Scores, costs: Floats, **choice: Any) -> DecisionRule:
    return DecisionRule(labels=data.labels, costs=costs, scale=data.scale, _form=data.form, **choice)


def regrets(costs: Floats) -> Floats:
    """What a false positive and a false negative cost beyond the right answer."""
    return np.array([costs[0, 1] - costs[0, 0], costs[1, 0] - costs[1, 1]])
