import random
from fractions import Fraction
from itertools import combinations, product
from time import monotonic

import pytest

from exact.budget import DeadlineExceeded, SizeLimitExceeded
from exact.claims import instance_json
from exact.claims.reader import read_claims
from exact.claims.reference import existence, limits, partitions, tables
from exact.claims.reference.arithmetic import EXACT_ARITHMETIC
from exact.claims.reference.evaluator import Evaluator, FrameMismatchError, is_valid_instance, replay_instance
from exact.claims.reference.instances import Instance
from exact.claims.reference.tables import Table
from exact.claims.terms import SET, SUM
from exact.errors import SeparoidError

CLAIM_HEADER = (
    "@claim\ndef c(A: Frame, B: Frame, x: Element[A], S: Subset[A], p: Potential[A], r: MaxPotential[A], "
    "m: Mass[A], n: Mass[A], t: Weight):\n"
)
WITNESS = {
    "A": [[0], [1], [2]],
    "B": [[0, 1], [2]],
    "x": [0],
    "S": [0, 1],
    "p": [[[0], "1"], [[1], "3"]],
    "r": [[[0], "2"], [[1], "4"], [[2], "4"]],
    "m": [[[0], "1/2"], [[0, 1], "1/4"], [[0, 1, 2], "1/4"]],
    "n": [[[2], "1"]],
    "t": "0",
}


def run_claim(*lines, definitions="", deadline=None):
    (claim,) = read_claims(definitions + CLAIM_HEADER + "".join(f"    {line}\n" for line in lines))
    return replay_instance(claim, instance_json.decode_instance(claim, WITNESS), deadline)


# Each was worked out by hand for the witness above.
TRUE_CONDITIONS = [
    "bottom < B < A and not A <= B and A & B == B and A | B == A and len(B) == 2",
    "x in S and x < S and S - x != empty and ~S | S == everything and transport(x, B) == S",
    "S in B and x not in B and S in focal(m) and len(subsets(A)) == 8",
    "transport(p, B)[x] == 4 and transport(r, B)[x] == 4 and transport(transport(p, B), A)[x] == 4",
    "normalize(p)[x] == 1/4 and normalize(r)[x] == 1/2 and total(r) == 4",
    "p / p == support(p) != unit(Potential[A]) and inverse(p)[~S] == 0",
    "conditional(p, A, given=B)[x] == 0.25 and conditional(p, A) == normalize(p)",
    "solutions(r, everything) == ~x and solutions(r, x) == x and solutions(r, empty) == empty",
    "bel(m, S) == 3/4 and pl(m, ~S) == 1/4 and q(m, S) == 1/2 and q(m, empty) == 1",
    "(m * n)[empty] == 3/4 and bel(m * n, everything) == 1/4 and dempster(m, n) == n",
    "contour(m)[S - x] == 1/2 and pignistic(m)[x] == 1/2 + 1/8 + 1/12",
    "m * n / m == n and (unit(Mass[A]) / m)[x] == -1",
    "p ** 0 == unit(Potential[A]) and m ** 3 == m * m * m and prod([m, n]) == m * n",
    "t * m + (1 - t) * n == n and p - p == null(Potential[A]) and sum([p, p]) / 2 == p",
    "unit(Potential[A]) != unit(Potential[B]) and scale(t * p) == null(p)",
    "positive(r) and not positive(p) and not positive(m)",
    "potential(A, [(x, 1), (x, 2)])[x] == 3 and set_potential(A, [(empty, 1)])[empty] == 1",
    "[1, 2, 2] == [2, 1] + [2] != [1, 1, 2] and [] == [y for y in A if False]",
    "(empty or S) == S and (x and S) == S and (empty and S) == empty and (x or S) == x",
    "t ** 0 == 1 and 2 ** -len(A) == 1/8 and abs(-2) == max(1, 2) == -min([-2, 5])",
    "not defined(1 / t) and not defined(t ** -1) and not defined(max([])) and not defined([1, 1 / t])",
    "not defined(dempster(n, set_potential(A, [(x, 1)])))",
    "t == 0 or 1 / t > 0",
    "implies(t > 0, 1 / t > 0) and (1 if t == 0 else 1 / t) == 1",
    "not all([1 / t > 0, False]) and any([1 / t > 0, True]) and not defined(all([1 / t > 0, True]))",
    "not all(1 / p[y] > 1 for y in A) and any(y for y in A if 1 / p[y] == 1)",
    "sum(a * b for a, b in [(1, 2), (3, 4)]) == 14 and len(selections([[1, 2], [3, 4, 5]])) == 6",
    "family([A, B]) == [bottom, A, B] and meet_in([A, B], A, B) == B and distributive([A, B])",
    "consonant(m) and bayesian(n) and nondogmatic(m) and not simple(m) and not conflict_free(m, n)",
    "dominates(m, n) and not dominates(n, m) and specializes(m, unit(m)) and not specializes(n, m)",
]


@pytest.mark.parametrize("condition", TRUE_CONDITIONS)
def test_each_builtin_has_its_documented_value(condition):
    assert run_claim(f"assert {condition}").status == "holds"
    assert run_claim(f"assert not ({condition})").status == "fails"


def test_steps_are_executed_in_order():
    assert run_claim("assert t > 0", "assume(t > 0)")[:2] == ("fails", 0)
    assert run_claim("assume(t > 0)", "u = 1 / t", "assert u < 0")[:2] == ("unmet", 0)
    assert run_claim("t = t + 1", "t, u = t * 2, t", "assert (t, u) == (2, 1)").status == "holds"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["assume(1 / t == 1 / t)", "assert False"], ("unmet", 0)),
        (["u = 1 / t", "assert False"], ("fails", 1)),
        (["u = 1 / t", "assert True"], ("holds", 2)),
        (["u = 1 / t", "v = u + 1", "assert v > 0"], ("undefined", 2)),
        (["u = 1 / t", "assume(u > 0)", "assert False"], ("unmet", 1)),
        (["u = 1 / t", "assert not defined(u) and u == 2 * u"], ("holds", 2)),
        (["assert 1 / t > 0", "assert False"], ("fails", 1)),
        (["assert 1 / t > 0", "assert 2 / t > 0"], ("undefined", 0)),
        (["assert 1 / t > 0", "assume(False)", "assert False"], ("undefined", 0)),
    ],
)
def test_an_undefined_term_excludes_an_instance_only_in_an_assumption(lines, expected):
    assert run_claim(*lines)[:2] == expected


@pytest.mark.parametrize(
    ("assertion", "expected"),
    [
        ("1 / t == 2 / t", "holds"),
        ("1 / t == 2 / t and 1 / t == 3 / t", "holds"),
        ("1 / t == sum(p[y] for y in A) / t == 3 / t", "holds"),
        ("1 / t == 2 / t and False", "fails"),
        ("implies(True, 1 / t == 2 / t)", "holds"),
        ("1 / t == 2 / t if True else False", "holds"),
        ("all(1 / t == p[y] / t for y in A)", "holds"),
        ("has_equal_inverses(t)", "holds"),
        ("has_equal_inverses(t) and not defined(has_equal_inverses(t))", "holds"),
        ("1 / t == 2 / t or True", "undefined"),
        ("any(1 / t == p[y] / t for y in A)", "undefined"),
        ("1 / t != 2 / t", "undefined"),
        ("1 / t <= 1 / t", "undefined"),
        ("True if 1 / t == 2 / t else True", "undefined"),
    ],
)
def test_an_equation_of_two_undefined_sides_is_true_only_in_an_asserted_position(assertion, expected):
    definitions = "def has_equal_inverses(a):\n    b = 2 * a\n    return 1 / a == 1 / b\n"
    assert run_claim(f"assert {assertion}", definitions=definitions).status == expected


def test_an_argument_is_evaluated_even_if_it_is_not_used():
    assert run_claim("assert f(1 / t)", definitions="def f(a):\n    return True\n").status == "undefined"


def test_an_equation_with_one_side_defined_is_flagged():
    assert run_claim("assert 1 / t == 1").one_sided
    assert run_claim("assert all(1 == 1 / p[y] or True for y in A) and 1 == 1 / t").one_sided is False
    assert run_claim("assert all(1 == p[y] / p[y] for y in A)").one_sided
    assert not run_claim("assert 1 / t == 2 / t").one_sided


@pytest.mark.parametrize("term", ["p[S]", "p[empty]", "transport(m, B)[x]", "total(potential(B, [(x, 1)]))"])
def test_an_event_of_the_wrong_frame_raises_a_frame_mismatch(term):
    with pytest.raises(FrameMismatchError) as raised:
        run_claim(f"assert defined({term})")
    assert raised.value.instance.world_count == 3


def test_a_users_algebra_replaces_the_operations():
    text = (
        "def plus(a, b):\n    return a + b\n"
        "Costs = semiring(plus=min, times=plus, zero=100, one=0)\n"
        "@claim\ndef c(A: Frame, v: Costs[A], x: Element[A]):\n"
        "    assert transport(v * v * unit(Costs[A]), bottom)[x] == 6\n"
    )
    (claim,) = read_claims(text)
    instance = instance_json.decode_instance(claim, {"A": [[0], [1]], "v": [[[0], "5"], [[1], "3"]], "x": [0]})
    assert replay_instance(claim, instance).status == "holds"


def test_evaluation_stops_at_size_limits_and_deadlines():
    with pytest.raises(SizeLimitExceeded):
        run_claim("t = t + 2", *["t = t * t"] * 60, "assert t > 0")
    assert run_claim("t = 1000 ** 9000", "assert t > 0").status == "holds"
    with pytest.raises(SizeLimitExceeded):
        run_claim("t = 1000 ** 9000", "u = t * unit(p)", "assert positive(u)")
    with pytest.raises(DeadlineExceeded):
        loops = " ".join(f"for S{i} in subsets(A)" for i in range(15))
        run_claim(f"assert all(t == 0 {loops})", deadline=monotonic() + 0.05)


@pytest.mark.parametrize(
    "term",
    [
        "[subsets(A) for S in subsets(A)]",
        "[(m * m, 1) for S in subsets(A) for T in subsets(A) if T <= S]",
        "selections([[S] for S in subsets(A)] + [subsets(A)])",
    ],
)
def test_the_items_inside_a_collection_count_towards_its_limit(monkeypatch, term):
    assert run_claim(f"assert len({term}) <= 27").status == "holds"
    monkeypatch.setattr(limits, "MAX_ITEMS", 40)
    with pytest.raises(SizeLimitExceeded):
        run_claim(f"assert len({term}) <= 27")


@pytest.mark.parametrize("term", ["n * n == n", "n / n == n", "not specializes(n, n)"])
def test_a_table_has_a_limit(monkeypatch, term):
    monkeypatch.setattr(limits, "MAX_ITEMS", 5)
    with pytest.raises(SizeLimitExceeded):
        run_claim("n = set_potential(A, [(~y, 1) for y in A])", f"assert {term}")


@pytest.mark.parametrize(
    "change",
    [
        {"A": [[0], [1, 2], [2]]},
        {"B": [[0, 1]]},
        {"B": [[0, 1, 2], []]},
        {"x": [0, 1]},
        {"p": [[[0], "-1"]]},
        {"p": [[[0, 1], "1"]]},
        {"p": [[[0], "1"], [[0], "2"]]},
        {"p": [[[0], 0.5]]},
        {"m": [[[0], "1/2"]]},
        {"m": [[[0], "1"], [[], "1/2"]]},
        {"m": [[[0], "2"], [[1], "-1"]]},
        {"m": [[[3], "1"]]},
        {"t": "3/2"},
        {"t": None},
    ],
    ids=str,
)
def test_a_witness_with_ill_typed_values_is_rejected(change):
    (claim,) = read_claims(CLAIM_HEADER + "    assert False")
    with pytest.raises(SeparoidError):
        replay_instance(claim, instance_json.decode_instance(claim, WITNESS | change))


def test_variables_must_be_independent():
    (claim,) = read_claims("@claim\ndef c(X: Variable, Y: Variable):\n    assert False")
    assert is_valid_instance(claim, Instance(4, {"X": (3, 12), "Y": (5, 10)}))
    assert not is_valid_instance(claim, Instance(3, {"X": (3, 4), "Y": (2, 5)}))


def test_a_subterm_is_evaluated_under_the_assignments_that_it_needs():
    (claim,) = read_claims(CLAIM_HEADER + "    u = 1 / t\n    C = A & B\n    assert len(C) == 2")
    frames = Instance(3, {"A": (1, 2, 4), "B": (3, 4)})
    assert Evaluator(claim).evaluate_term(claim.steps[-1].term, frames) is True


def enumerate_partitions(worlds):
    found = set()
    for labels in product(range(worlds), repeat=worlds):
        found.add(tuple(sorted({sum(1 << w for w in range(worlds) if labels[w] == label) for label in labels})))
    return sorted(found)


def test_meet_and_independence_agree_with_their_definitions():
    frames = enumerate_partitions(4)
    for a, b in product(frames, repeat=2):
        lower = [c for c in frames if all(any(x & y == x for y in c) for x in a + b)]
        assert partitions.meet(a, b) == max(lower, key=len)
        for given in frames:
            triples = product(a, b, given)
            assert partitions.independent([a, b], given) == all(x & y & z for x, y, z in triples if x & z and y & z)


def test_division_of_set_potentials_divides_all_commonalities():
    generator, frame = random.Random(2), (1, 2, 4, 8)
    for _ in range(100):
        m, n = (Table(SET, frame, {s: generator.randint(-1, 3) for s in generator.sample(range(16), 4)}) for _ in "mn")
        quotient = tables.decombine(m, n, EXACT_ARITHMETIC, lambda: None)
        for s in range(16):
            assert tables.q(quotient, s) == (tables.q(n, s) and Fraction(tables.q(m, s), tables.q(n, s)))


def test_factorizes_agrees_with_multiplying_out():
    frames = [(0x0F, 0xF0), (0x33, 0xCC), (0x55, 0xAA)]
    pairs, worlds = [partitions.join(*pair) for pair in combinations(frames, 2)], partitions.join_all(frames, 255)

    def factorizes(values, parts):
        return existence.factorizes(
            Table(SUM, worlds, dict(zip(worlds, values, strict=True))), parts, EXACT_ARITHMETIC, bool
        )

    generator = random.Random(3)
    for _ in range(50):
        f, g, h = (Table(SUM, frame, {x: generator.randint(0, 3) for x in frame}) for frame in pairs)
        values = list(map(tables.combine(tables.combine(f, g, bool), h, bool).values.get, worlds))
        assert factorizes(values, pairs)
        if all(values):
            assert not factorizes([2 * values[0], *values[1:]], pairs)
    assert not factorizes([0, 1, 1, 1, 1, 1, 1, 0], pairs)  # a limit of products, but not a product
    assert not factorizes([1] * 8, pairs[:1])


def test_specializes_agrees_with_moving_units_of_mass():
    def make_table(units):
        return Table(SET, (1, 2), {s: units.count(s) for s in set(units)})

    for ms, ns in product(product(range(4), repeat=2), repeat=2):
        moved = any(all(s & t == s for s, t in zip(order, ns, strict=True)) for order in (ms, ms[::-1]))
        assert existence.specializes(make_table(ms), make_table(ns), EXACT_ARITHMETIC, bool) == moved
