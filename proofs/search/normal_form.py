"""The normal form of a number: sums regrouped, redundant guards removed, and one representative for equal atoms."""

from collections.abc import Iterator
from itertools import islice

from proofs.kernel.arithmetic import (
    ONE,
    ZERO,
    equate_numbers,
    get_summands,
    indicator,
    make_product,
    make_subset_sum,
    make_tag,
    make_transport,
    multiply,
    nonzero,
    open_subset_sum,
    split_transport,
    to_monomial,
)
from proofs.kernel.focal import substitute_event
from proofs.kernel.formulas import TRUE, get_conjuncts, make_conjunction, negate
from proofs.kernel.rules import equations, logic, sets, transports
from proofs.kernel.terms import CertificateError, Formula, Number, Subset, bind_name, get_frame
from proofs.search.equality_reasoner import (
    BOUNDED_TABLEAU,
    QUICK_TABLEAU,
    THOROUGH_TABLEAU,
    collect_atoms,
    generalize_atom,
    iter_descendants,
    remove_factor,
)
from proofs.search.heuristics import register_tactic
from proofs.search.recorder import ProofRecorder
from proofs.search.regrouping import SumRewriter, is_transport

MAX_PAIRINGS = 6  # of the names of two sums over subsets


def _remove_guard(number: Number, condition: Formula) -> Number:
    """Return the product `number` without the conjunct `condition` of its guard."""
    coefficient, powers, guard = to_monomial(number)
    return make_product(
        coefficient, powers, make_conjunction(tuple(part for part in get_conjuncts(guard) if part is not condition))
    )


def _list_leaf_digests(atom: Number) -> list[int]:
    """Return the sorted digests of the entries and factors in `atom`."""
    return sorted(node.digest for node in iter_descendants(atom) if node.op in ("entry", "factor"))


class Normalizer(SumRewriter):
    """Computes normal forms, and proves each number equal to its normal form."""

    def __init__(self, recorder: ProofRecorder) -> None:
        super().__init__(recorder)
        self.definitions: dict[Number, Number] = {}
        self._normal_forms: dict[Number, Number] = {}
        self._representatives: list[Number] = []

    def add_definition(self, atom: Number, value: Number) -> None:
        """Replace `atom` by `value`, which is known to equal it, in all later normal forms."""
        self.definitions[atom] = value
        self._normal_forms.clear()

    def normalize_number(self, number: Number) -> Number:
        """Return the normal form of `number`, memoized."""
        if number not in self._normal_forms:
            self.budget.charge_work(3)
            self._normal_forms[number] = number  # terminates cyclic rewriting
            if number.op in ("product", "add") or generalize_atom(number) is not number:
                step = self.apply_replacements(
                    number, *((atom, self.normalize_number(atom)) for atom in collect_atoms(number))
                )
                form = self.chain_equations(
                    number,
                    step,
                    self.apply_replacements(step, *((t, self._absorb_guards(t)) for t in get_summands(step))),
                )
            else:
                form = self._normalize_atom(number)
            self._normal_forms[number] = form
            self._normal_forms.setdefault(form, form)
        return self._normal_forms[number]

    def _absorb_guards(self, number: Number) -> Number:
        """Return the product `number` without the guards that hold wherever its other factors are non-zero."""
        start = number
        for condition in sorted(get_conjuncts(to_monomial(number).guard), key=lambda part: -part.size):
            if unguarded := self._absorb_guard(number, condition):
                number = self.chain_equations(start, number, unguarded)
        for atom, exponent in to_monomial(number).powers:
            if is_transport(atom) and (simpler := self._absorb_inner_guard(number, atom, exponent)):
                return self.chain_equations(start, number, simpler, self.normalize_number(simpler))
        return number

    @register_tactic("proof.absorb_guard")
    def _absorb_guard(self, number: Number, condition: Formula) -> Number | None:
        """Return `number` without the conjunct `condition` of its guard, if that is proved to be equal to it."""
        unguarded = _remove_guard(number, condition)
        return unguarded if self.prove_by_cancellation(number, unguarded, tableau=BOUNDED_TABLEAU) else None

    @register_tactic("proof.absorb_inner_guard")
    def _absorb_inner_guard(self, number: Number, atom: Number, exponent: int) -> Number | None:
        """Remove a guard from the body of `atom`, a factor of `number` with `exponent`, if the others imply it."""
        domain, given, body = split_transport(atom)
        if to_monomial(body).guard is TRUE:
            return None
        outer_conditions = (part for part in get_conjuncts(nonzero(number)) if part is not nonzero(atom))
        context = indicator(
            make_conjunction(
                tuple(part for part in outer_conditions if self.recorder.is_coarser(get_frame(part), given))
            )
        )
        for condition in get_conjuncts(to_monomial(body).guard) if context is not ONE else ():
            bodies = body, _remove_guard(body, condition)
            old, new = (make_transport(atom.op, domain, given, multiply(context, f)) for f in bodies)
            if is_transport(new) and self.prove_by_cancellation(
                split_transport(old)[2], split_transport(new)[2], tableau=BOUNDED_TABLEAU
            ):
                left, right = (
                    self.rewrite_by_rule(transports.pull_factor, a, context, f)
                    for a, f in zip((old, new), bodies, strict=True)
                )
                self.chain_equations(
                    left, old, self.apply_replacements(old, (split_transport(old)[2], split_transport(new)[2])), right
                )
                coefficient, powers, guard = to_monomial(number)
                unguarded = make_transport(atom.op, domain, given, bodies[1])
                simpler = make_product(coefficient, tuple((unguarded if a is atom else a, e) for a, e in powers), guard)
                return simpler if self.prove_by_cancellation(number, simpler, ((left, right, exponent),)) else None
        return None

    def _normalize_atom(self, atom: Number) -> Number:
        """Return the normal form of `atom`, and register it as a representative if no rewrite applies."""
        step = self.definitions.get(atom)
        if not step and is_transport(atom):
            body = split_transport(atom)[2]
            step = self.apply_replacements(atom, (body, self.normalize_number(body)))
            step = self.rewrite_sum(atom) if step is atom else step
        if not step and atom.op == "over":
            step = self._simplify_subset_sum(atom)
        if not step:
            candidates = (other for other in self._representatives if other is not atom and other.op == atom.op)
            step = next((other for other in candidates if self._prove_atoms_equal(atom, other)), None)
        if step:
            return self.chain_equations(atom, step, self.normalize_number(step))
        if atom.op not in ("entry", "factor") and atom not in self._representatives:
            self._representatives.append(atom)
        return atom

    @register_tactic("proof.simplify_subset_sum")
    def _simplify_subset_sum(self, atom: Number) -> Number | None:
        """Return the sum over subsets `atom` without a redundant guard, or with a simpler event; or None."""
        names = atom.args[0]
        for simpler in _iter_simpler_bodies(atom, simplify_events=bool(self.definitions)):
            if self._prove_termwise(atom, other := make_subset_sum(names, simpler), tuple(range(len(names)))):
                return self.chain_equations(atom, other, self.rewrite_by_rule(equations.expand_number, other))
        return None

    @register_tactic("proof.unify_atoms")
    def _prove_atoms_equal(self, a: Number, b: Number) -> bool:
        """Try to prove `a` = `b` for two distinct atoms with the same operator."""
        self.budget.charge_work(2)
        if a.op == "tag":
            return self.prove_tags_equal(ONE, a, b)
        if a.op == "over":
            return any(self._prove_termwise(a, b, pairing) for pairing in islice(_iter_pairings(a, b), MAX_PAIRINGS))
        if not (is_transport(a) and is_transport(b)):
            return False
        (d, given, f), (e, other, g) = split_transport(a), split_transport(b)
        closure, finer = self.recorder.get_closure, given | other
        if to_monomial(f)[:2] != to_monomial(g)[:2]:
            return (
                given == other
                and _list_leaf_digests(a) == _list_leaf_digests(b)
                and bool(self.prove_by_rerooting(a, b))
            )
        if a.op == "sum" and closure(d | finer) != closure(e | finer):
            return False
        if not (self.recorder.is_coarser(get_frame(f), d) and self.recorder.is_coarser(get_frame(g), e)):
            return False
        if not (
            self.prove_independent(d, finer, given)
            and self.prove_independent(e, finer, other)
            and self.prove_by_cancellation(f, g)
        ):
            return False
        left, right = (self.rewrite_by_rule(transports.shift_condition, atom, d | e, finer) for atom in (a, b))
        self.chain_equations(a, left, self.apply_replacements(left, (f, g)), right, b)
        return True

    def prove_merged_sums_equal(self, a: Number, b: Number) -> bool:
        """Try to prove `a` = `b` for two products of sums over subsets, by merging each into a single sum."""
        merged = []
        for side in a, b:
            sums = [open_subset_sum(atom) for atom, exponent in to_monomial(side).powers for _ in range(exponent)]
            names: tuple[Subset, ...] = ()
            body = multiply(*(body for _, body in sums))
            for name in (name for own, _ in sums for name in own):
                name, body = bind_name(name, body)
                names += (name,)
            if (
                len(set(names)) < len(names)
                or self.normalize_number(
                    split := self.rewrite_by_rule(equations.expand_number, make_subset_sum(names, body))
                )
                is not side
            ):
                return False
            merged.append(self.chain_equations(side, split, make_subset_sum(names, body)))
        return bool(self._prove_atoms_equal(*merged)) and self.chain_equations(a, *merged, b) is b

    def prove_tags_equal(self, weight: Number, a: Number, b: Number) -> bool:
        """Try to prove `weight` · `a` = `weight` · `b` for two tags, by the rule `retag`."""
        if not self.prove_side_condition(
            sets.make_retag_premise(weight, *a.args, *b.args),
            tableau=THOROUGH_TABLEAU if weight is not ONE else QUICK_TABLEAU,
        ):
            return False
        self.recorder.apply_rule(sets.retag_mass, weight, *a.args, *b.args, active=False)
        return True

    def _prove_termwise(self, a: Number, b: Number, pairing: tuple[int, ...]) -> bool:
        """Try to prove the sums over subsets `a` and `b` equal term by term, with their names matched by `pairing`."""
        premise = sets.make_termwise_premise(a, b, pairing)

        def refute_negation(subproof: ProofRecorder) -> None:
            fact = negate(premise)
            while fact.op == "some":
                fact = subproof.apply_rule(
                    logic.eliminate_existential, fact, subproof.make_fresh_name(fact.args[0]), active=False
                )
            # Closed existential facts and non-zero totals do not constrain these subsets.
            subproof.agenda = {f: None for f in self.recorder.agenda if f.free or f.op in ("all", "independent")}
            if Normalizer(subproof).prove_monomials_equal(*fact.args[0].args) and not subproof.is_closed:
                subproof.apply_rule(logic.recall_fact, fact)

        if not (self.recorder.is_evident(premise) or self.recorder.prove_by_contradiction(premise, refute_negation)):
            return False
        self.recorder.apply_rule(sets.equate_sums_termwise, a, b, pairing, active=False)
        return True

    def prove_monomials_equal(self, a: Number, b: Number) -> bool:
        """Try to prove `a` = `b` for monomials that differ only in their guards and one tag, or where one is 0."""
        if ZERO in (a, b):
            other = b if a is ZERO else a
            return (
                self.prove_side_condition(equate_numbers(other, ZERO))
                and self.rewrite_by_rule(equations.equate_to_zero, other) is ZERO
            )
        x, y = to_monomial(a), to_monomial(b)
        tags = [[atom for atom, e in side.powers if atom.op == "tag" and e == 1] for side in (x, y)]
        if [len(side_tags) for side_tags in tags] != [1, 1] or tags[0] == tags[1]:
            return x[:2] == y[:2] and self.prove_by_cancellation(a, b)
        (old,), (new,) = tags
        weight = remove_factor(a, old)
        middle = multiply(weight, new)
        if to_monomial(middle)[:2] != y[:2] or not (
            self.prove_by_cancellation(middle, b) and self.prove_tags_equal(weight, old, new)
        ):
            return False
        self.chain_equations(a, middle, b)
        return True


def _iter_simpler_bodies(atom: Number, *, simplify_events: bool) -> Iterator[Number]:
    """Yield simpler candidates for the body of the sum over subsets `atom`. `simplify_events` also varies its tags."""
    names, body = atom.args
    yield from (_remove_guard(body, condition) for condition in get_conjuncts(to_monomial(body).guard))
    for old in (
        base for base, exponent in to_monomial(body).powers if simplify_events and base.op == "tag" and exponent == 1
    ):
        for name in (name for name in names if name in old.free):
            try:
                yield multiply(remove_factor(body, old), make_tag(substitute_event(old.args[0], name, TRUE)))
            except CertificateError:
                continue


def _iter_pairings(a: Number, b: Number) -> Iterator[tuple[int, ...]]:
    """Yield the bijections between the bound names of `a` and `b` that pair keys of the same parameters."""

    def list_signatures(atom: Number) -> list[object]:
        powers = to_monomial(atom.args[1]).powers
        keyed = [(base.args[-1], base.args[0], e) for base, e in powers if base.op == "entry"]
        return [(name.args[1], len(powers), sorted(k[1:] for k in keyed if k[0] is name)) for name in atom.args[0]]

    def extend_pairing(pairing: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        if len(pairing) == len(left_signatures):
            yield pairing
            return
        for i, signature in enumerate(right_signatures):
            if i not in pairing and signature == left_signatures[len(pairing)]:
                yield from extend_pairing((*pairing, i))

    left_signatures, right_signatures = list_signatures(a), list_signatures(b)
    return extend_pairing(()) if sorted(map(repr, left_signatures)) == sorted(map(repr, right_signatures)) else iter(())
