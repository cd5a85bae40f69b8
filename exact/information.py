"""Logarithms, entropy, mutual information and conditional independence as library calls.

A value with a logarithm is a sympy expression in log(n)/log(2) for primes n, so equal values compare equal. Only the
part of an integer that has no factor below 2^`FACTOR_BITS`, and is too long to factor quickly, stays composite.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from fractions import Fraction

lazy import flint
lazy import sympy

from exact.belief.potentials import SetPotential
from exact.errors import SeparoidError, UndefinedError
from exact.factorization.shenoy import dependence
from exact.factorization.split import FrameOrNames, resolve_frame
from exact.frames.frame import bottom
from exact.messages import describe_type
from exact.numbers import Number, format_short, is_negative, is_symbolic, is_zero, number
from exact.valuations.potentials import Potential
from exact.valuations.valuation import Valuation

FACTOR_BITS = 32


def log2(x: object) -> Number:
    """Return the base-2 logarithm of the positive number `x`, exactly."""
    return sum_logarithms([(1, number(x))])


def entropy(p: Potential, frame: FrameOrNames | None = None, given: FrameOrNames = bottom) -> Number:
    """Return Shannon's entropy H(`frame` | `given`) of the normalized `p`, in bits. `frame` defaults to its domain."""
    _check_potential("entropy", p)
    subject, condition = resolve_frame(p.domain if frame is None else frame, p.domain), resolve_frame(given, p.domain)
    if any(map(is_negative, p.values())) if p.entries.bound is None else (p.array < 0).any():
        raise UndefinedError("the entropy of a potential with a negative value is undefined; give one without")
    terms = []
    for sign, target in ((-1, subject | condition), (1, condition)):
        counts = Counter(p.transport(target).normalize().values())
        terms += [(sign * count * value, value) for value, count in counts.items() if not is_zero(value)]
    return sum_logarithms(terms)


def mutual_information(p: Potential, first: FrameOrNames, second: FrameOrNames, given: FrameOrNames = bottom) -> Number:
    """Return I(`first`; `second` | `given`) = H(`first` | `given`) − H(`first` | `second`, `given`), in bits."""
    _check_potential("mutual_information", p)
    both = resolve_frame(second, p.domain) | resolve_frame(given, p.domain)
    return add_numbers([entropy(p, first, given), -entropy(p, first, both)])


def conditionally_independent(
    v: Valuation, first: FrameOrNames, second: FrameOrNames, given: FrameOrNames = bottom
) -> bool:
    """Whether the frames `first` and `second` are independent given the frame `given`, under `v`.

    For a potential that is the product equation of the four marginals. For a mass it is Shenoy's notion (1994): the
    marginal on the three frames is a combination of two valuations that may be signed. See `dependence`.
    """
    if isinstance(v, SetPotential):
        return dependence(v, first, second, given=given) is None
    if not isinstance(v, Valuation):
        raise SeparoidError(f"conditionally_independent takes a potential or a mass, not {describe_type(v)}")
    a, b, c = (resolve_frame(side, v.domain) for side in (first, second, given))
    return bool(v.transport(a | b | c) * v.transport(c) == v.transport(a | c) * v.transport(b | c))


def sum_logarithms(pairs: Iterable[tuple[Number, Number]]) -> Number:
    """Return Σ factor · log2(argument) over the (factor, argument) `pairs`."""
    integer_factors: dict[int, Number] = defaultdict(int)
    terms = []
    for factor, argument in pairs:
        if is_zero(argument) or is_negative(argument):
            raise UndefinedError(f"log2({format_short(argument)}) is undefined; give a positive number")
        if is_symbolic(argument):
            terms.append(factor * sympy.log(argument) / sympy.log(2))
        else:
            integer_factors[argument.numerator] += factor
            integer_factors[argument.denominator] -= factor
    prime_factors: dict[int, Number] = defaultdict(int)
    for integer, factor in integer_factors.items():
        for prime, exponent in flint.fmpz(integer).factor_smooth(FACTOR_BITS):
            prime_factors[int(prime)] += factor * exponent
    terms.append(prime_factors.pop(2, 0))
    return add_numbers(terms + [factor * sympy.log(n) / sympy.log(2) for n, factor in prime_factors.items() if factor])


def add_numbers(terms: list[Number]) -> Number:
    """Return the sum of `terms`, as a `Fraction` if it is rational."""
    return number(sympy.Add(*terms)) if any(map(is_symbolic, terms)) else sum(terms, Fraction(0))


def _check_potential(function_name: str, p: object) -> None:
    if not isinstance(p, Potential):
        remedy = "for a mass, use a measure such as pal_entropy" if isinstance(p, SetPotential) else "give a Potential"
        raise SeparoidError(f"{function_name} takes a potential whose values add up, not {describe_type(p)}; {remedy}")
