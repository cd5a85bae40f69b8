"""A schema as assumed and asserted clauses, with its assignments and definitions inlined."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from exact.claims.operators import OPERATORS, Backend, Partiality, is_declined
from exact.claims.terms import Claim, Term
from exact.claims.traversal import inline_calls
from proofs.methods.index_partitions import MethodNotApplicableError

MAX_TERMS = 5_000


class Clause(NamedTuple):
    """The formula that `body` holds for all values of the variables of `loops` that satisfy `guards`."""

    body: Term
    loops: tuple[tuple[str, str | None], ...] = ()  # a name, and the node whose neighbours it runs over, if any
    guards: tuple[Term, ...] = ()


class ClausalSchema:
    """A schema in clausal form. The constructor raises `MethodNotApplicableError` if there is none."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self._term_counter = count()
        if any(parameter.kind.is_signed for parameter in claim.parameters):
            raise MethodNotApplicableError
        self.frames = {p.name: self._inline_term(p.frame, {}) for p in claim.parameters if p.frame}
        self.members = [parameter.name for parameter in claim.parameters if parameter.type == "Member"]
        self.assumed: list[Clause] = []
        self.asserted: list[Clause] = []
        bindings: dict[str, Term] = {}
        for step in claim.steps:
            term = self._inline_term(step.term, bindings)
            if step.action == "let":
                bindings[step.name] = term
            elif step.action == "assume" and self.asserted:
                raise MethodNotApplicableError
            else:
                (self.assumed if step.action == "assume" else self.asserted).extend(_split_clause(Clause(term)))

    def _inline_term(self, term: Term, bindings: Mapping[str, Term]) -> Term:
        """Return `term` with `bindings`, assignments and calls inlined, and with fresh loop variables."""
        return inline_calls(term, bindings, lambda _: f"#{next(self._term_counter)}", self._require_supported)

    def _require_supported(self, term: Term) -> Term:
        """Return `term`, unless the size limit is reached or its operator is declined or may be undefined.

        The other operators are always defined and keep valuations non-negative, so it is sound to inline a name and
        to ignore an assumption.
        """
        if term.op == "repeat":
            is_total = _is_natural_number(term.args[1])
        else:
            is_total = OPERATORS[term.op].partiality is Partiality.TOTAL
        if next(self._term_counter) > MAX_TERMS or not is_total or is_declined(term, Backend.INDUCTION):
            raise MethodNotApplicableError
        return term


def _is_natural_number(exponent: Term) -> bool:
    """Whether `exponent` is a non-negative constant, a count, or the number of indices minus 1."""
    if exponent.op == "subtract" and exponent.args[0].op == "count" and exponent.args[1].value == 1:
        bag = exponent.args[0].args[0]
        while bag.op == "for" and bag.args[1].op == "bag" and bag.args[1].args:
            bag = bag.args[0]
        return bag.op == "indices" and exponent.args[1].op == "constant"
    return exponent.op == "count" or (exponent.op == "constant" and exponent.value >= 0)


def _split_clause(clause: Clause) -> Iterator[Clause]:
    """Yield the clauses that result from splitting the conjunctions and leading `all`s of `clause`."""
    body = clause.body
    if body.op == "and":
        for part in body.args:
            yield from _split_clause(clause._replace(body=part))
    elif body.op == "all":
        yield from _split_quantifier(body.args[0], clause)
    else:
        yield clause


def _split_quantifier(bag: Term, clause: Clause) -> Iterator[Clause]:
    """Yield the clauses of `clause`, whose body is `all(bag)`, moving index loops and filters out of the body."""
    source = bag.args[0] if bag.op == "for" else None
    if source and (source.op == "indices" or (source.op == "neighbours" and source.args[0].op == "name")):
        loop = (bag.value, source.args[0].value if source.args else None)
        yield from _split_quantifier(bag.args[1], clause._replace(loops=(*clause.loops, loop)))
    elif bag.op == "if" and bag.args[2].op == "bag" and not bag.args[2].args:
        yield from _split_quantifier(bag.args[1], clause._replace(guards=(*clause.guards, bag.args[0])))
    elif bag.op == "bag":
        for item in bag.args:
            yield from _split_clause(clause._replace(body=item))
    else:
        yield clause._replace(body=replace(clause.body, args=(bag,)))
