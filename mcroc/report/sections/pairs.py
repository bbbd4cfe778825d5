"""The AUC of every ordered pair of classes, as heat maps."""

from collections.abc import Iterator, Mapping

import pandas as pd

from mcroc.binary.partial import WHOLE
from mcroc.io.files import safe_name
from mcroc.plotting.canvas import Canvas, set_title
from mcroc.plotting.heat_map import draw_matrix, shared_scale
from mcroc.plotting.text import width
from mcroc.report.items import CaptionedFigure
from mcroc.report.sections.classes import spread_of_areas
from mcroc.report.sections.context import FigureContext, SectionContext, SectionItem


def section(context: SectionContext) -> Iterator[SectionItem]:
    settings = context.analysis.settings
    strategies, titles = settings.resolved_strategies(), settings.strategy_titles
    for name, pairs in context.analysis.pairs.items():
        file = "pairs" if pairs.is_plain else f"pairs-{safe_name(name)}"
        title = "AUC of each pair of classes" if pairs.is_plain else f"pairs of {titles[name]}"
        area = "AUC" if getattr(strategies[name], "window", WHOLE) == WHOLE else "Partial AUC"
        if pairs.quantiles is not None:
            yield context.figure(spread_of_areas, f"areas-of-{file}", title, "pairs", pairs.quantiles, area)
            n_shown = max(map(len, pairs.matrices.values()))
            title += f", among the {n_shown} of {context.analysis.n_classes:,} with the hardest pairs"
        yield context.figure(_figure, file, title, pairs.matrices, area, pairs.is_plain)


def _figure(
    context: FigureContext, name: str, title: str, matrices: Mapping[str, pd.DataFrame], area: str, is_plain: bool
) -> CaptionedFigure:
    preset, n_classes = context.preset, max(map(len, matrices.values()))
    columns = 1 if preset.width <= 4 else 3 if n_classes <= 12 and len(matrices) != 4 else 2
    best = [model for model in context.best_first if model in matrices][: columns * (1 if preset.width > 8 else 2)]
    shown = {model: matrix for model, matrix in matrices.items() if model in best}
    share = 0.6 if len(shown) == 1 and preset.width > 4 else 1.0
    canvas = Canvas(preset, len(shown), columns=columns, share=share)
    scale = shared_scale(shown.values())
    longest = max(width(str(name), preset.small_font_size) for matrix in shown.values() for name in matrix.index)
    room = min(longest, canvas.width / (3 if canvas.columns == 1 else 6))  # the panels of a row share their labels
    inches = (canvas.width - 8 * preset.em - room) / canvas.columns
    for position, (ax, (model, matrix)) in enumerate(zip(canvas.axes, shown.items(), strict=True)):
        is_labelled = {"x": position + canvas.columns >= len(shown), "y": position % canvas.columns == 0}
        draw_matrix(ax, matrix, scale, inches=inches + room, room=room, named="".join(filter(is_labelled.get, "xy")))
        set_title(ax, model, inches)
    bar = canvas.figure.colorbar(scale, ax=canvas.axes, aspect=20 * canvas.rows, pad=0.015, shrink=0.8, label=area)
    bar.outline.set_visible(False)
    heading = context.heading(title) + (f"; the best {len(shown)} models" if len(shown) < len(matrices) else "")
    cells = {
        model: matrix.rename_axis(index="positive", columns="negative").stack() for model, matrix in matrices.items()
    }
    numbers = pd.concat(cells, names=["model"]).dropna().rename("auc").reset_index()
    caption = "Dark cells are the hard pairs."
    if is_plain:
        caption += " A cell ranks the rows of two classes by the positive one's score, so the matrix is not symmetric."
    return CaptionedFigure(name, caption, canvas.finish(heading), numbers)
