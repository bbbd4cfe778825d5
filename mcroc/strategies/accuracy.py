"""Accuracy: the share of rows whose predicted class is the true one."""

import numpy as np

from mcroc.results import Floats
from mcroc.strategies.protocol import ConfusionStatistic
from mcroc.strategies.registry import register


@register("accuracy")
class Accuracy(ConfusionStatistic):
    """The share of rows whose top score is that of their class. A tie among m classes earns 1/m.

    Parameters
    ----------
    threshold
        For two classes, the score from which a row is called positive.

    Examples
    --------
    >>> from mcroc import auc
    >>> auc([0, 0, 1, 1], [0.1, 0.5, 0.7, 0.9], "accuracy")
    0.875
    >>> auc([0, 0, 1, 1], [12, 15, 17, 19], Accuracy(threshold=17))
    1.0
    """

    title = "accuracy"
    definition = "the proportion of cases whose predicted class is correct"

    def of_counts(self, hits: Floats, actual: Floats, predicted: Floats) -> tuple[float, Floats, Floats, Floats]:
        value, by_row = hits.sum() / actual.sum(), np.full(len(hits), 1 / actual.sum())
        return value, by_row, -value * by_row, 0 * by_row
