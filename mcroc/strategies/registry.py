"""Strategies by name: the built-in ones, those a script registers, and those of installed packages."""

import inspect
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from mcroc.errors import InputError, check_choice, suggestion
from mcroc.strategies.function import FunctionMeasure
from mcroc.strategies.protocol import ConfusionStatistic, MeanLoss, Measure, Reduction, TupleStatistic
from mcroc.user_code import hiding_advice, import_object, top_module

ENTRY_POINT_GROUP = "mcroc.strategies"

MeasureClass = TypeVar("MeasureClass", bound=type[Measure])

_KINDS = (Reduction, TupleStatistic, MeanLoss, ConfusionStatistic)
_KIND_NAMES = "mcroc.Reduction, TupleStatistic, MeanLoss or ConfusionStatistic"
_SKLEARN_METRIC = re.compile(r"sklearn\.metrics(?:\._\w+)?[.:](\w+)")
_DOTTED_PATH = re.compile(r"\w+([.:]\w+)+")

_registered: dict[str, type[Measure]] = {}


def register(name: str) -> Callable[[MeasureClass], MeasureClass]:
    """A class decorator that makes a strategy available by name, in calls and in configs.

    Parameters
    ----------
    name
        What `strategy=` will call it. A name that another class holds is refused.

    Returns
    -------
    callable
        The decorator, for a subclass of `Reduction`, `TupleStatistic`, `MeanLoss` or `ConfusionStatistic`.

    Examples
    --------
    >>> @register("first_against_second")  # doctest: +SKIP
    ... class FirstAgainstSecond(Reduction):
    ...     def problems(self, labels):
    ...         return [mcroc.Problem(positive=[0], negative=[1], score=0)]
    """

    def add(strategy: MeasureClass) -> MeasureClass:
        if not (isinstance(strategy, type) and issubclass(strategy, _KINDS)):
            raise InputError(f"Strategy {name!r} must be a subclass of {_KIND_NAMES}.")
        holder = _registered.get(name, strategy)
        # A notebook cell that runs again defines the same class anew.
        if (holder.__module__, holder.__qualname__) != (strategy.__module__, strategy.__qualname__):
            raise InputError(f"The strategy name {name!r} is taken by {holder.__module__}.{holder.__qualname__}.")
        strategy.name = name
        _registered[name] = strategy
        return strategy

    return add


def strategy_names() -> list[str]:
    """Every name that `strategy=` accepts.

    Returns
    -------
    list of str
        The built-in, registered and installed strategies, in alphabetical order.

    Examples
    --------
    >>> "hand_till" in strategy_names()
    True
    """
    return sorted({*_registered, *_installed().names})


def is_known_everywhere(name: str) -> bool:
    """Whether a name needs no script to register it: it is built in, or an installed package's."""
    return (name in _registered and top_module(_registered[name].__module__) == "mcroc") or name in _installed().names


def get_strategy(strategy: str | Measure | Callable[..., Any], /, **options: Any) -> Measure:
    """An instance as it is, or with these options, a named strategy, a class or a function.

    A dotted path may name the instance, the class or the function.
    """
    if isinstance(strategy, str) and strategy not in _registered and _DOTTED_PATH.fullmatch(strategy):
        strategy = strategy if strategy in _installed().names else _imported(strategy)
    if isinstance(strategy, (*_KINDS, FunctionMeasure)):
        if options:
            raise InputError(f"Strategy {strategy.name!r} is made already, so it takes no options. Give its class.")
        return _checked(strategy)
    if isinstance(strategy, type) and issubclass(strategy, _KINDS):
        return _made(strategy, options)
    if callable(strategy) and not isinstance(strategy, type):
        return _checked(FunctionMeasure.of(strategy, options))
    if not isinstance(strategy, str):
        raise InputError(
            f"strategy must be a name, a function or an instance such as mcroc.Vus(), but is {strategy!r}."
        )
    return named_strategy(strategy, **options)


def named_strategy(name: str, /, **options: Any) -> Measure:
    """One of `strategy_names()`. It takes no dotted path, so it is safe on a name from anyone's file."""
    if name not in _registered:
        check_choice("strategy", name, strategy_names())
        _load(name)
    return _made(_registered[name], options)


def _made(cls: type[Measure], options: dict[str, Any]) -> Measure:
    if options:
        accepted = inspect.signature(cls).parameters
        takes_anything = any(option.kind is option.VAR_KEYWORD for option in accepted.values())
        if not takes_anything and (unknown := options.keys() - accepted.keys()):
            option = min(unknown)
            hint = suggestion(option, accepted) if accepted else "It takes none."
            raise InputError(f"Strategy {cls.name!r} has no option {option!r}. {hint}")
    try:
        made = cls(**options)
    except TypeError as error:
        raise InputError(f"Strategy {cls.name!r} cannot be made from these options: {error}") from error
    return _checked(made)


def _imported(path: str) -> Any:
    """scikit-learn's metrics only compute, so they need no trust. Python's own library holds no measure."""
    found = None
    if metric := _SKLEARN_METRIC.fullmatch(path):
        from sklearn import metrics

        found = getattr(metrics, metric[1]) if metric[1] in metrics.__all__ else None
    if found is None and top_module(path) not in sys.stdlib_module_names:
        found = import_object(path, "strategy")
    inner = found.func if isinstance(found, partial) else found
    is_function = (
        callable(inner) and top_module(getattr(inner, "__module__", None) or "builtins") not in sys.stdlib_module_names
    )
    if not (issubclass(found, _KINDS) if isinstance(found, type) else is_function or isinstance(found, Measure)):
        if advice := hiding_advice(path):
            raise InputError(f"Cannot import the strategy {path!r}.{advice}")
        raise InputError(
            f"Strategy {path!r} must be a function of labels and scores, such as those of sklearn.metrics, "
            f"or a subclass or instance of {_KIND_NAMES}."
        )
    return found


def _checked(strategy: Measure) -> Measure:
    span, direction = tuple(strategy.value_range), strategy.greater_is_better
    if len(span) != 2 or not span[0] < span[1] or not isinstance(direction, bool):
        raise InputError(f"Strategy {strategy.name!r} needs a value_range (low, high) and a boolean greater_is_better.")
    if strategy.generalises_auc and (span, direction) != ((0, 1), True):
        raise InputError(f"Strategy {strategy.name!r} generalises the AUC, so it runs from 0 at worst to 1 at best.")
    return strategy


def _installed() -> Any:
    from importlib.metadata import entry_points

    return entry_points(group=ENTRY_POINT_GROUP)


def _load(name: str) -> None:
    entry_point = _installed()[name]
    try:
        loaded = entry_point.load()
    except Exception as error:
        raise InputError(f"Strategy {name!r} could not be loaded from {entry_point.value}: {error!r}") from error
    register(name)(loaded)
