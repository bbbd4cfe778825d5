import numpy as np
import pytest

import mcroc
from tests.fixtures import B20_S, B20_T, B20_Y, tied_sample

S, T = mcroc.roc(B20_Y, B20_S), mcroc.roc(B20_Y, B20_T)


def test_the_hull_of_one_curve():
    hull = mcroc.joint_hull({"s": S})
    assert [vertex.threshold for vertex in hull.vertices] == [None, 0.85, 0.6, 0.34, 0.2, None]
    assert np.c_[hull.fpr, hull.tpr].tolist() == [[0, 0], [0, 0.2], [0.1, 0.4], [0.7, 0.9], [0.9, 1], [1, 1]]
    other = mcroc.joint_hull({"t": T})
    assert np.c_[other.fpr, other.tpr].tolist() == [[0, 0], [0.4, 0.8], [0.5, 0.9], [0.7, 1], [1, 1]]
    assert (hull.auc, other.auc) == pytest.approx((0.71, 0.735))


def test_iso_performance_lines_take_the_lower_fpr_on_a_tie():
    hull = mcroc.joint_hull({"s": S})
    best = hull.best()
    assert (best.threshold, best.fpr, best.tpr, best.slope, 1 - best.cost) == pytest.approx((0.6, 0.1, 0.4, 1, 0.65))
    assert (hull.best(cost_fp=2).threshold, hull.best(cost_fp=1.999).threshold) == (0.85, 0.6)
    assert hull.best(prevalence=1 / 3).threshold == 0.85
    assert (hull.best(cost_fn=0).threshold, hull.best(cost_fp=0).threshold) == (0.85, 0.2)


def test_the_random_mix_reaches_a_target_fpr():
    hull = mcroc.joint_hull({"s": S})
    mix = hull.mix(0.25)
    assert (mix.probability, mix.tpr) == pytest.approx((0.25, 0.525))
    assert (mix.first.threshold, mix.second.threshold) == (0.6, 0.34)
    assert (hull.mix(0).tpr, hull.mix(1).tpr) == (0.2, 1)


def test_crisp_and_scoring_classifiers_share_a_hull():
    crisp = {"good": (0.2, 0.7), "poor": (0.5, 0.6), "on an edge": (0.6, 0.95), "twin": S.at(0.85)}
    hull = mcroc.joint_hull({"s": S, "t": T, **crisp})
    assert [vertex.model for vertex in hull.vertices[1:-1]] == ["s", "good", "t", "t"]
    assert hull.vertices[1].also == ("twin",)
    assert hull.never_best == ("poor", "on an edge")
    assert (hull.best().model, hull.best(cost_fn=3).model) == ("good", "t")


@pytest.mark.parametrize("seed", range(10))
def test_the_best_vertex_is_the_cheapest_of_all_points(seed):
    y, scores, weights = tied_sample(seed, 2, 40, levels=8)
    curves = {k: mcroc.roc(y, column, sample_weight=weights) for k, column in enumerate([scores[:, 1], -scores[:, 0]])}
    hull = mcroc.joint_hull(curves)
    for cost_fn in (0.1, 1, 3, 20):
        lowest = min((0.7 * c.fpr + 0.3 * cost_fn * (1 - c.tpr)).min() for c in curves.values())
        assert hull.best(cost_fn=cost_fn, prevalence=0.3).cost == pytest.approx(lowest)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mcroc.joint_hull({"a": (0.1, 1.4)}), "of 'a' must lie between 0 and 1"),
        (lambda: mcroc.joint_hull({"a": B20_S}), "'a' is no point"),
        (lambda: mcroc.joint_hull({"a": (0.1, 0.4)}).best(), "give prevalence="),
        (lambda: mcroc.joint_hull({"s": S}).best(cost_fn=-1), "cost_fn must be a finite number"),
        (lambda: mcroc.joint_hull({"s": S}).best(prevalence=30), "prevalence must lie between"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(mcroc.InputError, match=message):
        call()
