"""What a study would do, and what looks wrong with its data. Nothing is fitted or written."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from os import PathLike
from typing import Any

import pandas as pd

from mcroc.errors import check_choice, listing
from mcroc.formatting import counted
from mcroc.learners.tuning import TunedLearner
from mcroc.study.config import Config, load_config
from mcroc.study.leaks import leak_warnings
from mcroc.study.paper_checks import KnownNames, check_paper
from mcroc.study.plan import DatasetPlan, Plans, config_notes
from mcroc.study.seeds import seedings
from mcroc.study.settings_checks import DatasetClasses, check_control, check_cutoff_names, check_settings, classes_of


@dataclass(frozen=True)
class DatasetCheck:
    """One data set's size and splits in words, and what looks wrong with it."""

    name: str
    summary: str
    n_splits: int
    findings: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class StudyCheck:
    """What `check_study` found. `n_fits` counts each model, split and seed; tuning adds `n_inner_fits` inside those.

    Test files share their fits. `notes` are about the whole study. `stored` are the models that are read from files.
    """

    models: tuple[str, ...]
    datasets: tuple[DatasetCheck, ...]
    n_fits: int
    n_inner_fits: int
    notes: tuple[str, ...] = ()
    stored: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        """A row a data set."""
        return pd.DataFrame(map(asdict, self.datasets))

    def __repr__(self) -> str:
        inner = f", and {counted(self.n_inner_fits, 'inner fit')} for tuning" if self.n_inner_fits else ""
        fits = counted(self.n_fits, "fit") + inner if self.models else "nothing to fit"
        models = [counted(len(self.models), "model")] if self.models else []
        models += [f"stored predictions of {counted(len(self.stored), 'model')}"] if self.stored else []
        lines = [f"{counted(len(self.datasets), 'data set')}, {' and '.join(models)}: {fits}."]
        if self.models:
            lines.append(f"Models: {'; '.join(self.models)}")
        lines += [f"  - {text}" for text in self.notes]
        for dataset in self.datasets:
            lines += ["", f"{dataset.name}: {dataset.summary}"]
            lines += [f"  {text}" if text.startswith(" ") else f"  - {text}" for text in dataset.findings]
        return "\n".join(lines)


def check_study(config: str | PathLike[str] | Mapping[str, Any] | Config) -> StudyCheck:
    """Read and split a study's data sets, and say what looks wrong. Nothing is fitted or written.

    Whatever a run would refuse raises `InputError` here too.

    Parameters
    ----------
    config
        The path of a TOML file, or the same as a dict.

    Returns
    -------
    StudyCheck
        The models, the number of fits, and each data set's summary and findings, such as signs of a leak.

    Examples
    --------
    >>> check_study({"datasets": {"wine": {"builtin": "wine"}}, "models": {"tree": "tree"}})
    1 data set, 1 model: 10 fits.
    Models: tree
    <BLANKLINE>
    wine: 178 rows, 13 features, 3 classes; 5 stratified folds, 2 repeats
    """
    config = load_config(config)
    learners = config.learners()
    datasets, by_training, stored = [], {}, dict[str, None]()
    for plan in _checked_plans(Plans(config)):
        datasets.append(_check_dataset(plan))
        by_training[plan.trained_as] = len(plan.splits)
        stored |= dict.fromkeys(one.model for one in plan.stored)
    seeds = seedings(config)
    n_fits = {name: one.n_seeds * sum(by_training.values()) for name, one in seeds.items()}
    tuned = {name: one for name, one in learners.items() if isinstance(one, TunedLearner)}
    n_inner = sum(n_fits[name] * len(one.candidates) * one.folds for name, one in tuned.items())
    notes = [*config_notes(config), *(one.warning for one in seeds.values() if one.warning)]
    if counts := [f"{name!r} {one.n_seeds}" for name, one in seeds.items() if one.n_seeds > 1]:
        may_stop = any(one.n_trial < one.n_seeds for one in seeds.values())
        fewer = " A model whose first seeds give the same scores needs fewer fits." if may_stop else ""
        notes.append(f"Seeds: {', '.join(counts)}.{fewer}")
    return StudyCheck(tuple(learners), tuple(datasets), sum(n_fits.values()), n_inner, tuple(notes), tuple(stored))


def check_against_config(planned: Plans) -> None:
    """Refuse strategies, decision settings and a paper that do not suit the config's data sets."""
    for _ in _checked_plans(planned):
        pass


def _checked_plans(planned: Plans) -> Iterator[DatasetPlan]:
    """Each plan; after the last, what the config asks of them all is checked."""
    config, learners = planned.config, planned.config.learners()
    references: dict[str, None] = {}
    levels = KnownNames()
    levels.add("model", learners)
    models, classes = list(learners), []
    for plan in planned:
        references.update(dict.fromkeys(_references(plan)))
        levels.add_dataset(plan.name, plan.details, plan.stored)
        models += [one.model for one in plan.stored]
        classes.append(_planned_classes(plan))
        yield plan
    check_control(config, models)
    check_settings(config, classes)
    if config.reference is not None:
        check_choice("reference", config.reference, references)
    check_cutoff_names(config, levels.of["model"], references)
    check_paper(config, levels)


def _references(plan: DatasetPlan) -> list[str]:
    """The names by which `reference` can choose this data set, or one of its subgroups."""
    stored = [str(level) for one in plan.stored if one.subgroup is not None for level in pd.unique(one.subgroup)]
    own = [plan.name, plan.details["source"], plan.details.get("test_name", plan.name)]
    return [*own, *plan.details.get("subgroups", ()), *stored]


def _planned_classes(plan: DatasetPlan) -> DatasetClasses:
    if plan.dataset is None:
        return classes_of(plan.stored)
    present = [name for name, count in plan.details["classes"].items() if count]
    return DatasetClasses(plan.name, present, plan.dataset.positive)


def _check_dataset(plan: DatasetPlan) -> DatasetCheck:
    findings, summary = list(plan.details["notes"]), []
    if (dataset := plan.dataset) is not None:
        findings += leak_warnings(dataset, plan.splits, usual_duplicates=0)
        n_rows, n_features = dataset.features.shape
        summary.append(f"{n_rows} rows, {counted(n_features, 'feature')}, {len(dataset.classes)} classes")
        if plan.splits:
            summary.append(_splitting(plan.details["splitting"]))
    if levels := plan.details.get("subgroups"):
        sizes = ", ".join(f"{level!r} ({counted(size, 'row')})" for level, size in levels.items())
        summary.append(f"by {plan.details['by']!r}: {sizes}")
    if earlier := plan.details.get("same_cases_as"):
        findings.append(f"It holds the same cases as {listing(earlier)}, so across data sets they count once.")
    if plan.stored:
        summary.append(f"stored predictions of {', '.join(one.model for one in plan.stored)}")
    return DatasetCheck(plan.name, "; ".join(summary), len(plan.splits), tuple(findings))


def _splitting(scheme: Mapping[str, Any]) -> str:
    if scheme["scheme"] == "test_file":
        what = "a fixed hold-out" if "test_where" in scheme else "a separate test file"
        return f"{what} of {counted(scheme['test_rows'][0], 'row')}"
    if "columns" in scheme:
        return f"{scheme['folds']} folds from {listing(scheme['columns'])}"
    kind = "grouped" if scheme["grouped"] else "stratified"
    text = f"{scheme['folds']} {kind} folds" if "folds" in scheme else f"a {kind} hold-out of {scheme['holdout']}"
    return text if scheme["repeats"] == 1 else f"{text}, {scheme['repeats']} repeats"
