"""Several models' scores for the same rows."""

from collections.abc import Callable, Mapping

from numpy.typing import ArrayLike

from mcroc.errors import InputError
from mcroc.scores.arrays import check_same_rows
from mcroc.scores.checked import Scores, Shared, check_scores


def check_models(y_true: ArrayLike, scores: Mapping[str, ArrayLike], shared: Shared) -> dict[str, Scores]:
    """Each model checked, with the classes in one order."""
    return in_one_order(check_each(scores, lambda y_score: check_scores(y_true, y_score, **shared)))


def check_each(scores: Mapping[str, ArrayLike], check: Callable[[ArrayLike], Scores]) -> dict[str, Scores]:
    """Among several models, an error names the one at fault."""
    check_same_rows(scores)
    models = {}
    for name, y_score in scores.items():
        try:
            models[name] = check(y_score)
        except InputError as error:
            raise InputError(f"For {name}: {error}" if len(scores) > 1 else str(error)) from None
    return models


def in_one_order(models: Mapping[str, Scores]) -> dict[str, Scores]:
    """The models with their classes in one order, so that their parts correspond."""
    lead = next((data for data in models.values() if data.one_column), None)
    if lead is not None:
        return {name: data if data.one_column else data.against_rest(lead.labels[1]) for name, data in models.items()}
    labels = next(iter(models.values())).labels
    return {name: data.in_order(labels) for name, data in models.items()}
