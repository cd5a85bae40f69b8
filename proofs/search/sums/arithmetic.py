"""Linear and product certificates: combinations of a branch's comparisons, and of their products, that cancel."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.normal_form import ONE, TRUE, UNIT_MONOMIAL
from proofs.kernel.sums.terms import Formula, Node, Number, Rational, memoize
from proofs.search.sums.branch import Branch, Lemma, apply_axiom
from proofs.search.sums.simplex import find_combination

MAX_MULTIPLIED_ROWS = 12
MAX_COLUMNS = 400
STRICT_MARGIN = Fraction(1, 64)  # by which a sample model meets a strict inequality

STRICTNESS = "strictness"

type Row = tuple[str, Number]  # a key of `RELATIONS`, and the number that meets it


class Product(NamedTuple):
    """`multiplier` times `factors`, as in the axiom `arithmetic`; `value` is that product."""

    multiplier: Number
    factors: tuple[Row, ...]
    value: Number

    @property
    def is_equation(self) -> bool:
        return any(relation == "zero" for relation, _ in self.factors)

    @property
    def is_strict(self) -> bool:
        return self.multiplier is ONE and all(relation in ("positive", "nonzero") for relation, _ in self.factors)


def make_product(*factors: Row, multiplier: Number = ONE) -> Product:
    powers = [nf.make_power(number, 2 if relation in ("nonzero", "real") else 1) for relation, number in factors]
    return Product(multiplier, factors, nf.multiply(multiplier, *powers))


def get_row(branch: Branch, literal: Formula) -> Row:
    """Return what `branch` says of the number in the comparison `literal`."""
    number, value = literal.args[0], branch.values[literal]
    if literal.op == "positive":
        return ("positive", number) if value else ("nonnegative", nf.scale(-1, number))
    return "zero" if value else "positive" if number.is_nonnegative else "nonzero", number


def list_rows(branch: Branch) -> list[Row]:
    return [get_row(branch, literal) for literal in branch.literals if literal.op != "equal"]


@memoize
def list_atoms(number: Number) -> tuple[Node, ...]:
    return tuple(dict.fromkeys(atom for monomial in number.args for atom in monomial.args[1:]))


def is_sign_row(row: Row) -> bool:
    """Whether `row` only says that an atom is 0 or is not."""
    return len(row[1].args) == 1 and (row[0] in ("zero", "nonzero") or row[1].is_nonnegative)


def make_trichotomy(number: Number) -> Lemma:
    """Return that `number` is 0, positive or negative."""
    bounds = ("nonnegative", number), ("nonnegative", nf.scale(-1, number))
    return apply_axiom("arithmetic", ((ONE, (("nonzero", number),)), (ONE, bounds)))


def make_refutation(products: Sequence[Product], weights: Mapping[int, Fraction], *others: Product) -> Lemma:
    """Return the axiom `arithmetic` for `products` at `weights`, plus `others`."""
    terms = [
        (nf.scale(weight, products[index].multiplier), products[index].factors) for index, weight in weights.items()
    ]
    return apply_axiom("arithmetic", (*terms, *[(other.multiplier, other.factors) for other in others]))


def find_weights(
    products: Sequence[Product], columns: Sequence[Mapping[Hashable, Rational]], slacks: Sequence[Hashable]
) -> dict[int, Fraction] | None:
    """Return weights for `products`, with a strict one among them, at which `columns` add up to 0, or to at most 0
    in the keys `slacks`. Only the weight of an equation may be negative."""
    signed = [(index, sign) for index, product in enumerate(products) for sign in (1, -1)[: 1 + product.is_equation]]
    matrix: list[Mapping[Hashable, Rational]] = [
        {STRICTNESS: int(products[index].is_strict), **{key: sign * value for key, value in columns[index].items()}}
        for index, sign in signed
    ]
    solution = find_combination([*[{key: 1} for key in slacks], *matrix], {STRICTNESS: 1})
    if solution is None:
        return None
    weights: dict[int, Fraction] = {}
    for position, weight in solution.items():
        if position >= len(slacks):
            index, sign = signed[position - len(slacks)]
            weights[index] = weights.get(index, 0) + sign * weight
    return {index: weight for index, weight in weights.items() if weight}


@memoize
def refute_rows(rows: tuple[Row, ...], degree: int) -> Lemma | None:
    """Return an axiom that refutes `rows`, from products of up to `degree` of them, or None."""
    products = [make_product(), *list_products(rows, degree)]
    monomials = dict.fromkeys(monomial for product in products for monomial in product.value.args)
    signs = {
        number.args[0].args[-1]: (relation, number) for relation, number in rows if is_sign_row((relation, number))
    }
    for monomial in monomials:
        factors = _find_strict_factors(nf.get_powers(monomial), signs)
        if factors and monomial.args[0] is TRUE:
            products.append(make_product(*factors))
    columns: list[Mapping[Hashable, Rational]] = [dict(nf.iter_terms(product.value)) for product in products]
    weights = find_weights(products, columns, [monomial for monomial in monomials if monomial.is_nonnegative])
    return None if weights is None else make_refutation(products, weights)


def _find_strict_factors(powers: Mapping[Node, int], signs: Mapping[Node, Row]) -> list[Row] | None:
    """Return strict rows among `signs` whose product is that of `powers`, or None."""
    factors = []
    for atom, exponent in powers.items():
        relation = signs[atom][0] if atom in signs else None
        if exponent < 0 or not (relation == "positive" or (relation == "nonzero" and exponent % 2 == 0)):
            return None
        factors += [signs[atom]] * (exponent if relation == "positive" else exponent // 2)
    return factors


def list_products(rows: Sequence[Row], degree: int) -> list[Product]:
    """Return `rows`, and from `degree` 2 on their products and their multiples that can cancel a monomial of `rows`."""
    main_rows = [row for row in rows if not is_sign_row(row) and row[0] != "nonzero"]
    products = [make_product(row) for row in main_rows]
    products += [make_product(row) for row in rows if is_sign_row(row) and row[0] == "zero"]
    if degree < 2:
        return products
    signs = {
        number.args[0].args[-1]: (relation, number) for relation, number in rows if is_sign_row((relation, number))
    }
    inequalities = [row for row in main_rows if row[0] != "zero"][-MAX_MULTIPLIED_ROWS:]
    targets = list(dict.fromkeys(monomial for _, number in main_rows for monomial in number.args))
    products += _list_squares(main_rows)
    max_degree = max([2, *[sum(map(abs, monomial.data)) for monomial in targets]]) + degree - 2
    for count in range(2, max_degree + 1):
        for factors in combinations_with_replacement(inequalities, count):
            if sum(_get_degree(number) for _, number in factors) <= max_degree and len(products) < MAX_COLUMNS:
                products.append(make_product(*factors))
    multiples = dict.fromkeys(products)
    for _ in range(degree - 1):
        for product in products:
            for powers in _iter_quotients(targets, product.value):
                multiplier = nf.make_term(powers)
                if len(multiples) < MAX_COLUMNS and (product.is_equation or multiplier.is_nonnegative):
                    strict = _find_strict_factors(powers, signs) if product.is_strict else None
                    factors = (*product.factors, *(strict or ()))
                    multiples[make_product(*factors, multiplier=ONE if strict else multiplier)] = None
        targets = list(dict.fromkeys(monomial for product in multiples for monomial in product.value.args))
    if degree > 2:
        atoms = [atom for atom, row in signs.items() if row[0] == "positive"]
        multiples |= dict.fromkeys(make_product(row, signs[atom]) for row in main_rows for atom in atoms)
    return list(multiples)


def _get_degree(number: Number) -> int:
    return max(sum(map(abs, monomial.data)) for monomial in number.args)


def _iter_quotients(targets: Sequence[Node], number: Number) -> Iterator[dict[Node, int]]:
    """Yield the powers of each proper quotient of one of `targets` by a monomial of `number`, the constant aside."""
    for monomial in number.args:
        divisor = nf.get_powers(monomial)
        for target in targets:
            powers = nf.get_powers(target)
            if divisor and target is not monomial and all(powers.get(atom, 0) >= k > 0 for atom, k in divisor.items()):
                yield {atom: k - divisor.get(atom, 0) for atom, k in powers.items() if k != divisor.get(atom, 0)}


def _list_squares(rows: Sequence[Row]) -> list[Product]:
    """Return squares of binomials whose monomials occur in one of `rows`, times a shared non-negative monomial."""
    squares: dict[Product, None] = {}
    for _, number in rows:
        coefficients = dict(nf.iter_terms(number))
        for first, second in combinations(number.args, 2):
            a, b = nf.get_powers(first), nf.get_powers(second)
            shared = {atom: min(k, b[atom]) for atom, k in a.items() if atom in b}
            rests = [
                {atom: k - shared.get(atom, 0) for atom, k in p.items() if k != shared.get(atom, 0)} for p in (a, b)
            ]
            multiplier = nf.make_term(shared)
            if any(k % 2 for rest in rests for k in rest.values()) or not multiplier.is_nonnegative:
                continue
            x, y = (nf.make_term({atom: k // 2 for atom, k in rest.items()}) for rest in rests)
            middle = nf.multiply(multiplier, x, y).args[0]
            ratios = {Fraction(1), Fraction(-1)}
            if middle in coefficients:
                ratios.add(Fraction(coefficients[middle]) / coefficients[first] / 2)
            for ratio in sorted(ratios):
                squares[make_product(("real", nf.add(x, nf.scale(ratio, y))), multiplier=multiplier)] = None
    return list(squares)


def sample_atom_values(rows: Sequence[Row]) -> dict[Node, Fraction]:
    """Return values for the atoms of the linear `rows` that meet them, as far as a margin for strictness allows."""
    linear = [row for row in rows if row[0] != "nonzero" and all(m.data in ((), (1,)) for m in row[1].args)]
    atoms = list(dict.fromkeys(atom for row in linear if not is_sign_row(row) for atom in list_atoms(row[1])))
    linear = [row for row in linear if set(list_atoms(row[1])) <= set(atoms)]
    coefficients = [dict(nf.iter_terms(number)) for _, number in linear]
    signed = [(atom, sign) for atom in atoms for sign in (1, -1)[: 2 - atom.is_nonnegative]]
    columns: list[Mapping[Hashable, Rational]] = [
        {index: sign * row.get(nf.make_atom(atom).args[0], 0) for index, row in enumerate(coefficients)}
        for atom, sign in signed
    ]
    columns += [{index: -1} for index, row in enumerate(linear) if row[0] != "zero"]
    target: Mapping[Hashable, Rational] = {
        index: STRICT_MARGIN * (row[0] == "positive") - coefficients[index].get(UNIT_MONOMIAL, 0)
        for index, row in enumerate(linear)
    }
    solution = find_combination(columns, target)
    values = dict.fromkeys(atoms if solution is not None else (), Fraction(0))
    for index, weight in (solution or {}).items():
        if index < len(signed):
            values[signed[index][0]] += signed[index][1] * weight
    return values
