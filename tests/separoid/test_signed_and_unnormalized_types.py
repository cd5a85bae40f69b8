"""`Real`, `SignedPotential` and `UnnormalizedMass`: no backend assumes a sign or a total that they lack."""

from fractions import Fraction
from math import inf

import pytest

import exact
import separoid

PARAMETERS = {
    "x": "x: Real",
    "y": "y: Real",
    "g": "g: SignedPotential[A]",
    "h": "h: SignedPotential[A]",
    "p": "p: Distribution[A]",
    "m": "m: UnnormalizedMass[A]",
    "n": "n: UnnormalizedMass[A]",
    "S": "S: Subset[A]",
    "B": "B: Frame",
}


def check_assertion(names, assertion, *, proof=True):
    parameters = ", ".join(["A: Frame", *map(PARAMETERS.get, names)])
    text = f"@claim(worlds=3, samples=20)\ndef c({parameters}):\n    assert {assertion}"
    (result,) = separoid.check(text, time=inf, workers=1, proof=proof)
    return result


@pytest.mark.parametrize("proof", [True, False])
@pytest.mark.parametrize(
    ("names", "assertion", "worlds", "witness"),
    [
        ("x", "x <= 1", 1, {"x": "2"}),
        ("x", "x >= 0", 1, {"x": "-1"}),
        ("x", "x * x >= x", 1, {"x": "1/2"}),
        ("x", "7 * x != -1000", 1, {"x": "-1000/7"}),
        ("xy", "implies(x + y == 0, x == 0)", 1, {}),
        ("g", "total(g) >= 0", 1, {"g": [[[0], "-1"]]}),
        ("g", "implies(total(g) == 0, g == null(g))", 2, {}),
        ("g", "all(g[a] <= total(g) for a in A)", 2, {}),
        ("gB", "support(transport(g, B)) == support(transport(support(g), B))", 2, {}),
        ("g", "factorizes(g, [A])", 1, {"g": [[[0], "-1"]]}),
        ("gh", "implies(positive(g * h), positive(g))", 1, {}),
        ("m", "total(m) == 1", 1, {"m": [[[], "1"]]}),
        ("m", "defined(normalize(m))", 1, {"m": [[[], "1"]]}),
        ("m", "m[empty] != 1 / 3", 1, {"m": [[[], "1/3"], [[0], "2/3"]]}),
        ("mS", "bel(m, S) + pl(m, ~S) == 1", 1, {}),
    ],
)
def test_a_fact_of_the_narrower_types_is_refuted_at_its_least_size(names, assertion, worlds, witness, proof):
    result = check_assertion(names, assertion, proof=proof)
    assert (result.verdict, result.worlds, result.smallest) == ("refuted", worlds, True)
    assert witness.items() <= result.witness.items()


@pytest.mark.parametrize(
    ("names", "assertion"),
    [
        ("xy", "(x + y) * (x - y) == x * x - y * y"),
        ("xghp", "total(p * (x * g + h)) == x * total(p * g) + total(p * h)"),
        ("gh", "g * h == h * g"),
        ("m", "q(m, empty) == 1"),
        ("mn", "q(m * n, empty) == 1"),
    ],
)
def test_a_theorem_is_proved(names, assertion):
    assert check_assertion(names, assertion).verdict == "proved"


@pytest.mark.parametrize(
    ("names", "assertion"),
    [
        ("xy", "x * x + y * y >= 2 * x * y"),
        ("gp", "implies(positive(g), total(p * g) > 0)"),
        ("m", "total(m) + m[empty] == 1"),
        ("mS", "bel(m, S) + pl(m, ~S) == 1 - m[empty]"),
        ("mn", "(m * n)[empty] >= m[empty]"),
    ],
)
def test_a_theorem_is_decided_for_all_values(names, assertion):
    assert check_assertion(names, assertion, proof=False).verdict == "bounded"


def test_a_family_of_real_numbers_is_not_taken_to_be_non_negative():
    (result,) = separoid.check("@claim\ndef c(I: Indices, x: {i: Real for i in I}):\n    assert sum(x) >= 0")
    assert result.witness == {"x[1]": "-1"}


def test_a_file_may_define_the_name_of_a_newer_type():
    text = """
        UnnormalizedMass = algebra(SetPotential)

        def Real(x):
            return x

        @claim
        def c(A: Frame, m: UnnormalizedMass[A]):
            assert Real(q(m, empty)) == 1
    """
    assert separoid.check(text)[0].verdict == "refuted"


def test_the_library_has_the_same_types():
    frame = exact.Frame(["a", "b"])
    gamble, mass = exact.SignedPotential(frame, [-3, 1]), exact.UnnormalizedMass(frame, {(): "1/4", "a": "3/4"})
    assert (gamble * exact.Distribution(frame, ["1/2", "1/2"])).total() == -1
    assert (mass * mass)[[]] == Fraction(7, 16)
    for value in (gamble, mass):
        restored = exact.from_json(exact.to_json(value))
        assert restored == value
    with pytest.raises(exact.SeparoidError, match="total 5/4 with the empty set"):
        exact.UnnormalizedMass(frame, {(): "1/4", "a": 1})
    text = "@claim\ndef c(A: Frame, m: UnnormalizedMass[A]):\n    assert m == m"
    with pytest.raises(exact.SeparoidError, match="not of the type UnnormalizedMass"):
        separoid.evaluate(text, {"A": frame, "m": 2 * mass})
