"""The error and the warning that mcroc raises, and the wording that their messages share."""

import difflib
import inspect
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

_WORDING = ContextVar[Literal["python", "flags", "keys"]]("wording", default="python")
_PLAIN_SPELLINGS = {
    "y_true": "the label column",
    "y_score": "the score",
    "sample_weight": "the weight",
    "pos_label=": "--positive",
    "groups=": "--group",
    "ids=": "--id",
    "labels=": "--score",
}
_KEYS = {"score": "scores", "strategy": "strategies", "threshold": "diagnostic.threshold"}
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_CHOICES = "none|drop|models|folds|seeds|readers|probability|logit|margin|label|confidence|youden|CLASS=COLUMN"
_FLAG = rf"--([a-z]+)(?: ({_QUOTED}|(?:{_CHOICES}|\d[\d.]*)\b))?"


class InputError(ValueError):
    """The input cannot give a right answer; the message says why and what to do."""


class McrocWarning(UserWarning):
    """The result is valid, but weak or not quite what was asked for."""


def argument(python: str, plain: str | None = None) -> str:
    """An argument, or advice that names one, spelled for the reader of a message or a note.

    It is `python`, unless `plain_wording` is in force. Then it is `plain`: a flag, a config key or plain words. The
    data and the shared keywords that many messages name, such as "y_true" and "groups=", need no `plain`.
    Call it when the message is made, and not in a module's constant.

    Examples
    --------
    >>> def advice():
    ...     flag = argument('direction="lower"', "--lower")
    ...     return f"Mend {argument('y_true')}, or pass {flag}."
    >>> advice()
    'Mend y_true, or pass direction="lower".'
    >>> with plain_wording():
    ...     advice()
    'Mend the label column, or pass --lower.'
    """
    if _WORDING.get() == "python":
        return python
    plain = _PLAIN_SPELLINGS.get(python, python) if plain is None else plain
    return as_keys(plain) if _WORDING.get() == "keys" else plain


def as_keys(message: str, **renamed: str) -> str:
    """The message with its flags spelled as the keys of a config. Quoted text, which may be a user's, stays as it is.

    Examples
    --------
    >>> print(as_keys("Name '--a' with --label, or pass --score 'x' --score 'y' --kind logit."))
    Name '--a' with `label`, or pass scores = ["x", "y"], kind = "logit".
    """

    def respelled(flags: re.Match[str]) -> str:
        if flags[0][0] != "-":
            return flags[0]
        values: dict[str, list[str]] = {}
        for flag, value in re.findall(_FLAG, flags[0]):
            values.setdefault((_KEYS | renamed).get(flag, flag), []).extend([_in_toml(value)] if value else [])
        return ", ".join(
            f"{key} = {own[0] if len(own) == 1 else '[' + ', '.join(own) + ']'}" if own else f"`{key}`"
            for key, own in values.items()
        )

    return re.sub(rf"(?<![\w-])(?:{_QUOTED}|{_FLAG}(?: {_FLAG})*)", respelled, message)


def _in_toml(value: str) -> str:
    """A flag's value, as a message shows it. A number and an inline table need no quotes."""
    if value[0].isdigit():
        return value
    text = value[1:-1] if value[0] in "'\"" else value
    return text if text.startswith("{") else '"' + text.replace("\\'", "'").replace('"', '\\"') + '"'


@contextmanager
def flags_as_keys(**renamed: str) -> Iterator[None]:
    """An `InputError` that leaves the block names a config's keys, in place of flags."""
    try:
        yield
    except InputError as error:
        error.args = (as_keys(str(error), **renamed),)
        raise


def kind_argument(kind: str) -> str:
    """The argument that declares this kind of score."""
    return argument(f'score_kind="{kind}"', f"--kind {kind}")


@contextmanager
def plain_wording(*, for_config: bool = False) -> Iterator[None]:
    """Word messages for a reader who is not calling Python. It holds in this thread, and in its `thread_map`.

    They name flags, unless this block or one around it is `for_config`.
    """
    token = _WORDING.set("keys" if for_config or _WORDING.get() == "keys" else "flags")
    try:
        yield
    finally:
        _WORDING.reset(token)


def warn(message: str) -> None:
    """Issue a `McrocWarning` that points at the first line outside mcroc and its context managers."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").partition(".")[0] in ("mcroc", "contextlib"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, McrocWarning, stacklevel=level)


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message, cut short when there are many."""
    quoted = [repr(str(name)) for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def suggestion(name: object, valid: Iterable[object], most: int = 12) -> str:
    """The sentence that follows "unknown name": the nearest valid one, and the choices."""
    names = [str(choice) for choice in valid]
    by_folded = {choice.casefold(): choice for choice in names}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0.5)
    guess = f"Did you mean {by_folded[nearest[0]]!r}? " if nearest else ""
    return f"{guess}Choose from {listing(names, most)}."


def check_choice(what: str, name: object, valid: Collection[str]) -> None:
    """Refuse a name that is not among the valid ones."""
    if not isinstance(name, str) or name not in valid:
        raise InputError(f"Unknown {what} {name!r}. {suggestion(name, valid)}")
