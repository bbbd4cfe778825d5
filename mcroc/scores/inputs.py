"""How a public function takes its input, so that its body is written once, on checked `Scores`.

The body's first parameters are the checked scores, and its last is `**shared: Unpack[Shared]`. Most bodies never
read `shared`, but type checkers learn the keywords from it::

    @takes_one_model()
    def interval(data: Scores, strategy: str = "hand_till", *, rng: Rng = None, **shared: Unpack[Shared]): ...

    @takes_two_models()
    def compare(a: Scores, b: Scores, strategy: str = "hand_till", **shared: Unpack[Shared]): ...

    @takes_models(check_one_sample, least=1)
    def decide(models: dict[str, Scores], *, costs: Any = None, **shared: Unpack[Shared]): ...

    interval(y_true, y_score, "vus", groups=patient)
    interval(predictions, "vus", aggregate="pooled")  # keywords override those of the predictions
    interval(data, "vus")  # inside mcroc: Scores, which take only pos_label, neg_label and aggregate
    interval(y_true, {"a": score_a, "b": score_b}), interval([a, b])  # the body runs for each: a ByModel
    compare(y_true, score_a, score_b), compare(a, b)
    decide(y_true, {"a": score_a}), decide({"a": a, "b": b}), decide([a, b]), decide(reading), decide(a)

The decorator's first argument makes one model's `Scores`. It is `check_scores`, one of the checks in
`mcroc.scores.samples`, or any `check(y_true, y_score, *, own_keyword=None, **shared)`, where `y_score` may be
`Scores` already. Its own keywords join the shared ones, and the body may declare and read them too.

The body's docstring describes only its own parameters. The data and the shared keywords are added to it, and so are
`strategy`, `confidence_level` and `rng` unless it describes them.
`Scores.form` says how the scores were given, for a rule that must read new ones in the same way.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import is_dataclass, replace
from functools import cache, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from mcroc.errors import InputError, listing, suggestion
from mcroc.scores.by_model import ByModel
from mcroc.scores.checked import Scores, check_scores
from mcroc.scores.docstrings import completed, described
from mcroc.scores.predictions import Predictions
from mcroc.scores.several import Check, check_together, for_each_model

P = ParamSpec("P")
R = TypeVar("R", covariant=True)
_Y_TRUE = "    Each row's class. In place of the labels and scores, pass\n    {}."


class PublicFunction(Protocol[P, R]):
    """For type checkers: the data in any of their forms, and then the body's own parameters."""

    @overload
    def __call__(self, predictions: object, /, *args: P.args, **kwargs: P.kwargs) -> R: ...
    @overload
    def __call__(self, y_true: object, y_score: object, *args: P.args, **kwargs: P.kwargs) -> R: ...
    @overload
    def __call__(self, y_true: object, scores: object, *args: P.args, **kwargs: P.kwargs) -> R: ...
    @overload
    def __call__(self, y_true: object, score_a: object, score_b: object, *args: P.args, **kwargs: P.kwargs) -> R: ...


class OneModelFunction(Protocol[P, R]):
    """As `PublicFunction`, with a `ByModel` for a dict of models. Data of unknown type match the first forms."""

    @overload
    def __call__(self, predictions: Predictions | Scores, /, *args: P.args, **kwargs: P.kwargs) -> R: ...
    @overload
    def __call__(self, y_true: ArrayLike, y_score: ArrayLike, *args: P.args, **kwargs: P.kwargs) -> R: ...
    @overload
    def __call__(self, predictions: dict[Any, Any], /, *args: P.args, **kwargs: P.kwargs) -> ByModel: ...
    @overload
    def __call__(self, y_true: object, y_score: dict[Any, Any], *args: P.args, **kwargs: P.kwargs) -> ByModel: ...
    @overload
    def __call__(self, predictions: object, /, *args: P.args, **kwargs: P.kwargs) -> R: ...
    @overload
    def __call__(self, y_true: object, y_score: object, *args: P.args, **kwargs: P.kwargs) -> R: ...


def takes_one_model(
    check: Check = check_scores, *, name: str = "y_score", shortcut: Callable[..., Any] | None = None
) -> Callable[[Callable[Concatenate[Scores, P], R]], OneModelFunction[P, R]]:
    """Make `body(data, ...)` a function of `(y_true, y_score, ...)` or of `(predictions, ...)`.

    `name` is that of the score argument. `shortcut` sees a call's arguments first, and gives its result or None.
    """
    truth = _Y_TRUE.format("one model's `Predictions`, or a list or dict of several models'")
    several = "\n    A dict from models' names to their scores gives a `ByModel`, which holds each one's result."
    data = {"y_true": truth, name: described(check_scores)["y_score"] + several}
    return lambda body: _public(body, check, data, shortcut=shortcut)


def takes_two_models(
    check: Check = check_scores, *, names: tuple[str, str] = ("score_a", "score_b")
) -> Callable[[Callable[Concatenate[Scores, Scores, P], R]], PublicFunction[P, R]]:
    """Make `body(a, b, ...)` a function of `(y_true, score_a, score_b, ...)` or of two `Predictions`."""
    words = "    Two models' scores for the same rows, each a column a class, or one column for two classes."
    truth = _Y_TRUE.format("two models' `Predictions`, whose rows are matched by case")
    return lambda body: _public(body, check, {"y_true": truth, ", ".join(names): words})


def takes_models(
    check: Check = check_scores, *, least: int = 2
) -> Callable[[Callable[Concatenate[dict[str, Scores], P], R]], PublicFunction[P, R]]:
    """Make `body(models, ...)` a function of `(y_true, scores, ...)` or of at least `least` `Predictions`."""
    words = "    A dict from each model's name to its scores" + (", or one model's scores." if least == 1 else ".")
    truth = _Y_TRUE.format("a list or dict of `Predictions`, or the result of `read_predictions`")
    return lambda body: _public(body, check, {"y_true": truth, "scores": words}, least)


def _public(body: Any, check: Check, data: dict[str, str], least: int | None = None, shortcut: Any = None) -> Any:
    """`data` documents `y_true` and the score arguments. The body gets a `Scores` for each, or with `least` a dict."""
    names = tuple(", ".join(data).split(", ")[1:])
    of_check = _keywords(check) | _keywords(check_scores)
    signature = _signature(body, ("y_true", *names), of_check)
    known, called, takes_one = signature.parameters.keys(), body.__name__, len(names) == 1 and least is None

    @wraps(body)
    def function(*args: Any, **kwargs: Any) -> Any:
        are_arrays = len(args) > 1 and type(args[0]) is type(args[1]) is np.ndarray
        is_for_each = takes_one and not are_arrays and _has_several(names[0], args, kwargs)
        if shortcut is not None and not is_for_each and (result := shortcut(*args, **kwargs)) is not None:
            return result
        if takes_one and are_arrays and not kwargs:
            return body(check(*args[:2]), *args[2:])  # the common call has nothing to sort out
        if not kwargs.keys() <= known:
            unknown = next(key for key in kwargs if key not in known)
            raise TypeError(f"{called}() has no keyword {unknown!r}. {suggestion(unknown, known, most=len(known))}")
        if isinstance(kwargs.get("folds"), Iterator):  # every model reads it
            kwargs["folds"] = list(kwargs["folds"])
        y_true, given, rest = _split(called, names, 1 if is_for_each else least, args, kwargs)
        shared = {key: kwargs[key] for key in kwargs if key in of_check}
        if is_for_each:

            def alone(one: Any, own: Mapping[str, Any]) -> Any:
                labels = () if isinstance(one, Predictions | Scores) else (y_true,)
                return function(*labels, one, *rest, **(kwargs | dict(own)))

            return ByModel(for_each_model(alone, y_true, given, shared))
        models = check_together(y_true, given, shared, check)
        return body(*(models.values() if least is None else [models]), *rest, **kwargs)

    function.__doc__ = completed(body, known, data, described(check) | described(check_scores))
    function.__signature__ = signature  # type: ignore[attr-defined]
    function.__annotations__ = {key: one.annotation for key, one in signature.parameters.items()}
    function.__annotations__["return"] = signature.return_annotation
    return function


def _has_several(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    """Whether a function of one model is given a dict of models, or else the predictions of several."""
    first = args[0] if args else kwargs.get("y_true")
    if (labelled := labelled_models(first)) is not None:
        return len(labelled) > 1 or (isinstance(first, Mapping) and not is_dataclass(first))
    return isinstance(args[1] if len(args) > 1 else kwargs.get(name), Mapping)


def _split(
    called: str, names: tuple[str, ...], least: int | None, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Any, dict[str, Any], list[Any]]:
    """A call's first argument, its models by name, and its other positional arguments. The data leave `kwargs`."""
    rest = list(args)

    def take(name: str) -> Any:
        if not rest and name not in kwargs:
            raise TypeError(f"{called}() is missing the argument {name!r}.")
        return rest.pop(0) if rest else kwargs.pop(name)

    y_true = take("y_true")
    given = labelled_models(y_true)
    if given is None:
        given = {name: take(name) for name in names} if least is None else _by_name(take(names[0]))
        if any(isinstance(one, Predictions) for one in given.values()):
            raise InputError(f"Predictions hold their own labels, so call {called} without y_true.")
    elif least is None:
        found = list(given.items())
        while len(found) < len(names) and rest and (more := labelled_models(rest[0])):
            found, rest = [*found, *more.items()], rest[1:]
        if len(found) != len(names):
            raise InputError(
                f"{called} takes the Predictions of two models, but got those of {listing(name for name, _ in found)}."
            )
        given = {name: one for name, (_, one) in zip(names, found, strict=True)}
    if twice := kwargs.keys() & {"y_true", *names}:
        raise TypeError(f"{called}() got two values for the argument {min(twice)!r}.")
    if least is not None and len(given) < least:
        count = "two models" if least == 2 else f"{least} model"
        raise InputError(f"{called} needs at least {count}: a dict from each one's name to its scores or Predictions.")
    return y_true, given, rest


def labelled_models(given: Any) -> dict[str, Any] | None:
    """The models by name, if they bring their own labels; None for anything else, such as `y_true`."""
    if isinstance(given, np.ndarray):
        return None
    if isinstance(given, Predictions | Scores):
        return {getattr(given, "model", "model"): given}
    if is_dataclass(given):  # a table may have a column of this name
        given = getattr(given, "predictions", None)
    if isinstance(given, list | tuple) and given and all(isinstance(one, Predictions) for one in given):
        return _unique([(one.model, one) for one in given])
    if isinstance(given, Mapping) and given and all(isinstance(one, Predictions | Scores) for one in given.values()):
        named = _by_name(given).items()  # messages call a model by its key
        return {name: replace(one, model=name) if isinstance(one, Predictions) else one for name, one in named}
    return None


def _by_name(scores: Any) -> dict[str, Any]:
    return _unique(list(scores.items())) if isinstance(scores, Mapping) else {"model": scores}


def _unique(models: list[tuple[Any, Any]]) -> dict[str, Any]:
    named = {str(name): one for name, one in models}
    if len(named) < len(models):
        raise InputError("Two models have the same name. Pass a dict that gives each its own.")
    return named


@cache
def _keywords(check: Check) -> dict[str, inspect.Parameter]:
    return {name: one for name, one in inspect.signature(check).parameters.items() if one.kind is one.KEYWORD_ONLY}


def _signature(body: Any, data: tuple[str, ...], shared: Mapping[str, inspect.Parameter]) -> inspect.Signature:
    signature = inspect.signature(body)
    *own, _ = list(signature.parameters.values())[len(data) - 1 :]
    first = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=Any) for name in data]
    last = [one for name, one in shared.items() if name not in signature.parameters]
    return signature.replace(parameters=[*first, *own, *last])
