"""The reference evaluator's valuations: dictionaries from events, with each operation written as it is defined."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from exact.claims.reference import partitions
from exact.claims.reference.arithmetic import Arithmetic, FrameMismatchError, Number, UndefinedTermError
from exact.claims.reference.limits import check_item_count
from exact.claims.reference.partitions import Partition
from exact.claims.terms import MAX, SET, SUM, Sort
from exact.logarithms import sum_logarithms

DeadlineCheck = Callable[[], None]  # raises DeadlineExceeded when the deadline has passed


@dataclass(frozen=True, slots=True)
class Table:
    """A valuation on `frame`. A potential has a value for every element, and a set potential may omit zeros."""

    sort: Sort
    frame: Partition
    values: dict[int, Number]


def _sum_pairs(sort: Sort, frame: Partition, pairs: Iterable[tuple[int, Number]]) -> Table:
    """Return the table of `sort` on `frame` with the (event, number) `pairs`, summed by event."""
    values: dict[int, Number] = {}
    for event, number in pairs:
        values[event] = values[event] + number if event in values else number
    return Table(sort, frame, values if sort == SET else {x: values.get(x, 0) for x in frame})


def _check_subset(event: int, frame: Partition) -> None:
    if partitions.saturate(event, frame) != event:
        raise FrameMismatchError("the event is not a subset of the frame; transport it to the frame first")


def build_table(sort: Sort, frame: Partition, pairs: list[tuple[int, Number]]) -> Table:
    """Return the table of `sort` on `frame` with `pairs`. Raises FrameMismatchError for a key of another frame."""
    for event, _ in pairs:
        if sort == SET:
            _check_subset(event, frame)
        elif event not in frame:
            raise FrameMismatchError("a key is not an element of the frame; take the keys from `for x in A`")
    return _sum_pairs(sort, frame, pairs)


def unit(sort: Sort, frame: Partition) -> Table:
    """Return the neutral element of combination of `sort` on `frame`."""
    return Table(sort, frame, {sum(frame): 1} if sort == SET else dict.fromkeys(frame, 1))


def null(sort: Sort, frame: Partition) -> Table:
    """Return the absorbing element of combination of `sort` on `frame`."""
    return _sum_pairs(sort, frame, ())


def get_value(v: Table, event: int) -> Number:
    """Return `v[event]`. Raises FrameMismatchError unless `event` is a subset, or lies in one element, of the frame."""
    if event in v.values:
        return v.values[event]
    if v.sort == SET:
        _check_subset(event, v.frame)
        return 0
    intersecting = partitions.elements(event, v.frame)
    if len(intersecting) != 1:
        raise FrameMismatchError(
            "the event is empty or lies across elements of the frame; sum over `elements(S, domain(p))`"
        )
    return v.values[intersecting[0]]


def extend_table(v: Table, finer: Partition) -> Table:
    """Return the vacuous extension of `v` to the frame `finer`."""
    if finer == v.frame or v.sort == SET:
        return Table(v.sort, finer, v.values)
    return Table(v.sort, finer, {x: a for block, a in v.values.items() for x in finer if x & block})


def combine(v: Table, w: Table, check_deadline: DeadlineCheck) -> Table:
    """(v · w)(S) is the sum of v(A) · w(B) over A ∩ B = S; for potentials, one product for each element."""
    frame = partitions.join(v.frame, w.frame)
    if v.sort != SET:
        return Table(v.sort, frame, {x & y: a * b for x, a in v.values.items() for y, b in w.values.items() if x & y})

    check_item_count(min(len(v.values) * len(w.values), 2 ** len(frame)))

    def iter_products() -> Iterable[tuple[int, Number]]:
        for x, a in v.values.items():
            check_deadline()
            yield from ((x & y, a * b) for y, b in w.values.items())

    return _sum_pairs(SET, frame, iter_products())


def add_tables(v: Table, w: Table) -> Table:
    """Return the entrywise sum of `v` and `w`, on the join of their frames."""
    frame = partitions.join(v.frame, w.frame)
    return _sum_pairs(v.sort, frame, [*extend_table(v, frame).values.items(), *extend_table(w, frame).values.items()])


def map_values(v: Table, function: Callable[[Number], Number]) -> Table:
    """Return `v` with `function` applied to each stored value."""
    return Table(v.sort, v.frame, {event: function(a) for event, a in v.values.items()})


def transport(v: Table, frame: Partition, arithmetic: Arithmetic) -> Table:
    """Transport `v` to `frame`. Kohlas (4.8) for set potentials, (4.11) for sums and (7.40) for maxima."""
    if v.sort == SET:
        return _sum_pairs(SET, frame, ((partitions.saturate(event, frame), a) for event, a in v.values.items()))
    aggregate = arithmetic.find_maximum if v.sort == MAX else sum
    return Table(v.sort, frame, {y: aggregate([a for x, a in v.values.items() if x & y]) for y in frame})


def total(v: Table, arithmetic: Arithmetic) -> Number:
    """Return the sum of the values of `v` without the empty set, or their maximum for a max potential."""
    values = [a for event, a in v.values.items() if event]
    return arithmetic.find_maximum(values) if v.sort == MAX else sum(values)


def normalize(v: Table, arithmetic: Arithmetic) -> Table:
    """Return `v` without the empty set, divided by its total. It is undefined if the total is 0."""
    divisor = total(v, arithmetic)
    if arithmetic.is_equal(divisor, 0):
        raise UndefinedTermError
    return Table(v.sort, v.frame, {event: arithmetic.divide(a, divisor) for event, a in v.values.items() if event})


def entropy(p: Table, frame: Partition, given: Partition, arithmetic: Arithmetic) -> Number:
    """Return H(`frame` ∨ `given`) − H(`given`), where H is −Σ a log2 a over the normalized transport of `p`."""
    if any(a < 0 for a in p.values.values()):
        raise UndefinedTermError
    terms = []
    for sign, target in ((-1, partitions.join(frame, given)), (1, given)):
        marginal = normalize(transport(p, target, arithmetic), arithmetic)
        terms += [(sign * a, a) for a in marginal.values.values() if a]
    return sum_logarithms(terms)


def are_equal(v: Table, w: Table, arithmetic: Arithmetic) -> bool:
    """Whether `v` and `w` have the same frame and the same values."""
    pairs = [(v.values.get(event, 0), w.values.get(event, 0)) for event in v.values | w.values]
    return v.frame == w.frame and arithmetic.are_all_equal(pairs)


def positive(v: Table, arithmetic: Arithmetic) -> bool:
    """Whether `v` is above 0 on every element or, for a set potential, on every non-empty subset."""
    values = [a for event, a in v.values.items() if event]
    complete = v.sort != SET or len(values) == 2 ** len(v.frame) - 1
    return complete and all(arithmetic.is_less(0, a) for a in values)


def solutions(p: Table, event: int, arithmetic: Arithmetic) -> int:
    """Return the union of the elements at which `p` is greatest, among those that intersect `event`."""
    if not event:
        return 0
    intersecting = partitions.elements(event, p.frame)
    best = arithmetic.find_maximum([p.values[x] for x in intersecting])
    return sum(x for x in intersecting if arithmetic.is_equal(p.values[x], best))


def focal(m: Table, arithmetic: Arithmetic) -> list[int]:
    return [event for event, a in m.values.items() if not arithmetic.is_equal(a, 0)]


def bel(m: Table, event: int) -> Number:
    return sum(a for s, a in m.values.items() if s and s & event == s)


def pl(m: Table, event: int) -> Number:
    return sum(a for s, a in m.values.items() if s & event)


def q(m: Table, event: int) -> Number:
    return sum(a for s, a in m.values.items() if s & event == event)


def contour(m: Table) -> Table:
    return Table(SUM, m.frame, {x: pl(m, x) for x in m.frame})


def decombine(m: Table, n: Table, arithmetic: Arithmetic, check_deadline: DeadlineCheck) -> Table:
    """Return the set potential whose commonality is that of `m` divided by that of `n`, or 0 where the divisor is 0.

    A set has the commonalities of the least intersection of stored sets that contains it, so the Möbius transform of
    the quotient is zero outside those intersections.
    """
    intersections: set[int] = set()
    for stored_event in m.values | n.values:
        check_deadline()
        intersections |= {stored_event, *(stored_event & event for event in intersections)}
        check_item_count(len(intersections))
    result = Table(SET, partitions.join(m.frame, n.frame), {})
    for event in sorted(intersections, reverse=True):  # a superset is a greater bitmask
        check_deadline()
        divisor = q(n, event)
        quotient = 0 if arithmetic.is_equal(divisor, 0) else arithmetic.divide(q(m, event), divisor)
        result.values[event] = quotient - q(result, event)
    return result
