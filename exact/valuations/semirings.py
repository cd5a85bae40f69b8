"""Tables over any commutative semiring, which is given as data."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cache, cached_property, reduce
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from exact.errors import SeparoidError
from exact.finite_semirings import FiniteSemiring, find_broken_law
from exact.frames.block_arrays import BlockArray
from exact.frames.limits import check_size
from exact.messages import describe_type
from exact.numbers import Number, format_short, is_symbolic, is_zero, make_ratio, number
from exact.valuations.rational_arrays import OBJECT_BITS, Array, make_object_array, reduce_array
from exact.valuations.table import TableValuation

_SAMPLE_NUMBERS = (
    Fraction(1, 3),
    Fraction(1, 2),
    Fraction(3, 4),
    Fraction(2),
    Fraction(5),
)  # on which laws are checked


@dataclass(frozen=True, kw_only=True, eq=False)
class Semiring:
    """The operations of a semiring: transport aggregates a list with `plus`, and combination multiplies with `times`.

    `divide(a, b)` is called only where b is not zero. `valid` is the predicate on the values that a user may give.
    """

    plus: Callable[[list[Any]], Any]
    times: Callable[[Any, Any], Any]
    zero: Any
    one: Any
    divide: Callable[[Any, Any], Any] | None = None
    valid: Callable[[Any], bool] | None = None
    valid_description: str = "a valid value"  # for messages

    @cached_property
    def plus_ufunc(self) -> Any:
        return np.frompyfunc(lambda a, b: self.plus([a, b]), 2, 1)


@dataclass(frozen=True)
class SemiringArray:
    """An object array of the elements of the semiring of `table_class`."""

    array: Array
    table_class: type[SemiringTable]

    def with_array(self, array: Array) -> SemiringArray:
        return replace(self, array=array)

    def decode_entry(self, entry: Any) -> Number:
        return make_ratio(entry) if isinstance(entry, Fraction) or is_symbolic(entry) else entry

    def multiply(self, other: SemiringArray, size: int) -> SemiringArray:
        return self._apply_elementwise(self.table_class.semiring.times, other)

    def add(self, other: SemiringArray) -> SemiringArray:
        return self._apply_elementwise(operator.add, other)

    def divide(self, other: SemiringArray) -> SemiringArray:
        zero, divide = self.table_class.zero, self.table_class.semiring.divide
        assert divide is not None
        return self._apply_elementwise(lambda a, b: zero if _are_equal(b, zero) else divide(a, b), other)

    def aggregate(self, plus: np.ufunc, segment_starts: BlockArray | None = None) -> SemiringArray:
        return self.with_array(reduce_array(plus, self.array, segment_starts))

    def find_zeros(self) -> Array:
        return np.reshape([_are_equal(entry, self.table_class.zero) for entry in self.array.flat], self.array.shape)

    def is_equal(self, other: SemiringArray) -> bool:
        return all(self._apply_elementwise(_are_equal, other).array.flat)

    def _apply_elementwise(self, function: Callable[[Any, Any], Any], other: SemiringArray) -> SemiringArray:
        check_size(np.broadcast(self.array, other.array).size, "the table", bits=OBJECT_BITS)
        return self.with_array(np.frompyfunc(function, 2, 1)(self.array, other.array))


def _are_equal(a: Any, b: Any) -> bool:
    return bool(a == b) or ((is_symbolic(a) or is_symbolic(b)) and is_zero(a - b))


def _read_element(value: Any) -> Any:
    """Convert `value` to an exact number. Infinities, booleans and non-numeric elements are returned unchanged."""
    if isinstance(value, str) and value.strip().lower().lstrip("+-") in ("inf", "infinity", "∞"):
        return -math.inf if "-" in value else math.inf
    if not (isinstance(value, str | Real | Decimal) or is_symbolic(value)) or isinstance(value, bool):
        return value
    return float(value) if value in (math.inf, -math.inf) else number(value)


class SemiringTable(TableValuation):
    """A table over the class's `semiring`."""

    semiring: ClassVar[Semiring]
    entries: SemiringArray

    def __init_subclass__(cls, *, is_abstract: bool = False) -> None:
        if is_abstract:
            return
        ring = cls.semiring
        cls.algebra = f"{cls.__name__} {id(ring)}"
        cls.divisible = ring.divide is not None
        cls.plus, cls.zero, cls.one = ring.plus_ufunc, _read_element(ring.zero), _read_element(ring.one)

    @classmethod
    def read_value(cls, value: Any) -> Number:
        result = _read_element(value)
        if cls.semiring.valid and not cls.semiring.valid(result):
            raise SeparoidError(
                f"{format_short(result)} is not {cls.semiring.valid_description}, which a {cls.__name__} needs"
            )
        return result

    @classmethod
    def encode_values(cls, values: list[Number]) -> SemiringArray:
        return SemiringArray(make_object_array(values), cls)

    def multiple(self, factor: Number) -> Any:
        return self.from_values(self.domain, [factor * value for value in self.values()])

    def normalize(self) -> Any:
        """The table over its total. Without `divide`, a semiring whose zero and one are 0 and 1 divides as numbers."""
        has_numeric_constants = isinstance(self.one, Fraction) and self.zero == 0 and self.one == 1
        if self.divisible or not has_numeric_constants or _are_equal(total := self.total(), self.zero):
            return super().normalize()
        return self / total

    def _find_optima(self, array: Array) -> Array:
        best = self.semiring.plus(array.tolist())
        is_best = np.array([_are_equal(entry, best) for entry in array])
        if not is_best.any() or not _are_equal(self.semiring.plus([self.one, self.one]), self.one):
            raise SeparoidError(f"{describe_type(self)} has no solutions: its plus does not pick one of the values")
        return is_best


def semiring(
    *,
    plus: Callable[[list[Any]], Any],
    times: Callable[[Any, Any], Any],
    zero: Any,
    one: Any,
    divide: Callable[[Any, Any], Any] | None = None,
    valid: Callable[[Any], bool] | None = None,
    name: str = "Semiring",
) -> type[SemiringTable]:
    """Return a table class, called `name`, over the semiring with `plus`, `times`, `zero` and `one`.

    As in a claim, `plus` aggregates a list, like `sum` or `max`. `divide` enables division, and `valid` restricts
    values.
    """
    zero, one = _read_element(zero), _read_element(one)
    ring = Semiring(plus=plus, times=times, zero=zero, one=one, divide=divide, valid=valid)
    try:
        violation = _find_broken_law(ring)
    except TypeError as error:
        raise SeparoidError(f"plus must take one list of values, and times two values: {error}") from None
    if violation:
        raise SeparoidError(f"this is not a semiring: {violation}; check the operations, zero, one and valid")
    return type(name, (SemiringTable,), {"semiring": ring})


def _find_broken_law(ring: Semiring) -> str | None:
    """Return a law that `ring` breaks on zero, one, one + one or a sample number that its `valid` admits, or None."""
    elements = [ring.zero, ring.one, ring.plus([ring.one, ring.one])]
    if ring.valid and isinstance(ring.one, Fraction):
        elements += filter(ring.valid, _SAMPLE_NUMBERS)
    return find_broken_law(elements, lambda a, b: ring.plus([a, b]), ring.times, ring.zero, ring.one, str, _are_equal)


class FiniteSemiringTable(SemiringTable, is_abstract=True):
    """A table over the finite semiring `tables`. Its values are indices of elements, so they have no arithmetic."""

    tables: ClassVar[FiniteSemiring]

    def add(self, other: Any) -> Any:
        raise self._make_unsupported_error("sums of numbers")

    def multiple(self, factor: Number) -> Any:
        raise self._make_unsupported_error("multiples")

    def normalize(self) -> Any:
        raise self._make_unsupported_error("normalisation")


def finite_semiring(*, plus: Sequence[Sequence[int]], times: Sequence[Sequence[int]]) -> type[FiniteSemiringTable]:
    """Return the table class over the semiring whose sum and product of a and b are `plus[a][b]` and `times[a][b]`.

    The elements are 0, 1, 2, …, with 0 the zero and 1 the one. Every law is checked on all of them.
    """
    try:
        tables = FiniteSemiring(*(tuple(tuple(map(operator.index, row)) for row in table) for table in (plus, times)))
    except TypeError:
        raise SeparoidError("plus and times are tables of integers, such as [[0, 1], [1, 1]]") from None
    if violation := tables.find_violation():
        raise SeparoidError(f"this is not a semiring: {violation}; correct the tables")
    return _create_finite_class(tables)


@cache
def _create_finite_class(tables: FiniteSemiring) -> type[FiniteSemiringTable]:
    ring = Semiring(
        plus=lambda values: number(reduce(lambda a, b: tables.plus[a][int(b)], values, 0)),
        times=lambda a, b: number(tables.times[int(a)][int(b)]),
        zero=0,
        one=1,
        valid=lambda a: isinstance(a, Fraction) and a in range(tables.order),
        valid_description=f"one of the elements 0 to {tables.order - 1}",
    )
    return type("FiniteSemiring", (FiniteSemiringTable,), {"semiring": ring, "tables": tables})


class Ranking(SemiringTable):
    """Spohn's ranking function: degrees of disbelief, which combination adds. Transport takes the least.

    What is impossible has the rank `math.inf`. Normalising subtracts the least rank.
    """

    semiring = Semiring(
        plus=min,
        times=lambda a, b: math.inf if math.inf in (a, b) else a + b,
        zero=math.inf,
        one=Fraction(0),
        divide=lambda a, b: a if a == math.inf else a - b,
        valid=lambda rank: rank == math.inf or (isinstance(rank, Fraction) and rank >= 0),
        valid_description="a rank of 0 or more, or math.inf",
    )


class MinPossibility(SemiringTable):
    """A possibility distribution with the minimum for combination. Transport takes the maximum.

    Division is Hisdal's conditioning: a / b is 1 where a ≥ b, and a elsewhere. So normalising lifts the greatest
    values to 1.
    """

    semiring = Semiring(
        plus=max,
        times=min,
        zero=Fraction(0),
        one=Fraction(1),
        divide=lambda a, b: Fraction(1) if a >= b else a,
        valid=lambda degree: isinstance(degree, Fraction) and 0 <= degree <= 1,
        valid_description="a number from 0 to 1",
    )
