"""Finite commutative semirings as two tables, and the check of their laws."""

from collections.abc import Callable, Sequence
from itertools import product
from operator import eq
from typing import Any, NamedTuple

MAX_ORDER = 32  # of a semiring in a witness

type CayleyTable = tuple[tuple[int, ...], ...]
type Operation = Callable[[Any, Any], Any]


class FiniteSemiring(NamedTuple):
    """The elements are 0 to `order` - 1, with 0 the zero and 1 the one. a + b is `plus[a][b]`, and likewise a · b."""

    plus: CayleyTable
    times: CayleyTable

    @property
    def order(self) -> int:
        return len(self.plus)

    @property
    def is_idempotent(self) -> bool:
        return all(self.plus[a][a] == a for a in range(self.order))

    @property
    def name(self) -> str | None:
        """The usual name of the semiring with exactly these tables, if it has one."""
        top = self.order - 1
        families: dict[str, tuple[Operation, Operation]] = {
            f"the integers modulo {self.order}": (lambda a, b: (a + b) % self.order, lambda a, b: a * b % self.order),
            "the Boolean semiring" if top == 1 else f"the natural numbers capped at {top}": (
                lambda a, b: min(a + b, top),
                lambda a, b: min(a * b, top),
            ),
        }
        return next((name for name, operations in families.items() if tabulate(self.order, *operations) == self), None)

    def describe(self) -> str:
        """Return the name of the semiring or, if it has none, its two tables row by row."""
        plus, times = (" / ".join(" ".join(map(str, row)) for row in table) for table in self)
        return self.name or f"the elements 0 to {self.order - 1}, with the tables + [{plus}] and · [{times}]"

    def find_violation(self) -> str | None:
        """Return why the tables are not those of a commutative semiring with 0 ≠ 1, or None if they are."""
        elements = range(self.order)
        if not 2 <= self.order <= MAX_ORDER or any(len(table) != self.order for table in self):
            return f"it needs two tables with the same number of rows, from 2 to {MAX_ORDER}"
        if any(len(row) != self.order or not set(row) <= set(elements) for table in self for row in table):
            return f"each row of its tables needs {self.order} entries from 0 to {self.order - 1}"
        return find_broken_law(elements, lambda a, b: self.plus[a][b], lambda a, b: self.times[a][b], 0, 1)


def tabulate(order: int, plus: Operation, times: Operation) -> FiniteSemiring:
    """Return the tables of `plus` and `times` on the elements 0 to `order` - 1."""
    elements = range(order)
    return FiniteSemiring(*(tuple(tuple(f(a, b) for b in elements) for a in elements) for f in (plus, times)))


BOOLEAN_SEMIRING = tabulate(2, max, min)


def find_broken_law(
    elements: Sequence[Any],
    plus: Operation,
    times: Operation,
    zero: Any,
    one: Any,
    format_element: Callable[[Any], str] = str,
    is_equal: Callable[[Any, Any], bool] = eq,
) -> str | None:
    """Return a law of commutative semirings that fails on `elements`, with the values, or None if all hold."""
    laws: list[tuple[str, int, Callable[..., tuple[Any, Any]]]] = [
        ("a + zero = a", 1, lambda a: (plus(a, zero), a)),
        ("a · one = a", 1, lambda a: (times(a, one), a)),
        ("a · zero = zero", 1, lambda a: (times(a, zero), zero)),
        ("a + b = b + a", 2, lambda a, b: (plus(a, b), plus(b, a))),
        ("a · b = b · a", 2, lambda a, b: (times(a, b), times(b, a))),
        ("(a + b) + c = a + (b + c)", 3, lambda a, b, c: (plus(plus(a, b), c), plus(a, plus(b, c)))),
        ("(a · b) · c = a · (b · c)", 3, lambda a, b, c: (times(times(a, b), c), times(a, times(b, c)))),
        ("a · (b + c) = a · b + a · c", 3, lambda a, b, c: (times(a, plus(b, c)), plus(times(a, b), times(a, c)))),
    ]
    for text, arity, evaluate_sides in laws:
        for values in product(elements, repeat=arity):
            left, right = evaluate_sides(*values)
            if not is_equal(left, right):
                assignment = ", ".join(f"{name} = {format_element(a)}" for name, a in zip("abc", values, strict=False))
                return (
                    f"{text} fails for {assignment}: the sides are {format_element(left)} and {format_element(right)}"
                )
    return None
