"""Systems of axioms against which a user's algebra or rule is checked."""
