"""Prepares a term for typesetting: inlines assignments and predicates, and gives bound variables readable names."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce

from exact.claims.terms import TRUTH, Op, Term
from exact.claims.traversal import map_operands

MAX_TERMS = 2000
MAX_DEPTH = 100

_MAX_INFIX_OPERANDS = 8  # with more, a large operator is used
_BINARY: dict[Op, Op] = {
    "all": "and", "any": "or", "join_all": "join", "union_all": "union", "combine_all": "combine", "sum": "add",
}  # fmt: skip
_DEFAULT_VARIABLE_NAMES = {"index": "i", "event": "x", "frame": "F"}


class InliningLimitError(Exception):
    """The inlined term exceeds `MAX_TERMS` or `MAX_DEPTH`."""


@dataclass(frozen=True)
class Closure:
    """A term with the bindings of its free names."""

    term: Term
    names: Mapping[str, Closure]


def make_unique_name(name: Term, used_names: frozenset[str]) -> Term:
    """Return the variable `name` under its source name, with primes appended while that is in `used_names`."""
    source_name = name.value.partition("#")[0]
    source_name = _DEFAULT_VARIABLE_NAMES.get(name.sort.name, "z") if source_name == "_" else source_name
    while source_name in used_names:
        source_name += "′"
    return replace(name, value=source_name)


class TermInliner:
    """Inlines the terms of one claim under a shared size limit, because inlining can double a term at each level."""

    def __init__(self) -> None:
        self._term_count = 0

    def inline_term(self, term: Term, names: Mapping[str, Closure], used_names: frozenset[str], depth: int = 0) -> Term:
        """Return `term` with `names`, assignments and users' predicates inlined. Bound variables avoid `used_names`."""
        self._term_count += 1
        if self._term_count > MAX_TERMS or depth > MAX_DEPTH:
            raise InliningLimitError

        def inline_child(term: Term, names: Mapping[str, Closure], used_names: frozenset[str] = used_names) -> Term:
            return self.inline_term(term, names, used_names, depth + 1)

        match term:
            case Term("name", value=name) if name in names:
                return inline_child(names[name].term, names[name].names)
            case Term("let", _, (bound, body), name):
                return inline_child(body, {**names, name: Closure(bound, names)})
            case Term("call", sort, args, function) if sort == TRUTH and not function.is_builtin:
                arguments = (Closure(arg, names) for arg in args)
                return inline_child(function.body, dict(zip(function.parameters, arguments, strict=True)))
            case Term("lifted", value=(_, op)):
                return inline_child(replace(term, op=op, value=None), names)
            case Term("part", _, (tuple_term,), index):
                tuple_term = inline_child(tuple_term, names)
                return tuple_term.args[int(index)] if tuple_term.op == "tuple" else replace(term, args=(tuple_term,))
            case Term(op, sort, (Term("bag", _, items),)) if op in _BINARY and 0 < len(items) <= _MAX_INFIX_OPERANDS:
                return reduce(
                    lambda a, b: Term(_BINARY[op], sort, (a, b)), (inline_child(item, names) for item in items)
                )
            case Term("for", _, (source, body), name):
                item = make_unique_name(Term("name", source.sort.parts[0], value=name), used_names)
                body = inline_child(body, {**names, name: Closure(item, {})}, used_names | {item.value})
                return replace(term, args=(inline_child(source, names), body), value=item.value)
        return map_operands(term, lambda operand: inline_child(operand, names))
