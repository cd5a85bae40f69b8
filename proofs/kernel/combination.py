"""The formats of certificates that use sums or entropies, or divide a claim among several calculi."""

from dataclasses import replace

from exact.claims.terms import TRUTH, Claim, ClaimStep, Term

SUMS_FORMAT = "sums 1"
ENTROPY_FORMAT = "entropy 1"
# {"format": ..., "parts": [a certificate for each claim of `split_assertions`]}
ASSERTIONS_FORMAT = "assertions 1"
# {"format": ..., "parts": [a certificate of the claim where it is defined, one of sums that it is defined]}
DEFINEDNESS_FORMAT = "definedness 1"


def make_lemma_step(asserted: Term) -> ClaimStep:
    """Return an assumption that holds wherever the assertion `asserted` is true or undefined.

    `asserted` itself would not do: an equation with both sides undefined is true only as an assertion.
    """
    is_undefined = Term("not", TRUTH, (Term("defined", TRUTH, (asserted,)),))
    return ClaimStep("assume", Term("or", TRUTH, (is_undefined, asserted), text=asserted.text))


def split_assertions(claim: Claim) -> list[Claim]:
    """Return a claim for each assertion of `claim`, in which the earlier ones are lemmas. Together they imply it."""
    parts, earlier = [], list[ClaimStep]()
    for index, step in enumerate(claim.steps):
        if step.action == "assert":
            is_last = all(later.action != "assert" for later in claim.steps[index + 1 :])
            parts.append(replace(claim, steps=(*earlier, step, *(claim.steps[index + 1 :] if is_last else ()))))
        earlier.append(make_lemma_step(step.term) if step.action == "assert" else step)
    return parts
