import random
from fractions import Fraction
from itertools import combinations, product

import pytest

from exact.belief.potentials import Mass, SetPotential, SignedMass
from exact.errors import LimitError, SeparoidError
from exact.factorization.levels import compute_levels
from exact.factorization.shenoy import dependence, f_measure
from exact.formats.csv.masses import read_masses
from exact.frames.frame import Frame
from exact.information import conditionally_independent

FRAME = Frame.product(X=[0, 1], Y=[0, 1], Z=[0, 1])


def has_product_commonalities(mass):
    """Q(C) = Q1(C↓XZ) · Q2(C↓YZ) for some functions Q1 and Q2, by listing all subsets."""
    tables = {}
    for mask in range(1, 256):
        subset = FRAME.get_labels(mask)
        left, right = frozenset((x, z) for x, _, z in subset), frozenset((y, z) for _, y, z in subset)
        q = sum(value for focal, value in mass.masks().items() if focal & mask == mask)
        if tables.setdefault(frozenset(z for *_, z in subset), {}).setdefault((left, right), q) != q:
            return False
    return all(
        table[s, t] * table[s2, t2] == table[s, t2] * table[s2, t]
        for table in tables.values()
        for (s, t), (s2, t2) in combinations(table, 2)
    )


def test_independence_is_factorization_of_the_commonalities():
    rng = random.Random(0)

    def draw_signed_mass(frame):
        values = map(Fraction, rng.choice([("1/2", "1/3", "1/6"), (-1, 3, -1), (1, 1, -1)]))
        return SignedMass.from_masks(frame, dict(zip(rng.sample(range(1, 16), 3), values, strict=True)))

    outcomes = []
    for _ in range(60):
        mass = (draw_signed_mass(FRAME.on("X", "Z")) * draw_signed_mass(FRAME.on("Y", "Z"))).transport(FRAME)
        if rng.random() < 0.6:
            extra = rng.choice([rng.randrange(1, 256), *mass.masks()])
            mass += SetPotential.from_masks(FRAME, {extra: Fraction(1)})
        outcomes.append(conditionally_independent(mass, "X", "Y", given="Z"))
        assert outcomes[-1] == has_product_commonalities(mass)
        assert outcomes[-1] or dependence(mass, "X", "Y", given="Z").refutes(mass, ("X", "Z"), ("Y", "Z"))
    assert 15 < sum(outcomes) < 50


def test_a_level_that_is_only_an_intersection_counts():
    frame = Frame.product(X=["p", "q"], Y=["r", "s"], Z=["a", "b", "c"])
    mass = Mass(frame, {tuple(product("p", "r", "ab")): "1/2", tuple(product("q", "s", "bc")): "1/2"})
    assert {z for event in dependence(mass, "X", "Y", given="Z").sets for *_, z in event.labels} == {"b"}


def test_other_variables_are_marginalized():
    parity = Mass(FRAME, {((x, y, x ^ y),): "1/4" for x in (0, 1) for y in (0, 1)})
    assert conditionally_independent(parity, "X", "Y")
    assert not conditionally_independent(parity, "X", "Y", given="Z")
    assert not conditionally_independent(parity, ("X", "Z"), "Y")
    with pytest.raises(SeparoidError, match="overlap"):
        conditionally_independent(parity, ("X", "Z"), ("Y", "Z"))


def test_f_measure_of_the_example(shared):
    [mass] = read_masses(shared / "data" / "factorization_example.csv").sources.values()
    assert f_measure(mass, list(product("p", "r", "ab")), given="Z") == Fraction("0.16")
    assert f_measure(mass, [("p", "r", "b")], given="Z") == Fraction("0.175")
    assert f_measure(mass, [("p", "s", "b")], given="Z") == 0
    assert f_measure(mass.transport(mass.domain.on("Z")), ["a"], given="Z") == Fraction("0.35")
    with pytest.raises(SeparoidError, match="empty"):
        f_measure(mass, [], given="Z")


def test_levels_are_all_intersections_up_to_a_limit():
    assert compute_levels([0b0111, 0b1110, 0b1011]) == [0b0010, 0b0011, 0b0110, 0b1010, 0b0111, 0b1011, 0b1110]
    with pytest.raises(LimitError, match="2,000"):
        compute_levels((2**40 - 1) ^ 1 << i for i in range(40))
