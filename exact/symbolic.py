"""Reduction of symbolic quotients to lowest terms. It uses flint, because sympy is slow with many symbols."""

from functools import lru_cache
from typing import Any

import sympy
from flint import fmpz_mpoly_ctx


def is_rational_function(value: Any) -> bool:
    """Whether `value` is built from symbols and rationals by + − × ÷, so that cancellation decides if it is 0."""
    return all(
        part.is_Symbol or part.is_Rational or part.is_Add or part.is_Mul or (part.is_Pow and part.exp.is_Integer)
        for part in sympy.preorder_traversal(value)
    )


def cancel_common_factors(value: Any) -> Any:
    """Return the expression `value` in lowest terms, in the same form as `sympy.cancel` does."""
    if not value.free_symbols or not is_rational_function(value):
        return sympy.cancel(value)
    symbols = _sort_symbols(frozenset(value.free_symbols))
    ring = fmpz_mpoly_ctx.get(("x", len(symbols)), "lex")
    one = ring.constant(1)
    converted = {symbol: (generator, one) for symbol, generator in zip(symbols, ring.gens(), strict=True)}

    def convert_to_quotient(term: Any) -> tuple[Any, Any]:
        """Convert the sympy `term` to a numerator and a denominator in `ring`, without a common factor."""
        if term in converted:
            return converted[term]
        if term.is_Rational:
            return one * term.p, one * term.q
        if term.is_Pow:
            numerator, denominator = convert_to_quotient(term.base)[:: 1 if term.exp > 0 else -1]
            if denominator.is_zero():
                raise ZeroDivisionError
            return numerator ** abs(int(term.exp)), denominator ** abs(int(term.exp))
        (numerator, denominator), *others = map(convert_to_quotient, term.args)
        for a, b in others:
            numerator, denominator = numerator * b + a * denominator if term.is_Add else numerator * a, denominator * b
            if not denominator.is_one():
                common = numerator.gcd(denominator)
                numerator, denominator = numerator / common, denominator / common
        converted[term] = numerator, denominator
        return numerator, denominator

    try:
        numerator, denominator = convert_to_quotient(value)
    except ZeroDivisionError:
        return sympy.cancel(value)
    sign = 1 if denominator.leading_coefficient() > 0 else -1
    return _convert_to_sympy(numerator * sign, symbols) / _convert_to_sympy(denominator * sign, symbols)


@lru_cache(maxsize=256)
def _sort_symbols(symbols: frozenset[Any]) -> tuple[Any, ...]:
    """Return `symbols` in sympy's order of generators, which determines the sign of a denominator."""
    return tuple(sympy.Poly(sympy.Add(*symbols)).gens)


def _convert_to_sympy(polynomial: Any, symbols: tuple[Any, ...]) -> Any:
    """Convert the flint `polynomial` to a sympy expression whose variables are `symbols`."""
    return sympy.Add(
        *(
            sympy.Mul(int(coefficient), *(s ** int(e) for s, e in zip(symbols, powers, strict=True) if e))
            for powers, coefficient in polynomial.terms()
        )
    )
