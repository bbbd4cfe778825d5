import numpy as np
import pytest

from mcroc.inference.contrasts import Contrasts, once_for_each_kind


@pytest.mark.parametrize("contrasts", [Contrasts.alone(4), Contrasts.all_pairs(4)])
@pytest.mark.parametrize("in_order", [False, True])
def test_sums_of_powers_are_those_of_each_stratum(contrasts, in_order):
    rng = np.random.default_rng(0)
    table, strata = rng.integers(3, size=(4, 101)) / 2, rng.choice([0, 1, 3], 101)
    strata = np.sort(strata) if in_order else strata
    gaps = contrasts.of(table)
    expected = [[[(row[strata == k] ** power).sum() for k in range(5)] for row in gaps] for power in (2, 4)]
    assert contrasts.power_sums(table, strata, 5).tolist() == expected
    assert contrasts.power_sums(table)[:, :, 0].tolist() == np.sum(expected, axis=2).tolist()


def test_each_kind_is_made_once_from_its_first_contrast():
    rng, calls = np.random.default_rng(0), []
    columns = rng.integers(2, size=50) > 0, np.zeros(50), rng.choice([1.5, np.inf, 7], 50)
    rows = list(zip(*columns, strict=True))
    assert once_for_each_kind(lambda place: calls.append(place) or place, *columns) == list(map(rows.index, rows))
    assert len(calls) == 6
