"""`printed`: the claim language against the library, and both against the rounding of the `decimal` module."""

from decimal import ROUND_DOWN, ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal
from fractions import Fraction

import pytest

from exact import ClaimError, SeparoidError, printed
from exact.claims.reader import read_claims
from exact.claims.reference.evaluator import replay_instance
from exact.claims.reference.instances import Instance


def read_assertion(assertion):
    return read_claims(f"@claim\ndef c(x: Real):\n    assert {assertion}")[0]


def is_printed_in_claim(claim, value):
    return replay_instance(claim, Instance(1, {"x": value})).status == "holds"


@pytest.mark.parametrize("text", ["0.2", "0.20", "-0.2", "0", "0.0", "-0.0", "1", "-1", "0.07", "1e-1", "2E0"])
def test_a_number_is_printed_if_it_rounds_or_truncates_to_the_text(text):
    claim, stated = read_assertion(f'printed(x, "{text}")'), Decimal(text)
    for thousandths in range(-3000, 3001, 5):
        value = Decimal(thousandths) / 1000
        expected = any(value.quantize(stated, mode) == stated for mode in (ROUND_DOWN, ROUND_HALF_DOWN, ROUND_HALF_UP))
        assert printed(Fraction(value), text) == is_printed_in_claim(claim, Fraction(value)) == expected, value


@pytest.mark.parametrize(
    ("value", "text", "expected"),
    [
        ("2/3", "66.7%", True),
        ("2/3", "66.5 %", False),
        ("2/3", "2/3", True),
        ("0.6667", "2/3", False),
        ("2/3", "0.6670", False),
        ("-2/3", "−0.67", True),
        ("2/3", " .67 ", True),
    ],
)
def test_other_spellings_of_a_printed_number(value, text, expected):
    claim = read_assertion(f'printed(x, "{text}")')
    assert printed(value, text) == is_printed_in_claim(claim, Fraction(value)) == expected


def test_a_printed_number_may_stand_in_a_table():
    claim = read_assertion('all(printed(x * k, text) for k, text in [(1, "0.33"), (2, "0.667")])')
    assert is_printed_in_claim(claim, Fraction(1, 3))
    assert not is_printed_in_claim(claim, Fraction(33, 100))


@pytest.mark.parametrize(
    ("assertion", "cause"),
    [
        ("printed(x, 0.667)", "in quotes"),
        ("printed(x, (1, 2, 3))", "in quotes"),
        ('printed("0.667", x)', "first argument"),
        ('x == "0.667"', r"printed\(x"),
        ('sum("0.667") == x', "has no items"),
        ('"0.667"[0] == x', "cannot be indexed"),
        ('all(a == x for a, b, c in ["0.667"])', "need a tuple"),
    ],
)
def test_misuse_is_an_error(assertion, cause):
    with pytest.raises(ClaimError, match=cause):
        read_assertion(assertion)


def test_a_text_that_is_no_number_is_an_error_at_its_column():
    with pytest.raises(SeparoidError, match=r":3:23: '0,667' is not a finite number"):
        read_assertion('printed(x, "0,667")')
