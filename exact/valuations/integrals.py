"""Integrals over the whole real line: in closed form for polynomials times Gaussians, and otherwise by sympy."""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

import sympy

from exact.errors import LimitError, SeparoidError, UndefinedError

type Expression = Any

MAX_SECONDS = 10  # for one integral or comparison that is left to sympy


def _collect_by_exponent(expression: Expression) -> dict[Expression, Expression]:
    """Write `expression` as a sum of terms c · exp(e), and return the coefficient c of each expanded exponent e."""
    terms: dict[Expression, Expression] = defaultdict(int)
    if expression.is_Add:
        for part in expression.args:
            for exponent, coefficient in _collect_by_exponent(part).items():
                terms[exponent] += coefficient
    elif expression.is_Mul or (expression.is_Pow and expression.exp.is_Integer and expression.exp > 0):
        terms[sympy.S.Zero] = sympy.S.One
        for part in expression.args if expression.is_Mul else [expression.base] * int(expression.exp):
            factors, earlier, terms = _collect_by_exponent(part), terms, defaultdict(int)
            for (e, c), (f, d) in product(earlier.items(), factors.items()):
                terms[e + f] += c * d
    elif isinstance(expression, sympy.exp):
        terms[sympy.expand(expression.args[0])] = sympy.S.One
    else:
        terms[sympy.S.Zero] = expression
    return terms


def collect_exponentials(expression: Expression) -> Expression:
    """Return `expression` with one term for each distinct exponent, or with its piecewise parts folded into one."""
    if expression.has(sympy.Piecewise):
        return sympy.piecewise_fold(expression)
    return sympy.Add(*(c * sympy.exp(e) for e, c in _collect_by_exponent(expression).items()))


def integrate_over_reals(expression: Expression, variables: list[Expression]) -> Expression:
    """Integrate `expression` over all real values of `variables`.

    The result must be finite for all other symbols' values.

    The order does not matter for a non-negative function, so a variable with a closed form goes first.
    """
    pending = list(variables)
    while pending:
        terms = _collect_by_exponent(expression).items()
        x = next((x for x in pending if all(_is_gaussian(c, e, x) for e, c in terms)), None)
        if x is None:
            expression = _integrate_with_sympy(expression, pending.pop())
        else:
            pending.remove(x)
            expression = sympy.Add(*(_integrate_gaussian(c, e, x) for e, c in terms))
    return expression


def _is_gaussian(coefficient: Expression, exponent: Expression, x: Expression) -> bool:
    """Whether `coefficient` · exp(`exponent`) is a polynomial in `x` times the exponential of a quadratic in `x`."""
    if coefficient.has(sympy.Piecewise) or exponent.has(sympy.Piecewise):
        return False
    return bool(coefficient.is_polynomial(x) and exponent.is_polynomial(x) and sympy.degree(exponent, x) <= 2)


def _integrate_with_sympy(expression: Expression, x: Expression) -> Expression:
    """Integrate `expression` over all real `x` with sympy. Raises an error if it diverges or has no closed form."""
    with limit_sympy_time(f"the integral over {x}"):
        try:
            result = sympy.piecewise_fold(sympy.integrate(expression, (x, -sympy.oo, sympy.oo)))
        except NotImplementedError, ValueError, TypeError, sympy.PolynomialError:
            result = sympy.nan
    if result.has(sympy.oo, sympy.zoo) and not result.has(sympy.Integral, sympy.nan):
        raise _make_divergence_error(expression, x)
    if result.has(sympy.Integral, sympy.nan, sympy.AccumBounds, sympy.I) or result.is_negative:
        raise SeparoidError(
            f"the integral of {expression} over {x} cannot be done in closed form, or not for all values of the other "
            "symbols, where it may diverge; declare parameters with positive=True, or use polynomials times Gaussians"
        )
    return result


def _integrate_gaussian(coefficient: Expression, exponent: Expression, x: Expression) -> Expression:
    """∫ c(x) exp(-a x² + b x + k) dx = √(π/a) exp(k + b²/4a) E c(X), where X is normal(b/2a, 1/2a)."""
    polynomial = sympy.Poly(coefficient, x)
    if polynomial.is_zero:
        return sympy.S.Zero
    k, b, square = (exponent.coeff(x, power) for power in range(3))
    a = sympy.factor(-square)
    if a.is_nonpositive:
        raise _make_divergence_error(coefficient * sympy.exp(exponent), x)
    if not a.is_positive:
        raise UndefinedError(
            f"the integral over {x} diverges wherever {a} is not positive; declare parameters with positive=True, "
            "or multiply by a Gaussian first"
        )
    mean, variance = b / (2 * a), 1 / (2 * a)
    moments = [sympy.S.One, mean]
    for n in range(2, polynomial.degree() + 1):
        moments.append(sympy.expand(mean * moments[-1] + (n - 1) * variance * moments[-2]))
    expectation = sympy.Add(*(c * moments[n] for (n,), c in polynomial.terms()))
    return sympy.sqrt(sympy.pi / a) * expectation * sympy.exp(k + b**2 / (4 * a))


def _make_divergence_error(expression: Expression, x: Expression) -> UndefinedError:
    return UndefinedError(
        f"the integral of {expression} over {x} diverges; densities are not closed under combination and "
        f"projection, so keep {x} in the domain, or combine with a density of {x} first"
    )


class _SympyInterrupt(BaseException):
    """Aborts a sympy computation. It is not an `Exception`, which sympy would catch."""


@contextmanager
def limit_sympy_time(description: str) -> Iterator[None]:
    """Raise LimitError, naming `description`, if the block takes more than MAX_SECONDS of CPU time.

    sympy has no timeout, so a profile hook checks the deadline at each function call.
    """
    cpu_deadline, previous_profiler = time.thread_time() + MAX_SECONDS, sys.getprofile()
    next_check_time = time.monotonic() + MAX_SECONDS  # the CPU clock costs a system call, so it is read rarely

    def check_deadline(*_: object) -> None:
        nonlocal next_check_time
        if time.monotonic() > next_check_time:
            if (remaining_seconds := cpu_deadline - time.thread_time()) <= 0:
                raise _SympyInterrupt
            next_check_time = time.monotonic() + remaining_seconds

    if previous_profiler is None:
        sys.setprofile(check_deadline)
    try:
        yield
    except _SympyInterrupt:
        raise LimitError(
            f"{description} was not done within the limit of {MAX_SECONDS} s; use polynomials times Gaussians"
        ) from None
    finally:
        if previous_profiler is None:
            sys.setprofile(None)
