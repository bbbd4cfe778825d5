"""A statistic of the confusion matrix carried out on data: its value in each fold, and each row's influence."""

# Cached properties stand for the attributes of Measurement, which nothing assigns to.
# mypy: disable-error-code="override"

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcroc.compiled import kernel
from mcroc.errors import InputError
from mcroc.results import Floats, Integers
from mcroc.scores import Scores
from mcroc.scores.encoding import code_totals
from mcroc.strategies.measurement import Measurement, absences, fewer_folds_advice
from mcroc.strategies.predicted import predicted_classes
from mcroc.strategies.protocol import ConfusionStatistic, checked_output

_ROUNDING = 1e-12


class ConfusionValues(Measurement):
    """A table of counts has three rows, of each class's hits, rows and predictions."""

    strategy: ConfusionStatistic

    def __init__(self, strategy: ConfusionStatistic, data: Scores) -> None:
        self.strategy, self.data = strategy, data
        self.predicted = predicted_classes(data, strategy.name, strategy.threshold)
        self.n_columns, n_classes = self.predicted.tied_shares.shape[1], len(data.labels)
        self.strata = np.arange(n_classes) if strategy.averages_classes else np.zeros(n_classes, np.int64)
        self.rule, self.notes = self.predicted.rule, data.notes + self.predicted.notes
        self.rule += (
            ", and one exactly there counts half for each class" if self.rule and strategy.threshold is None else ""
        )
        if n_tied := len(self.predicted.tied_rows):
            rows = f"{n_tied:,} of {len(data.codes):,} rows"
            self.notes += (f"The top score is tied in {rows}, and each is shared equally among its top classes.",)
        if strategy.averages_classes and len(data.design.folds) > 1 and not data.class_totals.all():
            if not data.class_totals.all(axis=1).any():
                remedy = fewer_folds_advice()
                raise InputError(f"No fold holds every class, which {strategy.title} needs. {absences(data)} {remedy}")
            self.notes += (f"{absences(data)} There, {strategy.title} is that of the fold's own classes.",)

    @cached_property
    def _tie_of_row(self) -> Integers:
        """Each row's place among the tied rows, or -1. Empty where no row ties."""
        tied = self.predicted.tied_rows
        places = np.full(len(self.data.codes) if len(tied) else 0, -1)
        places[tied] = np.arange(len(tied))
        return places

    def _counts(self, rows: Any, weights: Floats | None) -> Floats:
        counts, predicted = np.zeros((3, self.n_columns)), self.predicted
        ties = self._tie_of_row[rows] if len(predicted.tied_rows) else None
        _count(self.data.codes[rows], predicted.classes[rows], ties, predicted.tied_shares, weights, counts)
        return counts

    @cached_property
    def fold_heights(self) -> Floats:
        tables = (self._counts(fold.rows, self.data.weights_of(fold.rows)) for fold in self.data.design.folds)
        values = [self.strategy.of_counts(*table)[0] for table in tables]
        return checked_output(self.strategy, "a value", values, len(values))

    @cached_property
    def height(self) -> float:
        return float(self.fold_heights.mean())

    @cached_property
    def influence(self) -> Floats:
        """The derivatives are those of the folds' mean table: by its own, a class's only row would show no variance."""
        data, predicted = self.data, self.predicted
        weights = np.ones(len(data.codes)) if data.weights is None else data.weights.copy()
        if len(data.design.folds) > 1:
            totals = np.array([np.bincount(self.strata, own) for own in data.class_totals])
            means = totals.sum(axis=0) / np.count_nonzero(totals, axis=0)
            for fold, own in zip(data.design.folds, totals, strict=True):
                weights[fold.rows] *= (means / np.where(own > 0, own, 1))[self.strata[data.codes[fold.rows]]]
        _, *slopes = self.strategy.of_counts(*self._counts(slice(None), weights))
        by_hit, by_row, by_call = (
            checked_output(self.strategy, "derivatives", one, self.n_columns, in_range=False) for one in slopes
        )
        hits, calls = (predicted.classes == data.codes).astype(np.float64), by_call[predicted.classes]
        tied, shares = predicted.tied_rows, predicted.tied_shares
        if len(tied):
            hits[tied], calls[tied] = shares[np.arange(len(tied)), data.codes[tied]], shares @ by_call
        gained = hits * by_hit[data.codes]
        slope = gained + by_row[data.codes] + calls
        return weights * np.where(np.abs(slope) > _ROUNDING * np.abs(gained), slope, 0)

    @cached_property
    def stratum_effects(self) -> Floats:
        """To first order, with each new error predicted as any other class."""
        counts = self._counts(slice(None), self.data.weights)
        _, by_hit, _, by_call = self.strategy.of_counts(*counts)
        of_others = (by_call.sum() - by_call) / (len(by_call) - 1)
        effects = np.abs(counts[1] * (by_hit + by_call - of_others))[: len(self.strata)]
        return code_totals(self.strata, effects, self.strata.max() + 1)

    def recount(self, position_of_row: Integers) -> Callable[[NDArray[Any]], Floats]:
        def statistic(draws: NDArray[Any]) -> Floats:
            values = np.repeat(self.fold_heights[:, np.newaxis], draws.shape[1], axis=1)
            for own, fold in zip(values, self.data.design.folds, strict=True):
                weights = self.data.weights_of(fold.rows)
                for lane, counts in enumerate(draws[position_of_row[fold.rows]].T):
                    table = self._counts(fold.rows, counts * (1.0 if weights is None else weights))
                    own[lane] = self.strategy.of_counts(*table)[0] if table.any() else own[lane]
            return values.mean(axis=0)

        return statistic


@kernel
def _count(
    truth: Integers, classes: Integers, ties: Integers | None, shares: Floats, weights: Floats | None, counts: Floats
) -> None:
    for row in range(len(truth)):
        weight, actual, called = 1.0 if weights is None else weights[row], truth[row], classes[row]
        counts[1, actual] += weight
        if ties is not None and ties[row] >= 0:
            counts[0, actual] += weight * shares[ties[row], actual]
            for k in range(shares.shape[1]):
                counts[2, k] += weight * shares[ties[row], k]
        else:
            counts[0, actual] += weight * (called == actual)
            counts[2, called] += weight
