"""The measures beside the areas: against scikit-learn, and against their definitions, on tied and weighted data."""

from functools import partial
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import logit
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

import mcroc
from mcroc import InputError
from mcroc.inference.draws import bootstrap_counts
from tests import definitions
from tests.fixtures import noisy_sample

OF_LABELS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "macro_f1": partial(metrics.f1_score, average="macro"),
}


def tied(n_classes, n_rows=40, seed=0):
    rng, y = np.random.default_rng(seed), np.arange(n_rows) % (n_classes + 1) % n_classes
    votes = rng.multinomial(5, [1 / n_classes] * n_classes, size=n_rows) + np.eye(n_classes)[y]
    return y, votes / 6, rng.lognormal(size=n_rows)


@pytest.mark.parametrize("name", OF_LABELS)
@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_tied_row_is_shared_among_its_top_classes(name, n_classes):
    y, scores, weights = tied(n_classes)
    rows, tops = np.nonzero(scores == scores.max(axis=1, keepdims=True))
    expected = OF_LABELS[name](y[rows], tops, sample_weight=(weights / np.bincount(rows))[rows])
    result = mcroc.evaluate(y, scores[:, 1] if n_classes == 2 else scores, name, sample_weight=weights)
    assert result.value == pytest.approx(expected)
    assert f"tied in {(np.bincount(rows) > 1).sum()} of 40 rows" in result.notes[0]
    labels = scores.argmax(axis=1)
    hard = mcroc.evaluate(y, labels, name, score_kind="label", sample_weight=weights)
    assert (hard.value, hard.notes) == (pytest.approx(OF_LABELS[name](y, labels, sample_weight=weights)), ())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", OF_LABELS)
def test_classes_that_are_never_true_or_never_predicted(name):
    y, labels = np.array([0, 0, 0, 1, 1, 2, 2, 2]), np.array([0, 0, 3, 0, 2, 2, 2, 3])
    expected = pytest.approx(OF_LABELS[name](y, labels))
    assert mcroc.auc(y, np.eye(5)[labels], name, labels=range(5)) == expected
    assert mcroc.auc(y, labels, name, labels=range(5), score_kind="label") == expected


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", OF_LABELS)
def test_a_fold_has_the_value_of_its_own_classes(name):
    y, scores = noisy_sample(0)
    folds = np.where(y == 0, 0, np.arange(len(y)) % 4)
    each = [OF_LABELS[name](y[folds == fold], scores[folds == fold].argmax(axis=1)) for fold in range(4)]
    result = mcroc.evaluate(y, scores, name, folds=folds)
    assert result.by_fold["value"].tolist() == pytest.approx(each)
    assert (result.value, bool(result.notes)) == (pytest.approx(np.mean(each)), name != "accuracy")


def test_small_folds_hide_no_variance():
    y = np.arange(60) % 2
    labels = np.where(np.arange(60) % 7 == 0, 1 - y, y)
    error = partial(mcroc.interval, y, labels, score_kind="label")
    for name, folds in (("accuracy", np.arange(60)), ("balanced_accuracy", np.arange(60) // 2)):
        assert error(name, folds=folds).standard_error == pytest.approx(2**0.5 * error(name).standard_error)
    with pytest.raises(InputError, match="No fold holds every class"):
        error("balanced_accuracy", folds=np.arange(60))


def test_one_column_is_cut_at_its_natural_threshold_and_says_so():
    y, scores = noisy_sample(0, 2)
    p, expected = scores[:, 1], metrics.accuracy_score(y, scores.argmax(axis=1))
    for given, kind, cut in ((p, None, "0.5"), (logit(p), "logit", "0"), (3 * logit(p), "margin", "0")):
        result = mcroc.evaluate(y, given, "accuracy", score_kind=kind)
        assert result.value == pytest.approx(expected)
        assert f"above {cut} predicts the positive class" in result.provenance.ties
        assert bool(result.notes) == (kind == "margin")
    assert mcroc.auc(y, 5 * np.log(scores) + 1, "accuracy") == pytest.approx(expected)  # logits or margins alike
    never_positive = mcroc.evaluate(y, np.column_stack([p, -p]), "accuracy", pos_label=1)
    assert (never_positive.value, never_positive.notes) == (pytest.approx(np.mean(y == 0)), ())


def test_a_marker_needs_a_threshold_in_its_own_units():
    y, marker = np.array([0, 0, 0, 1, 1, 1, 1]), np.array([1, 2, 4, 3, 4, 5, 6])
    for given, keywords in (
        (marker, {}),
        (marker - 3.5, {}),
        (marker, {"score_kind": "margin"}),
        (-marker, {"score_kind": "margin"}),
        (marker / 10, {"direction": "lower"}),
        (marker - 3.5, {"score_kind": "margin", "direction": "higher"}),
    ):
        with pytest.raises(InputError, match="no natural threshold"):
            mcroc.auc(y, given, "accuracy", **keywords)
    result = mcroc.evaluate(y, marker, mcroc.Accuracy(threshold=3))
    assert (result.value, result.chance) == pytest.approx((6 / 7, 4 / 7))
    assert mcroc.auc(y, 10 - marker, mcroc.Accuracy(threshold=7), direction="lower") == pytest.approx(6 / 7)
    assert "one side of the threshold" in mcroc.evaluate(y, marker / 10, mcroc.Accuracy(threshold=3)).notes[0]
    both = np.column_stack([marker / 10, 1 - marker / 10])
    assert mcroc.auc(y, both, mcroc.Accuracy(threshold=0.3), labels=[1, 0]) == pytest.approx(6 / 7)
    with pytest.raises(InputError, match="for two classes, not 3"):
        mcroc.auc(*noisy_sample(0, 3), mcroc.MacroF1(threshold=0.3))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_brier_and_average_precision_are_scikit_learns(n_classes):
    y, scores, weights = tied(n_classes)
    theirs, ours = scores[:, 1] if n_classes == 2 else scores, partial(mcroc.auc, y, scores, sample_weight=weights)
    by_class = [metrics.brier_score_loss(y == k, scores[:, k], sample_weight=weights) for k in range(n_classes)]
    assert ours("brier") == pytest.approx(by_class[1] if n_classes == 2 else sum(by_class))
    for average, given in product(("macro", "weighted", "micro"), (weights, None)):
        expected = metrics.average_precision_score(y, theirs, average=average, sample_weight=given)
        assert ours(mcroc.AveragePrecision(average), sample_weight=given) == pytest.approx(expected)
    columns = range(n_classes) if n_classes > 2 else [1]
    precisions = [
        [np.average(y[s >= cut] == k, weights=weights[s >= cut]) for cut in s[y == k]]
        for k, s in zip(columns, scores.T[columns], strict=True)
    ]
    means = [np.average(own, weights=weights[y == k]) for k, own in zip(columns, precisions, strict=True)]
    parts = mcroc.evaluate(y, scores, "average_precision", sample_weight=weights).parts
    assert parts["value"].tolist() == pytest.approx(means)


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_pdi_is_the_mean_credit_of_tuples(n_classes):
    y, scores, weights = tied(n_classes, 20)
    tuples = np.array(list(product(*(np.flatnonzero(y == k) for k in range(n_classes)))))
    is_top = scores[tuples] == scores[tuples].max(axis=1, keepdims=True)  # by tuple, row and column
    credits = (np.diagonal(is_top, axis1=1, axis2=2) / is_top.sum(axis=1)).mean(axis=1)
    expected = np.average(credits, weights=weights[tuples].prod(axis=1))
    assert mcroc.auc(y, scores, "pdi", sample_weight=weights) == pytest.approx(expected)


def best_mixture(points, at):
    """The greatest height at `at`, on the straight lines between a curve's neighbouring points."""
    lines = pairwise(points)
    return [b[1] + (a[1] - b[1]) * (b[0] - at) / (b[0] - a[0] or 1) for a, b in lines if a[0] <= at <= b[0]]


@pytest.mark.parametrize("rate", [0.1, 0.37, 0.9])
@pytest.mark.parametrize("is_tied", [False, True])
def test_a_fixed_rate_is_read_from_the_curve(rate, is_tied):
    y, scores, weights = tied(3) if is_tied else (np.arange(60) % 3, noisy_sample(0, n_rows=60)[1], None)
    curves = [metrics.roc_curve(y == k, scores[:, k], sample_weight=weights)[:2] for k in range(3)]
    tprs = [max(best_mixture(np.column_stack([x, h]).round(12), rate)) for x, h in curves]
    fprs = [min(best_mixture(np.column_stack([h, x]).round(12), rate)) for x, h in curves]
    ours = partial(mcroc.auc, y, scores, sample_weight=weights)
    assert ours(mcroc.TprAtFpr(rate)) == pytest.approx(np.mean(tprs))
    assert ours(mcroc.FprAtTpr(rate)) == pytest.approx(np.mean(fprs))
    theirs = mcroc.sensitivity_at(y, scores, specificity=1 - rate, sample_weight=weights, n_resamples=10)
    assert ours(mcroc.TprAtFpr(1 - (1 - rate), "hand_till")) == pytest.approx(theirs.estimate)


def test_the_error_of_a_fixed_rate_allows_for_its_threshold():
    from scipy.stats import norm

    y = np.repeat([0, 1], [4000, 20_000])
    scores, z = np.random.default_rng(0).normal(size=len(y)) + 1.5 * y, norm.isf(0.1)
    tpr, slope = norm.sf(z - 1.5), norm.pdf(z - 1.5) / norm.pdf(z)
    expected = np.sqrt(tpr * (1 - tpr) / 20_000 + slope**2 * 0.09 / 4000)
    assert mcroc.interval(y, scores, "tpr_at_fpr").standard_error == pytest.approx(expected, rel=0.15)
    assert mcroc.interval(1 - y, -scores, mcroc.FprAtTpr(0.9)).standard_error == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize("strategy", [mcroc.TprAtFpr(0.3), mcroc.FprAtTpr(0.6)])
def test_within_a_long_tie_the_influence_of_a_fixed_rate_is_its_derivative(strategy):
    y, ratings = np.repeat([0, 1, 0, 1, 0, 1], [3, 30, 70, 65, 47, 5]), np.repeat([3, 2, 1], [33, 135, 52])
    weights = np.random.default_rng(0).uniform(1, 2, len(y))
    slopes = definitions.influence(lambda w: mcroc.auc(y, ratings, strategy, sample_weight=w), weights)
    assert mcroc.evaluate(y, ratings, strategy, sample_weight=weights).measured.influence == pytest.approx(
        slopes, abs=1e-7
    )


@pytest.mark.parametrize("strategy", ["macro_f1", "tpr_at_fpr", mcroc.AveragePrecision("weighted")])
def test_a_resample_has_the_value_of_its_rows(strategy):
    y, scores, weights = tied(3, 80)
    counts = bootstrap_counts(np.array([0, 80]), 0, 0, 4)
    found = mcroc.evaluate(y, scores, strategy, sample_weight=weights).measured.recount(np.arange(80))(counts)
    assert found == pytest.approx([mcroc.auc(y, scores, strategy, sample_weight=weights * one) for one in counts.T])


def test_a_rate_near_zero_keeps_a_narrow_interval():
    y = np.repeat([0, 1, 0, 1, 0, 1], [1, 270, 3, 20, 400, 10])
    result = mcroc.interval(y, -np.arange(len(y)), mcroc.FprAtTpr(0.9), sample_weight=[0.01] + [1] * (len(y) - 1))
    assert result.estimate < 1e-4 < 4 / 404 < result.high < 0.05


def test_a_threshold_in_a_thin_tail_gets_a_note():
    y, scores = np.arange(80) % 2, np.arange(80)
    assert "Fewer than 3 rows" in mcroc.interval(y, scores, "fpr_at_tpr").notes[0]
    assert mcroc.interval(y, scores, mcroc.FprAtTpr(0.9)).notes == ()


def test_the_interval_reaches_a_cliff_beside_the_threshold():
    y = np.repeat([1, 0, 1], [77, 80, 3])  # a few more such positives, and the FPR would be 1
    result = mcroc.interval(y, -np.arange(160), "fpr_at_tpr")
    assert (result.estimate, result.high) == (0, 1)


@pytest.mark.parametrize(("n", "is_bounded"), [(20, False), (71, False), (72, True)])
def test_a_tail_that_the_sample_may_lack_leaves_the_interval_open(n, is_bounded):
    y = np.repeat([0, 1], [200, n])  # 0.95^n is the chance of no row beyond the threshold
    assert (mcroc.interval(y, np.arange(len(y)), "fpr_at_tpr").high < 1) == is_bounded
    assert (mcroc.interval(1 - y, -np.arange(len(y)), mcroc.TprAtFpr(0.05)).low > 0) == is_bounded


def test_the_slope_at_the_end_of_a_curve_is_that_of_its_gaps():
    y = np.tile([1] + [0] * 10, 20)  # each positive is 1/20 of the FPR from the next
    influence = mcroc.evaluate(y, -np.arange(len(y)), "fpr_at_tpr").measured.influence
    assert np.ptp(influence[y == 1]) == pytest.approx(1 / 20)


def test_one_row_across_a_cliff_does_not_make_models_differ():
    y, (good, worse) = np.repeat([1, 0], [40, 200]), np.tile(-np.arange(240.0), (2, 1))
    good[:2] -= 1000
    worse[:3] -= 1000  # the third lowest positive sets the threshold
    worse[[0, 3]] = worse[[3, 0]]
    one, other = (mcroc.compare(y, *pair, "fpr_at_tpr") for pair in ((good, worse), (worse, good)))
    assert one.difference == -1
    assert one.df == other.df < 3
    assert one.p_value > 0.05


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("seed", range(10))
def test_average_precision_of_plain_arrays_is_that_of_checked_ones(seed, dtype):
    rng = np.random.default_rng(seed)
    y, levels = np.r_[0, 1, rng.integers(2, size=20)], rng.integers(5, size=22)
    scores = np.array([-np.inf, -1, 0, 0.5, np.inf], dtype)[levels]
    plain = mcroc.auc(y, scores, "average_precision")
    assert plain == mcroc.auc(list(y), scores, "average_precision")
    assert plain == pytest.approx(metrics.average_precision_score(y, levels))


def test_infinite_scores_are_ranked():
    y, scores = [1, 0, 1, 0, 1, 0], np.array([np.inf, np.inf, 1, 0, -np.inf, -np.inf])
    assert mcroc.auc(y, scores, "average_precision") == pytest.approx((1 / 2 + 2 / 3 + 1 / 2) / 3)


def test_chance_levels_with_unequal_classes():
    y, scores, _ = tied(3)
    names = [*OF_LABELS, "brier", "average_precision", "pdi", "tpr_at_fpr", "fpr_at_tpr"]
    chances = [mcroc.evaluate(y, scores, name).chance for name in names]
    assert chances == pytest.approx([1 / 2, 1 / 3, 1 / 3, 5 / 8, 1 / 3, 1 / 3, 0.1, 0.95])


def test_scorers_are_scikit_learns():
    X, y = load_iris(return_X_y=True)
    for ours, theirs in (("accuracy", "accuracy"), ("macro_f1", "f1_macro"), ("brier", "neg_brier_score")):
        # Before its release 1.7, scikit-learn's Brier score is for two classes.
        score = partial(cross_val_score, GaussianNB(), X[:, :2], y == 1 if ours == "brier" else y)
        assert score(scoring=mcroc.scorer(ours)) == pytest.approx(score(scoring=theirs))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: mcroc.TprAtFpr(10), "fpr must be a number between 0 and 1"),
        (lambda: mcroc.FprAtTpr("high"), "tpr must be a number"),
        (lambda: mcroc.TprAtFpr(strategy="vus"), "has no curves"),
        (lambda: mcroc.AveragePrecision("samples"), "average"),
        (lambda: mcroc.Accuracy(threshold="0.5"), "threshold must be a number"),
    ],
)
def test_bad_options_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
