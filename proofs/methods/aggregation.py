"""Induction on the number of indices, for schemas that use their families only in joins, unions, products and sums.

Over n + 1 indices each such aggregate is its value over n indices, combined with the item at the last index. The step
has a new parameter for that value, and assumes the schema's assertions of those parameters.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import count, takewhile

from exact.claims import schemas
from exact.claims.frontend.sorts import make_term
from exact.claims.terms import (
    EVENT,
    FRAME,
    INDEX,
    MAX,
    SET,
    SUM,
    TRUTH,
    Claim,
    ClaimStep,
    Op,
    Parameter,
    Term,
)
from exact.claims.traversal import find_free_names, iter_subterms, map_operands, substitute
from proofs.kernel.combination import make_lemma_step
from proofs.methods.index_partitions import MethodNotApplicableError

_BINARY_OPERATORS: dict[str, Op] = {
    "join_all": "join",
    "union_all": "union",
    "combine_all": "combine",
    "product": "multiply",
    "sum": "add",
}
_VALUATION_TYPES = {SUM: "Potential", MAX: "MaxPotential", SET: "SetPotential"}


def _require(condition: object) -> None:
    if not condition:
        raise MethodNotApplicableError


class _Aggregates:
    """The parameters of the induction step. A family's own name stands for its member at the last index."""

    def __init__(self, claim: Claim) -> None:
        self.families = {parameter.name: parameter for parameter in claim.parameters if parameter.index_variable}
        self.parameters: dict[str, Parameter] = {}
        self.rests: dict[tuple[str, Term], Term] = {}  # by operator and item: the aggregate over the other indices
        for parameter in claim.parameters:
            _require(parameter.type not in ("Tree", "Member"))
            frame = parameter.frame and self.read_last_index(parameter.frame, parameter.index_variable)
            if parameter.type != "Indices":
                self.parameters[parameter.name] = replace(parameter, frame=frame, index_variable=None)
        self.own_names = set(self.parameters)

    def read_last_index(self, term: Term, index_name: str | None) -> Term:
        """Return `term` at the last index, which it may mention only as `family[index_name]`."""
        if term.op == "at" and [arg.op for arg in term.args] == ["name", "name"] and term.args[1].value == index_name:
            _require(term.args[0].value in self.families)
            return make_term("name", term.sort, value=term.args[0].value)
        _require(term.op != "indices" and term.sort != INDEX and term.sort.name != "indexed")
        _require(term.op != "call" or all(part.op != "indices" for part in iter_subterms(term.value.body)))
        return map_operands(term, lambda operand: self.read_last_index(operand, index_name))

    def find_item(self, term: Term) -> Term | None:
        """Return the item at the last index, if the one operand of `term` has one item for each index."""
        loop = term.args[0] if len(term.args) == 1 else term
        if loop.op != "for" or loop.args[0].op != "indices":
            return None
        _require(loop.args[1].op == "bag" and len(loop.args[1].args) == 1)
        item = self.read_last_index(loop.args[1].args[0], loop.value)
        _require(find_free_names(item) <= self.own_names)
        return item

    def rewrite(self, term: Term, *, has_last_index: bool) -> Term:
        """Return `term` with each aggregate taken over the other indices, and if `has_last_index` over all."""
        if term.op in _BINARY_OPERATORS and (item := self.find_item(term)):
            rest = self._get_rest(term.op, item)
            return make_term(_BINARY_OPERATORS[term.op], term.sort, rest, item) if has_last_index else rest
        self.read_last_index(replace(term, args=()), None)
        return map_operands(term, lambda operand: self.rewrite(operand, has_last_index=has_last_index))

    def _get_rest(self, op: str, item: Term) -> Term:
        if (op, item) not in self.rests:
            type_name, frame = self._get_type(op, item)
            name = f"{op}({item.value if item.op == 'name' else item.text or len(self.rests)}) #{len(self.rests) + 1}"
            self.parameters[name] = Parameter(name, type_name, frame)
            self.rests[op, item] = replace(make_term("name", item.sort, value=name), text=name)
        return self.rests[op, item]

    def _get_type(self, op: str, item: Term) -> tuple[str, Term | None]:
        """Return a type, with its frame, that the aggregate `op` of `item` has over any non-empty set of indices."""
        if op in ("sum", "product"):
            return "Real", None
        leaves = [part for part in iter_subterms(item) if part.op not in ("union", "intersection", "complement")]
        _require(all(leaf.op == "name" and leaf.value in self.families for leaf in leaves))
        if item.sort == FRAME:
            return self.families[item.value].type, None
        frames = [self.parameters[leaf.value].frame for leaf in leaves]
        _require(all(frame and frame.op == "name" and frame.value in self.families for frame in frames))
        joins = dict.fromkeys(self._get_rest("join_all", frame) for frame in frames if frame)
        joined = reduce(lambda a, b: make_term("join", FRAME, a, b), joins)
        if item.sort == EVENT:
            return "Subset", joined
        _require(item.sort in _VALUATION_TYPES and not self.families[item.value].kind.is_signed)
        return _VALUATION_TYPES[item.sort], joined


def derive_aggregating_obligations(claim: Claim) -> Iterator[tuple[str, Claim]]:
    """Yield the base and the step of an induction on the number of indices of `claim`, which adds one."""
    aggregates = _Aggregates(claim)
    assumptions = list(takewhile(lambda step: step.action == "assume", claim.steps))
    body = claim.steps[len(assumptions) :]
    _require(all(step.action != "assume" for step in body))
    numbers = count(1)

    def copy_term(term: Term, replacements: dict[str, Term]) -> Term:
        return substitute(term, replacements, lambda name: f"{name}#{next(numbers)}", lambda part: part)

    # An assumption speaks of no index, or of each index alone, so it also holds without the last index.
    steps = []
    for step in assumptions:
        item = aggregates.find_item(step.term) if step.term.op == "all" else None
        steps.append(replace(step, term=item or aggregates.read_last_index(step.term, None)))
    induction_steps, earlier_names = [], dict[str, Term]()
    for step in body:
        earlier = copy_term(aggregates.rewrite(step.term, has_last_index=False), earlier_names)
        if step.action == "let":
            earlier_names[step.name] = make_term("name", step.term.sort, value=f"{step.name} #0")
            induction_steps.append(ClaimStep("let", earlier, f"{step.name} #0"))
        else:
            induction_steps.append(make_lemma_step(replace(earlier, text=f"{step.term.text} without the last index")))
        induction_steps.append(replace(step, term=copy_term(aggregates.rewrite(step.term, has_last_index=True), {})))
    # A parameter is always defined, so each item that it stands for must be.
    for _, item in aggregates.rests:
        steps.append(
            ClaimStep("assert", replace(make_term("defined", TRUTH, copy_term(item, {})), text=f"defined({item.text})"))
        )
    yield from ((f"the base {case}", base) for case, base in schemas.iter_instantiations(claim, 1))
    parameters = tuple(aggregates.parameters.values())
    yield "the step", Claim(claim.name, parameters, (*steps, *induction_steps), where_defined=claim.where_defined)
