"""The symbolic executors that suit a claim."""

from functools import cached_property

from counterexamples.symbolic.execution import SymbolicExecutor
from counterexamples.symbolic.relaxations import InverseRelaxationExecutor, LinearExecutor, has_maxima
from counterexamples.symbolic.rewriting import build_assumption_claim, iter_claim_terms, reduce_branching
from exact.claims.terms import Claim


class ExecutorSet:
    """The executors of `claim`, each compiled on first use. One that cannot help with the claim is None."""

    def __init__(self, claim: Claim) -> None:
        self._claim = claim

    @cached_property
    def original(self) -> SymbolicExecutor:
        return SymbolicExecutor(self._claim)

    @cached_property
    def rewritten(self) -> SymbolicExecutor | None:
        """For a claim with loops over focal sets, which `reduce_branching` extends to all subsets."""
        return SymbolicExecutor(self._rewritten_claim) if _uses_operator(self._claim, "focal") else None

    @cached_property
    def linear(self) -> SymbolicExecutor | None:
        """For a claim with maxima, or with comparisons and several normalized parameters."""
        claim = self._claim
        has_assumption = any(step.action == "assume" for step in claim.steps)
        has_comparison = has_assumption or _uses_operator(claim, "less", "at_most")
        normalized_count = sum(p.kind.is_normal or p.kind.has_unit_sum for p in claim.parameters)
        if (has_comparison and normalized_count > 1) or has_maxima(self._rewritten_claim):
            return LinearExecutor(self._rewritten_claim)
        return None

    @cached_property
    def inverse_relaxation(self) -> SymbolicExecutor | None:
        """For a claim that divides inside a loop over focal sets."""
        if _uses_operator(self._claim, "focal") and _uses_operator(self._rewritten_claim, "inverse"):
            return InverseRelaxationExecutor(self._rewritten_claim)
        return None

    @cached_property
    def assumptions(self) -> SymbolicExecutor:
        """Its failing paths are those that satisfy the assumptions of the claim."""
        executor = SymbolicExecutor(reduce_branching(build_assumption_claim(self._claim)))
        executor.is_exact = False  # its outcomes are not those of the claim
        return executor

    @cached_property
    def _rewritten_claim(self) -> Claim:
        return reduce_branching(self._claim)


def _uses_operator(claim: Claim, *operators: str) -> bool:
    return any(term.op in operators for term in iter_claim_terms(claim))
