"""The options of a search, and its results: for a whole claim, accumulated, and for one configuration."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from exact.claims.reference.evaluator import Evaluator, Outcome, replay_instance
from exact.claims.reference.instances import Instance, compute_complexity_key
from exact.claims.terms import Claim

StopReason = Literal["refuted", "met", "undefined", "finished", "limit", "time", "interrupted"]


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """The limits and resources of one search.

    `timeout` is in seconds. `worker_count` is the number of processes: None for all cores, and 1 for no pool.
    `scheduler` is a Dask address.
    """

    timeout: float = 10
    max_worlds: int | None = None
    worker_count: int | None = None
    scheduler: str | None = None
    checkpoint: str | Path | None = None
    seed: int = 0


class SearchProgress(NamedTuple):
    """A report during a search. `refuted_size` is the size of the smallest counterexample so far."""

    seconds: float
    decided_size: int
    tried_size: int
    configuration_count: int
    refuted_size: int | None


class SemiringCoverage(NamedTuple):
    """Each of the `semiring_count` semirings with `order` elements was tried on each configuration up to `worlds`."""

    order: int
    semiring_count: int
    worlds: int


@dataclass(frozen=True, kw_only=True)
class SearchResult:
    """The facts from which a verdict is derived.

    `stop_reason` is "finished" if all work up to the maximum number of worlds was done, and "limit" if the next size
    cannot be enumerated or evaluated.
    """

    counterexample: Instance | None  # shrunk, and replayed by the reference evaluator
    is_smallest: bool  # every smaller size was decided
    decided_size: int  # up to this size there is no counterexample, and definedness is decided too
    tried_size: int  # every configuration up to this size was at least sampled
    configuration_count: int
    met_count: int  # instances that satisfied the assumptions; a case decided for all values counts as one
    example: Instance | None  # the smallest of those, replayed
    is_met_within_decided: bool
    max_met_size: int  # the largest tried size at which an instance met the assumptions, or 0
    nontrivial_frames: int  # bitmask: the most frames with several elements in one such instance of a decided size
    undefined_count: int
    undefined_example: Instance | None  # an assertion is undefined on it, and none is false; None if `where_defined`
    one_sided: Instance | None  # the smallest instance in which only one side of an asserted equation is defined
    irrational_size: int | None  # the smallest size at which there is a counterexample but no rational one was found
    irrational_undefined_size: int | None  # likewise for an instance with an undefined assertion
    is_exhausted: bool  # the claim has no instance larger than `tried_size`
    stop_reason: StopReason
    limit_message: str | None = None  # why the size after `tried_size` could not be evaluated
    checkpoint_error: str | None = None  # why the final state could not be saved
    semiring_coverage: tuple[SemiringCoverage, ...] = ()  # for a claim about every semiring


@dataclass(frozen=True)
class SearchStatistics:
    """Counts and simplest instances, accumulated over configurations. The fields are as in `SearchResult`."""

    configuration_count: int = 0
    met_count: int = 0
    undefined_count: int = 0
    irrational_size: int | None = None
    counterexample: Instance | None = None
    example: Instance | None = None
    one_sided: Instance | None = None
    undefined_example: Instance | None = None
    irrational_undefined_size: int | None = None
    nontrivial_frames: int = 0  # bitmask, for an instance that meets the assumptions and has the most such frames

    def merge(self, claim: Claim, *later: SearchStatistics) -> SearchStatistics:
        """Return the sum of the counts here and in `later`, with the simplest instances. Ties go to the earliest."""
        parts = (self, *later)

        def find_simplest(name: str) -> Instance | None:
            instances: list[Instance] = [instance for part in parts if (instance := getattr(part, name))]
            if instances[1:]:
                return min(instances, key=lambda instance: compute_complexity_key(claim, instance))
            return next(iter(instances), None)

        def find_smallest_size(name: str) -> int | None:
            return min(filter(None, (getattr(part, name) for part in parts)), default=None)

        return SearchStatistics(
            configuration_count=sum(part.configuration_count for part in parts),
            met_count=sum(part.met_count for part in parts),
            undefined_count=sum(part.undefined_count for part in parts),
            irrational_size=find_smallest_size("irrational_size"),
            counterexample=find_simplest("counterexample"),
            example=find_simplest("example"),
            one_sided=find_simplest("one_sided"),
            undefined_example=find_simplest("undefined_example"),
            irrational_undefined_size=find_smallest_size("irrational_undefined_size"),
            nontrivial_frames=max((part.nontrivial_frames for part in parts), key=int.bit_count),
        )


@dataclass(frozen=True)
class TacticResult:
    """The result of the value search on one configuration. Every instance in it was evaluated on Fractions."""

    is_decided: bool = False  # there is no counterexample with real values, and definedness is decided too
    counterexample: Instance | None = None
    is_irrational: bool = False  # there is a counterexample, but no rational one was found
    is_irrational_undefined: bool = False  # likewise for an instance with an undefined assertion
    is_finished: bool = True  # the deadline did not interrupt the search
    tried_count: int = 0
    met_count: int = 0
    example: Instance | None = None  # an instance that satisfies the assumptions
    undefined_count: int = 0
    undefined_example: Instance | None = None  # an assertion is undefined, and none is false
    one_sided: Instance | None = None  # only one side of an asserted equation is defined


class CounterexampleFound(Exception):
    """The recorder holds a replayed counterexample, which ends the search on the configuration."""


class InstanceRecorder:
    """Runs instances on `evaluator`, counts their outcomes and keeps the simplest instance of each category."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.status_counts = Counter[str]()
        self.simplest_instances: dict[str, Instance] = {}
        self.satisfiable_statuses = set[str]()  # z3 found real values with each of these outcomes

    @property
    def is_definedness_open(self) -> bool:
        """Whether the claim says that its assertions are defined, and no instance has shown otherwise."""
        return not (self.evaluator.claim.where_defined or self.status_counts["undefined"])

    def run_instance(self, instance: Instance) -> Outcome:
        """Evaluate and record `instance`.

        Raises `CounterexampleFound` if the reference evaluator confirms a failure.
        """
        claim, outcome = self.evaluator.claim, self.evaluator.run_claim(instance)
        self.status_counts[outcome.status] += 1
        category = classify_outcome(outcome)
        simplest = self.simplest_instances.get(category)
        if simplest is None or compute_complexity_key(claim, instance) < compute_complexity_key(claim, simplest):
            self.simplest_instances[category] = instance
        if (
            category == "fails"
            and replay_instance(claim, instance, self.evaluator.operations.deadline).status == "fails"
        ):
            raise CounterexampleFound
        return outcome

    def build_result(self, *, is_decided: bool = False, is_finished: bool = True) -> TacticResult:
        """Return the counts and the simplest instances so far, with the flags `is_decided` and `is_finished`."""
        counterexample = self.simplest_instances.get("fails")
        undefined = [
            self.simplest_instances[name] for name in ("one_sided", "undefined") if name in self.simplest_instances
        ]
        return TacticResult(
            is_decided=is_decided,
            counterexample=counterexample,
            is_irrational="fails" in self.satisfiable_statuses and counterexample is None,
            is_irrational_undefined="undefined" in self.satisfiable_statuses and not undefined,
            is_finished=is_finished,
            tried_count=self.status_counts.total(),
            met_count=self.status_counts["holds"] + self.status_counts["fails"],
            example=self.simplest_instances.get("holds", counterexample),
            undefined_count=self.status_counts["undefined"],
            undefined_example=min(undefined, key=partial(compute_complexity_key, self.evaluator.claim), default=None),
            one_sided=self.simplest_instances.get("one_sided"),
        )


def classify_outcome(outcome: Outcome) -> str:
    """Return the status of `outcome`, or "one_sided" for an asserted equation that is undefined on one side only."""
    return "one_sided" if outcome.one_sided else outcome.status
