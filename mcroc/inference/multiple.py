"""Several tests at once: of three or more models, and of the parts in which two models differ."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from mcroc.errors import check_choice
from mcroc.inference.all_equal import AllEqual, all_equal, covariance_of
from mcroc.inference.allowance import design_adjustments
from mcroc.inference.bootstrap import DEFAULT_RESAMPLES
from mcroc.inference.conclusion import Alternative, Comparison, ComparisonMethod, ComparisonOptions, Tests, conclude
from mcroc.inference.contrasts import PAIR, Contrasts, once_for_each_kind
from mcroc.inference.differences import paired_variances
from mcroc.inference.levels import holm
from mcroc.inference.parts import checked_parts, each_part
from mcroc.inference.variance import design_terms, variance_term
from mcroc.results import Floats, Frame, MeasureResult, Provenance, Term, frame
from mcroc.scores import Scores, Shared
from mcroc.scores.inputs import takes_models, takes_two_models
from mcroc.strategies import Measure, get_strategy
from mcroc.strategies.evaluation import measure_models
from mcroc.strategies.measurement import Measurement, Rng, joint_provenance, seed_from

Row = Mapping[str, Any]
Columns = Mapping[str, Any]

MARGIN_TESTS = ("p_a_non_inferior", "p_b_non_inferior", "p_equivalent")

_NUMBERS = ("estimate_a", "estimate_b", "difference", "low", "high", "standard_error", "p_value")
_HOLM, _NO_TEST = Term("holm", citations=("holm1979",)), Term("none", "no test")


class ComparisonTable(MeasureResult):
    """Paired tests, with `p_holm` corrected over the table; the intervals are not corrected.

    A difference that allows no test has NaN there, and the reason in `note`.
    """

    _table: Columns
    _tests: Tests

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """Each row of the table."""
        columns = (np.asarray(one).tolist() for one in self._table.values())
        return tuple(dict(zip(self._table, row, strict=True)) for row in zip(*columns, strict=True))

    @cached_property
    def tests(self) -> tuple[Comparison | None, ...]:
        """Each row's test, or None."""
        records = enumerate(self._tests.records)
        return tuple(None if isinstance(one, str) else self._tests.comparison(place) for place, one in records)

    @property
    def records(self) -> list[Provenance]:
        """Each way in which a row's test was made."""
        return _distinct_records(self._tests)

    def describe(self) -> str:
        table = self.to_frame().drop(columns=["standard_error", "method", "note"])
        heading = f"Differences in {self.provenance.heading}, Holm-corrected"
        return f"{heading}\n{table.to_string(index=False, max_rows=30, float_format='{:.4g}'.format)}"

    def to_frame(self) -> Frame:
        return frame(dict(self._table))


class JointComparison(ComparisonTable):
    """The test that all models have the same value, and a row for each pair of models that is tested.

    Attributes
    ----------
    covariance
        That of the models' values, in the order given.
    statistic, df, denominator_df
        A chi-square on `df` degrees of freedom where `denominator_df` is infinite, and otherwise an F.
    """

    covariance: Floats
    statistic: float
    df: float
    denominator_df: float
    p_value: float
    control: str | None

    def describe(self) -> str:
        name, second = (
            ("F", f" and {self.denominator_df:.4g}") if self.denominator_df < math.inf else ("chi-square", "")
        )
        joint = f"All models equal: {name} = {self.statistic:.4g} on {self.df:.4g}{second} df, p = {self.p_value:.3g}"
        return f"{joint} ({self.method})\n{super().describe()}"


@takes_models()
def compare_models(
    models: dict[str, Scores],
    strategy: str | Measure = "hand_till",
    *,
    control: str | None = None,
    margin: float | None = None,
    method: ComparisonMethod = "analytic",
    confidence_level: float = 0.95,
    n_resamples: int = DEFAULT_RESAMPLES,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> JointComparison:
    """Test whether any of several models differ on the same cases; then test each pair.

    The joint test is Wald's, with DeLong's covariance; where seeds, readers or unstable folds add their spread, it is
    an F test, which for readers is Obuchowski and Rockette's. The pairs' p-values get Holm's correction.

    Parameters
    ----------
    control
        One model to test against each of the others, as `model_a`. The correction is then over those tests alone.
    margin
        The largest difference that does not matter. It adds the p-values that a is no worse than b by that much
        (`p_a_non_inferior`), the reverse, and both (`p_equivalent`), each with its own correction.
    method
        The test of each pair, as in `compare`.
    n_resamples
        The number of resamples, for a bootstrap.

    Returns
    -------
    JointComparison
        The joint `p_value`, and from `to_frame()` a row for each pair.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated receiver operating
    characteristic curves: a nonparametric approach. Biometrics.

    Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics.

    Examples
    --------
    >>> y = [0, 0, 0, 0, 1, 1, 1, 1]
    >>> a, b = [1, 2, 3, 6, 5, 7, 8, 9], [1, 7, 3, 6, 5, 2, 8, 4]
    >>> result = compare_models(y, {"a": a, "b": b, "c": [2, 1, 5, 3, 4, 8, 7, 6]})
    >>> result.to_frame()["difference"].tolist()
    [0.375, 0.0, -0.375]
    """
    options = ComparisonOptions(method, "two-sided", confidence_level, n_resamples, seed_from(rng), margin)
    measured = measure_models(get_strategy(strategy), models.values(), rng)
    named = dict(zip(models, measured, strict=True))
    found = joint_test(named, options, None if control is None else str(control))
    return replace(found, covariance=covariance_of(measured) * measured[0].window.scale ** 2)


def joint_test(
    models: Mapping[str, Measurement], options: ComparisonOptions, control: str | None = None
) -> JointComparison:
    """`compare_models`, for measurements of the same cases. Its `covariance` is left empty."""
    names, measured, is_classic = np.array(list(models), object), list(models.values()), options.method == "delong"
    pairs = pairs_to_test(list(models), control)
    variances = paired_variances(measured, pairs, options)
    tests = conclude(measured, pairs, variances, options)
    table = {"model_a": names[pairs.first], "model_b": names[pairs.second]} | _columns(
        [measured[a] for a in pairs.first.tolist()], tests
    )
    if notes := next(((f"There is no joint test. {one}",) for one in tests.records if isinstance(one, str)), ()):
        found = AllEqual(math.nan, len(models) - 1, math.inf, math.nan, ())
    else:
        if control is not None or options.method not in ("analytic", "delong"):
            analytic = options if is_classic else replace(options, method="analytic")
            variances = paired_variances(measured, Contrasts.all_pairs(len(models)), analytic)
        found = all_equal(measured, variances, is_classic)
    terms = (*(found.adjustments or design_terms(measured[0].data)), _HOLM)
    terms += () if control is None else (Term("control"),)
    made = joint_provenance(*measured).by(
        options.confidence_level, variance_term(measured[0]), adjustments=terms, notes=notes
    )
    return JointComparison(
        _table=table,
        _tests=tests,
        covariance=np.empty((0, 0)),
        statistic=found.statistic,
        df=found.df,
        denominator_df=found.denominator_df,
        p_value=found.p_value,
        control=control,
        provenance=made,
    )


def pairs_to_test(models: Sequence[str], control: str | None = None) -> Contrasts:
    """Every two models, or the control and each other one."""
    if control is None:
        return Contrasts.all_pairs(len(models))
    check_choice("control", control, models)
    place = models.index(control)
    return Contrasts(np.full(len(models) - 1, place), np.delete(np.arange(len(models)), place))


@takes_two_models()
def compare_parts(
    data_a: Scores,
    data_b: Scores,
    strategy: str | Measure = "hand_till",
    *,
    method: ComparisonMethod = "analytic",
    alternative: Alternative = "two-sided",
    confidence_level: float = 0.95,
    n_resamples: int = DEFAULT_RESAMPLES,
    rng: Rng = None,
    **shared: Unpack[Shared],
) -> ComparisonTable:
    """Which classes or pairs make the difference: `compare` for each part, with Holm's correction.

    Parameters
    ----------
    method, alternative
        The test of each part, as in `compare`.
    n_resamples
        The number of resamples, for a bootstrap.

    Returns
    -------
    ComparisonTable
        A row for each class or pair, with `p_value` and `p_holm`.

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988). Comparing the areas under two or more correlated receiver operating
    characteristic curves: a nonparametric approach. Biometrics.

    Holm (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of Statistics.

    Examples
    --------
    >>> import numpy as np
    >>> y = ["a", "a", "b", "b", "c", "c"]
    >>> p = np.array([[6, 3, 1], [3, 4, 3], [2, 5, 3], [5, 4, 1], [1, 2, 7], [4, 2, 4]]) / 10
    >>> compare_parts(y, p, p[[1, 0, 2, 4, 3, 5]], "ova").to_frame()["difference"].tolist()
    [0.0, 0.375, 0.5625]
    """
    options = ComparisonOptions(method, alternative, confidence_level, n_resamples, seed_from(rng))
    a, b = (checked_parts(get_strategy(strategy), data) for data in (data_a, data_b))
    names = list(a.plan.problems_by_part)

    def tested(*pair: Measurement) -> Tests:
        return conclude(pair, PAIR, paired_variances(pair, PAIR, options), options)

    each = each_part(tested, names, a, b)
    numbers = {name: np.concatenate([one.numbers[name] for one in each]) for name in each[0].numbers}
    tests = Tests(numbers, [one.records[0] for one in each], options)
    records = _distinct_records(tests)
    made, terms = records[0].method if records else (_NO_TEST,), design_adjustments(one.adjustments for one in records)
    provenance = joint_provenance(a, b).by(confidence_level, *made, adjustments=(*terms, _HOLM))
    return ComparisonTable(
        _table={"part": names} | _columns([a] * len(names), tests), _tests=tests, provenance=provenance
    )


def _distinct_records(tests: Tests) -> list[Provenance]:
    return [one for one in {id(one): one for one in tests.records}.values() if not isinstance(one, str)]


def _columns(firsts: Sequence[Measurement], tests: Tests) -> dict[str, Any]:
    """The table of these tests, Holm-corrected. A row's note leaves out what its first model says of itself."""
    numbers = tests.numbers
    table: dict[str, Any] = {name: numbers[name] for name in _NUMBERS} | {"p_holm": None}
    if tests.options.margin:
        sides = [numbers["p_above"], numbers["p_below"]][:: 1 if firsts[0].strategy.greater_is_better else -1]
        table |= {
            "p_value": numbers["p_difference"],
            **dict(zip(MARGIN_TESTS, [*sides, np.maximum(*sides)], strict=True)),
        }
    records = tests.records
    words = once_for_each_kind(lambda row: _words(records[row], firsts[row]), np.array(list(map(id, records))))
    table["method"], table["note"] = ([both[side] for both in words] for side in (0, 1))
    return table | holm_columns(table)


def _words(record: Provenance | str, first: Measurement) -> tuple[str, str]:
    if isinstance(record, str):
        return _NO_TEST.words, record
    return record.method_words, " ".join(note for note in record.notes if note not in first.notes)


def holm_columns(table: Any) -> dict[str, Floats]:
    """From columns by name: `p_holm`, corrected over all rows, and likewise each test of a margin, as `NAME_holm`."""
    names = {"p_value": "p_holm"} | {one: f"{one}_holm" for one in MARGIN_TESTS}
    return {new: holm(table[name]) for name, new in names.items() if name in table}
