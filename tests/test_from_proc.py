"""The calls in the table of docs/from-proc.md run, and give scikit-learn's numbers where it has them."""

import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.metrics import roc_auc_score

import mcroc

PAGE = (Path(__file__).parents[1] / "docs" / "from-proc.md").read_text("utf-8")
ROWS = re.findall(r"\| (?:`([^`]*)` )?\| `([^`]*)` \|$", PAGE.partition("\n## ")[0], flags=re.MULTILINE)


def test_every_row_of_the_table_is_found():
    assert len(ROWS) == PAGE.partition("\n## ")[0].count("\n| ") - 1


@pytest.mark.parametrize(("theirs", "ours"), ROWS, ids=[ours for _, ours in ROWS])
def test_the_call(theirs, ours):
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [30, 50, 20]) if ", P" in ours else np.repeat([0, 1], [60, 40])
    s, t = rng.random((2, 100)) * 0.7 + 0.3 * y
    P = np.array([rng.dirichlet(1 + np.eye(3)[k]) for k in y])
    names = {"mcroc": mcroc, "roc_auc_score": roc_auc_score, "y": y, "s": s, "t": t, "P": P}
    result = eval(f"mcroc.{ours}", names)
    pyplot.close("all")
    if theirs.startswith("roc_auc_score"):
        assert result == pytest.approx(eval(theirs, names))
    elif isinstance(result, float):  # the raw partial area, which scikit-learn only gives standardised
        assert (1 + (result - 0.005) / 0.095) / 2 == pytest.approx(roc_auc_score(y, s, max_fpr=0.1))
    else:
        assert type(result).__module__.startswith(("mcroc.", "matplotlib."))
