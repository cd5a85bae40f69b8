"""Writing polynomials in sums as single sums over the same variables: homogenization and symmetrization."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import permutations, product
from math import factorial, prod
from typing import NamedTuple

from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.axioms import Summand
from proofs.kernel.sums.normal_form import EVERYTHING, ONE
from proofs.kernel.sums.terms import (
    Frame,
    Node,
    Number,
    Parameter,
    Rational,
    Variable,
    find_unused_index,
    make_variable,
)
from proofs.search.sums.model import list_parts

MAX_PERMUTATIONS = 12
MAX_SLOTS = 6


class SlotType(NamedTuple):
    """A class of summation variables: those with `op` on `frame` that range over the focal sets of `mass`, if any."""

    op: str
    frame: Frame
    mass: Node | None = None


class OpenTerm(NamedTuple):
    """The sum of the one-term `body` over `variables`."""

    variables: tuple[Variable, ...]
    body: Number


class Alignment(NamedTuple):
    """Each of `summands` adds up, over `variables`, to one of the aligned numbers."""

    variables: tuple[Variable, ...]
    summands: tuple[Summand, ...]


def open_terms(number: Number, *others: Node) -> list[OpenTerm]:
    """Return each term of `number` as one sum, over variables that are free in neither it nor `others`."""
    terms = []
    for monomial, coefficient in nf.iter_terms(number):
        powers = nf.get_powers(monomial)
        sums = [atom for atom, exponent in powers.items() if atom.op == "sum" for _ in range(exponent)]
        factors = [nf.make_term({a: k for a, k in powers.items() if a not in sums}, monomial.args[0])]
        variables: tuple[Variable, ...] = ()
        for atom in sums:
            opened, bodies = nf.open_binder(atom, number, *variables, *others)
            variables += opened
            factors += bodies
        body = nf.scale(coefficient, nf.multiply(*factors))
        if body.args:
            terms.append(OpenTerm(variables, body))
    return terms


def list_entries(body: Number) -> list[Node]:
    """Return the entries that are factors of the one-term `body`, with repeats."""
    return [atom for atom, k in nf.get_powers(body.args[0]).items() if atom.op == "entry" for _ in range(k)]


def get_slot_type(variable: Variable, body: Number) -> SlotType:
    masses = [entry.args[0] for entry in list_entries(body) if entry.args[1] is variable and not entry.args[0].args]
    return SlotType(variable.op, variable.frame, masses[0] if masses else None)


def list_slot_types(numbers: Sequence[Number]) -> list[SlotType]:
    terms = [term for number in numbers for term in open_terms(number)]
    return list(dict.fromkeys(get_slot_type(variable, term.body) for term in terms for variable in term.variables))


def list_entry_slot_types(numbers: Sequence[Number]) -> list[SlotType]:
    """Return the types of the variables over which the normal parameters that are read in `numbers` total 1."""
    parameters = [atom.args[0] for number in numbers for m in number.args for atom in m.args[1:] if atom.op == "entry"]
    kinds = {parameter: Parameter(*parameter.data) for parameter in parameters}
    types = [
        SlotType("subset", k.frame, p) if k.is_set else SlotType("point", k.frame)
        for p, k in kinds.items()
        if k.is_normal
    ]
    return list(dict.fromkeys(types))


def _select_variables(term: OpenTerm, slot_type: SlotType, ignores_masses: bool) -> list[Variable]:
    length = 2 if ignores_masses else 3
    return [v for v in term.variables if get_slot_type(v, term.body)[:length] == slot_type[:length]]


def align_sums(
    numbers: Sequence[Number],
    slot_types: Sequence[SlotType],
    *,
    ignores_masses: bool = False,
    anchor: Node | None = None,
) -> Alignment | None:
    """Return `numbers` as sums over shared variables of `slot_types`, symmetric in the variables of one type.

    Other variables stay inside the summands. A term that lacks a point variable is put at `anchor`, if given.
    """
    opened = [open_terms(number, *numbers, *filter(None, [anchor])) for number in numbers]
    all_terms = [term for terms in opened for term in terms]
    index = find_unused_index(*numbers, *[variable for term in all_terms for variable in term.variables], anchor or ONE)
    slots: dict[SlotType, list[Variable]] = {}
    for slot_type in slot_types:
        degrees_in_mass = [
            len({entry for entry in list_entries(term.body) if entry.args[0] is slot_type.mass}) for term in all_terms
        ]
        count = max(
            [1, *degrees_in_mass, *[len(_select_variables(term, slot_type, ignores_masses)) for term in all_terms]]
        )
        slots[slot_type] = [make_variable(slot_type.op, index + offset, slot_type.frame) for offset in range(count)]
        index += count
    variables = tuple(variable for group in slots.values() for variable in group)
    if len(variables) > MAX_SLOTS:
        return None
    degrees = Counter[Node]()
    for term in all_terms:
        degrees |= Counter(entry.args[0] for entry in list_entries(term.body))
    summands = []
    for terms in opened:
        parts = []
        for term in terms:
            renaming: dict[Node, Node] = {}
            missing = []
            for slot_type, group in slots.items():
                own = _select_variables(term, slot_type, ignores_masses)
                renaming |= zip(own, group, strict=False)
                missing += [(slot_type, variable) for variable in group[len(own) :]]
            body = nf.substitute(term.body, renaming)
            inner = [variable for variable in term.variables if variable not in renaming]
            for slot_type, variable in missing:
                if len(body.args) == 1:
                    body = _homogenize(body, slot_type, variable, inner, variables, degrees, anchor)
            parts.append((tuple(inner), body))
        summands.append(_symmetrize(tuple(parts), list(slots.values())))
    return Alignment(variables, tuple(summands))


def _homogenize(
    body: Number,
    slot_type: SlotType,
    variable: Variable,
    inner: Sequence[Variable],
    slots: Sequence[Variable],
    degrees: Counter[Node],
    anchor: Node | None,
) -> Number:
    """Return `body` times a function of `variable` that totals 1."""
    entries = list_entries(body)
    closed = [entry for entry in entries if entry.free.keys().isdisjoint((*inner, *slots))]

    def concentrate(value: Node, entry: Node | None = None) -> Number:
        moved = body
        if entry and variable.op == "subset":
            powers = nf.get_powers(body.args[0])
            powers = {atom: k - (atom is entry) for atom, k in powers.items() if k != (atom is entry)}
            rest = nf.scale(body.data[0], nf.make_term(powers, body.args[0].args[0]))
            moved = nf.multiply(rest, nf.make_entry(entry.args[0], variable))
        return nf.multiply(moved, nf.make_indicator(nf.make_same_value(variable, value)))

    if variable.op == "subset":
        for entry in closed:
            kind = Parameter(*entry.args[0].data)
            if kind.is_set and kind.frame == variable.frame and slot_type.mass in (None, entry.args[0]):
                return concentrate(entry.args[1], entry)
        if slot_type.mass and Parameter(*slot_type.mass.data).is_normal:
            return nf.multiply(body, nf.make_entry(slot_type.mass, variable))
        constants = [v for v in body.free if v.op == "subset" and v not in inner and v not in slots]
        return concentrate(nf.make_saturation(constants[0], variable.frame) if constants else EVERYTHING)
    for other in inner:
        if other.op == "point" and not variable.frame & ~other.frame:
            return concentrate(other)
    if anchor:
        return concentrate(anchor)
    points = [
        (point, Parameter(*entry.args[0].data))
        for entry in closed
        for point, frame in entry.free.items()
        if point.op == "point" and frame == variable.frame
    ]
    used = [u for part in nf.list_conjuncts(body.args[0].args[0]) if part.op == "agree" for u in part.args]
    points = [(point, kind) for point, kind in points if point not in used]
    for point, kind in points:
        if kind.is_normal:
            return concentrate(point)
    deficits = degrees - Counter(entry.args[0] for entry in entries)
    for parameter, _ in deficits.most_common():
        kind = Parameter(*parameter.data)
        if kind.is_normal and not kind.is_set and kind.frame == variable.frame:
            return nf.multiply(body, nf.make_entry(parameter, nf.make_block(kind.frame, variable)))
    return concentrate(points[0][0]) if points else nf.multiply(body, nf.invert(nf.make_sum((variable,), ONE)))


def combine_summands(summands: Iterable[tuple[Rational, Summand]]) -> Summand:
    """Return the linear combination of `summands`, with the parts that have the same variables added up."""
    parts: dict[tuple[Variable, ...], list[Number]] = {}
    for weight, summand in summands:
        for inner, number in summand:
            parts.setdefault(inner, []).append(nf.scale(weight, number))
    return tuple((inner, nf.add(*numbers)) for inner, numbers in parts.items())


def _symmetrize(summand: Summand, groups: Sequence[Sequence[Variable]]) -> Summand:
    count = prod(factorial(len(group)) for group in groups)
    summand = combine_summands([(1, summand)])
    if not 1 < count <= MAX_PERMUTATIONS:
        return summand
    variables = [variable for group in groups for variable in group]
    images = [[variable for group in choice for variable in group] for choice in product(*map(permutations, groups))]
    return combine_summands(
        (
            Fraction(1, count),
            tuple((inner, nf.substitute(n, dict(zip(variables, image, strict=True)))) for inner, n in summand),
        )
        for image in images
    )


def list_null_summands(alignment: Alignment) -> list[Summand]:
    """Return differences of normal parameters, which add up to 0 over the one variable of `alignment`."""
    if len(alignment.variables) != 1:
        return []
    (variable,) = alignment.variables
    is_set = variable.op == "subset"
    parameters = dict.fromkeys(
        p for summand in alignment.summands for _, n in summand for p in list_parts(n, "parameter")
    )
    entries = [
        nf.make_entry(parameter, variable if is_set else nf.make_block(variable.frame, variable))
        for parameter in parameters
        if Parameter(*parameter.data)[1:4] == (variable.frame, is_set, True)
    ]
    return [(((), nf.subtract(entry, entries[0])),) for entry in entries[1:]]
