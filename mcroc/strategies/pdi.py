"""The polytomous discrimination index (Van Calster and others 2012, doi:10.1002/sim.5321)."""

from dataclasses import dataclass

import numpy as np

from mcroc.binary.ordering import ascending
from mcroc.compiled import allocating_kernel, thread_stream
from mcroc.results import Floats, Integers
from mcroc.scores import Scores
from mcroc.strategies.protocol import TupleStatistic, TupleValue
from mcroc.strategies.registry import register


@register("pdi")
@dataclass(frozen=True)
class Pdi(TupleStatistic):
    """Among one row of each class, the chance that a class's own row has the top score for it; the mean over classes.

    A tie among m rows earns 1/m. The value is exact, in O(K n log n) time. With two classes it is the AUC.

    References
    ----------
    Van Calster, Van Belle, Vergouwe, Timmerman, Van Huffel and Steyerberg (2012). Extending the c-statistic to nominal
    polytomous outcomes: the Polytomous Discrimination Index. Statistics in Medicine.

    Examples
    --------
    >>> from mcroc import evaluate
    >>> evaluate(["a", "b", "c"], [[0.6, 0.3, 0.1], [0.2, 0.5, 0.3], [0.2, 0.5, 0.3]], "pdi")
    PDI = 0.6667 (3 classes; exact)
    """

    title = "PDI"
    definition = (
        "the polytomous discrimination index: the probability that, in a set of one case from each class, the "
        "highest score for a class goes to its own case, averaged over the classes"
    )
    citations = ("vancalster2012",)
    ties = "a tie among m cases counts as 1/m"
    generalises_auc = averages_classes = True

    def chance(self, n_classes: int) -> float:
        return 1 / n_classes

    def measure(self, data: Scores, rng: np.random.Generator, *, n_folds: int) -> TupleValue:
        n_classes, shares, placements = len(data.labels), data.row_shares, np.zeros(len(data.codes))
        nodes, weights = np.polynomial.legendre.leggauss(n_classes // 2 + 1)
        rule = (nodes + 1) / 2, weights / 2

        def place(k: int) -> Floats:
            (order, ranked), placed = ascending(data.values[:, k]), np.empty(len(shares))
            codes = data.codes.take(order)
            own_shares = shares.take(order) if data.weights is not None else (1 / data.class_totals[0]).take(codes)
            placed[order] = _place(ranked, codes, own_shares, k, n_classes, *rule)
            return placed

        for placed in thread_stream(place, range(n_classes), each=len(shares)):
            placements += placed
        placements /= n_classes
        return TupleValue(float((shares * placements).sum() / shares.sum()), placements)


@allocating_kernel
def _place(
    scores: Floats, codes: Integers, shares: Floats, own: int, n_classes: int, nodes: Floats, weights: Floats
) -> Floats:
    """For each of the rising scores, the mean credit that class `own` earns in the tuples that hold its row.

    Break ties by a uniform u. A row of `own` then beats the share below + u × tied of each other class, and the product
    of these is a polynomial in u, which the Gauss-Legendre rule of `nodes` and `weights` integrates exactly.
    """
    below, tied = np.zeros(n_classes), np.zeros(n_classes)
    passed, here = np.zeros(n_classes), np.zeros(n_classes)  # by class: credit from the scores so far, and from a tie
    placements, start = np.empty(len(scores)), 0
    while start < len(scores):
        end, is_shared = start, False
        while end < len(scores) and scores[end] == scores[start]:
            tied[codes[end]] += shares[end]
            is_shared |= codes[end] != own
            end += 1
        for node in range(0 if tied[own] == 0 else len(nodes) if is_shared else 1):
            u, credit = nodes[node], weights[node] if is_shared else 1.0
            for k in range(n_classes):
                credit *= 1.0 if k == own else below[k] + u * tied[k]
            here[own] += credit
            for k in range(n_classes if credit > 0 else 0):
                if k != own:
                    without = tied[own] * credit / (below[k] + u * tied[k])
                    passed[k] += without
                    here[k] += u * without * (tied[k] > 0)
        for row in range(start, end):
            placements[row] = here[codes[row]] - passed[codes[row]]
        for row in range(start, end):
            below[codes[row]] += shares[row]
            tied[codes[row]] = here[codes[row]] = 0.0
        start = end
    for row in range(len(scores)):
        placements[row] += passed[codes[row]]
    return placements
