"""The translation of each strict operator of the claim language. Compare `exact.claims.operations`."""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from exact.claims.terms import EVENT, FRAME, GENERIC, NUMBER, SET, TRUTH, VALUATIONS, Sort, Term
from proofs.kernel import valuations
from proofs.kernel.arithmetic import (
    MAX_EXPONENT,
    ONE,
    ZERO,
    add,
    at_most,
    equal,
    equate_numbers,
    factorizes,
    indicator,
    less,
    make_dominating_event,
    make_maximum,
    make_product,
    multiply,
    nonzero,
    power,
    sum_over_subsets,
    to_monomial,
)
from proofs.kernel.focal import reindex_piece
from proofs.kernel.formulas import (
    FALSE,
    TRUE,
    agree,
    coarser,
    conjoin,
    equate_events,
    for_all,
    for_all_pairs,
    for_all_worlds,
    for_some,
    for_some_world,
    iff,
    implies,
    independent,
    make_conjunction,
    make_disjunction,
    make_inclusion,
    make_saturation_formula,
    member,
    negate,
    saturate,
)
from proofs.kernel.terms import (
    HERE,
    CertificateError,
    Formula,
    Frame,
    Number,
    evaluate_at,
    get_frame,
    make_placeholder,
    make_subset,
    require,
    substitute_name,
)
from proofs.kernel.valuations import (
    BagItem,
    MassPiece,
    SymbolicPotential,
    SymbolicSetPotential,
    SymbolicValuation,
    make_constant,
    sum_masses_where,
    sum_over_item,
)

SymbolicBag = tuple[BagItem, ...]


class Translation(NamedTuple):
    """A term of a claim in the kernel's terms.

    If `fits` holds, the reference evaluator meets no event that does not fit its frame, the term has a value exactly
    where `defined` holds, and that value is `value`. Elsewhere `value` is arbitrary.

    `lookups` lists the computed set potentials whose masses the term reads. They only select where `reindex_piece` is
    tried, and no fact is derived from them.
    """

    value: Any
    defined: Formula = TRUE
    fits: Formula = TRUE
    lookups: tuple[SymbolicSetPotential, ...] = ()


def get_explicit_values(bag: SymbolicBag) -> list[Any]:
    """Return the values of `bag`. Raise `CertificateError` unless it is the same list in every instance."""
    require(all(not item.names and item.guard is TRUE for item in bag), "a collection varies with the instance")
    return [item.value for item in bag]


def _to_exponent(number: Number) -> int:
    """Return the constant `number` as an integer within ±`MAX_EXPONENT`, or raise `CertificateError`."""
    value, powers, guard = to_monomial(number)
    require(
        not powers and guard is TRUE and value in range(-MAX_EXPONENT, MAX_EXPONENT + 1),
        "an exponent is not a small integer constant",
    )
    return int(value)


def _negate_number(number: Number) -> Number:
    return make_product(-1, ((number, 1),))


def select_number(condition: Formula, then: Number, otherwise: Number) -> Number:
    """Return the number that is `then` where `condition` holds and `otherwise` elsewhere."""
    return add((multiply(indicator(condition), then), multiply(indicator(negate(condition)), otherwise)))


def _make_subset_item(frame: Frame) -> BagItem:
    """Return the item that ranges over all subsets of `frame`."""
    name = make_placeholder(make_subset(0, frame))
    return BagItem(member(name, HERE), (name,), (frame,))


def _translate_elements(event: Formula, frame: Frame) -> SymbolicBag:
    """Return the bag of the elements of `frame` that intersect `event`."""
    point = make_placeholder()
    return (BagItem(agree(frame, HERE, point), (point,), (frame,), evaluate_at(saturate(event, frame), point)),)


def _translate_focal(m: SymbolicSetPotential) -> SymbolicBag:
    """Return the bag of the subsets on which `m` is non-zero."""
    name = valuations.get_subset_variable(m)
    item = _make_subset_item(name.args[1] if name else m.domain)
    return (item._replace(guard=nonzero(valuations.get_mass(m, item.value))),)


def _translate_positive(v: SymbolicValuation) -> Formula:
    """Return the formula that `v` is positive on every element, or on every non-empty subset."""
    if isinstance(v, SymbolicPotential):
        return for_all_worlds(less(ZERO, v.function))
    item = _make_subset_item(v.domain)
    return for_all(item.names, implies(for_some_world(item.value), less(ZERO, valuations.get_mass(v, item.value))))


def _translate_factorizes(p: SymbolicValuation, bag: SymbolicBag) -> Formula:
    """Return the formula that the potential `p` factorizes over the frames in `bag`."""
    require(isinstance(p, SymbolicPotential), "only potentials are factorized")
    assert isinstance(p, SymbolicPotential)
    frames = tuple(get_explicit_values(bag))
    require(frames, "a factorization needs a frame")
    return conjoin(valuations.equate_frames(p.domain, reduce(or_, frames)), factorizes(p.function, frames))


def disjoin_items(bag: SymbolicBag) -> Formula:
    """Return the disjunction of the truth values, or the union of the events, in `bag`."""
    return make_disjunction(tuple(for_some(item.names, conjoin(item.guard, item.value)) for item in bag))


def translate_equality(sort: Sort, a: Any, b: Any) -> Formula:
    """Return the formula that `a` and `b`, two translated values of `sort`, are equal."""
    if sort.name == "tuple":
        return make_conjunction(tuple(map(translate_equality, sort.parts, a, b, strict=True)))
    if sort == GENERIC:
        return conjoin(valuations.equate_frames(a.domain, b.domain), equal(a.function, b.function))
    if sort in VALUATIONS:
        return valuations.equate_valuations(a, b)
    simple: dict[Sort, Callable[[Any, Any], Formula]]
    simple = {TRUTH: iff, EVENT: equate_events, NUMBER: equate_numbers, FRAME: valuations.equate_frames}
    require(sort in simple, "collections are not compared")
    return simple[sort](a, b)


TOTAL_OPERATIONS: dict[str, Callable[..., Any]] = {
    "tuple": lambda *parts: parts,
    "concat": lambda a, b: a + b,
    "count": lambda bag: add(tuple(map(sum_over_item, bag))),
    "not": negate,
    "less": less,
    "at_most": at_most,
    "coarser": coarser,
    "subset": make_inclusion,
    "nonempty": for_some_world,
    "independent": lambda bag, given: independent(tuple(get_explicit_values(bag)), given),
    "positive": _translate_positive,
    "factorizes": _translate_factorizes,
    "add": lambda a, b: add((a, b)),
    "subtract": lambda a, b: add((a, _negate_number(b))),
    "multiply": multiply,
    "abs": lambda a: select_number(less(a, ZERO), _negate_number(a), a),
    "product": lambda bag: multiply(*get_explicit_values(bag)),
    "total": valuations.total,
    "bel": lambda m, event: sum_masses_where(
        m, lambda focal: conjoin(for_some_world(focal), make_inclusion(focal, event))
    ),
    "pl": lambda m, event: sum_masses_where(m, lambda focal: for_some_world(conjoin(focal, event))),
    "q": lambda m, event: sum_masses_where(m, lambda focal: make_inclusion(event, focal)),
    "bottom": lambda: 0,
    "join": or_,
    "join_all": lambda bag: reduce(or_, get_explicit_values(bag), 0),
    "domain": lambda v: v.domain,
    "empty": lambda: FALSE,
    "everything": lambda: TRUE,
    "intersection": conjoin,
    "union": lambda a, b: make_disjunction((a, b)),
    "complement": negate,
    "union_all": disjoin_items,
    "saturate": saturate,
    "solutions": lambda p, event: conjoin(saturate(event, p.domain), make_dominating_event(p.function, event)),
    "elements": _translate_elements,
    "subsets": lambda frame: (_make_subset_item(frame),),
    "focal": _translate_focal,
    "combine": valuations.combine,
    "plus": valuations.plus,
    "multiple": valuations.scale_valuation,
    "transport": valuations.transport,
    "inverse": lambda p: p._replace(function=power(p.function, -1)),
    "support": lambda p: p._replace(function=indicator(nonzero(p.function))),
    "contour": lambda m: SymbolicPotential("sum", m.domain, valuations.compute_expectation(m, indicator)),
}


def apply_operation(term: Term, operands: list[Any], lookups: tuple[SymbolicSetPotential, ...]) -> Translation:
    """Apply the strict operator of `term` to `operands`, and return the value with the conditions that it adds."""
    match term.op, operands:
        case "part", [parts]:
            return Translation(parts[term.value])
        case "equal", [a, b]:
            return Translation(translate_equality(term.args[0].sort, a, b))
        case "divide", [a, b]:
            return Translation(multiply(a, power(b, -1)), defined=nonzero(b))
        case "power", [a, b]:
            exponent = _to_exponent(b)
            return Translation(power(a, exponent) if exponent else ONE, defined=nonzero(a) if exponent < 0 else TRUE)
        case "normalize", [v]:
            total = valuations.total(v)
            return Translation(
                valuations.scale_valuation(power(total, -1), valuations.remove_empty_set_mass(v)), nonzero(total)
            )
        case "sum", [bag]:
            return _translate_sum(bag, lookups)
        case "max" | "min", [bag]:
            return _translate_extremum(term.op, bag)
        case "value", [v, event]:
            return _translate_lookup(v, event)
        case "table", [frame, bag]:
            is_set = term.sort == SET
            return _translate_set_table(frame, bag, lookups) if is_set else _translate_table(term.sort, frame, bag)
        case "unit" | "null", [frame]:
            return Translation(make_constant(term.sort, frame, ONE if term.op == "unit" else ZERO))
        case "combine_all", [bag]:
            return Translation(reduce(valuations.combine, get_explicit_values(bag), make_constant(term.sort, 0, ONE)))
        case "plus_all", [bag]:
            return Translation(reduce(valuations.plus, get_explicit_values(bag), make_constant(term.sort, 0, ZERO)))
        case "repeat", [v, b] if _to_exponent(b) >= 0:
            return Translation(
                reduce(valuations.combine, [v] * _to_exponent(b), make_constant(term.sort, v.domain, ONE))
            )
    if term.op not in TOTAL_OPERATIONS:
        raise CertificateError(f"the kernel has no rules for {term.text or term.op}")
    return Translation(TOTAL_OPERATIONS[term.op](*operands))


def _translate_sum(bag: SymbolicBag, lookups: tuple[SymbolicSetPotential, ...]) -> Translation:
    """Translate the sum of `bag`, reindexed over the pieces of `lookups` where that is possible."""
    terms, premises = [], []
    for item in bag:
        if any(name.op == "world" for name in item.names):
            terms.append(sum_over_item(item, item.value))
        else:
            pieces, premise = reindex_piece(
                MassPiece(item.names, multiply(indicator(item.guard), item.value), FALSE), lookups
            )
            terms += [sum_over_subsets(piece.names, piece.mass) for piece in pieces]
            premises.append(premise)
    return Translation(add(tuple(terms)), fits=conjoin(*premises))


def _translate_extremum(op: str, bag: SymbolicBag) -> Translation:
    """Translate the minimum or maximum (`op`) of `bag`, which is an explicit list or ranges over one frame."""
    if op == "max" and len(bag) == 1 and [name.op for name in bag[0].names] == ["world"]:
        item = bag[0]
        require(not item.value.signed, "a maximum of numbers that may be negative")
        value = make_maximum(0, substitute_name(multiply(indicator(item.guard), item.value), item.names[0], HERE))
        return Translation(value, defined=for_some(item.names, item.guard))
    require(bag, "an empty collection has no minimum or maximum")
    return Translation(
        reduce(lambda a, b: select_number(less(a, b) if op == "max" else less(b, a), b, a), get_explicit_values(bag))
    )


def _translate_lookup(v: SymbolicValuation, event: Formula) -> Translation:
    """Translate `v[event]`, with the condition that `event` is a key of `v`."""
    if isinstance(v, SymbolicSetPotential):
        lookups = () if valuations.get_subset_variable(v) else (v,)
        return Translation(
            valuations.get_mass(v, event), fits=make_saturation_formula(event, v.domain), lookups=lookups
        )
    if event.op == "agree" and HERE in event.args:
        value = evaluate_at(v.function, next(point for point in event.args[1:] if point is not HERE))
        return Translation(
            value, fits=_make_single_element_formula(event, v.domain) if v.domain & ~event.args[0] else TRUE
        )
    fits = conjoin(for_some_world(event), _make_single_element_formula(event, v.domain))
    if not get_frame(v.function):
        return Translation(v.function, fits=fits)
    require(not v.function.signed, "the value of a potential that may be negative")
    return Translation(make_maximum(0, multiply(v.function, indicator(event))), fits=fits)


def _translate_set_table(frame: Frame, bag: SymbolicBag, lookups: tuple[SymbolicSetPotential, ...]) -> Translation:
    """Translate the set potential on `frame` whose (event, mass) pairs are `bag`."""
    pieces, conditions = [], []
    for item in bag:
        require(all(name.op == "subset" for name in item.names), "masses are listed by elements")
        event, mass = item.value
        reindexed, premise = reindex_piece(MassPiece(item.names, multiply(indicator(item.guard), mass), event), lookups)
        pieces += reindexed
        conditions += [premise, for_all(item.names, implies(item.guard, make_saturation_formula(event, frame)))]
    return Translation(SymbolicSetPotential(frame, tuple(pieces)), fits=conjoin(*conditions))


def _translate_table(sort: Sort, frame: Frame, bag: SymbolicBag) -> Translation:
    """Translate the potential of `sort` on `frame` whose (element, value) pairs are `bag`."""
    functions = []
    for item in bag:
        event, value = item.value
        by_element = [name.op for name in item.names] == ["world"]
        require(by_element and event is agree(item.frames[0], HERE, item.names[0]), "keys are not elements")
        functions.append(substitute_name(multiply(indicator(item.guard), value), item.names[0], HERE))
    fits = conjoin(*(valuations.equate_frames(item.frames[0], frame) for item in bag))
    return Translation(SymbolicPotential(sort.name, frame, add(tuple(functions))), fits=fits)


def _make_single_element_formula(event: Formula, frame: Frame) -> Formula:
    """Return the formula that all worlds of `event` lie in one element of `frame`."""
    return for_all_pairs(
        lambda u, v: implies(conjoin(evaluate_at(event, u), evaluate_at(event, v)), agree(frame, u, v))
    )
