"""The built-in functions of the claim language as library functions, each written once for every valuation type."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import reduce
from itertools import product
from math import gcd, prod
from operator import or_
from typing import Any, overload

import numpy as np
lazy from flint import fmpz_mat

from exact.errors import LimitError, SeparoidError, UndefinedError
from exact.frames.bitmasks import list_set_bits
from exact.frames.block_arrays import BlockArray
from exact.frames.frame import Event, Frame, bottom, empty, everything, resolve_event
from exact.frames.independence import join, require_frames
from exact.frames.limits import MAX_LABELS, check_size
from exact.frames.projections import compute_projection
from exact.messages import describe_type
from exact.numbers import Number, format_short, number, to_rational
from exact.valuations.potentials import MaxPotential, Potential, ProductTable
from exact.valuations.table import TableValuation, resolve_element_key
from exact.valuations.valuation import TypeOnFrame, Valuation
lazy from exact.belief.potentials import SetPotential

MAX_FACTORIZED_ELEMENTS = 4096


def union(events: Iterable[Event]) -> Event:
    """Return the union of `events`, or the empty event if there are none."""
    return reduce(or_, [_require_type(Event, "union", event) for event in events], empty)


def elements(event: Any, frame: Frame) -> list[Event]:
    """Return the elements of `frame` that intersect `event`."""
    return [Event(frame, 1 << index) for index in list_set_bits(transport(resolve_event(frame, event), frame).mask)]


def subsets(frame: Frame) -> list[Event]:
    """Return all unions of elements of `frame`, in bitmask order, so the empty event is first."""
    require_frames([frame])
    if 2 ** min(frame.size, 64) > MAX_LABELS:
        raise LimitError(
            f"a frame of {format_short(frame.size)} elements has more subsets than the limit of {MAX_LABELS:,}; "
            "go through the focal sets instead"
        )
    return [Event(frame, mask) for mask in range(1 << frame.size)]


def selections[T](bags: Iterable[Iterable[T]]) -> list[list[T]]:
    """Return every list that takes one item from each collection in `bags`: their Cartesian product."""
    lists = [list(bag) for bag in bags]
    check_size(prod(map(len, lists)), "the list of selections", limit=MAX_LABELS)
    return [list(choice) for choice in product(*lists)]


def implies(condition: object, consequence: object) -> bool:
    """Whether `condition` is false or `consequence` is true."""
    return not condition or bool(consequence)


def defined(term: Callable[[], object]) -> bool:
    """Whether calling `term` gives a value. Python evaluates arguments eagerly, so pass it as `lambda: term`."""
    if not callable(term):
        raise SeparoidError("defined needs a term that is not yet evaluated; write defined(lambda: term)")
    try:
        term()
    except UndefinedError, ZeroDivisionError:
        return False
    return True


def domain(v: Valuation) -> Any:
    """Return the frame of the valuation `v`."""
    return _require_valuation("domain", v).domain


@overload
def transport(v: Event, frame: Frame) -> Event: ...
@overload
def transport(v: SetPotential, frame: Frame) -> SetPotential: ...
@overload
def transport(v: Potential, frame: Frame) -> Potential: ...
@overload
def transport(v: Valuation, frame: Frame) -> Any: ...
def transport(v: Any, frame: Frame) -> Any:
    """Return the valuation or event `v` transported to any `frame`. Kohlas (3.3), (4.8), (4.11) and (7.40)."""
    require_frames([frame])
    return (v if isinstance(v, Event) else _require_valuation("transport", v)).transport(frame)


def unit(kind: Any) -> Any:
    """Return the neutral element of combination for `kind`: a valuation, or a type such as `Potential[A]`."""
    return _require_type_on_frame("unit", kind).kind.unit(kind.domain)


def null(kind: Any) -> Any:
    """Return the absorbing element of combination for `kind`: a valuation, or a type such as `Potential[A]`."""
    return _require_type_on_frame("null", kind).kind.null(kind.domain)


def positive(v: Valuation) -> bool:
    """Whether every value of `v` is above 0, ignoring the empty set."""
    return _require_valuation("positive", v).positive()


def total(v: Valuation) -> Number:
    """Return the sum of the values of `v` without the empty set, or their maximum for a `MaxPotential`."""
    return _require_valuation("total", v).total()


@overload
def normalize(v: SetPotential) -> SetPotential: ...
@overload
def normalize(v: Potential) -> Potential: ...
@overload
def normalize(v: Valuation) -> Any: ...
def normalize(v: Valuation) -> Any:
    """Return `v` without the empty set, divided by its total. Kohlas (4.6) and (4.9)."""
    return _require_valuation("normalize", v).normalize()


def scale(v: Valuation) -> Any:
    """Return `normalize(v)`, or the null valuation if the total of `v` is zero, as in Shenoy's axioms."""
    result = _try_normalize(_require_valuation("scale", v))
    return v.null(v.domain) if result is None else result


@overload
def dempster(*sources: SetPotential) -> SetPotential: ...
@overload
def dempster(*sources: Potential) -> Potential: ...
@overload
def dempster(*sources: Valuation) -> Any: ...
def dempster(*sources: Valuation) -> Any:
    """Return the normalised combination of `sources`, from left to right. Raises UndefinedError on total conflict."""
    if not sources:
        raise SeparoidError("dempster needs at least one source")
    result, *others = [_require_valuation("dempster", source) for source in sources]
    for count, source in enumerate(others or [result.unit(bottom)], start=2):
        result = _try_normalize(result * source)
        if result is None:
            raise UndefinedError(
                f"total conflict: source {min(count, len(sources))} rules out all that was possible before it, so "
                "Dempster's rule is undefined; discount a source, or use a rule that keeps the conflict"
            )
    return result


def _try_normalize(v: Valuation) -> Any:
    """Return `v` normalised, or None if its total is zero."""
    try:
        return v.normalize()
    except UndefinedError:
        v.total()  # raises if the total itself is undefined, as for a divergent integral
        return None


def remove(v: Valuation, w: Valuation) -> Any:
    """Return the normalised quotient of `v` by `w`, which undoes `dempster`."""
    return normalize(_require_valuation("remove", v) / _require_valuation("remove", w))


def compose(v: Valuation, w: Valuation) -> Any:
    """v ▷ w = v ⊕ w ⊖ w↓(r ∩ s), for the domains r and s. Jiroušek and Shenoy (4)."""
    return remove(dempster(v, w), transport(w, domain(v) & domain(w)))


def conditional(p: Valuation, frame: Frame, *, given: Frame = bottom) -> Any:
    """Return the marginal of `p` on `frame | given`, divided by its marginal on `given`. Kohlas (5.22)."""
    return transport(p, join([frame, given])) / transport(p, given)


def continues(r: Valuation, p: Valuation, frame: Frame, *, given: Frame = bottom) -> bool:
    """Whether `r` times the marginal of `p` on `given` equals the marginal of `p` on `frame | given`. Kohlas (5.23)."""
    return bool(r * transport(p, given) == transport(p, join([frame, given])))


def dominates(w: Valuation, v: Valuation) -> bool:
    """Whether, on the meet of their domains, `v` is 0 wherever `w` is; for set potentials, its commonality."""
    shared = domain(v) & domain(w)
    marginal, dominant = transport(v, shared), transport(w, shared)
    return bool(marginal * dominant / dominant == marginal)


def inverse(p: TableValuation) -> Any:
    """Return 1 / `p`, with 0 where `p` is 0."""
    return _require_type(TableValuation, "inverse", p).inverse()


def support(p: TableValuation) -> Any:
    """Return the indicator of the elements at which `p` is not 0."""
    return _require_type(TableValuation, "support", p).support()


def solutions(p: TableValuation, within: Any = everything) -> Event:
    """Return the union of the elements at which `p` is greatest, among those that intersect `within`."""
    event: Event = _require_type(TableValuation, "solutions", p).solutions(within)
    return event


def factorizes(p: ProductTable, frames: Iterable[Frame]) -> bool:
    """Whether `p` is a product of non-negative potentials, one on each of `frames`.

    It is if its domain is their join, its support is the intersection of the support's projections to the frames,
    and on the support log p is a sum of functions on the frames (Geiger, Meek and Sturmfels, 2006).
    """
    if not isinstance(p, ProductTable):
        raise SeparoidError(f"factorizes takes a Potential or a MaxPotential, not {describe_type(p)}")
    frames = require_frames(frames)
    if join(frames) != p.domain:
        return False
    check_size(p.domain.size, "the table to factorize", limit=MAX_FACTORIZED_ELEMENTS)
    values = list(map(to_rational, p.values()))
    if min(values) < 0:
        return False
    if not frames:
        return values == [1]
    if p.domain in frames:
        return True
    is_supported = np.array([value != 0 for value in values])
    projections = [compute_projection(p.domain, frame) for frame in frames]
    closure = np.all([np.isin(blocks, blocks[is_supported]) for blocks in projections], axis=0)
    if not np.array_equal(closure, is_supported):
        return False
    return _is_log_linear([value for value in values if value], [blocks[is_supported] for blocks in projections])


def _is_log_linear(values: list[Fraction], partitions: list[BlockArray]) -> bool:
    """Whether the logarithms of the positive `values` lie in the span of the indicators of the blocks of `partitions`.

    The reduced row echelon form writes each column of the indicator matrix as a rational combination of the pivot
    columns. The logarithms must obey the same relations, which are checked as equations between products of powers.
    """
    if not values:
        return True
    indicators = [(blocks == block).astype(int).tolist() for blocks in partitions for block in np.unique(blocks)]
    echelon_form, denominator, rank = fmpz_mat(indicators).rref()
    rows = echelon_form.tolist()[:rank]
    pivots = [next(index for index, entry in enumerate(row) if entry) for row in rows]
    for value, column in zip(values, zip(*rows, strict=True), strict=True):
        exponents = {pivot: int(entry) for pivot, entry in zip(pivots, column, strict=True) if entry}
        divisor = gcd(int(denominator), *exponents.values())
        expected = prod(values[pivot] ** (exponent // divisor) for pivot, exponent in exponents.items())
        if value ** (int(denominator) // divisor) != expected:
            return False
    return True


def potential(frame: Frame, pairs: Iterable[tuple[Any, Any]]) -> Any:
    """Return the potential on `frame` with the (element, value) `pairs`. Values of a repeated element are added."""
    return Potential.from_values(frame, _sum_by_element(frame, pairs))


def max_potential(frame: Frame, pairs: Iterable[tuple[Any, Any]]) -> Any:
    """Return the `MaxPotential` on `frame` with the (element, value) `pairs`.

    Values of a repeated element are added.
    """
    return MaxPotential.from_values(frame, _sum_by_element(frame, pairs))


def _sum_by_element(frame: Frame, pairs: Iterable[tuple[Any, Any]]) -> list[Number]:
    """Return, for each element of `frame` in order, the sum of its values in `pairs`."""
    require_frames([frame])
    check_size(frame.size, "the table")
    values = [number(0)] * frame.size
    for key, value in pairs.items() if isinstance(pairs, Mapping) else pairs:
        values[resolve_element_key(frame, key)] += number(value)
    return values


def _require_type(expected_type: type, function_name: str, value: object) -> Any:
    """Return `value`, an argument of `function_name`. Raises SeparoidError unless it is an `expected_type`."""
    if not isinstance(value, expected_type):
        expected = {Event: "events, such as A[labels]", TableValuation: "a potential"}.get(
            expected_type, "valuations, one an argument"
        )
        raise SeparoidError(f"{function_name} takes {expected}, not {describe_type(value)}")
    return value


def _require_valuation(function_name: str, value: object) -> Valuation:
    """Return `value`, an argument of `function_name`. Raises SeparoidError unless it is a valuation."""
    valuation: Valuation = _require_type(Valuation, function_name, value)
    return valuation


def _require_type_on_frame(function_name: str, kind: object) -> TypeOnFrame:
    """Return the type and domain of `kind`, which `function_name` takes as a valuation or as in `Potential[A]`."""
    if isinstance(kind, Valuation):
        return TypeOnFrame(type(kind), kind.domain)
    if not isinstance(kind, TypeOnFrame):
        raise SeparoidError(
            f"{function_name} takes a valuation, or a type on a frame; write {function_name}(Potential[A])"
        )
    require_frames([kind.domain])
    return kind
