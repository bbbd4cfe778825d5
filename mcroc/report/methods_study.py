"""The sentences of the methods paragraph on the data, the models and their fitting, from the run's manifest."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from mcroc.analysis.tuning import criterion_key
from mcroc.formatting import counted, joined
from mcroc.report.citations import MARK, cite
from mcroc.results import percent

Entries = Mapping[str, Mapping[str, Any]]
Namer = Callable[[str, Iterable[str]], str]  # from a factor and some of its levels to their names, as a list in words

# By the name under which a library is imported. Any other is named, and not cited.
_LIBRARIES = {
    "sklearn": ("scikit-learn", "pedregosa2011"),
    "lightgbm": ("LightGBM", "ke2017"),
    "xgboost": ("XGBoost", "chen2016"),
    "catboost": ("CatBoost", "prokhorenkova2018"),
}


def splitting_words(scheme: Mapping[str, Any]) -> str:
    if "test_where" in scheme:
        return f"a fixed hold-out of the cases with {' and '.join(scheme['test_where'])}".replace(MARK, " ")
    if scheme["scheme"] == "test_file":
        return "a separate test file"
    kind = "".join(f"{word} " for word in ("grouped", "stratified") if scheme[word])
    repeated = {1: "", 2: " repeated twice"}.get(scheme["repeats"], f" repeated {scheme['repeats']} times")
    if "folds" in scheme:
        own = " on the data's own folds" if "columns" in scheme else ""
        return f"{kind}{scheme['folds']}-fold cross-validation{repeated}{own}"
    size = scheme["holdout"]
    return f"a {kind}hold-out of {percent(size) + ' of the' if size < 1 else size} cases{repeated}"


def study_sentences(
    manifest: Mapping[str, Any], datasets: Iterable[str], models: list[str], names: Namer, markers: Collection[str]
) -> Iterator[str]:
    """`markers` are the models that are one marker for ordered classes."""
    entries = {name: manifest["datasets"][name] for name in datasets}
    fitted = {name: manifest["models"][name] for name in models if name in manifest["models"]}
    if fitted and any(entry.get("splitting") for entry in entries.values()):
        described = [
            f"{names('model', [name])} ({model['class'].rpartition('.')[2]})" for name, model in fitted.items()
        ]
        yield f"We evaluated {joined(described)} on {'; on '.join(_designs(entries, names))}."
        yield from _fitting(manifest, fitted)
        yield from _sweeps(entries, names)
        yield from _seeds_and_tuning(entries, fitted, names)
    if stored := [name for name in models if name not in fitted]:
        yield f"The scores of {names('model', stored)} were obtained beforehand and analysed as given."
    yield from _directions(entries, models, names, markers)
    if any(one["dataset"] in entries and one["model"] in models for one in manifest["failures"]):
        yield "Where a model failed on any split of a data set, no result is reported for it on that data set."


def _grouped(pairs: Iterable[tuple[Any, str]]) -> dict[Any, list[str]]:
    groups: dict[Any, dict[str, None]] = {}
    for key, name in pairs:
        groups.setdefault(key, {})[name] = None
    return {key: list(own) for key, own in groups.items()}


def _designs(entries: Entries, names: Namer) -> Iterator[str]:
    split = {name: entry for name, entry in entries.items() if entry.get("splitting") and "trained_on" not in entry}
    schemes = _grouped(
        (splitting_words(entry["splitting"]), entry.get("source", name)) for name, entry in split.items()
    )
    yield from (f"{names('dataset', sources)} by {scheme}" for scheme, sources in schemes.items())
    tested = _grouped((one["trained_on"], one["test_name"]) for one in entries.values() if "trained_on" in one)
    for source, files in tested.items():
        shared = "s" if len(files) > 1 else ""
        how = ", with the same fits for each" if shared else ""
        yield f"{names('dataset', [source])} by the test file{shared} {names('dataset', files)}{how}"


def _directions(entries: Entries, models: list[str], names: Namer, markers: Collection[str]) -> Iterator[str]:
    """The models whose lower scores were declared to count, with the data sets where that is not so on all."""
    found = []
    for model in models:
        own = {name: entry["models"][model] for name, entry in entries.items() if model in entry["models"]}
        lower = ((one["positive"] is not None, name) for name, one in own.items() if one.get("direction") == "lower")
        for has_positive, datasets in _grouped(lower).items():
            where = f" on {names('dataset', datasets)}" if len(datasets) < len(own) else ""
            whom = "the later of the ordered classes" if model in markers else "the class that they score"
            found.append((("the positive class" if has_positive else whom, where), model))
    for (whom, where), alike in _grouped(found).items():
        yield f"For {names('model', alike)}{where}, lower values point to {whom}."


def _fitting(manifest: Mapping[str, Any], fitted: Entries) -> Iterator[str]:
    releases = {"sklearn": manifest["versions"]["scikit-learn"]}
    releases |= {name: release for model in fitted.values() for name, release in model.get("libraries", {}).items()}
    used = []
    for name in (name for name in releases if name != "mcroc"):
        title, *keys = _LIBRARIES.get(name, (name,))
        used.append(f"{title} {releases[name].partition('+')[0]}".strip() + cite(*keys))
    yield f"Fitting used {joined(used)}{', with the same splits for all models' if len(fitted) > 1 else ''}."
    if any(model["preprocess"] != "none" for model in fitted.values()):
        yield "Any imputation, encoding and scaling were learnt from the training data alone."


def _sweeps(entries: Entries, names: Namer) -> Iterator[str]:
    def amount(key: str, value: float) -> str:
        return counted(value, "case") if key == "train_size" and isinstance(value, int) else percent(value)

    swept = _grouped(
        ((entry.get("trained_on", entry["source"]), key), amount(key, value))
        for entry in entries.values()
        for key, value in (entry.get("sweep") or {}).items()
    )
    for (source, key), values in swept.items():
        what = (
            "the size of the training sets"
            if key == "train_size"
            else "the proportion of cases kept in the subsampled classes"
        )
        yield f"Variants of {names('dataset', [source])} differ in {what}: {joined(values)}."


def _seeds_and_tuning(entries: Entries, fitted: Entries, names: Namer) -> Iterator[str]:
    def were(models: list[str]) -> str:
        return f"{names('model', models)} {'was' if len(models) == 1 else 'were each'}"

    own = [(entry["models"].get(name, {}).get("seeds"), name) for name in fitted for entry in entries.values()]
    seeded = _grouped(pair for pair in own if pair[0])
    yield from (
        f"On every split, {were(models)} trained with {count} random seeds." for count, models in seeded.items()
    )
    tunings = ((name, model["tune"]) for name, model in fitted.items() if model.get("tune"))
    tuned = _grouped(((criterion_key(tune), tune["folds"], len(tune["candidates"])), name) for name, tune in tunings)
    for (strategy, folds, count), models in tuned.items():
        yield (
            f"Inside each training set, {were(models)} tuned over {counted(count, 'candidate setting')} "
            f"by {folds}-fold inner cross-validation, with {names('tuning', [strategy])} as the criterion."
        )
