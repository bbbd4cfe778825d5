"""Classifiers: the named ones, their preprocessing and tuning, and their scores bound to classes."""
