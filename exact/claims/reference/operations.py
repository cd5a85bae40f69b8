"""The implementation of each strict operator, as a function of the values of its operands."""

import operator
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial, reduce
from itertools import product
from math import inf, prod
from time import monotonic
from typing import Any

from exact.budget import DeadlineExceeded, SizeLimitExceeded
from exact.claims.reference import existence, partitions, tables
from exact.claims.reference.arithmetic import Arithmetic, Number, UndefinedTermError
from exact.claims.reference.limits import LONG_NUMBER_BITS, MAX_NUMBER_BITS, check_item_count
from exact.claims.reference.partitions import Partition
from exact.claims.reference.semiring_operations import SEMIRING_OPERATIONS
from exact.claims.reference.tables import Table
from exact.claims.terms import GENERIC, NUMBER, VALUATIONS, Sort, Term
from exact.finite_semirings import FiniteSemiring
from exact.logarithms import sum_logarithms


def check_value_size(value: Any) -> Any:
    """Return `value`, after checking it against the size limits.

    Only a value that is used twice can grow exponentially.
    """
    if isinstance(value, list):
        check_item_count(len(value))
    elif isinstance(value, tuple):
        for part in value:
            check_value_size(part)
    elif _count_long_bits(value) > MAX_NUMBER_BITS:
        raise SizeLimitExceeded(
            f"a number, or the long entries of a valuation, have more than the limit of {MAX_NUMBER_BITS:,} bits"
        )
    return value


def _count_long_bits(value: Any) -> int:
    """Return the total bit length of the long numbers in `value`.

    A table's count together, as their sum may be as long.
    """
    if isinstance(value, int | Fraction):
        bits = value.numerator.bit_length() + value.denominator.bit_length()
        return bits if bits > LONG_NUMBER_BITS else 0
    return sum(map(_count_long_bits, value.values.values())) if isinstance(value, Table) else 0


def count_items(value: Any, sort: Sort) -> int:
    """Return the number of items and table entries in `value`, of the given `sort`, at any depth."""
    if sort in VALUATIONS:
        return len(value.values)
    if sort.name == "tuple":
        return sum(map(count_items, value, sort.parts, strict=True))
    if sort.name != "bag":
        return 0
    return check_item_count(
        len(value) + (sum(count_items(item, sort.parts[0]) for item in value) if is_nested(sort) else 0)
    )


def is_nested(sort: Sort) -> bool:
    """Whether the bag or tuple `sort` contains bags or valuations."""
    return any(part.name == "bag" or part in VALUATIONS or is_nested(part) for part in sort.parts)


def _list_subsets(frame: Partition) -> list[int]:
    check_item_count(2 ** len(frame))
    return partitions.subsets(frame)


def _list_selections(bags: list[list[Any]]) -> list[list[Any]]:
    check_item_count(len(bags) * prod(map(len, bags)))
    return [list(choice) for choice in product(*bags)]


class Operations:
    """The operators over one `arithmetic`. Set `everything` for each instance. A bag is a list, and an event an int."""

    def __init__(self, arithmetic: Arithmetic, deadline: float | None) -> None:
        self.arithmetic = arithmetic
        self.deadline = inf if deadline is None else deadline
        self.everything = 1
        self.semiring: FiniteSemiring | None = None  # set for each instance of a claim about every semiring
        self._implementations: dict[str, Callable[..., Any]] = {
            "tuple": lambda *parts: parts,
            "bag": lambda *items: list(items),
            "concat": operator.add,
            "count": len,
            "selections": _list_selections,
            "not": operator.not_,
            "less": arithmetic.is_less,
            "at_most": arithmetic.is_at_most,
            "coarser": partitions.is_coarser,
            "subset": lambda s, t: s & t == s,
            "nonempty": bool,
            "independent": partitions.independent,
            "positive": lambda v: tables.positive(v, arithmetic),
            "factorizes": lambda p, frames: existence.factorizes(p, frames, arithmetic, self.check_deadline),
            "specializes": lambda m, n: existence.specializes(m, n, arithmetic, self.check_deadline),
            "add": operator.add,
            "subtract": operator.sub,
            "multiply": operator.mul,
            "divide": self._divide,
            "power": self._raise_number,
            "log2": self._compute_logarithm,
            "entropy": lambda p, frame, given: tables.entropy(p, frame, given, arithmetic),
            "abs": lambda a: 0 - a if arithmetic.is_less(a, 0) else a,
            "sum": lambda values: self._reduce_values(operator.add, values, 0),
            "product": lambda values: self._reduce_values(operator.mul, values, 1),
            "min": lambda values: 0 - self._find_maximum([0 - a for a in values]),
            "max": self._find_maximum,
            "value": tables.get_value,
            "total": lambda v: tables.total(v, arithmetic),
            "bel": tables.bel,
            "pl": tables.pl,
            "q": tables.q,
            "bottom": lambda: (self.everything,),
            "join": partitions.join,
            "meet": partitions.meet,
            "join_all": lambda frames: partitions.join_all(frames, self.everything),
            "family": lambda frames: partitions.family(frames, (self.everything,)),
            "domain": operator.attrgetter("frame"),
            "empty": lambda: 0,
            "everything": lambda: self.everything,
            "intersection": operator.and_,
            "union": operator.or_,
            "complement": lambda s: self.everything ^ s,
            "union_all": lambda events: reduce(operator.or_, events, 0),
            "saturate": partitions.saturate,
            "solutions": lambda p, s: tables.solutions(p, s, arithmetic),
            "elements": partitions.elements,
            "subsets": _list_subsets,
            "focal": lambda m: tables.focal(m, arithmetic),
            "combine": self._combine,
            "repeat": self._raise_valuation,
            "plus": tables.add_tables,
            "multiple": lambda a, v: tables.map_values(v, lambda b: a * b),
            "transport": lambda v, frame: tables.transport(v, frame, arithmetic),
            "normalize": lambda v: tables.normalize(v, arithmetic),
            "inverse": lambda p: tables.map_values(p, arithmetic.inverse),
            "support": lambda p: tables.map_values(p, arithmetic.support),
            "decombine": lambda m, n: tables.decombine(m, n, arithmetic, self.check_deadline),
            "contour": tables.contour,
        }
        self._sorted_implementations: dict[str, Callable[..., Table]] = {
            "unit": tables.unit,
            "null": tables.null,
            "table": tables.build_table,
            "combine_all": lambda sort, vs: self._reduce_values(
                self._combine, vs, tables.unit(sort, (self.everything,))
            ),
            "plus_all": lambda sort, vs: self._reduce_values(
                tables.add_tables, vs, tables.null(sort, (self.everything,))
            ),
        }

    def get_implementation(self, term: Term) -> Callable[..., Any]:
        """Return the function that computes the root operator of `term` from the values of its operands."""
        if term.op == "equal":
            return self.get_equality(term.args[0].sort)
        if term.op == "part":
            return operator.itemgetter(term.value)
        if term.sort == GENERIC:
            implementation = SEMIRING_OPERATIONS[term.op]
            return lambda *operands: implementation(self.semiring, (self.everything,), *operands)
        return self._implementations.get(term.op) or partial(self._sorted_implementations[term.op], term.sort)

    def get_equality(self, sort: Sort) -> Callable[[Any, Any], bool]:
        """Return the equality test for values of `sort`."""
        if sort == NUMBER:
            return self.arithmetic.is_equal
        if sort in VALUATIONS:
            return lambda v, w: tables.are_equal(v, w, self.arithmetic)
        parts = [self.get_equality(part) for part in sort.parts]
        if sort.name == "tuple":
            return lambda a, b: all(is_equal(x, y) for is_equal, x, y in zip(parts, a, b, strict=True))
        return partial(self._are_bags_equal, parts[0]) if sort.name == "bag" else operator.eq

    def check_deadline(self) -> None:
        if monotonic() > self.deadline:
            raise DeadlineExceeded

    def _are_bags_equal(self, is_equal: Callable[[Any, Any], bool], a: list[Any], b: list[Any]) -> bool:
        """Whether `a` and `b` have the same items with the same multiplicities, under `is_equal`."""
        if len(a) != len(b):
            return False
        unmatched = list(b)
        for item in a:
            self.check_deadline()
            match = next((i for i, other in enumerate(unmatched) if is_equal(item, other)), None)
            if match is None:
                return False
            del unmatched[match]
        return True

    def _reduce_values(self, operation: Callable[[Any, Any], Any], values: Iterable[Any], result: Any) -> Any:
        """Reduce `values` with `operation`, starting from `result`, and check the size of each intermediate value."""
        for value in values:
            self.check_deadline()
            result = check_value_size(operation(result, value))
        return result

    def _divide(self, a: Number, b: Number) -> Number:
        if self.arithmetic.is_equal(b, 0):
            raise UndefinedTermError
        return self.arithmetic.divide(a, b)

    def _compute_logarithm(self, a: Number) -> Number:
        if a <= 0:
            raise UndefinedTermError
        return sum_logarithms([(1, a)])

    def _find_maximum(self, values: list[Number]) -> Number:
        if not values:
            raise UndefinedTermError
        return self.arithmetic.find_maximum(values)

    def _combine(self, v: Table, w: Table) -> Table:
        return tables.combine(v, w, self.check_deadline)

    def _exponentiate(self, times: Callable[[Any, Any], Any], base: Any, exponent: int, result: Any) -> Any:
        """Return `base` to the power `exponent` under `times`, by repeated squaring from the unit `result`."""
        for digit in f"{exponent:b}":
            result = self._reduce_values(times, [result, base] if digit == "1" else [result], result)
        return result

    def _raise_number(self, a: Number, exponent: int) -> Number:
        result = self._exponentiate(operator.mul, a, abs(int(exponent)), 1)
        return self._divide(1, result) if exponent < 0 else result

    def _raise_valuation(self, v: Table, exponent: int) -> Table:
        if exponent < 0:
            raise UndefinedTermError
        result: Table = self._exponentiate(self._combine, v, int(exponent), tables.unit(v.sort, v.frame))
        return result
