"""Values for a claim about every semiring, on one configuration of frames and in one finite semiring."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from math import prod
from random import Random
from typing import Any

from exact.claims.reference.arithmetic import FrameMismatchError, UndefinedTermError
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.claims.reference.partitions import Partition
from exact.claims.reference.tables import Table
from exact.claims.terms import EVENT, GENERIC, SEMIRING_PARAMETER, Claim, Parameter, Term
from exact.claims.traversal import find_free_names, flatten_operands
from exact.finite_semirings import FiniteSemiring

# The probability that an entry is not 0. Dense values separate polynomials, and sparse ones satisfy assumptions.
DENSITIES = (1, 0.5, 0.8, 0.25)


def find_definitions(claim: Claim) -> list[tuple[str, Term]]:
    """Return each valuation parameter that an assumption of `claim` equates to a term without it, with that term."""
    names = {parameter.name for parameter in claim.parameters if parameter.kind.sort == GENERIC}
    assumed = [part for step in claim.steps if step.action == "assume" for part in flatten_operands("and", step.term)]
    definitions: dict[str, Term] = {}
    for equation in assumed:
        for side, term in [equation.args, equation.args[::-1]] if equation.op == "equal" else ():
            if side.op == "name" and side.value in names - definitions.keys() - find_free_names(term):
                definitions[side.value] = term
                break
    return list(definitions.items())


class SemiringSampler:
    """Draws the events and valuations of the claim of `evaluator` on `configuration`, which gives its frames."""

    def __init__(
        self, evaluator: Evaluator, configuration: Instance, random: Random, definitions: list[tuple[str, Term]]
    ) -> None:
        self.evaluator, self.configuration, self.random = evaluator, configuration, random
        self.definitions = definitions
        self.frames = [
            (parameter, evaluator.evaluate_term(parameter.frame, configuration))
            for parameter in evaluator.claim.parameters
            if parameter.frame
        ]

    def iter_instances(self, semiring: FiniteSemiring, count: int) -> Iterator[Instance]:
        """Yield all instances in `semiring` if there are at most `count`, and otherwise `count` random ones."""
        if prod(_count_values(parameter, frame, semiring) for parameter, frame in self.frames) <= count:
            choices = [_list_values(parameter, frame, semiring) for parameter, frame in self.frames]
            yield from (self._build_instance(semiring, list(values)) for values in product(*choices))
            return
        for index in range(count):
            density = DENSITIES[index % len(DENSITIES)]
            values = [self._draw_value(parameter, frame, semiring, density) for parameter, frame in self.frames]
            yield self._apply_definitions(self._build_instance(semiring, values))

    def _build_instance(self, semiring: FiniteSemiring, values: list[Any]) -> Instance:
        named_values = {parameter.name: value for (parameter, _), value in zip(self.frames, values, strict=True)}
        world_count, frames = self.configuration
        return Instance(world_count, {SEMIRING_PARAMETER: semiring, **frames, **named_values})

    def _draw_value(self, parameter: Parameter, frame: Partition, semiring: FiniteSemiring, density: float) -> Any:
        random = self.random
        if parameter.label:
            return frame[parameter.label[1] % len(frame)]
        if parameter.kind.sort == EVENT:
            return (
                random.choice(frame) if parameter.type == "Element" else sum(x for x in frame if random.random() < 0.5)
            )
        elements = range(1, semiring.order)
        return Table(GENERIC, frame, {x: random.choice(elements) if random.random() < density else 0 for x in frame})

    def _apply_definitions(self, instance: Instance) -> Instance:
        """Return `instance` with each defined parameter set to its term, where that has the parameter's domain."""
        for name, term in self.definitions:
            with suppress(UndefinedTermError, FrameMismatchError):
                value = self.evaluator.evaluate_term(term, instance)
                if value.frame == instance.values[name].frame:
                    instance = Instance(instance.world_count, {**instance.values, name: value})
        return instance


def _count_values(parameter: Parameter, frame: Partition, semiring: FiniteSemiring) -> int:
    if parameter.type == "Element":
        return len(frame)
    return int((2 if parameter.kind.sort == EVENT else semiring.order) ** len(frame))


def _list_values(parameter: Parameter, frame: Partition, semiring: FiniteSemiring) -> list[Any]:
    if parameter.type == "Element":
        return list(frame)
    if parameter.kind.sort == EVENT:
        return [sum(blocks) for blocks in product(*((0, x) for x in frame))]
    rows = product(range(semiring.order), repeat=len(frame))
    return [Table(GENERIC, frame, dict(zip(frame, row, strict=True))) for row in rows]
