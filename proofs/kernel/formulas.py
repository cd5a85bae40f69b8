"""First-order formulas about worlds and subsets, in negation normal form."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from proofs.kernel.terms import (
    HERE,
    Formula,
    Frame,
    Name,
    Subset,
    World,
    bind_name,
    evaluate_at,
    get_frame,
    make_placeholder,
    make_term,
    register_constructor,
    require,
    sort_terms,
)

TRUE, FALSE = make_term("and", ()), make_term("or", ())


@register_constructor("agree")
def agree(frame: Frame, u: World, v: World) -> Formula:
    """The formula that the worlds `u` and `v` lie in the same element of `frame`."""
    if u is v or not frame:
        return TRUE
    return make_term("agree", frame, *sort_terms((u, v)), uses=((u, frame), (v, frame)))


@register_constructor("member")
def member(event: Subset, point: World) -> Formula:
    """The formula that the world `point` lies in the subset `event`."""
    frame = event.args[1]
    return make_term("member", event, point if frame else HERE, uses=((event, -1), (point, frame)))


@register_constructor("coarser")
def coarser(a: Frame, b: Frame) -> Formula:
    """The formula `a` ≤ `b`."""
    return make_term("coarser", a & ~b, b) if a & ~b else TRUE


@register_constructor("independent")
def independent(frames: tuple[Frame, ...], given: Frame) -> Formula:
    """The formula that `frames` are independent given `given`. Frames below `given` are dropped."""
    proper = tuple(sorted(frame & ~given for frame in frames if frame & ~given))
    return make_term("independent", proper, given) if len(proper) > 1 else TRUE


@register_constructor("unknown")
def make_uninterpreted(path: tuple[int, ...], names: tuple[Name, ...]) -> Formula:
    """Return the uninterpreted predicate that `path` identifies, applied to `names`."""
    return make_term("unknown", path, names, uses=tuple((name, -1) for name in names))


def _make_junction(op: str, absorbing: Formula, parts: Iterable[Formula]) -> Formula:
    """Return the flattened `op` of `parts`, or `absorbing` if it occurs or two parts are complementary."""
    flat: dict[Formula, None] = {}
    for part in parts:
        flat.update(dict.fromkeys(part.args[0] if part.op == op else (part,)))
    if absorbing in flat or any(part.op == "not" and part.args[0] in flat for part in flat):
        return absorbing
    return next(iter(flat)) if len(flat) == 1 else make_term(op, sort_terms(flat))


@register_constructor("and")
def make_conjunction(parts: tuple[Formula, ...]) -> Formula:
    return _make_junction("and", FALSE, parts)


@register_constructor("or")
def make_disjunction(parts: tuple[Formula, ...]) -> Formula:
    return _make_junction("or", TRUE, parts)


def conjoin(*parts: Formula) -> Formula:
    """Return the conjunction of `parts`."""
    return make_conjunction(parts)


def get_conjuncts(formula: Formula) -> tuple[Formula, ...]:
    """Return the operands of `formula` if it is a conjunction, and otherwise `formula` alone."""
    return formula.args[0] if formula.op == "and" else (formula,)


def _make_quantifier(op: str, name: Name, body: Formula) -> Formula:
    """Quantify `body` over the bound `name` with `op`. A vacuous quantifier is dropped."""
    require(name.args[0] < 0, "only a name with a negative index may be bound")
    return make_term(op, name, body, binds=(name,)) if name in body.free else body


@register_constructor("all")
def make_universal(name: Name, body: Formula) -> Formula:
    return _make_quantifier("all", name, body)


@register_constructor("some")
def make_existential(name: Name, body: Formula) -> Formula:
    return _make_quantifier("some", name, body)


@register_constructor("not")
def negate(formula: Formula) -> Formula:
    """Return the negation of `formula` in negation normal form."""
    return _negate_cached(formula)


@lru_cache(maxsize=1 << 14)
def _negate_cached(formula: Formula) -> Formula:
    match formula.op, formula.args:
        case "not", (inner,):
            return make_conjunction((inner,))
        case "and" | "or", (parts,):
            return (make_disjunction if formula.op == "and" else make_conjunction)(tuple(map(_negate_cached, parts)))
        case "all" | "some", (name, body):
            return (make_existential if formula.op == "all" else make_universal)(name, _negate_cached(body))
    return make_term("not", formula)


def get_atomic_formula(literal: Formula) -> Formula:
    """Return `literal` without its negation."""
    return literal.args[0] if literal.op == "not" else literal


def implies(premise: Formula, conclusion: Formula) -> Formula:
    return make_disjunction((negate(premise), conclusion))


def iff(a: Formula, b: Formula) -> Formula:
    return TRUE if a is b else conjoin(implies(a, b), implies(b, a))


def if_then_else(condition: Formula, then: Formula, otherwise: Formula) -> Formula:
    return then if then is otherwise else conjoin(implies(condition, then), implies(negate(condition), otherwise))


def for_all(names: tuple[Name, ...], body: Formula) -> Formula:
    """Bind the free `names` in `body` universally."""
    for name in reversed(names):
        body = make_universal(*bind_name(name, body))
    return body


def for_some(names: tuple[Name, ...], body: Formula) -> Formula:
    """Bind the free `names` in `body` existentially."""
    return negate(for_all(names, negate(body)))


def for_all_worlds(event: Formula) -> Formula:
    """The formula that `event` contains every world."""
    return make_conjunction(tuple(for_all((HERE,), part) for part in get_conjuncts(event)))


def for_some_world(event: Formula) -> Formula:
    """The formula that `event` is not empty."""
    return for_some((HERE,), event)


def for_all_pairs(statement: Callable[[World, World], Formula]) -> Formula:
    """The formula that `statement(u, v)` holds for all worlds u and v."""
    u, v = make_placeholder(), make_placeholder()
    return for_all((u, v), statement(u, v))


def saturate(event: Formula, frame: Frame) -> Formula:
    """Return the union of the elements of `frame` that intersect `event`."""
    if not get_frame(event) & ~frame:
        return event
    u = make_placeholder()
    return for_some((u,), conjoin(agree(frame, u, HERE), evaluate_at(event, u)))


def equate_events(a: Formula, b: Formula) -> Formula:
    """Return the formula that the events `a` and `b` contain the same worlds."""
    return for_all_worlds(iff(a, b))


def make_inclusion(a: Formula, b: Formula) -> Formula:
    """Return the formula that the event `a` is a subset of the event `b`."""
    cases = a.args[0] if a.op == "or" else (a,)
    return make_conjunction(tuple(for_all_worlds(implies(case, part)) for case in cases for part in get_conjuncts(b)))


def make_saturation_formula(event: Formula, frame: Frame) -> Formula:
    """Return the formula that `event` is a union of elements of `frame`."""
    saturated = saturate(event, frame)
    return TRUE if saturated is event else make_inclusion(saturated, event)
