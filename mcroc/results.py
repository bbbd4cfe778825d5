"""What every result shares: it is frozen, prints well, turns into a table, and records how it was made."""

import html
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeAlias, dataclass_transform

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Frame: TypeAlias = "pd.DataFrame"

AGGREGATE_WORDS = {"single": "", "fold_mean": ", mean over folds", "pooled": ", folds pooled"}


class Term(NamedTuple):
    """A quantity, a method or an adjustment to one, as data.

    Attributes
    ----------
    key
        The fixed name that code looks for.
    words
        What a result prints for it, if anything.
    citations
        Keys of entries in report/templates/references.bib.
    value
        Its one number, such as the count of resamples.
    """

    key: str
    words: str = ""
    citations: tuple[str, ...] = ()
    value: float | None = None


@dataclass(frozen=True)
class Provenance:
    """How a result was made. Its sentences are written from this record.

    Attributes
    ----------
    strategy
        The name of the measure that was asked for.
    quantity
        What was measured. Its key is `strategy`, except where one score column makes it "auc" or "partial_auc".
    definition, ties
        The measure's own clauses on what it is and what a tie earns; either may be empty.
    design
        Those of "weights", "groups", "folds", "repeats", "seeds" and "readers" that the rows have.
    n_replicates
        The number of seeds or readers; for a difference, the larger. 0 where there are none.
    estimator
        For a statistic over tuples, how the value was found: "exact" or "monte_carlo".
    method
        The interval, band or test. Of two intervals, the result is their union.
    adjustments
        What the method did about the design, small samples and multiple tests.
    """

    strategy: str
    quantity: Term
    definition: str
    ties: str
    greater_is_better: bool
    aggregate: str
    design: tuple[str, ...]
    estimator: tuple[Term, ...]
    notes: tuple[str, ...]
    method: tuple[Term, ...] = ()
    adjustments: tuple[Term, ...] = ()
    confidence_level: float | None = None
    n_replicates: int = 0

    @property
    def terms(self) -> dict[str, Term]:
        """The estimator, the method and its adjustments, by key."""
        return {term.key: term for term in self.estimator + self.method + self.adjustments}

    @property
    def citations(self) -> tuple[str, ...]:
        """Every work to cite, once each."""
        return tuple(dict.fromkeys(key for term in (self.quantity, *self.terms.values()) for key in term.citations))

    @property
    def heading(self) -> str:
        """Such as "Hand-Till M, mean over folds"."""
        return self.quantity.words + self.aggregate_words

    @property
    def curve_heading(self) -> str:
        """Such as "ROC curve for Hand-Till M, mean over folds". The plain curve of two classes needs no quantity."""
        return "ROC curve" + (self.aggregate_words if self.quantity.key == "auc" else f" for {self.heading}")

    @property
    def aggregate_words(self) -> str:
        """Such as ", mean over folds" or ", mean over seeds"."""
        words = AGGREGATE_WORDS[self.aggregate]
        if replicates := " and ".join(name for name in self.design if name in ("seeds", "readers")):
            if "pooled_replicates" in self.terms:
                return f", {'folds and ' if self.aggregate == 'pooled' else ''}{replicates} pooled"
            words += f" and {replicates}" if self.aggregate == "fold_mean" else f", mean over {replicates}"
        return words

    @property
    def method_words(self) -> str:
        """Such as "logit-DeLong united with Newcombe, by group"."""
        words = [term.words for term in self.method]
        clauses = [" united with ".join(filter(None, [*words[:1], " and ".join(words[1:])]))]
        clauses += [one.words for one in self.adjustments]
        how = ", ".join(filter(None, clauses))
        return "; ".join(filter(None, [how, *(term.words for term in self.estimator)])) or "exact"

    def by(self, level: float, *method: Term, adjustments: tuple[Term, ...] = (), notes: tuple[str, ...] = ()) -> Self:
        """The record of an interval, band or test of this value."""
        return replace(self, method=method, adjustments=adjustments, confidence_level=level, notes=self.notes + notes)


@dataclass_transform(eq_default=False, kw_only_default=True, frozen_default=True)
class Result(ABC):
    """Base of what public functions return. Every subclass is a frozen dataclass, and its arrays are read-only.

    Its table has the attributes named in `_columns`, unless it defines `to_frame`.
    """

    _columns: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls, *, eq: bool = False, kw_only: bool = True) -> None:
        dataclass(frozen=True, eq=eq, repr=False, kw_only=kw_only)(cls)

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @abstractmethod
    def describe(self) -> str:
        """The number, and how it was made."""

    def to_frame(self) -> Frame:
        """The result as a table."""
        return table_from(self, *self._columns)

    def __repr__(self) -> str:
        return "\n".join([self.describe(), *(f"Note: {note}" for note in getattr(self, "notes", ()))])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>" + self.to_frame().to_html(max_rows=12, index=False)


class SampleResult(Result):
    """A result on all rows as one sample. `aggregate` is "pooled" where they came in folds, and otherwise "single"."""

    aggregate: str = "single"
    notes: tuple[str, ...] = ()


def sample_fields(source: Any) -> dict[str, Any]:
    """The fields of a `SampleResult`, from the checked scores that it is about."""
    return {"aggregate": source.aggregate, "notes": source.notes}


class MeasureResult(Result):
    """A result about a measure, with the record of how it was made."""

    provenance: Provenance

    strategy = property(lambda self: self.provenance.strategy)
    title = property(lambda self: self.provenance.quantity.words)
    aggregate = property(lambda self: self.provenance.aggregate)
    method = property(lambda self: self.provenance.method_words)
    confidence_level = property(lambda self: self.provenance.confidence_level)
    notes = property(lambda self: self.provenance.notes)


def frame(columns: Mapping[str, Any] = {}, /, **named: Any) -> Frame:
    """A table from columns; pandas loads only when one is asked for."""
    import pandas as pd

    return pd.DataFrame({**columns, **named})


def table_from(result: object, *names: str) -> Frame:
    """A table of the named attributes: one row if they are single values, or a row for each entry of arrays."""
    values = {name: getattr(result, name) for name in names}
    return frame({name: value if np.ndim(value) else [value] for name, value in values.items()})


def square_table(cells: Floats, labels: tuple[str, ...], rows: str = "true", columns: str = "predicted") -> Frame:
    """A matrix over pairs of classes, with their names on both axes."""
    return frame(dict(zip(labels, cells.T, strict=True))).set_axis(labels).rename_axis(index=rows, columns=columns)


def by_model(tables: Mapping[str, Frame]) -> Frame:
    """The tables one under the other, after a column of their names. A lone table with no name needs no such column."""
    import pandas as pd

    if list(tables) == [""]:
        return tables[""]
    return pd.concat(tables, names=["model"]).reset_index(level=0).reset_index(drop=True)


def percent(share: float) -> str:
    """0.95 as "95%"."""
    return f"{100 * share:.6g}%"
