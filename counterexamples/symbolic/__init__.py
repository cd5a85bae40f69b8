"""Symbolic execution of a claim on one configuration, with polynomials for numbers. Start reading at `decision`."""
