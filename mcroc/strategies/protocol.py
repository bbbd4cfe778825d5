"""What a measure is, and its kinds: two-class problems, tuples, a mean of losses, and the confusion matrix."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from mcroc.binary.partial import WHOLE, Window
from mcroc.errors import InputError
from mcroc.results import Floats, Integers
from mcroc.scores import Scores

Score = int | Callable[[Floats], Floats]

HALF_CREDIT = "a tie between a positive and a negative case counts as one half"


class Problem(NamedTuple):
    """One two-class problem. Classes are indexes into the labels; rows of other classes take no part.

    Attributes
    ----------
    score
        A column index, or a function from rows of the score matrix to one score for each.
    weight
        Its weight in the summary. Weights are scaled to sum to 1.
    prevalence
        Classes whose joint share of the data multiplies `weight`.
    part
        Its row in the table of parts; problems with the same name are averaged. By default, "a vs b".
    """

    positive: Sequence[int]
    negative: Sequence[int]
    score: Score
    weight: float = 1.0
    prevalence: Sequence[int] = ()
    part: str | None = None


class Measure:
    """A number that says how good scores are. Derive from one of its kinds, such as `Reduction` or `MeanLoss`.

    A frozen dataclass is the handiest way to take options.

    Attributes
    ----------
    value_range
        The lowest and highest possible value; either may be infinite. A value outside it is refused.
    greater_is_better
        The direction in which models are ranked and tuned.
    citations
        The works that define it, as keys of the report's bibliography.
    definition, ties
        Clauses for a methods paragraph: what the value is, if its title leaves that open, and what a tie earns.
    needs_probabilities
        Refuse margins.
    generalises_auc
        Take the plain AUC where there is one score column, and for a statistic over tuples, two classes.
    averages_classes
        The value is a mean of one share for each class, so a small class weighs on its interval by 1/K.
    """

    name: str = ""
    value_range: tuple[float, float] = (0.0, 1.0)
    greater_is_better: bool = True
    citations: tuple[str, ...] = ()
    definition: str = ""
    ties: str = ""
    needs_probabilities: bool = False
    generalises_auc: bool = False
    averages_classes: bool = False
    shown_as: str = ""  # a run's own title for it, where two would have the same

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):  # until it is registered; never the name of its parent
            cls.name = cls.__name__

    @property
    def title(self) -> str:
        """What figures and tables call the value."""
        return self.name

    @property
    def needs_positive_class(self) -> bool:
        """Whether the value on two classes depends on which of them is positive."""
        return False

    def reads_logits_as_margins(self, n_classes: int) -> bool:
        """Whether logits have the same value before and after the softmax, so that nobody need say which they are."""
        return False

    def chance(self, n_classes: int) -> float | None:
        """The value of scores that carry no information, if the number of classes settles it."""
        return None


def shown_title(strategy: Measure) -> str:
    """Its title, or the one that a run gave it to tell it from another."""
    return strategy.shown_as or strategy.title


class Reduction(Measure, ABC):
    """A weighted mean of two-class AUCs. Curves, intervals, bands and tests follow from `problems`.

    For another statistic than the area, define the method `count_statistic(tp, fp)`. It gets one problem's running
    weights of positives and negatives, from 0 through each distinct score in falling order. It returns the value,
    and two arrays: for each score, the value's derivative by the weight of a positive there, and of a negative.
    """

    ties = HALF_CREDIT
    generalises_auc = True
    pooled: bool = False  # summarise by one AUC over the rows of all problems, not by their mean
    count_statistic: Any = None
    held_rate: tuple[Literal["fpr", "tpr"], float] | None = None  # for a statistic that is read at one rate

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.count_statistic is not None:
            cls.generalises_auc, cls.ties = False, "" if cls.ties is HALF_CREDIT else cls.ties

    @property
    def window(self) -> Window:
        """The part of each curve whose area counts."""
        return WHOLE

    @property
    def needs_positive_class(self) -> bool:
        return self.window != WHOLE or self.count_statistic is not None

    @abstractmethod
    def problems(self, labels: Sequence[str]) -> Iterable[Problem]:
        """Declare the two-class problems for these classes."""

    def count_value(self, tp: Floats, fp: Floats) -> float:
        """The value of `count_statistic` alone, where that is quicker."""
        return float(self.count_statistic(tp, fp)[0])

    def count_errors(self, tp: Floats, fp: Floats, sizes: tuple[float, float]) -> tuple[Floats, Floats, float]:
        """The derivatives that variances use, and the bias, for these effective numbers of positives and negatives."""
        _, of_positive, of_negative = self.count_statistic(tp, fp)
        return of_positive, of_negative, 0.0

    def count_gaps(self, tp: Floats, fp: Floats, sizes: tuple[float, float]) -> Floats:
        """How far the value moves from each likely threshold to the next, if it is read at an estimated one."""
        return np.zeros(0)

    def count_reach(self, tp: Floats, fp: Floats, sizes: tuple[float, float], n_averaged: float) -> tuple[float, float]:
        """How far down and up the value may go, if it is read at one of `n_averaged` estimated thresholds."""
        return 0.0, 0.0


@dataclass(frozen=True, eq=False)
class TupleValue:
    """A statistic on one test set.

    Attributes
    ----------
    placements
        For each row, the mean credit of the tuples that hold it.
    n_sampled
        How many tuples were drawn; 0 when the value is exact.
    far_from_any_hit
        No sampled tuple earned credit, or came within one row of it.
    details
        Further numbers to report. A costly one may be a function, which is called when a user asks for it.
    """

    value: float
    placements: Floats
    method: str = "exact"
    n_sampled: int = 0
    monte_carlo_error: float = 0.0
    far_from_any_hit: bool = False
    details: Mapping[str, float | Callable[[], float]] = field(default_factory=dict)


class TupleStatistic(Measure, ABC):
    """The mean of a credit over tuples of one row a class. One score column comes as two: 1 - p and p, or -m and m."""

    @abstractmethod
    def measure(self, data: Scores, rng: np.random.Generator, *, n_folds: int) -> TupleValue:
        """The value on one test set that holds every class, and is one of `n_folds` to be averaged."""


class MeanLoss(Measure, ABC):
    """The mean over rows of a loss, which is at least 0 and lower for a better model unless declared otherwise."""

    value_range = (0.0, math.inf)
    greater_is_better = False

    @abstractmethod
    def losses(self, truth: Integers, scores: Floats) -> Floats:
        """Each row's loss. `scores` has a column a class, even for a class with no rows, and `truth` indexes them.

        One score column comes as two: 1 - p and p, or -m and m. With `needs_probabilities`, none is 0.
        """


@dataclass(frozen=True)
class ConfusionStatistic(Measure, ABC):
    """A smooth function of the confusion matrix, where each row predicts the class with its top score.

    One score column is cut at 0.5 for probabilities, and at 0 for logits and margins. A marker needs a `threshold`.

    Parameters
    ----------
    threshold
        For two classes, the score from which a row is called positive. Predicted labels need none, and ignore it.
    """

    threshold: float | None = None

    ties = "a case whose highest score is tied between classes is shared equally among those classes"

    def __post_init__(self) -> None:
        check_threshold(self.threshold)

    @property
    def needs_positive_class(self) -> bool:
        return self.threshold is not None

    def reads_logits_as_margins(self, n_classes: int) -> bool:
        return self.threshold is None

    @abstractmethod
    def of_counts(self, hits: Floats, actual: Floats, predicted: Floats) -> tuple[float, Floats, Floats, Floats]:
        """The value from the matrix's diagonal, row sums and column sums, and its derivatives by each of the three.

        They have an entry for every class, even one with no rows. Scaling all three must not change the value.
        """


def check_threshold(cut: object) -> None:
    if cut is not None and (isinstance(cut, bool) or not (isinstance(cut, Real) and math.isfinite(cut))):
        raise InputError(f"threshold must be a number in the scores' units, but is {cut!r}.")


def checked_output(strategy: Measure, what: str, output: Any, n: int | None = None, *, in_range: bool = True) -> Floats:
    """A number, or `n` of them, from a measure's own code. Only rounding error is clipped to its range."""
    values, shape = np.asarray(output, np.float64), () if n is None else (n,)
    low, high = strategy.value_range if in_range else (-math.inf, math.inf)
    if values.shape != shape:
        raise InputError(f"Strategy {strategy.name!r} gave {what} of shape {values.shape}, and {shape} is needed.")
    if values.size and low <= (least := values.min()) <= (most := values.max()) <= high and math.isfinite(most - least):
        return values
    if (wrong := values[~(np.isfinite(values) & (values >= low - 1e-9) & (values <= high + 1e-9))]).size:
        raise InputError(
            f"Strategy {strategy.name!r} gave {wrong[0]:g} as {what}, which must be finite and from {low:g} to "
            f"{high:g}. Correct the measure, or its value_range."
        )
    return values.clip(low, high)
