"""The gain from each change: a dot a data set, and the mean with its interval."""

import numpy as np
from matplotlib.figure import Figure

from experiments.harness import Tables
from experiments.trees.summary import CHANGES, MEASURES


def draw(tables: Tables) -> Figure:
    figure = Figure(figsize=(8, 4), layout="constrained")
    places = np.arange(len(CHANGES))
    for ax, measure in zip(figure.subplots(1, 2, sharey=True), MEASURES, strict=True):
        values = tables["values"].pivot(index="dataset", columns="model", values=measure)
        for place, (after, before) in enumerate(CHANGES.values()):
            ax.plot(values[after] - values[before], np.full(len(values), place + 0.2), ".", color="C0", alpha=0.5)
        gains = tables["summary"][tables["summary"]["measure"] == measure]
        ax.errorbar(gains["mean"], places - 0.1, xerr=gains["high"] - gains["mean"], fmt="o", color="black")
        ax.axvline(0, color="grey", linewidth=0.6)
        ax.locator_params(axis="x", nbins=5)
        ax.set_yticks(places, list(CHANGES))
        ax.set(xlabel=f"Gain in {measure}", ylim=(len(CHANGES) - 0.4, -0.6))
    figure.suptitle("Mean gain with its 95% interval across data sets (black), and each data set (blue)")
    return figure
