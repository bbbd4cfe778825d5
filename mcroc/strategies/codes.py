"""Output codes: a row a class and a column a two-class problem, with entries +1, -1 and 0."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from numbers import Real
from typing import Any

import numpy as np

from mcroc.errors import InputError
from mcroc.results import Integers
from mcroc.strategies.class_tables import entries_by_class

MAX_EXHAUSTIVE_CLASSES = 12
MAX_RANDOM_CLASSES = 2_000
_MOST_DRAWS = 1_000


def exhaustive_code(n_classes: int) -> Integers:
    """Every split into two sides. The smaller side is positive, so that three classes give one-vs-all."""
    if n_classes > MAX_EXHAUSTIVE_CLASSES:
        raise InputError(
            f"an exhaustive code takes at most {MAX_EXHAUSTIVE_CLASSES} classes, and {n_classes:,} would need "
            f'2^{n_classes - 1} - 1 columns. Use code="dense" or "sparse".'
        )
    return _smaller_side_positive(np.array([(1, *signs) for signs in product((1, -1), repeat=n_classes - 1)][1:]).T)


@lru_cache(maxsize=8)
def random_code(n_classes: int, sparse: bool, seed: int) -> Integers:
    """Of many random codes, the one whose two closest rows are farthest apart (Allwein, Schapire and Singer 2000)."""
    if n_classes > MAX_RANDOM_CLASSES:
        raise InputError(f'a random code takes at most {MAX_RANDOM_CLASSES:,} classes, not {n_classes:,}. Use "ova".')
    existing = (3**n_classes + 1) // 2 - 2**n_classes if sparse else 2 ** (n_classes - 1) - 1
    wanted = math.ceil((15 if sparse else 10) * math.log2(n_classes))
    n_draws = 1 if wanted >= existing else min(max(2_000_000 // n_classes**2, 3), _MOST_DRAWS)
    rng = np.random.default_rng(seed)
    code = max((_draw(n_classes, min(wanted, existing), sparse, rng) for _ in range(n_draws)), key=_separation)
    code = _smaller_side_positive(code)
    code.flags.writeable = False
    return code


def _draw(n_classes: int, n_columns: int, sparse: bool, rng: np.random.Generator) -> Integers:
    signs = np.array([1, -1, 0, 0] if sparse else [1, -1])
    code: Integers = np.empty((n_classes, 0), np.int64)
    while code.shape[1] < n_columns:
        fresh = rng.choice(signs, (n_classes, 2 * n_columns))
        valid = fresh[:, (fresh.max(axis=0) == 1) & (fresh.min(axis=0) == -1)]
        code = distinct_columns(np.hstack([code, valid]), up_to_sign=True)
    return code[:, :n_columns]


def _separation(code: Integers) -> tuple[bool, float]:
    """Whether every class takes part, and the least distance between two rows."""
    rows = code.astype(np.float32)
    agreement = rows @ rows.T
    np.fill_diagonal(agreement, -np.inf)
    return bool(code.any(axis=1).all()), float(code.shape[1] - agreement.max()) / 2


def _smaller_side_positive(code: Integers) -> Integers:
    return np.where(code.sum(axis=0) > 0, -code, code)


def distinct_columns(code: Integers, *, up_to_sign: bool) -> Integers:
    leading = code[(code != 0).argmax(axis=0), np.arange(code.shape[1])] if up_to_sign else 1
    firsts: dict[bytes, int] = {}
    for index, column in enumerate((code * leading).T):
        firsts.setdefault(column.tobytes(), index)
    return code[:, list(firsts.values())]


def check_code(code: Any, labels: Sequence[str]) -> Integers:
    """A user's code, with its rows in the order of `labels`."""
    rows: list[list[Any]] = []
    for k, row in entries_by_class(code, labels, "code").items():
        if isinstance(row, str) or not isinstance(row, Iterable):
            raise InputError(f"code[{labels[k]!r}] must be a row of +1, -1 and 0, but is {row!r}.")
        rows.append(list(row))
        if not 0 < len(rows[-1]) == len(rows[0]):
            raise InputError(f"code[{labels[k]!r}] has {len(rows[-1])} entries; all rows need the same number, from 1.")
        for column, entry in enumerate(rows[-1]):
            if not isinstance(entry, Real) or entry not in (1, -1, 0):
                raise InputError(f"code[{labels[k]!r}] must hold +1, -1 or 0, but column {column} (from 0) is {entry}.")
    matrix = np.array(rows, np.int64)
    for sign in (1, -1):
        if (lacking := ~(matrix == sign).any(axis=0)).any():
            raise InputError(
                f"code column {lacking.argmax()} (from 0) has no {sign:+d}. Each column needs a class on both sides; "
                "0 leaves a class out."
            )
    return matrix
