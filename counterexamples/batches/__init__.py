"""Vectorized evaluation of a claim on thousands of configurations at once, in numpy."""
