"""Local worker processes, on `loky`.

Workers are fresh interpreters that do not import the main script, so a script needs no `__main__` guard. They never
receive SIGINT, are killed when the pool is closed, and exit when the process that owns the pool dies.
"""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from threading import Lock, Thread
from typing import Any, cast

lazy import loky.backend.resource_tracker

from exact.errors import SeparoidError

_ENVIRONMENT_LOCK = Lock()


def resolve_worker_count(requested: int | None) -> int:
    """Return `requested`, or for None the number of usable cores.

    In a worker of another pool the default is 1. A daemonic process cannot start processes, so it always gets 1.
    """
    if multiprocessing.current_process().daemon:
        return 1
    return requested or (1 if multiprocessing.parent_process() else os.process_cpu_count() or 1)


def map_in_order[T, R](function: Callable[[T], R], items: Sequence[T], worker_count: int | None) -> Generator[R]:
    """Yield `function(item)` for each of `items` in order, computed by up to `worker_count` processes.

    One worker is this process. An exception of `function` is raised at the position of its item, and a dead worker
    raises `SeparoidError`. Closing the generator kills the workers.
    """
    worker_count = min(resolve_worker_count(worker_count), len(items))
    if worker_count <= 1:
        yield from map(function, items)
        return
    with ProcessPool(worker_count) as pool:
        try:
            for future in [pool.submit(function, item) for item in items]:
                yield future.result()
        except BrokenExecutor:
            raise SeparoidError(
                "a worker process was killed, perhaps for lack of memory; check fewer claims at a time"
            ) from None


class ProcessPool(AbstractContextManager["ProcessPool"]):
    """`worker_count` processes, which start at the first `submit`.

    If a worker dies, every unfinished future fails with `BrokenExecutor`, and the next `submit` starts new workers.
    """

    def __init__(self, worker_count: int) -> None:
        self.worker_count = worker_count
        self._executor: Any = None
        self._liveness_reader, self._liveness_writer = multiprocessing.Pipe(duplex=False)
        # Workers inherit the signal mask of this thread, and KeyboardInterrupt cannot cut its calls short.
        self._control_thread = ThreadPoolExecutor(1, initializer=_block_sigint)

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit[R](self, function: Callable[..., R], /, *arguments: Any) -> Future[R]:
        """Schedule `function(*arguments)`. The function, its arguments and its result must be picklable."""
        return self._control_thread.submit(self._submit, function, arguments).result()

    def close(self) -> None:
        """Kill the workers without waiting for their tasks."""
        with closing(self._liveness_reader), closing(self._liveness_writer), self._control_thread:
            self._control_thread.submit(self._kill_workers).result()

    def _submit[R](self, function: Callable[..., R], arguments: tuple[Any, ...]) -> Future[R]:
        """Submit `function` on `arguments`, starting new workers if there are none or they are broken."""
        if self._executor:
            with suppress(BrokenExecutor, OSError):
                return cast(Future[R], self._executor.submit(function, *arguments))
        self._kill_workers()
        try:
            self._executor = self._create_executor()
            future: Future[R] = self._executor.submit(function, *arguments)
        except (BrokenExecutor, OSError, NotImplementedError) as error:
            future = Future()
            future.set_exception(BrokenExecutor(f"cannot start a worker process: {error}"))
        return future

    def _create_executor(self) -> Any:
        """Start the resource trackers, and return a loky executor whose workers exit with this process."""
        environment = {
            "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
            "PYTHONSAFEPATH": "1",  # a file such as random.py in the working directory must not be imported
            "OPENBLAS_NUM_THREADS": "1",
            "LOKY_MAX_MEMORY_LEAK_SIZE": str(2**62),  # caches grow, and a restarted worker would lose them
        }
        # The trackers release the pool's semaphores if the owner is killed, which needs no warning.
        with _override_environment(environment | {"PYTHONWARNINGS": "ignore:resource_tracker"}):
            loky.backend.resource_tracker.ensure_running()
            if os.name == "posix":
                resource_tracker.ensure_running()
        return loky.ProcessPoolExecutor(
            self.worker_count,
            context=loky.backend.get_context("loky"),
            initializer=_initialize_worker,
            initargs=(self._liveness_reader,),
            env=environment,
        )

    def _kill_workers(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)
            self._executor = None


@contextmanager
def _override_environment(variables: dict[str, str]) -> Iterator[None]:
    """Set the environment `variables` for the duration of the block."""
    with _ENVIRONMENT_LOCK:
        original = {name: os.environ[name] for name in variables if name in os.environ}
        os.environ.update(variables)
        try:
            yield
        finally:
            for name in variables.keys() - original.keys():
                del os.environ[name]
            os.environ.update(original)


def _block_sigint() -> None:
    if os.name == "posix":
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _initialize_worker(liveness_reader: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000, 50, 100)  # a full collection traverses all of sympy's objects
    Thread(target=_exit_with_owner, args=(liveness_reader,), daemon=True).start()


def _exit_with_owner(liveness_reader: Connection) -> None:
    """Block until the pipe's only writer, the owner of the pool, is gone; then exit."""
    with suppress(EOFError, OSError):
        liveness_reader.recv_bytes()
    os._exit(1)
