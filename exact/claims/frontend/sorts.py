"""Sorts in the type checker: their descriptions and unification, and constructors of typed terms."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import Any

from exact.claims.terms import EVENT, FRAME, NOTHING, NUMBER, TRUTH, Op, Sort, Term, make_bag_sort
from exact.errors import ClaimError
from exact.numbers import make_ratio

INTEGER = Sort("number", tag="integer")
PRINTED_NUMBER = Sort("tuple", (NUMBER, NUMBER, NUMBER), tag="printed")  # a literal such as "0.667"; see printed.py

_SORT_DESCRIPTIONS = {
    "truth": "a truth value",
    "number": "a number",
    "frame": "a frame",
    "event": "an event",
    "sum": "a Potential",
    "max": "a MaxPotential",
    "set": "a SetPotential",
    "generic": "a valuation of a semiring",
    "bag": "a collection",
    "tuple": "a tuple",
    "index": "an index",
    "indexed": "an indexed family",
    "nothing": "nothing",
}


def make_term(op: Op, sort: Sort, *args: Term, value: Any = None) -> Term:
    return Term(op, sort, args, value)


EVERYTHING, BOTTOM = make_term("everything", EVENT), make_term("bottom", FRAME)


def make_constant(value: Fraction | int) -> Term:
    """Return the constant term of `value`, a truth value or a number. An integer is tagged as one."""
    if isinstance(value, bool):
        return make_term("constant", TRUTH, value=value)
    return make_term("constant", INTEGER if value.denominator == 1 else NUMBER, value=make_ratio(value))


def is_printed_number(sort: Sort) -> bool:
    return sort == PRINTED_NUMBER and sort.tag == PRINTED_NUMBER.tag


def is_tuple(sort: Sort) -> bool:
    """Whether `sort` is that of a tuple whose parts a claim may read."""
    return sort.name == "tuple" and not is_printed_number(sort)


def describe_sort(sort: Sort) -> str:
    """Describe `sort` with its article, for a message."""
    if is_printed_number(sort):
        return "a number in quotes"
    if sort.name == "bag" and sort.parts[0] != NOTHING:
        return f"a collection in which each item is {describe_sort(sort.parts[0])}"
    return f"a valuation of {sort.tag}" if sort.tag and sort != NUMBER else _SORT_DESCRIPTIONS[sort.name]


def make_sort_key(sort: Sort) -> tuple[Any, ...]:
    """Return a hashable key for `sort` that, unlike its equality, distinguishes tags."""
    return (sort.name, sort.tag, *map(make_sort_key, sort.parts))


def count_sort_nodes(sort: Sort) -> int:
    return 1 + sum(map(count_sort_nodes, sort.parts))


def retag_term(term: Term, tag: str) -> Term:
    """Return `term` with the tag of its sort set to `tag`."""
    return replace(term, sort=replace(term.sort, tag=tag))


def _try_unify(a: Sort, b: Sort) -> Sort | None:
    """Return the most specific sort that covers `a` and `b`, or None if there is none."""
    if NOTHING in (a, b):
        return b if a == NOTHING else a
    if a == b == NUMBER:
        return a if a.tag == b.tag else NUMBER
    if (a.name, a.tag, len(a.parts)) != (b.name, b.tag, len(b.parts)):
        return None
    parts = tuple(filter(None, map(_try_unify, a.parts, b.parts, strict=True)))
    return replace(a, parts=parts) if len(parts) == len(a.parts) else None


def unify_sorts(description: str, *sorts: Sort) -> Sort:
    """Return the common sort of `sorts`. Raises ClaimError, naming `description`, if they have none."""

    def unify_pair(a: Sort, b: Sort) -> Sort:
        if sort := _try_unify(a, b):
            return sort
        remedy = {
            frozenset([EVENT, NUMBER]): "an event is compared with `empty`, and counted with len(elements(S, A))",
            frozenset([EVENT, FRAME]): "use `empty` and `everything` for events, and `bottom` for frames",
            frozenset([TRUTH, NUMBER]): "use `1 if condition else 0`, or check the parentheses",
            frozenset([NUMBER, PRINTED_NUMBER]): 'compare with a rounded number by printed(x, "0.667")',
        }.get(frozenset([a, b]), "give them one sort")
        raise ClaimError(f"{description} have different sorts: {describe_sort(a)} and {describe_sort(b)}; {remedy}")

    return reduce(unify_pair, sorts, NOTHING)


def make_bag(items: Sequence[Term]) -> Term:
    return make_term(
        "bag", make_bag_sort(unify_sorts("the items of this collection", *(item.sort for item in items))), *items
    )


def make_concat(a: Term, b: Term) -> Term:
    """Return the concatenation of the bags `a` and `b`, as a literal bag if both are literal."""
    sort = unify_sorts("these collections", a.sort, b.sort)
    return make_term("bag", sort, *a.args, *b.args) if a.op == b.op == "bag" else make_term("concat", sort, a, b)


def make_elements(frame: Term) -> Term:
    return make_term("elements", make_bag_sort(EVENT), EVERYTHING, frame)


def convert_to_condition(term: Term) -> Term:
    """Return `term` as a truth value: an event is true if it is not empty. Raises ClaimError for other sorts."""
    if term.sort == EVENT:
        return replace(make_term("nonempty", TRUTH, term), location=term.location, text=term.text)
    if term.sort != TRUTH:
        remedy = {
            "tuple": "join the parts with `and`",
            "bag": "use all(...) or any(...)",
            "number": "compare it, as in x != 0",
        }.get(term.sort.name, "compare it with ==")
        raise ClaimError(f"{describe_sort(term.sort)} is not a condition; {remedy}", term.location)
    return term


def make_balanced_chain(op: Op, conditions: Sequence[Term]) -> Term:
    """Return `op`, `and` or `or`, of one or more `conditions` in order, as a balanced tree."""
    half = len(conditions) // 2
    return (
        make_term(op, TRUTH, make_balanced_chain(op, conditions[:half]), make_balanced_chain(op, conditions[half:]))
        if half
        else conditions[0]
    )
