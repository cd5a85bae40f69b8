import operator
from fractions import Fraction
from math import prod
from random import Random

import mpmath
import pytest

from exact.logarithms import MAX_DEGREE, InexactError, LogarithmicNumber, decide_sign, sum_logarithms


def log2(x):
    return sum_logarithms([(1, x)])


def test_the_sign_of_a_sum_is_that_of_a_comparison_of_integer_powers():
    random = Random(0)
    factors = [2, 3, 5, 257, 263, 1009, 2**61 - 1]
    signs = set()
    for _ in range(1500):
        pairs = [
            (random.randint(-2, 2), Fraction(prod(random.choices(factors, k=2)), random.choice(factors)))
            for _ in range(random.randint(1, 3))
        ]
        if random.random() < 0.3:
            pairs.append((-1, prod(argument**factor for factor, argument in pairs)))
        power = prod(argument**factor for factor, argument in pairs)
        signs.add(expected := (power > 1) - (power < 1))
        assert decide_sign(sum_logarithms(pairs)) == expected
    assert signs == {-1, 0, 1}


def test_arithmetic_agrees_with_mpmath():
    random = Random(1)
    with mpmath.workdps(60):
        for _ in range(300):
            value, expected = Fraction(1, 3), mpmath.mpf(1) / 3
            for _ in range(4):
                integer = random.randint(2, 1000)
                apply = random.choice([operator.add, operator.sub, operator.mul, operator.truediv])
                order = random.choice([1, -1])
                value = apply(*[value, log2(integer)][::order])
                expected = apply(*[expected, mpmath.log(integer, 2)][::order])
            assert float(value) == pytest.approx(float(expected), rel=1e-8)


def test_rational_results_are_rational():
    assert log2(Fraction(1, 8)) == -3
    assert type(log2(6) - log2(3)) is not LogarithmicNumber
    assert log2(9) / log2(3) == 2


def test_identities_between_products_of_logarithms():
    a, b = log2(1009), log2(1013)
    assert log2(1009 * 1013) * log2(1009 * 1013) == a * a + 2 * a * b + b * b
    assert a / b + b / a > 2
    with pytest.raises(ZeroDivisionError):
        a / (log2(1009 * 1013) - a - b)


def test_a_difference_far_below_floating_point_is_decided():
    assert log2(1 + Fraction(1, 10**400)) > 0 > log2(1 - Fraction(1, 10**400))
    assert 10_781_274 * log2(3) < 17_087_915  # a convergent of the continued fraction of log2(3)


def test_what_cannot_be_decided_is_refused():
    with pytest.raises(InexactError, match="is not decided by 8,192 bits"):
        decide_sign(log2(1 + Fraction(1, 2**9000)))
    with pytest.raises(InexactError, match="rational arguments only"):
        log2(log2(3))
    with pytest.raises(InexactError, match="exceeds the limit"):
        prod([log2(3)] * (MAX_DEGREE + 1))


def test_text():
    assert str(log2(Fraction(4, 3)) + log2(5) / 2) == "2 - log2(3) + 1/2*log2(5)"
    assert str(-log2(3) / log2(5)) == "(-log2(3)) / (log2(5))"
