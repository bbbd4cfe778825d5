"""Fits come from the code that the user means, wherever an old copy of it is still loaded."""

import importlib
import sys
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from mcroc.errors import InputError, McrocWarning
from mcroc.study import code_files, used_code
from mcroc.study.executors import open_workers
from tests.study.helpers import IRIS, LOOPBACK, study

pytestmark = pytest.mark.slow

MODEL = """
import importlib, pathlib, runpy
import numpy as np

SHARE = 0.25

class {name}:
    def __init__(self, factor=1):
        self.factor = factor

    def fit(self, X, y):
        {statement}
        self.share = self.factor * {share}

    def predict_proba(self, X):
        return np.tile([self.share, 1 - self.share, 0], (len(X), 1))
"""


def model(share="SHARE", statement="pass", name="Model"):
    return MODEL.format(share=share, statement=statement, name=name)


@pytest.fixture
def code(tmp_path, monkeypatch):
    """Writes modules that can be imported, and that this process has forgotten after the test."""
    folder = tmp_path / "code"
    (folder / "site-packages").mkdir(parents=True)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.syspath_prepend(folder / "site-packages")
    monkeypatch.setattr(used_code, "_digests", {})
    monkeypatch.setattr(used_code, "_run_by_path", set())
    # An edit that keeps a file's size and second is hidden by its cached bytecode.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def write(name, text):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
        importlib.invalidate_caches()
        return folder / name

    yield write
    for name, module in sys.modules.copy().items():
        if Path(code_files.file_of(module) or "").is_relative_to(folder):
            del sys.modules[name]


@pytest.fixture
def restart(monkeypatch, tmp_path):
    """Gives this process the modules and the starting time of a new one, which would take seconds to start."""

    def forget():
        for name, module in sys.modules.copy().items():
            if Path(code_files.file_of(module) or "").is_relative_to(tmp_path):
                del sys.modules[name]
        used_code._digests.clear()
        used_code._run_by_path.clear()
        (tmp_path / "now").touch()
        monkeypatch.setattr(code_files, "_STARTED", (tmp_path / "now").stat().st_ctime)

    return forget


def shares(path, models, **options):
    """Each model's distinct scores for the first class, and how many fits were reused."""
    outcome, run = study(
        path / "run", {"datasets": IRIS, "models": models, "cv": {"folds": 2, "repeats": 1}}, **options
    )
    assert outcome.failures == []
    return [share for one in run.predictions("iris") for share in set(one.scores[:, 0])], outcome.n_reused


@pytest.fixture(params=["dask", "loky"])
def workers(request, code):
    if request.param == "loky":
        with open_workers(jobs=1) as local:
            yield local
        return
    options = {"n_workers": 1, "threads_per_worker": 1, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(**options, **LOOPBACK) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def test_workers_that_hold_an_old_module_and_helper_fit_the_new_ones(tmp_path, code, restart, workers):
    models = {"m": "mine.Model", "dynamic": "other.Model"}
    code("other.py", model("importlib.import_module('helper').SHARE"))
    code("mine.py", model())
    code("helper.py", "SHARE = 0.125")
    restart()
    assert shares(tmp_path, models, executor=workers) == ([0.25, 0.125], 0)
    code("mine.py", model("2 * SHARE"))
    code("helper.py", "SHARE = 0.75")
    restart()
    assert shares(tmp_path, models, executor=workers) == ([0.5, 0.75], 0)
    assert shares(tmp_path, models, executor=workers) == ([0.5, 0.75], 4)


def test_a_notebook_fits_an_edited_module_with_or_without_a_reload(tmp_path, code, restart):
    code("mine.py", model())
    code("kept.py", model())
    restart()
    models = {"m": "mine.Model", "kept": "kept.Model"}
    assert shares(tmp_path, models) == ([0.25, 0.25], 0)
    code("mine.py", model().replace("factor=1", "factor=3"))
    assert shares(tmp_path, models) == ([0.75, 0.25], 2)
    importlib.reload(sys.modules["mine"])
    assert shares(tmp_path, models) == ([0.75, 0.25], 4)


def test_an_object_made_by_an_old_constructor_is_refused(tmp_path, code):
    code("mine.py", model())
    old = importlib.import_module("mine").Model()
    code("mine.py", model().replace("factor=1", "factor=3"))
    with pytest.raises(InputError, match=r"before mine.Model.__init__ was edited. Reload .* or restart Python"):
        shares(tmp_path, {"m": old})


def test_a_constant_set_only_in_the_notebook_is_not_taken_for_the_workers(tmp_path, code, restart):
    code("mine.py", model())
    restart()
    importlib.import_module("mine").SHARE = 0.5
    outcome, _ = study(tmp_path / "run", {"datasets": IRIS, "models": {"m": "mine.Model"}}, jobs=1)
    assert outcome.n_fitted == 0
    assert outcome.failures[0].error.startswith("mine.SHARE was changed in the Python process")


@pytest.mark.parametrize(("share", "table"), [("P['c']", "{'c': 0.25}"), ("dict(**P)['c']", "{'c': 1 / 4, 'd': -1}")])
def test_a_dict_of_settings_changed_in_the_notebook_is_refused(tmp_path, code, restart, share, table):
    code("mine.py", model(share) + f"P: dict = {table}")
    restart()
    importlib.import_module("mine").P["c"] = 0.5
    outcome, _ = study(tmp_path / "run", {"datasets": IRIS, "models": {"m": "mine.Model"}}, jobs=1)
    assert outcome.n_fitted == 0
    assert outcome.failures[0].error.startswith("mine.P was changed in the Python process")


def test_an_edit_of_another_file_does_not_hide_a_constant_set_in_the_notebook(tmp_path, code, restart):
    code("mine.py", model())
    restart()
    code("other.py", "")
    importlib.import_module("other")
    importlib.import_module("mine").SHARE = 0.5
    outcome, _ = study(tmp_path / "run", {"datasets": IRIS, "models": {"m": "mine.Model"}}, jobs=1)
    assert outcome.failures[0].error.startswith("mine.SHARE was changed in the Python process")


def test_what_the_notebook_set_after_an_edit_is_named(tmp_path, code):
    code("mine.py", model())
    mine = importlib.import_module("mine")
    mine.SHARE, mine.Model.predict_proba = 0.5, lambda self, X: None
    with pytest.warns(McrocWarning, match="'mine.Model.predict_proba', 'mine.SHARE' as its file sets"):
        assert shares(tmp_path, {"m": "mine.Model"}, jobs=1) == ([0.25], 0)


def test_a_value_that_its_module_also_changes_is_named_and_its_fits_are_kept_apart(tmp_path, code, restart):
    text = model("P['c']", "P.setdefault('seen', 1)")
    code("mine.py", text + "P = {'c': 0.25}")
    restart()
    importlib.import_module("mine").P["c"] = 0.5
    with pytest.warns(McrocWarning, match="'mine.P' as its file sets"):
        assert shares(tmp_path, {"m": "mine.Model"}, jobs=1) == ([0.25], 0)
    code("mine.py", text + "P = {'c': 0.5}")
    restart()
    assert shares(tmp_path, {"m": "mine.Model"}, jobs=1) == ([0.5], 0)


def test_a_notebooks_class_still_sees_its_variables_after_a_fit_in_the_same_process(tmp_path):
    cell = {"__name__": "__main__"}
    exec(model(), cell)
    assert shares(tmp_path, {"m": cell["Model"]}) == ([0.25], 0)
    cell["SHARE"] = 0.5
    assert shares(tmp_path, {"m": cell["Model"]}) == ([0.5], 0)


@pytest.mark.parametrize(
    ("statement", "share", "edited"),
    [
        ("import helper", "helper.SHARE", "values.py"),
        ("helper = importlib.import_module('hel' + 'per')", "helper.SHARE", "values.py"),
        ("helper = __import__('values')", "helper.SHARE", "values.py"),
        ("helper = runpy.run_path(HERE / 'helper.py')", "helper['SHARE']", "values.py"),
        ("exec((HERE / 'values.py').read_text(), helper := {})", "helper['SHARE']", "values.py"),
        ("helper = importlib.import_module('installed')", "helper.SHARE", "site-packages/installed/values.py"),
    ],
)
def test_a_helper_that_fit_imports_refits_the_models_that_use_it(tmp_path, code, restart, statement, share, edited):
    here = "HERE = pathlib.Path(__file__).parent\n"
    code("mine.py", model(share, statement) + here + model(name="Plain"))
    code("helper.py", "from values import SHARE")
    code("site-packages/installed/__init__.py", "from .values import SHARE")
    # The last finds the helper already imported.
    models = {"plain": "mine.Plain", "m": "mine.Model", "half": {"use": "mine.Model", "params": {"factor": 0.5}}}
    steps = [("SHARE = 0.5", 0.5, 0), ("# a note\nSHARE = 0.5", 0.5, 6), ("SHARE = 0.75", 0.75, 2)]
    for text, value, n_reused in steps:
        code(edited, text.removeprefix("# a note\n") if "site-packages" in edited else text)
        restart()
        assert shares(tmp_path, models) == ([0.25, value, value / 2], n_reused)


@pytest.mark.parametrize("share", ["globals()['SHA' + 'RE']", "vars(importlib.import_module(__name__))['SHARE']"])
def test_a_member_that_is_looked_up_by_name_counts(tmp_path, code, restart, share):
    for value in (0.25, 0.5):
        code("mine.py", model(share).replace("0.25", str(value)))
        restart()
        assert shares(tmp_path, {"m": "mine.Model"}) == ([value], 0)


def test_a_helper_edited_during_a_fit_is_not_taken_for_what_ran(tmp_path, code, restart):
    path = code("helper.py", "SHARE = 0.5")
    edit = f"helper = importlib.import_module('helper'); pathlib.Path({str(path)!r}).write_text('SHARE = 0.75')"
    code("mine.py", model("helper.SHARE", edit))
    restart()
    outcome, _ = study(tmp_path / "run", {"datasets": IRIS, "models": {"m": "mine.Model"}}, jobs=1)
    assert "helper.py is not the code that the study began with" in outcome.failures[0].error
    restart()
    assert shares(tmp_path, {"m": "mine.Model"}) == ([0.75], 0)


@pytest.mark.parametrize("edited", ["mine/values.py", "dependency.py"])
@pytest.mark.parametrize("is_compiled", [False, True])
def test_a_package_installed_again_at_the_same_version_is_refitted(tmp_path, code, restart, edited, is_compiled):
    code("site-packages/mine/__init__.py", "__version__ = '1.0'\nfrom . import values" + model("values.SHARE"))
    code("site-packages/mine/values.py", "from dependency import SHARE")
    code("site-packages/dependency.py", "SHARE = 0.5")
    if is_compiled:
        code("site-packages/mine/fast.so", "")
        code("site-packages/mine-1.0.dist-info/RECORD", "mine/__init__.py,,\n")
        code("site-packages/mine-1.0.dist-info/direct_url.json", '{"url": "file:///mine", "dir_info": {}}')
    for n_reused in (0, 2):
        restart()
        assert shares(tmp_path, {"m": "mine.Model"}) == ([0.5], n_reused)
    code(f"site-packages/{edited}", "SHARE = 0.75")
    restart()
    assert shares(tmp_path, {"m": "mine.Model"}) == ([0.75], 0)


def test_a_worker_with_another_copy_of_the_module_stores_nothing(tmp_path, code, restart):
    (tmp_path / "mine.py").write_text(model("2 * SHARE"))
    code("mine.py", model())
    restart()
    with open_workers(jobs=1) as workers:
        workers.submit(exec, f"import sys; sys.path.insert(0, {str(tmp_path)!r})").result()
        outcome, _ = study(tmp_path / "run", {"datasets": IRIS, "models": {"m": "mine.Model"}}, executor=workers)
    assert outcome.n_fitted == 0
    assert "put the same code on every machine" in outcome.failures[0].error


def test_a_notebook_fits_an_edited_instance_of_a_librarys_class(tmp_path, code, restart):
    text = "from sklearn.dummy import DummyClassifier\nmodel = DummyClassifier(strategy='constant', constant={})"
    code("mine.py", text.format(0))
    restart()
    models = {"m": "mine.model", "other": {"use": "mine.model", "params": {"constant": 1}}}
    assert shares(tmp_path, models) == ([1, 0], 0)
    code("mine.py", text.format(2))
    assert shares(tmp_path, models) == ([0, 0], 2)
