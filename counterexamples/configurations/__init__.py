"""Configurations of a claim's frames: enumerated once up to permutation of the worlds, or drawn at random."""
