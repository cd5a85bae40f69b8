"""The decision procedure for one configuration: every path on which the claim fails must be shown infeasible.

Unless the claim is `where_defined`, so must every path with an undefined assertion, until one of them gives an
instance.
"""

from contextlib import suppress
from itertools import islice

from counterexamples.assignments import Assignment, AssignmentSpace
from counterexamples.results import classify_outcome
from counterexamples.symbolic.budgets import create_budget
from counterexamples.symbolic.execution import SymbolicExecutor
from counterexamples.symbolic.model_finder import ModelFinder, Satisfiable
from counterexamples.symbolic.path_conditions import PathCondition
from counterexamples.symbolic.symbolic_assignments import SymbolicAssignment
from exact.budget import Budget, WorkLimitExceeded

MAX_UNKNOWNS = 600
EXAMPLE_WORK = 100_000
MAX_EXAMPLE_BRANCHES = 4  # of one path, that are searched for an example
MAX_FAILING_POINTS = 12  # of one failing branch, of which the simplest is kept


def decide_configuration(
    space: AssignmentSpace, executor: SymbolicExecutor, model_finder: ModelFinder, budget: Budget, *, is_original: bool
) -> bool:
    """Return whether `executor` shows that the claim holds for all values in `space`.

    `is_original` tells that it runs the claim without rewriting. Raises `Satisfiable` for a feasible failing path that
    gives no counterexample.
    """
    parameters = space.numeric_parameters
    if sum(map(space.count_entries, parameters)) > MAX_UNKNOWNS:
        return False
    unknown_groups = [[(parameter.name, key)] for parameter in parameters for key in space.list_entry_keys(parameter)]
    assignment: Assignment = {parameter.name: {} for parameter in parameters}
    symbolic_assignment = SymbolicAssignment(space, assignment, unknown_groups, executor, budget)
    return _rule_out_failures(symbolic_assignment, model_finder, is_original=is_original)


def _rule_out_failures(
    symbolic_assignment: SymbolicAssignment, model_finder: ModelFinder, *, is_original: bool
) -> bool:
    """Return whether every failing path is infeasible. Also record an example of each other outcome.

    A decision ends the search on the configuration. So without z3 none is made if the assumptions may be satisfiable
    but no example was found.
    """
    budget = symbolic_assignment.ring.budget
    recorder = model_finder.recorder
    examples = recorder.simplest_instances
    may_hold = may_be_undefined = False
    example_budget = create_budget(EXAMPLE_WORK + budget.remaining_work // 5, budget.deadline)
    undefined_budget = create_budget(budget.remaining_work // 5, budget.deadline)
    for events, _ in symbolic_assignment.space.iter_event_assignments():
        symbolic_assignment.assignment.update(events)
        for condition, outcome in symbolic_assignment.iter_paths():
            if outcome is None or outcome.status == "fails":
                status = "fails" if (symbolic_assignment.executor.is_exact if outcome else is_original) else None
                if not all(
                    _is_branch_infeasible(symbolic_assignment, branch, model_finder, status)
                    for branch in model_finder.iter_branches(condition)
                ):
                    return False
            elif outcome.status == "undefined" and recorder.is_definedness_open:
                may_be_undefined |= not _is_undefined_path_infeasible(symbolic_assignment, condition, model_finder)
            elif outcome.status == "holds" and "holds" not in examples:
                may_hold |= _record_example(symbolic_assignment, condition, model_finder, example_budget)
            elif (
                outcome.status == "undefined"
                and recorder.evaluator.claim.where_defined
                and classify_outcome(outcome) not in examples
            ):
                _record_example(symbolic_assignment, condition, model_finder, undefined_budget)
    if may_be_undefined and recorder.is_definedness_open:
        return False
    return model_finder.use_solver or "holds" in examples or not may_hold


def _is_undefined_path_infeasible(
    symbolic_assignment: SymbolicAssignment, condition: PathCondition, model_finder: ModelFinder
) -> bool:
    """Whether `condition`, under which an assertion is undefined, is shown infeasible. A rational point is run."""
    status = "undefined" if symbolic_assignment.executor.is_exact else None
    try:
        return all(
            _is_branch_infeasible(symbolic_assignment, branch, model_finder, status, point_count=1)
            for branch in model_finder.iter_branches(condition)
        )
    except Satisfiable:
        if model_finder.recorder.is_definedness_open and not symbolic_assignment.executor.is_exact:
            raise
        return False


def _is_branch_infeasible(
    symbolic_assignment: SymbolicAssignment,
    branch: PathCondition,
    model_finder: ModelFinder,
    status: str | None,
    *,
    point_count: int = MAX_FAILING_POINTS,
) -> bool:
    """Whether `branch` is shown infeasible.

    If it has points, up to `point_count` are run and `Satisfiable` is raised.
    """
    if model_finder.run_points(
        symbolic_assignment,
        branch,
        max_count=point_count,
        max_moves=4 + min(len(symbolic_assignment.unknown_groups), 24) // 2,
    ):
        raise Satisfiable
    return model_finder.is_infeasible(symbolic_assignment, branch, status)


def _record_example(
    symbolic_assignment: SymbolicAssignment, condition: PathCondition, model_finder: ModelFinder, budget: Budget
) -> bool:
    """Run a point of `condition`, if half of `budget` finds one. Return False only if it is shown infeasible."""
    with (
        suppress(WorkLimitExceeded, Satisfiable),
        condition.ring.use_budget(budget.create_child(budget.remaining_work // 2)),
    ):
        branches = islice(model_finder.iter_branches(condition), MAX_EXAMPLE_BRANCHES)
        infeasible = [
            _is_branch_infeasible(symbolic_assignment, branch, model_finder, None, point_count=1) for branch in branches
        ]
        return len(infeasible) == MAX_EXAMPLE_BRANCHES or not all(infeasible)
    return True
