import sys
from types import ModuleType

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from mcroc.study.fingerprint import fingerprint

NOTEBOOK_CELL = """
from functools import cache, partial
import threading
import numpy as np
from sklearn.base import BaseEstimator

SCALE = 2
LOCK = threading.Lock()

@cache
def raised(x, power=3):
    return x**power * SCALE

def shift(x, by):
    return x + by

class Base(BaseEstimator):
    offset = {"a", "b"}

    @staticmethod
    def unit():
        return np.ones(4)

    @property
    def size(self):
        return 5

class Model(Base):
    def __init__(self, transform):
        super().__init__()
        self.transform = transform

    def fit(self, X, y):
        with LOCK:
            return [raised(x) for x in X]

model = Model(partial(shift, by=6))
"""


def digest_of(source):
    names = {"__name__": "__main__"}
    exec(source, names)
    return fingerprint(names["model"]).digest


def test_comments_and_unrelated_code_change_nothing():
    assert digest_of("# a note\nUNUSED = 1\n" + NOTEBOOK_CELL) == digest_of(NOTEBOOK_CELL)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("SCALE = 2", "SCALE = 3"),
        ("power=3", "power=4"),
        ("x**power *", "x**power /"),
        ("x + by", "x - by"),
        ("by=6", "by=7"),
        ('"b"', '"c"'),
        ("np.ones", "np.zeros"),
        ("return 5", "return 6"),
        ("raised(x) for", "raised(-x) for"),
    ],
)
def test_any_edit_to_the_users_code_changes_the_digest(old, new):
    assert digest_of(NOTEBOOK_CELL.replace(old, new)) != digest_of(NOTEBOOK_CELL)


@pytest.mark.parametrize(
    "source",
    [
        "import my_features\ndef model(): return my_features.feature()",
        "def model():\n from my_features import feature\n import not_installed\n return feature()",
    ],
)
def test_an_edit_to_a_module_of_the_users_changes_the_digest(monkeypatch, source):
    digests = set()
    for value in (1, 2):
        module = ModuleType("my_features")
        exec(f"def feature(): return {value}", vars(module))
        monkeypatch.setitem(sys.modules, "my_features", module)
        digests.add(digest_of(source))
    assert len(digests) == 2


def test_parameters_count_in_full_where_their_repr_is_cut_short():
    priors = np.zeros(5000)
    other = np.where(np.arange(5000) == 2500, 1.0, 0.0)
    assert fingerprint(GaussianNB(priors=priors)) == fingerprint(GaussianNB(priors=priors.copy()))
    assert fingerprint(GaussianNB(priors=priors)) != fingerprint(GaussianNB(priors=other))
