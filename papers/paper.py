"""A paper's figures become PNG files, and its tables go between the marks in its README."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import seaborn as sns
from matplotlib.figure import Figure

import mcroc

HERE = Path(__file__).parent
PREDICTIONS = HERE.parent / "tests" / "data"


@dataclass(frozen=True)
class Paper:
    """Each figure and table takes the name of the function that makes it."""

    name: str
    figures: Sequence[Callable[[], Figure]]
    tables: Sequence[Callable[[], str]]

    def write(self, out: Path) -> None:
        out.mkdir(parents=True, exist_ok=True)
        for make_figure in self.figures:
            with sns.axes_style("ticks"), sns.plotting_context("paper", font_scale=0.9):
                mcroc.save_figure(make_figure(), out / f"{make_figure.__name__}.png")
        readme = (HERE / self.name / "README.md").read_text("utf-8")
        for make_table in self.tables:
            start, end = f"<!-- {make_table.__name__} -->", "<!-- end -->"
            before, after = re.split(f"{start}.*?{end}", readme, flags=re.DOTALL)
            readme = f"{before}{start}\n{make_table()}\n{end}{after}"
        (out / "README.md").write_text(readme, "utf-8")


def panels(count: int, *, height: float = 4.2, **axes: Any) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(4.2 * count, height), layout="compressed")
    return figure, list(figure.subplots(1, count, squeeze=False, subplot_kw=axes).flat)


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])
