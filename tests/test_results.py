"""The record of how a result was made."""

import dataclasses
import pickle

import numpy as np
import pytest

import mcroc
from tests.fixtures import noisy_sample
from tests.strategies.test_protocol import BIBLIOGRAPHY

Y, A = noisy_sample(0)
B = (A + noisy_sample(1)[1]) / 2
GROUPS = np.arange(len(Y)) // 2


@pytest.mark.parametrize(
    ("make", "terms", "citations"),
    [
        (lambda: mcroc.evaluate(Y, A, "vus"), "exact", "mossman1999 li2008"),
        (lambda: mcroc.evaluate(Y, A, mcroc.Vus(cost="euclidean")), "exact", "mossman1999 li2008"),
        (lambda: mcroc.evaluate(Y, A, mcroc.Partial(fpr=(0, 0.5))), "", "hand2001 mcclish1989"),
        (lambda: mcroc.interval(Y == 0, A[:, 0], "ecoc"), "delong newcombe student", "delong1988 newcombe2006"),
        (
            lambda: mcroc.interval(Y, A, groups=GROUPS),
            "delong newcombe groups student",
            "hand2001 delong1988 newcombe2006 obuchowski1997",
        ),
        (
            lambda: mcroc.interval(Y, A, mcroc.Vus(method="monte_carlo", n_tuples=999)),
            "monte_carlo delong unseen_errors",
            "mossman1999 li2008 delong1988 wilson1927",
        ),
        (lambda: mcroc.interval(Y, A, "ova", method="bca", groups=GROUPS), "bca_bootstrap groups", "efron1987"),
        (lambda: mcroc.interval(Y, A, "log_loss"), "wald phantom_error", "good1952"),
        (
            lambda: mcroc.compare(Y, A, B, "ova", method="nadeau_bengio", folds=GROUPS % 3),
            "nadeau_bengio student",
            "nadeau2003",
        ),
        (lambda: mcroc.compare_models(Y, {"a": A, "b": B}, "ova"), "delong holm", "delong1988 holm1979"),
        (lambda: mcroc.compare_parts(Y, A, B, "ova", method="bootstrap"), "paired_bootstrap holm", "holm1979"),
        (lambda: mcroc.part_intervals(Y, A, "ova"), "delong newcombe simultaneous", "delong1988 newcombe2006"),
        (
            lambda: mcroc.band(Y, A, "ova", kind="simultaneous"),
            "phantom_bootstrap rank_envelope shared_phantom corner_allowance",
            "myllymaki2017",
        ),
        (lambda: mcroc.band(Y == 0, A[:, 0], averaging="threshold"), "clopper_pearson", "clopper1934"),
    ],
)
def test_a_result_records_its_methods_and_whom_to_cite(make, terms, citations):
    result = make()
    record = result.provenance
    assert (list(record.terms), list(record.citations)) == (terms.split(), citations.split())
    assert set(record.citations) <= BIBLIOGRAPHY
    assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.provenance = None


def test_the_definition_and_the_tie_rule_are_those_of_what_was_measured():
    volume, area = (mcroc.evaluate(y, scores, "vus").provenance for y, scores in ((Y, A), (Y == 0, A[:, 0])))
    assert ("log cost" in volume.definition, "1/m" in volume.ties) == (True, True)
    assert (area.quantity.key, area.definition, area.ties) == (
        "auc",
        "",
        "a tie between a positive and a negative case counts as one half",
    )


def test_sentences_are_made_from_the_record():
    result = mcroc.interval(Y, A, "vus", sample_weight=GROUPS + 1, folds=GROUPS % 2, confidence_level=0.9)
    assert (result.provenance.design, result.provenance.terms["cross_validation"].value) == (("weights", "folds"), 2)
    assert result.describe().startswith(f"VUS = {result.estimate:.4g}, mean over folds, 90% interval")
    assert result.method == (
        "logit-DeLong united with a bound for unseen errors, weighted, "
        "variance doubled for cross-validation; exact, log cost"
    )
