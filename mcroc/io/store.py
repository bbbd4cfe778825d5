"""The run folder: a manifest, the stored predictions, and the fits that they came from."""

import json
import platform
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from mcroc.errors import InputError, check_choice, listing
from mcroc.io.files import PARTIAL_SUFFIX, atomic_write, safe_name, write_text
from mcroc.io.fit_store import FitStore
from mcroc.io.predictions import Predictions
from mcroc.io.stored_predictions import read_parquet, write_parquet

__all__ = ["DERIVED", "FORMAT_VERSION", "RunFolder", "atomic_write", "safe_name", "would_replace", "write_text"]

FORMAT = "mcroc-run"
FORMAT_VERSION = 1
DERIVED = ("results.csv", "comparisons.csv", "report.html", "references.bib", "figures", "tables", "curves")

_MANIFEST = "manifest.json"
_LOCK = ".mcroc-lock"
_LEFT_BY_FILE_BROWSERS = (".DS_Store", "Thumbs.db")
_PACKAGES = ("mcroc", "numpy", "scipy", "pandas", "numba", "scikit-learn", "statsmodels")


class RunFolder:
    """A run on disk. Get one from `RunFolder.open` or `RunFolder.writing`.

    A writer calls `start`, then `write_predictions`, then `finish`; only a finished run opens.
    """

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path = path
        self.manifest = manifest
        self._locked = False

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Self:
        """A finished run, to read."""
        folder = Path(path).absolute()
        manifest = _read_manifest(folder)
        if manifest is None:
            raise InputError(f"{path} is not a run folder: it has no {_MANIFEST} written by mcroc.")
        if manifest["status"] == "running":
            raise InputError(f"The run in {path} has not finished. If it was stopped, run the same command again.")
        return cls(folder, manifest)

    @classmethod
    @contextmanager
    def writing(cls, path: str | PathLike[str], *, finished: bool = False) -> Iterator[Self]:
        """Lock a new, empty or earlier run folder; with `finished`, only one that `open` accepts."""
        folder = Path(path).absolute()
        if finished:
            cls.open(path)
        _check_may_write(folder)
        lock = FileLock(folder / _LOCK, timeout=0)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise InputError(f"Another run is writing to {path}. Wait for it, or choose another folder.") from None
        except (PermissionError, NotADirectoryError, FileExistsError) as error:
            raise InputError(f"Cannot write to {path}: {error.strerror}. Choose another folder.") from error
        try:
            run = cls.open(path) if finished else cls(folder, _read_manifest(folder) or {})
            for partial in list(folder.rglob(f".*{PARTIAL_SUFFIX}")):
                partial.unlink()
            run._locked = True
            try:
                yield run
            finally:
                run._locked = False
        finally:
            lock.release()

    @property
    def datasets(self) -> list[str]:
        """The data sets that have predictions, in the config's order."""
        return [name for name, entry in self.manifest["datasets"].items() if entry["models"]]

    @property
    def holds_study(self) -> bool:
        """Whether a config made it, and not `mcroc eval`."""
        return "datasets" in self.manifest.get("config", {})

    def predictions(self, dataset: str) -> list[Predictions]:
        """Read one data set's predictions, a model each, in the config's order."""
        check_choice("data set", dataset, self.manifest["datasets"])
        models = self.manifest["datasets"][dataset]["models"]
        return [read_parquet(self.path / _predictions_file(dataset, model)) for model in models]

    @property
    def fits(self) -> FitStore:
        self._check_locked()
        return FitStore(self.path / "fits")

    def start(self, config: Mapping[str, Any], *, versions: Mapping[str, str] | None = None) -> None:
        """Begin a run of `config`, which is plain JSON data. Of an earlier run, the fits are kept."""
        packages = {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
        self.manifest = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "status": "running",
            "config": dict(config),
            "versions": packages | dict(versions or {}),
            "models": {},
            "datasets": {},
            "notes": [],
            "failures": [],
        }
        self.save_manifest()
        self.remove("predictions", *DERIVED)

    def describe_dataset(self, dataset: str, **details: Any) -> None:
        """Add to a data set's entry in the manifest. The first call fixes its place in the order."""
        self.manifest["datasets"].setdefault(dataset, {"notes": [], "models": {}}).update(details)

    def write_predictions(self, predictions: Iterable[Predictions]) -> None:
        """Store each model's predictions under its data set."""
        self._check_locked()
        for one in predictions:
            self.describe_dataset(one.dataset)
            models = self.manifest["datasets"][one.dataset]["models"]
            if one.model in models:
                raise InputError(f"Two models of the data set {one.dataset!r} are called {one.model!r}.")
            file = _predictions_file(one.dataset, one.model)
            write_parquet(self.path / file, one)
            models[one.model] = {"file": file, "kind": one.kind}

    def finish(self, *, notes: Iterable[str] = (), failures: Iterable[Mapping[str, Any]] = ()) -> None:
        """Record that every prediction is stored, or accounted for among the failures."""
        self.manifest["notes"].extend(notes)
        self.manifest["failures"].extend(map(dict, failures))
        self.manifest["status"] = "incomplete" if self.manifest["failures"] else "complete"
        self.save_manifest()

    def save_manifest(self) -> None:
        self._check_locked()
        write_text(self.path / _MANIFEST, json.dumps(self.manifest, indent=2, ensure_ascii=False) + "\n")

    def remove(self, *names: str) -> None:
        """Delete files or folders at the top of the run, such as the figures of an earlier report."""
        self._check_locked()
        for entry in list(self.path.iterdir()):
            if entry.name in names and entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            elif entry.name in names:
                entry.unlink()

    def _check_locked(self) -> None:
        if not self._locked:
            raise RuntimeError("This run folder is open for reading; write inside RunFolder.writing(path).")


def would_replace(out: str | PathLike[str], file: Path) -> bool:
    """Whether a run in `out` would delete or overwrite this file."""
    return any(file.resolve().is_relative_to(Path(out).resolve() / name) for name in ("predictions", *DERIVED))


def _predictions_file(dataset: str, model: str) -> str:
    return f"predictions/{safe_name(dataset)}/{safe_name(model)}.parquet"


def _read_manifest(folder: Path) -> dict[str, Any] | None:
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
    except (OSError, ValueError):
        return None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        return None
    if manifest.get("format_version") not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{folder} has format version {manifest.get('format_version')}, and this mcroc reads up to "
            f"{FORMAT_VERSION}. Upgrade mcroc."
        )
    return manifest


def _check_may_write(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Choose a new or empty folder.")
    # Listed before the manifest is read, since a run that starts meanwhile writes its manifest first.
    names = sorted(entry.name for entry in folder.iterdir() if not entry.name.endswith(PARTIAL_SUFFIX))
    contents = [name for name in names if name not in (_LOCK, *_LEFT_BY_FILE_BROWSERS)]
    if contents and _read_manifest(folder) is None:
        raise InputError(
            f"{folder} is not a run folder, and holds {listing(contents, 3)}. Choose a new or empty folder."
        )
