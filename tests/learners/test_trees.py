from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.datasets import load_wine
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import mcroc
from mcroc import BaggedTrees, InputError, ProbabilityTree
from mcroc.learners.auc_split import split_merit
from mcroc.learners.learner import make_learner
from mcroc.learners.tree_nodes import LEAF, pessimistic_errors


def children_m(children):
    """M in exact fractions, from each child's class counts, when a row is scored by its child's shares."""
    totals = np.sum(children, axis=0).tolist()
    pairs = list(permutations(np.flatnonzero(totals), 2))
    value = Fraction(0)
    for (i, j), (a, b) in product(pairs, product(children, repeat=2)):
        ours, theirs = Fraction(a[i], sum(a)), Fraction(b[i], sum(b))
        value += Fraction(a[i] * b[j] * ((ours > theirs) + (ours >= theirs)), 2 * totals[i] * totals[j])
    return value / len(pairs)


def slow_tree(X, y, weights, min_leaf):
    def counts(side):
        return [int(weights[side & (y == k)].sum()) for k in range(y.max() + 1)]

    splits = []
    for feature, column in enumerate(X.T):
        values = np.unique(column)
        for threshold in (values[:-1] + values[1:]) / 2:
            left = column <= threshold
            if len(set(y)) > 1 and min(left.sum(), (~left).sum()) >= min_leaf:
                splits.append((children_m([counts(left), counts(~left)]), feature, threshold, left))
    if not splits:
        return "leaf"
    _, feature, threshold, left = max(splits, key=lambda split: split[0])  # the first of equals
    return (feature, threshold, *(slow_tree(X[side], y[side], weights[side], min_leaf) for side in (left, ~left)))


def nested(nodes, at=0):
    if nodes.left[at] == LEAF:
        return "leaf"
    return nodes.feature[at], nodes.threshold[at], nested(nodes, nodes.left[at]), nested(nodes, nodes.right[at])


def from_counts(*children):
    """One feature, which is the child's number."""
    cells = [(child, k) for child, counts in enumerate(children) for k, n in enumerate(counts) for _ in range(n)]
    return np.array(cells)[:, :1], np.array(cells)[:, 1]


@pytest.mark.parametrize(
    "estimator",
    [
        ProbabilityTree(),
        ProbabilityTree(criterion="auc", smoothing="m_estimate", prune=True),
        BaggedTrees(ProbabilityTree(criterion="auc"), n_estimators=3),
    ],
    ids=["default", "auc", "bagged"],
)
def test_scikit_learn_accepts_the_estimator(estimator):
    checks = check_estimator(estimator, on_fail=None, on_skip=None)
    assert len(checks) > 40
    assert [(check["check_name"], check["exception"]) for check in checks if check["status"] == "failed"] == []


@pytest.mark.parametrize("criterion", ["entropy", "gini", "auc"])
@pytest.mark.parametrize(
    ("smoothing", "expected"),
    [("none", [3 / 4, 1 / 4, 0]), ("laplace", [4 / 7, 2 / 7, 1 / 7]), ("m_estimate", [2 / 3, 4 / 15, 1 / 15])],
)
def test_leaves_are_smoothed_by_the_formula(criterion, smoothing, expected):
    tree = ProbabilityTree(criterion=criterion, smoothing=smoothing).fit(*from_counts((3, 1, 0), (2, 2, 2)))
    np.testing.assert_allclose(tree.predict_proba([[0]]), [expected])


def test_three_leaves_have_the_auc_of_their_counts():
    children = [(1, 4), (2, 2), (5, 1)]
    X, y = from_counts(*children)
    tree = ProbabilityTree(criterion="auc", smoothing="none").fit(X, y)
    assert children_m(children) == Fraction(89, 112)
    assert mcroc.auc(y, tree.predict_proba(X)) == pytest.approx(89 / 112)


@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_the_merit_of_a_split_is_m(n_classes):
    rng = np.random.default_rng(n_classes)
    for _ in range(100):
        left, right = rng.integers(3, size=(2, n_classes))
        totals = left + right
        if left.any() and right.any() and np.count_nonzero(totals) > 1:
            merit = split_merit(left * 1.0, totals * 1.0, np.flatnonzero(totals), left.sum() / totals.sum())
            assert merit == pytest.approx(float(children_m([left.tolist(), right.tolist()])))


@pytest.mark.parametrize("seed", range(16))
def test_the_auc_tree_is_that_of_the_definition_on_tied_data(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(4, size=(40, 3)), rng.integers(2 + seed % 4, size=40)
    weights, min_leaf = rng.integers(1, 2 + seed // 8 * 2, size=40), 1 + seed % 3
    tree = ProbabilityTree(criterion="auc", min_samples_leaf=min_leaf).fit(X, y, weights)
    assert nested(tree.nodes_) == slow_tree(X, y, weights, min_leaf)


def test_neighbouring_and_huge_values_are_cut_apart():
    X = np.array([[1], [np.nextafter(np.float32(1), np.float32(2))], [3e38], [3.3e38]], np.float32)
    with np.errstate(over="ignore"):  # scikit-learn looks for NaN by summing
        assert ProbabilityTree(criterion="auc").fit(X, [0, 1, 0, 1]).predict(X).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("criterion", ["entropy", "auc"])
def test_depth_and_node_size_limit_the_growth(criterion):
    X, y = load_wine(return_X_y=True)
    assert ProbabilityTree(criterion=criterion, max_depth=1).fit(X, y).n_leaves_ == 2
    tree = ProbabilityTree(criterion=criterion, min_samples_split=50).fit(X, y)
    assert tree.counts_[tree.nodes_.left != LEAF].sum(axis=1).min() >= 50


def test_without_smoothing_it_is_scikit_learns_tree():
    X, y = load_wine(return_X_y=True)
    options = {"criterion": "gini", "min_samples_leaf": 7, "random_state": 0}
    ours, theirs = ProbabilityTree(smoothing="none", **options), DecisionTreeClassifier(**options)
    np.testing.assert_allclose(*(tree.fit(X[::2], y[::2]).predict_proba(X) for tree in (ours, theirs)))


def test_pessimistic_errors_are_the_binomial_upper_limit():
    counts = np.array([[6.0, 0], [15, 1], [7, 5]])
    rates = pessimistic_errors(counts, 0.25) / counts.sum(axis=1)
    np.testing.assert_allclose(binom.cdf([0, 1, 5], [6, 16, 12], rates), 0.25)


@pytest.mark.parametrize("criterion", ["entropy", "auc"])
def test_pruning_keeps_the_subtrees_that_lower_the_pessimistic_errors(criterion):
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(300, 3))
    y = np.where(rng.random(300) < 0.3, rng.integers(3, size=300), X[:, 0] // 2)
    full, pruned = (ProbabilityTree(criterion=criterion, prune=p, random_state=0).fit(X, y) for p in (False, True))
    nodes, errors = full.nodes_, pessimistic_errors(full.counts_, 0.25)

    def best(at):
        if nodes.left[at] != LEAF:
            (a, left), (b, right) = best(nodes.left[at]), best(nodes.right[at])
            if a + b < errors[at]:
                return a + b, (nodes.feature[at], nodes.threshold[at], left, right)
        return errors[at], "leaf"

    assert nested(pruned.nodes_) == best(0)[1]
    assert 3 <= pruned.n_leaves_ == len(set(pruned.apply(X))) < full.n_leaves_ / 2


def test_a_bag_averages_probabilities_and_keeps_a_class_that_a_sample_misses():
    X, y = from_counts((10, 2, 0), (3, 9, 1))
    bag = BaggedTrees(random_state=0).fit(X, y)
    assert {tree.counts_[0].sum() for tree in bag.estimators_} == {len(y)}
    assert any(tree.counts_[0, 2] == 0 for tree in bag.estimators_)
    members = np.array([tree.predict_proba(X) for tree in bag.estimators_])
    assert members.min() > 0
    np.testing.assert_allclose(bag.predict_proba(X), members.mean(axis=0))


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("laplace_tree", {"smoothing": "laplas"}, "Did you mean 'laplace'"),
        ("auc_tree", {"min_samples_leaf": 0.1}, "min_samples_leaf must be a whole number"),
        ("m_estimate_tree", {"m": -1}, "m must be a finite number"),
        ("pruned_tree", {"prune": "false"}, "prune must be true or false"),
        ("pruned_tree", {"confidence": 0.95}, "at most 0.5"),
        ("bagged_trees", {"estimator__criterion": "roc"}, "Unknown criterion"),
        ("bagged_trees", {"estimator": {"use": "knn"}}, "must be a ProbabilityTree"),
    ],
)
def test_bad_parameters_are_refused_before_any_fit(name, params, message):
    with pytest.raises(InputError, match=message):
        make_learner(name, params)
