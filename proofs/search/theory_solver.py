"""The tableau's theory solver: it proves the equations that a branch negates, and compares sums in inequalities."""

from proofs.kernel.arithmetic import to_monomial
from proofs.kernel.formulas import get_atomic_formula, negate
from proofs.kernel.rules import equations, logic
from proofs.kernel.terms import Formula, get_frame
from proofs.search.algebra import EquationProver
from proofs.search.equality_reasoner import collect_divisors, iter_descendants
from proofs.search.heuristics import register_tactic
from proofs.search.recorder import ProofRecorder

_SUM_OPERATORS = ("sum", "over", "add")


def get_retry_key(recorder: ProofRecorder) -> object:
    """Return a key that changes when a failed calculation on `recorder` may succeed if it is repeated."""
    split_count = sum(task[0] == "split" for task in recorder.visited_tasks)
    return recorder.order, len(recorder.independences), split_count, sum(fact.op == "equal" for fact in recorder.agenda)


def run_theory_solver(recorder: ProofRecorder) -> bool:
    """Apply equational and inequality reasoning to the agenda of `recorder`. Return whether a fact was added."""
    return bool(_refute_disequation(recorder) or _simplify_sums(recorder) or _unfold_equations(recorder))


def _list_negated_goals(recorder: ProofRecorder) -> list[Formula]:
    """Return the `equal` and `factorizes` formulas whose negations are on the agenda of `recorder`."""
    return [fact.args[0] for fact in recorder.agenda if fact.op == "not" and fact.args[0].op in ("equal", "factorizes")]


def _list_inequalities(recorder: ProofRecorder) -> list[Formula]:
    return [fact for fact in recorder.agenda if get_atomic_formula(fact).op == "less"]


@register_tactic("proof.refute_disequation")
def _refute_disequation(recorder: ProofRecorder) -> bool:
    """Try to close `recorder` by proving an equation or a factorization that it negates."""
    for goal in _list_negated_goals(recorder):
        is_new = recorder.mark_visited("calculate", goal, get_retry_key(recorder))
        if is_new and EquationProver(recorder).prove_goal(goal):
            if not recorder.is_closed:
                recorder.apply_rule(logic.recall_fact, negate(goal))
            return True
    return False


@register_tactic("proof.equations_as_inequalities")
def _unfold_equations(recorder: ProofRecorder) -> bool:
    """Restate equations and negated equations of `recorder` as inequalities. Return whether any was new."""
    has_inequality = bool(_list_inequalities(recorder))
    facts = [fact for fact in recorder.agenda if has_inequality and fact.op == "equal" and _is_comparable(fact)]
    facts += [
        negate(goal)
        for goal in _list_negated_goals(recorder)
        if goal.op == "equal" and _is_comparable(goal) and all(atom.op == "entry" for atom in collect_divisors(goal))
    ]
    new_facts = [fact for fact in facts if recorder.mark_visited("compare", fact)]
    for fact in new_facts:
        recorder.apply_rule(logic.unfold_definition, fact)
    return bool(new_facts)


def _is_comparable(equation: Formula) -> bool:
    """Whether the rules for inequalities apply to `equation`: it has no tag, and no sum that depends on the world."""
    bases = [atom for side in equation.args for atom, _ in to_monomial(side).powers]
    has_tag = any(node.op == "tag" for node in iter_descendants(equation))
    return not has_tag and not any(atom.op in _SUM_OPERATORS and get_frame(atom) for atom in bases)


@register_tactic("proof.simplify_sums")
def _simplify_sums(recorder: ProofRecorder) -> bool:
    """Normalize the sums in the inequalities and signed `nonzero` literals of `recorder`.

    Return whether any literal was new.
    """
    literals = _list_inequalities(recorder) + [
        fact
        for fact in recorder.agenda
        if (atomic := get_atomic_formula(fact)).op == "nonzero" and atomic.args[0].signed
    ]
    literals_with_sums = [
        fact for fact in literals if any(node.op in _SUM_OPERATORS for node in iter_descendants(fact))
    ]
    if not [fact for fact in literals_with_sums if recorder.mark_visited("simplify", fact)]:
        return False
    prover = EquationProver(recorder)
    for fact in literals_with_sums:
        sides = get_atomic_formula(fact).args
        replacements = tuple(
            (side, prover.expand_and_normalize(side)) for side in sorted(sides, key=lambda side: -side.size)
        )
        if not recorder.is_closed and any(old is not new for old, new in replacements):
            fact = recorder.apply_rule(equations.rewrite_fact, fact, replacements)
            recorder.mark_visited("simplify", fact)
    return True
