"""A claim about a declared semiring follows from the same claim about every semiring, and from that semiring's laws.

The general claim is derived from the terms of the particular one: each operation of the declared semiring becomes the
operator that it implements. A claim that does anything else with a valuation has no general form.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from exact.claims.frontend.generic import STRUCTURAL_OPERATORS
from exact.claims.terms import (
    GENERIC,
    NUMBER,
    SEMIRING_PARAMETER,
    VALUATIONS,
    Claim,
    ClaimStep,
    DeclaredSemiring,
    Function,
    Parameter,
    Sort,
    Term,
)
from exact.claims.traversal import get_operands, inline_calls, iter_subterms, make_fold
from proofs.methods.index_partitions import MethodNotApplicableError

MAX_INLINED_TERMS = 5_000  # of a definition of `plus`

_AGGREGATES = ("sum", "product", "min", "max")


def get_declared_semiring(claim: Claim) -> DeclaredSemiring | None:
    """Return the declared semiring in which all valuations and numbers among the parameters of `claim` take values."""
    semirings = {p.declared_semiring for p in claim.parameters if p.kind.sort in (NUMBER, *VALUATIONS)}
    return semirings.pop() if len(semirings) == 1 else None


def generalize_claim(claim: Claim, semiring: DeclaredSemiring, semiring_type: str) -> Claim:
    """Return `claim` with any semiring of `semiring_type` in the place of `semiring`.

    An assumption that has no general form is dropped, which only makes the claim stronger. For any other such step,
    `MethodNotApplicableError` is raised.
    """
    functions: dict[Function, Function] = {}

    def convert_sort(sort: Sort) -> Sort:
        if sort in VALUATIONS and sort != semiring.sort:
            raise MethodNotApplicableError
        return GENERIC if sort in VALUATIONS else replace(sort, parts=tuple(map(convert_sort, sort.parts)))

    def convert_node(term: Term, operands: list[Term]) -> Term:
        result = replace(term, sort=convert_sort(term.sort), args=tuple(operands))
        if op := semiring.operators.get(term.value if term.op == "call" else term.op):
            return replace(result, op=op, value=None)
        if term.op == "lifted" and term.value[0] is semiring:
            return replace(result, op=term.value[1], value=None)
        if term.op == "call":
            if term.value not in functions:
                functions[term.value] = replace(term.value, body=convert_term(term.value.body))
            return replace(result, value=functions[term.value])
        if term.op not in STRUCTURAL_OPERATORS and GENERIC in [result.sort, *(operand.sort for operand in operands)]:
            raise MethodNotApplicableError
        return result

    convert_term = make_fold(convert_node, get_operands)
    steps = []
    for step in claim.steps:
        try:
            steps.append(replace(step, term=convert_term(step.term)))
        except MethodNotApplicableError:
            if step.action != "assume":
                raise
    parameters = [Parameter(SEMIRING_PARAMETER, semiring_type)]
    for parameter in claim.parameters:
        if parameter.name == SEMIRING_PARAMETER:
            raise MethodNotApplicableError
        if parameter.declared_semiring:
            parameter = replace(parameter, type="semiring valuation", declared_semiring=None)
        parameters.append(replace(parameter, frame=parameter.frame and convert_term(parameter.frame)))
    return replace(claim, parameters=tuple(parameters), steps=tuple(steps))


def list_laws(semiring: DeclaredSemiring, semiring_type: str) -> list[tuple[str, Claim]]:
    """Return titled claims from which it follows that `semiring` is of `semiring_type`. A built-in one needs none.

    `plus` takes a list, so it must also be shown to be the repeated sum of two. That is possible if it is g(aggregate
    of the list) for one of `sum`, `prod`, `min` and `max`; otherwise `MethodNotApplicableError` is raised.
    """
    if not semiring.claims:
        return []
    names = ["laws"] + ["idempotence"] * (semiring_type == "idempotent semiring")
    names += ["aggregation"] * (not _is_aggregate(semiring.claims["plus_of_a_list"].steps[-1].term.args[0]))
    return [
        (f"the law {law.steps[-1].term.text} of {semiring.name}", law)
        for name in names
        for law in _split_assertions(semiring.claims[name])
    ]


def _is_aggregate(plus: Term) -> bool:
    """Whether `plus`, applied to the name of a list, is an aggregate of that list and nothing more.

    Raises `MethodNotApplicableError` unless it reads the list only through one and the same aggregate.
    """
    counter = count()
    readers = set[str]()  # the operators that are applied to the list, in unused assignments too

    def record_reader(term: Term) -> Term:
        if next(counter) > MAX_INLINED_TERMS:
            raise MethodNotApplicableError
        if any(arg.op == "name" and arg.value == "items" for arg in term.args):
            readers.add(term.op)
        return term

    body = inline_calls(plus, {}, lambda name: f"{name}#{next(counter)}'", record_reader)
    if len(readers) != 1 or not readers <= set(_AGGREGATES):
        raise MethodNotApplicableError
    is_direct = body.op in _AGGREGATES and body.args[0].op == "name"
    return is_direct and all(term.op in ("call", "name", body.op) for term in iter_subterms(plus))


def _split_assertions(claim: Claim) -> Iterator[Claim]:
    """Yield a claim for each assertion of `claim`, with the assignments and assumptions before it."""
    context: tuple[ClaimStep, ...] = ()
    for step in claim.steps:
        if step.action == "assert":
            yield replace(claim, steps=(*context, step))
        else:
            context += (step,)
