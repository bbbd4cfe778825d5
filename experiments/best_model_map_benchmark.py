"""Time the best-model map of four models on 10,000 rows of three classes. Exits with 1 if it takes over 20 s.

It also measures what the shared pool of rules gives up against tuning the class weights at each point.

Usage: python -m experiments.best_model_map_benchmark
"""

import sys
import time

import numpy as np
from scipy.special import softmax

import mcroc

N_ROWS = 10_000
TARGET_SECONDS = 20


def four_models(n_rows: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Three models that each see one class sharply, and an even one that is overconfident and biased."""
    rng, corners = np.random.default_rng(0), np.eye(3)
    y = rng.integers(3, size=n_rows)

    def log_likelihoods(sight: np.ndarray) -> np.ndarray:
        return sight * (rng.normal(size=(n_rows, 3)) + sight * corners[y]) - sight**2 / 2

    models = {f"knows {k}": softmax(log_likelihoods(0.8 + 2 * corners[k]), axis=1) for k in range(3)}
    return y, models | {"miscalibrated": softmax(4 * log_likelihoods(np.full(3, 1.6)) + [4, 0, -2], axis=1)}


def main() -> int:
    mcroc.best_model_map(*four_models(60), resolution=2, n_draws=10)  # compiles the kernels
    y, models = four_models(N_ROWS)
    start, processor_start = time.perf_counter(), time.process_time()
    result = mcroc.best_model_map(y, models)
    seconds, processor_seconds = time.perf_counter() - start, time.process_time() - processor_start
    print(result, end="\n\n")
    print(
        f"{len(result.points):,} cells and {result.n_draws:,} draws: {seconds:.1f} s ({processor_seconds:.1f} s of CPU)"
    )

    apparent = mcroc.best_model_map(y, models, cross_fit=False)
    tuned = [mcroc.decide(y, models, priors=q, cross_fit=False).to_frame()["cost"] for q in apparent.points[::15]]
    excess = apparent.costs[::15] - tuned
    print(f"Cost above tuning at each point: mean {excess.mean():+.5f}, at most {excess.max():+.5f}")
    return int(seconds > TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
