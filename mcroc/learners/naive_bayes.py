"""Naive Bayes on numeric and nominal features together."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted, validate_data

from mcroc.errors import InputError
from mcroc.learners.classifier import ProbabilisticClassifier

_CELLS_IN_A_BLOCK = 40_000  # so that the passes over a block stay in the cache
_FEWEST_ROWS_IN_A_BLOCK = 32


class MixedNaiveBayes(ProbabilisticClassifier):
    """Naive Bayes with a normal density for a numeric feature and counts for a nominal one.

    The `category` columns of a DataFrame are nominal. A missing cell, or a level not seen in
    training, is left out of the product.

    Parameters
    ----------
    alpha
        Added to the count of each level in each class; 1 is Laplace's correction.
    variance_prior
        Each class's variance is shrunk towards the pooled within-class variance as if that had been
        seen in this many rows, so that a class of one row has a density. 0 gives `GaussianNB`'s estimate.

    Examples
    --------
    >>> colour = pd.DataFrame({"colour": pd.Categorical(["red", "red", "blue", "blue"])})
    >>> MixedNaiveBayes().fit(colour, ["a", "a", "b", "b"]).predict_proba(colour[:1]).round(2)
    array([[0.75, 0.25]])
    """

    _VARIANCE_FLOOR: ClassVar = 1e-9  # as a share of the feature's own variance

    def __init__(self, alpha: float = 1.0, variance_prior: float = 1.0) -> None:
        self.alpha = alpha
        self.variance_prior = variance_prior

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Estimate the priors, each numeric feature's densities and each nominal one's frequencies."""
        if not (self.alpha > 0 and self.variance_prior >= 0):
            raise InputError(f"alpha must be above 0 and variance_prior at least 0; got {self!r}.")
        columns = [column for _, column in X.items()] if isinstance(X, pd.DataFrame) else []
        self.levels_ = {
            position: column.cat.remove_unused_categories().cat.categories
            for position, column in enumerate(columns)
            if isinstance(column.dtype, pd.CategoricalDtype)
        }
        X, truth = self._training_rows(self._coded(X), y, dtype=np.float64, ensure_all_finite="allow-nan")
        counts = np.bincount(truth)
        self.class_log_prior_ = np.log(counts / counts.sum())
        self.level_log_probability_ = {
            position: self._level_log_probability(X[:, position], truth, len(levels))
            for position, levels in self.levels_.items()
        }
        by_feature = np.ascontiguousarray(X.T)  # NumPy is slow along a short axis
        varies = np.fmax.reduce(by_feature, axis=1) > np.fmin.reduce(by_feature, axis=1)
        varies[list(self.levels_)] = False
        self.numeric_ = np.flatnonzero(varies)
        moments = np.array([_moments(by_feature.compress(truth == code, axis=1)) for code in range(len(counts))])
        self.mean_, self.variance_ = self._normal_densities(*moments[..., varies].swapaxes(0, 1))
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's probability of each of `classes_`."""
        check_is_fitted(self)
        X = validate_data(self, self._coded(X), dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        n_blocks = max(1, min(X.size // _CELLS_IN_A_BLOCK, len(X) // _FEWEST_ROWS_IN_A_BLOCK))
        return np.concatenate([softmax(self._log_joint(block), axis=0).T for block in np.array_split(X, n_blocks)])

    def _log_joint(self, X: NDArray[Any]) -> NDArray[np.float64]:
        """A row a class and a column a case, up to a constant. No matrix product, which may untie equal cases."""
        joint = np.tile(self.class_log_prior_[:, None], len(X))
        numeric = np.ascontiguousarray(X.T[self.numeric_])
        is_missing = np.isnan(numeric)
        for code, (mean, variance) in enumerate(zip(self.mean_[..., None], self.variance_[..., None], strict=True)):
            terms = np.log(variance) + (numeric - mean) ** 2 / variance
            terms[is_missing] = 0
            joint[code] -= 0.5 * terms.sum(axis=0)
        for position, log_probability in self.level_log_probability_.items():
            seen = ~np.isnan(X[:, position])
            joint[:, seen] += log_probability[X[seen, position].astype(np.intp)].T
        return joint

    def _coded(self, X: Any) -> Any:
        """Nominal columns as positions among the training levels, NaN where there is none."""
        if not self.levels_:
            return X
        if not isinstance(X, pd.DataFrame):
            raise InputError("This model was fitted on nominal features, so it needs a DataFrame.")
        coded = X.copy()
        for position, levels in self.levels_.items():
            codes = levels.get_indexer(X.iloc[:, position])
            coded.isetitem(position, np.where(codes < 0, np.nan, codes))
        return coded

    def _level_log_probability(self, codes: NDArray[Any], truth: NDArray[Any], n_levels: int) -> NDArray[Any]:
        seen = ~np.isnan(codes)
        counts = np.full((n_levels, len(self.classes_)), float(self.alpha))
        np.add.at(counts, (codes[seen].astype(np.intp), truth[seen]), 1)
        return np.log(counts / counts.sum(axis=0))

    def _normal_densities(
        self, counts: NDArray[Any], means: NDArray[Any], squares: NDArray[Any]
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """From the `_moments`, each with a row a class and a column a feature."""
        centre = np.average(means, axis=0, weights=counts)
        pooled = squares.sum(axis=0) / counts.sum(axis=0)
        overall = pooled + np.average((means - centre) ** 2, axis=0, weights=counts)
        shrunk = (squares + self.variance_prior * pooled) / (np.maximum(counts, 1) + self.variance_prior)
        # A class with no value of a feature takes the feature's overall density.
        return (
            np.where(counts > 0, means, centre),
            np.where(counts > 0, np.maximum(shrunk, self._VARIANCE_FLOOR * overall), overall),
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _moments(by_feature: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Each feature's number of values, their mean, and their squared deviations' sum. The array is overwritten."""
    is_missing = np.isnan(by_feature)
    counts = by_feature.shape[1] - is_missing.sum(axis=1)
    by_feature[is_missing] = 0
    means = by_feature.sum(axis=1) / np.maximum(counts, 1)
    by_feature -= means[:, None]
    by_feature[is_missing] = 0
    return counts, means, np.square(by_feature, out=by_feature).sum(axis=1)
