"""A temperature and class offsets for a model's probabilities.

Neither changes the set of rules argmax w_k p_k. They say where in that set to search, so that an overconfident
model does not lose merely because its best weights are far from the Bayes rule's.
"""

import numpy as np

from mcroc.results import Floats, Integers

_MOST_CELLS = 100_000
_LOG_SHARPNESS = (-4.0, 4.0)  # for logarithms of unit spread


def recalibration(values: Floats, codes: Integers, masses: Floats) -> tuple[float, Floats]:
    """The a and b of greatest likelihood for softmax(a ln p + b), with all classes weighing the same."""
    from scipy.optimize import minimize

    n_classes, every = values.shape[1], 1 + values.size // _MOST_CELLS
    rows = np.concatenate([np.flatnonzero(codes == k)[::every] for k in range(n_classes)])
    codes = codes[rows]
    shares = masses[rows] / np.bincount(codes, masses[rows])[codes] / n_classes
    floor = np.min(values, where=values > 0, initial=1) / 2  # stands for zero
    logs = np.log(np.maximum(values[rows].T, max(floor, np.finfo(float).tiny)), order="C")
    logs -= logs.max(axis=0)
    spread = float(logs.std()) or 1.0
    logs /= spread
    own = float((shares * logs[codes, np.arange(len(rows))]).sum())

    def loss_and_slopes(parameters: Floats) -> tuple[float, Floats]:
        sharpness, offsets = np.exp(parameters[0]), parameters[1:]
        odds = np.exp(sharpness * logs + offsets[:, np.newaxis])
        totals = odds.sum(axis=0)
        fitted = odds * (shares / totals)
        loss = (shares * np.log(totals)).sum() - sharpness * own - offsets.mean()
        return loss, np.append(sharpness * ((fitted * logs).sum() - own), fitted.sum(axis=1) - 1 / n_classes)

    bounds = [_LOG_SHARPNESS, *[(-200, 200)] * n_classes]
    # Unlike L-BFGS-B, this solver wakes no BLAS threads, which cost more than the whole fit on a busy machine.
    found = minimize(loss_and_slopes, np.zeros(n_classes + 1), jac=True, method="TNC", bounds=bounds, tol=1e-6).x
    return float(np.exp(found[0])) / spread, found[1:]
