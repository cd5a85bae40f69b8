"""Conditional independence and factorization of belief functions: the F-measure, decomposition and its certificates."""
