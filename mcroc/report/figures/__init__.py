"""Figures. Importing a module here registers its kinds of result with `plot`."""

from mcroc.report.figures import curve_plots, decisions, value_plots  # noqa: F401
from mcroc.report.figures.dispatch import plot
from mcroc.report.figures.saving import save_figure

__all__ = ["plot", "save_figure"]
