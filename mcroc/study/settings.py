"""The keys of a config that govern analysis and drawing. They need no data sets or models."""

import math
from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from mcroc.binary.partial import WHOLE
from mcroc.errors import InputError, suggestion
from mcroc.inference import bootstrap
from mcroc.inference.bands import resampling
from mcroc.inference.bands.rectangles import MAX_THRESHOLDS
from mcroc.inference.conclusion import ComparisonMethod
from mcroc.inference.curves.calibration import MOST_BINS, Binning
from mcroc.inference.intervals import IntervalMethod
from mcroc.inference.levels import FEWEST_RESAMPLES
from mcroc.strategies.protocol import shown_title
from mcroc.strategies.registry import named_strategy
from mcroc.study.decision_settings import DecisionSettings
from mcroc.study.diagnostic_settings import CHOOSING_KEYS, DiagnosticSettings
from mcroc.study.paper_config import PaperSettings
from mcroc.study.paper_figures_config import OtherCurve
from mcroc.study.strategy_choice import StrategyChoice as StrategyChoice
from mcroc.study.tables import ClassName, ConfigTable, OneOrMany, as_list

DEFAULT_STRATEGIES = ("ova", "pairwise", "hand_till", "vus")

Share = Annotated[float, Field(gt=0, lt=1)]
Name = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


def lead_among(strategies: Sequence[str]) -> str:
    """The strategy that a report leads with: Hand-Till M where it is listed, else the first."""
    return "hand_till" if "hand_till" in strategies else strategies[0]


def _checked_margin(margin: Any) -> Any:
    for one in margin.values() if isinstance(margin, Mapping) else () if margin is None else [margin]:
        if isinstance(one, bool) or not (isinstance(one, int | float) and 0 < one < math.inf):
            raise InputError(
                f"Expected a number above 0, or one for each strategy as in {{ hand_till = 0.02 }}, but got {one!r}. "
                "A margin is the size of the largest difference that does not matter, whichever its sign."
            )
    return margin


class Intervals(ConfigTable):
    """`method` names the intervals and, unless `test` does, the tests."""

    method: Literal[IntervalMethod, ComparisonMethod] = "analytic"
    test: ComparisonMethod | None = None
    n_resamples: int = Field(default=2000, ge=FEWEST_RESAMPLES, le=bootstrap.MAX_RESAMPLES)

    @property
    def interval_method(self) -> str:
        """A method that is only a test leaves the intervals at their default."""
        return self.method if self.method in get_args(IntervalMethod) else "analytic"

    @property
    def test_method(self) -> str:
        """The methods that are only intervals are bootstraps, and go with the bootstrap test."""
        return self.test or (self.method if self.method in get_args(ComparisonMethod) else "bootstrap")


class Curves(ConfigTable):
    averaging: Annotated[tuple[Literal["vertical", "threshold"], ...], OneOrMany] = Field(
        default=("vertical", "threshold"), min_length=1
    )
    band: Literal["pointwise", "simultaneous", "none"] = "pointwise"
    rectangles: bool = False
    n_resamples: int | None = Field(default=None, ge=FEWEST_RESAMPLES, le=resampling.MAX_RESAMPLES)
    most_bands: int = Field(default=4, ge=1)
    also: Annotated[tuple[OtherCurve, ...], OneOrMany] = ()
    n_bins: int = Field(default=10, ge=1, le=MOST_BINS)
    binning: Binning = "quantile"
    span: Share | Literal[1] | None = None
    thresholds: Annotated[tuple[Annotated[float, Field(ge=0, lt=1)], ...], OneOrMany] | None = Field(
        default=None, min_length=1, max_length=MAX_THRESHOLDS
    )
    prevalence: Share | dict[str, Share] | None = None

    @model_validator(mode="after")
    def _rectangles_have_their_average(self) -> Self:
        if self.rectangles and "threshold" not in self.averaging:
            raise InputError('Only a threshold average has rectangles. Add "threshold" to averaging.')
        return self


class Figures(ConfigTable):
    style: Literal["one_column", "two_columns", "slides"] = "two_columns"
    view: Literal["auto", "full", "zoom", "log"] = "auto"
    formats: Annotated[tuple[Literal["pdf", "svg", "png"], ...], OneOrMany] = ("pdf", "svg", "png")


def _told_apart(strategies: dict[str, Any]) -> dict[str, Any]:
    """Strategies that share a title are shown with their names beside it."""
    titles = [one.title for one in strategies.values()]
    for name, one in strategies.items():
        if titles.count(one.title) > 1 and name != one.title:
            strategies[name] = copy(one)
            vars(strategies[name])["shown_as"] = f"{one.title} ({name})"
    return strategies


class Settings(ConfigTable):
    """How stored predictions become results and figures. Make one with `Settings.parse(values)`."""

    seed: int = Field(default=0, ge=0)
    strategies: Annotated[tuple[StrategyChoice, ...], OneOrMany] = Field(
        default=DEFAULT_STRATEGIES,
        validate_default=True,
    )
    confidence_level: float = Field(default=0.95, gt=0, lt=1)
    control: Name | None = None
    margin: Annotated[float | dict[str, float] | None, BeforeValidator(_checked_margin)] = None
    reference: ClassName | None = None
    development: ClassName | None = None
    intervals: Intervals = Intervals()
    curves: Curves = Curves()
    figures: Figures = Figures()
    decisions: DecisionSettings | None = None
    diagnostic: DiagnosticSettings | None = None
    paper: PaperSettings | None = None

    @classmethod
    def from_manifest(cls, manifest: Mapping[str, Any], base: Path | None = None, /, **changes: Any) -> Self:
        """The settings of a stored run, with `changes`, whose modules may lie in `base`.

        A strategy may be one that the run gave its own name. One that cannot be made here is an error only when used.
        """
        values = {key: value for key, value in manifest["config"].items() if key in cls.model_fields}
        stored = values.get("strategies", DEFAULT_STRATEGIES)
        values["strategies"] = list(map(StrategyChoice.from_manifest, as_list(stored)))
        named = {one.name: one for one in values["strategies"] if one.name}
        for key, change in changes.items():
            if key == "strategies":
                listed = change if isinstance(change, list | tuple) else [change]
                change = [named.get(choice, choice) if isinstance(choice, str) else choice for choice in listed]
            if key == "diagnostic" and isinstance(change, Mapping) and change.keys() & set(CHOOSING_KEYS[:3]):
                change = dict.fromkeys(CHOOSING_KEYS) | dict(change)  # a new way to choose replaces the old
            is_table = isinstance(change, Mapping) and isinstance(values.get(key), Mapping)
            values[key] = {**values[key], **change} if is_table else change
        if isinstance(values.get("margin"), Mapping) and "strategies" in changes:  # a strategy takes its margin along
            titles = [choice.title for choice in cls.parse({"strategies": values["strategies"]}, base=base).strategies]
            asked = changes.get("margin") or {}
            values["margin"] = {name: one for name, one in values["margin"].items() if name in titles or name in asked}
        return cls.parse(values, source="The run's settings", base=base)

    def for_analysis(self) -> "Settings":
        """Without a config's data and models, and with each strategy made: what a worker elsewhere needs."""
        made = tuple(StrategyChoice(use=one, name=name) for name, one in self.resolved_strategies().items())
        values = {key: getattr(self, key) for key in Settings.model_fields}
        return Settings.model_validate(values | {"strategies": made})

    @property
    def lead_strategy(self) -> str:
        return lead_among([choice.title for choice in self.strategies])

    @property
    def interval_options(self) -> dict[str, Any]:
        """The settings as the keywords of `mcroc.interval`."""
        shared = {
            "n_resamples": self.intervals.n_resamples,
            "confidence_level": self.confidence_level,
            "rng": self.seed,
        }
        return {"method": self.intervals.interval_method, **shared}

    @property
    def test_options(self) -> dict[str, Any]:
        """The settings as the keywords of `mcroc.compare`, without the margin."""
        return self.interval_options | {"method": self.intervals.test_method}

    def margin_of(self, strategy: str) -> float | None:
        return self.margin.get(strategy) if isinstance(self.margin, dict) else self.margin

    def resolved_strategies(self) -> dict[str, Any]:
        """The strategy instances, by the names that results give them."""
        return _told_apart({choice.title: choice.resolve() for choice in self.strategies})

    @property
    def strategy_titles(self) -> dict[str, str]:
        return {name: shown_title(one) for name, one in self.resolved_strategies().items()}

    def strategy(self, name: str) -> Any:
        """One of these strategies, or else a registered one. The name may be a run folder's, so it imports nothing."""
        wanted = [choice for choice in self.strategies if choice.is_available or choice.title == name]
        return _told_apart({choice.title: choice.resolve() for choice in wanted}).get(name) or named_strategy(name)

    def remember_strategies(self) -> None:
        """Let this user redraw a run that has these strategies."""
        for choice in self.strategies:
            choice.remember()

    @model_validator(mode="after")
    def _strategies_are_distinct(self) -> Self:
        titles = [choice.title for choice in self.strategies]
        if not titles:
            raise InputError("strategies: Name at least one.")
        for title in titles:
            if titles.count(title) > 1:
                raise InputError(
                    f'strategies: Two are called {title!r}. Name them apart: {{ use = "...", name = "..." }}.'
                )
        return self

    @model_validator(mode="after")
    def _margins_suit_the_strategies(self) -> Self:
        titles = [choice.title for choice in self.strategies]
        for name in self.margin if isinstance(self.margin, dict) else ():
            if name not in titles:
                raise InputError(f"margin: {name!r} is not among the strategies. {suggestion(name, titles)}")
        for name, strategy in ((choice.title, choice.resolve()) for choice in self.strategies if choice.is_available):
            lowest, highest = strategy.value_range
            if (margin := self.margin_of(name)) and margin >= (highest - lowest) * getattr(
                strategy, "window", WHOLE
            ).scale:
                raise InputError(
                    f"margin: No two values of {name!r} differ by {margin:g}. "
                    "Give it in the measure's own units, such as 0.02 for two points of AUC."
                )
        return self
