"""Measurement helpers. Each module `bench_*.py` has a function `iter_measurements()` that yields `Measurement`s."""

import resource
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Measurement:
    """One row of a benchmark's table."""

    description: str
    measured: str
    target: str
    is_met: bool | None  # None where there is no target, or the peer is not installed


def measure_time[T](function: Callable[[], T], *, repeat: int = 3) -> tuple[float, T]:
    """Call `function` `repeat` times, and return the shortest wall time in seconds and the last result."""
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def get_peak_megabytes(*, children: bool = False) -> float:
    """Return the peak memory of this process, or with `children` that of its largest child."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN if children else resource.RUSAGE_SELF)
    # macOS reports bytes, and other systems kilobytes.
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def compare_with_limit(description: str, seconds: float, max_seconds: float) -> Measurement:
    return Measurement(description, f"{seconds:.3g} s", f"{max_seconds:g} s", seconds <= max_seconds)


def compare_with_peer(
    description: str, seconds: float, peer: str, peer_seconds: float, min_ratio: float
) -> Measurement:
    """Require `peer_seconds` / `seconds` to be at least `min_ratio`. A ratio of 0.5 allows twice the time of `peer`."""
    measured = f"{seconds:.3g} s; {peer} {peer_seconds:.3g} s; ratio {peer_seconds / seconds:,.2f}"
    return Measurement(description, measured, f"ratio {min_ratio:,g}", peer_seconds / seconds >= min_ratio)
