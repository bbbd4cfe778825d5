"""The `[paper.figures.NAME]` tables of a config, and the keys that each kind of figure takes."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, StrictBool, model_validator

from mcroc.errors import InputError, check_choice, listing, suggestion
from mcroc.study.decision_settings import METHODS
from mcroc.study.paper_items import Names, PaperItem, Text
from mcroc.study.paper_page import Length
from mcroc.study.tables import OneOrMany

Factor = Literal["dataset", "model", "class", "strategy", "subgroup"]
OtherCurve = Literal["precision_recall", "calibration", "net_benefit"]
OTHER_CURVES: tuple[str, ...] = get_args(OtherCurve)


@dataclass(frozen=True)
class KindKeys:
    """What a kind of figure can be split by, and the keys that it takes beyond those of every figure."""

    factors: tuple[Factor, ...]
    keys: tuple[str, ...] = ()


_EVERY: tuple[Factor, ...] = ("dataset", "model", "class", "strategy", "subgroup")
_NO_CLASS: tuple[Factor, ...] = ("dataset", "model", "strategy", "subgroup")
_OF_DECISIONS: tuple[Factor, ...] = ("dataset", "model", "subgroup")
_NO_STRATEGY: tuple[Factor, ...] = ("dataset", "model", "class", "subgroup")
_DECISIONS_WITH_LIMITS: tuple[str, ...] = ("det", "hull", "points", "cost_curves", "probabilistic_auc")
_LIMITS = ("xlim", "ylim")
_CURVES = (
    "overlay",
    "bands",
    "view",
    "axes",
    "averaging",
    "rectangles",
    "legend_values",
    "chance",
    "each_seed",
    *_LIMITS,
)
_WITHOUT_FIGURE = ("polytope", "operating_weights", "h_measure", "agreement")
DECISION_KINDS: tuple[str, ...] = tuple(method for method in METHODS if method not in _WITHOUT_FIGURE)
ORDERED_KINDS = {"ordered_surface": (), "ordered_pairs": ("axes", "chance", *_LIMITS), "ordered_cutoffs": _LIMITS}
KINDS = {
    "curves": KindKeys(_EVERY, _CURVES),
    "classes": KindKeys(_EVERY, _CURVES),
    "difference": KindKeys(_EVERY, ("against", "averaging", "bands", "axes", *_LIMITS)),
    "pairs": KindKeys(_NO_CLASS),
    "estimates": KindKeys(_EVERY, ("rows", "chance", "xlim")),
    "subgroups": KindKeys(_EVERY, ("rows", "chance", "xlim")),
    "comparisons": KindKeys(_NO_CLASS, ("rows", "against", "xlim")),
    "ranks": KindKeys(("strategy",), ("test",)),
    "sweeps": KindKeys(("dataset", "model", "strategy"), ("bands", *_LIMITS)),
    **{name: KindKeys(("dataset", "model", "subgroup"), keys) for name, keys in ORDERED_KINDS.items()},
    "precision_recall": KindKeys(_NO_STRATEGY, ("overlay", "bands", "legend_values", "chance", "axes", *_LIMITS)),
    "calibration": KindKeys(_NO_STRATEGY, ("overlay", "bands", "legend_values", "chance", "bins", *_LIMITS)),
    "net_benefit": KindKeys(_NO_STRATEGY, ("overlay", "bands", *_LIMITS)),
    **dict.fromkeys(DECISION_KINDS, KindKeys(_OF_DECISIONS, ("axes", "chance"))),
    **dict.fromkeys(_DECISIONS_WITH_LIMITS, KindKeys(_OF_DECISIONS, ("axes", "chance", *_LIMITS))),
}
_SOME_KINDS_TAKE = {key for kind in KINDS.values() for key in kind.keys}


def _rising(limits: tuple[float, float]) -> tuple[float, float]:
    if not limits[0] < limits[1]:
        raise InputError(f"Give the lower limit first, such as [0, 0.5], but got {list(limits)}.")
    return limits


def _known_kind(kind: str) -> str:
    if kind not in KINDS:
        raise InputError(f"Unknown kind of figure {kind!r}. {suggestion(kind, KINDS, len(KINDS))}")
    return kind


Finite = Annotated[float, Field(allow_inf_nan=False)]
Limits = Annotated[tuple[Finite, Finite], AfterValidator(_rising)]
Formats = Annotated[tuple[Literal["pdf", "svg", "png", "tiff"], ...], OneOrMany, Field(min_length=1)]
Dpi = Annotated[int, Field(ge=50, le=1200)]
Axes = Literal["rates", "sensitivity"]


class FigureLook(PaperItem):
    """The keys of a figure that say how it is laid out and written, whatever it shows."""

    columns: int | None = Field(default=None, ge=1)
    panel_height: Length | None = None
    letters: StrictBool | None = None
    legend: Literal["auto", "below", "inside", "none"] = "auto"
    title: Text | None = None
    xlabel: Text | None = None
    ylabel: Text | None = None
    formats: Formats | None = None
    dpi: Dpi | None = None
    xlim: Limits | None = None
    ylim: Limits | None = None


class PaperFigure(FigureLook):
    """One figure of the paper. docs/paper.md explains each key; None leaves the choice to `[paper]` or to the data."""

    kind: Annotated[str, AfterValidator(_known_kind)] = "curves"
    panels: Annotated[tuple[Factor, ...], OneOrMany] = ()
    models: Names | None = None
    datasets: Names | None = None
    classes: Names | None = None
    strategy: Names | None = None
    subgroups: Names | None = None

    overlay: Factor | None = None
    rows: Factor | None = None
    against: str | None = None
    bands: (
        Annotated[tuple[str, ...], AfterValidator(lambda names: () if names == ("none",) else names), OneOrMany] | None
    ) = None
    view: Literal["auto", "full", "zoom", "log"] | None = None
    axes: Axes | None = None
    averaging: Literal["vertical", "threshold"] | None = None
    rectangles: StrictBool | None = None
    legend_values: Literal["none", "estimate", "interval"] | None = None
    chance: StrictBool | None = None
    bins: StrictBool | None = None
    each_seed: StrictBool | None = None
    test: Literal["wilcoxon", "nemenyi", "bonferroni_dunn"] | None = None

    @property
    def factors(self) -> tuple[Factor, ...]:
        """Those that the config gives a place in the figure."""
        return (*self.panels, *filter(None, (self.overlay, self.rows)))

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        kind = KINDS[self.kind]
        for key in sorted(_SOME_KINDS_TAKE - set(kind.keys)):
            if getattr(self, key) is not None:
                others = listing((name for name, other in KINDS.items() if key in other.keys), 5)
                raise InputError(f"A figure of the kind {self.kind!r} takes no {key}. That key is for {others}.")
        for factor in self.factors:
            check_choice(f"factor for a figure of the kind {self.kind!r}:", factor, kind.factors)
            if self.factors.count(factor) > 1:
                raise InputError(f"panels, overlay and rows name {factor!r} twice. Each factor goes in one place.")
        if self.kind in OTHER_CURVES and (self.strategy or self.legend_values == "interval"):
            raise InputError(f'A figure of the kind {self.kind!r} takes no strategy or legend_values = "interval".')
        if self.rectangles and self.averaging == "vertical":
            raise InputError('Only a threshold average has rectangles. Set averaging = "threshold", or leave it out.')
        if self.view == "log" and self.xlim and self.xlim[0] <= 0:
            raise InputError('With view = "log", xlim must start above 0, such as [0.001, 1].')
        if self.kind == "det" and not all(0 < end < 1 for end in (*(self.xlim or ()), *(self.ylim or ()))):
            raise InputError("The limits of a DET curve are rates between 0 and 1, such as [0.001, 0.2].")
        return self
