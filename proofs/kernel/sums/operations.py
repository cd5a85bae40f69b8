"""The strict operators of the claim language as terms of the calculus of sums; compare the reference evaluator."""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from exact.claims.terms import EVENT, FRAME, MAX, NUMBER, SET, SUM, TRUTH, Sort, Term
from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.normal_form import EMPTY, EVERYTHING, FALSE, ONE, TRUE, ZERO
from proofs.kernel.sums.terms import MAX_EXPONENT, VARIABLES, Event, Formula, Frame, Number, bind_variables
from proofs.kernel.sums.values import (
    Bag,
    Item,
    Potential,
    SetPotential,
    Valuations,
    find_maximum,
    has_item,
    make_sign,
    make_some_item,
    multiply_items,
    sum_items,
)
from proofs.kernel.terms import CertificateError, require

type Valuation = Potential | SetPotential


class Translated(NamedTuple):
    """A term is defined exactly where `defined` holds, and there it has `value`.

    Where `fits` holds, its evaluation meets no event that does not fit its frame. Elsewhere nothing is said.
    """

    value: Any
    defined: Formula = TRUE
    fits: Formula = TRUE


def _list_plain_values(bag: Bag, subject: str) -> list[Any]:
    require(all(item[1:] == ((), TRUE) for item in bag), f"no rule covers {subject} whose number is not fixed")
    return [item.value for item in bag]


def _negate_items(bag: Bag) -> Bag:
    return tuple(item._replace(value=nf.scale(-1, item.value)) for item in bag)


def _meet_frames(first: Frame, second: Frame) -> Frame:
    is_known = first & second in (first, second) or not (first | second) & ~VARIABLES
    require(is_known, "no rule covers sums together with the meet of two frames that are not Variables")
    return first & second


def _raise_to_power(base: Number, exponent: Number) -> Translated:
    constant = nf.get_constant(exponent)
    if constant is not None:
        require(constant.denominator == 1, "an exponent is not an integer")
        return Translated(nf.make_power(base, int(constant)), nf.make_nonzero(base) if constant < 0 else TRUE)
    reason = "no rule covers a power whose exponent is not constant, except -1 to a number of elements"
    require(nf.get_constant(base) == -1, reason)
    signs = []
    for monomial, coefficient in nf.iter_terms(nf.expand_groups(exponent)):
        require(coefficient.denominator == 1 and monomial.data in ((), (1,)), reason)
        is_odd = monomial.args[0] if coefficient % 2 else FALSE
        for atom in monomial.args[1:]:
            require(atom.op == "sum" and [variable.op for variable in atom.variables] == ["point"], reason)
            (point,), (body,) = nf.open_binder(atom)
            require(body.data == (1,) and not body.args[0].data, reason)
            is_odd = nf.make_and(is_odd, nf.make_odd(point, body.args[0].args[0]))
        signs.append(make_sign(is_odd))
    return Translated(nf.multiply(*signs))


def _compute_log2(number: Number) -> Number:
    """Return log2 of `number`, wherever that is positive."""
    return nf.multiply(nf.expand_logarithm(number), nf.invert(nf.make_log(nf.make_constant(2))))


class Operations(Valuations):
    """Maps each strict operator to a function of its operands' values, which returns a value or a `Translated`."""

    def __init__(self) -> None:
        super().__init__()
        member = nf.make_member
        self.by_operands: dict[str, Callable[..., Any]] = {
            "tuple": lambda *parts: parts,
            "bag": lambda *values: tuple(map(Item, values)),
            "concat": lambda first, second: first + second,
            "count": lambda bag: sum_items(bag, lambda _: ONE),
            "selections": self._list_selections,
            "not": nf.make_not,
            "less": nf.make_less,
            "at_most": nf.make_at_most,
            "coarser": self.make_coarser,
            "subset": nf.make_inclusion,
            "nonempty": nf.make_nonempty,
            "independent": self._make_independent,
            "positive": self._make_positive,
            "specializes": self._make_specializes,
            "add": nf.add,
            "subtract": nf.subtract,
            "multiply": nf.multiply,
            "divide": lambda a, b: Translated(nf.multiply(a, nf.invert(b)), nf.make_nonzero(b)),
            "power": _raise_to_power,
            "log2": lambda a: Translated(_compute_log2(a), nf.make_positive(a)),
            "entropy": self._compute_entropy,
            "abs": lambda a: nf.select_number(nf.make_less(a, ZERO), nf.scale(-1, a), a),
            "sum": lambda bag: sum_items(bag, lambda a: a),
            "product": lambda bag: multiply_items(bag, lambda a: a),
            "max": lambda bag: Translated(find_maximum(bag), make_some_item(bag, lambda _: TRUE)),
            "min": lambda bag: Translated(
                nf.scale(-1, find_maximum(_negate_items(bag))), make_some_item(bag, lambda _: TRUE)
            ),
            "value": self._look_up,
            "total": self.compute_any_total,
            "bel": lambda m, s: self.sum_masses(
                m, lambda key: nf.make_and(nf.make_nonempty(key), nf.make_inclusion(key, s))
            ),
            "pl": self._compute_plausibility,
            "q": self.compute_commonality,
            "bottom": lambda: 0,
            "join": or_,
            "meet": _meet_frames,
            "join_all": lambda bag: reduce(or_, _list_plain_values(bag, "a join of frames"), 0),
            "domain": lambda v: v.domain,
            "empty": lambda: EMPTY,
            "everything": lambda: EVERYTHING,
            "intersection": self.intersect,
            "union": lambda s, t: self.make_event(lambda w: nf.make_or(member(s, w), member(t, w))),
            "complement": lambda s: self.make_event(lambda w: nf.make_not(member(s, w))),
            "union_all": lambda bag: self.make_event(lambda w: make_some_item(bag, lambda s: member(s, w))),
            "saturate": nf.make_saturation,
            "solutions": self._find_solutions,
            "elements": self.list_elements,
            "subsets": self._list_subsets,
            "focal": self._list_focal_sets,
            "combine": self._combine,
            "repeat": self._repeat,
            "plus": self._add,
            "multiple": self._scale,
            "transport": self._transport,
            "normalize": self._normalize,
            "inverse": lambda p: p._replace(value=nf.invert(p.value)),
            "support": lambda p: p._replace(value=nf.make_indicator(nf.make_nonzero(p.value))),
            "decombine": lambda m, n: self.combine(m, self.invert(n)),
            "contour": lambda m: self.make_potential(m.domain, False, lambda x: self._compute_contour(m, x)),
        }
        self.by_term: dict[str, Callable[..., Any]] = {
            "equal": lambda term, a, b: self.make_equal(term.args[0].sort, a, b),
            "part": lambda term, parts: parts[term.value],
            "unit": lambda term, frame: self._make_unit(term.sort, frame),
            "null": lambda term, frame: self._scale(ZERO, self._make_unit(term.sort, frame)),
            "table": self._make_table,
            "combine_all": self._combine_all,
            "plus_all": self._add_all,
        }

    def apply(self, term: Term, operands: list[Any]) -> Translated:
        """Return the operator of `term` applied to the values `operands`."""
        if term.op in self.by_term:
            result = self.by_term[term.op](term, *operands)
        else:
            result = self.by_operands[term.op](*operands)
        return result if isinstance(result, Translated) else Translated(result)

    def make_equal(self, sort: Sort, first: Any, second: Any, *, is_goal: bool = False) -> Formula:
        if sort == TRUTH:
            return nf.make_equivalence(first, second)
        if sort == NUMBER:
            return nf.make_equal_numbers(first, second)
        if sort == EVENT:
            return nf.make_equal_events(first, second)
        if sort == FRAME:
            return nf.make_and(self.make_coarser(first, second), self.make_coarser(second, first))
        if sort.name == "tuple":
            return nf.make_and(*map(self.make_equal, sort.parts, first, second, strict=True))
        require(sort in (SUM, MAX, SET), "no rule covers the equality of collections")
        same_domain = self.make_equal(FRAME, first.domain, second.domain)
        if sort == SET:
            return nf.make_and(same_domain, self.make_same_masses(first, second, is_goal=is_goal))
        point = self.make_point()
        same_values = nf.make_equal_numbers(first.read_at(point), second.read_at(point))
        return nf.make_and(same_domain, nf.make_all((point,), same_values))

    def select(self, sort: Sort, condition: Formula, then: Any, otherwise: Any) -> Any:
        """Return the value of sort `sort` that is `then` where `condition` holds, and `otherwise` elsewhere."""
        if sort == TRUTH:
            return nf.make_choice(condition, then, otherwise)
        if sort == NUMBER:
            return nf.select_number(condition, then, otherwise)
        if sort == EVENT:
            return self.make_event(
                lambda w: nf.make_choice(condition, nf.make_member(then, w), nf.make_member(otherwise, w))
            )
        if sort.name == "tuple":
            return tuple(self.select(s, condition, a, b) for s, a, b in zip(sort.parts, then, otherwise, strict=True))
        cases = (condition, then), (nf.make_not(condition), otherwise)
        if sort.name == "bag":
            return tuple(item._replace(guard=nf.make_and(guard, item.guard)) for guard, bag in cases for item in bag)
        has_one_frame = then == otherwise if sort == FRAME else then.domain == otherwise.domain
        require(has_one_frame, "no rule covers a frame that depends on a condition")
        return then if sort == FRAME else self._add(*[self._scale(nf.make_indicator(guard), v) for guard, v in cases])

    def make_coarser(self, coarse: Frame, fine: Frame) -> Formula:
        u, w = self.make_point(), self.make_point()
        return nf.make_all((u, w), nf.make_implication(nf.make_agreement(fine, u, w), nf.make_agreement(coarse, u, w)))

    def _make_independent(self, bag: Bag, given: Frame) -> Formula:
        frames = _list_plain_values(bag, "the independence of frames")
        points, mixed = [self.make_point() for _ in frames], self.make_point()
        premise = nf.make_and(*[nf.make_agreement(given, points[0], point) for point in points])
        agreements = [
            nf.make_agreement(frame | given, mixed, point) for frame, point in zip(frames, points, strict=True)
        ]
        return nf.make_all(points, nf.make_implication(premise, nf.make_exists(mixed, nf.make_and(*agreements))))

    def _list_selections(self, bags: Bag) -> Bag:
        selections: Bag = (Item(()),)
        for bag in _list_plain_values(bags, "selections from collections"):
            selections = self.pair_items(selections, bag, lambda chosen, value: (*chosen, Item(value)))
        return selections

    def _list_subsets(self, frame: Frame) -> Bag:
        subset = self.make_subset(frame)
        return (Item(subset, (subset,)),)

    def _list_focal_sets(self, m: SetPotential) -> Bag:
        subset = self.make_focal_variable(m)
        return (Item(subset, (subset,), nf.make_nonzero(nf.make_group(self.read_mass(m, subset)))),)

    def _compute_plausibility(self, m: SetPotential, event: Event) -> Number:
        return self.sum_masses(m, lambda key: nf.make_nonempty(self.intersect(key, event)))

    def _compute_contour(self, m: SetPotential, point: Any) -> Number:
        block = nf.make_block(m.domain, point)
        return self._compute_plausibility(m, block) if m.pieces is not None else self.compute_commonality(m, block)

    def _make_positive(self, v: Valuation) -> Formula:
        if isinstance(v, Potential):
            return nf.make_all((v.point,), nf.make_positive(v.value))
        subset = self.make_subset(v.domain)
        is_positive = nf.make_positive(self.read_mass(v, subset))
        return nf.make_all((subset,), nf.make_implication(nf.make_nonempty(subset), is_positive))

    def _make_specializes(self, m: SetPotential, n: SetPotential) -> Formula:
        """Mass can be moved to subsets exactly if no monotone function's expectation is higher under `m` (Strassen)."""
        subset = self.make_focal_variable(m, n)
        masses = [self.read_mass(m, subset), self.read_mass(n, subset)]
        are_proper = nf.make_all((subset,), nf.make_and(*[nf.make_at_most(ZERO, mass) for mass in masses]))
        return nf.make_and(are_proper, bind_variables("below", (subset,), nf.subtract(*masses)))

    def _look_up(self, v: Valuation, event: Event) -> Translated:
        if isinstance(v, Potential):
            value = self.marginalize(v, event, is_max=False)
            return Translated(value, fits=self.make_is_inside_element(event, v.domain))
        subset = nf.make_saturation(event, v.domain)
        return Translated(nf.make_group(self.read_mass(v, subset)), fits=nf.make_inclusion(subset, event))

    def _find_solutions(self, p: Potential, event: Event) -> Event:
        best = self.marginalize(p, event, is_max=True)
        return self.make_event(
            lambda w: nf.make_and(nf.make_meets(event, p.domain, w), nf.make_equal_numbers(p.read_at(w), best))
        )

    def _compute_entropy(self, p: Potential, frame: Frame, given: Frame) -> Translated:
        """Return H(`frame` ∨ `given`) − H(`given`). If no value of `p` is negative, the terms at its zeros vanish."""
        terms, conditions = [], [nf.make_all((p.point,), nf.make_at_most(ZERO, p.value))]
        for sign, target in [(-1, frame | given), (1, given)] if given else [(-1, frame)]:
            marginal, has_total, _ = self._normalize(self._transport(p, target))
            summand = nf.multiply(marginal.value, _compute_log2(marginal.value))
            terms.append(nf.scale(sign, nf.make_sum((marginal.point,), summand)))
            conditions.append(has_total)
        return Translated(nf.add(*terms), nf.make_and(*conditions))

    def compute_any_total(self, v: Valuation) -> Number:
        return self.marginalize(v, EVERYTHING, is_max=v.is_max) if isinstance(v, Potential) else self.compute_total(v)

    def _make_unit(self, sort: Sort, frame: Frame) -> Valuation:
        return self.make_unit(frame) if sort == SET else self.make_potential(frame, sort == MAX, lambda _: ONE)

    def _make_table(self, term: Term, frame: Frame, pairs: Bag) -> Translated:
        def make_misfit(pair: tuple[Event, Number]) -> Formula:
            is_element = TRUE if term.sort == SET else self.make_is_inside_element(pair[0], frame)
            return nf.make_not(nf.make_and(is_element, nf.make_inclusion(nf.make_saturation(pair[0], frame), pair[0])))

        fits = nf.make_not(make_some_item(pairs, make_misfit))
        pieces = tuple(
            Item((nf.make_saturation(key, frame), nf.multiply(nf.make_indicator(guard), value)), variables)
            for (key, value), variables, guard in pairs
        )
        if term.sort == SET:
            return Translated(SetPotential(frame, pieces), fits=fits)

        def read(point: Any) -> Number:
            return sum_items(
                pieces, lambda pair: nf.multiply(nf.make_indicator(nf.make_member(pair[0], point)), pair[1])
            )

        return Translated(self.make_potential(frame, term.sort == MAX, read), fits=fits)

    def _merge_potentials(self, merge: Callable[[Number, Number], Number], v: Potential, w: Potential) -> Potential:
        return self.make_potential(v.domain | w.domain, v.is_max, lambda x: merge(v.read_at(x), w.read_at(x)))

    def _combine(self, v: Any, w: Any) -> Valuation:
        return self._merge_potentials(nf.multiply, v, w) if isinstance(v, Potential) else self.combine(v, w)

    def _add(self, v: Any, w: Any) -> Valuation:
        return self._merge_potentials(nf.add, v, w) if isinstance(v, Potential) else self.add(v, w)

    def _scale(self, factor: Number, v: Valuation) -> Valuation:
        return v._replace(value=nf.multiply(factor, v.value)) if isinstance(v, Potential) else self.scale(factor, v)

    def _repeat(self, v: Valuation, exponent: Number) -> Valuation:
        constant = nf.get_constant(exponent)
        if constant not in range(MAX_EXPONENT):
            raise CertificateError("no rule covers a power of a valuation whose exponent is not a small constant")
        sort = SET if isinstance(v, SetPotential) else MAX if v.is_max else SUM
        result = self._make_unit(sort, v.domain)
        for _ in range(int(constant or 0)):
            result = self._combine(result, v)
        return result

    def _transport(self, v: Valuation, frame: Frame) -> Valuation:
        if isinstance(v, SetPotential):
            return self.transport(v, frame)
        return self.make_potential(
            frame, v.is_max, lambda y: self.marginalize(v, nf.make_block(frame, y), is_max=v.is_max)
        )

    def _normalize(self, v: Valuation) -> Translated:
        total = self.compute_any_total(v)
        value = self._scale(nf.invert(total), v) if isinstance(v, Potential) else self.normalize(v, total)
        return Translated(value, nf.make_nonzero(total))

    def _join_domains(self, bag: Bag) -> Frame:
        """Return the join of the domains in `bag`, which must be that of the items that are always there."""
        certain = reduce(or_, [item.value.domain for item in bag if has_item((item,))], 0)
        require(
            all(not item.value.domain & ~certain for item in bag), "no rule covers a frame that depends on a condition"
        )
        return certain

    def _combine_all(self, term: Term, bag: Bag) -> Valuation:
        domain = self._join_domains(bag)
        if term.sort != SET:
            return self.make_potential(domain, term.sort == MAX, lambda x: multiply_items(bag, lambda p: p.read_at(x)))
        if bag and all(item[1:] == ((), TRUE) for item in bag):
            factors: list[SetPotential] = [item.value for item in bag]
            return reduce(self.combine, factors)
        return SetPotential(domain, None, "combine", bag)

    def _add_all(self, term: Term, bag: Bag) -> Valuation:
        domain = self._join_domains(bag)
        if term.sort != SET:
            return self.make_potential(domain, term.sort == MAX, lambda x: sum_items(bag, lambda p: p.read_at(x)))
        pieces = tuple(
            Item(piece.value, variables + piece.variables, nf.make_and(guard, piece.guard))
            for m, variables, guard in map(self.refresh, bag)
            for piece in self.list_pieces(m)
        )
        return SetPotential(domain, pieces)
