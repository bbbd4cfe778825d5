"""The cut-offs of one marker that best tell ordered stages apart, by the generalised Youden index."""

from typing import Any, Unpack

import numpy as np

from mcroc.compiled import allocating_kernel
from mcroc.decisions.conditions import TIE
from mcroc.decisions.cross_fitting import CrossFitSplits
from mcroc.decisions.diagnostic import sampling_terms
from mcroc.decisions.proportions import BINOMIAL_TERMS, RowSample, case_weight
from mcroc.decisions.thresholds import NEVER, threshold_splits
from mcroc.inference.levels import check_level
from mcroc.results import AGGREGATE_WORDS, Floats, Frame, Integers, SampleResult, Term, frame, percent
from mcroc.scores import Scores, Shared
from mcroc.scores.inputs import takes_one_model
from mcroc.scores.scale import Scale, threshold_text
from mcroc.strategies.measurement import Rng, seed_from
from mcroc.strategies.ordered import marker_cells
from mcroc.volumes.ordered_marker import check_marker, marker_strategy

GENERALISED_YOUDEN = Term("ordered_cutoffs", "cut-offs by the generalised Youden index", ("nakas2010",))
_DRAWN_LEVELS = 200  # of each stage's distribution


class OrderedCutoffs(SampleResult):
    """The K - 1 cut-offs for K stages, and the share of each stage that they call right. Arrays follow `labels`.

    Attributes
    ----------
    cutoffs
        In the marker's units, midway between two observed values. A value at a cut-off goes to the later stage. Where
        it is best never to call a stage, two are equal or one is infinite.
    cutoff_texts, rules
        The cut-offs and each stage's range as they are printed, with enough digits to give `counts` on these rows.
    counts
        The cases, or their weight, by true stage and then by the stage that is called.
    rates, youden
        The shares of each stage that `cutoffs` call right on these rows, and their sum less 1. That index runs from 0
        by chance to K - 1.
    corrected_rates, corrected_youden
        The same less their optimism, which is the mean gap between the rows that choose cut-offs and those that are
        held out. NaN without cross-fitting.
    low, high
        The intervals of the cut-offs' true rates. Each spans those of the rate and of the corrected rate.
    values, cumulative
        For drawing: some of the marker's values, and the share of each stage up to and including them.
    """

    labels: tuple[str, ...]
    cutoffs: Floats
    cutoff_texts: tuple[str, ...]
    rules: tuple[str, ...]
    counts: Floats
    rates: Floats
    corrected_rates: Floats
    low: Floats
    high: Floats
    values: Floats
    cumulative: Floats
    scale: Scale
    confidence_level: float
    method: str

    youden = property(lambda self: float(self.rates.sum() - 1))
    corrected_youden = property(lambda self: float(self.corrected_rates.sum() - 1))

    def describe(self) -> str:
        def corrected(value: float) -> str:
            return "" if np.isnan(value) else f", corrected {value:.4f}"

        stages = (
            f"  {row.stage} at {row.rule}: {row.right:.6g}/{row.n:.6g} = {row.estimate:.4f} "
            f"({row.low:.4f} to {row.high:.4f}){corrected(row.corrected)}"
            for row in self.to_frame().itertuples()
        )
        index = f"Generalised Youden index {self.youden:.4f} of {len(self.cutoffs)}{corrected(self.corrected_youden)}"
        how = f"{percent(self.confidence_level)} intervals; {self.method}"
        return "\n".join([f"{index}{AGGREGATE_WORDS[self.aggregate]} ({how})", *stages])

    def to_frame(self) -> Frame:
        """A row a stage. `cutoff` is that between the stage before and this one."""
        counts = {"right": self.counts.diagonal(), "n": self.counts.sum(axis=1)}
        rates = {"estimate": self.rates, "low": self.low, "high": self.high, "corrected": self.corrected_rates}
        return frame(stage=self.labels, rule=self.rules, cutoff=np.append(np.nan, self.cutoffs), **counts, **rates)


@takes_one_model(check_marker, name="marker")
def ordered_cutoffs(
    data: Scores,
    *,
    order: Any = None,
    cross_fit: bool | int = True,
    confidence_level: float = 0.95,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> OrderedCutoffs:
    """The cut-offs that make the sum of the stages' correct rates largest. Of equally good ones, it takes the latest.

    The search is exact, and takes O(n K) after the sort. Folds are pooled, since one rule must serve them all.

    Parameters
    ----------
    cross_fit
        The number of splits (True is 5) over which optimism is measured, or False for no correction. The rows are
        dealt up to 40 times, and their order changes nothing.
    rng
        The seed or generator that deals the rows into splits. By default the seed is 0.

    Returns
    -------
    OrderedCutoffs
        The `cutoffs`, their `rates` with intervals, the index `youden`, and the figures corrected for optimism.

    References
    ----------
    Nakas, Alonzo and Yiannoutsos (2010). Accuracy and cut-off point selection in three-class classification problems
    using a generalization of the Youden index. Statistics in Medicine.

    Examples
    --------
    >>> best = ordered_cutoffs([1, 1, 1, 2, 2, 2, 2, 3, 3, 3], [1, 2, 2, 2, 3, 3, 5, 4, 6, 7])
    >>> best.cutoffs.tolist(), best.rates.tolist()
    ([2.5, 3.5], [1.0, 0.5, 1.0])
    """
    marker_strategy(data, shared)
    data = data.one_sample()
    sample, marker = RowSample(data, check_level(confidence_level)), SortedMarker(data)
    cutoffs, splits = marker.best_cutoffs(sample.weights), threshold_splits(data, cross_fit, seed_from(rng))
    called, n_stages = marker.stages(cutoffs)[marker.cell_of_row], len(data.labels)
    shares = [sample.proportion(called == stage, data.codes == stage) for stage in range(n_stages)]
    rates = np.array([share.value for share in shares])
    corrected = np.clip(rates - _optimism(marker, sample.weights, splits), 0, 1)
    both = np.array(
        [
            [sample.rate(share._replace(value=float(value)))[1:3] for value in (share.value, other)]
            for share, other in zip(shares, corrected, strict=True)
        ]
    )
    counts = np.bincount(data.codes * np.int64(n_stages) + called, sample.weights, n_stages**2)
    cumulative, texts = marker.cumulative(), tuple(_text(one, marker.values, data.scale) for one in cutoffs.tolist())
    drawn = np.unique(np.concatenate([_spaced(own) for own in cumulative.T]))
    return OrderedCutoffs(
        labels=data.labels,
        cutoffs=data.scale.oriented(np.where(np.isnan(cutoffs), np.inf, cutoffs)),
        cutoff_texts=texts,
        rules=_rules(cutoffs, texts, data.scale),
        counts=counts.reshape(n_stages, n_stages) * case_weight(data),
        rates=rates,
        corrected_rates=corrected if splits.cross_fitted else np.full(n_stages, np.nan),
        low=both.min(axis=(1, 2)),
        high=both.max(axis=(1, 2)),
        values=data.scale.oriented(marker.values[drawn]),
        cumulative=cumulative[drawn],
        scale=data.scale,
        confidence_level=sample.level,
        method=", ".join(term.words for term in (BINOMIAL_TERMS["wilson"], *sampling_terms(sample)))
        + f"; {splits.words}",
        aggregate=data.aggregate,
        notes=data.notes,
    )


class SortedMarker:
    """A marker, sorted once. A level is one of its distinct `values`, and a cell is one stage's rows at one level."""

    def __init__(self, data: Scores) -> None:
        self.data, self.n_stages = data, len(data.labels)
        cells = marker_cells(data.values[:, 0].astype(np.float64), data.codes, self.n_stages)
        self.values, self.levels, self.codes, self.cell_of_row = cells

    def masses(self, weights: Floats) -> Floats:
        """Each cell's share of its stage."""
        sums = np.bincount(self.cell_of_row, weights)
        return sums / np.bincount(self.codes, sums)[self.codes]

    def cumulative(self) -> Floats:
        """[level, stage]: the share of the stage at or below the level."""
        shares = np.zeros((len(self.values), self.n_stages))
        shares[self.levels, self.codes] = np.bincount(self.cell_of_row, self.data.row_shares)
        return (sums := shares.cumsum(axis=0)) / sums[-1]

    def best_cutoffs(self, weights: Floats) -> Floats:
        """Those of the rows that have weight, oriented. `NEVER` sorts after every value."""
        seen = np.flatnonzero(masses := self.masses(weights))
        levels = self.levels[seen]
        cuts = _best_cuts(levels, self.codes[seen], masses[seen], self.n_stages, TIE)
        below, above = (self.values[levels[np.clip(at, 0, len(seen) - 1)]] for at in (cuts - 1, cuts))
        with np.errstate(invalid="ignore"):
            middle = above / 2 + below / 2
        inner = np.where(middle > below, middle, above)  # as in `thresholds.cutoffs`
        return np.where(cuts == 0, -np.inf, np.where(cuts == len(seen), NEVER, inner))

    def stages(self, cutoffs: Floats) -> Integers:
        """The stage that each cell is called."""
        firsts = np.searchsorted(self.levels, np.searchsorted(self.values, cutoffs))
        return np.repeat(np.arange(self.n_stages), np.diff(firsts, prepend=0, append=len(self.levels)))


@allocating_kernel
def _best_cuts(levels: Integers, codes: Integers, masses: Floats, n_stages: int, tie: float) -> Integers:
    """How many cells lie before each cut. `best[k]` is the most that those so far earn if the next is called k."""
    best, cuts = np.zeros(n_stages), np.zeros((n_stages, n_stages - 1), np.int64)
    for cell in range(len(levels)):
        best[codes[cell]] += masses[cell]
        if cell + 1 == len(levels) or levels[cell + 1] != levels[cell]:
            for stage in range(1, n_stages):
                if best[stage - 1] >= best[stage] - tie:
                    best[stage], cuts[stage, stage - 1] = max(best[stage - 1], best[stage]), cell + 1
                    for earlier in range(stage - 1):
                        cuts[stage, earlier] = cuts[stage - 1, earlier]
    return cuts[-1]


def _optimism(marker: SortedMarker, weights: Floats, splits: CrossFitSplits) -> Floats:
    """By stage, the rate on the rows that choose the cut-offs, less that on the rows that are held out."""
    gaps, shares = np.zeros(marker.n_stages), marker.data.row_shares
    for choosing, scoring in splits if splits.cross_fitted else ():
        is_right = marker.stages(marker.best_cutoffs(weights * choosing)) == marker.codes
        masses = marker.masses(weights * choosing) / splits.count - np.bincount(marker.cell_of_row, shares * scoring)
        gaps += np.bincount(marker.codes, masses * is_right)
    return gaps / splits.n_shuffles


def _spaced(cumulative: Floats) -> Integers:
    """The levels at which a stage first has any rows, and at which it reaches evenly spaced shares."""
    return np.searchsorted(cumulative, np.maximum(np.linspace(0, 1, _DRAWN_LEVELS), np.finfo(float).tiny))


def _text(cutoff: float, values: Floats, scale: Scale) -> str:
    """Six digits, or as many more as it takes to part the values as the cut-off does."""
    texts = (threshold_text(scale.oriented(cutoff), digits) for digits in range(6, 18))
    return next(one for one in texts if np.ptp(np.searchsorted(values, [cutoff, scale.oriented(float(one))])) == 0)


def _rules(cutoffs: Floats, texts: tuple[str, ...], scale: Scale) -> tuple[str, ...]:
    """Such as "1.5 ≤ marker < 3.5"."""
    ends, words = [-np.inf, *cutoffs, NEVER], ["", *texts, ""]
    from_start, before_end, start_first = "≥<≤" if scale.direction == "higher" else "≤>≥"

    def rule(stage: int) -> str:
        (start, end), (first, last) = ends[stage : stage + 2], words[stage : stage + 2]
        if start == end or np.isnan(start):
            return "never"
        if np.isnan(end):
            return "always" if start == -np.inf else f"marker {from_start} {first}"
        return ("" if start == -np.inf else f"{first} {start_first} ") + f"marker {before_end} {last}"

    return tuple(map(rule, range(len(cutoffs) + 1)))
