"""Runs the search of small supports in the main process, between the tasks of the enumeration."""

from collections.abc import Iterator
from math import inf
from time import monotonic

from counterexamples.search.scheduler import TaskScheduler
from counterexamples.shrinking.shrinker import shrink_instance
from exact.claims.operators import Backend, has_declined_operator
from exact.claims.reference.instances import Instance
from exact.claims.terms import Claim
lazy from counterexamples.supports.tactics import create_support_search, iterate_steps

START_DELAY_SECONDS = 0.1  # the enumeration finds most counterexamples sooner
MIN_IMPROVEMENT_SECONDS = 0.2
MIN_FIXED_WORLDS = 16  # up to fewer worlds, a search with fixed work samples each configuration well enough


class SupportRunner:
    """Gives the search half of the time until it ends. With fixed work it runs last, so that the clock has no say."""

    def __init__(self, claim: Claim, scheduler: TaskScheduler, deadline: float, *, is_enabled: bool) -> None:
        self._claim, self._scheduler, self._deadline = claim, scheduler, deadline
        self._has_fixed_work = claim.worlds is not None or claim.samples is not None
        is_enabled &= not self._has_fixed_work or scheduler.max_worlds >= MIN_FIXED_WORLDS
        self._steps = self._iterate_steps() if is_enabled else iter(())
        self._start_time, self._spent_seconds = monotonic(), START_DELAY_SECONDS / 2
        self._improvement_deadline = inf
        self._is_undecidable = has_declined_operator(claim, Backend.SYMBOLIC)

    def run_due_steps(self) -> None:
        while not self._has_fixed_work and 2 * self._spent_seconds < monotonic() - self._start_time:
            start_time = monotonic()
            if not next(self._steps, False):
                return
            self._spent_seconds += monotonic() - start_time

    def run_remaining_steps(self) -> None:
        if self._scheduler.decided_size < self._scheduler.max_relevant_size and not self._scheduler.refuted_size:
            for _ in self._steps:
                pass

    def record_counterexample(self, instance: Instance) -> None:
        self._scheduler.record_counterexample(shrink_instance(self._claim, instance, deadline=self._deadline))

    def is_refutation_final(self) -> bool:
        """Whether the claim is refuted, smaller sizes cannot be decided, and they have had as much time again."""
        if self._is_undecidable and not self._has_fixed_work and self._scheduler.refuted_size:
            allowance = max(MIN_IMPROVEMENT_SECONDS, monotonic() - self._start_time)
            self._improvement_deadline = min(self._improvement_deadline, monotonic() + allowance)
        return monotonic() > self._improvement_deadline

    def _iterate_steps(self) -> Iterator[bool]:
        scheduler, recorded = self._scheduler, None
        if scheduler.refuted_size or not (
            search := create_support_search(self._claim, self._deadline, scheduler.max_worlds)
        ):
            return
        for _ in iterate_steps(search):
            if search.best is not recorded and (recorded := search.best):
                self.record_counterexample(recorded)
            elif scheduler.refuted_size and recorded is None:
                return
            yield True
