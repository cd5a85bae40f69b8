"""Shortens a kernel proof to what a paper would print: the equations, without the bookkeeping about zeros."""

from proofs.kernel.checker import ProofStep
from proofs.kernel.formulas import get_conjuncts
from proofs.kernel.terms import Formula, KernelTerm

_NUMERIC_OPERATORS = frozenset({"equal", "less", "factorizes"})


def fold_steps(goal: Formula, steps: tuple[ProofStep, ...]) -> tuple[tuple[ProofStep, ...], int]:
    """Return the `steps` that a paper would print in a proof of `goal`, and how many about zeros are left out.

    Nothing is left out unless `goal` is an equation or an inequality, since zeros are otherwise the subject.
    """
    if not any(part.op in _NUMERIC_OPERATORS for part in get_conjuncts(goal)):
        return steps, 0
    kept = tuple(step for step in steps if not _is_about_zeros(step.conclusion))
    return kept, len(steps) - len(kept)


def _is_about_zeros(formula: Formula) -> bool:
    """Whether `formula` says where functions are 0, and compares no numbers."""
    operators = _collect_predicates(formula)
    return "nonzero" in operators and operators.isdisjoint(_NUMERIC_OPERATORS)


def _collect_predicates(formula: KernelTerm) -> set[str]:
    """Return the operators of the atomic formulas in `formula`."""
    match formula.op:
        case "and" | "or":
            return set[str]().union(*map(_collect_predicates, formula.args[0]))
        case "not" | "all" | "some":
            return _collect_predicates(formula.args[-1])
    return {formula.op}
