"""The p-value of Pearson's statistic. This is the only module of the tests that computes with floats."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
from numpy.typing import NDArray

from exact.statistics.contingency import Fit, compute_margins

MIN_DRAWS = 199

_MIN_EXPECTED_COUNT = 5
_MAX_EXCEEDANCES = 50
_REFIT_ITERATIONS = 30
_BATCH_CELLS = 2_000_000
_SEED = 0

_Array = NDArray[Any]


def compute_chi_square_p_value(statistic: Fraction, degrees_of_freedom: int) -> float:
    """Return P(χ² ≥ `statistic`), or 1 if `degrees_of_freedom` is not positive."""
    if degrees_of_freedom <= 0:
        return 1.0
    half = mpmath.mpf(degrees_of_freedom) / 2
    return float(mpmath.gammainc(half, float(statistic) / 2, regularized=True))


def is_sparse(fit: Fit[Any, Any]) -> bool:
    """Whether some expected count of `fit` is too small for the chi-square approximation."""
    return fit.degrees_of_freedom > 0 and min(fit.expected.values()) < _MIN_EXPECTED_COUNT


def simulate_p_value(fit: Fit[Any, Any], *, draws: int) -> float:
    """Return the proportion of up to `draws` random tables under the model of `fit` whose statistic is at least its
    own.

    The draws are seeded, and stop early once the proportion is clearly not small (Besag and Clifford, 1991).
    """
    rows, columns = ({key: i for i, key in enumerate(margin)} for margin in compute_margins(fit.observed))
    observed = np.zeros((len(rows), len(columns)), dtype=np.int64)
    expected = np.zeros(observed.shape)
    for (row, column), count in fit.observed.items():
        observed[rows[row], columns[column]] = count
        expected[rows[row], columns[column]] = fit.expected[row, column]
    sample_tables = _sample_with_fixed_margins if expected.all() else _sample_by_bootstrap
    threshold = _compute_statistics(observed[None], expected)[0] * (1 - 1e-9)
    rng = np.random.default_rng(_SEED)
    draw_count = exceedance_count = 0
    while draw_count < draws:
        batch_size = min(max(MIN_DRAWS, 3 * draw_count), draws - draw_count, _BATCH_CELLS // expected.size)
        hits = np.flatnonzero(_compute_statistics(*sample_tables(observed, expected, batch_size, rng)) >= threshold)
        if exceedance_count + len(hits) >= _MAX_EXCEEDANCES:
            return _MAX_EXCEEDANCES / (draw_count + int(hits[_MAX_EXCEEDANCES - exceedance_count - 1]) + 1)
        draw_count, exceedance_count = draw_count + batch_size, exceedance_count + len(hits)
    return (exceedance_count + 1) / (draw_count + 1)


def adjust_by_holm(p_values: Sequence[float]) -> list[float]:
    """Return Holm's adjustment of `p_values`, in the same order. It is valid under any dependence of the tests."""
    adjusted, highest = list(p_values), 0.0
    for rank, i in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[i] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[i]))
    return adjusted


def _sample_with_fixed_margins(
    observed: _Array, expected: _Array, draws: int, rng: np.random.Generator
) -> tuple[_Array, _Array]:
    """Return `draws` random tables with the margins of `observed`, and their common fit `expected`.

    This permutation test is valid for any counts.
    """
    tables = np.empty((*observed.shape, draws), dtype=np.int64)
    column_remainders = np.repeat(observed.sum(axis=0)[:, None], draws, axis=1)
    for row, total in zip(tables, observed.sum(axis=1), strict=True):
        row_remainders, later_totals = np.full(draws, total), column_remainders.sum(axis=0)
        for j in range(len(column_remainders)):
            later_totals -= column_remainders[j]
            row[j] = rng.hypergeometric(column_remainders[j], later_totals, row_remainders)
            row_remainders -= row[j]
        column_remainders -= row
    return np.moveaxis(tables, 2, 0), expected


def _sample_by_bootstrap(
    observed: _Array, expected: _Array, draws: int, rng: np.random.Generator
) -> tuple[_Array, _Array]:
    """Return `draws` tables drawn from `expected`, each with its own fit: the parametric bootstrap, for structural
    zeros.
    """
    possible = expected > 0
    tables = np.zeros((draws, *observed.shape), dtype=np.int64)
    tables[:, possible] = rng.multinomial(observed.sum(), expected[possible] / expected.sum(), size=draws)
    rows, columns = tables.sum(axis=2), tables.sum(axis=1)
    b = np.ones(columns.shape)
    for _ in range(_REFIT_ITERATIONS):
        a = _divide_or_zero(rows, b @ expected.T)
        b = _divide_or_zero(columns, a @ expected)
    return tables, a[:, :, None] * expected * b[:, None, :]


def _compute_statistics(tables: _Array, fits: _Array) -> _Array:
    return np.asarray(_divide_or_zero((tables - fits) ** 2, fits).sum(axis=(1, 2)))


def _divide_or_zero(dividend: _Array, divisor: _Array) -> _Array:
    return np.asarray(np.divide(dividend, divisor, out=np.zeros(dividend.shape), where=divisor > 0))
