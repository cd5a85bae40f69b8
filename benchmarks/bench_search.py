"""The search, through `separoid.check` with no proof. `bench_search_long` has the rows that take minutes."""

from collections.abc import Iterator
from functools import partial
from statistics import median
from typing import Any

from benchmarks.measure import Measurement, compare_with_limit, compare_with_peer, get_peak_megabytes, measure_time
from benchmarks.search_peers import falsify_b5_with_hypothesis
from separoid import check
from separoid.results import Result

THEOREM_5 = """
@claim
def theorem_5(A: Frame, B: Frame, L: Frame, p1: Potential[A], p2: Potential[B], p: Potential[L]):
    assume(independent(A, B, given=L))
    assert transport(p1 * p2 * p, L) == transport(p1, L) * transport(p2, L) * p
"""
B5 = """
@claim
def b5(A: Frame, B: Frame, p1: Potential[A], p2: Potential[B]):
    assert transport(p1 * p2, A) == p1 * transport(p2, A & B)
"""
WEAK_TRANSITIVITY = """
def ci(p, A, B, C):
    return transport(p, A | B | C) * transport(p, C) == transport(p, A | C) * transport(p, B | C)

@claim
def weak_transitivity(A: Variable, B: Variable, C: Variable, p: Distribution[A | B | C]):
    assume(positive(p) and ci(p, A, B, bottom) and ci(p, A, B, C))
    assert ci(p, A, C, bottom) or ci(p, B, C, bottom)
"""


def time_check(text: str, verdict: str, size: int | None, *, repeat: int = 1, **options: Any) -> tuple[float, Result]:
    """Return the time and the result of `check` on `text`. It must give `verdict`, and `size` worlds unless None."""
    seconds, [result] = measure_time(lambda: check(text, proof=False, **options), repeat=repeat)
    assert result.verdict == verdict and size in (None, result.worlds), result
    return seconds, result


def measure_memory(description: str, max_gigabytes: int, worker_count: int) -> Measurement:
    """Bound the peak memory by that of this process plus `worker_count` times that of the largest worker."""
    used_gigabytes = (get_peak_megabytes() + worker_count * get_peak_megabytes(children=True)) / 2**10
    return Measurement(description, f"{used_gigabytes:.2f} GB", f"{max_gigabytes} GB", used_gigabytes <= max_gigabytes)


def iter_measurements() -> Iterator[Measurement]:
    b5_seconds, _ = time_check(B5, "refuted", 3, repeat=5)
    yield compare_with_limit("B5: the smallest counterexample, after start-up", b5_seconds, 0.05)
    seconds, _ = time_check(THEOREM_5, "bounded", 8, worlds=8)
    yield compare_with_limit("Theorem 5: all values up to 8 worlds", seconds, 5)
    seconds, _ = time_check(WEAK_TRANSITIVITY, "refuted", 12, workers=2)
    yield compare_with_limit("Weak transitivity: the counterexample with 12 worlds", seconds, 10)
    yield measure_memory("Memory for the rows above", 1, worker_count=2)
    times, sizes = zip(
        *(measure_time(partial(falsify_b5_with_hypothesis, seed), repeat=1) for seed in range(9)), strict=True
    )
    peer = f"Hypothesis (median of 9 seeds; 3 worlds in {sizes.count(3)})"
    yield compare_with_peer("B5: the smallest counterexample", b5_seconds, peer, median(times), 100)
