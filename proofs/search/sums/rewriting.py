"""Simplification of a branch's comparisons: by its cases, by its equations, and by clearing denominators."""

from collections import Counter
from fractions import Fraction
from math import floor

from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.normal_form import FALSE, TRUE, ZERO
from proofs.kernel.sums.terms import (
    SYMBOLS,
    Formula,
    Node,
    Number,
    get_order,
    get_sort,
    is_closed,
    list_subterms,
    memoize,
)
from proofs.search.sums.arithmetic import list_atoms, make_trichotomy
from proofs.search.sums.branch import Branch, apply_axiom

MAX_COUNT_THRESHOLD = 4


@memoize
def list_conditions(node: Node) -> tuple[Formula, ...]:
    """Return the outermost closed atomic formulas strictly inside `node`, the most frequent first."""
    counts = Counter[Formula]()

    def visit(part: Node) -> None:
        if get_sort(part) == "formula" and part.op not in ("and", "not") and is_closed(part):
            counts[part] += 1
        elif part.op not in SYMBOLS:
            for arg in part.args:
                visit(arg)

    for arg in node.args:
        visit(arg)
    return tuple(condition for condition, _ in counts.most_common())


def replace_literal(branch: Branch, literal: Formula) -> None:
    """Drop `literal` from the comparisons, once an axiom has given an equivalent one."""
    del branch.literals[literal]


def rewrite_literals(branch: Branch) -> bool:
    """Rewrite the literals by the decided conditions and the branch's equations. Return whether one changed."""
    has_progress = False
    for literal in list(branch.literals):
        subterms, own_key = list_subterms(literal), branch.definitions.get(literal)
        pairs = [(old, new) for old, new in branch.rewrites.items() if old in subterms and old is not own_key]
        pairs += [(c, TRUE if branch.values[c] else FALSE) for c in list_conditions(literal) if c in branch.values]
        if pairs and own_key is None:
            rewritten = nf.substitute(literal, dict(pairs))
            if literal in branch.stale:
                branch.stale.update(part for part in list_subterms(rewritten) if part not in branch.values)
            del branch.literals[literal]
            branch.add_axiom("congruence", literal, tuple(pairs))
            has_progress = True
        elif (subsets := tuple(pair for pair in pairs if pair[0].op == "subset")) and branch.mark_once(
            "subsets", literal
        ):
            branch.add_axiom("congruence", literal, subsets)
            has_progress = True
        elif own_key is None and branch.values[literal] and (solution := _solve_equation(literal)):
            if literal in branch.stale and solution[0].op == "sum" and solution[1] is not ZERO:
                continue  # replacing the sum would hide it from a comparison term by term
            add_rewrite(branch, *solution, literal)
            return True
    return has_progress


def add_rewrite(branch: Branch, old: Node, new: Node, equation: Formula) -> None:
    """Replace `old` by `new` from now on, which the true formula `equation` justifies."""
    branch.rewrites[old] = new
    for literal in list_subterms(equation):
        if literal is equation or (literal.op == "zero" and old in list_atoms(literal.args[0])):
            branch.definitions[literal] = old


@memoize
def _solve_equation(literal: Formula) -> tuple[Node, Node] | None:
    """Return a variable or an atom that the equation `literal` eliminates, with its value."""
    if literal.op == "equal":
        for variable, value in sorted([literal.args, literal.args[::-1]], key=lambda pair: not pair[0].args):
            if variable.op == "subset" and variable not in value.free and not value.frame & ~variable.frame:
                return variable, value
    if (
        literal.op != "zero"
        or list_conditions(literal.args[0])
        or any(part.op == "odd" for part in list_subterms(literal))
    ):
        return None
    number = literal.args[0]
    for monomial, coefficient in sorted(nf.iter_terms(number), key=lambda term: -term[0].size):
        if monomial.data == (1,):
            atom = monomial.args[1]
            value = nf.subtract(nf.make_atom(atom), nf.scale(1 / Fraction(coefficient), number))
            is_simple = len(value.args) <= 1 and value.is_nonnegative and all(m.data in ((), (1,)) for m in value.args)
            if (
                is_simple
                and atom not in list_subterms(value)
                and nf.make_equal_numbers(nf.make_atom(atom), value) is literal
            ):
                return atom, value
    return None


def identify_agreeing_atoms(branch: Branch) -> bool:
    """Equate an atom with its copy at an earlier point that agrees where it matters. Return whether there was one."""
    for literal in branch.literals:
        for atom in list_atoms(literal.args[0]) if literal.op != "equal" else ():
            for point, frame in atom.free.items():
                for other in branch.points if point.op == "point" and atom not in branch.rewrites else ():
                    if other is point:
                        break
                    if branch.evaluate(nf.make_agreement(frame, point, other)):
                        image = nf.substitute(atom, {point: other})
                        equation = nf.make_equal_numbers(nf.make_atom(atom), image)
                        branch.add_axiom("congruence", equation, ((point, other),))
                        if branch.evaluate(equation):
                            add_rewrite(branch, atom, image, equation)
                            return True
    return False


def choose_condition(branch: Branch) -> Formula | None:
    """Return an undecided condition inside the latest comparison that has one."""
    for literal in reversed(branch.literals):
        if literal not in branch.definitions:
            for condition in list_conditions(literal):
                if condition not in branch.values:
                    return condition
    return None


def list_denominators(number: Number) -> list[Node]:
    atoms = [atom for monomial in number.args for atom, k in nf.get_powers(monomial).items() if k < 0]
    return sorted(set(atoms), key=get_order)


def clear_denominator(branch: Branch, literal: Formula, atom: Node) -> Formula | None:
    """Multiply `literal` by `atom`. Return a condition that must be decided first, or None if that is done."""
    denominator = nf.make_atom(atom)
    is_zero = nf.make_zero(denominator)
    if condition := branch.find_undecided_atom(is_zero):
        return condition
    if branch.evaluate(is_zero):
        del branch.literals[literal]
        branch.add_axiom("congruence", literal, ((atom, ZERO),))
        return None
    if literal.op == "positive" and not atom.is_nonnegative:
        if condition := branch.find_undecided_atom(nf.make_positive(denominator)):
            return condition
        if not branch.evaluate(nf.make_positive(denominator)):
            branch.add(make_trichotomy(denominator))
            denominator = nf.scale(-1, denominator)
    if literal in branch.stale:
        branch.stale.update(
            list_subterms(
                (nf.make_zero if literal.op == "zero" else nf.make_positive)(nf.multiply(literal.args[0], denominator))
            )
        )
    del branch.literals[literal]
    branch.add_axiom("multiply", literal.args[0], denominator)
    return None


def get_counted_condition(atom: Node) -> tuple[Node, Formula] | None:
    """Return the variable and the condition of `atom`, if it is the number of values that meet a condition."""
    if atom.op != "sum" or len(atom.variables) != 1:
        return None
    (variable,), (body,) = nf.open_binder(atom)
    return (variable, body.args[0].args[0]) if body.data == (1,) and not body.args[0].data else None


def add_definitions(branch: Branch, *, is_thorough: bool) -> bool:
    """Add the definitions of the maxima and products in the comparisons, and of counts compared with a constant."""
    has_progress = False
    for literal in list(branch.literals):
        if literal.op == "equal" or not branch.mark_once("definitions", literal):
            continue
        number = literal.args[0]
        atoms = list_atoms(number)
        for atom in atoms:
            is_sign = len(number.args) == 1 and (branch.values[literal] or not atom.is_nonnegative or is_thorough)
            if (atom.op == "maximum" or (atom.op == "product" and is_sign)) and branch.mark_once("definition", atom):
                branch.add_axiom("definition", atom)
                has_progress = True
        if is_count_bound(number):
            constant, coefficient = (c for _, c in sorted(nf.iter_terms(number), key=lambda term: term[0].size))
            threshold = floor(-Fraction(constant) / coefficient)
            for least in range(max(threshold, 1), threshold + 2):
                lemma = apply_axiom("count", *get_counted_condition(atoms[0]) or (), least)
                branch.done.update(("definitions", part) for part in list_subterms(lemma.conclusion))
                branch.add(lemma)
                has_progress = True
    return has_progress


def is_count_bound(number: Number) -> bool:
    """Whether `number` is a multiple of a count minus a small constant."""
    atoms = list_atoms(number)
    if len(atoms) != 1 or set(number.args) != {nf.UNIT_MONOMIAL, *nf.make_atom(atoms[0]).args}:
        return False
    return get_counted_condition(atoms[0]) is not None and min(map(abs, number.data)) * MAX_COUNT_THRESHOLD >= 1
