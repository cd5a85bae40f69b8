"""Belief functions: set potentials, masses, the rules that combine them, and argumentation structures."""
