"""The primitive built-in functions, derived from the operator table or built here.

Every other built-in is a definition in the prelude."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

from exact.claims.frontend import sorts
from exact.claims.frontend.overloads import make_negation, resolve_binary
from exact.claims.frontend.printed import build_printed
from exact.claims.frontend.scopes import INDICES, CheckerContext, TermBuilder, require_numeric_entries
from exact.claims.frontend.sorts import BOTTOM, EVERYTHING, INTEGER, convert_to_condition, describe_sort, make_term
from exact.claims.operators import OPERATORS, Operator, list_sorts
from exact.claims.terms import (
    EVENT,
    FRAME,
    GENERIC,
    INDEX,
    MAX,
    NOTHING,
    NUMBER,
    SET,
    SUM,
    TRUTH,
    VALUATIONS,
    Op,
    Sort,
    Term,
    make_bag_sort,
    make_indexed_sort,
)
from exact.claims.traversal import iter_subterms
from exact.errors import ClaimError

CONSTANTS = {"bottom": BOTTOM, "empty": make_term("empty", EVENT), "everything": EVERYTHING}

_POTENTIAL_SORTS = (SUM, MAX)
_PAIR_SORT = Sort("tuple", (EVENT, NUMBER))


@dataclass(frozen=True)
class Primitive:
    """A built-in function. `usage` shows a call. `arity` is None if it takes one collection or several items."""

    usage: str
    arity: int | None
    build: Callable[..., Term]
    keyword: str = ""

    def __call__(self, context: CheckerContext, /, *args: Term, **keywords: Term) -> Term:
        if set(keywords) - {self.keyword} or not args or self.arity not in (None, len(args)):
            raise ClaimError(f"these are not the right arguments; write {self.usage}")
        try:
            return self.build(context, *args, **keywords)
        except _SortMismatchError as error:
            raise ClaimError(f"{error}; write {self.usage}", error.term.location) from None


class _SortMismatchError(Exception):
    def __init__(self, term: Term, expected: str) -> None:
        super().__init__(f"{term.text or 'this'} is {describe_sort(term.sort)}, where {expected} is needed")
        self.term = term


def _require_sort(term: Term, *allowed: Sort) -> Term:
    """Return `term`, after checking that its sort is one of `allowed`."""
    if term.sort not in allowed:
        raise _SortMismatchError(term, " or ".join(map(describe_sort, allowed)))
    return term


def _require_bag(context: CheckerContext, args: tuple[Term, ...], *allowed: Sort) -> Term:
    """Return `args`, one collection or several items, as a bag whose item sort is one of `allowed`."""
    items = context.collect_arguments(args)
    return items if items.sort == make_bag_sort(NOTHING) else _require_sort(items, *map(make_bag_sort, allowed))


def _derive_primitive(operator: Operator) -> Primitive:
    """Return the built-in that applies `operator`, from the usage and the signature in its row of the table.

    If its only operand is a bag, the built-in also takes the items as separate arguments.
    """
    assert operator.usage is not None and operator.operands is not None
    match operator.operands, operator.result:
        case [Sort("bag", (item_sort,))], Sort() as result:
            return Primitive(
                operator.usage,
                None,
                lambda context, *args: make_term(operator.name, result, _require_bag(context, args, item_sort)),
            )
    return Primitive(operator.usage, len(operator.operands), partial(_apply_operator, operator))


def _apply_operator(operator: Operator, context: CheckerContext, *args: Term) -> Term:
    """Check `args` against the signature of `operator`, and apply it, or the override of a user's algebra."""
    op, result = operator.name, operator.result
    assert operator.operands is not None and not isinstance(result, tuple)
    for arg, pattern in zip(args, operator.operands, strict=True):
        _require_sort(arg, *list_sorts(pattern))
    if args[0].sort in VALUATIONS and (override := context.find_override(args[0].sort, op, result)):
        return override(context, *args)
    if op == "inverse":
        context.require_builtin_combination(args[0].sort, op)
    if op == "total" and args[0].sort == GENERIC:
        return make_term("transport", args[0].sort, args[0], BOTTOM)
    if op == "total":
        require_numeric_entries(args[0])
    return make_term(op, result or args[0].sort, *args)


def _build_extremum(op: Op, context: CheckerContext, *args: Term) -> Term:
    """Return the term of `op`, `min` or `max`, over `args`. It is an integer if all of them are."""
    if len(args) == 1:
        context.convert_to_bag(args[0])
    items = _require_bag(context, args, NUMBER)
    return make_term(op, sorts.unify_sorts("", INTEGER, *items.sort.parts), items)


def _build_sum_or_product(symbol: str, context: CheckerContext, collection: Term) -> Term:
    """Return the sum, if `symbol` is "+", or else the product of `collection`, which holds numbers or valuations."""
    items = _require_bag(context, (context.convert_to_bag(collection),), NUMBER, *VALUATIONS)
    sort = items.sort.parts[0]
    if sort not in VALUATIONS:
        return make_term("sum" if symbol == "+" else "product", sort if sort == NUMBER else INTEGER, items)
    if items.op == "bag" and sort.tag:
        return reduce(partial(resolve_binary, context, symbol), items.args)
    if symbol == "+":
        require_numeric_entries(make_term("plus_all", sort))
    elif (semiring := context.get_declared_semiring(sort)) and any(t.op == "indices" for t in iter_subterms(items)):
        return make_term("lifted", sort, items, value=(semiring, "combine_all"))
    else:
        context.require_builtin_combination(sort, "product of an unordered collection")
    return make_term("plus_all" if symbol == "+" else "combine_all", sort, items)


def _build_quantifier(op: Op, context: CheckerContext, collection: Term) -> Term:
    """Return the term of `op`, `all` or `any`, over `collection`, which holds truth values or events."""

    def convert_to_truths(items: Term) -> Term:
        """Convert each of `items` to a truth value in place, so that an undefined item does not hide the others."""
        if items.op == "bag":
            return sorts.make_bag([convert_to_condition(item) for item in items.args])
        if items.op in ("for", "let", "if", "concat"):
            kept = 0 if items.op == "concat" else 1
            args = (*items.args[:kept], *map(convert_to_truths, items.args[kept:]))
            return make_term(items.op, make_bag_sort(TRUTH), *args, value=items.value)
        return context.map_bag(items, convert_to_condition) if items.sort == make_bag_sort(EVENT) else items

    return make_term(
        op, TRUTH, convert_to_truths(_require_bag(context, (context.convert_to_bag(collection),), TRUTH, EVENT))
    )


def _build_independent(context: CheckerContext, *args: Term, given: Term = BOTTOM) -> Term:
    frames = _require_bag(context, args, FRAME)
    if frames.op == "bag" and len(frames.args) < 2:
        raise ClaimError("one frame alone is always independent; write independent(A, B, given=L)")
    return make_term("independent", TRUTH, frames, _require_sort(given, FRAME))


def _build_transport(context: CheckerContext, v: Term, frame: Term) -> Term:
    if _require_sort(v, *VALUATIONS, EVENT).sort == EVENT:
        return make_term("saturate", EVENT, v, _require_sort(frame, FRAME))
    return _apply_operator(OPERATORS["transport"], context, v, frame)


def build_unit_or_null(op: Op, context: CheckerContext, sort: Sort, frame: Term) -> Term:
    """Return the element `op`, `unit` or `null`, of the algebra of `sort` on `frame`."""
    override = context.find_override(sort, op)
    return override(context, frame) if override else make_term(op, sort, frame)


def _build_unit_or_null_like(op: Op, context: CheckerContext, v: Term) -> Term:
    return build_unit_or_null(op, context, _require_sort(v, *VALUATIONS).sort, make_term("domain", FRAME, v))


def _build_table(sort: Sort, context: CheckerContext, frame: Term, pairs: Term) -> Term:
    return make_term(
        "table", sort, _require_sort(frame, FRAME), _require_bag(context, (context.convert_to_bag(pairs),), _PAIR_SORT)
    )


def _build_defined(context: CheckerContext, term: Term) -> Term:
    if term.op == "name" and term.value not in context.assigned_names:
        raise ClaimError("this name is always defined; put the term itself inside, as in defined(dempster(m1, m2))")
    return make_term("defined", TRUTH, term)


def _build_factorizes(context: CheckerContext, p: Term, frames: Term) -> Term:
    context.require_builtin_combination(_require_sort(p, *_POTENTIAL_SORTS).sort, "test of factorization")
    return make_term("factorizes", TRUTH, p, _require_bag(context, (frames,), FRAME))


def _build_selections(context: CheckerContext, bags: Term) -> Term:
    bags = context.convert_to_bag(bags)
    if bags.sort.parts[0].name != "bag":
        raise _SortMismatchError(bags, "a collection of collections")
    return make_term("selections", bags.sort, bags)


def _build_indices(_: CheckerContext, members: Term) -> Term:
    if members.sort.name != "indexed":
        raise _SortMismatchError(members, "an indexed family")
    return INDICES


def _build_entropy(context: CheckerContext, p: Term, *frames: Term, given: Term | None = None) -> Term:
    """Return the entropy under `p` of the first of `frames`, or else of its domain. A second one stands for `given`."""
    if len(frames) + (given is not None) > 2 or (p.sort == SET):
        remedy = "for a mass, use a measure such as pal_entropy(m)" if p.sort == SET else "join frames with |"
        raise ClaimError(f"entropy takes a potential, a frame and a given frame; {remedy}")
    context.require_builtin_combination(_require_sort(p, SUM).sort, "entropy")
    for name in ("transport", "normalize"):
        if context.find_override(p.sort, name):
            raise ClaimError(f"the algebra {p.sort.tag} has no entropy, as it replaces {name}; write it out with log2")
    condition = _require_sort(given or (frames[1] if frames[1:] else BOTTOM), FRAME)
    if frames:
        return make_term("entropy", NUMBER, p, _require_sort(frames[0], FRAME), condition)
    return context.bind_once(p, lambda v: make_term("entropy", NUMBER, v, make_term("domain", FRAME, v), condition))


def _build_collect(context: CheckerContext, valuations: Term, node: Term) -> Term:
    sort = _require_sort(valuations, *map(make_indexed_sort, VALUATIONS)).sort.parts[0]
    if semiring := context.get_declared_semiring(sort):
        return make_term("lifted", sort, valuations, _require_sort(node, INDEX), value=(semiring, "collect"))
    if sort.tag and context.algebras[sort.tag].operations:
        raise ClaimError(
            f"collect works in the built-in algebras and in semirings; write the messages of {sort.tag} out"
        )
    return make_term("collect", sort, valuations, _require_sort(node, INDEX))


_PRIMITIVE_LIST = [
    *(_derive_primitive(operator) for operator in OPERATORS.values() if operator.usage),
    Primitive("independent(A, B, ..., given=L)", None, _build_independent, keyword="given"),
    Primitive("entropy(p, A, given=L)", None, _build_entropy, keyword="given"),
    Primitive("transport(v, A)", 2, _build_transport),
    Primitive("unit(Potential[A])", 1, partial(_build_unit_or_null_like, "unit")),
    Primitive("null(Potential[A])", 1, partial(_build_unit_or_null_like, "null")),
    Primitive("factorizes(p, [A, B])", 2, _build_factorizes),
    Primitive("potential(A, [(x, value), ...])", 2, partial(_build_table, SUM)),
    Primitive("max_potential(A, [(x, value), ...])", 2, partial(_build_table, MAX)),
    Primitive("set_potential(A, [(S, value), ...])", 2, partial(_build_table, SET)),
    Primitive("sum(collection)", 1, partial(_build_sum_or_product, "+")),
    Primitive("prod(collection)", 1, partial(_build_sum_or_product, "*")),
    Primitive("min(numbers)", None, partial(_build_extremum, "min")),
    Primitive("max(numbers)", None, partial(_build_extremum, "max")),
    Primitive("len(collection)", 1, lambda context, items: make_term("count", INTEGER, context.convert_to_bag(items))),
    Primitive("selections(collections)", 1, _build_selections),
    Primitive("all(conditions)", 1, partial(_build_quantifier, "all")),
    Primitive("any(conditions)", 1, partial(_build_quantifier, "any")),
    Primitive(
        "implies(a, b)",
        2,
        lambda _, a, b: make_term("or", TRUTH, make_negation(convert_to_condition(a)), convert_to_condition(b)),
    ),
    Primitive('printed(x, "0.667")', 2, build_printed),
    Primitive("defined(term)", 1, _build_defined),
    Primitive("indices(family)", 1, _build_indices),
    Primitive("collect(valuations, node)", 2, _build_collect),
]
PRIMITIVES: dict[str, TermBuilder] = {primitive.usage.partition("(")[0]: primitive for primitive in _PRIMITIVE_LIST}
