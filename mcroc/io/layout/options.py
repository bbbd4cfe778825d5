"""What the user says about a prediction file. The fields are the command line's flags."""

from dataclasses import dataclass
from typing import Literal

from mcroc.errors import InputError, suggestion
from mcroc.io.tables.table import Table, tidy_name
from mcroc.labels import class_name

Kind = Literal["probability", "margin", "label"]
KINDS = ("probability", "margin", "label", "confidence")
ROLES = ("model", "fold", "repeat", "id", "group", "weight")


@dataclass(frozen=True, kw_only=True)
class Options:
    """None leaves a choice to the reader."""

    label: str | None = None
    scores: tuple[str, ...] = ()
    positive: str | None = None
    kind: str | None = None
    order: tuple[str, ...] = ()
    model: str | None = None
    fold: str | None = None
    repeat: str | None = None
    id: str | None = None
    group: str | None = None
    weight: str | None = None

    def named_roles(self, table: Table) -> dict[str, str | None]:
        """The column of each role that the user settled; None where they said "none"."""
        roles: dict[str, str | None] = {}
        for role in ROLES:
            name = getattr(self, role)
            if name is not None:
                is_none = name.casefold() in ("", "none") and name not in table.columns
                roles[role] = None if is_none else table.find(name, f"--{role}")
        return roles


def find_class(name: str, classes: tuple[str, ...], flag: str) -> str:
    """The class that a flag names; its case may differ if that leaves no doubt."""
    name = class_name(tidy_name(name))
    near = [name] if name in classes else [known for known in classes if known.casefold() == name.casefold()]
    if len(near) != 1:
        raise InputError(f"{flag} names {name!r}, which is not a class. {suggestion(name, classes)}")
    return near[0]
