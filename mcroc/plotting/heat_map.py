"""The pairwise matrix as a heat map, in which the hard pairs are dark."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, LinearSegmentedColormap, Normalize

from mcroc.plotting.room import LINE_HEIGHT, fitted
from mcroc.plotting.style import INK, MUTED
from mcroc.plotting.text import font_size, line_count, literal, width, wrapped

MOST_LABELLED = 40
_SMALLEST_FONT = 0.65  # of the tick labels' size
# Even steps along seaborn's "mako". Importing seaborn for them would take a second.
_MAKO = (
    "#0b0405 #1d111d #2d1d38 #382a54 #403872 #40498e #395d9c #3671a0 "
    "#3484a5 #3497a9 #38aaac #45bdad #60ceac #91dbb4 #bbe7c8 #def5e5"
)


def dark_to_light() -> Colormap:
    return LinearSegmentedColormap.from_list("mako", _MAKO.split())


def shared_scale(matrices: Iterable[pd.DataFrame], colours: Colormap | None = None) -> ScalarMappable:
    """From a round number under the lowest cell to the highest. Lightness rises steadily, so it reads in grey."""
    cells = np.concatenate([matrix.to_numpy().ravel() for matrix in matrices])
    low, high = np.nanmin(cells), np.nanmax(cells)
    top = 1.0 if high > 0.5 else math.ceil(high * 100) / 100 or 1.0
    bottom = min(math.floor(low / top * 20) / 20, 0.95) * top
    return ScalarMappable(Normalize(bottom, top), colours or dark_to_light())


def draw_matrix(
    ax: Axes,
    matrix: pd.DataFrame,
    scale: ScalarMappable,
    *,
    inches: float,
    room: float | None = None,
    named: str = "xy",
) -> None:
    """`inches` is about how wide the axes will be with their labels, which may take `room` of it, or else a third.

    Values are written in where they fit. Only the `named` axes have labels.
    """
    cells, n_classes, usual = matrix.to_numpy(), len(matrix), font_size("xtick.labelsize")
    colours: dict[str, Any] = {"cmap": scale.get_cmap(), "norm": scale.norm}
    if n_classes <= MOST_LABELLED:
        edges = np.arange(n_classes + 1) - 0.5
        ax.pcolormesh(edges, edges, np.ma.masked_invalid(cells), **colours, edgecolors="face", linewidth=0.1)
        ax.plot(edges[[0, -1]], edges[[0, -1]], color=MUTED, linewidth=0.4)  # blank, not perfect
        ax.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]])
    else:
        ax.imshow(cells, **colours, aspect="auto", interpolation="none")
    cell_points = label_classes(ax, [str(name) for name in matrix.index], inches, room, named)
    ax.set(xlabel="Negative class" if "x" in named else "", ylabel="Positive class" if "y" in named else "")
    if (size := min(usual, cell_points / 3.3)) >= _SMALLEST_FONT * usual:
        for row, column in np.argwhere(~np.isnan(cells)):
            value = cells[row, column]
            colour = "white" if value < np.interp(0.6, (0, 1), scale.get_clim()) else INK
            ax.text(column, row, f"{value:.3f}", color=colour, fontsize=size, ha="center", va="center", in_layout=False)


def label_classes(ax: Axes, names: Sequence[str], inches: float, room: float | None = None, named: str = "xy") -> float:
    """Name the rows and columns of a square table, `inches` wide with its labels. Gives a cell's side in points."""
    usual, room = font_size("xtick.labelsize"), room or inches / 3
    cell_points = 72 * (inches - min(room, max(width(name, usual) for name in names))) / len(names)
    largest = float(np.clip(cell_points / LINE_HEIGHT, _SMALLEST_FONT * usual, usual))
    shown = range(0, len(names), math.ceil(largest / cell_points))

    def n_lines(size: float) -> int:
        return max(1, int(cell_points * shown.step / (LINE_HEIGHT * size)))

    # Smaller type is better than a key, if all the names then fit.
    sizes = np.linspace(largest, min(largest, 0.8 * usual), 4).tolist()
    size = next(
        (one for one in sizes if all(line_count(wrapped(name, room, one)) <= n_lines(one) for name in names)), largest
    )
    labels = fitted(ax, [names[at] for at in shown], room, size, n_lines(size))
    is_turned = 72 * max(width(label, size) for label in labels) > 0.85 * cell_points * shown.step
    labels = [literal(label) for label in labels]
    ax.tick_params(length=0, bottom=False, left=False)
    across, down = ((shown, labels) if axis in named else ([], []) for axis in "xy")  # a hidden tick is as slow as any
    ax.set_xticks(*across, fontsize=size, rotation=90 if is_turned else 0, multialignment="right")
    ax.set_yticks(*down, fontsize=size)
    ax.spines[:].set_visible(False)
    return cell_points
