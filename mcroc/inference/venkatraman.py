"""Venkatraman's permutation tests that two ROC curves are the same everywhere, and not only in their areas.

Both papers' statistic E, the summed gap between two error rates over all cut-offs, is a multiple of the area between
the curves. So one kernel finds that area, in one pass over rows that are sorted once.
"""

from typing import Any, NamedTuple, Unpack

import numpy as np
from numpy.typing import NDArray

from mcroc.compiled import allocating_kernel, helper, thread_map
from mcroc.errors import InputError, listing
from mcroc.inference.bootstrap import MAX_RESAMPLES
from mcroc.inference.direction import require_directions
from mcroc.inference.levels import check_resamples
from mcroc.results import Floats, Integers, Result
from mcroc.scores import Scores, Shared
from mcroc.scores.inputs import takes_two_models
from mcroc.scores.samples import check_two_classes
from mcroc.strategies.evaluation import Evaluation
from mcroc.strategies.measurement import Rng, seed_from

DEFAULT_PERMUTATIONS = 1999
_DRAWS_IN_A_BATCH = 2**20

Flags = NDArray[np.bool_]


class CurveComparison(Result):
    """A test that two ROC curves are the same.

    Attributes
    ----------
    area
        The area between the curves, whichever is on top. Unless they cross, it is the gap between their AUCs.
    statistic
        Venkatraman's E, on its paper's scale: `area` times 2 n₊ n₋ if paired, and otherwise times 2 κ (1 - κ), where κ
        is the share of positives in both samples together.
    p_value
        The share of permutations, with the observed one among them, whose area is at least as large.
    """

    area: float
    statistic: float
    p_value: float
    n_resamples: int
    method: str
    notes: tuple[str, ...]

    _columns = ("area", "statistic", "p_value", "n_resamples", "method")

    def describe(self) -> str:
        return (
            f"Area between the ROC curves = {self.area:.4g}, E = {self.statistic:.6g}, p = {self.p_value:.4g} "
            f"({self.method}; {self.n_resamples:,} permutations)"
        )


@takes_two_models(check_two_classes)
def compare_curves(
    a: Scores, b: Scores, *, n_resamples: int = DEFAULT_PERMUTATIONS, rng: Rng = None, **shared: Unpack[Shared]
) -> CurveComparison:
    """Venkatraman's paired test that two ROC curves are the same. It also finds curves that cross and have equal AUCs.

    Each permutation exchanges the two ranks of some cases, or with `groups` of whole groups. A curve runs straight
    through tied scores, which keep their midrank, so the order of the rows does not change the area. A tie that an
    exchange makes is broken at random.
    Weights, folds, seeds and readers are refused. Time is O(n) for each permutation.

    Parameters
    ----------
    n_resamples
        The number of permutations. The smallest p-value is 1 / (`n_resamples` + 1).
    rng
        A seed or a NumPy generator. By default the seed is 0.

    Returns
    -------
    CurveComparison
        The `area` between the curves, and the `p_value`.

    References
    ----------
    Venkatraman and Begg (1996). A distribution-free procedure for comparing receiver operating characteristic curves
    from a paired experiment. Biometrika.

    Examples
    --------
    >>> result = compare_curves([0, 0, 0, 0, 1, 1, 1, 1], [1, 2, 3, 6, 5, 7, 8, 9], [1, 7, 3, 6, 5, 2, 8, 4])
    >>> result.area, result.statistic
    (0.375, 12.0)
    """
    _require_plain_samples({"score_a": a, "score_b": b}, paired=True)
    ranked, units = _Ranked.of(a, b), np.arange(len(a.codes)) if a.design.units is None else a.design.units
    # Units are numbered by their ranks, so that the draws do not depend on the order of the rows.
    order = np.lexsort((*ranked.blocks.reshape(2, -1), a.codes))
    units = np.argsort(np.argsort(np.unique(units[order], return_index=True)[1]))[units]
    shape = int(units.max()) + 1

    def exchanges(generator: np.random.Generator, count: int) -> Flags:
        return generator.integers(2, size=(count, shape), dtype=np.bool_)

    area, p_value = ranked.test(np.tile(units, 2), exchanges, n_resamples, rng)
    method = "Venkatraman and Begg's paired test" + (f", by {a.design.unit_name}" if shape < len(units) else "")
    statistic = round(2 * area * float(np.bincount(a.codes).prod()), 6)
    return CurveComparison(
        area=area, statistic=statistic, p_value=p_value, n_resamples=n_resamples, method=method, notes=_notes(a, b)
    )


def compare_curves_unpaired(
    a: Evaluation, b: Evaluation, *, n_resamples: int = DEFAULT_PERMUTATIONS, rng: Rng = None
) -> CurveComparison:
    """Venkatraman's test that the ROC curves of two independent samples are the same.

    A score is replaced by its rank in its own sample, with the classes mixed as in both samples together. Each
    permutation deals the ranks of a class to the samples anew. Ties are treated as in `compare_curves`. Weights,
    groups, folds, seeds and readers are refused.

    Parameters
    ----------
    a, b
        Two results of `mcroc.evaluate`, on the same two classes.
    n_resamples
        The number of permutations. The smallest p-value is 1 / (`n_resamples` + 1).
    rng
        A seed or a NumPy generator. By default the seed is 0.

    Returns
    -------
    CurveComparison
        The `area` between the curves, and the `p_value`.

    References
    ----------
    Venkatraman (2000). A permutation test to compare receiver operating characteristic curves. Biometrics.

    Examples
    --------
    >>> from mcroc import evaluate
    >>> here, there = evaluate([0, 0, 1, 1], [1, 2, 3, 4]), evaluate([0, 1, 0, 0, 1, 0], [10, 20, 30, 40, 50, 60])
    >>> compare_curves_unpaired(here, there).area
    0.5
    """
    if not (isinstance(a, Evaluation) and isinstance(b, Evaluation)):
        raise InputError("compare_curves_unpaired takes two results of mcroc.evaluate, one for each sample.")
    first, second = (one.measured.data.two_class_view() for one in (a, b))
    if first.labels != second.labels:
        raise InputError(
            f"The two curves are of different classes: {listing(first.labels)}, and {listing(second.labels)}, "
            "with the positive one last."
        )
    _require_plain_samples({"a": first, "b": second}, paired=False)
    ranked = _Ranked.of(first, second)
    order = np.lexsort((ranked.blocks, ranked.codes))
    by_class = np.split(ranked.is_second[order], [np.count_nonzero(ranked.codes == 0)])

    def exchanges(generator: np.random.Generator, count: int) -> Flags:
        return np.hstack([generator.permuted(np.tile(own, (count, 1)), axis=1) ^ own for own in by_class])

    area, p_value = ranked.test(np.argsort(order), exchanges, n_resamples, rng)
    share = float(ranked.codes.mean())
    return CurveComparison(
        area=area,
        statistic=2 * share * (1 - share) * area,
        p_value=p_value,
        n_resamples=n_resamples,
        method="Venkatraman's unpaired test",
        notes=_notes(first, second),
    )


def _require_plain_samples(models: dict[str, Scores], *, paired: bool) -> None:
    for data in models.values():
        design = data.design
        faults = {
            "weights": data.weights is not None,
            "folds": design.cross_validated,
            design.replicates or "": design.replicates is not None,
            "several rows from one case or group": not paired and design.units is not None,
        }
        if found := [name for name, applies in faults.items() if applies]:
            other = "mcroc.compare or mcroc.difference_band" if paired else "mcroc.compare_unpaired"
            raise InputError(
                f"Venkatraman's test exchanges independent cases of equal weight in one test set, so it would not hold "
                f"its level with {' and '.join(found)}. Use {other}."
            )
    require_directions(models)


def _notes(a: Scores, b: Scores) -> tuple[str, ...]:
    return tuple(dict.fromkeys(a.notes + b.notes))


class _Ranked(NamedTuple):
    """The rows of both curves, one after the other. A block is one curve's rows at one score.

    Blocks are numbered by their midranks, and `tied` lists those that share theirs with the next.
    """

    codes: Integers
    is_second: Flags
    blocks: Integers
    tied: Integers

    @classmethod
    def of(cls, a: Scores, b: Scores) -> "_Ranked":
        codes, levels, midranks = np.concatenate([a.codes, b.codes]), list[Integers](), list[Floats]()
        mix = np.bincount(codes) / len(codes)
        for data in (a, b):
            level = np.unique(data.values[:, 0], return_inverse=True)[1]
            counts = np.array([np.bincount(level[data.codes == code], minlength=level.max() + 1) for code in (0, 1)])
            levels.append(level + sum(one.size for one in midranks))
            midranks.append(mix / counts.sum(axis=1) @ (counts.cumsum(axis=1) - counts / 2))
        ranks = np.concatenate(midranks)
        order = np.argsort(ranks)
        is_tied = np.diff(ranks[order]) < 1e-13
        order = order[np.lexsort((order, np.append(0, np.cumsum(~is_tied))))]  # rounding error decides no order
        is_second = np.arange(len(codes)) >= len(a.codes)
        return cls(codes, is_second, np.argsort(order)[np.concatenate(levels)], np.flatnonzero(is_tied))

    def test(self, units: Integers, exchanges: Any, n_resamples: int, rng: Rng) -> tuple[float, float]:
        """The area and its p-value. `exchanges(generator, count)` says which units move to the other curve."""
        n_resamples, seed = check_resamples(n_resamples, MAX_RESAMPLES), seed_from(rng)
        order, size = np.argsort(self.blocks), max(_DRAWS_IN_A_BATCH // len(units), 1)
        rows = (self.blocks[order], self.codes[order].astype(np.uint8), self.is_second[order], units[order], self.tied)

        def batch(first: int) -> Floats:
            generator, count = np.random.default_rng([seed, first]), min(size, n_resamples - first)
            coins = generator.integers(2, size=(count, 2, len(self.tied)), dtype=np.bool_)
            return _areas(*rows, exchanges(generator, count), coins)

        (area,) = _areas(*rows, np.zeros((1, units.max() + 1), np.bool_), np.zeros((1, 2, len(self.tied)), np.bool_))
        areas = np.concatenate(thread_map(batch, range(0, n_resamples, size), work=len(units) * n_resamples))
        return round(float(area), 14), (1 + np.count_nonzero(areas >= area - 1e-12)) / (1 + n_resamples)


@allocating_kernel
def _areas(
    blocks: Integers, codes: Integers, is_second: Flags, units: Integers, tied: Integers, moves: Flags, coins: Flags
) -> Floats:
    """For each row of `moves`, the area between the two curves that it deals the sorted rows to."""
    n_blocks, areas = blocks[-1] + 1, np.empty(len(moves))
    counts, corners = np.empty((2, n_blocks, 2), np.int32), np.zeros((2, 2, n_blocks + 2))
    for draw in range(len(moves)):
        counts[:] = 0
        for row in range(len(blocks)):
            counts[int(is_second[row] ^ moves[draw, units[row]]), blocks[row], codes[row]] += 1
        for side in range(2):
            own, per_negative, per_positive = counts[side], 1 / counts[side, :, 0].sum(), 1 / counts[side, :, 1].sum()
            for number, block in enumerate(tied):
                coin = int(coins[draw, side, number])
                for code in range(2):
                    own[block, code], own[block + 1, code] = own[block + coin, code], own[block + 1 - coin, code]
            negatives, positives, corner = 0, 0, 1
            for block in range(n_blocks):
                negatives, positives = negatives + own[block, 0], positives + own[block, 1]
                corners[side, 0, corner] = negatives * per_negative + positives * per_positive
                corners[side, 1, corner] = positives * per_positive
                corner += own[block, 0] + own[block, 1] > 0
            corners[side, 0, corner - 1] = 2.0
        areas[draw] = _area_between(corners[0, 0], corners[0, 1], corners[1, 0], corners[1, 1])
    return areas


@helper
def _area_between(x: Floats, y: Floats, u: Floats, v: Floats) -> float:
    """Between two polylines from (0, 0) to (2, 1). Shearing ROC space so keeps areas, and leaves no vertical step."""
    i, j, at, gap, area = 1, 1, 0.0, 0.0, 0.0
    while at < 2:
        end = min(x[i], u[j])
        new = y[i] - (y[i] - y[i - 1]) * (x[i] - end) / (x[i] - x[i - 1])
        new -= v[j] - (v[j] - v[j - 1]) * (u[j] - end) / (u[j] - u[j - 1])
        height = abs(gap + new) if gap * new >= 0 else (gap * gap + new * new) / abs(gap - new)
        area += height * (end - at) / 2
        i, j, at, gap = i + (x[i] == end), j + (u[j] == end), end, new
    return area
