import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from mcroc import InputError
from mcroc.report.methods_study import splitting_words
from mcroc.study.check import check_study
from tests.study.helpers import frame, study

ROWS = np.arange(60)
DATA = frame().assign(fold=ROWS % 3, site=np.array([*"cab"])[ROWS // 20], patient=ROWS % 30)


def config(data=DATA, **table):
    table = {"frame": data, "target": "y", "folds": "fold", "drop": ["site", "patient"]} | table
    return {"datasets": {"d": table}, "models": {"bayes": {"use": GaussianNB, "preprocess": "unscaled"}}, "cv": {}}


def test_each_column_is_a_repeat_that_keeps_its_names_and_is_no_feature(tmp_path):
    _, run = study(tmp_path, config(folds=["fold", "site"], drop="patient"))
    (found,) = run.predictions("d")
    for repeat, folds in enumerate([DATA["fold"], DATA["site"]], start=1):
        cv = PredefinedSplit(folds.factorize()[0])
        expected = cross_val_predict(GaussianNB(), DATA[["x", "z"]], DATA["y"], cv=cv, method="predict_proba")
        assert found.scores[found.repeat == repeat] == pytest.approx(expected)
        assert found.fold[found.repeat == repeat].tolist() == list(map(str, folds))
    words = splitting_words(run.manifest["datasets"]["d"]["splitting"])
    assert words == "3-fold cross-validation repeated twice on the data's own folds"


def test_fold_minus_one_is_never_tested_and_whole_groups_pass(tmp_path):
    outcome, run = study(tmp_path, config(DATA.assign(fold=ROWS % 3 - 1), groups="patient", drop="site"))
    (found,) = run.predictions("d")
    assert (found.case.tolist(), found.fold.tolist()) == (ROWS[ROWS % 3 > 0].tolist(), [0, 1] * 20)
    assert run.manifest["datasets"]["d"]["splitting"]["train_rows"] == [40, 40]
    assert outcome.notes == ["d: The 20 rows of fold -1 are always trained on, and never tested."]


def test_check_tells_of_a_column_of_folds_that_is_a_feature_and_of_repeats_that_do_not_apply():
    assert "Feature 'fold' is named like a column of folds" in repr(check_study(config(folds=[])))
    found = repr(check_study(config() | {"cv": {"repeats": 3}}))
    assert "3 fits" in found
    assert "2 features, 3 classes; 3 folds from 'fold'" in found
    assert "[cv] does not apply to 'd'" in found


@pytest.mark.parametrize(
    ("fold", "table", "message"),
    [
        (ROWS // 20, {"groups": "patient"}, "The group '0' has rows in the folds '0', '1' of column 'fold'"),
        (np.where(ROWS == 7, np.nan, ROWS % 3), {}, "row 8, column 'fold': the fold is missing"),
        (np.where(ROWS < 40, "train", "test"), {}, 'test_where = "fold!=train"'),
        (ROWS % 2 - 1, {}, "fewer than two folds"),
        (ROWS, {}, "60 values in 60 rows, too many"),
        (ROWS / 7, {}, "holds measurements"),
        (ROWS % 4, {"folds": ["fold", "site"]}, "'fold' has 4 folds and 'site' has 3"),
        (ROWS % 3, {"folds": ["fold", "fold"]}, "lists a column twice"),
        (ROWS % 3, {"folds": "y"}, "cannot be the target"),
        (ROWS % 3, {"folds": "fld"}, "Did you mean 'fold'"),
        (ROWS % 3, {"cv": {"repeats": 2}}, "For repeats, list a column for each"),
        (ROWS % 3, {"folds": [], "cv": {"folds": "fold"}}, r"set folds = 'fold' in \[datasets.NAME\]"),
    ],
)
def test_a_column_that_makes_no_sound_splits_is_refused(fold, table, message):
    with pytest.raises(InputError, match=message):
        check_study(config(DATA.assign(fold=fold), **table))
