from collections import Counter

import pytest

from counterexamples.small_instances import run_small_instances
from exact.claims.reference import partitions
from exact.claims.reference.evaluator import is_valid_instance
from exact.claims.reference.instances import count_distinguished_worlds, get_nontrivial_frames
from tests.counterexamples.support import parse_claim


def get_instances(claim, status="holds"):
    return [instance for instance, outcome in run_small_instances(claim) if outcome.status == status]


@pytest.mark.parametrize(
    "parameters",
    [
        "t: Weight",
        "A: Frame, B: Frame[5], x: Element[A], p: Possibility[A | B]",
        "X: Variable, Y: Variable[3], A: Frame, m: SignedMass[X | Y]",
        'A: Frame["a", "b"], S: Subset[A], m: SetPotential[A]',
    ],
)
def test_the_instances_are_valid_and_seeded(parameters):
    claim = parse_claim(parameters, "assert True")
    instances = get_instances(claim)
    assert len(instances) > 10 and instances == get_instances(claim)
    assert all(
        is_valid_instance(claim, each) and count_distinguished_worlds(claim, each) == each.world_count
        for each in instances
    )


def test_incomparable_frames_meet_a_conditional_independence():
    claim = parse_claim("A: Frame, B: Frame, L: Frame", "assume(independent(A, B, given=L))", "assert A <= L or B <= L")
    assert any(get_nontrivial_frames(claim, each) == 0b111 for each in get_instances(claim, "fails"))


def test_every_subset_of_three_elements_is_run_up_to_symmetry():
    instances = get_instances(parse_claim("A: Frame, S: Subset[A]", "assert True"))
    assert {len(partitions.list_worlds(each.values["S"])) for each in instances if each.world_count == 3} == {
        0,
        1,
        2,
        3,
    }


@pytest.mark.parametrize("kind", ["Mass", "Distribution", "Possibility"])
def test_total_conflict_is_reached(kind):
    parameters = f"X: Variable[2], Y: Variable[2], v: {kind}[X | Y], w: {kind}[X | Y]"
    assert get_instances(parse_claim(parameters, "assert defined(dempster(v, w))"), "fails")


def test_the_work_is_limited_for_a_costly_claim():
    loops = " ".join(f"for {name} in subsets(A)" for name in "STUVW")
    outcomes = Counter(each.world_count for each in get_instances(parse_claim("A: Frame", f"assert all(True {loops})")))
    assert outcomes and max(outcomes) <= 2
