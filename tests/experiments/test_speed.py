"""The benchmark's contenders agree on small data. Nothing is timed here."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from experiments.speed.works import WORKS


@pytest.mark.parametrize("name", ["m", "m_interval", "vus"])
def test_the_peers_that_need_no_extra_package_agree(name):
    work = WORKS[name]
    data = work.make(2000 if name != "vus" else 150)
    (peer,) = work.peers.values()
    assert np.ravel(work.ours(data)()) == pytest.approx(np.ravel(peer(data)()), abs=2 * work.tolerance)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads peak memory from /proc")
def test_the_command_prints_a_table():
    command = [
        sys.executable,
        "-m",
        "experiments.speed",
        "vus",
        "text",
        "--shrink",
        "10000",
        "--seconds",
        "0",
        "--no-peers",
    ]
    printed = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True).stdout
    assert "| Exact VUS, 3 × 300 rows |" in printed
