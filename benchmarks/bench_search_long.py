"""The size that the search decides in a minute, its speed against peers with that timeout, and its speedup on two
cores.
"""

from collections.abc import Callable, Iterator

from benchmarks import search_peers
from benchmarks.bench_search import THEOREM_5, measure_memory, time_check
from benchmarks.measure import Measurement, compare_with_peer, measure_time

TIMEOUT_SECONDS = 60
THEOREM_12 = """
@claim
def theorem_12(
    A: Frame, B: Frame, C: Frame, L: Frame, q1: Potential[A | L], q2: Potential[B | L], q3: Potential[C | L]
):
    assume(independent(A, B, C, given=L))
    assert transport(q1 * q2 * q3, A | L) == q1 * transport(q2, L) * transport(q3, L)
"""


def _measure_decided_size(name: str, text: str, min_worlds: int) -> Measurement:
    _, result = time_check(text, "bounded", None, time=TIMEOUT_SECONDS, workers=2)
    worlds = result.worlds or 0
    return Measurement(
        f"{name}: all values, in 60 s on two cores", f"{worlds} worlds", f"{min_worlds} worlds", worlds >= min_worlds
    )


def _measure_peer(name: str, peer: Callable[[int, float], bool | None], separoid_seconds: float) -> Measurement:
    seconds, answers = measure_time(lambda: list(search_peers.iter_peer_answers(peer, 6, TIMEOUT_SECONDS)), repeat=1)
    assert all(answers), name
    label = name if len(answers) == 6 else f"{name}, cut off with {len(answers)} worlds done,"
    return compare_with_peer("Theorem 5: all values up to 6 worlds", separoid_seconds, label, seconds, 1000)


def iter_measurements() -> Iterator[Measurement]:
    yield _measure_decided_size("Theorem 5", THEOREM_5, 10)
    yield _measure_decided_size("Theorem 12", THEOREM_12, 7)
    yield measure_memory("Memory for the rows above", 4, worker_count=2)
    (serial_seconds, serial_result), (parallel_seconds, parallel_result) = (
        time_check(THEOREM_12, "bounded", 8, worlds=8, time=600, workers=n) for n in (1, 2)
    )
    assert serial_result.met == parallel_result.met
    yield compare_with_peer(
        "Theorem 12: all values up to 8 worlds, on two cores", parallel_seconds, "one core", serial_seconds, 1.7
    )
    seconds, _ = time_check(THEOREM_5, "bounded", 6, worlds=6, repeat=5)
    yield _measure_peer("sympy", search_peers.check_theorem_5_with_sympy, seconds)
    yield _measure_peer("z3", search_peers.check_theorem_5_with_z3, seconds)
