"""The built-ins of the claim language as library functions: worked values and errors."""

from fractions import Fraction as F

import pytest

import exact
from exact import Frame, MaxPotential, Potential, SeparoidError, UndefinedError

A = Frame(["a", "b", "c"])


@pytest.mark.parametrize("kind", [Potential, exact.Mass])
def test_total_conflict_names_the_source(kind):
    sources = [kind(A, {"a": "1/2", "b": "1/2"}), kind(A, {"a": 1}), kind(A, {"b": 1})]
    with pytest.raises(UndefinedError, match="total conflict: source 3"):
        exact.dempster(*sources)
    assert not exact.defined(lambda: exact.dempster(*sources))
    assert exact.defined(lambda: exact.dempster(*sources[:2]))


def test_one_source_is_normalised():
    assert exact.dempster(Potential(A, [1, 1, 2])).values() == [F(1, 4), F(1, 4), F(1, 2)]


def test_a_conditional_continues_the_marginal():
    low = A.coarsen([["a", "b"], ["c"]])
    p = Potential(A, [1, 3, 0])
    assert exact.conditional(p, A, given=low).values() == [F(1, 4), F(3, 4), 0]
    assert exact.continues(Potential(A, ["1/4", "3/4", 7]), p, A, given=low)
    assert not exact.continues(p, p, A, given=low)


def test_selections():
    assert exact.selections([[1, 2], [3]]) == [[1, 3], [2, 3]]


P = Potential(A, [1, 2, 3])


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: P * MaxPotential(A, [1, 2, 3]), "different algebras"),
        (lambda: exact.dempster([P, P]), "one an argument"),
        (lambda: exact.dempster(), "at least one"),
        (lambda: exact.transport(A, P), "a frame is needed"),
        (lambda: exact.unit(Potential), r"unit\(Potential\[A\]\)"),
        (lambda: exact.inverse(exact.Mass(A, {"a": 1})), "takes a potential"),
        (lambda: exact.independent(A), "two frames or more"),
        (lambda: exact.defined(P), "lambda"),
        (lambda: exact.subsets(Frame(range(100))), "limit"),
        (lambda: exact.potential(A, [(["a", "b"], 1)]), "set of 2 elements"),
        (lambda: P**-1, "to divide"),
        (lambda: P / 0, "divided by the number 0"),
    ],
)
def test_invalid_calls_name_the_cause(invalid_call, message):
    with pytest.raises(SeparoidError, match=message):
        invalid_call()
