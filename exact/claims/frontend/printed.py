"""`printed(x, "0.667")`, expressed by comparisons, so that no backend needs an operator for it."""

from exact.claims.frontend.scopes import CheckerContext
from exact.claims.frontend.sorts import PRINTED_NUMBER, describe_sort, is_printed_number, make_constant, make_term
from exact.claims.terms import NUMBER, TRUTH, Function, Term
from exact.errors import ClaimError
from exact.numbers import parse_printed_number


def make_printed_literal(text: str) -> Term:
    """Return the numbers that round or truncate to `text`, as an open interval and one further point.

    For 0.67 the interval is (0.665, 0.68), and the point is 0.665. A fraction stands for itself alone.
    """
    value, unit = parse_printed_number(text)
    low, high = value - unit / (1 + (value > 0)), value + unit / (1 + (value < 0))
    point = low if value > 0 else high if value < 0 else value
    return make_term("tuple", PRINTED_NUMBER, *map(make_constant, (low, high, point)))


def _build_function() -> Function:
    number, text = make_term("name", NUMBER, value="x"), make_term("name", PRINTED_NUMBER, value="text")
    low, high, point = (make_term("part", NUMBER, text, value=index) for index in range(3))
    is_inside = make_term("and", TRUTH, make_term("less", TRUTH, low, number), make_term("less", TRUTH, number, high))
    body = make_term("or", TRUTH, is_inside, make_term("equal", TRUTH, number, point))
    return Function("printed", ("x", "text"), body, is_builtin=True)


_FUNCTION = _build_function()


def build_printed(_: CheckerContext, number: Term, text: Term) -> Term:
    """Return the condition that `number` rounds or truncates to the printed number `text`."""
    if number.sort != NUMBER:
        cause = f'the first argument is {describe_sort(number.sort)}; give one number, as in printed(m[S], "0.667")'
        raise ClaimError(cause, number.location)
    if not is_printed_number(text.sort):
        raise ClaimError('give the printed number in quotes, as in "0.670": trailing zeros count', text.location)
    return make_term("call", TRUTH, number, text, value=_FUNCTION)


def is_printed_call(term: Term) -> bool:
    return term.op == "call" and term.value.is_builtin and term.value.name == _FUNCTION.name
