"""Separation of variables: sums over independent `Variable`s factor, and logarithms of products become sums."""

from typing import NamedTuple

from proofs.kernel.sums import normal_form as nf
from proofs.kernel.sums.normal_form import TRUE
from proofs.kernel.sums.terms import (
    VARIABLES,
    Formula,
    Node,
    Number,
    Parameter,
    Variable,
    find_unused_index,
    make_variable,
)


class Context(NamedTuple):
    """The `variables` of the enclosing sums, and `facts` without which the enclosing term is 0."""

    variables: tuple[Variable, ...] = ()
    facts: tuple[Formula, ...] = ()


def separate_variables(number: Number, context: Context) -> tuple[Number, Formula]:
    """Return a number, and a condition under which it equals `number` wherever the facts of `context` hold."""
    terms, conditions = [], []
    for monomial, coefficient in nf.iter_terms(number):
        powers = nf.get_powers(monomial)
        facts = list(context.facts)
        for entry in (atom for atom in powers if atom.op == "entry"):  # entries are never rewritten
            facts.append(nf.make_nonzero(nf.make_atom(entry)))
            facts += [nf.make_nonempty(entry.args[1])] * Parameter(*entry.args[0].data).is_normal
        guard = nf.substitute(monomial.args[0], {fact: TRUE for fact in facts if fact.op == "exists"})
        factors = [nf.make_indicator(guard)]
        for atom, exponent in powers.items():
            factor, condition = _separate_atom(atom, Context(context.variables, (*facts, guard)))
            factors.append(nf.make_power(factor, exponent))
            conditions.append(condition)
        terms.append(nf.scale(coefficient, nf.multiply(*factors)))
    return nf.add(*terms), nf.make_and(*conditions)


def _separate_atom(atom: Node, context: Context) -> tuple[Number, Formula]:
    if atom.op == "sum":
        variables, (body,) = nf.open_binder(atom, *context.variables, *context.facts)
        body, condition = separate_variables(body, Context((*context.variables, *variables), context.facts))
        terms = [nf.scale(factor, _separate_sum(variables, monomial)) for monomial, factor in nf.iter_terms(body)]
        return nf.add(*terms), condition
    if atom.op not in ("group", "log"):
        return nf.make_atom(atom), TRUE
    argument, condition = separate_variables(atom.args[0], context)
    if atom.op == "group":
        return nf.make_group(argument), condition
    if (logarithm := nf.expand_logarithm(argument)) is not nf.make_log(argument):
        is_nonzero = nf.make_implication(nf.make_and(*context.facts), nf.make_nonzero(argument))
        condition = nf.make_and(condition, nf.make_all(context.variables, is_nonzero))
    return logarithm, condition


def _separate_sum(variables: tuple[Variable, ...], monomial: Node) -> Number:
    """Return the sum of `monomial` over `variables`.

    An element of a join of `Variable`s is one element of each, so factors that share none get points of their own.
    A subset that the guard places both inside and around another is that one.
    """
    guards = nf.list_conjuncts(monomial.args[0])
    factors = [
        *map(nf.make_indicator, guards),
        *(nf.make_term({atom: k}) for atom, k in nf.get_powers(monomial).items()),
    ]
    index, separated = find_unused_index(monomial, *variables), []
    for variable in variables:
        if variable.op == "subset":
            for other in monomial.free:
                inclusions = (nf.make_inclusion(*pair) for pair in ((variable, other), (other, variable)))
                if other.op == "subset" and other is not variable and all(part in guards for part in inclusions):
                    factors.append(nf.make_indicator(nf.make_equal_events(variable, other)))
        if variable.op == "subset" or variable.frame & ~VARIABLES or variable.frame.bit_count() < 2:
            separated.append(variable)
            continue
        frames = [*nf.list_generators(variable.frame), *filter(None, (f.free.get(variable) for f in factors))]
        for component in nf.find_components([(frame, set(nf.list_generators(frame))) for frame in frames]):
            point = make_variable(
                "point", index, sum({part for frame in component for part in nf.list_generators(frame)})
            )
            factors = [
                nf.substitute(f, {variable: point}) if f.free.get(variable, 0) & point.frame else f for f in factors
            ]
            separated.append(point)
            index += 1
    return nf.make_sum(separated, nf.multiply(*factors))
