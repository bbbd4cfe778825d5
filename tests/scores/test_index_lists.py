import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, RepeatedKFold, TimeSeriesSplit

import mcroc
from mcroc import InputError

Y = np.arange(40) % 2
SCORE = np.random.default_rng(0).normal(Y)
CV = KFold(4, shuffle=True, random_state=0)
PAIRS = list(CV.split(Y))
TESTS = [test for _, test in PAIRS]
FOLD = sum(number * np.isin(np.arange(40), test) for number, test in enumerate(TESTS))


@pytest.mark.parametrize(
    "folds",
    [
        lambda: PAIRS,
        lambda: CV.split(Y),
        lambda: TESTS,
        lambda: np.array(TESTS),
        lambda: pd.Series(TESTS, index=list("abcd")),
        lambda: dict(enumerate(PAIRS)).values(),
        lambda: [test.tolist() for test in TESTS],
        lambda: [(number != FOLD, number == FOLD) for number in range(4)],
        lambda: {"train": [train for train, _ in PAIRS], "test": TESTS},
        lambda: FOLD[:, np.newaxis],
        lambda: iter(FOLD),
    ],
)
def test_index_lists_are_each_rows_fold(folds):
    expected = mcroc.auc(Y, SCORE, folds=FOLD)
    assert mcroc.auc(Y, SCORE, folds=folds()) == expected != mcroc.auc(Y, SCORE)
    assert mcroc.auc(Y, {"a": -SCORE, "b": SCORE}, folds=folds())["b"] == expected


def test_one_generator_serves_two_models():
    found, expected = (mcroc.compare(Y, SCORE, SCORE.round(), folds=folds) for folds in (CV.split(Y), FOLD))
    assert found.p_value == expected.p_value


@pytest.mark.parametrize(
    ("folds", "message"),
    [
        (CV, r"folds is a KFold.*list\(cv.split"),
        (iter(()), "serves once"),
        (list(RepeatedKFold(n_repeats=2).split(Y)), "tested 2 times.*from_cross_validate"),
        (list(TimeSeriesSplit().split(Y)), "row 0 .* tested 0 times"),
        ([test + 1 for test in TESTS], "has row 40, but the rows are 0 to 39"),
        ([test / 2 for test in TESTS], "must be a list of row numbers"),
        ([(np.arange(40), test) for test in TESTS], "both trains and tests"),
    ],
)
def test_lists_that_are_no_folds_are_refused(folds, message):
    with pytest.raises(InputError, match=message):
        mcroc.auc(Y, SCORE, folds=folds)


def test_the_labels_of_a_shuffled_index_do_not_pass_for_positions():
    y = pd.Series(Y)
    assert mcroc.auc(y, SCORE, folds=y.groupby(FOLD).groups.values()) == mcroc.auc(Y, SCORE, folds=FOLD)
    y.index = np.random.default_rng(0).permutation(len(Y))
    assert mcroc.auc(y, SCORE, folds=PAIRS) == mcroc.auc(Y, SCORE, folds=FOLD)
    for folds in (y.groupby(FOLD).groups.values(), [(y.index[train], y.index[test]) for train, test in PAIRS]):
        with pytest.raises(InputError, match="index are not its positions"):
            mcroc.auc(y, SCORE, folds=folds)
