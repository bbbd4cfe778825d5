"""Several tests at once: of three or more models, and of the parts in which two models differ."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mcroc.errors import InputError
from mcroc.inference.bootstrap import DEFAULT_RESAMPLES
from mcroc.inference.comparisons import (
    SMALL_SAMPLE_DF,
    Alternative,
    ComparisonMethod,
    ComparisonOptions,
    NoTestError,
    difference_df,
    measure_models,
    paired_influence,
    paired_test,
)
from mcroc.inference.intervals import design_words
from mcroc.inference.levels import holm
from mcroc.inference.parts import checked_parts
from mcroc.inference.variance import Cells
from mcroc.results import Floats, Result, frame
from mcroc.scores import Aggregate, Scores, Shared
from mcroc.scores.several import check_models
from mcroc.strategies import Strategy, get_strategy
from mcroc.strategies.evaluation import AGGREGATE_WORDS, part_tally
from mcroc.strategies.measurement import Measurement, Rng, seed_from, title_of

if TYPE_CHECKING:
    import pandas as pd

Row = Mapping[str, Any]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ComparisonTable(Result):
    """Paired tests, with `p_holm` corrected over the table; the intervals are not corrected.

    A difference that allows no test has NaN there, and the reason in `note`.
    """

    rows: tuple[Row, ...]
    strategy: str
    title: str
    aggregate: Aggregate
    confidence_level: float
    notes: tuple[str, ...] = ()

    def describe(self) -> str:
        table = self.to_frame().drop(columns=["standard_error", "method", "note"])
        heading = f"Differences in {self.title}{AGGREGATE_WORDS[self.aggregate]}, Holm-corrected"
        return f"{heading}\n{table.to_string(index=False, max_rows=30, float_format='{:.4g}'.format)}"

    def to_frame(self) -> "pd.DataFrame":
        return frame({name: [row[name] for row in self.rows] for name in self.rows[0]})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class JointComparison(ComparisonTable):
    """Wald's test that all models have the same value, and a row for each pair of models.

    `covariance` is that of the models' values, in the order given.
    """

    covariance: Floats
    statistic: float
    df: int
    p_value: float
    method: str

    def describe(self) -> str:
        joint = f"All models equal: chi-square = {self.statistic:.4g} on {self.df} df, p = {self.p_value:.3g}"
        return f"{joint} ({self.method})\n{super().describe()}"


def compare_models(
    y_true: ArrayLike,
    scores: Mapping[str, ArrayLike],
    strategy: str | Strategy = "hand_till",
    *,
    method: ComparisonMethod = "analytic",
    confidence_level: float = 0.95,
    n_resamples: int = DEFAULT_RESAMPLES,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> JointComparison:
    """Test whether any of several models, given by name, differ on the same rows; then test each pair.

    The joint test is that of DeLong, DeLong and Clarke-Pearson (1988). `method` applies to the pairs.
    """
    if not isinstance(scores, Mapping) or len(scores) < 2:
        raise InputError("scores must be a dict from each model's name to its scores, with at least two models.")
    options = ComparisonOptions(
        method=method, confidence_level=confidence_level, n_resamples=n_resamples, seed=seed_from(rng)
    )
    return joint_test(measure_models(get_strategy(strategy), check_models(y_true, scores, shared), rng), options)


def joint_test(models: Mapping[str, Measurement], options: ComparisonOptions) -> JointComparison:
    """`compare_models`, for measurements of the same rows."""
    rows: list[dict[str, Any]] = [
        {"model_a": a, "model_b": b} | _row(models[a], models[b], options) for a, b in combinations(models, 2)
    ]
    lead, *others = models.values()
    cells = Cells(lead.data, lead.strata)
    statistic, rank, p_value, notes = math.nan, len(others), math.nan, lead.notes
    if untestable := [row["note"] for row in rows if math.isnan(row["p_value"])]:
        notes += (f"There is no joint test. {untestable[0]}",)
    else:
        statistic, rank, p_value = _wald(lead, others, cells)
    return JointComparison(
        rows=with_holm(rows),
        covariance=cells.covariance([model.influence for model in models.values()]) * lead.window.scale**2,
        statistic=statistic,
        df=rank,
        p_value=p_value,
        method=f"DeLong{design_words(lead.data)}",
        strategy=lead.strategy.name,
        title=lead.title,
        aggregate=lead.data.aggregate,
        confidence_level=options.confidence_level,
        notes=notes,
    )


def _wald(lead: Measurement, others: list[Measurement], cells: Cells) -> tuple[float, int, float]:
    from scipy.special import chdtrc, fdtrc

    influences = [paired_influence(other, lead) for other in others]
    variances, axes = np.linalg.eigh(cells.covariance(influences))
    real = variances > 1e-12 * variances.max()  # copies of a model add no degree of freedom
    if not real.any():
        return 0.0, 0, 1.0
    gaps = np.array([other.height - lead.height for other in others]) @ axes[:, real]
    statistic, rank = float((gaps**2 / variances[real]).sum()), int(real.sum())
    df = float(np.mean([difference_df(a, cells, paired_influence(a, b)) for a, b in combinations([lead, *others], 2)]))
    if df >= SMALL_SAMPLE_DF * rank**2:
        return statistic, rank, float(chdtrc(rank, statistic))
    spare = max(df - rank + 1, 1)  # Hotelling's T-squared
    return statistic, rank, float(fdtrc(rank, spare, statistic * spare / (rank * df)))


def compare_parts(
    y_true: ArrayLike,
    score_a: ArrayLike,
    score_b: ArrayLike,
    strategy: str | Strategy = "hand_till",
    *,
    method: ComparisonMethod = "analytic",
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    n_resamples: int = DEFAULT_RESAMPLES,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> ComparisonTable:
    """Which classes or pairs make the difference: `compare` for each part, with Holm's correction."""
    options = ComparisonOptions(
        method=method,
        alternative=alternative,
        confidence_level=confidence_level,
        n_resamples=n_resamples,
        seed=seed_from(rng),
    )
    a, b = check_models(y_true, {"score_a": score_a, "score_b": score_b}, shared).values()
    return part_tests(get_strategy(strategy), a, b, options)


def part_tests(strategy: Strategy, a: Scores, b: Scores, options: ComparisonOptions) -> ComparisonTable:
    """`compare_parts`, on checked scores with their classes in one order."""
    tallies = checked_parts(strategy, a), checked_parts(strategy, b)
    rows = []
    for part in tallies[0].plan.problems_by_part:
        first, second = (Measurement.of(strategy, part_tally(tally, part)) for tally in tallies)
        rows.append({"part": part} | _row(first, second, options))
    return ComparisonTable(
        rows=with_holm(rows),
        strategy=strategy.name,
        title=title_of(strategy, a),
        aggregate=a.aggregate,
        confidence_level=options.confidence_level,
        notes=a.notes + tallies[0].notes,
    )


def _row(a: Measurement, b: Measurement, options: ComparisonOptions) -> dict[str, Any]:
    numbers = ("low", "high", "standard_error", "p_value")
    row: dict[str, Any] = {"estimate_a": a.value, "estimate_b": b.value, "difference": a.value - b.value}
    try:
        tested = paired_test(a, b, options)
    except NoTestError as error:
        return row | dict.fromkeys((*numbers, "p_holm"), math.nan) | {"method": "no test", "note": str(error)}
    note = " ".join(note for note in tested.notes if note not in a.notes)
    return (
        row
        | {name: getattr(tested, name) for name in numbers}
        | {"p_holm": math.nan, "method": tested.method, "note": note}
    )


def with_holm(rows: Sequence[Row]) -> tuple[Row, ...]:
    """The rows, with `p_holm` corrected over them all."""
    adjusted = holm([row["p_value"] for row in rows]).tolist()
    return tuple({**row, "p_holm": p_holm} for row, p_holm in zip(rows, adjusted, strict=True))
