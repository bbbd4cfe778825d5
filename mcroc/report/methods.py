"""The methods paragraph, written from the records of how a run's numbers were made."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from mcroc.analysis.dataset import Summary
from mcroc.analysis.run import Run
from mcroc.analysis.tuning import tuning_terms
from mcroc.constants import NORMAL_FROM_DF
from mcroc.formatting import counted, joined
from mcroc.inference.ranks import Ranks
from mcroc.report.citations import MARK, CitingText, cite, cited_once
from mcroc.report.methods_study import study_sentences
from mcroc.report.other_curve_words import curve_methods
from mcroc.results import Provenance, Term, percent
from mcroc.rich_text import unmarked

# By the key of a term. One that is not listed is called by its own words, or gets no sentence.
_INTERVALS = {
    "newcombe": "Newcombe's score interval",
    "wilson_share": "Wilson's interval",
    "unseen_errors": "a Wilson-type bound that allows for errors not seen in the sample",
    "wilson_rate": "a Wilson interval that allows for the estimated threshold",
    "phantom_error": "the interval that the sample would have with one more, wrongly scored, case",
}
_BY_OBUCHOWSKI = "the Obuchowski-Rockette method, with more conservative degrees of freedom than those of Hillis"
_OF_ESTIMATES = {
    "monte_carlo": "Where the sets of one case from each class were too many to count, they were sampled at random",
    "no_hit": "Where none of the sampled sets was correct, only an upper bound on the volume is given",
    "groups": "Where cases come in groups, the group is taken as the unit of sampling",
    "weights": "The weights of the cases are treated as sampling weights",
    "seeds": "For a model with several training seeds, the estimate is the mean over seeds, and the variation between "
    f"them enters intervals and tests by {_BY_OBUCHOWSKI}",
    "readers": "With several readers, the estimate is the mean over readers, and both readers and cases are treated as "
    f"random by {_BY_OBUCHOWSKI}",
    "fold_check": "Where the folds differ by more than the sampling of their cases explains, the variation between "
    "them is added to the variance",
    "bias": "Where a measure is biased in small samples, its interval is extended to include that of a bias-corrected "
    "estimate",
    "student": "In small samples, Student's t distribution replaces the normal distribution; its effective degrees of "
    f"freedom are adjusted upward so that it merges into the normal as they approach {NORMAL_FROM_DF}, and the "
    "adjusted value may exceed the number of cases",
    "square_and_add": "Where the variance of a difference rests on few cases, an end of its interval that does not "
    "exclude zero may be extended by the square-and-add rule, which combines the intervals of the two models",
}
_OF_BANDS = {
    "phantom_bootstrap": "The phantom-case bootstrap gives the cases random Gamma weights, and adds to each curve one "
    "hypothetical negative and one hypothetical positive case, scored once against the model and once in its favour",
    "shared_phantom": "Curves that are averaged share the hypothetical positive case",
    "blocks": "In large samples, the weights are given to random blocks of cases",
    "rank_envelope": "A simultaneous band is a global rank envelope",
    "corner_allowance": "The band of a vertical average is widened to cover corners that averaging rounds off",
}
_OF_RULES = {
    "pooled": "For decision rules the folds are pooled, since one rule must serve them all",
    "youden_cutoff": "Cut-offs that were not given in advance were chosen to maximise Youden's index",
    "assured": "A cut-off with a stated assurance is the observed score that attains the required rate in the "
    "population with at least that probability",
    "frozen": "Cut-offs and rules from the development data were applied unchanged to the validation data",
    "cross_fitted": "Corrections for optimism use repeated cross-fitting, in which each case is classified by "
    "rules that were chosen on other cases",
    "wilson_share": "Sensitivity, specificity and predictive values have Wilson's intervals",
    "exact_share": "Sensitivity, specificity and predictive values have Clopper-Pearson intervals",
    "score_ratio": "Likelihood ratios and odds ratios have score intervals",
    "effective_size": "Where cases are weighted or dependent, those intervals use effective sample sizes",
    "mcnemar": "The sensitivities, specificities and accuracies of two rules were compared by McNemar's test",
    "generalised_score": "The predictive values of two rules were compared by the generalised score test",
    "newcombe_paired": "Differences between two rules have Newcombe's intervals for paired data",
}


@dataclass(frozen=True, eq=False)
class Shown:
    """What a report or a paper shows of a run.

    Attributes
    ----------
    name
        From a factor and one of its levels, to what that is called.
    summaries
        The records of the values, tests and decisions.
    averagings, bands
        How the curves are averaged, and the records of their bands.
    between
        The records of the tests between "subgroups", and between "versions".
    other_curves
        The records of precision-recall, calibration and decision curves, and of calibration's statistics.
    has_rectangles
        Whether a threshold average has rectangles in place of a band.
    has_pooled
        Whether values of pooled folds are given beside the means over folds.
    renamed
        The title of each measure that is shown under another name, and that name.
    """

    name: Callable[[str, str], str]
    datasets: Sequence[str]
    models: Sequence[str]
    summaries: Sequence[Summary]
    averagings: Sequence[str]
    bands: Sequence[Provenance]
    ranks: Sequence[Ranks]
    between: Mapping[str, Sequence[Provenance]]
    other_curves: Sequence[Provenance] = ()
    has_rectangles: bool = False
    has_pooled: bool = True
    renamed: Sequence[tuple[str, str]] = ()

    def names(self, factor: str, keys: Iterable[str]) -> str:
        return joined([self.name(factor, key).replace(MARK, " ") for key in keys])


def write_methods(run: Run, summaries: Sequence[Summary]) -> CitingText:
    """The paragraph of a report, which shows the whole run."""
    entries = run.manifest["datasets"]
    models = dict.fromkeys([*run.manifest["models"], *(name for entry in entries.values() for name in entry["models"])])
    averagings = run.settings.curves.averaging if any(summary.has_curves for summary in summaries) else ()
    bands = [record for summary in summaries for record in summary.band_records]
    subgroups = [record for summary in summaries for record in summary.subgroup_records]
    between = {"subgroups": subgroups, "versions": run.across_versions.records}
    what = list(entries), list(models), summaries, averagings, bands, list(run.ranks.values()), between
    others = [record for summary in summaries for record in summary.other_curve_records]
    return methods_of(run, Shown(lambda _, key: unmarked(key), *what, others, run.settings.curves.rectangles))


def methods_of(run: Run, shown: Shown) -> CitingText:
    """Each thing that was done is said once."""
    values = [record for summary in shown.summaries for record in summary.value_records]
    tests = [record for summary in shown.summaries for record in summary.test_records]
    tuning = tuning_terms(run.manifest)

    def names(factor: str, keys: Iterable[str]) -> str:
        return joined([_cited(tuning[key]) for key in keys]) if factor == "tuning" else shown.names(factor, keys)

    parts = [
        study_sentences(run.manifest, shown.datasets, list(shown.models), names, set(run.ordered["model"])),
        _cases(run, shown),
        _values(values, shown),
        _intervals(values),
        _tests(run, tests, shown),
        _sentences(_OF_ESTIMATES, _terms([*values, *tests])),
        _cross_validation([*values, *tests]),
        _between(shown),
        _across(shown),
        _curves(run, shown),
        curve_methods(shown.other_curves),
        _decisions(shown.summaries),
        [f"The analysis used mcroc {version('mcroc')} with random seed {run.settings.seed}."],
    ]
    return CitingText(cited_once(" ".join(dict.fromkeys(sentence for part in parts for sentence in part))))


def _cited(term: Term) -> str:
    return term.words + cite(*term.citations)


def _sentences(texts: Mapping[str, str], terms: Iterable[Term]) -> Iterator[str]:
    """One for each term that has any, with all that is cited for it."""
    citations: dict[str, tuple[str, ...]] = {}
    for term in terms:
        citations[term.key] = citations.get(term.key, ()) + term.citations
    return (f"{text}{cite(*citations[key])}." for key, text in texts.items() if key in citations)


def _terms(records: Iterable[Provenance]) -> list[Term]:
    return [term for record in records for term in record.terms.values()]


def _quantities_by(records: Sequence[Provenance], keys: Iterable[str]) -> dict[str, str]:
    """For each distinct key that is not empty, the quantities that have it, in words."""
    titles: dict[str, dict[str, None]] = {}
    over_tuples = {record.strategy for record in records if record.estimator}
    for record, key in zip(records, keys, strict=True):
        is_auc = record.quantity.key in over_tuples and not record.estimator
        titles.setdefault(key, {})[record.quantity.words + (" on two classes" if is_auc else "")] = None
    return {key: joined(list(own)) for key, own in titles.items() if key}


def _cases(run: Run, shown: Shown) -> Iterator[str]:
    rows = run.results[run.results["dataset"].isin(shown.datasets) & run.results["model"].isin(shown.models)]
    if (rows.groupby(["dataset", "subgroup"])["n"].nunique() > 1).any():
        yield (
            "Where models lack scores for some cases, each estimate uses all the cases of its model, and each paired "
            "test those that both models have."
        )


def _values(records: Sequence[Provenance], shown: Shown) -> Iterator[str]:
    if not records:
        return
    yield f"We report {joined(list(dict.fromkeys(_cited(one.quantity) for one in records)))}."
    if shown.renamed:
        yield f"We write {joined([f'{name} for {title}' for title, name in shown.renamed])}.".replace(MARK, " ")
    for definition, quantities in _quantities_by(records, (one.definition for one in records)).items():
        yield f"We define {quantities} as {definition}."
    ties = _quantities_by(records, (one.ties for one in records))
    for credit, quantities in ties.items():
        is_general = len(ties) == 1 and all(one.ties for one in records)
        yield f"{credit[0].upper()}{credit[1:]}." if is_general else f"In {quantities}, {credit}."
    if any(one.aggregate == "fold_mean" for one in records):
        apart = "; the value for all folds pooled is reported separately" if shown.has_pooled else ""
        yield f"With several folds, the estimate is the mean over folds{apart}."


def _intervals(records: Sequence[Provenance]) -> Iterator[str]:
    united = [one for one in records if one.method and "no_hit" not in one.terms]
    phrases = [
        [_INTERVALS.get(term.key, f"the {term.words} interval") + cite(*term.citations) for term in one.method]
        for one in united
    ]
    if not united:
        return
    start = f"Each {percent(united[0].confidence_level or 0)} confidence interval is"
    if all(own == phrases[0] for own in phrases):
        yield f"{start} {'the union of ' if len(phrases[0]) > 1 else ''}{joined(phrases[0])}."
        return
    each = []
    for phrase in dict.fromkeys(phrase for own in phrases for phrase in own):
        keys = [phrase if phrase in own else "" for own in phrases]
        each.append(f"for {'every measure' if all(keys) else _quantities_by(united, keys)[phrase]}, {phrase}")
    yield f"{start} the union of the intervals that apply to its measure: {'; '.join(each)}."


def _cross_validation(records: Sequence[Provenance]) -> Iterator[str]:
    if factors := {term.value for term in _terms(records) if term.key == "cross_validation" and term.value}:
        how = "multiplied by a factor between 1 and 2, which grows with the variation of the scores between repeats"
        yield (
            "Under cross-validation, intervals and tests are approximate, and refer to each learning method at the "
            "size of the training sets."
        )
        yield f"Because the training sets overlap, variances are {'doubled' if factors == {2} else how}."


def _tests(run: Run, records: Sequence[Provenance], shown: Shown) -> Iterator[str]:
    if not records:
        return
    control, level = run.settings.control, percent(1 - run.settings.confidence_level)
    tests = joined(
        list(
            dict.fromkeys(
                f"the two-sided {term.words} test{cite(*term.citations)}" for one in records for term in one.method
            )
        )
    )
    who, family = "models were compared", "all pairs of models"
    if control is not None:
        who, family = f"{shown.names('model', [control])} was compared with each other model", "those tests"
    yield (
        f"Within each data set, {who} by {tests}, with Holm's correction{cite('holm1979')} "
        f"over {family} for each measure."
    )
    if hidden := set(run.results["model"][run.results["dataset"].isin(shown.datasets)]) - {*shown.models, control}:
        yield f"That correction also counts the tests of {counted(len(hidden), 'model')} not shown here."
    margins = {(term.value, one.quantity.words): term for one in records if (term := one.terms.get("margin"))}
    if margins:
        sizes = joined([f"{margin:g} in {quantity}" for margin, quantity in margins])
        yield (
            f"At a margin of {sizes}, non-inferiority was tested by the same test, one-sided at {level}, and "
            f"equivalence by two such tests{cite(*next(iter(margins.values())).citations)}, each with that correction."
        )


def _between(shown: Shown) -> Iterator[str]:
    words = {"subgroups": "subgroups", "versions": "test files or versions of the same cases"}
    tested = {kind: [one for one in own if "holm" in one.terms] for kind, own in shown.between.items()}
    if not (records := [record for own in tested.values() for record in own]):
        return
    terms = {term.key: term for term in _terms(records)}
    score = terms.get("subgroup_score")
    how = (
        "Wald tests"
        if score is None
        else (
            f"score tests{cite(*score.citations[:1])}, in which the dispersion of each was shrunk toward their common "
            "dispersion"
            f"{cite(*score.citations[1:])}"
        )
    )
    yield (
        f"For each model, {joined([words[kind] for kind, own in tested.items() if own])} were compared with the "
        f"reference by {how}, with Holm's correction{cite('holm1979')}."
    )
    if "paired_levels" in terms:
        yield "Where they share cases, the tests were paired."
    if welch := terms.get("welch"):
        box = f", with Box's correction for dependent samples{cite(*terms['box'].citations)}" if "box" in terms else ""
        yield f"The hypothesis that all of them are equal was tested by Welch's F test{cite(*welch.citations)}{box}."


def _across(shown: Shown) -> Iterator[str]:
    tested = [ranks for ranks in shown.ranks if ranks.friedman is not None]
    if not tested:
        yield from ["The data sets were too few to test the models' ranks across them."] if shown.ranks else []
        return
    counts = sorted({ranks.n_datasets for ranks in tested})
    how_many = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
    controls = [ranks.control for ranks in tested if ranks.control is not None][:1]
    against = f" against {shown.names('model', controls)}" if controls else ""
    by_ranks = dict.fromkeys(
        "Nemenyi's test" if ranks.control is None else "the Bonferroni-Dunn test" for ranks in tested
    )
    yield (
        f"Across {how_many} independent data sets, each of which gave one value for each model, we compared the models "
        f"by Friedman's test with the Iman-Davenport correction, followed by exact Wilcoxon signed-rank tests{against} "
        f"with Holm's correction, and by {' or '.join(by_ranks)}{cite('demsar2006')}."
    )


def _curves(run: Run, shown: Shown) -> Iterator[str]:
    if ways := [
        {"vertical": "vertically", "threshold": "by threshold"}[way] for way in dict.fromkeys(shown.averagings)
    ]:
        yield f"ROC curves from several folds, classes or replicates are averaged {joined(ways)}{cite('fawcett2006')}."
    if shown.bands:
        made = dict.fromkeys(_cited(term) for record in shown.bands for term in record.method)
        kind = f"{run.settings.curves.band} {percent(run.settings.confidence_level)} confidence bands"
        yield f"ROC curves have {kind} ({'; '.join(made)})."
        yield from _sentences(_OF_BANDS, terms := _terms(shown.bands))
        if "threshold" in shown.averagings and any(term.key == "shared_phantom" for term in terms):
            yield "In a threshold average, the curves also share the hypothetical negative case."
        if shown.has_rectangles:
            yield "The band of a threshold average is a set of rectangles, each for both rates at one threshold."
        elif "threshold" in shown.averagings:
            yield "The band of a threshold average bounds its true positive rate at each false positive rate."
        if any("cross_validation" in record.terms for record in shown.bands):
            yield "Under cross-validation, bands allow for the overlap of the training sets as intervals do."


def _decisions(summaries: Sequence[Summary]) -> Iterator[str]:
    if made := dict.fromkeys(_cited(term) for summary in summaries for term in summary.decision_terms):
        yield f"We also report {joined(list(made))}; the captions state any conditions that are assumed."
    terms = (term for one in summaries for term in (*one.decision_adjustments, *one.diagnostics.terms))
    yield from _sentences(_OF_RULES, terms)
