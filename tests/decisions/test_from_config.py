import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import mcroc
from mcroc.cli import app
from tests.decisions.samples import specialists

Y, MODELS = specialists(0, 120)
CLASSES = np.array(["a", "b", "c"])
SCORES = {name: MODELS[name] for name in ("knows 0", "knows 2")}
COSTS, PRIORS = {"c": {"a": 4}, "a": {"c": 2}}, {"a": 0.5, "b": 0.3, "c": 0.2}
CONDITIONS = ["--costs", "{c.a = 4, a.c = 2}", "--priors", "{a = 0.5, b = 0.3, c = 0.2}"]
QUICK = ["--set", "curves.band=none", "--set", "decisions.resolution=4", "--set", "decisions.n_draws=50"]
IRIS = {"datasets": {"iris": {"builtin": "iris"}}, "models": {"bayes": "naive_bayes"}}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("predictions") / "models.csv"
    tables = [
        pd.DataFrame(scores, columns=CLASSES).assign(label=CLASSES[Y], model=name, id=range(len(Y)))
        for name, scores in SCORES.items()
    ]
    pd.concat(tables).to_csv(path, index=False)
    return str(path)


def evaluate(*arguments):
    result = CliRunner().invoke(app, ["eval", *arguments, "--strategy", "hand_till", "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    rows = json.loads(result.stdout)["decisions"]
    return {(row["table"], row["model"], row["quantity"]): row["estimate"] for row in rows}, result.stderr


def test_every_method_gives_the_number_of_its_python_call_and_its_files(file, tmp_path):
    keys = {"positive": "c", "negative": "a", "cost_ratio": [1, 2, 5], "fpr": 0.1, "specificity": 0.9}
    flags = [flag for key, value in keys.items() for flag in ("--set", f"decisions.{key}={value}")]
    out = ["--out", str(tmp_path), "--set", "figures.formats=svg", "--strategy", "vus"]
    found, _ = evaluate(file, "--decide", "all", *CONDITIONS, *QUICK, *flags, *out)
    y, one, pair = CLASSES[Y], SCORES["knows 2"], {"pos_label": "c", "neg_label": "a"}
    known = {
        ("rules", "expected cost"): mcroc.decide(y, SCORES, costs=COSTS, priors=PRIORS)["knows 2"].cost,
        ("map", "best"): mcroc.best_model_map(y, SCORES, resolution=4, n_draws=50).share[1],
        ("polytope", "polytope VUS"): mcroc.polytope_vus(mcroc.error_rates(y, one)).value,
        ("surface", "VUS"): mcroc.auc(y, one, "vus"),
        ("mossman-surface", "Mossman VUS"): mcroc.auc(y, one, mcroc.MossmanVus("c")),
        ("operating-weights", "operating-weight VUS"): mcroc.operating_weight_vus(y, one).value,
        ("point-cost", "expected cost"): mcroc.operating_point(
            y, one, cost_fp=2, cost_fn=4, prevalence=2 / 7, **pair
        ).cost,
        ("point-specificity", "TPR"): mcroc.operating_point(y, one, specificity=0.9, **pair).tpr,
        ("cost-curves", "area"): mcroc.cost_curve(y, one, band=False, **pair).area,
        ("det", "equal error rate"): mcroc.det(y, one, **pair).equal_error_rate,
        ("superiority", "chance to be best"): mcroc.lc_index(
            y, *SCORES.values(), cost_ratio=(1, 2, 5), prevalence=2 / 7, **pair
        ).p_b,
        ("h-measure", "H"): mcroc.h_measure(y, one, prevalence=2 / 7, **pair).value,
        ("probabilistic-auc", "probabilistic AUC"): mcroc.probabilistic_auc(y, one, **pair).value,
    }
    assert {(table, quantity): found[table, "knows 2", quantity] for table, quantity in known} == pytest.approx(known)
    figures = {path.stem for path in (tmp_path / "figures").glob("*--decisions-*")}
    assert len(figures) == 17
    assert figures == {path.stem for path in (tmp_path / "curves").glob("*--decisions-*")}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Decisions" in page
    assert "gives no result" not in page


def test_a_list_follows_classes_and_not_the_columns(file):
    lists = {"classes": '["c", "b", "a"]', "costs": "[[0, 1, 4], [1, 0, 1], [2, 1, 0]]", "priors": "[0.2, 0.3, 0.5]"}
    flags = [flag for key, value in lists.items() for flag in ("--set", f"decisions.{key}={value}")]
    assert evaluate(file, "--decide", "rules", *flags)[0] == evaluate(file, "--decide", "rules", *CONDITIONS)[0]


def test_two_class_costs_go_to_the_named_positive_class(tmp_path):
    two_classes = str(tmp_path / "knows 0.csv")
    pd.DataFrame({"label": np.where(Y, "z", "a"), "score": SCORES["knows 0"][:, 0]}).to_csv(two_classes, index=False)
    flags = ["--set", "decisions.cost_fn=6", "--set", "decisions.prevalence=0.1"]
    found, _ = evaluate(two_classes, "--positive", "a", "--decide", "rules", "--decide", "points", *flags)
    point = mcroc.operating_point(Y == 0, SCORES["knows 0"][:, 0], cost_fn=6, prevalence=0.1, cross_fit=False)
    assert found["rules", "knows 0", "apparent cost"] == pytest.approx(point.cost)
    assert found["point-cost", "knows 0", "threshold"] == pytest.approx(point.threshold)


def test_a_method_that_does_not_apply_says_why(file):
    found, notes = evaluate(file, "--decide", "det")
    assert not found
    assert "name one in decisions.positive" in notes


def test_the_terminal_shows_the_tables(file):
    result = CliRunner().invoke(app, ["eval", file, "--strategy", "ova", *CONDITIONS, *QUICK])
    assert "Expected cost" in result.stdout
    assert "Clearly best" in result.stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--costs", "{a.x = 2}"], "costs['a'] names 'x'"),
        (["--costs", "{a.b = -2}"], "costs['a']['b'] must be a finite number"),
        (["--costs", "[[0, 1, 1], [1, 0, 1], [1, 1, 0]]"], "classes must say in which order"),
        (["--priors", "{a = 0.5, b = 0.5}"], "priors has no entry for class 'c'"),
        (["--decide", "hul"], "Did you mean 'hull'"),
        (["--set", "decisions.cost_fn=3"], "need positive"),
        (["--set", "decisions.positive=a", "--set", "decisions.negative=a"], "which is the positive class"),
    ],
)
def test_bad_flags_are_named_before_anything_is_written(file, tmp_path, flags, message):
    result = CliRunner().invoke(app, ["eval", file, *flags, "--out", str(tmp_path / "run")])
    assert (result.exit_code, (tmp_path / "run").exists()) == (2, False)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"costs": {"setosa": {"viginica": 2}}}, "Did you mean 'virginica'"),
        ({"datasets": {"irsi": {}}}, "Did you mean 'iris'"),
    ],
)
def test_a_study_refuses_bad_conditions_before_it_fits(tmp_path, table, message):
    with pytest.raises(mcroc.InputError, match=message):
        mcroc.run(IRIS | {"decisions": table}, tmp_path / "run", jobs=1)
    assert not (tmp_path / "run").exists()


def test_a_data_set_has_its_own_conditions_which_the_manifest_keeps(tmp_path):
    costs = pd.DataFrame({"versicolor": {"virginica": 7}})
    table = {"methods": "rules", "datasets": {"iris": {"costs": costs, "priors": "equal"}}}
    quick = {"strategies": "vus", "curves": {"band": "none"}, "figures": {"formats": "svg"}}
    run = mcroc.run(IRIS | quick | {"decisions": table}, tmp_path, jobs=1, progress=False)
    conditions = pd.read_csv(tmp_path / "tables" / "iris--decisions-rules-conditions.csv", index_col=[0, 1])
    assert conditions.loc[("virginica", "versicolor"), "cost"] == 7
    assert run.manifest["config"]["decisions"]["datasets"]["iris"]["costs"] == {"virginica": {"versicolor": 7}}
    assert "Folds are pooled" in run.decisions["method"][0]
