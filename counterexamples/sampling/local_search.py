"""Local search: random assignments, and mutations of the one with the smallest branch distance to a failure."""

from collections.abc import Iterable
from fractions import Fraction

from counterexamples.assignments import Assignment
from counterexamples.results import CounterexampleFound, InstanceRecorder
from counterexamples.sampling.sampler import AssignmentSampler, SampleGenerator
from exact.claims.reference.arithmetic import Arithmetic, Number
from exact.claims.reference.evaluator import Outcome
from exact.logarithms import LogarithmicNumber

INITIAL_DRAW_COUNT = 8
MAX_STALLED_STEPS = 60  # mutations without improvement, after which the search restarts
MAX_KEPT_ASSIGNMENTS = 30

Fitness = tuple[int, int, float]


class BranchDistance(Arithmetic):
    """Exact arithmetic that also records how close the last comparison was to the opposite result."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._comparison_count, self._is_equation = 0, True
        self._last_pairs: list[tuple[Number, Number]] = []

    def is_equal(self, a: Number, b: Number) -> bool:
        return bool(a == b) if type(b) is int and b == 0 else self.are_all_equal([(a, b)])

    def are_all_equal(self, pairs: Iterable[tuple[Number, Number]]) -> bool:
        self._record_comparison([(a, b) for a, b in pairs if a != b], is_equation=True)
        return not self._last_pairs

    def is_less(self, a: Number, b: Number) -> bool:
        self._record_comparison([(a, b)], is_equation=False)
        return bool(a < b)

    def find_maximum(self, values: list[Number]) -> Number:
        return max(values)

    def _record_comparison(self, pairs: list[tuple[Number, Number]], *, is_equation: bool) -> None:
        self._comparison_count, self._last_pairs, self._is_equation = self._comparison_count + 1, pairs, is_equation

    def compute_fitness(self, outcome: Outcome) -> Fitness:
        """Return the fitness of the last evaluation, which gave `outcome`. Higher is closer to a failure.

        The criteria are, in order: more steps passed, more comparisons passed within an assumption, and a smaller
        distance. A tie in an inequality that holds counts as the largest distance, because most ties are trivial.
        """
        distances = [_compute_distance(a, b) for a, b in self._last_pairs]
        if outcome.status == "holds":
            return outcome.step, 0, -sum(distance or 2 for distance in distances)
        return outcome.step, self._comparison_count, -sum(distances) - len(distances) * self._is_equation


def _compute_distance(a: Number, b: Number) -> float:
    """Return the distance of `a` and `b` in [0, 2].

    It is relative if neither is 0, so scaling both does not change it.
    """
    if isinstance(a, LogarithmicNumber) or isinstance(b, LogarithmicNumber):
        if a == b:
            return 0
        a, b = (x.approximate() if isinstance(x, LogarithmicNumber) else x for x in (a, b))
    difference = abs(a - b)
    return float(Fraction(difference, abs(a) + abs(b)) if a and b else Fraction(2 * difference, 1 + difference))


def run_local_search(
    sampler: AssignmentSampler,
    distance: BranchDistance,
    recorder: InstanceRecorder,
    step_count: int,
    *,
    start: Assignment | None = None,
) -> list[Assignment]:
    """Evaluate `step_count` assignments, and return the most recent of those that passed the most steps of the claim.

    Two in three are mutations of the fittest so far, and the others are new draws. With `start`, all are mutations.
    """
    best_assignments: list[Assignment] = []
    best: Assignment | None = None
    best_generators: set[SampleGenerator] = set()
    best_fitness, stalled_steps, max_passed_steps = (0, 0, 0.0), 0, 0
    for index in range(step_count):
        is_new_draw = not start and (index < INITIAL_DRAW_COUNT or index % 3 == 0)
        if best is None or is_new_draw:
            sampler.used_generators = set()
            assignment = start or sampler.draw_assignment(generic=index == 1)
        else:
            sampler.used_generators = set(best_generators)
            assignment = sampler.mutate_assignment(best)
        if not (instance := sampler.space.build_instance(assignment)):
            continue
        distance.reset()
        try:
            outcome = recorder.run_instance(instance)
        except CounterexampleFound:
            for generator in sampler.used_generators:
                generator.statistics.successes += 1
            raise
        if outcome.status == "undefined":
            continue
        fitness = distance.compute_fitness(outcome)
        stalled_steps = 0 if best is None or fitness > best_fitness else stalled_steps + 1
        if best is None or fitness >= best_fitness:
            best, best_fitness, best_generators = assignment, fitness, sampler.used_generators
            if outcome.step >= max_passed_steps:
                kept = best_assignments[-MAX_KEPT_ASSIGNMENTS:] if outcome.step == max_passed_steps else []
                best_assignments = [*kept, assignment]
                max_passed_steps = outcome.step
        if stalled_steps > MAX_STALLED_STEPS:
            best = None
    return best_assignments
