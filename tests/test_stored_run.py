"""A run folder that an earlier release wrote opens, and can be drawn again."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import mcroc
from mcroc.io.fit_store import FitStore
from mcroc.study import fitting

STORED = Path(__file__).parent / "data" / "run_format_1"


def test_all_of_it_opens():
    run = mcroc.open_run(STORED)
    assert (run.manifest["format_version"], len(run.results), len(run.comparisons), run.failures) == (1, 16, 8, [])
    assert run.ranks["volume"].n_datasets == 2
    for row in run.results.query("strategy == 'hand_till' and aggregate == 'fold_mean'").itertuples():
        one = run.predictions(row.dataset)[row.model]
        assert mcroc.auc(one.y_true, one.scores, **one.keywords) == pytest.approx(row.estimate, abs=1e-12)
    one = run.predictions("Two classes")["margin"]
    assert (one.kind, one.positive, len(set(one.group)), set(one.weight)) == ("margin", "ill", 12, {1, 2, 3})
    fits = [FitStore(STORED / "fits").load(path.stem) for path in STORED.glob("fits/*")]
    assert (len(fits), None in fits) == (16, False)


@pytest.mark.slow
def test_it_is_redrawn_with_no_fit(tmp_path, monkeypatch):
    monkeypatch.delattr(fitting, "fit_study")
    copy = shutil.copytree(STORED, tmp_path / "run", ignore=shutil.ignore_patterns("fits"))
    again = mcroc.redraw(copy, jobs=1, progress=False)
    # Intervals may improve from one release to the next; estimates may not move.
    columns = ["dataset", "model", "strategy", "aggregate", "estimate"]
    pd.testing.assert_frame_equal(again.results[columns], mcroc.open_run(STORED).results[columns], rtol=0, atol=1e-12)
    assert again.manifest["format_version"] == 2
    assert (copy / "figures" / "iris--curves-hand_till.svg").exists()
    methods = (copy / "tables" / "methods.tex").read_text(encoding="utf-8")
    assert [
        words for words in ("Newcombe's", "Wilson-type", "the group is taken as the unit") if words not in methods
    ] == []


@pytest.mark.slow
def test_a_study_resumes_in_it(tmp_path):
    copy, before = shutil.copytree(STORED, tmp_path / "run"), mcroc.open_run(STORED)
    for file in copy.rglob("*"):  # a checkout writes in any order, and a file newer than the results counts as edited
        os.utime(file, (0, 0))
    study = {"datasets": {"iris": {"builtin": "iris"}}, "models": {"bayes": "naive_bayes"}, "strategies": "hand_till"}
    study |= {key: before.manifest["config"][key] for key in ("cv", "curves", "figures")}
    again = mcroc.run(study, copy, jobs=1, progress=False)
    assert again.manifest["format_version"] == 2
    assert again.predictions("iris")["bayes"].scores == pytest.approx(before.predictions("iris")["bayes"].scores)
