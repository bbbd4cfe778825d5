"""Error against time for four numbers of classes, and VUS against M and AUC-mu."""

import numpy as np
import seaborn as sns
from matplotlib.figure import Figure

from experiments.harness import Tables


def draw(tables: Tables) -> Figure:
    figure = Figure(figsize=(8, 6), layout="constrained")
    top, bottom = figure.subfigures(2, 1, squeeze=False).flat
    errors = tables["summary"][tables["summary"]["method"] != "exact"]
    shown = [k for k in (3, 4, 7, 10) if k in errors["K"].to_numpy()]
    axes = np.atleast_1d(top.subplots(1, len(shown), sharex=True, sharey=True))
    for ax, k in zip(axes, shown, strict=True):
        for (method, rows), style in zip(errors[errors["K"] == k].groupby("method"), ("o-", "s--", "^:"), strict=True):
            ax.loglog(rows["median_cpu_seconds"], rows["error_mean"], style, label=method)
        ax.set(title=f"K = {k}", xlabel="CPU seconds", ylabel="Mean absolute error of VUS")
        ax.label_outer()
    top.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    names = {"M": "Hand-Till M", "auc_mu": "AUC-mu"}
    for ax, (column, name) in zip(bottom.subplots(1, 2, sharex=True, sharey=True), names.items(), strict=True):
        legend = "full" if column == "M" else False
        sns.scatterplot(tables["subsets"], x=column, y="vus", hue="K", palette="viridis", s=12, legend=legend, ax=ax)
        ax.set(xlabel=name, ylabel="VUS")
        ax.label_outer()
        if legend:
            sns.move_legend(ax, "upper left", ncols=4, frameon=False, columnspacing=0.4, handletextpad=0)
    return figure
