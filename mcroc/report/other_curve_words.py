"""Captions, tables and methods sentences for precision-recall, calibration and decision curves."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from mcroc.formatting import NO_VALUE, joined
from mcroc.inference.curves.results import Calibration, ClassCurve, NetBenefit
from mcroc.report.citations import cite
from mcroc.report.items import Cell, TextTable, estimate_cell
from mcroc.results import Provenance, percent

STATISTIC_TITLES = {"in_the_large": "In the large", "slope": "Slope", "intercept": "Intercept"}
STATISTICS_KEY = (
    "Slope and intercept are those of a logistic regression of the outcome on the logit of the probability, and "
    "calibration-in-the-large is its intercept when the slope is held at 1. Perfect calibration has a slope of 1 and "
    "intercepts of 0."
)


def curve_facts(curves: Sequence[ClassCurve], *, has_bands: bool, has_bins: bool = False) -> Iterator[str]:
    """What a reader of these curves, which are of one kind, needs to know."""
    first, records = curves[0], [one.provenance for one in curves]
    over = ["classes"] if any(one.positive is None for one in curves) else []
    over[:0] = dict.fromkeys(name for one in records for name in one.design if name in ("folds", "seeds", "readers"))
    if isinstance(first, Calibration):
        yield "Lines are loess curves" + (f", with the {joined(over)} pooled." if over else ".")
        if has_bins:
            yield f"Points are bins of the probabilities, with {percent(first.confidence_level)} intervals."
    elif isinstance(first, NetBenefit):
        yield "Cases are treated where their probability reaches the threshold."
        yield from ["The folds are pooled."] if "folds" in over else []
        if over := [name for name in over if name != "folds"]:
            yield f"Each curve is the mean over {joined(over)}."
        for words in dict.fromkeys(one.terms["prevalence"].words for one in records if "prevalence" in one.terms):
            yield f"Net benefit is {words}."
    else:
        over = [name for name in over if name != "folds" or any(one.aggregate == "fold_mean" for one in records)]
        yield "Curves are steps" + (f", averaged at equal recall over {joined(over)}." if over else ".")
        yield "The area under them is the average precision (AP)."
    if any(one.positive is None for one in curves):
        yield "Each class is taken against the rest."
    if has_bands:
        yield f"Shading shows pointwise {percent(first.confidence_level)} bands."


def calibration_tables(statistics: pd.DataFrame) -> Iterator[TextTable]:
    """One for each data set in a run's calibration statistics."""
    for dataset, rows in statistics.groupby("dataset", sort=False):
        labels = [name for name in ("subgroup", "model", "class") if name == "model" or rows[name].nunique() > 1]
        body = []
        for key, own in rows.groupby(labels, sort=False):
            numbers = own.set_index("measure").loc[list(STATISTIC_TITLES), ["estimate", "low", "high"]].to_numpy()
            cells = (Cell(NO_VALUE) if math.isnan(one[0]) else estimate_cell(*one) for one in numbers)
            body.append((*(Cell(str(name) or "All") for name in key), *cells))
        whose = "" if "class" in labels else f" of class {rows['class'].iloc[0]}"
        level = percent(rows["confidence_level"].iloc[0])
        caption = f"{dataset}: calibration{whose}, with {level} intervals. {STATISTICS_KEY}"
        header = (*map(str.capitalize, labels), *STATISTIC_TITLES.values())
        yield TextTable("calibration", caption, header, tuple(body), len(labels), is_detail=len(body) > 30)


def curve_methods(records: Sequence[Provenance]) -> Iterator[str]:
    """The sentences of a methods paragraph. A record is that of a curve, or of a calibration statistic."""
    curves = [one for one in records if "profile_likelihood" not in one.terms]
    for one in curves:
        yield f"By {one.quantity.words}{cite(*one.quantity.citations)} we mean {one.definition}."
        if smoother := one.terms.get("loess"):
            yield (
                f"The calibration curve is a local linear regression{cite(*smoother.citations)}, and its band is "
                "widened by the bias that the smoother would have on the fitted logistic line."
            )
        if mix := one.terms.get("prevalence"):
            yield f"Net benefit is given {mix.words}."
    if pooled := list(dict.fromkeys(one.quantity.words for one in curves if one.aggregate == "pooled")):
        yield f"For {joined(pooled)}, the folds are pooled."
    if curves:
        names = joined(list(dict.fromkeys(one.quantity.words for one in curves)))
        yield (
            f"For {names}, pointwise {percent(curves[0].confidence_level or 0)} bands come from a bootstrap that "
            "gives the cases random Gamma weights and adds hypothetical cases, scored once against the model and "
            "once in its favour."
        )
    if lines := [one for one in records if one not in curves]:
        sources = dict.fromkeys(key for one in lines for key in one.quantity.citations)
        yield (
            "The calibration slope and intercept are those of a logistic regression of the outcome on the logit of the "
            f"probability, and calibration-in-the-large is its intercept with the slope held at 1{cite(*sources)}."
        )
        yield (
            f"They have {percent(lines[0].confidence_level or 0)} profile-likelihood intervals, widened where the "
            f"sandwich variance exceeds the model-based one{cite(*lines[0].method[0].citations)}."
        )
