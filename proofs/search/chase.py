"""The chase: creates worlds from independence facts, backward from a required world or forward from existing ones."""

from collections.abc import Iterator
from functools import reduce
from itertools import product
from operator import or_
from typing import NamedTuple

from proofs.kernel.formulas import independent, negate
from proofs.kernel.rules import logic
from proofs.kernel.terms import Formula, Frame, World
from proofs.search.recorder import ProofRecorder

MAX_PLAN_ATTEMPTS = 120  # per plan
MAX_PLAN_DEPTH = 8


class Mixture(NamedTuple):
    """A planned application of `mix` to `fact`. Each source is a mixture, or the index of an existing world."""

    fact: Formula
    sources: tuple[Mixture | int, ...]


ChasePlan = Mixture | int
ElementLabels = tuple[int, ...]  # of a frame: a label for each of its generators


def iter_generators(frame: Frame) -> Iterator[int]:
    """Yield each generator of `frame` as a single-bit mask, lowest first."""
    while frame:
        lowest = frame & -frame
        yield lowest
        frame ^= lowest


class ChasePlanner:
    """The backward chase.

    A demand describes the required world: a frame `target`, and for each existing world the part of that frame on
    which the two must agree (`matches`). `agreements[i][j]` is the frame on which worlds i and j agree.
    """

    def __init__(self, recorder: ProofRecorder, agreements: list[list[Frame]]) -> None:
        self.recorder, self.agreements = recorder, agreements
        self.rules = []
        for fact in recorder.independences:
            frames, given = fact.args
            sides = [recorder.get_closure(frame | given) for frame in frames]
            self.rules.append((fact, recorder.get_closure(given), sides, reduce(or_, sides)))

    def find_plan(self, target: Frame, matches: tuple[Frame, ...]) -> ChasePlan | None:
        """Return a plan for a world that meets the demand (`target`, `matches`), or None if none is found."""
        self.attempt_count = 0
        self.plan_cache: dict[tuple[Frame, tuple[Frame, ...]], ChasePlan | None] = {}
        return self._find_subplan(target, matches, 0)

    def _find_subplan(self, target: Frame, matches: tuple[Frame, ...], depth: int) -> ChasePlan | None:
        """Return the index of a world that meets the demand, or else a memoized mixture, within the search limits."""
        for index, match in enumerate(matches):
            if not target & ~match:
                return index
        key = target, tuple(match & target for match in matches)
        if key not in self.plan_cache and depth < MAX_PLAN_DEPTH and self.attempt_count < MAX_PLAN_ATTEMPTS:
            self.attempt_count += 1
            self.recorder.budget.charge_work()
            self.plan_cache[key] = None
            self.plan_cache[key] = self._split_demand(*key, depth + 1)
        return self.plan_cache.get(key)

    def _split_demand(self, target: Frame, matches: tuple[Frame, ...], depth: int) -> ChasePlan | None:
        """Split the demand over the sides of an independence fact, and plan a source world for each side."""
        applicable_rules = [rule for rule in self.rules if all(target & ~side for side in rule[2])]
        for fact, given, sides, cover in sorted(applicable_rules, key=lambda rule: (rule[1] & ~target).bit_count()):
            for frame, widened_matches in self._iter_widened_demands(target, matches, cover):
                open_part = given & ~frame
                for anchored_matches in self._iter_anchored_matches(widened_matches, open_part):
                    sources = []
                    for side in sides:
                        sources.append(self._find_subplan((frame | given) & side, anchored_matches, depth))
                        if sources[-1] is None:
                            break
                    else:
                        return Mixture(fact, tuple(source for source in sources if source is not None))
                if not open_part and frame == target:
                    return None  # a subgoal of the demand is unsatisfiable
        return None

    def _iter_widened_demands(
        self, target: Frame, matches: tuple[Frame, ...], cover: Frame
    ) -> Iterator[tuple[Frame, tuple[Frame, ...]]]:
        """Yield demands within the frame `cover` that imply (`target`, `matches`) by the order of frames."""
        closure, outside = self.recorder.get_closure, target & ~cover
        if outside & ~closure(cover):
            return
        for match in matches:
            outside &= ~(match & closure(match & cover))
        if not outside:
            yield target & cover, matches
            return
        for index, match in enumerate(matches):
            if not outside & ~match:
                extra = cover & ~target
                for generator in iter_generators(extra):
                    if not outside & ~closure(match & cover | extra & ~generator):
                        extra &= ~generator
                if not outside & ~closure(match & cover | extra):
                    row = self.agreements[index]
                    yield target & cover | extra, tuple(m | a & extra for m, a in zip(matches, row, strict=True))

    def _iter_anchored_matches(self, matches: tuple[Frame, ...], open_part: Frame) -> Iterator[tuple[Frame, ...]]:
        """Yield `matches` extended on `open_part`, the unconstrained part of the condition, from each world."""
        rows = self.agreements if open_part else self.agreements[:1]
        yield from dict.fromkeys(tuple(m | a & open_part for m, a in zip(matches, row, strict=True)) for row in rows)


def execute_plan(
    recorder: ProofRecorder, plan: ChasePlan, worlds: list[World], created: dict[ChasePlan, World] | None = None
) -> World:
    """Apply the `mix` steps of `plan` to `worlds`, and return the resulting world. `created` caches subplans."""
    if isinstance(plan, int):
        return worlds[plan]
    created = {} if created is None else created
    if plan not in created:
        sources = tuple(execute_plan(recorder, source, worlds, created) for source in plan.sources)
        created[plan] = recorder.make_fresh_name()
        recorder.apply_rule(logic.mix_worlds, plan.fact, sources, created[plan])
    return created[plan]


def prove_by_backward_chase(recorder: ProofRecorder, frames: tuple[Frame, ...], given: Frame) -> bool:
    """Try to prove `frames` independent given `given` by the backward chase alone, which fails fast."""
    goal = independent(frames, given)
    if recorder.is_evident(goal):
        return True
    common = recorder.get_closure(given)
    sides = tuple(recorder.get_closure(frame | given) for frame in goal.args[0])
    if sum((side & ~common).bit_count() for side in sides) != (reduce(or_, sides) & ~common).bit_count():
        return False
    agreements = [[-1 if i == j else common for j in range(len(sides))] for i in range(len(sides))]
    plan = ChasePlanner(recorder, agreements).find_plan(reduce(or_, sides), sides)

    def refute_negation(subproof: ProofRecorder) -> None:
        assert plan is not None
        fact, worlds = subproof.apply_rule(logic.unfold_definition, negate(goal)), []
        while fact.op == "some":
            worlds.append(subproof.make_fresh_name())
            fact = subproof.apply_rule(logic.eliminate_existential, fact, worlds[-1])
        universal_fact = next(part for part in fact.args[0] if part.op == "all") if fact.op == "and" else fact
        subproof.apply_rule(logic.instantiate_universal, universal_fact, execute_plan(subproof, plan, worlds))

    return plan is not None and recorder.prove_by_contradiction(goal, refute_negation)


def _get_element_labels(recorder: ProofRecorder, point: World, frames: tuple[Frame, ...]) -> tuple[ElementLabels, ...]:
    """Return the labels that identify the element of each of `frames` that contains `point`."""
    labels = recorder.labels[point]
    return tuple(tuple(labels[g.bit_length() - 1] for g in iter_generators(frame)) for frame in frames)


def run_forward_chase(recorder: ProofRecorder, max_worlds: int) -> bool:
    """Create the missing mixtures of the existing worlds, up to `max_worlds` worlds. Return whether any was missing."""
    worlds, is_incomplete = list(recorder.labels), False
    for fact in recorder.independences:
        frames = (fact.args[1], *fact.args[0])
        groups: dict[ElementLabels, list[dict[ElementLabels, World]]] = {}
        for point in worlds:
            condition, *parts = _get_element_labels(recorder, point, frames)
            for seen, part in zip(groups.setdefault(condition, [{} for _ in parts]), parts, strict=True):
                seen.setdefault(part, point)
        existing = {_get_element_labels(recorder, point, frames) for point in recorder.labels}
        for condition, choices in groups.items():
            for combination in product(*(choice.items() for choice in choices)):
                recorder.budget.charge_work()
                if (condition, *(part for part, _ in combination)) not in existing:
                    is_incomplete = True
                    if len(recorder.labels) >= max_worlds or recorder.is_closed:
                        return True
                    recorder.apply_rule(
                        logic.mix_worlds, fact, tuple(point for _, point in combination), recorder.make_fresh_name()
                    )
                    existing = {_get_element_labels(recorder, point, frames) for point in recorder.labels}
    return is_incomplete
