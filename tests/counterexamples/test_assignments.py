"""The symmetry reductions, compared with brute force over all permutations of the worlds."""

from itertools import islice, permutations, product
from random import Random

import pytest

from counterexamples.assignments import AssignmentSpace
from counterexamples.sampling.sampler import AssignmentSampler
from counterexamples.sampling.small_values import iter_small_assignments
from exact.claims.reference import partitions
from exact.claims.reference.evaluator import Evaluator, is_valid_instance
from exact.claims.reference.instances import Instance
from exact.claims.terms import PARAMETER_KINDS, VALUATIONS
from tests.counterexamples.support import build_product_configuration, parse_claim

CONFIGURATIONS = [
    build_product_configuration(A=2, B=2),
    build_product_configuration(A=4, B=1),
    Instance(4, {"A": (1, 2, 12), "B": (3, 4, 8)}),
]


def build_space(parameters, frames):
    return AssignmentSpace(Evaluator(parse_claim(f"A: Frame, B: Frame, {parameters}", "assert A == A")), frames)


def iter_automorphisms(frames):
    for order in permutations(range(frames.world_count)):
        images = {
            event: sum(1 << order[w] for w in partitions.list_worlds(event)) for event in range(1 << frames.world_count)
        }
        if all({images[x] for x in frame} == set(frame) for frame in frames.values.values()):
            yield images


@pytest.mark.parametrize("frames", CONFIGURATIONS)
def test_each_event_assignment_is_a_permutation_of_an_enumerated_one(frames):
    space = build_space("S: Subset[A | B], x: Element[A], T: Subset[B]", frames)
    A, B = frames.values.values()
    expected = set(product(range(16), A, partitions.subsets(B)))
    listed = [tuple(events.values()) for events, _ in space.iter_event_assignments()]
    assert {
        tuple(map(permutation.get, events)) for events in listed for permutation in iter_automorphisms(frames)
    } == expected
    assert len(listed) < len(expected)


@pytest.mark.parametrize("frames", CONFIGURATIONS)
def test_each_low_weight_table_is_a_permutation_of_a_small_assignment(frames):
    space = build_space("p: Potential[A | B]", frames)
    low_weight_tables = [
        assignment["p"]
        for assignment in islice(iter_small_assignments(space), 100)
        if sum(assignment["p"].values()) <= 3
    ]
    reached = {
        tuple(p.get(permutation[1 << w], 0) for w in range(4))
        for p in low_weight_tables
        for permutation in iter_automorphisms(frames)
    }
    assert reached == {table for table in product(range(4), repeat=4) if sum(table) <= 3}
    assert len(low_weight_tables) < len(reached)


@pytest.mark.parametrize(
    "name", [name for name, kind in PARAMETER_KINDS.items() if kind.sort in VALUATIONS and name.isidentifier()]
)
def test_every_assignment_is_well_typed(name):
    space = build_space(
        f"u: {name}[A], v: {name}[A | B], t: Weight, S: Subset[B], x: Element[A]", build_product_configuration(A=2, B=3)
    )
    sampler = AssignmentSampler(space, Random(0), is_dense=True)
    assignments = list(islice(iter_small_assignments(space), 20))
    for _ in range(60):
        assignments += [
            assignment := sampler.draw_assignment(),
            sampler.mutate_assignment(sampler.mutate_assignment(assignment)),
        ]
    instances = list(filter(None, map(space.build_instance, assignments)))
    assert len(instances) > 80
    assert all(is_valid_instance(space.claim, instance) for instance in instances)
