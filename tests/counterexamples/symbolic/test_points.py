from fractions import Fraction
from itertools import combinations

from counterexamples.symbolic.points import find_simplest_fraction


def test_no_number_in_an_interval_has_a_smaller_denominator_than_the_simplest():
    numbers = sorted({Fraction(a, b) for a in range(-9, 10) for b in range(1, 7)})
    for low, high in combinations(numbers, 2):
        simplest = find_simplest_fraction(low, high)
        assert low < simplest < high
        assert not any(low < Fraction(low * b // 1 + 1, b) < high for b in range(1, simplest.denominator))
