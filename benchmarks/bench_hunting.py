"""The time to the first counterexample of its final size, for each claim in examples/literature, on one core."""

from collections.abc import Iterator
from pathlib import Path
from time import monotonic

from benchmarks.measure import Measurement
from counterexamples.results import SearchOptions, SearchProgress
from counterexamples.search.driver import falsify
from exact.claims.reader import load_claims
from exact.claims.terms import Claim

LITERATURE_DIRECTORY = Path(__file__).resolve().parents[1] / "examples" / "literature"
TIMEOUT_SECONDS = 10


def measure_falsification(claim: Claim) -> Measurement:
    reports: list[SearchProgress] = []
    start = monotonic()
    result = falsify(claim, SearchOptions(timeout=TIMEOUT_SECONDS, worker_count=1), progress=reports.append)
    seconds, target = monotonic() - start, f"{TIMEOUT_SECONDS} s"
    if not result.counterexample:
        return Measurement(claim.name, "no counterexample", target, False)
    world_count = result.counterexample.world_count
    seconds = next((report.seconds for report in reports if report.refuted_size == world_count), seconds)
    size = f"{world_count} worlds, {'the smallest' if result.is_smallest else f'none up to {result.decided_size}'}"
    return Measurement(claim.name, f"{seconds:.2f} s; {size}", target, seconds <= TIMEOUT_SECONDS)


def iter_measurements() -> Iterator[Measurement]:
    for path in sorted(LITERATURE_DIRECTORY.glob("*.claim")):
        yield from map(measure_falsification, load_claims(path))
