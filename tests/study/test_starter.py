import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from mcroc.cli import app
from mcroc.study.config import load_config
from tests.study.helpers import frame

DATA = Path(__file__).parents[1] / "data"
ROWS = np.arange(60)
FEATURES = frame()
TWO = pd.DataFrame({"label": ROWS % 2, "prob_a": ROWS / 61, "prob_b": ROWS % 7 / 8})


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def init(*args):
    return CliRunner().invoke(app, ["init", *map(str, args)], catch_exceptions=False)


def written(data, *flags):
    """The section and the keys of the data's table, without its path."""
    if isinstance(data, pd.DataFrame):
        data.to_csv("in.csv", index=False)
    done = init("in.csv" if isinstance(data, pd.DataFrame) else data, *flags)
    assert done.exit_code == 0, done.output
    config = tomllib.loads(Path("study.toml").read_text("utf-8"))
    section = "predictions" if "predictions" in config else "datasets"
    (table,) = config[section].values()
    return section, {key: value for key, value in table.items() if key != "path"}


def test_without_data_it_needs_only_the_package_and_its_comments_are_valid_keys():
    assert "30 fits" in init().output
    text = re.sub(r"(?m)^# (?=(tune|also) = )", "", Path("study.toml").read_text())
    config = load_config(tomllib.loads(text))
    assert config.models["logistic"].tune.grid
    assert config.curves.also


@pytest.mark.parametrize(
    ("data", "keys"),
    [
        (FEATURES.assign(credit_score=ROWS / 7, smoker=ROWS % 2), {"target": "y"}),
        (FEATURES.rename(columns={"y": "kind"}), {"target": "kind"}),
        (FEATURES.assign(id=ROWS, name=[f"n{row}" for row in ROWS]), {"target": "y", "id": "id", "drop": ["name"]}),
        (FEATURES.assign(mass=[f"{row} kg" for row in ROWS]), {"target": "y", "drop": ["mass"]}),
        (FEATURES.assign(patient=ROWS % 3), {"target": "y", "groups": "patient", "cv": {"folds": 3}}),
        (FEATURES.assign(fold_1=ROWS % 3, fold_2=ROWS // 20), {"target": "y", "folds": ["fold_1", "fold_2"]}),
        (FEATURES.assign(part=["train"] * 40 + ["test"] * 20), {"target": "y", "test_where": {"part": ["test"]}}),
        (FEATURES.assign(fold=["train"] * 40 + ["test"] * 20), {"target": "y", "test_where": {"fold": ["test"]}}),
        (FEATURES.assign(is_train=ROWS < 40), {"target": "y", "test_where": {"is_train": ["False"]}}),
        (FEATURES.assign(isValid=ROWS // 40), {"target": "y", "test_where": {"isValid": ["1"]}}),
        (FEATURES.rename(columns={"y": "kind"}).assign(user_id=ROWS // 4, split=ROWS % 5), {"target": "kind"}),
        (FEATURES.assign(y=FEATURES["y"].where(ROWS > 1)), {"target": "y", "missing": "drop"}),
        (DATA / "cases/headerless-first-row-lost/in.data", {"header": False, "target": "4"}),
        (DATA / "cases/libsvm-text/in.txt", {"target": "class"}),
    ],
)
def test_features_fill_in_a_data_set(data, keys):
    assert written(data) == ("datasets", keys)


@pytest.mark.parametrize(
    ("data", "flags", "keys"),
    [
        (DATA / "glass_oof.csv", [], {}),
        (DATA / "cases/logits/in.csv", [], {}),
        (TWO, [], {"scores": ["prob_a", "prob_b"]}),
        (
            TWO.set_axis(["ill", "u", "v"], axis=1),
            ["--target", "ill", "--set", "scores=u"],
            {"label": "ill", "scores": "u"},
        ),
    ],
)
def test_predictions_are_analysed_and_not_fitted(data, flags, keys):
    assert written(data, *flags) == ("predictions", keys)


def test_a_feature_that_may_split_the_rows_is_pointed_out():
    FEATURES.assign(split=ROWS % 5).to_csv("in.csv", index=False)
    assert "Feature 'split' is named like a column that splits the rows" in init("in.csv").output


def test_a_question_writes_nothing_and_its_answer_goes_into_the_config():
    data = pd.DataFrame({"label": np.array(["ill", "well"])[ROWS % 2], "score": ROWS / 61})
    data.to_csv("in.csv", index=False)
    asked = init("in.csv")
    assert (asked.exit_code, "positive" in asked.output, Path("study.toml").exists()) == (2, True, False)
    assert written(data, "--positive", "ill") == ("predictions", {"positive": "ill"})


def test_a_dropped_column_has_its_fault_beside_it_as_a_comment():
    assert written(FEATURES.assign(z=["high\nseed = 1", *FEATURES["z"][1:]]))[1]["drop"] == ["z"]
    assert re.search(r"drop = .* # .*column 'z': 'high.*' is not a number", Path("study.toml").read_text("utf-8"))


def test_no_file_is_replaced_and_paths_hold_from_the_configs_folder():
    FEATURES.to_csv("~in.csv")
    before = Path("~in.csv").read_bytes()
    refused = init("~in.csv", "--out", "~in.csv")
    assert (refused.exit_code, "exists" in refused.output, Path("~in.csv").read_bytes()) == (2, True, before)
    for out in ("here.toml", "below/there.toml"):
        assert init("~in.csv", "--out", out).exit_code == 0
        assert load_config(out).datasets["~in"].path == Path("~in.csv").resolve()


def test_a_users_text_stays_text():
    target, name = 'kind"\\ # é \x7f = [models.x]', "a.b]\n[models.x"
    FEATURES.rename(columns={"y": target}).to_parquet(f"{name}.parquet")
    out = "s\nseed = 1.toml"
    assert init(f"{name}.parquet", "--out", out).exit_code == 0
    config = load_config(out)
    assert (config.datasets[name].target, list(config.models)) == (target, ["logistic", "bayes", "forest"])


@pytest.mark.parametrize("dtype", [int, bool])
@pytest.mark.parametrize(
    ("columns", "flags", "keys"),
    [
        ("xzabc", [], {"target": "c", "drop": ["a", "b"]}),
        ("xzabc", ["--target", "b"], {"target": "b", "drop": ["a", "c"]}),
        ("axbzc", ["--target", "c"], {"target": "c", "drop": ["a", "b"]}),
        ("abcxzy", [], {"target": "y", "drop": ["a", "b", "c"]}),
        ("bcxzy", [], {"target": "y", "drop": ["b", "c"]}),
        ("cxzy", [], {"target": "y"}),
    ],
)
def test_one_hot_columns_of_the_target_are_no_features(dtype, columns, flags, keys):
    data = FEATURES.join(pd.get_dummies(FEATURES["y"], dtype=dtype))
    assert written(data[list(columns)], *flags) == ("datasets", keys)


def test_predictions_are_told_of_without_fits_or_a_prefix():
    TWO[["label", "prob_a"]].to_csv("two.csv", index=False)
    assert (
        "1 data set, stored predictions of 1 model: nothing to fit.\n\npredictions: stored predictions of two\n"
        "  - two.csv: 60 rows.\n    Labels: "
    ) in init("two.csv").output
