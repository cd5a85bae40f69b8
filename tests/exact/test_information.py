from fractions import Fraction
from itertools import product
from math import log2 as float_log2
from random import Random

import pytest
import sympy

import exact
from exact import (
    Distribution,
    Frame,
    Mass,
    MaxPotential,
    Potential,
    SeparoidError,
    UndefinedError,
    conditionally_independent,
    entropy,
    log2,
    mutual_information,
)
from separoid import evaluate

SPACE = Frame.product(X=[0, 1], Y=[0, 1], Z=[0, 1])
X, Y, Z = (SPACE.on(name) for name in "XYZ")
PARAMETERS = "X: Variable, Y: Variable, Z: Variable"


def test_entropy_agrees_with_floating_point_and_obeys_the_chain_rule_exactly():
    random = Random(0)
    for _ in range(30):
        weights = [random.choice([0, 1, 2, 3, 10**12 + 39]) for _ in range(7)] + [1]
        p = Potential(SPACE, weights)
        expected = -sum(w / sum(weights) * float_log2(w / sum(weights)) for w in weights if w)
        assert float(entropy(p)) == pytest.approx(expected, abs=1e-9)
        assert entropy(p, X) + entropy(p, Y | Z, given=X) - entropy(p) == 0
        assert mutual_information(p, X, Y, given=Z) == mutual_information(p, "Y", "X", given="Z")


def test_rational_values_are_fractions():
    parity = Potential(SPACE, [1 - (x ^ y ^ z) for x, y, z in product(range(2), repeat=3)])
    values = [entropy(parity), mutual_information(parity, X, Y), mutual_information(parity, X, Y, given=Z), log2(0.125)]
    assert values == [2, 0, 1, -3]
    assert all(isinstance(value, Fraction) for value in values)
    assert conditionally_independent(parity, X, Y)
    assert not conditionally_independent(parity, X, Y, given=Z)


def test_symbols():
    t = sympy.Symbol("t", positive=True)
    value = entropy(Potential(X, [t, 1]))
    assert float(value.subs(t, 3)) == pytest.approx(float(entropy(Potential(X, [3, 1]))))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: log2(0), UndefinedError, "give a positive number"),
        (lambda: log2(-1), UndefinedError, "give a positive number"),
        (lambda: entropy(Potential(X, [0, 0])), UndefinedError, "total"),
        (lambda: entropy(Mass.unit(X)), SeparoidError, "such as pal_entropy"),
        (lambda: entropy(MaxPotential(X, [1, 1])), SeparoidError, "whose values add up"),
        (lambda: conditionally_independent([1], X, Y), SeparoidError, "a potential or a mass"),
        (lambda: exact.pal_entropy(Distribution(X, [1, 0])), SeparoidError, "Distribution"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_the_product_equation_is_shenoys_independence_of_masses():
    claim = (
        f"@claim\ndef c({PARAMETERS}, m: Mass[X | Y | Z]):\n    assert conditionally_independent(m, X, Y, given=Z)\n"
    )
    random, answers = Random(0), []

    def draw(frame, count):
        return Mass.from_masks(
            frame, {mask: Fraction(1, count) for mask in random.sample(range(1, 1 << frame.size), count)}
        )

    for index in range(150):
        m = draw(SPACE, random.randint(1, 2)) if index % 2 else draw(X | Z, 3) * draw(Y | Z, 2)
        if m.total():
            answers.append(conditionally_independent(m.normalize(), X, Y, given=Z))
            status = evaluate(claim, {"X": X, "Y": Y, "Z": Z, "m": m.normalize()})
            assert status == ("holds" if answers[-1] else "fails")
    assert 30 < sum(answers) < 120


def test_published_values_of_belief_entropies():
    # Deng (2016): the vacuous mass on n elements has log2(2^n - 1). Jiroušek and Shenoy (2018): it has 2 log2 n.
    vacuous = Mass.unit(Frame(["a", "b", "c"]))
    assert exact.deng_entropy(vacuous) == log2(7)
    assert exact.jirousek_shenoy_entropy(vacuous) == 2 * log2(3)
    assert exact.hohle_entropy(vacuous) == exact.nguyen_entropy(vacuous) == 0
