"""The tasks of a search, and how one process runs them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random
from time import monotonic
from typing import NamedTuple

import numpy as np

from counterexamples.batches.prefilter import ConfigurationBatch, Prefilter, PrefilterResult, get_next_path
from counterexamples.configurations.space import ConfigurationSpace
from counterexamples.portfolio import SearchPass, ValueSearch, plan_passes
from counterexamples.results import SearchStatistics
from counterexamples.search.state import ShardState
from counterexamples.shrinking.shrinker import shrink_instance
from exact.budget import BudgetExceeded, DeadlineExceeded, SizeLimitExceeded
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance, get_nontrivial_frames
from exact.claims.terms import Claim
from exact.errors import LimitError

BATCHES_PER_RANDOM_TASK = 4
SHRINK_COST_CANDIDATES = 5  # what shrinking one counterexample subtracts from `remaining_candidates`


class TimeLimits(NamedTuple):
    """Durations in seconds from the start of a task, because the clocks of two machines cannot be compared."""

    time_slice: float  # after which the task returns its progress
    step_timeout: float  # after which one step is aborted, to be retried later
    remaining: float


@dataclass(frozen=True)
class EnumerationTask:
    """Continue pass `pass_index` over one shard of the configurations on `world_count` worlds."""

    world_count: int
    pass_index: int
    shard_index: int
    shard_count: int
    shard: ShardState


@dataclass(frozen=True)
class RandomTask:
    """Run `search_pass` on the configuration `seed`, or on a few random ones with `min_size` to `max_size` worlds."""

    task_index: int
    search_pass: SearchPass
    min_size: int
    max_size: int
    seed: Instance | None = None


SearchTask = EnumerationTask | RandomTask


class TaskRunner:
    """Runs tasks for `claim`. A task gives the same results on every worker; only its progress depends on timing."""

    def __init__(self, claim: Claim, seed: int) -> None:
        # Once a block this large was freed, glibc keeps freed arrays for reuse. Until then it hands each back to the
        # system, and faulting the next one in takes a quarter of a long search's time.
        np.empty(2**25 - 2**13, np.uint8)
        self.space = ConfigurationSpace(claim)
        self._claim, self._seed = claim, seed
        self._evaluator = Evaluator(claim)
        self._prefilter = Prefilter(claim)
        self._value_search = ValueSearch(claim, seed=seed)
        self._passes = plan_passes(claim)
        self._step_timeout = self._search_deadline = 0.0
        self._shard = ShardState()

    def run_task(self, task: SearchTask, time_limits: TimeLimits) -> ShardState:
        """Run `task` for one time slice, and return the state of its shard."""
        self._value_search.seed = (
            self._seed if isinstance(task, EnumerationTask) else hash((self._seed, task.task_index))
        )
        self._step_timeout, self._search_deadline = time_limits.step_timeout, monotonic() + time_limits.remaining
        slice_end = monotonic() + min(time_limits.time_slice, time_limits.remaining)
        self._shard = task.shard if isinstance(task, EnumerationTask) else ShardState()
        with suppress(BudgetExceeded):
            if isinstance(task, EnumerationTask):
                self._run_enumeration_task(task, slice_end)
            else:
                self._run_random_task(task)
        return self._shard

    def _compute_step_deadline(self) -> float:
        return min(monotonic() + self._step_timeout, self._search_deadline)

    def _run_enumeration_task(self, task: EnumerationTask, slice_end: float) -> None:
        deadline, start = min(slice_end + self._step_timeout, self._search_deadline), task.shard.start or ()
        batches = self.space.iter_batches(
            task.world_count, shard_index=task.shard_index, shard_count=task.shard_count, start=start, deadline=deadline
        )
        for batch, next_start in batches:
            for prefiltered in self._prefilter.filter_batch(batch, deadline):
                if not self._search_rows(prefiltered, task.pass_index, slice_end):
                    return
            self._shard = replace(self._shard, start=next_start)
            if monotonic() > slice_end:
                return
        self._shard = replace(self._shard, start=None)

    def _search_rows(self, prefiltered: PrefilterResult, pass_index: int, slice_end: float) -> bool:
        """Search the undecided rows of `prefiltered` in order, and return whether the task should continue.

        `_shard` is updated after each row, so the task can resume from it after any exception.
        """
        counted_rows, cases = 0, np.flatnonzero(prefiltered.is_undecided)
        rows, first_indices = np.unique(prefiltered.case_rows[cases], return_index=True)
        for row, case in zip(rows.tolist(), cases[first_indices].tolist(), strict=True):
            shard, statistics, is_decided, limit_message = self._shard, SearchStatistics(), True, ""
            if not shard.decided_mask >> shard.next_index & 1:
                try:
                    statistics, is_decided = self._search_case(prefiltered, case, self._passes[pass_index])
                except (LimitError, SizeLimitExceeded) as error:
                    is_decided, limit_message = False, str(error)
            counted = [self._summarize_rows(prefiltered, counted_rows, row + 1)] if pass_index == 0 else []
            remaining_candidates = (
                shard.remaining_candidates
                - bool(shard.statistics.counterexample)
                - SHRINK_COST_CANDIDATES * bool(statistics.counterexample)
            )
            self._shard = ShardState(
                get_next_path(prefiltered.batch.paths[row]) if remaining_candidates > 0 else None,
                shard.next_index + 1,
                shard.decided_mask | is_decided << shard.next_index,
                shard.limit_message or limit_message,
                remaining_candidates,
                shard.statistics.merge(self._claim, *counted, statistics),
            )
            counted_rows = row + 1
            if (
                remaining_candidates <= 0
                or (statistics.counterexample and not shard.statistics.counterexample)
                or monotonic() > slice_end
            ):
                return False
        counted = [self._summarize_rows(prefiltered, counted_rows, len(prefiltered.batch))] if pass_index == 0 else []
        statistics = self._shard.statistics.merge(self._claim, *counted)
        self._shard = replace(self._shard, start=get_next_path(prefiltered.batch.paths[-1]), statistics=statistics)
        return True

    def _summarize_rows(self, prefiltered: PrefilterResult, begin: int, end: int) -> SearchStatistics:
        """Return the prefilter's statistics for the rows of `prefiltered` from `begin` up to `end`."""
        first, last = np.searchsorted(prefiltered.case_rows, [begin, end])
        cases = first + np.flatnonzero(prefiltered.holds[first:last])
        example = self._prefilter.build_simplest_instance(prefiltered, int(cases[0])) if len(cases) else None
        nontrivial = self._prefilter.get_most_nontrivial_frames(prefiltered, cases)
        return SearchStatistics(
            configuration_count=end - begin, met_count=len(cases), example=example, nontrivial_frames=nontrivial
        )

    def _search_case(
        self, prefiltered: PrefilterResult, case: int, search_pass: SearchPass
    ) -> tuple[SearchStatistics, bool]:
        """Search the values on the configuration of an undecided `case`.

        Return the statistics, and whether it is decided.
        """
        if prefiltered.events and search_pass == self._passes[0]:
            simplest_instance = self._prefilter.build_simplest_instance(prefiltered, case)
            self._evaluator.operations.deadline = self._compute_step_deadline()
            if self._evaluator.run_claim(simplest_instance).status == "fails":
                counterexample = self._shrink_counterexample(simplest_instance)
                return SearchStatistics(met_count=1, counterexample=counterexample, example=simplest_instance), False
        configuration = prefiltered.batch.get_configuration(prefiltered.case_rows[case])
        result = self._value_search.run_pass(configuration, search_pass, self._compute_step_deadline())
        evidence = SearchStatistics(
            irrational_size=configuration.world_count if result.is_irrational else None,
            undefined_example=result.undefined_example,
            irrational_undefined_size=configuration.world_count if result.is_irrational_undefined else None,
        )
        if not result.is_finished and not result.counterexample:
            self._shard = replace(self._shard, statistics=self._shard.statistics.merge(self._claim, evidence))
            raise DeadlineExceeded
        statistics = replace(
            evidence,
            met_count=result.met_count,
            undefined_count=result.undefined_count,
            counterexample=result.counterexample and self._shrink_counterexample(result.counterexample),
            example=result.example,
            one_sided=result.one_sided,
            nontrivial_frames=get_nontrivial_frames(self._claim, configuration) if result.met_count else 0,
        )
        return statistics, result.is_decided

    def _shrink_counterexample(self, counterexample: Instance) -> Instance:
        return shrink_instance(self._claim, counterexample, deadline=self._search_deadline)

    def _run_random_task(self, task: RandomTask) -> None:
        """Prefilter the seed or a few random batches of `task`, and search the first undecided case of each."""
        random, deadline = Random(f"{self._seed} {task.task_index}"), self._compute_step_deadline()
        for _ in range(1 if task.seed else BATCHES_PER_RANDOM_TASK):
            batch: ConfigurationBatch | None
            if task.seed:
                batch = ConfigurationBatch.from_configurations([task.seed])
            else:
                batch = self.space.draw_batch(random, task.min_size, task.max_size, deadline)
            for prefiltered in self._prefilter.filter_batch(batch, deadline) if batch else ():
                new_statistics = [self._summarize_rows(prefiltered, 0, len(prefiltered.batch))]
                if prefiltered.is_undecided.any():
                    with suppress(LimitError, SizeLimitExceeded):
                        case = int(prefiltered.is_undecided.argmax())
                        new_statistics.append(self._search_case(prefiltered, case, task.search_pass)[0])
                self._shard = ShardState(statistics=self._shard.statistics.merge(self._claim, *new_statistics))
                if self._shard.statistics.counterexample:
                    return
