"""Numbers past Python's limit of 4,300 digits for conversion to and from text, and numbers that make FLINT slow."""

import json
import sys
from fractions import Fraction
from pathlib import Path

import pytest
import sympy

import separoid
from exact import Frame, Mass, Potential, decompose, dempster
from exact.errors import SeparoidError

CASES = Path(__file__).parents[1] / "cases" / "verdicts"
TINY, TINY_TEXT = Fraction(1, 10**5000), "1/1" + "0" * 5000


@pytest.fixture(autouse=True)
def default_digit_limit():
    original = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(4300)
    yield
    sys.set_int_max_str_digits(original)


def test_a_long_counterexample_is_checkpointed_printed_saved_and_verified(tmp_path):
    for _ in ("start", "resume"):
        [result] = separoid.check(CASES / "long_literal.claim", time=120, checkpoint=tmp_path / "search.json")
        assert (result.verdict, result.witness["t"]) == ("refuted", TINY_TEXT)
    assert TINY_TEXT in json.dumps(result.to_json()) and TINY_TEXT in repr(result.counterexample)
    assert "1e-5000" in str(result) and TINY_TEXT[2:] in repr(result.claim)
    assert separoid.verify(separoid.save(result, tmp_path)).witness == result.witness


def test_decompose_finds_factors_with_long_masses():
    frame = Frame.product(X=[0, 1], Y=[0, 1], Z=[0, 1])
    sides = [frame.on("X", "Z"), frame.on("Y", "Z")]
    mass = dempster(*(Mass.from_masks(side, {3: TINY, side.full_mask: 1 - TINY}) for side in sides))
    assert dempster(*decompose(mass, *sides, seconds=None).factors) == mass


def test_long_numbers_print_in_expressions_and_errors():
    potential = Potential(Frame(["a", "b"]), [sympy.Symbol("x", positive=True) * TINY, 1])
    assert all("x" in text and "0000000000" in text for text in (str(potential), potential._repr_html_()))
    with pytest.raises(SeparoidError, match="the exponent ≈-1e"):
        potential ** -(10**5000)


def test_a_small_tolerance_is_decided():
    """Its polynomials have complex roots that are 1e-500 apart, over which FLINT's `complex_roots` does not return."""
    [result] = separoid.check(CASES / "small_tolerance.claim", time=120, workers=1, proof=False)
    assert result.verdict == "bounded"
