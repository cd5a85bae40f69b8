import pytest

from counterexamples.symbolic.budgets import create_budget
from counterexamples.symbolic.polynomials import PolynomialRing
from counterexamples.symbolic.rational_functions import to_rational_function
from exact.budget import WorkLimitExceeded


def test_a_product_of_long_coefficients_is_refused_where_one_of_short_coefficients_is_not():
    def square(constant):
        ring = PolynomialRing(2, 0, create_budget(10**9))
        polynomial = sum(ring.symbols, ring.one) ** 30 * to_rational_function(ring, constant).numerator
        return ring.multiply(polynomial, polynomial)

    assert square(3).total_degree() == 60
    with pytest.raises(WorkLimitExceeded):
        square(10**10000)


@pytest.mark.parametrize(("constant", "factor_count"), [(2, 2), (10**3000, 1)], ids=["short", "long"])
def test_a_polynomial_that_could_take_long_to_factor_stays_whole(constant, factor_count):
    ring = PolynomialRing(2, 0, create_budget(10**9))
    x, y = ring.symbols
    polynomial = (x**20 + constant * y**7 + 1) * (y**20 + x**9 + 1)
    assert len(ring.factor(polynomial).factors) == factor_count
