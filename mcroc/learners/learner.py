"""A classifier with its preprocessing: trained on some rows, it scores others."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone

from mcroc.errors import InputError, check_choice, listing
from mcroc.learners.boosters import prepare_frames, set_class_count
from mcroc.learners.class_tables import bind_tables, named_classes
from mcroc.learners.dataset import Dataset
from mcroc.learners.estimators import build_estimator
from mcroc.learners.fit import Fit, Output, Scorer
from mcroc.learners.named import NAMED_MODELS
from mcroc.learners.outputs import check_output, class_columns, output_kind
from mcroc.learners.parts import holds_pipeline, parameters, parts, weight_keyword
from mcroc.learners.preprocessing import Preprocess, fit_preprocessing
from mcroc.learners.searches import search_outcome


@dataclass(frozen=True, eq=False)
class Learner:
    """An unfitted classifier and how it is fed and read."""

    estimator: Any
    preprocess: Preprocess = "scaled"
    output: Output | None = None
    fit_weights: bool = False

    @property
    def weights_positive(self) -> bool:
        """Whether a parameter weights the label 1, which must then be the positive class."""
        given = parameters(self.estimator).items()
        return any(name.endswith("scale_pos_weight") and value not in (None, 1) for name, value in given)

    @property
    def random_states(self) -> dict[str, Any]:
        """Each `random_state` parameter, at any depth. One that is None comes from the fit's seed."""
        given = sorted(parameters(self.estimator).items())
        found = {name: value for name, value in given if name.rpartition("__")[2] == "random_state"}
        if not found and hasattr(self.estimator, "random_state"):  # a class without get_params
            return {"random_state": self.estimator.random_state}
        return found

    def check_classes(self, classes: tuple[str, ...], positive: str | None) -> None:
        """Refuse parameters that are about a class which the data set lacks."""
        if self.weights_positive and len(classes) == 2 and positive is None:
            raise InputError(f"scale_pos_weight weights the positive class. Set positive to one of {listing(classes)}.")
        for parameter, name in named_classes(self.estimator):
            check_choice(f"class in {parameter}", name, classes)

    def fit_and_score(self, train: Dataset, test: pd.DataFrame, seed: int) -> Fit:
        return self.fit(train, seed)(test)

    def fit(self, train: Dataset, seed: int) -> Scorer:
        """Fit a fresh copy. A class absent from `train` gets the lowest score: 0, or a margin of -inf."""
        # Consecutive labels, because some libraries take no others.
        present, labels = np.unique(train.truth, return_inverse=True)
        if self.weights_positive and train.classes[present[0]] == train.positive:
            present, labels = present[::-1], len(present) - 1 - labels
        estimator = self._fresh(seed)
        routed = bind_tables(estimator, [train.classes[code] for code in present])
        set_class_count(estimator, len(present))
        train_features, prepare = fit_preprocessing(train.features, self.preprocess)
        if self.preprocess == "none" and not holds_pipeline(estimator):
            train_features, prepare = prepare_frames(estimator, train_features)
        options = {keyword: weights[labels] for keyword, weights in routed.items()}
        if self.fit_weights and train.weights is not None:
            options[str(weight_keyword(estimator))] = train.weights / train.weights.mean()
        with config_context(enable_metadata_routing=True if routed else None):
            estimator.fit(train_features, labels, **options)
        kind, tuning = output_kind(estimator, self.output), search_outcome(estimator)

        def score(test: pd.DataFrame) -> Fit:
            scores = np.full((len(test), len(train.classes)), -np.inf if kind == "margin" else 0.0)
            scores[:, present] = class_columns(estimator, prepare(test), np.arange(len(present)), kind)
            return Fit(scores, kind, tuning=tuning)

        return score

    def _fresh(self, seed: int) -> Any:
        estimator = clone(self.estimator, safe=False)
        for part in parts(estimator):
            _limit_threads(part)
        changes = {}
        rng = np.random.default_rng(seed)
        for name, value in sorted(parameters(estimator).items()):
            if name.rpartition("__")[2] == "random_state" and value is None:
                changes[name] = int(rng.integers(2**31))
        if changes:
            estimator.set_params(**changes)
        if getattr(estimator, "random_state", 0) is None:  # a class without get_params
            estimator.random_state = int(rng.integers(2**31))
        return estimator


def make_learner(
    use: Any,
    params: Mapping[str, Any] | None = None,
    *,
    preprocess: Preprocess | None = None,
    output: Output | None = None,
    fit_weights: bool = False,
) -> Learner:
    """A checked learner from a model's name, a dotted path, a class or an instance."""
    estimator = build_estimator(use, params or {})
    check_output(estimator, output)
    if bind_tables(clone(estimator, safe=False), []) and fit_weights:
        raise InputError(
            "fit_weights cannot be combined with a class_weight table inside a one-vs-rest, one-vs-one or "
            "output-code wrapper. Leave out one of them."
        )
    if fit_weights and weight_keyword(estimator) is None:
        raise InputError(
            f"fit_weights is set, but {type(estimator).__name__}.fit takes no sample_weight, or cannot hand it on."
        )
    if preprocess is None and isinstance(use, str) and use in NAMED_MODELS:
        preprocess = NAMED_MODELS[use].preprocess
    elif preprocess is None:
        # A pipeline may pick columns by name or position, so it gets them as they are.
        preprocess = "none" if holds_pipeline(estimator) else "scaled"
    return Learner(estimator, preprocess, output, fit_weights)


def _limit_threads(part: Any) -> None:
    """Use one thread unless `n_jobs` is a count: "every core" is too many when fits run side by side."""
    n_jobs = parameters(part, deep=False).get("n_jobs", 1)
    # None means one to scikit-learn, which deprecates some of its n_jobs, but every core to others.
    if n_jobs is None and type(part).__init__.__module__.startswith("sklearn."):
        return
    if n_jobs is None or (isinstance(n_jobs, Integral) and int(n_jobs) < 1):
        part.set_params(n_jobs=1)
