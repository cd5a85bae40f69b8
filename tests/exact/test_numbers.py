import pickle
import sys
from decimal import Decimal, localcontext
from fractions import Fraction as F

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from exact import Frame, LimitError, Potential, SeparoidError
from exact.numbers import (
    decimal_text,
    exact_text,
    format_short,
    is_positive,
    is_zero,
    number,
    to_common_denominator,
    to_rational,
)

x = sympy.Symbol("x")


@pytest.mark.parametrize(
    ("given", "value"),
    [
        (3, F(3)),
        (0.1, F(1, 10)),
        (1e22, F(10**22)),
        ("1/3", F(1, 3)),
        (" -2.5 / −3 ", F(5, 6)),
        (".5", F(1, 2)),
        ("5.", F(5)),
        ("1e-400", F(1, 10**400)),
        ("+1.5E+03", F(1500)),
        (Decimal("0.30"), F(3, 10)),
        (np.float32(0.1), F(1, 10)),
        (np.float64(0.7), F(7, 10)),
        (np.uint64(2**63), F(2**63)),
        (sympy.Rational(2, 6), F(1, 3)),
        (sympy.Float(0.1), F(1, 10)),
    ],
)
def test_numbers_are_read_exactly(given, value):
    result = number(given)
    assert result == value
    assert type(result) is F
    assert type(result.numerator) is int


def test_floats_inside_expressions_are_exact():
    assert number(0.1 * x) == x / 10
    with pytest.raises(SeparoidError, match="substitute"):
        to_rational(x)


@pytest.mark.parametrize(
    "bad",
    [
        *(True, np.True_, None, [1], 1j, float("nan"), float("inf"), Decimal("NaN"), sympy.oo, sympy.I, x > 0),
        *("", ".", "e5", "1e", "1/0", "1/2/3", "1,5", "1_000", "0x10", "nan", "x", "1 2"),
    ],
)
def test_values_that_are_not_finite_numbers_are_rejected(bad):
    with pytest.raises(SeparoidError):
        number(bad)


@pytest.mark.parametrize("huge", ["1e10001", "1e-" + "9" * 5000, "1" * 100_001, Decimal("1e999999")], ids=range(4))
def test_limits_on_literals(huge):
    with pytest.raises(LimitError, match="limit"):
        number(huge)


def test_long_results_print_without_a_global_setting():
    limit = sys.get_int_max_str_digits()
    p = Potential(Frame(["a", "b"]), ["1/7", 1]) ** 6000
    value = p["a"]
    assert value == F(1, 7**6000)
    assert len(str(value)) == 5073
    assert number(str(value)) == pickle.loads(pickle.dumps(value)) == value
    assert f"{value}" == exact_text(F(1, 7**6000)) == str(value)
    assert str(value)[2:] in repr(p.values())
    assert str(value)[2:] in p.latex()
    assert "≈2.58" in repr(p)
    assert sys.get_int_max_str_digits() == limit


@given(st.fractions(), st.integers(-500, 500), st.integers(1, 12))
def test_decimals_agree_with_the_decimal_module(value, power, digits):
    value *= F(10) ** power
    with localcontext(prec=digits):
        assert Decimal(decimal_text(value, digits)) == Decimal(value.numerator) / value.denominator


def test_long_values_are_formatted_as_decimals():
    assert [format_short(v) for v in (F(6, 11), F(10**30 + 1, 3 * 10**30), F(1, 10**400))] == [
        "6/11",
        "≈0.333333",
        "≈1e-400",
    ]


def test_common_denominator():
    assert to_common_denominator([F(1, 4), F(5, 6), 2, x]) == ([3, 10, 24, 12 * x], 12)


def test_symbolic_zeros_and_signs():
    assert is_zero((x + 1) ** 2 - x**2 - 2 * x - 1)
    assert is_zero(sympy.sin(x) ** 2 + sympy.cos(x) ** 2 - 1)
    assert not is_zero(x)
    with pytest.raises(SeparoidError, match="positive=True"):
        is_positive(x)


def test_a_long_invalid_literal_is_rejected_without_backtracking():
    for text in ("1" * 90_000 + "x", "1e" + "0" * 90_000 + "x"):
        with pytest.raises(SeparoidError, match="not a finite number"):
            number(text)
