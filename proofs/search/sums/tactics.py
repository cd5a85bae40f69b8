"""Tactics that refute a comparison of sums by looking at one term: alone, or in a combination with other facts."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import prod

from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.axioms import get_term_witnesses, make_monotone_conditions, sum_parts
from proofs.kernel.sums.normal_form import ONE, ZERO
from proofs.kernel.sums.terms import Formula, Node, Number, Parameter, find_unused_index, list_subterms, make_variable
from proofs.search.sums import arithmetic, logic
from proofs.search.sums.alignment import (
    Alignment,
    align_sums,
    combine_summands,
    get_slot_type,
    list_entry_slot_types,
    list_null_summands,
    list_slot_types,
    open_terms,
)
from proofs.search.sums.arithmetic import Product, get_row, is_sign_row, list_atoms, list_rows
from proofs.search.sums.branch import Branch, apply_axiom, apply_termwise
from proofs.search.sums.model import list_parts
from proofs.search.sums.rewriting import is_count_bound, list_denominators
from proofs.search.sums.simplex import Column
from proofs.search.sums.tableau import Outcome, Tableau

MAX_FOCUS_LITERALS = 4
MAX_COMBINED_ROWS = 10
MAX_COMBINED_PRODUCTS = 24
MAX_REFINEMENTS = 12  # of the weights in one combination
MAX_ANCHORS = 3


def list_focus_literals(branch: Branch) -> list[Formula]:
    """Return the comparisons that no enclosing tactic has dealt with, the latest first."""
    return [
        literal
        for literal in reversed(branch.literals)
        if literal.op != "equal" and literal not in branch.stale and literal not in branch.definitions
    ]


def _has_sum(number: Number) -> bool:
    return any(atom.op == "sum" for atom in list_atoms(number))


def _iter_alignments(branch: Branch, numbers: Sequence[Number], cost: int) -> Iterator[Alignment | None]:
    """Yield the ways to write `numbers` as sums over shared variables that cost an effort of `cost`."""
    types = list_slot_types(numbers)
    masses = [slot_type for slot_type in types if slot_type.mass]
    subsets = [slot_type for slot_type in types if slot_type.op == "subset" and not slot_type.mass]
    points = [slot_type for slot_type in types if slot_type.op == "point"]
    coarsest = [t for t in points if not any(other is not t and not other.frame & ~t.frame for other in points)]
    # A mass whose marginal is a denominator is summed out before the others.
    bodies = [term.body for number in numbers for term in open_terms(number)]
    divisors = [
        p for body in bodies for d in list_denominators(body) if d.op == "sum" for p in list_parts(d, "parameter")
    ]
    outer = [slot_type for slot_type in masses if slot_type.mass not in divisors]
    likely = [subsets, outer, masses or coarsest]
    unlikely = [[slot_type] for slot_type in types] + [
        coarsest,
        list(dict.fromkeys([*masses, *list_entry_slot_types(numbers)])),
    ]
    for slot_types in dict.fromkeys(map(tuple, unlikely if cost else likely)):
        if slot_types and not (cost and list(slot_types) in likely):
            yield align_sums(numbers, slot_types)
    if cost and len(masses) > 1 and len({slot_type.frame for slot_type in masses}) == 1:
        yield align_sums(numbers, [masses[0]._replace(mass=None)], ignores_masses=True)
    if cost and len(numbers) == 1 and len(points) == 1 and (alignment := align_sums(numbers, points)):
        for summand, sign in product(list_null_summands(alignment), (1, -1)):
            yield Alignment(alignment.variables, (combine_summands([(1, alignment.summands[0]), (sign, summand)]),))
    for anchor in list(branch.points)[::-1][:MAX_ANCHORS] if cost and points and not masses else ():
        yield align_sums(numbers, coarsest, anchor=anchor)


def compare_termwise(tableau: Tableau, branch: Branch) -> Outcome:
    """Refute that a polynomial in sums is positive, or not 0, by refuting that of each term."""
    return _compare_termwise(tableau, branch, 0)


def compare_termwise_speculatively(tableau: Tableau, branch: Branch) -> Outcome:
    """Do as `compare_termwise`, with the less likely choices of variables."""
    return tableau.effort > 0 and _compare_termwise(tableau, branch, 1)


def _compare_termwise(tableau: Tableau, branch: Branch, cost: int) -> bool:
    rows = [get_row(branch, literal) for literal in list_focus_literals(branch)]
    rows = [row for row in rows if row[0] in ("positive", "nonzero") and not is_count_bound(row[1])]
    rows = [row for row in rows if _has_sum(row[1]) or (not is_sign_row(row) and list_entry_slot_types([row[1]]))]
    rows.sort(key=is_sign_row)
    for relation, number in rows[:MAX_FOCUS_LITERALS]:
        for variables, (summand,) in filter(None, _iter_alignments(branch, [number], cost)):
            if branch.mark_once("termwise", relation, summand) and tableau.refute(
                branch, apply_axiom("termwise", relation, variables, summand), cost=cost
            ):
                return True
    return False


def combine_termwise(tableau: Tableau, branch: Branch) -> Outcome:
    """Refute several comparisons by a combination of them, or of their products, that has no positive term."""
    rows = [row for row in list_rows(branch) if not list_denominators(row[1]) and not is_count_bound(row[1])]
    factors = {atom for _, number in rows if _has_sum(number) for atom in list_atoms(number)}
    rows = [
        row
        for row in reversed(rows)
        if _has_sum(row[1]) or _reads_parameter(row[1]) or factors.issuperset(list_atoms(row[1]))
    ]
    focus = [
        get_row(branch, literal) for literal in branch.literals if literal.op != "equal" and literal not in branch.stale
    ]
    focus = [row for row in focus if row in rows]
    if not focus or not (tableau.effort or (factors and not tableau.depth)):
        return None
    main_rows = [row for row in rows if not is_sign_row(row) and row[0] != "nonzero"][:MAX_COMBINED_ROWS]
    sign_rows = [row for row in rows if is_sign_row(row) and row[0] == "positive"][:MAX_COMBINED_ROWS]
    if (
        main_rows
        and any(row in main_rows + sign_rows for row in focus)
        and branch.mark_once("combination", *main_rows, *sign_rows)
    ):
        uses_signs = tableau.effort or all(relation != "positive" for relation, _ in main_rows)
        linear = [arithmetic.make_product(row) for row in (*main_rows, *(sign_rows if uses_signs else ()))]
        if _search_combination(tableau, branch, linear):
            return True
        products = arithmetic.list_products(main_rows, 2)
        if (
            len(main_rows) > 1
            and tableau.effort
            and _search_combination(tableau, branch, products[:MAX_COMBINED_PRODUCTS])
        ):
            return True
    for relation, number in focus:
        if (
            relation == "nonzero"
            and len(number.args) > 1
            and (main_rows or tableau.effort)
            and branch.mark_once("sides", number)
        ):
            branch.add(arithmetic.make_trichotomy(number))
            return True
    return None


def _reads_parameter(number: Number) -> bool:
    """Whether a factor of `number` is an entry of a mass, of a distribution or of another set potential."""
    kinds = [Parameter(*atom.args[0].data) for atom in list_atoms(number) if atom.op == "entry"]
    return any(kind.is_set or kind.is_normal for kind in kinds)


def _search_combination(tableau: Tableau, branch: Branch, products: list[Product]) -> bool:
    """Search for the weights of `products`. Each term that refutes a choice becomes a constraint on the next."""
    products = [*products, arithmetic.make_product()]
    numbers = [item.value for item in products]
    types = list_slot_types(numbers)
    frame_types = [slot_type._replace(mass=None) for slot_type in list_entry_slot_types(numbers)]
    slot_types = [slot_type for slot_type in types if slot_type.mass] or (types or frame_types)[:1]
    alignment = align_sums(numbers, slot_types) if slot_types else None
    if alignment is None:
        return False
    null_summands = list_null_summands(alignment)
    summands = [*alignment.summands, *null_summands]
    products += [arithmetic.make_product(("zero", ZERO))] * len(null_summands)
    samples: list[list[Fraction]] = []
    for _ in range(MAX_REFINEMENTS):
        columns: list[Column] = [
            {key: sample[index] for key, sample in enumerate(samples)} for index in range(len(products))
        ]
        weights = arithmetic.find_weights(products, columns, range(len(samples)))
        if weights is None:
            return False
        total = nf.add(*[nf.scale(weight, products[index].value) for index, weight in weights.items()])
        summand = combine_summands((weight, summands[index]) for index, weight in weights.items())
        bound = arithmetic.make_product(("nonnegative", nf.scale(-1, total)))
        lemmas = (
            arithmetic.make_refutation(products, weights, bound),
            apply_axiom("termwise", "positive", alignment.variables, summand),
        )
        fork, inner = tableau.enter(branch, lemmas), tableau.descend(tableau.effort)
        fork.stale.update(list_subterms(nf.make_positive(total)))
        witnesses = get_term_witnesses("positive", alignment.variables, summand)
        fork.watched = tuple(nf.substitute(sum_parts((), part), witnesses) for part in summands)
        if tableau.try_closing(branch, fork, inner) or inner.open_branch is None:
            return branch.conflict is not None
        values = arithmetic.sample_atom_values(list_rows(inner.open_branch))
        sample = [_evaluate_number(part, inner.open_branch, values) for part in fork.watched]
        if sum(weight * sample[index] for index, weight in weights.items()) <= 0:
            return False
        samples.append(sample)
    return False


def _evaluate_number(number: Number, branch: Branch, values: dict[Node, Fraction]) -> Fraction:
    """Return the value of `number` in a sample model of `branch`, where an atom that nothing constrains is 1."""

    def evaluate_atom(atom: Node) -> Fraction:
        if atom.op == "group":
            return _evaluate_number(atom.args[0], branch, values)
        return values.get(atom, Fraction(not branch.evaluate(nf.make_zero(nf.make_atom(atom)))))

    total = Fraction(0)
    for monomial, coefficient in nf.iter_terms(number):
        factors = [(evaluate_atom(atom), exponent) for atom, exponent in nf.get_powers(monomial).items()]
        if branch.evaluate(monomial.args[0]) and all(value for value, _ in factors):
            total += coefficient * prod(value**exponent for value, exponent in factors)
    return total


def _iter_weight_functions(branch: Branch, subset: Node, difference: Number) -> Iterator[Number]:
    """Yield functions of `subset` that weight a mass of `difference` in one of the focus comparisons."""
    masses = list_parts(difference, "parameter")
    for literal in list_focus_literals(branch)[:MAX_FOCUS_LITERALS]:
        for atom in list_atoms(literal.args[0]):
            for variables, body in open_terms(nf.make_atom(atom), subset):
                for entry in list_atoms(body):
                    if entry.op == "entry" and entry.args[0] in masses and Parameter(*entry.args[0].data).is_set:
                        key = entry.args[1]
                        cofactor = nf.substitute(body, {entry: ONE})
                        if key in variables:
                            weight = nf.make_sum([variable for variable in variables if variable is not key], cofactor)
                            yield nf.substitute(weight, {key: nf.make_saturation(subset, key.frame)})
                        elif not variables:
                            yield nf.make_indicator(nf.make_equal_events(subset, key))
        yield from _iter_term_weights(literal.args[0], subset, masses)


def _iter_term_weights(number: Number, subset: Node, masses: Sequence[Node]) -> Iterator[Number]:
    """Yield the whole coefficient of each of `masses` in `number`, where it is linear in that mass."""
    for mass in masses:
        parts = []
        for variables, body in open_terms(number, subset):
            keys = [variable for variable in variables if get_slot_type(variable, body).mass is mass]
            if len(keys) == 1:
                cofactor = nf.substitute(body, {nf.make_entry(mass, keys[0]).args[0].args[1]: ONE})
                weight = nf.make_sum([variable for variable in variables if variable is not keys[0]], cofactor)
                parts.append(nf.substitute(weight, {keys[0]: nf.make_saturation(subset, keys[0].frame)}))
        if len(parts) > 1:
            yield nf.add(*parts)


def _get_mass_difference(universal: Formula, subset: Node) -> Number | None:
    """Return d if `universal` says that the difference d of two set potentials is 0 at each `subset`."""
    body = nf.instantiate(universal, subset)
    if body.op != "not" or body.args[0].op != "zero":
        return None
    keys = [part.args for op in ("entry", "equal") for part in list_parts(body, op)]
    return body.args[0].args[0] if any(subset in key for key in keys) else None


def weight_hypotheses(tableau: Tableau, branch: Branch) -> Outcome:
    """Sum an equation or a specialization between set potentials against a function that the focus suggests."""
    belows = [atom for atom, value in branch.values.items() if value and atom.op == "below"]
    has_progress = False
    for fact in [*belows, *[universal for universal in branch.universals if universal.args[0].op == "subset"]]:
        subset = make_variable("subset", find_unused_index(fact, *branch.literals), fact.args[0].frame)
        difference = nf.instantiate(fact, subset) if fact.op == "below" else _get_mass_difference(fact, subset)
        if difference is None or not branch.mark_once("weights", fact, tableau.depth):
            continue
        for weight in dict.fromkeys(_iter_weight_functions(branch, subset, difference)):
            if subset not in weight.free or branch.conflict is not None:
                continue
            known = set(branch.values)
            if fact.op == "below":
                for function in weight, nf.scale(-1, weight):
                    if tableau.prove(branch, make_monotone_conditions(fact, subset, function)[0], cost=1):
                        branch.add_axiom("monotone", fact, subset, function)
                        has_progress = True
                        break
            else:
                summand = nf.multiply(nf.make_group(difference), weight)
                lemma = apply_termwise("nonzero", (subset,), summand)
                witness = get_term_witnesses("nonzero", (subset,), (((), summand),))[subset]
                lemmas = lemma, apply_axiom("instance", fact, witness)
                has_progress |= tableau.prove(branch, nf.make_zero(nf.make_sum((subset,), summand)), *lemmas, cost=1)
            branch.stale.update(branch.values.keys() - known)
    return has_progress


def invert_mobius(tableau: Tableau, branch: Branch) -> Outcome:
    """Show that two set potentials are equal through their commonalities or their beliefs."""
    has_equation = any(
        _get_mass_difference(u, nf.open_binder(u)[0][0]) for u in branch.universals if u.args[0].op == "subset"
    )
    has_equation = has_equation or any(value and atom.op == "below" for atom, value in branch.values.items())
    transforms = list(filter(logic.is_about_transforms, branch.universals))
    if tableau.depth or not (transforms or (has_equation and tableau.effort)):
        return None
    for atom, value in list(branch.values.items()):
        if value and atom.op == "exists" and atom.args[0].op == "subset" and branch.mark_once("inversion", atom):
            (subset,), _ = nf.open_binder(atom)
            difference = _get_mass_difference(atom, subset)
            if difference and (tableau.effort or not _has_sum(difference)):
                for is_upward in 1, 0:
                    fork = tableau.enter(
                        branch, [apply_axiom("inversion", subset, difference, is_upward)], keeps_transforms=True
                    )
                    fork.done = {key for key in fork.done if key[0] not in ("events", "weights")}
                    if tableau.try_closing(branch, fork, tableau.descend(keeps_depth=True)):
                        return True
    return None


def derive_events(tableau: Tableau, branch: Branch) -> Outcome:
    """Instantiate the universals about sums at events that are built from the known ones."""
    has_only_signs = all(is_sign_row(get_row(branch, literal)) for literal in list_focus_literals(branch))
    if (
        not (tableau.effort or has_only_signs)
        or ("events",) in branch.done
        or not branch.mark_once("events", tableau.depth)
    ):
        return None
    fork = branch.fork()
    fork.mark_once("events")
    if not (logic.add_derived_events(fork) if tableau.effort else any(map(logic.is_about_transforms, fork.universals))):
        return None
    fork.done = {key for key in fork.done if key[0] != "sides"}
    return tableau.try_closing(branch, fork, tableau.descend(1, keeps_depth=True))
