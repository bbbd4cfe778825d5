"""Which column is the truth, which are scores, and which class each one scores."""

import numpy as np
import pandas as pd
import pytest

from mcroc.errors import InputError
from mcroc.io.datasets import read_dataset
from mcroc.io.prediction_files import read_predictions
from mcroc.labels import MAX_CLASSES
from tests.io.samples import (
    BINARY,
    CLASSES,
    LABELS,
    MARKER,
    PREDICTED,
    SCORES,
    assert_three_classes,
    auc,
    hand_till,
    labels_of,
    read_all,
    read_one,
    save,
    three_classes,
)

WORDS = ["genuine"] * 4 + ["fraud"] * 4
CALLED = [int(score > 0.45) for score in MARKER]


def named(classes, headers, scores=SCORES):
    return {"label": np.repeat(classes, 3), **dict(zip(headers, scores.T, strict=True))}


@pytest.mark.parametrize(
    "pattern", ["{}", "prob_{}", "p_{}", "prob.{}", ".pred_{}", "P({})", "{}_score", "logit {}", "rf_{}"]
)
def test_columns_bind_by_name_not_position(tmp_path, pattern):
    one = read_one(tmp_path, three_classes(pattern))
    assert_three_classes(one)
    assert hand_till(one) == pytest.approx(11 / 12)
    assert one.kind == "probability"  # rows that sum to 1 are no logits, whatever their header


@pytest.mark.parametrize(
    ("classes", "headers"),
    [
        (["2", "10", "1"], ["X2", "X10", "X1"]),
        (["-1", "0", "1"], ["X.1", "X0", "X1"]),
        (["1", "2", "3"], ["p_1.0", "p_2.0", "p_3.0"]),
        (["big cat", "wild-dog", "3rd kind"], ["big.cat", "wild.dog", "X3rd.kind"]),
        (["big cat", "wild-dog", "cat"], ["prob_big_cat", "prob_wild_dog", "prob_cat"]),
        (["hid", "hId", "HID"], ["p_hid", "p_hId", "p_HID"]),
        (["NA", "None", "null"], ["NA.", "None", "null"]),
        (["猫", "собака", "$x_1$"], ["prob_猫", "prob_собака", "prob_$x_1$"]),
        (["Y", "W", "id"], ["Y", "W", "id"]),
        (["01", "1", "1.10"], ["01", "1", "1.10"]),
    ],
)
def test_awkward_class_names(tmp_path, classes, headers):
    assert_three_classes(read_one(tmp_path, named(classes, headers), label="label"), classes)


@pytest.mark.parametrize("pattern", ["{}", "prob_{}"])
def test_a_class_without_rows_keeps_its_column(tmp_path, pattern):
    one = read_one(tmp_path, three_classes(pattern, age=range(9)).query("label != 'mid'"))
    assert one.classes == CLASSES
    assert one.truth.tolist() == [0, 0, 0, 2, 2, 2]


def test_other_columns_with_the_prefix_are_no_classes(tmp_path):
    frame = three_classes("p_{}", p_max=SCORES.max(axis=1), p_site=0.3)
    assert read_one(tmp_path, frame).classes == CLASSES


def test_one_hot_labels_are_not_scores(tmp_path):
    frame = three_classes("prob_{}", **{f"is_{name}": np.equal(LABELS, name) * 1 for name in CLASSES})
    assert_three_classes(read_one(tmp_path, frame))


def test_one_hot_labels_under_bare_names_are_no_perfect_model(tmp_path):
    marks = {name: np.equal(LABELS, name) * 1 for name in CLASSES}
    assert hand_till(read_one(tmp_path, {"label": LABELS, "pred": PREDICTED, **marks})) == pytest.approx(5 / 6)
    assert hand_till(read_one(tmp_path, {"label": LABELS, **marks})) == 1


@pytest.mark.parametrize("outcome", ["stage", "method", "case", "weight"])
def test_an_outcome_may_be_named_like_a_bookkeeping_column(tmp_path, outcome):
    assert_three_classes(read_one(tmp_path, three_classes(".pred_{}", outcome)))


def test_columns_counted_from_one_do_not_name_class_one(tmp_path):
    columns = {"y": BINARY, "p1": np.subtract(1, MARKER), "p2": MARKER}
    with pytest.raises(InputError, match="need not mean '1'"):
        read_one(tmp_path, columns, scores=["p1"])
    assert auc(read_one(tmp_path, columns, scores=["p1"], positive=0)) == 13 / 16


@pytest.mark.parametrize("name", ["class_labels", "categories"])
def test_an_npz_may_list_its_classes_under_any_name(tmp_path, name):
    np.savez(tmp_path / "a.npz", y_true=LABELS, y_score=SCORES, **{name: CLASSES})
    assert_three_classes(read_predictions([tmp_path / "a.npz"]).predictions[0])


def test_an_id_for_a_label_is_refused_on_a_huge_file_s_first_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("mcroc.io.tables.formats._HUGE_FILE_BYTES", 0)
    monkeypatch.setattr("mcroc.io.tables.formats._HEAD_CELLS", 4 * MAX_CLASSES)
    rows = np.arange(2 * MAX_CLASSES)
    path = save(tmp_path, {"target": rows, "ill": rows // (len(rows) - 5), "score": 0.25})
    assert read_predictions([path], label="ill", scores=["score"]).predictions[0].truth.sum() == 5
    monkeypatch.setattr("mcroc.io.tables.delimited._BLOCK_CHARACTERS", 1000)
    path.write_text(path.read_text() + "a,row,that,is,never,read\n")
    for read in (lambda: read_predictions([path]), lambda: read_dataset(path, name="d", target="target")):
        with pytest.raises(InputError, match="'target' has more than 10,000 different values"):
            read()


def test_two_models_side_by_side(tmp_path):
    frame = three_classes("rf_{}", **{f"svm_{name}": SCORES[::-1, k] for k, name in enumerate(CLASSES)})
    forest, svm = read_all(tmp_path, frame)
    assert (forest.model, svm.model) == ("rf", "svm")
    np.testing.assert_array_equal(svm.scores, SCORES[::-1])


def test_probabilities_beside_logits_need_a_choice(tmp_path):
    frame = three_classes("prob_{}", **{f"logit_{name}": np.log(SCORES[:, k]) for k, name in enumerate(CLASSES)})
    with pytest.raises(InputError, match=r"--score 'prob_\*', or --score 'logit_\*'"):
        read_one(tmp_path, frame)
    assert_three_classes(read_one(tmp_path, frame, scores=["prob_*"]))


def test_columns_that_do_not_name_the_classes_are_bound_by_the_user(tmp_path):
    frame = named(["<=5", "mid", "high"], ["p0", "p1", "p2"])
    with pytest.raises(InputError, match="--score CLASS=COLUMN"):
        read_one(tmp_path, frame)
    one = read_one(tmp_path, frame, scores=["high=p2", "<=5=p0", "mid=p1"])
    assert_three_classes(one, ("<=5", "mid", "high"))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (named([1, 2, 3], ["p0", "p1", "p2"]), "row 8, column 'label': there is no score column for '3'"),
        (named(["a", "b", "B"], ["a", "b", "c"]), "no score column for 'B'"),
        (named(CLASSES, [f"distance_{name}" for name in CLASSES], SCORES * 7), r"--score 'distance_\*'"),
        ({"y": np.add(BINARY, 1), "p0": np.subtract(1, MARKER), "p1": MARKER}, "--score CLASS=COLUMN"),
        ({"y": np.add(BINARY, 1), "p1": MARKER}, "with --positive"),
        ({"y": WORDS, "score": MARKER}, "--positive. The classes are 'fraud', 'genuine'"),
        ({"y": WORDS, "p_not_fraud": MARKER}, "with --positive"),
        ({"y": BINARY, "a": MARKER, "b": MARKER[::-1]}, "any of 'a', 'b'. Name it with --score"),
        ({"y": BINARY, "pred": CALLED, "age": range(8)}, "any of 'age', 'pred'"),
        ({"y": BINARY, "pred": CALLED, "prob": np.subtract(1, MARKER)}, "may be for the other class"),
        *[
            ({"y": BINARY, header: MARKER}, "need not mean '1'")
            for header in ("prob_negative", "prob_no", "0", "X0", "score_0", "score.0", "prediction_score_0")
        ],
        ({"y": np.multiply(BINARY, 2) - 1, "prob_-1": MARKER}, "need not mean '1'"),
        ({"y": np.add(BINARY, 1), "1": MARKER}, "with --positive"),
        ({"y": BINARY, "0": MARKER, "1": np.square(MARKER)}, "or --score '0' --score '1' for two markers"),
        (named(CLASSES, [f"pred_rank_{name}" for name in CLASSES], (-SCORES).argsort().argsort()), "Choose with"),
        (three_classes(".pred_{}", "stage", grade=LABELS[::-1]), "any of 'stage', 'grade'"),
        ({"y": BINARY, "score_0": MARKER, "score_1": np.square(MARKER)}, "Choose with --score"),
        ({"y": BINARY, "pred": CALLED, "probs": "[0.4, ..., 0.6]"}, "row 2, column 'probs'"),
        ({"y": BINARY, "class": [0, 1] * 4, "prob": MARKER}, "any of 'y', 'class'"),
        ({"truth": BINARY, "class": [0, 1] * 4, "prob": MARKER}, "a row for each class"),
        ({"y": BINARY * 3, "score": np.linspace(0.5, 1, 24)}, "--kind confidence"),
        ({"label": CALLED, "sick": BINARY, "score": MARKER}, "any of 'label', 'sick'"),
        ({"y": [0] * 8, "score": MARKER}, "no rows of class 1"),
        ({"y": LABELS, "score": SCORES[:, 0]}, "can rank two classes, but 'y' has 3.*--order"),
        ({"y": LABELS, "pred": PREDICTED, "confidence": SCORES.max(axis=1)}, "full distribution"),
        ({"y": BINARY, "confidence": MARKER}, "--kind confidence"),
        ({"y": [0, 1, 2] * 2, "forest": [0, 1, 2, 2, 1, 0]}, "--kind label"),
        ({"y": BINARY, "pred": WORDS}, "the prediction 'genuine' is not one of the classes"),
        ({"y": [*WORDS[1:], "Total"], "pred": WORDS}, "looks like a totals row"),
        (three_classes(label="pred"), "no column is plainly the true class"),
        (three_classes(label="answer").assign(answer=PREDICTED), "no column is plainly the true class"),
        (three_classes(label="species", Label=PREDICTED), "any of 'species', 'Label'. Name the column"),
        ({"y": range(MAX_CLASSES + 1), "score": 0.5}, "more than 10,000 different values"),
    ],
)
def test_where_two_readings_are_plausible_it_stops(tmp_path, columns, message):
    with pytest.raises(InputError, match=message):
        read_one(tmp_path, columns)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "pred"}, "a column of predictions"),
        ({"label": "lable"}, "Did you mean 'label'"),
        ({"scores": ["label"], "label": "label"}, "both the label and a score"),
        ({"fold": "label", "label": "label"}, "both the label and --fold"),
        ({"positive": "low"}, "--positive is for two classes"),
        ({"positive": "lo"}, "not a class. Did you mean 'low'"),
        ({"scores": ["low", "mid"]}, "no score column for 'high'"),
        ({"kind": "odds"}, "Unknown --kind"),
    ],
)
def test_options_that_do_not_fit(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        read_one(tmp_path, three_classes(pred=PREDICTED), **options)


@pytest.mark.parametrize(
    ("labels", "header", "options", "positive"),
    [
        (BINARY, "score", {}, "1"),
        (np.array(BINARY, dtype=float), "y_pred", {}, "1"),
        (np.array(BINARY, dtype=bool), "crp", {}, "True"),
        (np.array(BINARY) * 2 - 1, "decision", {}, "1"),
        (BINARY[::-1], "prob_0", {}, "0"),
        (BINARY, "score", {"positive": 1.0}, "1"),
        (BINARY, "0", {"positive": 1}, "1"),
        (BINARY, "score_v1.0", {}, "1"),
        (WORDS, "prob_fraud", {}, "fraud"),
        (WORDS, "score", {"positive": "Fraud"}, "fraud"),
        (["no"] * 4 + ["yes"] * 4, "no_of_visits", {"positive": "yes"}, "yes"),
    ],
)
def test_one_score_for_two_classes(tmp_path, labels, header, options, positive):
    one = read_one(tmp_path, {"y": labels, header: MARKER}, **options)
    assert (one.positive, one.model, auc(one)) == (positive, "file", 13 / 16)


def test_a_score_for_the_other_class_is_never_flipped(tmp_path):
    with pytest.raises(InputError, match="no score is flipped"):
        read_one(tmp_path, {"y": WORDS, "prob_genuine": MARKER}, positive="fraud")


def test_positive_does_not_turn_predictions_of_the_other_class_around(tmp_path):
    for columns in ({"forest": CALLED}, {"pred": CALLED, "prob": MARKER}):
        with pytest.raises(InputError, match="is a prediction of '1'"):
            read_one(tmp_path, {"y": BINARY, **columns}, positive=0)
    columns = {"y": BINARY, "forest": CALLED}
    assert auc(read_one(tmp_path, columns, scores=["forest"], positive=0, kind="label")) == 3 / 4
    assert auc(read_one(tmp_path, columns, positive=0, kind="margin")) == 1 / 4


def test_markers_named_like_numbered_classes_stay_markers(tmp_path):
    columns = {"y": np.add(BINARY, 1), "score1": MARKER, "score2": np.multiply(MARKER, -3)}
    with pytest.raises(InputError, match="--score"):
        read_one(tmp_path, columns)
    first, second = read_all(tmp_path, columns, scores=["score1", "score2"], positive="2")
    assert [(one.model, one.kind, auc(one)) for one in (first, second)] == [
        ("score1", "probability", 13 / 16),
        ("score2", "margin", 3 / 16),
    ]


def test_models_named_like_lettered_classes_stay_models(tmp_path):
    columns = {"y": list("AAAABBBB"), "model_a": MARKER, "model_b": np.square(MARKER)}
    models = read_all(tmp_path, columns, scores=["model_a", "model_b"], positive="B")
    assert {one.model: auc(one) for one in models} == {"model_a": 13 / 16, "model_b": 13 / 16}


def test_covariates_and_constants_do_not_get_in_the_way(tmp_path):
    assert auc(read_one(tmp_path, {"label": BINARY, "sex": [0, 1] * 4, "score": MARKER})) == 13 / 16
    assert read_one(tmp_path, {"mtry": 2, "pred": CALLED, "obs": BINARY}).kind == "label"


def test_one_model_of_a_long_table_may_have_saved_its_confidence(tmp_path):
    good = pd.DataFrame({"model": "a", "y": BINARY * 3, "pred": CALLED * 3, "score": MARKER * 3})
    with pytest.raises(InputError, match="for the model 'b', 'score' is never under a half"):
        read_all(tmp_path, pd.concat([good, good.assign(model="b", score=np.maximum(good.score, 1 - good.score))]))


def test_hard_labels(tmp_path):
    one = read_one(tmp_path, {"pred": PREDICTED, "truth": LABELS})
    assert one.kind == "label"
    assert labels_of(one) == LABELS
    np.testing.assert_array_equal(one.scores, np.equal.outer(PREDICTED, one.classes))


def test_hard_labels_of_several_models(tmp_path):
    models = read_all(tmp_path, {"truth": LABELS, "rf": PREDICTED, "oracle": LABELS}, scores=["rf", "oracle"])
    assert {one.model: hand_till(one) for one in models} == pytest.approx({"rf": 5 / 6, "oracle": 1})


@pytest.mark.parametrize(
    ("predicted", "score"), [("prediction_label", "prediction_score"), ("Label", "Score"), ("pred", "prob")]
)
def test_confidence_in_the_predicted_class_is_not_a_score(tmp_path, predicted, score):
    columns = {
        "bought": ["no", "no", "no", "yes", "yes", "yes"],
        predicted: ["no", "no", "yes", "no", "yes", "yes"],
        score: [0.9, 0.8, 0.6, 0.55, 0.7, 0.85],
    }
    reading = read_predictions([save(tmp_path, columns)], label="bought", positive="yes")
    assert auc(reading.predictions[0]) == pytest.approx(8 / 9)
    assert "1 − p" in "".join(reading.notes)


def test_kind_settles_what_a_confidence_column_is(tmp_path):
    assert auc(read_one(tmp_path, {"y": BINARY, "confidence": MARKER}, kind="probability")) == 13 / 16
    with pytest.raises(InputError, match=r"row 2, column 's': -0\.9 is not a probability"):
        read_one(tmp_path, {"y": BINARY, "s": np.subtract(MARKER, 1)}, kind="probability")


def test_a_thousand_classes(tmp_path):
    scores = np.random.default_rng(0).integers(100, size=(1000, 1000))
    pd.DataFrame(scores).add_prefix("logit_").assign(y=range(1000)).to_parquet(tmp_path / "wide.parquet")
    (one,) = read_predictions([tmp_path / "wide.parquet"]).predictions
    assert labels_of(one) == list(one.classes) == list(map(str, range(1000)))
    np.testing.assert_array_equal(one.scores, scores)


def test_an_ordered_categorical_is_a_score(tmp_path):
    levels = ["none", "very low", "low", "medium", "high"]
    rating = pd.Categorical.from_codes([1, 1, 2, 4, 2, 3, 4, 4], levels, ordered=True)
    pd.DataFrame({"y": BINARY, "rating": rating}).to_parquet(tmp_path / "a.parquet")
    (one,) = read_predictions(tmp_path / "a.parquet", scores=["rating"]).predictions
    assert one.scores.tolist() == rating.codes.tolist()


def test_a_list_beside_the_scores_is_not_taken_for_them(tmp_path):
    boxes = [f"[{k}.5, 2.5]" for k in range(8)]
    assert auc(read_one(tmp_path, {"y": BINARY, "centre": boxes, "score": MARKER})) == 13 / 16
    assert_three_classes(read_one(tmp_path, three_classes(box="[1.5, 2.5, 0.5]")))


@pytest.mark.parametrize("named", ["score", "albumin"])
@pytest.mark.parametrize(
    ("labels", "order", "whom"),
    [("010101", (), "'1', the positive class"), ("abcabc", tuple("abc"), "the later classes")],
)
def test_the_notes_follow_a_lower_that_names_the_column_or_the_model(tmp_path, named, labels, order, whom):
    path = tmp_path / "in.csv"
    pd.DataFrame({"label": list(labels), "model": "albumin", "score": np.arange(6) / 7}).to_csv(path, index=False)
    notes = " ".join(read_predictions(path, lower=named, order=order).notes)
    assert f"For 'albumin', lower scores point to {whom}." in notes
    assert "higher" not in notes
    assert "rise" not in notes
