import numpy as np
import pytest
from scipy import stats
from scipy.special import logit

import mcroc
from tests.fixtures import noisy_sample

Y, SCORES = noisy_sample(0, 4, 500)


@pytest.mark.parametrize("groups", [None, np.arange(500) % 100])
def test_the_covariance_of_the_parts_gives_the_variance_of_the_whole(groups):
    parts = mcroc.part_intervals(Y, SCORES, groups=groups)
    assert parts.estimate.tolist() == pytest.approx(mcroc.evaluate(Y, SCORES).parts.auc.tolist())
    whole = mcroc.interval(Y, SCORES, groups=groups).standard_error ** 2
    assert parts.covariance.mean() == pytest.approx(whole, rel=1e-9 if groups is None else 0.01)
    assert np.trace(parts.covariance) / 36 < whole / 1.5


def test_a_separate_interval_is_that_of_the_two_class_problem():
    parts, alone = mcroc.part_intervals(Y, SCORES, "ova", simultaneous=False), mcroc.interval(Y == 2, SCORES[:, 2])
    assert (parts.low[2], parts.high[2]) == pytest.approx((alone.low, alone.high))


def test_simultaneous_intervals_lie_between_separate_and_bonferroni_ones():
    together = mcroc.part_intervals(Y, SCORES, "pairwise")
    separate, bonferroni = (
        mcroc.part_intervals(Y, SCORES, "pairwise", simultaneous=False, confidence_level=level)
        for level in (0.95, 1 - 0.05 / 12)
    )
    assert ((bonferroni.low < together.low) & (together.low < separate.low)).all()


def test_parts_that_are_one_quantity_need_no_correction():
    y, scores = noisy_sample(0, 2)
    together = mcroc.part_intervals(y, scores, "ova")
    assert together.low == pytest.approx(mcroc.interval(y, scores).low, abs=0.002)


def test_a_simultaneous_interval_takes_students_quantile_from_its_small_class():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [8, 3000, 3000])
    scores = rng.normal(size=(len(y), 3)) + 0.5 * np.eye(3)[y]
    scores[:8, 0] = np.linspace(-4, 5, 8)
    found = mcroc.part_intervals(y, scores, "ova", score_kind="margin", rng=0)
    quantiles = (logit(found.high) - logit(found.estimate)) * found.estimate * (1 - found.estimate)
    quantiles /= found.standard_error
    assert quantiles[0] == pytest.approx(stats.t.isf(stats.norm.sf(quantiles[1]), 7), rel=0.02)
    assert quantiles[1] < stats.norm.isf(0.025 / 3)


def test_a_table_of_one_part_is_the_plain_interval():
    y, scores = noisy_sample(0, 2)
    table, alone = mcroc.part_intervals(y, scores, rng=0), mcroc.interval(y, scores)
    assert (table.low[0], table.high[0]) == pytest.approx((alone.low, alone.high))
