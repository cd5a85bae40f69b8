"""A Dask cluster as an executor. A missing scheduler, a missing worker or a worker of another version is an error."""

import asyncio
import logging
import pickle
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from time import monotonic
from typing import Any

from exact.errors import SeparoidError
from exact.files import compute_checksum

CONNECT_TIMEOUT_SECONDS = 5
WORKER_TIMEOUT_SECONDS = 5  # how long a search waits after losing its last worker, which Dask may be restarting
REFRESH_SECONDS = 1
_VERSION_REMEDY = "install the same version of separoid on every worker, and restart it"


class DaskCluster:
    """The scheduler at `address`, for a search of `seconds`. `worker_count` follows the workers that join and leave."""

    def __init__(self, address: str, seconds: float) -> None:
        try:
            import distributed
        except ImportError:
            raise SeparoidError("a scheduler needs Dask; install it with: pip install 'separoid[dask]'") from None
        self.worker_errors = (distributed.KilledWorker, CancelledError, OSError)
        self.worker_count = 1
        self._address = address
        self._compatible_workers: set[str] = set()
        self._empty_since: float | None = None
        connect_timeout = min(CONNECT_TIMEOUT_SECONDS, max(seconds, 1))
        with ExitStack() as stack:
            # Dask logs a traceback for each connection that closes; what matters is raised as an error instead.
            stack.enter_context(distributed.utils.silence_logging_cmgr(logging.CRITICAL + 1))
            try:
                distributed.comm.resolve_address(address)
                self._client = distributed.Client(address, timeout=connect_timeout, set_as_default=False)
            except (OSError, ValueError, TypeError) as error:
                raise SeparoidError(
                    f"cannot reach a Dask scheduler at {address} ({error}); start one with `dask scheduler`, "
                    "and give the address that it prints"
                ) from None
            stack.callback(self._disconnect)
            try:
                self._client.wait_for_workers(1, timeout=connect_timeout)
            except TimeoutError:
                raise SeparoidError(
                    f"the Dask scheduler at {address} has no workers; start some with `dask worker {address}`"
                ) from None
            self.refresh_workers(connect_timeout)
            self._cleanup = stack.pop_all()
        self._executor = self._client.get_executor(pure=False)

    def submit[R](self, function: Callable[..., R], /, *arguments: Any) -> Future[R]:
        """Schedule `function(*arguments)`. A worker of another version fails the future and does not run it."""
        self.check_health()
        future: Future[R] = self._executor.submit(pickle.loads, pickle.dumps(_VersionedCall(function, arguments)))
        return future

    def close(self) -> None:
        self._cleanup.close()

    def check_health(self, worker_timeout: float = WORKER_TIMEOUT_SECONDS) -> None:
        """Raise `SeparoidError` if the scheduler is gone, or has had no worker for `worker_timeout` seconds."""
        if monotonic() - self._refreshed_at > REFRESH_SECONDS or not worker_timeout:
            self.refresh_workers()
        remedy = "and use --checkpoint to keep the work"
        if self._client.status != "running":
            raise SeparoidError(f"lost the Dask scheduler at {self._address}; start it again, {remedy}")
        if self._empty_since is not None and self._refreshed_at - self._empty_since >= worker_timeout:
            raise SeparoidError(
                f"the Dask scheduler at {self._address} lost its last worker; "
                f"start some with `dask worker {self._address}`, {remedy}"
            )

    def refresh_workers(self, timeout: float = REFRESH_SECONDS / 2) -> None:
        """Count the workers and check the version of each new one. A request past `timeout` is repeated later."""
        if self._client.status == "running":
            with suppress(OSError):
                workers = self._client.sync(self._client.scheduler.ncores, callback_timeout=timeout)
                self.worker_count = max(1, len(workers))
                self._empty_since = None if workers else self._empty_since or monotonic()
                if new_workers := sorted(workers.keys() - self._compatible_workers):
                    self._check_versions(new_workers, timeout)
        self._refreshed_at = monotonic()

    def _check_versions(self, workers: list[str], timeout: float) -> None:
        async def request_digests() -> Any:
            return await self._client.run(get_source_digest, workers=workers, on_error="return")

        for worker, digest in self._client.sync(request_digests, callback_timeout=timeout).items():
            if digest == get_source_digest():
                self._compatible_workers.add(worker)
            elif not isinstance(digest, OSError):  # an OSError means that the worker has left
                raise SeparoidError(
                    f"the Dask worker {worker} has another version of separoid, or none; {_VERSION_REMEDY}"
                )

    def _disconnect(self) -> None:
        with suppress(OSError, asyncio.CancelledError):
            self._client.close(timeout=1)


@cache
def get_source_digest() -> str:
    """Return a checksum of the code that a worker runs. Two checkouts can differ and have one version number."""
    root = Path(__file__).parents[2]
    paths = [path for package in ("exact", "counterexamples") for path in (root / package).rglob("*.py")]
    return compute_checksum({path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in paths})


class _VersionedCall:
    """Unpickles to the result of `function(*arguments)`.

    Dask sees only `pickle.loads` and bytes, so a worker without this module fails the task and stays connected.
    """

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._call = pickle.dumps((function, arguments))

    def __reduce__(self) -> tuple[Any, ...]:
        return _call_if_compatible, (get_source_digest(), self._call)


def _call_if_compatible(expected_digest: str, call: bytes) -> Any:
    if get_source_digest() != expected_digest:
        raise SeparoidError(f"a Dask worker has another version of separoid; {_VERSION_REMEDY}")
    function, arguments = pickle.loads(call)
    return function(*arguments)
