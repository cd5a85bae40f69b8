"""Numbers in JSON: a string such as "6/11", or for a symbolic value a tree of named operations."""

import math
from fractions import Fraction
from typing import Any

lazy import sympy

from exact.errors import LimitError, SeparoidError
from exact.frames.variables import make_unknown_key_error
from exact.numbers import MAX_EXPONENT, Number, exact_text, is_symbolic, make_ratio, number, parse_ratio

MAX_DIGITS = 1_000_000  # of one number; computed results are longer than typed input

_CONSTANTS = ("pi", "E", "EulerGamma", "true", "false")
_OPERATIONS = (
    *("Add", "Mul", "Pow", "Max", "Min", "Abs", "sign", "Heaviside", "exp", "log", "erf", "erfc", "gamma"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "Piecewise", "And", "Or", "Not"),
    *("Equality", "Unequality", "LessThan", "GreaterThan", "StrictLessThan", "StrictGreaterThan"),
)
_INFINITIES = {"inf": math.inf, "-inf": -math.inf}


def encode_number(value: Number) -> Any:
    """Encode `value` as JSON data: a string, a boolean, or an expression tree."""
    if is_symbolic(value):
        return _encode_expression(value)
    if isinstance(value, bool):
        return value
    if not isinstance(value, int | Fraction) and value not in _INFINITIES.values():
        raise SeparoidError(f"a value of the type {type(value).__name__} has no JSON form; use numbers")
    return exact_text(value)


def _encode_expression(expression: Any) -> Any:
    """Encode the sympy `expression` as a tree of symbols, constants and the supported operations."""
    name = type(expression).__name__
    if expression.is_Rational:
        return exact_text(make_ratio(expression))
    if name == "Symbol":
        return {"symbol": expression.name, "assumptions": dict(sorted(expression.assumptions0.items()))}
    if (
        not expression.args
        and (constant := str(expression).replace("True", "true").replace("False", "false")) in _CONSTANTS
    ):
        return {"constant": constant}
    if name == "ExprCondPair":
        return [_encode_expression(part) for part in expression.args]
    if name not in _OPERATIONS:
        raise SeparoidError(f"{expression} has no JSON form; substitute a symbol or a number for it")
    return {"operation": name, "of": [_encode_expression(part) for part in expression.args]}


def decode_number(data: Any) -> Number:
    """Decode the JSON `data` that `encode_number` wrote."""
    if isinstance(data, str):
        return _INFINITIES.get(data) or make_ratio(*parse_ratio(data, limit=MAX_DIGITS))
    if isinstance(data, dict):
        return number(_decode_expression(data))
    return data if isinstance(data, bool) else number(data)


def _decode_expression(data: Any) -> Any:
    """Decode the expression tree `data`. Only the listed constants and operations are accepted, with bounded powers."""
    if isinstance(data, list):
        return tuple(map(_decode_expression, data))
    if not isinstance(data, dict):
        return sympy.Rational(decode_number(data))
    if "symbol" in data:
        return sympy.Symbol(data["symbol"], **data.get("assumptions", {}))
    name, known = (data["constant"], _CONSTANTS) if "constant" in data else (data["operation"], _OPERATIONS)
    if name not in known:
        raise make_unknown_key_error(name, "one of", known)
    if name in _CONSTANTS:
        return getattr(sympy, name)
    operands = [_decode_expression(part) for part in data["of"]]
    if name in ("Pow", "gamma") and operands[-1].is_Rational:
        bits = max((abs(part.p * part.q).bit_length() for part in operands[0].atoms(sympy.Rational)), default=0)
        if abs(operands[-1]) > MAX_EXPONENT or bits * abs(operands[-1]) > 3 * MAX_DIGITS:
            raise LimitError(
                f"a power is past the limit of {MAX_DIGITS:,} digits or of {MAX_EXPONENT:,} in the exponent"
            )
    return getattr(sympy, name)(*operands)
