import math
import operator
import pickle
import random
from fractions import Fraction as F

import numpy as np
import pytest
import sympy

from exact import (
    Distribution,
    Frame,
    LimitError,
    Mass,
    MaxPotential,
    MinPossibility,
    Possibility,
    Potential,
    Ranking,
    SeparoidError,
    UndefinedError,
    bottom,
    compose,
    conditional,
    dempster,
    normalize,
    semiring,
    solutions,
    support,
    transport,
)

ABC = Frame(["a", "b", "c"])
XYZ = Frame.product(X=[0, 1], Y=[0, 1, 2], Z=[0, 1])
XY, YZ, X, Y = XYZ.on("X", "Y"), XYZ.on("Z", "Y"), XYZ.on("X"), XYZ.on("Y")
PARTITION = XY.coarsen([[(0, 0), (1, 1)], [(0, 1), (0, 2), (1, 0)], [(1, 2)]])


def test_each_input_format_gives_the_same_table():
    p = Potential(XY, [1, 2, 0, 4, 5, 6])
    assert p == Potential(XY, [[1, 2, 0], [4, 5, 6]]) == Potential(XY, np.array([[1.0, 2, 0], [4, 5, 6]]))
    assert p == Potential(XY, {label: value for label, value in p.items() if value})
    assert p[1, 0] == p[{"Y": 0, "X": 1}] == p[XYZ[1, 0, 1]] == 4
    for table in (p, Ranking(X, [0, 1])):
        assert pickle.loads(pickle.dumps(table)) == table
    assert Distribution(ABC, [0.7, 0.2, 0.1]).total() == 1


def test_results_have_the_narrowest_class():
    d = Distribution(ABC, ["1/2", "1/2", 0])
    assert (type(d), type(d * d), type(normalize(d * d))) == (Distribution, Potential, Distribution)
    assert type(normalize(MaxPotential(ABC, [1, 2, 4]))) is Possibility
    assert np.int64(2) * d == d + d == d / "1/2"


def test_tables_are_immutable():
    numerators = np.array([1, 2, 3])
    p = Potential.from_integers(ABC, numerators, 7)
    numerators[0] = 5
    assert p["a"] == F(1, 7)
    with pytest.raises(AttributeError):
        p.domain = X
    with pytest.raises(ValueError, match="read-only"):
        p.array[0] = 2


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: Distribution(ABC, [0.7, 0.6, 0.1]), r"it is 7/5; to rescale, write normalize\(Potential"),
        (lambda: Distribution(X, ["3/2", "-1/2"]), "at 1: the value -1/2 is negative"),
        (lambda: Possibility(X, [0.5, 0.5]), "maximum .* is 1/2"),
        (lambda: Potential(ABC, [1, 2]), "3 elements but there are 2"),
        (lambda: Potential(ABC, {1, 2, 3}), "as a list"),
        (lambda: Potential(XY, [[1, 2], [3, 4], [5, 6]]), r"shape \(2, 3\)"),
        (lambda: Potential(ABC, {"a": 1, ("a",): 2}), "the same element"),
        (lambda: Potential(PARTITION, {(0, 0): 1}), "not a union"),
        (lambda: Potential(["a"], [1]), "a frame is needed"),
        (lambda: Potential.unit(XY)[{"X": 0}], "meets 3 elements"),
        (lambda: Ranking(X, [0, -1]), "-1 is not a rank"),
        (lambda: MinPossibility(X, [1, 2]), "from 0 to 1"),
        (lambda: semiring(plus=operator.add, times=operator.mul, zero=0, one=1), "one list"),
        (lambda: semiring(plus=min, times=operator.add, zero=0, one=1), "not a semiring"),
    ],
)
def test_invalid_calls_name_the_cause(invalid_call, message):
    with pytest.raises(SeparoidError, match=message):
        invalid_call()


def test_an_oversized_table_is_rejected_with_its_size():
    a, b = (Frame(range(20_000), name=name) for name in "AB")
    with pytest.raises(LimitError, match="400,000,000 entries"):
        Potential.unit(a) * Potential.unit(b)
    a, b = (Potential(Frame(range(1000), name=name), [7**9000 + i for i in range(1000)]) for name in "AB")
    for operation in (operator.mul, operator.add, operator.truediv):
        with pytest.raises(LimitError, match="GiB"):
            operation(a, b)


def test_large_tables_stay_exact_where_they_leave_int64():
    frame = Frame.product(A=range(30), B=range(30))
    for step in (1, 2**20):
        values = [F(2**32 - step * i, 2**20) for i in range(900)]
        p = Potential(frame, values)
        assert (p * p).values() == [v * v for v in values]
        assert (p * p * p).total() == sum(v**3 for v in values)


def test_conditioning():
    p = Potential(ABC, [1, 2, 3])
    assert p.given(["a", "c"]).values() == [F(1, 4), 0, F(3, 4)]
    assert p.given(Mass(ABC, {"a": 0.5, ("a", "b"): 0.5})).values() == [F(1, 2), F(1, 2), 0]
    assert Potential(XY, [1, 2, 3, 4, 5, 6]).given({"Y": 0}).transport(X).values() == [F(1, 5), F(4, 5)]
    assert Ranking(ABC, [0, 2, 5]).given(["b", "c"]).values() == [math.inf, 0, 3]
    assert MinPossibility(ABC, [1, 0.5, 0.2]).given(["b", "c"]).values() == [0, 1, F(1, 5)]
    with pytest.raises(UndefinedError, match="impossible"):
        Potential(ABC, [1, 2, 0]).given("c")


OPERATIONS = [
    operator.mul,
    operator.truediv,
    compose,
    lambda v, w: transport(v * w, PARTITION),
    lambda v, w: transport(v, XYZ.on("Z", "X")),
    lambda v, w: conditional(v * w, X, given=Y),
    lambda v, w: support(v * v.unit(w.domain)),
]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_ranks_are_the_logarithms_of_max_potentials(operation):
    def exponentiate(ranking):
        return MaxPotential(ranking.domain, [0 if k == math.inf else F(1, 2) ** k for k in ranking.values()])

    rng = random.Random(3)
    for _ in range(10):
        v, w = (Ranking(frame, [0, *rng.choices([0, 1, 4, "inf"], k=5)]) for frame in (XY, YZ))
        assert exponentiate(operation(v, w)) == operation(exponentiate(v), exponentiate(w))
        assert solutions(v, PARTITION[PARTITION.labels[1]]) == solutions(
            exponentiate(v), PARTITION[PARTITION.labels[1]]
        )


@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_users_sum_product_semiring_agrees_with_potentials(operation):
    Own = semiring(plus=sum, times=operator.mul, zero=0, one=1, divide=operator.truediv)
    a, b = [1, 0, "1/3", 0, 0, 2], [0.1, 2, 0, 4, 5, 6]
    assert operation(Own(XY, a), Own(YZ, b)).items() == operation(Potential(XY, a), Potential(YZ, b)).items()


def test_a_semiring_of_non_numeric_elements():
    Reasons = semiring(
        plus=lambda sets: frozenset().union(*sets), times=operator.and_, zero=frozenset(), one=frozenset("pq")
    )
    v = Reasons(X, [frozenset("p"), frozenset("q")])
    assert transport(v * Reasons(Y, {0: frozenset("q")}), bottom).values() == [frozenset("q")]
    assert "'p'" in v.latex()
    with pytest.raises(SeparoidError, match="no division"):
        normalize(v)
    with pytest.raises(SeparoidError, match="no solutions"):
        solutions(v)


def test_possibility_with_the_minimum():
    v, w = MinPossibility(X, [1, 0.4]), MinPossibility(XY, [0.2, 0.7, 0, 1, 0.3, 0.5])
    assert transport(v * w, Y).values() == [F(2, 5), F(7, 10), F(2, 5)]
    assert conditional(w, Y, given=X) * transport(w, X) == w


@pytest.mark.parametrize("kind", [Potential, MaxPotential])
@pytest.mark.parametrize("operation", [*OPERATIONS, operator.add])
def test_symbolic_entries_agree_with_numbers_after_substitution(kind, operation):
    s, t = sympy.symbols("s t", positive=True)
    point = {s: sympy.Rational(2, 7), t: sympy.S(3)}

    def substitute(p):
        return kind(p.domain, [sympy.S(value).subs(point) for value in p.values()])

    v, w = kind(XY, [s, 0, "1/3", s * t, 0, 2]), kind(YZ, [t, 2, 0, 4, 1, 1])
    assert substitute(operation(v, w)) == operation(substitute(v), substitute(w))


def test_symbolic_results_are_cancelled():
    t = sympy.Symbol("t", positive=True)
    d = Distribution(X, [t, 1 - t])
    assert dempster(d, Potential.unit(X)).values() == [t, 1 - t]
    assert type(d.total()) is F
    assert solutions(Potential(X, [t, 2 * t])) == X[1]
    with pytest.raises(SeparoidError, match="sign"):
        solutions(d)


@pytest.mark.parametrize("kind", [Potential, MaxPotential])
def test_a_conditional_with_many_different_divisors_stays_small_and_exact(kind):
    rng = random.Random(6)
    frame = Frame.product(A=range(200), B=[0, 1])
    rows = [[rng.getrandbits(60), rng.getrandbits(60)] for _ in range(200)]
    p, add = kind(frame, rows), sum if kind is Potential else max
    given = conditional(p, frame, given=frame.on("A"))
    expected = [F(value, add(row)) for row in rows for value in row]
    assert given.denominator == 1
    assert given.values() == given.to_common_denominator().values() == expected
    assert given.to_common_denominator().denominator == math.lcm(*(value.denominator for value in expected))
    assert given == kind(frame, expected)
    assert given * transport(p, frame.on("A")) == p
    assert normalize(given)[0, 0] == expected[0] / add(expected)
    assert given[solutions(given).labels[0]] == max(expected)
