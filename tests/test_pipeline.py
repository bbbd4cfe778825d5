import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from threadpoolctl import threadpool_info

import mcroc
from mcroc.compiled import thread_count
from mcroc.report import chapters
from mcroc.study import fitting
from tests.report.helpers import QUICK, unexplained, without_curves
from tests.study.helpers import frame, without_times

pytestmark = pytest.mark.slow

STUDY = {
    "strategies": ["hand_till", {"use": "vus", "name": "volume"}],
    "datasets": {"iris": {"builtin": "iris"}, "../two": {"frame": frame((30, 20)), "target": "y"}},
    "models": {"bayes": "naive_bayes", "tree": "tree"},
    "cv": {"folds": 2, "repeats": 2},
    "curves": {"n_resamples": 20},
}


def run_here(config, out):
    with ThreadPoolExecutor(1) as thread:
        return mcroc.run(config, out, client=thread, jobs=1, progress=False)


def derived(run):
    files = [path for path in run.path.rglob("*") if path.is_file() and path.parent.name != "fits"]
    return {path.relative_to(run.path).as_posix(): without_times(path.read_bytes()) for path in files}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return run_here(STUDY, tmp_path_factory.mktemp("run"))


@pytest.fixture
def only_estimates(monkeypatch):
    without_curves(monkeypatch)


def test_every_figure_has_its_formats_and_its_numbers(finished):
    files = derived(finished)
    figures = {path.stem for path in finished.path.glob("figures/*")}
    assert {"iris--curves-hand_till", "iris--classes", "iris--pairs", "iris--estimates", "ranks-hand_till"} <= figures
    wanted = {f"figures/{name}.{suffix}" for name in figures for suffix in ("pdf", "svg", "png")}
    wanted |= {f"curves/{name}.csv" for name in figures} | {"tables/iris--results.tex", "tables/iris--results.md"}
    assert wanted <= files.keys()


def test_results_are_the_library_s_on_the_stored_predictions(finished):
    one = finished.predictions("iris")["tree"]
    own = mcroc.interval(one.truth, one.scores, "vus", folds=one.fold, repeats=one.repeat, ids=one.case, rng=0)
    row = finished.results.query("dataset == 'iris' and model == 'tree' and strategy == 'volume'").iloc[0]
    assert (row["aggregate"], row["estimate"], row["low"], row["high"]) == (
        "fold_mean",
        own.estimate,
        own.low,
        own.high,
    )
    assert (len(finished.results), len(finished.comparisons), finished.ranks["volume"].n_datasets) == (16, 8, 2)


def test_the_page_leads_with_the_answer_and_cites_what_was_used(finished):
    page, bibtex = ((finished.path / name).read_text(encoding="utf-8") for name in ("report.html", "references.bib"))
    assert page.index(repr(finished)) < page.index("<img")
    assert "2 data sets are too few" in repr(finished)
    assert "stratified 2-fold cross-validation repeated twice" in page
    assert ("hand2001" in bibtex, "holm1979" in bibtex, "demsar2006" in bibtex) == (True, True, False)


def test_a_dask_cluster_writes_the_same_files(finished, tmp_path):
    from distributed import Client, LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, silence_logs=50, **loopback) as cluster,
        Client(cluster) as client,
    ):
        there = derived(mcroc.run(STUDY, tmp_path, client=client, progress=False))
        assert all(client.run(lambda: "mcroc.report.chapters" in __import__("sys").modules).values())
    here = derived(finished)
    assert [name for name in here | there if here.get(name) != there.get(name)] == []


@pytest.mark.usefixtures("only_estimates")
def test_redrawing_fits_nothing_and_leaves_nothing_stale(finished, tmp_path, monkeypatch):
    copy = shutil.copytree(finished.path, tmp_path / "copy", ignore=shutil.ignore_patterns("fits"))
    monkeypatch.delattr(fitting, "fit_study")
    with pytest.raises(mcroc.InputError, match="Unknown strategy"):
        mcroc.redraw(copy, {"strategies": "volumes"})
    with pytest.raises(mcroc.InputError, match="run the study again"):
        mcroc.redraw(copy, {"seed": 1})
    again = mcroc.redraw(copy, {"strategies": "volume", "figures": {"formats": "svg"}}, jobs=1, progress=False)
    kept = finished.results.query("strategy == 'volume'").reset_index(drop=True)
    pd.testing.assert_frame_equal(again.results, kept, check_exact=True)
    assert not [name for name in derived(again) if "hand_till" in name or name.endswith(".pdf")]
    assert [choice["name"] for choice in again.manifest["config"]["strategies"]] == ["volume"]


@pytest.mark.usefixtures("only_estimates")
def test_a_sweep_is_drawn_and_is_one_data_set(tmp_path):
    datasets = {"iris": {"builtin": "iris", "train_sizes": [0.3, 1.0]}}
    run = run_here(STUDY | QUICK | {"datasets": datasets, "strategies": "ova"}, tmp_path)
    assert run.ranks == {}
    assert sorted(pd.read_csv(tmp_path / "curves/sweep-iris.csv")["train_rows"].unique()) == [22, 75]
    methods = (tmp_path / "tables/methods.tex").read_text(encoding="utf-8")
    assert " on iris by " in methods
    assert r"Variants of iris differ in the size of the training sets: 30\% and 100\%." in methods


@pytest.mark.usefixtures("only_estimates")
def test_the_methods_name_each_interval_once_and_cite_each_strategy(tmp_path):
    datasets = {
        "large": {"frame": frame((30, 30, 30)), "target": "y"},
        "tiny": {"frame": frame((9, 9, 6)), "target": "y"},
    }
    strategies = [mcroc.Partial(fpr=(0, 0.5)), "auc_mu", "ecoc", "vus"]
    run_here(STUDY | QUICK | {"datasets": datasets, "strategies": strategies}, tmp_path)
    methods, bibtex = ((tmp_path / name).read_text("utf-8") for name in ("tables/methods.tex", "references.bib"))
    assert (methods.count("Wilson-type"), methods.count("Newcombe's")) == (1, 1)
    for key in ("hand2001", "mcclish1989", "kleiman2019", "dietterich1995", "wilson1927"):
        assert (key in methods, f"{{{key}," in bibtex) == (True, True)
    assert "{mossman1999," in bibtex
    assert all(words in methods for words in ("total log cost", "the cited works use the Euclidean", "counts as 1/m"))


def test_one_job_is_one_thread(finished, tmp_path, monkeypatch):
    monkeypatch.setenv("MCROC_NUM_THREADS", "4")
    seen = []
    monkeypatch.setattr(chapters, "SECTIONS", {"Threads": lambda _: seen.append(thread_count()) or ()})
    mcroc.redraw(shutil.copytree(finished.path, tmp_path / "copy"), QUICK, jobs=1, progress=False)
    assert (seen, thread_count()) == ([1, 1], 4)


@pytest.mark.usefixtures("only_estimates")
def test_more_jobs_never_lift_the_users_limit_on_threads(tmp_path, monkeypatch):
    run_here(STUDY | QUICK | {"datasets": {"iris": {"builtin": "iris"}}}, tmp_path)
    monkeypatch.setenv("MCROC_NUM_THREADS", "1")
    seen = []
    monkeypatch.setattr(chapters, "SECTIONS", {"Threads": lambda _: seen.extend(threadpool_info()) or ()})
    mcroc.redraw(tmp_path, {"confidence_level": 0.9}, jobs=2, progress=False)  # an unchanged chapter is not drawn again
    assert {pool["num_threads"] for pool in seen} == {1}


def test_a_study_in_which_everything_fails_still_reports(tmp_path):
    models = {"broken": {"use": "knn", "params": {"n_neighbors": 999}}}
    with pytest.warns(mcroc.McrocWarning, match="'broken' failed on"):
        run = run_here(STUDY | {"models": models}, tmp_path)
    assert (run.results.empty, len(run.failures)) == (True, 2)
    assert "No model has a result" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.usefixtures("only_estimates")
def test_a_run_whose_control_failed_can_be_redrawn(tmp_path):
    models = {"broken": {"use": "knn", "params": {"n_neighbors": 999}}, "bayes": "naive_bayes"}
    study = {"datasets": {"iris": {"builtin": "iris"}}, "models": models, "control": "broken", "strategies": "ova"}
    with pytest.warns(mcroc.McrocWarning, match="'broken' failed on"):
        run = run_here(STUDY | QUICK | study, tmp_path)
    pd.testing.assert_frame_equal(mcroc.redraw(tmp_path, jobs=1, progress=False).results, run.results)


@pytest.mark.outside_data
def test_fifteen_real_data_sets_leave_no_gap_unexplained(outside_data, tmp_path, monkeypatch):
    without_curves(monkeypatch, sections=())  # drawing each data set would take minutes
    targets = {"LetterRecognition": "lettr", "Satellite": "classes", "Zoo": "type"}
    datasets = {path.stem: {"path": path} for path in sorted(outside_data.glob("datasets/*.arff"))}
    for path in sorted(outside_data.glob("datasets/*.csv.gz")):
        name = path.name.partition(".")[0]
        datasets[name] = {"path": path, "target": targets.get(name, "Class")}
    datasets["Vowel"]["groups"] = "V1"
    strategies = ["ova", "pairwise", "hand_till", {"use": "vus", "params": {"n_tuples": 500}}]
    run = run_here(
        STUDY | QUICK | {"datasets": datasets, "strategies": strategies, "cv": {"folds": 5, "repeats": 1}}, tmp_path
    )
    assert (len(run.results), run.ranks["hand_till"].n_datasets) == (15 * 2 * 4 * 2, 15)
    assert run.results["estimate"].notna().all()
    for table in (run.results, run.comparisons):
        assert unexplained(table).empty
    assert run.results.query("dataset == 'Vowel'")["method"].str.contains("by group").all()
    assert (
        run.results.query("dataset == 'Zoo' and aggregate == 'fold_mean'")["note"].str.contains("no rows in fold").all()
    )
