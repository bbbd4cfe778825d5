"""The precision-recall curve, whose area is average precision."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from mcroc.binary.sorted_rows import SortedRows
from mcroc.compiled import allocating_kernel
from mcroc.inference.bands.fold_pooling import places_in_repeat, pool_folds
from mcroc.inference.bands.resampling import BandOptions
from mcroc.inference.curves.binned_bootstrap import DEFAULT_DRAWS, BinnedProblem, binned_band, draw_options
from mcroc.inference.curves.results import RECALL_GRID, PrecisionRecall
from mcroc.results import Floats, Term
from mcroc.scores import Scores, Shared
from mcroc.scores.inputs import takes_one_model
from mcroc.strategies.average_precision import AveragePrecision
from mcroc.strategies.evaluation import measure_problems
from mcroc.strategies.measurement import Rng
from mcroc.strategies.problem_values import ProblemValues

_LEVELS = 200  # of recall, at each of which a bin ends
_DEFINITION = "the precision at the first threshold that reaches each recall, with no interpolation"
_OVER_CLASSES = {"macro": "averaged", "weighted": "averaged by prevalence", "micro": "pooled"}


@takes_one_model()
def precision_recall(
    data: Scores,
    *,
    average: Literal["macro", "weighted", "micro"] = "macro",
    each_class: bool = True,
    confidence_level: float = 0.95,
    n_resamples: int = DEFAULT_DRAWS,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> PrecisionRecall:
    """The precision-recall curve, as steps, with a pointwise band for the precision at each recall.

    Rows with the same score are called together. Classes, folds and seeds are averaged at equal recall, so the area
    under the steps is the measure "average_precision".

    Parameters
    ----------
    average
        Over each class against the rest: "macro", "weighted" by prevalence, or "micro" for all cells as one problem.
    each_class
        False leaves `by_class` empty, which saves half the time or more.
    n_resamples
        The number of draws for the band.

    Returns
    -------
    PrecisionRecall
        The points `recall` and `precision`, the band's edges `low` and `high`, and each class's own in `by_class`.

    References
    ----------
    Davis and Goadrich (2006). The relationship between precision-recall and ROC curves. International Conference on
    Machine Learning.

    Examples
    --------
    >>> result = precision_recall([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> result.recall.tolist(), result.precision.round(3).tolist()
    ([0.0, 0.5, 0.5, 1.0, 1.0], [1.0, 1.0, 0.5, 0.667, 0.5])
    """
    strategy, options = AveragePrecision(average), draw_options(confidence_level, n_resamples, rng)
    result = _curve(data, strategy, options)
    if result.positive is not None or not each_class:
        return result
    return replace(result, by_class={name: _curve(data.against_rest(name), strategy, options) for name in data.labels})


def _curve(data: Scores, strategy: AveragePrecision, options: BandOptions) -> PrecisionRecall:
    measured = cast(ProblemValues, measure_problems(strategy, data))
    data, batches = measured.data, list(measured.batches())
    curves = [curve for *_, bundle in batches for curve in bundle]
    shares = np.concatenate([measured.factors[folds, problems] for folds, problems, _ in batches])
    recall, precision = _mean_steps(curves, shares / shares.sum())
    points = binned_band(list(_problems(measured, batches)), 2 * _LEVELS + 1, measured, options)
    on_grid = precision[np.searchsorted(recall, RECALL_GRID - 1e-12)]
    # Folds that are pooled for the band lose their ties, and so the steps that lie below the pooled curve.
    low, high = points.low - np.maximum(points.estimate - on_grid, 0), np.maximum(points.high, on_grid)
    over = "" if data.one_column else f", {_OVER_CLASSES[strategy.average]} over the classes, each against the rest"
    title = "precision-recall curve" if data.one_column else f"{strategy.average} precision-recall curve"
    quantity = Term("precision_recall", title, ("davis2006",))
    return PrecisionRecall(
        recall=recall,
        precision=precision,
        thresholds=data.scale.oriented(curves[0].thresholds) if len(curves) == 1 else np.full(len(recall), np.nan),
        average_precision=measured.value,
        edges=np.clip([low, high], 0, 1),
        labels=data.labels,
        prevalence=float(np.average([one.tp[-1] / (one.tp[-1] + one.fp[-1]) for one in curves], weights=shares)),
        provenance=replace(points.provenance, strategy=quantity.key, quantity=quantity, definition=_DEFINITION + over),
    )


def _mean_steps(curves: list[SortedRows], shares: Floats) -> tuple[Floats, Floats]:
    """A single curve keeps all its points. A mean has one wherever any of the curves steps."""
    recalls = [one.rates[1][1:] for one in curves]
    precisions = [one.tp[1:] / (one.tp[1:] + one.fp[1:]) for one in curves]
    if len(curves) == 1:
        return np.append(0, recalls[0]), np.append(1, precisions[0])
    gains = [np.diff(one.tp) > 0 for one in curves]
    # Rounded, so that equal recalls tie across curves.
    at = np.concatenate([own[rises] for own, rises in zip(recalls, gains, strict=True)]).round(13)
    falls = [
        -share * np.diff(own[rises], append=0) for own, rises, share in zip(precisions, gains, shares, strict=True)
    ]
    recall, place = np.unique(at, return_inverse=True)
    precision = np.cumsum(np.bincount(place, np.concatenate(falls))[::-1])[::-1]
    return np.append(0, recall), np.append(1, precision.clip(0, 1))


def _problems(measured: ProblemValues, batches: list[Any]) -> Iterator[BinnedProblem]:
    """As for a ROC band, small folds of one repeat are pooled by rank: the precision of a few rows is biased upward."""
    folds_of_design, places = measured.data.design.folds, np.array(places_in_repeat(measured))
    curve_of_fold = np.array([fold.repeat for fold in folds_of_design]) * len(places) + places
    # A mean of curves keeps their small-sample bias, so their phantoms shrink no faster than its standard error.
    scale = (len(measured.plan) * (places.max() + 1)) ** -0.5
    for folds, problems, bundle in batches:
        firsts = np.flatnonzero(np.diff(problems, prepend=-1) | np.diff(curve_of_fold[folds], prepend=-1))
        factors, (negatives, positives) = measured.factors[folds, problems], bundle.totals
        shares = np.add.reduceat(factors, firsts)
        prevalences = np.add.reduceat(factors * positives / (positives + negatives), firsts) / shares
        pooled = pool_folds(bundle, factors, firsts)
        for curve, fold, share, prevalence in zip(pooled, folds[firsts], shares, prevalences, strict=True):
            weights = curve.masses * np.where(curve.positive, prevalence, 1 - prevalence)
            fpr, recall = curve.rates
            entries = replace(curve, weights=weights, tp=prevalence * recall, fp=(1 - prevalence) * fpr)
            # The point that reaches a level is a bin of its own, so that a large tie stays one step.
            reaching = np.searchsorted(recall, np.arange(1, _LEVELS + 1) / _LEVELS - 1e-12)
            ends = np.unique([0, *reaching, *(reaching - 1), len(recall) - 1])
            bins = np.repeat(np.arange(len(ends) - 1), np.diff(curve.ends[ends]))
            read = partial(_precisions, np.diff(ends) == 1, RECALL_GRID)
            yield BinnedProblem(entries, bins, read, share, folds_of_design[fold].replicate, scale)


@allocating_kernel
def _precisions(is_step: NDArray[np.bool_], grid: Floats, counts: Floats, phantoms: Floats, are_right: bool) -> Floats:
    """Each draw's precision at the recalls of `grid`. A bin of several scores is entered only as far as is needed."""
    found = np.empty((len(grid), counts.shape[2]))
    for draw in range(counts.shape[2]):
        positives = counts[1, :, draw].sum() + phantoms[1, draw]
        fp, tp = (0.0, phantoms[1, draw]) if are_right else (phantoms[0, draw], 0.0)
        at = 0
        for point in range(len(grid)):
            needed = (grid[point] - 1e-12) * positives
            while at < len(is_step) and tp + counts[1, at, draw] < needed:
                fp, tp, at = fp + counts[0, at, draw], tp + counts[1, at, draw], at + 1
            if tp >= needed:  # by the phantom at the top
                found[point, draw] = 1.0
            elif at == len(is_step):  # only by the phantom at the bottom
                found[point, draw] = positives / (positives + fp)
            else:
                part = 1.0 if is_step[at] else (needed - tp) / counts[1, at, draw]
                hits = tp + part * counts[1, at, draw]
                found[point, draw] = hits / (hits + fp + part * counts[0, at, draw])
    return found
