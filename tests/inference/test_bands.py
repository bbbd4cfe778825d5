import numpy as np
import pytest
from scipy import stats

import mcroc
from tests.fixtures import B20_S, B20_Y, noisy_sample, tied_sample

Y, SCORES = noisy_sample(0)
FOLDS = np.arange(len(Y)) % 3


def width(band):
    return np.trapezoid(band.high - band.low, band.fpr)


@pytest.mark.parametrize("strategy", ["ova", "ova_weighted", "ova_micro", "pairwise", "hand_till"])
@pytest.mark.parametrize("folds", [None, FOLDS])
def test_a_band_holds_the_mean_curve_whose_area_is_the_value(strategy, folds):
    band = mcroc.band(Y, SCORES, strategy, folds=folds, n_resamples=200)
    assert band.auc == mcroc.auc(Y, SCORES, strategy, folds=folds) == pytest.approx(band.curve.auc, abs=1e-14)
    assert np.trapezoid(band.tpr, band.fpr) == pytest.approx(band.auc, abs=0.0025)
    assert ((band.low >= 0) & (band.low <= band.tpr) & (band.tpr <= band.high) & (band.high <= 1)).all()
    assert (np.diff([band.low, band.high]) >= -1e-12).all()
    assert (band.high - band.low)[:-1].min() > 0


def test_wider_claims_give_wider_bands():
    options = [{"confidence_level": 0.8}, {}, {"folds": FOLDS}, {"folds": FOLDS, "kind": "simultaneous"}]
    widths = [width(mcroc.band(Y, SCORES, "ova", **option)) for option in options]
    assert (np.diff(widths) > 0.01).all()


def test_a_perfect_sample_does_not_collapse_the_band():
    band = mcroc.band([0] * 20 + [1] * 20, range(40))
    low, high = band.edges_at([0.012, 0.5])
    assert (low[0], high[0]) == (0, 1)
    assert 0.8 < low[1] < 0.9


@pytest.mark.parametrize("averaging", ["vertical", "threshold"])
def test_rescaled_weights_and_copies_within_groups_add_nothing(averaging):
    weights = 1 + np.arange(len(Y)) % 4
    a, b = (
        mcroc.band(Y, SCORES, averaging=averaging, sample_weight=w, n_resamples=200) for w in (weights, weights * 1e3)
    )
    assert a.low == pytest.approx(b.low, abs=1e-6)
    once = mcroc.band(Y, SCORES, "ova", averaging=averaging)
    copies = mcroc.band(
        Y.repeat(5), SCORES.repeat(5, axis=0), "ova", averaging=averaging, groups=np.arange(len(Y)).repeat(5)
    )
    assert 0.98 < np.mean(copies.high - copies.low) / np.mean(once.high - once.low) < 1.1


def test_fold_offsets_and_repeated_repeats_do_not_move_the_band():
    plain = mcroc.band(Y, SCORES, "ova", folds=FOLDS)
    assert mcroc.band(Y, SCORES + FOLDS[:, None], "ova", folds=FOLDS, score_kind="margin").low == pytest.approx(
        plain.low
    )
    design = {"folds": np.tile(FOLDS, 3), "repeats": np.arange(3).repeat(len(Y)), "ids": np.tile(np.arange(len(Y)), 3)}
    assert width(mcroc.band(np.tile(Y, 3), np.tile(SCORES, (3, 1)), "ova", **design)) == pytest.approx(
        width(plain), rel=0.03
    )


def test_folds_of_unequal_class_mix_do_not_fake_a_signal():
    rng = np.random.default_rng(0)
    folds = np.arange(5000) % 5
    y = rng.random(5000) < 0.1 + 0.2 * folds
    band = mcroc.band(y, rng.normal(1.5 * y), folds=folds, kind="simultaneous")
    truth = stats.norm.sf(stats.norm.isf(band.fpr) - 1.5)
    assert ((band.low <= truth) & (truth <= band.high)).all()
    assert width(band) < 0.12


def test_two_class_rectangles_are_clopper_pearson():
    band = mcroc.band(B20_Y, B20_S, averaging="threshold", thresholds=[0.5, 0.6])
    assert (band.thresholds.tolist(), band.fpr.tolist(), band.tpr.tolist()) == ([0.6, 0.5], [0.1, 0.5], [0.4, 0.5])
    assert (band.fpr_low[0], band.fpr_high[0]) == pytest.approx(stats.binomtest(1, 10).proportion_ci(0.975))
    assert (band.low[0], band.high[0]) == pytest.approx(stats.binomtest(4, 10).proportion_ci(0.975))


@pytest.mark.parametrize("spread", [0, 0.5])
def test_the_rectangles_of_one_curve_are_what_many_draws_would_give(spread, monkeypatch):
    options = {"averaging": "threshold", "thresholds": [0.5, 0.6], "sample_weight": 1 + spread * (np.arange(20) % 4)}
    exact = mcroc.band(B20_Y, B20_S, n_resamples=10, **options)
    monkeypatch.setattr("mcroc.inference.bands.resampling.is_binomial", lambda _: False)
    drawn = mcroc.band(B20_Y, B20_S, n_resamples=30_000, **options)
    assert (exact.method, drawn.method[:7]) == ("Clopper-Pearson", "phantom")
    assert drawn.to_frame().to_numpy() == pytest.approx(exact.to_frame().to_numpy(), abs=0.015)


def many_classes(rng, n_classes, n_rows, shift=1.5):
    y = np.arange(n_classes * n_rows) % n_classes
    return y, rng.normal(size=(len(y), n_classes)) + shift * np.eye(n_classes)[y]


def test_one_curve_has_the_same_band_under_both_averagings():
    vertical, threshold = (mcroc.band(Y == 0, SCORES[:, 0], averaging=way) for way in ("vertical", "threshold"))
    assert np.array(threshold.edges_at(vertical.fpr)) == pytest.approx(
        np.array([vertical.low, vertical.high]), abs=1e-5
    )
    assert threshold.continuous.tpr == pytest.approx(vertical.tpr)


@pytest.mark.parametrize(
    ("strategy", "averaging", "shape", "most"),
    [("hand_till", "threshold", (8, 25), 1.35), ("ova", "vertical", (10, 30), 1.5), ("ova", "threshold", (12, 4), 1.5)],
)
def test_a_band_of_many_small_classes_holds_and_is_not_much_wider_than_the_spread(strategy, averaging, shape, most):
    rng, fpr = np.random.default_rng(0), np.arange(2, 100, 4) / 100
    options = {"averaging": averaging, "score_kind": "margin", "n_resamples": 128}
    bands = [mcroc.band(*many_classes(rng, *shape, 1), strategy, rng=rng, **options) for _ in range(60)]
    (low, high), truth = np.swapaxes([one.edges_at(fpr) for one in bands], 0, 1), stats.norm.sf(stats.norm.isf(fpr) - 1)
    assert ((low <= truth) & (truth <= high)).mean() > 0.93
    assert (high - low).mean() < most * 3.92 * np.std([one.curve.tpr_at(fpr) for one in bands], axis=0).mean()


def test_where_few_negatives_keep_a_vertical_band_wide_the_threshold_average_shows_a_difference():
    rng = np.random.default_rng(0)
    y, a = many_classes(rng, 15, 20)
    b, options = a + 0.5 * many_classes(rng, 15, 20, 0.05)[1], {"score_kind": "margin"}
    assert 1e-9 < mcroc.compare(y, a, b, **options).p_value < 0.001
    vertical, threshold = (
        mcroc.difference_band(y, a, b, averaging=way, **options) for way in ("vertical", "threshold")
    )
    assert (vertical.is_kept_wide, vertical.excludes_zero, vertical.negatives_per_curve) == (
        True,
        False,
        pytest.approx(20),
    )
    assert (threshold.is_kept_wide, threshold.excludes_zero) == (False, True)
    assert threshold.negatives_per_curve == pytest.approx(300)
    curves = [mcroc.evaluate(y, one, **options).mean_curve("threshold").tpr_at(threshold.fpr) for one in (a, b)]
    assert threshold.difference == pytest.approx(np.subtract(*curves))
    low, high = threshold.edges_at([0, 0.1, 0.102])
    beside = np.isin(threshold.fpr, (0.1, 0.105))
    assert (low[0], low[2], high[2]) == (threshold.low[0], threshold.low[beside].min(), threshold.high[beside].max())


@pytest.mark.parametrize("averaging", ["vertical", "threshold"])
@pytest.mark.parametrize("folds", [None, np.arange(60) // 6 % 5])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_weights_and_groups_make_no_jump(n_classes, folds, averaging):
    y, scores = many_classes(np.random.default_rng(0), n_classes, 60 // n_classes)
    scores = scores[:, 1] if n_classes == 2 else scores

    def edges(**design):
        band = mcroc.band(y, scores, "ova", averaging=averaging, folds=folds, score_kind="margin", **design)
        return np.r_[band.low, band.high, *band.edges_at(np.linspace(0, 1, 50))]

    plain = edges()
    assert edges(sample_weight=1 + 1e-9 * (np.arange(60) == 3)) == pytest.approx(plain, abs=1e-5)
    assert edges(groups=np.arange(60)) == pytest.approx(plain, abs=1e-5)
    assert np.abs(edges(groups=np.where(np.arange(60) == 59, 53, np.arange(60))) - plain).mean() < 0.02


@pytest.mark.parametrize("averaging", ["vertical", "threshold"])
def test_a_band_takes_the_inflation_of_an_interval(averaging):
    y, scores = many_classes(np.random.default_rng(0), 2, 1500)
    design = {"folds": np.arange(3000) // 2 % 5, "aggregate": "pooled"}
    plain, folded = (mcroc.band(y, scores[:, 1], averaging=averaging, **one) for one in ({}, design))
    term = mcroc.interval(y, scores[:, 1], **design).provenance.terms["cross_validation"]
    assert folded.provenance.terms["cross_validation"] == term
    widths = [np.subtract(*one.edges_at(np.arange(1, 100) / 100)).mean() for one in (plain, folded)]
    assert widths[1] / widths[0] == pytest.approx(np.sqrt(term.value), rel=0.05)


def test_seeds_on_different_scales_widen_only_the_threshold_band():
    y, scores = many_classes(np.random.default_rng(0), 3, 300)

    def widths(offsets):
        stacked = np.vstack([scores + offset for offset in offsets])
        design = {
            "seeds": np.repeat(np.arange(4), len(y)),
            "ids": np.tile(np.arange(len(y)), 4),
            "score_kind": "margin",
        }
        vertical, threshold = (
            mcroc.band(np.tile(y, 4), stacked, averaging=way, **design) for way in ("vertical", "threshold")
        )
        return np.array([width(vertical), width(threshold.continuous)])

    vertical, threshold = widths([0, 0.5, 1, 3]) / widths([0, 0, 0, 0])
    assert vertical == pytest.approx(1, abs=1e-3)
    assert threshold > 3


def test_threshold_averaging_takes_the_mean_rates_over_classes():
    band = mcroc.band(Y, SCORES, "ova", averaging="threshold")
    assert len(band.thresholds) == 9
    for threshold, fpr, tpr in zip(band.thresholds, band.fpr, band.tpr, strict=True):
        called = threshold <= SCORES
        assert (fpr, tpr) == pytest.approx(
            np.mean([(called[k != Y, k].mean(), called[k == Y, k].mean()) for k in range(3)], axis=0)
        )
    whole = mcroc.band(Y, SCORES, "ova", averaging="threshold", kind="simultaneous")
    assert (whole.high - whole.low).mean() > (band.high - band.low).mean()


def test_constant_scores_and_hard_labels_have_a_threshold_band():
    assert mcroc.band(Y, np.ones_like(SCORES), averaging="threshold").thresholds.tolist() == [1]
    assert mcroc.band(Y, SCORES.argmax(axis=1), score_kind="label", averaging="threshold").thresholds.tolist() == [1]


def test_the_band_of_a_difference_finds_where_curves_cross():
    rng = np.random.default_rng(0)
    y = np.arange(4000) % 2
    wide, narrow = rng.normal(y, 1 + y), rng.normal(y, 1 - y / 2)
    band = mcroc.difference_band(y, wide, narrow, kind="simultaneous")
    assert band.difference == pytest.approx(mcroc.roc(y, wide).tpr_at(band.fpr) - mcroc.roc(y, narrow).tpr_at(band.fpr))
    assert band.low[band.fpr == 0.02] > 0 > band.high[band.fpr == 0.6]
    assert width(mcroc.difference_band(y, wide, wide)) < width(mcroc.difference_band(y, wide, narrow)) / 5


def test_too_few_draws_for_a_simultaneous_band_are_reported():
    y, scores = noisy_sample(0, 2, 20_000)
    with pytest.warns(mcroc.McrocWarning, match="raise n_resamples"):
        mcroc.band(y, scores[:, 1], kind="simultaneous", n_resamples=40)


def test_sensitivity_and_specificity_mirror_each_other():
    y, scores = noisy_sample(3, 2, 300)
    curve, held = mcroc.roc(y, scores), np.array([0.8, 0.9])
    sensitivity = mcroc.sensitivity_at(y, scores[:, 1], specificity=held)
    specificity = mcroc.specificity_at(y, scores[:, 1], sensitivity=held, n_resamples=20_000)
    assert sensitivity.estimate == pytest.approx(curve.tpr_at([0.2, 0.1]))
    assert specificity.estimate == pytest.approx(1 - curve.fpr_at(held))
    mirror = mcroc.sensitivity_at(1 - y, -scores[:, 1], specificity=held, n_resamples=20_000)
    assert np.r_[specificity.low, specificity.high] == pytest.approx(np.r_[mirror.low, mirror.high], abs=0.01)
    assert (sensitivity.low < sensitivity.estimate - 0.03).all()
    assert list(specificity.to_frame()) == ["sensitivity", "specificity", "low", "high"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "whole"}, "Unknown kind of band"),
        ({"averaging": "horizontal"}, "Unknown averaging"),
        ({"thresholds": [0.5]}, "needs averaging="),
        ({"averaging": "threshold", "thresholds": [np.nan]}, "must be numbers"),
        ({"averaging": "threshold", "thresholds": np.arange(501)}, "at most 500"),
        ({"n_resamples": 10**9}, "to 100,000"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(mcroc.InputError, match=message):
        mcroc.band(B20_Y, B20_S, **options)


@pytest.mark.parametrize(("n_folds", "rise"), [(125, 0.0016), (10, 0.05)])
def test_ties_that_differ_between_folds_do_not_lift_the_band_off_the_mean(n_folds, rise):
    """As a tree's scores do: most rows tie at 0, with a number of positives that varies from fold to fold."""
    folds, y = np.arange(20_000) * n_folds // 20_000, np.arange(20_000) % 2
    scores = y * (np.random.default_rng(0).random(20_000) < 0.5 + rise * folds)
    band = mcroc.band(y, scores, folds=folds, n_resamples=400)
    middle = (band.fpr > 0.3) & (band.fpr < 0.9)
    assert (band.high + band.low)[middle] / 2 == pytest.approx(band.tpr[middle], abs=0.005)
    assert (band.tpr - band.low)[middle].min() > 0.001


@pytest.mark.parametrize("averaging", ["vertical", "threshold"])
@pytest.mark.parametrize("seed", range(4))
def test_a_partial_strategys_band_has_the_whole_area_too(seed, averaging):
    y, scores, weights = tied_sample(seed, n_rows=60)
    shared = {"sample_weight": weights, "folds": np.arange(60) % 2, "score_kind": "margin"}
    strategy, options = mcroc.Partial("ova", fpr=(0, 0.3)), {"averaging": averaging, "n_resamples": 20}
    whole = mcroc.auc(y, scores, "ova", **shared)
    assert mcroc.band(y, scores, strategy, **options, **shared).auc == pytest.approx(whole, abs=1e-14)
    assert mcroc.band(y, scores + 9 * np.eye(3)[y], strategy, **options, **shared).auc == 1
