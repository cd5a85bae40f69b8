"""Instances on which an assertion is false or undefined: why it is, and how they are printed."""
