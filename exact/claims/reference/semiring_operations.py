"""The operators on valuations with values in a finite semiring. An entry of a table is the index of an element."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from exact.claims.reference import partitions, tables
from exact.claims.reference.arithmetic import UndefinedTermError
from exact.claims.reference.partitions import Partition
from exact.claims.reference.tables import Table
from exact.claims.terms import GENERIC
from exact.finite_semirings import CayleyTable, FiniteSemiring

type _Implementation = Callable[..., Table]  # takes the semiring, the bottom frame and the operands


def _apply_pointwise(operation: CayleyTable, v: Table, w: Table) -> Table:
    values = {x & y: operation[a][b] for x, a in v.values.items() for y, b in w.values.items() if x & y}
    return Table(GENERIC, partitions.join(v.frame, w.frame), values)


def _make_constant(frame: Partition, element: int) -> Table:
    return Table(GENERIC, frame, dict.fromkeys(frame, element))


def _transport(semiring: FiniteSemiring, v: Table, frame: Partition) -> Table:
    """Return the valuation on `frame` that sums, for each element, the values of `v` on the elements that meet it."""
    plus, values = semiring.plus, {}
    for y in frame:
        total = 0
        for x, a in v.values.items():
            if x & y:
                total = plus[total][a]
        values[y] = total
    return Table(GENERIC, frame, values)


def _repeat_operation(operation: CayleyTable, neutral: int, v: Table, count: int) -> Table:
    """Return `count` copies of `v` under `operation`, by repeated squaring from the element `neutral`."""
    if count < 0:
        raise UndefinedTermError
    result = _make_constant(v.frame, neutral)
    for digit in f"{int(count):b}":
        result = _apply_pointwise(operation, result, result)
        result = _apply_pointwise(operation, result, v) if digit == "1" else result
    return result


def _reduce_tables(operation: CayleyTable, start: Table, items: list[Any]) -> Table:
    return reduce(lambda v, w: _apply_pointwise(operation, v, w), items, start)


# The signature of a commutative semiring, lifted to valuations. No other operator may give a `GENERIC` valuation.
SEMIRING_OPERATIONS: dict[str, _Implementation] = {
    "unit": lambda _semiring, _bottom, frame: _make_constant(frame, 1),
    "null": lambda _semiring, _bottom, frame: _make_constant(frame, 0),
    "combine": lambda semiring, _, v, w: _apply_pointwise(semiring.times, v, w),
    "plus": lambda semiring, _, v, w: _apply_pointwise(semiring.plus, v, w),
    "combine_all": lambda semiring, bottom, items: _reduce_tables(semiring.times, _make_constant(bottom, 1), items),
    "plus_all": lambda semiring, bottom, items: _reduce_tables(semiring.plus, _make_constant(bottom, 0), items),
    "repeat": lambda semiring, _, v, count: _repeat_operation(semiring.times, 1, v, count),
    "multiple": lambda semiring, _, count, v: _repeat_operation(semiring.plus, 0, v, count),
    "transport": lambda semiring, _, v, frame: _transport(semiring, v, frame),
    "value": lambda _, bottom, v, event: _make_constant(bottom, tables.get_value(v, event)),
}
