"""Checks many claims in order, several at a time on worker processes."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future
from contextlib import AbstractContextManager
from dataclasses import replace
from time import monotonic

from exact.claims.terms import Claim
from exact.errors import ClaimError, SeparoidError
from exact.process_pool import ProcessPool, resolve_worker_count
from separoid.options import CheckOptions
from separoid.pipeline import check_claim
from separoid.results import Result

DEFAULT_POOL_DELAY_SECONDS = 1.0  # about what it takes to start the workers
QUEUED_CLAIMS_PER_WORKER = 3

type Checker = Callable[[Claim, CheckOptions], Result]


class ParallelChecker(AbstractContextManager["ParallelChecker"]):
    """Checks claims with `options` on `options.workers` processes, or with `check` in this process if that is 1.

    By default all cores are used, but only once the checks have lasted `DEFAULT_POOL_DELAY_SECONDS`.
    """

    def __init__(self, options: CheckOptions, check: Checker = check_claim) -> None:
        self._options, self._check = options, check
        self._worker_count = resolve_worker_count(options.workers)
        self._pool_start_time = monotonic() + (0 if options.workers else DEFAULT_POOL_DELAY_SECONDS)
        self._pool: ProcessPool | None = None

    def __exit__(self, *_: object) -> None:
        self._close_pool()

    def _close_pool(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()

    def iter_results[T](
        self, items: Iterable[T], make_claim: Callable[[T], Claim | None]
    ) -> Generator[tuple[T, Result | ClaimError | None]]:
        """Yield each of `items` in order, with the result of `make_claim(item)` or the error in that claim.

        An item without a claim has the result None. With workers, `make_claim` runs ahead of what has been yielded.
        """
        queue = deque[tuple[T, Future[Result | ClaimError] | None]]()
        try:
            for item in items:
                claim = make_claim(item)
                if self._worker_count == 1 or monotonic() < self._pool_start_time:
                    yield item, _check_or_return_error(self._check, claim, self._options) if claim else None
                    continue
                queue.append((item, self._submit_claim(claim) if claim else None))
                while sum(bool(future) for _, future in queue) >= QUEUED_CLAIMS_PER_WORKER * self._worker_count:
                    yield _wait_for_result(*queue.popleft())
            while queue:
                yield _wait_for_result(*queue.popleft())
        finally:
            if queue:  # the workers would compete with later checks
                self._close_pool()

    def _submit_claim(self, claim: Claim) -> Future[Result | ClaimError]:
        self._pool = self._pool or ProcessPool(self._worker_count)
        return self._pool.submit(_check_or_return_error, check_claim, claim, replace(self._options, workers=1))


def _check_or_return_error(check: Checker, claim: Claim, options: CheckOptions) -> Result | ClaimError:
    try:
        return check(claim, options)
    except ClaimError as error:
        return error


def _wait_for_result[T](item: T, future: Future[Result | ClaimError] | None) -> tuple[T, Result | ClaimError | None]:
    try:
        return item, future.result() if future else None
    except BrokenExecutor:
        raise SeparoidError("a worker process was killed, perhaps for lack of memory; use fewer --workers") from None
