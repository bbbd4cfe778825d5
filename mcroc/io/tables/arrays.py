"""Formats that can hold a matrix under one name: NumPy's npz, and Parquet with its list columns."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from mcroc.errors import InputError, listing
from mcroc.io.tables.table import Table, make_table, name_key, tidy_name
from mcroc.labels import MAX_CLASSES, class_name

_CLASS_LISTS = frozenset({"classes", "classnames", "labels", "labelnames", "targetnames", "columns"})


def read_parquet(path: Path) -> Table:
    """The file's columns; a data frame's index counts as unnamed."""
    with parquet.ParquetFile(path) as file:
        stored = file.read()
    stored.validate(full=True)
    try:
        index = (stored.schema.pandas_metadata or {}).get("index_columns", [])
    except ValueError:
        raise InputError(f"{path.name} cannot be read: its pandas metadata is damaged.") from None
    named = [(name, _as_matrix(cells)) for name, cells in zip(stored.column_names, stored.columns, strict=True)]
    table = _spread(path.name, named)
    return replace(table, unnamed=table.unnamed | {name for name in table.columns if name in index})


def _as_matrix(cells: pa.ChunkedArray) -> pa.ChunkedArray | np.ndarray:
    is_list = isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    if not is_list or cells.null_count or not pa.types.is_floating(cells.type.value_type):
        return cells
    if len(pc.unique(pc.list_value_length(cells))) != 1:
        return cells
    return pc.list_flatten(cells).to_numpy().reshape(len(cells), -1)


def read_npz(path: Path) -> Table:
    """Arrays with an entry a row, and perhaps one that names the classes."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
    except (ValueError, SyntaxError, TokenError, RuntimeError, MemoryError) as error:
        raise InputError(
            f"{path.name} cannot be read: {error}. Arrays of Python objects are pickles, and are never "
            "loaded; save text with .astype(str)."
        ) from None
    lengths = Counter(len(array) for array in arrays.values() if array.ndim)
    n_rows = max(lengths, default=0)
    widths = {array.shape[1] for array in arrays.values() if array.ndim == 2}
    lists = [name for name in arrays if _lists_classes(name, arrays, n_rows, widths)]
    class_names = None
    if lists:
        names = _cells(path.name, lists[0], arrays.pop(lists[0])).to_pylist()
        class_names = tuple(tidy_name(class_name(name)) for name in names)
        if len(set(class_names)) < len(class_names):
            raise InputError(f"{path.name}: {lists[0]!r} names a class twice: {listing(class_names)}.")
    per_row = {name: array for name, array in arrays.items() if array.ndim in (1, 2) and len(array) == n_rows}
    others = [f"{name} {array.shape}" for name, array in arrays.items() if name not in per_row]
    if len(per_row) < 2 or any(array.ndim and 2 * len(array) > n_rows > len(array) for array in arrays.values()):
        shapes = listing(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"{path.name} must hold labels and scores with one entry a case; it has {shapes}.")
    notes = (f"Ignored, as not one entry a row: {listing(others)}.",) if others else ()
    return replace(_spread(path.name, list(per_row.items())), class_names=class_names, notes=notes)


def _lists_classes(name: str, arrays: Mapping[str, np.ndarray], n_rows: int, widths: set[int]) -> bool:
    array = arrays[name]
    if array.ndim != 1 or len(array) not in widths | {2}:
        return False
    if name_key(name) in _CLASS_LISTS:
        return len(array) != n_rows or name_key(name) != "labels"
    # Under any other name, it is known by holding every value of the labels.
    return len(array) != n_rows and any(
        other.shape == (n_rows,) and other.dtype.kind == array.dtype.kind in "iuSU" and np.isin(other, array).all()
        for other in arrays.values()
    )


def _cells(source: str, name: str, array: np.ndarray) -> pa.ChunkedArray:
    if array.dtype.kind not in "biufSU" or (array.dtype.kind == "f" and array.dtype.itemsize > 8):
        raise InputError(f"{source}: {name!r} has the type {array.dtype}; save it as float64, integers or text.")
    cells = pa.array(np.ascontiguousarray(array, dtype=array.dtype.newbyteorder("=")))
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _spread(source: str, named: list[tuple[str, pa.ChunkedArray | np.ndarray]]) -> Table:
    """A table in which each matrix has become the columns name[0], name[1], ..."""
    headers, columns, matrices = [], [], {}
    for name, values in named:
        if not isinstance(values, np.ndarray):
            headers.append(name)
            columns.append(values)
        elif values.ndim == 1 or values.shape[1] == 1:
            headers.append(name)
            columns.append(_cells(source, name, values.ravel()))
        elif values.shape[1] > MAX_CLASSES:
            raise InputError(f"{source}: {name!r} has more than {MAX_CLASSES:,} columns, the most classes allowed.")
        elif values.shape[1]:
            parts = tuple(f"{tidy_name(name)}[{place}]" for place in range(values.shape[1]))
            matrices[tidy_name(name)] = parts
            headers += parts
            columns += [_cells(source, name, column) for column in values.T]
    return replace(make_table(source, headers, columns), matrices=matrices)
