"""Typesets a claim as a theorem: its parameters, assumptions and assertions."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from exact.claims.terms import EVENT, Claim, Parameter, Term
from exact.claims.traversal import find_free_names
from separoid.rendering.formulas import FormulaWriter, Notation
from separoid.rendering.inlining import Closure, InliningLimitError, TermInliner, make_unique_name
from separoid.rendering.typesetting import Math, Script, Upright, join_math, typeset_variable

# fmt: off
_TYPE_PLURALS = {
    "Frame": "frames", "Variable": "independent variables", "Weight": "weights", "Potential": "potentials",
    "Distribution": "distributions", "MaxPotential": "max-potentials", "Possibility": "possibility distributions",
    "Ranking": "ranking functions", "SetPotential": "set potentials", "Mass": "masses", "SignedMass": "signed masses",
    "Indices": "index sets", "Tree": "trees", "Element": "elements", "Subset": "sets", "Member": "members",
    "Real": "real numbers", "SignedPotential": "signed potentials", "UnnormalizedMass": "unnormalized masses",
    "commutative semiring": "commutative semirings", "idempotent semiring": "idempotent semirings",
    "semiring valuation": "valuations",
}
# fmt: on


class TheoremClause(NamedTuple):
    """One line of a theorem: a `keyword` such as "if" or "then", and a formula."""

    keyword: str
    math: Math


def typeset_claim(claim: Claim, notation: Notation) -> list[TheoremClause]:
    """Return the clauses of `claim` in `notation`, or none if it is too large to inline."""
    try:
        return list(_ClaimWriter(claim, notation).iter_clauses())
    except InliningLimitError:
        return []


def typeset_formula(term: Term, notation: Notation) -> Math:
    """Typeset `term` in `notation`, or return its source text if it is too large to inline."""
    try:
        return FormulaWriter(notation, "").typeset_term(TermInliner().inline_term(term, {}, find_free_names(term)))
    except InliningLimitError:
        return Upright(term.text)


class _ClaimWriter:
    def __init__(self, claim: Claim, notation: Notation) -> None:
        self.claim = claim
        self.indices = next((p.name for p in claim.parameters if p.type in ("Indices", "Tree")), "")
        self.writer, self.inliner = FormulaWriter(notation, self.indices), TermInliner()
        self.names: dict[str, Closure] = {}
        self.used_names = frozenset(parameter.name for parameter in claim.parameters)

    def iter_clauses(self) -> Iterator[TheoremClause]:
        """Yield the parameters, the steps and the definitions of the claim as clauses."""
        shown_parameters = [parameter for parameter in self.claim.parameters if not parameter.label]
        groups: list[Math] = [
            [Upright(f"{_TYPE_PLURALS[kind]} "), join_math(map(self._typeset_parameter, group))]
            for kind, group in groupby(shown_parameters, key=lambda parameter: parameter.type)
        ]
        if groups:
            yield TheoremClause("for all", join_math(groups, Upright("; ")))
        for step in self.claim.steps:
            if step.action == "let" and step.name.partition("#")[0] == "_":
                self.names = {**self.names, step.name: Closure(step.term, self.names)}
            elif step.action == "let":
                name = make_unique_name(Term("name", step.term.sort, value=step.name), self.used_names)
                yield TheoremClause("let", [typeset_variable(name.value), " = ", self._typeset_term(step.term)])
                self.names, self.used_names = (
                    {**self.names, step.name: Closure(name, {})},
                    self.used_names | {name.value},
                )
            elif not step.is_implicit:
                yield TheoremClause("if" if step.action == "assume" else "then", self._typeset_term(step.term))
        yield from self._iter_definitions()

    def _typeset_term(self, term: Term) -> Math:
        return self.writer.typeset_term(self.inliner.inline_term(term, self.names, self.used_names))

    def _typeset_parameter(self, parameter: Parameter) -> Math:
        """Typeset `parameter` with its index, its frame and its size."""
        math: list[Math] = [typeset_variable(parameter.name)]
        if parameter.index_variable:
            index = Term("name", parameter.kind.sort, value=parameter.index_variable.partition("#")[0])
            self.names = {**self.names, parameter.index_variable: Closure(index, {})}
            math.append(Script(typeset_variable(index.value)))
        if parameter.frame:
            relation = (" ∈ " if parameter.type == "Element" else " ⊆ ") if parameter.kind.sort == EVENT else None
            math += [relation or Upright(" on "), self._typeset_term(parameter.frame)]
        if parameter.type == "Member":
            math += [" ∈ ", typeset_variable(self.indices)]
        if labels := self.claim.get_named_elements(parameter.name):
            math += [" = ", "{", Upright(", ".join(labels)), "}"]
        elif parameter.size:
            math.append(Upright(f" of size {parameter.size}"))
        return math

    def _iter_definitions(self) -> Iterator[TheoremClause]:
        """Yield a clause for each user's function that the claim calls, directly or indirectly."""
        emitted: set[str] = set()
        while pending := [function for name, function in self.writer.definitions.items() if name not in emitted]:
            for function in pending:
                emitted.add(function.name)
                body = self.writer.typeset_term(
                    self.inliner.inline_term(function.body, {}, frozenset(function.parameters))
                )
                head: Math = [Upright(function.name), "(", join_math(map(typeset_variable, function.parameters)), ")"]
                yield TheoremClause("where", [head, " = ", body])
