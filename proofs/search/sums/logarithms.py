"""Tactics for comparisons with logarithms: the laws of logarithms, monotonicity, and ln x ≤ x − 1."""

from fractions import Fraction
from itertools import combinations
from math import gcd, lcm

from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.axioms import get_term_witnesses, sum_parts
from proofs.kernel.sums.normal_form import ONE
from proofs.kernel.sums.separation import Context, separate_variables
from proofs.kernel.sums.terms import Node, Number, list_subterms
from proofs.search.sums.alignment import align_sums, list_slot_types
from proofs.search.sums.arithmetic import get_row, list_atoms
from proofs.search.sums.branch import Branch, apply_axiom, apply_termwise
from proofs.search.sums.model import list_parts
from proofs.search.sums.tableau import Outcome, Tableau
from proofs.search.sums.tactics import list_focus_literals

MAX_COMPARED_LOGARITHMS = 4


def _may_separate(number: Number) -> bool:
    """Whether `number` has no product, or has the logarithm of one as a factor."""
    return not list_parts(number, "product") or any(list_parts(atom, "product") for atom in _list_logarithms(number))


def separate_sums(tableau: Tableau, branch: Branch) -> Outcome:
    """Factor the sums over independent `Variable`s, and expand the logarithms of products."""
    for literal in reversed(list(branch.literals)):
        if (
            literal.op != "equal"
            and literal not in branch.stale
            and _may_separate(literal.args[0])
            and branch.mark_once("separate", literal)
        ):
            separated, condition = separate_variables(literal.args[0], Context())
            if separated is not literal.args[0] and all(
                tableau.prove(branch, part) for part in nf.list_conjuncts(condition)
            ):
                del branch.literals[literal]
                branch.add_axiom("variables", literal)
                return True
    return None


def _list_logarithms(number: Number) -> list[Node]:
    return [atom for atom in list_atoms(number) if atom.op == "log"]


def compare_logarithms(tableau: Tableau, branch: Branch) -> Outcome:
    """Relate the logarithms that are factors in a comparison to 0 and to each other, as their arguments are related."""
    for literal in list_focus_literals(branch):
        if list_parts(literal, "odd"):
            continue  # these logarithms are those of canonical weights, which cancel
        arguments = [atom.args[0] for atom in _list_logarithms(literal.args[0])][:MAX_COMPARED_LOGARITHMS]
        pairs = [(arguments[0], ONE)] if len(arguments) == 1 else list(combinations(arguments, 2))
        pairs += [(argument, ONE) for argument in arguments if len(arguments) > 1 and tableau.effort]
        for pair in pairs:
            if branch.mark_once("compare logarithms", *pair):
                branch.add_axiom("logarithm", *pair)
                return True
    return None


def _split_weight(summand: Number) -> tuple[Number, Number] | None:
    """Return (w, r) if `summand` is w · ln r, for a non-negative w and a product r of integer powers."""
    weights, factors = set(), []
    for monomial, coefficient in nf.iter_terms(summand):
        powers = nf.get_powers(monomial)
        logarithms = [atom for atom, exponent in powers.items() if atom.op == "log" and exponent == 1]
        if len(logarithms) != 1:
            return None
        del powers[logarithms[0]]
        weights.add(nf.make_term(powers))
        factors.append((logarithms[0].args[0], coefficient))
    if len(weights) != 1 or not (weight := weights.pop()).is_nonnegative:
        return None
    scale = lcm(*(c.denominator for _, c in factors))
    exponents = [int(c * scale) for _, c in factors]
    unit = gcd(*exponents)
    ratio = nf.multiply(
        *[nf.make_power(argument, k // unit) for (argument, _), k in zip(factors, exponents, strict=True)]
    )
    return nf.scale(Fraction(unit, scale), weight), ratio


def bound_by_tangent(tableau: Tableau, branch: Branch) -> Outcome:
    """Gibbs's inequality: bound a positive Σ w ln r by Σ w (r − 1), term by term."""
    for literal in list_focus_literals(branch):
        relation, number = get_row(branch, literal)
        has_sums = any(atom.op == "sum" and list_parts(atom, "log") for atom in list_atoms(number))
        if (
            relation != "positive"
            or not has_sums
            or list_parts(number, "odd")
            or not branch.mark_once("tangent", literal)
        ):
            continue
        for slot_type in list_slot_types([number]):
            if not (alignment := align_sums([number], [slot_type])):
                continue
            variables, summand = alignment.variables, sum_parts((), alignment.summands[0])
            if split := _split_weight(summand):
                weight, ratio = split
                bound = nf.multiply(weight, nf.subtract(ratio, ONE))
                excess = nf.subtract(summand, bound)
                witnesses = get_term_witnesses("positive", variables, (((), excess),))
                lemmas = (
                    apply_termwise("positive", variables, excess),
                    apply_axiom("tangent", nf.substitute(ratio, witnesses)),
                )
                is_bound = nf.make_not(nf.make_positive(nf.make_sum(variables, excess)))
                if tableau.prove(branch, is_bound, *lemmas):
                    branch.stale.update(list_subterms(is_bound))
                    if tableau.prove(branch, nf.make_not(nf.make_positive(nf.make_sum(variables, bound)))):
                        return True
    return None
