"""The sample-size window (6) of the factorization paper, and a proposal for recoding Z.

The paper says to start from the highest residuals and gives no algorithm; this one is ours.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from exact.statistics.contingency import compute_margins, fit_table
from exact.statistics.records import Box
from exact.statistics.significance import TableTest, run_calibrated_tests


@dataclass(frozen=True)
class SampleSizeWindow:
    """From 6 to 25 records for each cell of (X, Y)."""

    cell_count: int

    @property
    def low(self) -> int:
        return 6 * self.cell_count

    @property
    def high(self) -> int:
        return 25 * self.cell_count

    def classify_count(self, record_count: int) -> Literal["below", "inside", "above"]:
        return "below" if record_count < self.low else "above" if record_count > self.high else "inside"


@dataclass(frozen=True)
class RecodingGroup:
    """Sets of Z to be recoded as one value."""

    sets: tuple[Box, ...]
    records: int


def propose_recoding(test: TableTest, window: SampleSizeWindow, *, alpha: float) -> tuple[RecodingGroup, ...]:
    """Return groups of the sets of Z to recode as one value, or () if nothing would change.

    If `test` rejects model (7) at level `alpha`, the model holds within each group. Otherwise the groups pool the sets
    whose counts are below `window`.
    """
    _, sizes = compute_margins(test.fit.observed)
    groups = list(_iter_homogeneous_groups(test, alpha) if test.p_value < alpha else _pool_small_sets(sizes, window))
    if len(groups) == len(sizes):
        return ()
    return tuple(RecodingGroup(tuple(sorted(group)), sum(sizes[level] for level in group)) for group in sorted(groups))


def _iter_homogeneous_groups(joint_test: TableTest, alpha: float) -> Iterator[list[Box]]:
    """Split the columns of `joint_test` by the residuals' signs in the worst row, until `alpha` rejects no part."""
    pending = [joint_test]
    while pending:
        test = pending.pop()
        fit = test.fit
        rows, columns = compute_margins(fit.observed)
        if test.p_value >= alpha:
            yield list(columns)
            continue
        worst_row, _ = max(fit.observed, key=fit.compute_squared_residual)
        positive_columns = {
            z
            for z in columns
            if (worst_row, z) in fit.observed and fit.observed[worst_row, z] > fit.expected[worst_row, z]
        }
        impossible_cells = {(row, z) for row in rows for z in columns} - fit.observed.keys()
        for side in (True, False):
            counts = {cell: count for cell, count in fit.observed.items() if (cell[1] in positive_columns) == side}
            pending += run_calibrated_tests([fit_table(counts, impossible=impossible_cells)])


def _pool_small_sets(sizes: Counter[Box], window: SampleSizeWindow) -> list[list[Box]]:
    """Group the sets in `sizes`, smallest first, until the record count of each group reaches `window`."""
    groups: list[list[Box]] = [[]]
    record_count = 0
    for level in sorted(sizes, key=sizes.__getitem__):
        if record_count >= window.low:
            groups.append([])
            record_count = 0
        groups[-1].append(level)
        record_count += sizes[level]
    if record_count < window.low and len(groups) > 1:
        groups[-2:] = [groups[-2] + groups[-1]]
    return groups
