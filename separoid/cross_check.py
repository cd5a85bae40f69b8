"""The check of each proved claim on small instances, which is independent of the kernel."""

from collections import Counter

from counterexamples.small_instances import WORK_UNITS, run_small_instances
from exact.claims import schemas
from exact.claims.reference.evaluator import FrameMismatchError
from exact.claims.reference.instances import compute_complexity_key
from exact.claims.terms import Claim
from proofs.methods.proof import Proof
from proofs.search.combination import Screening
from separoid.results import CoverageStatistics, Result
from separoid.verdicts import derive_proof_verdict
from separoid.witnesses.errors import build_claim_error, build_disagreement_error
from separoid.witnesses.witness import Witness

MAX_CASE_SIZE = 3  # of the cases of a schema that are run


def cross_check_proof(claim: Claim, proof: Proof, deadline: float) -> tuple[Result, Witness | None]:
    """Return the result that `proof` gives `claim`, and the simplest instance found where an assertion is undefined.

    Raises `InternalError` if the reference evaluator contradicts `proof` on a small instance.
    """
    cases = list(schemas.iter_instantiations(claim, MAX_CASE_SIZE)) if claim.is_schema else [(None, claim)]
    seeds = [] if claim.is_schema else [part.instance for part in proof.parts if part.instance]
    counts = Counter[str]()
    undefined, one_sided = list[Witness](), list[Witness]()
    for case, ordinary in cases:
        work_units = WORK_UNITS // min(len(cases), MAX_CASE_SIZE)
        try:
            for instance, outcome in run_small_instances(
                ordinary, seeds=seeds, work_units=work_units, deadline=deadline
            ):
                counts[outcome.status] += 1
                example = Witness(ordinary, instance, case)
                if outcome.status == "fails" or (outcome.status == "undefined" and not claim.where_defined):
                    raise build_disagreement_error(example, "false" if outcome.status == "fails" else "undefined")
                undefined += [example] * (outcome.status == "undefined")
                one_sided += [example] * outcome.one_sided
        except FrameMismatchError as mismatch:
            raise build_claim_error(ordinary, mismatch) from None
    statistics = CoverageStatistics(
        met=counts["holds"], undefined=counts["undefined"], one_sided=_get_simplest(one_sided)
    )
    return derive_proof_verdict(claim, proof, statistics), _get_simplest(undefined)


def screen_claim(claim: Claim, deadline: float) -> Screening:
    """Return whether a small instance makes an assertion of the ordinary `claim` false, or else undefined.

    An event that does not fit also rules out a proof. The counterexample search reports it.
    """
    has_undefined = False
    try:
        for _, outcome in run_small_instances(claim, deadline=deadline):
            if outcome.status == "fails":
                return "fails"
            has_undefined |= outcome.status == "undefined"
    except FrameMismatchError:
        return "fails"
    return "undefined" if has_undefined else None


def _get_simplest(witnesses: list[Witness]) -> Witness | None:
    return min(witnesses, key=lambda witness: compute_complexity_key(witness.claim, witness.instance), default=None)
