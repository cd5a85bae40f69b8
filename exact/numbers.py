"""Exact numbers: parsing, conversion to integers over one denominator, and formatting at any length.

A number is a `Fraction` or a sympy expression. sympy is imported only when a sympy value occurs.
"""

import math
import numbers
import re
import reprlib
import sys
from collections.abc import Iterable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import Any, NamedTuple

lazy import sympy
lazy from flint import fmpq, fmpz

from exact.errors import LimitError, SeparoidError
from exact.logarithms import LogarithmicNumber
lazy from exact.symbolic import cancel_common_factors, is_rational_function

type Number = Any

MAX_LITERAL_CHARACTERS = 100_000
MAX_EXPONENT = 10_000
ROUNDING_TOLERANCE = Fraction(1, 10**4)  # A total in a file that is this close to 1 counts as a rounding error.

# Python refuses to convert between text and integers past a setting that cannot be lower than 640 digits.
_MAX_BUILTIN_DIGITS = 600
_MAX_BUILTIN_BITS = 1_900

FLINT_THRESHOLD_BITS = 4_000  # Above it, flint divides and finds common factors much faster than Python does.

_DECIMAL_PATTERN = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*+)\.?([0-9]*+)(?:[eE]([+-]?)([0-9]++))?")


class LongFraction(Fraction):
    """A fraction that can be printed although it exceeds Python's limit on integer-to-string conversion."""

    __slots__ = ()

    def __str__(self) -> str:
        return exact_text(self)

    def __repr__(self) -> str:
        return f"Fraction({_format_integer(self.numerator)}, {_format_integer(self.denominator)})"

    def __format__(self, specification: str) -> str:
        return super().__format__(specification) if specification else str(self)


@numbers.Rational.register
class _ReducedRatio(NamedTuple):
    """A ratio in lowest terms, which `Fraction` accepts without computing the gcd again."""

    numerator: int
    denominator: int


def number(value: object) -> Number:
    """Convert `value` to an exact number. A float is read by its shortest printed form, so 0.1 is 1/10."""
    if isinstance(value, bool):
        raise SeparoidError(f"{value} is a truth value, not a number; write {int(value)}")
    if isinstance(value, str):
        return make_ratio(*parse_ratio(value))
    if isinstance(value, numbers.Rational):
        return make_ratio(int(value.numerator), int(value.denominator))
    if is_symbolic(value):
        return _convert_expression(value)
    if isinstance(value, numbers.Real | Decimal):
        return make_ratio(*parse_ratio(str(value)))
    raise SeparoidError(f'{reprlib.repr(value)} is not a number; give one such as 2, 0.1 or "1/3"')


def to_rational(value: object) -> Fraction:
    """Convert `value` to a `Fraction` as `number` does. Raises SeparoidError for a symbolic expression."""
    result = number(value)
    if not isinstance(result, Fraction):
        raise SeparoidError(f"{result} is not a rational number; substitute values for its symbols")
    return result


def parse_ratio(text: str, *, limit: int = MAX_LITERAL_CHARACTERS) -> tuple[int, int]:
    """Parse `text`, a decimal or a fraction, into a numerator and a positive denominator, not reduced.

    Raises LimitError if `text` has more than `limit` characters.
    """
    if len(text) > limit:
        raise LimitError(f"a number of {len(text):,} characters is past the limit of {limit:,}; round it")
    numerator_text, slash, denominator_text = text.partition("/")
    numerator, denominator = _parse_decimal(numerator_text, text)
    if not slash:
        return numerator, denominator
    divisor, scale = _parse_decimal(denominator_text, text)
    if divisor == 0:
        raise SeparoidError(f"{reprlib.repr(text)} divides by zero; give a denominator other than 0")
    return numerator * (scale if divisor > 0 else -scale), denominator * abs(divisor)


def parse_printed_number(text: str) -> tuple[Fraction, Fraction]:
    """Return the value of `text`, a decimal, a percentage or a fraction, and the unit of its last digit.

    A fraction is exact, so its unit is 0.
    """
    text = text.strip()
    scale = Fraction(1, 100 if text.endswith("%") else 1)
    text = text.removesuffix("%").strip()
    value = Fraction(*parse_ratio(text)) * scale
    if "/" in text:
        return value, Fraction(0)
    digits, _, exponent = text.lower().partition("e")
    return value, Fraction(10) ** (int(to_rational(exponent or 0)) - len(digits.partition(".")[2])) * scale


def _parse_decimal(text: str, literal: str) -> tuple[int, int]:
    """Parse the decimal `text` into a numerator and a power of ten.

    Error messages quote `literal`, which contains it.
    """
    match = _DECIMAL_PATTERN.fullmatch(text.strip().replace("−", "-"))
    if not match:
        raise SeparoidError(f"{reprlib.repr(literal)} is not a finite number; write one such as 2, 0.1, 1e-9 or 1/3")
    sign, integer_digits, fraction_digits, exponent_sign, exponent_digits = match.groups("")
    shift = -len(fraction_digits)
    if exponent_digits := exponent_digits.lstrip("0"):
        if len(exponent_digits) > _MAX_BUILTIN_DIGITS or int(exponent_digits) > MAX_EXPONENT:
            raise LimitError(
                f"the exponent of {reprlib.repr(literal)} is past the limit of {MAX_EXPONENT:,}; rescale it"
            )
        shift += int(exponent_sign + exponent_digits)
    digits = _parse_integer(integer_digits + fraction_digits)
    if sign == "-":
        digits = -digits
    return (digits * 10**shift, 1) if shift > 0 else (digits, 10**-shift)


def _convert_expression(value: Any) -> Number:
    """Check that the sympy object `value` is a finite real expression, and replace its floats by rationals."""
    if not isinstance(value, sympy.Expr) or value.has(sympy.nan, sympy.oo, -sympy.oo, sympy.zoo, sympy.I):
        raise SeparoidError(f"{value} is not a finite real number; give a number or an expression in real symbols")
    exact = value.xreplace({part: sympy.Rational(to_rational(str(part))) for part in value.atoms(sympy.Float)})
    return make_ratio(int(exact.p), int(exact.q)) if exact.is_Rational else exact


def is_symbolic(value: object) -> bool:
    """Whether `value` is a sympy object. Does not import sympy."""
    sympy = sys.modules.get("sympy")
    return sympy is not None and isinstance(value, sympy.Basic)


def make_ratio(numerator: Any, denominator: Any = 1) -> Number:
    """Return `numerator / denominator` in lowest terms, as a `Fraction` or, if symbols remain, a sympy expression."""
    if is_symbolic(numerator) or is_symbolic(denominator):
        result = cancel_common_factors(sympy.S.One * numerator / denominator)
        return make_ratio(int(result.p), int(result.q)) if result.is_Rational else result
    if (
        type(numerator) is int is type(denominator)
        and min(numerator.bit_length(), denominator.bit_length()) > FLINT_THRESHOLD_BITS
    ):
        reduced = fmpq(numerator, denominator)
        result = Fraction(_ReducedRatio(int(reduced.p), int(reduced.q)))  # type: ignore[call-overload]
    elif type(numerator) is Fraction and denominator == 1:
        result = numerator
    else:
        result = Fraction(numerator, denominator)
    is_long = result.denominator.bit_length() > _MAX_BUILTIN_BITS or result.numerator.bit_length() > _MAX_BUILTIN_BITS
    return LongFraction(result) if is_long else result


def to_common_denominator(values: Iterable[Number]) -> tuple[list[Any], int]:
    """Return the numerators of `values` over their least common denominator, and that denominator.

    The numerator of a symbolic value is an expression.
    """
    pairs = [(x, 1) if is_symbolic(x) else x.as_integer_ratio() for x in values]
    denominators = {denominator for _, denominator in pairs}
    common = math.lcm(*denominators)
    factors = {denominator: common // denominator for denominator in denominators}
    return [numerator * factors[denominator] for numerator, denominator in pairs], common


def find_bounded_lcm(denominators: Iterable[Any], *, max_bits: int) -> int | None:
    """Return the least common multiple of `denominators` (Python or flint integers), or None if it exceeds `max_bits`
    bits.
    """
    common = 1
    for denominator in denominators:
        if denominator.bit_length() > max_bits:
            return None
        if common % int(denominator):
            common = math.lcm(common, int(denominator))
            if common.bit_length() > max_bits:
                return None
    return common


def is_zero(value: Number) -> bool:
    """Whether `value` is 0 for all values of its symbols."""
    if is_symbolic(value):
        value = make_ratio(value)
        if is_symbolic(value) and not is_rational_function(value):
            return bool(value.equals(0))
    return bool(value == 0)


def is_negative(value: Number) -> bool:
    """Whether `value` is known to be below 0."""
    return bool(value.is_negative if is_symbolic(value) else value < 0)


def is_positive(value: Number) -> bool:
    """Whether `value` is above 0. Raises SeparoidError if the answer depends on its symbols."""
    answer = value.is_positive if is_symbolic(value) else value > 0
    if answer is None:
        raise SeparoidError(f"the sign of {value} is not known; declare its symbols with positive=True, or give values")
    return bool(answer)


def exact_text(value: Number) -> str:
    """Format `value` with all its digits, as in "6/11"."""
    if not isinstance(value, int | Fraction):
        return str(replace_long_integers(value))
    numerator_text = _format_integer(value.numerator)
    return numerator_text if value.denominator == 1 else f"{numerator_text}/{_format_integer(value.denominator)}"


def replace_long_integers(value: Number) -> Number:
    """Return `value` for printing, with each integer that sympy cannot print as a symbol named by its digits."""
    if not is_symbolic(value):
        return value

    def convert(integer: int) -> Any:
        is_long = integer.bit_length() > _MAX_BUILTIN_BITS
        return sympy.Symbol(_format_integer(abs(integer))) * sympy.sign(integer) if is_long else sympy.Integer(integer)

    return value.xreplace({part: convert(part.p) / convert(part.q) for part in value.atoms(sympy.Rational)})


def decimal_text(value: Fraction | int | LogarithmicNumber, digits: int = 6) -> str:
    """Format `value` rounded to `digits` significant digits, as in "0.545455" or "1.2e-400"."""
    if isinstance(value, LogarithmicNumber):
        value = value.approximate(4 * digits + 30)
    numerator, denominator = abs(value.numerator), value.denominator
    shift = digits + 3 - int((numerator.bit_length() - denominator.bit_length()) * math.log10(2))
    leading, remainder = (
        divmod(numerator * 10**shift, denominator) if shift >= 0 else divmod(numerator, denominator * 10**-shift)
    )
    sticky = Decimal((10 * leading + bool(remainder)) * (-1 if value < 0 else 1))
    context = Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX)
    rounded = sticky.scaleb(-shift - 1, context).normalize(context)
    return format(rounded, "f" if -5 <= rounded.adjusted() < digits else "e")


def format_short(value: Number, width: int = 24) -> str:
    """Format `value` exactly if that fits in `width` characters, and otherwise as a decimal marked with ≈."""
    if not isinstance(value, int | Fraction):
        return exact_text(value)
    if value.numerator.bit_length() + value.denominator.bit_length() <= 4 * width:
        text = exact_text(value)
        if len(text) <= width:
            return text
    return "≈" + decimal_text(value)


def _format_integer(integer: int) -> str:
    """Return the decimal digits of `integer`, also beyond Python's conversion limit."""
    if integer.bit_length() <= _MAX_BUILTIN_BITS:
        return str(integer)
    return str(fmpz(integer))


def _parse_integer(digits: str) -> int:
    """Parse the decimal string `digits`, also beyond Python's conversion limit."""
    if len(digits) <= _MAX_BUILTIN_DIGITS:
        return int(digits)
    return int(fmpz(digits))
