"""The whole job: fit a study or read prediction files, then report."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import threadpool_limits

from mcroc.compiled import thread_count
from mcroc.errors import InputError, warn
from mcroc.io.prediction_files import Reading
from mcroc.io.store import DERIVED, RunFolder
from mcroc.io.store import would_replace as would_replace
from mcroc.report.run import Run, open_run
from mcroc.study.analysis.decisions.checks import check_against_config, check_against_predictions
from mcroc.study.analysis.estimates import Analysis, analyse, strategies_for
from mcroc.study.analysis.models import Models, check_models
from mcroc.study.executors import LocalWorkers, Workers, open_workers
from mcroc.study.settings import Settings

if TYPE_CHECKING:
    from mcroc.study.config import Config

Location = str | PathLike[str]

_THREADS = "MCROC_NUM_THREADS"


def run(
    config: "Location | Mapping[str, Any] | Config",
    out: Location | None = None,
    *,
    jobs: int | None = None,
    client: Any = None,
    progress: bool = True,
) -> Run:
    """Fit a study's models, then write its results, figures, tables and report.

    Fits that the folder already holds are reused. A model that fails is listed in `.failures`, with a warning.

    Parameters
    ----------
    config
        The path of a TOML file, or the same as a dict.
    out
        A new or empty folder, or an earlier run's. By default `runs/NAME`, after the config file.
    jobs
        The number of local worker processes; by default one a core.
    client
        A Dask client, a scheduler's address or a futures executor, to take the fits and the analysis.
    """
    from mcroc.study.config import load_config
    from mcroc.study.fitting import fit_study

    checked = load_config(config)
    check_against_config(checked)
    if out is None:
        out = Path("runs", Path(config).stem if isinstance(config, str | PathLike) else "study")
    with open_workers(jobs=jobs, executor=client) as workers, RunFolder.writing(out) as folder:
        outcome = fit_study(checked, folder, executor=workers, progress=progress)
        _report(folder, checked, workers, progress)
    for failure in outcome.failures:
        warn(str(failure))
    return open_run(out)


def redraw(
    path: Location,
    changes: Mapping[str, Any] | None = None,
    *,
    jobs: int | None = None,
    client: Any = None,
    progress: bool = True,
) -> Run:
    """Make a run's results, figures and report again from its stored predictions. Nothing is fitted.

    `changes` are keys of a config that govern the analysis, such as
    `{"strategies": ["vus"], "figures": {"style": "slides"}}`. The manifest records them.
    """
    changes = changes or {}
    with RunFolder.writing(path, finished=True) as folder, open_workers(jobs=jobs, executor=client) as workers:
        if "seed" in changes and folder.manifest["models"]:
            raise InputError("The seed also made this run's splits and models. To change it, run the study again.")
        settings = Settings.from_manifest(folder.manifest, **changes)
        check_against_predictions(settings, map(folder.predictions, folder.datasets))
        folder.manifest["config"] |= settings.model_dump(mode="json")
        folder.remove(*DERIVED)  # so that nothing stands beside a manifest that describes other settings
        folder.save_manifest()
        _report(folder, settings, workers, progress)
    return open_run(path)


def analyse_reading(reading: Reading, settings: Settings) -> Analysis:
    """The results and comparisons of predictions that were read from files. Nothing is drawn or written."""
    check_against_predictions(settings, [reading.predictions])
    analysis = analyse(reading.predictions, settings)
    _refuse_faults(analysis.models)
    return analysis


def store_reading(reading: Reading, settings: Settings, out: Location) -> None:
    """Make a run folder of predictions that were read from files, ready for `redraw`."""
    _check_before_writing(reading, settings)
    first = reading.predictions[0]
    counts = np.bincount(first.truth, minlength=len(first.classes)).tolist()
    with RunFolder.writing(out) as folder:
        if folder.holds_study:
            raise InputError(f"{out} holds a study. Choose another folder.")
        folder.start(settings.model_dump(mode="json"))
        classes = dict(zip(first.classes, counts, strict=True))
        folder.describe_dataset(first.dataset, notes=list(reading.notes), n_rows=len(first.truth), classes=classes)
        folder.write_predictions(reading.predictions)
        folder.finish()


def _check_before_writing(reading: Reading, settings: Settings) -> None:
    models = check_models(reading.predictions)
    _refuse_faults(models)
    strategies_for(models, settings)
    check_against_predictions(settings, [reading.predictions])


def _refuse_faults(models: Models) -> None:
    """In a study, a model whose scores cannot be used is a gap. In a user's own file it is a mistake."""
    if models.faults:
        model, fault = next(iter(models.faults.items()))
        raise InputError(f"Model {model!r}: {fault}")


def _report(folder: RunFolder, settings: Settings, workers: Workers, progress: bool) -> None:
    from mcroc.report.building import build_report

    # One data set is quicker here, where its kernels have a thread for each job, than on a worker with one.
    if isinstance(workers, LocalWorkers) and (len(folder.datasets) == 1 or workers.n_workers == 1):
        with _at_most_threads(workers.n_workers):
            build_report(folder, settings, None, progress=progress)
    else:
        build_report(folder, settings, workers, progress=progress)


@contextmanager
def _at_most_threads(limit: int) -> Iterator[None]:
    before = os.environ.get(_THREADS)
    limit = min(limit, thread_count())
    os.environ[_THREADS] = str(limit)
    try:
        with threadpool_limits(limit):
            yield
    finally:
        if before is None:
            os.environ.pop(_THREADS, None)
        else:
            os.environ[_THREADS] = before
