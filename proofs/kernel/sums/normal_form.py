"""Constructors of terms. Each returns a simplified term that has, in every model, the value that its name describes.

Formulas and numbers contain each other, so their constructors are mutually recursive. A number is a polynomial. Terms
that are passed in have no free bound variable: a binder is opened under unused names before its body is rebuilt.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import permutations
from math import prod
from operator import or_

from proofs.kernel.sums.terms import (
    ATOMS,
    BODY_COUNTS,
    MAX_EXPONENT,
    SYMBOLS,
    VARIABLES,
    Event,
    Formula,
    Frame,
    Node,
    Number,
    Parameter,
    Rational,
    Variable,
    bind_variables,
    find_unused_index,
    iteration_hook,
    list_subterms,
    make_node,
    make_variable,
    memoize,
)
from proofs.kernel.terms import require

MAX_DISJUNCTS = 32  # up to which a quantified conjunction is multiplied out

TRUE = make_node("and")
FALSE = make_node("not", (TRUE,))
ANY_POINT = make_variable("point", 0, 0)
EVERYTHING = bind_variables("event", (ANY_POINT,), TRUE)
EMPTY = bind_variables("event", (ANY_POINT,), FALSE)
UNIT_MONOMIAL = make_node("monomial", (TRUE,))
ZERO = make_node("polynomial")
ONE = make_node("polynomial", (UNIT_MONOMIAL,), (1,))


# Propositional logic.


@memoize
def make_not(formula: Formula) -> Formula:
    return formula.args[0] if formula.op == "not" else make_node("not", (formula,))


def list_conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula.args if formula.op == "and" else (formula,)


def is_disjunction(formula: Formula) -> bool:
    return formula.op == "not" and formula.args[0].op == "and"


def make_and(*formulas: Formula) -> Formula:
    """Return the conjunction. A disjunction in it is shortened by the other conjuncts."""
    parts = dict.fromkeys([part for formula in formulas for part in list_conjuncts(formula)])
    iteration_hook.get()(len(parts))
    for part in parts:
        if part.op == "not" and part.args[0] in parts:
            return FALSE
        if is_disjunction(part):
            denied = part.args[0].args
            iteration_hook.get()(len(denied))
            remaining = [item for item in denied if item not in parts]
            if not remaining:
                return FALSE
            is_implied = any(make_not(item) in parts for item in remaining)
            if is_implied or len(remaining) < len(denied):
                others = [other for other in parts if other is not part]
                return make_and(*others, TRUE if is_implied else make_not(make_and(*remaining)))
    return next(iter(parts)) if len(parts) == 1 else make_node("and", tuple(parts))


def make_or(*formulas: Formula) -> Formula:
    return make_not(make_and(*map(make_not, formulas)))


def make_implication(premise: Formula, conclusion: Formula) -> Formula:
    return make_not(make_and(premise, make_not(conclusion)))


def make_choice(condition: Formula, then: Formula, otherwise: Formula) -> Formula:
    if then is otherwise:
        return then
    return make_or(make_and(condition, then), make_and(make_not(condition), otherwise))


def make_equivalence(first: Formula, second: Formula) -> Formula:
    return make_and(make_implication(first, second), make_implication(second, first))


# Points, events and quantifiers.


def list_generators(frame: Frame) -> list[Frame]:
    return [1 << index for index in range(frame.bit_length()) if frame >> index & 1]


@memoize
def make_agreement(frame: Frame, first: Variable, second: Variable) -> Formula:
    """Return that the points `first` and `second` lie in one element of `frame`."""
    if first is second:
        return TRUE
    return make_and(*[make_node("agree", (first, second), (generator,)) for generator in list_generators(frame)])


def make_member(event: Event, point: Variable) -> Formula:
    return make_node("member", (event, point)) if event.op == "subset" else instantiate(event, point)


def make_event(point: Variable, formula: Formula) -> Event:
    """Return the set of the values of `point` at which `formula` holds."""
    if formula.op == "member" and formula.args[1] is point:
        return formula.args[0]
    return bind_variables("event", (point,), formula)


def make_unused_point(*nodes: Node, frame: Frame = 0) -> Variable:
    return make_variable("point", find_unused_index(*nodes), frame)


def make_block(frame: Frame, point: Variable) -> Event:
    """Return the element of `frame` that contains `point`."""
    other = make_unused_point(point)
    return make_event(other, make_agreement(frame, other, point))


@memoize
def make_meets(event: Event, frame: Frame, point: Variable) -> Formula:
    """Return that `event` meets the element of `frame` that contains `point`."""
    other = make_unused_point(event, point)
    return make_exists(other, make_and(make_agreement(frame, other, point), make_member(event, other)))


@memoize
def make_saturation(event: Event, frame: Frame) -> Event:
    """Return the union of the elements of `frame` that meet `event`."""
    if not event.frame & ~frame:
        return event
    point = make_unused_point(event)
    return make_event(point, make_meets(event, frame, point))


@memoize
def make_inclusion(smaller: Event, larger: Event) -> Formula:
    point = make_unused_point(smaller, larger)
    return make_not(make_exists(point, make_and(make_member(smaller, point), make_not(make_member(larger, point)))))


def make_nonempty(event: Event) -> Formula:
    return make_not(make_inclusion(event, EMPTY))


def make_equal_events(first: Event, second: Event) -> Formula:
    if (first.op == "subset" and first not in second.free) or (second.op == "subset" and second not in first.free):
        return make_node("equal", (first, second))
    return make_and(make_inclusion(first, second), make_inclusion(second, first))


def make_same_value(variable: Variable, value: Node) -> Formula:
    """Return that `variable` has `value`; for a point, up to its element of the variable's frame."""
    is_point = variable.op == "point"
    return make_agreement(variable.frame, variable, value) if is_point else make_equal_events(variable, value)


def make_some(variables: Sequence[Variable], formula: Formula) -> Formula:
    for variable in reversed(variables):
        formula = make_exists(variable, formula)
    return formula


def make_all(variables: Sequence[Variable], formula: Formula) -> Formula:
    return make_not(make_some(variables, make_not(formula)))


@memoize
def make_exists(variable: Variable, formula: Formula) -> Formula:
    """Return that `formula` holds at some value of `variable`, with the quantifier moved inwards."""
    if variable not in formula.free:
        return formula
    if is_disjunction(formula):
        return make_or(*[make_exists(variable, make_not(part)) for part in formula.args[0].args])
    parts = list_conjuncts(formula)
    if outer := [part for part in parts if variable not in part.free]:
        return make_and(*outer, make_exists(variable, make_and(*[part for part in parts if variable in part.free])))
    if variable.op == "point":
        return _make_exists_point(variable, formula)
    if value := _find_only_value(variable, formula):
        return substitute(formula, {variable: value})
    return bind_variables("exists", (variable,), formula)


def find_agreements(point: Variable, formula: Formula) -> dict[Variable, Frame]:
    """Return for each other point the frame on which the conjuncts of `formula` make it agree with `point`."""
    frames: dict[Variable, Frame] = {}
    for part in list_conjuncts(formula):
        if part.op == "agree" and point in part.args:
            other = part.args[part.args[0] is point]
            frames[other] = frames.get(other, 0) | part.data[0]
    return frames


def _count_disjuncts(formula: Formula) -> int:
    if is_disjunction(formula):
        return sum(_count_disjuncts(make_not(part)) for part in formula.args[0].args)
    return prod(map(_count_disjuncts, formula.args)) if formula.op == "and" else 1


def _make_exists_point(point: Variable, formula: Formula) -> Formula:
    """Return ∃ point. formula, where each conjunct of `formula` mentions `point`."""
    parts = list_conjuncts(formula)
    iteration_hook.get()(len(parts) ** 2)
    agreements = find_agreements(point, formula)
    for other, frame in sorted(agreements.items(), key=lambda pair: -pair[1].bit_count()):
        # A conjunct that depends on the point only through `frame` has the same value at `other`.
        agreement = list_conjuncts(make_agreement(frame, point, other))
        rest = [part for part in parts if part not in agreement]
        if not rest:
            return TRUE
        if any(not part.free[point] & ~frame for part in rest):
            moved = [part if part.free[point] & ~frame else substitute(part, {point: other}) for part in rest]
            return make_exists(point, make_and(*agreement, *moved))
    for part in parts:
        existential = part.args[0] if part.op == "not" else part
        if existential.op == "exists" and existential.args[0].op == "point":
            # The point itself may be a witness of an inner quantifier.
            others = make_and(*[other for other in parts if other is not part])
            if set(list_conjuncts(instantiate(existential, point))) <= set(list_conjuncts(others)):
                return make_exists(point, others) if part is existential else FALSE
        if part.op == "exists" and part.args[0].op == "point":
            # In ∃u (φ(u) ∧ ∃w (w agrees with u wherever φ looks ∧ ψ(w))), w can serve as u.
            (inner,), (body,) = open_binder(part, formula, point)
            frame = find_agreements(inner, body).get(point, 0)
            agreement = list_conjuncts(make_agreement(frame, inner, point))
            condition = make_and(*[other for other in list_conjuncts(body) if other not in agreement])
            if point not in condition.free and not others.free.get(point, 0) & ~frame:
                return make_exists(inner, make_and(condition, substitute(others, {point: inner})))
    disjunction = next(filter(is_disjunction, parts), None)
    if disjunction and _count_disjuncts(formula) <= MAX_DISJUNCTS:
        rest = [part for part in parts if part is not disjunction]
        return make_or(*[make_exists(point, make_and(*rest, make_not(case))) for case in disjunction.args[0].args])
    if not formula.free[point] & ~VARIABLES:
        # Witnesses for groups of conjuncts that share only pinned generators can be mixed into one world.
        pins = [part for part in parts if part.op == "agree"]
        pinned = reduce(or_, agreements.values(), 0)
        groups = find_components([(p, set(list_generators(p.free[point] & ~pinned))) for p in parts if p not in pins])
        cases = []
        for group in groups:
            frame = reduce(or_, [part.free[point] for part in group])
            cases.append(make_and(*group, *[pin for pin in pins if pin.data[0] & frame]))
        if len(pins) == pinned.bit_count() and cases != [formula]:
            return make_and(*[make_exists(point, case) for case in cases])
    return bind_variables("exists", (point,), formula)


def find_components[Item, Key](items: Iterable[tuple[Item, set[Key]]]) -> list[list[Item]]:
    """Return the groups of `items` that are connected through shared keys."""
    components: list[tuple[list[Item], set[Key]]] = []
    for item, keys in items:
        iteration_hook.get()(len(components))
        linked = [component for component in components if component[1] & keys]
        components = [component for component in components if not component[1] & keys]
        members = [member for component in linked for member in component[0]]
        components.append(([*members, item], keys.union(*[component[1] for component in linked])))
    return [members for members, _ in components]


def _find_only_value(variable: Variable, guard: Formula, may_saturate: bool = True) -> Node | None:
    """Return a value, of the variable's type and free of it, that `variable` has wherever `guard` holds."""
    if variable.op == "point":
        agreements = {ANY_POINT: 0} | find_agreements(variable, guard)
        return next((u for u, frame in agreements.items() if u is not variable and not variable.frame & ~frame), None)
    for part in list_conjuncts(guard):
        if part.op == "equal" and variable in part.args:
            value = part.args[part.args[0] is variable]
            if variable not in value.free and (may_saturate or not value.frame & ~variable.frame):
                return make_saturation(value, variable.frame)
    return None


def make_odd(point: Variable, formula: Formula) -> Formula:
    return FALSE if formula is FALSE else bind_variables("odd", (point,), formula)


# Polynomials.


def iter_terms(number: Number) -> Iterator[tuple[Node, Rational]]:
    """Yield each monomial of `number` with its coefficient."""
    return zip(number.args, number.data, strict=True)


def get_powers(monomial: Node) -> dict[Node, int]:
    return dict(zip(monomial.args[1:], monomial.data, strict=True))


def make_polynomial(terms: Iterable[tuple[Node, Rational]]) -> Number:
    coefficients: dict[Node, Rational] = {}
    for monomial, coefficient in terms:
        coefficients[monomial] = coefficients.get(monomial, 0) + coefficient
    kept = {monomial: c.numerator if c.denominator == 1 else c for monomial, c in coefficients.items() if c}
    return make_node("polynomial", tuple(kept), tuple(kept.values()))


def make_constant(value: Rational) -> Number:
    return make_polynomial([(UNIT_MONOMIAL, value)])


def get_constant(number: Number) -> Rational | None:
    return sum(number.data) if number.args in ((), (UNIT_MONOMIAL,)) else None


@memoize
def _get_support(atom: Node) -> tuple[Formula, ...]:
    """Return formulas that hold wherever `atom` is not 0."""
    formula = make_not(make_zero(atom.args[0]) if atom.op == "group" else make_node("zero", (make_atom(atom),)))
    if atom.op == "entry" and Parameter(*atom.args[0].data).is_normal:
        formula = make_and(formula, make_nonempty(atom.args[1]))
    return list_conjuncts(formula)


def _is_implied(existential: Formula, other: Formula) -> bool:
    """Whether the body of the existential `other` has each conjunct of that of `existential`, which it then implies."""
    conjuncts = list_conjuncts(other.args[1])
    return existential.args[0] is other.args[0] and all(
        part in conjuncts for part in list_conjuncts(existential.args[1])
    )


@memoize
def _simplify_guard(guard: Formula, atoms: frozenset[Node]) -> Formula:
    """Return a formula that equals `guard` wherever none of `atoms` is 0, without conjuncts that others imply."""
    support = [formula for atom in atoms for formula in _get_support(atom)]
    iteration_hook.get()((len(support) + len(list_conjuncts(guard))) ** 2)
    if make_and(*support, guard) is FALSE:
        return FALSE
    parts = [part for part in list_conjuncts(guard) if part not in support]
    asserted = [part for part in (*support, *parts) if part.op == "exists"]
    denied = [part.args[0] for part in parts if part.op == "not" and part.args[0].op == "exists"]
    if any(_is_implied(existential, other) for existential in denied for other in asserted):
        return FALSE
    implied = [a for a in asserted for b in asserted if _is_implied(a, b) and not _is_implied(b, a)]
    implied += [make_not(b) for a in denied for b in denied if _is_implied(a, b) and not _is_implied(b, a)]
    return make_and(*[part for part in parts if part not in implied])


def make_term(powers: Mapping[Node, int], guard: Formula = TRUE) -> Number:
    """Return the product of `powers` where `guard` holds, and 0 elsewhere."""
    if guard is not TRUE:
        guard = _simplify_guard(guard, frozenset(powers))
    if guard is FALSE:
        return ZERO
    return make_node("polynomial", (make_node("monomial", (guard, *powers), tuple(powers.values())),), (1,))


@memoize
def make_atom(atom: Node) -> Number:
    return make_term({atom: 1})


def make_indicator(formula: Formula) -> Number:
    return make_term({}, formula)


def add(*numbers: Number) -> Number:
    return make_polynomial([term for number in numbers for term in iter_terms(number)])


def scale(factor: Rational, number: Number) -> Number:
    return make_polynomial([(monomial, factor * coefficient) for monomial, coefficient in iter_terms(number)])


def subtract(first: Number, second: Number) -> Number:
    return add(first, scale(-1, second))


@memoize
def _multiply_monomials(first: Node, second: Node) -> Number:
    powers, guards = get_powers(first), [first.args[0], second.args[0]]
    for atom, exponent in get_powers(second).items():
        powers[atom] = powers.get(atom, 0) + exponent
        if not powers[atom]:
            del powers[atom]
            guards.append(make_nonzero(make_atom(atom)))
    return make_term(powers, make_and(*guards))


def multiply(*numbers: Number) -> Number:
    result = ONE
    for number in numbers:
        if result is ONE or number is ONE:
            result = number if result is ONE else result
            continue
        iteration_hook.get()(len(result.args) * len(number.args))
        result = make_polynomial(
            (monomial, a * b)
            for first, a in iter_terms(result)
            for second, b in iter_terms(number)
            for monomial in _multiply_monomials(first, second).args
        )
    return result


def select_number(condition: Formula, then: Number, otherwise: Number) -> Number:
    if then is otherwise:
        return then
    return add(multiply(make_indicator(condition), then), multiply(make_indicator(make_not(condition)), otherwise))


def make_power(number: Number, exponent: int) -> Number:
    """Return `number` to the power `exponent`, where a negative power of 0 is 0."""
    require(abs(exponent) <= MAX_EXPONENT, f"an exponent is past the limit of {MAX_EXPONENT}")
    return multiply(*[number if exponent > 0 else invert(number)] * abs(exponent))


def invert(number: Number) -> Number:
    """Return 1 / `number`, and 0 at 0."""
    return add(*[
        scale(1 / Fraction(coefficient), make_term({a: -k for a, k in get_powers(monomial).items()}, monomial.args[0]))
        for monomial, coefficient in iter_terms(make_group(number))
    ])  # fmt: skip


def split_content(number: Number, *, only_nonnegative: bool = False) -> tuple[dict[Node, int], Formula, Number]:
    """Return the powers and the guard that all terms of the non-zero `number` share, and their cofactor."""
    terms = [(get_powers(monomial), list_conjuncts(monomial.args[0])) for monomial in number.args]
    iteration_hook.get()(sum(len(powers) + len(parts) for powers, parts in terms) * (len(terms[0][1]) + 1))
    shared: dict[Node, int] = {}
    for atom in terms[0][0]:
        exponents = [powers.get(atom, 0) for powers, _ in terms]
        exponent = min(exponents, key=abs)
        if all(k * exponent > 0 for k in exponents) and (
            not only_nonnegative or atom.is_nonnegative or exponent % 2 == 0
        ):
            shared[atom] = exponent
    guard = [part for part in terms[0][1] if all(part in parts for _, parts in terms)]
    if not shared and not guard:
        return {}, TRUE, number
    cofactors = []
    for (powers, parts), coefficient in zip(terms, number.data, strict=True):
        remaining = {atom: k - shared.get(atom, 0) for atom, k in powers.items() if k != shared.get(atom, 0)}
        cofactors.append(scale(coefficient, make_term(remaining, make_and(*[p for p in parts if p not in guard]))))
    return shared, make_and(*guard), add(*cofactors)


def _get_norm(number: Number) -> Fraction:
    return Fraction(max(map(abs, number.data)))


@memoize
def make_group(number: Number) -> Number:
    """Return `number` as at most one term, so that it can cancel against its inverse and its support."""
    if len(number.args) <= 1:
        return number
    powers, guard, rest = split_content(number)
    if rest is not number:
        return multiply(make_term(powers, guard), make_group(rest))
    if (expanded := expand_groups(number)) is not number:
        return make_group(expanded)
    norm = _get_norm(number) * (-1 if max(number.data) < 0 else 1)
    return scale(norm, make_atom(make_node("group", (scale(1 / norm, number),))))


def expand_groups(number: Number, variables: Sequence[Variable] | None = None) -> Number:
    """Multiply out the positive powers of groups; with `variables`, only of those that mention one of them."""
    terms = []
    for monomial, coefficient in iter_terms(number):
        powers = get_powers(monomial)
        groups = [atom for atom, exponent in powers.items() if atom.op == "group" and exponent > 0]
        groups = [atom for atom in groups if variables is None or not atom.free.keys().isdisjoint(variables)]
        if not groups:
            terms.append((monomial, coefficient))
            continue
        factors = [make_power(atom.args[0], powers.pop(atom)) for atom in groups]
        expanded = expand_groups(multiply(make_term(powers, monomial.args[0]), *factors), variables)
        terms += iter_terms(scale(coefficient, expanded))
    return make_polynomial(terms)


def make_entry(parameter: Node, event: Event) -> Number:
    kind = Parameter(*parameter.data)
    if kind.is_normal and (event is EMPTY or (event is EVERYTHING and not kind.frame)):
        return ZERO if event is EMPTY else ONE
    return make_atom(make_node("entry", (parameter, event)))


def make_log(number: Number) -> Number:
    """Return ln abs(`number`). That of a constant is written in those of integers above 1, with factors 2 split off."""
    if (constant := get_constant(number)) is None:
        return make_atom(make_node("log", (number,)))
    terms = []
    for sign, integer in ((1, abs(constant.numerator)), (-1, constant.denominator)) if constant else ():
        twos = (integer & -integer).bit_length() - 1
        terms += [(sign * twos, 2), (sign, integer >> twos)]
    return add(*[scale(k, make_atom(make_node("log", (make_constant(base),)))) for k, base in terms if base > 1])


def _iter_atomic_formulas(formula: Formula) -> Iterator[Formula]:
    if formula.op not in ("and", "not"):
        yield formula
    for part in formula.args if formula.op in ("and", "not") else ():
        yield from _iter_atomic_formulas(part)


def expand_logarithm(number: Number) -> Number:
    """Return ln abs(number) where `number` is not 0, with the logarithm of each product written as a sum."""
    for monomial in number.args if len(number.args) > 1 else ():
        for condition in _iter_atomic_formulas(monomial.args[0]):
            # Splitting on a comparison of products would copy the products; it can wait until they are closed.
            if all(part.op != "product" for part in list_subterms(condition)):
                cases = [expand_logarithm(substitute(number, {condition: value})) for value in (TRUE, FALSE)]
                return select_number(condition, *cases)
    if len(number.args) != 1:
        return make_log(number)
    logarithms = [make_log(make_constant(abs(number.data[0])))]
    for atom, exponent in get_powers(number.args[0]).items():
        if atom.op == "product":
            variables, (body,) = open_binder(atom)
            logarithm = make_sum(variables, expand_logarithm(body))
        else:
            logarithm = expand_logarithm(atom.args[0]) if atom.op == "group" else make_log(make_atom(atom))
        logarithms.append(scale(exponent, logarithm))
    return add(*logarithms)


# Comparisons.


@memoize
def make_zero(number: Number) -> Formula:
    """Return that `number` is 0."""
    if (constant := get_constant(number)) is not None:
        return FALSE if constant else TRUE
    powers, guard, rest = split_content(number)
    if rest is ONE and guard is TRUE and list(powers.values()) == [1]:
        (atom,) = powers
        if atom.op == "group":
            return make_zero(atom.args[0])
        is_positive = (atom.op == "sum" and atom.args[-1] is ONE) or (atom.op == "log" and atom.is_nonnegative)
        return FALSE if is_positive else make_node("zero", (number,))
    if rest is not number:
        return make_or(make_not(guard), make_zero(rest), *[make_zero(make_atom(atom)) for atom in powers])
    if (expanded := expand_groups(number)) is not number:
        return make_zero(expanded)
    if number.is_nonnegative or scale(-1, number).is_nonnegative:
        return make_and(*[make_zero(make_polynomial([(monomial, 1)])) for monomial in number.args])
    return make_node("zero", (scale(1 / _get_norm(number), number),))


def make_nonzero(number: Number) -> Formula:
    return make_not(make_zero(number))


@memoize
def make_positive(number: Number) -> Formula:
    """Return that `number` is above 0."""
    if number.is_nonnegative:
        return make_nonzero(number)
    if scale(-1, number).is_nonnegative:
        return FALSE
    powers, guard, rest = split_content(number, only_nonnegative=True)
    if rest is not number:
        return make_and(make_nonzero(make_term(powers, guard)), make_positive(rest))
    if (expanded := expand_groups(number)) is not number:
        return make_positive(expanded)
    guards = {monomial.args[0] for monomial in number.args} - {TRUE}
    if len(guards) == 1 and not any(monomial.data for monomial in number.args):
        # The number is a + b [guard] for constants a and b.
        values = sum(number.data), dict(iter_terms(number)).get(UNIT_MONOMIAL, 0)
        return make_choice(guards.pop(), *[TRUE if value > 0 else FALSE for value in values])
    return make_node("positive", (scale(1 / _get_norm(number), number),))


def make_less(first: Number, second: Number) -> Formula:
    return make_positive(subtract(second, first))


def make_at_most(first: Number, second: Number) -> Formula:
    return make_not(make_less(second, first))


def make_equal_numbers(first: Number, second: Number) -> Formula:
    return make_zero(subtract(first, second))


# Sums, products and maxima.


def make_sum(variables: Sequence[Variable], number: Number) -> Number:
    """Return the sum of `number` over all values of the distinct `variables`."""
    if not variables:
        return number
    for variable in variables:
        require(not number.free.get(variable, 0) & ~variable.frame, "a summand varies inside one element")
    terms = iter_terms(expand_groups(number, variables))
    return add(*[scale(coefficient, _sum_monomial(tuple(variables), monomial)) for monomial, coefficient in terms])


@memoize
def _sum_monomial(variables: tuple[Variable, ...], monomial: Node) -> Number:
    guard, powers = monomial.args[0], get_powers(monomial)
    iteration_hook.get()(len(variables) * (len(variables) + len(list_conjuncts(guard)) + len(powers)))
    for may_saturate in False, True:
        for variable in variables:
            if value := _find_only_value(variable, guard, may_saturate):
                term = substitute(make_polynomial([(monomial, 1)]), {variable: value})
                return make_sum([other for other in variables if other is not variable], term)
    for atom, exponent in powers.items():
        if atom.op == "sum" and exponent > 0 and not atom.free.keys().isdisjoint(variables):
            inner_variables, (body,) = open_binder(atom, monomial, *variables)
            remaining = {other: k - (other is atom) for other, k in powers.items() if k != (other is atom)}
            return make_sum((*variables, *inner_variables), multiply(make_term(remaining, guard), body))
    items = [(node, node.free.keys() & variables) for node in (*variables, *list_conjuncts(guard), *powers)]
    factors = []
    for component in find_components(items):
        bound = tuple(node for node in component if node in variables)
        conditions = [node for node in component if node not in powers and node not in variables]
        body = make_term({node: powers[node] for node in component if node in powers}, make_and(*conditions))
        if not bound or body is ZERO:
            factors.append(body)
        elif not _is_normal_total(bound, body):
            factors.append(make_atom(bind_variables("sum", bound, body)))
    return multiply(*factors)


def _is_normal_total(variables: tuple[Variable, ...], body: Number) -> bool:
    """Whether the sum of the one term `body` over `variables` is the total of a normal parameter."""
    atom, variable = body.args[0].args[-1], variables[0]
    if len(variables) > 1 or atom.op != "entry":
        return False
    kind = Parameter(*atom.args[0].data)
    if not kind.is_normal or (kind.frame, kind.is_set) != (variable.frame, variable.op == "subset"):
        return False
    return body is make_entry(atom.args[0], variable if kind.is_set else make_block(kind.frame, variable))


def make_product(variables: Sequence[Variable], number: Number) -> Number:
    """Return the product of `number` over all values of the distinct `variables`."""
    if not variables or number is ONE:
        return number
    return make_atom(bind_variables("product", tuple(variables), _absorb_negative_terms(number)))


def _absorb_negative_terms(number: Number) -> Number:
    """Rewrite c [φ] a - c [φ ∧ ψ] a as c [φ ∧ ¬ψ] a, which shows the sign of `number` more often."""
    iteration_hook.get()(len(number.args) ** 2)
    for (kept, c), (absorbed, d) in permutations(iter_terms(number), 2):
        weaker, stronger = list_conjuncts(kept.args[0]), list_conjuncts(absorbed.args[0])
        if c == -d > 0 and get_powers(kept) == get_powers(absorbed) and set(weaker) < set(stronger):
            guard = make_and(*weaker, make_not(make_and(*[part for part in stronger if part not in weaker])))
            others = [term for term in iter_terms(number) if term[0] not in (kept, absorbed)]
            return _absorb_negative_terms(add(make_polynomial(others), scale(c, make_term(get_powers(kept), guard))))
    return number


def make_maximum(variables: Sequence[Variable], guard: Formula, number: Number) -> Number:
    """Return the greatest `number` over the values of `variables` at which `guard` holds, or 0 if there are none."""
    if number.free.keys().isdisjoint(variables):
        return multiply(make_indicator(make_some(variables, guard)), number)
    for variable in variables:
        for other, frame in find_agreements(variable, guard).items():
            if variable in number.free and not number.free[variable] & ~frame and other not in variables:
                return make_maximum(variables, guard, substitute(number, {variable: other}))
    return make_atom(bind_variables("maximum", tuple(variables), guard, number))


# Substitution.


def open_binder(binder: Node, *others: Node) -> tuple[tuple[Variable, ...], list[Node]]:
    """Return variables that are free in neither `binder` nor `others`, and the bodies of `binder` at them."""
    variables = _make_unused_variables(binder, others)
    mapping = dict(zip(binder.variables, variables, strict=True))
    return variables, [substitute(body, mapping) for body in binder.args[len(variables) :]]


def _make_unused_variables(binder: Node, others: Iterable[Node]) -> tuple[Variable, ...]:
    start = find_unused_index(binder, *others)
    return tuple(make_variable(old.op, index, old.frame) for index, old in enumerate(binder.variables, start))


def instantiate(binder: Node, value: Node) -> Node:
    """Return the body of `binder`, which has one variable, at `value`."""
    return substitute(binder.args[1], {binder.args[0]: value})


def substitute(node: Node, mapping: Mapping[Node, Node]) -> Node:
    """Return `node` with each key of `mapping` replaced, simultaneously. An atom is replaced by a number."""
    iteration_hook.get()(len(mapping))
    subterms = list_subterms(node)
    pairs = tuple(
        [(old, new) for old, new in mapping.items() if old in subterms and (old in node.free or old.op not in SYMBOLS)]
    )
    if node in mapping:
        return mapping[node]
    if pairs:
        return _substitute_pairs(node, pairs)
    return make_atom(node) if node.op in ATOMS else make_polynomial([(node, 1)]) if node.op == "monomial" else node


@memoize
def _substitute_pairs(node: Node, pairs: tuple[tuple[Node, Node], ...]) -> Node:
    mapping = dict(pairs)
    if node.op in BODY_COUNTS:
        variables = _make_unused_variables(node, mapping.values())
        mapping |= zip(node.variables, variables, strict=True)
        return _rebuild_binder(node.op, variables, [substitute(body, mapping) for body in node.args[len(variables) :]])
    args = [substitute(arg, mapping) for arg in node.args]
    match node.op:
        case "polynomial":
            return add(*[scale(coefficient, number) for number, coefficient in zip(args, node.data, strict=True)])
        case "monomial":
            return multiply(make_indicator(args[0]), *map(make_power, args[1:], node.data, strict=True))
        case "agree":
            return make_agreement(node.data[0], *args)
    return _CONSTRUCTORS[node.op](*args)


def _rebuild_binder(op: str, variables: tuple[Variable, ...], bodies: list[Node]) -> Node:
    match op:
        case "sum":
            return make_sum(variables, *bodies)
        case "product":
            return make_product(variables, *bodies)
        case "maximum":
            return make_maximum(variables, *bodies)
        case "below":
            return bind_variables(op, variables, *bodies)
    return _CONSTRUCTORS[op](*variables, *bodies)


_CONSTRUCTORS: dict[str, Callable[..., Node]] = {
    "and": make_and,
    "not": make_not,
    "member": make_member,
    "equal": make_equal_events,
    "zero": make_zero,
    "positive": make_positive,
    "entry": make_entry,
    "group": make_group,
    "log": make_log,
    "event": make_event,
    "exists": make_exists,
    "odd": make_odd,
}
