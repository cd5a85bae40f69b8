"""Coordinate search for a rational point of a path condition. Each move minimizes the violated constraints."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import pairwise
from random import Random
from typing import Any

import flint

from counterexamples.symbolic.path_conditions import PathCondition, SignConstraint
from counterexamples.symbolic.polynomials import AtomicFactor, FactorProduct, get_cost_factor
from counterexamples.symbolic.rational_functions import to_fmpq, to_fraction
from counterexamples.symbolic.real_roots import approximate_real_roots
from counterexamples.symbolic.signs import SIGN_PRODUCTS, Signs, get_sign, square_signs
from exact.budget import Budget

Point = list[Fraction]  # a value for each unknown


def find_point(
    condition: PathCondition,
    random: Random,
    *,
    max_moves: int,
    start: Point | None = None,
    max_initial_value: int = 4,
) -> Point | None:
    """Return a point of `condition` in the original unknowns, or None if `max_moves` moves reach none.

    The search begins at `start`, or else at random integers up to `max_initial_value`.
    """
    ring, constraints = condition.ring, condition.list_constraints()
    atoms = {c: c.list_atoms() for c in constraints}
    start = start or [
        _draw_initial_value(condition.infer_atom_signs(unknown), max_initial_value, random) for unknown in ring.unknowns
    ]
    values = [*map(to_fmpq, start), *[flint.fmpq(0)] * (len(ring.symbols) - ring.unknown_count)]
    signs = {atom: get_sign(ring.evaluate(atom.polynomial, values)) for atom in condition.list_atoms()}
    for _ in range(max_moves):
        violated = [c for c in constraints if not _is_satisfied(c, signs)]
        if not violated:
            break
        index = random.choice(list(random.choice(atoms[random.choice(violated)]).degrees))
        restrictions = {
            atom: _restrict_to_unknown(condition, atom, index, values) for atom in signs if index in atom.degrees
        }
        affected = [c for c in constraints if any(atom in restrictions for atom in atoms[c])]
        scored = []
        for value in _list_test_values(list(restrictions.values()), random, ring.budget):
            bits = _count_bits(value) * max(atom.degrees[index] for atom in restrictions)
            ring.budget.charge_work(
                5 + 2 * len(restrictions) * get_cost_factor(bits) * ring.cost_factor + 2 * len(affected)
            )
            signs |= {atom: get_sign(restriction(to_fmpq(value))) for atom, restriction in restrictions.items()}
            if condition.infer_atom_signs(ring.unknowns[index]) & get_sign(value):
                scored.append((sum(not _is_satisfied(c, signs) for c in affected), random.random(), value))
        values[index] = to_fmpq(min(scored)[-1]) if scored else values[index]
        signs |= {atom: get_sign(restriction(values[index])) for atom, restriction in restrictions.items()}
    if not all(_is_satisfied(c, signs) for c in constraints):
        return None
    for substitution in reversed(condition.substitutions):
        substitution.back_substitute(values)
    return [to_fraction(value) for value in values[: ring.unknown_count]]


def _draw_initial_value(signs: Signs, max_initial_value: int, random: Random) -> Fraction:
    options = [
        value for value in (0, 1, 1, 1, 2, 2, 3, 4, -1, -2) if signs & get_sign(value) and value <= max_initial_value
    ]
    return Fraction(random.choice(options))


def _is_satisfied(constraint: SignConstraint, signs: Mapping[AtomicFactor, Signs]) -> bool:
    return any(_compute_sign(value, signs) & constraint.signs for value in constraint.products)


def _compute_sign(value: FactorProduct, signs: Mapping[AtomicFactor, Signs]) -> Signs:
    sign = value.sign
    for atom, odd in value.factors:
        sign = SIGN_PRODUCTS[sign][signs[atom] if odd else square_signs(signs[atom])]
    return sign


def _restrict_to_unknown(condition: PathCondition, atom: AtomicFactor, index: int, values: list[Any]) -> Any:
    """Return `atom` as a univariate polynomial in the unknown at `index`, with the others fixed at `values`."""
    bits = max(values[i].height_bits() for i in atom.degrees)
    condition.ring.charge_terms((300 + 20 * len(atom.polynomial)) * (1 + bits // 32) ** 2)
    condition.ring.budget.charge_work(10 * (atom.degrees[index] - 1) * (atom.degrees[index] + 4))
    return flint.fmpq_poly([part(*values) for part in condition.ring.get_atom_coefficients(atom, index)])


def _list_test_values(polynomials: list[Any], random: Random, budget: Budget) -> list[Fraction]:
    """Return the rational roots of `polynomials`, and a simple number in each interval between their real roots."""
    rational_roots, approximate_roots = {Fraction(0)}, set[Fraction]()
    for polynomial in polynomials:
        bits = polynomial.numer().height_bits()
        budget.charge_work((10 + polynomial.degree()) ** 2 * (get_cost_factor(bits) - 1))
        for factor, _ in [(polynomial, 1)] if polynomial.degree() == 1 else polynomial.factor()[1]:
            if factor.degree() == 1:
                rational_roots.add(to_fraction(-factor[0] / factor[1]))
            else:
                approximate_roots.update(map(to_fraction, approximate_real_roots(factor, budget)))
    roots = sorted(rational_roots | approximate_roots)
    boundaries = [roots[0] - 2 * abs(roots[0]) - 4, *roots, 3 * roots[-1] + 4]
    test_values = sorted(rational_roots)
    for low, high in pairwise(boundaries):
        budget.charge_work((_count_bits(low) + _count_bits(high)) ** 2 // 50_000)  # Fraction's gcd is quadratic
        margin = (high - low) * Fraction(random.randint(1, 4), 16)
        test_values.append(find_simplest_fraction(low + margin, high - margin))
    return test_values


def _count_bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def find_simplest_fraction(low: Fraction, high: Fraction) -> Fraction:
    """Return a fraction of minimal denominator strictly between `low` and `high`, by their continued fractions."""
    a, b, c, d = 1, 0, 0, 1  # the result is (a·x + b) / (c·x + d) for an x between `low` and `high`
    (p, q), (r, s) = low.as_integer_ratio(), high.as_integer_ratio()  # s = 0 stands for an infinite `high`
    while ((integer_part := p // q) + 1) * s >= r:
        a, b, c, d = a * integer_part + b, a, c * integer_part + d, c
        p, q, r, s = s, r - integer_part * s, q, p - integer_part * q
    return Fraction(a * (integer_part + 1) + b, c * (integer_part + 1) + d)
