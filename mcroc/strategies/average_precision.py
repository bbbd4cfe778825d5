"""Average precision: the step-wise area under the precision-recall curve."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mcroc.compiled import kernel
from mcroc.errors import check_choice
from mcroc.results import Floats
from mcroc.strategies.one_vs_all import MicroOneVsAll, OneVsAll, WeightedOneVsAll
from mcroc.strategies.protocol import Problem, Reduction
from mcroc.strategies.registry import register

_AVERAGES = {"macro": OneVsAll(), "weighted": WeightedOneVsAll(), "micro": MicroOneVsAll()}


@register("average_precision")
@dataclass(frozen=True)
class AveragePrecision(Reduction):
    """The mean, over the positives, of the precision at each one's score, as in scikit-learn.

    Rows with the same score are called together, with no interpolation. With two classes it is the positive class's.

    Parameters
    ----------
    average
        Over each class against the rest: "macro", "weighted" by prevalence, or "micro" for all cells as one problem.

    References
    ----------
    Boyd, Eng and Page (2013). Area under the precision-recall curve: point estimates and confidence intervals. Machine
    Learning and Knowledge Discovery in Databases.

    Examples
    --------
    >>> from mcroc import evaluate
    >>> evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], "average_precision")
    average precision = 0.8333 (2 classes; exact)
    """

    average: Literal["macro", "weighted", "micro"] = "macro"

    citations = ("boyd2013",)
    ties = "cases with the same score are called positive together"

    def __post_init__(self) -> None:
        check_choice("average", self.average, _AVERAGES)
        object.__setattr__(self, "pooled", _AVERAGES[self.average].pooled)
        over = {"macro": "averaged over", "weighted": "weighted by prevalence over", "micro": "pooled over"}
        definition = "the step-wise area under the precision-recall curve (with more than two classes,"
        object.__setattr__(self, "definition", f"{definition} {over[self.average]} the classes, each against the rest)")

    @property
    def title(self) -> str:
        return "average precision" if self.average == "macro" else f"{self.average} average precision"

    def problems(self, labels: Sequence[str]) -> Iterable[Problem]:
        return _AVERAGES[self.average].problems(labels)

    def count_value(self, tp: Floats, fp: Floats) -> float:
        return float(_mean_precision(tp, fp))

    def count_statistic(self, tp: Floats, fp: Floats) -> tuple[float, Floats, Floats]:
        value, called = self.count_value(tp, fp), tp[1:] + fp[1:]
        precision, pulls = tp[1:] / called, np.diff(tp) / tp[-1] / called
        # A row changes the precision of every positive at or below its score.
        of_positive, of_negative = (np.cumsum((pulls * gap)[::-1])[::-1] for gap in (1 - precision, -precision))
        return value, of_positive + (precision - value) / tp[-1], of_negative

    def count_errors(self, tp: Floats, fp: Floats, sizes: tuple[float, float]) -> tuple[Floats, Floats, float]:
        """Each positive counts towards its own precision, which is the bias. So take the precision of the others."""
        value, of_positive, of_negative = self.count_statistic(tp, fp)
        gains = np.diff(tp)
        own = np.minimum(gains, tp[-1] / sizes[0])
        right, called = tp[1:] - own, tp[1:] - own + fp[1:]
        if called[0] <= 1e-9 * own[0]:  # the top row has no other above it, so look at the next score
            right[0], called[0] = gains[1], gains[1] + fp[2]
        return of_positive, of_negative, value - float((gains * right / np.maximum(called, 1e-300)).sum() / gains.sum())


@kernel
def _mean_precision(tp: Floats, fp: Floats) -> float:
    """From the shortfalls, so that a perfect ranking has exactly 1."""
    lost = 0.0
    for point in range(1, len(tp)):
        lost += (tp[point] - tp[point - 1]) * fp[point] / (tp[point] + fp[point])
    return 1 - lost / tp[-1]
