"""Tables as LaTeX, Markdown and CSV, in which a user's text stays text."""

import re
import textwrap
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from mcroc.report.exhibits import Cell, TextTable

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "`": r"\textasciigrave{}",
    "[": "{[}",  # or a row that starts with one, or with a star, is an argument of the \\ before it
    "]": "{]}",
    "*": "{*}",
    "−": "$-$",
}
_LATEX_MARKS = {"": "%s", "best": r"\textbf{%s}", "level": r"\underline{%s}", "untested": r"%s$^\dagger$"}
_MARKDOWN_MARKS = {"": "%s", "best": "**%s**", "level": "*%s*", "untested": "%s†"}
_LATEX_LINE = 95  # characters of a table that fit the text width of an article
# A spreadsheet runs a cell that starts with one of these. Quotes before it count, so that the escape can be undone.
_FORMULA = r"'*(?![+-]?\d+\.?\d*$)[\s]*[=+\-@]"


def mark_words(table: TextTable, best: str, level: str, untested: str = "†") -> str:
    """The key to the marks that a table uses, given what each looks like."""
    used = {cell.mark for row in table.rows for cell in row}
    words = {
        "best": f" {best}: highest.",
        "level": f" {level}: not significantly below the highest (paired test, Holm-corrected).",
        "untested": f" {untested}: no test against the highest.",
    }
    return "".join(text for mark, text in words.items() if mark in used)


def latex_text(text: str) -> str:
    """
    >>> print(latex_text("a&b_50% --"))
    a\\&b\\_50\\% -{}-
    """
    escaped = "".join(_LATEX.get(char, char) for char in one_line(text))
    return re.sub(r"([-',])(?=\1)", r"\1{}", escaped)  # doubled, these are ligatures


def to_latex(table: TextTable) -> str:
    """A booktabs table. Where intervals would make it too wide, they go on a line of their own."""
    n_columns = len(table.header)
    widths = [max(len(row[at].text) + len(row[at].detail) for row in table.rows) + 3 for at in range(n_columns)]
    is_stacked = sum(max(width, len(name)) for width, name in zip(widths, table.header, strict=True)) > _LATEX_LINE - 20
    lines = []
    for row in table.rows:
        values = [_LATEX_MARKS[cell.mark] % _latex_cell(cell.text, at >= table.n_labels) for at, cell in enumerate(row)]
        details = [cell.detail and rf"{{\scriptsize {_latex_cell(cell.detail, True)}}}" for cell in row]
        if is_stacked and any(details):
            lines += [" & ".join(values) + r" \\[-2pt]", " & ".join(details) + r" \\[2pt]"]
        else:
            lines.append(
                " & ".join(" ".join(filter(None, both)) for both in zip(values, details, strict=True)) + r" \\"
            )
    caption = latex_text(table.caption) + mark_words(table, "Bold", "Underlined", r"$\dagger$")
    text = "\n".join(
        [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{caption}}}\smallskip",
            rf"\begin{{tabular}}{{{'l' * table.n_labels}{'c' * (n_columns - table.n_labels)}}}",
            r"\toprule",
            " & ".join(_latex_header(name, is_stacked) for name in table.header) + r" \\",
            r"\midrule",
            *lines,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )
    engine = "\n% Some names need XeLaTeX or LuaLaTeX, with a font that has their letters." * (max(text) > "\u017f")
    return f"% Needs \\usepackage{{booktabs}}.{engine}\n{text}\n"


def _latex_cell(text: str, is_number: bool) -> str:
    return latex_text(re.sub(r"(?<![\w.])-(?=\d)", "−", text) if is_number else text)


def _latex_header(name: str, is_narrow: bool) -> str:
    lines = textwrap.wrap(name, 14, break_long_words=False, break_on_hyphens=False) if is_narrow else [name]
    if len(lines) < 2:
        return latex_text(name)
    return r"\begin{tabular}[b]{@{}c@{}}" + r" \\ ".join(map(latex_text, lines)) + r"\end{tabular}"


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", one_line(text))


def to_markdown(table: TextTable) -> str:
    def shown(cell: Cell) -> str:
        return f"{_MARKDOWN_MARKS[cell.mark] % markdown_text(cell.text)} {cell.detail}".rstrip()

    rule = [":--"] * table.n_labels + ["--:"] * (len(table.header) - table.n_labels)
    rows = [list(map(markdown_text, table.header)), rule, *(list(map(shown, row)) for row in table.rows)]
    caption = markdown_text(table.caption) + mark_words(table, "Bold", "Italic")
    return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\nTable: {caption}\n"


def to_csv(frame: pd.DataFrame) -> bytes:
    """Every digit of each number. A text that a spreadsheet would run as a formula gets a leading quote."""
    safe = frame.rename(columns=_defused)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map({text: _defused(text) for text in safe[name].unique()})
    return bytes(safe.to_csv(index=False, lineterminator="\r\n").encode(errors="replace"))


def read_csv(path: Path, columns: Mapping[str, str]) -> pd.DataFrame:
    """What `to_csv` was given, with these types. A model called "NA" keeps its name."""
    numbers = {name: lambda text: float(text or "nan") for name, kind in columns.items() if kind == "float64"}
    others = {name: kind for name, kind in columns.items() if name not in numbers}
    frame = pd.read_csv(path, dtype=others, converters=numbers, keep_default_na=False).astype(columns)
    for name in frame.select_dtypes("str"):
        frame[name] = frame[name].map(lambda text: re.sub(f"^'(?={_FORMULA})", "", text)).astype("str")
    return frame


def _defused(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and re.match(_FORMULA, value) else value


def one_line(text: str) -> str:
    return "".join(" " if unicodedata.category(char) in ("Cc", "Cs") else char for char in text)
