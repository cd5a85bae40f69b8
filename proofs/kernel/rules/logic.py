"""Rules for quantifiers and definitions, and the step of the chase."""

from functools import lru_cache

from proofs.kernel.arithmetic import at_most, nonzero
from proofs.kernel.branch import Branch
from proofs.kernel.formulas import (
    agree,
    conjoin,
    for_all,
    for_all_pairs,
    for_all_worlds,
    for_some,
    get_atomic_formula,
    implies,
    make_disjunction,
    negate,
    saturate,
)
from proofs.kernel.terms import Formula, Name, World, evaluate_at, make_placeholder, require, substitute_name


def recall_fact(branch: Branch, fact: Formula) -> Formula:
    """Conclude the evident `fact` again, so that the branch simplifies it by newer facts."""
    branch.require_premise(fact, "the recalled fact holds")
    return fact


def _open_quantifier(branch: Branch, op: str, fact: Formula, name: Name) -> Formula:
    """Return the body of the evident `fact`, which starts with the quantifier `op`, at `name`."""
    require(fact.op == op, "the fact does not start with the right quantifier")
    branch.require_premise(fact, "the quantified fact holds")
    bound, body = fact.args
    require((bound.op, bound.args[1:]) == (name.op, name.args[1:]), "the name is not of the quantifier's type")
    return substitute_name(body, bound, name)


def instantiate_universal(branch: Branch, fact: Formula, name: Name) -> Formula:
    """Conclude the body of the universal `fact` at `name`."""
    return _open_quantifier(branch, "all", fact, name)


def eliminate_existential(branch: Branch, fact: Formula, name: Name) -> Formula:
    """Conclude the body of the existential `fact` at the new constant `name`."""
    body = _open_quantifier(branch, "some", fact, name)
    branch.introduce_constant(name)
    return body


@lru_cache(maxsize=1 << 12)
def expand_definition(atomic: Formula) -> Formula | None:
    """Return the definition of the formula `atomic` in more primitive operators, or None if it has none."""
    match atomic.op, atomic.args:
        case "coarser", (a, b):
            return for_all_pairs(lambda u, v: implies(agree(b, u, v), agree(a, u, v)))
        case "independent", (frames, given):
            sources, mixed = tuple(make_placeholder() for _ in frames), make_placeholder()
            exists = for_some((mixed,), _make_mixture_formula(atomic, sources, mixed))
            return for_all(sources, implies(conjoin(*(agree(given, sources[0], u) for u in sources)), exists))
        case "equal", (a, b):
            return for_all_worlds(conjoin(at_most(a, b), at_most(b, a)))
        case "nonzero", (number,) if not number.signed:
            # With no negative term, nothing cancels.
            match number.op, number.args:
                case "sum" | "max", (*_, given, body, point):
                    return evaluate_at(saturate(nonzero(body), given), point)
                case "over", (names, body):
                    return for_some(names, nonzero(body))
                case "add", (terms,):
                    return make_disjunction(tuple(map(nonzero, terms)))
    return None


def unfold_definition(branch: Branch, fact: Formula) -> Formula:
    """Conclude the definition of `fact`, an atomic formula or its negation."""
    branch.require_premise(fact, "the unfolded fact holds")
    is_negated = fact.op == "not"
    definition = expand_definition(get_atomic_formula(fact))
    require(definition, "the fact has no definition")
    assert definition is not None
    return negate(definition) if is_negated else definition


def _make_mixture_formula(fact: Formula, sources: tuple[World, ...], mixed: World) -> Formula:
    """Return the formula that `mixed` agrees with each of `sources` on its side of the independence `fact`."""
    frames, given = fact.args
    return conjoin(*(agree(frame | given, source, mixed) for frame, source in zip(frames, sources, strict=True)))


def mix_worlds(branch: Branch, fact: Formula, sources: tuple[World, ...], mixed: World) -> Formula:
    """If A1, ..., Ak are independent given L (`fact`) and w1, ..., wk agree on L (`sources`), conclude that the new
    world
    `mixed` agrees with each wi on Ai ∨ L.
    """
    require(
        fact.op == "independent" and len(fact.args[0]) == len(sources),
        "an independence needs one source world for each frame",
    )
    branch.require_premise(fact, "the frames are independent")
    for source in sources:
        branch.require_premise(agree(fact.args[1], sources[0], source), "the worlds agree on the condition")
        branch.declare_name(source)
    branch.introduce_constant(mixed)
    return _make_mixture_formula(fact, sources, mixed)
