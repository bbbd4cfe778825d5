"""The keys of a config that govern analysis and drawing. They need no data sets or models."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_serializer, model_validator

from mcroc.errors import InputError
from mcroc.strategies import get_strategy
from mcroc.study.tables import OneOrMany, Table, plain


class StrategyChoice(Table):
    """A strategy's name or an instance, its options, and what results call it."""

    use: Any
    name: str | None = Field(default=None, min_length=1)
    params: dict[str, Any] = Field(default_factory=dict)

    def resolve(self) -> Any:
        return get_strategy(self.use, **self.params)

    @property
    def title(self) -> str:
        return self.name or self.resolve().name

    @model_validator(mode="before")
    @classmethod
    def _from_name_or_instance(cls, value: Any) -> Any:
        return value if isinstance(value, Mapping | cls) else {"use": value}

    @model_validator(mode="after")
    def _exists(self) -> Self:
        self.resolve()
        return self

    @model_serializer(when_used="json")
    def _describe(self) -> dict[str, Any]:
        """An instance is written as a name and options only if those make it again."""
        use, params = self.use, self.params
        if is_dataclass(use):
            options = plain({field.name: getattr(use, field.name) for field in fields(use) if field.init})
            with suppress(InputError):
                if type(get_strategy(self.resolve().name, **options)) is type(use):
                    use, params = self.resolve().name, options
        if not isinstance(use, str):
            use = f"<{plain(use)}>"
        return {"use": use, "name": self.name, "params": plain(params)}


class Intervals(Table):
    method: Literal["analytic", "bootstrap"] = "analytic"
    n_resamples: int = Field(default=2000, ge=1)


class Curves(Table):
    averaging: Annotated[tuple[Literal["vertical", "threshold"], ...], OneOrMany] = ("vertical", "threshold")
    band: Literal["pointwise", "simultaneous", "none"] = "pointwise"
    n_resamples: int = Field(default=1000, ge=1)


class Settings(Table):
    """How stored predictions become results and figures. Make one with `Settings.parse(values)`."""

    seed: int = Field(default=0, ge=0)
    strategies: Annotated[tuple[StrategyChoice, ...], OneOrMany] = Field(
        default=("ova", "pairwise", "hand_till", "vus"),
        validate_default=True,
    )
    confidence_level: float = Field(default=0.95, gt=0, lt=1)
    intervals: Intervals = Intervals()
    curves: Curves = Curves()

    @classmethod
    def from_manifest(cls, manifest: Mapping[str, Any], **changes: Any) -> Self:
        """The settings of a stored run, with top-level keys replaced by `changes`."""
        stored = {key: value for key, value in manifest["config"].items() if key in cls.model_fields}
        return cls.parse(stored | changes, source="The run's settings")

    def resolved_strategies(self) -> dict[str, Any]:
        """The strategy instances, by the names that results give them."""
        return {choice.title: choice.resolve() for choice in self.strategies}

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
