"""A plain function carried out on data. Nothing is known of its form, so it is called again on resamples."""

# Cached properties stand for the attributes of Measurement, which nothing assigns to.
# mypy: disable-error-code="override"

import hashlib
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcroc.errors import InputError, argument
from mcroc.results import Floats, Integers
from mcroc.scores import Scores
from mcroc.strategies.function import FunctionMeasure
from mcroc.strategies.measurement import Measurement
from mcroc.strategies.predicted import predicted_classes, with_all_columns
from mcroc.strategies.protocol import checked_output

MOST_ROWS = 1_000_000  # for an interval: some minutes of scikit-learn's metrics
_CALLS, _FEWEST_RESAMPLES = 1_000, 200
_ROWS_WORTH_A_CALL = 10_000
_BLOCKS = 100


class Arguments(NamedTuple):
    """What the function is given for all rows, and what a methods paragraph says of that."""

    truth: Integers
    second: NDArray[Any]
    words: str
    rule: str = ""
    notes: tuple[str, ...] = ()


class FunctionValues(Measurement):
    """The rows are one stratum, since the function may depend on the class mix."""

    strategy: FunctionMeasure

    def __init__(self, strategy: FunctionMeasure, data: Scores) -> None:
        self.strategy, self.data, self.strata = strategy, data, np.zeros(len(data.labels), np.int64)
        if data.weights is not None and not strategy.accepts("sample_weight"):
            raise InputError(f"The rows have weights, so the function {strategy.name!r} must take sample_weight=.")
        self.arguments, self.fold_heights = self._first_accepted()
        self.height, self.rule = float(self.fold_heights.mean()), self.arguments.rule
        options = " and ".join(f"{key} = {value!r}" for key, value in strategy.options.items())
        called = strategy.name + (f" with {options}" if options else "")
        self.definition = f"the value of the function {called}, applied to the true classes and {self.arguments.words}"
        self.notes = data.notes + self.arguments.notes
        cost = len((data.design.unpooled or data.design).folds) + len(data.codes) // _ROWS_WORTH_A_CALL
        self.default_resamples = max(round(_CALLS // cost, -2), _FEWEST_RESAMPLES)
        self._resampled: dict[bytes, Floats] = {}

    def _candidates(self) -> Iterator[Arguments]:
        strategy, data = self.strategy, self.data
        # Classes with no rows are stored last, and go back to their own columns.
        given = data.form.listed or data.form.columns
        absent = [name for name in data.form.columns if name not in data.labels]
        is_moved = data.absent_scores is not None and bool(absent)
        place = np.array(
            [given.index(name) for name in (*data.labels, *absent)] if is_moved else range(len(data.labels))
        )
        are_labels = strategy.takes == "labels" or (strategy.takes is None and data.kind == "label")
        if not are_labels and strategy.threshold is None:
            scores = data.values[:, 0] if data.one_column else with_all_columns(data)[:, np.argsort(place)]
            yield Arguments(place[data.codes], scores, "the scores")
            if len(place) == 2 and not data.one_column:
                with suppress(InputError):  # no class is known to be positive
                    view = data.two_class_view()
                    yield Arguments(view.codes.astype(np.int64), view.values[:, 0], "the positive class's scores")
        if are_labels or strategy.may_take_labels or strategy.threshold is not None:
            found = predicted_classes(data, strategy.name, strategy.threshold)
            ties = f"The top score is tied in {len(found.tied_rows):,} rows, which predict the first of those classes."
            notes = (*found.notes, ties) if len(found.tied_rows) else found.notes
            yield Arguments(place[data.codes], place[found.classes], "the predicted ones", found.rule, notes)

    def _first_accepted(self) -> tuple[Arguments, Floats]:
        errors = []
        for arguments in self._candidates():
            try:
                values = [self._call(arguments, rows) for rows in self._fold_rows]
            except InputError:
                raise
            except (ValueError, IndexError, TypeError) as error:
                errors.append(error)
            else:
                return arguments, np.array([checked_output(self.strategy, "a value", one) for one in values])
        option = argument('mcroc.FunctionMeasure(function, takes="labels")', 'params = {takes = "labels"}')
        advice = "" if arguments.second.dtype.kind == "i" else f" If it needs predicted classes, use {option}."
        raise InputError(
            f"The function {self.strategy.name!r} failed on {arguments.words}: {errors[-1]}{advice}"
        ) from errors[-1]

    @cached_property
    def _fold_rows(self) -> list[Integers]:
        return [np.arange(len(self.data.codes))[fold.rows] for fold in self.data.design.folds]

    def _call(self, arguments: Arguments, rows: Integers) -> Any:
        weights = self.data.weights_of(rows)
        keywords = {} if weights is None else {"sample_weight": weights * self.data.weight_scale}
        return self.strategy.function(
            arguments.truth[rows], arguments.second[rows], **self.strategy.options, **keywords
        )

    def _moves(self, times: Integers) -> Floats:
        """How far each fold's value moves when each row is taken so many `times`; 0 where it then has none."""
        moves = np.zeros(len(self.fold_heights))
        with warnings.catch_warnings(action="ignore"):  # a resample can lack a class
            for fold, rows in enumerate(self._fold_rows):
                if times[rows].any() and (times[rows] != 1).any():
                    with suppress(ValueError, IndexError, ZeroDivisionError):
                        moves[fold] = self._call(self.arguments, rows.repeat(times[rows])) - self.fold_heights[fold]
        return np.where(np.isfinite(moves), moves, 0)

    @cached_property
    def influence(self) -> Floats:
        """By the jackknife over blocks of units. One unit stands for its block, which leaves every variance right."""
        data, n_rows = self.data, len(self.data.codes)
        if n_rows > MOST_ROWS:
            raise InputError(
                f"A function is resampled for its interval, which takes too long on over {MOST_ROWS:,} rows. Use a "
                "built-in strategy, or write it as a mcroc.MeanLoss or a mcroc.ConfusionStatistic."
            )
        if len(self._fold_rows) > 1 and min(map(len, self._fold_rows)) == 1:
            pooled = argument('aggregate="pooled"', "the pooled result")
            raise InputError(f"A fold of one row cannot be resampled. Use larger folds, or {pooled}.")
        units = np.arange(n_rows) if data.design.units is None else data.design.units
        # Rows often come sorted or in cycles, and a block must be a random sample of them.
        turns = np.random.default_rng(0).permutation(units.max() + 1)[units]
        n_blocks, influence = min(_BLOCKS, units.max() + 1), np.zeros(n_rows)
        moves = np.array([self._moves((turns % n_blocks != block).astype(np.int64)) for block in range(n_blocks)])
        repeats = np.array([fold.repeat for fold in data.design.folds])
        for repeat in np.unique(repeats):
            rows = np.concatenate([self._fold_rows[fold] for fold in np.flatnonzero(repeats == repeat)])
            rows = rows[np.argsort(turns[rows], kind="stable")]
            blocks, firsts = np.unique(turns[rows] % n_blocks, return_index=True)
            own = moves[blocks][:, repeats == repeat].sum(axis=1) / len(repeats)
            influence[rows[firsts]] = (own.mean() - own) * (n_blocks - 1) / n_blocks
        return np.where(np.abs(influence) > 1e-14 * abs(self.height), influence, 0)

    def recount(self, position_of_row: Integers) -> Callable[[NDArray[Any]], Floats]:
        def statistic(draws: NDArray[Any]) -> Floats:
            # A model's interval and all its tests draw the same resamples.
            by_row = draws[position_of_row]
            if (key := hashlib.blake2b(by_row.tobytes()).digest()) not in self._resampled:
                self._resampled[key] = self.height + np.array([self._moves(times).mean() for times in by_row.T])
            return self._resampled[key]

        return statistic
