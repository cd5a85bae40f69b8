"""Claims about every semiring, and covering Markov trees on partitions."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.measure import Measurement, compare_with_limit, measure_time
from exact import Frame, covering_tree
from exact.claims.reader import load_claims
from separoid.pipeline import check_claim

ROOT_DIRECTORY = Path(__file__).resolve().parents[1]
CLAIM_FILES = (ROOT_DIRECTORY.parent / "shared/corpus/semirings.claim", ROOT_DIRECTORY / "tests/proofs/semirings.claim")
CYCLE_LENGTH = 12


def iter_measurements() -> Iterator[Measurement]:
    for path in filter(Path.is_file, CLAIM_FILES):
        runs = [measure_time(partial(check_claim, claim), repeat=1) for claim in load_claims(path)]
        seconds, slowest = max(runs, key=lambda run: run[0])
        description = f"the {len(runs)} claims of {path.parent.name}/{path.name}"
        yield compare_with_limit(f"the slowest of {description} ({slowest.name})", seconds, 2)
        count = sum(result.as_expected and result.verdict in ("proved", "refuted") for _, result in runs)
        yield Measurement(f"proved or refuted as marked, of {description}", str(count), "all", count == len(runs))
    rows = list(product([0, 1], repeat=CYCLE_LENGTH))
    worlds = Frame(range(len(rows)))
    frames = [
        worlds.coarsen(
            [[w for w, row in enumerate(rows) if (row[i - 1], row[i]) == pair] for pair in product([0, 1], repeat=2)]
        )
        for i in range(CYCLE_LENGTH)
    ]
    seconds, tree = measure_time(partial(covering_tree, frames), repeat=1)
    largest_size = max(frame.size for frame in tree.values())
    description = f"the largest frame that covers a cycle of {CYCLE_LENGTH} partitions of {len(rows):,} worlds"
    yield Measurement(description, f"{largest_size} elements, in {seconds:.3g} s", "8 elements", largest_size == 8)
