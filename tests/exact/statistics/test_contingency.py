import random
from fractions import Fraction
from itertools import product
from math import comb

import numpy as np
import pytest

from exact.errors import LimitError
from exact.statistics.contingency import compute_margins, fit_table
from exact.statistics.p_values import adjust_by_holm, compute_chi_square_p_value, simulate_p_value


def fit_rows(*rows):
    """Fit the table of counts `rows`, in which None is a structural zero."""
    cells = {(i, j): count for i, row in enumerate(rows) for j, count in enumerate(row)}
    return fit_table(cells, impossible={cell for cell, count in cells.items() if count is None})


def test_pearson_agrees_with_scipy():
    stats = pytest.importorskip("scipy.stats")
    rng = random.Random(0)
    for _ in range(20):
        rows = [[rng.randint(1, 40) for _ in range(3)] for _ in range(rng.randint(2, 5))]
        fit, expected = fit_rows(*rows), stats.chi2_contingency(rows, correction=False)
        assert float(fit.statistic) == pytest.approx(expected.statistic)
        assert fit.statistic == sum(map(fit.compute_squared_residual, fit.observed))
        assert compute_chi_square_p_value(fit.statistic, fit.degrees_of_freedom) == pytest.approx(expected.pvalue)


def test_a_fit_with_structural_zeros_solves_the_likelihood_equations():
    rng = random.Random(1)
    kinds = set()
    for _ in range(60):
        rows = [[rng.choice([None, rng.randint(1, 30), rng.randint(1, 9)]) for _ in range(4)] for _ in range(4)]
        fit = fit_rows(*rows)
        kinds.add(fit.exact)
        for actual, expected in zip(compute_margins(fit.expected), compute_margins(fit.observed), strict=True):
            assert actual == (expected if fit.exact else pytest.approx(expected, rel=1e-15))
        cells = [(i, j) for i, j in product(range(4), repeat=2) if rows[i][j]]
        design = np.array([[k in (i, 4 + j) for k in range(8)] for i, j in cells], dtype=float)
        assert fit.degrees_of_freedom == len(cells) - np.linalg.matrix_rank(design)
        logarithms = np.log([float(fit.expected[cell]) for cell in cells])
        assert design @ np.linalg.lstsq(design, logarithms)[0] == pytest.approx(logarithms)
    assert kinds == {True, False}


def test_a_cell_that_is_empty_at_all_four_levels_leaves_six_degrees_of_freedom():
    full = [[5, 6, 7, 8]] * 3
    assert fit_rows(*full, [1, 2, 3, 4]).degrees_of_freedom == 9
    assert fit_rows(*full, [None, 2, 3, 4]).degrees_of_freedom == 8
    assert fit_rows(*full, [None] * 4).degrees_of_freedom == 6


def test_cells_that_the_margins_force_to_zero_are_left_out():
    fit = fit_rows([3, 4, None], [5, 1, None], [0, 0, 7])
    assert (fit.degrees_of_freedom, fit.exact, fit.statistic) == (1, True, fit_rows([3, 4], [5, 1]).statistic)


def test_the_simulated_tail_is_that_of_the_hypergeometric_distribution():
    assert simulate_p_value(fit_rows([5, 0], [0, 5]), draws=9_999) == pytest.approx(2 / comb(10, 5), rel=0.4)
    assert simulate_p_value(fit_rows([2, 2], [2, 2]), draws=9_999) == 1
    assert simulate_p_value(fit_rows([None, 9, 0], [0, None, 9], [9, 0, None]), draws=999) < 0.01


def test_tails_of_extreme_statistics():
    assert compute_chi_square_p_value(Fraction(0), 3) == compute_chi_square_p_value(Fraction(5), 0) == 1
    assert compute_chi_square_p_value(Fraction(10**8), 9) == 0
    for degrees_of_freedom in (50_001, 99_000):
        assert compute_chi_square_p_value(Fraction(degrees_of_freedom), degrees_of_freedom) == pytest.approx(
            0.5, abs=0.01
        )
        assert compute_chi_square_p_value(Fraction(degrees_of_freedom, 2), degrees_of_freedom) == 1
        assert compute_chi_square_p_value(Fraction(degrees_of_freedom * 11, 10), degrees_of_freedom) < 1e-40


def test_holm_adjustment():
    assert adjust_by_holm([0.01, 0.04, 0.03, 0.5]) == pytest.approx([0.04, 0.09, 0.09, 0.5])


def test_an_oversized_table_is_rejected():
    with pytest.raises(LimitError, match="100,000"):
        fit_table({(i, i): 1 for i in range(400)})
