"""Rules that take the place of cancellation and of the order, in proofs about every commutative semiring."""

from proofs.kernel.arithmetic import (
    add,
    equal,
    get_summands,
    make_maximum,
    make_product,
    multiply,
    split_transport,
    to_monomial,
)
from proofs.kernel.branch import Branch
from proofs.kernel.rules.equations import MAX_SUMMANDS, distribute_products
from proofs.kernel.terms import Formula, Number, require


def apply_congruence(branch: Branch, a: Number, b: Number, factor: Number, addend: Number) -> Formula:
    """From `a` = `b`, conclude `a` · `factor` + `addend` = `b` · `factor` + `addend`."""
    branch.require_premise(equal(a, b), "the two sides are equal")
    return equal(add((multiply(a, factor), addend)), add((multiply(b, factor), addend)))


def collapse_repeats(number: Number) -> Number:
    """Return `number` multiplied out, with each coefficient 1 and each sum a `max`, which counts no term twice."""
    match number.op, number.args:
        case "sum" | "max", (*_, given, body, point):
            terms = [make_maximum(given, term, point) for term in get_summands(collapse_repeats(body))]
        case "add", (summands,):
            terms = list(map(collapse_repeats, summands))
        case "product", (coefficient, powers, guard):
            collapsed = tuple((collapse_repeats(base), exponent) for base, exponent in powers)
            terms = [distribute_products(make_product(coefficient, collapsed, guard))]
        case _:
            return number
    monomials = list(map(to_monomial, get_summands(add(tuple(terms)))))
    require(len(monomials) <= MAX_SUMMANDS, "a sum has too many terms")
    return add(tuple(make_product(min(coefficient, 1), powers, guard) for coefficient, powers, guard in monomials))


def apply_idempotence(branch: Branch, number: Number) -> Formula:
    """Conclude that `number` equals `collapse_repeats(number)`. This holds only where a + a = a."""
    return equal(number, collapse_repeats(number))


def absorb_term(branch: Branch, atom: Number) -> Formula:
    """Conclude that the `max` `atom` plus its own term at HERE is `atom`. This holds only where a + a = a."""
    require(atom.op == "max", "an idempotent sum is needed")
    return equal(add((atom, split_transport(atom)[2])), atom)
