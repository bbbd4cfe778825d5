import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import model_selection as ms
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import mcroc
from mcroc import InputError, McrocWarning, from_cross_validate

X, CODES = load_iris(return_X_y=True)
X = X[:, :2]  # so that the classes overlap
Y = np.array(["z", "a", "m"])[CODES]


def validated(estimator=None, features=X, y=Y, **options):
    estimator = GaussianNB() if estimator is None else estimator
    return ms.cross_validate(estimator, features, y, return_estimator=True, return_indices=True, **options)


class Reversed(GaussianNB):
    """Its columns are not in sorted order."""

    def fit(self, features, y):
        self.inner_ = GaussianNB().fit(features, y)
        self.classes_ = self.inner_.classes_[::-1]
        return self

    def predict(self, features):
        return self.inner_.predict(features)

    def predict_proba(self, features):
        return self.inner_.predict_proba(features)[:, ::-1]


@pytest.mark.parametrize(
    ("cv", "n_folds", "n_repeats"),
    [
        (ms.StratifiedKFold(4, shuffle=True, random_state=0), 4, None),
        (ms.RepeatedStratifiedKFold(n_splits=4, n_repeats=3, random_state=0), 4, 3),
        (ms.StratifiedShuffleSplit(6, test_size=0.5, random_state=0), None, 6),
        (ms.StratifiedShuffleSplit(1, test_size=0.3, random_state=0), None, None),
        (ms.PredefinedSplit(np.arange(150) % 3 - 1), 2, None),
    ],
)
def test_the_value_is_the_mean_of_scikit_learns_scores(cv, n_folds, n_repeats):
    result = validated(cv=cv, scoring="roc_auc_ovo")
    found = from_cross_validate(result, X, Y)
    assert mcroc.auc(found) == pytest.approx(result["test_score"].mean())
    assert [None if one is None else len(set(one)) for one in (found.fold, found.repeat)] == [n_folds, n_repeats]
    assert np.array_equal(found.y_true, Y[found.case])


@pytest.mark.parametrize(
    ("estimator", "features", "method", "name"),
    [
        (make_pipeline(StandardScaler(), GaussianNB()), pd.DataFrame(X)[::-1], "predict_proba", "GaussianNB"),
        (ms.GridSearchCV(RidgeClassifier(), {"alpha": [1, 99]}, cv=2), X.tolist(), "decision_function", "Ridge"),
        (MultinomialNB(), sparse.coo_matrix(X), "predict_proba", "MultinomialNB"),
        (SVC(kernel="precomputed"), X @ X.T, "decision_function", "SVC"),
        (make_pipeline(CountVectorizer(), MultinomialNB()), [f"w{a:.0f}" for a in X[:, 0]], "predict_proba", "Multi"),
    ],
)
def test_the_scores_are_those_of_cross_val_predict(estimator, features, method, name):
    found = from_cross_validate(validated(estimator, features, cv=3), features, pd.Series(Y))
    assert found.scores == pytest.approx(ms.cross_val_predict(estimator, features, Y, cv=3, method=method))
    assert found.kind == ("probability" if method == "predict_proba" else "margin")
    assert found.classes == ("a", "m", "z")
    assert found.model.startswith(name)


def test_columns_follow_classes_and_numbers_keep_their_order():
    y = np.array([10, 2, 1.0])[CODES]
    found, expected = (from_cross_validate(validated(one, y=y), X, y) for one in (Reversed(), GaussianNB()))
    assert found.classes == ("1", "2", "10")
    assert np.array_equal(found.scores, expected.scores)


def test_one_margin_scores_the_second_class():
    y = np.where(CODES == 1, "ill", "well")
    result = validated(RidgeClassifier(), y=y, scoring="roc_auc")
    for positive in ("ill", "well"):
        found = from_cross_validate(result, X, y, pos_label=positive)
        assert mcroc.auc(found) == pytest.approx(result["test_score"].mean())


@pytest.mark.parametrize(("output", "lowest"), [("margin", -np.inf), ("label", 0)])
def test_a_class_that_a_split_never_saw_gets_the_lowest_score(output, lowest):
    folds = np.where(Y == "a", 0, np.arange(150) % 3)
    result = validated(RidgeClassifier(), cv=ms.PredefinedSplit(folds))
    found = from_cross_validate(result, X, Y, output=output)
    assert (found.scores[folds == 0, 0] == lowest).all()
    chosen = np.array(found.classes)[found.scores[folds == 0].argmax(axis=1)]
    assert np.array_equal(chosen, result["estimator"][0].predict(X[folds == 0]))


def test_groups_weights_and_ids_follow_their_rows():
    groups, weights, ids = np.arange(150) % 30, np.arange(150) + 1.0, [f"c{row}" for row in range(150)]
    result = validated(cv=ms.GroupShuffleSplit(3, random_state=0), groups=groups)
    found = from_cross_validate(result, X, Y, groups=groups, sample_weight=weights, ids=ids, model="mine")
    rows = np.concatenate(result["indices"]["test"])
    assert found.case.tolist() == [ids[row] for row in rows]
    assert np.array_equal(found.group, groups[rows])
    assert np.array_equal(found.weight, weights[rows])
    with pytest.warns(McrocWarning, match="In 5 of 5 splits a group has both training and test rows"):
        from_cross_validate(validated(), X, Y, groups=groups)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: (ms.cross_validate(GaussianNB(), X, Y), X, Y), "return_estimator=True, return_indices=True"),
        (lambda r: (r, X[:100], Y), "X has 100 rows but y has 150"),
        (lambda r: (r, X[:140], Y[:140]), "has row 140, but the rows are 0 to 139"),
        (lambda r: (r, X, CODES), "has the classes 'a', 'm', 'z', but y has '0', '1', '2'"),
        (lambda r: (r | {"estimator": [GaussianNB()] * 5}, X, Y), "split 1 has no classes_.*error_score"),
        (lambda r: (validated(LinearRegression(), y=CODES), X, CODES), "no classifier"),
        (lambda r: (validated(SVC(decision_function_shape="ovo")), X, Y), "one a pair of classes"),
    ],
)
def test_a_result_that_cannot_be_used_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        from_cross_validate(*call(validated()))


def test_nullable_booleans_keep_their_names():
    y = pd.Series(CODES == 1, dtype="boolean")
    result = validated(y=y, scoring="roc_auc")
    found = from_cross_validate(result, X, y)
    assert (found.classes, found.positive) == (("False", "True"), "True")
    assert mcroc.auc(found) == pytest.approx(result["test_score"].mean())


@pytest.mark.parametrize("scoring", [None, ["roc_auc_ovo", "neg_log_loss"]])
@pytest.mark.parametrize("is_y_moved", [False, True])
def test_rows_in_another_order_bring_a_warning(scoring, is_y_moved):
    order = np.random.default_rng(0).permutation(len(Y))
    result = validated(scoring=scoring)
    from_cross_validate(result, X, Y)
    with pytest.warns(McrocWarning, match=r"do not give the test_\w+ that cross_validate recorded"):
        from_cross_validate(result, X[order], Y[order] if is_y_moved else Y)


@pytest.mark.parametrize("scoring", [None, "recall", "f1", mcroc.scorer("brier"), {"accuracy": "recall"}])
def test_the_same_rows_bring_none_whatever_was_scored(scoring):
    y = CODES == 1
    result = validated(ms.FixedThresholdClassifier(GaussianNB(), threshold=0.2), y=y, scoring=scoring)
    assert from_cross_validate(result, X, y).n_cases == len(y)


@pytest.mark.parametrize("n_splits", [1, 3])
def test_models_on_different_splits_are_called_by_their_keys_and_told_to_share_them(n_splits):
    splitters = {name: ms.ShuffleSplit(n_splits, test_size=0.4, random_state=seed) for seed, name in enumerate("ab")}
    models = {name: from_cross_validate(validated(cv=cv), X, Y) for name, cv in splitters.items()}
    for compare in (mcroc.compare_models, mcroc.compare):
        with pytest.raises(InputError, match=r"'a' has \d+ rows and 'b' has .* fit both on the same ones") as caught:
            compare(models)
        assert ("cut both" in str(caught.value)) == (n_splits == 1)
