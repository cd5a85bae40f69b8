import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

# A shell's background job ignores SIGINT, and the processes that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

collect_ignore_glob = ["proofs/entropy/*.claim"]  # test_claims.py checks them more strictly
collect_ignore = ["proofs/traps.claim"]  # false and faulty claims, which the tests of the kernel read


@pytest.fixture(scope="session")
def shared():
    """The directory of third-party data and reference claims next to the checkout."""
    directory = Path(__file__).resolve().parents[2] / "shared"
    if not directory.is_dir():
        pytest.skip("../shared is absent")
    return directory


@pytest.fixture(scope="session")
def separoid():
    """A function that runs the command in a subprocess, and asserts that it prints no traceback."""

    def run_command(*arguments, **options):
        command = [sys.executable, "-m", "separoid", *map(str, arguments)]
        completed = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert "Traceback" not in completed.stderr, completed.stderr
        return completed

    return run_command


@pytest.fixture(scope="session")
def assert_processes_exit():
    """Asserts that each of some `psutil` processes exits soon. A zombie has exited."""

    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        return False

    def wait_for_exit(processes):
        deadline = time.monotonic() + 20
        while any(map(is_alive, processes)):
            assert time.monotonic() < deadline, processes
            time.sleep(0.02)

    return wait_for_exit
