import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor

import psutil
import pytest

from exact.errors import SeparoidError
from exact.process_pool import ProcessPool, map_in_order

# It has no `__main__` guard.
SCRIPT = """
import os, time
from exact.process_pool import ProcessPool
try:
    with ProcessPool(2) as pool:
        futures = [pool.submit(os.getpid), *(pool.submit(time.sleep, 600) for _ in range(3))]
        print("starting", flush=True)
        futures[0].result()
        print("running", flush=True)
        futures[1].result()
except KeyboardInterrupt:
    print("interrupted")
"""


def test_results_come_in_the_order_of_the_items_from_other_processes():
    results = list(map_in_order(lambda delay: (time.sleep(delay) or delay, os.getpid()), [0.3, 0, 0.1, 0], 2))
    assert [delay for delay, _ in results] == [0.3, 0, 0.1, 0]
    assert os.getpid() not in {pid for _, pid in results}
    assert list(map_in_order(lambda _: os.getpid(), [1, 2], 1)) == [os.getpid()] * 2


def test_an_exception_is_raised_at_its_item_and_the_workers_are_killed():
    others = set(multiprocessing.active_children())
    results = map_in_order(time.sleep, [0, -1, 600, 600], 2)
    assert next(results) is None
    with pytest.raises(ValueError, match="non-negative"):
        next(results)
    assert set(multiprocessing.active_children()) <= others


def test_a_dead_worker_is_reported():
    with pytest.raises(SeparoidError, match="a worker process was killed"):
        list(map_in_order(os._exit, [1, 1], 2))


def test_the_submit_after_a_dead_worker_starts_new_workers():
    with ProcessPool(1) as pool:
        assert isinstance(pool.submit(os._exit, 1).exception(), BrokenExecutor)
        assert pool.submit(abs, -2).result() == 2


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize("stage", ["starting", "running"])
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_no_process_and_no_traceback_is_left_after_a_signal(tmp_path, assert_processes_exit, stage, signal_name):
    script, working_directory = tmp_path / "script.py", tmp_path / "work"
    script.write_text(SCRIPT)
    working_directory.mkdir()
    (working_directory / "random.py").write_text("raise SystemExit('imported from the working directory')")
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    with subprocess.Popen([sys.executable, script], cwd=working_directory, **options) as process:
        assert process.stdout.readline() == "starting\n"
        assert stage == "starting" or process.stdout.readline() == "running\n"
        children = psutil.Process(process.pid).children(recursive=True)
        if signal_name == "SIGINT":
            os.killpg(process.pid, signal.SIGINT)
        else:
            process.kill()
        assert len(children) >= 2
        assert_processes_exit(children)
        assert process.stdout.read().removeprefix("running\n") == ("interrupted\n" if signal_name == "SIGINT" else "")
