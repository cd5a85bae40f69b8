"""The order in which a claim's frames are chosen, and the assumptions that can be tested at each choice."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from exact.claims.terms import FRAME, TRUTH, Claim, ClaimStep, Term, make_bag_sort
from exact.claims.traversal import find_free_names

FINEST_FRAME_NAME = "(finest)"  # stands for the partition into singletons
MAX_INLINED_ASSIGNMENTS = 50  # an assumption that depends on more is not tested during enumeration
_BOTTOM = Term("bottom", FRAME)


@dataclass(frozen=True)
class EnumerationStage:
    """The choice of the frame called `name`.

    `cached_conditions` do not mention the previous stage, so consecutive prefixes share their candidates and they are
    tested once for all. `filters` are the other conditions, tested on one representative of each orbit.
    """

    name: str
    cached_conditions: tuple[Term, ...]
    filters: tuple[Term, ...]


def extract_frame_conditions(claim: Claim) -> list[Term]:
    """Return the conjuncts of the assumptions of `claim` that mention only frames and precede every assertion."""
    names = {parameter.name for parameter in claim.frames}
    variables = [_build_name(parameter.name) for parameter in claim.frames if parameter.type == "Variable"]
    conditions = [_build_independent(variables, _BOTTOM)] if len(variables) > 1 else []
    for index, step in enumerate(claim.steps):
        if step.action == "assert":
            break
        for conjunct in _iter_conjuncts(step.term) if step.action == "assume" else ():
            required_names, depth = find_free_names(conjunct), 0
            for earlier in reversed(claim.steps[:index]):
                if earlier.name in required_names and depth < MAX_INLINED_ASSIGNMENTS:
                    required_names, depth = (required_names - {earlier.name}) | find_free_names(earlier.term), depth + 1
                    conjunct = Term("let", TRUTH, (earlier.term, conjunct), earlier.name)
            if required_names <= names:
                conditions.append(conjunct)
    return conditions


def is_product(claim: Claim) -> bool:
    """Whether all frames of `claim` are independent, so that their element counts determine a configuration."""
    singleton_parts = sorted([parameter.name] for parameter in claim.frames)
    independences = map(_match_independence, extract_frame_conditions(claim))
    return len(singleton_parts) < 2 or any(
        not given and sorted(parts) == singleton_parts for parts, given in independences
    )


def iter_negated_claims(claim: Claim) -> Iterator[Claim]:
    """Yield, for each assertion of `claim`, a claim that assumes its negation."""
    for index, step in enumerate(claim.steps):
        if step.action == "assert":
            earlier_steps = [earlier for earlier in claim.steps[:index] if earlier.action != "assert"]
            yield replace(claim, steps=(*earlier_steps, ClaimStep("assume", _build_not(step.term))))


def plan_stages(claim: Claim, *, with_joins: bool = True) -> list[EnumerationStage]:
    """Return the stages in which the frames of `claim` are chosen.

    With `with_joins`, the conditional independence with the most parts is generated and not just tested: the join of
    each part with the condition gets an early stage of its own.
    """
    conditions = extract_frame_conditions(claim)
    names = [parameter.name for parameter in claim.frames]
    finest = _find_maximal_frames(names, conditions)
    parts, given = max(
        map(_match_independence, conditions), key=lambda independence: len(independence[0]), default=([], [])
    )
    if not (given and with_joins):
        joins = []
        conditions += _build_prefix_independences([_build_join(part) for part in parts[:-1]], _build_join(given))
    else:
        joins = [f"({index})" for index in range(len(parts))]
        conditions = [condition for condition in conditions if _match_independence(condition) != (parts, given)]
        conditions += _build_prefix_independences([_build_name(join) for join in joins], _build_join(given))
        for join, part in zip(joins, parts, strict=True):
            conditions += [
                _build_coarser(_build_join(given), _build_name(join)),
                _build_equal(_build_join(part + given), _build_name(join)),
            ]
            conditions += [_build_coarser(_build_name(name), _build_name(join)) for name in part if len(part) > 1]
        finest = joins + [name for name in finest if not any(name in part for part in (*parts, given))]
    conditions.insert(0, _build_equal(_build_join(finest), _build_name(FINEST_FRAME_NAME)))
    return list(_iter_stages(_order_frames([*given, *joins], names, conditions), conditions))


def _order_frames(first: list[str], names: list[str], conditions: list[Term]) -> list[str]:
    """Return `first`, then the rest of `names` in an order that lets `conditions` prune prefixes early."""
    order, required_names = list(first), [find_free_names(condition) - {FINEST_FRAME_NAME} for condition in conditions]
    while remaining := [name for name in names if name not in order]:
        missing_names = [required.difference(order) for required in required_names]
        order.append(
            max(remaining, key=lambda name: sum(4.0 ** -len(missing) for missing in missing_names if name in missing))
        )
    return order


def _iter_stages(order: list[str], conditions: list[Term]) -> Iterator[EnumerationStage]:
    """Yield a stage for each name in `order`, with those of `conditions` whose last frame it chooses."""
    chosen_names, previous = {FINEST_FRAME_NAME}, ""
    pending = [(condition, find_free_names(condition)) for condition in conditions]
    for name in order:
        chosen_names.add(name)
        ready = [(condition, required_names) for condition, required_names in pending if required_names <= chosen_names]
        pending = [
            (condition, required_names) for condition, required_names in pending if not required_names <= chosen_names
        ]
        cached_conditions = tuple(condition for condition, required_names in ready if previous not in required_names)
        yield EnumerationStage(
            name,
            cached_conditions,
            tuple(condition for condition, required_names in ready if previous in required_names),
        )
        previous = name


def _find_maximal_frames(names: list[str], conditions: list[Term]) -> list[str]:
    """Return `names` without the frames that `conditions` make coarser than a join of the others."""
    kept = list(names)
    for condition in conditions:
        if condition.op == "coarser" and all(sides := [_match_join(side) for side in condition.args]):
            lower, upper = (set(side or ()) for side in sides)
            if upper <= set(kept):
                kept = [name for name in kept if name not in lower - upper]
    return kept


def _iter_conjuncts(term: Term) -> Iterator[Term]:
    if term.op == "all" and term.args[0].op == "bag":
        parts = term.args[0].args
    elif term.op == "and":
        parts = term.args
    elif term.op == "not" and term.args[0].op == "not":
        parts = term.args[0].args
    elif term.op == "not" and term.args[0].op == "or":
        parts = tuple(map(_build_not, term.args[0].args))
    else:
        yield term
        return
    for part in parts:
        yield from _iter_conjuncts(part)


def _match_join(term: Term) -> list[str] | None:
    """Return the names of the frames whose join is `term`, or None if it is not a join of named frames."""
    if term.op == "name":
        return [term.value]
    if term.op == "join_all":
        return _match_join(term.args[0]) if term.args[0].op == "bag" else None
    if term.op not in ("join", "bottom", "bag"):
        return None
    sides = [_match_join(side) for side in term.args]
    return None if None in sides else list(dict.fromkeys(name for side in sides for name in side or ()))


def _match_independence(term: Term) -> tuple[list[list[str]], list[str]]:
    """Return the parts and the condition of `term`, if it is an independence of joins of frames; else empty lists."""
    if term.op == "independent" and term.args[0].op == "bag" and len(term.args[0].args) > 1:
        joins = [_match_join(frame) for frame in (*term.args[0].args, term.args[1])]
        if None not in joins:
            *parts, given = (join or [] for join in joins)
            return parts, given
    return [], []


def _build_prefix_independences(frames: list[Term], given: Term) -> list[Term]:
    """Return the independence given `given` of each prefix of `frames` that has two or more frames."""
    return [_build_independent(frames[:count], given) for count in range(2, len(frames) + 1)]


def _build_name(name: str) -> Term:
    return Term("name", FRAME, value=name)


def _build_join(names: Iterable[str]) -> Term:
    frames = tuple(map(_build_name, names))
    return frames[0] if len(frames) == 1 else Term("join_all", FRAME, (Term("bag", make_bag_sort(FRAME), frames),))


def _build_not(term: Term) -> Term:
    return Term("not", TRUTH, (term,))


def _build_coarser(a: Term, b: Term) -> Term:
    return Term("coarser", TRUTH, (a, b))


def _build_equal(a: Term, b: Term) -> Term:
    return Term("equal", TRUTH, (a, b))


def _build_independent(frames: Sequence[Term], given: Term) -> Term:
    return Term("independent", TRUTH, (Term("bag", make_bag_sort(FRAME), tuple(frames)), given))
