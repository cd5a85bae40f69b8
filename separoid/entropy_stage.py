"""The first stage for a claim that is wholly about entropies and independences, which decides most of them at once."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from math import inf
from typing import NamedTuple

from exact.budget import Budget
from exact.claims.reference.instances import Instance
from exact.claims.terms import Claim
from proofs.search.driver import InstanceFinder, ProofSearchResult, find_proof
from proofs.search.entropy.tactics import ENTROPY_TACTIC, EntropyGoal, holds_for_few_variables
from proofs.search.prover import ProofAttempt
lazy from counterexamples.supports.search import SupportSearch
lazy from counterexamples.supports.tactics import create_support_search, iterate_steps

CHEAP_STEP_COUNT = 2  # of the search of small supports
MAX_FRAMES_FOR_EARLY_COPIES = 4  # on more, trying every copy costs more than all of that search
MIN_UNDECIDABLE_VARIABLES = 4  # the search cannot decide all values of a table on so many variables


class StageResult(NamedTuple):
    """A `proof_search` that succeeded, or a `counterexample` with the result of `prove_min_size`, or neither."""

    proof_search: ProofSearchResult | None = None
    counterexample: Instance | None = None
    min_size: int | None = None


def run_entropy_stage(
    claim: Claim, deadline: float, find_example: InstanceFinder, max_worlds: int | None
) -> StageResult:
    """Alternate between linear programs and small supports with up to `max_worlds`, the cheapest first."""

    def prove(*, max_sources: int) -> StageResult | None:
        found = find_proof(claim, deadline, find_example, prover=partial(_run_tactic, deadline, max_sources))
        return StageResult(found) if found.proof or found.where_defined_proof else None

    if result := prove(max_sources=0):
        return result
    search = create_support_search(claim, deadline, min(max_worlds or inf, claim.worlds or inf))
    if search is None:
        return StageResult()
    steps = iterate_steps(search, is_quick=True)
    result = _refute(search, islice(steps, CHEAP_STEP_COUNT), deadline)
    if search.best is None and len(claim.frames) <= MAX_FRAMES_FOR_EARLY_COPIES:
        result = prove(max_sources=1)
    return result or _refute(search, steps, deadline) or _bound_counterexample(claim, search.best, deadline)


def _run_tactic(deadline: float, max_sources: int, claim: Claim) -> ProofAttempt:
    return ENTROPY_TACTIC.run(EntropyGoal(claim, max_sources), Budget(deadline=deadline)) or ProofAttempt()


def _refute(search: SupportSearch, steps: Iterator[None], deadline: float) -> StageResult | None:
    """Run `steps` of `search` until its counterexample is proved to be smallest, and return that."""
    previous = search.best
    for _ in steps:
        if search.best is not previous and (previous := search.best) and previous.world_count.bit_count() == 1:
            result = _bound_counterexample(search.claim, previous, deadline)
            if result.min_size == previous.world_count:
                return result
    return None


def _bound_counterexample(claim: Claim, instance: Instance | None, deadline: float) -> StageResult:
    return StageResult(None, instance, prove_min_size(claim, instance.world_count, deadline) if instance else None)


def prove_min_size(claim: Claim, size: int, deadline: float) -> int | None:
    """Return a proved lower bound on the size of a counterexample, if it leaves the search below `size` nothing to do.

    An instance in which k `Variable`s have several values has at least 2^k worlds.
    """
    count = size.bit_length() - 1
    if size != 2**count or count > len(claim.frames):
        count = MIN_UNDECIDABLE_VARIABLES
    if 2**count > size or count > len(claim.frames) or any(frame.type != "Variable" for frame in claim.frames):
        return None
    return 2**count if count == 0 or holds_for_few_variables(claim, count - 1, deadline) else None
