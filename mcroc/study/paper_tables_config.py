"""The `[paper.tables.NAME]` tables of a config."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, model_validator

from mcroc.errors import InputError
from mcroc.study.paper_items import Names, PaperItem
from mcroc.study.tables import OneOrMany

Factor = Literal["dataset", "model", "strategy", "class", "pair", "subgroup", "measure"]
DiagnosticMeasure = Literal[
    "rule",
    "tp",
    "fn",
    "fp",
    "tn",
    "sensitivity",
    "corrected_sensitivity",
    "specificity",
    "corrected_specificity",
    "ppv",
    "npv",
    "sample_ppv",
    "sample_npv",
    "lr_positive",
    "lr_negative",
    "diagnostic_odds_ratio",
    "youden",
    "accuracy",
    "balanced_accuracy",
    "f1",
    "prevalence",
]
SummaryLine = Literal["mean", "rank", "wins"]
Decimals = Annotated[int, Field(ge=0, le=8, strict=True)]


class TableLook(PaperItem):
    """The keys of a table that say how it is laid out, whatever it shows."""

    rows: Annotated[tuple[str, ...], OneOrMany] | None = Field(default=None, min_length=1)
    columns: Annotated[tuple[str, ...], OneOrMany] | None = None
    digits: Decimals | None = None

    @property
    def factors(self) -> tuple[str, ...]:
        """Those that the config names, for rows or columns."""
        return (*(self.rows or ()), *(self.columns or ()))

    @model_validator(mode="after")
    def _factors_are_distinct(self) -> Self:
        for factor in self.factors:
            if self.factors.count(factor) > 1:
                raise InputError(f"rows and columns name {factor!r} twice. Each factor goes in one place.")
        return self


class PaperTable(TableLook):
    """One table of the paper. docs/paper-tables.md explains each key."""

    kind: Literal["estimates", "differences", "diagnostic", "rule_tests", "calibration"] = "estimates"
    between: Literal["models", "subgroups", "versions"] = "models"
    rows: Annotated[tuple[Factor, ...], OneOrMany] | None = Field(default=None, min_length=1)
    columns: Annotated[tuple[Factor, ...], OneOrMany] | None = None
    strategy: Names | None = None
    datasets: Names | None = None
    models: Names | None = None
    classes: Names | None = None
    subgroups: Names | None = None
    measures: Annotated[tuple[DiagnosticMeasure, ...], OneOrMany] | None = Field(default=None, min_length=1)
    pooled: StrictBool = False
    cell: Literal["estimate", "interval", "mean_sd"] = "interval"
    percent: StrictBool = False
    marks: Annotated[tuple[Literal["best", "significance"], ...], OneOrMany] = ("best", "significance")
    summary: Annotated[tuple[SummaryLine, ...], OneOrMany] = ()
    n: Literal["none", "total", "by_class"] = "none"
    fit_time: StrictBool = False
    p_values: Literal["holm", "raw", "both", "none"] = "holm"

    @property
    def is_of_rules(self) -> bool:
        """Whether its numbers are those of `[diagnostic]`."""
        return self.kind in ("diagnostic", "rule_tests")

    @model_validator(mode="after")
    def _is_one_table(self) -> Self:
        if {"class", "pair"} <= set(self.factors):
            raise InputError("A table is by 'class' or by 'pair'. Make one table for each.")
        if self.kind == "differences" and (self.cell == "mean_sd" or self.summary or self.fit_time):
            raise InputError('A table of differences takes no summary, fit_time or cell = "mean_sd".')
        if self.kind != "differences" and (
            self.between != "models" or (self.p_values != "holm" and self.kind != "rule_tests")
        ):
            raise InputError('p_values and between are for a table with kind = "differences".')
        if self.between != "models" and (self.pooled or {"class", "pair"} & set(self.factors)):
            raise InputError(f"Differences between {self.between} cannot be pooled, or by class or pair.")
        if self.between == "versions" and (self.subgroups or "subgroup" in self.factors):
            raise InputError("Differences between versions are about all rows together, and take no subgroups.")
        by_measure = self.is_of_rules or self.kind == "calibration"
        if self.kind == "calibration" and self.percent:
            raise InputError("Slopes and intercepts are no shares, so a table of calibration takes no percent.")
        if (self.measures and not self.is_of_rules) or ("measure" in self.factors and not by_measure):
            raise InputError('Measures are for a table with kind = "diagnostic". Others go by "strategy".')
        unsuited = {"strategy", "pair"} & set(self.factors) or self.strategy or self.summary or self.fit_time
        if by_measure and (unsuited or self.cell == "mean_sd" or self.n != "none" or self.pooled):
            raise InputError(
                f'A table with kind = "{self.kind}" goes by "measure", and takes no strategy, pair, summary, n, '
                'fit_time, pooled or cell = "mean_sd".'
            )
        return self
