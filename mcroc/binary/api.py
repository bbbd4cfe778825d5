"""The two-class calls."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from mcroc.binary.confusion import Confusion
from mcroc.binary.curve import Curve
from mcroc.binary.ranking import unweighted_curve
from mcroc.binary.sorted_rows import SortedRows
from mcroc.errors import InputError, argument
from mcroc.labels import versus
from mcroc.scores import Scores, Shared, check_two_classes
from mcroc.scores.inputs import takes_one_model
from mcroc.scores.ratings import rated


@takes_one_model(check_two_classes)
def roc(data: Scores, **shared: Unpack[Shared]) -> Curve:
    """The exact ROC curve: a point for each distinct score, with tied scores crossed by a straight line.

    With a column a class, it is the curve of `pos_label` against the rest. Time is O(n log n).

    Returns
    -------
    Curve
        The rates, counts and threshold of every point, and the area `auc`.

    References
    ----------
    Fawcett (2006). An introduction to ROC analysis. Pattern Recognition Letters 27(8), 861-874.

    Examples
    --------
    >>> curve = roc([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.8])
    >>> curve.auc, curve.fpr.tolist(), curve.tpr.tolist()
    (0.875, [0.0, 0.0, 0.5, 1.0], [0.0, 0.5, 1.0, 1.0])
    """
    if len(data.design.folds) > 1:
        raise InputError(
            f"One curve cannot stand for several {data.design.replicates or 'folds or repeats'}. Use "
            "mcroc.evaluate(...).mean_curve() or mcroc.band for their average"
            + ("." if data.design.replicates else ', or aggregate="pooled" for the folds of one repeat together.')
        )
    scores, name = data.values[:, 0], versus(data.labels)
    if data.weights is None:
        thresholds, tp, fp = unweighted_curve(scores, data.codes, data.class_totals[0].astype(np.int64))
        tp *= data.weight_scale
        fp *= data.weight_scale
        return Curve.from_counts(data.scale.oriented(thresholds), tp, fp, name, data.scale)
    rows = np.arange(len(scores))
    one = SortedRows.sort(rows, scores, data.codes == 1, data.weights, np.array([0, len(rows)]))
    return one.curve(name, data.weight_scale, data.scale)


@takes_one_model(check_two_classes)
def partial_auc(
    data: Scores,
    *,
    fpr: Sequence[float] | None = None,
    tpr: Sequence[float] | None = None,
    mcclish: bool = False,
    **shared: Unpack[Shared],
) -> float:
    """The area under the ROC curve over a range of FPR, or to the right of it over a range of TPR.

    A limit that falls inside a segment cuts it linearly. For many classes, folds, intervals and tests,
    use the strategy `mcroc.Partial`.

    Parameters
    ----------
    fpr, tpr
        The range, as (low, high). Give one of the two.
    mcclish
        Whether to standardise the area, so that chance is 0.5 and perfection is 1.

    Returns
    -------
    float
        The raw area, which is at most the width of the range, or the standardised one.

    References
    ----------
    McClish (1989). Analyzing a portion of the ROC curve. Medical Decision Making 9(3), 190-195.

    Examples
    --------
    >>> y, score = [1, 1, 0, 1, 0, 1, 0, 0], [8, 7, 6, 5, 4, 3, 2, 1]
    >>> partial_auc(y, score, fpr=(0, 0.5)), partial_auc(y, score, fpr=(0, 0.5), mcclish=True)
    (0.3125, 0.75)
    """
    return roc(data).partial_auc(fpr=fpr, tpr=tpr, mcclish=mcclish)


def _check_scores_or_labels(y_true: Any, y_score: Any, *, threshold: Any = None, **shared: Unpack[Shared]) -> Scores:
    if threshold is None and not isinstance(y_score, Scores):
        shared["score_kind"] = shared.get("score_kind") or "label"
    return check_two_classes(y_true, y_score, **shared)


@takes_one_model(_check_scores_or_labels)
def confusion(data: Scores, *, threshold: float | str | None = None, **shared: Unpack[Shared]) -> Confusion:
    """The confusion matrix of two classes and its rates, at a threshold or from predicted labels.

    Parameters
    ----------
    threshold
        Rows with this score or one beyond it are called positive. Without it, `y_score` holds predicted labels.
        For a matrix of logits, it is a probability after the softmax. For ratings, it may name a level.

    Returns
    -------
    Confusion
        The counts `tp`, `fn`, `fp` and `tn`, and rates such as `tpr`, `fpr` and `precision`.

    Examples
    --------
    >>> confusion([0, 0, 1, 1], [0.1, 0.6, 0.5, 0.8], threshold=0.5)
    TP 2, FN 0, FP 1, TN 1 at score >= 0.5: TPR 1.0000, FPR 0.5000
    >>> confusion(["ill", "ill", "well"], ["ill", "well", "well"], pos_label="ill")
    TP 1, FN 1, FP 0, TN 1: TPR 0.5000, FPR 0.0000
    """
    if threshold is not None:
        cutoff = rated(np.array([threshold]), data.form.levels)[0] if isinstance(threshold, str) else threshold
        return roc(data).at(cutoff)
    if data.direction == "lower" or not np.isin(data.values, (0, 1)).all():
        raise InputError(f"{argument('y_score')} holds scores, not predicted labels. Give a threshold.")
    point = roc(data).at(1)
    return Confusion(point.tp, point.fn, point.fp, point.tn)
