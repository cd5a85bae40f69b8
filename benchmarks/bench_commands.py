"""Commands as whole processes, from start to exit, and the claim reader on large input."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Measurement, compare_with_limit, measure_time
from exact.claims.reader import read_claims

EXAMPLES_DIRECTORY = Path(__file__).parents[1] / "examples"


def _time_command(*arguments: object, repeat: int = 5) -> float:
    command = [sys.executable, "-m", "separoid", *map(str, arguments)]
    return measure_time(lambda: subprocess.run(command, capture_output=True, check=True), repeat=repeat)[0]


def _report_time(description: str, seconds: float) -> Measurement:
    return Measurement(description, f"{seconds:.3g} s", "", None)


def iter_measurements() -> Iterator[Measurement]:
    first = EXAMPLES_DIRECTORY / "first.claim"
    yield compare_with_limit("`separoid --help`", _time_command("--help"), 0.3)
    yield compare_with_limit(
        "`check` of one provable claim", _time_command("check", first, "--claim", "b5_repaired"), 0.5
    )
    yield _report_time("`check` of one false claim", _time_command("check", first, "--claim", "b5"))
    yield _report_time("`explain` of it", _time_command("explain", first, "--claim", "b5"))
    with tempfile.TemporaryDirectory() as directory:
        yield _report_time(
            "`check` by induction on trees",
            _time_command("check", EXAMPLES_DIRECTORY / "any_tree.claim", "--save", directory),
        )
        yield _report_time("`verify` of that record", _time_command("verify", Path(directory) / "collecting.json"))
    for copies in (100, 1000):
        text = "".join(first.read_text().replace("def b5", f"def c{copy}") for copy in range(copies))
        yield _report_time(f"reading {2 * copies:,} claims", measure_time(lambda text=text: read_claims(text))[0])
