"""The paths of a random claim and their branches, compared point by point with the reference evaluator."""

from contextlib import suppress
from random import Random

import flint
import pytest

from counterexamples.assignments import AssignmentSpace
from counterexamples.symbolic.budgets import create_budget
from counterexamples.symbolic.elimination import iter_branches
from counterexamples.symbolic.execution import SymbolicExecutor
from counterexamples.symbolic.points import find_point
from counterexamples.symbolic.signs import NEGATIVE, POSITIVE, ZERO
from counterexamples.symbolic.symbolic_assignments import SymbolicAssignment
from exact.budget import WorkLimitExceeded
from exact.claims.reference.evaluator import Evaluator, is_valid_instance
from tests.counterexamples.support import build_product_configuration, draw_claim


def contains_point(condition, point):
    values = [*map(flint.fmpq, point), *[flint.fmpq(0)] * (len(condition.ring.symbols) - len(point))]

    def compute_sign(value):
        number = {NEGATIVE: -1, ZERO: 0, POSITIVE: 1}[value.sign]
        for atom, odd in value.factors:
            number *= atom.polynomial(*values) ** (1 if odd else 2)
        return POSITIVE if number > 0 else NEGATIVE if number < 0 else ZERO

    def is_consistent(substitution):
        solved = list(values)
        with suppress(ZeroDivisionError):
            substitution.back_substitute(solved)
        return solved == values

    constraint_results = (
        any(compute_sign(value) & signs for value in products) for products, signs in condition.list_constraints()
    )
    return all(constraint_results) and all(map(is_consistent, condition.substitutions))


def execute_random_claim(seed):
    random = Random(seed)
    claim = draw_claim(random)
    evaluator = Evaluator(claim)
    space = AssignmentSpace(evaluator, build_product_configuration(A=2))
    unknown_groups = [
        [(parameter.name, entry)]
        for parameter in space.numeric_parameters
        for entry in space.list_entry_keys(parameter)
    ]
    symbolic_assignment = SymbolicAssignment(
        space,
        {"u": {}, "v": {}, "t": {}, "S": random.randrange(4)},
        unknown_groups,
        SymbolicExecutor(claim),
        create_budget(150_000),
    )
    return random, evaluator, symbolic_assignment, list(symbolic_assignment.iter_paths())


@pytest.mark.parametrize("batch", range(2))
def test_every_point_lies_on_one_path_with_its_outcome_and_in_one_of_its_branches(batch):
    checked_count = 0
    for seed in range(20 * batch, 20 * batch + 20):
        with suppress(WorkLimitExceeded):
            random, evaluator, symbolic_assignment, paths = execute_random_claim(seed)
            branches_by_path = [list(iter_branches(path.condition)) for path in paths]
            signed = {p.name for p in symbolic_assignment.space.numeric_parameters if p.kind.is_signed}
            for _ in range(25):
                point = [
                    random.choice((0, 0, 1, 1, 2, -1 if name in signed else 3))
                    for [(name, _)] in symbolic_assignment.unknown_groups
                ]
                totals = [
                    sum(
                        a
                        for a, entry in zip(point, symbolic_assignment.unknown_groups, strict=True)
                        if entry[0][0] == n
                    )
                    for n in signed
                ]
                if (instance := symbolic_assignment.build_instance(point)) and all(total > 0 for total in totals):
                    [index] = [i for i, path in enumerate(paths) if contains_point(path.condition, point)]
                    assert paths[index].outcome == evaluator.run_claim(instance), evaluator.claim.text
                    assert any(contains_point(branch, point) for branch in branches_by_path[index]), (
                        evaluator.claim.text
                    )
                    checked_count += 1
    assert checked_count > 150


def test_the_points_found_on_a_path_have_its_outcome():
    checked_count = 0
    for seed in range(1000, 1020):
        with suppress(WorkLimitExceeded):
            random, evaluator, symbolic_assignment, paths = execute_random_claim(seed)
            for condition, outcome in paths:
                for branch in iter_branches(condition):
                    if (point := find_point(branch, random, max_moves=6)) is not None:
                        instance = symbolic_assignment.build_instance(point)
                        assert is_valid_instance(evaluator.claim, instance)
                        assert evaluator.run_claim(instance) == outcome, evaluator.claim.text
                        checked_count += 1
    assert checked_count > 20
