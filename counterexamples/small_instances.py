"""A quick, seeded run of a claim on small instances, with the reference evaluator and the standard library alone."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from math import inf, prod
from random import Random

from counterexamples.assignments import Assignment, AssignmentSpace
from counterexamples.configurations import generators
from counterexamples.configurations.plan import extract_frame_conditions
from counterexamples.sampling.sampler import AssignmentSampler
from counterexamples.sampling.small_values import iter_small_assignments
from counterexamples.semirings.enumeration import list_semirings
from counterexamples.semirings.sampling import SemiringSampler, find_definitions
from counterexamples.symbolic.rewriting import iter_claim_terms
from exact.budget import Budget, BudgetExceeded
from exact.claims.reference import partitions
from exact.claims.reference.arithmetic import Arithmetic, UndefinedTermError
from exact.claims.reference.evaluator import Evaluator, Outcome
from exact.claims.reference.instances import Instance
from exact.claims.reference.operations import Operations
from exact.claims.reference.partitions import Partition
from exact.claims.terms import Claim
from exact.claims.traversal import find_free_names

SHAPES = ((2,), (3,), (2, 2), (2, 3), (2, 2, 2))  # each is a product of cyclic groups, whose elements are the worlds
WORK_UNITS = 30_000  # for all shapes together; a unit is about a microsecond
TICK_UNITS, FRAME_UNITS, DRAW_UNITS = 3, 30, 15  # for an iteration, a candidate frame, and each world of a drawn value
MAX_WORLDS = 32
MAX_SMALL_WORLDS = 4  # on more worlds, a frame is trivial or repeated only if no other meets the assumptions
MAX_CONFIGURATIONS = 16  # of one shape
MAX_VISITS = 4  # of one configuration
MAX_CANDIDATES = 8  # for one frame of a configuration
MAX_EVENT_ASSIGNMENTS = 64
DRAW_COUNT = 3  # of each kind of values, on one visit


class _MeteredOperations(Operations):
    """Counts work, so that the instances that are run do not depend on the clock."""

    def __init__(self, arithmetic: Arithmetic, deadline: float | None) -> None:
        super().__init__(arithmetic, deadline)
        self.budget = Budget(0, deadline)

    def check_deadline(self) -> None:
        self.charge_work(TICK_UNITS)

    def charge_work(self, units: int) -> None:
        """Count `units`. Only the step after the one that passes the limit is rejected."""
        self.budget.charge_work(0)
        self.budget.record_work(units)


class _MeteredEvaluator(Evaluator):
    operations_type = _MeteredOperations
    operations: _MeteredOperations


def run_small_instances(
    claim: Claim, *, seeds: Iterable[Instance] = (), work_units: int = WORK_UNITS, deadline: float = inf
) -> Iterator[tuple[Instance, Outcome]]:
    """Instances of `claim` with their outcomes: on random frames that meet its assumptions, and on those of `seeds`.

    The values include zeros and, on the first configurations of each size, all choices of events up to symmetry. The
    work ends after about `work_units`, or at `deadline`. An error in the claim raises `FrameMismatchError`.
    """
    evaluator, random = _MeteredEvaluator(claim, deadline=deadline), Random(0)
    frame_sampler = _FrameSampler(evaluator, random)
    terms = list(iter_claim_terms(claim))
    is_dense = any(term.op == "positive" for term in terms)
    seed_frames = [Instance(seed.world_count, {p.name: seed.values[p.name] for p in claim.frames}) for seed in seeds]
    groups = [*map(frame_sampler.iter_configurations, SHAPES), iter(seed_frames)]
    visit_counts = Counter[tuple[Partition, ...]]()
    for configurations in groups:
        unspent_work = max(evaluator.operations.budget.remaining_work, 0)
        evaluator.operations.budget = Budget(unspent_work + work_units // len(groups), deadline)
        with suppress(BudgetExceeded):
            for frames in configurations:
                visit_counts[key := tuple(frames.values.values())] += 1
                if frames.world_count > MAX_WORLDS or visit_counts[key] > MAX_VISITS:
                    continue
                if claim.semiring_type:
                    for sample in _iter_semiring_instances(evaluator, frames, random):
                        yield sample, evaluator.run_claim(sample)
                        evaluator.operations.charge_work(frames.world_count * len(terms))
                    continue
                space = AssignmentSpace(evaluator, frames)
                sampler = AssignmentSampler(space, random, is_dense=is_dense)
                for assignment in _iter_assignments(sampler, is_new=visit_counts[key] == 1):
                    if instance := space.build_instance(assignment):
                        yield instance, evaluator.run_claim(instance)
                    evaluator.operations.charge_work(
                        frames.world_count * (len(terms) + DRAW_UNITS * len(space.numeric_parameters))
                    )


def _iter_semiring_instances(evaluator: Evaluator, frames: Instance, random: Random) -> Iterator[Instance]:
    """Random values on `frames`, in one random semiring of each of the orders 2 to 4."""
    claim = evaluator.claim
    sampler = SemiringSampler(evaluator, frames, random, find_definitions(claim))
    for order in 2, 3, 4:
        semirings = list_semirings(order, is_idempotent=claim.semiring_type == "idempotent semiring")
        yield from sampler.iter_instances(random.choice(semirings), DRAW_COUNT)


def _iter_assignments(sampler: AssignmentSampler, *, is_new: bool) -> Iterator[Assignment]:
    """Random values, and values with one non-zero entry. If `is_new`, also generic and minimal ones, and all events."""
    space = sampler.space
    if is_new:
        yield sampler.draw_assignment(generic=True)
        yield from islice(iter_small_assignments(space), DRAW_COUNT * (space.configuration.world_count <= 2))
    for _ in range(DRAW_COUNT if space.numeric_parameters else 0):
        yield (assignment := sampler.draw_assignment())
        yield assignment | {
            parameter.name: {sampler.draw_entry_key(parameter): 1} for parameter in space.numeric_parameters
        }
    if is_new and space.event_parameters:
        for events, _ in islice(space.iter_event_assignments(), MAX_EVENT_ASSIGNMENTS):
            yield sampler.draw_assignment() | events


class _FrameSampler:
    """Draws the frames of a claim one at a time, each until it meets the assumptions about those drawn so far."""

    def __init__(self, evaluator: _MeteredEvaluator, random: Random) -> None:
        self.evaluator, self.random, self.parameters = evaluator, random, evaluator.claim.frames
        self.conditions = [(term, find_free_names(term)) for term in extract_frame_conditions(evaluator.claim)]

    def iter_configurations(self, shape: tuple[int, ...]) -> Iterator[Instance]:
        """Configurations with about as many worlds as `shape`; more if the claim fixes larger sizes."""
        if not self.parameters:
            yield Instance(1, {})
            return
        for _ in range(MAX_CONFIGURATIONS):
            if frames := self._draw_frames(shape):
                separated = generators.merge_equivalent_worlds(list(frames.values()))
                yield Instance(sum(separated[0]).bit_length(), dict(zip(frames, separated, strict=True)))

    def _draw_frames(self, shape: tuple[int, ...]) -> dict[str, Partition] | None:
        """Draw each frame on worlds of about `shape`. Return None if no candidate for one satisfies the assumptions."""
        variable_sizes, axes = self._draw_axes(shape)
        if prod(axes) > MAX_WORLDS:
            return None
        variables = dict(zip(variable_sizes, generators.build_independent_frames(axes), strict=False))
        frames: dict[str, Partition] = {}
        for parameter in self.parameters:
            name = parameter.name
            conditions = [term for term, names in self.conditions if name in names and names <= {*frames, name}]
            chosen = list(frames.values())
            candidates = [variables[name]] if name in variables else self._iter_candidates(axes, parameter.size, chosen)
            for frames[name] in candidates:
                self.evaluator.operations.charge_work(FRAME_UNITS + len(conditions) * prod(axes))
                with suppress(UndefinedTermError):
                    if all(self.evaluator.evaluate_term(term, Instance(prod(axes), frames)) for term in conditions):
                        break
            else:
                return None
        return frames

    def _draw_axes(self, shape: tuple[int, ...]) -> tuple[dict[str, int], list[int]]:
        """The size of each `Variable`, and the sizes of all axes of the worlds: the variables first."""
        variables = [parameter for parameter in self.parameters if parameter.type == "Variable"]
        sizes = {parameter.name: parameter.size or 1 for parameter in variables}
        free_names = [parameter.name for parameter in variables if not parameter.size]
        sizes |= zip(self.random.sample(free_names, len(free_names)), shape, strict=False)
        others = [parameter.size or 1 for parameter in self.parameters if parameter.type != "Variable"]
        if not others:
            return sizes, list(sizes.values())
        further = self.random.choice([(1,), (2,)]) if variables else shape
        is_too_small = prod(sizes.values()) * prod(further) < max(others)
        return sizes, [*sizes.values(), *((max(others),) if is_too_small else further)]

    def _iter_candidates(self, axes: list[int], size: int | None, chosen: list[Partition]) -> Iterator[Partition]:
        """Cosets are often independent, above all given their meet. The bottom and the finest frame come last."""
        draw_integer, worlds = self.random.randint, prod(axes)
        extremes = [generators.partition_by_label(range(worlds)), generators.partition_by_label([0] * worlds)]
        for _ in range(MAX_CANDIDATES):
            if len(chosen) > 1 and not draw_integer(0, 2):
                frame = self.random.choice([partitions.meet, partitions.join])(*self.random.sample(chosen, 2))
            elif len(axes) > 1 and draw_integer(0, 3):
                frame = generators.draw_cosets(draw_integer, axes)
            else:
                frame = generators.draw_partition(draw_integer, worlds, size)
            if worlds <= MAX_SMALL_WORLDS or frame not in (*chosen, *extremes):
                yield frame
        yield from dict.fromkeys([*chosen, *extremes])
