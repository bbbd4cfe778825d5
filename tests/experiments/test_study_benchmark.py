"""The study benchmark runs. Nothing is timed here."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it samples the stack on a signal")


def test_the_whole_study_has_its_data_sets_and_models():
    from experiments.study_benchmark import MODELS, datasets
    from mcroc.study.config import load_config

    config = load_config({"datasets": datasets(), "models": {model: model for model in MODELS}})
    assert (len(config.datasets), len(config.learners())) == (15, 6)
    assert all(table.path is None or table.path.exists() for table in config.datasets.values())


@pytest.mark.slow
def test_the_command_prints_each_figure():
    command = [sys.executable, "-m", "experiments.study_benchmark", "--tiny"]
    printed = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True).stdout
    for words in ("with the same results", "makes 0 fits and reuses 8", "Besides fitting and drawing", "| 1 | "):
        assert words in printed
