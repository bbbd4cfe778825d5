from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mcroc
from mcroc.analysis.across import across_datasets
from tests.report.helpers import estimate, predictions, settings, unexplained


@pytest.mark.parametrize("method", ["analytic", "bootstrap"])
def test_results_and_comparisons_are_those_of_the_library(method):
    rows = np.arange(160)
    design = {"fold": rows // 80, "group": rows // 8, "weight": 1.0 + rows % 3}
    stored = predictions([*"xyz"], [*"abcd"], 160, **design)
    strategies = {"ova": "ova", "vus": mcroc.Vus(n_tuples=500)}
    options = {"method": method, "n_resamples": 50}
    analysis = estimate(
        stored, settings(strategies=[*strategies.values()], seed=7, confidence_level=0.9, intervals=options)
    )
    shared = {"folds": design["fold"], "groups": design["group"], "sample_weight": design["weight"], "rng": 7}
    shared |= options | {"confidence_level": 0.9}
    truth, scores = stored[0].truth, {one.model: one.scores for one in stored}
    assert list(analysis.results["aggregate"]) == ["fold_mean", "pooled"] * 6
    for row in analysis.results.itertuples():
        own = mcroc.interval(truth, scores[row.model], strategies[row.strategy], aggregate=row.aggregate, **shared)
        assert (row.estimate, row.low, row.high, row.method) == (own.estimate, own.low, own.high, own.method)
    for (strategy, aggregate), found in analysis.comparisons.groupby(["strategy", "aggregate"]):
        own = mcroc.compare_models(truth, scores, strategies[strategy], aggregate=aggregate, **shared).to_frame()
        pd.testing.assert_frame_equal(found[own.columns].reset_index(drop=True), own)


def test_each_aggregate_is_measured_once_and_serves_the_others_variance(monkeypatch):
    case, rng = np.tile(np.arange(80), 2), np.random.default_rng(0)
    fold, repeat = np.r_[rng.permutation(80), rng.permutation(80)] % 2, np.arange(160) // 80
    stored = predictions([*"x"], [*"abcd"], 160, truth=case % 4, fold=fold, repeat=repeat)
    steady = np.tile(stored[0].scores[:80], (2, 1)) * rng.uniform(0.95, 1, (160, 4))  # so that the inflation is not 2
    stored, vus, sizes = [replace(stored[0], scores=steady, case=case)], mcroc.Vus(n_tuples=40_000), []
    measure = mcroc.Vus.measure
    monkeypatch.setattr(mcroc.Vus, "measure", lambda *a, **k: sizes.append(len(a[1].codes)) or measure(*a, **k))
    results = estimate(stored, settings(strategies=[vus], seed=7)).results
    assert sizes == [40] * 4 + [80] * 2
    for row in results.itertuples():
        own = mcroc.interval(stored[0], vus, aggregate=row.aggregate, rng=7)
        assert (row.estimate, row.low, row.high) == (own.estimate, own.low, own.high)
        assert "variance ×" in row.method


def test_a_class_of_one_row_keeps_its_estimate():
    stored = predictions(truth=np.array([0, 1] * 20 + [2]))
    analysis = estimate(stored, settings(strategies="hand_till"))
    assert list(analysis.results["estimate"]) == [mcroc.auc(one.truth, one.scores) for one in stored]
    assert analysis.results["note"].str.startswith("There is no interval.").all()
    assert analysis.comparisons["note"].item().startswith("There is no test.")
    assert analysis.comparisons["difference"].item() < 0


def test_no_fold_with_every_class_leaves_a_gap_and_the_pooled_value():
    truth = np.arange(120) % 3
    analysis = estimate(predictions(fold=(truth + np.arange(120) // 60) % 3), settings(strategies=["ova", "vus"]))
    gaps = analysis.results[analysis.results["estimate"].isna()]
    assert set(zip(gaps["strategy"], gaps["aggregate"], strict=True)) == {("vus", "fold_mean")}
    assert gaps["note"].str.contains("No fold holds every class.*read the pooled result").all()
    assert unexplained(analysis.results).empty
    assert unexplained(analysis.comparisons).empty


def test_leave_one_out_stops():
    with pytest.raises(mcroc.InputError, match="one row per fold"):
        estimate(predictions(fold=np.arange(120)), settings())


def test_other_cases_are_never_paired_but_count_in_the_correction():
    x, y, z = predictions([*"xyz"])
    found = estimate([x, y, replace(z, case=z.case + 1)], settings(strategies="ova")).comparisons
    assert list(found["p_value"].notna()) == [True, False, False]
    assert found["p_holm"][0] == pytest.approx(3 * found["p_value"][0])
    assert "differ in their rows" in found["note"][1]


def test_unusable_scores_are_a_gap_for_that_model_alone():
    weak, strong = predictions()
    results = estimate([replace(weak, scores=weak.scores * np.nan), strong], settings(strategies="ova")).results
    assert (list(results["estimate"].isna()), "NaN" in results["note"][0]) == ([True, False], True)


def test_across_data_sets_each_counts_once_and_gaps_are_not_averaged():
    one = estimate(predictions([*"xyz"], fold=np.arange(120) // 60), settings(strategies=["ova", "vus"])).results
    results = pd.concat([one.assign(dataset=name) for name in "abcdefg"], ignore_index=True)
    results = results[(results["dataset"] != "b") | (results["model"] != "z")]
    results.loc[
        (results["dataset"] == "c") & (results["strategy"] == "vus") & (results["model"] == "x"), "is_bound"
    ] = True
    entries = {name: {"sha256": name} for name in "abcdef"} | {"g": {"sha256": "a", "splitting": {"train_rows": [9]}}}
    across = across_datasets(results, entries, 0.95)
    assert {name: ranks.n_datasets for name, ranks in across.ranks.items()} == {"ova": 5, "vus": 4}
    assert across.notes == [
        "'a', 'g' hold the same cases, so only 'g' counts across data sets.",
        "Ranks by 'ova' leave out 'b', where a model has no value or only a bound.",
        "Ranks by 'vus' leave out 'b', 'c', where a model has no value or only a bound.",
    ]
    assert across.agreement.iloc[0].tolist() == ["ova", "vus", 6, pytest.approx(1), pytest.approx(1), 6]
