"""Shrinking by solving, for an instance whose equations rule out every change of a single entry."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from random import Random

from counterexamples.assignments import Assignment, AssignmentSpace
from counterexamples.symbolic.budgets import create_budget
from counterexamples.symbolic.elimination import iter_branches
from counterexamples.symbolic.execution import SymbolicExecutor
from counterexamples.symbolic.path_conditions import Infeasible, PathCondition, constrain_sign
from counterexamples.symbolic.points import Point, find_point
from counterexamples.symbolic.rewriting import reduce_branching
from counterexamples.symbolic.signs import ZERO
from counterexamples.symbolic.symbolic_assignments import SymbolicAssignment
from exact.budget import WorkLimitExceeded
from exact.claims.reference.instances import Instance

MAX_UNKNOWNS = 64
MAX_WORK = 200_000
ATTEMPTS_PER_PATH = 6
POINTS_PER_ATTEMPT = 40


def iter_sparse_solutions(
    space: AssignmentSpace, assignment: Assignment, status: str, deadline: float | None
) -> Iterator[Instance | None]:
    """Yield instances with the events of `assignment`, many zeros and small numbers, that probably have `status`."""
    unknown_groups = [[(p.name, key)] for p in space.numeric_parameters for key, a in assignment[p.name].items() if a]
    executor, random = SymbolicExecutor(reduce_branching(space.claim)), Random(0)
    with suppress(WorkLimitExceeded):
        symbolic_assignment = SymbolicAssignment(
            space, assignment, unknown_groups[:MAX_UNKNOWNS], executor, create_budget(MAX_WORK, deadline)
        )
        for path in symbolic_assignment.iter_paths():
            for _ in range(ATTEMPTS_PER_PATH if path.outcome and path.outcome.status == status else 0):
                yield from map(
                    symbolic_assignment.build_instance,
                    dict.fromkeys(map(tuple, _find_sparse_points(path.condition, random))),
                )


def _find_sparse_points(condition: PathCondition, random: Random) -> list[Point]:
    """Greedily set unknowns to 0 while `condition` still has a point, then return many points of what remains."""
    solution = _find_branch_with_point(condition, random)
    for unknown in random.sample(condition.ring.unknowns, condition.ring.unknown_count) if solution else ():
        with suppress(Infeasible):
            stronger_condition = condition.with_constraints(
                constrain_sign(condition.apply_substitutions(unknown.to_product()), ZERO)
            )
            if sparser_solution := _find_branch_with_point(stronger_condition, random):
                condition, solution = stronger_condition, sparser_solution
    if not solution:
        return []
    branch, first_point = solution
    points = [first_point]
    with suppress(WorkLimitExceeded):
        for attempt in range(POINTS_PER_ATTEMPT):
            points += filter(None, [find_point(branch, random, max_moves=4, max_initial_value=2 + attempt % 3)])
    return points


def _find_branch_with_point(condition: PathCondition, random: Random) -> tuple[PathCondition, Point] | None:
    for branch in islice(iter_branches(condition, random), 3):
        if point := find_point(branch, random, max_moves=4 + condition.ring.unknown_count // 2):
            return branch, point
    return None
