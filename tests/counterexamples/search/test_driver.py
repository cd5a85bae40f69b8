import csv
import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from math import inf

import pytest

from counterexamples.configurations import generators
from counterexamples.portfolio import SearchPass, ValueSearch
from counterexamples.results import SearchOptions, TacticResult
from counterexamples.search import tasks
from counterexamples.search.driver import falsify
from exact.claims.reader import load_claims, read_claims
from exact.claims.reference.evaluator import FrameMismatchError, replay_instance
from exact.claims.reference.instances import Instance, compute_complexity_key
from exact.errors import LimitError

B5 = "A: Frame, B: Frame, p: Potential[A], r: Potential[B]", "assert transport(p * r, A) == p * transport(r, A & B)"
THEOREM_5 = (
    "A: Frame, B: Frame, L: Frame, p: Potential[A], r: Potential[B]",
    "assume(independent(A, B, given=L))",
    "assert transport(p * r, L) == transport(p, L) * transport(r, L)",
)
COMMUTATIVE = "A: Frame, m: Mass[A], n: Mass[A]", "assert dempster(m, n) == dempster(n, m)"


def format_claim(parameters, *lines, options=""):
    return "\n    ".join([f"@claim({options})\ndef c({parameters}):", *lines])


def parse_claim(*parts, **options):
    return read_claims(format_claim(*parts, **options))[0]


def run_search(claim, max_worlds=None, timeout=60, **options):
    return falsify(claim, SearchOptions(timeout=timeout, max_worlds=max_worlds, worker_count=1), **options)


def test_the_reference_claims_are_refuted_at_exactly_their_sizes(shared):
    claims = {claim.name: claim for path in (shared / "claims").glob("*.claim") for claim in load_claims(path)}
    with (shared / "claims" / "expected.csv").open() as file:
        sizes = {row["claim"]: int(row["worlds"]) for row in csv.DictReader(file) if row["verdict"] == "refuted"}
    del sizes["weak_transitivity"]  # its smaller sizes would exceed the timeout; a benchmark covers it
    results = {name: run_search(claims[name]) for name in sizes}
    assert {name: result.counterexample.world_count for name, result in results.items()} == sizes
    assert all(result.is_smallest and result.stop_reason == "refuted" for result in results.values())


def test_a_counterexample_is_the_simplest_and_replays():
    claim = parse_claim(*B5)
    result = run_search(claim)
    assert replay_instance(claim, result.counterexample).status == "fails"
    assert (compute_complexity_key(claim, result.counterexample), result.is_smallest, result.decided_size) == (
        (3, 2, 4),
        True,
        2,
    )


def test_a_true_claim_is_decided_up_to_max_worlds():
    result = run_search(parse_claim(*THEOREM_5), 6)
    assert (result.decided_size, result.tried_size, result.stop_reason, result.is_exhausted) == (
        6,
        6,
        "finished",
        False,
    )
    assert result.configuration_count == result.met_count == 1 + 6 + 20 + 102 + 437 + 2341
    assert result.example.world_count == 1 and result.is_met_within_decided and not result.counterexample


def test_max_worlds_excludes_a_larger_counterexample_and_the_lower_limit_applies():
    assert run_search(parse_claim(*B5), 2).counterexample is None
    assert run_search(parse_claim(*B5, options="worlds=2"), 5).tried_size == 2


def test_fixed_sizes_exhaust_a_claim():
    result = run_search(parse_claim("A: Frame[2], B: Frame[3]", "assert len(A | B) >= 3"))
    assert (result.decided_size, result.is_exhausted, result.stop_reason, result.example.world_count) == (
        6,
        True,
        "finished",
        3,
    )
    result = run_search(parse_claim("X: Variable[5], Y: Variable[7], y: Element[Y]", "assert len(elements(y, X)) == 4"))
    assert (result.counterexample.world_count, result.is_smallest) == (35, True)


def test_a_claim_with_no_frames_has_one_world():
    assert run_search(parse_claim("t: Weight", "assert t * t <= t")).is_exhausted
    assert run_search(parse_claim("t: Weight", "assert t * t == t")).counterexample.world_count == 1


def test_unsatisfiable_assumptions_are_reported():
    result = run_search(parse_claim("A: Frame, B: Frame", "assume(A <= B and len(B) < len(A))", "assert A == B"), 6)
    assert (result.met_count, result.example, result.is_met_within_decided, result.tried_size) == (0, None, False, 6)


def test_until_met_stops_at_the_smallest_instance():
    result = run_search(parse_claim("A: Frame, B: Frame", "assume(not commute(A, B))", "assert A != B"), until_met=True)
    assert (result.stop_reason, result.example.world_count) == ("met", 3)


def test_undefined_instances_are_counted_and_a_one_sided_one_is_kept():
    claim = parse_claim("A: Frame, p: Potential[A]", "assert total(normalize(p)) == 1")
    result = run_search(claim, 3)
    assert result.undefined_count and compute_complexity_key(claim, result.one_sided) == (1, 0, 0)


def test_an_irrational_counterexample_leaves_its_size_undecided():
    result = run_search(parse_claim("t: Weight", "assert 2 * t * t != 1", options="worlds=1"))
    assert (result.irrational_size, result.counterexample, result.decided_size, result.tried_size) == (1, None, 0, 1)


def test_a_frame_mismatch_is_raised():
    with pytest.raises(FrameMismatchError):
        run_search(parse_claim("A: Frame, p: Potential[A], S: Subset[A]", "assert p[S] >= 0"))


def test_fixed_work_gives_the_same_result_for_any_time_slice(monkeypatch):
    claim = parse_claim(*COMMUTATIVE, options="worlds=4, samples=6")
    expected = run_search(claim, timeout=inf)
    run = tasks.TaskRunner.run_task
    monkeypatch.setattr(
        tasks.TaskRunner,
        "run_task",
        lambda self, task, time_limits: run(self, task, time_limits._replace(time_slice=0)),
    )
    assert run_search(replace(claim, expect="fails"), timeout=inf) == expected
    assert (expected.tried_size, expected.stop_reason) == (4, "finished")


def test_a_configuration_that_is_never_decided_does_not_hide_a_larger_counterexample(monkeypatch):
    monkeypatch.setattr(ValueSearch, "decide_all_values", lambda *_, **__: TacticResult(is_finished=False))
    claim = parse_claim("A: Frame, p: Distribution[A]", "assert total(p) * len(A) < 5")

    def stop_when_refuted(progress):
        if progress.refuted_size:
            raise KeyboardInterrupt

    result = run_search(claim, progress=stop_when_refuted)
    assert (result.counterexample.world_count, result.is_smallest, result.decided_size) == (5, False, 0)
    assert result.stop_reason == "interrupted"


def test_a_size_that_cannot_be_evaluated_is_not_tried():
    result = run_search(parse_claim("A: Frame[21]", "assert len(subsets(A)) > 0"))
    assert (result.tried_size, result.decided_size, result.is_exhausted, result.stop_reason) == (0, 0, False, "limit")
    assert "1,048,576 items" in result.limit_message


def test_with_fixed_samples_no_size_past_an_undecided_one_is_decided(monkeypatch):
    sizes = []
    monkeypatch.setattr(
        ValueSearch, "decide_all_values", lambda _, frames, **__: sizes.append(frames.world_count) or TacticResult()
    )
    assert run_search(parse_claim(*COMMUTATIVE, options="worlds=4, samples=6")).tried_size == 4 and sizes == [1]


def test_with_fixed_samples_rarely_satisfied_assumptions_are_solved_for(monkeypatch):
    monkeypatch.setattr(ValueSearch, "decide_all_values", lambda *_, **__: TacticResult())
    lines = "assume(all(997 * p[x] == 1 for x in A))", "assert len(A) < 3"
    claim = parse_claim("A: Frame, p: Potential[A]", *lines, options="worlds=3, samples=6")
    assert run_search(claim).counterexample.world_count == 3


def test_fixed_sizes_above_the_world_limit_are_rejected():
    with pytest.raises(LimitError, match="need 400 worlds"):
        run_search(parse_claim("X: Variable[20], Y: Variable[20]", "assert X == Y"))


@pytest.mark.parametrize("separators", [("assume(", ")\n    assert "), ("assert not (", ") or ")])
def test_a_random_task_finds_a_parity_among_five_frames(separators):
    independences = " and ".join(f"independent({', '.join(four)})" for four in combinations("ABCDE", 4))
    claim = parse_claim(
        ", ".join(f"{name}: Frame" for name in "ABCDE"), independences.join(separators) + "independent(A, B, C, D, E)"
    )
    runner, time_limits = tasks.TaskRunner(claim, 0), tasks.TimeLimits(inf, inf, inf)
    shards = (
        runner.run_task(tasks.RandomTask(task_index, SearchPass("refute", 0), 12, 20), time_limits)
        for task_index in range(50)
    )
    assert (
        next(shard.statistics.counterexample for shard in shards if shard.statistics.counterexample).world_count == 16
    )


def test_a_seed_is_tried_and_shrunk_beyond_the_sizes_that_can_be_enumerated():
    claim = parse_claim("A: Frame[13], B: Frame", "assert len(B) < 13", options="worlds=14")
    seed = Instance(
        52,
        dict(
            zip(
                "AB",
                generators.restrict_frames(generators.build_independent_frames([13]) * 2, [*range(13)] * 4),
                strict=True,
            )
        ),
    )
    result = run_search(claim, seeds=[seed])
    assert (result.counterexample.world_count, result.tried_size, result.is_smallest) == (13, 11, False)


def test_random_configurations_find_what_is_too_large_to_enumerate():
    claim = parse_claim("A: Frame[12], B: Frame", "assert not independent(A, B)")
    result = run_search(claim, 24, timeout=inf)
    assert (result.counterexample.world_count, result.tried_size, result.is_smallest) == (12, 11, True)


def test_the_timeout_ends_a_search_and_progress_is_reported():
    reports = []
    result = run_search(parse_claim(*THEOREM_5), timeout=0.7, progress=reports.append)
    assert (
        result.stop_reason == "time"
        and all(report.decided_size <= result.decided_size for report in reports)
        and reports
    )
    assert run_search(parse_claim(*THEOREM_5), timeout=0).tried_size == 0


def test_a_small_counterexample_needs_no_solver_and_no_pool():
    script = (
        "import sys; from counterexamples.search.driver import falsify, SearchOptions\n"
        "from exact.claims.reader import read_claims\n"
        f"assert falsify(read_claims({format_claim(*B5)!r})[0], SearchOptions()).is_smallest\n"
        "print(*{'sympy', 'z3', 'flint', 'hypothesis', 'distributed', 'loky'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
