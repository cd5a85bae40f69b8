"""Exact numbers with base-2 logarithms of rationals, on the standard library.

A value is a quotient of two polynomials with rational coefficients in the logarithms of odd integers. Its sign is
either decided or refused:

- The arguments are refined to pairwise coprime integers. If every coefficient then cancels, the value is 0.
- Otherwise it is enclosed in ever narrower intervals until one excludes 0. The logarithms of pairwise coprime odd
  integers and 1 are linearly independent over the rationals, so a linear polynomial needs only enough precision.
"""

from collections.abc import Iterable
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm

from exact.budget import SizeLimitExceeded

type Rational = int | Fraction
type Real = Rational | LogarithmicNumber
type Monomial = tuple[int, ...]  # the product of log2(n) over these odd integers above 1, in ascending order
type Polynomial = dict[Monomial, Rational]  # no coefficient is 0

MIN_PRECISION_BITS = 64
MAX_PRECISION_BITS = 8_192
MAX_DEGREE = 32
MAX_TERM_COUNT = 20_000
INEXACT_PREFIX = "no exact answer: "

_ONE: Polynomial = {(): 1}
_SMALL_ODD_PRIMES = [n for n in range(3, 256, 2) if all(n % divisor for divisor in range(3, n, 2))]


class InexactError(SizeLimitExceeded):
    """A value with logarithms cannot be represented, or its sign cannot be decided, exactly."""

    def __str__(self) -> str:
        return INEXACT_PREFIX + super().__str__()


class LogarithmicNumber:
    """`dividend / divisor`, where the divisor is not 0. It mixes with `int` and `Fraction`."""

    __slots__ = ("dividend", "divisor")

    def __init__(self, dividend: Polynomial, divisor: Polynomial) -> None:
        self.dividend, self.divisor = dividend, divisor

    def __add__(self, other: Real) -> Real:
        dividend, divisor = _get_parts(other)
        if divisor == self.divisor:
            return _make_quotient(_add(self.dividend, dividend), divisor)
        numerator = _add(_multiply(self.dividend, divisor), _multiply(dividend, self.divisor))
        return _make_quotient(numerator, _multiply(self.divisor, divisor))

    def __mul__(self, other: Real) -> Real:
        dividend, divisor = _get_parts(other)
        return _make_quotient(_multiply(self.dividend, dividend), _multiply(self.divisor, divisor))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> LogarithmicNumber:
        return LogarithmicNumber({monomial: -factor for monomial, factor in self.dividend.items()}, self.divisor)

    def __sub__(self, other: Real) -> Real:
        return self + -other

    def __rsub__(self, other: Real) -> Real:
        return -self + other

    def __truediv__(self, other: Real) -> Real:
        return self * _invert(other)

    def __rtruediv__(self, other: Real) -> Real:
        return _invert(self) * other

    def __abs__(self) -> LogarithmicNumber:
        return -self if self < 0 else self

    def __bool__(self) -> bool:
        return _decide_sign(self.dividend) != 0

    def __eq__(self, other: object) -> bool:
        return not self - other if isinstance(other, int | Fraction | LogarithmicNumber) else NotImplemented

    def __lt__(self, other: Real) -> bool:
        return decide_sign(self - other) < 0

    def __le__(self, other: Real) -> bool:
        return decide_sign(self - other) <= 0

    def __gt__(self, other: Real) -> bool:
        return decide_sign(self - other) > 0

    def __ge__(self, other: Real) -> bool:
        return decide_sign(self - other) >= 0

    def __float__(self) -> float:
        return float(self.approximate())

    def __str__(self) -> str:
        dividend = _format_polynomial(self.dividend)
        return dividend if self.divisor == _ONE else f"({dividend}) / ({_format_polynomial(self.divisor)})"

    __repr__ = __str__

    def approximate(self, bits: int = 30) -> Fraction:
        """Return a rational with a relative error below 2^-`bits`, for display and for heuristics."""
        return Fraction(*_enclose(self.dividend, bits + 2)) / Fraction(*_enclose(self.divisor, bits + 2))


def sum_logarithms(pairs: Iterable[tuple[Real, Real]]) -> Real:
    """Return Σ factor · log2(argument) over the (factor, argument) `pairs`. Each argument must be positive."""
    result: Real = 0
    polynomial: Polynomial = {}
    for factor, argument in pairs:
        if isinstance(argument, LogarithmicNumber):
            raise InexactError(f"log2 is exact for rational arguments only, and {argument} is not one")
        if isinstance(factor, LogarithmicNumber):
            result += factor * sum_logarithms([(1, argument)])
            continue
        for integer, signed_factor in ((argument.numerator, factor), (argument.denominator, -factor)):
            for monomial, exponent in _expand_logarithm(integer):
                polynomial[monomial] = polynomial.get(monomial, 0) + signed_factor * exponent
    return result + _make_quotient(_drop_zeros(polynomial), _ONE)


def decide_sign(value: Real) -> int:
    """Return -1, 0 or 1. Raises `InexactError` if `MAX_PRECISION_BITS` do not decide it."""
    if isinstance(value, LogarithmicNumber):
        return _decide_sign(value.dividend) * _decide_sign(value.divisor)
    return (value > 0) - (value < 0)


@lru_cache(maxsize=1 << 14)
def _expand_logarithm(integer: int) -> tuple[tuple[Monomial, int], ...]:
    """Return the terms of log2(`integer`), with its small prime factors split off."""
    if integer < 1:
        raise ValueError(f"log2({integer}) is undefined")
    twos = (integer & -integer).bit_length() - 1
    terms: list[tuple[Monomial, int]] = [((), twos)]
    integer >>= twos
    for prime in _SMALL_ODD_PRIMES:
        integer, exponent = _divide_out(integer, prime)
        terms.append(((prime,), exponent))
        if integer == 1:
            break
    return tuple(term for term in [*terms, ((integer,), int(integer > 1))] if term[1])


def _divide_out(integer: int, factor: int) -> tuple[int, int]:
    """Return (cofactor, exponent) with `integer` = cofactor · `factor`^exponent and the exponent greatest."""
    exponent = 0
    while integer % factor == 0:
        integer, exponent = integer // factor, exponent + 1
    return integer, exponent


def _get_parts(value: Real) -> tuple[Polynomial, Polynomial]:
    if isinstance(value, LogarithmicNumber):
        return value.dividend, value.divisor
    return {(): value} if value else {}, _ONE


def _make_quotient(dividend: Polynomial, divisor: Polynomial) -> Real:
    """Return `dividend / divisor`, as a rational if the two polynomials are proportional."""
    if not dividend:
        return 0
    if dividend.keys() == divisor.keys():
        ratios = {Fraction(factor, divisor[monomial]) for monomial, factor in dividend.items()}
        if len(ratios) == 1:
            return ratios.pop()
    return LogarithmicNumber(dividend, divisor)


def _invert(value: Real) -> Real:
    if not value:
        raise ZeroDivisionError
    return _make_quotient(value.divisor, value.dividend) if isinstance(value, LogarithmicNumber) else Fraction(1, value)


def _drop_zeros(polynomial: Polynomial) -> Polynomial:
    return {monomial: factor for monomial, factor in polynomial.items() if factor}


def _add(left: Polynomial, right: Polynomial) -> Polynomial:
    result = dict(left)
    for monomial, factor in right.items():
        result[monomial] = result[monomial] + factor if monomial in result else factor
    return _drop_zeros(result)


def _multiply(left: Polynomial, right: Polynomial) -> Polynomial:
    if right == _ONE:
        return left
    degree = max(map(len, left), default=0) + max(map(len, right), default=0)
    if degree > MAX_DEGREE or len(left) * len(right) > MAX_TERM_COUNT:
        raise InexactError(
            f"a product of logarithms exceeds the limit of degree {MAX_DEGREE} or {MAX_TERM_COUNT:,} terms"
        )
    result: Polynomial = {}
    for left_monomial, left_factor in left.items():
        for right_monomial, right_factor in right.items():
            monomial = tuple(sorted(left_monomial + right_monomial))
            result[monomial] = result.get(monomial, 0) + left_factor * right_factor
    return _drop_zeros(result)


def _decide_sign(polynomial: Polynomial) -> int:
    numerator, _ = _enclose(polynomial, relative_bits=0)
    return (numerator > 0) - (numerator < 0)


def _enclose(polynomial: Polynomial, relative_bits: int) -> tuple[int, int]:
    """Return (numerator, denominator) with the sign of `polynomial` and a relative error below 2^-`relative_bits`."""
    precision = MIN_PRECISION_BITS
    while precision <= MAX_PRECISION_BITS:
        if not polynomial:
            return 0, 1
        low, high, scale = _bound_polynomial(polynomial, precision)
        if (high - low) << relative_bits < max(low, -high):
            return low, scale
        if precision == MIN_PRECISION_BITS:
            polynomial = _refine_arguments(polynomial)
        precision *= 2
    raise InexactError(
        f"the sign of a value with logarithms is not decided by {MAX_PRECISION_BITS:,} bits of precision"
    )


def _bound_polynomial(polynomial: Polynomial, precision: int) -> tuple[int, int, int]:
    """Return integers (low, high, scale) with low ≤ `polynomial` · scale ≤ high."""
    denominator, degree = lcm(*(factor.denominator for factor in polynomial.values())), max(map(len, polynomial))
    low = high = 0
    for monomial, factor in polynomial.items():
        # Every logarithm is positive, so the two products enclose the term in one order or the other.
        first = second = factor.numerator * (denominator // factor.denominator) << precision * (degree - len(monomial))
        for argument in monomial:
            lower, upper = _bound_logarithm(argument, precision)
            first, second = first * lower, second * upper
        low, high = low + min(first, second), high + max(first, second)
    return low, high, denominator << precision * degree


@lru_cache(maxsize=1 << 14)
def _bound_logarithm(integer: int, precision: int) -> tuple[int, int]:
    """Return integers that enclose log2(`integer`) · 2^`precision`."""
    (lower, upper), (lower_of_two, upper_of_two) = _bound_ln(integer, precision), _bound_ln(2, precision)
    return lower * 2**precision // upper_of_two, upper * 2**precision // lower_of_two + 1


@lru_cache(maxsize=16)
def _bound_ln(integer: int, precision: int) -> tuple[Fraction, Fraction]:
    """`Decimal.ln` is correctly rounded, so the two neighbours of its result enclose ln(`integer`)."""
    context = Context(prec=precision // 3 + 4)
    rounded = Decimal(integer).ln(context)
    return Fraction(rounded.next_minus(context)), Fraction(rounded.next_plus(context))


def _refine_arguments(polynomial: Polynomial) -> Polynomial:
    """Return the same value as a polynomial in the logarithms of pairwise coprime integers."""
    arguments = {argument for monomial in polynomial for argument in monomial}
    basis: set[int] = set()
    pending = list(arguments)
    while pending:
        integer = pending.pop()
        if other := next((other for other in basis if gcd(integer, other) > 1), None):
            basis.remove(other)
            common = gcd(integer, other)
            pending += [common, _divide_out(integer, common)[0], _divide_out(other, common)[0]]
        elif integer > 1:
            basis.add(integer)
    expansions = {n: _drop_zeros({(factor,): _divide_out(n, factor)[1] for factor in basis}) for n in arguments}
    result: Polynomial = {}
    for monomial, factor in polynomial.items():
        term: Polynomial = {(): factor}
        for argument in monomial:
            term = _multiply(term, expansions[argument])
        result = _add(result, term)
    return result


def _format_polynomial(polynomial: Polynomial) -> str:
    text = ""
    for monomial, factor in sorted(polynomial.items()):
        # Decimal prints integers of any length; str refuses long ones.
        magnitude = f"{Decimal(abs(factor.numerator))}/{Decimal(factor.denominator)}".removesuffix("/1")
        parts = [magnitude] * (magnitude != "1" or not monomial) + [f"log2({Decimal(n)})" for n in monomial]
        text += f" {'-' if factor < 0 else '+'} {'*'.join(parts)}"
    return text[3:] if text[1] == "+" else f"-{text[3:]}"
