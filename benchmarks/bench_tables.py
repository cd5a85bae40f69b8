"""How the time to read a table grows with its rows, and how soon PCR6 past its limits is refused."""

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Measurement, compare_with_limit, measure_time
from exact import Frame, LimitError, Mass, number, pcr6, read_masses, read_records

ROW_COUNT = 3_000
MAX_GROWTH = 15


def _format_set_row(index: int) -> str:
    return "{" + ", ".join(f"e{bit}" for bit in range(16) if index + 1 >> bit & 1) + f"}};{index % 97 + 1}"


_TABLES: list[tuple[str, str, Callable[[int], str], Callable[[Path], object]]] = [
    ("a set in each row", "set;m", _format_set_row, lambda path: read_masses(path, rescale=True)),
    ("a source in each row", "source;a;b;*", lambda index: f"s{index};0.5;0.25;0.25", read_masses),
    ("a mass in each row", "source;set;m", lambda index: f"s{index // 4};{'abcd'[index % 4]};0.25", read_masses),
    ("a record in each row", "X;Y", lambda index: f"p{index % 7};{'r|s' if index % 3 else 't'}", read_records),
]


def iter_measurements() -> Iterator[Measurement]:
    with TemporaryDirectory() as directory:
        path = Path(directory) / "table.csv"
        for description, header, format_row, read_table in _TABLES:
            times = []
            for row_count in ROW_COUNT, 10 * ROW_COUNT:
                path.write_text("\n".join([header, *map(format_row, range(row_count))]), encoding="utf-8")
                times.append(measure_time(lambda read_table=read_table: read_table(path))[0])
            growth = times[1] / times[0]
            measured = f"{times[1]:.2g} s, {growth:.1f} times as long as a tenth"
            yield Measurement(
                f"{10 * ROW_COUNT:,} rows, {description}", measured, f"{MAX_GROWTH} times", growth <= MAX_GROWTH
            )
    rng, frame = random.Random(0), Frame(["a", "b"])
    shares = [number(rng.random()) for _ in range(40)]
    sources = [Mass(frame, {"ab"[index % 2]: share, ("a", "b"): 1 - share}) for index, share in enumerate(shares)]

    def combine_sources() -> None:
        with suppress(LimitError):
            pcr6(*sources)

    yield compare_with_limit("refusing PCR6 of 40 sources with 16 digits", measure_time(combine_sources)[0], 1)
