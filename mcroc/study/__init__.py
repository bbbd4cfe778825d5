"""Studies: from a config to stored out-of-fold predictions, and their analysis."""
