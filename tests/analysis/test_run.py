"""A run hands out its own numbers as objects, for a measure of either direction."""

import re
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from scipy.stats import loguniform
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RandomizedSearchCV

import mcroc
from mcroc.analysis import run as run_module
from mcroc.report.citations import author_and_year
from tests.report.helpers import QUICK, without_curves
from tests.study.helpers import frame

pytestmark = pytest.mark.slow

STUDY = QUICK | {
    "seed": 3,
    "strategies": ["log_loss", {"use": "ova", "name": "macro"}],
    "datasets": {
        "three": {"frame": frame((30, 30, 30)), "target": "y"},
        "two": {"frame": frame((40, 20)), "target": "y"},
    },
    "models": {"guess": "sklearn.dummy.DummyClassifier", "linear": "logistic"},
    "cv": {"folds": 2, "repeats": 1},
}


def run_here(config, out):
    with ThreadPoolExecutor(1) as thread:
        return mcroc.run(config, out, client=thread, jobs=1, progress=False)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(run_module, "read_csv")  # it returns what it computed
        return run_here(STUDY | {"decisions": {"methods": ["rules"]}}, tmp_path_factory.mktemp("run"))


@pytest.fixture(params=["fresh", "opened"])
def run(request, fresh):
    return fresh if request.param == "fresh" else mcroc.open_run(fresh.path)


def test_the_report_has_what_a_tuned_model_chose(tmp_path, monkeypatch):
    without_curves(monkeypatch, ["Tuned parameters"])
    models = {"knn": {"use": "knn", "tune": {"grid": {"n_neighbors": [1, 9]}}}, "plain": "naive_bayes"}
    run = run_here(STUDY | {"datasets": {"three": STUDY["datasets"]["three"]}, "models": models}, tmp_path)
    fits = run.manifest["datasets"]["three"]["models"]["knn"]["tuning"]
    assert list(run.tuning.query("is_chosen")["candidate"]) == [fit["chosen"] for fit in fits]
    n_chosen, mean = (
        sum(fit["chosen"] == "n_neighbors=9" for fit in fits),
        np.mean([fit["values"]["n_neighbors=9"] for fit in fits]),
    )
    row = f"n_neighbors=9 hand_till {n_chosen} of 2 {mean:.3f}"
    assert row in " ".join(re.sub("<.*?>", " ", (tmp_path / "report.html").read_text()).split())
    assert len(pd.read_csv(tmp_path / "tables/three--tuning.csv")) == 4


def test_the_report_has_a_searchs_choices_and_a_criterions_options(tmp_path, monkeypatch):
    without_curves(monkeypatch, ["Tuned parameters"])
    search = RandomizedSearchCV(LogisticRegression(), {"C": loguniform(0.1, 10)}, n_iter=2, cv=2)
    models = {"search": {"use": search}}
    for name, fpr in (("low", 0.01), ("high", 0.3)):
        strategy = {"use": "tpr_at_fpr", "params": {"fpr": fpr}}
        models[name] = {"use": "knn", "tune": {"grid": {"n_neighbors": [1, 9]}, "strategy": strategy}}
    run = run_here(STUDY | {"datasets": {"three": STUDY["datasets"]["three"]}, "models": models}, tmp_path)
    text = " ".join(re.sub("<.*?>", " ", (tmp_path / "report.html").read_text()).split())
    first, _ = run.tuning.query("is_chosen and model == 'search'")["candidate"]
    assert f"search {first} score 1 of 2" in text
    assert "low was tuned over 2 candidate settings by 3-fold inner cross-validation, with TPR at FPR 0.01" in text
    assert "high was tuned over 2 candidate settings by 3-fold inner cross-validation, with TPR at FPR 0.3" in text


def test_a_fresh_run_equals_the_opened_one(fresh):
    opened = mcroc.open_run(fresh.path)
    for table in ("results", "comparisons", "decisions"):
        pd.testing.assert_frame_equal(getattr(fresh, table), getattr(opened, table), check_exact=True)


def test_intervals_and_tests_are_the_rows_of_the_tables(run):
    for row in run.results.itertuples():
        own = run.interval(row.dataset, row.model, row.strategy, aggregate=row.aggregate)
        assert (own.estimate, own.low, own.high) == (row.estimate, row.low, row.high)
    for row in run.comparisons.itertuples():
        own = run.compare(row.dataset, row.model_a, row.model_b, row.strategy, aggregate=row.aggregate)
        assert (own.difference, own.p_value) == (row.difference, row.p_value)
    assert run.evaluate("three", "linear").title == "log loss"


@pytest.mark.parametrize(("dataset", "suffix"), [("three", "-macro"), ("two", "")])
def test_bands_are_those_that_are_drawn(run, dataset, suffix):
    drawn = pd.read_csv(run.path / f"curves/{dataset}--curves{suffix}.csv").query(
        "model == 'linear' and element != 'curve'"
    )
    for averaging, rows in drawn.groupby("averaging"):
        band = run.band(dataset, "linear", averaging=averaging)
        band = band.continuous if averaging == "threshold" else band
        np.testing.assert_allclose(rows[["low", "high"]], np.c_[band.low, band.high], atol=1e-12)
    gap = pd.read_csv(run.path / f"curves/{dataset}--difference{suffix}.csv")
    assert set(gap["averaging"]) == {run.leading_average(dataset)}
    np.testing.assert_allclose(gap["low"], run.difference_band(dataset, "linear", "guess").low, atol=1e-12)
    assert run.band(dataset, "linear", "hand_till", confidence_level=0.8).confidence_level == 0.8


def test_class_results_are_those_of_the_report(run):
    areas, tests = (pd.read_csv(run.path / f"tables/three--{name}.csv") for name in ("classes", "class-tests"))
    np.testing.assert_allclose(areas.query("model == 'linear'")["low"], run.part_intervals("three", "linear").low)
    np.testing.assert_allclose(tests["p_holm"], run.compare_parts("three", "linear", "guess").to_frame()["p_holm"])


def test_unknown_names(run):
    with pytest.raises(mcroc.InputError, match="Did you mean 'linear'"):
        run.band("three", "linea")
    with pytest.raises(mcroc.InputError, match="Did you mean 'three'"):
        run.interval("tree", "linear")


def test_a_lower_loss_is_better(run):
    assert run.ranks["log_loss"].models == run.ranks["macro"].models == ("linear", "guess")
    assert run.ranks["log_loss"].pairs[0]["median_difference"] < 0
    assert run.agreement["mean_tau"].tolist() == [1]
    page = (run.path / "report.html").read_text(encoding="utf-8")
    assert "log loss, mean over folds: linear is lowest" in page
    assert "It leads guess by 0." in page
    best = next(line for line in (run.path / "tables/three--results.md").read_text().splitlines() if "linear" in line)
    assert best.count("**") == 4


def test_the_methods_name_what_was_used_and_cite_it(tmp_path, monkeypatch):
    without_curves(monkeypatch)
    data = {"frame": frame((40, 40)).assign(patient=np.arange(80) // 2), "target": "y", "groups": "patient"}
    model = {"use": "lightgbm.LGBMClassifier", "params": {"n_estimators": 2, "min_child_samples": 2, "verbose": -1}}
    changes = {"datasets": {"d": data}, "models": {"m": model}, "decisions": {"methods": ["h_measure"]}}
    run = run_here(STUDY | changes, tmp_path)
    methods, bibtex = ((tmp_path / name).read_text("utf-8") for name in ("tables/methods.tex", "references.bib"))
    assert f"LightGBM {run.manifest['models']['m']['libraries']['lightgbm']}" in methods
    assert [
        key for key in ("ke2017", "hand2009", "obuchowski1997", "good1952") if key not in methods or key not in bibtex
    ] == []
    assert "(Obuchowski 1997)" in (tmp_path / "report.html").read_text("utf-8")


def test_every_entry_of_the_bibliography_has_a_plain_author_and_year():
    entries = (files("mcroc.report") / "templates/references.bib").read_text("utf-8").split("\n\n")
    names = set(map(author_and_year, entries))
    assert {"Demšar 2006", "Hand and Till 2001", "Myllymäki et al. 2017"} <= names
    assert [name for name in names if set(name) & set("{}\\@") or not name[-4:].isdigit()] == []


def test_the_methods_tell_only_of_what_was_done(tmp_path):
    config = {
        "strategies": ["accuracy", "ova"],
        "datasets": {"iris": {"builtin": "iris"}},
        "models": {"bayes": "naive_bayes"},
        "cv": {"holdout": 0.5},
        "curves": {"averaging": "vertical"},
        "figures": {"formats": "svg"},
    }
    mcroc.run(config, tmp_path, jobs=1, progress=False)
    methods = (tmp_path / "tables/methods.tex").read_text()
    assert "Wilson's interval" in methods
    assert "hypothetical positive" in methods
    assert "Sensitivity" not in methods
    assert "threshold" not in methods


def test_the_methods_give_an_ordered_markers_direction(tmp_path):
    stages = np.repeat([*"abc"], 20)
    pd.DataFrame({"label": stages, "albumin": np.arange(60) % 7 - np.arange(60) / 9}).to_csv(
        tmp_path / "in.csv", index=False
    )
    table = {"path": tmp_path / "in.csv", "scores": "albumin", "lower": "albumin", "order": [*"abc"]}
    config = {"strategies": "ordered_vus", "predictions": {"albumin": table}, "figures": {"formats": "svg"}}
    mcroc.run(config, tmp_path / "run", jobs=1, progress=False)
    page = (tmp_path / "run/report.html").read_text()
    assert "For albumin, lower values point to the later of the ordered classes." in page
    assert "taken to rise" not in page
