"""Derives equations between numbers on a branch, and proves the side conditions that they need."""

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import pairwise

from exact.budget import Budget
from proofs.kernel.arithmetic import equal, get_summands, make_product, to_monomial
from proofs.kernel.formulas import get_atomic_formula, get_conjuncts, independent
from proofs.kernel.rules import equations
from proofs.kernel.rules.equations import EquationPower, Replacement
from proofs.kernel.terms import (
    HERE,
    CertificateError,
    Formula,
    Frame,
    KernelTerm,
    Number,
    iter_children,
    substitute_name,
)
from proofs.search.chase import prove_by_backward_chase
from proofs.search.heuristics import register_tactic
from proofs.search.recorder import ProofRecorder
from proofs.search.tableau import Tableau, is_number_free

QUICK_TABLEAU, THOROUGH_TABLEAU = Tableau(is_thorough=False), Tableau(is_thorough=True)
BOUNDED_TABLEAU = Tableau(is_thorough=False, max_work=1000)  # for optional simplifications, which usually fail


def collect_atoms(number: Number) -> list[Number]:
    """Return the bases of the powers and of the supports in `number`, largest first, each generalized to HERE."""
    bases = []
    for term in get_summands(number):
        _, powers, guard = to_monomial(term)
        literals = (get_atomic_formula(part) for part in get_conjuncts(guard))
        bases += [atom for atom, _ in powers] + [part.args[0] for part in literals if part.op == "nonzero"]
    return sorted(dict.fromkeys(map(generalize_atom, bases)), key=lambda atom: -atom.size)


def generalize_atom(atom: Number) -> Number:
    """Return the function whose value at a constant world is `atom`, or `atom` itself if there is none."""
    if atom.op in ("sum", "max", "entry", "factor") and atom.args[-1].op == "world" and atom.args[-1] is not HERE:
        try:
            return substitute_name(atom, atom.args[-1], HERE)
        except CertificateError:
            pass
    return atom


def iter_descendants(term: KernelTerm) -> Iterator[KernelTerm]:
    """Yield `term` and all its subterms. A `factor` term is treated as a leaf."""
    yield term
    for part in iter_children(term.args) if term.op != "factor" else ():
        yield from iter_descendants(part)


def collect_divisors(term: KernelTerm) -> list[Number]:
    """Return each atom that occurs with a negative exponent anywhere in `term`."""
    return [atom for node in iter_descendants(term) if node.op == "product" for atom, e in node.args[1] if e < 0]


def remove_factor(number: Number, atom: Number) -> Number:
    """Return the product `number` with the exponent of `atom` lowered by 1."""
    coefficient, powers, guard = to_monomial(number)
    return make_product(coefficient, tuple((a, e - (a is atom)) for a, e in powers if (a, e) != (atom, 1)), guard)


class EqualityReasoner:
    """Equational reasoning on a branch. A method that returns a number has proved it equal to its first argument."""

    def __init__(self, recorder: ProofRecorder) -> None:
        self.recorder = recorder
        self._independence_cache: dict[tuple[Frame, Frame, Frame], bool] = {}
        self._failed_goals: set[tuple[Formula, tuple[EquationPower, ...], Tableau]] = set()

    @property
    def budget(self) -> Budget:
        return self.recorder.budget

    def apply_replacements(self, start: Number, *replacements: Replacement) -> Number:
        """Apply the known equations `replacements` to `start` in order, and return the result."""
        replacements = tuple(replacement for replacement in replacements if replacement[0] is not replacement[1])
        self.budget.charge_work(len(replacements) * start.size // 8)
        end = reduce(lambda term, replacement: equations.replace_number(term, *replacement), replacements, start)
        if not self.recorder.is_evident(equal(start, end)):
            self.recorder.apply_rule(equations.calculate_number, start, replacements, active=False)
        return end

    def chain_equations(self, *numbers: Number) -> Number:
        """Prove the first of `numbers` equal to the last, by transitivity, and return the last.

        Each adjacent pair must already be known to be equal.
        """
        return self.apply_replacements(numbers[0], *pairwise(numbers))

    def rewrite_by_rule(self, rule: Callable[..., Formula], atom: Number, *operands: object) -> Number:
        """Apply the equational `rule` to `atom` and `operands`, and return the other side of the equation."""
        equation = self.recorder.apply_rule(rule, atom, *operands, active=False)
        return next((side for side in iter_children(equation.args) if side is not atom), atom)

    def prove_independent(self, a: Frame, b: Frame, given: Frame) -> bool:
        """Try to prove the frames `a` and `b` independent given `given`. The result is cached."""
        key = a, b, given
        if key not in self._independence_cache:
            is_proved = prove_by_backward_chase(self.recorder, (a, b), given)
            if not is_proved and any(fact.op == "all" and is_number_free(fact) for fact in self.recorder.agenda):
                is_proved = bool(self._prove_from_own_definition(independent((a, b), given)))
            self._independence_cache[key] = is_proved
        return self._independence_cache[key]

    @register_tactic("proof.user_defined_independence")
    def _prove_from_own_definition(self, goal: Formula) -> bool:
        """Try to prove the independence `goal` from a definition of independence in the claim."""
        return self.recorder.prove_by_contradiction(goal, QUICK_TABLEAU.refute_branch)

    def prove_side_condition(
        self, goal: Formula, known_equations: tuple[EquationPower, ...] = (), tableau: Tableau = QUICK_TABLEAU
    ) -> bool:
        """Try to prove `goal`, a formula about supports or events, with `tableau`.

        Fewer facts make the tableau faster, so it runs in stages: with no facts, then with the supports of
        `known_equations`, then with the assumptions too.
        """
        recorder = self.recorder
        assumptions = list(recorder.agenda)

        def refute_negation(with_equations: bool, with_assumptions: bool, subproof: ProofRecorder) -> None:
            for fact in () if with_assumptions else assumptions:
                del subproof.agenda[fact]
            for left, right, _ in known_equations if with_equations else ():
                subproof.agenda.update(
                    dict.fromkeys(get_conjuncts(subproof.apply_rule(equations.equate_supports, left, right)))
                )
            (tableau if with_assumptions else QUICK_TABLEAU).refute_branch(subproof)

        stages = [(False, False)] + [(True, False)] * bool(known_equations)
        stages += [(True, True)] * (tableau.is_thorough or any(fact.op != "independent" for fact in assumptions))
        for part in get_conjuncts(goal):
            if (part, known_equations, tableau) in self._failed_goals:
                return False
            if not (
                recorder.is_evident(part)
                or any(recorder.prove_by_contradiction(part, partial(refute_negation, *stage)) for stage in stages)
            ):
                self._failed_goals.add((part, known_equations, tableau))
                return False
        return True

    def prove_by_cancellation(
        self, a: Number, b: Number, known_equations: tuple[EquationPower, ...] = (), tableau: Tableau = QUICK_TABLEAU
    ) -> bool:
        """Try to prove `a` = `b` by the rule `cancel`, given that `known_equations` make them equal away from zeros."""
        if a is b:
            return True
        premise = equations.make_cancel_premise(a, b, known_equations)
        if not self.prove_side_condition(premise, known_equations, tableau):
            return False
        self.recorder.apply_rule(equations.cancel_factors, a, b, known_equations, active=False)
        return True
