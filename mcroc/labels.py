"""What a class is called, and which class is the positive one."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal

import numpy as np

MAX_CLASSES = 10_000
_FLOATS = (float, np.floating)

# A float as programs print it: 2.0, numpy.savetxt's 2.000e+00 or R's 1e+05. A name such as 2E5 is not one.
_FLOAT = re.compile(r"-?((0|[1-9]\d{0,99})\.0*|\d(\.\d+)?[eE]\+\d\d)", re.ASCII)


def class_name(label: object) -> str:
    """The text that identifies a class: 1, 1.0, "1", "1.0" and "1.0e+00" are one class, "01" is another."""
    if isinstance(label, bytes):
        label = label.decode()
    elif isinstance(label, _FLOATS) and float(label).is_integer():
        return str(int(label))
    text = str(label)
    if _FLOAT.fullmatch(text) and (number := Decimal(text)) == int(number):
        return str(int(number))
    return text


def versus(labels: Sequence[str]) -> str:
    """Such as "ill vs well", for the negative and the positive class. A mask's True and False name no classes."""
    return "positives vs negatives" if tuple(labels) == ("False", "True") else f"{labels[1]} vs {labels[0]}"


def assumed_positive(names: Collection[str]) -> str | None:
    """The positive class of 0/1, -1/1 and boolean labels; no other pair implies one."""
    by_folded = {name.casefold(): name for name in names}
    for negative, positive in (("0", "1"), ("-1", "1"), ("-1", "+1"), ("false", "true")):
        if len(names) == 2 and by_folded.keys() == {negative, positive}:
            return by_folded[positive]
    return None
