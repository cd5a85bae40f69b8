"""Finding rational points that satisfy a path condition, or showing with z3 that it is infeasible."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import islice
from random import Random

from counterexamples.results import InstanceRecorder
from counterexamples.symbolic.budgets import MAX_STEP_WORK, create_budget
from counterexamples.symbolic.elimination import iter_branches
from counterexamples.symbolic.path_conditions import Infeasible, PathCondition, constrain_sign
from counterexamples.symbolic.points import Point, find_point
from counterexamples.symbolic.rational_functions import to_fmpq
from counterexamples.symbolic.signs import ZERO
from counterexamples.symbolic.symbolic_assignments import SymbolicAssignment
from exact.budget import WorkLimitExceeded
from exact.claims.reference.instances import compute_complexity_key
lazy from counterexamples.symbolic.smt import FeasibilitySolver

SPARSE_ATTEMPT_COUNT = 4
MAX_ELIMINATED_UNKNOWNS = 16  # up to this count, solving linear equations is faster than starting z3


class Satisfiable(Exception):
    """A path condition is satisfiable, but gave no counterexample."""


class ModelFinder:
    """Finds points of path conditions, and runs their instances on `recorder`. It calls z3 only with `use_solver`."""

    def __init__(self, recorder: InstanceRecorder, random: Random, *, use_solver: bool) -> None:
        self.recorder, self.random, self.use_solver = recorder, random, use_solver

    @cached_property
    def solver(self) -> FeasibilitySolver:
        return FeasibilitySolver()

    def iter_branches(
        self, condition: PathCondition, *, zero_first_probability: float | None = None
    ) -> Iterable[PathCondition]:
        """Return the branches of `condition` to search.

        With `zero_first_probability`, the case splits are randomized.
        """
        if self.use_solver and condition.ring.unknown_count > MAX_ELIMINATED_UNKNOWNS and condition.is_linear():
            return [condition]
        if zero_first_probability is None:
            return iter_branches(condition)
        return iter_branches(condition, self.random, zero_first_probability=zero_first_probability)

    def run_points(
        self, symbolic_assignment: SymbolicAssignment, branch: PathCondition, *, max_count: int, max_moves: int
    ) -> bool:
        """Run up to `max_count` points of `branch`, simplest first, and return whether any was found.

        The first attempt that finds no point within `max_moves` ends the search.
        """
        points: list[Point] = []
        with suppress(WorkLimitExceeded):
            while len(points) < max_count and (point := self._find_point(branch, max_moves)) is not None:
                points.append(point)
        self._run_instances(symbolic_assignment, points)
        return bool(points)

    def _find_point(self, branch: PathCondition, max_moves: int) -> Point | None:
        if not branch.list_equations() and all(choice.signs != ZERO for choice in branch.disjunctions):
            return find_point(branch, self.random, max_moves=max_moves)
        if branch.is_linear():
            return None  # its equations were left to z3
        attempts = (self._find_sparse_point(branch, max_moves) for _ in range(SPARSE_ATTEMPT_COUNT))
        return find_point(branch, self.random, max_moves=max_moves) or next(filter(None, attempts), None)

    def _find_sparse_point(self, condition: PathCondition, max_moves: int) -> Point | None:
        """Set random unknowns to 0, which often makes an equation linear in another, and search for a point."""
        unknowns = condition.ring.unknowns
        for unknown in self.random.sample(unknowns, self.random.randint(1, len(unknowns))):
            with suppress(Infeasible):
                condition = condition.with_constraints(
                    constrain_sign(condition.apply_substitutions(unknown.to_product()), ZERO)
                )
        points = (
            find_point(branch, self.random, max_moves=max_moves) for branch in islice(iter_branches(condition), 2)
        )
        return next(filter(None, points), None)

    def _run_instances(self, symbolic_assignment: SymbolicAssignment, points: list[Point]) -> None:
        instances = filter(None, map(symbolic_assignment.build_instance, dict.fromkeys(map(tuple, points))))
        for instance in sorted(
            instances, key=lambda instance: compute_complexity_key(symbolic_assignment.space.claim, instance)
        ):
            self.recorder.run_instance(instance)

    def is_infeasible(self, symbolic_assignment: SymbolicAssignment, branch: PathCondition, status: str | None) -> bool:
        """Return True if z3 shows `branch` infeasible, and False if it cannot tell or is not used.

        If z3 finds a model, `status` is recorded as satisfiable, a rational point near the model is run, and
        `Satisfiable` is raised. `status` is that of the claim on all of `branch`, or None if that is not known.
        """
        if not self.use_solver:
            return False
        with suppress(Infeasible):
            for sub_branch in (
                [branch] if branch.is_linear() else iter_branches(symbolic_assignment.constrain_totals(branch))
            ):
                answer = self.solver.check_feasibility(sub_branch, sub_branch.ring.budget)
                if answer.status == "unknown":
                    return False
                if answer.point is not None:
                    self.recorder.satisfiable_statuses.update([status] if status else [])
                    point = self._find_rational_point(sub_branch, answer.point, answer.rounded_indices)
                    self._run_instances(symbolic_assignment, [] if point is None else [point])
                    raise Satisfiable
        return True

    def _find_rational_point(
        self, condition: PathCondition, approximate_point: Point, rounded_indices: tuple[int, ...]
    ) -> Point | None:
        """Return a rational point of `condition`, or None.

        `approximate_point` is z3's model, rounded at `rounded_indices`. The search starts there and at random points.
        Then it fixes one irrational coordinate at a fraction and calls z3 again.
        """
        ring = condition.ring
        if not rounded_indices:
            with ring.use_budget(create_budget(MAX_STEP_WORK, ring.budget.deadline)):
                return find_point(condition, self.random, max_moves=0, start=approximate_point)
        with suppress(WorkLimitExceeded):
            for start in (
                approximate_point,
                [value.limit_denominator(100) for value in approximate_point],
                *[None] * 6,
            ):
                if point := find_point(condition, self.random, max_moves=12, start=start) or self._find_point(
                    condition, 12
                ):
                    return point
            for index in rounded_indices:
                with suppress(Infeasible):
                    value = ring.one * to_fmpq(approximate_point[index].limit_denominator(1000))
                    sub_branch = condition.with_solution(index, value, ring.one)
                    answer = self.solver.check_feasibility(sub_branch, ring.budget)
                    if answer.point is not None:
                        return self._find_rational_point(sub_branch, answer.point, answer.rounded_indices)
        return None
