"""Shrinking a counterexample to fewer worlds, fewer non-zero entries and smaller numbers."""
