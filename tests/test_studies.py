"""The studies on real data: a tiny run of each, their helpers, and their committed summaries."""

import importlib

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

import mcroc
from experiments.averaging.measuring import averages, draw_folds
from experiments.harness import mean_with_interval
from experiments.trees.measuring import accuracy
from mcroc.io.datasets import read_dataset
from mcroc.study.config import load_config

NAMES = ("trees", "strategies", "averaging", "volumes")


def study(name):
    return importlib.import_module(f"experiments.{name}.__main__").STUDY


@pytest.fixture
def tiny(tmp_path):
    def run(name):
        study(name).main(["--tiny", "--jobs", "1", "--runs", str(tmp_path)])
        out = tmp_path / f"{name}-tiny"
        made = {path.name for path in out.glob("*.*")}
        assert made == {path.name for path in study(name).folder.iterdir() if path.suffix in (".csv", ".png")}
        return {path.stem: pd.read_csv(path) for path in out.glob("*.csv")}

    return run


@pytest.mark.slow
def test_trees(tiny):
    tables = tiny("trees")
    assert tables["values"]["M"].between(0.7, 1).all()
    gains = tables["summary"].set_index(["measure", "change"])["mean"]
    assert gains["accuracy", "Laplace for raw leaves"] == 0  # it keeps the order of a leaf's classes
    assert gains["M", "Bagging, Laplace leaves"] > 0


@pytest.mark.slow
def test_strategies(tiny):
    shifts = tiny("strategies")["class_mix"].set_index("strategy")["largest_shift"]
    assert shifts[["hand_till", "auc_mu", "vus"]].max() < 1e-6 < shifts[["ova", "ova_micro", "ecoc"]].min()


@pytest.mark.slow
def test_averaging(tiny):
    errors = tiny("averaging")["errors"]
    assert errors["mean_distance"].between(0.001, 0.2).all()
    assert (errors["area_bias"].abs() < errors["mean_distance"] + 0.005).all()


@pytest.mark.slow
def test_volumes(tiny):
    estimates = tiny("volumes")["estimates"]
    errors, is_swept = estimates["value"] - estimates["reference"], estimates["method"].str.startswith("weights")
    assert errors[~is_swept].abs().max() < 0.06
    assert errors[is_swept & (estimates["K"] == 3)].max() < 1e-9  # a lower bound on the exact volume


@pytest.mark.parametrize("name", NAMES)
def test_the_committed_summaries_follow_from_the_measurements_on_every_data_set(name):
    one = study(name)
    tables = {table: pd.read_csv(one.folder / f"{table}.csv") for table in one.measured}
    datasets = load_config(one.folder / "config.toml").datasets
    assert len(datasets) >= 10
    assert {dataset.partition("(")[0] for dataset in tables[one.measured[0]]["dataset"]} == set(datasets)
    for table, summary in one.summarise(tables).items():
        committed = pd.read_csv(one.folder / f"{table}.csv")
        pd.testing.assert_frame_equal(summary.reset_index(drop=True), committed, check_dtype=False, rtol=1e-3)


@pytest.mark.parametrize(("name", "n_nominal"), [("breast_cancer", 9), ("dna", 180), ("soybean", 35), ("vote", 16)])
def test_nominal_features_stay_nominal(name, n_nominal):
    table = load_config(study("trees").folder / "config.toml").datasets[name]
    features = read_dataset(table.path, name=name, target=table.target, nominal=table.nominal).features
    assert features.dtypes.astype(str).tolist() == ["category"] * n_nominal


def test_the_interval_is_students():
    values = [0.02, 0.01, 0.03, -0.01, 0.05]
    expected = (0.02, *ttest_1samp(values, 0).confidence_interval())
    assert tuple(mean_with_interval(values).values()) == pytest.approx(expected)


def test_classes_that_tie_share_the_credit_for_accuracy():
    scores = np.array([[0.5, 0.5], [0.9, 0.1], [0.9, 0.1]])
    rows = {"truth": np.array([0, 0, 1]), "case": np.arange(3), "scores": scores}
    assert accuracy(mcroc.Predictions(dataset="d", model="m", classes=("a", "b"), kind="probability", **rows)) == 0.5


@pytest.mark.parametrize(("design", "same"), [("stratified", True), ("drifting", True), ("unstratified", False)])
def test_threshold_averaging_is_pooling_when_folds_have_equal_class_counts(design, same):
    rng = np.random.default_rng(0)
    curves = averages(draw_folds(rng.normal(size=500), rng.normal(1, size=500), design, 20, rng))
    assert np.allclose(curves["threshold"].tpr, curves["pooled"].tpr) == same
