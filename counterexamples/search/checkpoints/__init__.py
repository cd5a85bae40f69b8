"""Checkpoints: the state of a search in a JSON file. `storage` reads and writes it."""
