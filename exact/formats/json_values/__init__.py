"""Frames, events and valuations as JSON, and back. Reading checks everything and runs no code."""
