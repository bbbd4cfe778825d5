"""The methods paragraph of a paper: only what its figures and tables show, under the names that they use."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mcroc.analysis.dataset import Summary, analyse
from mcroc.analysis.development import development_predictions
from mcroc.errors import InputError, McrocWarning
from mcroc.formatting import MOST_OUTLINED_BANDS
from mcroc.report.citations import CitingText
from mcroc.report.markup import font_advice, rich_markdown
from mcroc.report.methods import Shown, methods_of
from mcroc.report.paper.context import Item, Paper
from mcroc.report.paper.curve_figures import curve_at, difference_at, with_averaging, with_curves
from mcroc.report.paper.figures import default_figures
from mcroc.report.paper.other_curves import shown_curves
from mcroc.report.paper.sheet import Sheet
from mcroc.report.paper.table_content import chosen_numbers
from mcroc.report.word import paragraphs_to_word
from mcroc.results import Provenance
from mcroc.study.decision_settings import DecisionSettings
from mcroc.study.paper_figures_config import DECISION_KINDS, PaperFigure
from mcroc.study.paper_tables_config import PaperTable
from mcroc.study.settings import StrategyChoice

_CURVE_KINDS = ("curves", "classes", "difference")


def items(paper: Paper) -> Iterator[Item]:
    yield Item("methods", lambda: methods_files(methods_of(paper.run, _shown(paper))))


def methods_files(methods: CitingText) -> dict[str, bytes | str]:
    paragraphs = [methods.text, *methods.references]
    return {
        ".tex": "".join(f"% {advice}\n" for advice in font_advice(methods.latex)) + methods.latex,
        ".bib": methods.bibtex,
        ".md": "\n\n".join(map(rich_markdown, paragraphs)) + "\n",
        ".docx": paragraphs_to_word(paragraphs),
    }


def _shown(paper: Paper) -> Shown:
    is_declared, places = bool(paper.settings.declared()), paper.places
    figures = list((paper.settings.figures if is_declared else default_figures(paper)).values())
    tables = list(paper.settings.tables.values()) if is_declared else [PaperTable()]
    numbers = [chosen_numbers(paper, _of_estimates(table)) for table in tables]
    sheets = [Sheet(paper, figure, places) for figure in figures]
    sheets = [with_curves(sheet) if sheet.figure.kind in _CURVE_KINDS else sheet for sheet in sheets]

    def union(factor: str, of_tables: Sequence[Sequence[str]]) -> list[str]:
        own = [*of_tables, *(sheet.levels(factor) for sheet in sheets)]
        return list(dict.fromkeys(level for levels in own for level in levels))

    datasets = union("dataset", [one.datasets for one in numbers])
    models = union("model", [one.models for one in numbers])
    strategies = union("strategy", [one.strategies for one in numbers])
    curves = list(_with_averagings(sheet for sheet in sheets if sheet.figure.kind in _CURVE_KINDS))
    ranked = [sheet for sheet in sheets if sheet.figure.kind == "ranks"]
    ranks = [paper.ranks(strategy, sheet.figure) for sheet in ranked for strategy in sheet.levels("strategy")]
    summaries = list(_summaries(paper, datasets, models, strategies, figures, tables))
    between = {}
    if any(any(one.subgroups) for one in numbers) or any(
        one.kind == "subgroups" or "subgroup" in one.factors for one in figures
    ):
        between["subgroups"] = [record for summary in summaries for record in summary.subgroup_records]
    if any(table.between == "versions" for table in tables):
        between["versions"] = paper.run.across_versions.records
    titles = {name: title for name, title in paper.run.settings.strategy_titles.items() if name in strategies}
    named = {name: paper.name("strategy", name) for name in titles}
    return Shown(
        paper.name,
        datasets,
        models,
        summaries,
        [sheet.figure.averaging or "vertical" for sheet in curves if _is_averaged(sheet)],
        [record for sheet in curves for record in _bands(sheet)],
        list(filter(None, ranks)),
        between,
        other_curves=[
            record
            for item, _, curve in shown_curves(paper, [*figures, *tables])
            for record in curve.records[isinstance(item, PaperTable) :]  # a table shows no curve
        ],
        has_rectangles=any(sheet.figure.rectangles for sheet in curves),
        has_pooled=any(table.pooled for table in tables),
        renamed=[(title, named[name]) for name, title in titles.items() if named[name] != title],
    )


def _with_averagings(sheets: Iterable[Sheet]) -> Iterator[Sheet]:
    for sheet in sheets:
        with suppress(InputError):  # then the paper lacks the figure
            yield with_averaging(replace(sheet, always=("class",)) if sheet.figure.kind == "classes" else sheet)


def _of_estimates(table: PaperTable) -> PaperTable:
    """A table of rules or of calibration covers the data sets and models that one of estimates would."""
    return (
        PaperTable(datasets=table.datasets, models=table.models, rows=("model",))
        if table.is_of_rules or table.kind == "calibration"
        else table
    )


def _summaries(
    paper: Paper,
    datasets: Sequence[str],
    models: Sequence[str],
    strategies: Sequence[str],
    figures: Sequence[PaperFigure],
    tables: Sequence[PaperTable],
) -> Iterator[Summary]:
    """A run folder keeps numbers and not their records, so what is shown is analysed again."""
    settings = paper.run.settings.for_analysis()
    changes: dict[str, Any] = {
        "strategies": tuple(StrategyChoice(use=settings.strategy(name), name=name) for name in strategies),
        "decisions": None,
        "curves": settings.curves.model_copy(update={"also": ()}),
        "diagnostic": settings.diagnostic if any(table.is_of_rules for table in tables) else None,
    }
    if kinds := tuple(figure.kind for figure in figures if figure.kind in DECISION_KINDS):
        changes["decisions"] = (settings.decisions or DecisionSettings()).model_copy(update={"methods": kinds})
    for dataset in datasets:
        stored = paper.run.predictions(dataset)
        if predictions := [stored[name] for name in stored if name in (*models, settings.control)]:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", McrocWarning)  # the run gave them
                shown = settings.model_copy(update=changes)
                development = development_predictions(paper.run.folder, dataset, shown)
                summary = analyse(predictions, shown, development, for_report=False).summary()
            yield summary


def _is_averaged(sheet: Sheet) -> bool:
    """One test set of two classes, scored once, has a plain curve."""
    rows = sheet.paper.results(sheet.figure)
    n_classes = max((len(sheet.paper.classes_of(name)) for name in sheet.levels("dataset")), default=0)
    has_several = n_classes > 2 or rows["aggregate"].ne("single").any() or rows["n_seeds"].gt(1).any()
    return bool(has_several) or sheet.figure.averaging == "threshold"


def _bands(sheet: Sheet) -> Iterator[Provenance]:
    """One band for each design among the figure's results stands for all."""
    figure, by_design = sheet.figure, {}
    n_overlaid = 1 if "model" in figure.panels else len(sheet.levels("model"))
    with suppress(InputError):  # then the figure has none either
        for place in sheet.places:
            is_difference = figure.kind == "difference"
            if (
                place.model != sheet.against
                if is_difference
                else sheet.is_banded(place, n_overlaid, MOST_OUTLINED_BANDS)
            ):
                by_design[sheet.results.row(place).design] = place
        for place in by_design.values():
            if figure.kind == "difference":
                yield difference_at(sheet, place)[0].band.provenance
            elif band := curve_at(sheet, place, has_band=True).band:
                yield band.provenance
