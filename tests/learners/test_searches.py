import json

import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import mcroc
from mcroc.learners.searches import search_outcome

X, Y = load_iris(return_X_y=True)


def search(sizes=(70, 5), **options):
    return GridSearchCV(KNeighborsClassifier(), {"n_neighbors": sizes}, cv=2, **options)


@pytest.mark.parametrize(
    ("options", "criterion", "column"),
    [
        ({}, "score", "score"),
        ({"scoring": "roc_auc_ovo"}, "roc_auc_ovo", "score"),
        ({"scoring": ["f1_macro", "accuracy"], "refit": "accuracy"}, "accuracy", "accuracy"),
        ({"scoring": mcroc.scorer("vus")}, "score", "score"),
    ],
)
def test_the_outcome_is_that_of_the_search(options, criterion, column):
    model = make_pipeline(search(**options)).fit(X, Y)
    values = dict(zip(["n_neighbors=70", "n_neighbors=5"], model[-1].cv_results_[f"mean_test_{column}"], strict=True))
    expected = {"chosen": "n_neighbors=5", "criterion": criterion, "aggregate": "fold_mean", "values": values}
    assert search_outcome(model) == expected


@pytest.mark.filterwarnings("ignore")
def test_a_failed_candidate_has_no_value_and_another_model_no_outcome():
    outcome = search_outcome(search([-1, 5]).fit(X, Y))
    assert json.loads(json.dumps(outcome, allow_nan=False))["values"]["n_neighbors=-1"] is None
    assert search_outcome(KNeighborsClassifier().fit(X, Y)) == {}
