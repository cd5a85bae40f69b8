"""The whole audit as a user runs it: in a new process, in an empty directory."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from os import cpu_count

from benchmarks.measure import Measurement, compare_with_limit, get_peak_megabytes, measure_time

MAX_MEGABYTES = 2048


def _time_audit(*options: str) -> float:
    command = [sys.executable, "-m", "separoid", "audit", *options]
    with tempfile.TemporaryDirectory() as directory:
        return measure_time(lambda: subprocess.run(command, cwd=directory, capture_output=True, check=True), repeat=1)[
            0
        ]


def iter_measurements() -> Iterator[Measurement]:
    core_count = cpu_count() or 1
    yield compare_with_limit(f"`separoid audit` on {core_count} cores", _time_audit(), 20)
    yield compare_with_limit(
        "the same with both reports", _time_audit("--html", "audit.html", "--latex", "audit.tex"), 60
    )
    megabytes = get_peak_megabytes(children=True) * (core_count + 1)
    measured = f"at most {megabytes:,.0f} MB"
    yield Measurement("its memory, over all processes", measured, f"{MAX_MEGABYTES:,} MB", megabytes <= MAX_MEGABYTES)
