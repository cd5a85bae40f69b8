"""Run the benchmarks: `python -m benchmarks [NAME...]`. Each runs in a process of its own, to measure its memory."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.report import run_benchmark

BENCHMARK_NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARK_NAMES)}; all if none")
    names = parser.parse_args().names or BENCHMARK_NAMES
    if unknown := set(names) - set(BENCHMARK_NAMES):
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(BENCHMARK_NAMES)}")
    missed_count = 0
    for name in names:
        with ProcessPoolExecutor(1, get_context("spawn")) as executor:
            missed_count += executor.submit(run_benchmark, name).result()
    print(f"\nTargets missed: {missed_count}")
    sys.exit(bool(missed_count))


if __name__ == "__main__":
    main()
