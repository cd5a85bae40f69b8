"""A syntactic over-approximation of the terms that can be undefined."""

from collections.abc import Container, Sequence

from exact.claims.operators import is_partial
from exact.claims.terms import Claim, Term
from exact.claims.traversal import get_children, iter_subterms


def may_be_undefined(term: Term, partial_names: Container[str] = ()) -> bool:
    """Whether `term` might have no value, given that only the names in `partial_names` might have none."""
    if any(map(is_partial, iter_subterms(term, select_children=_select_unguarded_children))):
        return True
    outside_calls = iter_subterms(term, select_children=_select_unguarded_operands) if partial_names else ()
    return any(subterm.op == "name" and subterm.value in partial_names for subterm in outside_calls)


def _select_unguarded_operands(term: Term) -> Sequence[Term]:
    """Return the operands that can make `term` undefined: not x in `defined(x)` or in `x if defined(x) else y`."""
    if term.op == "defined":
        return ()
    is_guarded = term.op == "if" and term.args[0].op == "defined" and term.args[0].args[0] == term.args[1]
    return term.args[2:] if is_guarded else term.args


def _select_unguarded_children(term: Term) -> Sequence[Term]:
    return get_children(term) if term.op == "call" else _select_unguarded_operands(term)


def find_partial_names(claim: Claim) -> set[str]:
    """The names of the assignments of `claim` that might have no value."""
    names = set[str]()
    for step in claim.steps:
        if step.action == "let" and may_be_undefined(step.term, names):
            names.add(step.name)
    return names


def has_partial_assertion(claim: Claim) -> bool:
    """Whether an assertion of `claim` might have no value."""
    names = find_partial_names(claim)
    return any(step.action == "assert" and may_be_undefined(step.term, names) for step in claim.steps)
