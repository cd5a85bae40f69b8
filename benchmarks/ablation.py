"""Disable each tactic, sample generator and shrink pass in turn, and report what changes.

    python -m benchmarks.ablation [--max-regressions N] [PREFIX...]

The claims are those of the audit, examples/literature and ../shared/claims; the proof tactics also
get the theorems of tests/proofs. Each is checked in this process, with work that is fixed by its `worlds` and
`samples`. A tactic is disabled only on the claims that it can affect.
"""

import argparse
import csv
import math
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from time import process_time
from typing import NamedTuple

import proofs.papers
from counterexamples.results import SearchOptions
from counterexamples.search.driver import falsify
from exact.claims.reader import load_claims
from exact.claims.reference.instances import Instance, compute_complexity_key
from exact.claims.terms import Claim
from exact.tactics import STATISTICS, TacticStatistics, disable_tactics, reset_statistics
from proofs.search.driver import find_proof
from separoid.audit.runner import DEFAULT_SAMPLES, DEFAULT_WORLDS
from separoid.options import CheckOptions
from separoid.pipeline import check_claim

ROOT = Path(__file__).resolve().parents[1]
REFERENCE_DIRECTORY = ROOT.parent / "shared" / "claims"
THEOREMS_PATH = ROOT / "tests" / "proofs" / "theorems.claim"
FRAME_SIZES = {"weak_transitivity": "2 2 3"}  # for reference claims, whose expected.csv has no such column
PROOF_GROUP = "proof."
COLUMNS = ["Tactic", "Calls", "Successes", "Work", "Claims", "Verdicts", "Larger", "Smaller", "Work ratio", "CPU ratio"]


class Observation(NamedTuple):
    """One check of one claim. `verdict` includes the size, and `complexity` is that of the counterexample, if any."""

    verdict: str
    complexity: tuple[int, ...]
    cpu_seconds: float
    statistics: dict[str, TacticStatistics]

    def get_statistics(self, name: str) -> TacticStatistics:
        return self.statistics.get(name, TacticStatistics())

    def sum_work(self, group: str) -> int:
        return sum(counters.work for name, counters in self.statistics.items() if name.startswith(group))


@dataclass(frozen=True)
class AblationRun:
    """The check of the claim `claim_name` with all tactics, and with one disabled."""

    claim_name: str
    baseline: Observation
    ablated: Observation

    @property
    def is_verdict_changed(self) -> bool:
        return self.ablated.verdict != self.baseline.verdict

    @property
    def is_larger(self) -> bool:
        return not self.is_verdict_changed and self.ablated.complexity > self.baseline.complexity

    @property
    def is_smaller(self) -> bool:
        return not self.is_verdict_changed and self.ablated.complexity < self.baseline.complexity


def iter_suite_claims() -> Iterator[Claim]:
    """Yield the claims of the three suites, each with a limit on its worlds."""
    for path in sorted(Path(proofs.papers.__file__).parent.rglob("*.claim")):
        for claim in load_claims(path):
            yield replace(claim, worlds=claim.worlds or DEFAULT_WORLDS, samples=claim.samples or DEFAULT_SAMPLES)
    for directory in filter(Path.is_dir, (ROOT / "examples" / "literature", REFERENCE_DIRECTORY)):
        with (directory / "expected.csv").open(encoding="utf-8") as file:
            rows = {row["claim"]: row for row in csv.DictReader(file)}
        for path in sorted(directory.glob("*.claim")):
            yield from (limit_claim(claim, rows[claim.name]) for claim in load_claims(path))


def limit_claim(claim: Claim, row: dict[str, str]) -> Claim:
    """Return `claim` limited to the size in `row`, its line of expected.csv.

    Where every pass would run and fail to decide, the claim gets a fixed number of samples or fixed frame sizes.
    """
    frame_sizes = map(int, (row.get("frame_sizes") or FRAME_SIZES.get(claim.name, "")).split())
    sizes = dict(zip((parameter.name for parameter in claim.frames), frame_sizes, strict=False))
    parameters = tuple(replace(each, size=sizes.get(each.name, each.size)) for each in claim.parameters)
    samples = DEFAULT_SAMPLES if row["verdict"] == "tested" else claim.samples
    return replace(claim, parameters=parameters, worlds=int(row["worlds"] or DEFAULT_WORLDS), samples=samples)


def observe_check(claim: Claim) -> Observation:
    """Check `claim` with no time limit, and return its result with the counters of the tactics that it called."""
    reset_statistics()
    start = process_time()
    result = check_claim(claim, CheckOptions(time=math.inf, workers=1))
    if result.interrupted:
        raise KeyboardInterrupt
    verdict = f"{result.verdict} {result.worlds or ''}{' smallest' * result.smallest}".strip()
    example = result.counterexample
    return _build_observation(
        verdict, compute_complexity_key(example.claim, example.instance) if example else (), start
    )


def observe_proof(claim: Claim) -> Observation:
    """Like `observe_check`, but run only the proof search. The verdict is empty if there is no proof."""

    def find_example(obligation: Claim) -> Instance | None:
        return falsify(obligation, SearchOptions(timeout=math.inf, worker_count=1), until_met=True).example

    reset_statistics()
    start = process_time()
    attempt = find_proof(claim, math.inf, find_example)
    proof = attempt.proof or attempt.where_defined_proof
    verdict = f"proved {proof.scope}{' where defined' * (not attempt.proof)}" if proof else ""
    return _build_observation(verdict, (), start)


def _build_observation(verdict: str, complexity: tuple[int, ...], start_time: float) -> Observation:
    statistics = {name: copy(counters) for name, counters in STATISTICS.items() if counters.calls}
    return Observation(verdict, complexity, process_time() - start_time, statistics)


def can_affect(name: str, baseline: Observation) -> bool:
    """Whether disabling the tactic `name` can make `baseline` worse.

    A proof tactic or a shrink pass matters only where it succeeded, and a generator only for a counterexample.
    """
    counters = baseline.get_statistics(name)
    if name.startswith((PROOF_GROUP, "shrink.")):
        return bool(counters.successes and baseline.verdict)
    return bool(counters.calls and (baseline.complexity or not name.startswith("generator.")))


def ablate_tactic(name: str, baselines: list[tuple[Claim, Observation]], max_regressions: int) -> list[AblationRun]:
    """Check the claims of `baselines` again without the tactic `name`, until `max_regressions` verdicts have changed.

    The claims on which it succeeded come first, and the cheapest of those.
    """
    affected = [(claim, baseline) for claim, baseline in baselines if can_affect(name, baseline)]
    affected.sort(key=lambda pair: (not pair[1].statistics[name].successes, pair[1].sum_work("")))
    observe = observe_proof if name.startswith(PROOF_GROUP) else observe_check
    runs: list[AblationRun] = []
    with disable_tactics(name):
        for claim, baseline in affected:
            runs.append(AblationRun(claim.name, baseline, observe(claim)))
            if sum(run.is_verdict_changed for run in runs) >= max_regressions:
                break
    return runs


def format_row(name: str, baselines: list[tuple[Claim, Observation]], runs: list[AblationRun]) -> str:
    """Return the table row of the tactic `name`. A ratio is ablated over baseline, on the claims that were rerun."""
    counters = [baseline.get_statistics(name) for _, baseline in baselines]
    group = PROOF_GROUP if name.startswith(PROOF_GROUP) else "search."
    works = [(each.ablated.sum_work(group), each.baseline.sum_work(group)) for each in runs]
    times = [(each.ablated.cpu_seconds, each.baseline.cpu_seconds) for each in runs]
    counts = [
        sum(each.calls for each in counters),
        sum(each.successes for each in counters),
        sum(each.work for each in counters),
        len(runs),
        sum(each.is_verdict_changed for each in runs),
        sum(each.is_larger for each in runs),
        sum(each.is_smaller for each in runs),
    ]
    regressions = [each.claim_name for each in runs if each.is_verdict_changed]
    regressions += [each.claim_name for each in runs if each.is_larger]
    cells = [name, *(f"{count:,}" for count in counts), _format_ratio(works), _format_ratio(times)]
    return f"| {' | '.join(cells)} | {', '.join(regressions[:3])} |"


def _format_ratio(pairs: list[tuple[float, float]]) -> str:
    denominator = sum(baseline for _, baseline in pairs)
    return f"{sum(ablated for ablated, _ in pairs) / denominator:.2f}" if denominator else ""


def print_table(names: list[str], baselines: list[tuple[Claim, Observation]], max_regressions: int) -> None:
    """Ablate each tactic in `names` on `baselines`, and print its row of a Markdown table."""
    print(f"{len(baselines)} claims, {sum(baseline.cpu_seconds for _, baseline in baselines):.0f} s of CPU time.\n")
    print(f"| {' | '.join(COLUMNS)} | Worse on |\n{'|---' * (len(COLUMNS) + 1)}|", flush=True)
    for name in names:
        print(format_row(name, baselines, ablate_tactic(name, baselines, max_regressions)), flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ablation", description=__doc__)
    parser.add_argument("prefixes", nargs="*", metavar="PREFIX", help="of tactic names, such as shrink.; all if none")
    parser.add_argument("--max-regressions", type=int, default=3, help="changed verdicts at which a tactic's run stops")
    arguments = parser.parse_args()
    for module in ("counterexamples.search.tasks", "proofs.search.prover"):  # they create every tactic
        import_module(module)
    names = sorted(name for name in STATISTICS if name.startswith(tuple(arguments.prefixes) or ""))
    if not names:
        parser.error(f"no tactic has such a name; choose from {', '.join(sorted(STATISTICS))}")
    claims = list(iter_suite_claims())
    if proof_names := [name for name in names if name.startswith(PROOF_GROUP)]:
        theorems = [replace(claim, worlds=DEFAULT_WORLDS) for claim in load_claims(THEOREMS_PATH)]
        baselines = [(claim, observe_proof(claim)) for claim in claims + theorems]
        print_table(proof_names, baselines, arguments.max_regressions)
    if search_names := [name for name in names if name not in proof_names]:
        print_table(search_names, [(claim, observe_check(claim)) for claim in claims], arguments.max_regressions)


if __name__ == "__main__":
    main()
