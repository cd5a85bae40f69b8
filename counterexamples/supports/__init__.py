"""The search for counterexamples among distributions with few outcomes, which comes before full tables."""
