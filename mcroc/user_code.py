"""Objects that a config names by a dotted path, and the modules that lie beside it."""

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mcroc.errors import InputError, warn


class NotTrustedError(InputError):
    """A dotted path came from a file that may not run code."""


@dataclass
class ImportScope:
    """Where else modules are looked for, whether any may be imported, and the dotted paths that were."""

    folder: Path | None = None
    is_trusted: bool = True
    imported: list[str] = field(default_factory=list)


_scope: ContextVar[ImportScope | None] = ContextVar("import_scope", default=None)
_NOT_USERS = ("mcroc", "__main__", "__mp_main__")
_added: set[str] = set()  # to sys.path

# The top-level modules that were found beside a config, each with its folder.
found_beside: dict[str, Path] = {}


@contextmanager
def importing(folder: Path | None = None, *, is_trusted: bool = True) -> Iterator[ImportScope]:
    """Within it, `import_object` also looks in `folder`, or if not `is_trusted` imports nothing."""
    token = _scope.set(scope := ImportScope(folder, is_trusted))
    try:
        yield scope
    finally:
        _scope.reset(token)


def current_scope() -> ImportScope:
    return _scope.get() or ImportScope()


def import_object(path: str, what: str) -> Any:
    """The object at a dotted path. `what` it is for, such as "model", goes into the error."""
    scope = current_scope()
    if not scope.is_trusted:
        raise NotTrustedError(path)
    is_beside = scope.folder is not None and look_in(scope.folder, top_module(path))
    try:
        found = pkgutil.resolve_name(path)
    except Exception as error:  # importing runs the module
        advice = hiding_advice(path)
        if isinstance(error, ModuleNotFoundError) and not is_beside and error.name == top_module(path):
            place = "its folder on PYTHONPATH" if scope.folder is None else f"{error.name}.py in {scope.folder}"
            advice = f" Install its package, or put {place}."
        kind = "" if isinstance(error, ImportError | AttributeError) else f"{type(error).__name__}: "
        raise InputError(f"Cannot import the {what} {path!r}: {kind}{str(error).rstrip('.')}.{advice}") from error
    scope.imported.append(path)
    return found


def hiding_advice(path: str) -> str:
    """Sentences to add to an error, if the path's module lies beside the config but another has its name."""
    folder, module = current_scope().folder, top_module(path)
    if folder is None or found_beside.get(module) == folder.resolve() or not holds(folder, module):
        return ""
    other = "The standard library's module" if module in sys.stdlib_module_names else "Another module called"
    return f" {other} {module!r} hides the one in {folder}. Rename yours."


def top_module(path: str) -> str:
    return path.replace(":", ".").partition(".")[0]


def holds(folder: Path, module: str) -> bool:
    """Whether a top-level module or package lies in the folder. Nothing is imported."""
    return module.isidentifier() and PathFinder.find_spec(module, [str(folder)]) is not None


def home_of(module: str) -> Path | None:
    """The folder from which a top-level module is or would be imported, unless it is Python's or installed."""
    spec = None
    with suppress(ImportError, ValueError):
        spec = None if module in sys.stdlib_module_names or module in _NOT_USERS else find_spec(module)
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.has_location and spec.origin)
    return Path(place).parent.resolve() if place and not in_site_packages(place) else None


def in_site_packages(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)


def look_in(folder: Path, module: str) -> bool:
    """Put the folder on sys.path if the module is there, but never in place of an installed one."""
    folder = folder.resolve()
    if found_beside.get(module) == folder and module in sys.modules:
        return True
    invalidate_caches()
    if not holds(folder, module):
        return False
    for earlier in _added - {str(folder)}:  # two configs may each have a module of one name
        if any(holds(folder, name) for name in modules_from(Path(earlier))):
            forget(Path(earlier))
    home = home_of(module)
    if home is None and (module in sys.modules or module in sys.stdlib_module_names or find_spec(module)):
        return False
    if home not in (None, folder) and module in sys.modules:
        warn(f"The module {module!r} is already imported from {home}, so the one in {folder} is not used.")
        return False
    if home != folder:
        # At the end, the folder's other files hide no library.
        sys.path.insert(len(sys.path) if home is None else 0, str(folder))
        _added.add(str(folder))
    found_beside[module] = folder
    return True


def modules_from(folder: Path) -> list[str]:
    """The loaded top-level modules that came from this folder."""
    return [name for name in sys.modules.copy() if name == top_module(name) and home_of(name) == folder]


def forget(folder: Path) -> None:
    """Unload a folder's modules and undo `look_in`, so that others of their names can be imported."""
    tops = set(modules_from(folder))
    for name in [name for name in sys.modules.copy() if top_module(name) in tops]:
        del sys.modules[name]
    for name in [name for name, home in found_beside.items() if home == folder]:
        del found_beside[name]
    if str(folder) in _added:
        sys.path[:] = [entry for entry in sys.path if entry != str(folder)]
        _added.remove(str(folder))
