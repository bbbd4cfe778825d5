import gc
import random
import time
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mcroc.errors import InputError, McrocWarning
from mcroc.io.store import RunFolder
from mcroc.study import plan
from mcroc.study.config import load_config
from mcroc.study.fitting import fit_study
from tests.study.helpers import IRIS, TREES, frame, stored_bytes, study
from tests.study.unreliable import Unreliable


def on(table, **keys):
    return {"d": {"frame": table, "target": "y", **keys}}


def test_predictions_are_scikit_learns_on_the_same_folds(tmp_path):
    table = frame()
    config = {
        "datasets": on(table),
        "models": {"b": "logistic", "a": "tree"},
        "cv": {"folds": 3, "repeats": 2},
    }
    outcome, run = study(tmp_path, config)
    logistic, tree = run.predictions("d")
    assert (outcome.n_fitted, outcome.n_reused, logistic.model, tree.model) == (12, 0, "b", "a")
    np.testing.assert_array_equal(logistic.fold, tree.fold)
    assert (logistic.fold[:60] != logistic.fold[60:]).any()
    for repeat in (1, 2):
        rows = logistic.repeat == repeat
        pipeline = make_pipeline(StandardScaler(), LogisticRegression())
        folds = PredefinedSplit(logistic.fold[rows])
        expected = cross_val_predict(pipeline, table[["x", "z"]], table.y, cv=folds, method="predict_proba")
        np.testing.assert_allclose(logistic.scores[rows], expected)
        assert np.array(logistic.classes)[logistic.truth[rows]].tolist() == table.y.tolist()
        assert logistic.case[rows].tolist() == list(range(60))


def test_groups_stay_in_one_fold_and_go_with_the_predictions(tmp_path):
    table = frame().assign(subject=np.arange(60) // 5, w=np.arange(60) + 1.0)
    _, run = study(tmp_path, {"datasets": on(table, groups="subject", weights="w"), "models": {"m": "tree"}})
    (tree,) = run.predictions("d")
    assert len(set(zip(tree.group, tree.fold, strict=True))) == 12
    np.testing.assert_array_equal(tree.weight, table.w)
    entry = run.manifest["datasets"]["d"]
    assert (entry["splitting"]["grouped"], entry["n_groups"], entry["n_features"]) == (True, 12, 2)


def test_a_hold_out_is_a_single_test_set(tmp_path):
    datasets = on(frame((20, 30)), positive="a", cv={"holdout": 0.3})
    _, run = study(tmp_path, {"datasets": datasets, "models": {"m": "sklearn.svm.LinearSVC"}})
    (margins,) = run.predictions("d")
    assert (margins.fold, margins.repeat, margins.positive, margins.kind) == (None, None, "a", "margin")
    assert np.bincount(margins.truth).tolist() == [6, 9]


def test_a_test_file_is_scored_by_a_model_of_the_training_file(tmp_path):
    train, test = frame().assign(g="one"), frame(seed=1).assign(g=["one", "two"] * 30)
    train.to_csv(tmp_path / "train.csv", index=False)
    test.to_csv(tmp_path / "test.csv", index=False)
    files = {"path": tmp_path / "train.csv", "test_path": tmp_path / "test.csv", "target": "y", "groups": "g"}
    outcome, run = study(tmp_path / "run", {"datasets": {"d": files}, "models": {"m": "logistic"}})
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(train[["x", "z"]], train.y)
    np.testing.assert_allclose(run.predictions("d")[0].scores, model.predict_proba(test[["x", "z"]]))
    assert run.manifest["datasets"]["d"]["splitting"]["scheme"] == "test_file"
    assert "d: These groups are in both the training and the test file: 'one'." in outcome.notes


def test_a_class_of_one_row_scores_zero_where_it_was_not_trained_on(tmp_path):
    outcome, run = study(tmp_path, {"datasets": on(frame((20, 1, 20))), "models": {"m": "naive_bayes"}})
    (bayes,) = run.predictions("d")
    untrained = bayes.fold == bayes.fold[bayes.truth == 1]
    assert not bayes.scores[untrained, 1].any()
    assert bayes.scores[~untrained, 1].all()
    assert any("Class 'b' (1 row) is missing from 1 of 5 training sets" in note for note in outcome.notes)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": "why"}, "'why'"),
        ({"drop": ["xx"]}, "Did you mean 'x'"),
        ({"positive": "a"}, "positive is for two classes"),
        ({"frame": frame((9, 9)), "positive": "aa"}, "Did you mean 'a'"),
        ({"frame": frame((9, 1))}, "hold only the class 'a'"),
        ({"cv": {"folds": 61, "repeats": 1}}, "61 folds need 61 rows"),
    ],
)
def test_bad_data_anywhere_is_refused_before_any_fit(tmp_path, keys, message):
    with pytest.raises(InputError, match=f"Data set 'd'.*{message}"):
        study(tmp_path, {"datasets": IRIS | on(frame(), **keys), "models": {"m": "tree"}})
    assert not list(tmp_path.glob("[!.]*"))


def test_a_model_that_raises_on_one_fold_has_no_predictions_and_the_rest_finish(tmp_path):
    datasets = on(frame((20, 20, 21))) | IRIS
    models = {"bad": Unreliable("raise", only_with_rows=49), "good": "tree"}
    outcome, run = study(tmp_path, {"datasets": datasets, "models": models})
    assert list(map(str, outcome.failures)) == ["'bad' failed on 'd' (repeat 1, fold 2): ZeroDivisionError: no good"]
    assert [[one.model for one in run.predictions(name)] for name in run.datasets] == [
        ["good"],
        ["bad", "good"],
    ]
    assert run.manifest["status"] == "incomplete"
    assert "in fit" in run.manifest["failures"][0]["traceback"]


class Dated(LogisticRegression):
    def fit(self, X, y):
        warnings.warn("an option that one library passes to another", DeprecationWarning, stacklevel=1)
        return super().fit(X, y)


def test_a_quiet_study_prints_nothing_and_notes_no_deprecation(tmp_path, capsys):
    assert not study(tmp_path, {"datasets": IRIS, "models": {"m": Dated}})[0].notes
    assert capsys.readouterr().err == ""


def test_a_models_warnings_become_notes_that_a_rerun_keeps(tmp_path):
    config = {"datasets": IRIS, "models": {"m": {"use": "logistic", "params": {"max_iter": 1}}}}
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        notes = [study(tmp_path, config)[0].notes for _ in range(2)]
    assert notes[0] == notes[1]
    assert notes[0][0].startswith("iris: 'm' warned in 5 of 5 fits: ConvergenceWarning")


def test_the_manifest_says_what_was_done(tmp_path):
    tuned = {"use": "tree", "tune": {"grid": {"max_depth": [1, 4]}, "strategy": "ova", "folds": 2}}
    _, run = study(tmp_path, {"datasets": IRIS, "models": {"m": tuned}, "cv": {"folds": 2, "repeats": 1}})
    model, iris = run.manifest["models"]["m"], run.manifest["datasets"]["iris"]
    assert model["tune"] == {
        "candidates": ["max_depth=1", "max_depth=4"],
        "strategy": "ova",
        "title": "macro one-vs-all AUC",
        "folds": 2,
    }
    assert "max_depth" not in model["params"]
    assert model["libraries"]["sklearn"] == run.manifest["versions"]["scikit-learn"]
    assert [fit["chosen"] for fit in iris["models"]["m"]["tuning"]] == ["max_depth=4"] * 2
    assert (iris["splitting"]["test_rows"], len(iris["sha256"])) == ([75, 75], 64)


def test_the_seed_alone_decides_a_models_numbers(tmp_path):
    config = {"datasets": IRIS, "models": {"m": TREES}, "cv": {"folds": 2, "repeats": 1}}
    others = {"datasets": on(frame()) | IRIS, "models": {"other": "tree", "m": TREES}}
    for name, changes in {"alone": {}, "among others": others, "reseeded": {"seed": 1}}.items():
        study(tmp_path / name, config | changes)
    alone = stored_bytes(tmp_path / "alone")
    assert alone.items() <= stored_bytes(tmp_path / "among others").items()
    assert alone != stored_bytes(tmp_path / "reseeded")


class Guess:
    def fit(self, X, y):
        pass

    def predict(self, X):
        return [time.sleep(0) or random.randrange(3) for _ in X]  # the sleep lets other threads in


def test_threads_that_share_a_process_give_the_same_numbers(tmp_path):
    config = {"datasets": IRIS, "models": {"m": Guess}, "cv": {"repeats": 2}}
    study(tmp_path / "one", config)
    with ThreadPoolExecutor(4) as threads:
        study(tmp_path / "four", config, executor=threads, jobs=4)
    assert stored_bytes(tmp_path / "four") == stored_bytes(tmp_path / "one")


def test_data_sets_are_let_go_as_the_study_moves_on(tmp_path, monkeypatch):
    loaded, held = weakref.WeakSet(), []

    def watched(name, table, load=plan.load_dataset):
        if len(loaded) > 2:
            gc.collect()
        held.append(len(loaded))
        loaded.add(dataset := load(name, table))
        return dataset

    monkeypatch.setattr(plan, "load_dataset", watched)
    datasets = {f"iris {k}": {"builtin": "iris", "cv": {"holdout": k / 10}} for k in range(1, 9)}
    _, run = study(tmp_path, {"datasets": datasets, "models": {"m": "tree"}})
    assert run.datasets == list(datasets)
    assert max(held) <= 3


def test_leaks_are_told_once_before_any_fit_and_kept_as_notes(tmp_path):
    table = frame()
    datasets = on(table.assign(outcome=table.y), train_sizes=[0.5, 1.0])
    config = {"datasets": datasets, "models": {"m": "tree"}, "cv": {"folds": 2, "repeats": 1}}
    told = "Data set 'd': Feature 'outcome' looks like a copy of the target"
    with warnings.catch_warnings(action="error"), pytest.raises(McrocWarning, match=told):
        study(tmp_path, config)
    assert not list(tmp_path.glob("fits/*"))
    with pytest.warns(McrocWarning, match=told) as caught:
        outcome, _ = study(tmp_path, config)
    assert (len(caught), sum("copy of the target" in note for note in outcome.notes)) == (1, 2)


def test_progress_goes_to_stderr(tmp_path, capsys):
    config = {"datasets": IRIS, "models": {"m": "tree"}}
    study(tmp_path, config)
    with RunFolder.writing(tmp_path) as folder:
        fit_study(load_config(config), folder)
    printed = capsys.readouterr()
    assert (printed.out, "10/10" in printed.err) == ("", True)
    assert printed.err.endswith("Fits: 5 reused, 5 made.\n")


@pytest.mark.outside_data
def test_real_data_with_tiny_classes_gaps_and_speakers(tmp_path, outside_data):
    files = outside_data / "datasets"
    datasets = {
        "zoo": {"path": files / "Zoo.csv.gz", "target": "type"},
        "soybean": {"path": files / "soybean.arff"},
        "vowel": {"path": files / "Vowel.csv.gz", "target": "Class", "groups": "V1"},
    }
    outcome, run = study(tmp_path, {"datasets": datasets, "models": {"bayes": "naive_bayes"}})
    assert not outcome.failures
    for name, at_least in {"zoo": 0.9, "soybean": 0.9, "vowel": 0.45}.items():
        (bayes,) = run.predictions(name)
        assert np.mean(bayes.scores.argmax(axis=1) == bayes.truth) > at_least
