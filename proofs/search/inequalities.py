"""Searches for a set of inequalities whose product is a contradiction."""

from collections import Counter
from fractions import Fraction
from typing import NamedTuple

from proofs.kernel.arithmetic import ONE, nonzero, to_monomial
from proofs.kernel.formulas import conjoin, get_conjuncts, make_conjunction, negate
from proofs.kernel.rules import order
from proofs.kernel.terms import HERE, Formula, Number, get_frame, substitute_name
from proofs.search.heuristics import register_derivation, register_tactic
from proofs.search.recorder import ProofRecorder

MAX_CYCLE_LENGTH = 7
MAX_CYCLE_ATTEMPTS = 400


class _InequalityProduct(NamedTuple):
    """The product of the inequalities `facts`: coefficient · Π atom^exponent ≤ 1, or < 1 if `is_strict`."""

    facts: tuple[Formula, ...]
    coefficient: Fraction
    exponents: dict[Number, int]
    is_strict: bool


def _multiply_inequalities(a: _InequalityProduct, b: _InequalityProduct) -> _InequalityProduct:
    """Return the product of the inequalities `a` and `b`."""
    exponents = Counter(a.exponents)
    exponents.update(b.exponents)
    remaining = {atom: exponent for atom, exponent in exponents.items() if exponent}
    return _InequalityProduct(a.facts + b.facts, a.coefficient * b.coefficient, remaining, a.is_strict or b.is_strict)


@register_derivation("proof.signs_and_bounds")
def derive_signs_and_bounds(recorder: ProofRecorder) -> None:
    """Apply `signs` to each new inequality on the agenda, and bound the maxima and sums that occur in it."""
    for fact in list(recorder.agenda):
        if (sides := order.split_inequality(fact)) and recorder.mark_visited("signs", fact):
            recorder.apply_rule(order.derive_positivity, fact)
            for side in sides[:2]:
                for atom, _ in to_monomial(side).powers:
                    if atom.op == "max" or (atom.op == "sum" and side is sides[0]):
                        _add_bound(recorder, *order.compute_ratio(recorder, atom, ONE)[1])


def _add_bound(recorder: ProofRecorder, atom: Number) -> None:
    """Add the facts that relate `atom`, a maximum or a sum at a constant world, to its terms."""
    is_applicable = atom.op == "max" or recorder.is_coarser(get_frame(atom.args[2]), atom.args[0])
    if is_applicable and HERE not in atom.free and recorder.mark_visited("bound", atom):
        recorder.apply_rule(order.characterize_maximum if atom.op == "max" else order.bound_terms_by_sum, atom)


@register_tactic("proof.inequality_cycle")
def find_cycle(recorder: ProofRecorder) -> bool:
    """Close the branch by the rule `cycle` if a breadth-first search finds a contradictory product.

    Return whether it closed.
    """
    inequalities: dict[object, _InequalityProduct] = {}
    for fact in recorder.agenda:
        if (sides := order.split_inequality(fact)) and recorder.is_evident(
            conjoin(nonzero(sides[0]), nonzero(sides[1]))
        ):
            recorder.budget.charge_work()
            coefficient, exponents = order.compute_ratio(recorder, *sides[:2])
            inequality = _InequalityProduct(
                (fact,), coefficient, {atom: e for atom, e in exponents.items() if e}, sides[2]
            )
            inequalities.setdefault(
                (frozenset(inequality.exponents.items()), coefficient, inequality.is_strict), inequality
            )
    by_cancelled_atom: dict[tuple[Number, bool], list[_InequalityProduct]] = {}
    for inequality in inequalities.values():
        for atom, exponent in inequality.exponents.items():
            by_cancelled_atom.setdefault((atom, exponent < 0), []).append(inequality)
    queue = [inequality for inequality in inequalities.values() if inequality.is_strict or inequality.coefficient > 1]
    seen = set(inequalities)
    for _ in range(MAX_CYCLE_ATTEMPTS):
        if not queue:
            break
        recorder.budget.charge_work()
        current = queue.pop(0)
        if not current.exponents:
            if current.coefficient > 1 or (current.coefficient == 1 and current.is_strict):
                recorder.apply_rule(order.refute_inequality_cycle, current.facts)
                return True
        elif len(current.facts) < MAX_CYCLE_LENGTH:
            for inequality in min(
                (by_cancelled_atom.get((atom, e > 0), []) for atom, e in current.exponents.items()), key=len
            ):
                extended = _multiply_inequalities(current, inequality)
                key = frozenset(extended.exponents.items()), extended.coefficient, extended.is_strict
                if key not in seen:
                    seen.add(key)
                    queue.append(extended)
    return False


@register_derivation("proof.maximizers")
def introduce_maximizers(recorder: ProofRecorder) -> None:
    """For each fact that says that every world of an event is exceeded by another, apply the rule `best`."""
    for fact in [fact for fact in recorder.agenda if fact.op == "all"]:
        name, body = fact.args
        for dominated in (part for part in get_conjuncts(negate(body)) if part.op == "all"):
            competitor, parts = dominated.args[0], get_conjuncts(negate(dominated.args[1]))
            comparisons = [part for part in parts if name in part.free]
            if competitor.op == "world" and [part.op for part in comparisons] == ["less"]:
                function, event = (
                    comparisons[0].args[1],
                    make_conjunction(tuple(p for p in parts if name not in p.free)),
                )
                if name not in function.free and recorder.mark_visited("best", fact, dominated):
                    recorder.apply_rule(
                        order.choose_maximizer,
                        substitute_name(function, competitor, HERE),
                        substitute_name(event, competitor, HERE),
                    )
