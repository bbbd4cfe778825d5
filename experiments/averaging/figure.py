"""A panel for each kind of error and each design."""

from itertools import product

from matplotlib.figure import Figure

from experiments.averaging.measuring import DESIGNS, METHODS
from experiments.averaging.summary import ERRORS
from experiments.harness import Tables


def draw(tables: Tables) -> Figure:
    figure = Figure(figsize=(8, 6.6), layout="constrained")
    axes = figure.subplots(len(ERRORS), len(DESIGNS), sharex=True, sharey="row")
    series = tables["summary"].groupby(["error", "design", "method"])
    for ax, (error, design) in zip(axes.flat, product(ERRORS, DESIGNS), strict=True):
        for method, style in zip(METHODS, ("o-", "s--", "^:"), strict=True):
            rows = series.get_group((error, design, method))
            (line,) = ax.plot(rows["fold_size"], rows["mean"], style, label=method)
            ax.fill_between(rows["fold_size"], rows["low"], rows["high"], color=line.get_color(), alpha=0.15, lw=0)
        ax.axhline(0, color="grey", linewidth=0.6)
        ax.set(xscale="log", xlabel="Rows in a fold", ylabel=ERRORS[error])
        ax.set_xticks(rows["fold_size"], rows["fold_size"])
        ax.minorticks_off()
        ax.label_outer()
    for ax, design in zip(axes[0], DESIGNS, strict=True):
        ax.set_title(f"{design.capitalize()} folds")
    axes[1, 0].legend(frameon=False)
    figure.suptitle("Averages of ten folds against the true curve; means and 95% intervals across data sets")
    return figure
