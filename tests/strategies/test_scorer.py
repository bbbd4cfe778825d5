import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

import mcroc

X, CODES = load_iris(return_X_y=True)
X = X[:, :2]
Y = np.array(["10", "2", "1"])[CODES]  # text order is not numeric order


@pytest.mark.parametrize(
    ("strategy", "theirs"),
    [("hand_till", "roc_auc_ovo"), ("pairwise", "roc_auc_ovo_weighted"), ("ova", "roc_auc_ovr")],
)
def test_it_agrees_with_scikit_learns_scorers(strategy, theirs):
    ours = cross_val_score(GaussianNB(), X[20:], Y[20:], scoring=mcroc.scorer(strategy))
    assert ours == pytest.approx(cross_val_score(GaussianNB(), X[20:], Y[20:], scoring=theirs))


@pytest.mark.parametrize("strategy", [*sorted(set(mcroc.strategy_names()) - {"partial"}), mcroc.Partial(fpr=(0, 0.5))])
def test_a_grid_search_finds_the_better_setting(strategy):
    grid = {"var_smoothing": [1e30, 1e-9]}
    search = GridSearchCV(GaussianNB(), grid, scoring=mcroc.scorer(strategy), cv=2, error_score="raise").fit(X, Y)
    assert search.best_params_ == {"var_smoothing": 1e-9}


def test_a_single_margin_and_hard_labels():
    ours = cross_val_score(SVC(), X[50:], Y[50:], scoring=mcroc.scorer())
    assert ours == pytest.approx(cross_val_score(SVC(), X[50:], Y[50:], scoring="roc_auc"))
    model = OutputCodeClassifier(GaussianNB(), code_size=5, random_state=0).fit(X[50:], Y[50:])
    assert mcroc.scorer()(model, X[50:], Y[50:]) == pytest.approx(
        balanced_accuracy_score(Y[50:], model.predict(X[50:]))
    )


def test_one_vs_one_margins_are_not_taken_for_classes():
    with pytest.raises(mcroc.InputError, match="a column a pair"):
        mcroc.scorer()(SVC(decision_function_shape="ovo").fit(X, Y), X, Y)
