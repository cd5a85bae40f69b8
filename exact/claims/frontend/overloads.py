"""Overload resolution: the operator that each of Python's operator symbols denotes for the sorts of its operands."""

import ast
import operator
from dataclasses import replace
from fractions import Fraction

from exact.claims.frontend import sorts
from exact.claims.frontend.generic import SIGNATURE_REMEDY, convert_number
from exact.claims.frontend.scopes import CheckerContext, require_numeric_entries, unpack_tuple
from exact.claims.frontend.sorts import INTEGER, describe_sort, make_constant, make_term, unify_sorts
from exact.claims.reference.limits import MAX_NUMBER_BITS
from exact.claims.terms import EVENT, FRAME, GENERIC, INDEX, NUMBER, SET, TRUTH, VALUATIONS, Op, Sort, Term
from exact.errors import ClaimError, LimitError
from exact.numbers import MAX_EXPONENT

# fmt: off
OPERATOR_SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.BitOr: "|", ast.BitAnd: "&",
    ast.BitXor: "^", ast.FloorDiv: "//", ast.Mod: "%", ast.MatMult: "@", ast.LShift: "<<", ast.RShift: ">>",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.In: "in",
    ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not", ast.USub: "-", ast.UAdd: "+", ast.Invert: "~",
}
# fmt: on
_LATTICE_OPERATORS: dict[tuple[str, Sort], Op] = {
    ("|", FRAME): "join",
    ("&", FRAME): "meet",
    ("|", EVENT): "union",
    ("&", EVENT): "intersection",
}
_ARITHMETIC_OPERATORS: dict[str, Op] = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "**": "power"}
_CONSTANT_FOLDERS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "**": operator.pow}
_ORDER_OPERATORS: dict[Sort, Op] = {NUMBER: "at_most", FRAME: "coarser", EVENT: "subset"}


def make_negation(term: Term) -> Term:
    return make_term("not", TRUTH, term)


def resolve_unary(context: CheckerContext, symbol: str, a: Term) -> Term:
    """Return the term of the prefix operator `symbol` applied to `a`."""
    if symbol == "~" and a.sort == EVENT:
        return make_term("complement", EVENT, a)
    if symbol != "~" and a.sort in (NUMBER, *VALUATIONS):
        return a if symbol == "+" else resolve_binary(context, "*", make_constant(-1), a)
    raise ClaimError(f"{symbol} does not apply to {describe_sort(a.sort)}; use ~ for events, - for numbers, and `not`")


def resolve_binary(context: CheckerContext, symbol: str, a: Term, b: Term) -> Term:
    """Return the term of the infix operator `symbol` applied to `a` and `b`.

    Raises ClaimError if their sorts do not fit.
    """
    if symbol not in (*_ARITHMETIC_OPERATORS, "|", "&"):
        raise ClaimError(f"the operator {symbol} is outside the claim language; use + - * / ** | or &")
    if symbol == "**" and a.sort in (NUMBER, *VALUATIONS):
        _check_exponent(b)
    if a.sort == b.sort == NUMBER and symbol in _ARITHMETIC_OPERATORS:
        return _resolve_arithmetic(symbol, a, b)
    if a.sort == NUMBER and b.sort in VALUATIONS and symbol == "*":
        require_numeric_entries(b)
        return make_term("multiple", b.sort, a, b)
    if a.sort in VALUATIONS and b.sort == NUMBER and symbol in ("*", "/", "**"):
        if symbol == "**":
            return _resolve_valuation_power(context, a, b)
        return resolve_binary(context, "*", b if symbol == "*" else _resolve_arithmetic("/", make_constant(1), b), a)
    if {a.sort, b.sort} == {GENERIC, NUMBER}:
        a, b = (a, convert_number(b, a)) if a.sort == GENERIC else (convert_number(a, b), b)
    sort = unify_sorts(f"the operands of {symbol}", a.sort, b.sort)
    if sort in VALUATIONS and symbol in ("+", "-", "*", "/"):
        return _resolve_valuation_operator(context, symbol, a, b)
    if (symbol, sort) in _LATTICE_OPERATORS:
        return make_term(_LATTICE_OPERATORS[symbol, sort], sort, a, b)
    if (symbol, sort) == ("-", EVENT):
        return make_term("intersection", EVENT, a, make_term("complement", EVENT, b))
    if (symbol, sort.name) == ("+", "bag"):
        return sorts.make_concat(a, b)
    remedy = {
        TRUTH: "join conditions with `and` and `or`",
        FRAME: "A | B is the join and A & B the meet",
        EVENT: "events have &, |, - and ~",
    }.get(sort, "collections have +, and numbers and valuations + - * / **")
    raise ClaimError(f"{symbol} does not apply to {describe_sort(sort)}; {remedy}")


def _check_exponent(exponent: Term) -> None:
    if exponent.sort.tag != INTEGER.tag:
        raise ClaimError("an exponent must be an integer, such as 2 or len(A); raise both sides to a power instead")
    if exponent.op == "constant" and abs(exponent.value) > MAX_EXPONENT:
        raise LimitError(f"an exponent is past the limit of {MAX_EXPONENT:,}; use a smaller one")


def _count_bits(value: Fraction) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length()


def _resolve_arithmetic(symbol: str, a: Term, b: Term) -> Term:
    """Return the term of `symbol` on the numbers `a` and `b`, folded to a constant if both are constants."""
    if a.op == b.op == "constant":
        if (
            _count_bits(a.value) * abs(b.value) if symbol == "**" else _count_bits(a.value) + _count_bits(b.value)
        ) > MAX_NUMBER_BITS:
            raise LimitError(f"this number is past the limit of {MAX_NUMBER_BITS:,} bits; use a smaller one")
        if not ((symbol == "/" and b.value == 0) or (symbol == "**" and a.value == 0 and b.value < 0)):
            return make_constant(_CONSTANT_FOLDERS[symbol](a.value, b.value))
    is_integer = symbol in ("+", "-", "*") or (
        symbol == "**" and (b.op == "count" or (b.op == "constant" and b.value >= 0))
    )
    return make_term(_ARITHMETIC_OPERATORS[symbol], unify_sorts("", a.sort, b.sort) if is_integer else NUMBER, a, b)


def _resolve_valuation_power(context: CheckerContext, v: Term, exponent: Term) -> Term:
    context.require_builtin_combination(v.sort, "power")
    if exponent.op == "constant" and exponent.value < 0:
        raise ClaimError("a valuation has no negative power; divide by it, or use inverse(p)")
    return make_term("repeat", v.sort, v, exponent)


def _resolve_valuation_operator(context: CheckerContext, symbol: str, v: Term, w: Term) -> Term:
    """Return the term of `symbol` on the valuations `v` and `w`, using the definition of a user's algebra if it has
    one.
    """
    if symbol in ("+", "-"):
        require_numeric_entries(v)
        return make_term("plus", v.sort, v, resolve_unary(context, symbol, w))
    if override := context.find_override(v.sort, "combine" if symbol == "*" else "divide"):
        return override(context, v, w)
    if symbol == "*":
        return make_term("combine", v.sort, v, w)
    context.require_builtin_combination(v.sort, "divide")
    return (
        make_term("decombine", v.sort, v, w)
        if v.sort == SET
        else make_term("combine", v.sort, v, make_term("inverse", v.sort, w))
    )


def resolve_comparison(context: CheckerContext, symbol: str, a: Term, b: Term) -> Term:
    """Return the truth-valued term of the comparison or membership test `symbol` between `a` and `b`."""
    if symbol in ("is", "is not"):
        raise ClaimError(f"`{symbol}` is outside the claim language; use == or !=")
    if symbol in ("!=", "not in"):
        return make_negation(resolve_comparison(context, "==" if symbol == "!=" else "in", a, b))
    if symbol == "in":
        if b.sort == EVENT:
            return resolve_comparison(context, "<=", a, b)
        items = context.convert_to_bag(b)
        return context.bind_once(
            a,
            lambda x: make_term(
                "any", TRUTH, context.map_bag(items, lambda y: resolve_comparison(context, "==", x, y))
            ),
        )
    if GENERIC in (a.sort, b.sort) and symbol != "==":
        raise ClaimError(f"{symbol} is not defined in every semiring: {SIGNATURE_REMEDY}")
    if {a.sort, b.sort} == {GENERIC, NUMBER}:
        valuation, number = (a, b) if a.sort == GENERIC else (b, a)

        def equate_to_number(v: Term) -> Term:
            constant = convert_number(number, v, make_term("domain", FRAME, v))
            return make_term("equal", TRUTH, v, replace(constant, text=number.text, location=number.location))

        return context.bind_once(valuation, equate_to_number)
    sort = unify_sorts(f"the two sides of {symbol}", a.sort, b.sort)
    if sort.name == "indexed":
        raise ClaimError("indexed families cannot be compared; compare their members, as in all(... for i in I)")
    if symbol == "==":
        return make_term("equal", TRUTH, a, b)
    if sort not in _ORDER_OPERATORS:
        remedy = "compare entries, as in all(p[x] <= r[x] for x in A)" if sort in VALUATIONS else "use == or implies"
        raise ClaimError(f"{symbol} does not apply to {describe_sort(sort)}; {remedy}")
    low, high = (a, b) if symbol[0] == "<" else (b, a)
    if symbol in ("<=", ">="):
        return make_term(_ORDER_OPERATORS[sort], TRUTH, low, high)
    if sort == NUMBER:
        return make_term("less", TRUTH, low, high)

    def make_strict_order(x: Term, y: Term) -> Term:
        return make_term(
            "and", TRUTH, make_term(_ORDER_OPERATORS[sort], TRUTH, x, y), make_negation(make_term("equal", TRUTH, x, y))
        )

    return context.bind_once(low, lambda x: context.bind_once(high, lambda y: make_strict_order(x, y)))


def resolve_subscript(container: Term, key: Term) -> Term:
    """Return the term of `container[key]`: an entry of a valuation, a member of a family, or a part of a tuple."""
    if container.sort in VALUATIONS and key.sort == EVENT:
        require_numeric_entries(container)
        return make_term("value", container.sort if container.sort == GENERIC else NUMBER, container, key)
    if container.sort.name == "indexed" and key.sort == INDEX:
        return make_term("at", container.sort.parts[0], container, key)
    if sorts.is_tuple(container.sort) and key.op == "constant" and key.value in range(len(container.sort.parts)):
        return unpack_tuple(container)[int(key.value)]
    remedy = {
        "bag": "collections have no order, so loop over them",
        "tuple": "give a position from 0, or unpack it",
        "frame": 'use a parameter Element[A], or name the elements as in Frame["a", "b"]',
        "indexed": "give an index, as in A[i] for i in I",
    }.get(container.sort.name, "a valuation is read at one event, as in p[x & y]")
    raise ClaimError(f"{describe_sort(container.sort)} cannot be indexed by {describe_sort(key.sort)}; {remedy}")
