"""The checker of proofs by Shannon's inequalities, the copy lemma and Gibbs's inequality."""
