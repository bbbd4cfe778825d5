"""A statistic over tuples or a mean of losses: its value in each fold, and each row's placement value or loss."""

# Cached properties stand for the attributes of Measurement, which nothing assigns to.
# mypy: disable-error-code="override"

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcroc.compiled import kernel
from mcroc.errors import InputError
from mcroc.results import Floats, Integers, Term
from mcroc.scores import Scores
from mcroc.scores.design import ONE_TEST_SET
from mcroc.scores.kinds import PROBABILITY_SLACK
from mcroc.strategies.measurement import Measurement, absences, fewer_folds_advice, with_both_columns
from mcroc.strategies.predicted import with_all_columns
from mcroc.strategies.protocol import MeanLoss, Measure, TupleStatistic, TupleValue, checked_output

_CELL_ROUNDING, _MOST_ROUNDING = 0.0051, 0.05  # probabilities saved with two decimals


@dataclass(frozen=True, eq=False)
class FoldValues(Measurement):
    """`found` is keyed by fold number. In each stratum, a fold's placements or losses average to its value."""

    strategy: Measure
    data: Scores
    found: dict[int, TupleValue]
    strata: Integers
    notes: tuple[str, ...]
    estimator: tuple[Term, ...] = ()
    seed: int = 0

    @cached_property
    def fold_heights(self) -> Floats:
        heights = np.full(len(self.data.design.folds), np.nan)
        heights[list(self.found)] = [checked_output(self.strategy, "a value", one.value) for one in self.found.values()]
        return heights

    @cached_property
    def height(self) -> float:
        return float(np.nanmean(self.fold_heights))

    @cached_property
    def influence(self) -> Floats:
        data, influence = self.data, np.zeros(len(self.data.codes))
        for fold, result in self.found.items():
            rows = data.design.folds[fold].rows
            strata, weights = self.strata[data.codes[rows]], 1 if data.weights is None else data.weights[rows]
            shares = weights / np.bincount(self.strata, data.class_totals[fold])[strata]
            own = checked_output(self.strategy, "placements", result.placements, len(strata), in_range=False)
            if not result.n_sampled and not np.allclose(np.bincount(strata, shares * own), result.value):
                raise InputError(f"Strategy {self.strategy.name!r}: a class's placements must average to the value.")
            influence[rows] = shares * np.where(np.isclose(own, self.height, 1e-12, 0), 0, own - self.height)
        return influence / len(self.found)

    @property
    def stratum_effects(self) -> Floats | None:
        return np.full(len(self.strata), 1 / len(self.strata)) if self.strategy.averages_classes else None

    @cached_property
    def details(self) -> Mapping[str, float]:
        return self._details(with_costly=False)

    @cached_property
    def all_details(self) -> Mapping[str, float]:
        return self._details(with_costly=True)

    def _details(self, *, with_costly: bool) -> dict[str, float]:
        """Counts, whose names start with "n_", add up over folds; other details are averaged."""
        found, details = self.found.values(), {}
        for name in dict.fromkeys(name for result in found for name in result.details):
            given = [result.details[name] for result in found if name in result.details]
            if with_costly or not any(map(callable, given)):
                values = [one() if callable(one) else one for one in given]
                details[name] = sum(values) if name.startswith("n_") else sum(values) / len(values)
        if details.get("n_hits") == 0 and any(result.value > 0 for result in found):
            del details["n_hits"]  # a fold that is small enough to be exact has hits, so the value is no mere bound
        if n_sampled := sum(result.n_sampled for result in found):
            error = float(np.linalg.norm([result.monte_carlo_error for result in found])) / len(found)
            details |= {"n_tuples": n_sampled, "monte_carlo_error": error}
        return details


def measure_tuples(strategy: TupleStatistic, data: Scores, seed: int) -> FoldValues:
    """The mean over the folds that hold every class."""
    data, whole, found = with_both_columns(data), np.flatnonzero(data.class_totals.all(axis=1)).tolist(), {}
    if not whole:
        remedy = fewer_folds_advice()
        raise InputError(f"No fold holds every class, which {strategy.title} needs. {absences(data)} {remedy}")
    for fold, stream in zip(whole, np.random.default_rng(seed).spawn(len(whole)), strict=True):
        test_set = data.take(data.design.folds[fold].rows, design=ONE_TEST_SET, declared_kind=data.kind)
        found[fold] = strategy.measure(test_set.detached(), stream, n_folds=len(whole))
        if not isinstance(found[fold], TupleValue):
            raise InputError(f"Strategy {strategy.name!r} must return a mcroc.TupleValue from its measure().")
    note = f"{absences(data)} {strategy.title} is the mean of the {len(whole)} folds that hold every class."
    notes = data.notes if data.class_totals.all() else (*data.notes, note)
    terms = dict.fromkeys(Term("monte_carlo" if one.n_sampled else "exact", one.method) for one in found.values())
    return FoldValues(strategy, data, found, np.arange(len(data.labels)), notes, tuple(terms), seed)


def measure_losses(strategy: MeanLoss, data: Scores) -> FoldValues:
    """The rows are one stratum, so their class mix is random."""
    (scores, floor), notes = _scores_for(strategy, data), data.notes
    if strategy.value_range[1] == np.inf and scores[np.arange(len(scores)), data.codes].min() == floor:
        notes += (f"Some rows give their true class a probability below {floor:.2g}, which is taken in its place.",)
    losses = checked_output(strategy, "losses", strategy.losses(data.codes.copy(), scores), len(scores))
    by_fold = ((losses[fold.rows], data.weights_of(fold.rows)) for fold in data.design.folds)
    found = {n: TupleValue(float(np.average(own, weights=weights)), own) for n, (own, weights) in enumerate(by_fold)}
    return FoldValues(strategy, data, found, np.zeros(len(data.labels), np.int64), notes)


def loss_of_an_error(strategy: MeanLoss, data: Scores) -> float:
    """The mean loss if each row belonged to the wrong class that it scores lowest."""
    scores, _ = _scores_for(strategy, data)
    wrong = np.where(np.arange(scores.shape[1]) == data.codes[:, np.newaxis], np.inf, scores).argmin(axis=1)
    losses = checked_output(strategy, "losses", strategy.losses(wrong, scores), len(scores))
    return float(np.average(losses, weights=data.weights))


def _scores_for(strategy: MeanLoss, data: Scores) -> tuple[Floats, float | None]:
    """A copy with a column for every class, and the floor of probabilities, which for logits is far below eps."""
    from_logits = data.kind == "logit" if data.one_column else data.logits is not None
    given, data = data.values, with_both_columns(data)
    scores = with_all_columns(data)
    is_own = scores is not given
    if not strategy.needs_probabilities:
        return scores if is_own else scores.copy(), None
    needs = f"Strategy {strategy.name!r} needs probabilities"
    if data.kind == "label":
        raise InputError(f"{needs}, but these scores are predicted labels.")
    floor = float(np.finfo(scores.dtype).tiny if from_logits else np.finfo(scores.dtype).eps)
    slack, (least, most) = min(_CELL_ROUNDING * scores.shape[1], _MOST_ROUNDING), _range_of_sums(scores)
    if scores.min() < -PROBABILITY_SLACK or max(1 - least, most - 1) > slack:
        found = f"{scores.min():g} to {scores.max():g}, and their sums from {least:g} to {most:g}"
        raise InputError(f"{needs} that sum to 1 in each row, but the scores run from {found}.")
    return scores.clip(floor, 1, out=scores if is_own else None), floor


@kernel
def _range_of_sums(scores: Floats) -> tuple[float, float]:
    least, most = np.inf, -np.inf
    for row in range(len(scores)):
        total = 0.0
        for k in range(scores.shape[1]):
            total += scores[row, k]
        least, most = min(least, total), max(most, total)
    return least, most
