"""The `[models.NAME]` tables of a config, and the learners that they stand for."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from mcroc.errors import InputError, listing
from mcroc.learners.fit import Output
from mcroc.learners.learner import Learner, make_learner
from mcroc.learners.outputs import output_kind
from mcroc.learners.parts import parameters
from mcroc.learners.preprocessing import Preprocess
from mcroc.learners.tuning import TunedLearner
from mcroc.study.settings import StrategyChoice
from mcroc.study.tables import Anything, ChoiceTable, ConfigTable, OneOrMany, plain
from mcroc.user_code import importing, top_module


def _settings(grid: Mapping[str, list[Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every combination of a grid's values, with its text; an empty grid has one."""
    for values in product(*grid.values()):
        params = dict(zip(grid, values, strict=True))
        yield ", ".join(f"{name}={plain(value)}" for name, value in params.items()), params


def _check_grid(grid: dict[str, list[Any]]) -> dict[str, list[Any]]:
    for name, values in grid.items():
        if not values or len({str(plain(value)) for value in values}) < len(values):
            raise InputError(f"{name} needs a list of distinct values, but got {plain(values)}.")
    return grid


Grid = Annotated[dict[str, Annotated[list[Anything], OneOrMany]], AfterValidator(_check_grid)]
SeedCount = Annotated[int, Field(ge=1, le=1000, strict=True)]


class Tuning(ConfigTable):
    grid: Grid = Field(min_length=1)
    strategy: StrategyChoice = Field(default="hand_till", validate_default=True)
    folds: int = Field(default=3, ge=2)


class ModelConfig(ChoiceTable):
    """`grid` makes a model of each combination; `tune` makes one that chooses among them."""

    use: Anything
    params: dict[str, Anything] = Field(default_factory=dict)
    grid: Grid = Field(default_factory=dict)
    tune: Tuning | None = None
    preprocess: Preprocess | None = None
    output: Output | None = None
    fit_weights: bool = False
    seeds: SeedCount | None = None

    _imported: list[str] = PrivateAttr(default_factory=list)

    @property
    def modules(self) -> set[str]:
        """The top-level modules of its dotted paths, at any depth."""
        return set(map(top_module, self._imported))

    def learners(self, name: str) -> list[tuple[str, Learner | TunedLearner]]:
        with importing(self._beside) as scope:
            self._imported = scope.imported
            return [
                (f"{name}({text})" if text else name, self._learner(self.params | params))
                for text, params in _settings(self.grid)
            ]

    def _learner(self, params: dict[str, Any]) -> Learner | TunedLearner:
        def make(chosen: dict[str, Any]) -> Learner:
            return make_learner(
                self.use,
                params | chosen,
                preprocess=self.preprocess,
                output=self.output,
                fit_weights=self.fit_weights,
            )

        if self.tune is None:
            return make({})
        candidates = {text: make(chosen) for text, chosen in _settings(self.tune.grid)}
        strategy = self.tune.strategy.resolve()
        for estimator in (one.estimator for one in candidates.values() if strategy.needs_probabilities):
            if hasattr(estimator, "decision_function") and output_kind(estimator, self.output) == "margin":
                raise InputError(f"tune.strategy {strategy.name!r} needs probabilities, but this model gives margins.")
        return TunedLearner(candidates, strategy, self.tune.folds)

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        names = [*self.params, *self.grid, *(self.tune.grid if self.tune else ())]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise InputError(f"{listing(twice)} is set in more than one of params, grid and tune.grid.")
        self.learners("")
        return self


def describe_learner(learner: Learner | TunedLearner) -> dict[str, Any]:
    """A model's entry in the manifest; for a tuned one, the parameters that its candidates share."""
    candidates = list(learner.candidates.values()) if isinstance(learner, TunedLearner) else [learner]
    first, *others = (plain(parameters(candidate.estimator)) for candidate in candidates)
    entry = {
        "class": plain(type(candidates[0].estimator)),
        "params": {name: value for name, value in first.items() if all(o.get(name) == value for o in others)},
        "preprocess": candidates[0].preprocess,
        "fit_weights": candidates[0].fit_weights,
    }
    if isinstance(learner, TunedLearner):
        entry["tune"] = {
            "candidates": list(learner.candidates),
            "strategy": learner.strategy.name,
            "title": learner.strategy.title,
            "folds": learner.folds,
        }
    return entry
