"""The claim language: its frontend, its typed terms, and the reference evaluator."""
