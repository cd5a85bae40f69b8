"""Concrete values on one configuration: enumerated, drawn, mutated or solved for. They refute, but never decide."""
