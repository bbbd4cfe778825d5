"""Vickers and Elkin's decision curve."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mcroc.errors import InputError, argument
from mcroc.inference.bands.rectangles import MAX_THRESHOLDS
from mcroc.inference.bands.resampling import BandOptions
from mcroc.inference.curves.binned_bootstrap import DEFAULT_DRAWS, BinnedProblem, binned_band, draw_options
from mcroc.inference.curves.probabilities import anchor_of, as_probabilities, by_class_and_replicate, record_of
from mcroc.inference.curves.results import NetBenefit
from mcroc.results import Floats, Term
from mcroc.scores import Scores, Shared
from mcroc.scores.arrays import as_numbers
from mcroc.scores.inputs import takes_one_model
from mcroc.scores.samples import check_one_sample
from mcroc.scores.scale import as_stored
from mcroc.strategies.class_tables import check_priors, check_share
from mcroc.strategies.measurement import Rng

_QUANTITY = Term("net_benefit", "net benefit", ("vickers2006",))
_DEFINITION = (
    "the proportion of true positives minus that of false positives weighted by the odds of the threshold, "
    "when the cases whose probability reaches the threshold are treated"
)


@takes_one_model(check_one_sample)
def net_benefit(
    data: Scores,
    *,
    thresholds: ArrayLike | None = None,
    prevalence: float | Mapping[Any, float] | None = None,
    each_class: bool = True,
    confidence_level: float = 0.95,
    n_resamples: int = DEFAULT_DRAWS,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> NetBenefit:
    """The decision curve: TP/n - FP/n × t/(1 - t), when those with a probability of at least t are treated.

    Folds are pooled, and seeds or readers are averaged. With more than two classes it is the mean of each class's
    curve against the rest.

    Parameters
    ----------
    thresholds
        The probabilities t, from 0 up to but not 1; by default 0.01 to 0.99.
    prevalence
        For a case-control sample: the positive class's share of the population, or a dict of every class's share.
        The probabilities must be those for that population, since they are not changed.
    each_class
        False leaves `by_class` empty, which saves half the time or more.
    n_resamples
        The number of draws for the band.

    Returns
    -------
    NetBenefit
        The curve with its pointwise band, `treat_all` and `treat_none`, and each class's own in `by_class`.

    References
    ----------
    Vickers and Elkin (2006). Decision curve analysis: a novel method for evaluating prediction models. Medical
    Decision Making.

    Examples
    --------
    >>> result = net_benefit([0, 0, 0, 1, 1], [0.1, 0.1, 0.6, 0.4, 0.9], thresholds=[0.2, 0.5])
    >>> result.net_benefit.round(3).tolist(), result.treat_all.round(3).tolist()
    ([0.35, 0.0], [0.25, -0.2])
    """
    data, options = as_probabilities(data, "Net benefit"), draw_options(confidence_level, n_resamples, rng)
    mix, at = _class_mix(prevalence, data), _check_thresholds(thresholds)
    if data.one_column or not each_class:
        return _curve(data, at, mix, options)
    own = {name: _curve(data, at, mix, options, k) for k, name in enumerate(data.labels)}
    return replace(_curve(data, at, mix, options), by_class=own)


def _check_thresholds(thresholds: ArrayLike | None) -> Floats:
    if thresholds is None:
        return np.arange(1, 100) / 100
    at = np.unique(as_numbers(np.ravel(thresholds), "thresholds")).astype(np.float64)
    if not 0 < len(at) <= MAX_THRESHOLDS or at[0] < 0 or at[-1] >= 1:
        raise InputError(f"thresholds must be 1 to {MAX_THRESHOLDS} probabilities from 0 up to but not 1, such as 0.2.")
    return at


def _class_mix(prevalence: Any, data: Scores) -> Floats | None:
    if prevalence is None:
        return None
    if isinstance(prevalence, Mapping):
        return check_priors(prevalence, data.labels)
    if not data.one_column:
        remedy = f"Give a dict with every class's share, or name one class with {argument('pos_label=')}."
        raise InputError(f"One prevalence does not settle the mix of {len(data.labels)} classes. {remedy}")
    return np.array([1 - check_share(prevalence, "prevalence"), prevalence])


def _curve(data: Scores, at: Floats, mix: Floats | None, options: BandOptions, only: int | None = None) -> NetBenefit:
    """That of all columns, or of `only` one class."""
    given_weights = data.weights
    if mix is not None and not data.one_column:  # the rest of each class is then mixed as in the population
        data = replace(data, weights=data.row_shares * mix[data.codes])
    if only is not None:
        data, mix = data.against_rest(data.labels[only]), None if mix is None else np.array([1 - mix[only], mix[only]])
    cuts, odds, problems = np.array([as_stored(one, data.values) for one in at]), at / (1 - at), []
    for k, replicate, entries in by_class_and_replicate(data):
        read = partial(_read, odds[:, np.newaxis], None if mix is None else mix[k])
        bins = np.searchsorted(cuts, entries.scores, "right")
        problems.append(BinnedProblem(entries, bins, read, 1.0, replicate, 1 / data.values.shape[1]))
    points = binned_band(problems, len(at) + 1, anchor_of(replace(data, weights=given_weights)), options)
    (curve, _), lows, highs = (values.reshape(2, -1) for values in points[:3])
    share = float(np.mean([one.entries.tp[-1] for one in problems]) if mix is None or not data.one_column else mix[1])
    definition = _DEFINITION + ("" if data.one_column else ", averaged over the classes, each against the rest")
    record = record_of(points.provenance, data, _QUANTITY, definition)
    if mix is not None:
        words = f"at a prevalence of {share:.4g}" if data.one_column else "at the given class mix"
        record = replace(record, estimator=(Term("prevalence", words, value=share if data.one_column else None),))
    return NetBenefit(
        thresholds=at,
        net_benefit=curve,
        low=lows[0],
        high=highs[0],
        treat_all=share - (1 - share) * odds,
        over_all_low=lows[1],
        over_all_high=highs[1],
        labels=data.labels,
        prevalence=share,
        provenance=record,
    )


def _read(odds: Floats, prevalence: float | None, counts: Floats, phantoms: Floats, are_right: bool) -> Floats:
    """The net benefit at each threshold, and then its gain over treating all."""
    treated = np.cumsum(counts[:, ::-1], axis=1)[:, ::-1]
    totals, treated = treated[:, 0] + phantoms, treated[:, 1:]
    treated[int(are_right)] += phantoms[int(are_right)]
    share = totals[1] / totals.sum(axis=0) if prevalence is None else prevalence
    fpr, tpr = treated / totals[:, np.newaxis]
    return np.vstack([share * tpr - (1 - share) * fpr * odds, (1 - share) * (1 - fpr) * odds - share * (1 - tpr)])
