"""The Brier score: the mean squared distance between the probabilities and the true class."""

from dataclasses import dataclass

import numpy as np

from mcroc.compiled import kernel
from mcroc.results import Floats, Integers
from mcroc.strategies.protocol import MeanLoss
from mcroc.strategies.registry import register


@register("brier")
@dataclass(frozen=True)
class Brier(MeanLoss):
    """The squared errors of a row's probabilities, summed. As in scikit-learn, the sum is halved for two classes.

    Examples
    --------
    >>> from mcroc import evaluate
    >>> evaluate([0, 1, 1], [0.1, 0.8, 0.5], "brier")
    Brier score = 0.1 (2 classes; exact)
    """

    title = "Brier score"
    definition = "the mean over cases of the summed squared errors of the probabilities, halved for two classes"
    citations = ("brier1950",)
    value_range = (0.0, 2.0)
    needs_probabilities = True

    def losses(self, truth: Integers, scores: Floats) -> Floats:
        sums = np.empty(len(truth))
        _squared_errors(truth, scores, 0.5 if scores.shape[1] == 2 else 1.0, sums)
        return sums


@kernel
def _squared_errors(truth: Integers, scores: Floats, scale: float, sums: Floats) -> None:
    for row in range(len(truth)):
        total = 0.0
        for k in range(scores.shape[1]):
            total += (np.float64(scores[row, k]) - (k == truth[row])) ** 2
        sums[row] = min(scale * total, 2.0)  # rounded probabilities can sum past 1
