"""Data sets and prediction files in; the run store."""
