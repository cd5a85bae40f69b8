"""Numbers and functions on worlds, and the formulas that compare them.

Every power of 0 is 0 here, so x / x is the indicator of x ≠ 0 and exponents may always be added.
"""

from fractions import Fraction
from typing import NamedTuple

from proofs.kernel.formulas import (
    FALSE,
    TRUE,
    conjoin,
    equate_events,
    for_all,
    for_all_worlds,
    get_conjuncts,
    implies,
    make_conjunction,
    negate,
    saturate,
)
from proofs.kernel.terms import (
    HERE,
    Formula,
    Frame,
    Name,
    Number,
    Subset,
    World,
    bind_name,
    evaluate_at,
    get_frame,
    make_placeholder,
    make_term,
    register_constructor,
    require,
    sort_terms,
    substitute_name,
)

MAX_EXPONENT = 200
MAX_COEFFICIENT_BITS = 4000

type Rational = int | Fraction
type Power = tuple[Number, int]


class Monomial(NamedTuple):
    """The coefficient times the powers where the guard holds, and 0 elsewhere."""

    coefficient: Rational
    powers: tuple[Power, ...]
    guard: Formula


ZERO, ONE = make_term("product", 0, (), TRUE), make_term("product", 1, (), TRUE)


def to_monomial(number: Number) -> Monomial:
    """Return the coefficient, the powers and the guard of `number`. An atom is its own first power."""
    return Monomial(*number.args) if number.op == "product" else Monomial(1, ((number, 1),), TRUE)


def _check_bit_length(number: Rational) -> None:
    require(max(map(abs, number.as_integer_ratio())).bit_length() <= MAX_COEFFICIENT_BITS, "a number is too large")


@register_constructor("product")
def make_product(coefficient: Rational, powers: tuple[Power, ...] = (), guard: Formula = TRUE) -> Number:
    """Return `coefficient` · Π `powers` where `guard` holds and 0 elsewhere, with nested products flattened."""
    exponents: dict[Number, int] = {}
    guards = [guard]
    for base, exponent in powers:
        require(abs(exponent) <= MAX_EXPONENT, "an exponent is too large")
        factor, inner_powers, condition = to_monomial(base)
        if factor != 1:
            coefficient *= Fraction(factor) ** exponent if factor else 0
            _check_bit_length(coefficient)
        guards.append(condition)
        for atom, inner_exponent in inner_powers:
            exponents[atom] = exponents.get(atom, 0) + inner_exponent * exponent
    _check_bit_length(coefficient)
    require(all(abs(exponent) <= MAX_EXPONENT for exponent in exponents.values()), "an exponent is too large")
    nonzero_powers = tuple((atom, exponents[atom]) for atom in sort_terms(exponents) if exponents[atom])
    guard = conjoin(*guards, *(nonzero(atom) for atom, exponent in exponents.items() if not exponent))
    if guard is not TRUE:
        guard = make_conjunction(
            tuple(g for g in get_conjuncts(guard) if not (g.op == "nonzero" and exponents.get(g.args[0])))
        )
    if not coefficient or guard is FALSE:
        return ZERO
    if coefficient == 1 and guard is TRUE and len(nonzero_powers) == 1 and nonzero_powers[0][1] == 1:
        return nonzero_powers[0][0]
    signed = coefficient < 0 or any(atom.signed for atom, _ in nonzero_powers)
    return make_term(
        "product",
        int(coefficient) if coefficient.denominator == 1 else coefficient,
        nonzero_powers,
        guard,
        signed=signed,
    )


def multiply(*factors: Number) -> Number:
    return make_product(1, tuple((factor, 1) for factor in factors))


def power(base: Number, exponent: int) -> Number:
    return make_product(1, ((base, exponent),))


def indicator(formula: Formula) -> Number:
    """The number that is 1 where `formula` holds and 0 elsewhere."""
    return make_product(1, (), formula)


def list_factors(number: Number) -> list[Number]:
    """Return the coefficient, each power and each guard conjunct of `number`, omitting those that are 1."""
    coefficient, powers, guard = to_monomial(number)
    parts = [make_product(coefficient), *(power(*pair) for pair in powers), *map(indicator, get_conjuncts(guard))]
    return [part for part in parts if part is not ONE]


@register_constructor("add")
def add(terms: tuple[Number, ...]) -> Number:
    """Return the sum of `terms`, flattened and with like terms collected."""
    collected: dict[Number, Rational] = {}
    for term in terms:
        for summand in get_summands(term):
            coefficient, powers, guard = to_monomial(summand)
            rest = make_product(1, powers, guard)
            collected[rest] = collected.get(rest, 0) + coefficient
    nonzero_terms = sort_terms(
        make_product(coefficient, ((rest, 1),)) for rest, coefficient in collected.items() if coefficient
    )
    if len(nonzero_terms) < 2:
        return nonzero_terms[0] if nonzero_terms else ZERO
    return make_term("add", nonzero_terms, signed=any(term.signed for term in nonzero_terms))


def get_summands(number: Number) -> tuple[Number, ...]:
    """Return the terms of `number` if it is a sum, and otherwise `number` alone."""
    return number.args[0] if number.op == "add" else (number,)


@register_constructor("entry")
def make_entry(parameter_index: int, frame: Frame, signed: bool, key: Name) -> Number:
    """Return the value at `key`, a world or a subset, of the claim's parameter `parameter_index` on `frame`."""
    key_frame = frame if key.op == "world" else -1
    return make_term(
        "entry", parameter_index, frame, signed, key if key_frame else HERE, uses=((key, key_frame),), signed=signed
    )


@register_constructor("sum")
def make_marginal(domain: Frame, given: Frame, body: Number, point: World = HERE) -> Number:
    """Return the sum of `body` over the elements of `domain` ∨ `given` inside the element of `given` at `point`.

    If `body` varies inside such an element, its mean is used.
    """
    if body is ZERO:
        return ZERO
    args = domain | given, given, body, point if given else HERE
    return make_term("sum", *args, uses=((point, given),), binds=(HERE,), signed=body.signed)


@register_constructor("max")
def make_maximum(given: Frame, body: Number, point: World = HERE) -> Number:
    """Return the greatest value of `body` in the element of `given` that contains `point`."""
    coefficient, powers, guard = to_monomial(body)
    if not powers and coefficient >= 0:
        return make_product(coefficient, (), evaluate_at(saturate(guard, given), point))
    args = given, body, point if given else HERE
    return make_term("max", *args, uses=((point, given),), binds=(HERE,), signed=body.signed)


@register_constructor("over")
def make_subset_sum(names: tuple[Subset, ...], body: Number) -> Number:
    """Return the sum of `body` over all values of the bound subset `names`."""
    require(all(name.args[0] < 0 for name in names) and len(set(names)) == len(names), "a sum binds the wrong names")
    return make_term("over", names, body, binds=names, signed=body.signed) if names and body is not ZERO else body


def open_subset_sum(atom: Number) -> tuple[tuple[Subset, ...], Number]:
    """Return placeholders for the names that the sum over subsets `atom` binds, and its body in those placeholders."""
    bound, body = atom.args
    names = tuple(map(make_placeholder, bound))
    for old, new in zip(bound, names, strict=True):
        body = substitute_name(body, old, new)
    return names, body


def sum_over_subsets(names: tuple[Subset, ...], body: Number) -> Number:
    """Return the sum of `body` over the free subset `names`, as a product of sums that share no name."""
    groups: list[tuple[set[Subset], list[Number]]] = [({name}, []) for name in names]
    for factor in list_factors(body):
        overlapping = [group for group in groups if group[0] & factor.free.keys()]
        groups = [group for group in groups if group not in overlapping]
        groups.append(
            (
                {n for group_names, _ in overlapping for n in group_names},
                [factor, *(f for _, fs in overlapping for f in fs)],
            )
        )
    sums = []
    for group_names, parts in groups:
        bound: tuple[Subset, ...] = ()
        inner = multiply(*parts)
        for name in (name for name in names if name in group_names):
            renamed, inner = bind_name(name, inner)
            bound += (renamed,)
        sums.append(make_subset_sum(bound, inner))
    return multiply(*sums)


@register_constructor("tag")
def make_tag(event: Formula) -> Number:
    """Return the tag of `event`: a positive number that is algebraically independent of all other tags and values.

    So two set potentials m have the same masses exactly when their sums of m(S) · tag(S) are equal.
    """
    return make_term("tag", event, binds=(HERE,))


@register_constructor("factor")
def make_factor(fact: Formula, index: int, point: World) -> Number:
    """Return the factor `index` of the factorization `fact` at `point`: a fixed choice, or 0 if `fact` is false."""
    require(fact.op == "factorizes" and 0 <= index < len(fact.args[1]), "there is no such factor")
    frame = fact.args[1][index]
    return make_term("factor", fact, index, point if frame else HERE, uses=((point, frame),))


@register_constructor("factorizes")
def factorizes(function: Number, frames: tuple[Frame, ...]) -> Formula:
    """The formula that `function` is a product of non-negative functions, one on each of `frames`."""
    return make_term("factorizes", function, frames, binds=(HERE,))


@register_constructor("nonzero")
def nonzero(number: Number) -> Formula:
    """The formula `number` ≠ 0, distributed over the factors of a product."""
    if number.op == "product":
        coefficient, powers, guard = to_monomial(number)
        return conjoin(guard, *(nonzero(atom) for atom, _ in powers)) if coefficient else FALSE
    return TRUE if number.op == "tag" else make_term("nonzero", number)


@register_constructor("equal")
def equal(a: Number, b: Number) -> Formula:
    """The formula that the functions `a` and `b` are equal at every world."""
    return TRUE if a is b else make_term("equal", *sort_terms((a, b)), binds=(HERE,))


def equate_numbers(a: Number, b: Number) -> Formula:
    """Return a formula equivalent to `a` = `b`, stated with events alone where only the supports can differ."""
    if ZERO in (a, b):
        return for_all_worlds(negate(nonzero(b if a is ZERO else a)))
    left, right = to_monomial(a), to_monomial(b)
    if not left.powers and not right.powers and left.coefficient == right.coefficient:
        return equate_events(left.guard, right.guard)
    return equal(a, b)


@register_constructor("less")
def less(a: Number, b: Number) -> Formula:
    """The formula `a` < `b`, simplified for constants and for comparisons of a non-negative number with 0."""
    left, right = to_monomial(a), to_monomial(b)
    if a is b:
        return FALSE
    if (*left[1:], *right[1:]) == ((), TRUE, (), TRUE):
        return TRUE if left.coefficient < right.coefficient else FALSE
    if not a.signed and not b.signed and ZERO in (a, b):
        return nonzero(b)
    return make_term("less", a, b)


def at_most(a: Number, b: Number) -> Formula:
    return negate(less(b, a))


def make_dominating_event(function: Number, event: Formula) -> Formula:
    """Return the event that `function` is at least as great as at every world of `event`."""
    other = make_placeholder()
    return for_all((other,), implies(evaluate_at(event, other), at_most(evaluate_at(function, other), function)))


def make_transport(op: str, domain: Frame, given: Frame, body: Number) -> Number:
    """Return the transport of `body` from `domain` to `given`, by `op`, which is "sum" or "max"."""
    require(op in ("sum", "max"), "only sums and maxima are transported")
    return make_marginal(domain, given, body) if op == "sum" else make_maximum(given, body)


def split_transport(atom: Number) -> tuple[Frame, Frame, Number]:
    """Return the domain, the condition and the body of `atom`, a sum or a maximum at HERE."""
    require(atom.op in ("sum", "max") and atom.args[-1] is HERE, "a sum or a maximum at HERE is needed")
    given, body, _ = atom.args[-3:]
    return atom.args[0] if atom.op == "sum" else get_frame(body) | given, given, body
