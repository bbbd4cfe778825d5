"""From a run folder's predictions to its results, figures, tables and page."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from mcroc.analysis.dataset import Summary
from mcroc.analysis.development import development_predictions
from mcroc.analysis.run import Run
from mcroc.analysis.tables import to_csv
from mcroc.analysis.tuning import tuning_table
from mcroc.errors import InputError, warn
from mcroc.io.store import RunFolder, atomic_write, write_text
from mcroc.plotting.style import Styles
from mcroc.report.chapters import Chapter, dataset_chapter, study_chapter
from mcroc.report.methods import write_methods
from mcroc.report.page import write_page
from mcroc.report.reuse import Chapters, Earlier, lasting_styles
from mcroc.study.fit_progress import progress_bar
from mcroc.study.settings import Settings
from mcroc.study.workers import Task, Workers


def build_report(folder: RunFolder, settings: Settings, workers: Workers | None, *, progress: bool) -> Run:
    """Stage everything that derives from the predictions. With no `workers`, it all runs in this process.

    What the folder's earlier report has of it is taken over.
    """
    settings = settings.for_analysis()
    entries = folder.manifest["datasets"]
    models = list(
        dict.fromkeys([*folder.manifest["models"], *(name for one in entries.values() for name in one["models"])])
    )
    styles, saved = lasting_styles(folder, models), Chapters(folder)
    governing = settings.model_copy(update={"paper": None})  # the paper is made apart from the report
    made: dict[str, tuple[Summary, Chapter]] = {}
    keys: dict[str, str | None] = {}
    with progress_bar(shown=progress) as bar:
        counter = bar.add_task("Analysing and drawing", total=len(folder.datasets))
        for key, summary, chapter in _dataset_chapters(folder, governing, styles, saved, workers):
            made[chapter.title], keys[chapter.title] = (summary, chapter), key
            bar.advance(counter)
    summaries, chapters = [made[name][0] for name in folder.datasets], [made[name][1] for name in folder.datasets]
    run = Run.of(folder, settings, summaries)
    if len(run.results) and run.results["estimate"].isna().all() and (folder.path / "results.csv").exists():
        reason = "{strategy!r} on {dataset!r}: {note}".format(**run.results.iloc[0])
        raise InputError(f"No strategy has a value, so the earlier report stays. {reason}")
    manifest = _as_reported(folder.manifest)
    earlier = saved.earlier("study", sorted(keys.items()), manifest, governing, styles, is_known=all(keys.values()))
    _, overview = earlier.made or (None, study_chapter(run, styles))
    saved.save(earlier, None, overview)
    saved.write_record()
    methods = write_methods(run, summaries)
    write_text(folder.staging / "references.bib", methods.bibtex)
    write_text(folder.staging / "tables" / "methods.tex", methods.latex)
    write_page(run, len(models), overview, chapters, methods)
    for name, table in (("comparisons.csv", run.comparisons), ("results.csv", run.results)):
        with atomic_write(folder.staging / name) as file:
            file.write(to_csv(table))
    for advice in dict.fromkeys(advice for chapter in [overview, *chapters] for advice in chapter.advice):
        warn(advice)
    return run


def _as_reported(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """Without the paper, and the seconds that the fits took, which no chapter shows."""
    entries = {
        name: entry | {"models": {model: own | {"timing": None} for model, own in entry["models"].items()}}
        for name, entry in manifest["datasets"].items()
    }
    return {**manifest, "config": manifest["config"] | {"paper": None}, "datasets": entries, "origin": None}


def _dataset_chapters(
    folder: RunFolder, settings: Settings, styles: Styles, saved: Chapters, workers: Workers | None
) -> Iterator[tuple[str | None, Summary, Chapter]]:
    """The largest first, so that no worker starts a long task as the others end. Each is read when its turn comes."""
    under_way: dict[str, Earlier] = {}
    unchanged: list[tuple[str | None, Summary, Chapter]] = []

    def size(dataset: str) -> int:
        entry = folder.manifest["datasets"][dataset]
        return int(entry.get("n_rows", 0) * len(entry.get("classes", ())))

    def tasks() -> Iterator[Task]:
        for dataset in sorted(folder.datasets, key=size, reverse=True):
            failed = [failure["model"] for failure in folder.manifest["failures"] if failure["dataset"] == dataset]
            own = Styles({model: styles[model] for model in folder.manifest["datasets"][dataset]["models"]})
            inputs = (
                folder.predictions(dataset),
                settings,
                own,
                failed,
                development_predictions(folder, dataset, settings),
                folder.manifest["datasets"][dataset].get("splitting"),
                folder.holds_study,
                tuning_table(folder.manifest, [dataset]),
            )
            earlier = saved.earlier(f"data set {dataset}", *inputs)
            if earlier.made:
                saved.save(earlier, *earlier.made)
                unchanged.append((earlier.key, *earlier.made))
            else:
                under_way[dataset] = earlier
                yield Task(dataset, dataset_chapter, (*inputs, earlier.figures, saved.code))

    for summary, chapter in _finished(tasks(), workers):
        earlier = under_way.pop(chapter.title)
        saved.save(earlier, summary, chapter)
        yield earlier.key, summary, chapter
    yield from unchanged


def _finished(tasks: Iterator[Task], workers: Workers | None) -> Iterator[tuple[Summary, Chapter]]:
    for task, future in ((task, None) for task in tasks) if workers is None else workers.run(tasks):
        if workers and future and workers.killed_its_worker(future.exception()):
            raise ChildProcessError(
                f"The worker that analysed {task.tag!r} died twice, most likely for lack of memory. "
                "The fits are stored: repeat the command with fewer strategies or more memory."
            )
        with _naming(task.tag):
            done = task.function(*task.args) if future is None else future.result()
        yield done


@contextmanager
def _naming(dataset: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Data set {dataset!r}: {error}") from error
    except MemoryError as error:
        raise MemoryError(f"The analysis of the data set {dataset!r} ran out of memory. {error}".strip()) from error
    except Exception as error:
        error.add_note(f"This happened in the analysis of the data set {dataset!r}.")
        raise
