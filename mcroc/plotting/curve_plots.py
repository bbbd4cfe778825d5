"""Figures of results that live in ROC space."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mcroc.binary.averaging import MeanCurve
from mcroc.binary.binormal import Binormal
from mcroc.binary.confusion import Confusion
from mcroc.binary.curve import BaseCurve, Curve
from mcroc.binary.partial import PartialArea
from mcroc.errors import InputError, check_choice, listing
from mcroc.formatting import band_words, distinct, labelled, number, with_ends
from mcroc.inference.bands.operating_rates import RateIntervals
from mcroc.inference.bands.results import Band, DifferenceBand, ThresholdBand
from mcroc.plotting.registry import Panel, by_element, draws
from mcroc.plotting.roc_space import (
    StyledCurve,
    View,
    curve_points,
    curves_on,
    draw_guide,
    draw_lines,
    draw_roc,
    frame_corner,
    mark_window,
)
from mcroc.plotting.style import MUTED, ModelStyle, Styles
from mcroc.results import by_model, percent

MOST_VERTICES = 20_000
SQUARE = (4.2, 4.2)
_LEGEND_BESIDE_INSET = 3


@draws(BaseCurve, Confusion, Band, ThresholdBand, overlay=True, size=SQUARE)
def paint_curves(
    results: Mapping[str, Any],
    ax: Axes,
    styles: Styles,
    *,
    view: View = "auto",
    bands: Collection[str] | bool = True,
    values: bool = True,
    intervals: Any = None,
    replicates: bool = False,
    rectangles: bool = False,
) -> Panel:
    """`bands` names the models whose bands are drawn. `rectangles` take the place of a threshold average's."""
    if not rectangles:
        results = {name: one.continuous if isinstance(one, ThresholdBand) else one for name, one in results.items()}
    elif not any(isinstance(one, ThresholdBand) for one in results.values()):
        raise InputError('rectangles=True needs a band that was made with averaging="threshold".')
    chosen = (
        (list(results) if bands else []) if isinstance(bands, bool) else [bands] if isinstance(bands, str) else bands
    )
    for name in chosen:
        check_choice("model", name, results)
    partials = {name: getattr(result, "partial", None) for name, result in results.items()}
    title = distinct(_title(result, name in chosen) for name, result in results.items())
    words = area_words(results, partials, intervals)
    banded = {name: result for name, result in results.items() if isinstance(result, Band | ThresholdBand)}
    thin = {name: band.replicates for name, band in banded.items() if replicates}
    title += thin_words(banded.values(), thin) if replicates else ""
    return draw_curves(ax, results, partials, styles, view, title, words, values=values, bands=chosen, replicates=thin)


def draw_curves(
    ax: Axes,
    results: Mapping[str, Any],
    partials: Mapping[str, Any],
    styles: Styles,
    view: View,
    title: str,
    words: Mapping[str, str],
    *,
    values: bool = True,
    bands: Collection[str] = (),
    replicates: Mapping[str, Mapping[Any, Any]] | None = None,
) -> Panel:
    """Where a curve stands for a `PartialArea`, dotted lines mark its range. `words` are for the legend."""
    lines, numbers = {}, {}
    for name, result in results.items():
        points, marked = _vertices(result.curve if isinstance(result, Band | ThresholdBand) else result)
        band = result if isinstance(result, Band | ThresholdBand) and name in bands else None
        thin = {one: curve_points(own, MOST_VERTICES) for one, own in (replicates or {}).get(name, {}).items()}
        lines[name] = StyledCurve(points, styles[name], band, marked, list(thin.values()))
        tables = {"curve": points} | ({} if band is None else {"band": band.to_frame()})
        if thin:
            tables["replicate"] = pd.concat([own.assign(replicate=one) for one, own in thin.items()])
        numbers[name] = by_element(**tables)
    n_curves = len(curves_on(ax)) + len(lines)
    has_room = n_curves <= _LEGEND_BESIDE_INSET
    bottom = 0.14 + 0.06 * n_curves if has_room else 0.09
    has_inset = draw_roc(ax, lines, view, inset_bottom=bottom, chance=styles.chance, labels=styles.rate_labels)
    for window in dict.fromkeys(partial.window for partial in partials.values() if partial):
        mark_window(ax, window)
    ax.set_box_aspect(1)
    labels = [labelled(styles.shown(name), words[name]) if values else styles.shown(name) for name in results]
    legend = {label: line for label, line in zip(labels, list(curves_on(ax))[-len(lines) :], strict=True) if label}
    is_free = all(np.interp(0.3, line.curve.fpr, line.curve.tpr) >= 0.25 for line in curves_on(ax).values())
    is_free &= has_room or not has_inset
    return Panel(title, legend, by_model(numbers), free_corner="lower right" if is_free else None, values=words)


def thin_words(results: Iterable[Any], curves: Mapping[str, Any]) -> str:
    """For a title, what the thin `curves` are."""
    if not any(curves.values()):
        raise InputError("replicates=True needs a band or an evaluation that was made with seeds= or readers=.")
    kinds = (kind for one in results for kind in one.provenance.design if kind in ("seeds", "readers"))
    return f"; thin curves: the single {distinct(kinds, ' or ')}"


def quantity_of(result: Any) -> str:
    """Such as "Hand-Till M, mean over seeds"."""
    return f"{result.title}{result.provenance.aggregate_words}"


def curve_title(what: str, results: Iterable[Any]) -> str:
    """Such as "ROC curve for Hand-Till M". The plain curve of two classes needs no quantity."""
    records = [one.provenance for one in results]
    if all(record.quantity.key == "auc" for record in records):
        return distinct(what + record.aggregate_words for record in records)
    return f"{what} for {distinct(record.heading for record in records)}"


def area_words(results: Mapping[str, Any], partials: Mapping[str, Any], intervals: Any = None) -> dict[str, str]:
    """Each curve's number in words. `intervals` is one for a lone curve, or a dict of them by name."""
    if intervals is not None and not isinstance(intervals, Mapping):
        if len(results) > 1:
            raise InputError(f"For several curves, intervals must be a dict with their names: {listing(results)}.")
        intervals = dict.fromkeys(results, intervals)
    given, words = {str(name): one for name, one in (intervals or {}).items()}, {}
    for name in given:
        check_choice("model", name, results)
    for name, result in results.items():
        what, value = _area(result, partials[name])
        if name in given:
            words[name] = f"{what} {_with_interval(value, given[name])}"
        elif isinstance(result, Confusion):
            words[name] = f"TPR {result.tpr:.3f}, FPR {result.fpr:.3f}"
        else:
            words[name] = f"{what} {number(value)}"
    return words


def _with_interval(value: float, interval: Any) -> str:
    if not all(hasattr(interval, part) for part in ("estimate", "low", "high")):
        raise InputError(f"intervals must hold results of mcroc.interval, not a {type(interval).__name__}.")
    if not abs(interval.estimate - value) < 5e-4:  # it would show; a long curve's area is that of its thinned copy
        raise InputError(
            f"An interval is about {number(interval.estimate)}, but its curve's area is {number(value)}. "
            "Make both from the same scores, strategy and folds."
        )
    estimate, low, high = with_ends(interval.estimate, interval.low, interval.high)
    return f"{estimate} [{low}, {high}]"


@draws(DifferenceBand, overlay=True, size=(4.6, 3.4), aspect=0.6)
def paint_differences(results: Mapping[str, DifferenceBand], ax: Axes, styles: Styles) -> Panel:
    lines = {name: draw_difference(ax, band, styles[name]) for name, band in results.items()}
    ax.set(xlabel=styles.rate_labels[0], ylabel=f"Difference in {styles.rate_labels[1].lower()}")
    title = distinct(
        f"Difference of {difference_words(one)} for {quantity_of(one)}; {band_words(one)}" for one in results.values()
    )
    legend = {styles.shown(name): line for name, line in lines.items() if styles.shown(name)}
    return Panel(title, legend)


def is_of_averages(band: DifferenceBand) -> bool:
    """One test set of two classes has nothing to average."""
    return band.provenance.quantity.key != "auc" or bool(band.provenance.aggregate_words)


def difference_words(band: DifferenceBand) -> str:
    """What is subtracted, such as "threshold averages"."""
    return f"{band.averaging} averages" if is_of_averages(band) else "curves"


def frame_difference(ax: Axes, band: DifferenceBand) -> bool:
    """Let the band run off the scale at the lowest FPRs, where it would flatten all the rest. Says if it does."""
    shown = np.concatenate([[0], band.difference, band.low[band.fpr >= 0.05], band.high[band.fpr >= 0.05]])
    margin = 0.25 * np.ptp(shown) or 0.01
    low, high = ax.set_ylim(max(shown.min() - margin, -1.02), min(shown.max() + margin, 1.02))
    return bool(band.low.min() < low or band.high.max() > high)


def draw_difference(ax: Axes, band: DifferenceBand, style: ModelStyle, *, is_shaded: bool = True) -> Line2D:
    draw_guide(ax, [0, 1], [0, 0], label="_no difference").set_color(MUTED)
    if is_shaded:
        ax.fill_between(band.fpr, band.low, band.high, color=style.color, alpha=0.2, linewidth=0)
    (line,) = ax.plot(band.fpr, band.difference, **style.line)
    ax.set(xlim=(-0.02, 1.02), xlabel="False positive rate", ylabel="Difference in true positive rate")
    return line


@draws(RateIntervals, overlay=True, size=SQUARE)
def paint_rates(results: Mapping[str, RateIntervals], ax: Axes, styles: Styles) -> Panel:
    draw_lines(ax, [], chance=styles.chance)
    for name, result in results.items():
        at, estimate, low, high = (values.ravel() for values in (result.at, result.estimate, result.low, result.high))
        if result.rate == "sensitivity":
            ax.errorbar(1 - at, estimate, yerr=[estimate - low, high - estimate], **styles[name].point)
        else:
            ax.errorbar(1 - estimate, at, xerr=[high - estimate, estimate - low], **styles[name].point)
    frame_corner(ax, 1.0)
    both = "False positive rate (1 − specificity)", "True positive rate (sensitivity)"
    across, up = both if styles.wording == "rates" else styles.rate_labels
    ax.set(xlabel=across, ylabel=up, box_aspect=1)
    title = distinct(
        f"{one.rate.capitalize()} on the {one.provenance.curve_heading}; {percent(one.confidence_level)} intervals"
        for one in results.values()
    )
    legend = {styles.shown(name): styles[name].handle(line=False) for name in results if styles.shown(name)}
    return Panel(title, legend, free_corner="lower right")


def _vertices(curve: BaseCurve | Confusion) -> tuple[pd.DataFrame, tuple[int, ...] | None]:
    """Those to draw, and those of them that must be marked."""
    if isinstance(curve, Confusion):
        return pd.DataFrame({"fpr": [0, curve.fpr, 1], "tpr": [0, curve.tpr, 1]}), (1,)
    points = curve_points(curve, MOST_VERTICES)
    return points, tuple(range(len(points))) if isinstance(curve, Curve) and curve.is_hull else None


def _title(result: Any, has_band: bool) -> str:
    match result:
        case Band() | ThresholdBand():
            is_average = len(result.curve.members) > 1
            what = f"{result.averaging.capitalize()} average" if is_average else "ROC curve"
            band = f", with {band_words(result)}" if has_band else ""
            return curve_title(what, [result]) + band
        case MeanCurve():
            return f"{result.method.capitalize()} average of {result.name or f'{len(result.members):,} curves'}"
        case Binormal():
            return "Binormal fit"
        case Curve():
            return result.title
        case Confusion():
            return "Operating point"
    return "ROC curve"


def _area(result: Any, partial: PartialArea | None) -> tuple[str, float]:
    if partial:
        return "partial AUC", partial.value
    if isinstance(result, Confusion):
        return "AUC", (1 + result.tpr - result.fpr) / 2
    if isinstance(result, Band | ThresholdBand) and result.averaging == "threshold" and len(result.curve.members) > 1:
        return "mean AUC", result.auc
    return "area" if isinstance(result, MeanCurve) and result.method == "threshold" else "AUC", result.auc
