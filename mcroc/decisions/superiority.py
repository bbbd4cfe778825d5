"""The relative superiority graph and the LC index (Adams and Hand 1999)."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from mcroc.binary.api import roc
from mcroc.binary.curve import check_rates
from mcroc.decisions.conditions import TIE
from mcroc.decisions.cost_lines import CostLines, cost_share, sole_best
from mcroc.errors import InputError, check_choice
from mcroc.inference.direction import require_directions
from mcroc.labels import versus
from mcroc.results import AGGREGATE_WORDS, Floats, Frame, Result, SampleResult, frame, sample_fields
from mcroc.scores import Scores
from mcroc.scores.inputs import takes_models, takes_two_models
from mcroc.scores.samples import TwoClassShared, check_two_class_sample
from mcroc.strategies.class_tables import check_amount, check_share

Triangle = tuple[float, float, float]


class Superiority(SampleResult):
    """The relative superiority graph: which model has the lowest loss at each c = C_FP / (C_FP + C_FN).

    Each model takes its best threshold on these rows, and no lead is tested; `mcroc.best_model_map` tests them.

    Attributes
    ----------
    bounds, best
        From `bounds[i]` to `bounds[i + 1]` of c, the model `best[i]` has the lowest loss. None is a tie.
    """

    bounds: Floats
    best: tuple[str | None, ...]
    lines: Mapping[str, CostLines]
    prevalence: float
    name: str

    @property
    def corners(self) -> Floats:
        """The values of c between which every model's loss is a straight line."""
        return np.unique(cost_share(np.concatenate([one.bounds for one in self.lines.values()]), self.prevalence))

    def loss(self, model: str, c: ArrayLike) -> Floats:
        """The least c π0 FPR + (1 - c) π1 FNR of a model."""
        check_choice("model", str(model), self.lines)
        share = check_rates(c, "c")
        scale = share * (1 - self.prevalence) + (1 - share) * self.prevalence
        return scale * self.lines[str(model)].cost(cost_share(share, self.prevalence))

    def best_at(self, c: float) -> str | None:
        """The model of lowest loss at one c; None for a tie."""
        return self.best[int(np.searchsorted(self.bounds[1:-1], check_share(c, "c", ends=True)))]

    def probabilities(self, cost_ratio: Sequence[float]) -> dict[str | None, float]:
        """How likely each model is to be the best, for the least, likeliest and greatest C_FN / C_FP."""
        from scipy.stats import triang

        low, mode, high = check_triangle(cost_ratio)
        masses = np.diff(triang.cdf(self.bounds, (mode - low) / (high - low), low, high - low))
        return {name: float(masses[[best == name for best in self.best]].sum()) for name in [*self.lines, None]}

    def describe(self) -> str:
        spans = zip(self.best, self.bounds, self.bounds[1:], strict=False)
        listed = "; ".join(f"{best or 'tie'} from {low:.4g} to {high:.4g}" for best, low, high in spans)
        return (
            f"Lowest loss on {self.name} by c = C_FP / (C_FP + C_FN), at prevalence {self.prevalence:.4g}"
            f"{AGGREGATE_WORDS[self.aggregate]}: {listed}"
        )

    def to_frame(self) -> Frame:
        with np.errstate(divide="ignore"):
            ratios = (1 - self.bounds) / self.bounds
        spans = {"c_from": self.bounds[:-1], "c_to": self.bounds[1:]}
        ratio_spans = {"cost_ratio_from": ratios[1:], "cost_ratio_to": ratios[:-1]}
        return frame({"best": [name or "(tie)" for name in self.best], **spans, **ratio_spans})


class LcIndex(Result):
    """The LC index of two models.

    Attributes
    ----------
    value
        `p_a` - `p_b`.
    p_a, p_b, p_tie
        The probabilities that the first model has the lower loss, that the second has, and that neither has.
    triangle
        The least, likeliest and greatest c of the belief.
    graph
        The two models' relative superiority graph.
    """

    value: float
    p_a: float
    p_b: float
    p_tie: float
    triangle: Triangle
    graph: Superiority

    estimate = property(lambda self: self.value, doc="The same as `value`.")
    notes = property(lambda self: self.graph.notes)

    _columns = ("value", "p_a", "p_b", "p_tie")

    @classmethod
    def of(cls, graph: Superiority, cost_ratio: Sequence[float]) -> "LcIndex":
        p_a, p_b, p_tie = graph.probabilities(cost_ratio).values()
        return cls(value=p_a - p_b, p_a=p_a, p_b=p_b, p_tie=p_tie, triangle=check_triangle(cost_ratio), graph=graph)

    @property
    def peak_density(self) -> float:
        """The density of the belief at its likeliest c."""
        return 2 / (self.triangle[2] - self.triangle[0])

    def describe(self) -> str:
        a, b = self.graph.lines
        return (
            f"LC index = {self.value:.4f}{AGGREGATE_WORDS[self.graph.aggregate]}: {a} is better with probability "
            f"{self.p_a:.4f}, {b} with {self.p_b:.4f} (triangular belief on c: "
            f"{', '.join(f'{corner:.4g}' for corner in self.triangle)})"
        )


@takes_models(check_two_class_sample)
def superiority(
    models: dict[str, Scores], *, prevalence: float | None = None, **shared: Unpack[TwoClassShared]
) -> Superiority:
    """Which of several models, given by name, has the lowest loss at each ratio of the two error costs.

    At c = C_FP / (C_FP + C_FN), a model's loss is the least c π0 FPR + (1 - c) π1 FNR of any threshold.

    Parameters
    ----------
    prevalence
        The share of positives π1, by default that of the sample.

    Returns
    -------
    Superiority
        The ranges of c, each with its best model.

    References
    ----------
    Adams and Hand (1999). Comparing classifiers when the misallocation costs are uncertain.

    Examples
    --------
    >>> graph = superiority([0, 0, 1, 1], {"strict": [1, 1, 1, 2], "lenient": [1, 2, 2, 2]})
    >>> graph.bounds.tolist(), graph.best
    ([0.0, 0.5, 1.0], ('lenient', 'strict'))
    """
    data = next(iter(models.values()))
    prevalence = float(data.class_shares[1]) if prevalence is None else check_share(prevalence, "prevalence")
    require_directions({repr(name): data for name, data in models.items()})
    lines = {name: CostLines.of(roc(one)) for name, one in models.items()}
    x = _breaks(list(lines.values()))
    winners = sole_best(np.array([one.cost((x[:-1] + x[1:]) / 2) for one in lines.values()]))
    changes = np.concatenate([[0], np.flatnonzero(np.diff(winners)) + 1])
    names = [*lines, None]
    return Superiority(
        bounds=cost_share(np.append(x[changes], 1.0), prevalence)[::-1].copy(),
        best=tuple(names[winner] for winner in winners[changes][::-1]),
        lines=lines,
        prevalence=prevalence,
        name=versus(data.labels),
        **sample_fields(data),
    )


def _breaks(envelopes: list[CostLines]) -> Floats:
    """Every corner of an envelope, and every crossing of two."""
    corners = np.unique(np.concatenate([lines.bounds for lines in envelopes]))
    found = [corners]
    for first, second in combinations([lines.cost(corners) for lines in envelopes], 2):
        gap = np.where(np.abs(first - second) > TIE, first - second, 0)
        (at,) = np.nonzero(gap[:-1] * gap[1:] < 0)
        found.append(corners[at] + np.diff(corners)[at] * gap[at] / (gap[at] - gap[at + 1]))
    breaks = np.unique(np.concatenate(found))
    return breaks[np.append(np.diff(breaks) > TIE, True)]


@takes_two_models(check_two_class_sample)
def lc_index(
    a: Scores,
    b: Scores,
    *,
    cost_ratio: Sequence[float],
    prevalence: float | None = None,
    **shared: Unpack[TwoClassShared],
) -> LcIndex:
    """P(a has the lower loss) - P(b has), when the costs are only roughly known. It lies between -1 and 1.

    Parameters
    ----------
    cost_ratio
        The least, the likeliest and the greatest C_FN / C_FP. The belief is triangular on c = 1 / (1 + ratio).
    prevalence
        The share of positives, by default that of the sample.

    Returns
    -------
    LcIndex
        The `estimate`, and the probabilities behind it.

    References
    ----------
    Adams and Hand (1999). Comparing classifiers when the misallocation costs are uncertain.

    Examples
    --------
    >>> lc_index([0, 0, 1, 1], [1, 2, 2, 2], [1, 1, 1, 2], cost_ratio=(2, 5, 10)).value
    1.0
    """
    return LcIndex.of(superiority({"a": a, "b": b}, prevalence=prevalence), cost_ratio)


def check_triangle(cost_ratio: Any) -> Triangle:
    """The corners on c, whose order is the reverse of the ratios'."""
    if isinstance(cost_ratio, str) or not hasattr(cost_ratio, "__len__") or len(cost_ratio) != 3:
        raise InputError(f"cost_ratio must be the least, likeliest and greatest C_FN / C_FP, but is {cost_ratio!r}.")
    least, likeliest, greatest = (
        check_amount(ratio, f"The {which} cost_ratio")
        for which, ratio in zip(("least", "likeliest", "greatest"), cost_ratio, strict=True)
    )
    if not least <= likeliest <= greatest or 1 / (1 + least) == 1 / (1 + greatest):
        raise InputError(f"cost_ratio must rise from the least to the greatest, but is {tuple(cost_ratio)!r}.")
    return 1 / (1 + greatest), 1 / (1 + likeliest), 1 / (1 + least)
