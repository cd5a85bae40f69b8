"""Solving the equations of a path condition, with case splits, for unknowns in which they are linear."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from random import Random

from counterexamples.symbolic.path_conditions import Infeasible, PathCondition, constrain_sign
from counterexamples.symbolic.polynomials import AtomicFactor, FactorProduct
from counterexamples.symbolic.signs import NON_ZERO, ZERO
from exact.claims.reference.partitions import list_worlds

LazyBranch = Callable[[], PathCondition]  # may raise `Infeasible`


def iter_branches(
    condition: PathCondition, random: Random | None = None, *, zero_first_probability: float = 0
) -> Iterator[PathCondition]:
    """Yield path conditions that cover `condition` and have no solvable equation left.

    At a split on whether a polynomial is 0, the zero case comes first with `zero_first_probability`.
    """
    pending: list[LazyBranch] = [lambda: condition]
    while pending:
        with suppress(Infeasible):
            branch = pending.pop()()
            if children := _split_on_equation(branch, random):
                pending += children if random and random.random() < zero_first_probability else reversed(children)
            else:
                yield branch


def _split_on_equation(condition: PathCondition, random: Random | None) -> list[LazyBranch]:
    """Return the cases of one elimination step on `condition`, or an empty list if no step applies."""
    equations = sorted(condition.list_equations(), key=lambda atom: len(atom.polynomial))
    for atom in equations:
        if condition.has_non_negative_terms(atom):
            term = min((term & ~condition.non_zero_mask for term in atom.term_masks), key=int.bit_count)
            return _split_on_zero(condition, condition.ring.unknowns[list_worlds(term)[0]])
    products = [factors for factors, signs in condition.facts.items() if signs == ZERO and len(factors) > 1]
    linear_atom = next((atom for atom in equations if 1 in atom.degrees.values()), None)
    if linear_atom:
        index, is_safe = _choose_pivot(condition, linear_atom, random)
        if is_safe or not products:
            return _solve_linear_atom(condition, linear_atom, index, is_safe)
    if products:
        factors = min(products, key=lambda factors: sum(len(atom.polynomial) for atom, _ in factors))
        return _split_on_zero(
            condition,
            min((atom for atom, _ in factors), key=lambda atom: not condition.has_non_negative_terms(atom)),
        )
    return []


def _split_on_zero(condition: PathCondition, value: AtomicFactor | FactorProduct) -> list[LazyBranch]:
    return [partial(condition.with_constraints, constrain_sign(value, signs)) for signs in (NON_ZERO, ZERO)]


def _choose_pivot(condition: PathCondition, atom: AtomicFactor, random: Random | None) -> tuple[int, bool]:
    """Return the index of the unknown to solve `atom` for, and whether its coefficient is never 0.

    Unknowns whose solution has a known sign are preferred.
    """
    ring, ranks = condition.ring, []
    for index in (index for index, degree in atom.degrees.items() if degree == 1):
        constant_term, coefficient = ring.get_atom_coefficients(atom, index)
        mixed_sign_count = sum(
            min(part.coeffs(), default=0) < 0 < max(part.coeffs(), default=0) for part in (constant_term, coefficient)
        )
        ranks.append((mixed_sign_count, len(coefficient), random.random() if random else 0, index))
    best_indices = [rank[-1] for rank in sorted(ranks)[:4]]
    safe_indices = (
        index
        for index in best_indices
        if not condition.infer_signs(ring.factor(ring.get_atom_coefficients(atom, index)[1])) & ZERO
    )
    return next(((index, True) for index in safe_indices), (best_indices[0], False))


def _solve_linear_atom(condition: PathCondition, atom: AtomicFactor, index: int, is_safe: bool) -> list[LazyBranch]:
    """Return the cases of `atom` = a·x + b = 0 for the unknown x at `index`: a ≠ 0 and x = -b/a, or a = b = 0."""
    ring = condition.ring
    constant_term, coefficient = ring.get_atom_coefficients(atom, index)
    if is_safe:
        return [partial(condition.with_solution, index, -constant_term, coefficient)]
    a, b = ring.factor(coefficient), ring.factor(constant_term)
    return [
        partial(condition.with_constraints, constrain_sign(a, NON_ZERO)),
        partial(condition.with_constraints, constrain_sign(a, ZERO), constrain_sign(b, ZERO), without=atom),
    ]
