"""Path conditions: sets of real values of the unknowns, described by the signs of polynomials."""

from collections.abc import Iterable
from copy import copy
from typing import NamedTuple

from counterexamples.symbolic.polynomials import AtomicFactor, FactorProduct, Polynomial, PolynomialRing
from counterexamples.symbolic.signs import (
    ANY_SIGN,
    NEGATIVE,
    NON_NEGATIVE,
    NON_ZERO,
    POSITIVE,
    SIGN_PRODUCTS,
    ZERO,
    Signs,
    negate_signs,
    square_signs,
)
from counterexamples.symbolic.substitutions import QuotientSubstitution, UnknownSubstitution, ZeroSubstitution

Factors = tuple[tuple[AtomicFactor, bool], ...]


class Infeasible(Exception):
    """No values satisfy the constraints."""


class SignConstraint(NamedTuple):
    """At least one of `products` has one of `signs`."""

    products: tuple[FactorProduct, ...]
    signs: Signs

    def list_atoms(self) -> list[AtomicFactor]:
        return [atom for value in self.products for atom, _ in value.factors]


def constrain_sign(value: FactorProduct | AtomicFactor, signs: Signs) -> SignConstraint:
    """Return the constraint that `value` has one of `signs`."""
    return SignConstraint((value.to_product() if isinstance(value, AtomicFactor) else value,), signs)


class PathCondition:
    """The values that satisfy `facts` and `disjunctions`, mapped back to the original unknowns by `substitutions`.

    A method that adds constraints returns a new path condition, or raises `Infeasible`. Propagation is incomplete, so a
    path condition may be infeasible without raising.
    """

    def __init__(self, ring: PolynomialRing) -> None:
        self.ring = ring
        self.substitutions: tuple[UnknownSubstitution, ...] = ()
        self.facts: dict[Factors, Signs] = {}
        self.disjunctions: list[SignConstraint] = []  # constraints with several products
        self.non_negative_mask = self.non_zero_mask = self.zero_mask = 0  # bitmasks of unknowns
        self._needs_propagation = False  # a new fact has not yet been propagated to the others

    def list_constraints(self) -> list[SignConstraint]:
        return [
            constrain_sign(FactorProduct(POSITIVE, factors), signs) for factors, signs in self.facts.items()
        ] + self.disjunctions

    def list_atoms(self) -> list[AtomicFactor]:
        return list(dict.fromkeys(atom for constraint in self.list_constraints() for atom in constraint.list_atoms()))

    def is_linear(self) -> bool:
        return all(atom.is_linear for atom in self.list_atoms())

    def apply_substitutions(self, value: FactorProduct) -> FactorProduct:
        """Return `value`, a product in the original unknowns, in terms of the unknowns that remain."""
        for substitution in self.substitutions:
            value = substitution(value)
        return value

    def infer_signs(self, value: FactorProduct) -> Signs:
        """Return the signs that `value` may have under this path condition."""
        sign, factors = self._drop_known_factors(value)
        signs = POSITIVE
        for atom, is_odd in factors:
            atom_signs = self.infer_atom_signs(atom)
            signs = SIGN_PRODUCTS[signs][atom_signs if is_odd else square_signs(atom_signs)]
        if len(factors) > 1 and self.facts.get(self._select_possibly_zero(factors)) == ZERO:
            signs &= ZERO
        return SIGN_PRODUCTS[sign][signs & self.facts.get(factors, ANY_SIGN)]

    def _select_possibly_zero(self, factors: Factors) -> Factors:
        return tuple((atom, True) for atom, _ in factors if self.infer_atom_signs(atom) & ZERO)

    def infer_atom_signs(self, atom: AtomicFactor) -> Signs:
        return self.facts.get(((atom, True),), ANY_SIGN) & self._infer_signs_from_terms(atom)

    def has_non_negative_terms(self, atom: AtomicFactor) -> bool:
        """Whether each term of `atom` is non-negative under this path condition."""
        possibly_negative = atom.unknown_mask & ~self.non_negative_mask
        return atom.has_positive_coefficients and not (possibly_negative and possibly_negative & atom.odd_power_mask)

    def _infer_signs_from_terms(self, atom: AtomicFactor) -> Signs:
        """Return the signs that `atom` may have, given the signs of its coefficients and unknowns."""
        if atom.serial < self.ring.unknown_count or not self.has_non_negative_terms(atom):
            return ANY_SIGN
        possibly_zero = atom.unknown_mask & ~self.non_zero_mask
        if not possibly_zero or any(not term & possibly_zero for term in atom.term_masks):
            return POSITIVE
        return NON_NEGATIVE

    def _drop_known_factors(self, value: FactorProduct) -> FactorProduct:
        """Return `value` with its factors of known sign folded into its constant sign."""
        sign, factors = value.sign, []
        self.ring.budget.charge_work(2 + sum(2 + len(atom.polynomial) // 16 for atom, _ in value.factors))
        for atom, is_odd in value.factors:
            atom_signs = self.infer_atom_signs(atom)
            signs = atom_signs if is_odd else square_signs(atom_signs)
            if signs in (NEGATIVE, ZERO, POSITIVE):
                sign = SIGN_PRODUCTS[sign][signs]
            else:
                factors.append((atom, is_odd or not atom_signs & NEGATIVE))
        return FactorProduct(sign, tuple(factors) if sign != ZERO else ())

    def with_constraints(self, *constraints: SignConstraint, without: AtomicFactor | None = None) -> PathCondition:
        """Return a copy that also has `constraints`.

        The fact on the atom `without`, which they must imply, is dropped.
        """
        condition = self._copy()
        if without:
            del condition.facts[((without, True),)]
        condition._add_constraints(constraints)
        condition._propagate_facts()
        return condition

    def with_solution(self, index: int, numerator: Polynomial, denominator: Polynomial) -> PathCondition:
        """Return a copy in which the unknown at `index` is replaced by `numerator` / `denominator`."""
        condition = self._copy()
        condition._apply_substitution(QuotientSubstitution(self.ring, index, numerator, denominator))
        condition._propagate_facts()
        return condition

    def _copy(self) -> PathCondition:
        self.ring.budget.charge_work(10 + len(self.facts) // 8)
        condition = copy(self)
        condition.facts, condition.disjunctions = dict(self.facts), list(self.disjunctions)
        return condition

    def _add_constraints(self, constraints: Iterable[SignConstraint]) -> None:
        """Simplify each of `constraints` by the known signs, and store what remains as a fact or a disjunction."""
        for products, allowed_signs in constraints:
            possible_signs = {value: self.infer_signs(value) for value in products}
            if any(signs and not signs & ~allowed_signs for signs in possible_signs.values()):
                continue
            remaining = tuple(
                dict.fromkeys(
                    self._drop_known_factors(value) for value, signs in possible_signs.items() if signs & allowed_signs
                )
            )
            if not remaining:
                raise Infeasible
            if len(remaining) > 1:
                self.disjunctions.append(SignConstraint(remaining, allowed_signs))
            else:
                self._add_fact(
                    remaining[0].factors,
                    allowed_signs if remaining[0].sign == POSITIVE else negate_signs(allowed_signs),
                )

    def _add_fact(self, factors: Factors, allowed_signs: Signs) -> None:
        """Store that the product of `factors` has one of `allowed_signs`, and which factors that makes non-zero."""
        is_atom = len(factors) == 1 and factors[0][1]
        if not is_atom:
            allowed_signs &= self.infer_signs(FactorProduct(POSITIVE, factors))
            if not allowed_signs & ZERO and (
                possibly_zero := [atom for atom, _ in factors if self.infer_atom_signs(atom) & ZERO]
            ):
                self._add_constraints(constrain_sign(atom, NON_ZERO) for atom in possibly_zero)
                self._add_constraints([constrain_sign(FactorProduct(POSITIVE, factors), allowed_signs)])
                return
            if allowed_signs == ZERO and (vanishing := self._select_possibly_zero(factors)) != factors:
                self._add_constraints([constrain_sign(FactorProduct(POSITIVE, vanishing), ZERO)])
                return
        signs = self.facts[factors] = self.facts.get(factors, ANY_SIGN) & allowed_signs
        self._needs_propagation = True
        if is_atom and factors[0][0].serial < self.ring.unknown_count:
            bit = factors[0][0].unknown_mask
            self.non_negative_mask |= 0 if signs & NEGATIVE else bit
            self.non_zero_mask |= 0 if signs & ZERO else bit

    def _apply_substitution(self, substitution: UnknownSubstitution) -> None:
        """Record `substitution`, and rewrite the facts and disjunctions that mention the unknowns it eliminates."""
        self.substitutions += (substitution,)
        self.ring.budget.charge_work(10 + len(self.facts))
        eliminated_mask = substitution.unknown_mask
        affected = [
            factors for factors in self.facts if any(atom.unknown_mask & eliminated_mask for atom, _ in factors)
        ]
        constraints = [
            constrain_sign(FactorProduct(POSITIVE, factors), self.facts.pop(factors)) for factors in affected
        ] + self.disjunctions
        self.disjunctions = []
        self.non_negative_mask &= ~eliminated_mask
        self.non_zero_mask &= ~eliminated_mask
        self._add_constraints(
            SignConstraint(tuple(map(substitution, products)), signs) for products, signs in constraints
        )
        self._needs_propagation = True

    def _propagate_facts(self) -> None:
        """Simplify the facts by each other until a fixed point, without case splits."""
        while self._needs_propagation:
            previous_facts = dict(self.facts)
            for factors in previous_facts:
                if len(factors) > 1 or not factors[0][1]:
                    self._add_constraints([constrain_sign(FactorProduct(POSITIVE, factors), self.facts.pop(factors))])
                elif not self.infer_atom_signs(factors[0][0]):
                    raise Infeasible
            disjunctions, self.disjunctions = self.disjunctions, []
            self._add_constraints(disjunctions)
            self.ring.budget.charge_work(len(previous_facts))
            self._needs_propagation = self.facts != previous_facts
            self._eliminate_zero_unknowns()

    def list_equations(self) -> list[AtomicFactor]:
        """Return the atoms that are known to be 0."""
        atoms = (factors[0][0] for factors, signs in self.facts.items() if signs & ZERO and len(factors) == 1)
        return [atom for atom in atoms if self.infer_atom_signs(atom) == ZERO]

    def _eliminate_zero_unknowns(self) -> None:
        """Set to 0 each unknown that is the only possibly zero factor of a term in a zero sum of non-negative terms."""
        sums = (
            atom
            for atom in self.list_equations()
            if atom.serial < self.ring.unknown_count or self.has_non_negative_terms(atom)
        )
        possibly_zero_masks = {term & ~self.non_zero_mask for atom in sums for term in atom.term_masks}
        if zero_mask := sum(term for term in possibly_zero_masks if term.bit_count() == 1):
            self._apply_substitution(ZeroSubstitution(self.ring, zero_mask))
            self.zero_mask |= zero_mask
