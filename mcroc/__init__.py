"""Multi-class ROC analysis."""
