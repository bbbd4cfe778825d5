"""A data set's part of the report, made on a worker: items become files, and blocks for the page."""

import gc
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

from mcroc.analysis.dataset import Summary, analyse
from mcroc.analysis.run import Run
from mcroc.analysis.tables import to_csv
from mcroc.analysis.verdicts import result_notes, verdict
from mcroc.errors import McrocWarning, plain_wording
from mcroc.io.files import safe_name
from mcroc.plotting.saving import render
from mcroc.plotting.style import Styles, get_preset, styled
from mcroc.report.items import CaptionedFigure, CsvTable, Remark, TextTable
from mcroc.report.keys import code_key
from mcroc.report.markup import to_latex, to_markdown
from mcroc.report.sections import SECTIONS, across, subgroups
from mcroc.report.sections.context import SectionContext, SectionItem, Unchanged
from mcroc.scores.predictions import Predictions
from mcroc.study.settings import Settings

_OBJECTS_OF_SOME_FIGURES = 200_000


@dataclass(frozen=True)
class Block:
    """One thing on the page. `files` are its paths in the run folder.

    A figure's `width` is in inches, and its `key` stands for all that it was drawn from.
    """

    kind: Literal["figure", "table", "numbers", "remark"]
    caption: str
    files: tuple[str, ...]
    table: TextTable | None = None
    title: str = ""
    width: float = 0.0
    is_detail: bool = False
    key: str | None = None


@dataclass(eq=False)
class Chapter:
    """`files` travel back as bytes, since a worker may share no disk. `advice` is for whoever ran the command.

    `code` is the key of the code that made it.
    """

    title: str
    verdict: str = ""
    sections: dict[str, list[Block]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    code: str | None = field(default_factory=code_key)

    @property
    def blocks(self) -> list[Block]:
        return [block for blocks in self.sections.values() for block in blocks]

    def add(
        self,
        heading: str,
        items: Iterable[SectionItem],
        prefix: str,
        settings: Settings,
        drawn: Mapping[str, Block] | None = None,
        keys: Mapping[str, str | None] | None = None,
    ) -> None:
        """Each figure is saved and let go before the next is drawn. `drawn` and `keys` are as in `SectionContext`."""
        blocks, n_before = list[Block](), len(self.advice)
        with styled(get_preset(settings.figures.style)), self.keeping_warnings():
            for item in items:
                if isinstance(item, str):
                    self.notes.append(item)
                elif isinstance(item, Remark):
                    blocks.append(Block("remark", item.text, ()))
                elif isinstance(item, Unchanged):
                    blocks.append((drawn or {})[item.key])
                else:
                    key = (keys or {}).get(item.name) if isinstance(item, CaptionedFigure) else None
                    blocks.append(replace(self._block(item, prefix + item.name, settings), key=key))
        if len(self.advice) > n_before:  # a figure that is not drawn again could not repeat its warning
            blocks = [replace(block, key=None) for block in blocks]
        if blocks:
            self.sections.setdefault(heading, []).extend(blocks)
        self.notes, self.advice = list(dict.fromkeys(self.notes)), list(dict.fromkeys(self.advice))

    def _block(self, item: CaptionedFigure | TextTable | CsvTable, name: str, settings: Settings) -> Block:
        if isinstance(item, TextTable):
            texts = {f"tables/{name}.tex": to_latex(item), f"tables/{name}.md": to_markdown(item)}
            self.files |= {path: text.encode() for path, text in texts.items()}
            return Block("table", item.caption, tuple(texts), item)
        if isinstance(item, CsvTable):
            self.files[f"tables/{name}.csv"] = to_csv(item.frame)
            return Block("numbers", item.caption, (f"tables/{name}.csv",))
        formats = dict.fromkeys([*settings.figures.formats, "svg"])  # the page shows the SVG
        files = {f"figures/{name}.{suffix}": content for suffix, content in render(item.figure, formats).items()}
        files[f"curves/{name}.csv"] = to_csv(item.numbers)
        self.files |= files
        titles = [
            item.figure.get_suptitle(),
            *(ax.get_title() for ax in item.figure.axes if len(item.figure.axes) == 1),
        ]
        title, width = ". ".join(filter(None, titles)).replace(r"\$", "$"), item.figure.get_figwidth()
        return Block("figure", item.caption, tuple(files), title=title, width=width, is_detail=item.is_detail)

    @contextmanager
    def keeping_warnings(self) -> Iterator[None]:
        """Turn mcroc's own warnings into advice, which reaches the user from a worker too."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", McrocWarning)
            yield
        for one in caught:
            if issubclass(one.category, McrocWarning):
                self.advice.append(str(one.message))
            else:
                warnings.warn_explicit(one.message, one.category, one.filename, one.lineno)


@contextmanager
def _collecting_only_new_objects() -> Iterator[None]:
    """Figures keep the garbage collector busy, and each of its full passes would visit all that was ever imported."""
    usual = gc.get_threshold()
    gc.collect(1)
    gc.freeze()
    gc.set_threshold(_OBJECTS_OF_SOME_FIGURES)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
        gc.collect()
        gc.unfreeze()


@_collecting_only_new_objects()
def dataset_chapter(
    predictions: Sequence[Predictions],
    settings: Settings,
    styles: Styles,
    failed: Sequence[str],
    development: Sequence[Predictions],
    splitting: Mapping[str, Any] | None,
    is_from_config: bool,
    tuning: pd.DataFrame,
    drawn: Mapping[str, Block],
    code: str | None,
) -> tuple[Summary, Chapter]:
    """Analyse a data set, then draw it. `drawn` has by key the figures that exist, which that `code` made."""
    chapter = Chapter(predictions[0].dataset)
    with chapter.keeping_warnings(), plain_wording(for_config=is_from_config):
        analysis = analyse(predictions, settings, development)
    entries = [{"splitting": splitting}]
    chapter.verdict = verdict(analysis.results, analysis.comparisons, settings.lead_strategy, entries)
    chapter.notes = [*result_notes(analysis.results, analysis.comparisons), *analysis.notes]
    context = SectionContext(analysis, styles, tuple(failed), drawn if code == chapter.code else (), tuning=tuning)
    for heading, section in SECTIONS.items() if context.scores else ():
        chapter.add(heading, section(context), f"{safe_name(analysis.dataset)}--", settings, drawn, context.keys)
    return analysis.summary(), chapter


@_collecting_only_new_objects()
def study_chapter(run: Run, styles: Styles) -> Chapter:
    chapter = Chapter("Across data sets")
    chapter.add("", across.section(run, styles), "", run.settings)
    chapter.add("Versions and test files", subgroups.versions_section(run, styles), "", run.settings)
    return chapter
