"""What a model's bands are made from: its mean curves and their draws, each made once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import get_args

import numpy as np

from mcroc.binary.averaging import Averaging, MeanCurve
from mcroc.errors import check_choice
from mcroc.inference.band_results import BandKind
from mcroc.inference.levels import check_level, check_resamples
from mcroc.inference.phantom import Draws, height_draws
from mcroc.strategies.tally import Tally

MAX_RESAMPLES = 100_000
DEFAULT_RESAMPLES = {"pointwise": 2_000, "simultaneous": 4_000}
_FEWEST_IN_A_SUBSET = 50  # rows of a class in a fold

# Steps of 0.005, and finer ones at both ends, where a curve is steepest.
GRID = np.unique(np.concatenate([np.arange(10, 2000, 10), [1, 2, 4, 6, 1994, 1996, 1998, 1999]])) / 2000


@dataclass(frozen=True, kw_only=True)
class BandOptions:
    """`most_rows` is for figures of very large data: a band from a random subset is valid, only wider."""

    kind: BandKind = "pointwise"
    confidence_level: float = 0.95
    n_resamples: int | None = None
    seed: int = 0
    most_rows: int | None = None

    def __post_init__(self) -> None:
        check_choice("kind of band", self.kind, get_args(BandKind))
        check_level(self.confidence_level)
        check_resamples(self.resamples, MAX_RESAMPLES)

    @property
    def resamples(self) -> int:
        return DEFAULT_RESAMPLES[self.kind] if self.n_resamples is None else self.n_resamples


@dataclass(frozen=True, eq=False)
class Resampling:
    """A band and the differences from other models share the vertical average and its draws."""

    tally: Tally
    options: BandOptions
    _heights: dict[int, Draws] = field(default_factory=dict)

    @cached_property
    def drawn(self) -> Tally:
        """About `most_rows` rows, in whole cases; all of them where that would starve a class or split groups."""
        data, most_rows = self.tally.data, self.options.most_rows
        if most_rows is None or len(data.codes) <= most_rows or data.design.grouped:
            return self.tally
        uniform = np.random.default_rng(self.options.seed).random(len(data.codes))
        keep = (uniform if data.design.units is None else uniform[data.design.units]) < most_rows / len(data.codes)
        fewest = np.bincount(data.codes[keep], minlength=len(data.labels)).min()
        if fewest < _FEWEST_IN_A_SUBSET * len(data.design.folds):
            return self.tally
        return Tally(self.tally.plan, data.subset(keep))

    @property
    def notes(self) -> tuple[str, ...]:
        kept, every = len(self.drawn.data.codes), len(self.tally.data.codes)
        note = f"The band is drawn from a random {kept:,} of the {every:,} rows, so it is wider than it need be."
        return (note,) if kept < every else ()

    def curve(self, averaging: Averaging) -> MeanCurve:
        if averaging == "vertical":
            return self._vertical
        return self.tally.mean_curve(averaging, most_points=self.options.most_rows)

    def heights(self, n_resamples: int) -> Draws:
        """Draws of the vertical average on `GRID`."""
        if n_resamples not in self._heights:
            self._heights[n_resamples] = height_draws(self.drawn, GRID, n_resamples, self.options.seed)
        return self._heights[n_resamples]

    @cached_property
    def _vertical(self) -> MeanCurve:
        return self.tally.mean_curve("vertical", most_points=self.options.most_rows)
