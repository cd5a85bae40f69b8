"""The check of the laws of each semiring that a claim's file declares."""

from collections.abc import Iterator
from functools import lru_cache

from counterexamples.results import SearchOptions
from counterexamples.search.driver import falsify
from exact.claims.reference.evaluator import Evaluator
from exact.claims.terms import Claim, DeclaredSemiring
from exact.claims.traversal import find_free_names
from exact.numbers import exact_text

TIMEOUT_SECONDS = 2  # for the laws of one semiring


def iter_law_warnings(claim: Claim) -> Iterator[str]:
    """Yield a warning for each declared semiring among the types of `claim` that breaks a law."""
    for semiring in dict.fromkeys(parameter.declared_semiring for parameter in claim.parameters):
        if semiring and semiring.claims and (violation := _find_violation(semiring)):
            remedy = "correct its operations, or narrow its values with valid=..."
            yield f"{semiring.name} is not a commutative semiring: {violation}; {remedy}"


@lru_cache(maxsize=64)
def _find_violation(semiring: DeclaredSemiring) -> str | None:
    """Return a law of `semiring` with values for which it is false or undefined, or None if the search finds none."""
    laws = semiring.claims["laws"]
    result = falsify(laws, SearchOptions(timeout=TIMEOUT_SECONDS, worker_count=1))
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    if not (instance := result.counterexample or result.undefined_example):
        return None
    evaluator = Evaluator(laws)
    outcome = evaluator.run_claim(instance)
    law = laws.steps[outcome.step].term
    values = [
        f"{step.name} = {exact_text(evaluator.evaluate_term(step.term, instance))}"
        for step in laws.steps
        if step.name in find_free_names(law)
    ]
    text = f"{law.text} is {'false' if outcome.status == 'fails' else 'undefined'}"
    text += f" for {', '.join(values)}" if values else ""
    if law.op == "equal" and outcome.status == "fails":
        left, right = (exact_text(evaluator.evaluate_term(side, instance)) for side in law.args)
        text += f", where the sides are {left} and {right}"
    return text
