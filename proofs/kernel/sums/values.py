"""Collections and valuations as terms of the calculus of sums. Compare `exact.claims.reference.tables`."""

from collections.abc import Callable, Mapping
from functools import reduce
from itertools import count
from typing import Any, NamedTuple

from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.normal_form import EMPTY, EVERYTHING, ONE, TRUE, ZERO
from proofs.kernel.sums.terms import Event, Formula, Frame, Node, Number, Variable, make_variable
from proofs.kernel.terms import require

MAX_ITEMS = 500  # of a collection, and of the pieces of a set potential
FIRST_LOCAL_INDEX = 1000  # above the index of each parameter


class Item(NamedTuple):
    """One `value` for each value of `variables` at which `guard` holds."""

    value: Any
    variables: tuple[Variable, ...] = ()
    guard: Formula = TRUE


type Bag = tuple[Item, ...]


class Potential(NamedTuple):
    """`value` is the value on the element of `domain` that contains `point`."""

    domain: Frame
    is_max: bool
    point: Variable
    value: Number

    def read_at(self, point: Variable) -> Number:
        return nf.substitute(self.value, {self.point: point})


class SetPotential(NamedTuple):
    """`op` applied to `operands`, times `factor`; `is_normal` if it totals 1 with nothing on the empty set.

    `pieces` lists (event, mass) pairs that add up to it. It is None if it is known only by its commonalities.
    """

    domain: Frame
    pieces: Bag | None
    op: str = "table"
    operands: Bag = ()
    factor: Number = ONE
    is_normal: bool = False


def _rename(value: Any, renaming: Mapping[Node, Node]) -> Any:
    if isinstance(value, Node):
        return nf.substitute(value, renaming)
    if not isinstance(value, tuple):
        return value
    parts = [_rename(part, renaming) for part in value]
    return tuple(parts) if type(value) is tuple else type(value)(*parts)


def make_some_item(bag: Bag, condition: Callable[[Any], Formula]) -> Formula:
    """Return that an item of `bag` meets `condition`, which may mention no variable of the items."""
    return nf.make_or(*[nf.make_some(item.variables, nf.make_and(item.guard, condition(item.value))) for item in bag])


def sum_items(bag: Bag, summand: Callable[[Any], Number]) -> Number:
    """Return the sum of `summand`, which may mention no variable of the items, over `bag`."""
    terms = [nf.multiply(nf.make_indicator(item.guard), summand(item.value)) for item in bag]
    return nf.add(*[nf.make_sum(item.variables, term) for item, term in zip(bag, terms, strict=True)])


def multiply_items(bag: Bag, factor: Callable[[Any], Number]) -> Number:
    """Return the product of `factor`, which may mention no variable of the items, over `bag`."""
    return nf.multiply(*[nf.make_product(i.variables, nf.select_number(i.guard, factor(i.value), ONE)) for i in bag])


def find_maximum(bag: Bag) -> Number:
    """Return the greatest of the numbers in `bag`, if it is not empty."""
    best, has_best = ZERO, nf.FALSE
    for value, variables, guard in bag:
        is_present = nf.make_some(variables, guard)
        candidate = nf.make_maximum(variables, guard, value) if variables else value
        is_better = nf.make_implication(has_best, nf.make_less(best, candidate))
        best = nf.select_number(nf.make_and(is_present, is_better), candidate, best)
        has_best = nf.make_or(has_best, is_present)
    return best


def make_sign(odd: Formula) -> Number:
    """Return -1 where `odd` holds, and 1 elsewhere."""
    return nf.add(ONE, nf.scale(-2, nf.make_indicator(odd)))


class Valuations:
    """The operations on collections and valuations. Its only state is the supply of unused variable names.

    The variables of an item are free nowhere outside it: `refresh` renames them before they can enter another value.
    """

    def __init__(self) -> None:
        self._indices = count(FIRST_LOCAL_INDEX)

    def make_point(self, frame: Frame = 0) -> Variable:
        return make_variable("point", next(self._indices), frame)

    def make_subset(self, frame: Frame) -> Variable:
        return make_variable("subset", next(self._indices), frame)

    def refresh(self, item: Item) -> Item:
        renaming = {old: make_variable(old.op, next(self._indices), old.frame) for old in item.variables}
        renamed: Item = _rename(item, renaming) if renaming else item
        return renamed

    def pair_items(self, first: Bag, second: Bag, combine: Callable[[Any, Any], Any]) -> Bag:
        """Return `combine` of each item of `first` with each of `second`."""
        require(len(first) * len(second) <= MAX_ITEMS, f"a collection has more than the limit of {MAX_ITEMS} parts")
        return tuple(
            Item(combine(a.value, b.value), a.variables + b.variables, nf.make_and(a.guard, b.guard))
            for a in map(self.refresh, first)
            for b in map(self.refresh, second)
        )

    def make_event(self, condition: Callable[[Variable], Formula]) -> Event:
        point = self.make_point()
        return nf.make_event(point, condition(point))

    def intersect(self, first: Event, second: Event) -> Event:
        return self.make_event(lambda w: nf.make_and(nf.make_member(first, w), nf.make_member(second, w)))

    def list_elements(self, event: Event, frame: Frame) -> Bag:
        point = self.make_point(frame)
        return (Item(nf.make_block(frame, point), (point,), nf.make_meets(event, frame, point)),)

    def make_is_inside_element(self, event: Event, frame: Frame) -> Formula:
        """Return that `event` is not empty and lies inside one element of `frame`."""
        first, second = self.make_point(), self.make_point()
        are_members = nf.make_and(nf.make_member(event, first), nf.make_member(event, second))
        agree = nf.make_all((first, second), nf.make_implication(are_members, nf.make_agreement(frame, first, second)))
        return nf.make_and(nf.make_nonempty(event), agree)

    # Potentials.

    def make_potential(self, domain: Frame, is_max: bool, value: Callable[[Variable], Number]) -> Potential:
        point = self.make_point(domain)
        return Potential(domain, is_max, point, value(point))

    def marginalize(self, p: Potential, event: Event, *, is_max: bool) -> Number:
        """Return the sum, or the maximum, of `p` over the elements that meet `event`."""
        point = self.make_point(p.domain)
        guard, value = nf.make_meets(event, p.domain, point), p.read_at(point)
        if is_max:
            return nf.make_maximum((point,), guard, value)
        return nf.make_sum((point,), nf.multiply(nf.make_indicator(guard), value))

    # Set potentials.

    def list_pieces(self, m: SetPotential) -> Bag:
        """Return (event, mass) pairs that add up to `m`, by Möbius inversion if only its commonalities are known."""
        if m.pieces is not None:
            return m.pieces
        lower, upper, point = self.make_subset(m.domain), self.make_subset(m.domain), self.make_point(m.domain)
        difference = nf.make_and(nf.make_member(upper, point), nf.make_not(nf.make_member(lower, point)))
        mass = nf.multiply(make_sign(nf.make_odd(point, difference)), self.compute_commonality(m, upper))
        return (Item((lower, mass), (lower, upper), nf.make_inclusion(lower, upper)),)

    def sum_masses(self, m: SetPotential, condition: Callable[[Event], Formula]) -> Number:
        """Return the sum of the values of `m` at the sets that meet `condition`."""
        return sum_items(self.list_pieces(m), lambda pair: nf.multiply(nf.make_indicator(condition(pair[0])), pair[1]))

    def read_mass(self, m: SetPotential, event: Event) -> Number:
        return self.sum_masses(m, lambda key: nf.make_equal_events(key, event))

    def make_focal_variable(self, *potentials: SetPotential) -> Variable:
        """Return a variable whose values include each set at which one of `potentials` is not 0."""
        frames = [item.value[0].frame for m in potentials for item in self.list_pieces(m)]
        return self.make_subset(reduce(int.__or__, frames, 0))

    def compute_commonality(self, m: SetPotential, event: Event) -> Number:
        if m.pieces is not None:
            return self.sum_masses(m, lambda key: nf.make_inclusion(event, key))
        return nf.select_number(nf.make_nonempty(event), self.compute_nonempty_commonality(m, event), self.sum_all(m))

    def compute_nonempty_commonality(self, m: SetPotential, event: Event) -> Number:
        """Return the commonality of `m` at `event` if that is not empty. It does not depend on the empty set's mass."""

        def compute(operand: SetPotential) -> Number:
            return self.compute_nonempty_commonality(operand, event)

        match m.op:
            case "table":
                return self.compute_commonality(m, event)
            case "combine" | "multiple" | "normalize":
                return nf.multiply(m.factor, multiply_items(m.operands, compute))
            case "plus":
                return sum_items(m.operands, compute)
            case "inverse":
                return nf.invert(compute(m.operands[0].value))
        # A factor on a frame inside the target comes out of the transport: t(R ∩ S) = R ∩ t(S).
        scalar, factors = self._list_factors(m.operands[0].value)
        moved = [factor for factor in factors if factor.domain & ~m.domain]
        kept = [compute(factor) for factor in factors if not factor.domain & ~m.domain]
        rest = reduce(self.combine, moved) if moved else self.make_unit(0)
        if rest.pieces is None:  # go through a finer frame, on which more factors come out
            rest = self.transport(rest, m.domain | moved[0].domain) if moved[0].domain != rest.domain else rest
        transported = self.sum_masses(rest, lambda key: nf.make_inclusion(event, nf.make_saturation(key, m.domain)))
        return nf.multiply(scalar, transported, *kept)

    def _list_factors(self, m: SetPotential) -> tuple[Number, list[SetPotential]]:
        """Return a number and set potentials whose product equals `m` at each set but the empty one."""
        if m.op not in ("combine", "multiple", "normalize", "inverse") or any(i[1:] != ((), TRUE) for i in m.operands):
            return ONE, [m]
        parts = [self._list_factors(item.value) for item in m.operands]
        scalar = nf.multiply(m.factor, *[number for number, _ in parts])
        factors = [factor for _, listed in parts for factor in listed]
        return (nf.invert(scalar), list(map(self.invert, factors))) if m.op == "inverse" else (scalar, factors)

    def sum_all(self, m: SetPotential) -> Number:
        """Return the sum of all values of `m`, which is the commonality of the empty set."""
        if m.is_normal:
            return ONE
        if m.pieces is not None:
            return self.sum_masses(m, lambda _: TRUE)
        if m.op == "plus":
            return sum_items(m.operands, self.sum_all)
        result = nf.multiply(m.factor, multiply_items(m.operands, self.sum_all))
        return nf.invert(result) if m.op == "inverse" else result

    def compute_total(self, m: SetPotential) -> Number:
        """Return the sum of the values of `m` without the empty set: Σ (-1)^(|T| + 1) q(T) over non-empty T."""
        if m.is_normal:
            return ONE
        if m.pieces is not None:
            return self.sum_masses(m, nf.make_nonempty)
        if m.op == "transport":
            return self.compute_total(m.operands[0].value)
        if m.op == "plus":
            return sum_items(m.operands, self.compute_total)
        if m.op == "multiple":
            return nf.multiply(m.factor, self.compute_total(m.operands[0].value))
        subset, point = self.make_subset(m.domain), self.make_point(m.domain)
        sign = make_sign(nf.make_odd(point, nf.make_member(subset, point)))
        term = nf.multiply(nf.make_indicator(nf.make_nonempty(subset)), self.compute_nonempty_commonality(m, subset))
        return nf.scale(-1, nf.make_sum((subset,), nf.multiply(sign, term)))

    def make_unit(self, domain: Frame) -> SetPotential:
        return SetPotential(domain, (Item((EVERYTHING, ONE)),), is_normal=True)

    def _map_pieces(self, m: SetPotential, convert: Callable[[Event, Number], tuple[Event, Number]]) -> Bag | None:
        return None if m.pieces is None else tuple(item._replace(value=convert(*item.value)) for item in m.pieces)

    def combine(self, m: SetPotential, n: SetPotential) -> SetPotential:
        pieces = None
        if m.pieces is not None and n.pieces is not None:
            pieces = self.pair_items(
                m.pieces, n.pieces, lambda a, b: (self.intersect(a[0], b[0]), nf.multiply(a[1], b[1]))
            )
        return SetPotential(m.domain | n.domain, pieces, "combine", (Item(m), Item(n)))

    def invert(self, m: SetPotential) -> SetPotential:
        """Return the set potential whose commonality is 1 over that of `m`, and 0 where that is 0."""
        return SetPotential(m.domain, None, "inverse", (Item(m),))

    def add(self, m: SetPotential, n: SetPotential) -> SetPotential:
        pieces = None if m.pieces is None or n.pieces is None else m.pieces + n.pieces
        require(len(pieces or ()) <= MAX_ITEMS, f"a set potential has more than the limit of {MAX_ITEMS} parts")
        return SetPotential(m.domain | n.domain, pieces, "plus", (Item(m), Item(n)))

    def scale(self, factor: Number, m: SetPotential) -> SetPotential:
        pieces = self._map_pieces(m, lambda key, mass: (key, nf.multiply(factor, mass)))
        return SetPotential(m.domain, pieces, "multiple", (Item(m),), factor)

    def transport(self, m: SetPotential, frame: Frame) -> SetPotential:
        if frame == m.domain:
            return m
        pieces = self._map_pieces(m, lambda key, mass: (nf.make_saturation(key, frame), mass))
        return SetPotential(frame, pieces, "transport", (Item(m),), is_normal=m.is_normal)

    def normalize(self, m: SetPotential, total: Number) -> SetPotential:
        """Return `m` without the empty set, over its `total`, if that is not 0."""
        factor = nf.invert(total)
        pieces = self._map_pieces(
            m, lambda key, mass: (key, nf.multiply(nf.make_indicator(nf.make_nonempty(key)), factor, mass))
        )
        return SetPotential(m.domain, pieces, "normalize", (Item(m),), factor, is_normal=True)

    def make_same_masses(self, m: SetPotential, n: SetPotential, *, is_goal: bool) -> Formula:
        """Return that `m` and `n` have the same value at each event; if `is_goal`, in a form easier to prove."""
        if m.pieces is not None and n.pieces is not None:
            subset = self.make_focal_variable(m, n)
            return nf.make_all((subset,), nf.make_equal_numbers(self.read_mass(m, subset), self.read_mass(n, subset)))
        # Commonalities determine masses. Two normal set potentials are equal if theirs are proportional.
        is_normal = is_goal and m.is_normal and n.is_normal
        subsets = [self.make_subset(m.domain | n.domain) for _ in range(1 + is_normal)]
        left = nf.multiply(*map(self.compute_nonempty_commonality, (m, n), subsets, strict=False))
        right = nf.multiply(*map(self.compute_nonempty_commonality, (n, m), subsets, strict=False))
        are_nonempty = nf.make_and(*map(nf.make_nonempty, subsets))
        same_sums = nf.make_equal_numbers(self.sum_all(m), self.sum_all(n))
        return nf.make_and(
            same_sums, nf.make_all(subsets, nf.make_implication(are_nonempty, nf.make_equal_numbers(left, right)))
        )


def has_item(bag: Bag) -> bool:
    """Whether `bag` has an item in every model."""
    return any(
        nf.substitute(item.guard, {variable: EMPTY for variable in item.variables if variable.op == "subset"}) is TRUE
        for item in bag
    )
