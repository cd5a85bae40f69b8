"""Detects the frames that a claim's assumptions force to have one element. Each such result is proved by the kernel."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from counterexamples.results import SearchResult
from exact.budget import BudgetExceeded
from exact.claims import schemas
from exact.claims.frontend.sorts import BOTTOM, make_balanced_chain, make_constant, make_elements, make_term
from exact.claims.reference.evaluator import FrameMismatchError, replay_instance
from exact.claims.reference.instances import Instance, get_nontrivial_frames
from exact.claims.terms import FRAME, TRUTH, Claim, ClaimStep, Term
from exact.claims.traversal import map_operands
lazy from counterexamples.small_instances import run_small_instances
lazy from proofs.search.driver import find_proof
lazy from proofs.search.prover import prove

CASE_SIZE = 3  # of the case of a schema that is examined


def iter_warnings(claim: Claim, deadline: float) -> Iterator[str]:
    """Yield a warning for each frame of `claim` that its assumptions are proved, by `deadline`, to make the bottom."""
    if not any(step.action == "assume" and not step.is_implicit for step in claim.steps):
        return
    prefix = ""
    if claim.is_schema:
        if not (cases := list(schemas.iter_instantiations(claim, CASE_SIZE))):
            return
        prefix, claim = f"for {cases[-1][0]}, ", cases[-1][1]
    remaining, example = _get_free_frames(claim), None
    for example in _iter_examples(_replace_assertions(claim, make_constant(True)), deadline):
        remaining &= ~get_nontrivial_frames(claim, example)
        if not remaining:
            return
    conclusions = [_rewrite_lengths(step.term) for step in claim.steps if step.action == "assert"]
    for name in _get_names(claim, remaining):
        if (is_trivial := _build_is_trivial(name)) not in conclusions and _is_proved(
            claim, is_trivial, example, deadline
        ):
            cause = f"{prefix}the assumptions force {name} to be the bottom"
            yield f"{cause}, the frame with one element; is that intended?"


def has_nontrivial_instance(claim: Claim, search_result: SearchResult, deadline: float) -> bool:
    """Whether the decided sizes hold an instance with as many non-trivial frames as `claim` allows."""
    free, nontrivial = _get_free_frames(claim), search_result.nontrivial_frames
    for example in _iter_examples(claim, deadline) if nontrivial != free else ():
        if example.world_count <= search_result.decided_size:
            nontrivial = max(nontrivial, get_nontrivial_frames(claim, example), key=int.bit_count)
    if nontrivial == free:
        return True
    others_are_trivial = make_balanced_chain(
        "and", [_build_is_trivial(name) for name in _get_names(claim, free & ~nontrivial)]
    )
    is_maximal = make_balanced_chain("or", [*map(_build_is_trivial, _get_names(claim, nontrivial)), others_are_trivial])
    return _is_proved(claim, is_maximal, search_result.example, deadline)


def is_proved_on_one_world(claim: Claim, deadline: float) -> bool:
    """Whether the kernel proves that no assertion of `claim` is false where every frame is the bottom."""
    assumptions = (ClaimStep("assume", _build_is_trivial(parameter.name)) for parameter in claim.frames)
    return prove(replace(claim, steps=(*assumptions, *claim.steps)), deadline).where_defined_certificate is not None


def _get_free_frames(claim: Claim) -> int:
    """Return the bitmask of the frames of `claim` whose type allows more than one element."""
    return sum(1 << index for index, parameter in enumerate(claim.frames) if parameter.size != 1)


def _get_names(claim: Claim, bitmask: int) -> list[str]:
    return [parameter.name for index, parameter in enumerate(claim.frames) if bitmask >> index & 1]


def _iter_examples(claim: Claim, deadline: float) -> Iterator[Instance]:
    with suppress(FrameMismatchError):
        yield from (
            instance for instance, outcome in run_small_instances(claim, deadline=deadline) if outcome.status == "holds"
        )


def _build_is_trivial(name: str) -> Term:
    return make_term("equal", TRUTH, make_term("name", FRAME, value=name), BOTTOM)


def _replace_assertions(claim: Claim, assertion: Term) -> Claim:
    """Return the claim that `assertion` follows from the assumptions above the last assertion of `claim`."""
    end = max(index for index, step in enumerate(claim.steps) if step.action == "assert")
    steps = [replace(step, term=_rewrite_lengths(step.term)) for step in claim.steps[:end] if step.action != "assert"]
    return replace(claim, steps=(*steps, ClaimStep("assert", assertion)), where_defined=False)


def _rewrite_lengths(term: Term) -> Term:
    """Return the condition `term` with `A == bottom` for `len(A) == 1`, `len(A) <= 1` and `len(A) < 2`."""
    if term.op in ("and", "or", "not"):
        return map_operands(term, _rewrite_lengths)
    if term.op in ("equal", "at_most", "less") and term.args[1] == make_constant(2 if term.op == "less" else 1):
        match term.args[0]:
            case Term("count", _, (Term("elements", _, (_, frame)) as counted,)) if counted == make_elements(frame):
                return make_term("equal", TRUTH, frame, BOTTOM)
    return term


def _is_proved(claim: Claim, assertion: Term, example: Instance | None, deadline: float) -> bool:
    """Whether `assertion` is proved from the assumptions of `claim`, which `example` may meet."""
    lemma = _replace_assertions(claim, assertion)
    with suppress(FrameMismatchError, BudgetExceeded):
        witness = example if example and replay_instance(lemma, example, deadline).status == "holds" else None
        return find_proof(lemma, deadline, lambda _: witness).proof is not None
    return False
