"""Suggests changes to a claim whose verdict is `partial`."""

from exact.claims.reference.evaluator import Evaluator, FrameMismatchError, UndefinedTermError
from exact.claims.terms import Term
from separoid.witnesses.witness import Witness

# The operands of these may be skipped, or may use names that the claim's own lines cannot.
_OPAQUE_OPERATORS = ("if", "or", "let", "for", "all", "any", "defined")


def suggest_remedies(example: Witness) -> tuple[str, str]:
    """Return an assumption that excludes `example`, on which an assertion is undefined, and the option that does."""
    evaluator = Evaluator(example.claim)
    assertion = example.claim.steps[evaluator.run_claim(example.instance).step].term

    def is_undefined(term: Term) -> bool:
        try:
            evaluator.evaluate_term(term, example.instance)
        except UndefinedTermError:
            return True
        except FrameMismatchError:
            return False
        return False

    # In a case of a schema, the text of a subterm may use an index that the case has substituted.
    term, text = assertion, assertion.text
    while not example.case and term.op not in _OPAQUE_OPERATORS:
        if not (operand := next(filter(is_undefined, term.args), None)):
            break
        term, text = operand, operand.text or text
    return (
        f"add assume(defined({text})) above the assertion, or a condition that implies it",
        "write @claim(where_defined=True), to judge each assertion only where it is defined",
    )
