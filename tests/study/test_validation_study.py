"""What a run says of a study with a development set and a validation set."""

import numpy as np
import pandas as pd
import pytest

import mcroc
from mcroc.analysis.scope import scope
from mcroc.analysis.standings import leading, pooled_apart
from mcroc.errors import InputError

QUICK = {
    "strategies": ["hand_till"],
    "curves": {"band": "none", "averaging": "vertical"},
    "figures": {"formats": "svg"},
}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path, rng = tmp_path_factory.mktemp("data") / "patients.csv", np.random.default_rng(0)
    ill = np.arange(120) % 2
    columns = {"id": range(120), "site": np.repeat(["north", "south"], 60), "ill": np.array(["no", "yes"])[ill]}
    pd.DataFrame(columns | {"up": rng.normal(ill), "down": rng.normal(-ill)}).to_csv(path, index=False)
    data = {"path": path, "target": "ill", "positive": "yes", "id": "id"}
    markers = {"path": path, "label": "ill", "positive": "yes", "scores": ["up", "down"], "lower": "down"}
    return QUICK | {
        "development": "north",
        "models": {"logistic": "logistic"},
        "datasets": {
            "north": data | {"where": {"site": "north"}, "drop": "site", "cv": {"holdout": 0.5, "repeats": 2}},
            "south": data | {"test_where": {"site": "south"}},
        },
        "predictions": {site: markers | {"dataset": site, "where": {"site": site}} for site in ("north", "south")},
    }


@pytest.fixture(scope="module")
def run(config, tmp_path_factory):
    return mcroc.run(
        config,
        out=tmp_path_factory.mktemp("out") / "run",
    )


def test_the_verdict_is_about_the_validation_set(run):
    said = run.describe()
    assert said.startswith("On south, AUC: ")
    assert "rank" not in said
    assert "On north" not in said
    assert said.count("For logistic") == 1
    assert "The development set, north, is left out" in said


def test_a_model_with_two_designs_has_each_scope_by_data_set(run):
    said = scope(leading(run.results))
    assert "For logistic (on north), this is about the method" in said
    assert "For logistic (on south), this is about this fitted model" in said


def test_the_methods_name_the_held_out_rows_and_the_markers_that_fall(run):
    said = (run.folder.path / "report.html").read_text(encoding="utf-8")
    assert "south by a fixed hold-out of the cases with site=south." in said
    assert "separate test file" not in said
    assert "For down, lower values point to the positive class." in said


@pytest.mark.parametrize("condition", ["sight=south", "south"])
@pytest.mark.parametrize(("part", "key"), [("datasets", "where"), ("datasets", "test_where"), ("predictions", "where")])
def test_an_error_names_the_key_and_no_flag(config, tmp_path, part, key, condition):
    wrong = config | {part: config[part] | {"south": config[part]["south"] | {key: condition}}}
    with pytest.raises(InputError, match=f"`{key}` (names 'sight'|takes COLUMN=VALUE)"):
        mcroc.run(wrong, out=tmp_path / "run")


def test_repeated_hold_outs_store_their_pooled_rows_and_show_them_once(run):
    rows = run.results[run.results["dataset"] == "north"]
    is_pooled = rows["aggregate"] == "pooled"
    assert is_pooled.any()
    assert pooled_apart(rows).empty
    assert "estimates, folds pooled" not in (run.folder.path / "report.html").read_text(encoding="utf-8").lower()
    assert len(pooled_apart(rows.assign(estimate=rows["estimate"] + 0.01 * is_pooled))) == is_pooled.sum()


def test_a_paper_renames_the_classes_of_prediction_files(config, tmp_path):
    paper = {"names": {"yes": "diseased"}, "tables": {"auc": {"n": "by_class"}}}
    alone = QUICK | {"predictions": {"south": config["predictions"]["south"]}, "paper": paper}
    run = mcroc.run(alone, out=tmp_path / "run")
    assert run.manifest["datasets"]["south"]["classes"] == {"no": 30, "yes": 30}
    assert "diseased" in (tmp_path / "run" / "paper" / "auc.md").read_text(encoding="utf-8")


def test_a_papers_figure_is_captioned_without_the_numbers_of_the_reports_table(config, tmp_path):
    paper = {"figures": {kind: {"kind": kind} for kind in ("rules", "points")}, "formats": "pdf"}
    alone = QUICK | {"predictions": {"south": config["predictions"]["south"]}, "paper": paper}
    run = mcroc.run(alone | {"decisions": {"methods": ["rules", "points"]}}, out=tmp_path / "run")
    for kind in paper["figures"]:
        caption = (tmp_path / "run" / "paper" / f"{kind}.txt").read_text(encoding="utf-8")
        assert "intervals" in caption
        assert "counts" not in caption
        assert "p-value" not in caption
    assert run.decisions["method"].str.contains("counts").all()
    assert run.decisions["method"].str.contains("p-values are paired").any()
