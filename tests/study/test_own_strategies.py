"""Users' strategies and models by dotted path: found beside the config, stored, and made again only when trusted."""

import json
import math
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from typer.testing import CliRunner

import mcroc
from mcroc import InputError, McrocWarning, user_code
from mcroc.cli import app
from mcroc.study import trust
from mcroc.study.config import load_config
from mcroc.study.settings import Settings

MODULE = """
from pathlib import Path
import numpy as np
import mcroc
from sklearn.naive_bayes import GaussianNB
from beside_helper import SCALE

Path(__file__).with_name("imported").touch()

class Power(mcroc.MeanLoss):
    def __init__(self, power=1):
        self.power = power
    def losses(self, truth, scores):
        return SCALE * (1 - scores[np.arange(len(truth)), truth]) ** self.power

@mcroc.register("first_two")
class FirstTwo(mcroc.Reduction):
    def problems(self, labels):
        return [mcroc.Problem([0], [1], 0)]

class Bayes(GaussianNB):
    pass

cubed = Power(3)

def top(y_true, y_score, shift=0):
    return shift + np.mean(y_score.argmax(axis=1) == y_true)
"""
CONFIG = """
strategies = ["ova", { use = "beside.Power", params = { power = 2 } }]
datasets.iris.builtin = "iris"
models.mine.use = "beside.Bayes"
cv.holdout = 0.5
curves = { band = "none", averaging = "vertical" }
figures.formats = []
"""
Y, SCORES = [0, 1, 2], [[0.5, 0.5, 0], [0.25, 0.5, 0.25], [0.25, 0.25, 0.5]]


def write_project(folder, scale=1):
    folder.mkdir(exist_ok=True)
    (folder / "beside.py").write_text(MODULE)
    (folder / "beside_helper.py").write_text(f"SCALE = {scale}")
    (folder / "study.toml").write_text(CONFIG)
    return folder


def as_a_new_process():
    for folder in set(user_code.found_beside.values()):
        user_code.forget(folder)
    trust._trusted_here.clear()


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(mcroc.strategies.registry, "_registered", dict(mcroc.strategies.registry._registered))
    yield write_project(tmp_path / "project")
    as_a_new_process()


def stored(settings):
    settings.remember_strategies()
    manifest = {"config": json.loads(settings.model_dump_json())}
    as_a_new_process()
    mcroc.strategies.registry._registered.pop("first_two", None)
    return manifest


@pytest.mark.parametrize(
    ("choice", "title", "value"),
    [
        (lambda m: {"use": "beside.Power", "params": {"power": 2}}, "Power", 0.25),
        (lambda m: {"use": "beside:cubed", "name": "mine"}, "mine", 0.125),
        (lambda m: {"use": "beside.top", "params": {"shift": 1, "value_range": [0, math.inf]}}, "top", 2),
        (lambda m: {"use": "partial", "params": {"strategy": "beside.FirstTwo", "fpr": [0, 0.5]}}, "partial", 0.5),
        (lambda m: "first_two", "first_two", 1),
        (lambda m: m.Power(4), "Power", 0.0625),
        (lambda m: m.top, "top", 1),
        (lambda m: mcroc.FunctionMeasure(m.top, name="shifted", options={"shift": 2}), "shifted", 3),
    ],
)
def test_a_strategy_is_made_again_from_its_manifest_but_only_by_its_user(project, monkeypatch, choice, title, value):
    load_config(project / "study.toml")
    manifest = stored(Settings.parse({"strategies": [choice(sys.modules["beside"])]}, base=project))
    (project / "imported").unlink()
    with monkeypatch.context() as another_user:
        another_user.setenv("XDG_STATE_HOME", str(project.parent / "another"))
        theirs = Settings.from_manifest(manifest)
        with pytest.raises(InputError, match=rf"'{title}' would import and call 'beside.*trust=True"):
            theirs.strategy(title)
        assert theirs.model_dump(mode="json") == manifest["config"]
        assert not (project / "imported").exists()
    assert mcroc.auc(Y, SCORES, Settings.from_manifest(manifest).strategy(title)) == pytest.approx(value)


def test_trust_covers_one_path_with_its_options_and_folder(project):
    manifest = stored(load_config(project / "study.toml"))
    entry = manifest["config"]["strategies"][1]
    for change in ({"use": "beside.top"}, {"params": {}}, {"folder": str(write_project(project.with_name("other")))}):
        with pytest.raises(InputError, match="not run here before"):
            Settings.from_manifest({"config": {"strategies": [entry | change]}}).resolved_strategies()
    with pytest.raises(InputError, match=r"Unknown strategy 'beside\.top'"):
        Settings.from_manifest(manifest).strategy("beside.top")  # as a name in results.csv or in a paper's table


def test_scikit_learns_metrics_need_no_trust():
    settings = Settings.from_manifest({"config": {"strategies": ["sklearn.metrics.accuracy_score"]}})
    assert mcroc.auc(Y, SCORES, settings.strategy("accuracy_score")) == 1


def test_two_configs_each_have_their_own_module_of_one_name(project):
    configs = [load_config(one / "study.toml") for one in (project, write_project(project.with_name("half"), 0.5))]
    assert [mcroc.auc(Y, SCORES, one.strategy("Power")) for one in configs] == [0.25, 0.125]


def test_a_module_beside_the_config_hides_no_library_but_precedes_the_working_directory(project, monkeypatch):
    Path("sklearn.py").write_text("raise SystemError")
    load_config({"datasets": {"iris": {"builtin": "iris"}}, "models": {"m": "sklearn.svm.SVC"}})
    assert str(Path.cwd()) not in sys.path
    monkeypatch.syspath_prepend(elsewhere := write_project(project.with_name("elsewhere"), 0.5))
    assert mcroc.auc(Y, SCORES, load_config(project / "study.toml").strategy("Power")) == 0.25
    as_a_new_process()
    __import__("beside")
    with pytest.warns(McrocWarning, match="'beside' is already imported from .*elsewhere"):
        load_config(project / "study.toml")
    user_code.forget(elsewhere)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("absent.Power", r"No module named 'absent'. Install its package, or put absent.py in .*project"),
        ("beside.Powr", "has no attribute 'Powr'"),
        ("broken.Power", "SyntaxError"),
        ("beside.Bayes", "must be a function"),
        ("beside.SCALE", "must be a function"),
        ({"use": "beside.Power", "params": {"powr": 2}}, "no option 'powr'. Did you mean 'power'"),
        ({"use": "beside.cubed", "params": {"power": 2}}, "is made already"),
    ],
)
def test_a_bad_path_is_refused(project, choice, message):
    (project / "broken.py").write_text("def")
    with pytest.raises(InputError, match=message):
        Settings.parse({"strategies": [choice]}, base=project)


@pytest.mark.slow
def test_a_run_is_redrawn_from_elsewhere_and_after_its_project_has_moved(project):
    def command(*args):
        as_a_new_process()
        return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)

    with ThreadPoolExecutor(1) as here:
        results = mcroc.run(project / "study.toml", project / "run", client=here, progress=False).results
    as_a_new_process()
    assert mcroc.open_run(project / "run").interval("iris", "mine", "Power").estimate == results["estimate"][1]
    moved = Path(shutil.move(project, "moved"))
    for name in ("report", "paper"):
        refused = command(name, moved / "run")
        assert refused.exit_code == 2
        assert f"put beside.py in {project}. If it has moved, add --trust" in refused.output
    opened = mcroc.open_run(moved / "run")
    assert "mine" in repr(opened)
    assert opened.interval("iris", "mine", "ova").estimate == results["estimate"][0]
    assert command("report", moved / "run", "--trust", "--jobs", 1).exit_code == 0
    assert mcroc.open_run(moved / "run").results.equals(results)
    assert command("paper", moved / "run").exit_code == 0


def test_a_module_that_an_installed_one_hides_is_pointed_out(project):
    (project / "loky.py").write_text(MODULE)
    (project / "study.toml").write_text(CONFIG.replace("beside.Power", "loky.Power"))
    with pytest.raises(InputError, match="Another module called 'loky' hides the one in"):
        load_config(project / "study.toml")


@pytest.mark.parametrize("path", ["statistics.top", "statistics.mean"])
def test_a_module_that_the_standard_library_hides_is_pointed_out(project, path):
    (project / "statistics.py").write_text(MODULE)
    with pytest.raises(InputError, match="The standard library's module 'statistics' hides the one in"):
        Settings.parse({"strategies": [path]}, base=project)


def test_strategies_that_share_a_title_are_told_apart(project):
    top1 = {"use": "beside.top", "name": "top1", "params": {"shift": 1}}
    config = {
        "strategies": ["beside.top", top1, "vus", {"use": "vus", "name": "few", "params": {"n_tuples": 50}}],
        "datasets": {"iris": {"builtin": "iris"}},
        "models": {"a": "naive_bayes", "b": "tree"},
        "cv": {"holdout": 0.5},
        "intervals": {"n_resamples": 20},
        "curves": {"band": "none"},
        "figures": {"formats": "svg"},
        "paper": {"tables": {"main": {"rows": "model", "columns": "strategy"}}},
    }
    with user_code.importing(project):
        user_code.import_object("beside.top", "strategy")
    run = mcroc.run(config, project / "run", jobs=1, progress=False)
    titles = ["top", "top (top1)", "VUS (vus)", "VUS (few)"]
    assert run.results["quantity"].unique().tolist() == titles
    assert run.interval("iris", "a", "top1").title == "top (top1)"
    page, methods = ((project / "run" / file).read_text() for file in ("report.html", "paper/methods.md"))
    assert all(f"differences in {title}," in page for title in titles)
    assert "We report top, top (top1), VUS (vus)" in methods
    assert "We define top (top1) as the value of the function top with shift = 1," in methods
    assert "We write" not in methods
