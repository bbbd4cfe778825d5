"""The error and the warning that mcroc raises, and the wording that their messages share."""

import difflib
import inspect
import warnings
from collections.abc import Collection, Iterable


class InputError(ValueError):
    """The input cannot give a right answer; the message says why and what to do."""


class McrocWarning(UserWarning):
    """The result is valid, but weak or not quite what was asked for."""


def warn(message: str) -> None:
    """Issue a `McrocWarning` that points at the first line outside mcroc."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "mcroc":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, McrocWarning, stacklevel=level)


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message, cut short when there are many."""
    quoted = [repr(str(name)) for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def suggestion(name: object, valid: Iterable[object]) -> str:
    """The sentence that follows "unknown name": the nearest valid one, and the choices."""
    names = [str(choice) for choice in valid]
    by_folded = {choice.casefold(): choice for choice in names}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    guess = f"Did you mean {by_folded[nearest[0]]!r}? " if nearest else ""
    return f"{guess}Choose from {listing(names)}."


def check_choice(what: str, name: object, valid: Collection[str]) -> None:
    """Refuse a name that is not among the valid ones."""
    if not isinstance(name, str) or name not in valid:
        raise InputError(f"Unknown {what} {name!r}. {suggestion(name, valid)}")
