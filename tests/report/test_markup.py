import csv
import io

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from mcroc.report.exhibits import Cell, TextTable
from mcroc.report.markup import latex_text, read_csv, to_csv, to_latex, to_markdown
from tests.report.helpers import AWKWARD

NAMES = [*AWKWARD, "a|b", "*bold*", "@SUM(1)", " =1", "'=1", "-1", "-1+2", "+x", "a\\b", 'say "x", y']
TABLE = TextTable(
    "name",
    "50% of it.",
    ("Model", "AUC"),
    (
        (Cell("[a]"), Cell("0.900", "[0.800, 0.950]", "best")),
        (Cell("b-1"), Cell("-0.100", "", "level")),
        (Cell("c"), Cell("< 1e-05")),
    ),
)


def test_no_cell_of_a_csv_is_a_formula_and_every_name_comes_back(tmp_path):
    frame = pd.DataFrame({"model": [*NAMES, "two\rlines"], "value": -0.1 - 0.2, "note": ""})
    content = to_csv(frame)
    cells = [row[0] for row in csv.reader(io.StringIO(content.decode(), newline=""))]
    assert [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))] == ["-1"]
    (tmp_path / "table.csv").write_bytes(content)
    again = read_csv(tmp_path / "table.csv", {"model": "str", "value": "float64", "note": "str"})
    pd.testing.assert_frame_equal(again, frame, check_exact=True)


def test_markdown_shows_names_as_typed():
    table = TextTable("name", "", ("Model",), tuple((Cell(name),) for name in NAMES))
    tokens = [token for token in MarkdownIt().enable("table").parse(to_markdown(table)) if token.type == "inline"]
    cells = [[(child.type, child.content) for child in token.children] for token in tokens[1:-1]]
    assert cells == [[("text", name.strip())] for name in NAMES]


@pytest.mark.parametrize(
    ("name", "escaped"),
    [("$x_1$", r"\$x\_1\$"), ("<b>", r"\textless{}b\textgreater{}"), (r"\input{x}", r"\textbackslash{}input\{x\}")],
)
def test_latex_shows_names_as_typed(name, escaped):
    assert latex_text(name) == escaped


def test_latex_marks_the_best_and_those_level_with_it():
    lines = to_latex(TABLE).splitlines()
    assert lines[lines.index(r"\midrule") + 1 : lines.index(r"\bottomrule")] == [
        r"{[}a{]} & \textbf{0.900} {\scriptsize {[}0.800, 0.950{]}} \\",
        r"b-1 & \underline{$-$0.100} \\",
        r"c & \textless{} 1e-05 \\",
    ]
    assert lines[3].startswith(r"\caption{50\% of it. Bold: highest. Underlined: not significantly")
