"""Concolic search: make some entries of a concrete assignment unknown, and solve for a failure of the claim."""

from collections import defaultdict
from contextlib import suppress
from functools import partial
from itertools import islice

from counterexamples.assignments import Assignment
from counterexamples.sampling.sampler import AssignmentSampler
from counterexamples.symbolic.execution import SymbolicExecutor
from counterexamples.symbolic.model_finder import ModelFinder, Satisfiable
from counterexamples.symbolic.path_conditions import PathCondition
from counterexamples.symbolic.polynomials import PolynomialRing
from counterexamples.symbolic.rational_functions import to_rational_function
from counterexamples.symbolic.symbolic_assignments import EntryId, SymbolicAssignment
from exact.budget import Budget, WorkLimitExceeded
from exact.claims.reference.instances import Instance
from exact.claims.terms import SET

MAX_UNKNOWNS = 260
MAX_BRANCHES_PER_PATH = 8
ATTEMPT_SETUP_WORK = 400
MIN_ATTEMPT_WORK = 4000
TRIAL_EVALUATION_COUNT = 4


def run_concolic_search(
    sampler: AssignmentSampler,
    executors: list[SymbolicExecutor],
    model_finder: ModelFinder,
    assignments: list[Assignment],
    budget: Budget,
) -> None:
    """Solve for a failure of each of `executors` in turn, until `budget` is exhausted.

    An attempt starts from one of `assignments` or from a new draw. The first attempt on each executor makes all entries
    unknown, and later attempts a random subset.
    """
    random, total_work = sampler.random, budget.remaining_work
    for attempt in range(total_work // ATTEMPT_SETUP_WORK):
        budget.charge_work(ATTEMPT_SETUP_WORK)
        assignment = random.choice(assignments) if assignments and random.random() < 0.5 else sampler.draw_assignment()
        is_first_round = attempt < len(executors)
        if is_first_round:
            unknown_groups = [[entry_id] for entry_id in _list_all_entries(sampler, assignment)]
            attempt_work = total_work // 4
        else:
            entry_ids = _draw_entry_subset(sampler, assignment)
            is_tied = random.random() < 0.25
            unknown_groups = _group_equal_entries(entry_ids, assignment) if is_tied else [[each] for each in entry_ids]
            attempt_work = max(total_work // random.choice((5, 20, 60)), MIN_ATTEMPT_WORK)
        executor, attempt_budget = executors[attempt % len(executors)], budget.create_child(attempt_work)
        with suppress(WorkLimitExceeded):
            symbolic_assignment = SymbolicAssignment(
                sampler.space, assignment, unknown_groups[:MAX_UNKNOWNS], executor, attempt_budget
            )
            _solve_failing_paths(symbolic_assignment, model_finder)


def estimate_evaluation_work(sampler: AssignmentSampler, executor: SymbolicExecutor, budget: Budget) -> int:
    """Return the mean work of a concrete evaluation, measured by running `executor` on a few constant assignments."""

    def build_instance(assignment: Assignment, _: PathCondition) -> Instance | None:
        return sampler.space.build_instance(assignment, executor)

    ring, initial_work = PolynomialRing(0, 1, budget), budget.remaining_work
    with suppress(WorkLimitExceeded):
        for _ in range(TRIAL_EVALUATION_COUNT):
            assignment = sampler.draw_assignment()
            for name in (parameter.name for parameter in sampler.space.numeric_parameters):
                assignment[name] = {key: to_rational_function(ring, a) for key, a in assignment[name].items()}
            list(executor.iter_paths(ring, [], partial(build_instance, assignment)))
    return (initial_work - budget.remaining_work) // TRIAL_EVALUATION_COUNT


def _group_equal_entries(entry_ids: list[EntryId], assignment: Assignment) -> list[list[EntryId]]:
    """Group the `entry_ids` of each parameter by their value in `assignment`, which preserves its symmetries."""
    groups = defaultdict(list)
    for name, key in entry_ids:
        groups[name, assignment[name].get(key, 0)].append((name, key))
    return list(groups.values())


def _list_all_entries(sampler: AssignmentSampler, assignment: Assignment) -> list[EntryId]:
    """List every entry; for a set potential with more than 64 entries, only those in `assignment`."""
    space = sampler.space
    return [
        (p.name, key)
        for p in space.numeric_parameters
        for key in (
            assignment[p.name] if p.kind.sort == SET and space.count_entries(p) > 64 else space.list_entry_keys(p)
        )
    ]


def _draw_entry_subset(sampler: AssignmentSampler, assignment: Assignment) -> list[EntryId]:
    """Draw the entries to make unknown: part of the support of `assignment`, or all entries of some parameters."""
    random, parameters = sampler.random, sampler.space.numeric_parameters
    all_entries = _list_all_entries(sampler, assignment)
    support = [(name, entry) for name, entry in all_entries if assignment[name].get(entry)]
    extra_entries = [(p.name, sampler.draw_entry_key(p)) for p in random.choices(parameters, k=3)]
    chosen_names = {
        parameter.name for parameter in random.sample(parameters, random.randint(1, max(1, len(parameters) - 1)))
    }
    options = (
        support,
        support + extra_entries,
        [entry for entry in support + extra_entries if entry[0] in chosen_names],
        [entry for entry in all_entries if entry[0] in chosen_names],
        random.sample(support, random.randint(len(support) // 2, len(support))),
        random.sample(support, min(len(support), random.randint(1, 3))),
    )
    return list(dict.fromkeys(random.choice(options) or extra_entries))


def _solve_failing_paths(symbolic_assignment: SymbolicAssignment, model_finder: ModelFinder) -> None:
    """Search the first branches of each failing path of `symbolic_assignment` for a counterexample."""
    zero_first_probability = model_finder.random.choice((0, 0, 0.2, 0.5))
    for condition, outcome in symbolic_assignment.iter_paths():
        status = outcome.status if outcome else None
        if status in (None, "fails") or (status == "undefined" and model_finder.recorder.is_definedness_open):
            known_status = status if symbolic_assignment.executor.is_exact else None
            branches = model_finder.iter_branches(condition, zero_first_probability=zero_first_probability)
            for branch in islice(branches, MAX_BRANCHES_PER_PATH):
                _solve_branch(symbolic_assignment, branch, model_finder, known_status)


def _solve_branch(
    symbolic_assignment: SymbolicAssignment, branch: PathCondition, model_finder: ModelFinder, status: str | None
) -> None:
    """Search `branch` with a third of the remaining work: later branches have more zeros and are often easier."""
    branch_budget = branch.ring.budget.create_child(branch.ring.budget.remaining_work // 3)
    max_moves = 8 + len(symbolic_assignment.unknown_groups)
    with suppress(WorkLimitExceeded, Satisfiable), branch.ring.use_budget(branch_budget):
        if not model_finder.run_points(symbolic_assignment, branch, max_count=4, max_moves=max_moves):
            model_finder.is_infeasible(symbolic_assignment, branch, status)
