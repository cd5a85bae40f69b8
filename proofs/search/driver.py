"""Searches for a whole proof: a method, a certificate for each obligation, and instances of their assumptions."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from exact.budget import Budget
from exact.claims.reference.evaluator import replay_instance
from exact.claims.reference.instances import Instance
from exact.claims.reference.tables import Table
from exact.claims.terms import FRAME, SEMIRING, VALUATIONS, Claim
from exact.finite_semirings import BOOLEAN_SEMIRING
from proofs.methods.index_partitions import MethodNotApplicableError
from proofs.methods.proof import Proof, derive_obligations, list_methods, verify_proof
from proofs.search.combination import DEFAULT_SUM_OPTIONS, SumOptions, complete_attempt
from proofs.search.entropy.tactics import ENTROPY_TACTIC, Coverage, EntropyGoal, measure_coverage
from proofs.search.prover import WORK_PER_GOAL, ProofAttempt, prove

# Searches for an instance that meets the assumptions, where the simplest one does not.
InstanceFinder = Callable[[Claim], Instance | None]
Prover = Callable[[Claim], ProofAttempt]


class ProofSearchResult(NamedTuple):
    """A verified `proof`, or else what the failed search found out."""

    proof: Proof | None
    seeds: tuple[Instance, ...] = ()  # frames from a failed chase, among which a counterexample may lie
    failed_obligation: str = ""  # the title of the obligation that could not be proved
    where_defined_proof: Proof | None = None  # if `proof` is None: a proof of the claim with `where_defined=True`
    obstacle: str = ""  # what stopped the proof, if that is known


def find_proof(
    claim: Claim,
    deadline: float,
    find_example: InstanceFinder,
    sum_options: SumOptions = DEFAULT_SUM_OPTIONS,
    *,
    prover: Prover | None = None,
) -> ProofSearchResult:
    """Try each method on `claim` until `deadline`, and return the first proof or else the last failure.

    A proof of the claim where it is defined also ends the search. `find_example` supplies instances of assumptions.
    `prover` replaces the whole portfolio.
    """
    result = ProofSearchResult(None)
    for method in list_methods(claim):
        with suppress(MethodNotApplicableError):
            result = find_proof_by_method(claim, method, deadline, find_example, sum_options=sum_options, prover=prover)
        if result.proof or result.where_defined_proof:
            break
    return result


def find_proof_by_method(
    claim: Claim,
    method: str,
    deadline: float,
    find_example: InstanceFinder,
    work_per_goal: int = WORK_PER_GOAL,
    sum_options: SumOptions = DEFAULT_SUM_OPTIONS,
    prover: Prover | None = None,
) -> ProofSearchResult:
    """Search for a certificate for each obligation of `claim` under `method`, and verify the proof.

    Raise `MethodNotApplicableError` if the method does not apply.
    """
    required, results = [], []
    has_all_certificates = True  # false once a definedness goal has failed; later ones are then not tried
    for obligation in derive_obligations(claim, method):
        tries_definedness = has_all_certificates or obligation.requires_definedness
        target = obligation.claim if tries_definedness else replace(obligation.claim, where_defined=True)
        result = prover(target) if prover else _run_portfolio(target, deadline, work_per_goal, sum_options)
        if (result.certificate if obligation.requires_definedness else result.where_defined_certificate) is None:
            seeds = (Instance(*result.model),) if result.model else ()
            return ProofSearchResult(None, seeds, obligation.title, obstacle=result.obstacle)
        has_all_certificates = has_all_certificates and result.certificate is not None
        required.append(obligation)
        results.append(result)
    certificates = []
    for obligation, result in zip(required, results, strict=True):
        instance = None
        if obligation.witnessed and not (
            instance := _try_one_world_instance(obligation.witnessed_claim) or find_example(obligation.witnessed_claim)
        ):
            return ProofSearchResult(None)
        uses_definedness = has_all_certificates or obligation.requires_definedness
        certificates.append((result.certificate if uses_definedness else result.where_defined_certificate, instance))
    if not any(obligation.witnessed for obligation in required):
        return ProofSearchResult(None)
    if has_all_certificates:
        return ProofSearchResult(verify_proof(claim, method, certificates))
    restricted_proof = verify_proof(replace(claim, where_defined=True), method, certificates)
    obstacle = next((result.obstacle for result in results if result.obstacle), "")
    return ProofSearchResult(None, where_defined_proof=restricted_proof, obstacle=obstacle)


def _run_portfolio(claim: Claim, deadline: float, work_per_goal: int, sum_options: SumOptions) -> ProofAttempt:
    """Try each calculus on the ordinary claim `claim`, and then their combinations.

    That of entropies comes first if it can state all of the claim.
    """
    coverage = measure_coverage(claim)
    prove_by_entropy = partial(ENTROPY_TACTIC.run, EntropyGoal(claim), Budget(deadline=deadline))
    attempt = (coverage is Coverage.ALL and prove_by_entropy()) or prove(claim, deadline, work_per_goal=work_per_goal)
    if coverage is Coverage.ASSERTIONS and attempt.certificate is None:
        attempt = prove_by_entropy() or attempt
    if attempt.certificate is not None or claim.semiring_type:
        return attempt
    prove_part = partial(_run_portfolio, deadline=deadline, work_per_goal=work_per_goal, sum_options=sum_options)
    return complete_attempt(claim, attempt, deadline, sum_options, prove_part)


def _try_one_world_instance(claim: Claim) -> Instance | None:
    """Return the instance of `claim` with one world and every value 1, if it meets the assumptions."""
    values: dict[str, Any] = {}
    for parameter in claim.parameters:
        sort = parameter.kind.sort
        values[parameter.name] = Table(sort, (1,), {1: 1}) if sort in VALUATIONS else (1,) if sort == FRAME else 1
        if sort == SEMIRING:
            values[parameter.name] = BOOLEAN_SEMIRING
    instance = Instance(1, values)
    return instance if replay_instance(claim, instance).status == "holds" else None
