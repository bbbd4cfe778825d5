import numpy as np
import pandas as pd
import polars as pl
import pytest

import mcroc
from mcroc import InputError, McrocWarning

Y = [0, 0, 0, 0, 1, 1, 1, 1]
S = [0.1, 0.2, 0.4, 0.6, 0.3, 0.5, 0.8, 0.9]
LEVELS = ["low", "mid", "high"]
Y3 = np.repeat(LEVELS, 3).tolist()
P3 = (
    np.array([[14, 4, 2], [10, 6, 4], [6, 9, 5], [4, 12, 4], [7, 8, 5], [2, 7, 11], [2, 4, 14], [3, 5, 12], [5, 7, 8]])
    / 20
)


class Tensor:
    """Offers nothing but the array protocol, and an `index` that is not a pandas one."""

    def __init__(self, values):
        self.values = values

    def index(self):
        raise AssertionError

    def __array__(self, dtype=None, copy=None):
        if self.values is None:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad.")
        return np.asarray(self.values, dtype)


@pytest.mark.parametrize(
    "y",
    [
        tuple(Y),
        np.array(Y, np.uint8),
        np.array(Y, np.float32),
        np.array(Y, ">i4"),
        np.array(Y, bool),
        np.array(Y, bool).astype(object),
        np.array(Y)[:, None],
        np.array(Y) * 2 - 1,
        np.array(Y).astype(str),
        np.array(Y).astype("S"),
        np.array(Y).astype(np.dtypes.StringDType()),
        [0, 0.0, "0", -0.0, 1, 1.0, "1", "1.0"],
        np.array([0.0, -0.0, 0, 0, 1, 1, 1, 1]),
        pd.Series(Y, dtype="Int64"),
        pd.Series(Y, dtype="boolean"),
        pd.Series(Y, dtype="category"),
        pd.Series(["FALSE"] * 4 + ["TRUE"] * 4),
        pd.DataFrame({"y": Y}),
        pl.Series(Y),
        Tensor(Y),
    ],
)
def test_the_storage_of_labels_does_not_change_the_answer(y):
    assert mcroc.auc(y, S) == 13 / 16


@pytest.mark.parametrize(
    "scores",
    [
        *(np.array(S, width) for width in (np.float16, np.float32, np.longdouble, ">f8", object, str)),
        np.array(S)[:, None],
        pd.Series(S, dtype="Float64"),
        pd.DataFrame({"marker": S}),
        pl.Series(S),
        Tensor(S),
        np.array(S) * 1e-60,
        [-np.inf, -1, 0.2, 1.5, -0.5, 0.7, 2, np.inf],
        2**62 + np.array([1, 2, 4, 6, 3, 5, 8, 9]),
        1 + np.array([1, 2, 4, 6, 3, 5, 8, 9]) * np.finfo(np.longdouble).eps,
    ],
)
def test_scores_are_ranked_as_given(scores):
    assert mcroc.auc(Y, scores) == mcroc.roc(Y, scores).auc == 13 / 16


@pytest.mark.parametrize(
    ("y", "scores", "labels"),
    [
        (Y3, pd.DataFrame(P3, columns=LEVELS), None),
        (Y3, pd.DataFrame(P3, columns=LEVELS), sorted(LEVELS)),
        (Y3, pd.DataFrame(P3, columns=LEVELS).astype("Float64"), None),
        (Y3, pd.DataFrame(P3, columns=[f".pred_{name}" for name in LEVELS]), sorted(LEVELS)),
        (Y3, pd.DataFrame(P3, columns=["x", "y", "z"]), LEVELS),
        (pl.Series(Y3, dtype=pl.Categorical), pl.DataFrame(P3, schema=LEVELS), None),
        (Y3, P3, LEVELS),
        (Y3, P3[:, [2, 0, 1]], None),
        (pl.Series(Y3), pl.DataFrame(P3[:, [2, 0, 1]]), None),
        (np.repeat([1, 2, 10], 3), pd.DataFrame(P3), None),
        (np.repeat([3.0, 1.0, 2.0], 3), pd.DataFrame(P3, columns=["3", "1", "2"]), None),
        (np.repeat([2, 0, 1], 3), pd.DataFrame(P3, columns=[2, 0, 1]), None),
    ],
)
def test_columns_bind_by_name_then_by_labels_then_in_sorted_order(y, scores, labels):
    for strategy in ("hand_till", "ova"):
        assert mcroc.auc(y, scores, strategy, labels=labels) == pytest.approx(11 / 12, abs=1e-15)


def test_true_and_one_are_the_same_class():
    scores = pd.DataFrame({1: S, 0: 1 - np.array(S)})
    assert mcroc.auc(np.array(Y, bool), scores) == mcroc.auc(np.array(Y, bool), S, pos_label=1) == 13 / 16


def test_labels_that_differ_by_case_stay_apart():
    assert mcroc.auc(["hid"] * 4 + ["hId"] * 4, S, pos_label="hId") == 13 / 16


def test_a_score_is_never_flipped():
    assert mcroc.auc(Y, [0.9, 0.7, 0.6, 0.3, 0.5, 0.4, 0.2, 0.1]) == 1 / 8
    assert mcroc.auc(Y, S, pos_label=0) == 3 / 16


def test_pos_label_with_a_column_a_class_is_that_class_against_the_rest():
    assert mcroc.auc(Y3, P3, labels=LEVELS, pos_label="mid") == mcroc.auc(np.array(Y3) == "mid", P3[:, 1])


def test_predicted_labels_become_one_column_a_class():
    predicted = ["low", "low", "mid", "mid", "mid", "mid", "high", "high", "low"]
    one_hot = pd.get_dummies(predicted, dtype=float)
    assert mcroc.auc(Y3, predicted, score_kind="label") == mcroc.auc(Y3, one_hot) == pytest.approx(5 / 6)


def test_a_named_class_with_no_rows_is_left_out_and_that_is_said():
    scores = pd.DataFrame(P3, columns=LEVELS)
    scores.insert(1, "none", 0.1)
    with pytest.warns(McrocWarning, match="'none' has a score column but no rows") as caught:
        result = mcroc.evaluate(Y3, scores)
    assert result.value == pytest.approx(11 / 12)
    assert "'none'" in result.notes[0]
    assert caught[0].filename == __file__


def test_rows_of_no_weight_take_no_part():
    assert mcroc.auc([*Y, 0], [*S, 5.0], sample_weight=[3] * 8 + [0]) == 13 / 16


def test_inputs_are_not_changed_and_results_do_not_follow_them():
    y, scores = np.repeat([2, 0, 1], 3).astype(np.int16), P3.copy()
    result = mcroc.evaluate(y, scores, labels=[2, 0, 1])
    assert y.tolist() == [2, 2, 2, 0, 0, 0, 1, 1, 1]
    np.testing.assert_array_equal(scores, P3)
    scores[:] = 0
    assert result.mean_curve().auc == pytest.approx(11 / 12)


@pytest.mark.parametrize(
    ("y", "scores", "options", "message"),
    [
        (["genuine"] * 4 + ["fraud"] * 4, S, {}, "'fraud', 'genuine'.*pos_label="),
        (np.array(Y) + 1, S, {}, "pos_label="),
        (Y, S, {"pos_label": "yes"}, "'yes' is not a class"),
        ([0, 0, 0, None, 1, 1, 1, 1], S, {}, r"label is missing in y_true, row 3 \(from 0\)"),
        (["a", "a", "a", np.nan, "b", "b", "b", "b"], S, {}, "missing in y_true, row 3"),
        (np.array([0, 0, 0, np.nan, 1, 1, 1, 1]), S, {}, "missing in y_true, row 3"),
        (pd.Series([0, 0, 0, None, 1, 1, 1, 1], dtype="Int64"), S, {}, "missing in y_true, row 3"),
        (pd.Series([*"aaa", None, *"bbbb"], dtype="string"), S, {}, "missing in y_true, row 3"),
        (pd.Series([*"aaa", None, *"bbbb"], dtype="category"), S, {}, "missing in y_true, row 3"),
        (pl.Series([*"aaa", None, *"bbbb"]), S, {}, "missing in y_true, row 3"),
        (Y, [*S[:4], np.nan, *S[5:]], {}, r"y_score is NaN or missing in row 4 \(from 0\)"),
        (Y, pd.Series([*S[:4], pd.NA, *S[5:]]), {}, "missing in row 4"),
        (Y, np.ma.masked_equal(S, 0.3), {}, "missing in row 4"),
        (Y, [*S[:4], "high", *S[5:]], {}, "row 4 .* is 'high'"),
        (Y, np.array(S, complex), {}, "real numbers"),
        (Y, Tensor(None), {}, "detach"),
        (Y, S[1:], {}, "7 rows but y_true has 8"),
        (Y, np.zeros((8, 2, 2)), {}, r"shape \(8, 2, 2\)"),
        ([], [], {}, "no rows"),
        (1, 0.5, {}, "one entry a row"),
        (np.eye(2)[Y], S, {}, "argmax"),
        ([0] * 8, S, {}, "class 1 has no rows"),
        (np.arange(20_000) / 7, np.zeros(20_000), {}, "more than 10,000 distinct values"),
        (Y, S, {"sample_weight": [1, 1, 1, 1, -2, 1, 1, 1]}, r"negative in row 4 \(from 0\); weights"),
        (Y, S, {"sample_weight": [1, 1, 1, 1, np.inf, 1, 1, 1]}, "infinite in row 4"),
        (Y, S, {"sample_weight": Y}, "Class '0' has no weight"),
        (Y, S, {"sample_weight": [1, 2]}, "sample_weight has 2 rows"),
        (Y, S, {"groups": [1, None, *"abcdef"]}, "missing in groups, row 1"),
        (Y, S, {"repeats": [0, 1] * 4}, "repeats needs ids="),
        (Y, S, {"ids": [0, 1, 2, 3] * 2}, "shares its id with a row of another class"),
        (Y, S, {"folds": [0, 1] * 4, "aggregate": "pool"}, "Did you mean 'pooled'"),
        (pd.Series(Y), pd.Series(S, index=[4, 0, 6, 2, 7, 1, 3, 5]), {}, "indexes differ.*labels and scores"),
        (pd.Series(Y), S, {"sample_weight": pd.Series(S)[::-1]}, "indexes differ between y_true and sample_weight"),
        (Y3, P3[:, 0], {}, "one column but y_true has 3 classes"),
        (Y3, P3[:, :2], {}, "2 columns but y_true has 3 classes"),
        (Y3, P3, {"labels": ["low", "mid", "top"]}, "holds class 'high'"),
        (Y3, P3, {"labels": ["low", "low", "high"]}, "'low' is named more than once"),
        (Y3, pd.DataFrame(P3, columns=["low", "mid", "top"]), {"labels": LEVELS}, "no column named after class 'high'"),
        (Y3, pd.DataFrame(P3, columns=["x", "y", "z"]), {}, "no column named after"),
        (np.repeat(["1", "2", "10"], 3), P3, {}, "numbers held as text.*labels="),
        (pd.Categorical(Y3, LEVELS), P3, {}, "categorical.*labels="),
        (pl.Series(Y3, dtype=pl.Enum(LEVELS)), P3, {}, "categorical.*labels="),
        (Y3, ["top"] * 9, {"score_kind": "label"}, "predicts class 'top'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(y, scores, options, message):
    with pytest.raises(InputError, match=message):
        mcroc.auc(y, scores, **options)
