"""Running tasks on a process pool or a Dask cluster. A task whose worker died is submitted again."""

import pickle
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from functools import lru_cache
from threading import Lock
from time import monotonic

from counterexamples.results import SearchOptions
from counterexamples.search.cluster import CONNECT_TIMEOUT_SECONDS, DaskCluster
from counterexamples.search.scheduler import ScheduledTask
from counterexamples.search.state import ShardState
from counterexamples.search.tasks import TaskRunner
from exact.claims.terms import Claim
from exact.errors import SeparoidError
from exact.process_pool import ProcessPool

MAX_ATTEMPTS = 4
POLL_INTERVAL_SECONDS = 0.1

_runner_lock = Lock()  # a Dask worker has threads, and neither a runner nor z3 may be shared between them


class RemoteExecutor:
    """Runs tasks for `claim` on the cluster that `options` names, or else on `worker_count` local processes."""

    def __init__(self, claim: Claim, options: SearchOptions, worker_count: int) -> None:
        self._job = pickle.dumps((claim, options.seed))
        self._cluster = DaskCluster(options.scheduler, options.timeout) if options.scheduler else None
        self._executor = self._cluster or ProcessPool(worker_count)
        self._worker_errors = self._cluster.worker_errors if self._cluster else (BrokenExecutor,)
        self._startup_futures = (
            []
            if options.scheduler
            else [self._executor.submit(_initialize_worker, self._job) for _ in range(worker_count)]
        )
        self._running: dict[Future[tuple[ShardState, float]], tuple[ScheduledTask, int]] = {}

    def is_ready(self) -> bool:
        """Whether a worker has started. If none can, this stays False and the search continues in this process."""
        return not self._startup_futures or any(
            start.done() and not start.exception() for start in self._startup_futures
        )

    def has_idle_worker(self) -> bool:
        return len(self._running) < self._executor.worker_count

    def submit_task(self, scheduled: ScheduledTask, attempt: int = 1) -> None:
        self._running[self._executor.submit(_run_task, self._job, scheduled)] = scheduled, attempt

    def collect_results(self) -> list[tuple[ScheduledTask, ShardState, float]]:
        """Wait up to `POLL_INTERVAL_SECONDS`, and return each finished task with its shard and its seconds."""
        if self._cluster:
            self._cluster.check_health()
        results = []
        for future in wait(self._running, POLL_INTERVAL_SECONDS, FIRST_COMPLETED).done:
            scheduled, attempt = self._running.pop(future)
            if not future.cancelled() and not isinstance(future.exception(), self._worker_errors):
                if self._cluster and future.exception():  # a worker of another version may be the cause
                    self._cluster.refresh_workers(CONNECT_TIMEOUT_SECONDS)
                results.append((scheduled, *future.result()))
            elif attempt < MAX_ATTEMPTS:
                self.submit_task(scheduled, attempt + 1)
            else:
                raise SeparoidError(
                    f"one task lost its worker {MAX_ATTEMPTS} times, perhaps for lack of memory; "
                    "use fewer workers, or cap the size with --worlds"
                )
        return results

    def check_has_workers(self) -> None:
        """Raise `SeparoidError` if the cluster has no worker at this moment."""
        if self._cluster:
            self._cluster.check_health(worker_timeout=0)

    def close(self) -> None:
        self._executor.close()


@lru_cache(maxsize=2)
def _get_runner(job: bytes) -> TaskRunner:
    return TaskRunner(*pickle.loads(job))


def _initialize_worker(job: bytes) -> None:
    _get_runner(job)


def _run_task(job: bytes, scheduled: ScheduledTask) -> tuple[ShardState, float]:
    with _runner_lock:
        start_time = monotonic()
        return _get_runner(job).run_task(scheduled.task, scheduled.time_limits), monotonic() - start_time
