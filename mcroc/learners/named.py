"""The models that a config can ask for by a short name."""

from dataclasses import dataclass, field
from typing import Any

from mcroc.learners.preprocessing import Preprocess


@dataclass(frozen=True)
class NamedModel:
    path: str
    preprocess: Preprocess
    defaults: dict[str, Any] = field(default_factory=dict)


_TREE = "mcroc.learners.trees.ProbabilityTree"
_TWO_A_LEAF = {"min_samples_leaf": 2}  # C4.5's default

NAMED_MODELS = {
    "naive_bayes": NamedModel("mcroc.learners.naive_bayes.MixedNaiveBayes", "none"),
    "logistic": NamedModel("sklearn.linear_model.LogisticRegression", "scaled", {"max_iter": 1000}),
    # Pure leaves would score only 0 or 1, and so draw a curve of one point.
    "tree": NamedModel("sklearn.tree.DecisionTreeClassifier", "unscaled", {"min_samples_leaf": 3}),
    "laplace_tree": NamedModel(_TREE, "unscaled", _TWO_A_LEAF),
    "m_estimate_tree": NamedModel(_TREE, "unscaled", _TWO_A_LEAF | {"smoothing": "m_estimate"}),
    "pruned_tree": NamedModel(_TREE, "unscaled", _TWO_A_LEAF | {"prune": True}),
    "auc_tree": NamedModel(_TREE, "unscaled", _TWO_A_LEAF | {"criterion": "auc"}),
    "bagged_trees": NamedModel("mcroc.learners.trees.BaggedTrees", "unscaled", {"estimator": {"use": "laplace_tree"}}),
    "forest": NamedModel("sklearn.ensemble.RandomForestClassifier", "unscaled"),
    # With equal votes, a class of one or two rows could never come first.
    "knn": NamedModel("sklearn.neighbors.KNeighborsClassifier", "scaled", {"weights": "distance"}),
    "svm": NamedModel("mcroc.learners.svm.CalibratedSVC", "scaled"),
    # Early stopping's split refuses a class of one row, and unpenalised leaves diverge on tiny classes.
    "boosting": NamedModel(
        "sklearn.ensemble.HistGradientBoostingClassifier",
        "unscaled",
        {"early_stopping": False, "l2_regularization": 1.0, "min_samples_leaf": 5},
    ),
}
