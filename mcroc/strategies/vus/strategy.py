"""VUS: the chance that one row of each class is labelled right as a set."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from mcroc.compiled import kernel, thread_map
from mcroc.errors import InputError, argument, check_choice
from mcroc.results import Floats, Integers
from mcroc.scores import Scores
from mcroc.strategies.class_tables import check_count
from mcroc.strategies.protocol import TupleStatistic, TupleValue
from mcroc.strategies.registry import register
from mcroc.strategies.vus.costs import Cost, cheapest_rivals, label_costs
from mcroc.strategies.vus.credit import LARGEST_COUNTED_TIE, tuple_credits
from mcroc.strategies.vus.three_classes import exact_volume

Method = Literal["auto", "exact", "monte_carlo"]

DEFAULT_TUPLES = 200_000
MAX_TUPLES = 100_000_000
AUTO_EXACT_PAIRS = 40_000_000  # three classes: the product of the two largest
MAX_EXACT_PAIRS = 2_000_000_000
MAX_EXACT_SMALLEST_CLASS = 8_000  # two tables of its square: 1 GB
_CELLS_PER_CHUNK = 200_000


@register("vus")
@dataclass(frozen=True, kw_only=True)
class Vus(TupleStatistic):
    """The volume under the ROC surface. Chance is 1/K!, and labellings that tie share the credit.

    Parameters
    ----------
    cost
        What labelling a row as class k costs: "log" (-ln p_k; -score for margins), "euclidean" (the distance
        from p to corner k) or "squared" (its square).
    method
        "auto" is exact for three classes or few tuples, and seeded Monte Carlo otherwise.
    n_tuples
        Tuples to draw, over all folds. By default 200,000, and fewer beyond 30 classes.

    References
    ----------
    Mossman (1999). Three-way ROCs. Medical Decision Making.

    Li and Fine (2008). ROC analysis with multiple classes and multiple tests: methodology and its application in
    microarray studies. Biostatistics.

    Examples
    --------
    >>> from mcroc import auc
    >>> y = ["a", "a", "b", "b", "c", "c"]
    >>> p = np.array([[6, 3, 1], [3, 4, 3], [2, 5, 3], [5, 4, 1], [1, 2, 7], [4, 2, 4]]) / 10
    >>> auc(y, p, Vus(cost="euclidean"))
    0.6875
    """

    cost: Cost = "log"
    method: Method = "auto"
    n_tuples: int | None = None

    ties = "if m assignments tie for the least cost, each counts as 1/m"
    citations = ("mossman1999", "li2008")
    generalises_auc = True

    def __post_init__(self) -> None:
        check_choice("cost", self.cost, get_args(Cost))
        check_choice("method", self.method, get_args(Method))
        if self.n_tuples is not None:
            check_count(self.n_tuples, "n_tuples", 2, MAX_TUPLES)
        labelling = f"assigned one to one to the classes at the least total {self.cost} cost"
        definition = (
            f"the probability that cases drawn one from each class are all classified correctly when {labelling}"
        )
        ours = "" if self.cost == "euclidean" else " (the cited works use the Euclidean cost)"
        object.__setattr__(self, "definition", definition + ours)

    @property
    def title(self) -> str:
        return "VUS" if self.cost == "log" else f"VUS ({self.cost} cost)"

    def chance(self, n_classes: int) -> float:
        return 1 / math.factorial(n_classes)

    def reads_logits_as_margins(self, n_classes: int) -> bool:
        return self.cost == "log" and n_classes > 2  # a row's offset adds the same to the cost of every labelling

    def measure(self, data: Scores, rng: np.random.Generator, *, n_folds: int) -> TupleValue:
        (rows_by_class,), shares = data.rows_by_class, data.row_shares
        sizes = sorted(len(rows) for rows in rows_by_class)
        n_tuples = self.n_tuples or min(DEFAULT_TUPLES, max(1_000, 200_000_000 // len(sizes) ** 2))
        exact = self._is_exact(sizes, n_tuples)
        costs, cost_name = label_costs(data, self.cost)
        costs = np.ascontiguousarray(costs)  # one layout, so that the kernels compile once
        if exact and len(sizes) == 3:
            return TupleValue(*exact_volume(costs, rows_by_class, shares), f"exact, {cost_name}")
        tuples = _Tuples(costs, cheapest_rivals(costs, data.codes), rows_by_class, shares, data.weights is not None)
        if exact:
            return tuples.enumerate(cost_name)
        return tuples.sample(max(2, math.ceil(n_tuples / n_folds)), rng, cost_name, n_folds)

    def _is_exact(self, sizes: list[int], n_tuples: int) -> bool:
        three = len(sizes) == 3
        work = sizes[1] * sizes[2] if three else math.prod(sizes)
        if self.method != "exact":
            return self.method == "auto" and work <= (AUTO_EXACT_PAIRS if three else n_tuples)
        if work > (MAX_EXACT_PAIRS if three else MAX_TUPLES // 5) or (three and sizes[0] > MAX_EXACT_SMALLEST_CLASS):
            raise InputError(
                f"An exact VUS of {len(sizes)} classes with {sizes[0]:,} to {sizes[-1]:,} rows is too large to "
                f'finish. Use {argument("method=", "the option method = ")}"auto", which samples tuples and reports '
                "its error."
            )
        return True


@dataclass(frozen=True, eq=False)
class _Tuples:
    """The tuples of one test set, visited in chunks so that memory stays bounded."""

    costs: Floats
    rivals: Floats
    rows_by_class: list[Integers]
    shares: Floats
    weighted: bool

    def _chunks(self, count: int) -> list[range]:
        step = max(1, _CELLS_PER_CHUNK // len(self.rows_by_class))
        return [range(start, min(start + step, count)) for start in range(0, count, step)]

    def _credits(self, tuples: Integers) -> tuple[Floats, int]:
        credits = np.empty(len(tuples))

        def fill(start: int) -> int:
            some = slice(start, start + 2048)
            return tuple_credits(self.costs, self.rivals, tuples[some], start, credits[some])

        return credits, sum(thread_map(fill, range(0, len(tuples), 2048), work=tuples.size * tuples.shape[1]))

    def enumerate(self, cost_name: str) -> TupleValue:
        sizes = [len(rows) for rows in self.rows_by_class]
        value, estimated, sums = 0.0, 0, np.zeros(len(self.costs))
        for chunk in self._chunks(math.prod(sizes)):
            remaining, columns = np.arange(chunk.start, chunk.stop), []
            for rows in self.rows_by_class:
                remaining, position = np.divmod(remaining, len(rows))
                columns.append(rows[position])
            tuples = np.column_stack(columns)
            credits, more = self._credits(tuples)
            credits *= self.shares[tuples].prod(axis=1)
            np.add.at(sums, tuples, credits[:, np.newaxis])
            value, estimated = value + credits.sum(), estimated + more
        return TupleValue(float(value), sums / self.shares, _method("exact", cost_name, estimated))

    def sample(self, count: int, rng: np.random.Generator, cost_name: str, n_folds: int) -> TupleValue:
        limits = [np.cumsum(self.shares[rows])[:-1] for rows in self.rows_by_class] if self.weighted else None
        sums, visits = np.zeros(len(self.costs)), np.zeros(len(self.costs))
        total = squares = 0.0
        hits = estimated = 0
        labelled: _Labelled | None = None
        for chunk in self._chunks(count):
            tuples = self._draw(len(chunk), limits, rng)
            credits, more = self._credits(tuples)
            _tally(tuples, credits, sums, visits)
            total, squares = total + credits.sum(), squares + float((credits**2).sum())
            hits, estimated = hits + int(np.count_nonzero(credits)), estimated + more
            # The folds share this work, unless there is no hit and each must tell how far it is from one.
            labelled = labelled or self._some_of(tuples, rng, n_folds if hits else 1)
        assert labelled
        value, n_classes = float(total / count), len(self.rows_by_class)
        return TupleValue(
            value,
            value + (sums - value * visits) / (count * self.shares),
            _method("Monte Carlo", cost_name, estimated),
            n_sampled=count,
            monte_carlo_error=math.sqrt(max(squares - total * value, 0) / (count - 1) / count),
            far_from_any_hit=hits == 0 and labelled.n_right.max() < n_classes - 2,
            details={"n_hits": hits, "share_labelled_right": labelled.share_right},
        )

    def _draw(self, count: int, limits: list[Floats] | None, rng: np.random.Generator) -> Integers:
        tuples, uniform = np.empty((count, len(self.rows_by_class)), np.int64), np.empty(count)
        for k, rows in enumerate(self.rows_by_class):
            rng.random(out=uniform)
            if limits is None:
                _pick(rows, uniform, tuples[:, k])
            else:
                tuples[:, k] = rows[limits[k].searchsorted(uniform, "right")]
        return tuples

    def _some_of(self, tuples: Integers, rng: np.random.Generator, one_in: int) -> "_Labelled":
        n_classes = tuples.shape[1]
        some = tuples[: min(500, max(5, 2_000_000 // n_classes**2))]
        # Shuffled, or the solver's tie-break would favour the true labelling.
        labels = rng.permuted(np.broadcast_to(np.arange(n_classes), some.shape), axis=1)
        some, labels = some[::one_in], labels[::one_in]  # after the shuffle, so that all models get the same tuples
        rows, places = np.unique(some, return_inverse=True)
        return _Labelled(self.costs[rows], places.reshape(some.shape), labels)


@dataclass(frozen=True, eq=False)
class _Labelled:
    """Some tuples, labelled at least cost only when that is asked for, since the solver is slow to import."""

    costs: Floats
    tuples: Integers
    labels: Integers

    @cached_property
    def n_right(self) -> Integers:
        from scipy.optimize import linear_sum_assignment

        tables = self.costs[self.tuples[:, :, np.newaxis], self.labels[:, np.newaxis]]
        chosen = np.array([linear_sum_assignment(one)[1] for one in tables])
        return (np.take_along_axis(self.labels, chosen, axis=1) == np.arange(chosen.shape[1])).sum(axis=1)

    def share_right(self) -> float:
        return float(self.n_right.mean()) / self.tuples.shape[1]


@kernel
def _pick(rows: Integers, uniform: Floats, picked: Integers) -> None:
    for place in range(len(uniform)):
        picked[place] = rows[np.uint64(np.int64(uniform[place] * len(rows)))]


@kernel
def _tally(tuples: Integers, credits: Floats, sums: Floats, visits: Floats) -> None:
    """For each row, the credit and the number of the tuples that it is in."""
    for place in range(len(tuples)):
        for k in range(tuples.shape[1]):
            row = np.uint64(tuples[place, k])
            sums[row] += credits[place]
            visits[row] += 1


def _method(method: str, cost_name: str, estimated: int) -> str:
    caveat = f", with credit estimated for ties among more than {LARGEST_COUNTED_TIE} classes" if estimated else ""
    return f"{method}, {cost_name}{caveat}"
