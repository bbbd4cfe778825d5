"""The mean of several curves: vertically, or threshold by threshold (Fawcett 2006)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from mcroc.binary import polyline
from mcroc.binary.curve import BaseCurve, Curve, check_rates, check_thresholds
from mcroc.binary.curve_stack import CurveStack, first_of
from mcroc.binary.ordering import ascending
from mcroc.compiled import helper, kernel, thread_map
from mcroc.errors import InputError, check_choice
from mcroc.results import Floats, Frame, Integers, frame
from mcroc.scores.arrays import as_numbers, as_vector
from mcroc.scores.scale import HIGHER, Scale

Averaging = Literal["vertical", "threshold"]

_POINTS_AT_A_TIME = 250_000


class MeanCurve(BaseCurve, kw_only=False):
    """An exact average of several ROC curves.

    The area of a vertical average is the mean AUC. That of a threshold average is not.

    Attributes
    ----------
    fpr, tpr
        The points of the average.
    method
        "vertical" or "threshold".
    members
        Each curve with its share of the average.
    thresholds
        Those of the points of a threshold average; None for a vertical one.
    sources
        For each member, the number of the seed, fold or earlier average that it came in. None if each stands alone.
    """

    method: Averaging
    members: Sequence[tuple[Curve, float]]
    thresholds: Floats | None = None
    name: str = ""
    scale: Scale = HIGHER
    sources: Integers | None = None

    @property
    def n_curves(self) -> int:
        """The number of curves that `spread` is taken over."""
        return len(self.members if self.sources is None else np.unique(self.sources))

    def spread(self, at: ArrayLike) -> Frame:
        """The mean and standard deviation of the averaged curves at some FPRs, or thresholds. It is no confidence band.

        An average that was averaged again counts as one curve, as does the mean curve of a seed, a reader or a fold.
        """
        if self.method == "vertical":
            fpr = np.atleast_1d(check_rates(at, "at"))
            return frame({"fpr": fpr, **self._moments("tpr", [curve.tpr_at(fpr) for curve, _ in self.members])})
        thresholds = check_thresholds(at)
        points = [(curve, curve.points_at(thresholds)) for curve, _ in self.members]
        across = self._moments("fpr", [curve.fpr[point] for curve, point in points])
        up = self._moments("tpr", [curve.tpr[point] for curve, point in points])
        return frame(threshold=thresholds, **across, **up)

    def _moments(self, rate: str, values: list[Floats]) -> dict[str, Floats]:
        shares, rates = np.array([share for _, share in self.members]), np.array(values)
        if self.sources is not None:
            by_source = (np.unique(self.sources)[:, np.newaxis] == self.sources) * shares
            shares = by_source.sum(axis=1)
            rates = by_source @ rates / shares[:, np.newaxis]
        if len(shares) < 2:
            raise InputError("A spread needs at least two curves.")
        mean = shares @ rates
        return {rate: mean, f"{rate}_sd": np.sqrt(shares @ (rates - mean) ** 2 / (1 - shares @ shares))}

    def describe(self) -> str:
        subject = f"{self.name}: " if self.name else ""
        return f"{subject}{self.method} average of {self.n_curves:,} curves, area {self.auc:.4f}"


def average(
    curves: Iterable[BaseCurve] | Mapping[object, BaseCurve],
    method: Averaging = "vertical",
    *,
    weights: ArrayLike | None = None,
) -> MeanCurve:
    """The exact average of several ROC curves, with no grid.

    Parameters
    ----------
    curves
        A list or a dict of curves, from `roc` or `evaluate(...).curves`. An average counts as one curve.
    method
        "vertical" takes the mean TPR at every FPR, so its area is the mean AUC. "threshold" takes the mean
        of both rates at every threshold, which makes sense when the scores share a scale.
    weights
        One for each curve. By default they count alike.

    Returns
    -------
    MeanCurve
        The average, with its area `auc` and the `spread` of the curves that were given.

    References
    ----------
    Fawcett (2006). An introduction to ROC analysis. Pattern Recognition Letters 27(8), 861-874.

    Examples
    --------
    >>> from mcroc import roc
    >>> curves = [roc([1, 0, 1, 0], [4, 3, 2, 1]), roc([1, 1, 0], [3, 2, 1])]
    >>> average(curves)
    vertical average of 2 curves, area 0.8750
    """
    given = list(curves.values() if isinstance(curves, Mapping) else curves if isinstance(curves, Iterable) else ())
    if not given or not all(isinstance(curve, Curve | MeanCurve) for curve in given):
        raise InputError("average takes a list of one or more curves, from mcroc.roc or mcroc.evaluate(...).curves.")
    shares = np.ones(len(given)) if weights is None else as_vector(weights, "weights")
    shares = as_numbers(shares, "weights").astype(np.float64)
    if len(shares) != len(given) or not (shares.min() >= 0 and 0 < shares.max() < np.inf):
        raise InputError(f"weights must be {len(given)} finite numbers of at least 0, not all 0, but is {weights!r}.")
    members = [
        (source, CurveStack.of_curve(member, share * inner))  # type: ignore[arg-type]
        for source, (curve, share) in enumerate(zip(given, shares, strict=True))
        for member, inner in (curve.members if isinstance(curve, MeanCurve) else [(curve, 1.0)])
        if share * inner > 0
    ]
    sources, stacks = zip(*members, strict=True)
    return mean_curve(CurveStack.joined(stacks, sum(len(one.tp) for one in stacks)), method, sources=np.array(sources))


def mean_curve(members: CurveStack, method: Averaging, name: str = "", sources: Integers | None = None) -> MeanCurve:
    check_choice("averaging", method, get_args(Averaging))
    if method == "vertical":
        fpr, tpr = _vertical_mean(members)
        return MeanCurve(fpr, tpr, method, members, None, name, sources=sources)
    scale = members.scales[0]
    if any(other.direction != scale.direction for other in members.scales):
        raise InputError("Curves of opposite directions share no thresholds. Average them vertically.")
    fpr, tpr, thresholds = _threshold_mean(members)
    return MeanCurve(fpr, tpr, method, members, scale.oriented(thresholds), name, scale, sources)


def _vertical_mean(members: CurveStack) -> tuple[Floats, Floats]:
    """Add two by two: each vertex is touched log(curves) times, and no slope is ever summed."""
    corners = members.only(*polyline.corners(members.fp, members.tp, members.starts))
    (x, y), starts = corners.rates, corners.starts
    y *= corners.by_point(corners.shares)
    while len(starts) > 2:
        sum_x, sum_y, sum_starts = np.empty(len(x)), np.empty(len(x)), np.zeros(len(starts) // 2 + 1, np.int64)
        size = _add_neighbours(x, y, starts, sum_x, sum_y, sum_starts)
        if len(starts) % 2 == 0:  # an odd one out stays as it is
            sum_starts[-1] = end = size + starts[-1] - starts[-2]
            sum_x[size:end], sum_y[size:end], size = x[starts[-2] :], y[starts[-2] :], end
        kept, starts = polyline.corners(sum_x[:size], sum_y[:size], sum_starts)
        x, y = sum_x[kept], sum_y[kept]
    return x, np.maximum.accumulate(y) / y.max()


@kernel
def _add_neighbours(x: Floats, y: Floats, starts: Integers, sum_x: Floats, sum_y: Floats, sum_starts: Integers) -> int:
    """Curve 0 plus curve 1, curve 2 plus curve 3, and so on. Returns how many vertices the sums have."""
    size = 0
    for pair in range((len(starts) - 1) // 2):
        first, middle, stop = starts[2 * pair], starts[2 * pair + 1], starts[2 * pair + 2]
        second = middle
        while first < middle:  # both curves end at 1, so they run out together
            at = min(x[first], x[second])
            first_bottom, first_top, first = _step_at(x, y, first, middle, at)
            second_bottom, second_top, second = _step_at(x, y, second, stop, at)
            sum_x[size], sum_y[size] = at, first_bottom + second_bottom
            size += sum_y[size] < first_top + second_top
            sum_x[size], sum_y[size] = at, first_top + second_top
            size += 1
        sum_starts[pair + 1] = size
    return size


@helper
def _step_at(x: Floats, y: Floats, vertex: int, stop: int, at: float) -> tuple[float, float, int]:
    """A curve's lowest and highest point at `at`, and its first vertex beyond. `vertex` is the first not before."""
    if x[vertex] > at:
        along = (at - x[vertex - 1]) / (x[vertex] - x[vertex - 1])
        height = y[vertex - 1] + (y[vertex] - y[vertex - 1]) * along
        return height, height, vertex
    bottom = y[vertex]
    while vertex < stop and x[vertex] == at:
        vertex += 1
    return bottom, y[vertex - 1], vertex


def _threshold_mean(members: CurveStack) -> tuple[Floats, Floats, Floats]:
    """A range of thresholds at a time, so that what is sorted stays in the cache."""
    lasts, ranges = members.starts[1:] - 1, _threshold_ranges(members)
    table: list[Floats] = [np.empty(len(members.tp)) for _ in range(3)]
    fpr, tpr, thresholds = table
    # Scaled so that curves of one size add whole numbers, and their rates are exact.
    across, up = ((scales := members.shares / counts[lasts]) / scales.max() for counts in (members.fp, members.tp))

    def fill(number: int) -> slice:
        """The rises within one range, at the place that it would have if no thresholds tied."""
        firsts, stops = ranges[number : number + 2]
        sizes, place = stops - firsts, 1 + (firsts - ranges[0]).sum()
        after = np.repeat(stops - sizes.cumsum(), sizes) + np.arange(sizes.sum())  # the point at the end of each step
        order, rising = ascending(-members.thresholds[after])
        ends = np.flatnonzero(np.append(rising[1:] != rising[:-1], len(rising) > 0))
        own = slice(place, place + len(ends))
        thresholds[own] = -rising[ends]
        for mean, counts, by_curve in ((fpr, members.fp, across), (tpr, members.tp, up)):
            steps = (counts[after] - counts[after - 1]) * np.repeat(by_curve, sizes)
            mean[own] = steps[order].cumsum()[ends]
        return own

    size, fpr[0], tpr[0], thresholds[0] = 1, 0.0, 0.0, np.inf
    for filled in thread_map(fill, range(len(ranges) - 1), work=len(fpr)):
        own = slice(size, size := size + filled.stop - filled.start)
        thresholds[own], fpr[own], tpr[own] = thresholds[filled], *(x[own.start - 1] + x[filled] for x in (fpr, tpr))
    fpr, tpr, thresholds = (first_of(column, size) for column in table)
    return np.divide(fpr, fpr[-1], out=fpr), np.divide(tpr, tpr[-1], out=tpr), thresholds


def _threshold_ranges(members: CurveStack) -> Integers:
    """For each of some falling levels, each curve's first step below it; the first row has all steps after it."""
    firsts, stops, stride = members.starts[:-1] + 1, members.starts[1:], _POINTS_AT_A_TIME // 100
    levels = np.sort(members.thresholds[1::stride])[-100::-100] if stops[-1] > _POINTS_AT_A_TIME else ()
    if not len(levels):
        return np.array([firsts, stops])
    below = [
        members.thresholds[first:stop][::-1].searchsorted(levels) for first, stop in zip(firsts, stops, strict=True)
    ]
    return np.vstack([firsts, stops - np.transpose(below), stops])
