"""Whether a decimal that a paper prints agrees with the exact value."""

from typing import Literal

from exact.errors import SeparoidError
from exact.numbers import is_symbolic, is_zero, number, parse_printed_number

DecimalAgreement = Literal["exact", "rounded", "truncated", "wrong"]


def judge_decimal(printed: str, value: object) -> DecimalAgreement:
    """Classify the text `printed` against the exact `value`, at the precision that it is printed with.

    "0.667" is 2/3 rounded, "0.666" is 2/3 truncated, and "0.6670" is wrong. A tie may be rounded either way. A
    percentage is divided by 100, and a fraction is exact or wrong.
    """
    if not isinstance(printed, str):
        raise SeparoidError(f'give the printed number as text, such as "{printed}", so that trailing zeros count')
    (printed_value, last_digit_unit), exact_value = parse_printed_number(printed), number(value)
    if is_symbolic(exact_value) and exact_value.free_symbols:
        raise SeparoidError(f"{exact_value} is not a number; substitute values for its symbols")
    if is_zero(exact_value - printed_value):
        return "exact"
    if abs(exact_value - printed_value) <= last_digit_unit / 2:
        return "rounded"
    return (
        "truncated"
        if exact_value * printed_value >= 0 and 0 < abs(exact_value) - abs(printed_value) < last_digit_unit
        else "wrong"
    )


def printed(value: object, text: str) -> bool:
    """Whether `value` rounds or truncates to `text`, as in `printed(x, "0.667")`."""
    return judge_decimal(text, value) != "wrong"
