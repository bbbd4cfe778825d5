"""The volume under the ROC surface, for a score a class."""

from mcroc.strategies.vus.strategy import Vus

__all__ = ["Vus"]
