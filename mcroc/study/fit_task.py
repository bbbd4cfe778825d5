"""One fit, as a worker runs it."""

import pickle
import random
import sys
import threading
import time
import traceback
import warnings
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from threadpoolctl import ThreadpoolController

from mcroc.errors import InputError
from mcroc.io.fit_store import Fit
from mcroc.learners.learner import Sample
from mcroc.study.fingerprint import library_version
from mcroc.study.splits import Split

_MAX_WARNINGS = 5

# Thread limits, warning filters and the global generators belong to the process, so its fits take turns.
_ONE_FIT_A_PROCESS = threading.Lock()


@dataclass(frozen=True)
class FitError:
    """An error as text, since an exception may not survive the way back from a worker."""

    message: str
    traceback: str = ""


def run_fit(sample: Sample, learner: bytes, libraries: dict[str, str], split: Split, seed: int) -> Fit | FitError:
    """Train the pickled learner on one thread and score the test rows."""
    try:
        _check_versions(libraries)
        model = pickle.loads(learner)
        with (
            _ONE_FIT_A_PROCESS,
            _thread_pools(len(sys.modules)).limit(limits=1),
            warnings.catch_warnings(record=True) as caught,
        ):
            started = time.perf_counter()
            warnings.simplefilter("always")
            # For models that have no random_state and draw from the global generators.
            random.seed(seed)
            np.random.seed(seed)  # noqa: NPY002
            scored = model.fit_and_score(sample.take(split.train), sample.take(split.test).features, seed)
    except (Exception, SystemExit) as error:
        return FitError(f"{type(error).__name__}: {error}", traceback.format_exc())
    messages = {f"{item.category.__name__}: {_first_line(str(item.message))}" for item in caught}
    seconds = time.perf_counter() - started
    return Fit(scored.scores, scored.kind, sorted(messages)[:_MAX_WARNINGS], scored.tuning, seconds)


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding them takes as long as a small fit, so it is done again only after an import."""
    return ThreadpoolController()


def _check_versions(libraries: dict[str, str]) -> None:
    """The fit is stored under the versions of the machine that runs the study."""
    for module, expected in libraries.items():
        if library_version(module) != expected:
            raise InputError(
                f"The worker has {module} {library_version(module)}, but the study runs with {expected}. "
                "Install the same versions on every machine."
            )


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0].rstrip(":")
