"""Rational functions of the unknowns, which are the numbers of a symbolic execution.

A divisor with several terms is abbreviated by a spare symbol of the ring. Denominators then stay monomials, so addition
is as cheap as for polynomials, and most identities cancel before any abbreviation is expanded.
"""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction

import flint
from flint.utils.flint_exceptions import DomainError

from counterexamples.symbolic.polynomials import (
    ONE,
    SHORT_COEFFICIENT_BITS,
    FactorProduct,
    Polynomial,
    PolynomialRing,
    multiply_products,
)
from counterexamples.symbolic.signs import ZERO
from exact.budget import WorkLimitExceeded
from exact.claims.reference.arithmetic import Number

MAX_FACTOR_COUNT = 4096  # in one number, which bounds the size of its coefficients
MAX_UNMEASURED_FACTORS = 32  # with more, the coefficients of a product of short numbers are measured


class RationalFunction:
    """`numerator` / `denominator`. It cannot be compared: only an `Arithmetic` may inspect its value."""

    __slots__ = ("denominator", "factor_count", "numerator", "ring")

    def __init__(
        self, ring: PolynomialRing, numerator: Polynomial, denominator: Polynomial, factor_count: int = 1
    ) -> None:
        if factor_count > MAX_FACTOR_COUNT:
            raise WorkLimitExceeded
        self.ring, self.numerator, self.denominator, self.factor_count = ring, numerator, denominator, factor_count

    def __add__(self, number: Number) -> RationalFunction:
        ring, other = self.ring, to_rational_function(self.ring, number)
        if other.numerator.is_zero():
            return self
        if self.numerator.is_zero():
            return other
        left, right, denominator = self.numerator, other.numerator, self.denominator
        if denominator != other.denominator:
            left_cofactor, right_cofactor = _cancel_common_factor(ring, denominator, other.denominator)
            left, right = ring.multiply(left, right_cofactor), ring.multiply(right, left_cofactor)
            denominator = ring.multiply(denominator, right_cofactor)
        ring.charge_terms(len(left) + len(right))
        return RationalFunction(ring, left + right, denominator, max(self.factor_count, other.factor_count))

    def __mul__(self, other: Number) -> RationalFunction:
        ring, other = self.ring, to_rational_function(self.ring, other)
        numerator = ring.multiply(self.numerator, other.numerator)
        denominator = ring.multiply(self.denominator, other.denominator)
        if self.factor_count + other.factor_count > MAX_UNMEASURED_FACTORS:
            ring.record_coefficients(numerator)
        return RationalFunction(ring, numerator, denominator, self.factor_count + other.factor_count)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> RationalFunction:
        return RationalFunction(self.ring, -self.numerator, self.denominator, self.factor_count)

    def __sub__(self, other: Number) -> RationalFunction:
        return self.__add__(-other)

    def __rsub__(self, other: Number) -> RationalFunction:
        return (-self).__add__(other)

    def __eq__(self, other: object) -> bool:
        raise TypeError("a RationalFunction can only be compared through an Arithmetic")

    def __bool__(self) -> bool:
        return self != 0


def to_rational_function(ring: PolynomialRing, number: Number) -> RationalFunction:
    if type(number) is RationalFunction:
        return number
    if not number:
        return RationalFunction(ring, ring.zero, ring.one)
    constant = to_fmpq(number)
    polynomial = ring.one * constant
    if constant.height_bits() > SHORT_COEFFICIENT_BITS:
        ring.record_coefficients(polynomial)
    return RationalFunction(ring, polynomial, ring.one)


def to_fmpq(number: int | Fraction) -> flint.fmpq:
    return flint.fmpq(number.numerator, number.denominator)


def to_fraction(number: flint.fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def _cancel_common_factor(ring: PolynomialRing, a: Polynomial, b: Polynomial) -> tuple[Polynomial, Polynomial]:
    common = ring.gcd(a, b)
    return (a, b) if common.is_one() else (a / common, b / common)


class DivisorTable:
    """The abbreviated divisors of one path. Each stands for a polynomial in the unknowns and earlier abbreviations."""

    def __init__(self, ring: PolynomialRing) -> None:
        self.ring = ring
        self._definitions: list[Polynomial] = []
        self._products: dict[int, FactorProduct] = {}
        self._inverted_polynomials: list[Polynomial] = []

    def divide(self, a: RationalFunction, b: RationalFunction) -> RationalFunction:
        """Return `a` / `b`, where `b` is not 0."""
        ring = self.ring
        a_cofactor, b_cofactor = _cancel_common_factor(ring, a.denominator, b.denominator)
        leading_coefficient = b.numerator.leading_coefficient()
        numerator, denominator = _cancel_common_factor(
            ring,
            ring.multiply(a.numerator, b_cofactor) / leading_coefficient,
            ring.multiply(a_cofactor, self._abbreviate_divisor(b.numerator / leading_coefficient)),
        )
        return RationalFunction(ring, numerator, denominator, a.factor_count + b.factor_count)

    def _abbreviate_divisor(self, monic: Polynomial) -> Polynomial:
        """Return `monic` with its non-monomial part replaced by a spare symbol, or unchanged if none is left."""
        self.ring.charge_terms(4 * len(monic))
        content, spare_symbols = monic.term_content(), self.ring.symbols[self.ring.unknown_count :]
        primitive_part = monic / content
        if (
            len(primitive_part) > 1
            and primitive_part not in self._definitions
            and len(self._definitions) < len(spare_symbols)
        ):
            self._definitions.append(primitive_part)
        if primitive_part in self._definitions:
            return content * spare_symbols[self._definitions.index(primitive_part)]
        return monic

    def build_auxiliary_inverse(self, a: RationalFunction) -> RationalFunction | None:
        """Return the inverse of `a`, with an auxiliary variable for that of its numerator, or None if none is left."""
        ring, leading = self.ring, a.numerator.leading_coefficient()
        ring.charge_terms(len(a.numerator) + 20 * len(self._inverted_polynomials))
        monic = a.numerator / leading
        if monic not in self._inverted_polynomials:
            if len(self._inverted_polynomials) == ring.auxiliary_count:
                return None
            self._inverted_polynomials.append(monic)
        unknown = ring.symbols[ring.unknown_count - 1 - self._inverted_polynomials.index(monic)]
        return RationalFunction(ring, unknown * a.denominator / leading, ring.one, a.factor_count)

    def cancel_inverses(
        self, number: RationalFunction, is_zero_with: Callable[[RationalFunction, RationalFunction], bool]
    ) -> RationalFunction:
        """Return `number` with each c · b · inverse(b) replaced by c, if b = 0 implies c = 0.

        `is_zero_with(c, b)` tests that implication.
        """
        ring, polynomial = self.ring, number.numerator
        for index, divisor in reversed(list(enumerate(self._inverted_polynomials))):
            coefficients = ring.compute_coefficients(polynomial, ring.unknown_count - 1 - index)
            if len(coefficients) == 2:
                with suppress(DomainError):
                    cofactor = coefficients[1] / divisor
                    if is_zero_with(
                        RationalFunction(ring, cofactor, ring.one), RationalFunction(ring, divisor, ring.one)
                    ):
                        polynomial = coefficients[0] + cofactor
        return RationalFunction(ring, polynomial, number.denominator)

    def factor_number(self, number: RationalFunction) -> FactorProduct:
        """Return a product of polynomials in the unknowns that has the sign of `number`."""
        numerator = self._expand_abbreviations(number.numerator)
        if numerator.sign == ZERO:
            return numerator
        return multiply_products(numerator, self._expand_abbreviations(number.denominator))

    def _expand_abbreviations(self, polynomial: Polynomial) -> FactorProduct:
        """Return `polynomial` with every abbreviation expanded, as a product of atoms."""
        ring, extracted = self.ring, ONE
        for index in reversed(range(len(self._definitions))):
            if polynomial.is_constant():
                break
            definition = self._definitions[index]
            coefficients = ring.compute_coefficients(polynomial, ring.unknown_count + index)
            # Extracting the powers of `definition` first keeps a sum of partial fractions from growing.
            while len(coefficients) > 1:
                ring.charge_terms(4 * len(coefficients[0]))
                try:
                    coefficients[:2] = [coefficients[1] + coefficients[0] / definition]
                except DomainError:
                    break
                extracted = multiply_products(extracted, self._get_factored_definition(index))
            polynomial = ring.evaluate_homogenized(coefficients, definition, ring.one)
        return multiply_products(extracted, ring.factor(polynomial))

    def _get_factored_definition(self, index: int) -> FactorProduct:
        if index not in self._products:
            self._products[index] = self._expand_abbreviations(self._definitions[index])
        return self._products[index]
