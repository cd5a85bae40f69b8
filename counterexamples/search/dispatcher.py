"""Dispatching tasks: to this process at first, and to a pool or a cluster once the search has run for a while."""

from contextlib import AbstractContextManager
from functools import cached_property
from time import monotonic

from counterexamples.results import SearchOptions
from counterexamples.search.scheduler import TaskScheduler
from counterexamples.search.tasks import TaskRunner
from exact.claims.terms import Claim
lazy from counterexamples.search.executors import RemoteExecutor
lazy from exact.process_pool import resolve_worker_count

POOL_DELAY_SECONDS = 1.0


class TaskDispatcher(AbstractContextManager["TaskDispatcher"]):
    """Runs the tasks of a search that began at `start_time`, on `runner` or on the workers that `options` allows."""

    def __init__(self, claim: Claim, options: SearchOptions, runner: TaskRunner, start_time: float) -> None:
        self.is_timed_out = False
        self._claim, self._options, self._runner, self._start_time = claim, options, runner, start_time
        self._workers: RemoteExecutor | None = None

    def __exit__(self, *_: object) -> None:
        if self._workers:
            self._workers.close()

    @cached_property
    def _worker_count(self) -> int:
        return resolve_worker_count(self._options.worker_count)

    def run_step(self, scheduler: TaskScheduler) -> bool:
        """Run or collect the next tasks of `scheduler`. Return whether both work and time remain."""
        elapsed = monotonic() - self._start_time
        remaining = self._options.timeout - elapsed
        if remaining <= 0:
            self.is_timed_out = scheduler.has_work()
            if self._workers and self.is_timed_out and not scheduler.refuted_size:
                self._workers.check_has_workers()
            return False
        is_long = elapsed > POOL_DELAY_SECONDS and remaining > 2 * POOL_DELAY_SECONDS
        if not self._workers and (self._options.scheduler or (is_long and self._worker_count > 1)):
            self._workers = RemoteExecutor(self._claim, self._options, self._worker_count)
            return True
        if self._workers and self._workers.is_ready():
            while self._workers.has_idle_worker() and (scheduled := scheduler.take_next_task(elapsed, remaining)):
                self._workers.submit_task(scheduled)
            for result in self._workers.collect_results():
                scheduler.record_result(*result)
        elif scheduled := scheduler.take_next_task(elapsed, remaining):
            shard = self._runner.run_task(scheduled.task, scheduled.time_limits)
            scheduler.record_result(scheduled, shard, monotonic() - self._start_time - elapsed)
        else:
            return False
        return not self._workers or scheduler.has_work()
