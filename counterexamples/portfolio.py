"""The value search on one configuration: an ordered portfolio of tactics, and the effort that each of them gets.

A size is searched in passes (`plan_passes`). A refuting pass only looks for a counterexample, and a deciding pass also
tries to show that there is none. Each level of effort allows four times the work of the last. The same claim, seed,
configuration and pass give the same result, unless the deadline interrupts the search.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from random import Random
from typing import Any, Literal, NamedTuple

from counterexamples.assignments import Assignment, AssignmentSpace
from counterexamples.results import CounterexampleFound, InstanceRecorder, TacticResult
from counterexamples.sampling.local_search import BranchDistance, run_local_search
from counterexamples.sampling.sampler import AssignmentSampler, needs_dense_values
from counterexamples.sampling.small_values import iter_small_assignments
from counterexamples.symbolic.budgets import create_budget
from exact.budget import UNLIMITED_WORK, Budget, DeadlineExceeded, SizeLimitExceeded, WorkLimitExceeded
from exact.claims.operators import Backend, has_declined_operator
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.claims.terms import Claim
from exact.errors import LimitError
from exact.tactics import Portfolio, Tactic
lazy from counterexamples.sampling.concolic import estimate_evaluation_work, run_concolic_search
lazy from counterexamples.symbolic.decision import decide_configuration
lazy from counterexamples.symbolic.execution import SymbolicExecutor
lazy from counterexamples.symbolic.executor_set import ExecutorSet
lazy from counterexamples.symbolic.model_finder import ModelFinder, Satisfiable

MAX_EFFORT = 10
MAX_FIXED_EFFORT = 3  # for a claim that sets `worlds`
EFFORT_GROWTH = 4

# Limits at effort 0. A unit of work is about a microsecond.
SAMPLING_WORK = 8_000
CONCOLIC_WORK = 5_000
DECISION_WORK = 30_000
DECIDED_EVENT_ASSIGNMENTS = 500

SAMPLE_COUNTS = (8, 64)  # at efforts 0 and 1; at a higher one, as many as `SAMPLING_WORK` pays for
DRAW_WORK = 60  # for one sample, apart from its evaluation
EVENT_ASSIGNMENTS_PER_SAMPLE = 4
MIN_MET_FRACTION = 0.1  # of the samples; below it, a "sample" pass continues with a "refute" pass


class SearchPass(NamedTuple):
    """A fixed amount of work on each undecided configuration of a size.

    A "sample" pass refutes at effort 0, and at `effort` only if few samples satisfied the assumptions.
    """

    method: Literal["sample", "refute", "decide"]
    effort: int


# Consecutive random tasks cycle through these.
RANDOM_TASK_PASSES = [SearchPass("decide", 0), *(SearchPass("refute", effort) for effort in (0, 1, 0, 1, 2, 1))]


def plan_passes(claim: Claim) -> list[SearchPass]:
    """Return the passes over each size of `claim`. The first makes a size tried."""
    if claim.samples is not None:
        return [SearchPass("sample", 1), SearchPass("decide", 0), SearchPass("refute", 1)]
    efforts = range(1 + (MAX_EFFORT if claim.worlds is None else MAX_FIXED_EFFORT))
    return [SearchPass(method, effort) for effort in efforts for method in ("refute", "decide")]


@dataclass(kw_only=True)
class SearchGoal:
    """One pass over one configuration. The tactics of the pass share it, and run their instances on `recorder`."""

    search: ValueSearch
    space: AssignmentSpace
    recorder: InstanceRecorder
    random: Random
    budget: Budget
    effort: int
    is_deciding: bool
    fixed_sample_count: int | None
    best_assignments: list[Assignment] = field(default_factory=list)  # the samples that passed the most steps
    is_symbolic_limit_reached: bool = False  # an executor that is not a relaxation left a path undecided

    def scale_limit(self, base_limit: int) -> int:
        """Return the limit at this pass's effort, given `base_limit` at effort 0."""
        return int(base_limit * EFFORT_GROWTH**self.effort)

    @cached_property
    def sampler(self) -> AssignmentSampler:
        return AssignmentSampler(self.space, self.random, is_dense=self.search.is_dense)

    @cached_property
    def model_finder(self) -> ModelFinder:
        """It calls z3 from effort 1 in a deciding pass, and from effort 2 in a refuting one."""
        return ModelFinder(self.recorder, self.random, use_solver=self.effort >= (1 if self.is_deciding else 2))

    @cached_property
    def sample_count(self) -> int:
        if self.fixed_sample_count is not None:
            return self.fixed_sample_count
        if self.effort < len(SAMPLE_COUNTS):
            return SAMPLE_COUNTS[self.effort]
        work = self.scale_limit(SAMPLING_WORK)
        budget = self.budget.create_child(work)
        return work // (DRAW_WORK + estimate_evaluation_work(self.sampler, self.search.executors.original, budget))

    @property
    def small_sample_count(self) -> int:
        return self.sample_count // 4 if self.sample_count > SAMPLE_COUNTS[0] else 0


type Conclusion = Literal["refuted", "decided"] | None
type SearchFunction = Callable[[SearchGoal, Budget], bool | None]


def create_tactic(
    name: str,
    function: SearchFunction,
    *,
    precondition: Callable[[SearchGoal], object],
    work_limit: Callable[[SearchGoal], int] | None = None,
) -> Tactic[SearchGoal, Conclusion]:
    """Return the tactic "search.`name`", which runs `function`. The options are those of `Tactic`.

    `function` refutes by running a failing instance on the goal's recorder. It returns True only if it has covered all
    values on the configuration: the verdict `bounded` trusts that.
    """

    def run_function(goal: SearchGoal, budget: Budget) -> Conclusion:
        try:
            return "decided" if function(goal, budget) else None
        except CounterexampleFound:
            return "refuted"

    return Tactic(f"search.{name}", run_function, precondition=precondition, work_limit=work_limit)


def _run_assignments(goal: SearchGoal, assignments: Iterable[Assignment], budget: Budget) -> None:
    for assignment in assignments:
        budget.record_work(DRAW_WORK)
        if instance := goal.space.build_instance(assignment):
            goal.recorder.run_instance(instance)


def _has_no_free_numbers(goal: SearchGoal) -> bool:
    """Whether there is no numeric parameter or, if no symbolic tactic applies, each has one entry that must be 1."""
    parameters = goal.space.numeric_parameters
    is_fixed = all(p.kind.is_normal and goal.space.count_entries(p) == 1 for p in parameters)
    return is_fixed and (not parameters or has_declined_operator(goal.search.claim, Backend.SYMBOLIC))


def _enumerate_events(goal: SearchGoal, budget: Budget) -> bool:
    """Run the event assignments of a claim with no free number, and return whether that was all of them."""
    if goal.is_deciding:
        max_count = goal.scale_limit(DECIDED_EVENT_ASSIGNMENTS)
    else:
        max_count = EVENT_ASSIGNMENTS_PER_SAMPLE * goal.sample_count
    numbers = {p.name: dict.fromkeys(goal.space.list_entry_keys(p), 1) for p in goal.space.numeric_parameters}
    assignments = (events | numbers for events, _ in goal.space.iter_event_assignments())
    _run_assignments(goal, islice(assignments, max_count), budget)
    return next(assignments, None) is None


def _enumerate_small_values(goal: SearchGoal, budget: Budget) -> None:
    _run_assignments(goal, islice(iter_small_assignments(goal.space), goal.small_sample_count), budget)


def _search_locally(goal: SearchGoal, budget: Budget) -> None:
    step_count = goal.sample_count - goal.small_sample_count
    budget.record_work(DRAW_WORK * step_count)
    goal.best_assignments = run_local_search(goal.sampler, goal.search.distance, goal.recorder, step_count)


def _search_concolically(goal: SearchGoal, budget: Budget) -> None:
    """Solve for a failure of the claim. If over two thirds of the samples missed its assumptions, solve those too."""
    executor_set, counts = goal.search.executors, goal.recorder.status_counts
    executors = [executor_set.rewritten or executor_set.original]
    if 3 * counts["unmet"] > 2 * counts.total():
        executors.append(executor_set.assumptions)
    run_concolic_search(goal.sampler, executors, goal.model_finder, goal.best_assignments, budget)


def _create_symbolic_tactic(
    name: str,
    select_executor: Callable[[ExecutorSet], SymbolicExecutor | None],
    *,
    work_divisor: int = 1,
    min_effort: int = 0,
) -> Tactic[SearchGoal, Conclusion]:
    """Return a tactic that decides with the executor that `select_executor` gives, if it gives one.

    It gets the remaining work of the pass divided by `work_divisor`, and is applicable from `min_effort` on.
    """

    def is_applicable(goal: SearchGoal) -> object:
        is_due = goal.is_deciding and goal.effort >= min_effort and not goal.is_symbolic_limit_reached
        return is_due and goal.space.numeric_parameters and select_executor(goal.search.executors)

    def decide(goal: SearchGoal, budget: Budget) -> bool:
        executor = select_executor(goal.search.executors)
        assert executor
        goal.is_symbolic_limit_reached = not executor.is_relaxation
        try:
            is_original = executor is goal.search.executors.original
            return decide_configuration(goal.space, executor, goal.model_finder, budget, is_original=is_original)
        except Satisfiable:  # the failing path may be an artefact of this executor, so the next one runs
            goal.is_symbolic_limit_reached = False
            return False

    return create_tactic(
        name, decide, precondition=is_applicable, work_limit=lambda goal: goal.budget.remaining_work // work_divisor
    )


PORTFOLIO = Portfolio(
    create_tactic("events", _enumerate_events, precondition=_has_no_free_numbers),
    create_tactic(
        "small_values",
        _enumerate_small_values,
        precondition=lambda goal: not goal.is_deciding and goal.space.numeric_parameters and goal.small_sample_count,
    ),
    create_tactic("local_search", _search_locally, precondition=lambda goal: not goal.is_deciding),
    create_tactic(
        "concolic",
        _search_concolically,
        precondition=lambda goal: not goal.is_deciding and goal.space.numeric_parameters and goal.effort >= 1,
        work_limit=lambda goal: goal.scale_limit(CONCOLIC_WORK),
    ),
    _create_symbolic_tactic("linear", lambda executors: executors.linear, work_divisor=2, min_effort=1),
    _create_symbolic_tactic("inverse_relaxation", lambda executors: executors.inverse_relaxation, work_divisor=2),
    _create_symbolic_tactic("rewritten", lambda executors: executors.rewritten),
    _create_symbolic_tactic("symbolic", lambda executors: executors.original),
)


class ValueSearch:
    """Runs the portfolio for `claim`, on one configuration of its frames at a time."""

    def __init__(self, claim: Claim, *, seed: int = 0) -> None:
        self.claim, self.seed = claim, seed
        self.distance = BranchDistance()
        self.is_dense = needs_dense_values(claim)
        self._evaluator = Evaluator(claim, self.distance)

    def __reduce__(self) -> tuple[Any, ...]:
        return ValueSearch, (self.claim,), {"seed": self.seed}

    @cached_property
    def executors(self) -> ExecutorSet:
        return ExecutorSet(self.claim)

    def run_pass(self, configuration: Instance, search_pass: SearchPass, deadline: float) -> TacticResult:
        """Run `search_pass` on `configuration` until `deadline`, with the claim's `samples` if it sets them."""
        effort, samples = search_pass.effort, self.claim.samples
        if search_pass.method == "decide":
            return self.decide_all_values(configuration, effort=effort, deadline=deadline)
        if search_pass.method == "sample":
            result = self.find_counterexample(configuration, deadline=deadline, samples=samples)
            if result.is_decided or result.counterexample or result.met_count >= MIN_MET_FRACTION * result.tried_count:
                return result
        return self.find_counterexample(configuration, effort=effort, deadline=deadline, samples=samples)

    def find_counterexample(
        self, configuration: Instance, *, effort: int = 0, deadline: float | None = None, samples: int | None = None
    ) -> TacticResult:
        """Run a refuting pass at `effort` on `configuration`. `samples` overrides the number of concrete samples.

        Raises `LimitError` if the claim cannot be evaluated on a configuration of this size.
        """
        return self._run_portfolio(configuration, SearchPass("refute", effort), deadline, samples)

    def decide_all_values(
        self, configuration: Instance, *, effort: int = 0, deadline: float | None = None
    ) -> TacticResult:
        """Run a deciding pass at `effort` on `configuration`. One that is too large to evaluate is left undecided."""
        try:
            return self._run_portfolio(configuration, SearchPass("decide", effort), deadline, None)
        except LimitError:
            return TacticResult()

    def _run_portfolio(
        self, configuration: Instance, search_pass: SearchPass, deadline: float | None, samples: int | None
    ) -> TacticResult:
        """Run the tactics of `search_pass` on `configuration`, until one refutes or decides or `deadline` passes."""
        effort, is_deciding = search_pass.effort, search_pass.method == "decide"
        # The deciding tactics share one limit, and each refuting tactic has its own.
        budget = create_budget(DECISION_WORK * EFFORT_GROWTH**effort if is_deciding else UNLIMITED_WORK, deadline)
        self._evaluator.operations.deadline = budget.deadline
        recorder = InstanceRecorder(self._evaluator)
        try:
            goal = SearchGoal(
                search=self,
                space=AssignmentSpace(self._evaluator, configuration),
                recorder=recorder,
                random=Random(f"{self.seed} {effort} {sorted(configuration.values.items())}"),
                budget=budget,
                effort=effort,
                is_deciding=is_deciding,
                fixed_sample_count=samples,
            )
            return recorder.build_result(is_decided=PORTFOLIO.run(goal, budget) == "decided")
        except WorkLimitExceeded:
            return recorder.build_result()
        except DeadlineExceeded:
            return recorder.build_result(is_finished=False)
        except SizeLimitExceeded as error:
            result = recorder.build_result()
            if result.is_irrational or result.is_irrational_undefined:
                return result
            message = f"{self.claim.name} cannot be evaluated on {configuration.world_count} worlds: {error}"
            raise LimitError(message) from error
