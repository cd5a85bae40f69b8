"""A claim about every semiring, read for real numbers, so that the search over real values applies to it."""

from dataclasses import replace
from functools import cache

from exact.claims.terms import FRAME, GENERIC, NUMBER, PARAMETER_KINDS, Claim, Function, Sort, Term
from exact.claims.traversal import map_subterms


def specialize_to_reals(claim: Claim) -> Claim:
    """Return `claim` for potentials, whose transport is the maximum if the claim is about idempotent semirings.

    The operator + stays the sum of numbers, so the result only suggests frames.
    """
    type_name = "MaxPotential" if claim.semiring_type == "idempotent semiring" else "Potential"

    def convert_sort(sort: Sort) -> Sort:
        parts = tuple(map(convert_sort, sort.parts))
        return PARAMETER_KINDS[type_name].sort if sort == GENERIC else replace(sort, parts=parts)

    @cache
    def convert_function(function: Function) -> Function:
        return replace(function, body=map_subterms(function.body, convert_node))

    def convert_node(term: Term) -> Term:
        sort = convert_sort(term.sort)
        if term.op == "call":
            return replace(term, sort=sort, value=convert_function(term.value))
        if term.op == "value" and term.sort == GENERIC:
            return Term("multiple", sort, (replace(term, sort=NUMBER), Term("unit", sort, (Term("bottom", FRAME),))))
        return replace(term, sort=sort)

    parameters = [replace(p, type=type_name) if p.kind.sort == GENERIC else p for p in claim.parameters[1:]]
    steps = [replace(step, term=map_subterms(step.term, convert_node)) for step in claim.steps]
    return replace(claim, parameters=tuple(parameters), steps=tuple(steps))
