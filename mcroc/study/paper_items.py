"""What a paper's figures and tables have in common in a config: names, texts, and the choice of who is shown."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StrictBool

from mcroc.errors import InputError, listing
from mcroc.rich_text import marked, pieces
from mcroc.study.paper_page import Width
from mcroc.study.tables import ClassName, ConfigTable, OneOrMany

# For each factor, the keys under which a table of the config may list its levels.
FACTOR_KEYS = {
    "model": ("models",),
    "dataset": ("datasets", "dataset"),
    "class": ("classes",),
    "strategy": ("strategies", "strategy"),
    "subgroup": ("subgroups",),
}


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"{listing(twice)} is listed twice.")
    return names


def _has_sound_mathematics(typed: str) -> str:
    """matplotlib's parser knows only commands that draw, so what it takes cannot read a file or end a table."""
    for piece in (piece for piece, is_math in pieces(marked(typed)) if is_math):
        from matplotlib.mathtext import MathTextParser

        try:
            if re.search(r"[%#&\n]|\^\^|\\\\", re.sub(r"\\[%#]", "", piece)):
                raise ValueError
            MathTextParser("path").parse(f"${piece}$")
        except ValueError:
            raise InputError(
                f"${piece}$ is not mathematics that mcroc can draw. Correct it, or for a dollar sign write \\$ "
                "in a string with single quotes."
            ) from None
    return typed


Names = Annotated[tuple[ClassName, ...], OneOrMany, Field(min_length=1), AfterValidator(_distinct)]
Text = Annotated[str, AfterValidator(_has_sound_mathematics)]


class PaperItem(ConfigTable):
    """The keys of every figure and table."""

    width: Width | None = None
    caption: Text | None = None
    facts: StrictBool = True
    label: Annotated[str, Field(pattern=r"^[A-Za-z0-9:._-]+$")] | None = None


def listed(table: Any, factor: str) -> tuple[str, ...]:
    """The levels of a factor that `[paper]`, a figure or a table lists; none where it leaves them open."""
    return next(filter(None, (getattr(table, key, None) for key in FACTOR_KEYS[factor])), ())


def mentions(table: Any) -> Iterator[tuple[str, str, str]]:
    """The key, the factor and the name of each level that is listed."""
    for factor, keys in FACTOR_KEYS.items():
        yield from ((key, factor, name) for key in keys for name in getattr(table, key, None) or ())
