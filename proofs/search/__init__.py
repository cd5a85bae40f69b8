"""The search for proofs. Nothing here is trusted: the kernel checks what it finds."""

from proofs.search.combination import prove
from proofs.search.prover import ChaseModel, ProofAttempt

__all__ = ["ChaseModel", "ProofAttempt", "prove"]
