import math
import pickle

import numpy as np
import pytest

import mcroc
from mcroc import Vus
from tests import definitions
from tests.fixtures import F3, F3_Y, F4, F4_Y, noisy_sample, tied_sample


@pytest.mark.parametrize(
    ("cost", "three", "four"), [("log", 29 / 48, 1 / 4), ("euclidean", 5 / 8, 1 / 2), ("squared", 59 / 96, 3 / 8)]
)
def test_known_fractions(cost, three, four):
    assert mcroc.auc(F3_Y, F3, Vus(cost=cost)) == pytest.approx(three, abs=1e-15)
    assert mcroc.auc(F4_Y, F4, Vus(cost=cost)) == pytest.approx(four, abs=1e-15)


def test_known_variance_and_scale():
    assert mcroc.interval(F3_Y, F3, "vus").standard_error ** 2 == pytest.approx(0.0661169, abs=1e-7)
    details = mcroc.evaluate(F3_Y, F3, "vus").details
    assert (details["log_scaled"], details["chance"]) == pytest.approx((0.718765, 1 / 6), abs=1e-6)
    assert details["hand_till"] == pytest.approx(235 / 288)


@pytest.mark.parametrize("seed", range(60))
def test_exact_volumes_equal_brute_force_on_ties_and_zeros(seed):
    n_classes = (3, 3, 3, 4, 5, 6)[seed % 6]
    y, scores, weights = tied_sample(seed, n_classes, 13, levels=2 + seed % 5)
    truth = definitions.vus(y, scores, weights)
    assert mcroc.auc(y, scores, "vus", sample_weight=weights) == pytest.approx(truth, abs=1e-13)


@pytest.mark.parametrize("seed", range(10))
def test_long_cycles_among_a_few_doubtful_rows_are_found(seed):
    """No swap helps, so only a cycle of three or more rows can beat or tie the true labelling."""
    rng, y, credits = np.random.default_rng(seed), np.arange(6), set()
    for _ in range(12):
        costs = np.full((6, 6), 9) - 9 * np.eye(6)
        cycle = rng.permutation(6)[: rng.integers(3, 7)]
        costs[cycle, np.roll(cycle, 1)] = rng.integers(-2, 3, len(cycle))
        credits.add(credit := definitions.tuple_credit(2.0 ** (-2 - costs)))
        assert mcroc.auc(y, 2.0 ** (-2 - costs), "vus") == pytest.approx(credit)
    assert len(credits) > 1


@pytest.mark.parametrize("n_classes", [3, 4])
def test_monte_carlo_is_seeded_and_within_its_error(n_classes):
    y, scores, weights = tied_sample(5, n_classes, 30)
    exact, sampler = mcroc.auc(y, scores, "vus", sample_weight=weights), Vus(method="monte_carlo", n_tuples=2000)
    results = [mcroc.evaluate(y, scores, sampler, sample_weight=weights, rng=seed) for seed in range(100)]
    errors = np.array([(result.value - exact) / result.details["monte_carlo_error"] for result in results])
    assert abs(errors.mean()) < 0.35
    assert 0.8 < errors.std() < 1.2
    assert results[0].value == mcroc.auc(y, scores, sampler, sample_weight=weights) != results[1].value
    assert "Monte Carlo" in results[0].method


def test_sampled_placement_values_give_the_exact_standard_error():
    y, scores = noisy_sample(0)
    sampled, exact = (mcroc.interval(y, scores, Vus(method=method)) for method in ("monte_carlo", "exact"))
    assert sampled.standard_error == pytest.approx(exact.standard_error, rel=0.02)


@pytest.mark.parametrize("n_classes", [3, 5, 16, 26])
def test_constant_scores_earn_chance(n_classes):
    value = mcroc.auc(np.arange(n_classes), np.full((n_classes, n_classes), 1 / n_classes), "vus")
    assert value * math.factorial(n_classes) == pytest.approx(1)


def test_hard_labels_share_the_credit():
    assert mcroc.auc([1, 2, 3], [1, 1, 3], "vus", score_kind="label") == 1 / 2


@pytest.mark.parametrize(("n_classes", "matchings"), [(14, 610), (16, 1597), (22, 28657)])
def test_large_ties_are_counted_up_to_sixteen_classes_and_then_estimated(n_classes, matchings):
    """When each row may also take its neighbours' labels, the labellings are Fibonacci numbers."""
    neighbours = sum(np.eye(n_classes, k=offset) for offset in (-1, 0, 1)) / 3
    result = mcroc.evaluate(np.arange(n_classes), neighbours, "vus")
    assert 1 / result.value == pytest.approx(matchings, rel=1e-12 if n_classes <= 16 else 0.6)
    assert ("estimated" in result.method) == (n_classes > 16)


def test_the_log_cost_ignores_temperature_and_priors_and_margins_use_their_score():
    y, scores = noisy_sample(1)
    value = mcroc.auc(y, scores, "vus")
    assert mcroc.auc(y, scores**3 * [0.1, 0.5, 1], "vus") == pytest.approx(value)
    for scale in (1e-60, 1, 1e60):
        result = mcroc.evaluate(y, scale * np.log(scores), "vus")
        assert result.value == pytest.approx(value)
        assert "margins" in result.method
    with pytest.raises(mcroc.InputError, match="needs probabilities"):
        mcroc.auc(y, np.log(scores), Vus(cost="euclidean"))


def test_infinite_margins_are_the_logs_of_zeros():
    y, scores, _ = tied_sample(2, levels=2)
    with np.errstate(divide="ignore"):
        assert mcroc.auc(y, np.log(scores), "vus") == pytest.approx(definitions.vus(y, scores))


def test_two_classes_give_the_auc():
    y, scores = noisy_sample(0, 2)
    assert mcroc.auc(y, scores, "vus") == pytest.approx(mcroc.auc(y, scores[:, 1]))


def test_no_hit_gives_a_bound():
    y = np.arange(26 * 40) % 26
    scores = np.random.default_rng(0).normal(size=(len(y), 26)) + np.eye(26)[y]
    strategy = Vus(n_tuples=20_000)
    result, interval = mcroc.evaluate(y, scores, strategy), mcroc.interval(y, scores, strategy)
    assert (result.value, result.details["n_hits"], result.details["upper_bound"]) == (0, 0, 3 / 20_000)
    assert result.details["share_labelled_right"] == pytest.approx(0.19, abs=0.03)
    assert (interval.low, interval.high, interval.is_bound) == (0, pytest.approx(3 / 20_000, rel=0.01), True)
    assert "VUS < 0.00015" in repr(interval)


def test_no_hit_because_of_one_small_pair_of_classes_is_no_proof_of_a_tiny_volume():
    y = np.r_[0, 0, 1, 1, np.arange(400) % 4 + 2]
    interval = mcroc.interval(y, np.eye(6)[[1, 0, 2, 3, 4, 5]][y], "vus")
    assert interval.estimate == 0
    assert interval.high > 0.5


@pytest.mark.parametrize(("n_classes", "n_rows"), [(3, 30_000), (10, 200)])
def test_an_exact_volume_too_large_to_finish_is_refused(n_classes, n_rows):
    with pytest.raises(mcroc.InputError, match="too large to finish"):
        mcroc.auc(np.arange(n_rows) % n_classes, np.zeros((n_rows, n_classes)), Vus(method="exact"))


def test_it_has_no_curve():
    with pytest.raises(mcroc.InputError, match="no curve"):
        mcroc.band(F3_Y, F3, "vus")


def test_a_result_whose_details_were_read_can_be_pickled():
    result = mcroc.evaluate([0, 1, 2], np.eye(3), "vus")
    assert result.details == pickle.loads(pickle.dumps(result)).details


def test_hits_in_an_exact_fold_make_the_value_more_than_a_bound():
    y, folds = np.tile(np.arange(4), 3), np.repeat([0, 1, 1], 4)
    result = mcroc.interval(y, np.eye(4)[(y + folds) % 4], mcroc.Vus(n_tuples=4), folds=folds)
    assert (result.estimate, result.is_bound) == (0.5, False)
