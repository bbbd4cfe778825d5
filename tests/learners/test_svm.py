import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.model_selection import PredefinedSplit
from sklearn.svm import SVC

from mcroc.learners.folds import stratified_folds
from mcroc.learners.svm import CalibratedSVC


def test_it_is_scikit_learns_calibrated_svc():
    X, y = load_iris(return_X_y=True)
    folds = PredefinedSplit(stratified_folds(y, 5, np.random.default_rng(1)))
    expected = CalibratedClassifierCV(SVC(C=3), cv=folds, ensemble=False).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(CalibratedSVC(C=3, random_state=1).fit(X, y).predict_proba(X), expected)


def test_two_classes_with_one_of_a_single_row():
    X, y = np.r_[np.linspace(0, 1, 9), 5.0][:, None], ["common"] * 9 + ["rare"]
    assert CalibratedSVC(random_state=0).fit(X, y).predict_proba(X)[:, 1].argmax() == 9
