"""Checked input: labels bound to score columns, with weights, groups and folds."""

from mcroc.scores.checked import Aggregate, Kind, Scores, Shared, check_scores, check_two_classes

__all__ = ["Aggregate", "Kind", "Scores", "Shared", "check_scores", "check_two_classes"]
