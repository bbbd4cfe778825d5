"""Build a classifier from a name, a dotted path, a class or an instance, refusing anything else."""

import inspect
from collections.abc import Mapping
from typing import Any

from sklearn import base
from sklearn.utils import all_estimators, get_tags

from mcroc.errors import InputError, check_choice, suggestion
from mcroc.learners.boosters import is_booster, settle_parameters
from mcroc.learners.named import NAMED_MODELS
from mcroc.learners.parts import owner, parameters
from mcroc.user_code import import_object

_OTHER_KINDS = (base.RegressorMixin, base.ClusterMixin, base.OutlierMixin, base.DensityMixin)


def build_estimator(use: Any, params: Mapping[str, Any]) -> Any:
    """An unfitted classifier with these parameters.

    TOML has neither None nor objects, so the text "None" stands for None, and a table with the key
    `use` for another classifier, also within a list.
    """
    if isinstance(use, str) and "." not in use:
        if use not in NAMED_MODELS:
            raise InputError(
                f"Unknown model {use!r}. {suggestion(use, NAMED_MODELS)} "
                "Or give a class's dotted path, such as 'sklearn.svm.LinearSVC'."
            )
        use, params = NAMED_MODELS[use].path, NAMED_MODELS[use].defaults | dict(params)
    values = {name: _parameter_value(value) for name, value in params.items()}
    estimator = _import(use) if isinstance(use, str) else use
    _check_classifier_class(estimator if isinstance(estimator, type) else type(estimator), use)
    if isinstance(estimator, type):
        estimator = _construct(estimator, {name: value for name, value in values.items() if "__" not in name})
        values = {name: value for name, value in values.items() if "__" in name}
    estimator = _cloned(estimator)
    for name, value in values.items():
        if is_booster(booster := owner(estimator, name)):  # it takes more parameters than it lists
            booster.set_params(**{name.rpartition("__")[2]: value})
        else:
            check_choice(f"{type(estimator).__name__} parameter", name, parameters(estimator))
            estimator.set_params(**{name: value})
    settle_parameters(estimator)
    _check_instance(estimator)
    return estimator


def _cloned(estimator: Any) -> Any:
    parameters(estimator)
    try:
        return base.clone(estimator, safe=False)
    except (TypeError, RuntimeError) as error:
        raise InputError(f"Cannot make a fresh {type(estimator).__name__} for each fit: {error}") from error


def _parameter_value(value: Any) -> Any:
    if isinstance(value, str) and value == "None":
        return None
    if isinstance(value, Mapping) and "use" in value:
        for key in value:
            check_choice("key", key, ("use", "params"))
        return build_estimator(value["use"], value.get("params", {}))
    if type(value) is list:
        return [_parameter_value(item) if isinstance(item, Mapping | list) else item for item in value]
    return value


def _import(path: str) -> Any:
    try:
        return import_object(path, "model")
    except InputError as error:
        if not path.startswith("sklearn."):
            raise
        known = [f"{cls.__module__.partition('._')[0]}.{name}" for name, cls in all_estimators("classifier")]
        raise InputError(f"{error} {suggestion(path, known).partition('Choose from')[0]}".strip()) from error


def _check_classifier_class(cls: type, given: Any) -> None:
    if not (
        hasattr(cls, "fit")
        and any(hasattr(cls, method) for method in ("predict_proba", "decision_function", "predict"))
        and not issubclass(cls, _OTHER_KINDS)
    ):
        raise InputError(
            f"{given!r} is not a classifier class or an instance of one. A model needs scikit-learn's interface: "
            "fit, and one of predict_proba, decision_function and predict."
        )


def _construct(cls: type, params: dict[str, Any]) -> Any:
    accepted = inspect.signature(cls).parameters
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        for name in params:
            check_choice(f"{cls.__name__} parameter", name, accepted)
    try:
        return cls(**params)
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot make a {cls.__name__}: {error}") from error


def _check_instance(estimator: Any) -> None:
    name = type(estimator).__name__
    if not isinstance(estimator, base.BaseEstimator):
        return
    # A pipeline or a search shows what it is only once it holds its inner estimator.
    kind = get_tags(estimator).estimator_type
    if kind not in ("classifier", None):
        raise InputError(f"This {name} is a {kind}, not a classifier.")
    # scikit-learn checks values only in `fit`, through this method; one of our classes overrides it.
    own_rules = type(estimator)._validate_params is not base.BaseEstimator._validate_params
    if own_rules or hasattr(estimator, "_parameter_constraints"):
        try:
            estimator._validate_params()
        except ValueError as error:
            raise InputError(str(error)) from error
