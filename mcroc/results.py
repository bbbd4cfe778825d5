"""What every result shares: it is frozen, prints well, and turns into a table."""

import html
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]


class Result(ABC):
    """Base of the frozen dataclasses that public functions return. Declare them with `repr=False`."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @abstractmethod
    def describe(self) -> str:
        """The number, and how it was made."""

    @abstractmethod
    def to_frame(self) -> "pd.DataFrame":
        """The result as a table."""

    def __repr__(self) -> str:
        return "\n".join([self.describe(), *(f"Note: {note}" for note in getattr(self, "notes", ()))])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>" + self.to_frame().to_html(max_rows=12, index=False)


def frame(columns: Mapping[str, Any]) -> "pd.DataFrame":
    """A table from columns; pandas loads only when one is asked for."""
    import pandas as pd

    return pd.DataFrame(columns)


def one_row(result: object, *names: str) -> "pd.DataFrame":
    """A table of one row, from the named attributes."""
    return frame({name: [getattr(result, name)] for name in names})


def percent(share: float) -> str:
    """0.95 as "95%"."""
    return f"{100 * share:.6g}%"
