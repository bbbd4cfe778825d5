"""Studies, simulations and benchmarks. Run them from a checkout, as `python -m experiments.NAME`."""
