"""Pearson's test of a two-way table, with its p-value."""

from collections.abc import Sequence
from dataclasses import dataclass

from exact.statistics.contingency import Fit
from exact.statistics.p_values import MIN_DRAWS, compute_chi_square_p_value, is_sparse, simulate_p_value
from exact.statistics.records import Box

_DRAWS_PER_TABLE = 2_000
_MAX_SIMULATED_CELLS = 10_000_000


@dataclass(frozen=True)
class TableTest:
    """Pearson's test of one table. If it is `simulated`, the p-value comes from random tables, not from χ²."""

    fit: Fit[Box, Box]
    degrees_of_freedom: int
    p_value: float
    simulated: bool = False


def run_chi_square_test(fit: Fit[Box, Box], degrees_of_freedom: int) -> TableTest:
    return TableTest(fit, degrees_of_freedom, compute_chi_square_p_value(fit.statistic, degrees_of_freedom))


def run_calibrated_tests(fits: Sequence[Fit[Box, Box]]) -> list[TableTest]:
    """Return the χ² test of each of `fits`, with a simulated p-value where the table is sparse.

    More tables need smaller p-values, and so more draws. The total work is fixed, and the tables with the smallest
    asymptotic p-values get the most draws.
    """
    tests = [run_chi_square_test(fit, fit.degrees_of_freedom) for fit in fits]
    sparse = sorted((i for i, fit in enumerate(fits) if is_sparse(fit)), key=lambda i: tests[i].p_value)
    for rank, i in enumerate(sparse, 1):
        max_draws = _MAX_SIMULATED_CELLS // (rank**2 * len(fits[i].expected))
        draws = max(MIN_DRAWS, min(max_draws, _DRAWS_PER_TABLE * max(5, len(fits)) - 1))
        tests[i] = TableTest(
            fits[i], fits[i].degrees_of_freedom, simulate_p_value(fits[i], draws=draws), simulated=True
        )
    return tests
