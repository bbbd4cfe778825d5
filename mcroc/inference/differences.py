"""The variance of the difference between two models' values: on the same cases, or on independent samples."""

import math
from collections.abc import Hashable, Sequence
from itertools import chain

import numpy as np

from mcroc.inference.allowance import Allowance, allowance_for, allowances_for, design_key
from mcroc.inference.bootstrap import bootstrap_term, method_for, resampled_heights
from mcroc.inference.conclusion import ComparisonOptions, DifferenceVariance
from mcroc.inference.contrasts import Contrasts, once_for_each_kind
from mcroc.inference.direction import NoTestError
from mcroc.inference.levels import student_df
from mcroc.inference.nadeau_bengio import corrected_variance
from mcroc.inference.variance import Cells, Moments, influences_on, most_df, variance_term
from mcroc.results import Floats, Integers, Term
from mcroc.strategies.measurement import Measurement

_NADEAU_BENGIO = Term("nadeau_bengio", "Nadeau-Bengio", ("nadeau2003",))


def paired_variances(models: Sequence[Measurement], pairs: Contrasts, options: ComparisonOptions) -> DifferenceVariance:
    """Pairs whose models have the same two designs are taken in one pass."""
    if options.method == "nadeau_bengio":
        return _joined([_corrected(models[a], models[b]) for a, b in zip(*pairs, strict=True)], None)
    if len(models) == 2:
        return _of_one_design(models, pairs, options)
    numbers: dict[Hashable, int] = {}
    design = np.array([numbers.setdefault(design_key(one), len(numbers)) for one in models])
    kinds = design[pairs.first] * len(numbers) + design[pairs.second]
    order = np.argsort(kinds, kind="stable")

    def variances(places: Integers) -> DifferenceVariance:
        used, own = np.unique([side[places] for side in pairs], return_inverse=True)
        return _of_one_design([models[number] for number in used], Contrasts(*own.reshape(2, -1)), options)

    blocks = np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1)
    return _joined([variances(places) for places in blocks], np.argsort(order))


def _joined(parts: Sequence[DifferenceVariance], order: Integers | None) -> DifferenceVariance:
    terms = [one for part in parts for one in part.terms]
    order = np.arange(len(terms)) if order is None else order
    arrays = [name for name in DifferenceVariance._fields if name != "terms"]
    columns = {name: np.concatenate([getattr(part, name) for part in parts])[order] for name in arrays}
    return DifferenceVariance(**columns, terms=[terms[place] for place in order.tolist()])


def _corrected(a: Measurement, b: Measurement) -> DifferenceVariance:
    try:
        return DifferenceVariance.of_one(*corrected_variance(a, b), (_NADEAU_BENGIO,))
    except NoTestError as error:
        return DifferenceVariance.of_one(math.nan, math.inf, str(error))


def _of_one_design(models: Sequence[Measurement], pairs: Contrasts, options: ComparisonOptions) -> DifferenceVariance:
    lead, is_classic = models[pairs.first[0]], options.method == "delong"
    method, n_resamples = method_for(models, options.method, options.n_resamples)
    allowance, cells = allowances_for(models, pairs, fixed_counts=is_classic), Cells(lead.data, lead.strata, 1)
    moments = cells.moments_of(influences_on(lead.data, models), pairs, fixed_counts=is_classic)
    variance, most = moments.variance.copy(), np.array([most_df(one, cells) for one in models])
    case_df = np.min([cells.degrees_of_freedom(moments.squares), most[pairs.first], most[pairs.second]], axis=0)
    is_resampled = (variance > 0) & (method == "bootstrap")
    for place in np.flatnonzero(is_resampled):
        pair = [models[side[place]] for side in pairs]
        variance[place] = np.subtract(*resampled_heights(pair, n_resamples, options.seed)).var(ddof=1)
    df = np.full(len(variance), math.inf) if is_classic else student_df(case_df)
    variance, df = allowance.widened(allowance.inflation * variance, df, classic=is_classic)

    def terms(place: int) -> tuple[Term, ...]:
        resampled = bool(is_resampled[place])
        name = bootstrap_term(lead, n_resamples, "paired") if resampled else variance_term(lead, "paired ")
        return name, *allowance.at(place).terms(lead.data, resampled=resampled)

    counted = [one.counts for one in allowance.spreads]
    printed = is_resampled, allowance.inflation == allowance.inflation.round(), allowance.inflation.round(2), *counted
    return DifferenceVariance(
        variance=variance,
        df=df,
        terms=once_for_each_kind(terms, *printed),
        guard_weight=np.zeros(len(variance)) if is_classic else _guard_weight(cells, moments),
        case_df=case_df,
        inflation=allowance.inflation,
        n_spreads=sum(counted, np.zeros(len(variance))),
    )


def _guard_weight(cells: Cells, moments: Moments) -> Floats:
    """That of the stratum in which an unseen error would count most, as a share of the most that it could."""
    return (moments.guard_weights() / cells.effective_counts).max(axis=-1) * cells.effective_counts.min()


def unpaired_variance(a: Measurement, b: Measurement, options: ComparisonOptions) -> DifferenceVariance:
    """With Welch's degrees of freedom, which are at most those of the classic test."""
    variances, case_dfs, classic_dfs, weights = np.zeros((4, 2))
    method, n_resamples = method_for([a, b], options.method, options.n_resamples)
    is_classic, resampled = method == "delong", method == "bootstrap"
    allowances = [allowance_for(one, fixed_counts=is_classic) for one in (a, b)]
    for index, (measured, allowance) in enumerate(zip((a, b), allowances, strict=True)):
        cells = Cells(measured.data, measured.strata, allowance.inflation)
        moments = cells.moments(measured.influence, fixed_counts=is_classic)
        variances[index], weights[index] = moments.variance, _guard_weight(cells, moments)
        if resampled and variances[index] > 0:
            heights = resampled_heights([measured], n_resamples, options.seed + index)
            variances[index] = cells.inflation * heights.var(ddof=1)
        classic_dfs[index] = len(cells.by_unit(measured.influence)) - 1
        case_dfs[index] = min(cells.degrees_of_freedom(moments.squares), most_df(measured, cells), classic_dfs[index])
    shares = variances / variances.sum() if variances.any() else np.full(2, 0.5)
    of_cases, classic = (1 / (shares**2 / dfs).sum() for dfs in (case_dfs, classic_dfs))
    both = Allowance(spreads=allowances[0].spreads + allowances[1].spreads)
    found = both.widened(
        variances.sum(), classic if is_classic else min(student_df(of_cases), classic), classic=is_classic
    )
    name = bootstrap_term(a, n_resamples, "unpaired") if resampled else variance_term(a, "unpaired ")
    designs = (own.terms(one.data, resampled=resampled) for one, own in zip((a, b), allowances, strict=True))
    return DifferenceVariance.of_one(
        *found, (name, *dict.fromkeys(chain(*designs))), 0 if is_classic else weights.max()
    )
