"""Digests of data and of models, so that a stored fit is reused only when nothing behind it changed."""

import dis
import hashlib
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module, metadata
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

import mcroc.learners
from mcroc.io.datasets import Dataset

# Bookkeeping that Python, scikit-learn and cloudpickle keep on classes, and that decides no fit.
_IGNORED_ATTRIBUTES = {"__dict__", "__weakref__", "__doc__", "__slotnames__", "__firstlineno__", "_abc_impl"}


def digest(*parts: Any) -> str:
    """SHA-256 of numeric arrays and of values that their `repr` describes in full."""
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(f"{part.dtype}{part.shape}".encode() + part.tobytes())
        else:
            hasher.update(ascii(part).encode() + b"\0")
    return hasher.hexdigest()


def dataset_digest(dataset: Dataset) -> str:
    """Of the content as read, whatever the name, place or format of its file."""
    columns = [
        digest(name, column.cat.categories.tolist(), column.cat.codes.to_numpy())
        if isinstance(column.dtype, pd.CategoricalDtype)
        else digest(name, column.to_numpy())
        for name, column in dataset.features.items()
    ]
    groups = None if dataset.groups is None else dataset.groups.tolist()
    return digest(columns, dataset.classes, dataset.truth.astype(np.int64), groups, dataset.weights)


@cache
def library_version(module: str) -> str:
    """The version of an installed top-level module; ours includes the source of the learners."""
    if module == "mcroc":
        sources = [path.read_text("utf-8") for path in sorted(Path(mcroc.learners.__file__).parent.glob("*.py"))]
        return f"{metadata.version('mcroc')}+{digest(sources)[:12]}"
    if isinstance(version := getattr(import_module(module), "__version__", None), str):
        return version
    return ", ".join(sorted(map(metadata.version, metadata.packages_distributions().get(module, ()))))


@dataclass(frozen=True)
class Fingerprint:
    """`libraries` gives the version of each installed top-level module that the object uses."""

    digest: str
    libraries: dict[str, str]


def fingerprint(value: Any) -> Fingerprint:
    """Identify a model: installed code by name and version, the user's own code by what it does.

    A pickle will not do. It names a class without its code, and cloudpickle's differs on every run.
    """
    walk = _Walk()
    description = [walk.describe(value)]
    while walk.undefined:
        description.append(walk.define(walk.undefined.pop(0)))
    libraries = {name: library_version(name) for name in sorted(walk.libraries)}
    return Fingerprint(digest(description, libraries), libraries)


class _Walk:
    def __init__(self) -> None:
        self.libraries = {"mcroc", "sklearn"}
        self.undefined: list[Any] = []
        self._own_code: dict[int, Any] = {}
        self._enclosing: list[int] = []

    def describe(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return value
        if isinstance(value, type | FunctionType | ModuleType):
            return self._refer_to(value)
        if id(value) in self._enclosing:
            return "cycle", self._enclosing.index(id(value))
        self._enclosing.append(id(value))
        try:
            return self.describe(type(value)), self._contents(value)
        finally:
            self._enclosing.pop()

    def define(self, code: Any) -> Any:
        """What one of the user's classes, functions or modules consists of."""
        if isinstance(code, FunctionType):
            names = {name for part in _nested(code.__code__) for name in part.co_names}
            used = {name: code.__globals__[name] for name in sorted(names & code.__globals__.keys())}
            cells = [_cell_contents(cell) for cell in code.__closure__ or ()]
            defaults = [code.__defaults__, code.__kwdefaults__]
            return self.describe([code.__code__, defaults, cells, used, list(_imported_by(code))])
        members = dict(sorted(vars(code).items()))
        if isinstance(code, ModuleType):
            return self.describe({name: item for name, item in members.items() if not name.startswith("__")})
        kept = {name: item for name, item in members.items() if name not in _IGNORED_ATTRIBUTES}
        return self.describe([code.__bases__, kept])

    def _refer_to(self, code: Any) -> Any:
        module = code.__name__ if isinstance(code, ModuleType) else code.__module__ or "builtins"
        name = f"{module}:{getattr(code, '__qualname__', '')}"
        package = module.partition(".")[0]
        is_installed = _is_installed(package)
        if is_installed and package not in sys.stdlib_module_names:
            self.libraries.add(package)
        # What a library's function made holds the arguments that it was made from.
        if is_installed and not (isinstance(code, FunctionType) and "<locals>" in code.__qualname__):
            return name
        if id(code) not in self._own_code:
            self._own_code[id(code)] = code
            self.undefined.append(code)
        return name, list(self._own_code).index(id(code))

    def _contents(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return digest(value)
        if type(value) is dict or isinstance(value, MappingProxyType):
            return [(self.describe(key), self.describe(item)) for key, item in value.items()]
        if type(value) in (list, tuple):
            return [self.describe(item) for item in value]
        if isinstance(value, set | frozenset):
            return [self.describe(item) for item in sorted(value, key=repr)]
        if isinstance(value, CodeType):
            return self.describe([value.co_code, value.co_consts, value.co_names, value.co_exceptiontable])
        if isinstance(value, property):
            return self.describe([value.fget, value.fset])
        if isinstance(value, cached_property):
            return self.describe(value.func)
        if callable(value) or isinstance(value, classmethod):
            wrapped = getattr(value, "__wrapped__", None)  # a static method, or a cached or compiled function
            if isinstance(wrapped, FunctionType) and not isinstance(value, MethodType):
                return self.describe(wrapped)
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # a lock, a connection or an open file: each refuses in its own way
            return None
        if isinstance(reduced, str):
            return reduced
        return [self.describe(list(part) if isinstance(part, Iterator) else part) for part in reduced]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _imported_by(function: FunctionType) -> Iterator[ModuleType]:
    """The modules that import statements inside the function would load."""
    for code in _nested(function.__code__):
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        # An import is compiled as: load its level, load the names after "import", IMPORT_NAME.
        for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                with suppress(ImportError):
                    yield __import__(step.argval, function.__globals__, None, names.argval, level.argval)


def _cell_contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # a variable not yet assigned
        return None


@cache
def _is_installed(package: str) -> bool:
    """Whether a version vouches for the code. It does not for a script, or a package being edited."""
    if package in ("mcroc", "__main__"):
        return package == "mcroc"
    module = sys.modules.get(package)
    place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")
    if package in sys.stdlib_module_names:  # unless a file of the user's has taken the name
        return not place or Path(place).resolve().is_relative_to(Path(sys.base_prefix).resolve())
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(place).parts)
