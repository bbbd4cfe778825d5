"""Intervals for a whole table of classes or pairs, and the covariance of its entries."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mcroc.errors import InputError
from mcroc.inference.intervals import STUDENT_BELOW, interval_around
from mcroc.inference.levels import check_level, upper_tail
from mcroc.inference.variance import Cells
from mcroc.results import Floats, Result, frame, percent
from mcroc.scores import Aggregate, Scores, Shared, check_scores
from mcroc.strategies import Strategy, get_strategy
from mcroc.strategies.evaluation import AGGREGATE_WORDS, part_tally, parts_of
from mcroc.strategies.measurement import Measurement, Rng, seed_from, tally_for, title_of
from mcroc.strategies.tally import Tally

if TYPE_CHECKING:
    import pandas as pd

MAX_PARTS = 2_500
MAX_COVARIANCE_CELLS = 30_000_000  # parts times rows
_NORMAL_DRAWS = 20_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PartIntervals(Result):
    """An entry for each part. `covariance` is None where parts times rows exceeds 30 million."""

    parts: tuple[str, ...]
    estimate: Floats
    low: Floats
    high: Floats
    standard_error: Floats
    covariance: Floats | None
    simultaneous: bool
    confidence_level: float
    strategy: str
    title: str
    aggregate: Aggregate
    method: str
    notes: tuple[str, ...] = ()

    def describe(self) -> str:
        kind = "simultaneous" if self.simultaneous else "separate"
        return (
            f"Parts of {self.title}{AGGREGATE_WORDS[self.aggregate]}, with {kind} {percent(self.confidence_level)} "
            f"intervals ({self.method})\n{self.to_frame().to_string(index=False, max_rows=30)}"
        )

    def to_frame(self) -> "pd.DataFrame":
        numbers = ("estimate", "low", "high", "standard_error")
        return frame({"part": self.parts} | {name: getattr(self, name) for name in numbers})


def part_intervals(
    y_true: ArrayLike,
    y_score: ArrayLike,
    strategy: str | Strategy = "hand_till",
    *,
    simultaneous: bool = True,
    confidence_level: float = 0.95,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> PartIntervals:
    """The default interval for each class or pair; if `simultaneous`, all of them hold together at the level.

    Each part's level comes from the largest of correlated normal variables, so it is below Bonferroni's. Its
    quantile at that level is Student's, below 80 degrees of freedom (Satterthwaite's).
    """
    data = check_scores(y_true, y_score, **shared)
    return part_intervals_of(
        get_strategy(strategy), data, simultaneous=simultaneous, confidence_level=confidence_level, rng=rng
    )


def checked_parts(strategy: Strategy, data: Scores) -> Tally:
    """The tally of a strategy's parts, if they are few enough to take one by one."""
    whole = tally_for(strategy, data)
    if whole is None:
        raise InputError(f'Strategy {strategy.name!r} has no parts. Use "ova", "pairwise" or "hand_till".')
    tally = parts_of(whole)
    if len(tally.plan.problems_by_part) > MAX_PARTS:
        raise InputError(f'Intervals and tests take at most {MAX_PARTS:,} parts. Use strategy "ova".')
    return tally


def part_intervals_of(
    strategy: Strategy, data: Scores, *, simultaneous: bool = True, confidence_level: float = 0.95, rng: Rng = None
) -> PartIntervals:
    """`part_intervals`, on checked scores."""
    level, tally = check_level(confidence_level), checked_parts(strategy, data)
    names = tuple(tally.plan.problems_by_part)
    parts = (Measurement.of(strategy, part_tally(tally, name)) for name in names)
    correlation, each_level = None, level ** (1 / len(names)) if simultaneous else level  # Šidák's bound
    if len(names) * len(data.codes) <= MAX_COVARIANCE_CELLS:
        kept = list(parts)
        parts = (part for part in kept)
        correlation = _correlation(Cells(data, tally.plan.strata).covariance([part.influence for part in kept]))
        if simultaneous:
            each_level = float(np.clip(_joint_level(correlation, level, seed_from(rng)), level, each_level))
    # So far out in the tails, it matters that a small class gives a noisy variance.
    student = simultaneous and len(names) > 1
    found = [interval_around(part, confidence_level=each_level, student=student) for part in parts]
    errors = np.array([one.standard_error for one in found])
    return PartIntervals(
        parts=names,
        estimate=np.array([one.estimate for one in found]),
        low=np.array([one.low for one in found]),
        high=np.array([one.high for one in found]),
        standard_error=errors,
        covariance=None if correlation is None else correlation * np.outer(errors, errors),
        simultaneous=simultaneous,
        confidence_level=level,
        strategy=strategy.name,
        title=title_of(strategy, data),
        aggregate=data.aggregate,
        method=found[0].method + f", Student's t below {STUDENT_BELOW} degrees of freedom" * student,
        notes=data.notes + tally.notes,
    )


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
