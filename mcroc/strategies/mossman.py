"""The volume under Mossman's (1999) three-class surface, whose rule asks about one class first."""

from dataclasses import dataclass

import numpy as np

from mcroc.binary.dominance import Keys, beaten_weight
from mcroc.binary.ordering import ascending
from mcroc.errors import InputError
from mcroc.results import Floats
from mcroc.scores import Scores
from mcroc.strategies.class_tables import class_index
from mcroc.strategies.protocol import TupleStatistic, TupleValue
from mcroc.strategies.registry import register


@register("mossman")
@dataclass(frozen=True)
class MossmanVus(TupleStatistic):
    """The share of trios in which the row of class 1 has the top p_1, and that of class 2 beats 3 on p_2 - p_3.

    A tie among m rows earns 1/m. It is not the value of `mcroc.Vus`. Time is O(n log n).

    Parameters
    ----------
    first
        Class 1, on which the value depends. By default, the first by name.

    References
    ----------
    Mossman (1999). Three-way ROCs. Medical Decision Making.

    Examples
    --------
    >>> from mcroc import auc
    >>> y = ["a", "a", "b", "b", "c", "c"]
    >>> p = np.array([[6, 3, 1], [3, 4, 3], [2, 5, 3], [5, 4, 1], [1, 2, 7], [4, 2, 4]]) / 10
    >>> auc(y, p, MossmanVus(first="b"))
    0.78125
    """

    first: object = None

    title = "Mossman VUS"
    citations = ("mossman1999",)
    ties = "a tie among m cases counts as 1/m"
    needs_probabilities = generalises_auc = True

    def chance(self, n_classes: int) -> float:
        return 1 / 6

    def class_order(self, labels: tuple[str, ...]) -> list[int]:
        if len(labels) != 3:
            raise InputError(f'Mossman\'s surface is for three classes, not {len(labels):,}. Use strategy "vus".')
        by_name = sorted(range(3), key=labels.__getitem__)
        first = by_name[0] if self.first is None else class_index(self.first, labels, "first")
        return sorted(by_name, key=first.__ne__)

    def measure(self, data: Scores, rng: np.random.Generator, *, n_folds: int) -> TupleValue:
        order = self.class_order(data.labels)
        top, contrast = mossman_keys(data.values, order)
        # With each class's rows together, in rising order of p_1, every search below runs through memory in order.
        by_class = [rows[ascending(top[rows])[0]] for rows in (data.rows_by_class[0][k] for k in order)]
        rows, ends = np.concatenate(by_class), np.cumsum([len(one) for one in by_class]).tolist()
        top, contrast, shares = top[rows], contrast[rows], data.row_shares[rows]
        x, y, z = map(slice, [0, *ends], ends)

        def wins_against(own: slice, tie_size: int) -> Floats:
            return _share_below(-top[own], -top[x], shares[x], 1 / tie_size)

        placements = np.zeros(len(top))
        for own, other, sign in ((y, z, 1), (z, y, -1)):
            ours: Keys = (top[own], sign * contrast[own])
            theirs: Keys = (top[other], sign * contrast[other])
            lower, equal = beaten_weight(ours, theirs, shares[other])
            higher, _ = beaten_weight(
                (-ours[0], ours[1]), (-theirs[0], theirs[1]), shares[other] * wins_against(other, 2)
            )
            placements[own] = wins_against(own, 2) * lower + wins_against(own, 3) * equal + higher
            # A pair that ties on p_1 is met from both its sides, so each brings half.
            placements[x] += _share_below(top[x], top[own], shares[own] * lower, 1 / 2)
            placements[x] += _share_below(top[x], top[own], shares[own] * equal / 2, 1 / 3)
        value = float((shares[x] * placements[x]).sum())
        placements[rows] = placements.copy()
        return TupleValue(value, placements, f"exact, class {data.labels[order[0]]} first")


def mossman_keys(values: Floats, order: list[int]) -> Keys:
    """p_1, and p_2 - p_3."""
    first, second, third = (values[:, k].astype(np.float64) for k in order)
    return first, second - third


def _share_below(at: Floats, keys: Floats, masses: Floats, tie_credit: float) -> Floats:
    order = np.argsort(keys, kind="stable")  # quick where they rise or fall already
    running = np.concatenate([[0], np.cumsum(masses[order])])
    below, up_to = running[np.searchsorted(keys[order], at)], running[np.searchsorted(keys[order], at, "right")]
    return below + tie_credit * (up_to - below)
