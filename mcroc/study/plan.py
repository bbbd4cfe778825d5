"""What a study will do on each data set, worked out one data set at a time and with no fit."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mcroc.errors import InputError, check_choice, listing
from mcroc.io.selection import as_conditions
from mcroc.io.store import sizes_of
from mcroc.labels import assumed_positive
from mcroc.learners.dataset import Dataset
from mcroc.learners.learner import Learner
from mcroc.learners.tuning import TunedLearner
from mcroc.scores.design import FEWEST_GROUPS
from mcroc.scores.predictions import Predictions
from mcroc.study.config import Config
from mcroc.study.data_config import DatasetConfig
from mcroc.study.fingerprint import dataset_digest
from mcroc.study.same_cases import SeenCases, cases_of_dataset, cases_of_files
from mcroc.study.settings_checks import DatasetClasses, bind_strategy
from mcroc.study.sources import load_dataset
from mcroc.study.splits import ONE_ROW_A_FOLD, Split, make_splits, own_splits, review_splits
from mcroc.study.stored import read_stored
from mcroc.study.sweeps import variants

_MOST_KEPT_CELLS = 4_000_000  # about 32 MB


@dataclass(frozen=True, eq=False)
class DatasetPlan:
    """One data set of the results; the variants of a sweep share their `dataset`.

    `details` is its entry in the manifest. With stored predictions alone there is no `dataset`.
    """

    name: str
    details: dict[str, Any]
    dataset: Dataset | None = None
    splits: list[Split] = field(default_factory=list)
    stored: list[Predictions] = field(default_factory=list)

    @property
    def n_cells(self) -> int:
        """About how many numbers it holds."""
        features, scores = self.dataset.features.size if self.dataset else 0, (one.scores.size for one in self.stored)
        return int(features + sum(scores) + sum(len(split.train) + len(split.test) for split in self.splits))

    @property
    def trained_as(self) -> str:
        """Its name without that of its test file. Plans that agree in this share their fits."""
        source = self.details["source"]
        return str(self.details.get("trained_on", source) + self.name.removeprefix(source))


def config_notes(config: Config) -> list[str]:
    """What the config asks for that will not happen."""
    notes = []
    with_test_files = [name for name, table in config.datasets.items() if table.test_path or table.test_where]
    if with_test_files and "repeats" in config.cv.model_fields_set and config.cv.repeats > 1:
        notes.append(
            f"cv.repeats does not apply to {listing(with_test_files)}, where a test file is the only split. "
            "To train each model several times, set seeds."
        )
    if config.cv.model_fields_set and (with_folds := [name for name, table in config.datasets.items() if table.folds]):
        notes.append(
            f"[cv] does not apply to {listing(with_folds)}, where the data's own folds are the splits. "
            "For repeats, list a column for each in folds; to train each model several times, set seeds."
        )
    return notes


@dataclass
class Plans:
    """A config's plans, to go through several times. Several large ones are read anew each time, one by one."""

    config: Config
    _kept: list[DatasetPlan] | None = None

    def __iter__(self) -> Iterator[DatasetPlan]:
        if self._kept is not None:
            yield from self._kept
            return
        kept, n_cells = list[DatasetPlan](), 0
        for number, plan in enumerate(plans(self.config, self.config.learners())):
            n_cells += plan.n_cells
            kept = [*kept, plan] if not number or n_cells <= _MOST_KEPT_CELLS else []
            yield plan
        self._kept = kept or None


def plans(config: Config, learners: Mapping[str, Learner | TunedLearner]) -> Iterator[DatasetPlan]:
    """Every data set's plan, in the config's order."""
    names, seen = set(), SeenCases()
    standalone = [name for name in config.predictions_by_dataset() if name not in config.sources()]
    for source in (*config.datasets, *standalone):
        with _about(source):
            for plan in _plans_of(source, config, learners, seen):
                if plan.name in names:
                    raise InputError(f"Two data sets would be called {plan.name!r}.")
                if any(map(_has_one_row_a_fold, plan.stored)):
                    raise InputError(ONE_ROW_A_FOLD)
                names.add(plan.name)
                yield plan


def _plans_of(
    name: str, config: Config, learners: Mapping[str, Learner | TunedLearner], seen: SeenCases
) -> Iterator[DatasetPlan]:
    if name not in config.datasets:
        files = config.predictions_by_dataset()[name]
        stored, read = read_stored(name, files)
        declared = next((table.same_cases for table in files.values() if table.same_cases is not None), None)
        links, notes = seen.add(cases_of_files(name, stored, declared))
        details = {"source": name, **sizes_of(stored), **read, **links, "notes": read["notes"] + notes}
        yield DatasetPlan(name, details, stored=stored)
        return
    table = config.datasets[name]
    by_file = [_variants_of(name, source, one, config, learners, seen) for source, one in table.sources(name).items()]
    for sharing_fits in zip(*by_file, strict=True):
        yield from sharing_fits


def _variants_of(
    name: str,
    source: str,
    table: DatasetConfig,
    config: Config,
    learners: Mapping[str, Learner | TunedLearner],
    seen: SeenCases,
) -> Iterator[DatasetPlan]:
    """The plans of the table `name` with at most one test file, which is called `source`."""
    with _about(source):
        dataset = load_dataset(source, table)
        dataset = replace(dataset, positive=_positive(dataset, table.positive))
        details = _describe(dataset)
        if source != name:
            details |= {"trained_on": name, "test_name": source.removeprefix(f"{name}/")}
        for model, learner in learners.items():
            learner.check_classes(dataset.classes, dataset.positive)
            if isinstance(learner, TunedLearner):
                with _about(source, f", tune.strategy of {model!r}"):
                    bind_strategy(learner.strategy, DatasetClasses(source, dataset.classes, dataset.positive))
        links, link_notes = seen.add(cases_of_dataset(name, dataset, table))
        few_groups = list(_few_groups(dataset, table))
        try:
            splits, scheme = _splits(dataset, table, config) if learners else ([], None)
        except InputError as error:
            raise InputError(" ".join([str(error), *few_groups])) from error
        if scheme and table.test_where and dataset.n_train is not None:
            scheme["test_where"] = list(as_conditions(table.test_where))
        files = config.predictions_by_dataset().get(source, {})
        stored, read = read_stored(source, files, dataset, splits, taken=learners)
    stored = [_as_cases_of(dataset, one) for one in stored]
    if dataset.subgroups is not None:
        levels, sizes = np.unique(dataset.subgroups[dataset.n_train :], return_counts=True)
        details |= {"by": table.by, "subgroups": dict(zip(levels.tolist(), sizes.tolist(), strict=True))}
    shared_notes = [*read["notes"], *link_notes, *few_groups]
    for variant, sweep, varied in variants(dataset, table, splits, config.seed):
        with _about(variant):
            notes = [*dataset.notes, *(review_splits(dataset, varied) if varied else ()), *shared_notes]
        rows = {
            "train_rows": [len(split.train) for split in varied],
            "test_rows": [len(split.test) for split in varied],
        }
        entry = read | details | links | {"sweep": sweep, "splitting": scheme and scheme | rows, "notes": notes}
        yield DatasetPlan(variant, entry, dataset, varied, stored)


def _splits(dataset: Dataset, table: DatasetConfig, config: Config) -> tuple[list[Split], dict[str, Any]]:
    return own_splits(dataset, table.folds) if table.folds else make_splits(dataset, table.cv or config.cv, config.seed)


def _as_cases_of(dataset: Dataset, one: Predictions) -> Predictions:
    """Stored predictions come numbered by the data set's rows, and take its ids and subgroups."""
    subgroup = one.subgroup if dataset.subgroups is None else dataset.subgroups[one.case]
    return replace(one, case=dataset.cases[one.case], subgroup=subgroup)


def _few_groups(dataset: Dataset, table: DatasetConfig) -> Iterator[str]:
    if dataset.groups is not None and table.by != table.groups:
        n_groups = len(set(dataset.groups[dataset.n_train :].tolist()))
        if n_groups < FEWEST_GROUPS:
            yield (
                f"groups makes each value of {table.groups!r} one independent unit, and the test rows have only "
                f'{n_groups}. For results within each, by = "{table.groups}" may be what was meant.'
            )


@contextmanager
def _about(dataset: str, part: str = "") -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if str(error).startswith("Data set "):
            raise
        raise InputError(f"Data set {dataset!r}{part}: {error}") from error


def _has_one_row_a_fold(one: Predictions) -> bool:
    if one.fold is None and one.repeat is None:
        return False
    places = pd.DataFrame({"repeat": one.repeat, "fold": one.fold})
    return not (places if one.weight is None else places[one.weight > 0]).duplicated().any()


def _positive(dataset: Dataset, positive: str | None) -> str | None:
    if positive is None:
        return assumed_positive(dataset.classes)
    if len(dataset.classes) != 2:
        raise InputError(f"positive is for two classes, but there are {len(dataset.classes)}.")
    check_choice("positive class", positive, dataset.classes)
    return positive


def _describe(dataset: Dataset) -> dict[str, Any]:
    if not dataset.features.shape[1]:
        raise InputError("No column is left as a feature.")
    counts = np.bincount(dataset.truth, minlength=len(dataset.classes))
    if dataset.weights is not None:
        for name, weight in zip(dataset.classes, np.bincount(dataset.truth, dataset.weights), strict=False):
            if weight == 0:
                raise InputError(f"Every row of the class {name!r} has weight 0.")
    return {
        "source": dataset.name,
        "sha256": dataset_digest(dataset),
        "n_rows": len(dataset.truth),
        "n_features": dataset.features.shape[1],
        "n_nominal": dataset.features.select_dtypes("category").shape[1],
        "n_missing": int(dataset.features.isna().to_numpy().sum()),
        "n_groups": None if dataset.groups is None else len(set(dataset.groups.tolist())),
        "weighted": dataset.weights is not None,
        "classes": dict(zip(dataset.classes, counts.tolist(), strict=True)),
        "positive": dataset.positive,
    }
