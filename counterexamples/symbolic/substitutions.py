"""The substitutions that eliminate unknowns from a path condition."""

from abc import ABC, abstractmethod
from typing import Any

from counterexamples.symbolic.polynomials import (
    AtomicFactor,
    FactorProduct,
    Polynomial,
    PolynomialRing,
    build_product,
    multiply_products,
)
from exact.claims.reference.partitions import list_worlds


class UnknownSubstitution(ABC):
    """Rewrites a product without the unknowns in `unknown_mask`, preserving its sign."""

    def __init__(self, ring: PolynomialRing, unknown_mask: int) -> None:
        self.ring, self.unknown_mask = ring, unknown_mask
        self._images: dict[AtomicFactor, FactorProduct] = {}

    def __call__(self, value: FactorProduct) -> FactorProduct:
        changed = [(atom, is_odd) for atom, is_odd in value.factors if atom.unknown_mask & self.unknown_mask]
        if changed:
            value = build_product(value.sign, (factor for factor in value.factors if factor not in changed))
        for atom, is_odd in changed:
            if atom not in self._images:
                self._images[atom] = self._compute_image(atom)
            value = multiply_products(value, self._images[atom], is_odd=is_odd)
        return value

    @abstractmethod
    def _compute_image(self, atom: AtomicFactor) -> FactorProduct: ...

    @abstractmethod
    def back_substitute(self, values: list[Any]) -> None:
        """Set the eliminated unknowns in `values` to what the remaining ones imply."""


class ZeroSubstitution(UnknownSubstitution):
    """Replaces the unknowns in `unknown_mask` by 0."""

    def _compute_image(self, atom: AtomicFactor) -> FactorProduct:
        zeros = list_worlds(atom.unknown_mask & self.unknown_mask)
        self.ring.charge_terms(len(zeros) * (20 + len(atom.polynomial)))
        return self.ring.factor(atom.polynomial.subs(dict.fromkeys(zeros, 0)))

    def back_substitute(self, values: list[Any]) -> None:
        for index in list_worlds(self.unknown_mask):
            values[index] *= 0


class QuotientSubstitution(UnknownSubstitution):
    """Replaces the unknown at `index` by `numerator` / `denominator`.

    The path condition must imply `denominator` ≠ 0.
    """

    def __init__(self, ring: PolynomialRing, index: int, numerator: Polynomial, denominator: Polynomial) -> None:
        super().__init__(ring, 1 << index)
        self.index, self.numerator, self.denominator = index, numerator, denominator

    def _compute_image(self, atom: AtomicFactor) -> FactorProduct:
        ring = self.ring
        image = ring.factor(
            ring.evaluate_homogenized(ring.get_atom_coefficients(atom, self.index), self.numerator, self.denominator)
        )
        return multiply_products(image, ring.factor(self.denominator), is_odd=atom.degrees[self.index] % 2 == 1)

    def back_substitute(self, values: list[Any]) -> None:
        values[self.index] = self.ring.evaluate(self.numerator, values) / self.ring.evaluate(self.denominator, values)
