"""The two tests of section 5 of the factorization paper, on set-valued records.

Model (7) says that (X, Y) is independent of Z. Conditional independence says that X and Y are independent at each level
V, among the records whose set of Z contains V: the F-measure is then a product.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal

from exact.errors import SeparoidError
from exact.statistics.contingency import compute_margins
from exact.statistics.p_values import adjust_by_holm
from exact.statistics.recoding import RecodingGroup, SampleSizeWindow, propose_recoding
from exact.statistics.record_tables import RecordTables
from exact.statistics.records import Box, Names, Records, to_name_tuple
from exact.statistics.significance import TableTest, run_calibrated_tests, run_chi_square_test

TestMethod = Literal["calibrated", "paper"]


@dataclass(frozen=True)
class JointTest:
    """(X, Y) against Z. The table has a row for each cell of (X, Y) and a column for each set of Z."""

    table: TableTest
    rejected: bool
    window: SampleSizeWindow
    sizes: Mapping[Box, int]
    """The number of records that the table counts for each set of Z."""

    @property
    def p_value(self) -> float:
        return self.table.p_value


@dataclass(frozen=True)
class LevelTest:
    """X against Y among the records whose set of Z contains the level."""

    level: Box
    table: TableTest
    adjusted_p_value: float

    @property
    def records(self) -> int:
        return sum(self.table.fit.observed.values())


@dataclass(frozen=True)
class ConditionalTest:
    """X against Y given Z. The p-value is the least adjusted one of the levels."""

    levels: tuple[LevelTest, ...]
    p_value: float
    rejected: bool


@dataclass(frozen=True)
class IndependenceTests:
    """What was tested and how, the two tests, and a proposal for recoding Z."""

    x: tuple[str, ...]
    y: tuple[str, ...]
    given: tuple[str, ...]
    records: int
    method: TestMethod
    alpha: float
    joint: JointTest
    conditional: ConditionalTest
    recoding: tuple[RecodingGroup, ...]


def independence_tests(
    records: Records,
    x: Names,
    y: Names,
    *,
    given: Names = (),
    alpha: float = 0.1,
    impossible: Records | None = None,
    method: TestMethod = "calibrated",
) -> IndependenceTests:
    """Test (X, Y) against Z, and X against Y given Z, each at the significance level `alpha`.

    `impossible` lists the structural zeros: combinations of sets, for some or all of the variables, that cannot occur.
    The method "paper" is section 5 as printed, for comparison; it does not hold its significance level.
    """
    if not isinstance(records, Records):
        raise SeparoidError("the first argument must be Records; make them with Records(names, rows) or read_records")
    if method not in ("calibrated", "paper"):
        raise SeparoidError(f"there is no method {method!r}; choose calibrated or paper")
    if not 0 < alpha < 1:
        raise SeparoidError(f"the significance level is {alpha}; give a number between 0 and 1, such as 0.1")
    names = to_name_tuple(x), to_name_tuple(y), to_name_tuple(given)
    tables = RecordTables(records, *names, impossible)
    levels = _test_levels_as_printed(tables) if method == "paper" else _test_levels_calibrated(tables)
    [calibrated] = run_calibrated_tests([tables.fit_joint()])
    joint = calibrated
    if method == "paper":
        joint = run_chi_square_test(tables.fit_joint(containing=True), tables.count_printed_degrees_of_freedom())
    cells, sizes = compute_margins(joint.fit.observed)
    window = SampleSizeWindow(len(cells))
    min_p_value = min(level.adjusted_p_value for level in levels)
    return IndependenceTests(
        *names,
        len(records),
        method,
        alpha,
        JointTest(joint, joint.p_value < alpha, window, MappingProxyType(dict(sorted(sizes.items())))),
        ConditionalTest(levels, min_p_value, min_p_value < alpha),
        propose_recoding(calibrated, window, alpha=alpha),
    )


def _test_levels_calibrated(tables: RecordTables) -> tuple[LevelTest, ...]:
    """Test every level of `tables`, with Holm's correction over the levels that have a degree of freedom."""
    levels = tables.list_levels()
    tests = dict(zip(levels, run_calibrated_tests([tables.fit_level(level) for level in levels]), strict=True))
    testable = {level: test.p_value for level, test in tests.items() if test.degrees_of_freedom}
    adjusted = dict(zip(testable, adjust_by_holm(list(testable.values())), strict=True))
    return tuple(LevelTest(level, test, adjusted.get(level, 1.0)) for level, test in tests.items())


def _test_levels_as_printed(tables: RecordTables) -> tuple[LevelTest, ...]:
    """Test only the sets of Z that occur in `tables`, with no correction, as the paper does."""
    fits = {level: tables.fit_level(level) for level in tables.sets}
    tests = {level: run_chi_square_test(fit, fit.degrees_of_freedom) for level, fit in fits.items()}
    return tuple(LevelTest(level, test, test.p_value) for level, test in tests.items())
