import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from mcroc.inference.levels import holm


@pytest.mark.parametrize("seed", range(10))
def test_holm_agrees_with_statsmodels_and_a_missing_test_counts_in_the_family(seed):
    p_values = np.random.default_rng(seed).choice([0, 0.001, 0.01, 0.02, 0.3, 1, np.nan], size=1 + seed)
    theirs = multipletests(np.nan_to_num(p_values, nan=1), method="holm")[1]
    np.testing.assert_array_equal(holm(p_values), np.where(np.isnan(p_values), np.nan, theirs))
