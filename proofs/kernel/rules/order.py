"""Rules for maxima, and for inequalities between products of non-negative numbers."""

from collections import Counter
from fractions import Fraction

from proofs.kernel.arithmetic import (
    add,
    at_most,
    equal,
    get_summands,
    make_dominating_event,
    make_product,
    nonzero,
    to_monomial,
)
from proofs.kernel.branch import Branch
from proofs.kernel.formulas import (
    FALSE,
    agree,
    coarser,
    conjoin,
    for_all_worlds,
    for_some_world,
    get_atomic_formula,
    implies,
    negate,
)
from proofs.kernel.terms import HERE, Formula, Number, get_frame, require, substitute_name


def characterize_maximum(branch: Branch, atom: Number) -> Formula:
    """Conclude that the maximum `atom` is an upper bound of its terms, and is attained by one of them."""
    require(atom.op == "max" and HERE not in atom.free, "a maximum at a constant world is needed")
    given, body, point = atom.args
    same_element = agree(given, HERE, point)
    return conjoin(
        for_all_worlds(implies(same_element, at_most(body, atom))),
        for_some_world(conjoin(same_element, at_most(atom, body))),
    )


def bound_terms_by_sum(branch: Branch, atom: Number) -> Formula:
    """Conclude that `atom`, a sum of non-negative terms, is an upper bound of each term."""
    require(atom.op == "sum" and HERE not in atom.free and not atom.signed, "a sum at a constant world is needed")
    domain, given, body, point = atom.args
    branch.require_premise(coarser(get_frame(body), domain), "the body is a function on the domain")
    return for_all_worlds(implies(agree(given, HERE, point), at_most(body, atom)))


def choose_maximizer(branch: Branch, function: Number, event: Formula) -> Formula:
    """Conclude that `function` attains its maximum on `event` if that is not empty, since there are finitely many
    worlds.
    """
    return implies(for_some_world(event), for_some_world(conjoin(event, make_dominating_event(function, event))))


def split_inequality(fact: Formula) -> tuple[Number, Number, bool] | None:
    """Return (lesser, greater, is_strict) if `fact` is an inequality of non-negative numbers, and otherwise None."""
    is_strict = fact.op != "not"
    atomic = get_atomic_formula(fact)
    if atomic.op != "less" or any(side.signed for side in atomic.args):
        return None
    lesser, greater = atomic.args if is_strict else atomic.args[::-1]
    return lesser, greater, is_strict


def _require_inequality(branch: Branch, fact: Formula) -> tuple[Number, Number, bool]:
    """Return `split_inequality(fact)`, or raise `CertificateError` unless `fact` is an evident inequality."""
    parts = split_inequality(fact)
    require(parts, "an inequality between non-negative numbers is needed")
    assert parts is not None
    branch.require_premise(fact, "the inequality holds")
    return parts


def derive_positivity(branch: Branch, fact: Formula) -> Formula:
    """Conclude b ≠ 0 from `fact`, which is 0 ≤ a < b; or that a ≠ 0 implies b ≠ 0 from 0 ≤ a ≤ b."""
    lesser, greater, is_strict = _require_inequality(branch, fact)
    return nonzero(greater) if is_strict else implies(nonzero(lesser), nonzero(greater))


def compare_summands(branch: Branch, number: Number) -> Formula:
    """a - b = 0 gives a = b, a ≤ b and b ≤ a, where b collects the summands of `number` with a negative coefficient."""
    require(HERE not in number.free, "a number at a constant world is needed")
    a = add(tuple(term for term in get_summands(number) if to_monomial(term).coefficient > 0))
    b = add(tuple(make_product(-1, ((term, 1),)) for term in get_summands(number) if to_monomial(term).coefficient < 0))
    return implies(negate(nonzero(number)), conjoin(equal(a, b), at_most(a, b), at_most(b, a)))


def compute_ratio(branch: Branch, a: Number, b: Number) -> tuple[Fraction, Counter[Number]]:
    """Return the coefficient and the exponents of `a` / `b` away from zeros.

    Each atom is evaluated at the first world of `branch` that agrees with its own on the atom's frame.
    """
    exponents: Counter[Number] = Counter()
    for side, sign in (a, 1), (b, -1):
        for atom, exponent in to_monomial(side).powers:
            for point, frame in list(atom.free.items()):
                if point in branch.labels:
                    first = next(u for u in branch.labels if not frame & ~branch.get_agreement(u, point))
                    atom = substitute_name(atom, point, first) if len(atom.free) == 1 else atom
            exponents[atom] += sign * exponent
    return Fraction(to_monomial(a).coefficient, to_monomial(b).coefficient), exponents


def refute_inequality_cycle(branch: Branch, facts: tuple[Formula, ...]) -> Formula:
    """Conclude false from `facts`: inequalities of positive numbers whose product is a false c < 1 or c ≤ 1."""
    coefficient, has_strict = Fraction(1), False
    exponents: Counter[Number] = Counter()
    for fact in facts:
        lesser, greater, is_strict = _require_inequality(branch, fact)
        branch.require_premise(conjoin(nonzero(lesser), nonzero(greater)), "both sides of the inequality are positive")
        factor, powers = compute_ratio(branch, lesser, greater)
        coefficient, has_strict = coefficient * factor, has_strict or is_strict
        exponents.update(powers)
    require(not any(exponents.values()), "the factors do not cancel")
    require(coefficient > 1 or (coefficient == 1 and has_strict), "the product of the inequalities is true")
    return FALSE
