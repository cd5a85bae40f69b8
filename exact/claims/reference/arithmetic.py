"""The evaluator's comparison and division of numbers. A symbolic backend subclasses `Arithmetic`."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

lazy from exact.claims.reference.instances import Instance
lazy from exact.claims.terms import Term

# Anything with + - * that mixes with int and Fraction.
Number = Any


class UndefinedTermError(Exception):
    """A term has no value. `one_sided` means that it is an asserted equation whose other side has one."""

    one_sided = False


class FrameMismatchError(Exception):
    """An event is not an element or subset of the frame that it is used on, which is an error in the claim."""

    term: Term | None = None
    instance: Instance | None = None


class Arithmetic:
    """Exact arithmetic on ints, Fractions and logarithms. Every branch on a number goes through these methods."""

    def is_equal(self, a: Number, b: Number) -> bool:
        return bool(a == b)

    def are_all_equal(self, pairs: Iterable[tuple[Number, Number]]) -> bool:
        return all(self.is_equal(a, b) for a, b in pairs)

    def is_less(self, a: Number, b: Number) -> bool:
        return bool(a < b)

    def is_at_most(self, a: Number, b: Number) -> bool:
        return not self.is_less(b, a)

    def divide(self, a: Number, b: Number) -> Number:
        """Return `a / b`. It is called only after `is_equal(b, 0)` returned false."""
        return Fraction(a, b) if isinstance(a, int) and isinstance(b, int) else a / b

    def inverse(self, a: Number) -> Number:
        """Return 1 / `a`, or 0 if `a` is 0."""
        return 0 if self.is_equal(a, 0) else self.divide(1, a)

    def support(self, a: Number) -> Number:
        return 0 if self.is_equal(a, 0) else 1

    def find_maximum(self, values: list[Number]) -> Number:
        """Return the greatest of `values`, which must not be empty."""
        best = values[0]
        for value in values[1:]:
            if self.is_less(best, value):
                best = value
        return best


EXACT_ARITHMETIC = Arithmetic()
