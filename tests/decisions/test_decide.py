import numpy as np
import pandas as pd
import polars as pl
import pytest

import mcroc
from mcroc.decisions.many_rules import class_recalls
from mcroc.decisions.weight_search import GainMatrix, classify, tune_weights
from tests.decisions.samples import gaussian_classes, posteriors, specialists
from tests.fixtures import B20_S, B20_Y, noisy_sample, tied_sample

COSTS, PRIORS = np.array([[0, 1, 4], [2, 0, 1], [8, 3, 0]]), np.array([0.5, 0.3, 0.2])


@pytest.mark.parametrize("seed", range(8))
def test_kernels_follow_the_definitions_on_ties(seed):
    y, scores, masses = tied_sample(seed, 4, 1100 if seed == 0 else 60)  # several blocks of rows
    rng = np.random.default_rng(seed)
    costs, rules = rng.integers(1, 4, (4, 4)) * (1 - np.eye(4)), 2.0 ** rng.integers(-1, 2, (5, 4))
    for weights, recalls in zip(rules, class_recalls(scores, y, masses, rules), strict=True):
        assert np.array_equal(
            classify(scores, weights, GainMatrix.of(costs)), (scores * weights @ costs).argmin(axis=1)
        )
        assert recalls == pytest.approx(np.bincount(y, masses * ((scores * weights).argmax(axis=1) == y)))


@pytest.mark.parametrize("seed", range(8))
def test_no_change_of_one_tuned_weight_lowers_the_cost(seed):
    y, scores, masses = tied_sample(seed, 3, 50, levels=5)

    def cost(weights):
        return masses @ COSTS[y, (scores * weights @ COSTS).argmin(axis=1)]

    weights, tuned = tune_weights(scores, y, masses, COSTS, np.array([1, 0.77, 0.31]))
    assert tuned == pytest.approx(cost(weights))
    nearby = [
        weights * np.where(np.arange(3) == k, factor, 1) for k in range(3) for factor in np.geomspace(1e-3, 1e3, 300)
    ]
    assert tuned <= min(map(cost, nearby)) + 1e-9


def test_the_bayes_rule_corrects_for_the_class_mix():
    y, scores = noisy_sample(0)
    decision = mcroc.decide(y, scores, costs=COSTS, priors=PRIORS, tune=False).best
    said = (scores * PRIORS / np.bincount(y) @ COSTS).argmin(axis=1)
    assert np.array_equal(decision.predict(scores), said)
    assert np.array_equal(decision.confusion, pd.crosstab(y, said))
    assert np.allclose(decision.rates, pd.crosstab(y, said, normalize="index"))
    assert decision.cost == pytest.approx((PRIORS[y] / np.bincount(y)[y]) @ COSTS[y, said])


@pytest.mark.parametrize("n_classes", [2, 4])
def test_on_noise_the_cost_is_no_better_than_the_trivial_rules(n_classes):
    rng, y = np.random.default_rng(0), np.arange(80) % n_classes
    found = [mcroc.decide(y, rng.dirichlet(np.ones(n_classes), 80), rng=rng) for _ in range(80)]
    held_out, apparent = (
        np.transpose([(one.best.cost, one.best.apparent_cost) for one in found]) - found[0].trivial_cost
    )
    assert held_out.mean() > -2.5 * held_out.std() / np.sqrt(80)
    assert apparent.mean() < -0.04


def test_on_gaussian_classes_the_cost_nears_the_bayes_cost_despite_miscalibration():
    y, likelihoods = gaussian_classes(0, 400_000, mix=PRIORS)
    bayes = (posteriors(likelihoods, PRIORS) @ COSTS).min(axis=1).mean()
    y, likelihoods = gaussian_classes(1, 30_000)
    models = {"true": posteriors(likelihoods), "skewed": posteriors(likelihoods, [20, 1, 0.2])}
    found = mcroc.decide(y, models, costs=COSTS, priors=PRIORS)
    for decision in found.by_model.values():
        assert decision.low < bayes < decision.high
        assert decision.cost == pytest.approx(bayes, rel=0.03)
    assert found["skewed"].bayes_cost > 1.5 * bayes


def test_two_classes_take_the_best_threshold_of_any_scores():
    found = mcroc.decide(B20_Y, 100 * B20_S - 70, cross_fit=False).best
    assert (found.rule.threshold, found.cost) == pytest.approx((-12.5, 0.35))
    assert np.isnan(found.bayes_cost)
    by_matrix = mcroc.decide(B20_Y, np.c_[1 - B20_S, B20_S], costs=[[0, 1], [3, 0]], priors=[0.7, 0.3]).best
    assert by_matrix.cost == pytest.approx(mcroc.operating_point(B20_Y, B20_S, cost_fn=3, prevalence=0.3).cost)
    assert mcroc.decide(B20_Y, B20_S, costs=[[0, 1], [3, 0]], tune=False).best.rule.threshold == 0.25


def test_a_hedging_answer_can_be_the_trivial_rule():
    y = np.repeat([0, 1, 2], [20, 4, 20])
    found = mcroc.decide(y, np.eye(3)[np.arange(44) % 2 * 2], costs=[[0, 1, 9], [1, 0, 1], [9, 1, 0]])
    assert found.best.rule.always == "1"
    assert "No model costs less" in found.notes[0]


def test_each_rule_reads_new_scores_as_its_model_gave_them():
    codes, scores = noisy_sample(2)
    y, table = np.array(["a", "b", "c"])[codes], pd.DataFrame(scores, columns=["a", "b", "c"])
    found = mcroc.decide(y, {"plain": table, "turned": table[["c", "a", "b"]]}, costs={"a": {"c": 6}})
    said = found["plain"].predict(scores)
    assert set(said) == {"a", "b", "c"}
    assert np.array_equal(found["turned"].predict(scores[:, [2, 0, 1]]), said)
    assert np.array_equal(found["turned"].predict(table), said)
    assert np.array_equal(found["turned"].predict(scores, labels=["a", "b", "c"]), said)
    assert found.p_values["turned"] == 1
    with pytest.raises(mcroc.InputError, match="not clear in which order costs"):
        mcroc.decide(y, {"plain": table, "turned": table[["c", "a", "b"]]}, costs=COSTS)
    with pytest.raises(mcroc.InputError, match="needs probabilities, but row 0"):
        found.best.predict(-scores)


def test_one_class_against_the_rest_and_predicted_labels():
    y, scores = noisy_sample(2)
    rule = mcroc.decide(y, scores, pos_label=2).best.rule
    assert rule.predict(scores).tolist() == [2 if p >= rule.threshold else "rest" for p in scores[:, 2]]
    crisp = mcroc.decide(y, scores.argmax(axis=1), score_kind="label").best
    assert crisp.cost == pytest.approx(np.mean(y != scores.argmax(axis=1)))
    assert crisp.predict([2, 0]).tolist() == [2, 0]


def test_whole_weights_are_repeated_rows_and_repeats_add_no_certainty():
    y, scores = noisy_sample(3)
    counts = np.arange(len(y)) % 3
    weighted = mcroc.decide(y, scores, costs=COSTS, cross_fit=False, sample_weight=counts).best
    repeated = mcroc.decide(y.repeat(counts), scores.repeat(counts, axis=0), costs=COSTS, cross_fit=False).best
    assert weighted.counts == pytest.approx(repeated.counts)
    folds, ids = np.arange(150) % 5, [f"{row:03}" for row in range(150)]
    once = mcroc.decide(y, scores, folds=folds)
    twice = mcroc.decide(
        np.tile(y, 2), np.tile(scores, (2, 1)), folds=np.tile(folds, 2), repeats=np.repeat([0, 1], 150), ids=ids * 2
    )
    assert (twice.best.cost, twice.best.high, twice.aggregate) == (
        pytest.approx(once.best.cost),
        pytest.approx(once.best.high),
        "pooled",
    )


def test_the_best_model_depends_on_the_costs():
    y, models = specialists(0, 3000)
    found = mcroc.decide(y, models, priors=[0.45, 0.45, 0.1], costs={0: {1: 3, 2: 3}, 2: {1: 0.1}, 1: {2: 0.1}})
    assert found.best.model != "knows 2"
    assert found.p_values["knows 2"] < 1e-6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priors": [0.5, 0.6, -0.1]}, "priors of class '2' must be a finite number above 0, but is -0.1"),
        ({"priors": [0.5, 0.3, 0.3]}, "priors must sum to 1, but sum to 1.1"),
        ({"priors": {0: 0.5, 1: 0.5}}, "priors has no entry for class '2'"),
        ({"costs": [[0, 1, 1], [1, 0, np.nan], [1, 1, 0]]}, r"costs\['1'\]\['2'\] must be a finite number"),
        ({"costs": [[0, 1, 1], [1, 0], [1, 1, 0]]}, r"costs\['1'\] has 2 entries"),
        ({"score_kind": "margin"}, "needs probabilities"),
    ],
)
def test_bad_entries_are_named(options, message):
    with pytest.raises(mcroc.InputError, match=message):
        mcroc.decide(*noisy_sample(0), **options)


def test_a_bare_matrix_is_refused_where_the_positive_class_sorts_first():
    with pytest.raises(mcroc.InputError, match="by class name"):
        mcroc.decide(np.where(B20_Y, "ill", "well"), B20_S, pos_label="ill", costs=[[0, 5], [1, 0]])


def test_a_bare_list_is_refused_where_numbered_classes_sort_as_text():
    y = np.repeat([1, 2, 10], 4)
    with pytest.raises(mcroc.InputError, match="give priors as a dict"):
        mcroc.decide(y, y, score_kind="label", priors=[0.5, 0.3, 0.2])


def test_a_class_that_is_called_rest_is_not_the_other_classes():
    y, scores = np.repeat(["rest", "run", "walk"], 5), np.repeat(np.eye(3), 5, axis=0)
    best = mcroc.decide(y, scores, pos_label="rest").best
    assert (best.cost, best.predict(np.eye(3)).tolist()) == (0, ["rest", "not rest", "not rest"])


def test_tables_whose_names_could_be_positions_are_refused_when_the_two_disagree():
    y, scores = noisy_sample(0)
    priors = pd.Series(PRIORS)
    assert mcroc.decide(y, scores, priors=priors, tune=False).priors == pytest.approx(PRIORS)
    for table in ({"priors": priors}, {"costs": pd.DataFrame(COSTS)}):
        with pytest.raises(mcroc.InputError, match="as a dict by class name"):
            mcroc.decide(y, pd.DataFrame(scores)[[2, 0, 1]], **table)
    with pytest.raises(mcroc.InputError, match="as a dict by class name"):
        mcroc.decide(y, scores, costs=pl.DataFrame(COSTS, schema=["2", "0", "1"]))


def test_predicting_a_class_that_has_no_rows_is_not_counted_as_right():
    with pytest.raises(mcroc.InputError, match="class that has no rows"), pytest.warns(mcroc.McrocWarning):
        mcroc.error_rates(list("aabb"), list("acbb"), labels=list("abc"), score_kind="label")


def test_numbered_classes_that_sort_as_text_take_unit_and_named_costs():
    y, scores = ["1", "10", "2"] * 2, np.tile(np.eye(3), (2, 1))
    plain = mcroc.decide(y, scores, labels=y[:3], tune=False)
    named = mcroc.decide(y, scores, labels=y[:3], tune=False, costs={10: {2: 4}})
    assert (plain.costs[1].tolist(), named.costs[1].tolist()) == ([1, 0, 1], [1, 0, 4])


@pytest.mark.filterwarnings("ignore:Class 'c' has a score column")
def test_costs_that_only_concern_an_absent_class_are_refused():
    with pytest.raises(mcroc.InputError, match="no error between classes with rows"):
        mcroc.decide([*"abab"], np.eye(3)[[0, 1, 0, 1]], labels=[*"abc"], costs=[[0, 0, 1], [0, 0, 1], [1, 1, 0]])


def test_rules_print_below_the_table_and_without_equal_weights():
    truth = np.arange(60) % 3
    scores = np.random.default_rng(0).dirichlet(np.ones(3), 60)
    lines = repr(mcroc.decide(truth, {"a": scores, "b": scores[::-1]}, tune=False)).splitlines()
    assert "Rule of a: least expected cost" in lines
    assert max(map(len, lines)) <= 120
