"""Running one benchmark and printing its table."""

from importlib import import_module

from benchmarks.measure import get_peak_megabytes


def run_benchmark(name: str) -> int:
    """Print the rows of the benchmark `name` as a Markdown table, and return the number of missed targets."""
    print(f"\n### {name}\n\n| Work | Measured | Target | Met |\n|---|---|---|---|", flush=True)
    missed_count = 0
    for row in import_module(f"benchmarks.bench_{name}").iter_measurements():
        met = {True: "yes", False: "**no**", None: ""}[row.is_met]
        print(f"| {row.description} | {row.measured} | {row.target} | {met} |", flush=True)
        missed_count += row.is_met is False
    megabytes = max(get_peak_megabytes(), get_peak_megabytes(children=True))
    print(f"\nPeak memory of one process, peers included: {megabytes:,.0f} MB.", flush=True)
    return missed_count
