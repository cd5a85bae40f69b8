"""The shrinker, and its passes: first to fewer worlds, then to fewer non-zero entries, then to smaller numbers.

A pass is a `Tactic` that succeeds if it finds a simpler instance. Its unit of work is one candidate.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from random import Random

from counterexamples.assignments import Assignment, AssignmentSpace
from counterexamples.results import CounterexampleFound, InstanceRecorder
from counterexamples.sampling.local_search import BranchDistance, Fitness, run_local_search
from counterexamples.sampling.sampler import AssignmentSampler
from counterexamples.sampling.small_values import iter_small_assignments
from counterexamples.shrinking import neighbours
from counterexamples.shrinking.neighbours import Neighbour
from exact.budget import Budget, BudgetExceeded, WorkLimitExceeded
from exact.claims.reference.arithmetic import FrameMismatchError
from exact.claims.reference.evaluator import Evaluator, is_valid_instance, replay_instance
from exact.claims.reference.instances import Instance, compute_complexity_key
from exact.claims.terms import Claim
from exact.tactics import Portfolio, Tactic
lazy from counterexamples.shrinking.sparse_solutions import iter_sparse_solutions

MAX_DESCENT_CANDIDATES = 3000
MAX_SMALL_ASSIGNMENTS = 400
REPAIR_CANDIDATE_COUNT = 40  # neighbours that are ranked by branch distance
REPAIR_START_COUNT = 3  # the best of those, from each of which a local search starts
REPAIR_STEP_COUNT = 150  # of one local search
# The expensive passes skip an instance within these bounds.
MAX_SIMPLE_WORLDS = 4
MAX_SIMPLE_ENTRIES = 8
SIMPLE_NUMBERS = (-1, 0, 1, 2)

type NeighbourGenerator = Callable[[AssignmentSpace, Assignment], Iterator[Neighbour]]


def shrink_instance(
    claim: Claim,
    instance: Instance,
    *,
    deadline: float | None = None,
    predicate: Callable[[Instance], bool] | None = None,
) -> Instance:
    """Return the simplest instance that the passes reach from `instance` before `deadline`.

    Every accepted instance satisfies `predicate`; by default, that it is a counterexample to `claim`.
    """
    shrinker, budget = _Shrinker(claim, instance, deadline, predicate), Budget(deadline=deadline)
    with suppress(BudgetExceeded):
        shrinker.descend(budget)
        while _REPAIR_PASS.run(shrinker, budget):
            shrinker.descend(budget)
        for shrink_pass in _REPLACEMENT_PASSES:
            if shrink_pass.run(shrinker, budget):
                shrinker.descend(budget)
    return shrinker.best


def shrink_undefined(claim: Claim, instance: Instance, deadline: float) -> Instance:
    """Shrink `instance`, on which an assertion is undefined. If only one side of it is undefined, that stays so."""
    is_one_sided = replay_instance(claim, instance).one_sided
    evaluator = Evaluator(claim, deadline=deadline)

    def is_undefined(candidate: Instance) -> bool:
        outcome = evaluator.run_claim(candidate)
        return outcome.one_sided if is_one_sided else outcome.status == "undefined"

    return shrink_instance(claim, instance, deadline=deadline, predicate=is_undefined)


class _Shrinker:
    """Holds `best`, the simplest accepted instance, with its `space` and `assignment`."""

    def __init__(
        self, claim: Claim, instance: Instance, deadline: float | None, predicate: Callable[[Instance], bool] | None
    ) -> None:
        self.claim, self.predicate = claim, predicate
        self.distance = BranchDistance()
        self.evaluator = Evaluator(claim, self.distance, deadline)
        self._set_best(instance)

    @property
    def space(self) -> AssignmentSpace:
        return self._decompose_best()[0]

    @property
    def assignment(self) -> Assignment:
        return self._decompose_best()[1]

    def descend(self, budget: Budget) -> None:
        """Move to the first accepted neighbour until there is none: on frames, then on values, in up to two rounds."""
        for _ in range(2):
            self._run_to_fixed_point(_CONFIGURATION_PASSES, budget)
            if not self._run_to_fixed_point(_VALUE_PASSES, budget):
                break

    def try_candidate(self, candidate: Instance | None, budget: Budget) -> bool:
        """Make `candidate` the best instance if it is simpler and acceptable, and return whether it was."""
        budget.charge_work()
        if candidate is None or compute_complexity_key(self.claim, candidate) >= self._simplicity:
            return False
        with suppress(FrameMismatchError):
            if self._is_acceptable(candidate) and is_valid_instance(self.claim, candidate):
                self._set_best(candidate)
        return self.best is candidate

    def try_all_candidates(self, candidates: Iterable[Instance | None], budget: Budget) -> bool:
        """Try each of `candidates`, and return whether any became the best instance."""
        initial = self.best
        for candidate in candidates:
            self.try_candidate(candidate, budget)
        return self.best is not initial

    def _run_to_fixed_point(self, passes: Portfolio[_Shrinker, bool], budget: Budget) -> bool:
        initial, descent_budget = self.best, budget.create_child(MAX_DESCENT_CANDIDATES)
        with suppress(WorkLimitExceeded):
            while passes.run(self, descent_budget):
                pass
        return self.best is not initial

    def _is_acceptable(self, candidate: Instance) -> bool:
        return self.predicate(candidate) if self.predicate else self.evaluator.run_claim(candidate).status == "fails"

    def _set_best(self, instance: Instance) -> None:
        self.best, self._simplicity = instance, compute_complexity_key(self.claim, instance)
        self._decomposed: Neighbour | None = None

    def _decompose_best(self) -> Neighbour:
        self._decomposed = self._decomposed or neighbours.decompose_instance(self.evaluator, self.best)
        return self._decomposed


def _create_neighbour_passes(generators: dict[str, NeighbourGenerator]) -> Portfolio[_Shrinker, bool]:
    """Return a pass for each name in `generators`, which moves to the first accepted neighbour of that generator."""

    def create_pass(name: str, generate: NeighbourGenerator) -> Tactic[_Shrinker, bool]:
        def move_to_neighbour(shrinker: _Shrinker, budget: Budget) -> bool:
            candidates = generate(shrinker.space, shrinker.assignment)
            return any(shrinker.try_candidate(space.build_instance(values), budget) for space, values in candidates)

        return Tactic(f"shrink.{name}", move_to_neighbour)

    return Portfolio(*(create_pass(name, generate) for name, generate in generators.items()))


def _repair_neighbours(shrinker: _Shrinker, budget: Budget) -> bool:
    """Run a local search from each of the neighbours with fewer worlds that are closest to failing."""
    recorder, distance = InstanceRecorder(shrinker.evaluator), shrinker.distance
    smaller_neighbours = (
        neighbour
        for generate in _CONFIGURATION_GENERATORS.values()
        for neighbour in generate(shrinker.space, shrinker.assignment)
    )
    ranked: dict[tuple[Fitness, int], Neighbour] = {}
    with suppress(CounterexampleFound, FrameMismatchError):
        for space, assignment in islice(smaller_neighbours, REPAIR_CANDIDATE_COUNT):
            if space.numeric_parameters and (instance := space.build_instance(assignment)):
                distance.reset()
                fitness = distance.compute_fitness(recorder.run_instance(instance))
                ranked[fitness, instance.world_count] = space, assignment
        for rank in sorted(ranked, reverse=True)[:REPAIR_START_COUNT]:
            space, assignment = ranked[rank]
            sampler = AssignmentSampler(space, Random(0), is_dense=False)
            run_local_search(sampler, distance, recorder, REPAIR_STEP_COUNT, start=assignment)
    budget.record_work(recorder.status_counts.total())
    return shrinker.try_candidate(recorder.build_result().counterexample, budget)


def _has_weight_above_one(shrinker: _Shrinker) -> bool:
    """Whether the absolute entries of some parameter have a sum other than 0 or 1."""
    all_entries = (shrinker.assignment[parameter.name] for parameter in shrinker.space.numeric_parameters)
    return any(sum(map(abs, entries.values())) not in (0, 1) for entries in all_entries)


def _try_small_values(shrinker: _Shrinker, budget: Budget) -> bool:
    assignments = islice(iter_small_assignments(shrinker.space), MAX_SMALL_ASSIGNMENTS)
    return shrinker.try_all_candidates(map(shrinker.space.build_instance, assignments), budget)


def _has_complex_values(shrinker: _Shrinker) -> bool:
    """Whether the instance has many non-zero entries, or one outside `SIMPLE_NUMBERS`."""
    parameters = shrinker.space.numeric_parameters
    numbers = [a for parameter in parameters for a in shrinker.assignment[parameter.name].values()]
    return len(numbers) > MAX_SIMPLE_ENTRIES or any(a not in SIMPLE_NUMBERS for a in numbers)


def _try_sparse_solutions(shrinker: _Shrinker, budget: Budget) -> bool:
    status = shrinker.evaluator.run_claim(shrinker.best).status
    candidates = iter_sparse_solutions(shrinker.space, shrinker.assignment, status, budget.deadline)
    return shrinker.try_all_candidates(candidates, budget)


_CONFIGURATION_GENERATORS: dict[str, NeighbourGenerator] = {
    "delete_worlds": neighbours.iter_world_deletions,
    "merge_worlds": neighbours.iter_world_merges,
}
_CONFIGURATION_PASSES = _create_neighbour_passes(_CONFIGURATION_GENERATORS)
_VALUE_PASSES = _create_neighbour_passes(
    {
        "round_numbers": neighbours.iter_roundings,
        "delete_entries": neighbours.iter_entry_deletions,
        "decrease_numbers": neighbours.iter_number_decreases,
    }
)
_REPAIR_PASS = Tactic(
    "shrink.repair",
    _repair_neighbours,
    precondition=lambda shrinker: shrinker.predicate is None and shrinker.best.world_count > MAX_SIMPLE_WORLDS,
)
_REPLACEMENT_PASSES = (
    Tactic("shrink.small_values", _try_small_values, precondition=_has_weight_above_one),
    Tactic("shrink.sparse_solutions", _try_sparse_solutions, precondition=_has_complex_values),
)
