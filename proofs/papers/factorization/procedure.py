"""The statistical procedure of section 5, as printed and as repaired."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from random import Random

from exact.statistics.independence_tests import IndependenceTests, TestMethod, independence_tests
from exact.statistics.record_tables import RecordTables
from exact.statistics.records import Records
from exact.statistics.significance import TableTest, run_calibrated_tests, run_chi_square_test
from proofs.papers.catalogue import ExampleValue, worked_example
from proofs.papers.factorization.example import BOX_MASSES

BoxCounts = Mapping[tuple[str, str, str], int]
"""How often each box occurs. A box is given by the letters of its values of X, Y and Z."""

SIGNIFICANCE_LEVEL, RUN_COUNT = 0.1, 300
RATE_TOLERANCE = 0.045  # about 2.5 standard errors of a rate of 0.1 in that many runs

# Sets of Z with their weights. Under each distribution (X, Y) is independent of Z.
DISTRIBUTIONS = {
    "a chain of four sets": {"a": 1, "ab": 1, "abc": 1, "abcd": 5},
    "five wide sets and their elements": {
        z: 12 if len(z) > 1 else 1 for wide in ("abcd", "efgh", "ijkl", "mnop", "qrst") for z in (wide, *wide)
    },
}


def _make_records(counts: BoxCounts) -> Records:
    return Records(["X", "Y", "Z"], {tuple(map(tuple, letters)): count for letters, count in counts.items()})


def _run_tests(counts: BoxCounts, method: TestMethod, impossible: Records | None = None) -> IndependenceTests:
    """Test X against Y given Z on `counts` by `method`, with the structural zeros `impossible`."""
    return independence_tests(_make_records(counts), "X", "Y", given="Z", method=method, impossible=impossible)


def _compute_degrees_of_freedom(method: TestMethod, *, impossible_cell: tuple[str, str] | None = None) -> int:
    """Return the degrees of freedom of model (7) on 2×2×4 by `method`, with `impossible_cell` of (X, Y) excluded."""
    counts = {letters: 10 for letters in product("pq", "rs", "abcd") if letters[:2] != impossible_cell}
    return _run_tests(
        counts, method, Records(["X", "Y"], [impossible_cell] if impossible_cell else [])
    ).joint.table.degrees_of_freedom


@worked_example(source="Factorization paper, section 5")
def nine_degrees_of_freedom() -> Iterator[ExampleValue]:
    """Model (7) on a full table of 2×2×4 cells has 9 degrees of freedom."""
    yield ExampleValue("the cells less the rank of the design", _compute_degrees_of_freedom("calibrated"), 9)


@worked_example(source="Factorization paper, section 5", expect="differs")
def one_degree_for_each_structural_zero() -> Iterator[ExampleValue]:
    """Each impossible triple costs one degree of freedom. Here one cell of (X, Y) is impossible at all 4 levels."""
    yield ExampleValue(
        "degrees of freedom",
        _compute_degrees_of_freedom("calibrated", impossible_cell=("q", "s")),
        _compute_degrees_of_freedom("paper", impossible_cell=("q", "s")),
    )


@worked_example(source="Factorization paper, section 5")
def degrees_of_freedom_from_the_rank() -> Iterator[ExampleValue]:
    """That cell also takes its parameter with it: 12 cells less a design of rank 6."""
    yield ExampleValue("degrees of freedom", _compute_degrees_of_freedom("calibrated", impossible_cell=("q", "s")), 6)


def _simulate_rejection_rates(test: Callable[[RecordTables], TableTest]) -> Iterator[ExampleValue]:
    """Yield for each distribution whether `test` rejects the true model at about the significance level."""
    for name, weights in DISTRIBUTIONS.items():
        distribution = {(x, "r", z): weight for x in "pq" for z, weight in weights.items()}
        random, rejections = Random(0), 0
        for _ in range(RUN_COUNT):
            sample = Counter(random.choices(list(distribution), list(distribution.values()), k=1_500))
            rejections += (
                test(RecordTables(_make_records(sample), ["X"], ["Y"], ["Z"], None)).p_value < SIGNIFICANCE_LEVEL
            )
        label = f"{name}: {rejections} rejections in {RUN_COUNT} runs are near {SIGNIFICANCE_LEVEL:.0%}"
        yield ExampleValue(label, abs(rejections / RUN_COUNT - SIGNIFICANCE_LEVEL) <= RATE_TOLERANCE, True)


@worked_example(source="Factorization paper, section 5", expect="differs")
def statistic_is_chi_square() -> Iterator[ExampleValue]:
    """The test of model (7) rejects a true model at the rate 0.1. The records are simulated, with a fixed seed."""
    return _simulate_rejection_rates(
        lambda tables: run_chi_square_test(tables.fit_joint(containing=True), tables.count_printed_degrees_of_freedom())
    )


@worked_example(source="Factorization paper, section 5")
def statistic_on_exact_sets_is_chi_square() -> Iterator[ExampleValue]:
    """On the same records it does so when each is counted once, for its own set of Z."""
    return _simulate_rejection_rates(lambda tables: run_calibrated_tests([tables.fit_joint()])[0])


def _make_example_counts() -> BoxCounts:
    """Return 800 records in exactly the proportions of the example."""
    return {letters: int(800 * value) for letters, value in BOX_MASSES.items()}


@worked_example(source="Factorization paper, model (7)", expect="differs")
def model_7_tests_conditional_independence() -> Iterator[ExampleValue]:
    """A test of conditional independence should pass 800 records in exactly the proportions of the example."""
    yield ExampleValue("model (7) is rejected", _run_tests(_make_example_counts(), "paper").joint.rejected, False)


@worked_example(source="Factorization paper, section 4")
def testing_at_each_level() -> Iterator[ExampleValue]:
    """X against Y, on the records whose set of Z contains a level, fits those 800 records exactly."""
    for level_test in _run_tests(_make_example_counts(), "calibrated").conditional.levels:
        yield ExampleValue(f"χ² at the level {''.join(level_test.level[0])}", level_test.table.fit.statistic, 0)


_OVERLAPPING_COUNTS: BoxCounts = {("p", "r", "ab"): 50, ("q", "s", "bc"): 50}


@worked_example(source="Factorization paper, section 5", expect="differs")
def focal_sets_are_the_levels() -> Iterator[ExampleValue]:
    """In 50 records p×r×ab and 50 records q×s×bc, X and Y are dependent at b. The focal sets of Z should show it."""
    yield ExampleValue(
        "independence is rejected at ab or bc", _run_tests(_OVERLAPPING_COUNTS, "paper").conditional.rejected, True
    )


@worked_example(source="Factorization paper, section 5")
def intersections_are_levels_too() -> Iterator[ExampleValue]:
    """With the intersections of the focal sets among the levels, the dependence is found."""
    levels = _run_tests(_OVERLAPPING_COUNTS, "calibrated").conditional.levels
    yield ExampleValue(
        "rejected at",
        ["".join(level_test.level[0]) for level_test in levels if level_test.adjusted_p_value < SIGNIFICANCE_LEVEL],
        ["b"],
    )
