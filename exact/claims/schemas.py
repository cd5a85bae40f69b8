"""Instantiation of a schema, a claim over any number of frames or any tree, to an ordinary claim for each case."""

import operator
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import reduce
from itertools import count, product
from typing import NamedTuple

from exact.claims import tree_shapes
from exact.claims.definedness import may_be_undefined
from exact.claims.frontend.sorts import make_concat, make_constant, make_term
from exact.claims.terms import (
    FRAME,
    INDEX,
    TRUTH,
    Claim,
    ClaimStep,
    DeclaredSemiring,
    Parameter,
    Sort,
    Term,
    make_bag_sort,
)
from exact.claims.traversal import BINDERS, iter_subterms, map_operands
from exact.claims.tree_shapes import Tree
from exact.errors import LimitError, SeparoidError

MAX_INDICES = 6
MAX_NODES = 8
MAX_MEMBERS = 3
MAX_TERMS = 200_000

_TRUE, _FALSE = make_constant(True), make_constant(False)
_RELATIONS = {"equal": operator.eq, "less": operator.lt, "at_most": operator.le}


class SchemaCase(NamedTuple):
    """One size and shape of a schema. The indices are 1 to `size`, and `edges` is None unless they form a tree."""

    size: int
    edges: tuple[tuple[int, int], ...] | None = None
    members: tuple[tuple[str, int], ...] = ()

    def __str__(self) -> str:
        edges = ", ".join(f"{v}-{w}" for v, w in self.edges or ())
        shape = f"n = {self.size}" if self.edges is None else f"the tree {edges or 'of one node'}"
        return ", ".join([shape, *(f"{name} = {index}" for name, index in self.members)])


def has_tree_parameter(schema: Claim) -> bool:
    return any(parameter.type == "Tree" for parameter in schema.parameters)


def get_max_size(schema: Claim) -> int:
    """Return the size up to which the cases of `schema` are checked one by one."""
    return MAX_NODES if has_tree_parameter(schema) else MAX_INDICES


def describe_scope(schema: Claim, size: int) -> str:
    """Describe the cases of `schema` up to `size`, as in "each n up to 4"."""
    return f"each tree up to {size} nodes" if has_tree_parameter(schema) else f"each n up to {size}"


def iter_instantiations(schema: Claim, size: int) -> Iterator[tuple[SchemaCase, Claim]]:
    """Yield each case of `schema` up to `size` with its ordinary claim, smallest first."""
    for case in iter_cases(schema, size):
        if claim := instantiate_schema(schema, case):
            yield case, claim


def iter_cases(schema: Claim, max_size: int) -> Iterator[SchemaCase]:
    """Yield each shape of `schema` up to `max_size` with each choice of members, up to permutation of the indices.

    If the schema applies a rule in the order of the indices, no permutation is a symmetry.
    """
    is_ordered = any(term.op == "in_turn" for term in iter_subterms(*(step.term for step in schema.steps)))
    names = [parameter.name for parameter in schema.parameters if parameter.type == "Member"]
    if len(names) > MAX_MEMBERS:
        cause = f"the claim has more than the limit of {MAX_MEMBERS} Member parameters; use all(... for i in I)"
        raise LimitError(cause, schema.location)
    sizes = range(1, max_size + 1)
    for size, tree in [
        (n, tree) for n in sizes for tree in (tree_shapes.enumerate_trees(n) if has_tree_parameter(schema) else [None])
    ]:
        seen = set()
        for members in product(range(1, size + 1), repeat=len(names)):
            key = tree_shapes.compute_canonical_form(tree, members) if tree else tuple(map(members.index, members))
            if key not in seen or is_ordered:
                seen.add(key)
                yield SchemaCase(
                    size, tree_shapes.list_edges(tree) if tree else None, tuple(zip(names, members, strict=True))
                )


def find_case(schema: Claim, title: object) -> tuple[SchemaCase, Claim]:
    """Return the case of `schema` whose string form is `title`, with its claim.

    Raises SeparoidError if there is none.
    """
    for case in iter_cases(schema, get_max_size(schema)):
        if str(case) == title and (claim := instantiate_schema(schema, case)):
            return case, claim
    raise SeparoidError(f"{schema.name} has no case {title!r}; name one such as {str(next(iter_cases(schema, 1)))!r}")


def instantiate_schema(schema: Claim, case: SchemaCase) -> Claim | None:
    """Return the ordinary claim of `schema` in `case`, or None if the choice of members violates an assumption."""
    instantiator = _Instantiator(schema, case)
    names: dict[str, Term] = {name: _make_index(index) for name, index in case.members}
    parameters: list[Parameter] = []
    for parameter in schema.parameters:
        if parameter.index_variable:
            names[parameter.name] = make_term("indices", Sort("indexed"), value=parameter.name)
            for index in range(1, case.size + 1):
                frame = parameter.frame and instantiator.instantiate_term(
                    parameter.frame, {**names, parameter.index_variable: _make_index(index)}
                )
                parameters.append(
                    replace(parameter, name=f"{parameter.name}[{index}]", frame=frame, index_variable=None)
                )
        elif parameter.type not in ("Indices", "Tree", "Member"):
            parameters.append(
                replace(parameter, frame=parameter.frame and instantiator.instantiate_term(parameter.frame, names))
            )
    steps: list[ClaimStep] = []
    for step in schema.steps:
        term = instantiator.instantiate_term(step.term, names)
        if step.action == "let" and _is_literal(term):
            names[step.name] = term
        elif step.action == "assume" and term == _FALSE and all(earlier.action != "assert" for earlier in steps):
            return None
        elif step.action != "assume" or term != _TRUE:
            steps.append(replace(step, term=term))
            if step.action == "let" and may_be_undefined(term, instantiator.partial_names):
                instantiator.partial_names.add(step.name)
    return replace(schema, parameters=tuple(parameters), steps=tuple(steps))


def _make_index(index: int) -> Term:
    return make_term("constant", INDEX, value=index)


def _is_static(sort: Sort) -> bool:
    """Whether `sort` consists of indices or is an indexed family, so that the case determines its values."""
    if sort.name == "indexed":
        return True
    return sort == INDEX or (sort.name == "bag" and _is_static(sort.parts[0]))


def _is_literal(term: Term) -> bool:
    """Whether `term` is a constant, an indexed family, or a bag of such terms."""
    return term.op in ("constant", "indices") or (term.op == "bag" and all(map(_is_literal, term.args)))


class _Instantiator:
    """Evaluates the subterms that depend on indices alone, and gives each bound variable a fresh name."""

    def __init__(self, schema: Claim, case: SchemaCase) -> None:
        self.location = schema.location
        self.tree: Tree = tree_shapes.build_tree(case.size, case.edges or ())
        self.counter = count(1)
        self.partial_names = set[str]()  # the assignments that may be undefined

    def instantiate_term(self, term: Term, names: Mapping[str, Term]) -> Term:
        """Return `term` specialised to the case, with `names` substituted and its source location kept."""
        if next(self.counter) > MAX_TERMS:
            raise LimitError(f"a case of this claim has more than the limit of {MAX_TERMS:,} terms", self.location)
        result = self._instantiate_node(term, names)
        return result if term.op == "at" else replace(result, location=term.location, text=term.text)

    def _instantiate_node(self, term: Term, names: Mapping[str, Term]) -> Term:
        """Specialise `term` by its operator. Calls that involve indices are inlined."""
        if term.op == "name":
            return names.get(term.value, term)
        if term.op == "indices":
            return make_term("bag", term.sort, *map(_make_index, self.tree))
        if term.op == "lifted":
            semiring, op = term.value
            return _apply_semiring(self._instantiate_node(replace(term, op=op, value=None), names), semiring)
        if term.op in BINDERS:
            return self._instantiate_binder(term, self.instantiate_term(term.args[0], names), names)
        args = tuple(self.instantiate_term(arg, names) for arg in term.args)
        if term.op == "call" and any(_is_static(part.sort) for part in iter_subterms(*term.args, term.value.body)):
            return self._instantiate_under_bindings(
                list(zip(term.value.parameters, args, strict=True)), term.value.body, {}
            )
        if term.op in ("at", "neighbours", "branch", "collect"):
            if not all(map(_is_literal, args)):
                raise LimitError("an index or a family may not depend on the values of parameters", term.location)
            return self._evaluate_index_operator(term, *(arg.value for arg in args))
        if term.op == "in_turn":
            return _apply_in_turn(term, args[0])
        return _fold_constants(replace(term, args=args), self.partial_names)

    def _instantiate_under_bindings(
        self, bindings: list[tuple[str, Term]], body: Term, names: Mapping[str, Term]
    ) -> Term:
        """Instantiate `body` under `bindings`.

        A literal or a total name is substituted, and any other value gets a `let`.
        """
        if not bindings:
            return self.instantiate_term(body, names)
        name, value = bindings[0]
        if _is_literal(value) or (value.op == "name" and value.value not in self.partial_names):
            return self._instantiate_under_bindings(bindings[1:], body, {**names, name: value})
        fresh = make_term("name", value.sort, value=f"{name}#{next(self.counter)}'")
        return make_term(
            "let",
            body.sort,
            value,
            self._instantiate_under_bindings(bindings[1:], body, {**names, name: fresh}),
            value=fresh.value,
        )

    def _instantiate_binder(self, term: Term, source: Term, names: Mapping[str, Term]) -> Term:
        """Instantiate the `let` or `for` `term`, whose first operand became `source`.

        A loop over literals is unrolled.
        """
        body = term.args[1]
        if term.op == "let":
            return self._instantiate_under_bindings([(term.value, source)], body, names)
        if _is_literal(source):
            bodies = [self.instantiate_term(body, {**names, term.value: item}) for item in source.args]
            return reduce(make_concat, bodies, make_term("bag", term.sort))
        fresh = make_term("name", source.sort.parts[0], value=f"{term.value}#{next(self.counter)}'")
        return make_term(
            "for", term.sort, source, self.instantiate_term(body, {**names, term.value: fresh}), value=fresh.value
        )

    def _evaluate_index_operator(self, term: Term, *values: str | int) -> Term:
        """Evaluate `term`, an `at`, `collect`, `neighbours` or `branch`, on the literal `values`."""

        def make_member(index: int | str) -> Term:
            name = f"{values[0]}[{index}]"
            return Term("name", term.sort, value=name, text=name)

        def collect_at(node: int, parent: int) -> Term:
            """Return the valuation of `node` times the messages from its other neighbours (Kohlas, (6.29))."""
            frame = make_term("domain", FRAME, make_member(node))
            messages = [
                make_term("transport", term.sort, collect_at(w, node), frame) for w in self.tree[node] if w != parent
            ]
            return reduce(lambda v, w: make_term("combine", term.sort, v, w), messages, make_member(node))

        if term.op == "at":
            return make_member(values[1])
        if term.op == "collect":
            return collect_at(int(values[1]), 0)
        nodes = (
            self.tree[int(values[0])] if term.op == "neighbours" else tree_shapes.branch(self.tree, *map(int, values))
        )
        return make_term("bag", make_bag_sort(INDEX), *map(_make_index, nodes))


def _apply_semiring(term: Term, semiring: DeclaredSemiring) -> Term:
    """Return `term`, an instantiated product or `collect`, with the definitions of `semiring` for its operators."""
    if term.op == "combine_all":
        if term.args[0].op != "bag":
            raise LimitError(f"the factors of a product in {semiring.name} may depend only on indices", term.location)
        factors = term.args[0].args or (make_term("unit", term.sort, make_term("bottom", FRAME)),)
        term = reduce(lambda v, w: make_term("combine", term.sort, v, w), factors)
    implementation = next((key for key, op in semiring.operators.items() if op == term.op), None)
    if implementation is None:
        return term
    term = map_operands(term, lambda operand: _apply_semiring(operand, semiring))
    return term if isinstance(implementation, str) else replace(term, op="call", value=implementation)


def _apply_in_turn(term: Term, items: Term) -> Term:
    """Return the nested calls that the `in_turn` `term` denotes for `items`. Of no items it is undefined."""
    if items.op != "bag":
        raise LimitError("the sources of a rule may be filtered by their indices only", term.location)
    if not items.args:
        return make_term("normalize", term.sort, make_term("null", term.sort, make_term("bottom", FRAME)))
    return reduce(lambda v, w: make_term("call", term.sort, v, w, value=term.value), items.args)


def _fold_constants(term: Term, partial_names: set[str]) -> Term:
    """Simplify the root of `term` where its operands are literals. `partial_names` may be undefined."""
    args = term.args
    match term.op:
        case "equal" | "less" | "at_most" if args[0].op == args[1].op == "constant":
            return make_constant(_RELATIONS[term.op](args[0].value, args[1].value))
        case "not" if args[0].op == "constant":
            return make_constant(not args[0].value)
        case "if" if args[0].op == "constant":
            return args[1] if args[0].value else args[2]
        case "and" | "or" if args[0].op == "constant":
            return args[1] if args[0].value == (term.op == "and") else args[0]
        case "concat":
            return make_concat(*args)
        case "count" if _is_literal(args[0]):
            return make_constant(len(args[0].args))
        case "all" | "any" if args[0].op == "bag":
            neutral, decisive = (_TRUE, _FALSE) if term.op == "all" else (_FALSE, _TRUE)
            items = [item for item in args[0].args if item != neutral]
            if decisive in items or not items:
                return decisive if items else neutral
            # An item of `any` is not in an asserted position, and must not move into one if it may be undefined.
            if len(items) == 1 and (term.op == "all" or not may_be_undefined(items[0], partial_names)):
                return items[0]
            return make_term(term.op, TRUTH, make_term("bag", args[0].sort, *items))
        case "independent" if args[0].op == "bag" and len(args[0].args) < 2 and _has_only_joined_names(term):
            return term if may_be_undefined(term, partial_names) else _TRUE
    return term


def _has_only_joined_names(term: Term) -> bool:
    """Whether the `independent` `term` is about joins of names. Stored proofs of schemas depend on this exact test."""
    return all(part.op in ("independent", "bag", "name", "join", "join_all", "bottom") for part in iter_subterms(term))
