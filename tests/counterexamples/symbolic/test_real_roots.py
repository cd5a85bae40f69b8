from random import Random
from time import monotonic

import pytest
from flint import fmpq, fmpq_poly

from counterexamples.symbolic.budgets import create_budget
from counterexamples.symbolic.real_roots import approximate_real_roots
from exact.budget import DeadlineExceeded, WorkLimitExceeded

X = fmpq_poly([0, 1])


def test_the_roots_of_random_polynomials_are_those_that_flint_finds():
    random, root_count = Random(0), 0
    for _ in range(300):
        coefficients = [random.randint(-9, 9) * 10 ** random.choice([0, 0, 6]) for _ in range(random.randint(3, 8))]
        for factor, _ in fmpq_poly(coefficients).factor()[1]:
            if factor.degree() > 1:
                expected = sorted(float(root.real) for root, _ in factor.complex_roots() if root.imag.is_zero())
                actual = sorted(map(float, approximate_real_roots(factor, create_budget(10**6))))
                assert actual == pytest.approx(expected, rel=1e-9, abs=0)
                root_count += len(expected)
    assert root_count > 300


@pytest.mark.parametrize("cofactor", [1, X + 3])
def test_close_roots_are_separated_and_close_complex_roots_are_not_real(cofactor):
    square, tolerance = (3 * X - 1) ** 2 * cofactor, fmpq(2, 10**1000)
    below, above = sorted(root for root in approximate_real_roots(square - tolerance, create_budget(10**7)) if root > 0)
    assert -fmpq(1, 10**499) < 3 * below - 1 < 0 < 3 * above - 1 < fmpq(1, 10**499)
    assert all(root < 0 for root in approximate_real_roots(square + tolerance, create_budget(10**7)))


def test_the_work_and_the_deadline_end_a_long_isolation():
    polynomial = (X - fmpq(1, 3)) ** 2 * (X + 3) + fmpq(1, 10**10000)
    with pytest.raises(WorkLimitExceeded):
        approximate_real_roots(polynomial, create_budget(10**4))
    with pytest.raises(DeadlineExceeded):
        approximate_real_roots(polynomial, create_budget(10**12, monotonic() + 0.05))
