"""A paper's tables, macros and methods, against the run's own CSV files and the definitions."""

import re
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score

import mcroc
from mcroc.errors import InputError, McrocWarning
from mcroc.report.paper import macros, methods, tables
from mcroc.report.paper.context import Paper
from mcroc.report.paper.table_content import TableContent
from mcroc.study.paper_config import PaperSettings
from tests.report.helpers import without_curves
from tests.report.random_tables import compiled, faults, needs_latex
from tests.study.helpers import frame
from tests.study.unreliable import Unreliable

ODD = "50% a/b_é"
DATASETS = {
    "one": frame((30, 30, 30)),
    "copy": frame((30, 30, 30)),
    ODD: frame((40, 20), 1),
    "big": frame((50, 50, 50), 2),
}
STUDY = {
    "strategies": ["hand_till", "log_loss"],
    "cv": {"folds": 3, "repeats": 1},
    "datasets": {name: {"frame": rows, "target": "y"} for name, rows in DATASETS.items()},
    "models": {
        "trees": {"use": "forest", "params": {"n_estimators": 5}, "seeds": 2},
        "linear": {"use": "logistic", "tune": {"grid": {"C": [1, 10]}, "folds": 2}},
        "flat": {"use": "sklearn.dummy.DummyClassifier"},
        "frail": {"use": Unreliable("raise", only_with_rows=100)},
    },
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """By control, the same fits."""
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1) as thread, warnings.catch_warnings():
        warnings.simplefilter("ignore", McrocWarning)
        without_curves(patch, sections=())
        patch.setattr("mcroc.report.sections.across.section", lambda *_: ())
        folder = tmp_path_factory.mktemp("run")
        return {
            control: mcroc.run(STUDY | {"control": control}, folder, client=thread, jobs=1, progress=False)
            for control in (None, "trees")
        }


def paper_of(run, **keys):
    return Paper(run, PaperSettings.parse(keys))


def table_of(run, paper={}, **keys):  # noqa: B006
    whole = paper_of(run, **paper, tables={"t": keys})
    return TableContent(whole, "t", whole.settings.tables["t"]).table()


def cells_of(table):
    """By the last label of the row, and the column's heading."""
    return {
        (row[table.n_labels - 1].text, heading): cell
        for row in table.rows
        for heading, cell in list(zip(table.header, row, strict=True))[table.n_labels :]
    }


def leading(frame, strategy):
    return frame[(frame["strategy"] == strategy) & (frame["aggregate"] == "fold_mean")]


@pytest.mark.parametrize(("strategy", "sign"), [("hand_till", 1), ("log_loss", -1)])
def test_cells_marks_and_summaries_follow_the_csv_files(runs, strategy, sign):
    run, models = runs["trees"], ["flat", "frail", "linear", "trees"]
    table = table_of(run, {"models": models}, strategy=strategy, summary=["mean", "rank", "wins"], digits=4)
    cells, rows = cells_of(table), leading(run.results, strategy)
    values = rows.pivot(index="dataset", columns="model", values="estimate")[models]
    for row in rows.dropna(subset="low").itertuples():
        is_best = sign * row.estimate == (sign * values.loc[row.dataset]).max()
        assert cells[row.dataset, row.model][:3] == (
            f"{row.estimate:.4f}",
            f"[{row.low:.4f}, {row.high:.4f}]",
            "best" if is_best else "",
        )
    signs = {
        (test.dataset, test.model_b): "†"
        if np.isnan(test.p_holm)
        else ""
        if test.p_holm >= 0.05
        else "•"
        if sign * test.difference > 0
        else "∘"
        for test in leading(run.comparisons, strategy).itertuples()
    }
    assert {place: cells[place].sign for place in signs} == signs
    assert {"•", "∘"} & set(signs.values())
    assert cells["big", "frail"].text == "failed"
    counted = values.loc[["one", ODD]]
    ranks = rankdata(-sign * counted, axis=1).mean(axis=0)
    for model, rank in zip(models, ranks, strict=True):
        gaps = sign * (counted[model] - counted["trees"])
        record = "–" if model == "trees" else f"{sum(gaps > 0)}/{sum(gaps == 0)}/{sum(gaps < 0)}"
        found = [cells[line, model].text for line in ("Mean", "Mean rank", "Win/tie/loss")]
        assert found == [f"{counted[model].mean():.4f}", f"{rank:.2f}", record]
    assert "are over 2 data sets, without copy and big." in table.caption
    assert ("Lower log loss is better" in table.caption) == (sign < 0)


def test_hiding_models_changes_the_best_and_the_counted_data_sets_but_no_test(runs):
    whole = cells_of(table_of(runs["trees"]))
    table = table_of(runs["trees"], models=["flat", "linear"], summary="wins")
    assert all(cell.sign == whole[place].sign for place, cell in cells_of(table).items() if place in whole)
    assert cells_of(table)["Win/tie/loss", "flat"].text == "0/0/3"
    assert "with those not shown" in table.caption
    run, cells = runs[None], cells_of(table_of(runs[None], models=["frail", "trees"]))
    for test in leading(run.comparisons, "hand_till").query("model_a == 'trees' and model_b == 'frail'").itertuples():
        marks = [cells[test.dataset, model].mark for model in ("trees", "frail")][:: 1 if test.difference > 0 else -1]
        assert marks == ["best", "level" if test.p_holm >= 0.05 else ""]


def test_the_sd_is_over_seeds_where_there_are_any_and_else_over_folds(runs):
    table = table_of(
        runs[None], datasets=[ODD], models=["trees", "linear"], strategy="hand_till", cell="mean_sd", digits=5
    )
    for model, factor in (("trees", "seed"), ("linear", "fold")):
        one = runs[None].predictions(ODD)[model]
        rows = pd.DataFrame(
            {"y": one.truth, "p": one.scores[:, 1], "fold": one.fold, "seed": 1 if one.seed is None else one.seed}
        )
        aucs = rows.groupby(["seed", "fold"]).apply(lambda own: roc_auc_score(own["y"], own["p"]))
        assert cells_of(table)[model, "Hand-Till M"].detail == f"± {aucs.groupby(factor).mean().std():.5f}"
    assert "standard deviation over seeds for trees; over folds for linear." in table.caption


def test_factors_nest_and_one_left_out_is_still_shown(runs):
    keys = {"rows": "dataset", "columns": "model", "models": ["linear", "flat"], "strategy": ["log_loss", "hand_till"]}
    table = table_of(runs[None], {"names": {"flat": "Prior"}}, **keys, n="by_class", cell="estimate")
    assert table.header == ("Data set", "n", "linear", "Prior", "linear", "Prior")
    assert [(one.text.lower(), one.first, one.end) for one in table.spanners[0]] == [
        ("log loss", 2, 4),
        ("hand-till m", 4, 6),
    ]
    assert (table.rows[2][1][:2], table.rows[2][5].text) == (("60", "(40, 20)"), "0.500")
    turned = table_of(runs[None], rows="model", columns="dataset", n="total", fit_time=True)
    assert [cell.text for cell in turned.rows[0]] == ["n", "90", "90", "60", "150", ""]
    entries = runs[None].manifest["datasets"]
    seconds = np.mean(
        [entries[name]["models"]["trees"]["timing"]["fit_seconds"]["mean"] for name in ("one", "copy", ODD)]
    )
    assert float(turned.rows[1][-1].text) == pytest.approx(seconds, rel=0.06)


@pytest.mark.parametrize(("factor", "strategy", "n"), [("class", "ova", "30"), ("pair", "hand_till", "60")])
def test_classes_and_pairs_have_the_runs_own_intervals(runs, factor, strategy, n):
    cells = cells_of(table_of(runs["trees"], rows=factor, datasets="one", n="total"))
    for row in runs["trees"].part_intervals("one", "linear", strategy).to_frame().itertuples():
        assert cells[row.part, "linear"][:2] == (f"{row.estimate:.3f}", f"[{row.low:.3f}, {row.high:.3f}]")
        assert cells[row.part, "n"].text == n
    assert "•" in {cell.sign for (_, model), cell in cells.items() if model == "flat"}


def test_differences_are_turned_to_the_order_shown(runs):
    table = table_of(
        runs[None], kind="differences", rows="model", datasets="one", models=["flat", "linear"], p_values="both"
    )
    (test,) = (
        leading(runs[None].comparisons, "hand_till")
        .query("dataset == 'one' and model_a == 'linear' and model_b == 'flat'")
        .itertuples()
    )
    ((name, difference, *_),) = table.rows
    assert (name.text, *difference[:2]) == (
        "flat − linear",
        f"{-test.difference:.3f}",
        f"[{-test.high:.3f}, {-test.low:.3f}]",
    )
    assert table.header == ("Models", "Difference", "p", "Holm p")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"rows": "model", "columns": "model"}, "twice"),
        ({"rows": "dataset", "cell": "sd"}, "mean_sd"),
        ({"rows": "subgroup"}, "no subgroups"),
        ({"summary": "wins"}, "Set control"),
        ({"summary": "mean", "datasets": "one"}, "over data sets"),
        ({"rows": "class", "strategy": "hand_till"}, 'Use "ova"'),
    ],
)
def test_a_table_that_cannot_be_made_says_why(runs, keys, words):
    with pytest.raises(InputError, match=words):
        table_of(runs[None], **keys)


def test_a_table_that_cannot_fit_is_whole_and_names_only_cures_that_work(runs):
    (item,) = tables.items(paper_of(runs[None], venue="icml", tables={"t": {"width": "2.4in"}}))
    with pytest.warns(
        McrocWarning, match='room for 2.40in. To make it fit, set width = "full", or set cell = "estimate", or show'
    ):
        files = item.make()
    assert files[".tex"].count(r"\begin{tabular}") == files[".tex"].count(r"\begin{table}") == 1
    assert files["-tabular.tex"].partition("{\\fontsize")[2] in files[".tex"]


@pytest.mark.slow
@needs_latex
def test_the_macros_give_the_runs_numbers_and_an_unknown_key_is_an_error(runs, tmp_path):
    run = runs["trees"]
    paper = paper_of(run, venue="article_twocolumn", names={"flat": r"$\pi_k$ & co"}, tables={"t": {"summary": "rank"}})
    texts = {item.name: item.make()[".tex"] for source in (macros, tables, methods) for item in source.items(paper)}
    key = "50!25! a!2F!b_é"
    body = rf"\section{{A\mcroc{{estimate/{key}/linear}}}}"
    body += rf"B$\mcroc[log_loss]{{difference/one/linear/trees}}$ C\mcroc{{n_class/{key}/b}}"
    preamble = r"\documentclass[twocolumn]{article}" + texts["macros"]
    assert faults(compiled(tmp_path, r"\sloppy" + body + "\n\n" + texts["t"] + texts["methods"], preamble)) == []
    page = subprocess.run(
        ["pdftotext", "all.pdf", "-"], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    expected = run.interval(ODD, "linear").estimate, run.compare("one", "linear", "trees", "log_loss").difference
    assert re.findall(r"\b[ABC](−?[\d.]+)", page) == [*(f"{value:.3f}".replace("-", "−") for value in expected), "20"]
    (error,) = faults(compiled(tmp_path, r"\mcroc{estimate/big/frail}", preamble))
    assert "There is no number `estimate/big/frail'" in error


def test_subgroups_have_their_own_cells_counts_tests_and_methods(tmp_path, monkeypatch):
    without_curves(monkeypatch, sections=())
    rows = frame((40, 40)).assign(site=["north", "south", "south", "west"] * 20)
    data = {"datasets": {"d": {"frame": rows, "target": "y", "by": "site"}}, "reference": "south"}
    models = {"models": {"linear": {"use": "logistic"}, "bayes": {"use": "naive_bayes"}}, "strategies": "hand_till"}
    with ThreadPoolExecutor(1) as thread:
        run = mcroc.run(data | models | {"cv": {"folds": 2}}, tmp_path, client=thread, jobs=1, progress=False)
    cells = cells_of(table_of(run, rows="subgroup", columns="model", n="by_class", cell="mean_sd"))
    for name, subgroup in (("All", ""), ("north", "north"), ("west", "west")):
        own = rows[rows["site"].str.startswith(subgroup)]
        assert cells[name, "n"][:2] == (str(len(own)), f"({sum(own['y'] == 'a')}, {sum(own['y'] == 'b')})")
        found = run.evaluate("d", "bayes", subgroup=subgroup)
        assert cells[name, "bayes"][:2] == (f"{found.estimate:.3f}", f"± {found.by_fold['value'].std():.3f}")
    keys = {"kind": "differences", "between": "subgroups", "models": "bayes"}
    cells, tests = cells_of(table_of(run, **keys)), run.subgroups("d", "bayes").to_frame().set_index("subgroup")
    gaps = {place[0]: cell.text for place, cell in cells.items() if place[1] == "Difference"}
    assert gaps == {f"{name} − south": f"{tests['difference'][name]:+.3f}" for name in ("north", "west")}
    paper = paper_of(run, tables={"t": keys})
    macro, paragraph = (next(source.items(paper)).make()[".tex"] for source in (macros, methods))
    assert f"{{p_gap_holm/d/bayes/west}}{{{cells['west − south', 'Holm p'].text}}}" in macro
    assert "subgroups were compared with the reference by score tests~\\cite{miettinen1985}" in paragraph


def test_no_two_names_share_a_key():
    names = ["a b", "a  b", "a b ", "a/b", "a!2F!b", "a_b", "A b", "a\tb", "a{b", "a}b", "a]b", "a@b"]
    assert len({" ".join(macros.key_text(name).split()) for name in names}) == len(names)


def test_the_methods_cover_what_is_shown_under_its_shown_names(runs):
    keys = {
        "names": {"trees": "Ours", "one": "First", "hand_till": "$M$"},
        "models": ["trees", "linear"],
        "datasets": "one",
    }
    (item,) = methods.items(paper_of(runs["trees"], **keys, tables={"t": {"strategy": "hand_till"}}))
    files = item.make()
    said = [
        "on First by stratified 3-fold",
        "Ours was trained with 2 random seeds",
        "inner cross-validation, with Hand-Till M",
        "We write $M$ for Hand-Till M",
        "Ours was compared with each",
        "2 models not shown",
    ]
    assert [words for words in said if words not in files[".tex"]] == []
    assert [word for word in ("log loss", "flat", "big", "bands", "failed", "pooled") if word in files[".tex"]] == []
    cited = {key for keys in re.findall(r"\\cite\{(.*?)\}", files[".tex"]) for key in keys.split(",")}
    assert {"hillis2007", "holm1979"} <= cited == set(re.findall(r"@\w+\{(\w+),", files[".bib"]))
    assert "Holm, Sture (1979)" in files[".md"]
