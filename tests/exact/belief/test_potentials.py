import pickle
from fractions import Fraction as F

import pytest
import sympy

import exact
from exact import Frame, Mass, SeparoidError, SetPotential, SignedMass, UndefinedError, dempster, normalize, remove

ABC = Frame(["a", "b", "c"])
M = Mass(ABC, {("a", "b"): "1/2", ("a", "b", "c"): 0.5})


def test_the_documented_api():
    assert dempster(M, M)[("a", "b")] == F(3, 4)
    assert (M.bel(("a",)), M.pl(("c",)), M.q(("a",))) == (0, F(1, 2), 1)
    assert type(M[("a",)]) is type(M.bel()[("a", "b")]) is F


def test_nearly_total_conflict():
    e = F("1e-9")
    assert dempster(Mass(ABC, {"a": 1 - e, "b": e}), Mass(ABC, {"c": 1 - e, "b": e})).items() == [(("b",), 1)]


def test_total_conflict():
    with pytest.raises(UndefinedError, match="total conflict"):
        dempster(Mass(ABC, {"a": 1}), Mass(ABC, {"b": 1}))


def test_a_string_is_one_element():
    m = Mass(Frame(["red", "r", "e", "d", "12", "21"]), {"red": 0.5, "12": 0.3, "21": 0.2})
    assert m.items() == [(("red",), F(1, 2)), (("12",), F(3, 10)), (("21",), F(1, 5))]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"a": 0.7, "b": 0.7}, "total 7/5.*rescale"),
        ({"a": "3/2", "b": "-1/2"}, r"\{b\} has the negative mass -1/2"),
        ({"a": 0.5, (): 0.5}, "empty set"),
        ({}, "total 0"),
        ({"ab": 1}, "'ab' is not an element"),
        ({"a": float("nan")}, "not a finite number"),
        ([0.5, 0.5], "subsets with their values"),
    ],
)
def test_invalid_masses_are_rejected(values, message):
    with pytest.raises(SeparoidError, match=message):
        Mass(ABC, values)


def test_float_masses_sum_exactly_and_add_no_focal_sets():
    assert Mass(ABC, {"a": 0.7, "b": 0.2, "c": 0.1}).total() == 1
    back = Mass.from_bel(ABC, dict(Mass(ABC, {"a": 0.1, "b": 0.2, "c": 0.7}).bel()))
    assert back.items() == [(("a",), F(1, 10)), (("b",), F(1, 5)), (("c",), F(7, 10))]


def test_a_negative_moebius_value_is_rejected():
    frame, values = Frame(["a", "b"]), {"a": 0.7, "b": 0.6}
    with pytest.raises(SeparoidError, match=r"\{a, b\} has the negative mass -3/10"):
        Mass.from_bel(frame, values)
    assert SignedMass.from_bel(frame, values)[("a", "b")] == F(-3, 10)


@pytest.mark.parametrize("order", [1, -1])
def test_normalising_drops_the_empty_set(order):
    m = SetPotential(ABC, [(("a", "b"), 0.5), ((), 0.5)][::order])
    assert normalize(m).items() == [(("a", "b"), 1)]


@pytest.mark.parametrize("bits", [3, 61, 128, 5000])
def test_set_functions_in_all_directions(generator, bits):
    for size in (1, 2, 4):
        frame = Frame(range(size))
        m = generator.draw_potential(frame, 6, bits=bits)
        focal = {frozenset(s): value for s, value in m.items()}
        bel, pl, q = m.bel(), m.pl(), m.q()
        assert len(bel) == len(set(bel)) == 2**size
        for key, value in bel.items():
            s = set(key)
            assert value == bel[s] == m.bel(s) == sum(v for t, v in focal.items() if t and t <= s)
            assert pl[s] == m.pl(s) == sum(v for t, v in focal.items() if t & s)
            assert q[s] == m.q(s) == sum(v for t, v in focal.items() if t >= s)
        off_empty = SetPotential(frame, {s: v for s, v in focal.items() if s})
        assert SetPotential.from_q(frame, q) == SetPotential.from_q(frame, dict(q)) == m
        assert SetPotential.from_bel(frame, bel) == SetPotential.from_pl(frame, dict(pl)) == off_empty


def test_sparse_set_functions_on_a_large_frame(generator):
    frame = Frame(range(100))
    m = generator.draw_mass(frame, 6)
    m = Mass(frame, [(s, v / 2) for s, v in m.items()] + [(s[:5], v / 2) for s, v in m.items()])
    assert Mass.from_bel(frame, {s: m.bel(s) for s in m.focal()}, sparse=True) == m
    assert Mass.from_pl(frame, {~s: m.pl(~s) for s in m.focal()}, sparse=True) == m
    assert Mass.from_q(frame, {s: m.q(s) for s in m.focal()}, sparse=True) == m


@pytest.mark.parametrize(
    ("values", "message"),
    [({"a": 0.5}, r"Bel of \{.*\} is missing"), ({(): 0.1}, "must be 0"), ({"a": 0, ("a",): 0}, "given twice")],
)
def test_invalid_set_functions_are_rejected(values, message):
    with pytest.raises(SeparoidError, match=message):
        Mass.from_bel(ABC, values)


def test_values_are_immutable_and_can_be_pickled():
    table = M.bel()
    with pytest.raises(TypeError):
        table[("a",)] = 1
    with pytest.raises(AttributeError):
        M.domain = None
    M.get_weights_on(ABC).clear()
    assert M.total() == 1
    assert ("a",) in table and ("z",) not in table and table.get("z") is None
    assert pickle.loads(pickle.dumps(M)) == M


def test_the_order_of_elements_does_not_matter():
    other = Mass(Frame(["c", "b", "a"]), {("a", "b"): "1/2", ("a", "b", "c"): 0.5})
    assert other == M and hash(other) == hash(M)
    assert dempster(other, M) == dempster(M, M)
    assert Mass.from_bel(other.domain, M.bel()) == M


def test_results_have_the_narrowest_type():
    a = Mass(ABC, {"c": 0.5, ("a", "b", "c"): 0.5})
    assert [type(x) for x in (M * M, M * a, 0.25 * M + 0.75 * a, 2 * M, remove(M, a))] == [
        *(Mass, SetPotential, Mass, SetPotential, SignedMass)
    ]


def test_transport_to_a_refined_frame():
    fine = ABC.refine({"a": ["a1", "a2"]})
    assert M.transport(fine)[("a1", "a2", "b")] == F(1, 2)
    assert dempster(M, Mass(fine, {("a1", "c"): 1})).transport(ABC) == Mass(ABC, {"a": 0.5, ("a", "c"): 0.5})
    assert (M.bel(fine[("a1", "b")]), M.pl(fine["a1"])) == (0, 1)


@pytest.mark.parametrize("size", [3, 6, 200])
def test_removal_undoes_combination(generator, size):
    frame = Frame(range(size))
    m, n = generator.draw_mass(frame, 5 if size > 6 else 40, bits=128), generator.draw_mass(frame, 4, whole=True)
    assert (m * n) / n == m
    assert (m / n) * n == m


def test_a_mass_that_cannot_be_removed_from_itself():
    m = Mass(ABC, {("a", "b"): "1/3", ("b", "c"): "1/3", ("a", "c"): "1/3"})
    with pytest.raises(UndefinedError):
        remove(m, m)


RULE_NAMES = ["dempster", "conjunctive", "disjunctive", "yager", "dubois_prade", "pcr5", "average", "remove", "compose"]


@pytest.mark.parametrize("name", [*RULE_NAMES, "old_compose", "alternative_combine", "alternative_remove"])
def test_symbolic_results_agree_with_numbers(name):
    def make_sources(x, y):
        return Mass(ABC, {"a": x, ("b", "c"): "1/4", ABC.labels: F(3, 4) - x}), Mass(ABC, {"b": y, ABC.labels: 1 - y})

    x, y = sympy.symbols("x y")
    rule, point = getattr(exact, name), {x: F(1, 7), y: F(2, 5)}
    result = rule(*make_sources(x, y))
    values = [(s, sympy.sympify(value).subs(point)) for s, value in result.items()]
    assert exact.set_potential(ABC, values) == rule(*make_sources(*point.values()))


def test_symbolic_identities():
    x, y = sympy.symbols("x y", positive=True)
    m, n = Mass(ABC, {"a": x, ABC.labels: 1 - x}), Mass(ABC, {"b": y, ABC.labels: 1 - y})
    assert sympy.simplify(dempster(m, n)["a"] - x * (1 - y) / (1 - x * y)) == 0
    assert remove(dempster(m, n), n) == m == Mass.from_pl(ABC, m.pl())
    assert exact.canonical_decomposition(m) == {("a",): 1 - x}
    assert m.pignistic()["b"] == (1 - x) / 3
    assert exact.discount(M, x)[("a", "b")] == (1 - x) / 2
    assert exact.cautious(m, m) == m
    assert exact.cautious(m, n) == m * n
    with pytest.raises(SeparoidError, match="sign of"):
        exact.cautious(m, Mass(ABC, {"a": y, ABC.labels: 1 - y}))


def test_symbols_combine_with_long_fractions():
    x, tiny = sympy.Symbol("x"), F(1, 10**2000)
    m, n = Mass(ABC, {"a": x, "b": "1/2", ABC.labels: F(1, 2) - x}), Mass(ABC, {"a": tiny, ABC.labels: 1 - tiny})
    assert (m * n)[()] == tiny / 2
    assert exact.pcr5(m, n).total() == 1
