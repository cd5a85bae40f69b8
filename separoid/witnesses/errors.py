"""Errors that show an instance of a claim."""

from exact.claims.reference.evaluator import FrameMismatchError
from exact.claims.terms import Claim
from exact.errors import ClaimError, InternalError
from separoid.witnesses.witness import Witness
lazy from separoid.witnesses.text import format_instance


def build_claim_error(claim: Claim, mismatch: FrameMismatchError) -> ClaimError:
    """Return the error for `mismatch`, an event of `claim` that does not fit its frame, with the instance if known."""
    term, instance, location = mismatch.term, mismatch.instance, claim.location
    if term and term.location and location and term.location.file == location.file:
        location = term.location
    names = {parameter.name for parameter in claim.parameters}
    lines = format_instance(claim, instance) if instance and set(instance.values) == names else []
    cause = f"in {claim.name}, {term.text if term else 'a term'}: {mismatch}"
    return ClaimError("\n  ".join([f"{cause}. It happens for:" if lines else cause, *lines]), location)


def build_disagreement_error(example: Witness, truth_value: str) -> InternalError:
    """Return the error for a proved claim that the reference evaluator finds to be `truth_value` on `example`."""
    cause = (
        f"the kernel accepted a proof of {example.claim.name}, but the reference evaluator finds an assertion "
        f"{truth_value}{f' for {example.case}' if example.case else ''} on this instance:"
    )
    remedy = "No verdict is given. Report this with the claim file; --no-proof checks the claim without the kernel."
    return InternalError("\n  ".join([cause, *format_instance(example.claim, example.instance), remedy]))
