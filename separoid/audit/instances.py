"""Seeded, non-trivial instances of a claim, chosen to meet its assumptions."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from math import prod
from random import Random
from typing import Any

from counterexamples.semirings.enumeration import list_semirings
from counterexamples.semirings.sampling import SemiringSampler, find_definitions
from exact.claims.reference import partitions, tables
from exact.claims.reference.arithmetic import EXACT_ARITHMETIC
from exact.claims.reference.evaluator import Evaluator, Outcome
from exact.claims.reference.instances import Instance
from exact.claims.reference.partitions import Partition
from exact.claims.terms import EVENT, FRAME, NUMBER, SET, Claim, Parameter, Term
from exact.claims.traversal import find_free_names, flatten_operands

CONFIGURATION_COUNT = 8  # sampled; the most diverse one is used
MAX_FRAME_CHOICES = 1000  # in the backtracking search for one configuration
MAX_VALUE_SAMPLES = 16  # on the chosen configuration
SEMIRING_ORDER = 4  # for a claim about every semiring


def generate_instance(claim: Claim, world_count: int, frames: Sequence[Partition]) -> tuple[Instance, Outcome] | None:
    """Return an instance of `claim` on `world_count` worlds, with frames from `frames`, and its outcome.

    It meets the assumptions if a sample does. Return None if no choice of frames meets those on frames.
    """
    generator = _InstanceGenerator(claim, world_count, frames)
    configurations = filter(
        None,
        (generator.sample_configuration(coarse=attempt_index % 2 == 0) for attempt_index in range(CONFIGURATION_COUNT)),
    )
    if (configuration := max(configurations, key=_score_diversity, default=None)) is None:
        return None
    for attempt in range(MAX_VALUE_SAMPLES):
        instance = generator.sample_values(configuration, factored=attempt % 2 == 1)
        outcome = generator.evaluator.run_claim(instance)
        if outcome.status in ("holds", "fails"):
            break
    return instance, outcome


def _score_diversity(configuration: Instance) -> tuple[int, int]:
    """Return the number of incomparable pairs and the number of distinct non-trivial frames in `configuration`."""
    frames = {frame for frame in configuration.values.values() if len(frame) > 1}
    return sum(partitions.join(a, b) not in (a, b) for a, b in combinations(frames, 2)), len(frames)


class _InstanceGenerator:
    def __init__(self, claim: Claim, world_count: int, frames: Sequence[Partition]) -> None:
        self.claim, self.world_count, self.frames = claim, world_count, frames
        self.evaluator, self.random = Evaluator(claim), Random(claim.name)
        assumptions = [
            part for step in claim.steps if step.action == "assume" for part in flatten_operands("and", step.term)
        ]
        self.assumptions = [(term, find_free_names(term)) for term in assumptions]
        self.choice_count = 0

    def sample_configuration(self, *, coarse: bool) -> Instance | None:
        """Return random frames that meet the assumptions on frames, or None.

        `coarse` tries frames with few elements first, because a fine condition makes any independence hold.
        """
        self.choice_count = 0
        return self._extend_configuration({}, coarse)

    def _extend_configuration(self, chosen: dict[str, Partition], coarse: bool) -> Instance | None:
        """Extend the frames `chosen` to a full configuration by backtracking, or return None."""
        if len(chosen) == len(self.claim.frames):
            return Instance(self.world_count, chosen)
        name = self.claim.frames[len(chosen)].name
        checkable_assumptions = [term for term, names in self.assumptions if name in names and names <= {*chosen, name}]
        candidates = self.random.sample(self.frames, len(self.frames))
        if coarse:
            candidates.sort(key=lambda frame: (len(frame) == 1 or frame in chosen.values(), len(frame)))
        for frame in candidates:
            self.choice_count += 1
            if self.choice_count > MAX_FRAME_CHOICES:
                return None
            extended = {**chosen, name: frame}
            if self._satisfies_assumptions(extended, checkable_assumptions) and (
                configuration := self._extend_configuration(extended, coarse)
            ):
                return configuration
        return None

    def _satisfies_assumptions(self, chosen: dict[str, Partition], assumptions: list[Term]) -> bool:
        """Whether the variables among `chosen` are independent and all `assumptions` are true."""
        instance = Instance(self.world_count, chosen)
        variables = [chosen[p.name] for p in self.claim.frames if p.type == "Variable" and p.name in chosen]
        return partitions.independent(variables, (partitions.make_full_event(self.world_count),)) and all(
            self.evaluator.evaluate_term(term, instance) for term in assumptions
        )

    def sample_values(self, configuration: Instance, *, factored: bool) -> Instance:
        """Return `configuration` with a random value for each other parameter. `factored` makes potentials products."""
        if self.claim.semiring_type:
            semirings = list_semirings(SEMIRING_ORDER, is_idempotent=self.claim.semiring_type == "idempotent semiring")
            sampler = SemiringSampler(self.evaluator, configuration, self.random, find_definitions(self.claim))
            return next(sampler.iter_instances(self.random.choice(semirings), 1))
        values = dict(configuration.values)
        for parameter in self.claim.parameters:
            if parameter.kind.sort != FRAME:
                frame = self.evaluator.evaluate_term(parameter.frame, configuration) if parameter.frame else ()
                factors = [f for f in configuration.values.values() if factored and partitions.is_coarser(f, frame)]
                values[parameter.name] = self._sample_value(parameter, frame, factors)
        return Instance(self.world_count, values)

    def _sample_value(self, parameter: Parameter, frame: Partition, factors: list[Partition]) -> Any:
        """Return a random value for `parameter` on `frame`.

        A potential is a product over `factors`, if there are any, which meets most assumptions of independence.
        """
        kind, random = parameter.kind, self.random
        if kind.sort == NUMBER:
            return Fraction(random.randint(-9, 9) if kind.is_signed else random.randint(1, 6), 7)
        if kind.sort == EVENT:
            if parameter.label:
                return frame[parameter.label[1]]
            return self._sample_event(frame, parameter.type == "Element")
        if kind.sort == SET:
            events = [sum(frame), *(self._sample_event(frame) for _ in range(3)), *[0] * (not kind.is_normal)]
            pairs = [(event, self._sample_number()) for event in events]
        elif factors:
            weights = [(block, self._sample_number()) for factor in factors for block in factor]
            pairs = [(x, prod((a for block, a in weights if block & x), start=Fraction(1))) for x in frame]
        else:
            zero = random.choice(frame) if len(frame) > 2 else None
            pairs = [(x, self._sample_number() * (x != zero)) for x in frame]
        divisor = sum(number for _, number in pairs) if kind.has_unit_sum else 1
        table = tables.build_table(kind.sort, frame, [(event, Fraction(number, divisor)) for event, number in pairs])
        return tables.normalize(table, EXACT_ARITHMETIC) if kind.is_normal else table

    def _sample_event(self, frame: Partition, single: bool = False) -> int:
        return sum(self.random.sample(frame, 1 if single else self.random.randint(1, max(1, len(frame) - 1))))

    def _sample_number(self) -> Fraction:
        return Fraction(self.random.randint(1, 9), self.random.randint(1, 3))
