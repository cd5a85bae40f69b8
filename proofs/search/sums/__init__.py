"""The search for proofs in the calculus of sums. It is not trusted: `proofs.kernel.sums` checks what it finds."""
