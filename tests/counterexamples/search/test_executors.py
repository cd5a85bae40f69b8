"""Searches on a process pool, and on a Dask cluster of local processes on loopback."""

import multiprocessing
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import loky
import pytest

from counterexamples.results import SearchOptions
from counterexamples.search import dispatcher, executors
from counterexamples.search.driver import falsify
from exact.claims.reader import read_claims
from exact.claims.reference.evaluator import FrameMismatchError
from exact.errors import SeparoidError

TEXT = """
@claim(worlds=8)
def holds(A: Frame, B: Frame, L: Frame, p: Potential[A], r: Potential[B]):
    assume(independent(A, B, given=L))
    assert transport(p * r, L) == transport(p, L) * transport(r, L)

@claim
def fails(A: Frame, B: Frame, p: Distribution[A | B]):
    assert total(p) * (len(A) + len(B)) < 9 or commute(A, B)

@claim
def frame_mismatch(A: Frame, p: Potential[A], S: Subset[A]):
    assert p[S] >= 0
"""
HOLDS, FAILS, FRAME_MISMATCH = read_claims(TEXT)
SERIAL_OPTIONS = SearchOptions(timeout=120, worker_count=1)


@pytest.fixture(scope="module")
def serial_results():
    return {claim.name: falsify(claim, SERIAL_OPTIONS) for claim in (HOLDS, FAILS)}


@pytest.fixture
def immediate_pool(monkeypatch):
    """Every task goes to the pool."""
    monkeypatch.setattr(dispatcher, "POOL_DELAY_SECONDS", 0)
    monkeypatch.setattr(executors.RemoteExecutor, "is_ready", lambda _: True)


def call_after_submit(monkeypatch, callback, worlds=8):
    """Call `callback` once, after the first task on `worlds` worlds is submitted. Return the list of all attempts."""
    submit, attempts = executors.RemoteExecutor.submit_task, []

    def submit_and_call(self, scheduled, attempt=1):
        submit(self, scheduled, attempt)
        if getattr(scheduled.task, "world_count", None) == worlds:
            attempts.append(attempt)
            if len(attempts) == 1:
                callback(self)

    monkeypatch.setattr(executors.RemoteExecutor, "submit_task", submit_and_call)
    return attempts


def test_a_pool_finds_the_same_counterexample_and_counts(serial_results, immediate_pool):
    assert falsify(FAILS, replace(SERIAL_OPTIONS, worker_count=3)) == serial_results["fails"]
    assert serial_results["fails"].counterexample.world_count == 6


def test_the_shard_of_a_killed_process_is_redone(serial_results, immediate_pool, monkeypatch):
    attempts = call_after_submit(
        monkeypatch, lambda _: [process.terminate() for process in multiprocessing.active_children()]
    )
    assert falsify(HOLDS, replace(SERIAL_OPTIONS, worker_count=2)) == serial_results["holds"]
    assert 2 in attempts and serial_results["holds"].configuration_count == 87_415


def test_workers_that_always_die_are_an_error(immediate_pool, monkeypatch):
    monkeypatch.setattr(executors, "_run_task", lambda *_: os._exit(1))
    with pytest.raises(SeparoidError, match="lost its worker 4 times"):
        falsify(HOLDS, replace(SERIAL_OPTIONS, worker_count=2))


def test_a_pool_that_cannot_start_leaves_the_work_to_this_process(serial_results, monkeypatch):
    monkeypatch.setattr(dispatcher, "POOL_DELAY_SECONDS", 0)
    monkeypatch.setattr(loky, "ProcessPoolExecutor", Mock(side_effect=OSError("no semaphores")))
    assert falsify(FAILS, replace(SERIAL_OPTIONS, worker_count=2)) == serial_results["fails"]


def test_no_pool_starts_inside_the_worker_of_another(serial_results, monkeypatch):
    monkeypatch.setattr(dispatcher, "POOL_DELAY_SECONDS", 0)
    monkeypatch.setattr(multiprocessing, "parent_process", lambda: "a parent")
    monkeypatch.delattr(dispatcher, "RemoteExecutor")
    assert falsify(FAILS, replace(SERIAL_OPTIONS, worker_count=None)) == serial_results["fails"]


def test_a_frame_mismatch_in_a_worker_keeps_its_instance(immediate_pool):
    with pytest.raises(FrameMismatchError) as caught:
        falsify(FRAME_MISMATCH, replace(SERIAL_OPTIONS, worker_count=2))
    assert caught.value.instance.world_count == 1 and caught.value.term.text == "p[S]"


def test_a_script_with_no_main_guard_runs_once_and_resumes_after_a_kill(serial_results, tmp_path):
    script, checkpoint = tmp_path / "script.py", tmp_path / "search.json"
    script.write_text(f"""
import os
from counterexamples.search import dispatcher, executors
from counterexamples.search.checkpoints import storage
from counterexamples.results import SearchOptions
from counterexamples.search.driver import falsify
from exact.claims.reader import read_claims
print("started", flush=True)
dispatcher.POOL_DELAY_SECONDS, executors.RemoteExecutor.is_ready = 0, lambda _: True
save = storage.Checkpoint.save_state
def save_and_die(self, state):
    save(self, state)
    if len(state.sizes) == 8 and state.sizes[-1].shards[0].start is None:
        os.kill(os.getpid(), 9)
storage.Checkpoint.save_if_due = save_and_die
falsify(read_claims({TEXT!r})[0], SearchOptions(timeout=120, worker_count=2, checkpoint={str(checkpoint)!r}))
""")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (-signal.SIGKILL, "started\n", "")
    assert falsify(HOLDS, replace(SERIAL_OPTIONS, timeout=0, checkpoint=checkpoint)).decided_size == 7
    assert falsify(HOLDS, replace(SERIAL_OPTIONS, checkpoint=checkpoint)) == serial_results["holds"]


def create_local_cluster(worker_count):
    distributed = pytest.importorskip("distributed")
    return distributed.LocalCluster(
        n_workers=worker_count, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
    )


def test_a_cluster_gives_the_same_results_although_a_worker_is_killed(serial_results, monkeypatch):
    with create_local_cluster(2) as cluster:
        on_cluster = replace(SERIAL_OPTIONS, scheduler=cluster.scheduler_address)
        assert falsify(FAILS, on_cluster) == serial_results["fails"]
        with pytest.raises(FrameMismatchError):
            falsify(FRAME_MISMATCH, on_cluster)
        victim = cluster.workers[0].pid
        attempts = call_after_submit(monkeypatch, lambda _: os.kill(victim, signal.SIGKILL))
        assert falsify(HOLDS, on_cluster) == serial_results["holds"]
        assert attempts and cluster.workers[0].pid != victim
        call_after_submit(monkeypatch, lambda _: cluster.close(), worlds=3)
        with pytest.raises(SeparoidError, match="lost the Dask scheduler"):
            falsify(HOLDS, on_cluster)


@pytest.mark.parametrize("seconds", [3, 120])
def test_losing_the_last_worker_is_an_error_and_the_checkpoint_keeps_the_work(monkeypatch, tmp_path, seconds):
    claim, options = replace(HOLDS, worlds=None), replace(SERIAL_OPTIONS, checkpoint=tmp_path / "search.json")
    falsify(claim, replace(options, max_worlds=2))
    with create_local_cluster(1) as cluster:
        call_after_submit(monkeypatch, lambda _: cluster.sync(cluster.workers[0].close), worlds=3)
        with pytest.raises(SeparoidError, match="lost its last worker; start some"):
            falsify(claim, replace(options, timeout=seconds, scheduler=cluster.scheduler_address))
    assert falsify(claim, replace(options, timeout=0)).decided_size >= 2


@contextmanager
def run_modified_worker(cluster, directory, modify):
    """Run a worker on a copy of the packages in `directory`, after `modify` has changed the path of cluster.py."""
    for package in ("exact", "counterexamples"):
        shutil.copytree(Path(executors.__file__).parents[2] / package, directory / package)
    modify(directory / "counterexamples" / "search" / "cluster.py")
    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    options = ["--host", "127.0.0.1", "--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker_count = len(cluster.scheduler.workers)
    with subprocess.Popen([*command, *options], cwd=directory, stderr=subprocess.DEVNULL) as process:
        try:
            cluster.wait_for_workers(worker_count + 1, timeout=60)
            yield
        finally:
            process.kill()


@pytest.mark.parametrize(
    "modify",
    [lambda path: path.write_text(path.read_text() + "# another version"), lambda path: path.write_text("")],
    ids=["same interface", "another interface"],
)
def test_a_worker_of_another_version_is_an_error_whenever_it_joins(monkeypatch, tmp_path, modify):
    message = r"the Dask worker tcp://127\.0\.0\.1:\d+ has another version of separoid"
    with create_local_cluster(1) as cluster, ExitStack() as stack:
        options = replace(SERIAL_OPTIONS, scheduler=cluster.scheduler_address)

        def replace_worker(_):
            stack.enter_context(run_modified_worker(cluster, tmp_path, modify))
            cluster.sync(cluster.workers[0].close)

        with monkeypatch.context() as patch:
            patch.setattr("counterexamples.search.cluster.REFRESH_SECONDS", 3600)  # so a task reaches the worker first
            call_after_submit(patch, replace_worker, worlds=3)
            with pytest.raises(SeparoidError, match=message):
                falsify(HOLDS, options)
        with pytest.raises(SeparoidError, match=message):
            falsify(HOLDS, options)


def test_a_scheduler_with_no_workers_is_an_error():
    with create_local_cluster(0) as cluster, pytest.raises(SeparoidError, match="has no workers; start some"):
        falsify(HOLDS, SearchOptions(timeout=1, scheduler=cluster.scheduler_address))


def test_an_unreachable_scheduler_is_an_error():
    pytest.importorskip("distributed")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(SeparoidError, match="cannot reach a Dask scheduler"):
            falsify(HOLDS, SearchOptions(timeout=1, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}"))


@pytest.mark.parametrize("address", ["nonsense://127.0.0.1:1", "tcp://127.0.0.1:port", "127.0.0.1"])
def test_a_malformed_address_is_rejected_without_connecting(address, monkeypatch):
    monkeypatch.delattr(pytest.importorskip("distributed"), "Client")
    with pytest.raises(SeparoidError, match="cannot reach a Dask scheduler"):
        falsify(HOLDS, SearchOptions(scheduler=address))


def test_a_missing_extra_is_an_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SeparoidError, match=r"separoid\[dask\]"):
        falsify(HOLDS, SearchOptions(scheduler="never dialled"))
