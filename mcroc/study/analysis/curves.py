"""Mean curves and their bands, at a cost that stays bounded however large the data."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from mcroc.binary import polyline
from mcroc.binary.averaging import Averaging, MeanCurve
from mcroc.binary.partial import WHOLE
from mcroc.binary.sweep import Sweep
from mcroc.errors import InputError
from mcroc.inference.band_results import Band, ThresholdBand
from mcroc.inference.bands import GRID, BandOptions, band_of
from mcroc.inference.bootstrap import entry_count
from mcroc.inference.phantom import check_size
from mcroc.strategies import Strategy
from mcroc.strategies.measurement import seed_from
from mcroc.strategies.tally import Tally
from mcroc.study.analysis.wording import in_plain_words
from mcroc.study.settings import Settings

MOST_ROWS = 200_000  # a band of more rows is drawn from a random subset
MOST_CURVES = 50_000
_FEWEST_IN_A_SUBSET = 75  # rows of a class in a fold: what a band asks for, and a margin for chance
_MOST_BAND_ENTRIES = 12_000_000  # rows times the curves that each is in: about 1 GB
_MOST_BAND_WORK = 1e11  # about half a minute
_MOST_VERTICES = 4_000_000  # over all the curves of one average
_MOST_KEPT_ENTRIES = 2_500_000  # about 120 MB
_DRAWN_VERTICES = 1_000
_POINTWISE_DRAWS = 1_000  # enough for the eye; a simultaneous band takes as many as it needs


@dataclass(frozen=True, eq=False)
class Trace:
    """A mean curve, thinned for drawing. `auc` is the exact mean AUC of the curves that it averages."""

    curve: MeanCurve
    auc: float
    band: Band | ThresholdBand | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class _SortedOnce(Tally):
    _sweeps: dict[int, list[tuple[int, Sweep]]] = field(default_factory=dict)

    def sweeps(self, problem: int) -> Iterator[tuple[int, Sweep]]:
        if problem not in self._sweeps:
            self._sweeps[problem] = list(super().sweeps(problem))
        return iter(self._sweeps[problem])


def sorted_once(tally: Tally) -> Tally:
    """Each averaging, and each one's band, passes over the same sorted rows: keep them, where they fit."""
    if entry_count(tally) > _MOST_KEPT_ENTRIES or len(tally.plan) * len(tally.data.design.folds) > MOST_CURVES:
        return tally
    return _SortedOnce(tally.plan, tally.data, tally.for_influence)


def band_options(settings: Settings) -> BandOptions | None:
    if settings.curves.band == "none":
        return None
    return BandOptions(
        kind=settings.curves.band,
        confidence_level=settings.confidence_level,
        n_resamples=settings.curves.n_resamples or (_POINTWISE_DRAWS if settings.curves.band == "pointwise" else None),
        seed=seed_from(settings.seed),
        most_rows=MOST_ROWS,
    )


def check_affordable(tally: Tally, options: BandOptions) -> None:
    """Refuse a band that would hold up a whole report."""
    data, entries = tally.data, entry_count(tally)
    share = min(1, MOST_ROWS / len(data.codes))
    # A band takes every row where a subset would split groups or starve a class.
    is_starved = share * np.bincount(data.codes).min() < _FEWEST_IN_A_SUBSET * len(data.design.folds)
    kept = entries if data.design.grouped or is_starved else entries * share
    work = check_size(tally, len(GRID), 1) - entries + kept
    if kept > _MOST_BAND_ENTRIES or work * options.resamples > _MOST_BAND_WORK:
        raise InputError("It is too large for a report, at this many classes and rows; mcroc.band can make it.")


def trace_of(strategy: Strategy, tally: Tally, averaging: Averaging, options: BandOptions | None) -> Trace:
    """With a band where one is asked for and can be had. Raises `InputError` where there is no curve either."""
    n_curves = len(tally.plan) * len(tally.data.design.folds)
    if n_curves > MOST_CURVES:
        raise InputError(f"Its mean is over {n_curves:,} curves, and a report averages at most {MOST_CURVES:,}.")
    notes: tuple[str, ...] = ()
    if options is not None:
        try:
            check_affordable(tally, options)
            band = band_of(strategy, tally, averaging, options)
        except InputError as error:
            notes = (f"There is no band. {in_plain_words(error)}",)
        else:
            curve = _for_drawing(band.curve)
            return Trace(curve, band.auc, replace(band, curve=curve), band.notes[len(tally.data.notes + tally.notes) :])
    curve = tally.mean_curve(averaging, most_points=min(MOST_ROWS, _MOST_VERTICES // n_curves))
    whole = tally if tally.plan.window == WHOLE else Tally(replace(tally.plan, window=WHOLE), tally.data)
    return Trace(_for_drawing(curve), whole.value, None, notes)


def _for_drawing(curve: MeanCurve) -> MeanCurve:
    """Few vertices, and none of the members, which are as large as the data."""
    kept = polyline.spaced(curve.fpr, curve.tpr, _DRAWN_VERTICES)
    if len(kept) < len(curve.fpr):  # evenly spaced vertices would leave a log axis almost bare
        kept = np.union1d(kept, np.searchsorted(curve.fpr, np.geomspace(1e-5, 0.1, 200)))
    thresholds = None if curve.thresholds is None else curve.thresholds[kept]
    return MeanCurve(curve.fpr[kept], curve.tpr[kept], curve.method, (), thresholds, curve.name)
