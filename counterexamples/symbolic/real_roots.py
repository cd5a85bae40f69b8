"""Real roots of a polynomial in one unknown, in short steps that are paid for from a `Budget`.

FLINT's `complex_roots` cannot be interrupted, and takes minutes where two roots are very close, even complex ones.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from flint import fmpq, fmpz_poly

from counterexamples.symbolic.polynomials import get_cost_factor
from exact.budget import Budget

PRECISION_BITS = 32


def approximate_real_roots(polynomial: Any, budget: Budget) -> list[Any]:
    """Return an `fmpq` near each real root of `polynomial`, an irreducible `fmpq_poly` of degree 2 or more.

    The error is at most 2 ** -PRECISION_BITS times the root, and distinct roots get distinct values.
    """
    coefficients = polynomial.numer().coeffs()
    if len(coefficients) == 3:
        return _solve_quadratic(*coefficients)
    mirrored = [-value if power % 2 else value for power, value in enumerate(coefficients)]
    negative = [-root for root in _find_positive_roots(fmpz_poly(mirrored), budget)]
    return [*negative, *_find_positive_roots(fmpz_poly(coefficients), budget)]


def _solve_quadratic(c: Any, b: Any, a: Any) -> list[Any]:
    """The roots of a·x² + b·x + c are h / a and c / h, for h = -(b + sign(b)·√(b² - 4ac)) / 2, with no cancellation."""
    discriminant, scale = b * b - 4 * a * c, 4**PRECISION_BITS
    if discriminant < 0:
        return []
    h = -(b + fmpq((discriminant * scale**2).isqrt(), scale if b >= 0 else -scale)) / 2
    return [h / a, c / h]


def _find_positive_roots(polynomial: Any, budget: Budget) -> Iterator[Any]:
    """Bisect until Descartes' rule of signs counts 0 or 1 roots in an interval (Collins and Akritas, 1976).

    Each pending interval comes with the polynomial whose roots in (0, 1) correspond to those in the interval.
    """
    degree, shift = polynomial.degree(), fmpz_poly([1, 1])
    *lower, leading = (value.bit_length() for value in polynomial.coeffs())
    bound = 2 ** (2 + max(0, *((bits - leading + 1) // (degree - power) for power, bits in enumerate(lower))))
    budget.charge_work(degree * (get_cost_factor(degree * bound.bit_length()) - 1))
    pending = [(fmpq(0), fmpq(bound), polynomial(fmpz_poly([0, bound])))]
    while pending:
        low, width, local = pending.pop()
        budget.charge_work((degree + 8) ** 2 * (local.height_bits() // 512) // 16)
        coefficients = local.coeffs()
        signs = [value > 0 for value in fmpz_poly(coefficients[::-1])(shift).coeffs() if value]
        sign_changes = sum(a != b for a, b in pairwise(signs))
        if sign_changes == 1:
            yield _refine_root(polynomial, low, width, budget)
        elif sign_changes > 1:
            left = fmpz_poly([value << (degree - power) for power, value in enumerate(coefficients)])
            pending += [(low + width / 2, width / 2, left(shift)), (low, width / 2, left)]


def _refine_root(polynomial: Any, low: Any, width: Any, budget: Budget) -> Any:
    """Bisect the interval from `low` of this `width`, which holds exactly one root of `polynomial`."""
    is_positive_below, degree, bits = polynomial(low) > 0, polynomial.degree(), polynomial.height_bits()
    tolerance = width / 256
    while width > tolerance or width * 2**PRECISION_BITS > low:
        width /= 2
        middle = low + width
        budget.charge_work(degree * (get_cost_factor(bits + degree * middle.height_bits()) - 1) // 4)
        if (polynomial(middle) > 0) == is_positive_below:
            low = middle
    return low + width / 2
