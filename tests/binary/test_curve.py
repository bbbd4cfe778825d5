import numpy as np
import pytest

import mcroc
from tests import definitions
from tests.fixtures import B20_S, B20_T, B20_Y, tied_sample
from tests.reference import CASES, expected, peers, read


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("weighted", [False, True])
def test_every_point_counts_the_rows_at_or_above_its_threshold(seed, weighted):
    y, scores, weights = tied_sample(seed, 2)
    scores, weights = scores[:, 1], 1000 * weights if weighted else np.ones(len(y))
    curve = mcroc.roc(y, scores, sample_weight=weights)
    assert curve.thresholds.tolist() == [np.inf, *np.unique(scores)[::-1]]
    for threshold in [*curve.thresholds, -1, 0.3]:
        called, point = scores >= threshold, curve.at(threshold)
        counts = [weights[(y == truth) & (called == said)].sum() for truth, said in ((1, 1), (1, 0), (0, 1), (0, 0))]
        assert [point.tp, point.fn, point.fp, point.tn] == pytest.approx(counts, abs=1e-9)
    truth = definitions.auc(y, scores, weights)
    assert curve.auc == pytest.approx(truth, abs=1e-14)
    assert mcroc.auc(y, scores, sample_weight=weights) == pytest.approx(truth, abs=1e-14)


@pytest.mark.parametrize("levels", [2, 50, 10**9])
def test_the_quick_path_agrees_with_the_curve_on_large_samples(levels):
    rng = np.random.default_rng(levels)
    y = rng.random(300_001) < 0.3
    scores = rng.integers(levels, size=len(y)) + y * (levels // 4)
    assert mcroc.auc(y, scores) == pytest.approx(mcroc.roc(y, scores).auc, abs=1e-14)


def test_known_areas():
    assert mcroc.auc(B20_Y, B20_S) == 0.61
    assert mcroc.auc(B20_Y, B20_T) == 0.715
    assert mcroc.roc(B20_Y, B20_S).gini == pytest.approx(0.22)
    assert mcroc.auc([1, 1, 1, 1, 0, 0, 0, 0], [0.8, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.2]) == 23 / 32


def test_counts_do_not_take_the_type_of_the_scores_or_overflow():
    y, scores = np.array([0, 1, 0, 1]), np.array([0.25, 0.5, 0.625, 0.75], np.float16)
    for repeats, area in (([3000, 2500, 1000, 3500], 43 / 48), ([40_000, 10_000, 10_000, 40_000], 24 / 25)):
        assert mcroc.auc(y.repeat(repeats), scores.repeat(repeats)) == area
        assert mcroc.roc(y.repeat(repeats), scores.repeat(repeats)).auc == area
    assert mcroc.auc(np.arange(100_000) % 2, np.arange(100_000)) == 0.50001


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
def test_extreme_weights(scale):
    y, scores = [0, 0, 0, 0, 1, 1, 1, 1], [0.1, 0.2, 0.4, 0.6, 0.3, 0.5, 0.8, 0.9]
    weights = scale * np.array([1, 1, 1, 5, 4, 1, 1, 1])
    assert mcroc.auc(y, scores, sample_weight=weights) == pytest.approx(27 / 56, abs=1e-15)
    assert mcroc.roc(y, scores, sample_weight=weights).auc == pytest.approx(27 / 56, abs=1e-15)


def test_an_infinite_score_is_a_point_of_its_own():
    curve = mcroc.roc([1, 0, 1, 0], [np.inf, 1, 1, -np.inf])
    assert curve.tpr.tolist() == [0, 0.5, 1, 1]
    assert (curve.at(np.inf).tp, curve.at(-np.inf).fp) == (1, 2)


def test_hull():
    hull = mcroc.roc(B20_Y, B20_S).hull()
    assert list(zip(hull.fpr, hull.tpr, strict=True)) == [(0, 0), (0, 0.2), (0.1, 0.4), (0.7, 0.9), (0.9, 1), (1, 1)]
    assert hull.thresholds[1:5].tolist() == [0.85, 0.6, 0.34, 0.2]
    assert (hull.auc, mcroc.roc(B20_Y, B20_T).hull().auc) == (0.71, 0.735)


def test_reading_a_curve_on_steps_and_slopes():
    curve = mcroc.roc([1, 0, 1, 1, 0], [3, 2, 2, 1, 0])
    assert curve.tpr_at([0, 0.25, 0.5, 1]) == pytest.approx([1 / 3, 1 / 2, 1, 1])
    assert curve.fpr_at([0, 1 / 3, 0.5, 1]) == pytest.approx([0, 0, 0.25, 0.5])


def test_thinning_keeps_the_shape():
    rng = np.random.default_rng(0)
    y = rng.random(20_000) < 0.5
    curve = mcroc.roc(y, np.minimum(rng.normal(y), 1.5))
    thin = curve.thinned(400)
    assert len(thin.fpr) <= 400
    assert np.abs(thin.tpr_at(curve.fpr) - curve.tpr).max() < 0.01


def test_results_are_frozen_and_one_curve_refuses_folds():
    curve = mcroc.roc(B20_Y, B20_S)
    with pytest.raises(ValueError, match="read-only"):
        curve.tpr[0] = 1
    with pytest.raises(AttributeError):
        curve.name = "other"
    with pytest.raises(mcroc.InputError, match="several folds"):
        mcroc.roc(B20_Y, B20_S, folds=np.arange(20) % 2)


def test_a_notebook_shows_class_names_as_text():
    page = mcroc.roc(["<b>", "a"], [1, 0], pos_label="<b>")._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page


def test_breast_cancer_at_one_half():
    table = read("breast_cancer_nb.csv")
    scores, positive = table.iloc[:, 3:], "recurrence-events"
    point = mcroc.confusion(table.label, scores, pos_label=positive, threshold=0.5)
    assert (point.tp, point.fn, point.fp, point.tn) == (37, 48, 33, 168)
    assert (point.tpr, point.fpr, point.precision, point.accuracy) == (37 / 85, 33 / 201, 37 / 70, 205 / 286)
    crisp = mcroc.confusion(table.label, scores.idxmax(axis=1), pos_label=positive)
    assert (crisp.tp, crisp.fp, crisp.auc) == (37, 33, (1 + 37 / 85 - 33 / 201) / 2)
    for area in peers("breast_cancer", "auc"):
        assert mcroc.roc(table.label, scores, pos_label=positive).auc == pytest.approx(area, abs=1e-12)


@pytest.mark.outside_data
def test_the_curve_is_wekas(outside_data):
    lines = (outside_data / "reference/breast_cancer_nb_threshold_curve.arff").read_text().splitlines()
    weka = np.genfromtxt([line for line in lines if line[:1].isdigit()], delimiter=",")[::-1]
    table = read("breast_cancer_nb.csv")
    curve = mcroc.roc(table.label, table["recurrence-events"], pos_label="recurrence-events")
    assert set(zip(weka[:, 0], weka[:, 2], strict=True)) == set(zip(curve.tp, curve.fp, strict=True))
    assert curve.auc == pytest.approx(expected("breast_cancer_threshold_curve", "auc_from_counts"), abs=1e-12)


@pytest.mark.outside_data
@pytest.mark.parametrize("marker", ["s100b", "ndka", "wfns"])
def test_areas_partial_areas_and_binormal_fits_match_the_peers(outside_data, marker):
    table, case = read(outside_data / "reference/asah.csv"), f"asah_{marker}"
    y, scores = table.outcome == "Poor", table[marker]
    assert mcroc.auc(y, scores) == pytest.approx(expected(case, "auc"), abs=1e-12)
    partials = [name for name in CASES[case]["values"] if name.startswith("partial")]
    assert len(partials) == 12
    for name in partials:
        _, focus, low, high, scale = name.split("_")
        window = {"tpr": (float(low), float(high))}
        if focus == "specificity":
            window = {"fpr": (1 - float(high), 1 - float(low))}
        options = {**window, "mcclish": scale == "mcclish"}
        for area in peers(case, name):
            assert mcroc.partial_auc(y, scores, **options) == pytest.approx(area, abs=1e-12)
            assert mcroc.auc(y, scores, mcroc.Partial(**options)) == pytest.approx(area, abs=1e-12)
    fit, line = mcroc.binormal(y, scores), expected(case, "binormal_coefficients")
    assert (fit.a / fit.b, -1 / fit.b) == pytest.approx((line["intercept"], line["slope"]), abs=1e-9)
    assert fit.auc == pytest.approx(expected(case, "binormal_auc_closed_form"), abs=1e-9)
    assert fit.partial_auc(fpr=(0, 1)) == pytest.approx(fit.auc, abs=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_the_quick_path_is_the_definition_and_leaves_bad_input_to_the_checks(seed):
    y, scores, _ = tied_sample(seed, 2, 5 + seed)
    scores = scores[:, 1]
    assert (
        mcroc.auc(y, scores)
        == mcroc.auc(y == 1, scores.astype(np.float32))
        == pytest.approx(definitions.auc(y, scores))
    )
    is_last = np.arange(len(y)) == len(y) - 1
    for bad in (
        (y, np.where(is_last, np.nan, scores)),
        (np.where(is_last, 0.5, y), scores),
        (y * 0, scores),
        (y + 1, scores),
    ):
        with pytest.raises(mcroc.InputError):
            mcroc.auc(*bad)
