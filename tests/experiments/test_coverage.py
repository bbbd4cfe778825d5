"""Small versions of the coverage simulation. The bounds on width matter too: [0, 1] always covers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mcroc
from experiments.coverage_simulation.cross_validation import Study
from experiments.coverage_simulation.populations import FAMILIES
from experiments.coverage_simulation.sampling import Groups, Scenario
from experiments.coverage_simulation.simulate import REPLICATIONS, repeat
from experiments.coverage_simulation.summary import summary

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]


def outcomes(trial, setting, replications):
    return pd.DataFrame(repeat(trial, "tuning", setting, replications))


@pytest.mark.parametrize("family", FAMILIES)
def test_the_true_values_are_those_of_a_huge_sample(family):
    scenario = Scenario(family, 0.8, (30_000, 20_000, 10_000), weights="informative", groups=Groups(10_000, 0.3))
    y, (scores,), keywords = scenario.draw(np.random.default_rng(0))
    for strategy in ("hand_till", "pairwise", "ova", "ova_weighted", "ova_micro"):
        truth = scenario.world.value(strategy, scenario.mix)
        assert mcroc.auc(y, scores, strategy, **keywords) == pytest.approx(truth, abs=0.008)


@pytest.mark.parametrize(
    ("scenario", "widest"),
    [
        (Scenario("normal", 0.99, (10, 10)), 0.25),
        (Scenario("tied", 0.8, (60, 30, 15), random_counts=True), 0.2),
        (Scenario("heavy", 0.85, (100, 100), groups=Groups(20, 0.6)), 0.3),
    ],
    ids=str,
)
def test_intervals_cover(scenario, widest):
    found = outcomes("intervals", scenario, 200)
    assert found.held.min() >= 0.92
    assert 0 < found.least_width.min() < found.width.max() < widest


def test_the_classic_interval_does_not():
    found = outcomes("other_intervals", Scenario("normal", 0.99, (10, 10)), 100).set_index("method").held
    assert found["bootstrap"] >= 0.92
    assert found["delong"] < 0.6


def test_a_table_of_many_small_classes_holds_whole():
    found = outcomes("tables", Scenario("bimodal", 0.8, (15,) * 10), 200)
    assert found.held.item() >= 0.93
    assert found.width.item() < 0.57


def test_bands_and_rectangles_cover():
    found = outcomes("bands", Scenario("wide", 0.85, (40, 40)), 100)
    assert found.held.min() >= 0.93
    assert found.width.max() < 0.4


def test_the_band_of_a_mean_holds_a_jump_that_all_its_curves_share():
    found = outcomes("bands", Scenario("outliers", 0.93, (40,) * 5, curve="hand_till"), 20).set_index("claim")
    assert found.held["simultaneous band"] >= 0.95
    assert found.width["simultaneous band"] < 0.22


def test_equal_models_are_rarely_called_different():
    assert outcomes("tests", Scenario("normal", 0.6, (300, 10)), 600).held.min() >= 0.93


@pytest.mark.parametrize("trial", sorted(REPLICATIONS.keys() - {"intervals", "other_intervals", "bands", "tests"}))
def test_every_other_trial_runs(trial):
    setting = Scenario("tied", 0.8, (40, 40) if trial == "other_bands" else (15, 15, 15))
    found = outcomes(trial, Study("tree", 1.5, (30, 30, 30), 3) if trial.startswith("cross") else setting, 3)
    assert set(found.replications) == {3}
    assert found.held.max() > 0.6


def test_the_docs_show_the_stored_results():
    assert (
        summary(pd.read_csv(ROOT / "experiments/coverage_simulation/results.csv"))
        in (ROOT / "docs/coverage.md").read_text()
    )
