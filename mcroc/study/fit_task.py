"""One fit, as a worker runs it."""

import random
import time
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mcroc.learners.fit import Fit, Scorer
from mcroc.learners.fit_data import FitData, FitRows
from mcroc.study.jobs import FitError, FitJob, as_text, run_job

_MAX_WARNINGS = 5

Scored = list[Fit | FitError]  # for each test file; one that cannot be scored does not cost the others


def run_fit(dataset: FitData, job: FitJob, rows: FitRows, seed: int) -> Scored | FitError:
    """Train the learner on one thread and score the test rows."""
    done = run_job(_fit, dataset, job, rows, seed)
    if isinstance(done, FitError):
        return done
    return [replace(one, code=done.code) if isinstance(one, Fit) else one for one in done.result]


def _fit(model: Any, data: FitData, rows: FitRows, seed: int) -> Scored:
    with warnings.catch_warnings(record=True) as caught:
        started = time.perf_counter()
        warnings.simplefilter("always")
        for category in (DeprecationWarning, PendingDeprecationWarning):  # for a library's authors, not for a report
            warnings.simplefilter("ignore", category)
        # For models that have no random_state and draw from the global generators.
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        score = model.fit(data.train.take(rows.train), seed)
        seconds = time.perf_counter() - started
        of_training, generators = list(caught), (random.getstate(), np.random.get_state())  # noqa: NPY002
        scored = []
        for features in data.test_features(rows):
            # Each test file is scored as if it were the only one.
            caught[:] = of_training
            random.setstate(generators[0])
            np.random.set_state(generators[1])  # noqa: NPY002
            scored.append(_score(score, features, caught))
    return [replace(one, fit_seconds=seconds) if isinstance(one, Fit) else one for one in scored]


def _score(score: Scorer, features: pd.DataFrame, caught: list[warnings.WarningMessage]) -> Fit | FitError:
    started = time.perf_counter()
    try:
        fit = score(features)
    except (Exception, SystemExit) as error:
        return as_text(error)
    seconds = time.perf_counter() - started
    messages = {f"{item.category.__name__}: {_first_line(str(item.message))}" for item in caught}
    return replace(fit, warnings=sorted(messages)[:_MAX_WARNINGS], predict_seconds=seconds)


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0].rstrip(":")
