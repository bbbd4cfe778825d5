"""A config's models as their code is now, also in a Python process that imported it before an edit."""

import pickle
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from importlib import invalidate_caches
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from mcroc.errors import InputError, listing, warn
from mcroc.learners.learner import Learner
from mcroc.learners.tuning import TunedLearner
from mcroc.study import code_files
from mcroc.study.config import Config
from mcroc.study.fingerprint import Fingerprint, differences, digest, fingerprint
from mcroc.study.fresh_process import FreshProcess
from mcroc.study.jobs import made_here
from mcroc.study.model_config import ModelConfig, describe_learner


@dataclass(frozen=True)
class PickledModel:
    """A pickled learner, what identifies it, and its entry in the manifest."""

    pickled: bytes
    identity: Fingerprint
    entry: dict[str, Any]


def current_models(config: Config) -> dict[str, PickledModel]:
    """The models by name. Those that this process may hold in an old form are built in a new one."""
    invalidate_caches()
    code_files.look_again()
    made_here.clear()
    tables = {name: _build(name, table) for name, table in config.models.items()}
    changed = code_files.changed_modules()
    stale = {name for name, models in tables.items() if any(m.identity.may_use(changed) for m in models.values())}
    # A worker checks the definitions. Only a new process can say what the file makes of any other value.
    if doubtful := [name for name in tables if name in stale or any(map(_has_variables, tables[name].values()))]:
        with closing(FreshProcess()) as process:
            for name in doubtful:
                with suppress(*() if name in stale else [InputError]):  # an executor's workers may still import it
                    built = _build_in(process, name, config.models[name])
                    pairs = zip(tables[name].values(), built.items(), strict=True)
                    tables[name] = {title: _choose(name, ours, fresh, changed) for ours, (title, fresh) in pairs}
    return {name: model for models in tables.values() for name, model in models.items()}


def _has_variables(model: PickledModel) -> bool:
    return bool(model.identity.values.keys() - model.identity.definitions.keys())


def _choose(name: str, ours: PickledModel, fresh: PickledModel, changed: set[str]) -> PickledModel:
    """The model to send. A value that differs may be an edit not yet reloaded, or a cache, so it stops nothing."""
    here, there = ours.identity, fresh.identity
    names = differences(here.values, there.values)
    if names and changed.isdisjoint(here.files) and differences(here.definitions, there.definitions):
        return ours  # no edit explains it, and the worker refuses it
    if names:
        warn(
            f"Worker processes fit the model {name!r} with {listing(names)} as its file sets it, not as it is in this "
            "Python. To fit another value, change it in the file, or make it a parameter of the model."
        )
    if here.may_use(changed):
        return fresh
    # These fits must not be reused once the file has this process's values.
    return replace(ours, identity=replace(here, digest=digest(here.digest, there.digest))) if names else ours


def _build(name: str, table: ModelConfig) -> dict[str, PickledModel]:
    return {title: _model(title, learner, table.modules) for title, learner in table.learners(name)}


def _model(name: str, learner: Learner | TunedLearner, modules: set[str]) -> PickledModel:
    identity = fingerprint(learner)
    if not all(map(code_files.is_release, modules)):  # a user's module may make it of a library's classes alone
        identity = replace(identity, has_own_code=True)
    try:
        pickled = cloudpickle.dumps(learner)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"The model {name!r} cannot be sent to a worker: {error}.") from error
    made_here[pickled] = learner
    return PickledModel(pickled, identity, describe_learner(learner) | {"libraries": identity.libraries})


def _build_in(process: FreshProcess, name: str, table: ModelConfig) -> dict[str, PickledModel]:
    restart = "Reload its module with importlib.reload, or restart Python, and make the model again."
    try:
        given, models = process.call(_given_objects, table), process.call(_build, name, table)
    except Exception as error:  # the edited code may raise anything
        raise InputError(
            f"The code of the model {name!r} has changed on disk, and a new process cannot make it: "
            f"{type(error).__name__}: {str(error).rstrip('.')}. {restart}"
        ) from error
    # An object keeps what its old constructor put in it, such as a default that has since been edited.
    if edited := differences(_given_objects(table).constructors, given.constructors):
        raise InputError(f"The model {name!r} was made before {edited[0]} was edited. {restart}")
    return models


def _given_objects(table: ModelConfig) -> Fingerprint:
    instance = None if isinstance(table.use, type) else table.use
    return fingerprint([instance, table.params, table.grid, table.tune and table.tune.grid])
