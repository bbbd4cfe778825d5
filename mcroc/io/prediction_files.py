"""Reads files of predictions, as other tools and people write them, into `Predictions`."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from mcroc.errors import InputError, check_choice, listing, suggestion
from mcroc.io.file_sets import FILES, FileSet, file_sets, refuse_files_that_may_not_be_models, stacked
from mcroc.io.layout.doubts import BLOCKS
from mcroc.io.layout.joining import ModelRows, join
from mcroc.io.layout.options import KINDS, PER_FILE_ROLES, ROLES, Options, is_like
from mcroc.io.layout.truth import with_plain_labels
from mcroc.io.prediction_tables import NO_FOLDS, read_models, truth_of
from mcroc.io.selection import as_conditions, refuse_unused
from mcroc.io.tables.formats import read_table, reading, refuse_many_classes_early, split_name
from mcroc.io.tables.header import NoHeaderError
from mcroc.io.tables.keys import Keys
from mcroc.io.tables.numerals import CELLS_AT_ONCE
from mcroc.io.tables.table import Table, matrix_columns, name_key
from mcroc.io.truth_file import holds_only_labels, with_truth
from mcroc.labels import class_name
from mcroc.scores import Direction
from mcroc.scores.kinds import are_distributions, kind_of
from mcroc.scores.predictions import Predictions
from mcroc.strategies import Measure
from mcroc.strategies.measurement import kind_matters

Location = str | PathLike[str]


@dataclass(frozen=True, eq=False)
class Reading(Mapping[str, Predictions]):
    """What `read_predictions` found: a mapping from each model's name to its `Predictions`.

    Attributes
    ----------
    predictions
        The same predictions as a tuple. They have one order of rows and classes.
    notes
        How the files were read: the role of each column, and what was left out or assumed.
    """

    predictions: tuple[Predictions, ...]
    notes: tuple[str, ...]

    def __getitem__(self, model: str) -> Predictions:
        for one in self.predictions:
            if one.model == model:
                return one
        raise KeyError(f"There is no model {model!r}. {suggestion(model, self)}")

    def __iter__(self) -> Iterator[str]:
        return (one.model for one in self.predictions)

    def __len__(self) -> int:
        return len(self.predictions)


def read_predictions(
    paths: Location | Sequence[Location],
    *,
    dataset: str | None = None,
    truth: Location | None = None,
    files: str | None = None,
    where: Mapping[str, object] | Sequence[str] = (),
    missing: str = "error",
    label: str | None = None,
    scores: Sequence[str] = (),
    positive: object = None,
    model: str | None = None,
    fold: str | None = None,
    repeat: str | None = None,
    seed: str | Sequence[str] | None = None,
    reader: str | Sequence[str] | None = None,
    by: str | None = None,
    id: str | None = None,
    group: str | None = None,
    weight: str | None = None,
    kind: str | None = None,
    order: Sequence[str] = (),
    lower: Sequence[str] = (),
    higher: Sequence[str] = (),
    only_for: Collection[Measure] = (),
) -> Reading:
    """Read one or more models' predictions for the same cases.

    Columns are recognised by their headers and content. Where two readings are plausible, an
    `InputError` names the option that settles it. It spells the option as `mcroc eval` does: ``--label`` is
    `label` here, and ``--score`` is `scores`.

    Parameters
    ----------
    paths
        CSV or TSV (also .gz), workbooks, Parquet, JSON lines, npy, npz, or Weka's output.
    dataset
        The data set's name; by default the first file's.
    truth
        A file that holds the true classes, to be joined by id or, without ids, by position.
    files
        What several files are: "models", or the "folds", "seeds" or "readers" of a model.
    where
        The rows to keep: ``COLUMN=VALUE``, ``COLUMN!=VALUE``, or a dict from a column to its value or values.
    missing
        "drop" leaves out a row that lacks a value. A missing score costs only its own model the row.
    label
        The column of true classes.
    scores
        Score columns, each a name, a pattern such as ``logit_*``, or ``CLASS=COLUMN``.
    positive
        Of two classes, the one that a high score stands for.
    model, fold, repeat, id, group, weight
        The column with that role, or "none" to look for none.
    seed, reader
        The column of training seeds or of human readers, or "none". Several columns, or a pattern such as
        ``reader_*``, hold the scores of a seed or reader each.
    by
        The column of subgroups, such as sites, or of versions of the same cases, such as noise levels.
    kind
        "probability", "logit", "margin", "label", or "confidence" (the probability of the predicted class).
    order
        For one marker and ordered classes: the classes from low to high. The result has them in that
        order, with one vector of scores and, for more than two classes, no positive class.
    lower, higher
        The score columns or models whose lower, or higher, values point to the class.
    only_for
        The only strategies that will be computed. Whether scores are logits is then asked only if it matters to them.

    Returns
    -------
    Reading
        Each model's `Predictions` by name, and `.notes` on how the files were read.

    Examples
    --------
    >>> import mcroc, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "ours.csv")
    ...     _ = path.write_text("label,score\\n0,0.1\\n0,0.4\\n1,0.35\\n1,0.8\\n")
    ...     models = read_predictions(path)
    >>> list(models), mcroc.auc(models["ours"])
    (['ours'], 0.75)
    """
    paths = [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    if not paths:
        raise InputError("Name at least one file of predictions.")
    for flag, choice, valid in (
        ("--kind", kind, KINDS),
        ("--files", files, FILES),
        ("--missing", missing, ("error", "drop")),
    ):
        if choice is not None:
            check_choice(flag, choice, valid)
    declared: dict[Direction, Sequence[str]] = {"lower": lower, "higher": higher}
    replicates = {"seed": _several(seed or ()), "reader": _several(reader or ())}
    long: dict[str, Any] = {
        role: names[0] for role, names in replicates.items() if len(names) == 1 and "*" not in names[0]
    }
    options = Options(
        label=label,
        scores=_several(scores),
        positive=None if positive is None else class_name(positive),
        kind=kind,
        order=tuple(order),
        directions=tuple((name, direction) for direction, names in declared.items() for name in _several(names)),
        where=as_conditions(where),
        missing=missing,
        model=model,
        fold=fold,
        repeat=repeat,
        **long,
        wide=tuple((role, name) for role, names in replicates.items() if role not in long for name in names),
        by=by,
        id=id,
        group=group,
        weight=weight,
    )
    try:
        models, notes = _read_all(paths, None if truth is None else Path(truth), files, options)
    except InputError:
        if truth is not None or (labels := _file_of_labels(paths, options)) is None:
            raise
        models, notes = _read_all([path for path in paths if path != labels], labels, files, options)
    joined, join_notes = join(models, may_lack_cases=missing == "drop")
    if kind is None or len(joined) > 1:  # a header, or one flag for several models, does not make probabilities logits
        joined = [
            replace(one, kind=None) if one.kind == "logit" and are_distributions(one.scores) else one for one in joined
        ]
    named = _with_directions(dict(zip(_model_names(joined), joined, strict=True)), options)
    name = dataset or split_name(models[0].path)[0]
    with_keys = {one.id: one for one in joined}
    ids = {keys: np.arange(len(one.rows)) if keys is None else keys.to_numpy() for keys, one in with_keys.items()}
    predictions = [_predictions(name, model, one, ids[one.id], only_for) for model, one in named.items()]
    if any(one.seed is not None or one.reader is not None for one in predictions):
        notes = [note for note in notes if note.strip() != NO_FOLDS]  # it would be said of the fixed model alone
    if any(one.direction == "lower" for one in predictions):
        join_notes = [*join_notes, *(_direction_note(one, options) for one in predictions)]
    return Reading(tuple(predictions), (*notes, *join_notes))


def _direction_note(one: Predictions, options: Options) -> str:
    whom = "the later classes" if options.order else "their own class"
    if one.scores.ndim == 1 and one.positive is not None:
        whom = f"{one.positive!r}, the positive class"
    return f"For {one.model!r}, {one.direction or 'higher'} scores point to {whom}."


def _several(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _read_all(
    paths: Sequence[Path], truth: Path | None, files: str | None, options: Options
) -> tuple[list[ModelRows], list[str]]:
    models, notes = [], []
    headers: list[str] = []
    labels = None if truth is None else _open(truth)
    for file_set in (sets := file_sets(paths, files, list(filter(options.is_off, ROLES)))):
        if labels is None:
            refuse_many_classes_early(file_set.files[0], lambda head: truth_of(head, options.without_absent(head)))
        table, own = _table_of(file_set, options, read_table if labels is None else _open)
        headers += table.columns
        if len(sets) > 1:
            own = own.without_absent(table)
        if labels is not None:
            table, own = with_truth(table, labels, own)
            headers += table.columns
        if file_set is sets[-1]:
            refuse_unused(options.where, headers)
            _refuse_absent(options, [*headers, BLOCKS] if len(sets) == 1 else headers)
        own_models, own_notes = read_models(file_set.path, table, own)
        models += own_models
        notes += own_notes
        # Arrow would otherwise hold on to the memory of a large file's text.
        is_large = len(table) * len(table.columns) > CELLS_AT_ONCE
        del table
        if is_large:
            pa.default_memory_pool().release_unused()
    if files is None:
        refuse_files_that_may_not_be_models(models, [role for role in ROLES if options.names_column(role)])
    return models, notes


def _refuse_absent(options: Options, headers: Sequence[str]) -> None:
    """Some file must have each column of models, seeds or readers that was named."""
    absent = [(role, entry) for role, entry in options.wide if not any(is_like(name, entry) for name in headers)]
    named = [(role, getattr(options, role)) for role in PER_FILE_ROLES if options.names_column(role)]
    for role, name in absent + [(role, name) for role, name in named if name_key(name) not in map(name_key, headers)]:
        raise InputError(f"There is no column {name!r} (named by --{role}). {suggestion(name, dict.fromkeys(headers))}")


def _file_of_labels(paths: Sequence[Path], options: Options) -> Path | None:
    """The one file that holds true classes and no scores, if the others hold no classes."""
    found = []
    for path in paths if len(paths) > 1 else ():
        table = _open(path)
        if holds_only_labels(table):
            found.append(path)
            continue
        try:
            truth_of(table, options.without_absent(table))
        except InputError:
            continue
        return None
    return found[0] if len(found) == 1 else None


def _table_of(file_set: FileSet, options: Options, read: Callable[[Path], Table]) -> tuple[Table, Options]:
    tables = [read(path) for path in file_set.files]
    if split_name(first := file_set.files[0])[1] == ".parquet":
        options = _with_stored_options(first, tables[0], options)
    if not file_set.roles:
        return with_plain_labels(tables[0], options.label), options
    roles: dict[str, Any] = {role: f"({role})" for role in file_set.roles}
    return with_plain_labels(stacked(tables, file_set), options.label), replace(options, **roles)


def _open(path: Path) -> Table:
    """A bare array, as numpy.savetxt writes it, is named after its file, as an npy file is."""
    try:
        return read_table(path)
    except NoHeaderError:
        table = read_table(path, header=False)
        cells = table.columns["1"][:200].to_pylist()
        if len(table.columns) == 1 and cells[0] == "0" and all("." in str(cell) for cell in cells[1:]):
            return read_table(path, header=True)  # pandas' name for a series
        are_marks = (np.isin(table.parse(column).values, (0, 1)).all() for column in table.columns)
        if len(table.columns) > 1 and not all(map(table.has_fractions, table.columns)) and not all(are_marks):
            raise
    stem = split_name(path)[0]
    parts = matrix_columns(stem, len(table.columns))
    columns = dict(zip(parts, table.columns.values(), strict=True))
    return replace(table, columns=columns, matrices={stem: parts} if len(parts) > 1 else {}, notes=())


def _with_stored_options(path: Path, table: Table, options: Options) -> Options:
    """The predictions that a run stored say themselves what their columns are."""
    with reading(path):
        metadata = parquet.read_schema(path).metadata or {}
    try:
        stored = json.loads(metadata[b"mcroc"])
        kind, positive = stored["kind"], stored["positive"]
        by_class = tuple(f"{name}=score_{name}" for name in stored["classes"])
    except (KeyError, ValueError, TypeError):
        return options
    group, weight, by = (name if name in table.columns else "none" for name in ("group", "weight", "subgroup"))
    is_vector = "score" in table.columns
    return replace(
        options,
        scores=options.scores or (("score",) if is_vector else by_class),
        kind=options.kind or kind,
        positive=options.positive or (positive if is_vector else None),
        directions=(("score*", stored["direction"]),) if stored.get("direction") else options.directions,
        group=options.group or group,
        weight=options.weight or weight,
        by=options.by or by,
    )


def _model_names(models: Sequence[ModelRows]) -> list[str]:
    """The shortest names that differ: a model's own, then its file's, then its folder's too."""
    in_file = Counter(model.path for model in models)
    choices = []
    for model in models:
        stem = split_name(model.path)[0]
        own = f": {model.name}" if model.name and in_file[model.path] > 1 else ""
        folder = model.path.resolve().parent.name
        choices.append([model.name or stem, stem + own, f"{folder}/{stem}{own}", f"{model.path}{own}"])
    names = [choice[0] for choice in choices]
    for level in range(1, 4):
        times = Counter(names)
        names = [name if times[name] == 1 else choice[level] for name, choice in zip(names, choices, strict=True)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{listing(repeated)} is given twice.")
    return names


def _with_directions(models: Mapping[str, ModelRows], options: Options) -> dict[str, ModelRows]:
    declared = {name: options.declared_for(name, *model.columns) for name, model in models.items()}
    for entry, direction in options.directions:
        if not any(entry in own for own in declared.values()):
            known = dict.fromkeys([*(column for model in models.values() for column in model.columns), *models])
            raise InputError(f"--{direction} names {entry!r}, which is no score or model. {suggestion(entry, known)}")
        if any(entry in own and set(own.values()) != {direction} for own in declared.values()):
            raise InputError(f"{entry!r} is declared with both --lower and --higher.")
    return {
        name: replace(model, direction=next(iter(declared[name].values()), model.direction))
        for name, model in models.items()
    }


def _predictions(
    dataset: str, name: str, model: ModelRows, case: np.ndarray, only_for: Collection[Measure]
) -> Predictions:
    if np.isnan(model.scores.min()):
        scored = np.flatnonzero(~np.isnan(model.scores.reshape(len(case), -1)).any(axis=1))
        if len(np.unique(model.truth[scored])) < 2:
            raise InputError(f"{model}: without its missing scores, {name!r} has cases of fewer than two classes.")
        model, case = model.take(scored), case[scored]
    kind = kind_of(model.scores, model.kind, model.direction)
    if kind is None and (not only_for or kind_matters(only_for, len(model.classes))):
        raise InputError(
            f"{model}: {listing(model.columns, 4)} could be logits or margins, which are ranked differently. Pass "
            "--kind logit for a network's outputs before the softmax, or --kind margin to rank each column as it is."
        )
    seed, reader = _if_varying(model.seed), _if_varying(model.reader)
    if seed is not None and reader is not None:
        raise InputError(f"{model} has both seeds and readers. Name one of their columns with --model, or use --where.")
    return Predictions(
        dataset=dataset,
        model=name,
        classes=model.classes,
        truth=model.truth,
        scores=model.scores,
        kind=kind or "margin",
        case=case,
        positive=model.positive,
        direction=model.direction,
        fold=_if_varying(model.fold),
        repeat=_if_varying(model.repeat),
        seed=seed,
        reader=reader,
        subgroup=None if model.subgroup is None else model.subgroup.to_numpy(),
        group=None if model.group is None else model.group.to_numpy(),
        weight=model.weight,
    )


def _if_varying(keys: Keys | None) -> np.ndarray | None:
    return keys.to_numpy() if keys is not None and keys.varies() else None
