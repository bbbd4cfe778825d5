"""Intervals for a whole table of classes or pairs, and the covariance of its entries."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Unpack

import numpy as np

from mcroc.compiled import Answer, thread_map
from mcroc.errors import InputError
from mcroc.inference.allowance import design_adjustments
from mcroc.inference.intervals import interval_around
from mcroc.inference.levels import check_level, upper_tail
from mcroc.inference.variance import Cells
from mcroc.results import Floats, Frame, MeasureResult, Term, frame, percent
from mcroc.scores import Scores, Shared
from mcroc.scores.inputs import takes_one_model
from mcroc.strategies import Measure, get_strategy
from mcroc.strategies.evaluation import measure_problems
from mcroc.strategies.measurement import Rng, seed_from
from mcroc.strategies.problem_values import ProblemValues

MAX_PARTS = 2_500
MAX_COVARIANCE_CELLS = 30_000_000  # parts times rows
_NORMAL_DRAWS = 20_000
_NUMBERS = ("estimate", "low", "high", "standard_error")


class PartIntervals(MeasureResult):
    """A confidence interval for each class or pair. The arrays are in the order of `parts`.

    Attributes
    ----------
    covariance
        That of the estimates; None where parts times rows exceeds 30 million.
    """

    parts: tuple[str, ...]
    estimate: Floats
    low: Floats
    high: Floats
    standard_error: Floats
    covariance: Floats | None
    simultaneous: bool

    def describe(self) -> str:
        kind = "simultaneous" if self.simultaneous else "separate"
        return (
            f"Parts of {self.provenance.heading}, with {kind} {percent(self.confidence_level)} "
            f"intervals ({self.method})\n{self.to_frame().to_string(index=False, max_rows=30)}"
        )

    def to_frame(self) -> Frame:
        return frame({"part": self.parts} | {name: getattr(self, name) for name in _NUMBERS})


@takes_one_model()
def part_intervals(
    data: Scores,
    strategy: str | Measure = "hand_till",
    *,
    simultaneous: bool = True,
    confidence_level: float = 0.95,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> PartIntervals:
    """The default interval for each class or pair; if `simultaneous`, all of them hold together at the level.

    Each part's level comes from the largest of correlated normal variables, so it is below Bonferroni's.

    Parameters
    ----------
    simultaneous
        Whether the level is that of the whole table, or of each interval by itself.

    Returns
    -------
    PartIntervals
        The `estimate`, `low` and `high` of each of `parts`, and their `covariance`.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated receiver operating
    characteristic curves: a nonparametric approach. Biometrics.

    Newcombe (2006). Confidence intervals for an effect size measure based on the Mann-Whitney statistic. Part 2:
    asymptotic methods and evaluation. Statistics in Medicine.

    Examples
    --------
    >>> y = ["a", "a", "b", "b", "c", "c"]
    >>> p = np.array([[6, 3, 1], [3, 4, 3], [2, 5, 3], [5, 4, 1], [1, 2, 7], [4, 2, 4]]) / 10
    >>> result = part_intervals(y, p, "ova")
    >>> result.parts, result.estimate.tolist()
    (('a', 'b', 'c'), [0.75, 0.9375, 1.0])
    """
    level = check_level(confidence_level)
    measured = checked_parts(get_strategy(strategy), data)
    names = tuple(measured.plan.problems_by_part)
    correlation, each_level = None, level ** (1 / len(names)) if simultaneous else level  # Šidák's bound
    parts: Sequence[str | ProblemValues] = names
    if len(names) * len(data.codes) <= MAX_COVARIANCE_CELLS:
        parts = each_part(_with_influence, names, measured)
        correlation = _correlation(_covariance(measured, parts))
        if simultaneous:
            each_level = float(np.clip(_joint_level(correlation, level, seed_from(rng)), level, each_level))
    found = each_part(partial(interval_around, confidence_level=each_level), parts, measured)
    numbers = {name: np.array([getattr(one, name) for one in found]) for name in _NUMBERS}
    made, errors = found[0].provenance, numbers["standard_error"]
    quantile = Term("simultaneous", value=each_level)
    terms = (*design_adjustments(one.provenance.adjustments for one in found), *([quantile] if simultaneous else []))
    return PartIntervals(
        parts=names,
        **numbers,
        covariance=None if correlation is None else correlation * np.outer(errors, errors),
        simultaneous=simultaneous,
        provenance=measured.provenance.by(level, *made.method, adjustments=terms),
    )


def each_part(
    work: Callable[..., Answer], parts: Sequence[str | ProblemValues], *models: ProblemValues
) -> list[Answer]:
    """What `work` makes of the models' values of each part. A part that is only named is let go once it is done."""

    def of_one(part: str | ProblemValues) -> Answer:
        return work(*(one.part_alone(part) if isinstance(part, str) else part for one in models))

    # Each row of a part takes about ten steps that leave the GIL free. Small parts would only wait for each other.
    return thread_map(of_one, parts, work=10 * models[0].entry_count / len(parts))


def _with_influence(part: ProblemValues) -> ProblemValues:
    _ = part.influence
    return part


def _covariance(whole: ProblemValues, parts: Sequence[ProblemValues]) -> Floats:
    """Two parts vary together only through the classes that they share, or the groups."""
    data, names = whole.data, whole.data.labels
    if all(part.data is data for part in parts):
        return Cells(data, whole.strata).covariance(part.influence for part in parts)
    by_class: list[dict[int, Floats]] = [{} for _ in names]
    for number, part in enumerate(parts):
        for code, name in enumerate(part.data.labels):
            by_class[names.index(name)][number] = part.influence[part.data.codes == code]
    if data.design.grouped:
        table = np.zeros((len(parts), len(data.codes)))
        for k, own in enumerate(by_class):
            table[np.ix_(list(own), data.codes == k)] = list(own.values())
        return Cells(data, whole.strata).covariance(table)
    covariance = np.zeros((len(parts), len(parts)))
    for k, own in enumerate(by_class):
        if own and whole.strata[k] >= 0:
            covariance[np.ix_(list(own), list(own))] += Cells(data.of_classes([k])).covariance(own.values())
    return covariance


def checked_parts(strategy: Measure, data: Scores) -> ProblemValues:
    """The values of a strategy's parts, if they are few enough to take one by one."""
    whole = measure_problems(strategy, replace(data))  # so that what its parts keep of the scores goes with them
    if whole is None:
        raise InputError(f'Strategy {strategy.name!r} has no parts. Use "ova", "pairwise" or "hand_till".')
    measured = whole.parts()
    if len(measured.plan.problems_by_part) > MAX_PARTS:
        raise InputError(f'Intervals and tests take at most {MAX_PARTS:,} parts. Use strategy "ova".')
    return measured


def _correlation(covariance: Floats) -> Floats:
    """A part with no variance is taken as independent of the others."""
    errors = np.sqrt(np.diag(covariance))
    scale = np.where(errors > 0, errors, 1)
    correlation = covariance / np.outer(scale, scale)
    np.fill_diagonal(correlation, 1)
    return correlation


def _joint_level(correlation: Floats, level: float, seed: int) -> float:
    """The level of each interval at which all hold together with probability `level`."""
    values, vectors = np.linalg.eigh(correlation)
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    rng = np.random.default_rng(seed)
    largest = [np.abs(rng.standard_normal((1000, len(root))) @ root).max(axis=1) for _ in range(_NORMAL_DRAWS // 1000)]
    # Rounded up, so that BLAS's order of summation cannot reach the result.
    return 1 - 2 * upper_tail(np.ceil(1000 * np.quantile(largest, level)) / 1000)
