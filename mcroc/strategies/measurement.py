"""Any measure on checked scores, in the one form that intervals and tests take: a value and its rows' influence."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcroc.binary.partial import WHOLE, Window
from mcroc.errors import InputError, argument, listing
from mcroc.results import Floats, Integers, Provenance, Term
from mcroc.scores import Scores
from mcroc.strategies.protocol import HALF_CREDIT, Measure, Reduction, shown_title

Rng = int | np.random.Generator | np.random.SeedSequence | None


class Measurement:
    """A measure's value on some scores, with what intervals and tests need. Subclasses compute the attributes.

    Attributes
    ----------
    height, fold_heights
        The value in the measure's range, and each fold's, which is NaN if the fold lacks a class that is needed.
        `window` turns them into what is reported, which differs for partial areas.
    influence
        Each row's first-order share of the error of `height`: its weight times the derivative by that weight.
    strata
        A number for each class, shared by classes that are one population; -1 for those that take no part.
    has_curves
        Whether the value is a mean of areas under ROC curves.
    bias
        An estimate of how far `height` lies above the truth, on average, in samples of this size.
    error_shift
        How far `height` would move with one more negative that outscores every row, where that is no small step.
    threshold_reach
        How far down and up it goes over the thresholds that a 95% interval must allow for.
    stratum_effects
        For a mean of shares, how far it would move if all of a stratum's rows turned from right to wrong.
    definition, rule
        What the value is, where the measure alone cannot say; and how one score column was cut, for `ties`.
    default_resamples
        Set where `influence` is too rough for the default interval and test, which then take so many resamples.
    """

    strategy: Measure
    data: Scores
    height: float
    fold_heights: Floats
    influence: Floats
    strata: Integers
    notes: tuple[str, ...]
    window: Window = WHOLE
    has_curves: bool = False
    details: Mapping[str, float] = {}
    estimator: tuple[Term, ...] = ()
    bias: float = 0.0
    error_shift: float = 0.0
    threshold_reach: tuple[float, float] = (0.0, 0.0)
    stratum_effects: Floats | None = None
    definition: str = ""
    rule: str = ""
    default_resamples: int | None = None

    def recount(self, position_of_row: Integers) -> Callable[[NDArray[Any]], Floats] | None:
        """A function from counts of units, a column a resample, to heights. None leaves them to `influence`."""
        return None

    @property
    def value(self) -> float:
        return self.window.area(self.height)

    @cached_property
    def replicate_heights(self) -> Floats:
        """Each seed's or reader's value, over its folds; empty where there are none."""
        design = self.data.design
        of_fold = np.array([fold.replicate for fold in design.folds])
        return np.array([self.height_over(of_fold == number) for number in range(len(design.replicate_names))])

    @property
    def replicate_sd(self) -> float:
        """The standard deviation of the reported value over the seeds or readers; NaN where there are none."""
        heights = self.replicate_heights
        return float(heights.std(ddof=1)) * self.window.scale if len(heights) else np.nan

    def height_over(self, folds: NDArray[np.bool_]) -> float:
        """The value on some of the folds."""
        heights = self.fold_heights[folds & ~np.isnan(self.fold_heights)]
        return float(heights.mean()) if len(heights) else np.nan

    @property
    def all_details(self) -> Mapping[str, float]:
        """`details`, with those that are computed only when asked for."""
        return self.details

    @property
    def is_bound(self) -> bool:
        """No sampled tuple was a hit, so the value is only bounded from above."""
        return self.details.get("n_hits") == 0

    @property
    def title(self) -> str:
        return self.provenance.quantity.words

    @cached_property
    def provenance(self) -> Provenance:
        strategy, data, design = self.strategy, self.data, self.data.design
        n_replicates = len(design.replicate_names)
        is_repeated = design.cross_validated and design.times_scored > max(n_replicates, 1)
        has = data.weights is not None, design.grouped, design.cross_validated, is_repeated, design.replicates
        factors = tuple(compress(("weights", "groups", "folds", "repeats", str(design.replicates)), has))
        is_auc = self.has_curves and (data.one_column or not isinstance(strategy, Reduction))
        definition, ties = (
            ("", HALF_CREDIT) if is_auc else (self.definition or strategy.definition, self.rule or strategy.ties)
        )
        what = strategy.name, measured_quantity(strategy, data), definition, ties, strategy.greater_is_better
        return Provenance(*what, data.aggregate, factors, self.estimator, self.notes, n_replicates=n_replicates)


def measured_quantity(strategy: Measure, data: Scores) -> Term:
    """What to call the value, and whom to cite: on one column, a measure that generalises the AUC is the AUC."""
    if not (data.one_column and strategy.generalises_auc):
        return Term(strategy.name, shown_title(strategy), tuple(strategy.citations))
    window = strategy.window if isinstance(strategy, Reduction) else WHOLE
    return Term("auc", "AUC") if window == WHOLE else Term("partial_auc", str(window), ("mcclish1989",))


def with_both_columns(data: Scores) -> Scores:
    """A lone score column with that of the negative class beside it."""
    if not data.one_column:
        return data
    both = np.empty((len(data.values), 2), data.values.dtype)
    both[:, 1:] = data.values
    np.subtract(0 if data.kind in ("margin", "logit") else 1, data.values[:, 0], out=both[:, 0])
    return replace(data, values=both, logits=None, declared_kind=data.kind).as_probabilities()


def joint_provenance(*measurements: Measurement) -> Provenance:
    """The record of the first, with the designs, estimators and notes of all."""
    records = [one.provenance for one in measurements]
    design = tuple(dict.fromkeys(factor for record in records for factor in record.design))
    first = replace(records[0], design=design, n_replicates=max(record.n_replicates for record in records))
    estimator = dict.fromkeys(term for one in measurements for term in one.estimator)
    notes = dict.fromkeys(note for one in measurements for note in one.notes)
    return replace(first, estimator=tuple(estimator), notes=tuple(notes))


def seed_from(rng: Rng) -> int:
    """One integer from which everything random follows. No `rng` means seed 0, so that results repeat."""
    try:
        return int(np.random.default_rng(0 if rng is None else rng).integers(2**63))
    except (TypeError, ValueError) as error:
        raise InputError(f"rng must be a seed of at least 0 or a NumPy Generator, but is {rng!r}.") from error


def kind_matters(strategies: Iterable[Measure], n_classes: int) -> bool:
    """Whether any of these strategies gives a matrix one value as logits, and another as margins."""
    return not all(strategy.reads_logits_as_margins(n_classes) for strategy in strategies)


def fewer_folds_advice() -> str:
    """What to do about folds that lack a class."""
    pooled = argument('aggregate="pooled"', "read the pooled result")
    return f"Use fewer or stratified folds, or {pooled}."


def absences(data: Scores) -> str:
    """Sentences that say which classes are missing from which folds."""
    absent = data.class_totals == 0
    classes = np.flatnonzero(absent.any(axis=0))
    sentences = [
        f"Class {data.labels[k]!r} has no rows in fold "
        f"{listing((data.design.folds[fold].name for fold in np.flatnonzero(absent[:, k])), most=5)}."
        for k in classes[:5]
    ]
    return " ".join(sentences) + (f" So it is with {len(classes) - 5} more classes." if len(classes) > 5 else "")
