"""A strategy in a config, how a manifest records it, and how it is made again from there."""

import inspect
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_serializer, model_validator

from mcroc.errors import InputError, argument
from mcroc.strategies import Measure, get_strategy
from mcroc.strategies.function import FunctionMeasure
from mcroc.strategies.registry import is_known_everywhere
from mcroc.study import trust
from mcroc.study.tables import ChoiceTable, FilePath, plain
from mcroc.user_code import NotTrustedError, current_scope, home_of, importing, top_module


@dataclass(frozen=True)
class Unavailable:
    """A run's strategy that cannot be made here. The run still opens, and only its use is an error."""

    entry: Mapping[str, Any]
    reason: str


class StrategyChoice(ChoiceTable):
    """A strategy's name, dotted path or object, its options, and what results call it.

    `folder` holds the module of a dotted path; by default it is the config's.
    """

    use: Any
    name: str | None = Field(default=None, min_length=1)
    params: dict[str, Any] = Field(default_factory=dict)
    folder: FilePath | None = None

    _is_trusted: bool = PrivateAttr(default_factory=lambda: current_scope().is_trusted)

    @classmethod
    def from_manifest(cls, entry: Any) -> Any:
        """The choice that a manifest records. It imports only what this user has run or trusted before."""
        entry = {"use": entry} if isinstance(entry, str) else entry
        if not (isinstance(entry, Mapping) and isinstance(use := entry.get("use"), str)):
            raise InputError(f"The run's settings: strategies: Expected a strategy, but got {entry!r}.")
        title = str(entry.get("name") or use.replace(":", ".").rpartition(".")[2])
        try:
            with importing(is_trusted=trust.is_trusted(entry)):
                return cls.model_validate(dict(entry) | {"params": _with_infinities(entry.get("params", {}))})
        except ValueError as error:
            fault = error.errors()[0].get("ctx", {}).get("error", error)  # type: ignore[attr-defined]
            return cls(use=Unavailable(entry, _why_unavailable(title, entry, fault)), name=title or None)

    @property
    def is_available(self) -> bool:
        return not isinstance(self.use, Unavailable)

    def resolve(self) -> Any:
        if not self.is_available:
            raise InputError(self.use.reason)
        with importing(self.folder or self._beside, is_trusted=self._is_trusted):
            return get_strategy(self.use, **self.params)

    @property
    def title(self) -> str:
        return self.name or self.resolve().name

    def remember(self) -> None:
        """Let this user redraw a run that has this strategy."""
        if self.is_available and "folder" in (entry := self.model_dump(mode="json")):
            trust.remember(entry)

    @model_validator(mode="after")
    def _exists(self) -> Self:
        if self.is_available:
            self.resolve()
        return self

    @model_serializer(when_used="json")
    def _describe(self) -> dict[str, Any]:
        """An object is written as a name or a path with options, but only if those make it again."""
        if not self.is_available:
            return dict(self.use.entry)
        made = self.resolve()
        for use, params in _spellings(self.use, self.params, made):
            with suppress(InputError), importing(self.folder or self._beside) as scope:
                again = get_strategy(use, **params)
                if use is self.use or _is_same(again, made):
                    entry = {"use": use, "name": self.name, "params": plain(params)}
                    if scope.imported:
                        home = next(filter(None, map(home_of, map(top_module, scope.imported))), None)
                        return entry | {"name": self.title, "folder": home and str(home)}
                    return entry if again.name == made.name else entry | {"name": self.title}
        return {"use": f"<{plain(self.use)}>", "name": self.title, "params": plain(self.params)}


def _spellings(use: Any, params: Mapping[str, Any], made: Measure) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """The ways in which another process might make a strategy, the best first."""
    maker: Any = type(made)
    if use is made and isinstance(made, FunctionMeasure):
        own = {one.name: getattr(made, one.name) for one in fields(made) if one.name not in ("function", "options")}
        params = own | dict(made.options)
    elif use is made:
        params = {name: getattr(made, name) for name in inspect.signature(maker).parameters if hasattr(made, name)}
    if isinstance(made, FunctionMeasure):
        maker = made.function
    if isinstance(use, str) and (is_known_everywhere(use) or use != made.name):
        yield use, params
    elif _is_data(params):
        if is_known_everywhere(made.name):
            yield made.name, params
        if hasattr(maker, "__qualname__") and maker.__module__ != "__main__":
            yield plain(maker), params
    if isinstance(use, str):
        yield use, params  # registered by a script, which can redraw it
    elif _is_data(params):
        yield made.name, params


def _is_data(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(isinstance(key, str | int) and _is_data(item) for key, item in value.items())
    if isinstance(value, list | tuple):
        return all(map(_is_data, value))
    return value is None or isinstance(value, str | int | float | np.generic | np.ndarray)


def _is_same(a: Measure, b: Measure) -> bool:
    """What a class computes on first use is left out, and so is the title that a run gave it."""

    def state(one: Measure) -> Any:
        own = vars(one) | {"shown_as": ""}
        return plain({key: value for key, value in own.items() if not hasattr(getattr(type(one), key, 0), "func")})

    return type(a) is type(b) and getattr(a, "function", None) is getattr(b, "function", None) and state(a) == state(b)


def _with_infinities(value: Any) -> Any:
    """JSON has none, so `plain` wrote them as text. They occur as the ends of a `value_range`."""
    if isinstance(value, Mapping) and isinstance(ends := value.get("value_range"), list):
        infinite = {"inf": math.inf, "-inf": -math.inf}
        return {**value, "value_range": [infinite.get(str(end), end) for end in ends]}
    return value


def _why_unavailable(title: str, entry: Mapping[str, Any], fault: Exception) -> str:
    flag = argument("trust=True", "--trust")
    others = argument(
        'redraw it with other strategies, as in {"strategies": ["ova"]}', "choose others with `mcroc report --strategy`"
    )
    if isinstance(fault, NotTrustedError):
        where = f" from {str(entry['folder'])!r}" if entry.get("folder") else ""
        return (
            f"The run's strategy {title!r} would import and call {str(fault)!r}{where}, which you have not run here "
            f"before. If you trust the run and that code, add {flag}. Otherwise {others}."
        )
    if entry["use"].startswith("<") or not (
        entry.get("folder") or is_known_everywhere(entry["use"]) or "." in entry["use"]
    ):
        return (
            f"The run's strategy {title!r} was made or registered in Python, and is not here. Give it again, as in "
            f'mcroc.redraw(path, {{"strategies": [...]}}), or {others}.'
        )
    moved = f" If it has moved, add {flag} in its new folder." if entry.get("folder") else ""
    return f"The run's strategy {title!r} cannot be made. {fault}{moved} To do without it, {others}."
