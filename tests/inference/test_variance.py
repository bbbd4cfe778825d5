import numpy as np
import pytest

import mcroc
from tests.fixtures import B20_S, B20_T, B20_Y, F3, F3_Y, noisy_sample, tied_sample
from tests.reference import expected, read

Y = np.array([0, 0, 0, 0, 1, 1, 1, 1])
S = np.array([0.1, 0.2, 0.4, 0.6, 0.3, 0.5, 0.8, 0.9])


def variance(*args, **options):
    return mcroc.interval(*args, **options).standard_error ** 2


def test_known_variances():
    assert (variance(B20_Y, B20_S), variance(B20_Y, B20_T)) == pytest.approx((0.01775556, 0.01533889), abs=1e-8)
    assert variance(Y, [1, 2, 2, 3, 2, 3, 3, 4]) == pytest.approx(3 / 128)
    assert variance(F3_Y, F3) == pytest.approx(0.01367188, abs=1e-8)
    assert variance(F3_Y, F3, "ova", method="delong") == pytest.approx(0.01730053, abs=1e-8)
    assert variance(B20_Y, B20_S, groups=np.arange(20) // 4) == pytest.approx(0.0164)


def test_known_variances_of_differences():
    rival = np.roll(F3, -1, axis=0)
    for strategy, known in (("hand_till", 0.01158211), ("ova", 0.01389595)):
        error = mcroc.compare(F3_Y, F3, rival, strategy, method="delong").standard_error
        assert error**2 == pytest.approx(known, abs=1e-8)


@pytest.mark.parametrize("seed", range(10))
def test_the_clustered_variance_is_obuchowskis(seed):
    y, scores, _ = tied_sample(seed, 2, 40)
    scores, groups = scores[:, 1], np.random.default_rng(seed).integers(12, size=40)
    credit = (scores[y == 1, None] > scores[y == 0]) + (scores[y == 1, None] == scores[y == 0]) / 2
    u, v = (
        np.bincount(groups[y == side], placements - credit.mean(), 12) / len(placements)
        for side, placements in ((1, credit.mean(axis=1)), (0, credit.mean(axis=0)))
    )
    ones, zeros, both = (len(set(groups[rows])) for rows in (y == 1, y == 0, slice(None)))
    slow = ones / (ones - 1) * u @ u + zeros / (zeros - 1) * v @ v + 2 * both / (both - 1) * u @ v
    assert variance(y, scores, groups=groups) == pytest.approx(slow)


def test_copies_of_a_row_add_nothing():
    once = mcroc.interval(Y, S)
    grouped = mcroc.interval(Y.repeat(3), S.repeat(3), groups=np.arange(8).repeat(3))
    assert grouped.standard_error**2 == pytest.approx(11 / 384) == once.standard_error**2
    assert grouped.low <= once.low < once.high <= grouped.high
    assert mcroc.interval(Y, S, groups=np.arange(8)).low == once.low


@pytest.mark.parametrize("strategy", ["hand_till", "ova_micro", "pairwise", "vus"])
def test_a_case_counts_once_however_many_repeats_hold_it(strategy):
    y, scores = noisy_sample(0)
    folds = np.arange(len(y)) % 3
    once = mcroc.interval(y, scores, strategy, folds=folds)
    design = {"folds": np.tile(folds, 4), "repeats": np.arange(4).repeat(len(y)), "ids": np.tile(np.arange(len(y)), 4)}
    repeated = mcroc.interval(np.tile(y, 4), np.tile(scores, (4, 1)), strategy, **design)
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_cross_validation_doubles_the_variance_of_placements_within_folds():
    y, scores, _ = tied_sample(0, 2, 12)
    y, scores = np.tile(y, 3), np.r_[scores[:, 1], scores[::-1, 1], scores[:, 0]]
    folds, placements = np.arange(36) // 12, np.empty(36)
    for row in range(36):
        others = scores[(folds == folds[row]) & (y != y[row])]
        placements[row] = np.mean((np.sign(scores[row] - others) * (2 * y[row] - 1) + 1) / 2)
    slow = sum(placements[y == k].var(ddof=1) / (y == k).sum() for k in (0, 1))
    assert variance(y, scores, folds=folds) == pytest.approx(2 * slow)


def test_a_value_that_moves_with_the_class_mix_allows_for_it():
    """Given its class a row's scores are constant, so all the uncertainty is in the mix."""
    scores = np.array([[0.9, 0.1, 0.2], [0.5, 0.3, 0.6], [0.1, 0.4, 0.7]])
    samples = np.random.default_rng(0).integers(3, size=(300, 200))
    for strategy in ("ova_micro", "ova_weighted", "pairwise", "ova"):
        spread = np.std([mcroc.auc(y, scores[y], strategy) for y in samples])
        for method in ("analytic", "bootstrap"):
            error = mcroc.interval(samples[0], scores[samples[0]], strategy, method=method).standard_error
            assert error == pytest.approx(spread, rel=0.2)
    assert variance(samples[0], scores[samples[0]], "hand_till") == 0


def test_a_variance_needs_two_units_of_each_class():
    with pytest.raises(mcroc.InputError, match=r"at least 2 rows .* class 1 has one"):
        mcroc.interval([0, 0, 0, 0, 1], [0.1, 0.2, 0.4, 0.6, 0.5])
    with pytest.raises(mcroc.InputError, match="at least 2 groups"):
        mcroc.interval(Y, S, groups=[0, 1, 2, 3, 4, 4, 4, 4])


@pytest.mark.parametrize("model", ["naive_bayes", "tree", "logistic"])
def test_each_class_has_procs_variance(model):
    table = read("glass_oof.csv").query("model == @model")
    parts = mcroc.part_intervals(table.label, table.iloc[:, 4:], "ova")
    known = expected(f"glass_{model}", "ova_delong_variance")
    assert dict(zip(parts.parts, parts.standard_error**2, strict=True)) == pytest.approx(known, abs=1e-12)


@pytest.mark.outside_data
def test_on_vowel_the_speaker_is_the_unit(outside_data):
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.model_selection import GroupKFold, cross_val_predict

    table = read(outside_data / "datasets/Vowel.csv.gz")
    features, y, speaker = table.iloc[:, 1:-1], table.Class, table.V1
    scores = cross_val_predict(
        LinearDiscriminantAnalysis(), features, y, groups=speaker, cv=GroupKFold(5), method="predict_proba"
    )
    for method in ("analytic", "bootstrap"):
        by_row, by_speaker = (mcroc.interval(y, scores, groups=unit, method=method) for unit in (None, speaker))
        assert by_speaker.standard_error > 3 * by_row.standard_error
