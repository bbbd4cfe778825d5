"""Every code sample of the README and the docs runs, page by page, in a folder like a checkout."""

import re
import shlex
import shutil
import tomllib
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from typer.testing import CliRunner

from mcroc.cli import app
from mcroc.plotting import registry as figure_kinds
from mcroc.simulation.config import load_simulation
from mcroc.simulation.paper_config import parse_paper
from mcroc.strategies import registry
from mcroc.study.config import load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\(([^)#:]*)(?:#([^)]*))?\)")


@pytest.fixture(autouse=True)
def own_painters_only():
    """A sample registers a painter, after which no report in this process could be used again."""
    yield
    for result, painter in figure_kinds.painters().items():
        if not (painter.__module__ or "").startswith("mcroc."):
            del figure_kinds._KINDS[result]


def run_toml(text):
    config = tomllib.loads(text)
    if named := re.match(r"# (\S+\.toml)\n", text):
        Path(named[1]).write_text(text)
    if config.keys() & {"populations", "methods"}:
        load_simulation({"populations": {"small": {"sizes": [20, 20], "auc": 0.8}}} | config)
        parse_paper(config.get("paper", {}))
    elif "project" not in config:
        # A sample may show one table of a config only.
        load_config({"datasets": {"iris": {"builtin": "iris"}}, "models": {"nb": {"use": "naive_bayes"}}} | config)


def run_shell(text):
    for command in re.findall(r"(?:^|&& \.venv/bin/)mcroc (.*)", text.replace("\\\n", " "), re.MULTILINE):
        done = CliRunner().invoke(app, shlex.split(command, comments=True), catch_exceptions=False)
        assert done.exit_code == 0, f"mcroc {command}\n{done.output}"


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_the_samples_run(page, tmp_path, tmp_path_factory, monkeypatch):
    for folder in ("configs", "tests/data", "experiments/data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    # The README runs its study from nothing, on every core. Other pages find that run, as a reader would.
    readmes_runs = tmp_path_factory.getbasetemp() / "readme-runs"
    if page != PAGES[0]:
        monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
        if readmes_runs.exists() and "runs/quickstart" in page.read_text():
            shutil.copytree(readmes_runs, "runs")
    monkeypatch.setattr(registry, "_registered", dict(registry._registered))
    namespace = {"__name__": "__main__"}
    runners = {"python": lambda text: exec(text, namespace), "toml": run_toml, "sh": run_shell}
    for language, text in BLOCK.findall(page.read_text()):
        if language not in ("text", "pycon"):  # output, and docstring examples, which run as doctests
            runners[language](text)
        plt.close("all")
    if page == PAGES[0]:
        shutil.copytree("runs", readmes_runs)


@cache
def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings():
    pages = [*PAGES, ROOT / "CHANGELOG.md", *ROOT.glob("papers/**/*.md"), *ROOT.glob("experiments/**/*.md")]
    links = [
        (page.name, page.parent / (file or page.name), anchor)
        for page in pages
        for file, anchor in LINK.findall(BLOCK.sub("", page.read_text()))
    ]
    assert any(anchor for _, _, anchor in links)
    assert [link for link in links if not link[1].exists() or (link[2] and link[2] not in anchors(link[1]))] == []


def test_ci_ends_with_the_readmes_test_command():
    assert (ROOT / ".ci/run").read_text().splitlines()[-1] in (ROOT / "README.md").read_text()
