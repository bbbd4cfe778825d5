"""Tables 1 and 2, by enumeration, and the statements that the text makes about its figures."""

import math

import numpy as np

import mcroc
from papers.paper import markdown
from papers.zhang_jiang_luo_2007 import inputs

# Consistency and discriminancy by number of rows, recalled from Ling, Huang and Zhang (2003). We saw no copy.
RECALLED = {
    4: ("1.0", "none"),
    6: ("0.991", "15.5"),
    8: ("0.977", "14.7"),
    10: ("0.963", "15.2"),
    12: ("0.951", "16.3"),
    14: ("0.942", "17.6"),
    16: ("0.935", "18.9"),
}


def table_1() -> str:
    rows = []
    for n, (recalled, _) in RECALLED.items():
        found = mcroc.enumerated_agreement(n)
        counts = (f"{count:,}" for count in (found.n_items, found.agree, found.disagree))
        rows.append((n, *counts, f"{found.consistency:.4f}", recalled))
    return markdown(["Rows", "Rankings", "R: agree", "S: disagree", "C = R / (R + S)", "Published (recalled)"], rows)


def table_2() -> str:
    rows = []
    for n, (_, recalled) in RECALLED.items():
        found = mcroc.enumerated_agreement(n)
        ratio = "∞" if math.isinf(found.discriminancy) else f"{found.discriminancy:.2f}"
        rows.append((n, f"{found.only_first:,}", f"{found.only_second:,}", ratio, recalled))
    return markdown(
        ["Rows", "P: only AUC differs", "Q: only accuracy differs", "D = P / Q", "Published (recalled)"], rows
    )


def statements() -> str:
    hull, curve = mcroc.joint_hull(inputs.crisp_classifiers()), inputs.twenty_rows()
    best, threshold = hull.best(), mcroc.joint_hull({"scores": curve}).best()
    a, b = inputs.crossing_curves().values()
    grid = np.linspace(0, 1, 101)
    crossing = grid[a.tpr_at(grid) < b.tpr_at(grid)].max()
    scoring, crisp = inputs.scoring_and_crisp()
    on_hull = ", ".join(corner.model for corner in hull.vertices[1:-1])
    return markdown(
        ["Figure", "Data", "Published", "mcroc"],
        [
            (3, "ours", "three on the hull, two below", f"{on_hull} on it; {', '.join(hull.never_best)} below"),
            (4, "ours", "B is best, accuracy 0.71", f"{best.model}, accuracy {1 - best.cost:.2f}"),
            (5, "the paper's", "10 positives, 10 negatives", f"{curve.tp[-1]:g} and {curve.fp[-1]:g}"),
            (5, "the paper's", "no AUC survives", f"AUC {curve.auc:.2f}; of the hull, {curve.hull().auc:.2f}"),
            (
                5,
                "the paper's",
                "the best threshold is lost",
                f"{threshold.threshold}, accuracy {1 - threshold.cost:.2f}",
            ),
            ("6a", "ours", "B has the larger area", f"A {a.auc:.3f}, B {b.auc:.3f}"),
            ("6a", "ours", "A leads beyond FPR 0.6", f"B last leads at {crossing:.2f}, in steps of 0.01"),
            ("6b", "ours", "the crisp one has less area", f"scoring {scoring.auc:.3f}, crisp {crisp.auc:.3f}"),
        ],
    )


TABLES = (statements, table_1, table_2)
