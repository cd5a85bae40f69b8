"""Trying the generated candidates on a claim, and keeping the smallest that the reference evaluator refutes."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import inf
from random import Random

import numpy as np

from counterexamples.assignments import AssignmentSpace
from counterexamples.sampling.sampler import AssignmentSampler
from counterexamples.supports.generators import Array, Outcomes
from counterexamples.supports.prefilter import select_candidates
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.claims.terms import MAX, VALUATIONS, Claim, Parameter
from exact.claims.traversal import find_free_names

SUBJECT_TYPES = ("Potential", "Distribution", "MaxPotential", "Possibility", "Ranking", "SetPotential", "Mass")
MIN_FRAMES = 2
MAX_FRAMES = 16
MAX_WORLDS = 1024
EVALUATIONS_PER_CHUNK = 12


def find_subject(claim: Claim) -> Parameter | None:
    """Return the valuation whose domain names the most frames, if the search applies to `claim`."""
    valuations = [parameter for parameter in claim.parameters if parameter.type in SUBJECT_TYPES]
    if claim.is_schema or claim.semiring_type or not MIN_FRAMES <= len(claim.frames) <= MAX_FRAMES:
        return None
    return max(valuations, key=lambda parameter: len(find_free_names(parameter.frame)), default=None)  # type: ignore[arg-type]


class SupportSearch:
    """Searches for counterexamples to `claim` in which `subject` has few outcomes. `best` is the smallest so far."""

    def __init__(self, claim: Claim, subject: Parameter, *, deadline: float = inf, max_worlds: float = inf) -> None:
        self.claim, self.subject = claim, subject
        self.evaluator = Evaluator(claim, deadline=deadline)
        self.best: Instance | None = None
        self.max_worlds = min(max_worlds, MAX_WORLDS)
        self._random = Random(0)
        self.wasted_worlds = 0  # the total size of the instances that were no counterexample
        self._is_variable = np.array([parameter.type == "Variable" for parameter in claim.frames])
        self._fixed_sizes = np.array([[parameter.size or 0] for parameter in claim.frames])

    def try_outcomes(self, outcomes: Outcomes) -> bool:
        """Evaluate exactly a few rows of `outcomes` that are smaller than `best` and pass the prefilter.

        Return whether `best` changed.
        """
        previous = self.best
        self.evaluator.operations.check_deadline()
        outcomes = outcomes._replace(counts=np.maximum(outcomes.counts, self._fixed_sizes))
        outcomes = outcomes.select(self._get_sizes(outcomes) <= self.max_worlds)
        outcomes = select_candidates(self.claim, self.subject, outcomes)
        sizes = self._get_sizes(outcomes)
        order = np.lexsort([outcomes.weights.sum(axis=1), sizes]).tolist()
        half = EVALUATIONS_PER_CHUNK // 2
        for row in order[:half] + self._random.sample(order[half:], min(half, len(order[half:]))):
            if sizes[row] <= self.max_worlds:
                self.try_candidate(outcomes.classes[:, row].tolist(), outcomes.weights[row].tolist())
        return self.best is not previous

    def try_candidate(self, classes: list[list[int]], weights: Sequence[int]) -> bool:
        """Whether the outcomes with these `classes`, for each frame, and `weights` give a new `best`."""
        for instance in self._iterate_instances(classes, weights):
            if instance.world_count <= self.max_worlds and self.evaluator.run_claim(instance).status == "fails":
                self.best, self.max_worlds = instance, instance.world_count - 1
                return True
            self.wasted_worlds += instance.world_count
        return False

    def _get_sizes(self, outcomes: Outcomes) -> Array:
        """Return a lower bound on the number of worlds, which is exact if all frames are `Variable`s."""
        grid = outcomes.counts[self._is_variable].prod(axis=0, dtype=float)
        return grid if self._is_variable.all() else np.maximum(grid, outcomes.weights.shape[1])

    def _iterate_instances(self, classes: list[list[int]], weights: Sequence[int]) -> Iterator[Instance]:
        """Yield instances in which the subject is the marginal of `weights`, and the other parameters vary."""
        frames, outcome_worlds = self._build_frames(classes, weights)
        space = AssignmentSpace(self.evaluator, frames)
        marginals = {}
        for parameter in space.numeric_parameters:
            if parameter.kind.sort in VALUATIONS:
                gather = max if parameter.kind.sort == MAX else sum
                inside = {
                    x: [w for world, w in outcome_worlds if x >> world & 1] for x in space.domains[parameter.name]
                }
                marginals[parameter.name] = {x: gather(values) for x, values in inside.items() if values}
        assignments = [marginals]
        if len(space.event_parameters) + len(space.numeric_parameters) > 1:
            sampler = AssignmentSampler(space, self._random, is_dense=False)
            assignments = [
                sampler.draw_assignment() | marginals,
                sampler.draw_assignment() | {self.subject.name: marginals[self.subject.name]},
            ]
        yield from filter(None, map(space.build_instance, assignments))

    def _build_frames(self, classes: list[list[int]], weights: Sequence[int]) -> tuple[Instance, list[tuple[int, int]]]:
        """Return the frames, and the world and the weight of each outcome.

        The worlds are the outcomes, and the tuples of values of the `Variable`s that no outcome has.
        """
        labels = [[list(dict.fromkeys(frame)).index(mask) for mask in frame] for frame in classes]
        outcomes = [(values, weight) for *values, weight in zip(*labels, weights, strict=True) if weight]
        points = {tuple(values) for values, _ in outcomes}
        ranges = [
            range(max(parameter.size or 0, max(frame) + 1) if parameter.type == "Variable" else 1)
            for parameter, frame in zip(self.claim.frames, labels, strict=True)
        ]
        covered = {
            tuple(value * is_variable for value, is_variable in zip(point, self._is_variable.tolist(), strict=True))
            for point in points
        }
        worlds = sorted(points | set(product(*ranges)) - covered)
        values = {}
        for index, parameter in enumerate(self.claim.frames):
            blocks: dict[int, int] = {}
            for world, point in enumerate(worlds):
                blocks[point[index]] = blocks.get(point[index], 0) | 1 << world
            values[parameter.name] = tuple(sorted(blocks.values()))
        return Instance(len(worlds), values), [(worlds.index(tuple(point)), weight) for point, weight in outcomes]
