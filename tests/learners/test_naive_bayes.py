import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.datasets import load_wine
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.utils.estimator_checks import check_estimator

from mcroc.learners.naive_bayes import MixedNaiveBayes

RNG = np.random.default_rng(0)
LEVELS = RNG.integers(3, size=(60, 2))
NUMBERS = RNG.normal(size=(60, 2))
Y = RNG.integers(3, size=60)
NOMINAL = pd.DataFrame(LEVELS, columns=["a", "b"]).astype(str).astype("category")


def test_it_is_a_scikit_learn_estimator():
    results = check_estimator(MixedNaiveBayes(), on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_without_shrinkage_numeric_features_give_gaussian_naive_bayes():
    X, y = load_wine(return_X_y=True)
    ours = MixedNaiveBayes(variance_prior=0).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(ours, GaussianNB(var_smoothing=0).fit(X, y).predict_proba(X), rtol=1e-9)


def test_mixed_features_multiply_counts_and_densities():
    table = NOMINAL.assign(c=NUMBERS[:, 0], d=NUMBERS[:, 1])
    product = (
        CategoricalNB().fit(LEVELS, Y).predict_proba(LEVELS)
        * GaussianNB(var_smoothing=0).fit(NUMBERS, Y).predict_proba(NUMBERS)
        / np.bincount(Y)
    )
    ours = MixedNaiveBayes(variance_prior=0).fit(table, Y).predict_proba(table)
    np.testing.assert_allclose(ours, product / product.sum(axis=1, keepdims=True))


def test_missing_cells_and_unseen_levels_leave_the_prior():
    model = MixedNaiveBayes().fit(NOMINAL.assign(c=NUMBERS[:, 0], empty=np.nan), Y)
    row = pd.DataFrame({"a": pd.Categorical(["new"]), "b": pd.Categorical([None]), "c": np.nan, "empty": 1.0})
    np.testing.assert_allclose(model.predict_proba(row)[0], np.bincount(Y) / len(Y))


def test_levels_are_matched_by_name_not_by_code():
    model = MixedNaiveBayes().fit(NOMINAL, Y)
    reordered = NOMINAL.assign(a=NOMINAL.a.cat.reorder_categories(["2", "0", "1"]))
    np.testing.assert_array_equal(model.predict_proba(reordered), model.predict_proba(NOMINAL))


def test_a_class_of_one_row_claims_its_neighbourhood():
    model = MixedNaiveBayes().fit([[0.0], [1], [2], [10]], [0, 0, 0, 1])
    assert model.predict([[9.0], [3.0]]).tolist() == [1, 0]


def test_many_rows_with_gaps_follow_the_definition_and_equal_rows_tie():
    rng = np.random.default_rng(1)
    y = rng.integers(3, size=9001)
    X = np.where(rng.random((len(y), 12)) < 0.1, np.nan, rng.normal(1e4 + y[:, None] / 3, size=(len(y), 12)))
    X[y == 2, 0] = np.nan
    X[-1] = X[0]
    y[-1] = y[0]
    table, given = pd.DataFrame(X), X.copy(order="F")
    by_class = table.groupby(y)
    counts, squares = by_class.count(), by_class.var(ddof=0) * by_class.count()
    variances = ((squares + squares.sum() / counts.sum()) / (counts + 1)).fillna(table.var(ddof=0)).to_numpy()
    densities = norm.pdf(X[:, None], by_class.mean().fillna(table.mean()).to_numpy(), np.sqrt(variances))
    joint = np.nanprod(densities, axis=2) * np.bincount(y)
    ours = MixedNaiveBayes().fit(given, y).predict_proba(given)
    np.testing.assert_allclose(ours, joint / joint.sum(axis=1, keepdims=True), rtol=1e-8)
    np.testing.assert_array_equal(ours[0], ours[-1])
    np.testing.assert_array_equal(given, X)
