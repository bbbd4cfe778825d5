import re

from papers import breast_cancer_tutorial
from papers.__main__ import PAPERS, main
from papers.paper import HERE
from papers.zhang_jiang_luo_2007.inputs import twenty_rows
from tests.fixtures import B20_S, B20_Y


def test_one_command_makes_every_figure_that_is_shown_and_the_committed_tables(tmp_path):
    main(["--out", str(tmp_path)])
    for paper in PAPERS:
        readme = (tmp_path / paper.name / "README.md").read_text("utf-8")
        assert readme == (HERE / paper.name / "README.md").read_text("utf-8"), "Run `python -m papers`."
        for folder in (tmp_path, HERE):
            assert {path.name for path in (folder / paper.name).glob("*.png")} == set(re.findall(r"\w+\.png", readme))


def test_the_tutorials_points_are_the_published_ones():
    curve = breast_cancer_tutorial.pooled_curve()
    for threshold, published in breast_cancer_tutorial.PUBLISHED.items():
        point = curve.at(threshold)
        rates = (f"{100 * rate:.3g}%" for rate in (point.fpr, point.tpr))
        assert (point.tp, point.fn, point.fp, point.tn, *rates) == published


def test_figure_5_has_the_twenty_rows():
    curve = twenty_rows()
    assert curve.thresholds[1:].tolist() == list(B20_S)
    assert (curve.tp[1:] - curve.tp[:-1]).tolist() == list(B20_Y)
