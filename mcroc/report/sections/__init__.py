"""The sections of a data set's part of the report.

A section is a function from a `Subject` to exhibits. It runs on a worker, inside the figures' style; what it
yields is saved and placed on the page for it. To add one, list it in `SECTIONS`.
"""

from collections.abc import Callable, Iterable

from mcroc.report.exhibits import Exhibit
from mcroc.report.sections import classes, curves, decisions, estimates, pairs
from mcroc.report.sections.subject import Subject

Section = Callable[[Subject], Iterable[Exhibit]]

SECTIONS: dict[str, Section] = {
    "Estimates": estimates.section,
    "Curves": curves.section,
    "Classes": classes.section,
    "Pairs of classes": pairs.section,
    "Decisions": decisions.section,
}
