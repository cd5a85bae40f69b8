"""Tactics that replace a sum or a product by a simpler number, after proving the two equal."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations

from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.axioms import get_term_witnesses, make_alternating_sums, split_membership
from proofs.kernel.sums.normal_form import FALSE, ONE, TRUE
from proofs.kernel.sums.terms import Formula, Node, Number, Variable, list_subterms
from proofs.kernel.sums.values import make_sign
from proofs.search.sums.arithmetic import list_atoms, list_rows
from proofs.search.sums.branch import Branch, Lemma, apply_axiom, apply_termwise
from proofs.search.sums.logic import is_about_transforms
from proofs.search.sums.model import list_parts
from proofs.search.sums.rewriting import add_rewrite, list_denominators
from proofs.search.sums.tableau import Outcome, Tableau
from proofs.search.sums.tactics import list_focus_literals

MAX_EXISTENTIAL_GUARDS = 3
MAX_BOUNDED_SUMS = 4


def _list_focus_sums(branch: Branch) -> list[Node]:
    """Return the sums that are factors in the focus comparisons, or in their denominators."""
    numbers = [literal.args[0] for literal in list_focus_literals(branch)]
    atoms = [
        atom for number in numbers if len(number.args) > 1 or not number.is_nonnegative for atom in list_atoms(number)
    ]
    atoms += [inner for atom in atoms if atom.op == "group" for inner in list_atoms(atom.args[0])]
    return [atom for atom in dict.fromkeys(atoms) if atom.op == "sum"]


def _replace_atom(tableau: Tableau, branch: Branch, atom: Node, value: Number, *lemmas: Lemma, cost: int = 1) -> bool:
    """Prove that `atom` equals `value`, and then replace it. Return whether that succeeded."""
    equation = nf.make_equal_numbers(nf.make_atom(atom), value)
    if atom in list_subterms(value) or not tableau.prove(branch, equation, *lemmas, cost=cost):
        return False
    add_rewrite(branch, atom, value, equation)
    branch.stale.update(list_subterms(equation) - branch.literals.keys())
    return True


def _replace_summand(
    tableau: Tableau, branch: Branch, atom: Node, variables: tuple[Variable, ...], old: Number, new: Number
) -> bool:
    """Replace `atom`, the sum of `old`, by the sum of `new`, if they are equal term by term."""
    lemma = apply_termwise("nonzero", variables, nf.subtract(old, new))
    return _replace_atom(tableau, branch, atom, nf.make_sum(variables, new), lemma)


def _get_local_condition(formula: Formula, subset: Variable, point: Variable) -> Formula | None:
    """Return φ if `formula` is ∀ point. φ, where φ mentions `subset` only at that point."""
    if formula.op == "equal":
        condition = nf.make_equivalence(*[nf.make_member(event, point) for event in formula.args])
    elif formula.op == "not" and formula.args[0].op == "exists" and formula.args[0].args[0].op == "point":
        condition = nf.make_not(nf.instantiate(formula.args[0], point))
    else:
        return None
    if subset in nf.substitute(condition, {nf.make_member(subset, point): TRUE}).free:
        return None
    if not condition.free.get(point, 0) & ~subset.frame:
        return condition

    # The condition must hold throughout the element of the subset's frame.
    def make_on_element(case: Formula) -> Formula:
        return nf.make_not(nf.make_meets(nf.make_event(point, nf.make_not(case)), subset.frame, point))

    if_omitted, if_included = map(make_on_element, split_membership(condition, subset, point))
    return nf.make_choice(nf.make_member(subset, point), if_included, if_omitted)


def cancel_alternating_sums(tableau: Tableau, branch: Branch) -> Outcome:
    """Evaluate the sum of a sign over an interval of subsets."""
    for atom in _list_focus_sums(branch):
        if list_parts(atom, "odd") and branch.mark_once("alternation", atom):
            variables, (body,) = nf.open_binder(atom)
            for subset in variables:
                if subset.op == "subset" and _cancel_alternating_sum(tableau, branch, atom, variables, body, subset):
                    return True
    return None


def _cancel_alternating_sum(
    tableau: Tableau, branch: Branch, atom: Node, variables: tuple[Variable, ...], body: Number, subset: Variable
) -> bool:
    powers, guards = nf.get_powers(body.args[0]), nf.list_conjuncts(body.args[0].args[0])
    parities = [g for g in guards if subset in g.free and "odd" in (g.op, g.args[0].op)]
    if any(subset in factor.free for factor in powers) or len(parities) != 1:
        return False
    point = nf.make_unused_point(body, *variables, frame=subset.frame)
    odd = parities[0] if parities[0].op == "odd" else parities[0].args[0]
    # By inclusion and exclusion, the guards are a signed sum of conditions that hold at every point.
    intervals, others = [(1, TRUE)], [guard for guard in guards if guard is not parities[0]]
    for guard in others:
        if subset not in guard.free:
            continue
        if condition := _get_local_condition(guard, subset, point):
            intervals = [(sign, nf.make_and(allowed, condition)) for sign, allowed in intervals]
        elif (condition := _get_local_condition(nf.make_not(guard), subset, point)) and len(
            intervals
        ) < 2**MAX_EXISTENTIAL_GUARDS:
            intervals += [(-sign, nf.make_and(allowed, condition)) for sign, allowed in intervals]
        else:
            return False
    outer = tuple(variable for variable in variables if variable is not subset)
    factor = nf.make_term(powers, nf.make_and(*[guard for guard in others if subset not in guard.free]))
    counted = nf.instantiate(odd, point)
    unsigned = nf.make_term(powers, nf.make_and(*others))
    remainder, result, lemmas = unsigned, nf.ZERO, []
    for sign, allowed in intervals:
        operands = outer, subset, point, allowed, counted, factor
        lemmas.append(apply_axiom("alternation", *operands))
        result = nf.add(result, nf.scale(sign, make_alternating_sums(*operands)[2]))
        remainder = nf.subtract(
            remainder, nf.scale(sign, nf.multiply(factor, nf.make_indicator(nf.make_all((point,), allowed))))
        )
    lemmas.append(apply_termwise("nonzero", variables, nf.multiply(remainder, make_sign(odd))))
    if parities[0] is not odd:
        lemmas.append(
            apply_termwise(
                "nonzero", variables, nf.subtract(nf.add(body, nf.multiply(unsigned, nf.make_indicator(odd))), unsigned)
            )
        )
    value = nf.scale(
        Fraction(1, 2), nf.add(nf.make_sum(variables, unsigned), nf.scale(-1 if parities[0] is odd else 1, result))
    )
    return _replace_atom(tableau.without_tactics(), branch, atom, value, *lemmas)


def _find_pinned_value(body: Number, subset: Variable) -> Node | None:
    """Return the least set that the guards of `body` allow for `subset`, if they bound it from both sides."""
    point = nf.make_unused_point(body, subset, frame=subset.frame)
    guards = [guard for guard in nf.list_conjuncts(body.args[0].args[0]) if subset in guard.free]
    allowed = nf.make_and(*filter(None, [_get_local_condition(guard, subset, point) for guard in guards]))
    may_omit, may_include = split_membership(allowed, subset, point)
    is_free = nf.make_exists(point, nf.make_and(may_omit, may_include))
    return nf.make_event(point, nf.make_not(may_omit)) if is_free is FALSE else None


def collapse_pinned_sums(tableau: Tableau, branch: Branch) -> Outcome:
    """Evaluate a sum over subsets whose guards leave one subset."""
    for atom in _list_focus_sums(branch):
        if branch.mark_once("pinned", atom):
            variables, (body,) = nf.open_binder(atom)
            for subset in variables:
                if subset.op == "subset" and (value := _find_pinned_value(body, subset)):
                    term = nf.multiply(body, nf.make_indicator(nf.make_equal_events(subset, value)))
                    if _replace_summand(tableau, branch, atom, variables, body, term):
                        return True
    return None


def merge_denominators(tableau: Tableau, branch: Branch) -> Outcome:
    """Identify a denominator with 1 or with another factor that equals it, which keeps the degree low."""
    for literal in list_focus_literals(branch):
        denominators = list_denominators(literal.args[0])
        for atom in denominators:
            parameters = list_parts(atom, "parameter")
            is_constrained = any(
                list_parts(universal, "parameter") == parameters and not is_about_transforms(universal)
                for universal in branch.universals
            )
            if (
                atom.op == "sum"
                and parameters
                and is_constrained
                and branch.mark_once("one", atom)
                and _replace_atom(tableau, branch, atom, ONE)
            ):
                return True
        for first, second in combinations(list_atoms(literal.args[0]), 2):
            count = (first in denominators) + (second in denominators)
            is_candidate = count == 2 or (count == 1 and first.free.keys() == second.free.keys())
            has_sums = all(list_parts(atom, "sum") and not list_parts(atom, "product") for atom in (first, second))
            if is_candidate and has_sums and list_parts(first, "parameter") == list_parts(second, "parameter"):
                larger, smaller = sorted((first, second), key=lambda atom: (atom.is_nonnegative, -atom.size))
                if branch.mark_once("merge", larger, smaller) and _replace_atom(
                    tableau, branch, larger, nf.make_atom(smaller)
                ):
                    return True
    return None


def _add_complement(tableau: Tableau, branch: Branch, atom: Node) -> bool:
    """If `atom` is the probability of a guard, show that 1 - `atom` is that of its negation. Return whether it is."""
    variables, (body,) = nf.open_binder(atom)
    weight = nf.make_term(nf.get_powers(body.args[0]))
    if (
        not weight.is_nonnegative
        or nf.make_sum(variables, weight) is not ONE
        or not branch.mark_once("complement", atom)
    ):
        return False
    complement = nf.multiply(weight, nf.make_indicator(nf.make_not(body.args[0].args[0])))
    difference = nf.subtract(nf.add(body, complement), weight)
    equation = nf.make_zero(nf.make_sum(variables, difference))
    branch.stale.update(list_subterms(equation) - branch.values.keys())
    return tableau.without_tactics().prove(branch, equation, apply_termwise("nonzero", variables, difference))


def derive_certainties(tableau: Tableau, branch: Branch) -> Outcome:
    """From a probability of 1 or more, conclude that no focal set violates its guard."""
    for relation, number in list_rows(branch):
        for atom in list_atoms(number)[:1]:
            excess = nf.subtract(nf.make_atom(atom), ONE)
            is_certain = (relation, number) == ("nonnegative", excess) or (
                relation == "zero" and number in (excess, nf.scale(-1, excess))
            )
            if is_certain and atom.op == "sum" and _add_complement(tableau, branch, atom):
                return True
    return None


def bound_probabilities(tableau: Tableau, branch: Branch) -> Outcome:
    """Give arithmetic the fact that each probability in the focus is at most 1."""
    atoms = _list_focus_sums(branch)[:MAX_BOUNDED_SUMS] if tableau.effort else []
    return sum(_add_complement(tableau, branch, atom) for atom in atoms) > 0


def drop_implied_guards(tableau: Tableau, branch: Branch) -> Outcome:
    """Remove from a sum a guard which says that a number is not 0, if that holds in every term that matters."""
    for atom in _list_focus_sums(branch):
        if branch.mark_once("guards", atom):
            variables, (body,) = nf.open_binder(atom)
            for guard in nf.list_conjuncts(body.args[0].args[0]):
                if guard.op == "not" and guard.args[0].op == "zero":
                    unguarded = nf.substitute(body, {guard.args[0]: FALSE})
                    if _replace_summand(tableau, branch, atom, variables, body, unguarded):
                        return True
    return None


def compare_factorwise(tableau: Tableau, branch: Branch) -> Outcome:
    """Refute that two products differ by refuting that two of their factors do."""
    for literal in list_focus_literals(branch):
        atoms = list_atoms(literal.args[0])
        if len(atoms) == 2 and all(atom.op == "product" and len(atom.variables) == 1 for atom in atoms):
            variables, (first,) = nf.open_binder(*atoms)
            is_equation = nf.make_equal_numbers(*map(nf.make_atom, atoms)) is literal and not branch.values[literal]
            is_equation = (
                is_equation
                and len({(len(list_parts(a, "product")) > 1, list_parts(a, "parameter")) for a in atoms}) == 1
            )
            if (
                is_equation
                and atoms[0].args[0].data[1:] == atoms[1].args[0].data[1:]
                and branch.mark_once("factors", literal)
            ):
                second = nf.instantiate(atoms[1], variables[0])
                if atoms[0].args[0].op == atoms[1].args[0].op and tableau.refute(
                    branch, apply_axiom("factorwise", variables, first, second)
                ):
                    return True
    return None


def take_logarithms(tableau: Tableau, branch: Branch) -> Outcome:
    """Turn a comparison of two positive terms with products into one of sums of logarithms."""
    for literal in list_focus_literals(branch):
        number = literal.args[0]
        has_product = any(atom.op == "product" for atom in list_atoms(number))
        if (
            has_product
            and len(number.args) == 2
            and number.data[0] * number.data[1] < 0
            and branch.mark_once("log", literal)
        ):
            terms = sorted(nf.iter_terms(number), key=lambda term: -term[1])
            first, second = (
                nf.make_polynomial([(monomial, max(coefficient, -coefficient))]) for monomial, coefficient in terms
            )
            conditions = [nf.make_positive(nf.make_atom(atom)) for atom in list_atoms(number)]
            if all(
                tableau.prove(branch, c, cost=1)
                for c in (*conditions, nf.make_positive(first), nf.make_positive(second))
            ):
                del branch.literals[literal]
                branch.add_axiom("logarithm", first, second)
                return True
    return None


def _iter_simpler_summands(variables: tuple[Variable, ...], body: Number) -> Iterator[Number]:
    """Yield summands that may equal `body`: with a variable fixed by an equation between events."""
    for guard in nf.list_conjuncts(body.args[0].args[0]):
        for key in guard.args if guard.op == "equal" else ():
            if key.free.keys().isdisjoint(variables):
                for subset in variables:
                    if subset.op == "subset" and subset in guard.free:
                        yield nf.multiply(
                            body, nf.make_indicator(nf.make_equal_events(subset, nf.make_saturation(key, subset.frame)))
                        )


def _take_nonzero_term(branch: Branch, atom: Node) -> Formula | dict[Node, Node]:
    """Return the witnesses of a term of the sum `atom` that is not 0, or else a condition to decide first."""
    if condition := branch.find_undecided_atom(nf.make_zero(nf.make_atom(atom))):
        return nf.make_not(condition)
    variables, (body,) = nf.open_binder(atom)
    branch.add(apply_termwise("nonzero", variables, body))
    return get_term_witnesses("nonzero", variables, (((), body),))


def extract_denominators(tableau: Tableau, branch: Branch) -> Outcome:
    """Take out of a sum a denominator that is the same in all terms that are not 0."""
    for atom in _list_focus_sums(branch):
        variables, (body,) = nf.open_binder(atom)
        denominators = [d for d in list_denominators(body) if d.op == "sum" and list_parts(d, "parameter")]
        if denominators and len(variables) == 1 and atom.is_nonnegative and ("denominators", atom) not in branch.done:
            witnesses = _take_nonzero_term(branch, atom)
            if isinstance(witnesses, Node):
                return witnesses
            branch.mark_once("denominators", atom)
            new = nf.substitute(body, {d: nf.substitute(d, witnesses) for d in denominators})
            _replace_summand(tableau, branch, atom, variables, body, new)
            return True
    return None


def collapse_sums(tableau: Tableau, branch: Branch) -> Outcome:
    """Evaluate a sum that has one term, or bound a count from below by one of its terms."""
    for atom in _list_focus_sums(branch) if tableau.effort else ():
        variables, (body,) = nf.open_binder(atom)
        if branch.mark_once("collapse", atom) and any(
            _replace_summand(tableau, branch, atom, variables, body, new)
            for new in _iter_simpler_summands(variables, body)
        ):
            return True
        is_count = not list_parts(atom, "parameter") or any(
            g.op == "agree" for g in nf.list_conjuncts(body.args[0].args[0])
        )
        if is_count and len(variables) == 1 and atom.is_nonnegative and ("term", atom, 1) not in branch.done:
            witnesses = _take_nonzero_term(branch, atom)
            if isinstance(witnesses, Node):
                return witnesses
            branch.mark_once("term", atom, 1)
            term = nf.multiply(body, nf.make_indicator(nf.make_same_value(variables[0], witnesses[variables[0]])))
            if not _replace_summand(tableau, branch, atom, variables, body, term):
                excess = nf.subtract(term, body)
                bound = nf.make_not(nf.make_positive(nf.make_sum(variables, excess)))
                branch.stale.update(list_subterms(bound) - branch.values.keys())
                branch.done.update(("definitions", part) for part in list_subterms(bound))
                tableau.prove(branch, bound, apply_termwise("positive", variables, excess), cost=1)
            return True
    return None
