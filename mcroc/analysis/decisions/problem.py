"""One data set's models, ready for the decision methods."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mcroc.analysis.decisions.finding import CROSS_FITTED, DecisionNote, Finding
from mcroc.analysis.estimates import Estimates
from mcroc.analysis.models import Models
from mcroc.decisions.rule import regrets
from mcroc.errors import InputError, listing
from mcroc.inference.direction import direction_note, lacks_direction
from mcroc.labels import versus
from mcroc.results import Term
from mcroc.scores import Scores
from mcroc.study.decision_settings import Conditions, DecisionSettings
from mcroc.study.settings import Settings

Output = Iterator[Finding | str]  # of a method; a string is a note
Naming = Callable[[str, str], str]  # how a caption shows a level of a factor, such as "model" or "class"


def own_name(factor: str, name: str) -> str:
    return name


class NotApplicableError(InputError):
    """The method is for another number of classes or models."""


@dataclass(frozen=True, eq=False)
class DecisionProblem:
    """A data set's models, with the costs and class mix under which to decide."""

    analysis: Estimates
    conditions: Conditions
    checked: Models
    is_validation: bool = False
    shown: Naming = own_name

    @property
    def options(self) -> dict[str, Any]:
        """The keywords of the calls that choose a rule and score it."""
        level, seed = self.analysis.settings.confidence_level, self.analysis.settings.seed
        return {"cross_fit": self.conditions.cross_fit, "confidence_level": level, "rng": seed}

    @property
    def cross_fitting(self) -> tuple[Term, ...]:
        """The adjustments of those calls."""
        return (CROSS_FITTED,) if self.conditions.cross_fit else ()

    @cached_property
    def without_direction(self) -> list[str]:
        """Markers whose every threshold would be read from the wrong end."""
        scores, level = self.checked.scores, self.analysis.settings.confidence_level
        scores = {} if self.is_validation else scores
        return [name for name, data in scores.items() if lacks_direction(data.one_sample(), level)]

    @cached_property
    def models(self) -> dict[str, Scores]:
        """The largest set of models that scored the same rows, with their folds pooled."""
        checked = self.checked
        families = [[name for name in family if name not in self.without_direction] for family in checked.families]
        return {name: checked.scores[name].one_sample() for name in max(families, key=len, default=[])}

    @property
    def notes(self) -> Iterator[DecisionNote]:
        for name in self.without_direction:
            yield DecisionNote(f"Decisions leave out {name!r}. {direction_note(repr(name))}", is_omission=True)
        placed = (*self.models, *self.without_direction)
        if others := listing(name for name in self.checked.scores if name not in placed):
            yield DecisionNote(f"Decisions leave out {others}, tested on other rows than the rest.")

    @property
    def lead(self) -> Scores:
        return next(iter(self.models.values()))

    @cached_property
    def two_classes(self) -> dict[str, Scores]:
        """The positive class against the rest or the negative one."""
        positive, negative = self.conditions.positive, self.conditions.negative
        if positive is None and len(self.lead.labels) > 2:
            raise NotApplicableError("It is for two classes: name one in decisions.positive.")
        return {name: data.two_class_view(positive, negative, may_choose=True) for name, data in self.models.items()}

    @property
    def two_class_lead(self) -> Scores:
        return next(iter(self.two_classes.values()))

    @property
    def subject(self) -> str:
        return versus(self.shown_classes(self.two_class_lead.labels))

    def shown_classes(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(self.shown("class", label) for label in labels)

    @cached_property
    def prevalence(self) -> float:
        """That of the two-class problem: as given, else from the priors, else the sample's."""
        conditions, labels, (negative, positive) = self.conditions, self.lead.labels, self.two_class_lead.labels
        if conditions.prevalence is not None:
            return conditions.prevalence
        if (mix := conditions.class_mix(labels)) is None:
            return float(self.two_class_lead.class_shares[1])
        share = mix[labels.index(positive)]
        return float(share if conditions.negative is None else share / (share + mix[labels.index(negative)]))

    @cached_property
    def operating_condition(self) -> dict[str, Any]:
        """The two-class problem's prevalence and error costs: as given, else the matrix's for its two classes."""
        conditions, labels = self.conditions, self.lead.labels
        cost_fp, cost_fn = conditions.error_costs
        if conditions.costs is not None and not conditions.names_error_costs:
            if len(labels) > 2 and conditions.negative is None:
                raise InputError(
                    "A cost matrix does not say what confusing one class with the rest costs. "
                    "Give decisions.cost_fp and cost_fn, or name a class in decisions.negative."
                )
            sides = [labels.index(label) for label in self.two_class_lead.labels]
            cost_fp, cost_fn = regrets(conditions.cost_matrix(labels)[np.ix_(sides, sides)]).tolist()
        return {"cost_fp": cost_fp, "cost_fn": cost_fn, "prevalence": self.prevalence}

    def stakes(self, labels: tuple[str, ...]) -> dict[str, Any]:
        """The `costs` and `priors` of `decide`."""
        costs, mix = self.conditions.cost_matrix(labels), self.conditions.class_mix(labels)
        return {"costs": pd.DataFrame(costs, labels, labels), "priors": None if mix is None else pd.Series(mix, labels)}

    def of_classes(self, least: int, most: int) -> dict[str, Scores]:
        """`models`, for a method that needs a score column for each of this many classes."""
        if self.lead.one_column or not least <= len(self.lead.labels) <= most:
            count = f"{least}" if least == most else f"{least} to {most:,}"
            raise NotApplicableError(f"It is for {count} classes, with a score for each.")
        return self.models


def conditions_for(settings: Settings, dataset: str) -> Conditions:
    return (settings.decisions or DecisionSettings()).for_dataset(dataset)


def with_probabilities(models: dict[str, Scores]) -> Generator[str, None, dict[str, Scores]]:
    """Return the models that have them, and yield a note on the others."""
    usable = {name: data for name, data in models.items() if data.kind != "margin"}
    if not usable:
        raise NotApplicableError("It needs probabilities, and every model gives margins.")
    if others := listing(name for name in models if name not in usable):
        yield f"Decision methods that need probabilities leave out the margins of {others}."
    return usable
