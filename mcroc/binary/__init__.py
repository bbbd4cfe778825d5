"""The two-class engine: sort once, then count."""
