"""Test sets drawn from a population: plain, with random class counts, with weights, or in groups."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from experiments.coverage_simulation.populations import Population, population, shared_normals


@dataclass(frozen=True)
class Groups:
    """Each group holds every class, or one (`nested`). `likeness` is the correlation of its rows."""

    count: int
    likeness: float
    nested: bool = False
    uneven: bool = False

    def __str__(self) -> str:
        words = ("uneven " if self.uneven else "") + ("one-class " if self.nested else "")
        return f"{self.count} {words}groups of likeness {self.likeness}"


@dataclass(frozen=True)
class Scenario:
    """Weights are `lognormal` noise, or `informative`: they undo the over-sampling of high scores."""

    family: str
    auc: float
    sizes: tuple[int, ...]
    random_counts: bool = False
    weights: Literal["lognormal", "informative"] | None = None
    groups: Groups | None = None
    curve: str | None = None  # the strategy for bands, if not the trial's own choice

    def __str__(self) -> str:
        sizes = "/".join(map(str, self.sizes)) if len(set(self.sizes)) > 1 else f"{len(self.sizes)} x {self.sizes[0]}"
        extras = (self.random_counts and "random counts", self.weights and f"{self.weights} weights", self.groups)
        return ", ".join(
            [f"{self.family} {self.auc}", sizes, *(str(extra) for extra in (*extras, self.curve) if extra)]
        )

    @property
    def world(self) -> Population:
        return population(self.family, len(self.sizes), self.auc)

    @property
    def mix(self) -> np.ndarray:
        return np.array(self.sizes) / sum(self.sizes)

    @property
    def is_plain(self) -> bool:
        return self.weights is None and self.groups is None

    def draw(
        self, rng: np.random.Generator, *worlds: Population, agreement: float = 0.6
    ) -> tuple[np.ndarray, list[np.ndarray], dict[str, Any]]:
        """Labels, each world's scores for the same rows, and the keywords that describe the sample."""
        counts = np.array(self.sizes)
        while self.random_counts and (counts := rng.multinomial(sum(self.sizes), self.mix)).min() < 2:
            pass
        y = np.repeat(np.arange(len(counts)), counts)
        keywords: dict[str, Any] = {"score_kind": "margin"}
        if self.groups:
            keywords["groups"] = self._assign(y)
        common = self._latent(y, keywords.get("groups"), rng)
        if self.weights == "lognormal":
            keywords["sample_weight"] = rng.lognormal(sigma=0.8, size=len(y))
        elif self.weights == "informative":
            # Three rows in four come from the upper half of the last column; the other columns follow it.
            upper = rng.random(len(y)) < 0.75
            common *= np.where(upper == (common[:, -1] > 0), 1, -1)[:, np.newaxis]
            keywords["sample_weight"] = np.where(upper, 1.0, 3.0)
        scores = []
        for world in worlds or (self.world,):
            own = self._latent(y, keywords.get("groups"), rng) if worlds else 0
            latent = np.sqrt(agreement) * common + np.sqrt(1 - agreement) * own if worlds else common
            scores.append(world.scores(y, latent)[:, 1 if len(counts) == 2 else slice(None)])
        return y, scores, keywords

    def _assign(self, y: np.ndarray) -> np.ndarray:
        assert self.groups
        place = np.concatenate([(np.arange(count) + 0.5) / count for count in np.bincount(y)])
        group = (self.groups.count * (place**2 if self.groups.uneven else place)).astype(int)
        return group + self.groups.count * y * self.groups.nested

    def _latent(self, y: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
        n_classes = len(self.sizes)
        rows = shared_normals(rng, len(y), n_classes)
        if groups is None or self.groups is None:
            return rows
        # A group is easy or hard for all its classes at once, which is where ignoring groups does most harm.
        effects = shared_normals(rng, groups.max() + 1, n_classes)[groups]
        turned = np.take_along_axis(effects, (np.arange(n_classes) - y[:, np.newaxis]) % n_classes, axis=1)
        return np.sqrt(self.groups.likeness) * turned + np.sqrt(1 - self.groups.likeness) * rows
