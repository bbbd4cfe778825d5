"""Cross-validated learners. The truth is the mean over the fitted fold models, scored on many fresh rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sklearn.tree import DecisionTreeClassifier

Model = Callable[[np.ndarray], np.ndarray]

FRESH_ROWS = 12_000


@dataclass(frozen=True)
class Study:
    """Gaussian classes whose centres are `distance` apart. A row has two independent, equally good sets of features.

    Folds are `stratified`; `uneven` in class mix; `offset`, each on a score scale of its own;
    `unequal`, with more noise in each fold's scores than in the last one's; or `grouped`.
    """

    learner: Literal["lda", "tree", "knn"]
    distance: float
    sizes: tuple[int, ...]
    n_folds: int = 5
    n_repeats: int = 1
    folds: Literal["stratified", "uneven", "offset", "unequal", "grouped"] = "stratified"

    def __str__(self) -> str:
        sizes = "/".join(map(str, self.sizes))
        return (
            f"{self.learner}, distance {self.distance}, {sizes}, {self.n_folds} {self.folds} folds x {self.n_repeats}"
        )

    @property
    def is_plain(self) -> bool:
        return self.folds != "grouped"

    def features(self, y: np.ndarray, rng: np.random.Generator, groups: np.ndarray | None = None) -> np.ndarray:
        n_features = max(5, len(self.sizes))
        noise = rng.standard_normal((len(y), n_features))
        if groups is not None:
            effects = rng.standard_normal((groups.max() + 1, len(self.sizes), n_features))
            noise = np.sqrt(0.7) * noise + np.sqrt(0.3) * effects[groups, y]
        return noise + self.distance / np.sqrt(2) * np.eye(n_features)[y]

    def run(
        self, rng: np.random.Generator, n_models: int = 1
    ) -> tuple[np.ndarray, list[np.ndarray], dict[str, Any], list[Model]]:
        """Labels, each model's out-of-fold scores, their keywords, and the first model's fits."""
        y = np.repeat(np.arange(len(self.sizes)), self.sizes)
        groups = np.arange(len(y)) % (4 * self.n_folds) if self.folds == "grouped" else None
        splits = [self._split(y, groups, rng) for _ in range(self.n_repeats)]
        scores, fits = [], []
        for _ in range(n_models):
            x, by_repeat = self.features(y, rng, groups), []
            for fold_of_row in splits:
                out = np.empty((len(y), len(self.sizes)))
                for fold in range(self.n_folds):
                    test = fold_of_row == fold
                    fits.append(self._disturbed(self._fit(x[~test], y[~test]), fold))
                    out[test] = fits[-1](x[test])
                by_repeat.append(out)
            scores.append(self.columns(np.concatenate(by_repeat)))
        keywords = {
            "folds": np.concatenate(splits),
            "repeats": np.repeat(np.arange(self.n_repeats), len(y)),
            "ids": np.tile(np.arange(len(y)), self.n_repeats),
            "groups": None if groups is None else np.tile(groups, self.n_repeats),
            "score_kind": "margin",
        }
        return np.tile(y, self.n_repeats), scores, keywords, fits[: self.n_folds * self.n_repeats]

    def fresh(self, fits: list[Model], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Labels, scores and folds of new rows, at least 1,500 for each fit."""
        each = max(FRESH_ROWS // len(fits), 1500) * 2 // len(self.sizes)
        counts = np.rint(each * len(self.sizes) * np.array(self.sizes) / sum(self.sizes)).astype(int)
        y = np.repeat(np.arange(len(self.sizes)), counts)
        scores = np.concatenate([fit(self.features(y, rng)) for fit in fits])
        return np.tile(y, len(fits)), self.columns(scores), np.repeat(np.arange(len(fits)), len(y))

    def columns(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 1] if len(self.sizes) == 2 else scores

    def _split(self, y: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
        if groups is not None:
            return rng.permutation(groups.max() + 1)[groups] % self.n_folds
        shares = np.linspace(1, 9, self.n_folds) if self.folds == "uneven" else np.ones(self.n_folds)
        edges = [np.cumsum(shares[:: 1 if k % 2 else -1]) / shares.sum() for k in range(len(self.sizes))]
        places = [(rng.permutation(size) + 0.5) / size for size in self.sizes]
        return np.concatenate([np.searchsorted(edge, place) for edge, place in zip(edges, places, strict=True)])

    def _disturbed(self, model: Model, fold: int) -> Model:
        if self.folds == "unequal":
            return lambda new: model(new) + 0.5 * fold * new[:, -1:]  # the last feature carries no signal
        return lambda new: model(new) + fold * (self.folds == "offset")

    def _fit(self, x: np.ndarray, y: np.ndarray) -> Model:
        if self.learner == "tree":
            tree = DecisionTreeClassifier(min_samples_leaf=5, random_state=0).fit(x, y)
            return lambda new: tree.predict_proba(new)
        if self.learner == "knn":
            one_hot = np.eye(len(self.sizes))[y]
            return lambda new: one_hot[np.argpartition((x**2).sum(1) - 2 * new @ x.T, 5)[:, :5]].mean(axis=1)
        means = np.array([x[y == k].mean(axis=0) for k in range(len(self.sizes))])
        slopes = np.linalg.solve(np.cov((x - means[y]).T), means.T)

        def log_odds(new: np.ndarray) -> np.ndarray:
            logits = new @ slopes - (means * slopes.T).sum(axis=1) / 2
            return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)

        return log_odds
