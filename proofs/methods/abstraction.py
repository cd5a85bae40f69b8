"""Abstracts a schema's terms under one index partition: a new parameter replaces each join or product over a region.

Giving each new parameter the value of what it stands for turns any instance of the schema into an instance of the
ordinary claim in which every term has the same value.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from typing import Any, NamedTuple

from exact.claims.frontend.sorts import BOTTOM, make_bag, make_constant, make_term
from exact.claims.terms import FRAME, GENERIC, INDEX, MAX, NUMBER, SEMIRING, SET, SUM, TRUTH, Op, Parameter, Term
from exact.claims.traversal import flatten_operands, iter_subterms
from proofs.methods.clauses import ClausalSchema
from proofs.methods.index_partitions import IndexPartition, LoopVariable, MethodNotApplicableError, SymbolicIndex

TRUE, FALSE = make_constant(True), make_constant(False)
_TYPE_NAMES = {SUM: "Potential", MAX: "MaxPotential", SET: "SetPotential", GENERIC: "semiring valuation"}
_INDEX_OPERATIONS: dict[str, Callable[..., list[SymbolicIndex]]] = {
    "indices": IndexPartition.list_indices,
    "neighbours": IndexPartition.list_neighbours,
    "branch": IndexPartition.list_branch,
}


class IndexScope(NamedTuple):
    """An index partition or a part of one, with the index or term that each name is bound to."""

    partition: IndexPartition
    bindings: Mapping[str, Any]
    merged: tuple[int, int] | None = None  # the first index stands for both, with their join or product

    def bind_name(self, name: str, value: Any) -> IndexScope:
        return self._replace(bindings={**self.bindings, name: value})


class AbstractItem(NamedTuple):
    """One item of a bag or, with `loop_variable`, one item for each value of that variable."""

    value: Any
    loop_variable: LoopVariable | None = None


class Abstraction:
    """Translates terms of a schema into terms of one ordinary claim, and collects that claim's parameters.

    A name whose value is (family, loop variable) denotes a member of the family.
    """

    def __init__(self, schema: ClausalSchema, root_scope: IndexScope) -> None:
        self.schema, self.root_scope = schema, root_scope
        self.declared_parameters = {parameter.name: parameter for parameter in schema.claim.parameters}
        self.parameters = {p.name: p for p in schema.claim.parameters if p.kind.sort == SEMIRING}
        self.facts: list[Term] = []  # what is known of the new parameters
        self.products: list[tuple[str, Term]] = []  # (pattern of the domain, product over a region)
        self._abstracted_terms: dict[object, Term] = {}

    def abstract_term(self, term: Term, scope: IndexScope) -> Any:
        """Return the ordinary term or the index that `term` denotes in `scope`."""
        args = term.args
        match term.op:
            case "name":
                return scope.bindings[term.value] if term.value in scope.bindings else self.get_member(term.value, None)
            case "at" if args[0].op == "name":
                index = self.abstract_term(args[1], scope)
                indices = scope.merged if scope.merged and index == scope.merged[0] else [index]
                return _fold_terms(term, [self.get_member(args[0].value, member_index) for member_index in indices])
            case "join" | "combine":
                return _fold_terms(term, [self.abstract_term(arg, scope) for arg in args])
            case "join_all" | "combine_all":
                return _fold_terms(term, [self.aggregate_item(item) for item in self.abstract_bag(args[0], scope)])
            case "domain":
                return self.get_domain(self.abstract_term(args[0], scope))
            case "repeat":
                return self._abstract_power(self.abstract_term(args[0], scope), args[1], scope)
            case "collect" if args[0].op == "name":
                return self._abstract_collect(args[0].value, self.abstract_term(args[1], scope), None, scope.partition)
            case "equal" if args[0].sort == INDEX:
                a, b = (self.abstract_term(arg, scope) for arg in args)
                if not isinstance(a, int) and not isinstance(b, int):
                    raise MethodNotApplicableError
                return make_constant(a == b)
            case "equal" if args[0].op == "count" and args[1].op == "constant":
                items = self.abstract_bag(args[0].args[0], scope)
                if any(item.loop_variable for item in items) and len(items) <= args[1].value:
                    raise MethodNotApplicableError
                return make_constant(len(items) == args[1].value)
            case "all" | "any":
                return self._abstract_quantifier(term.op, self.abstract_bag(args[0], scope))
        if term.sort in (NUMBER, INDEX) or term.sort.parts:
            raise MethodNotApplicableError
        values = tuple(
            self._abstract_explicit_bag(arg, scope) if arg.sort.name == "bag" else self.abstract_term(arg, scope)
            for arg in args
        )
        if term.op == "not" and values[0].op == "constant":
            return make_constant(not values[0].value)
        if term.op in ("and", "or") and all(operand.op == "constant" for operand in values):
            return self._abstract_quantifier("all" if term.op == "and" else "any", list(map(AbstractItem, values)))
        return Term(term.op, term.sort, values, term.value)

    def abstract_bag(self, term: Term, scope: IndexScope) -> list[AbstractItem]:
        """Return the items of the bag `term` in `scope`."""
        args = term.args
        match term.op:
            case op if op in _INDEX_OPERATIONS:
                indices = _INDEX_OPERATIONS[op](scope.partition, *(self.abstract_term(arg, scope) for arg in args))
                return [AbstractItem(index, index if isinstance(index, LoopVariable) else None) for index in indices]
            case "bag":
                return [AbstractItem(self.abstract_term(arg, scope)) for arg in args]
            case "concat":
                return [item for arg in args for item in self.abstract_bag(arg, scope)]
            case "if" if (test := self.abstract_term(args[0], scope)).op == "constant":
                return self.abstract_bag(args[1 if test.value else 2], scope)
            case "for":
                return list(self._iter_loop_items(term, scope))
        raise MethodNotApplicableError

    def _iter_loop_items(self, term: Term, scope: IndexScope) -> Iterator[AbstractItem]:
        """Yield the items of the comprehension `term`. Nested loops over regions are not supported."""
        for outer in self.abstract_bag(term.args[0], scope):
            inner = self.abstract_bag(term.args[1], scope.bind_name(term.value, outer.value))
            if outer.loop_variable and (len(inner) > 1 or any(item.loop_variable for item in inner)):
                raise MethodNotApplicableError
            yield from (AbstractItem(item.value, outer.loop_variable or item.loop_variable) for item in inner)

    def _abstract_explicit_bag(self, term: Term, scope: IndexScope) -> Term:
        """Return the bag `term` as an ordinary term. No item may range over a region."""
        items = self.abstract_bag(term, scope)
        if any(item.loop_variable or not isinstance(item.value, Term) for item in items):
            raise MethodNotApplicableError
        return make_term("bag", term.sort, *(item.value for item in items))

    @staticmethod
    def _abstract_quantifier(op: Op, items: list[AbstractItem]) -> Term:
        """Return `all` or `any` (`op`) of `items`. Items that range over a region must be constants."""
        if any(item.value.op != "constant" for item in items):
            if any(item.loop_variable for item in items):
                raise MethodNotApplicableError
            return make_term(op, TRUTH, make_bag([item.value for item in items]))
        return make_constant((all if op == "all" else any)(item.value.value for item in items))

    def get_member(self, family: str, index: SymbolicIndex | None) -> Term:
        """Return the member of `family` at `index`, or the plain parameter `family` if `index` is None."""
        declared = self.declared_parameters[family]
        if (declared.index_variable is None) != (index is None) or not isinstance(index, int | LoopVariable | None):
            raise MethodNotApplicableError
        if isinstance(index, LoopVariable):
            return make_term("name", declared.kind.sort, value=(family, index))
        name = family if index is None else f"{family}[{index}]"
        if name not in self.parameters:
            frame = self.get_declared_frame(family, index, self.root_scope) if declared.frame else None
            self.parameters[name] = Parameter(name, declared.type, frame)
        return make_term("name", declared.kind.sort, value=name)

    def get_declared_frame(self, family: str, index: SymbolicIndex | None, scope: IndexScope) -> Term:
        """Return the frame in the type of the member of `family` at `index`."""
        frame: Term = self.abstract_term(
            self.schema.frames[family], scope.bind_name(self.declared_parameters[family].index_variable or "", index)
        )
        return frame

    def get_domain(self, v: Term) -> Term:
        """Return the domain of the abstracted valuation `v` as a term."""
        if v.op == "name" and isinstance(v.value, tuple):
            return self.get_declared_frame(v.value[0], v.value[1], self.root_scope)
        if v.op == "name":
            return self.parameters[v.value].frame or BOTTOM
        if v.op in ("transport", "unit", "null"):
            return v.args[-1]
        if v.op not in ("combine", "inverse", "support", "contour"):
            raise MethodNotApplicableError
        return _fold_terms(BOTTOM, map(self.get_domain, v.args))

    def aggregate_item(self, item: AbstractItem) -> Term:
        """Return the join or the product of the values of `item` over its region."""
        value: Term = item.value
        if item.loop_variable is None:
            return value
        if value.sort == FRAME:
            return _fold_terms(
                value, [self._join_over_region(part, item.loop_variable) for part in flatten_operands("join", value)]
            )
        return _fold_terms(
            value, [self._multiply_over_region(part, item.loop_variable) for part in flatten_operands("combine", value)]
        )

    def _join_over_region(self, frame: Term, loop_variable: LoopVariable) -> Term:
        """Return a term for the join of `frame` over all values of `loop_variable`."""
        if not _depends_on_variable(frame, loop_variable):
            return frame
        if loop_variable.branch_of:  # the join over one branch is a family of its own, indexed by the neighbours
            if frame.op != "name":
                raise MethodNotApplicableError
            return make_term("name", FRAME, value=(f"joined {frame.value[0]}", loop_variable.branch_of))
        if frame.op == "name" and frame.value[0].startswith("joined "):
            region_variable = LoopVariable(loop_variable.region)
            return self._join_over_region(
                make_term("name", FRAME, value=(frame.value[0].removeprefix("joined "), region_variable)),
                region_variable,
            )
        return self._get_or_add_parameter(format_pattern(frame, loop_variable), frame, loop_variable, None)

    def _multiply_over_region(self, v: Term, loop_variable: LoopVariable) -> Term:
        """Return a term for the product of the valuation `v` over all values of `loop_variable`."""
        if loop_variable.branch_of:
            raise MethodNotApplicableError
        key, frame = format_pattern(v, loop_variable), self.get_domain(v)
        is_new, product = (
            key not in self._abstracted_terms,
            self._get_or_add_parameter(key, v, loop_variable, self.aggregate_item(AbstractItem(frame, loop_variable))),
        )
        if _depends_on_variable(v, loop_variable) or v.sort == SET:
            self.products += [(format_pattern(frame, loop_variable), product)] * is_new
            return product
        # A power of v is v times a valuation, which among real numbers can be taken to be positive.
        self.facts += [make_term("positive", TRUTH, product)] * (is_new and v.sort != GENERIC)
        return _fold_terms(v, [v, product])

    def _get_or_add_parameter(
        self, key: object, prototype: Term, loop_variable: LoopVariable, frame: Term | None
    ) -> Term:
        """Return the new parameter for `key`, declaring it on `frame` with the sort of `prototype` on first use."""
        if key not in self._abstracted_terms:
            stem = (
                prototype.value[0]
                if prototype.op == "name" and isinstance(prototype.value, tuple)
                else f"u{len(self._abstracted_terms)}"
            )
            name = f"{stem}[{loop_variable.region if loop_variable.node is None else f'next to {loop_variable.node}'}]"
            name += "'" * (name in self.parameters) * len(self._abstracted_terms)
            self.parameters[name] = Parameter(name, _TYPE_NAMES.get(prototype.sort, "Frame"), frame)
            self._abstracted_terms[key] = make_term("name", prototype.sort, value=name)
        return self._abstracted_terms[key]

    def _abstract_power(self, v: Term, exponent: Term, scope: IndexScope) -> Term:
        """Return the product of `exponent` copies of the valuation `v`."""
        offset = int(exponent.op == "subtract")
        if exponent.op == "constant" and exponent.value <= len(self.declared_parameters) + 4:
            items = [AbstractItem(v)] * int(exponent.value)
        elif exponent.op != "constant":
            counted = self.abstract_bag((exponent.args[0] if offset else exponent).args[0], scope)
            items = [AbstractItem(v) for item in counted if not item.loop_variable][offset:] + [
                AbstractItem(v, i.loop_variable) for i in counted if i.loop_variable
            ]
        else:
            raise MethodNotApplicableError
        return _fold_terms(v, list(map(self.aggregate_item, items)) or [make_term("unit", v.sort, self.get_domain(v))])

    def _abstract_collect(
        self, family: str, node: SymbolicIndex, parent: SymbolicIndex | None, partition: IndexPartition
    ) -> Term:
        """Return the result of the collect phase for `family` at `node`, without the message from `parent`.

        A new parameter replaces the product of a node's valuation and the messages from its region.
        """
        if not isinstance(node, int):
            raise MethodNotApplicableError
        local_valuation = self.get_member(family, node)
        frame, factors = self.get_domain(local_valuation), []
        for other in partition.list_neighbours(node):
            if isinstance(other, LoopVariable):
                local_valuation = self._get_or_add_parameter(("collect", family, node), local_valuation, other, frame)
            elif other != parent:
                factors.append(
                    make_term(
                        "transport", local_valuation.sort, self._abstract_collect(family, other, node, partition), frame
                    )
                )
        return _fold_terms(local_valuation, [local_valuation, *factors])


def _depends_on_variable(term: Term, loop_variable: LoopVariable) -> bool:
    """Whether `term` contains a family's member at `loop_variable`."""
    return any(isinstance(part.value, tuple) and part.value[1] is loop_variable for part in iter_subterms(term))


def _fold_terms(prototype: Term, terms: Iterable[Term]) -> Term:
    """Return the join of `terms` if `prototype` is a frame, and their product if it is a valuation."""
    sort, op = prototype.sort, "join" if prototype.sort == FRAME else "combine"
    parts = [part for term in terms for part in flatten_operands(op, term)]
    if sort == FRAME:
        parts = list(dict.fromkeys(part for part in parts if part != BOTTOM))
    elif sort not in _TYPE_NAMES and len(parts) > 1:
        raise MethodNotApplicableError
    neutral = BOTTOM if sort == FRAME else make_term("unit", sort, BOTTOM)
    return reduce(lambda a, b: make_term("join" if sort == FRAME else "combine", sort, a, b), parts or [neutral])


def format_pattern(term: Term, loop_variable: LoopVariable) -> str:
    """Return a canonical key of `term`. Terms with equal keys are equal at every value of `loop_variable`."""
    if loop_variable.branch_of:
        raise MethodNotApplicableError

    def format_subterm(part: Term) -> str:
        if isinstance(part.value, tuple):
            if part.value[1] is not loop_variable:
                raise MethodNotApplicableError
            return f"{part.value[0]!r}[*]"
        is_commutative = part.op in ("join", "combine")
        args = (
            sorted(map(format_subterm, flatten_operands(part.op, part)))
            if is_commutative
            else map(format_subterm, part.args)
        )
        return f"{part.op}:{part.sort.name}:{part.value!r}({', '.join(args)})"

    return f"{format_subterm(term)} for * {loop_variable.region} {loop_variable.node}"
