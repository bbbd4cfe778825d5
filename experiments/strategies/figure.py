"""Each strategy's winner on each data set, and its movement with the class mix."""

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure

from experiments.harness import Tables
from experiments.strategies.measuring import REFERENCE, winners


def draw(tables: Tables) -> Figure:
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(2, 1))
    values = tables["values"].set_index("model")
    best = values.groupby("dataset", sort=False).agg(winners)
    differs = best.apply(lambda row: row.map(lambda own: not set(own) & set(row[REFERENCE])), axis=1)
    names = best.map(lambda own: own[0] if len(own) == 1 else f"{len(own)} tie")
    colours = {"cmap": ["#f2f2f2", "#f5c48c"], "vmin": 0, "vmax": 1, "cbar": False}
    sns.heatmap(differs.astype(int), annot=names, fmt="", linewidths=1, ax=left, **colours)
    left.set_xticks(left.get_xticks(), best.columns, rotation=30, ha="right")
    left.set_yticks(left.get_yticks(), [name.partition("(")[0] for name in best.index], rotation=0)
    left.set(title="Best model; orange where it is not that of hand_till", ylabel="")

    moves = tables["class_mix"]
    places = np.arange(len(moves))
    right.hlines(places, moves["shift_low"], moves["shift_high"], color="black")
    right.plot(moves["shift_mean"], places, "o", color="black")
    right.locator_params(axis="x", nbins=4)
    right.axvline(0, color="grey", linewidth=0.6)
    right.set_yticks(places, moves["strategy"])
    right.invert_yaxis()
    right.set(title="Shift with the class mix", xlabel="Mean |change|, 95% interval")
    return figure
