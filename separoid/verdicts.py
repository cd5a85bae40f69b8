"""Derives the verdict that a search result or a proof justifies."""

from dataclasses import replace
from math import inf, prod

from counterexamples.results import SearchResult
from exact.claims.definedness import has_partial_assertion
from exact.claims.reference.evaluator import replay_instance
from exact.claims.reference.instances import Instance, count_distinguished_worlds
from exact.claims.terms import Claim
from exact.errors import InternalError
from exact.logarithms import INEXACT_PREFIX
from separoid.results import NO_COVERAGE, CoverageStatistics, Result
from separoid.trivial_frames import has_nontrivial_instance, is_proved_on_one_world
from separoid.witnesses.witness import Witness
lazy from proofs.methods.proof import Proof

_VERDICTS_BY_STRENGTH = ["unknown", "vacuous", "tested", "bounded"]
_STOP_CAUSES = {"interrupted": "interrupted", "limit": "a limit was reached"}


def get_min_bounded_size(claim: Claim) -> int:
    """Return the least size at which `claim` can be `bounded`: 3 worlds, and two values for each variable."""
    return max(3, prod(parameter.size or 2 for parameter in claim.parameters if parameter.type == "Variable"))


def derive_proof_verdict(claim: Claim, proof: Proof, statistics: CoverageStatistics = NO_COVERAGE) -> Result:
    """Return the result that `proof` gives `claim`, with the `statistics` of its cross-check."""
    return replace(Result.make_proved(claim, proof, statistics), where_defined=_is_where_defined(claim))


def derive_partial_verdict(claim: Claim, witness: Witness, defined_result: Result | None) -> Result:
    """Replay `witness` and return `partial`. `defined_result` tells how far `claim` holds where it is defined."""
    if replay_instance(witness.claim, witness.instance).status != "undefined":
        raise InternalError(f"no assertion of {claim.name} is undefined on the instance {witness.to_json()}")
    world_count = count_distinguished_worlds(witness.claim, witness.instance)
    return Result.make_partial(claim, witness, world_count, defined_result)


def derive_refuted_verdict(
    claim: Claim, instance: Instance, statistics: CoverageStatistics, *, is_smallest: bool
) -> Result:
    """Replay `instance` and return `refuted`."""
    worlds = instance.world_count
    if replay_instance(claim, instance).status != "fails" or count_distinguished_worlds(claim, instance) != worlds:
        raise InternalError(f"the search gave a counterexample to {claim.name} that does not replay: {instance}")
    return Result.make_refuted(claim, Witness(claim, instance), worlds, statistics, smallest=is_smallest)


def derive_verdict(claim: Claim, search: SearchResult, deadline: float = inf) -> Result:
    """Return the verdict that `search` justifies for `claim`, after replaying its witness.

    `deadline` limits the proof that the assumptions allow only trivial frames.
    """
    statistics = CoverageStatistics(
        semirings=search.semiring_coverage,
        decided=search.decided_size,
        tried=search.max_met_size or search.tried_size,
        met=search.met_count,
        undefined=search.undefined_count,
        one_sided=Witness(claim, search.one_sided) if search.one_sided and claim.where_defined else None,
    )
    is_interrupted = search.stop_reason == "interrupted"
    if instance := search.counterexample:
        # No search decides a size in every semiring, but the kernel can for one world.
        is_smallest = search.is_smallest or bool(
            claim.semiring_type and instance.world_count == 2 and is_proved_on_one_world(claim, deadline)
        )
        result = derive_refuted_verdict(claim, instance, statistics, is_smallest=is_smallest)
    elif search.limit_message and INEXACT_PREFIX in search.limit_message:
        result = Result.make_unknown(claim, search.limit_message, statistics)
    elif (size := search.irrational_size) is not None:
        reason = f"the only counterexample found is irrational, with {size} worlds"
        result = Result.make_unknown(claim, reason, statistics)
    elif search.undefined_example:
        defined_result = _derive_coverage_verdict(claim, search, statistics, deadline)
        defined_result = replace(defined_result, where_defined=True, interrupted=is_interrupted)
        return derive_partial_verdict(claim, Witness(claim, search.undefined_example), defined_result)
    elif (size := search.irrational_undefined_size) is not None:
        reason = f"an assertion is undefined, but the only such instance found is irrational, with {size} worlds"
        result = Result.make_unknown(claim, reason, statistics)
    else:
        result = _derive_coverage_verdict(claim, search, statistics, deadline)
    return replace(result, where_defined=_is_where_defined(claim), interrupted=is_interrupted)


def _is_where_defined(claim: Claim) -> bool:
    return claim.where_defined and has_partial_assertion(claim)


def _derive_coverage_verdict(
    claim: Claim, search: SearchResult, statistics: CoverageStatistics, deadline: float
) -> Result:
    """Return the verdict that says how far `search` found no assertion of `claim` to be false."""
    min_size = get_min_bounded_size(claim)
    if search.is_met_within_decided and search.is_exhausted and search.decided_size >= search.tried_size:
        statistics = statistics._replace(decided=max(search.decided_size, min_size))
        return Result.make_bounded(claim, statistics, exhaustive=True)
    is_large_enough = search.is_met_within_decided and search.decided_size >= min_size
    if is_large_enough and has_nontrivial_instance(claim, search, deadline):
        return Result.make_bounded(claim, statistics)
    if search.tried_size and search.met_count:
        reason = "the decided sizes hold no instance in which every frame has several elements"
        return Result.make_tested(claim, statistics, reason if is_large_enough else None)
    if search.tried_size:
        return Result.make_vacuous(claim, statistics)
    cause = _STOP_CAUSES.get(search.stop_reason, "the budget ended")
    detail = f": {search.limit_message}" if search.limit_message else ""
    return Result.make_unknown(claim, f"{cause} before any size was covered{detail}", statistics)


def combine_case_results(schema: Claim, cases: list[Result], scope: str) -> Result:
    """Return the weakest verdict among `cases`, the unrefuted results for the sizes of `schema` in `scope`.

    A partial case counts with its result where it is defined, and a vacuous case only if all are vacuous.
    """
    cases = [result if result.defined_result is None else result.defined_result for result in cases]
    informative = [result for result in cases if result.verdict != "vacuous"] or cases
    verdict = min((result.verdict for result in informative), key=_VERDICTS_BY_STRENGTH.index)
    decided = min(result.decided or 0 for result in cases)
    if verdict == "bounded" and any(decided < get_min_bounded_size(result.claim) for result in informative):
        verdict = "tested"
    coverages = [{each.order: each for each in result.statistics.semirings} for result in cases]
    orders = [order for order in coverages[0] if all(order in coverage for coverage in coverages)]
    statistics = CoverageStatistics(
        semirings=tuple(min(coverage[order] for coverage in coverages) for order in orders),
        decided=decided,
        tried=min(result.tried or 0 for result in cases),
        met=sum(result.met for result in cases),
        undefined=sum(result.undefined for result in cases),
    )
    reason = next((result.reason for result in cases if result.reason and result.verdict == verdict), None)
    match verdict:
        case "bounded":
            combined = Result.make_bounded(schema, statistics)
        case "tested":
            combined = Result.make_tested(schema, statistics, reason)
        case "vacuous":
            combined = Result.make_vacuous(schema, statistics)
        case _:
            combined = Result.make_unknown(schema, reason, statistics)
    where_defined = any(result.where_defined for result in cases)
    interrupted = any(result.interrupted for result in cases)
    return replace(combined, scope=scope, where_defined=where_defined, interrupted=interrupted)
