"""The reference evaluator, which alone can refute a claim. It uses only the standard library."""
