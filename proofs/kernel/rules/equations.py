"""Rules for equations: substitution, cancellation and expansion."""

from collections import Counter
from fractions import Fraction
from functools import cache

from proofs.kernel.arithmetic import (
    MAX_EXPONENT,
    ZERO,
    add,
    equal,
    equate_numbers,
    get_summands,
    make_marginal,
    make_product,
    multiply,
    nonzero,
    open_subset_sum,
    power,
    sum_over_subsets,
    to_monomial,
)
from proofs.kernel.branch import Branch
from proofs.kernel.formulas import conjoin, equate_events, for_all_worlds, get_conjuncts, implies, make_conjunction
from proofs.kernel.terms import (
    CONSTRUCTORS,
    CertificateError,
    Formula,
    KernelTerm,
    Number,
    World,
    evaluate_at,
    is_name,
    map_children,
    require,
)

MAX_SUMMANDS = 128

type Replacement = tuple[Number, Number]
type EquationPower = tuple[Number, Number, int]


def replace_number(term: KernelTerm, old: Number, new: Number) -> KernelTerm:
    """Return `term` with `new` for `old` throughout, also where `old` is evaluated at a world other than HERE."""

    @cache
    def replace_in(node: KernelTerm) -> KernelTerm:
        if node is old:
            return new
        if node.op == old.op and node.size == old.size:
            for point in node.free:
                if point.op == "world" and _is_value_at(node, old, point):
                    return evaluate_at(new, point)
        if is_name(node) or node.op == "factor" or node.size <= old.size:
            return node
        args = map_children(node.args, replace_in)
        return node if args == node.args else CONSTRUCTORS[node.op](*args)

    return replace_in(term)


def _is_value_at(number: Number, function: Number, point: World) -> bool:
    """Whether `number` is `function` evaluated at `point`."""
    try:
        return evaluate_at(function, point) is number
    except CertificateError:  # the point has the name of a world that the function binds
        return False


def _apply_replacements(branch: Branch, term: KernelTerm, replacements: tuple[Replacement, ...]) -> KernelTerm:
    """Apply `replacements` to `term` in order. Each must be an evident equation of `branch`."""
    for old, new in replacements:
        branch.require_premise(equal(old, new), "a replaced term equals its replacement")
        term = replace_number(term, old, new)
    return term


def calculate_number(branch: Branch, start: Number, replacements: tuple[Replacement, ...]) -> Formula:
    """Conclude that `start` equals the result of applying the known equations `replacements` to it in order."""
    return equal(start, _apply_replacements(branch, start, replacements))


def rewrite_fact(branch: Branch, fact: Formula, replacements: tuple[Replacement, ...]) -> Formula:
    """Conclude `fact` with the known equations `replacements` applied to it in order."""
    branch.require_premise(fact, "the rewritten fact holds")
    return _apply_replacements(branch, fact, replacements)


def equate_supports(branch: Branch, a: Number, b: Number) -> Formula:
    """From `a` = `b`, conclude that `a` and `b` are 0 at the same worlds."""
    branch.require_premise(equal(a, b), "the two functions are equal")
    return equate_events(nonzero(a), nonzero(b))


def make_support_inclusion(a: Number, *others: Number) -> Formula:
    """Return the formula that none of `others` is 0 where `a` is non-zero."""
    required = get_conjuncts(make_conjunction(tuple(map(nonzero, others))))
    known = nonzero(a)
    return make_conjunction(
        tuple(for_all_worlds(implies(known, part)) for part in required if part not in get_conjuncts(known))
    )


def make_cancel_premise(a: Number, b: Number, equations: tuple[EquationPower, ...]) -> Formula:
    """Return the premise of `cancel`: `a` and `b` have one support, and no side of `equations` is 0 on it."""
    return conjoin(make_support_inclusion(a, b, *(left for left, _, _ in equations)), make_support_inclusion(b, a))


def cancel_factors(branch: Branch, a: Number, b: Number, equations: tuple[EquationPower, ...]) -> Formula:
    """Conclude `a` = `b` if, away from zeros, `a` / `b` is a product of powers of the quotients of `equations`."""
    coefficient = Fraction(1)
    exponents: Counter[Number] = Counter()
    for left, right, multiple in ((a, b, -1), *equations):
        for side, exponent in (left, multiple), (right, -multiple):
            factor, powers, _ = to_monomial(side)
            require(factor and abs(exponent) <= MAX_EXPONENT, "a side is 0, or an exponent is too large")
            coefficient *= Fraction(factor) ** exponent
            exponents.update({atom: atom_exponent * exponent for atom, atom_exponent in powers})
    require(coefficient == 1 and not any(exponents.values()), "the factors do not cancel")
    for left, right, _ in equations:
        branch.require_premise(equal(left, right), "an equation that is divided by holds")
    branch.require_premise(
        make_cancel_premise(a, b, equations), "both sides have the same zeros, and no divisor has more"
    )
    return equal(a, b)


def equate_to_zero(branch: Branch, number: Number) -> Formula:
    """Conclude `number` = 0 from the fact that its support is empty."""
    branch.require_premise(equate_numbers(number, ZERO), "the function is 0 everywhere")
    return equal(number, ZERO)


def distribute_products(number: Number) -> Number:
    """Return `number` with products distributed over additions, and sums taken term by term."""
    match number.op, number.args:
        case "add", (terms,):
            return add(tuple(map(distribute_products, terms)))
        case "sum", (domain, given, body, point):
            return add(
                tuple(make_marginal(domain, given, term, point) for term in get_summands(distribute_products(body)))
            )
        case "over", _:
            names, body = open_subset_sum(number)
            return add(tuple(sum_over_subsets(names, term) for term in get_summands(distribute_products(body))))
        case "product", (coefficient, powers, guard):
            total = make_product(coefficient, (), guard)
            for atom, exponent in powers:
                for base in (
                    [distribute_products(atom)] * exponent
                    if exponent > 0
                    else [power(distribute_products(atom), exponent)]
                ):
                    require(
                        len(get_summands(total)) * len(get_summands(base)) <= MAX_SUMMANDS, "a sum has too many terms"
                    )
                    total = add(tuple(multiply(x, y) for x in get_summands(total) for y in get_summands(base)))
            return total
    return number


def expand_number(branch: Branch, number: Number) -> Formula:
    """Conclude that `number` equals its expansion by the distributive law."""
    return equal(number, distribute_products(number))
