"""From a difference and its variance to the interval and the p-value, with or without a margin."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from numbers import Real
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from mcroc.errors import InputError, argument, check_choice
from mcroc.inference.bootstrap import DEFAULT_RESAMPLES, MAX_RESAMPLES
from mcroc.inference.contrasts import Contrasts, once_for_each_kind
from mcroc.inference.direction import NoTestError, direction_note, lacks_direction
from mcroc.inference.intervals import interval_around
from mcroc.inference.levels import check_level, check_resamples, critical_values, upper_tail, upper_tails
from mcroc.results import Floats, Frame, Integers, MeasureResult, Provenance, Term, percent, table_from
from mcroc.strategies.measurement import Measurement, joint_provenance

ComparisonMethod = Literal["analytic", "bootstrap", "delong", "nadeau_bengio"]
Alternative = Literal["two-sided", "greater", "less"]
Arms = Callable[[int, float], Floats]

_LARGEST_Z = 7.0  # further out, a confidence level rounds to 1
_AGREE = (
    "The models agree on every row, so the variance of the difference is zero. The p-value of a difference "
    "is 1, and the interval is built from the two separate intervals."
)


class Comparison(MeasureResult):
    """A test of the difference between two values, with its confidence interval.

    Attributes
    ----------
    difference
        `estimate_a` minus `estimate_b`. `low` and `high` bound it.
    p_value
        That of the test that was asked for: with a `margin`, of non-inferiority or equivalence.
    statistic
        The difference over its standard error.
    df
        The degrees of freedom, adjusted upward so that t fades into the normal distribution, where they are infinite.
    p_difference
        The two-sided p-value of no difference, whatever was asked for.
    p_above, p_below
        The one-sided p-values for a difference above -`margin`, and for one below `margin`.
    """

    difference: float
    low: float
    high: float
    p_value: float
    standard_error: float
    statistic: float
    df: float
    estimate_a: float
    estimate_b: float
    alternative: Alternative
    margin: float | None
    p_difference: float
    p_above: float
    p_below: float

    estimate = property(lambda self: self.difference, doc="The difference.")

    def describe(self) -> str:
        asked: str = self.alternative
        if margin := self.margin:
            sides = {"greater": f"above {-margin:g}", "less": f"below {margin:g}"}
            asked = f"for a difference {sides.get(asked, f'within ±{margin:g}')}"
        return (
            f"{self.provenance.heading}: {self.estimate_a:.4g} - {self.estimate_b:.4g} = "
            f"{self.difference:.4g}, {percent(self.confidence_level)} interval {self.low:.4g} to {self.high:.4g}, "
            f"p = {self.p_value:.3g} ({asked}; {self.method})"
        )

    def to_frame(self) -> Frame:
        numbers = ("estimate_a", "estimate_b", "difference", "low", "high", "standard_error", "p_value")
        asked = ("alternative", "margin") if self.margin else ("alternative",)
        return table_from(self, "strategy", "aggregate", *numbers, *asked, "confidence_level", "method")


@dataclass(frozen=True)
class ComparisonOptions:
    method: ComparisonMethod = "analytic"
    alternative: Alternative = "two-sided"
    confidence_level: float = 0.95
    n_resamples: int = DEFAULT_RESAMPLES
    seed: int = 0
    margin: float | None = None

    def __post_init__(self) -> None:
        if str(self.method).lower() == "venkatraman":
            raise InputError("Venkatraman's test compares whole curves, not a measure. Use mcroc.compare_curves.")
        check_choice("method", self.method, get_args(ComparisonMethod))
        check_choice("alternative", self.alternative, get_args(Alternative))
        check_level(self.confidence_level)
        check_resamples(self.n_resamples, MAX_RESAMPLES)
        is_number = isinstance(self.margin, Real) and not isinstance(self.margin, bool)
        if self.margin is not None and not (is_number and 0 < self.margin < math.inf):
            raise InputError(
                f"margin must be a number above 0, such as 0.02, but is {self.margin!r}. It is the size of the largest "
                "difference that does not matter, whichever its sign."
            )


class DifferenceVariance(NamedTuple):
    """For each of several differences: its variance on the unit scale, and where that came from.

    `terms` has the method and then its adjustments, or the reason why there is no test. `guard_weight` rises to 1 where
    few units carry the variance. The joint test needs the rest.
    """

    variance: Floats
    df: Floats
    terms: Sequence[tuple[Term, ...] | str]
    guard_weight: Floats
    case_df: Floats
    inflation: Floats
    n_spreads: Floats

    @classmethod
    def of_one(
        cls, variance: float, df: float, terms: tuple[Term, ...] | str, weight: float = 0
    ) -> "DifferenceVariance":
        variances, dfs, weights, *rest = np.array([[variance], [df], [weight], [df], [1], [0]], float)
        return cls(variances, dfs, [terms], weights, *rest)


class Tests(NamedTuple):
    """Several tests: the numbers of a `Comparison` as arrays, and each one's record, or why there is no test."""

    numbers: dict[str, Floats]
    records: Sequence[Provenance | str]
    options: ComparisonOptions

    def comparison(self, index: int) -> Comparison:
        if isinstance(record := self.records[index], str):
            raise NoTestError(record)
        numbers = {name: float(column[index]) for name, column in self.numbers.items()}
        return Comparison(
            **numbers, alternative=self.options.alternative, margin=self.options.margin, provenance=record
        )


def conclude(
    models: Sequence[Measurement], pairs: Contrasts, found: DifferenceVariance, options: ComparisonOptions
) -> Tests:
    """The test of each pair's difference. Its interval and its p-values always agree."""
    lead, level = models[0], options.confidence_level
    scale, widest = lead.window.scale, lead.strategy.value_range[1] - lead.strategy.value_range[0]
    if (margin := (options.margin or 0) / scale) >= widest:
        raise InputError(
            f"margin is {options.margin:g}, but two values of {lead.title} differ by at most {widest * scale:g}. "
            "Give it in the measure's own units, such as 0.02 for two points of AUC."
        )
    heights, values = np.array([(one.height, one.value) for one in models]).T
    gap, is_flat = pairs.of(heights), found.variance == 0
    records = _records(models, pairs, gap, found, options)
    is_tested = np.array([not isinstance(one, str) for one in records])
    gap, found = (
        np.where(is_flat, 0, gap),
        found._replace(guard_weight=is_tested * (is_flat + ~is_flat * found.guard_weight)),
    )
    tail, interval_at = (1 - level) / (2 if options.alternative == "two-sided" else 1), cache(partial(_arms, models))
    (low, greater, above), (high, less, below) = (
        _one_side(interval_at, own, sign * gap, found, tail, margin) for own, sign in ((pairs, 1), (pairs[::-1], -1))
    )
    error, p_difference = np.sqrt(found.variance), np.minimum(1.0, 2 * np.minimum(greater, less))
    p_values = {"two-sided": np.maximum(above, below) if margin else p_difference, "greater": above, "less": below}
    tested = {
        "low": scale * np.maximum(-math.inf if options.alternative == "less" else low, -widest),
        "high": scale * np.minimum(math.inf if options.alternative == "greater" else -high, widest),
        "p_value": p_values[options.alternative],
        "standard_error": error * scale,
        "statistic": gap / (error + is_flat),
        "df": found.df,
        "p_difference": p_difference,
        "p_above": above,
        "p_below": below,
    }
    numbers = {"estimate_a": values[pairs.first], "estimate_b": values[pairs.second]}
    numbers["difference"] = np.where(is_tested, gap * scale, pairs.of(values))
    return Tests(numbers | {name: np.where(is_tested, one, math.nan) for name, one in tested.items()}, records, options)


def _records(
    models: Sequence[Measurement], pairs: Contrasts, gaps: Floats, found: DifferenceVariance, options: ComparisonOptions
) -> list[Provenance | str]:
    """Pairs that were tested alike share one record."""
    undirected = [lacks_direction(one, options.confidence_level) for one in models]
    first_alike: dict[Provenance, int] = {}
    alike = np.array([first_alike.setdefault(one.provenance, number) for number, one in enumerate(models)])
    is_refused = np.array([one.is_bound for one in models]) | undirected
    is_flat = found.variance == 0
    is_special = is_refused[pairs.first] | is_refused[pairs.second] | (is_flat & (np.abs(gaps) > 1e-14))

    def refusal(index: int) -> str:
        a, b = pairs.first[index], pairs.second[index]
        for name, number in (("first", a), ("second", b)):
            if undirected[number]:
                return direction_note(f"the {name} marker ({models[number].value:.4g})")
        if models[a].is_bound or models[b].is_bound:
            return f"No sampled tuple was a hit, so {models[a].title} is only bounded. Compare Hand-Till M instead."
        return (
            f"The difference is {gaps[index] * models[a].window.scale:.6g}, but the variance of the difference is "
            "zero: it is the same for every row, as when a perfect model meets a constant one. No p-value is "
            f"justified; report each model's {argument('mcroc.interval', 'interval')}."
        )

    @cache
    def record(a: int, b: int, terms: tuple[Term, ...], df: str, is_guarded: bool, agree: bool) -> Provenance:
        method, *adjustments = terms
        if df != "inf":
            adjustments.append(Term("student", f"t with {df} adjusted degrees of freedom", value=float(df)))
        if is_guarded or agree:
            adjustments.append(Term("square_and_add", citations=("newcombe1998",)))
        if options.margin:
            adjustments.append(Term("margin", citations=("schuirmann1987",), value=options.margin))
        return joint_provenance(models[a], models[b]).by(
            options.confidence_level, method, adjustments=tuple(adjustments), notes=(_AGREE,) if agree else ()
        )

    is_guarded = found.guard_weight > 0

    def record_at(index: int) -> Provenance | str:
        if isinstance(terms := found.terms[index], str):
            return terms
        if is_special[index]:
            return refusal(index)
        a, b = (alike[side[index]] for side in pairs)
        return record(a, b, terms, f"{found.df[index]:.3g}", is_guarded[index], is_flat[index])

    apart = is_special * np.arange(1, len(gaps) + 1), np.array(list(map(id, found.terms)))
    return once_for_each_kind(record_at, *apart, *(alike[side] for side in pairs), found.df, is_guarded, is_flat)


def _one_side(
    arms_at: Arms, pairs: Sequence[Integers], gap: Floats, found: DifferenceVariance, tail: float, margin: float
) -> tuple[Floats, Floats, Floats]:
    """The lower bound on each first model minus the second, and the p-values for a difference above 0 and -margin."""
    error = np.sqrt(found.variance)
    low = gap - critical_values(tail, found.df) * error

    def p_above(null: float) -> Floats:
        return np.where(error > 0, upper_tails((gap + null) / (error + (error == 0)), found.df), float(not null))

    def reach(places: Any, at: float) -> Floats:
        """Newcombe's (1998) square-and-add rule, which keeps the skew of the two models' intervals."""
        (down, _, first), (_, up, second) = (_each(arms_at, side[places], at) for side in pairs)
        variance, product = found.variance[places], first * second
        correlation = np.clip((first**2 + second**2 - variance) / (2 * product + (product == 0)), -1, 1)
        correlation *= (product > 0) & (variance > 0)
        return np.sqrt(found.guard_weight[places] * np.maximum(down**2 + up**2 - 2 * correlation * down * up, 0))

    p_zero, guarded = p_above(0), np.flatnonzero(found.guard_weight)
    p_margin = p_above(margin) if margin else p_zero
    for place in guarded if margin else ():
        guarded_p = _tail_at(lambda at, place=place: gap[place] + margin - reach([place], at)[0])  # type: ignore[misc]
        p_margin[place] = min(p_zero[place], max(p_margin[place], guarded_p))
    if len(guarded := guarded[low[guarded] <= 0]):  # an end that excludes 0 stays, so that interval and test agree
        low[guarded] = np.minimum(low[guarded], gap[guarded] - reach(guarded, tail))
    return low, p_zero, p_margin


def _arms(models: Sequence[Measurement], number: int, tail: float) -> Floats:
    """How far a model's own interval reaches down and up, and its standard error."""
    own = interval_around(models[number], confidence_level=1 - 2 * min(tail, 0.499))
    return np.array([own.estimate - own.low, own.high - own.estimate, own.standard_error]) / models[number].window.scale


def _each(arms_at: Arms, numbers: Integers, tail: float) -> Floats:
    distinct, places = np.unique(numbers, return_inverse=True)
    return np.array([arms_at(number, tail) for number in distinct.tolist()])[places].T


def _tail_at(room: Callable[[float], float]) -> float:
    """The smallest one-sided level at which a bound still has `room`; 0 if it has at any, and 1/2 if at none."""
    from scipy.optimize import brentq

    if room(0.5) <= 0 or room(upper_tail(_LARGEST_Z)) > 0:
        return 0.5 if room(0.5) <= 0 else 0.0
    return upper_tail(brentq(lambda z: room(upper_tail(z)), 0, _LARGEST_Z, xtol=1e-6))
