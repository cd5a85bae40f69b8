"""Valuations and bags in the kernel's terms, and the operations on them."""

from typing import Any, NamedTuple

from exact.claims.terms import SET, Sort
from proofs.kernel.arithmetic import (
    ONE,
    ZERO,
    add,
    equate_numbers,
    indicator,
    make_marginal,
    make_tag,
    make_transport,
    multiply,
    sum_over_subsets,
)
from proofs.kernel.formulas import TRUE, agree, coarser, conjoin, equate_events, for_some_world, member, saturate
from proofs.kernel.terms import (
    HERE,
    Formula,
    Frame,
    Name,
    Number,
    Subset,
    evaluate_at,
    make_placeholder,
    map_children,
    require,
    substitute_name,
)

MAX_PIECES = 128  # of a set potential
MAX_FACTORS = 32  # set potentials in one product


class SymbolicPotential(NamedTuple):
    """A potential on `domain` whose values are `function`. `op` is "sum" or "max", the aggregation of transport."""

    op: str
    domain: Frame
    function: Number


class MassPiece(NamedTuple):
    """For each value of `names`, the mass `mass` on `event`."""

    names: tuple[Subset, ...]
    mass: Number
    event: Formula


class SymbolicSetPotential(NamedTuple):
    """A set potential on `domain`, as a sum of `pieces`."""

    domain: Frame
    pieces: tuple[MassPiece, ...]


class BagItem(NamedTuple):
    """A collection holds the value once for each value of the names that meets the guard.

    A subset name takes all its values, and a world name one world from each element of the frame beside it.
    `defined` says where `all` and `any` obtain the item's value, though other items may be undefined.
    """

    value: Any
    names: tuple[Name, ...] = ()
    frames: tuple[Frame, ...] = ()
    guard: Formula = TRUE
    defined: Formula = TRUE


SymbolicValuation = SymbolicPotential | SymbolicSetPotential


def _substitute_in_fields(value: Any, old: Name, new: Name) -> Any:
    return map_children(value, lambda node: substitute_name(node, old, new))


def refresh_names[Binder: (MassPiece, BagItem)](binder: Binder) -> Binder:
    """Return `binder` with fresh placeholders for its names, so that two uses of it vary independently."""
    for name in binder.names:
        binder = _substitute_in_fields(binder, name, make_placeholder(name))
    return binder


def make_constant(sort: Sort, domain: Frame, value: Number) -> SymbolicValuation:
    """Return the valuation of `sort` on `domain` that is the unit if `value` is `ONE`, and the null if it is `ZERO`."""
    if sort == SET:
        return SymbolicSetPotential(domain, () if value is ZERO else (MassPiece((), value, TRUE),))
    return SymbolicPotential(sort.name, domain, value)


def combine(v: Any, w: Any) -> SymbolicValuation:
    """Return the combination of `v` and `w`: the pointwise product, or the conjunctive rule."""
    domain = v.domain | w.domain
    if isinstance(v, SymbolicPotential):
        return SymbolicPotential(v.op, domain, multiply(v.function, w.function))
    require(len(v.pieces) * len(w.pieces) <= MAX_PIECES, "a set potential has too many pieces")
    factor_count = sum(max((len(piece.names) for piece in u.pieces), default=0) for u in (v, w))
    require(factor_count <= MAX_FACTORS, "too many set potentials are combined")
    pairs = ((a, b) for a in v.pieces for b in map(refresh_names, w.pieces))
    return SymbolicSetPotential(
        domain,
        tuple(MassPiece(a.names + b.names, multiply(a.mass, b.mass), conjoin(a.event, b.event)) for a, b in pairs),
    )


def plus(v: Any, w: Any) -> SymbolicValuation:
    """Return the sum of `v` and `w` on the join of their domains."""
    domain = v.domain | w.domain
    if isinstance(v, SymbolicPotential):
        return SymbolicPotential(v.op, domain, add((v.function, w.function)))
    require(len(v.pieces) + len(w.pieces) <= MAX_PIECES, "a set potential has too many pieces")
    return SymbolicSetPotential(domain, v.pieces + w.pieces)


def scale_valuation(number: Number, v: SymbolicValuation) -> SymbolicValuation:
    if isinstance(v, SymbolicPotential):
        return v._replace(function=multiply(number, v.function))
    return v._replace(pieces=tuple(piece._replace(mass=multiply(number, piece.mass)) for piece in v.pieces))


def transport(v: SymbolicValuation, frame: Frame) -> SymbolicValuation:
    """Return the transport of `v` to `frame`."""
    if isinstance(v, SymbolicPotential):
        return SymbolicPotential(v.op, frame, make_transport(v.op, v.domain, frame, v.function))
    return SymbolicSetPotential(frame, tuple(piece._replace(event=saturate(piece.event, frame)) for piece in v.pieces))


def compute_expectation(m: SymbolicSetPotential, score: Any) -> Number:
    """Return the sum of `m`(S) · `score`(S) over all S."""
    return add(
        tuple(
            sum_over_subsets(piece.names, multiply(piece.mass, score(piece.event)))
            for piece in map(refresh_names, m.pieces)
        )
    )


def sum_masses_where(m: SymbolicSetPotential, predicate: Any) -> Number:
    """Return the total mass of `m` on the events that satisfy `predicate`."""
    return compute_expectation(m, lambda event: indicator(predicate(event)))


def get_subset_variable(m: SymbolicSetPotential) -> Subset | None:
    """Return the bound name of `m` if `m` is one formula for the mass of each subset of a frame, and otherwise None."""
    if len(m.pieces) == 1 and len(names := m.pieces[0].names) == 1 and m.pieces[0].event is member(names[0], HERE):
        return names[0]
    return None


def get_mass(m: SymbolicSetPotential, event: Formula) -> Number:
    """Return the mass of `m` on `event`."""
    name = get_subset_variable(m)
    if name and event.op == "member" and event is member(event.args[0], HERE) and event.args[0].args[1] == name.args[1]:
        return substitute_name(m.pieces[0].mass, name, event.args[0])
    return sum_masses_where(m, lambda piece_event: equate_events(piece_event, event))


def remove_empty_set_mass(v: SymbolicValuation) -> SymbolicValuation:
    if isinstance(v, SymbolicPotential):
        return v
    return v._replace(
        pieces=tuple(p._replace(mass=multiply(p.mass, indicator(for_some_world(p.event)))) for p in v.pieces)
    )


def total(v: SymbolicValuation) -> Number:
    """Return the normalising constant of `v`."""
    return (
        make_transport(v.op, v.domain, 0, v.function)
        if isinstance(v, SymbolicPotential)
        else sum_masses_where(v, for_some_world)
    )


def equate_frames(a: Frame, b: Frame) -> Formula:
    return conjoin(coarser(a, b), coarser(b, a))


def equate_valuations(v: SymbolicValuation, w: SymbolicValuation) -> Formula:
    """Return the formula that `v` and `w` have equal domains and equal values."""
    a, b = (u.function if isinstance(u, SymbolicPotential) else compute_expectation(u, make_tag) for u in (v, w))
    return conjoin(equate_frames(v.domain, w.domain), equate_numbers(a, b))


def sum_over_item(item: BagItem, number: Number = ONE) -> Number:
    """Return the sum of `number` over the occurrences of `item`."""
    if [name.op for name in item.names] == ["world"]:
        (name,), (frame,) = item.names, item.frames
        for point, given in item.guard.free.items():
            # The elements that meet one element of another frame are those that a transport to it sums over.
            is_other_world = point.op == "world" and point is not name and given > 0
            if is_other_world and item.guard is evaluate_at(saturate(agree(given, HERE, point), frame), name):
                return make_marginal(frame, given, substitute_name(number, name, HERE), point)
    subsets = tuple(name for name in item.names if name.op == "subset")
    body = sum_over_subsets(subsets, multiply(indicator(item.guard), number))
    for name, frame in zip(item.names, item.frames, strict=True):
        if name.op == "world":
            body = make_marginal(frame, 0, substitute_name(body, name, HERE))
    return body
