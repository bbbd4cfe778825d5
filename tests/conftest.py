import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def outside_data():
    """The folder with `reference/` and `datasets/` that tests marked `outside_data` read."""
    return Path(os.environ["MCROC_TEST_DATA"])


def pytest_runtest_setup(item):
    if item.get_closest_marker("outside_data") and "MCROC_TEST_DATA" not in os.environ:
        pytest.skip("MCROC_TEST_DATA is not set")
