import os
import subprocess
import sys

import pytest

import mcroc

HEAVY = {"pandas", "scipy.stats", "matplotlib", "seaborn", "sklearn", "statsmodels", "distributed"}


def python(code, **environment):
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_public_name_loads_and_is_documented():
    assert {"auc", "roc", "evaluate", "interval", "band", "average", "compare", "plot", "run"} < set(mcroc.__all__)
    assert [name for name in mcroc.__all__ if not getattr(mcroc, name).__doc__] == []


def test_a_first_interval_loads_no_heavy_library():
    loaded = python("import sys, mcroc; mcroc.interval([0, 1, 0, 1], [1, 2, 3, 4]); print(*sys.modules)").split()
    assert "numba" in loaded
    assert HEAVY.isdisjoint(loaded)


@pytest.mark.slow
def test_it_works_where_no_cache_can_be_written():
    # With this locator alone, numba finds no folder for its cache, as in a read-only install with no home.
    code = "import mcroc; print(mcroc.auc([0, 1, 0, 1], [1, 2, 3, 4]), type(mcroc.binary.kernels.split_values._cache))"
    printed = python("import mcroc.binary.kernels; " + code, NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator")
    assert printed.startswith("0.75")
    assert "NullCache" in printed
