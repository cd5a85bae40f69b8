"""Claims about every commutative semiring: their scalars, their signature, and the parameter that is the semiring.

An element of the semiring, such as `total(v)` or `v[x]`, is a valuation on the bottom frame.
"""

from dataclasses import replace

from exact.claims.frontend.sorts import BOTTOM, make_term
from exact.claims.reference.semiring_operations import SEMIRING_OPERATIONS
from exact.claims.terms import EVENT, FRAME, GENERIC, INDEX, SEMIRING_PARAMETER, Claim, Parameter, Term
from exact.claims.traversal import iter_subterms, make_fold
from exact.errors import ClaimError

# For each built-in algebra, the type of the parameter that ranges over its semirings.
SEMIRING_TYPES = {"Semiring": "commutative semiring", "IdempotentSemiring": "idempotent semiring"}
# The operators that only pass values on, or compare them.
STRUCTURAL_OPERATORS = frozenset(
    ["name", "let", "call", "if", "tuple", "part", "at", "bag", "concat", "for", "count", "defined", "equal", "domain"]
)
SIGNATURE_REMEDY = (
    "a semiring has no subtraction, division or order. Use *, +, **, prod, sum, transport, collect, unit, null, total, "
    "v[x], domain and ==, or state the claim for a particular algebra"
)

_SIGNATURE = STRUCTURAL_OPERATORS | {*SEMIRING_OPERATIONS, "collect"}


def convert_number(number: Term, like: Term, frame: Term = BOTTOM) -> Term:
    """Return the constant valuation 1 + … + 1 on `frame`, with `number` terms, in the semiring of `like`."""
    return make_term("multiple", like.sort, number, make_term("unit", like.sort, frame))


def add_semiring_parameter(claim: Claim) -> Claim:
    """Return `claim` with a first parameter for the semiring, if it has `GENERIC` valuations.

    Raises ClaimError if it uses an operation that is not in the signature of a semiring.
    """
    terms = [step.term for step in claim.steps]
    names = {term.sort.tag for term in iter_subterms(*terms) if term.sort == GENERIC}
    if not names and all(parameter.kind.sort != GENERIC for parameter in claim.parameters):
        return claim
    if len(names) > 1:
        raise ClaimError("a claim is about one semiring; use Semiring or IdempotentSemiring, not both", claim.location)
    find_violation = make_fold(_find_violation)
    for term in terms:
        if violation := find_violation(term):
            cause = f"{violation.text or 'this'} is not defined in every semiring: {SIGNATURE_REMEDY}"
            raise ClaimError(cause, violation.location or claim.location)
    for parameter in claim.parameters:
        if parameter.name == SEMIRING_PARAMETER:
            raise ClaimError(f"the name {parameter.name} stands for the semiring here; rename it", claim.location)
        if parameter.kind.sort not in (FRAME, EVENT, GENERIC, INDEX) and parameter.type not in ("Indices", "Tree"):
            cause = f"{parameter.name} has real values, which a claim about every semiring cannot use"
            raise ClaimError(f"{cause}; write {parameter.name}: Valuation[...], or split the claim", claim.location)
    semiring = Parameter(SEMIRING_PARAMETER, SEMIRING_TYPES[min(names, default="Semiring")])
    return replace(claim, parameters=(semiring, *claim.parameters))


def _find_violation(term: Term, child_violations: list[Term | None]) -> Term | None:
    """Return the innermost term that the user wrote around an operation outside the signature, or None."""
    if violation := next(filter(None, child_violations), None):
        is_in_builtin = term.op == "call" and term.value.is_builtin and not any(child_violations[:-1])
        return term if is_in_builtin or not violation.text else violation
    sorts = [term.sort, *(arg.sort for arg in term.args)]
    if GENERIC in sorts and (term.op not in _SIGNATURE or (term.op == "multiple" and not _is_natural(term.args[0]))):
        return term
    return None


def _is_natural(number: Term) -> bool:
    if number.op == "constant":
        return bool(number.value >= 0 and number.value.denominator == 1)
    return number.op == "count" or (number.op in ("add", "multiply") and all(map(_is_natural, number.args)))
