"""The search for counterexamples among finite commutative semirings."""
