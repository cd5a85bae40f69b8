"""All finite commutative semirings of an order, up to isomorphism."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import combinations_with_replacement, permutations

from exact.finite_semirings import CayleyTable, FiniteSemiring

type _PartialTable = list[list[int]]  # `_UNSET` marks an entry that is not chosen yet

_UNSET = -1


@cache
def list_semirings(order: int, *, is_idempotent: bool = False) -> tuple[FiniteSemiring, ...]:
    """Return one commutative semiring with 0 ≠ 1 from each isomorphism class of that `order`, the named ones first.

    With `is_idempotent`, only those with a + a = a are returned.
    """
    relabellings = [(0, 1, *others) for others in permutations(range(2, order))]
    sums = _create_table(order, neutral=0)
    for a in range(order) if is_idempotent else ():
        sums[a][a] = a
    semirings = []
    for plus in _iter_completions(sums, lambda _: True):
        if all(plus <= _relabel(plus, labels) for labels in relabellings):
            products = _create_table(order, neutral=1)
            for a in range(order):
                products[0][a] = products[a][0] = 0
            for times in _iter_completions(products, partial(_is_distributive, plus)):
                copies = [FiniteSemiring(_relabel(plus, labels), _relabel(times, labels)) for labels in relabellings]
                if (plus, times) == min(copies):
                    semirings.append(next((copy for copy in copies if copy.name), copies[0]))
    return tuple(sorted(semirings, key=lambda semiring: semiring.name is None))


def _create_table(order: int, neutral: int) -> _PartialTable:
    """Return a table of `order` rows in which only the row and the column of the `neutral` element are set."""
    table = [[_UNSET] * order for _ in range(order)]
    for a in range(order):
        table[neutral][a] = table[a][neutral] = a
    return table


def _iter_completions(table: _PartialTable, is_consistent: Callable[[_PartialTable], bool]) -> Iterator[CayleyTable]:
    """Yield each commutative, associative completion of `table` that `is_consistent` accepts at every stage."""
    elements = range(len(table))
    if not is_consistent(table):
        return
    entry = next(((a, b) for a, b in combinations_with_replacement(elements, 2) if table[a][b] == _UNSET), None)
    if entry is None:
        yield tuple(map(tuple, table))
        return
    a, b = entry
    for value in elements:
        table[a][b] = table[b][a] = value
        if _is_associative_at(table, a, b):
            yield from _iter_completions(table, is_consistent)
    table[a][b] = table[b][a] = _UNSET


def _is_associative_at(table: _PartialTable, a: int, b: int) -> bool:
    """Whether (x ∘ y) ∘ z = x ∘ (y ∘ z) wherever both sides are set and may read the entry for `a` and `b`.

    In a commutative table, such a triple or its reverse has `a` or `b` for z.
    """
    for z in {a, b}:
        for row in table:
            for xy, yz in zip(row, table[z], strict=True):
                if xy != _UNSET != yz and _UNSET != table[xy][z] != row[yz] != _UNSET:
                    return False
    return True


def _is_distributive(plus: CayleyTable, times: _PartialTable) -> bool:
    """Whether a · (b + c) = a · b + a · c wherever the three products are set."""
    for row in times[2:]:
        for b, c in combinations_with_replacement(range(1, len(plus)), 2):
            if _UNSET not in (row[b], row[c], row[plus[b][c]]) and row[plus[b][c]] != plus[row[b]][row[c]]:
                return False
    return True


def _relabel(table: CayleyTable, labels: tuple[int, ...]) -> CayleyTable:
    """Return the table of the same operation in which the element i stands for `labels[i]`."""
    return tuple(tuple(labels.index(table[a][b]) for b in labels) for a in labels)
