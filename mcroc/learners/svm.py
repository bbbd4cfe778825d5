"""A support vector machine with calibrated probabilities, for classes of any size."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mcroc.errors import InputError
from mcroc.learners.folds import stratified_folds


class CalibratedSVC(ClassifierMixin, BaseEstimator):
    """`SVC` fitted on all rows, with probabilities calibrated on its cross-validated margins.

    `method` is that of `CalibratedClassifierCV`; the parameters before it are those of `SVC`.
    Unlike `CalibratedClassifierCV(SVC())`, it takes classes with fewer rows than `calibration_folds`.
    """

    def __init__(
        self,
        C: float = 1.0,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
        method: str = "sigmoid",
        calibration_folds: int = 5,
        random_state: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.method = method
        self.calibration_folds = calibration_folds
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike) -> Self:
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        self.classes_, truth, counts = np.unique(y, return_inverse=True, return_counts=True)
        n_folds = min(self.calibration_folds, len(truth))
        folds = stratified_folds(truth, n_folds, np.random.default_rng(self.random_state))
        # A class's only row stays in training, or its fold would have no margin for that class.
        alone = counts[truth] == 1
        splits = [(np.flatnonzero((folds != k) | alone), np.flatnonzero(folds == k)) for k in range(n_folds)]
        self.calibrated_ = self._calibrated(splits).fit(X, y)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self.calibrated_.predict_proba(validate_data(self, X, reset=False))

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _calibrated(self, splits: list[tuple[NDArray[np.intp], NDArray[np.intp]]]) -> Any:
        names = ("C", "kernel", "gamma", "degree", "coef0", "class_weight")
        machine = SVC(**{name: getattr(self, name) for name in names})
        return CalibratedClassifierCV(machine, method=self.method, cv=splits, ensemble=False)

    def _validate_params(self) -> None:
        """Lets a config be refused before any fit, by scikit-learn's own rules for these parameters."""
        calibrated = self._calibrated([])
        calibrated._validate_params()
        calibrated.estimator._validate_params()
        if not isinstance(self.calibration_folds, int) or self.calibration_folds < 2:
            raise InputError(f"calibration_folds must be 2 or more, not {self.calibration_folds!r}.")
