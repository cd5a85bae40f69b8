from collections import Counter
from fractions import Fraction as F
from itertools import combinations, permutations
from math import comb

import pytest

import exact
from exact import Frame, LimitError, Mass, SeparoidError, SetPotential, SignedMass, UndefinedError

AB = Frame(["a", "b"])


def make_binary_mass(a, b, both):
    return Mass(AB, {"a": a, "b": b, ("a", "b"): both})


SOURCES = [make_binary_mass(0.6, 0.3, 0.1), make_binary_mass(0.2, 0.3, 0.5), make_binary_mass(0.4, 0.4, 0.2)]


def test_pcr5_combines_the_sources_from_the_left():
    assert exact.pcr5(*SOURCES)["a"] == F(6895459, 11777250)
    assert exact.pcr5(*SOURCES) != exact.pcr5(*reversed(SOURCES))


@pytest.mark.parametrize("name", ["yager", "dubois_prade", "pcr6", "average", "cautious", "disjunctive"])
def test_the_other_rules_ignore_the_order(name):
    assert len({getattr(exact, name)(*order) for order in permutations(SOURCES)}) == 1


def test_pcr6_on_many_sources():
    """Sixty equal sources have 2^60 choices, but the number that choose a decides each one's shares."""
    n, p, q = 60, F(3, 5), F(2, 5)
    expected = sum(comb(n, k) * p**k * q ** (n - k) * k * p / (k * p + (n - k) * q) for k in range(n + 1))
    assert exact.pcr6(*[make_binary_mass(p, q, 0)] * n)["a"] == expected


def test_pcr5_with_too_many_distinct_sums_for_a_common_denominator(generator):
    frame = Frame(range(7))
    m, n = (generator.draw_mass(frame, 90, bits=128) for _ in range(2))
    result, pairs = exact.pcr5(m, n).masks(), [(m.masks(), n.masks()), (n.masks(), m.masks())]
    for s in sorted(pairs[0][0], key=int.bit_count)[:4]:
        shares = sum(x[s] ** 2 * b / (x[s] + b) for x, y in pairs if s in x for t, b in y.items() if not s & t)
        assert result[s] == (m * n).masks().get(s, 0) + shares


def test_dubois_prade_on_many_sources():
    assert exact.dubois_prade(*[make_binary_mass(0.5, 0.5, 0)] * 200)[("a", "b")] == 1 - F(2, 2**200)


def test_exponential_growth_raises_a_limit_error(generator):
    sources = [generator.draw_mass(Frame(range(4)), 12, bits=64) for _ in range(200)]
    with pytest.raises(LimitError, match="use fewer sources"):
        exact.pcr6(*sources)
    with pytest.raises(LimitError, match="round the masses"):
        exact.pcr6(*sources[:7])
    with pytest.raises(LimitError, match="bits"):
        exact.pcr5(*sources)


def test_a_dogmatic_mass_has_no_cautious_combination():
    with pytest.raises(UndefinedError, match="source 2 is dogmatic"):
        exact.cautious(SOURCES[0], make_binary_mass(0.5, 0.5, 0))


@pytest.mark.parametrize("size", [1, 3, 5, 80])
def test_the_canonical_decomposition_recombines(generator, size):
    frame = Frame(range(size))
    m = generator.draw_mass(frame, 5, whole=True)
    weights = exact.canonical_decomposition(m)
    simple = [exact.set_potential(frame, {s: 1 - w, frame.labels: w}) for s, w in weights.items()]
    assert exact.conjunctive(Mass.unit(frame), *simple) == exact.from_canonical(frame, weights) == m
    assert exact.cautious(m, m) == m


def test_specialisation_against_halls_condition(generator):
    frame, answers = Frame(range(3)), Counter()
    for _ in range(300):
        demands = Counter(generator.getrandbits(3) & generator.getrandbits(3) for _ in range(8))
        supplies = Counter(generator.getrandbits(3) for _ in range(8))
        groups = (group for size in range(1, len(demands) + 1) for group in combinations(demands, size))
        expected = all(
            sum(demands[s] for s in group) <= sum(w for t, w in supplies.items() if any(t & s == s for s in group))
            for group in groups
        )
        assert exact.specializes(*(SetPotential.from_masks(frame, side) for side in (demands, supplies))) == expected
        answers[expected] += 1
    assert min(answers[True], answers[False]) > 50


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: exact.discount(SOURCES[0], 1.5), "between 0 and 1"),
        (lambda: exact.condition(make_binary_mass(1, 0, 0), "b"), "total conflict"),
        (lambda: exact.yager(), "at least one"),
        (lambda: exact.pcr6(SOURCES), "not a list"),
        (lambda: exact.pcr5(make_binary_mass(0.5, 0.5, 0), SignedMass(AB, {"a": 1.5, "b": -0.5})), "add up to 0"),
        (lambda: exact.yager(SOURCES[0], Mass(Frame(["x"]), {"x": 1})), "product|refin"),
    ],
)
def test_invalid_calls_are_rejected(call, message):
    with pytest.raises(SeparoidError, match=message):
        call()


def test_studenys_example():
    xyz = Frame.product({name: ["0", "1"] for name in "XYZ"})

    def make_mass(frame, values, kind=Mass):
        return kind(frame, {tuple(map(tuple, text.split())): value for text, value in values.items()})

    rho, sigma = (make_mass(xyz.on(name, "Z"), {"01 10": 0.5, "01 11": 0.5}) for name in "XY")
    quarters = dict.fromkeys(["001 110", "001 011 101 111", "001 011", "001 101"], 0.25)
    assert exact.old_compose(rho, sigma) == make_mass(xyz, {"001 110": 0.5, "001 011 101 111": 0.5})
    assert exact.dempster(rho, sigma) == make_mass(xyz, quarters)
    assert exact.compose(rho, sigma) == make_mass(xyz, quarters | {"001 110": 0.5, "001": -0.25}, SignedMass)
    alternative = exact.alternative_remove(exact.alternative_combine(rho, sigma), sigma.transport(xyz.on("Z")))
    assert alternative == exact.old_compose(rho, sigma)


def is_close(actual, expected_values):
    return [float(actual[actual.domain.get_labels(s)]) for s in range(len(expected_values))] == pytest.approx(
        expected_values, abs=1e-9
    )


@pytest.mark.parametrize("size", [2, 3, 5])
def test_against_pybelief(generator, size):
    peer = pytest.importorskip("pybelief").MassFunction
    frame = Frame(list("abcde"[:size]))
    for _ in range(10):
        m, n = (generator.draw_mass(frame, 3 * size, whole=True) for _ in range(2))
        a, b = (peer(frame.labels, {s: float(v) for s, v in x.masks().items()}) for x in (m, n))
        for actual, expected_values in [
            (exact.dempster(m, n), a.combine_dempster(b)),
            (exact.conjunctive(m, n), a.combine_conjunctive(b)),
            (exact.yager(m, n), a.combine_yager(b)),
            (exact.discount(m, 0.3), a.discount(0.3)),
            (exact.condition(m, ("a", "b")), a.condition(0b11)),
        ]:
            assert is_close(actual, [expected_values[s] for s in range(1 << size)])
        assert list(m.pignistic().values()) == pytest.approx(list(a.pignistic().values()))
        assert list(exact.plausibility_transform(m).values()) == pytest.approx([*a.plausibility_transform().values()])


@pytest.mark.parametrize("size", [2, 3, 4])
def test_against_evtools(generator, size):
    rules, vector = pytest.importorskip("evtools.combinations"), pytest.importorskip("evtools.dsvector").DSVector
    frame = Frame(list("abcd"[:size]))
    for _ in range(10):
        m, n = (generator.draw_mass(frame, 3 * size, whole=True) for _ in range(2))
        a, b = (vector.from_sparse(list(frame.labels), {frozenset(s): float(v) for s, v in x.items()}) for x in (m, n))
        assert is_close(exact.dempster(m, n), list(rules.dempster(a, b).dense))
        assert is_close(exact.disjunctive(m, n), list(rules.drc(a, b).dense))
        assert is_close(exact.cautious(m, n), list(rules.cautious(a, b).dense))
        assert is_close(m / n, list(rules.decombine_crc(a, b).dense))
        weights = [exact.canonical_weight(m, frame.get_labels(s)) for s in range(frame.full_mask)]
        assert weights == pytest.approx(list(a.to_w().dense[:-1]))
