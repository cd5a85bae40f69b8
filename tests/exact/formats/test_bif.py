from fractions import Fraction

import pytest

from exact.errors import LimitError, SeparoidError
from exact.formats.bif import parse_bif

VALID_TEXT = """network n {
}
variable A {
  type discrete [ 2 ] { t, f };
}
variable B {
  type discrete [ 2 ] { t, f };
}
probability ( A ) {
  table 0.25, 0.75;
}
probability ( B | A ) {
  (t) 0.9, 0.1;
  (f) 0.3, 0.7;
}
"""
ROWS = "(t) 0.9, 0.1;\n  (f) 0.3, 0.7;"


def edit_text(old, new):
    assert old in VALID_TEXT
    return VALID_TEXT.replace(old, new)


def test_a_valid_file_is_parsed():
    model = parse_bif(VALID_TEXT)
    assert model.is_bayesian and not model.notes
    assert model.marginals()["B"] == {"t": Fraction(9, 20), "f": Fraction(11, 20)}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ROWS, "(f) .3, .7; (t) .9, .1;"),
        (ROWS, "(f) .3, .7; default .9, .1;"),
        (ROWS, "default .9, .1; (f) .3, .7;"),
        (ROWS, "table 0.9 0.3 0.1 0.7;"),
        (ROWS, '("t") 9e-1 1.0E-01; ( f ) 3/10, 7/10;;'),
        (ROWS, "(t) 0.9, /* a; } (x) */ 0.1; // (f) 0.5, 0.5;\n (f) 0.3, // low\n 0.7;"),
        (ROWS, 'property "a ; } b"; property url = http://x/y {z};\n' + ROWS),
        ("table 0.25", "default 0.25"),
        ("table 0.25", "0.25"),
        ("( B | A )", '("B" "A")'),
        ("( B | A )", "(B,A)"),
        ("variable A {", 'variable "A" { //2 values\n property position = (1, 2) ;'),
        ("network n {\n}", ""),
        ("network n {", 'Our "best network; it\'s small.\n\nnetwork "n" { property a;'),
        ("network n {\n}", "editor { window { 3; } }"),
        ("probability", "PROBABILITY"),
        ("type discrete", "Type Discrete"),
        ("}\n", "};\n"),
        ("\n", " "),
        (" ", "\t"),
        (" ", "\u00a0"),
        ("0.7;\n}\n", "0.7;\n"),
    ],
)
def test_equivalent_syntax_gives_the_same_model(old, new):
    assert parse_bif(edit_text(old, new)) == parse_bif(VALID_TEXT)


def test_variables_may_be_declared_last():
    variables, _, tables = VALID_TEXT.partition("probability")
    assert parse_bif("probability" + tables + variables) == parse_bif(VALID_TEXT)


@pytest.mark.parametrize(
    "states",
    [
        ("<5", ">=7.5"),
        ("12+", "Asy/Patch"),
        ("None", "nan"),
        ("1", "0"),
        ("table", "property"),
        ("very low", "very high"),
        ("(0_1.5]", "[2_3)"),
        ("été", "冬"),
        ('"a, b"', '"c; {d}"'),
    ],
)
def test_state_names_are_only_names(states):
    first, second = states
    text = edit_text("t, f", f"{first}, {second}").replace("(t)", f"({first})").replace("(f)", f"({second})")
    first, second = (state.strip('"') for state in states)
    assert parse_bif(text).marginals({"A": first})["B"] == {first: Fraction(9, 10), second: Fraction(1, 10)}


def test_in_a_table_the_child_is_slowest_and_the_last_parent_fastest():
    text = VALID_TEXT + "variable C { type discrete[2] {x y}; } probability (C A B) { table .1 .2 .3 .4 .9 .8 .7 .6; }"
    assert parse_bif(text).marginals({"A": "t", "B": "f"})["C"]["x"] == Fraction(1, 5)


def test_rounded_rows_are_rescaled_exactly():
    model = parse_bif(edit_text("0.25, 0.75", "0.3333333, 0.6666666"))
    assert model.marginals()["A"]["t"] == Fraction(1, 3)
    assert model.notes == ("rescaled 1 row to total exactly 1; the largest gap was 1e-7",)


def test_rescaling_on_request():
    assert parse_bif(edit_text("0.3, 0.7", "3, 7"), rescale=True) == parse_bif(VALID_TEXT)
    with pytest.raises(SeparoidError, match="total 0"):
        parse_bif(edit_text("0.3, 0.7", "0, 0"), rescale=True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  (f) 0.3, 0.7;\n", "", "12: the probabilities of B given A = f are missing"),
        ("(f) 0.3, 0.7;\n}", "default 0.3, 0.7;", "ends inside this block"),
        ("0.3, 0.7;\n}", "0.3, 0.7", "14: '.f. 0.3, 0.7' does not end with a semicolon"),
        ("(f)", "(t)", "14: the probabilities of B given A = t are given twice"),
        ("(f)", "(1)", r"14: '1' is not a state of A, which has \{t, f\}"),
        ("(f)", "(F)", "did you mean f"),
        ("(f)", "(f, t)", "one state for each"),
        ("0.3, 0.7", "0.3, 1.1", "14: the probabilities of B given A = f total 1.4, not 1.*--rescale"),
        ("0.3, 0.7", "0.3, 0.70011", "total 1.00011"),
        ("0.3, 0.7", "1.5, -0.5", "14: the entry -0.5 is negative"),
        ("0.3, 0.7", "0,3, 0,7", "write decimals with a point"),
        ("0.3, 0.7", "0.3", "1 numbers where 2"),
        ("0.3, 0.7", "0.3, NaN", "14: 'NaN' is not a finite number"),
        ("0.1;", "0.1", "13: "),
        (ROWS, "default 1 0; default 0 1;", "second default"),
        (ROWS, "default 1 0; property x\n(t) 0 1;", "cannot read"),
        (ROWS, "0.9 0.1 0.3 0.7;", "cannot read"),
        ("( A ) {\n  table 0.25, 0.75", "( A | B ) { default 0.25, 0.75", "cycle (A → B → A|B → A → B)"),
        ("B | A", "B | B", "its own parent"),
        ("B | A", "B | Z", r"12: 'Z' is not one of the declared variables \{A, B\}"),
        ("B | A", "A | B", "second probability block"),
        ("B | A", "B, A |", "exactly one variable"),
        ("probability ( A ) {\n  table 0.25, 0.75;\n}", "", "3: the variable A has no probability block"),
        ("probability ( A )", "probabilty ( A )", "A has no probability block"),
        ("variable B", "variable A", "6: the variable A is declared twice"),
        ("[ 2 ]", "[ 3 ]", "4: A is declared with 3 states but lists 2"),
        ("t, f", "t, t", "given twice"),
        ("discrete", "continuous", "needs one type"),
        ("0.75;\n}", "0.75;\n", "a block begins inside another"),
        ("0.75;\n}", "0.75;\n}}", "closes no block"),
        ("table", "/* table", "10: this comment is never closed"),
        ("variable B", "network m {}\nvariable B", "second network"),
        (VALID_TEXT, "", "no variable block"),
    ],
)
def test_errors_name_the_location_and_the_cause(old, new, message):
    with pytest.raises(SeparoidError, match=message):
        parse_bif(edit_text(old, new))


def make_wide_network(parents):
    names = [f"X{i}" for i in range(parents + 1)]
    declared = "".join(f"variable {name} {{ type discrete[2] {{a, b}}; }}\n" for name in names)
    return f"{declared} probability ({' '.join(names)}) {{ default 0.5 0.5; }}"


@pytest.mark.parametrize(
    "text",
    [
        edit_text("0.25", "1e-999999999"),
        edit_text("0.25", "0." + "1" * 2000),
        make_wide_network(25),
        make_wide_network(70),
    ],
)
def test_input_past_a_limit_is_rejected(text):
    with pytest.raises(LimitError, match="limit"):
        parse_bif(text)


@pytest.mark.parametrize("rescale", [False, True])
def test_a_table_in_the_other_order_is_never_rescaled(rescale):
    with pytest.raises(SeparoidError, match="child varies fastest"):
        parse_bif(edit_text(ROWS, "table 0.9, 0.1, 0.3, 0.7;"), rescale=rescale)
