"""The volume under the operating points of a grid of class weights (Landgrebe and Duin 2006-07)."""

import math
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from mcroc.compiled import allocating_kernel, kernel
from mcroc.decisions.many_rules import class_recalls
from mcroc.decisions.rule import require_probabilities
from mcroc.errors import InputError, argument
from mcroc.results import AGGREGATE_WORDS, Floats, Integers, SampleResult, sample_fields
from mcroc.scores import Scores, Shared
from mcroc.scores.arrays import as_vector
from mcroc.scores.inputs import takes_one_model
from mcroc.scores.samples import check_one_sample
from mcroc.strategies.class_tables import check_amount, check_count
from mcroc.strategies.measurement import Rng, seed_from

MAX_RULES = 300_000
MAX_WORK = 1e11  # rules times rows times classes: about a minute
_DEFAULT_RULES = 10_000
_SAMPLES = 20_000


class OperatingWeightVus(SampleResult):
    """The volume under the operating points of a grid of class weights.

    Attributes
    ----------
    value, monte_carlo_error
        The volume that the points dominate, and its sampling error beyond three classes.
    class_weights, rates
        The rule `class_weights[r]` gets the shares `rates[r]` of the classes right.
    """

    value: float
    monte_carlo_error: float
    class_weights: Floats
    rates: Floats
    labels: tuple[str, ...]
    method: str

    estimate = property(lambda self: self.value, doc="The same as `value`.")

    _columns = ("value", "monte_carlo_error", "method")

    def describe(self) -> str:
        return (
            f"Operating-weight VUS = {self.value:.4g}{AGGREGATE_WORDS[self.aggregate]}, a lower bound on VUS "
            f"({len(self.labels)} classes; {self.method})"
        )


@takes_one_model(check_one_sample)
def operating_weight_vus(
    data: Scores, *, steps: int | ArrayLike | None = None, rng: Rng = None, **shared: Unpack[Shared]
) -> OperatingWeightVus:
    """Sweep the rule argmax w_k p_k over a grid, and take the volume of the boxes under its correct-class rates.

    It rises slowly towards `mcroc.Vus`, which is the number to report. The last class has weight 1, and ties go
    to the first. Beyond three classes the boxes' volume is sampled. Time is O(n K steps^(K-1)).

    Parameters
    ----------
    steps
        The weights to try for each class, or how many, with ln w evenly spaced from -7 to 7. By default as many
        as make 10,000 rules.
    rng
        The seed or generator that samples the volume. By default the seed is 0.

    Returns
    -------
    OperatingWeightVus
        The `estimate`, and each rule's weights and rates.

    References
    ----------
    Landgrebe and Duin (2006). A simplified extension of the area under the ROC to the multiclass domain.

    Examples
    --------
    >>> p = [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.3, 0.5, 0.2], [0.1, 0.2, 0.7]]
    >>> operating_weight_vus([0, 0, 1, 2], p).estimate
    0.5
    """
    if data.one_column:
        raise InputError("Operating weights need a score column for each class. For one column, use mcroc.auc.")
    require_probabilities(data, "A sweep of class weights")
    n_free = len(data.labels) - 1
    grid = _grid(steps, n_free)
    n_rules = len(grid) ** n_free
    if n_rules > MAX_RULES or float(n_rules) * data.values.size > MAX_WORK:
        raise InputError(
            f"{len(grid):,} steps for {n_free + 1:,} classes make {len(grid):,}^{n_free} rules, too many for these "
            f'rows; at most {MAX_RULES:,} are allowed. {argument("Take fewer steps, or use", "Use")} strategy "vus".'
        )
    digits = np.arange(n_rules)[:, np.newaxis] // len(grid) ** np.arange(n_free)[::-1] % len(grid)
    rules = np.column_stack([grid[digits], np.ones(n_rules)])
    rates = np.minimum(class_recalls(data.values, data.codes, data.row_shares, rules), 1)
    value, error = dominated_volume(rates, seed_from(rng))
    return OperatingWeightVus(
        value=value,
        monte_carlo_error=error,
        class_weights=rules,
        rates=rates,
        labels=data.labels,
        method=f"{n_rules:,} rules" + (f", volume sampled with error {error:.2g}" if n_free > 2 else ""),
        **sample_fields(data),
    )


def _grid(steps: int | ArrayLike | None, n_free: int) -> Floats:
    if steps is None:
        steps = max(int(_DEFAULT_RULES ** (1 / n_free) + 1e-9), 3)
        steps -= 1 - steps % 2  # an odd number holds the plain argmax
    if np.ndim(steps) == 0:
        return np.exp(np.linspace(-7, 7, check_count(steps, "steps", 2, MAX_RULES)))
    listed = as_vector(steps, "steps").tolist()
    check_count(len(listed), "The number of steps", 1, MAX_RULES)
    return np.array([check_amount(weight, f"steps[{index}]", positive=True) for index, weight in enumerate(listed)])


def dominated_volume(points: Floats, seed: int) -> tuple[float, float]:
    """The volume of the union of the boxes from the origin to each point, and its Monte Carlo error."""
    if points.shape[1] == 2:
        points = np.column_stack([points, np.ones(len(points))])
    points = np.unique(points, axis=0)[::-1].copy()  # the first coordinate falls
    if points.shape[1] == 3:
        edges, columns = np.unique(points[:, 1], return_inverse=True)
        return float(_stack_slices(points, np.diff(edges, prepend=0), columns)), 0.0
    heights = np.zeros(_SAMPLES)
    _tallest_box(points[points.all(axis=1)], np.random.default_rng(seed).random((_SAMPLES, points.shape[1])), heights)
    return float(heights.mean()), float(heights.std(ddof=1)) / math.sqrt(_SAMPLES)


@allocating_kernel
def _stack_slices(points: Floats, widths: Floats, columns: Integers) -> float:
    """Each point raises a staircase over the other two coordinates; the new area reaches up to its first."""
    stairs, volume = np.zeros(len(widths)), 0.0
    for index in range(len(points)):
        column = columns[index]
        while column >= 0 and stairs[column] < points[index, 2]:
            volume += points[index, 0] * widths[column] * (points[index, 2] - stairs[column])
            stairs[column] = points[index, 2]
            column -= 1
    return volume


@kernel
def _tallest_box(points: Floats, samples: Floats, heights: Floats) -> None:
    """For each sample, the first coordinate of the first box that holds it in all the others."""
    for sample in range(len(samples)):
        for index in range(len(points)):
            k = 1
            while k < points.shape[1] and points[index, k] >= samples[sample, k]:
                k += 1
            if k == points.shape[1]:
                heights[sample] = points[index, 0]
                break
