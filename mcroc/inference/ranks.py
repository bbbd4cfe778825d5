"""Which models rank higher across data sets, from one value for each model on each (Demšar 2006)."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np

from mcroc.errors import InputError, check_choice
from mcroc.inference.levels import check_level, critical_value, holm, upper_tail
from mcroc.results import Floats, Frame, Result, frame

PostHoc = Literal["wilcoxon", "nemenyi", "bonferroni_dunn"]

FEWEST_DATASETS = 5  # below this, Friedman's distributions are too far from the truth
_SIGNIFICANT_DIGITS = 12  # two values that differ only by rounding error are a tie


class Friedman(NamedTuple):
    """Friedman's chi-square, corrected for ties, and Iman and Davenport's F."""

    chi_square: float
    p_chi_square: float
    f: float
    p_value: float


class Ranks(Result):
    """The mean ranks of models across data sets, and the tests of their differences.

    Attributes
    ----------
    models, mean_ranks
        From the best mean rank, which is 1 at best, to the worst.
    friedman, critical_difference
        Friedman's test, and the least gap in mean rank that Nemenyi's test finds, or with a control, the
        Bonferroni-Dunn test. None with too few data sets.
    pairs
        A row for each two models, or for the control and each other model.
    """

    models: tuple[str, ...]
    mean_ranks: Floats
    n_datasets: int
    friedman: Friedman | None
    critical_difference: float | None
    pairs: tuple[Mapping[str, Any], ...]
    confidence_level: float
    control: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def tests(self) -> tuple[PostHoc, PostHoc]:
        """The tests of a pair: on its two models' values, and on their mean ranks."""
        return "wilcoxon", "nemenyi" if self.control is None else "bonferroni_dunn"

    def differ(self, a: str, b: str, test: PostHoc = "wilcoxon") -> bool:
        """Whether a test of the pair is significant. Among three or more models, Friedman's must be too."""
        check_choice("test", test, self.tests)
        check_choice("model", a, self.models)
        check_choice("model", b, [model for model in self.models if model != a])
        if self.control not in (None, a, b):
            raise InputError(f"Only the control, {self.control!r}, was tested against the other models.")
        alpha = 1 - self.confidence_level
        if self.friedman is None or (len(self.models) > 2 and self.friedman.p_value >= alpha):
            return False
        (pair,) = (pair for pair in self.pairs if {pair["model_a"], pair["model_b"]} == {a, b})
        return bool(pair["p_holm" if test == "wilcoxon" else f"p_{test}"] < alpha)

    def outcomes(self) -> dict[str, Literal["better", "worse", "level"]]:
        """By Wilcoxon-Holm, how each other model does against the control, or else against the first in rank."""
        first = self.control or self.models[0]
        found: dict[str, Literal["better", "worse", "level"]] = {}
        for pair in (pair for pair in self.pairs if pair["model_a"] == first):
            # The signed ranks say which way their test points; the mean ranks can point the other way.
            side: Literal["better", "worse"] = "worse" if pair["signed_rank_sum"] > 0 else "better"
            found[pair["model_b"]] = side if self.differ(first, pair["model_b"]) else "level"
        return found

    def cliques(self, test: PostHoc = "wilcoxon") -> list[tuple[int, int]]:
        """The first and last place of each longest run of models among which no two differ. It takes no control."""
        found: list[tuple[int, int]] = []
        for first in range(len(self.models)):
            last = first
            while last + 1 < len(self.models) and not any(
                self.differ(model, self.models[last + 1], test) for model in self.models[first : last + 1]
            ):
                last += 1
            if last > first and (not found or last > found[-1][1]):
                found.append((first, last))
        return found

    def describe(self) -> str:
        ranks = ", ".join(f"{model} {rank:.2f}" for model, rank in zip(self.models, self.mean_ranks, strict=True))
        test = f" (Friedman with Iman-Davenport, p = {self.friedman.p_value:.3g})" if self.friedman else ""
        return f"Mean ranks on {self.n_datasets} data sets: {ranks}{test}"

    def to_frame(self) -> Frame:
        return frame({name: [pair[name] for pair in self.pairs] for name in self.pairs[0]})


def rank_models(
    values: Frame, *, control: str | None = None, greater_is_better: bool = True, confidence_level: float = 0.95
) -> Ranks:
    """Rank models across independent data sets, and test the ranking with Friedman's test.

    Each pair gets wins, ties and losses, Wilcoxon's exact test with Holm's correction, and Nemenyi's test.

    Parameters
    ----------
    values
        A DataFrame with a row for each data set, never for a fold, and a column for each model.
    control
        One model to test against each of the others, as `model_a`. Holm's correction is then over those tests alone,
        and the Bonferroni-Dunn test takes the place of Nemenyi's.
    greater_is_better
        False for a loss.
    confidence_level
        One minus the level of the tests.

    Returns
    -------
    Ranks
        The `mean_ranks`, the tests, and from `to_frame()` a row for each pair.

    References
    ----------
    Demšar (2006). Statistical comparisons of classifiers over multiple data sets. Journal of Machine Learning
    Research.

    Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = [(0.9, 0.8, 0.7), (0.85, 0.8, 0.8), (0.7, 0.75, 0.6), (0.95, 0.9, 0.85), (0.8, 0.7, 0.75)]
    >>> print(rank_models(pd.DataFrame(rows, columns=["a", "b", "c"])).describe())
    Mean ranks on 5 data sets: a 1.20, b 2.10, c 2.70 (Friedman with Iman-Davenport, p = 0.0256)
    """
    from scipy.stats import rankdata

    level = check_level(confidence_level)
    names, table = _checked(values)
    n, k = table.shape
    ranks = rankdata(-table if greater_is_better else table, axis=1)
    order = np.argsort(ranks.mean(axis=0), kind="stable")
    models, table, mean_ranks = [names[at] for at in order], table[:, order], ranks.mean(axis=0)[order]
    places = list(combinations(range(k), 2))
    if control is not None:
        check_choice("control", control := str(control), names)
        places = [(models.index(control), place) for place in range(k) if models[place] != control]
    pairs: list[dict[str, Any]] = [
        {"model_a": models[a], "model_b": models[b], "rank_a": mean_ranks[a], "rank_b": mean_ranks[b]}
        | _record(table[:, a] - table[:, b], greater_is_better)
        for a, b in places
    ]
    friedman, critical_difference, notes = None, None, []
    if n < FEWEST_DATASETS:
        notes.append(f"The {n} data sets are too few to test the ranks; that takes at least {FEWEST_DATASETS}.")
    else:
        friedman, by_ranks = _friedman(ranks), _nemenyi if control is None else _bonferroni_dunn
        error = math.sqrt(k * (k + 1) / (6 * n))  # of the difference between two mean ranks
        critical, columns = by_ranks([abs(pair["rank_b"] - pair["rank_a"]) / error for pair in pairs], k, level)
        critical_difference = critical * error
        merits = table if greater_is_better else -table
        signed = [_signed_ranks(merits[:, a], merits[:, b]) for a, b in places]
        p_values = list(map(_wilcoxon, signed))
        for pair, own, p_value, p_holm, column in zip(pairs, signed, p_values, holm(p_values), columns, strict=True):
            pair.update(p_wilcoxon=p_value, p_holm=float(p_holm), **column, signed_rank_sum=float(own.sum()))
        needed = math.floor(math.log2(2 * len(pairs) / (1 - level))) + 1
        if n < needed:
            which = f"any two of {k} models" if control is None else f"{control} from any other model"
            notes.append(
                f"The {n} data sets are too few for Wilcoxon-Holm to separate {which}, even if one wins "
                f"every time; that takes {needed}."
            )
    return Ranks(
        models=tuple(models),
        mean_ranks=mean_ranks,
        n_datasets=n,
        friedman=friedman,
        critical_difference=critical_difference,
        pairs=tuple(pairs),
        confidence_level=level,
        control=control,
        notes=tuple(notes),
    )


def rank_agreement(a: Floats, b: Floats) -> float:
    """Kendall's tau-b between two measures of the same models; NaN if either ties them all."""
    # Not SciPy's, which takes longer to import than `mcroc eval` takes to compute.
    x, y = (np.greater.outer(one, one) * 1.0 - np.less.outer(one, one) for one in map(without_rounding_error, (a, b)))
    return float((x * y).sum() / math.sqrt((x * x).sum() * (y * y).sum())) if x.any() and y.any() else math.nan


def without_rounding_error(values: Floats) -> Floats:
    return np.vectorize(lambda value: float(f"{value:.{_SIGNIFICANT_DIGITS}g}"), otypes=[float])(values)


def _checked(values: Frame) -> tuple[list[str], Floats]:
    try:
        names, table = [str(name) for name in values.columns], values.to_numpy(np.float64)
    except (AttributeError, TypeError, ValueError):
        raise InputError("values must be a DataFrame of numbers: a row a data set, a column a model.") from None
    if min(table.shape) < 2 or len(set(names)) < len(names):
        raise InputError("Ranks need at least two data sets, and two or more models with different names.")
    if values.index.has_duplicates:
        twice = values.index[values.index.duplicated()][0]
        raise InputError(f"The data set {twice!r} has several rows. Folds are not data sets: give their mean.")
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(f"{names[column]!r} has no value on {values.index[row]!r}. Leave out that row or that model.")
    return names, without_rounding_error(table)


def _record(gaps: Floats, greater_is_better: bool) -> dict[str, Any]:
    leads = gaps if greater_is_better else -gaps
    losses, ties, wins = np.bincount(1 + np.sign(leads).astype(int), minlength=3).tolist()
    return {"wins": wins, "ties": ties, "losses": losses, "median_difference": float(np.median(gaps))}


def _friedman(ranks: Floats) -> Friedman:
    from scipy.special import chdtrc, fdtrc

    n, k = ranks.shape
    centred = ranks - (k + 1) / 2
    if not centred.any():
        return Friedman(0.0, 1.0, 0.0, 1.0)
    chi_square = float((k - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum())
    p_chi_square = float(chdtrc(k - 1, chi_square))
    if (ranks == ranks[0]).all():
        # F is infinite, but the chance that every data set gives the same order is not zero.
        same_order = math.prod(map(math.factorial, np.unique(ranks[0], return_counts=True)[1])) / math.factorial(k)
        return Friedman(chi_square, p_chi_square, math.inf, same_order ** (n - 1))
    f = (n - 1) * chi_square / (n * (k - 1) - chi_square)
    return Friedman(chi_square, p_chi_square, f, float(fdtrc(k - 1, (k - 1) * (n - 1), f)))


def _nemenyi(statistics: list[float], k: int, level: float) -> tuple[float, list[dict[str, float]]]:
    """The critical value among all pairs of k models, and the p-value of each z statistic."""
    from scipy.stats import studentized_range

    largest = studentized_range(k, np.inf, scale=math.sqrt(0.5))
    return float(largest.ppf(level)), [{"p_nemenyi": float(largest.sf(z))} for z in statistics]


def _bonferroni_dunn(statistics: list[float], k: int, level: float) -> tuple[float, list[dict[str, float]]]:
    """The same, for the k - 1 pairs that hold the control."""
    tails = 2 * (k - 1)
    return critical_value((1 - level) / tails), [
        {"p_bonferroni_dunn": min(1, tails * upper_tail(z))} for z in statistics
    ]


def _signed_ranks(a: Floats, b: Floats) -> Floats:
    """The ranks of the sizes of a - b, with its signs. By Pratt's rule, zeros are ranked and then count as 0."""
    from scipy.stats import rankdata

    gaps = np.round((a - b) / (np.abs([a, b]).max() or 1), _SIGNIFICANT_DIGITS - 2)
    return np.asarray(np.sign(gaps) * rankdata(np.abs(gaps)))


def _wilcoxon(signed_ranks: Floats) -> float:
    """The two-sided signed-rank test. Unlike SciPy's table, it is exact with ties."""
    doubled = np.rint(2 * signed_ranks).astype(int)
    doubled //= max(np.gcd.reduce(doubled), 1)
    smaller = min(doubled[doubled > 0].sum(), -doubled[doubled < 0].sum())
    chances, reach = np.append(1.0, np.zeros(smaller)), 1  # of each sum of the doubled ranks of wins, up to that
    for rank in np.sort(np.abs(doubled[doubled != 0])).tolist():
        chances[:reach] /= 2
        reach = min(reach + rank, len(chances))
        chances[rank:reach] += chances[: max(reach - rank, 0)]
    return min(1.0, 2 * float(chances.sum()))
