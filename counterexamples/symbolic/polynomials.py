"""Polynomials in the unknowns of one symbolic execution, factored so that their signs can be inferred."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import flint

from counterexamples.symbolic.signs import POSITIVE, SIGN_PRODUCTS, ZERO, Signs, get_sign
from exact.budget import Budget, WorkLimitExceeded

Polynomial = Any  # a flint.fmpq_mpoly

MAX_DEGREE = 64
MAX_CACHED_TERMS = 2_000_000  # over all polynomials that a ring caches, which bounds its memory
MAX_FACTORED_TERMS = 400  # of a polynomial that is linear in no unknown
# Past these values of `PolynomialRing._estimate_complexity`, one call into flint can take seconds, so it is not made.
MAX_GCD_COMPLEXITY = 5_000_000
MAX_FACTOR_COMPLEXITY = 1_000_000
SHORT_COEFFICIENT_BITS = 64  # while no coefficient is longer, those of products are not measured


def get_cost_factor(bits: int) -> int:
    """Return how many times more an operation costs on numbers of `bits` bits than on short ones."""
    blocks = bits // 512
    return 1 + blocks + blocks * blocks // 64


class AtomicFactor:
    """A monic polynomial that is not factored further. A ring has one object for each, numbered by `serial`."""

    def __init__(self, polynomial: Polynomial, serial: int) -> None:
        self.polynomial, self.serial = polynomial, serial
        self.degrees = {i: int(degree) for i, degree in enumerate(polynomial.degrees()) if degree}
        self.unknown_mask = sum(1 << i for i in self.degrees)
        self.is_linear = polynomial.total_degree() == 1
        self.has_positive_coefficients = min(polynomial.coeffs()) > 0

    @cached_property
    def odd_power_mask(self) -> int:
        """The bitmask of the unknowns that occur to an odd power."""
        terms = self.polynomial.monoms()
        return sum(1 << i for i in self.degrees if any(powers[i] % 2 for powers in terms))

    @cached_property
    def term_masks(self) -> list[int]:
        """The bitmask of the unknowns of each term."""
        return [sum(1 << i for i in self.degrees if powers[i]) for powers in self.polynomial.monoms()]

    def to_product(self) -> FactorProduct:
        return FactorProduct(POSITIVE, ((self, True),))


class FactorProduct(NamedTuple):
    """A polynomial up to a positive constant: a `sign`, and `factors` that each tell whether their exponent is odd."""

    sign: Signs
    factors: tuple[tuple[AtomicFactor, bool], ...] = ()


def build_product(sign: Signs, factors: Iterable[tuple[AtomicFactor, bool]]) -> FactorProduct:
    """Return the canonical product of `sign` and `factors`: each atom occurs once, in the order of serial numbers."""
    if sign == ZERO:
        return FactorProduct(ZERO)
    parities: dict[AtomicFactor, bool] = {}
    for atom, is_odd in factors:
        parities[atom] = parities.get(atom, False) ^ is_odd
    return FactorProduct(sign, tuple(sorted(parities.items(), key=lambda factor: factor[0].serial)))


def multiply_products(a: FactorProduct, b: FactorProduct, *, is_odd: bool = True) -> FactorProduct:
    """Return `a` · `b`, or `a` · `b`² if `is_odd` is False."""
    sign = b.sign if is_odd else SIGN_PRODUCTS[b.sign][b.sign]
    return build_product(
        SIGN_PRODUCTS[a.sign][sign],
        (*a.factors, *((atom, is_odd and is_odd_factor) for atom, is_odd_factor in b.factors)),
    )


class _PolynomialKey:
    """A hashable wrapper of `polynomial`, hashed by its value at `probe`.

    FLINT's polynomials have no hash, and converting them to text leaks memory.
    """

    __slots__ = ("_hash", "_polynomial")

    def __init__(self, polynomial: Polynomial, probe: list[Any]) -> None:
        self._polynomial, self._hash = polynomial, hash(polynomial(*probe).p)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _PolynomialKey) and bool(self._polynomial == other._polynomial)


class PolynomialRing:
    """The polynomials in `unknown_count` unknowns and `spare_count` further symbols. Every operation charges `budget`.

    A FLINT call cannot be interrupted, so its charge grows with the longest coefficient so far, and the budget rejects
    a call that would take long. The last `auxiliary_count` unknowns are auxiliary variables, which stand for no entry
    of a parameter.
    """

    def __init__(self, unknown_count: int, spare_count: int, budget: Budget, *, auxiliary_count: int = 0) -> None:
        self.cost_factor, self._coefficient_bits = 1, 0
        budget.charge_work(20 + (unknown_count + spare_count) ** 2 // 100)
        self.unknown_count, self.auxiliary_count, self.budget = unknown_count, auxiliary_count, budget
        self.context = flint.fmpq_mpoly_ctx.get(("x", unknown_count + spare_count), "lex")
        self.symbols = self.context.gens()
        self.zero, self.one = self.context.constant(0), self.context.constant(1)
        self._words_per_term = 2 + (unknown_count + spare_count) // 16
        self._cached_term_count = 0
        self._probe = [flint.fmpq(2 + i * i * i % 1009) for i in range(unknown_count + spare_count)]
        self._atoms: dict[_PolynomialKey, AtomicFactor] = {}
        self._products: dict[_PolynomialKey, FactorProduct] = {}
        self._coefficients: dict[tuple[AtomicFactor, int], list[Polynomial]] = {}
        self.unknowns = [self._intern_atom(symbol) for symbol in self.symbols[:unknown_count]]

    @contextmanager
    def use_budget(self, budget: Budget) -> Iterator[None]:
        """Charge `budget` in place of the ring's own inside a `with` block."""
        previous_budget, self.budget = self.budget, budget
        try:
            yield
        finally:
            self.budget = previous_budget

    def charge_terms(self, term_count: int) -> None:
        """Charge the budget for a FLINT operation on `term_count` terms."""
        self.budget.charge_work((2 + term_count * self._words_per_term // 100) * self.cost_factor)

    def record_coefficients(self, polynomial: Polynomial) -> Polynomial:
        """Raise `cost_factor` to that of the longest coefficient of `polynomial`, and return `polynomial`."""
        bits = max(map(flint.fmpq.height_bits, polynomial.coeffs()), default=0)
        if bits > self._coefficient_bits:
            self.cost_factor, self._coefficient_bits = get_cost_factor(bits), bits
        return polynomial

    def evaluate(self, polynomial: Polynomial, values: list[Any]) -> Any:
        """Return `polynomial` at `values`, one `fmpq` for each symbol."""
        bits = max(map(flint.fmpq.height_bits, values)) * max(0, int(polynomial.total_degree()))
        self.charge_terms((100 + 20 * len(polynomial)) * get_cost_factor(bits))
        return polynomial(*values)

    def multiply(self, a: Polynomial, b: Polynomial) -> Polynomial:
        self.charge_terms(len(a) * len(b))
        return self.record_coefficients(a * b) if self._coefficient_bits > SHORT_COEFFICIENT_BITS else a * b

    def gcd(self, a: Polynomial, b: Polynomial) -> Polynomial:
        """Return the greatest common divisor of `a` and `b`, or 1 if finding it could take long."""
        is_monomial = min(len(a), len(b)) < 2
        self.charge_terms(len(a) + len(b) if is_monomial else 400 + 150 * (len(a) + len(b)))
        if not is_monomial and self._estimate_complexity(a) + self._estimate_complexity(b) > MAX_GCD_COMPLEXITY:
            return self.one
        return a.gcd(b)

    def _estimate_complexity(self, polynomial: Polynomial) -> int:
        """Return terms · degree² · unknowns · coefficient words, with which sparse modular algorithms grow."""
        degree, unknown_count = int(polynomial.total_degree()), sum(map(bool, polynomial.degrees()))
        return len(polynomial) * degree**2 * unknown_count * (1 + self._coefficient_bits // 64)

    def compute_coefficients(self, polynomial: Polynomial, index: int) -> list[Polynomial]:
        """Return the coefficients of `polynomial` in the symbol at `index`, by ascending power."""
        coefficients = []
        while not polynomial.is_zero():
            self.charge_terms(3 * len(polynomial))
            polynomial, remainder = divmod(polynomial, self.symbols[index])
            coefficients.append(remainder)
        return coefficients

    def get_atom_coefficients(self, atom: AtomicFactor, index: int) -> list[Polynomial]:
        """Return the coefficients of `atom` in the symbol at `index`, by ascending power. The result is cached."""
        if (atom, index) not in self._coefficients:
            self._coefficients[atom, index] = self.compute_coefficients(atom.polynomial, index)
        return self._coefficients[atom, index]

    def evaluate_homogenized(
        self, coefficients: list[Polynomial], numerator: Polynomial, denominator: Polynomial
    ) -> Polynomial:
        """Return p(`numerator` / `denominator`) · `denominator`^deg(p), for the polynomial p with `coefficients`."""
        result, power = coefficients[-1], self.one
        for coefficient in reversed(coefficients[:-1]):
            power = self.multiply(power, denominator)
            result = self.multiply(result, numerator) + self.multiply(coefficient, power)
        return result

    def factor(self, polynomial: Polynomial) -> FactorProduct:
        """Return `polynomial` as a product of atoms. The result is cached."""
        if polynomial.is_constant():
            return FactorProduct(ZERO if polynomial.is_zero() else get_sign(polynomial.leading_coefficient()))
        self.charge_terms(100 + 30 * len(polynomial))
        if polynomial.total_degree() > MAX_DEGREE:
            raise WorkLimitExceeded
        key = _PolynomialKey(polynomial, self._probe)
        if key not in self._products:
            self._cached_term_count += len(polynomial) + 20
            if self._cached_term_count > MAX_CACHED_TERMS:
                raise WorkLimitExceeded
            self._products[key] = build_product(
                get_sign(polynomial.leading_coefficient()), self._compute_factors(polynomial)
            )
        return self._products[key]

    def _compute_factors(self, polynomial: Polynomial) -> list[tuple[AtomicFactor, bool]]:
        """Return the atoms of `polynomial` with the parity of their exponents. A large factor is left unsplit."""
        self.record_coefficients(polynomial)
        self.budget.charge_work(30)
        content = polynomial.term_content()
        factors = [(self.unknowns[i], bool(power % 2)) for i, power in enumerate(content.monomial(0)) if power]
        primitive_part = polynomial / content
        if primitive_part.is_constant():
            return factors
        degrees = primitive_part.degrees()
        if 1 in degrees:  # a·x + b is irreducible once the common factor of a and b is taken out
            common_factor = self.gcd(*self.compute_coefficients(primitive_part, degrees.index(1)))
            return [
                *factors,
                (self._intern_atom(primitive_part / common_factor), True),
                *self.factor(common_factor).factors,
            ]
        if (
            len(primitive_part) > MAX_FACTORED_TERMS
            or self._estimate_complexity(primitive_part) > MAX_FACTOR_COMPLEXITY
        ):
            return [*factors, (self._intern_atom(primitive_part), True)]
        self.budget.charge_work((200 + 4 * len(primitive_part) * int(primitive_part.total_degree())) * self.cost_factor)
        return factors + [(self._intern_atom(factor), bool(power % 2)) for factor, power in primitive_part.factor()[1]]

    def _intern_atom(self, polynomial: Polynomial) -> AtomicFactor:
        monic = polynomial / polynomial.leading_coefficient()
        key = _PolynomialKey(monic, self._probe)
        if key not in self._atoms:
            self.charge_terms(200 + 30 * len(monic))
            atom = self._atoms[key] = AtomicFactor(monic, len(self._atoms))
            self.budget.charge_work(
                len(monic) * len(self.symbols) // 12 if atom.has_positive_coefficients else 0
            )  # for its `supports`
        return self._atoms[key]


ONE = FactorProduct(POSITIVE)
