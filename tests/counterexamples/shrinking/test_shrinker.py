from fractions import Fraction
from time import monotonic

import pytest

from counterexamples.portfolio import ValueSearch
from counterexamples.shrinking.shrinker import shrink_instance
from exact.claims.reference.evaluator import replay_instance
from exact.claims.reference.instances import Instance, compute_complexity_key
from exact.claims.reference.tables import Table
from exact.claims.terms import SET, SUM
from tests.counterexamples.support import INDEPENDENCE_DEFINITION, build_product_configuration, parse_claim


def find_and_shrink(claim, frames, *, effort=2, seed=0):
    search = ValueSearch(claim, seed=seed)
    result = shrink_instance(claim, search.find_counterexample(frames, effort=effort).counterexample)
    assert replay_instance(claim, result).status == "fails"
    return result


def list_entries(instance, name):
    """Return the size of each event with a non-zero value in the parameter `name`, and that value."""
    return sorted((event.bit_count(), str(a)) for event, a in instance.values[name].values.items() if a)


@pytest.mark.parametrize("seed", range(3))
def test_b5_shrinks_to_three_worlds_and_two_ones(seed):
    claim = parse_claim(
        "A: Frame, B: Frame, p: Potential[A], r: Potential[B]", "assert transport(p * r, A) == p * transport(r, A & B)"
    )
    frames = Instance(7, {"A": (3, 12, 48, 64), "B": (1, 6, 24, 96)})
    assert compute_complexity_key(claim, find_and_shrink(claim, frames, seed=seed)) == (3, 2, 4)


@pytest.mark.parametrize("seed", range(3))
def test_idempotence_of_dempster_fails_on_two_halves(seed):
    result = find_and_shrink(
        parse_claim("A: Frame, m: Mass[A]", "assert dempster(m, m) == m"),
        build_product_configuration(A=6),
        effort=0,
        seed=seed,
    )
    assert (result.world_count, list_entries(result, "m")) == (2, [(1, "1/2"), (2, "1/2")])


def test_variables_stay_independent_and_the_example_is_the_exclusive_or():
    claim = parse_claim(
        "A: Variable, B: Variable, C: Variable, p: Distribution[A | B | C]",
        "assume(ci(p, A, B, bottom) and ci(p, A, C, bottom))",
        "assert ci(p, A, B | C, bottom)",
        definitions=INDEPENDENCE_DEFINITION,
    )
    result = find_and_shrink(claim, build_product_configuration(A=2, B=3, C=2), effort=3)
    assert (result.world_count, list_entries(result, "p")) == (8, [(1, "1/4")] * 4)


def test_a_threshold_violation_shrinks_to_the_smallest_size_that_has_one():
    """The conflict of a mass with itself is at most 1 - 1/n, at the uniform Bayesian mass."""
    result = find_and_shrink(
        parse_claim("A: Frame, m: Mass[A]", "assert (m * m)[empty] <= 0.79"), build_product_configuration(A=9)
    )
    assert (result.world_count, list_entries(result, "m")) == (5, [(1, "1/5")] * 5)


def test_a_required_value_is_kept_and_the_other_entries_are_simplified():
    claim = parse_claim("A: Frame, m: Mass[A], n: Mass[A]", "assert (m * n)[empty] != 1234 / 5677")
    result = find_and_shrink(claim, build_product_configuration(A=4))
    assert sorted(a for name in "mn" for _, a in list_entries(result, name)) == ["1", "1234/5677", "4443/5677"]


def test_numbers_and_weights_get_smaller():
    claim = parse_claim("A: Frame, p: Potential[A], t: Weight", "assume(0 < t < 1)", "assert total(p) < 7")
    start = Instance(2, {"A": (1, 2), "p": Table(SUM, (1, 2), {1: Fraction(811, 7), 2: 90}), "t": Fraction(71, 113)})
    assert shrink_instance(claim, start) == Instance(1, {"A": (1,), "p": Table(SUM, (1,), {1: 7}), "t": Fraction(1, 2)})


def test_a_custom_predicate_is_preserved_and_the_deadline_stops_shrinking():
    claim = parse_claim("A: Frame, m: Mass[A], n: Mass[A]", "assert total(dempster(m, n)) == 1")
    A = (1, 2, 4, 8)
    masses = {"m": Table(SET, A, {1: Fraction(1, 3), 3: Fraction(2, 3)}), "n": Table(SET, A, {12: 1})}
    start = Instance(4, {"A": A, **masses})

    def is_undefined(instance):
        return replay_instance(claim, instance).status == "undefined"

    assert compute_complexity_key(claim, shrink_instance(claim, start, predicate=is_undefined)) == (2, 2, 4)
    assert shrink_instance(claim, start, predicate=is_undefined, deadline=monotonic() - 1) == start
