"""The portfolio of tactics that proves one goal, and the derivations that precede it."""

from itertools import product
from typing import NamedTuple

from exact.budget import Budget
from exact.tactics import Portfolio, Tactic
from proofs.kernel.formulas import get_conjuncts, independent, negate
from proofs.kernel.rules import equations
from proofs.kernel.rules.equations import Replacement
from proofs.kernel.terms import Formula
from proofs.search.algebra import EquationProver
from proofs.search.equality_reasoner import collect_atoms, iter_descendants
from proofs.search.heuristics import register_derivation, register_tactic
from proofs.search.recorder import ProofRecorder
from proofs.search.regrouping import is_transport
from proofs.search.tableau import Tableau, derive_consequences, derive_frame_order
from proofs.search.theory_solver import get_retry_key, run_theory_solver

_EQUATIONAL_OPERATORS = ("equal", "factorizes")
_FULL_TABLEAU = Tableau(is_thorough=True, theory_solver=run_theory_solver)


class Conjunct(NamedTuple):
    """One conjunct of a goal, and the prover of its branch, whose normal forms all conjuncts of the goal share."""

    formula: Formula
    prover: EquationProver


def prove_formula(recorder: ProofRecorder, goal: Formula, work_limit: int) -> bool:
    """Run `PORTFOLIO` on each conjunct of `goal`, and return whether all were proved on `recorder`.

    The preparation and each conjunct get a new budget of `work_limit` units. Raise `BudgetExceeded` if one runs out.
    """
    recorder.budget = Budget(work_limit, recorder.budget.deadline)
    _unfold_assumed_equations(recorder)
    derive_frame_order(recorder)
    _derive_meet_independences(recorder)
    prover = EquationProver(recorder)
    for formula in sorted(get_conjuncts(goal), key=lambda part: part.op != "coarser"):
        recorder.budget = Budget(work_limit, recorder.budget.deadline)
        recorder.shared.saturated_branch = None
        is_known = recorder.is_closed or recorder.is_evident(formula)
        if not is_known and not PORTFOLIO.run(Conjunct(formula, prover), recorder.budget):
            return False
    return True


def _unfold_assumed_equations(recorder: ProofRecorder) -> None:
    """Derive the supports of the equations and the factors of the factorizations on the agenda of `recorder`."""
    while facts := [f for f in recorder.agenda if f.op in _EQUATIONAL_OPERATORS and recorder.mark_visited("unfold", f)]:
        for fact in facts:
            derive_consequences(recorder, fact)


@register_derivation("proof.meet_independence")
def _derive_meet_independences(recorder: ProofRecorder) -> None:
    """Where two frames are independent given each operand of a meet, try to prove that they are given the meet (C7)."""
    closure = recorder.get_closure
    for meet, operands in recorder.meets.items():
        pairs = [
            [f.args for f in recorder.independences if closure(f.args[1]) == closure(x) and len(f.args[0]) == 2]
            for x in operands
        ]
        for (first, a), (second, b) in product(*pairs) if closure(meet) not in map(closure, operands) else ():
            for matched in second, second[::-1]:
                sides = tuple(closure(x | a) & closure(y | b) for x, y in zip(first, matched, strict=True))
                goal = independent(sides, meet)
                is_finer = any(recorder.is_coarser(a | b, side) for side in sides)
                if is_finer and not recorder.is_evident(goal) and recorder.mark_visited("intersect", goal):
                    recorder.prove_by_contradiction(goal, _FULL_TABLEAU.refute_branch, active=True)


def _prove_by_equations(conjunct: Conjunct, _: Budget) -> bool:
    """Try to prove `conjunct` by normal forms and the assumed equations. The tableau does not repeat a failure."""
    formula, prover = conjunct
    if prover.prove_goal(formula):
        return True
    prover.recorder.mark_visited("calculate", formula, get_retry_key(prover.recorder))
    return False


def _prove_by_tableau(conjunct: Conjunct, _: Budget) -> bool:
    """Try to refute the negation of `conjunct` with the tableau."""
    goal, recorder = conjunct.formula, conjunct.prover.recorder
    replacements = _normalize_compared_transports(conjunct.prover, goal)

    def refute_negation(subproof: ProofRecorder) -> None:
        if replacements:
            parts = get_conjuncts(subproof.apply_rule(equations.rewrite_fact, negate(goal), replacements))
            subproof.agenda = recorder.agenda | dict.fromkeys(part for part in parts if part in subproof.facts)
        _FULL_TABLEAU.refute_branch(subproof)

    return recorder.prove_by_contradiction(goal, refute_negation)


@register_tactic("proof.normalize_inequalities")
def _normalize_compared_transports(prover: EquationProver, goal: Formula) -> tuple[Replacement, ...]:
    """Return the replacements that put the closed transports in the inequalities of `goal` into normal form."""
    sides = (side for node in iter_descendants(goal) if node.op == "less" for side in node.args)
    transports = (atom for side in sides for atom in collect_atoms(side) if is_transport(atom))
    closed_atoms = [atom for atom in transports if all(name.args[0] >= 0 for name in atom.free)]
    forms = {atom: prover.normalize_number(atom) for atom in sorted(closed_atoms, key=lambda atom: -atom.size)}
    return tuple((atom, form) for atom, form in forms.items() if form is not atom and not form.height)


PORTFOLIO = Portfolio[Conjunct, bool](
    Tactic("proof.equations", _prove_by_equations, precondition=lambda goal: goal.formula.op in _EQUATIONAL_OPERATORS),
    Tactic("proof.tableau", _prove_by_tableau),
)
