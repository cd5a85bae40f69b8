from fractions import Fraction

import pytest

from exact.errors import LimitError, SeparoidError
from exact.formats.uai import parse_uai, parse_uai_evidence

VALID_TEXT = "BAYES\n2\n2 2\n2\n1 0\n2 0 1\n\n2\n.25 .75\n\n4\n.9 .1\n.3 .7\n"


def edit_text(old, new):
    assert old in VALID_TEXT
    return VALID_TEXT.replace(old, new)


def test_the_last_variable_of_a_scope_varies_fastest():
    assert parse_uai(VALID_TEXT).marginals({0: 0})["1"]["1"] == Fraction(1, 10)


def test_scopes_are_not_sorted():
    model = parse_uai("MARKOV 2 2 3 1 2 1 0 6 1 2 3 4 5 6")
    assert model.partition_function({"1": "2", "0": "0"}) == 5
    assert model.evidence_probability({"1": "2", "0": "0"}) == Fraction(5, 21)


def test_constants_unused_variables_and_single_states():
    model = parse_uai("MARKOV 3 2 3 1  2  0  2 2 0  1 5  2 1 3")
    assert model.partition_function() == 5 * 4 * 3
    assert model.marginals()["1"] == dict.fromkeys("012", Fraction(1, 3))
    assert (model.most_probable().value, model.most_probable().count) == (15, 3)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("BAYES", "c made by hand\nc\nbayes"),
        ("\n", " "),
        (" ", "\t"),
        ("1 0\n", "1 0  # the root\n"),
        (".25", "2.5E-01"),
    ],
)
def test_equivalent_syntax_gives_the_same_model(old, new):
    assert parse_uai(edit_text(old, new)) == parse_uai(VALID_TEXT)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("BAYES", "BAYESIAN", "1: a UAI file begins with BAYES or MARKOV"),
        ("2 2\n", "2 0\n", "3: .*each variable a state"),
        ("2 0 1", "2 1 2", "6: there is no variable 2"),
        ("2 0 1", "2 1 1", "6: a variable is named twice"),
        ("2 0 1", "2 1 0", "variable 0 is the child in 2 tables"),
        ("1 0\n", "2 1 0\n", "cycle"),
        ("4\n", "3\n", "11: table 1 is said to have 3 entries"),
        (".25 .75", ".25", "12: the length of table 1 should stand here"),
        (".3 .7", ".3", "ends before the end of table 1"),
        (".3 .7", ".3 .7 2", "follows the last table"),
        (".3 .7", ".3 .8", "13: the probabilities of 1 given 0 = 1 total 1.1.*write MARKOV"),
        (".3 .7", "0,3 0,7", "13: '0,3' is not a finite number"),
        (".3 .7", "-1.2 -.36", "not logarithms"),
        (VALID_TEXT, "", "ends before"),
    ],
)
def test_errors_name_the_location_and_the_cause(old, new, message):
    with pytest.raises(SeparoidError, match=message):
        parse_uai(edit_text(old, new))


@pytest.mark.parametrize("text", ["MARKOV 99999999999", "MARKOV 1 99999999999", "MARKOV 3 999 999 999 1 3 0 1 2"])
def test_input_past_a_limit_is_rejected(text):
    with pytest.raises(LimitError, match="limit"):
        parse_uai(text)


@pytest.mark.parametrize("text", ["2 1 0 2 1", "1\n2 1 0 2 1\n", "2\n1 0\n2 1\n", "c seen\n1 2 1 0 2 01"])
def test_each_evidence_format_is_parsed(text):
    assert parse_uai_evidence(text) == [("1", "0"), ("2", "1")]


@pytest.mark.parametrize("text", ["0", "1\n0\n"])
def test_no_evidence(text):
    assert parse_uai_evidence(text) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [("2\n1 0 1\n0\n", "2 samples"), ("2 1 0", "need 4 numbers"), ("1 0 x", "whole number"), ("", "empty")],
)
def test_invalid_evidence_is_rejected(text, message):
    with pytest.raises(SeparoidError, match=message):
        parse_uai_evidence(text)
