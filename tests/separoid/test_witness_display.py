"""Counterexamples in the user's labels: as text, in reports, as library values and as a Python test."""

from functools import cache
from math import inf

import pytest

import exact
from separoid import check, evaluate
from separoid.rendering.html_report import render_results_html
from separoid.rendering.latex_report import render_results_latex
from separoid.rendering.python_test import render_python_test

CLAIMS = {
    "named": ('A: Frame["rain", "sun"], m: Mass[A]', 'm[A["rain"]] < 1'),
    "variables": ("X: Variable[2], Y: Variable[2], p: Distribution[X | Y]", "p == transport(p, X) * transport(p, Y)"),
    "sets": ('X: Variable["x", "~x"], Y: Variable, m: Mass[X | Y], S: Subset[X | Y], y: Element[Y]', "len(Y) < 2"),
    "long": ("A: Frame, m: Mass[A]", "len(focal(m)) < 6"),
    "mixed": (
        'A: Frame["a", "b"], B: Frame, g: SignedPotential[A], x: Element[B], t: Real',
        "len(B) < 3 or t > total(g)",
    ),
    "equal_frames": ('A: Frame["a", "b"], B: Frame["c", "d"], p: Distribution[B]', "independent(A, B)"),
    "coarsening": ("X: Variable[2], Y: Variable[2], C: Frame, m: UnnormalizedMass[C]", "len(C) != 3 or m[empty] == 0"),
    "trivial": ("X: Variable, Y: Variable, m: Mass[X], k: Ranking[Y], S: Subset[X]", "S == empty"),
    "escaped": ('A: Frame["<b>&", "50%_\\\\x]"], m: Mass[A]', 'm[A["<b>&"]] < 1'),
}


@cache
def refute(name):
    parameters, assertion = CLAIMS[name]
    (result,) = check(f"@claim(worlds=4)\ndef c({parameters}):\n    assert {assertion}", time=inf, workers=1)
    assert result.verdict == "refuted"
    return result


def list_lines(name):
    return [" ".join(line.split()) for line in str(refute(name)).split("\n")]


def test_named_elements_replace_the_numbers_of_worlds():
    assert list_lines("named")[1:3] == ["A = {rain, sun}", "m = {rain}: 1 on A"]


def test_a_potential_on_variables_has_a_column_for_each_and_only_non_zero_rows():
    lines = list_lines("variables")
    assert lines[1:5] == ["X = {0, 1}", "Y = {0, 1}", "p =", "X Y value"]
    assert lines[7] == "(0 elsewhere)"
    p = refute("variables").witness_values["p"]
    assert lines[5:7] == [f"{x} {y} {value}" for (x, y), value in p.items() if value]


def test_a_long_mass_is_a_table_with_small_sets_first():
    lines = list_lines("long")
    assert lines[2:4] == ["m =", "sets of {0} {1} {2} value"]
    sizes = [len(line.split()) for line in lines[4:10]]
    assert sizes == sorted(sizes) != sizes[::-1]


def test_each_of_two_equal_frames_keeps_its_own_labels():
    text = str(refute("equal_frames"))
    assert "(A, B) is one of (a, " in text
    assert "p = c: " in text
    assert "{a} and {b}" not in text and "{b} and {a}" not in text


@pytest.mark.parametrize("name", CLAIMS)
def test_library_values_and_the_printed_test_are_the_same_counterexample(name):
    result, namespace = refute(name), {}
    assert evaluate(result.claim.text, result.witness_values) == "fails"
    exec(render_python_test(result) + "    return values", namespace)
    values = namespace["test_c_fails"]()
    assert {key: exact.number(v) if isinstance(v, str) else v for key, v in values.items()} == result.witness_values


def test_library_values_carry_the_labels():
    values = refute("named").witness_values
    assert values["m"] == exact.Mass(exact.Frame(["rain", "sun"]), {"rain": 1})


def test_reports_use_the_labels_as_text():
    results = list(map(refute, CLAIMS))
    html, latex = render_results_html(results), render_results_latex(results)
    assert "<td>{rain}</td>" in html and r"\{rain\} & 1" in latex
    assert "0 elsewhere" in html and r"$X$ & $Y$ & $p$" in latex
    assert "{&lt;b&gt;&amp;}" in html and "<b>&" not in html
    assert r"50\%\_\textbackslash{}x{]}" in latex and "50%" not in latex
