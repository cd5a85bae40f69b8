"""Valuations: the protocol, tables over semirings, and densities."""
