import operator
import random

import sympy

from exact.numbers import is_zero
from exact.symbolic import cancel_common_factors

x, y, a, t = sympy.symbols("x y a t")


def draw_expression(rng, depth):
    if not depth:
        return rng.choice([x, y, a, t, x, sympy.Rational(rng.randint(1, 5), rng.randint(1, 3))])
    left, right = draw_expression(rng, depth - 1), draw_expression(rng, rng.randrange(depth))
    operation = rng.choice([operator.add, operator.sub, operator.mul, operator.truediv])
    return left if is_zero(right) else operation(left, right) ** rng.choice([1, 1, 1, 2])


def test_cancellation_agrees_with_sympy():
    rng = random.Random(0)
    for _ in range(200):
        value = draw_expression(rng, 3)
        assert cancel_common_factors(value) == sympy.cancel(value)


def test_other_expressions_are_left_to_sympy():
    assert cancel_common_factors((x**2 - sympy.pi**2) / (x - sympy.pi)) == x + sympy.pi
    assert is_zero(sympy.sin(x) ** 2 + sympy.cos(x) ** 2 - 1)
