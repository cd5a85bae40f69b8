"""The axioms of the calculus of sums. Each returns a formula that holds in every model; docs/sums.md says why.

An axiom that introduces a witness names it after the axiom's own operands, so no two axioms constrain one witness.
"""

from collections.abc import Callable
from functools import reduce
from itertools import combinations
from operator import or_
from typing import NamedTuple

from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.normal_form import (
    FALSE,
    ONE,
    TRUE,
    ZERO,
    make_and,
    make_equivalence,
    make_implication,
    make_nonzero,
    make_not,
    make_or,
    make_positive,
    make_zero,
)
from proofs.kernel.sums.separation import Context, separate_variables
from proofs.kernel.sums.terms import (
    VARIABLES,
    Formula,
    Frame,
    Node,
    Number,
    Parameter,
    Variable,
    find_unused_index,
    get_sort,
    make_node,
    make_variable,
)
from proofs.kernel.terms import require

MAX_COUNT = 8  # of distinct values in the axiom `count`


class Axiom(NamedTuple):
    """`operand_kinds` describes the operands of `derive`: a sort, or a list of the kinds of each item's parts."""

    derive: Callable[..., Formula]
    operand_kinds: tuple[object, ...]


AXIOMS: dict[str, Axiom] = {}


def _register(name: str, *operand_kinds: object) -> Callable[[Callable[..., Formula]], Callable[..., Formula]]:
    def register(derive: Callable[..., Formula]) -> Callable[..., Formula]:
        AXIOMS[name] = Axiom(derive, operand_kinds)
        return derive

    return register


def _require_distinct(variables: tuple[Variable, ...]) -> None:
    require(len(set(variables)) == len(variables), "a variable is listed twice")


def _require_operator(node: Node, op: str) -> None:
    require(node.op == op, f"a term with the operator {op} is expected, not {node.op}")


# Logic.


@_register("instance", "formula", "value")
def derive_instance(existential: Formula, value: Node) -> Formula:
    """φ(value) implies ∃v φ(v)."""
    _require_operator(existential, "exists")
    variable = existential.args[0]
    fits = value.op == "point" if variable.op == "point" else value.op != "point" and not value.frame & ~variable.frame
    require(fits, "the value is not of the variable's type")
    return make_implication(nf.instantiate(existential, value), existential)


def get_witness(existential: Formula) -> Variable:
    variable = existential.args[0]
    return make_node(variable.op, (existential,), (0, variable.frame))


@_register("witness", "formula")
def derive_witness(existential: Formula) -> Formula:
    """∃v φ(v) implies φ at its witness."""
    _require_operator(existential, "exists")
    return make_implication(existential, nf.instantiate(existential, get_witness(existential)))


@_register("congruence", "formula", ["node", "node"])
def derive_congruence(formula: Formula, pairs: tuple[tuple[Node, Node], ...]) -> Formula:
    """Replacing terms by equal ones keeps the truth value of `formula`; a point need only agree where it is used."""
    conditions = []
    for old, new in pairs:
        sorts = get_sort(old), get_sort(new)
        if sorts == ("point", "point"):
            conditions.append(nf.make_agreement(formula.free.get(old, 0), old, new))
        elif sorts == ("event", "event"):
            conditions.append(nf.make_equal_events(old, new))
        elif sorts == ("formula", "formula"):
            conditions.append(make_equivalence(old, new))
        else:
            require(sorts == ("atom", "number"), f"a {sorts[0]} cannot be replaced by a {sorts[1]}")
            conditions.append(nf.make_equal_numbers(nf.make_atom(old), new))
    return make_implication(make_and(*conditions), make_equivalence(formula, nf.substitute(formula, dict(pairs))))


def get_mixed_point(choices: tuple[tuple[Frame, Variable], ...]) -> Variable:
    key = make_node("mix", tuple(point for _, point in choices), tuple(frame for frame, _ in choices))
    return make_node("point", (key,), (0, 0))


@_register("mix", ["frame", "point"])
def derive_mix(choices: tuple[tuple[Frame, Variable], ...]) -> Formula:
    """Some world agrees with each point on its frame, if the frames are disjoint sets of Variables."""
    frames = [frame for frame, _ in choices]
    require(not any(frame & ~VARIABLES for frame in frames), "only Variables can be mixed")
    require(sum(frames) == reduce(or_, frames, 0), "the frames overlap")
    mixed = get_mixed_point(choices)
    return make_and(*[nf.make_agreement(frame, mixed, point) for frame, point in choices])


@_register("definition", "node")
def derive_definition(node: Node) -> Formula:
    """What the meaning of the formula or atom `node` gives directly."""
    if node.op == "equal":
        return make_equivalence(node, make_and(nf.make_inclusion(*node.args), nf.make_inclusion(*node.args[::-1])))
    require(get_sort(node) == "atom" and node.op != "group", f"{node.op} has no definition")
    value = nf.make_atom(node)
    if node.op == "log":
        return make_or(make_zero(node.args[0]), nf.make_equal_numbers(value, nf.expand_logarithm(node.args[0])))
    if node.op == "entry":
        return (
            make_or(make_zero(value), nf.make_nonempty(node.args[1]))
            if Parameter(*node.args[0].data).is_normal
            else TRUE
        )
    variables, bodies = nf.open_binder(node)
    body = bodies[-1]
    if node.op == "sum":
        has_term = nf.make_some(variables, make_nonzero(body))
        return (make_equivalence if body.is_nonnegative else make_implication)(make_nonzero(value), has_term)
    if node.op == "product":
        has_zero, has_negative = (nf.make_some(variables, f) for f in (make_zero(body), nf.make_less(body, ZERO)))
        return make_and(
            make_equivalence(make_zero(value), has_zero), make_implication(nf.make_less(value, ZERO), has_negative)
        )
    guard = bodies[0]
    is_bound = nf.make_all(variables, make_implication(guard, nf.make_at_most(body, value)))
    is_attained = nf.make_some(variables, make_and(guard, nf.make_equal_numbers(body, value)))
    return make_and(
        is_bound, make_or(is_attained, make_and(make_not(nf.make_some(variables, guard)), make_zero(value)))
    )


# Numbers.

RELATIONS: dict[str, Callable[[Number], Formula]] = {
    "positive": make_positive,
    "nonnegative": lambda number: nf.make_at_most(ZERO, number),
    "zero": make_zero,
    "nonzero": make_nonzero,
    "real": lambda _: TRUE,
}


@_register("arithmetic", ["number", ["relation", "number"]])
def derive_arithmetic(terms: tuple[tuple[Number, tuple[tuple[str, Number], ...]], ...]) -> Formula:
    """Not all of the conditions hold, since their products would add up to a positive number that is not positive.

    Each term is a multiplier and a list of factors with their conditions. A `nonzero` or `real` factor is squared.
    """
    products, has_strict_term = [], False
    for multiplier, factors in terms:
        relations = {relation for relation, _ in factors}
        require("zero" in relations or multiplier.is_nonnegative, "a multiplier of inequalities may be negative")
        has_strict_term |= relations <= {"positive", "nonzero"} and bool(nf.get_constant(multiplier))
        powers = [nf.make_power(number, 2 if relation in ("nonzero", "real") else 1) for relation, number in factors]
        products.append(nf.multiply(multiplier, *powers))
    require(has_strict_term, "no term is strictly positive")
    require(nf.scale(-1, nf.expand_groups(nf.add(*products))).is_nonnegative, "the terms do not cancel")
    return make_not(make_and(*[RELATIONS[relation](number) for _, factors in terms for relation, number in factors]))


@_register("multiply", "number", "number")
def derive_multiply(number: Number, factor: Number) -> Formula:
    """A factor that is not 0 keeps the zeros of `number`, and a positive one keeps its sign."""
    scaled = nf.multiply(number, factor)
    return make_and(
        make_implication(make_nonzero(factor), make_equivalence(make_zero(number), make_zero(scaled))),
        make_implication(make_positive(factor), make_equivalence(make_positive(number), make_positive(scaled))),
    )


@_register("logarithm", "number", "number")
def derive_logarithm(first: Number, second: Number) -> Formula:
    """Positive numbers compare as their logarithms do."""
    difference = nf.subtract(first, second)
    logarithm = nf.subtract(nf.expand_logarithm(first), nf.expand_logarithm(second))
    same_signs = [make_equivalence(test(difference), test(logarithm)) for test in (make_zero, make_positive)]
    return make_implication(make_and(make_positive(first), make_positive(second)), make_and(*same_signs))


@_register("tangent", "number")
def derive_tangent(number: Number) -> Formula:
    """ln x ≤ x − 1 for positive x."""
    return make_implication(
        make_positive(number), nf.make_at_most(nf.expand_logarithm(number), nf.subtract(number, ONE))
    )


@_register("variables", "formula")
def derive_variables(comparison: Formula) -> Formula:
    """Separation of variables keeps the truth value of `comparison`."""
    require(comparison.op in ("zero", "positive"), "a comparison of a number with 0 is expected")
    separated, condition = separate_variables(comparison.args[0], Context())
    return make_implication(condition, make_equivalence(comparison, RELATIONS[comparison.op](separated)))


# Sums.


type Summand = tuple[tuple[tuple[Variable, ...], Number], ...]  # parts, each a number with its own variables


def sum_parts(variables: tuple[Variable, ...], summand: Summand) -> Number:
    """Return the total of the parts of `summand`, each summed over `variables` and over its own."""
    for inner, _ in summand:
        _require_distinct(variables + inner)
    return nf.add(*[nf.make_sum(variables + inner, number) for inner, number in summand])


def get_term_witnesses(relation: str, variables: tuple[Variable, ...], summand: Summand) -> dict[Node, Node]:
    key = make_node(f"{relation}_term", (*variables, sum_parts((), summand)))
    return {old: make_node(old.op, (key,), (index, old.frame)) for index, old in enumerate(variables)}


@_register("termwise", "relation", ["variable"], [["variable"], "number"])
def derive_termwise(relation: str, variables: tuple[Variable, ...], summand: Summand) -> Formula:
    """A sum over `variables` that is positive, or not 0, has such a term."""
    require(relation in ("positive", "nonzero"), f"a sum that is {relation} need not have such a term")
    term = nf.substitute(sum_parts((), summand), get_term_witnesses(relation, variables, summand))
    return make_implication(RELATIONS[relation](sum_parts(variables, summand)), RELATIONS[relation](term))


@_register("factorwise", ["variable"], "number", "number")
def derive_factorwise(variables: tuple[Variable, ...], first: Number, second: Number) -> Formula:
    """Products over `variables` are equal if all their factors are."""
    _require_distinct(variables)
    same_products = nf.make_equal_numbers(nf.make_product(variables, first), nf.make_product(variables, second))
    return make_implication(nf.make_all(variables, nf.make_equal_numbers(first, second)), same_products)


@_register("count", "variable", "formula", "integer")
def derive_count(variable: Variable, condition: Formula, least: int) -> Formula:
    """The number of values that meet `condition` is `least` or more if so many distinct ones do, and else is less."""
    require(0 < least <= MAX_COUNT, f"a count must be from 1 to {MAX_COUNT}")
    start = find_unused_index(variable, condition)
    copies = [make_variable(variable.op, start + index, variable.frame) for index in range(least)]
    conditions = [nf.substitute(condition, {variable: copy}) for copy in copies]
    conditions += [make_not(nf.make_same_value(first, second)) for first, second in combinations(copies, 2)]
    total = nf.make_sum((variable,), nf.make_indicator(condition))
    bounds = nf.make_at_most(nf.make_constant(least), total), nf.make_at_most(total, nf.make_constant(least - 1))
    are_enough = nf.make_some(copies, make_and(*conditions))
    return make_and(make_implication(are_enough, bounds[0]), make_or(are_enough, bounds[1]))


@_register("parity", "point", ["formula"])
def derive_parity(point: Variable, conditions: tuple[Formula, ...]) -> Formula:
    """If an odd number of `conditions` hold an odd number of times, an odd number of them hold at some element."""
    odd_total = odd_here = FALSE
    for condition in conditions:
        odd_total = make_not(make_equivalence(odd_total, nf.make_odd(point, condition)))
        odd_here = make_not(make_equivalence(odd_here, condition))
    return make_implication(odd_total, nf.make_exists(point, odd_here))


def split_membership(formula: Formula, subset: Variable, point: Variable) -> list[Formula]:
    """Return `formula` with `point` outside and inside `subset`, which it may mention in no other way."""
    cases = [nf.substitute(formula, {nf.make_member(subset, point): value}) for value in (FALSE, TRUE)]
    require(all(subset not in case.free for case in cases), "the condition depends on the subset at another point")
    return cases


def make_alternating_sums(
    outer: tuple[Variable, ...], subset: Variable, point: Variable, allowed: Formula, counted: Formula, factor: Number
) -> tuple[Formula, Number, Number]:
    """Return the premise and the two sides of the axiom `alternation`."""
    _require_distinct((*outer, subset, point))
    require(subset.op == "subset" and subset.frame == point.frame, "a subset and a point of one frame are expected")
    require(factor.free.keys().isdisjoint((subset, point)), "the factor depends on the subset or on the point")
    require(
        not (allowed.free.get(point, 0) | counted.free.get(point, 0)) & ~point.frame,
        "a condition varies inside one element",
    )
    may_omit, may_include = split_membership(allowed, subset, point)
    counted_if_omitted, counted_if_included = split_membership(counted, subset, point)
    flips = make_not(make_equivalence(counted_if_omitted, counted_if_included))
    premise = nf.make_all((*outer, point), make_implication(make_and(may_omit, may_include), flips))

    def make_term(condition: Formula, is_counted: Formula) -> Number:
        sign = nf.add(ONE, nf.scale(-2, nf.make_indicator(nf.make_odd(point, is_counted))))
        return nf.multiply(factor, nf.make_indicator(nf.make_all((point,), condition)), sign)

    is_forced = make_not(make_equivalence(may_omit, may_include))
    only_term = make_term(is_forced, nf.make_choice(may_include, counted_if_included, counted_if_omitted))
    return premise, nf.make_sum((*outer, subset), make_term(allowed, counted)), nf.make_sum(outer, only_term)


@_register("alternation", ["variable"], "variable", "point", "formula", "formula", "number")
def derive_alternation(
    outer: tuple[Variable, ...], subset: Variable, point: Variable, allowed: Formula, counted: Formula, factor: Number
) -> Formula:
    """An alternating sum over an interval of subsets is 0, unless the interval has one member.

    The interval holds each `subset` with `allowed` at every `point`; the sign is -1 to the number of `counted` points.
    """
    premise, left, right = make_alternating_sums(outer, subset, point, allowed, counted, factor)
    return make_implication(premise, nf.make_equal_numbers(left, right))


@_register("inversion", "variable", "number", "integer")
def derive_inversion(subset: Variable, value: Number, is_upward: int) -> Formula:
    """A function of subsets that is not 0 everywhere has a sum over supersets, and one over subsets, that is not 0."""
    _require_operator(subset, "subset")
    bound = make_variable("subset", find_unused_index(subset, value), subset.frame)
    is_included = nf.make_inclusion(bound, subset) if is_upward else nf.make_inclusion(subset, bound)
    transform = nf.make_sum((subset,), nf.multiply(nf.make_indicator(is_included), value))
    return make_implication(nf.make_exists(subset, make_nonzero(value)), nf.make_exists(bound, make_nonzero(transform)))


def make_monotone_conditions(below: Formula, subset: Variable, function: Number) -> tuple[Formula, Number]:
    """Return that `function` of `subset` is monotone, and the sum of its products with the body of `below`."""
    _require_operator(below, "below")
    require(subset.op == "subset" and subset.frame == below.args[0].frame, "the subset is on another frame")
    require(subset not in below.free, "the subset is free in the comparison")
    larger = make_variable("subset", find_unused_index(subset, function), subset.frame)
    grows = nf.make_at_most(function, nf.substitute(function, {subset: larger}))
    is_monotone = nf.make_all((subset, larger), make_implication(nf.make_inclusion(subset, larger), grows))
    return is_monotone, nf.make_sum((subset,), nf.multiply(nf.instantiate(below, subset), function))


@_register("monotone", "formula", "variable", "number")
def derive_monotone(below: Formula, subset: Variable, function: Number) -> Formula:
    """The definition of `below`, for one `function` of `subset`."""
    is_monotone, total = make_monotone_conditions(below, subset, function)
    return make_not(make_and(below, is_monotone, make_positive(total)))


@_register("separation", "formula")
def derive_separation(below: Formula) -> Formula:
    """If `below` is false, a monotone function is a witness of that."""
    _require_operator(below, "below")
    subset = make_variable("subset", find_unused_index(below), below.args[0].frame)
    function = make_node("parameter", (below,), tuple(Parameter(0, subset.frame, True, False, True)))
    is_monotone, total = make_monotone_conditions(below, subset, nf.make_entry(function, subset))
    return make_or(below, make_and(is_monotone, make_positive(total)))
