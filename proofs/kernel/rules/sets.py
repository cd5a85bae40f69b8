"""Rules for sums over subsets, which represent set potentials and their contours, beliefs and totals."""

from proofs.kernel.arithmetic import equal, make_tag, multiply, nonzero
from proofs.kernel.branch import Branch
from proofs.kernel.formulas import agree, equate_events, for_all, implies, member
from proofs.kernel.terms import HERE, Formula, Number, Subset, World, make_placeholder, require, substitute_name


def make_termwise_premise(a: Number, b: Number, pairing: tuple[int, ...]) -> Formula:
    """Return the premise of `termwise`: the bodies of `a` and `b` are equal with names matched by `pairing`."""
    require(a.op == b.op == "over", "two sums over subsets are needed")
    (names, left), (others, right) = a.args, b.args
    require(len(names) == len(others) and sorted(pairing) == list(range(len(names))), "the names are not paired off")
    partners = [others[i] for i in pairing]
    common = tuple(map(make_placeholder, names))
    for name, partner, new in zip(names, partners, common, strict=True):
        require(name.args[1] == partner.args[1], "paired names range over different frames")
        left, right = substitute_name(left, name, new), substitute_name(right, partner, new)
    return for_all(common, equal(left, right))


def equate_sums_termwise(branch: Branch, a: Number, b: Number, pairing: tuple[int, ...]) -> Formula:
    """Conclude that the sums over subsets `a` and `b` are equal, if their terms are equal under `pairing`."""
    branch.require_premise(make_termwise_premise(a, b, pairing), "the terms of the two sums are equal")
    return equal(a, b)


def make_retag_premise(weight: Number, a: Formula, b: Formula) -> Formula:
    """Return the premise of `retag`: the events `a` and `b` are equal unless `weight` is 0."""
    require(HERE not in weight.free, "a mass cannot depend on the world")
    return implies(nonzero(weight), equate_events(a, b))


def retag_mass(branch: Branch, weight: Number, a: Formula, b: Formula) -> Formula:
    """Conclude `weight` · tag(`a`) = `weight` · tag(`b`), if the events are equal or `weight` is 0."""
    branch.require_premise(make_retag_premise(weight, a, b), "the two events are equal")
    return equal(multiply(weight, make_tag(a)), multiply(weight, make_tag(b)))


def introduce_singleton(branch: Branch, point: World, name: Subset) -> Formula:
    """Define the new constant `name` as the subset of its frame that contains only the element of `point`."""
    require(point is not HERE, "a constant world is needed")
    branch.declare_name(point)
    branch.introduce_constant(name)
    return equate_events(member(name, HERE), agree(name.args[1], HERE, point))
