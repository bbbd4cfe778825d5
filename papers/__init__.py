"""Published figures and tables, made again with mcroc. `python -m papers` regenerates them all."""
