import sys
from fractions import Fraction as F

import mpmath
import pytest
import sympy
from sympy import Matrix, Piecewise, exp, pi

from exact import (
    Density,
    Frame,
    LimitError,
    MarkovTree,
    SeparoidError,
    UndefinedError,
    compose,
    conditional,
    dempster,
    gaussian,
    hugin,
    reals,
    scale,
    shenoy_shafer,
    transport,
)
from exact.valuations import integrals

x, y, z = sympy.symbols("x y z")
JOINT = gaussian([x, y], [1, 2], [[2, "1/2"], [0.5, 1]])


def test_gaussians_follow_the_textbook_formulas():
    assert JOINT.total() == 1
    assert (JOINT.mean(), 2 * JOINT.covariance()) == (Matrix([1, 2]), Matrix([[4, 1], [1, 2]]))
    assert transport(JOINT, reals(x)) == gaussian(x, 1, 2) != gaussian(x, 1, 3)
    assert JOINT.given({y: 4}) == gaussian(x, 2, "7/4")
    assert conditional(JOINT, reals(x), given=reals(y)) == gaussian(x, y / 2, "7/4", given=y)
    assert dempster(gaussian(x, 0, 1), gaussian(x, 3, 2)) == gaussian(x, 1, "2/3")
    assert transport(compose(gaussian(x, 5, 1), JOINT), reals(y)) == gaussian(y, 3, "15/16")


def test_symbolic_parameters():
    v = sympy.Symbol("v", positive=True)
    assert dempster(gaussian(x, z, v), gaussian(x, 0, v)) == gaussian(x, z / 2, v / 2)


def test_polynomials_times_gaussians_agree_with_quadrature():
    expression = (x - y) ** 4 * exp(-(x**2) + x * y - y**2 + x) + exp(-3 * x**2 - y**2) / 2
    value = transport(Density([x, y], expression), reals(y))[{y: "1/3"}]
    section = sympy.lambdify(x, expression.subs(y, sympy.Rational(1, 3)), "mpmath")
    assert float(value) == pytest.approx(float(mpmath.quad(section, [-mpmath.inf, 0, mpmath.inf])))


@pytest.mark.parametrize("architecture", [shenoy_shafer, hugin])
def test_local_computation(architecture):
    tree = MarkovTree([reals(x, y), reals(y, z)], [(0, 1)])
    marginals = architecture(tree, [JOINT, gaussian(z, 2 * y, 1, given=y)])
    assert marginals[0] == JOINT
    assert marginals[1] == gaussian([y, z], [2, 4], [[1, 2], [2, 5]])


def test_general_expressions():
    assert Density(x, 1 / (1 + x**2)).total() == pi
    waiting = Density(x, Piecewise((exp(-x), x >= 0), (0, True)))
    assert dempster(waiting, waiting).mean()[0] == F(1, 2)
    assert [(waiting / waiting)[{x: value}] for value in (-1, 1)] == [0, 1]
    assert transport(waiting * gaussian(y, 0, 1), reals(x)) == waiting
    with pytest.raises(UndefinedError, match="impossible"):
        waiting.given({x: -1})


def test_densities_are_closed_under_neither_operation():
    f = Density([x, y], (1 + x**2) * exp(-(y**2) * (1 + x**2) ** 4))
    assert f.total() == pi ** F(3, 2)
    for normalised in (lambda: dempster(f, f), lambda: scale(f * f), Density.unit(reals(x)).total):
        with pytest.raises(UndefinedError, match="diverges"):
            normalised()
    g = Density([x, y], exp(-(x**2) * (1 + y**2) ** 2))
    assert g.total() == pi ** F(3, 2)
    with pytest.raises(SeparoidError, match="diverge"):
        transport(g, reals(x))
    with pytest.raises(UndefinedError, match="diverges wherever"):
        transport(Density([x, y], exp(-(x**2) * y**2)), reals(x))


def test_a_slow_integral_times_out(monkeypatch):
    monkeypatch.setattr(integrals, "MAX_SECONDS", 0.05)
    with pytest.raises(LimitError, match="integral over x"):
        Density(x, exp(-(x**4) - sympy.sin(x))).total()
    assert sys.getprofile() is None


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: Density(x, x * exp(-(x**2))), "negative at"),
        (lambda: Density(x, "exp(-x**2)"), "not a finite number"),
        (lambda: gaussian([x, y], [0, 0], [[1, 2], [2, 1]]), "positive definite"),
        (lambda: gaussian([x, y], 0, 1), "give 2"),
        (lambda: gaussian(x, y, 1) * gaussian(y, 0, 1), "both a parameter and a variable"),
        (lambda: reals(sympy.Symbol("t", positive=True)), "all reals"),
        (lambda: transport(JOINT, Frame([0, 1], name="x")), "not a frame of real variables"),
        (lambda: JOINT.given({z: 0}), "not one of the variables"),
    ],
)
def test_invalid_calls_name_the_cause(invalid_call, message):
    with pytest.raises(SeparoidError, match=message):
        invalid_call()
