"""The `[paper]` table of a simulation's config. docs/simulation.md explains each key."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from mcroc.errors import InputError, check_choice
from mcroc.performance import PERFORMANCE, level_text
from mcroc.study.paper_config import ItemName, PaperLook
from mcroc.study.paper_figures_config import FigureLook
from mcroc.study.paper_items import Names
from mcroc.study.paper_tables_config import TableLook
from mcroc.study.tables import ConfigTable, OneOrMany


def _among(what: str, *names: str) -> AfterValidator:
    def checked(name: str) -> str:
        check_choice(what, name, names)
        return name

    return AfterValidator(checked)


Levels = Annotated[tuple[Annotated[str, BeforeValidator(level_text)], ...], OneOrMany, Field(min_length=1)]


class Selection(ConfigTable):
    """Who is shown, in this order. `where` has the levels of a grid's factors or of tags."""

    populations: Names | None = None
    methods: Names | None = None
    strategy: Names | None = None
    where: dict[str, Levels] = Field(default_factory=dict)

    @property
    def chosen(self) -> dict[str, Any]:
        """As `Simulation.select` takes them."""
        named = {"population": self.populations, "method": self.methods, "strategy": self.strategy}
        return {**self.where, **{factor: levels for factor, levels in named.items() if levels}}


class SimulationFigure(FigureLook, Selection):
    kind: Annotated[str, _among("kind of figure", *PERFORMANCE, "zip")] = "coverage"
    layout: Literal["auto", "rows", "loop", "overview"] = "auto"
    panels: Annotated[tuple[str, ...], OneOrMany] = ()

    @property
    def factors(self) -> tuple[str, ...]:
        return self.panels


class SimulationTable(TableLook, Selection):
    kind: Literal["populations", "overview"] = "populations"
    measures: Annotated[tuple[Annotated[str, _among("measure", *PERFORMANCE)], ...], OneOrMany] = ()
    cell: Literal["error", "estimate"] = "error"


class SimulationPaper(PaperLook, Selection):
    figures: dict[ItemName, SimulationFigure] = Field(default_factory=dict)
    tables: dict[ItemName, SimulationTable] = Field(default_factory=dict)

    def check_against(self, factors: Mapping[str, list[str]]) -> None:
        """Refuse names that are not among these factors, or their levels. A factor with no levels takes any."""
        for place, item in {"": self, **{f".{key}": one for key, one in self.declared().items()}}.items():
            try:
                for factor in getattr(item, "factors", ()):
                    check_choice("factor", factor, [*factors, *(["measure"] if place.startswith(".tables") else [])])
                for factor, levels in item.chosen.items():
                    check_choice("factor", factor, factors)
                    for level in levels if factors[factor] else ():
                        check_choice(factor, level, factors[factor])
            except InputError as error:
                raise InputError(f"paper{place}: {error}") from None


class _Holder(ConfigTable):
    paper: SimulationPaper


def parse_paper(table: Any, source: str = "Config") -> SimulationPaper:
    return _Holder.parse({"paper": table}, source=source).paper
