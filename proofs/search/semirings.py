"""The proof search for a claim about every commutative semiring: normal forms and rewriting, with no cancellation."""

from collections import deque
from collections.abc import Iterator

from proofs.kernel.arithmetic import ONE, ZERO, add, get_summands, make_product, multiply, split_transport, to_monomial
from proofs.kernel.formulas import conjoin, get_conjuncts, negate
from proofs.kernel.rules import equations, logic, semirings
from proofs.kernel.terms import Formula, Number
from proofs.search.algebra import EquationProver, compute_quotient_exponents
from proofs.search.equality_reasoner import generalize_atom, iter_descendants
from proofs.search.portfolio import prove_formula
from proofs.search.recorder import ProofRecorder
from proofs.search.regrouping import is_transport

MAX_REWRITINGS = 60  # the terms that are derived from the two sides of one equation
MAX_CASE_DEPTH = 3  # of nested proofs by contradiction
MAX_EXPANSIONS = 4  # rounds of multiplying out, for one normal form


def prove_in_semiring(
    semiring_type: str, recorder: ProofRecorder, goal: Formula, work_limit: int, depth: int = 0
) -> bool:
    """Try to prove `goal` on `recorder` in every semiring of `semiring_type`, with `work_limit` units for each part.

    The general portfolio proves the parts without an equation, and is shown none.
    """
    is_idempotent = semiring_type == "idempotent semiring"
    facts = [fact for fact in recorder.agenda if _has_equation(fact)]
    recorder.agenda = {fact: None for fact in recorder.agenda if fact not in facts}

    def refute_negation(subproof: ProofRecorder) -> None:
        subproof.agenda |= dict.fromkeys(facts)
        _open_quantifiers(subproof)
        for fact in reversed([fact for fact in subproof.agenda if fact.op in ("not", "or") and _has_equation(fact)]):
            del subproof.agenda[fact]
            if prove_in_semiring(semiring_type, subproof, negate(fact), work_limit, depth + 1):
                subproof.apply_rule(logic.recall_fact, fact)
                return

    def prove_part(part: Formula) -> bool:
        if recorder.is_closed or recorder.is_evident(part):
            return True
        if part.op == "equal":
            return _SemiringProver(recorder, facts, is_idempotent=is_idempotent).prove_equal(*part.args)
        return depth < MAX_CASE_DEPTH and recorder.prove_by_contradiction(part, refute_negation)

    try:
        parts = get_conjuncts(goal)
        logical_goal = conjoin(*(part for part in parts if not _has_equation(part)))
        return prove_formula(recorder, logical_goal, work_limit) and all(
            prove_part(part) for part in parts if _has_equation(part)
        )
    finally:
        recorder.agenda |= dict.fromkeys(facts)


def _has_equation(formula: Formula) -> bool:
    return any(term.op == "equal" for term in iter_descendants(formula))


def _open_quantifiers(recorder: ProofRecorder) -> None:
    """Give each existential fact with an equation a witness, and apply each universal one to the known worlds."""
    for op in "some", "all":
        while facts := [f for f in recorder.agenda if f.op == op and _has_equation(f) and recorder.mark_visited(op, f)]:
            for fact in facts:
                if op == "some":
                    recorder.apply_rule(logic.eliminate_existential, fact, recorder.make_fresh_name(fact.args[0]))
                for world in list(recorder.labels) if op == "all" and fact.args[0].op == "world" else ():
                    recorder.apply_rule(logic.instantiate_universal, fact, world)


class _SemiringProver(EquationProver):
    """Proves an equation from the equations among `facts`, by rewriting both sides until they meet."""

    def __init__(self, recorder: ProofRecorder, facts: list[Formula], *, is_idempotent: bool) -> None:
        super().__init__(recorder)
        self._equations = [fact.args for fact in facts if fact.op == "equal"]
        self._is_idempotent = is_idempotent
        self._expansion = semirings.apply_idempotence if is_idempotent else equations.expand_number

    def prove_by_cancellation(self, a: Number, b: Number, *_args: object, **_keywords: object) -> bool:
        return a is b

    def expand_and_normalize(self, number: Number) -> Number:
        form = number
        for _ in range(MAX_EXPANSIONS):
            previous, expanded = form, self.rewrite_by_rule(self._expansion, form)
            form = self.chain_equations(number, form, expanded, self.normalize_number(expanded))
            if form is previous:
                break
        return form

    def prove_equal(self, a: Number, b: Number) -> bool:
        left, right = self.expand_and_normalize(a), self.expand_and_normalize(b)
        origins, pending = {left: a, right: b}, deque([left, right])  # each term is known to equal its origin
        if left is right:
            return self.chain_equations(a, left, b) is b
        rules = list(self._iter_rewrite_rules())
        for atom in (*get_summands(left), *get_summands(right)):
            if atom.op == "max" and is_transport(atom):
                self.recorder.apply_rule(semirings.absorb_term, atom, active=False)
                rules.append((add((atom, split_transport(atom)[2])), atom))
        while pending and len(origins) < MAX_REWRITINGS:
            term = pending.popleft()
            for result in (result for rule in rules for result in self._iter_rewritings(term, *rule)):
                form = self.chain_equations(origins[term], term, result, self.expand_and_normalize(result))
                if form not in origins:
                    origins[form] = origins[term]
                    pending.append(form)
                elif origins[form] is not origins[term]:
                    return self.chain_equations(a, form, b) is b
        return False

    def _iter_rewrite_rules(self) -> Iterator[tuple[Number, Number]]:
        """Yield each assumed equation in normal form, in each direction that does not start from 0."""
        for a, b in self._equations:
            x, y = self.expand_and_normalize(a), self.expand_and_normalize(b)
            self.chain_equations(x, a, b, y)
            yield from ((old, new) for old, new in [(x, y), (y, x)] if old not in (ZERO, new))
            if self._is_idempotent and ZERO in (a, b):
                number = a if b is ZERO else b
                collapsed = self.rewrite_by_rule(semirings.apply_idempotence, number)
                self.chain_equations(collapsed, number, ZERO)
                yield from ((term, ZERO) for term in self._iter_zero_terms(collapsed))

    def _iter_zero_terms(self, number: Number) -> Iterator[Number]:
        """Prove and yield the terms of the idempotent sum `number`, which is known to be 0, to be 0 too."""
        terms = [split_transport(number)[2]] if is_transport(number) else number.args[0] if number.op == "add" else ()
        for term in terms:
            total = add((number, term))
            self.recorder.apply_rule(semirings.apply_congruence, number, ZERO, ONE, term, active=False)
            rule, operand = (
                (semirings.apply_idempotence, total) if number.op == "add" else (semirings.absorb_term, number)
            )
            self.recorder.apply_rule(rule, operand, active=False)
            self.chain_equations(term, total, number, ZERO)
            if (form := self.expand_and_normalize(term)) is not ZERO:
                self.chain_equations(form, term, ZERO)
                yield form
            yield from self._iter_zero_terms(term)

    def _iter_rewritings(self, term: Number, old: Number, new: Number) -> Iterator[Number]:
        """Yield numbers that are proved equal to `term` by replacing `old` with `new`."""
        if old is ONE:
            self.recorder.apply_rule(semirings.apply_congruence, old, new, term, ZERO, active=False)
            yield multiply(new, term)
            return
        if (result := self.apply_replacements(term, (old, new))) is not term:
            yield result
        for part in dict.fromkeys(iter_descendants(term)):
            if part.op in ("sum", "max") and is_transport(atom := generalize_atom(part)):
                if (exposed := self._expose_inner_sum(atom, old)) and exposed is not atom:
                    replaced = self.chain_equations(atom, exposed, self.apply_replacements(exposed, (old, new)))
                    yield self.apply_replacements(term, (atom, replaced))
            elif part.op in ("product", "add") and part is not old and (context := _match_context(part, old)):
                if any(name.args[0] < 0 for name in part.free):
                    continue
                factor, addend = context
                self.recorder.apply_rule(semirings.apply_congruence, old, new, factor, addend, active=False)
                yield self.apply_replacements(term, (part, add((multiply(new, factor), addend))))


def _match_context(term: Number, pattern: Number) -> tuple[Number, Number] | None:
    """Return a factor and an addend with `term` = `pattern` · factor + addend, where neither divides or subtracts."""
    if pattern.op == "add":
        addend = add((term, *(make_product(-1, ((summand, 1),)) for summand in get_summands(pattern))))
        return None if addend.signed else (ONE, addend)
    whole, part = to_monomial(term), to_monomial(pattern)
    exponents = compute_quotient_exponents(term, pattern)
    if term is ZERO or whole.coefficient % part.coefficient or min(exponents.values(), default=0) < 0:
        return None
    factor = make_product(whole.coefficient // part.coefficient, tuple(exponents.items()), whole.guard)
    return (factor, ZERO) if multiply(pattern, factor) is term else None
