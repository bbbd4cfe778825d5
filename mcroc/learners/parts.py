"""The estimators that a model is made of: itself, those inside it, and those that a search may put there."""

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from mcroc.errors import InputError


def parameters(estimator: Any, *, deep: bool = True) -> dict[str, Any]:
    """Every parameter, by default with those of inner estimators; none for a class without `get_params`."""
    try:
        found = estimator.get_params() if hasattr(estimator, "get_params") else {}
    except (AttributeError, RuntimeError) as error:
        raise InputError(
            f"Cannot read the parameters of {type(estimator).__name__}: {error}. By scikit-learn's rules, its "
            "__init__ names each argument and stores it, unchanged, in an attribute of that name."
        ) from error
    return {name: value for name, value in found.items() if deep or "__" not in name}


def parts(estimator: Any) -> Iterator[Any]:
    """The estimator and every estimator in it."""
    for part in [estimator, *filter(_is_estimator, parameters(estimator).values())]:
        yield part
        for grid in search_grids(part):
            for candidate in (value for name in grid for value in candidates(grid, name)):
                if _is_estimator(candidate):
                    yield from parts(candidate)


def binary_parts(estimator: Any) -> list[Any]:
    """The parts that are trained on two-class problems, with the labels 0 and 1, in place of the classes."""
    reductions = (OneVsRestClassifier, OneVsOneClassifier, OutputCodeClassifier)
    return [inner for part in parts(estimator) if isinstance(part, reductions) for inner in parts(part.estimator)]


def holds_pipeline(estimator: Any) -> bool:
    return any(isinstance(part, Pipeline) for part in parts(estimator))


def resamples(estimator: Any) -> bool:
    """Whether it holds a sampler, which changes the rows but not the weights that travel beside them."""
    return any(hasattr(part, "fit_resample") for part in parts(estimator))


def weight_keyword(estimator: Any) -> str | None:
    """The keyword of `fit` by which row weights reach every classifier in the model, if there is one."""
    from sklearn.ensemble import StackingClassifier, VotingClassifier

    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        inner = None if resamples(estimator) else weight_keyword(last)
        return inner and f"{step}__{inner}"
    if isinstance(estimator, VotingClassifier | StackingClassifier):
        members = [member for _, member in estimator.estimators] + [getattr(estimator, "final_estimator", None)]
        takes_weights = all(weight_keyword(one) == "sample_weight" for one in members if _is_estimator(one))
    else:
        takes_weights = has_fit_parameter(estimator, "sample_weight")
    return "sample_weight" if takes_weights else None


def owner(estimator: Any, name: str) -> Any:
    """The part that a parameter such as `step__depth` belongs to, or None if there is no such part."""
    path = name.rpartition("__")[0]
    return parameters(estimator).get(path) if path else estimator


def search_grids(part: Any) -> list[dict[str, Any]]:
    """The tables of candidates of a `GridSearchCV` or its kin; none for any other estimator."""
    grids = getattr(part, "param_grid", None) or getattr(part, "param_distributions", None)
    if not grids or not hasattr(part, "estimator"):
        return []
    return [grid for grid in ([grids] if isinstance(grids, Mapping) else grids) if isinstance(grid, dict)]


def candidates(grid: Mapping[str, Any], name: str) -> list[Any]:
    """The values that a grid lists for a parameter; none for a distribution."""
    return list(grid[name]) if isinstance(grid[name], list | tuple) else []


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)
