"""The part of the kernel that is sound in every commutative semiring.

A claim with a semiring parameter is translated by `apply_semiring_operation`, and its certificate may hold only the
terms and the rules that are listed here. So a term or a rule that is added to the kernel does not reach such a claim.

A number is then an element of the semiring. A coefficient n is 1 + … + 1, and a guard selects 1 or 0. A sum whose body
varies inside an element reads it at the element's first world. In an idempotent semiring a sum, like `max`, is the sum
over all worlds, which is the same where the body does not vary. No term says that a number is not 0, or less than
another, so nothing follows from a sum or a product being 0.
"""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import add as add_integers
from operator import mul, sub
from typing import Any

from exact.claims.terms import Term
from proofs.kernel import valuations
from proofs.kernel.arithmetic import MAX_EXPONENT, ONE, ZERO, add, make_product, multiply, power
from proofs.kernel.formulas import TRUE, get_atomic_formula
from proofs.kernel.operations import SymbolicBag, Translation, apply_operation, get_explicit_values
from proofs.kernel.terms import HERE, Frame, KernelTerm, Number, iter_children, require
from proofs.kernel.valuations import SymbolicPotential

_LOGICAL_TERMS = {"world", "subset", "agree", "member", "coarser", "independent", "unknown"}
_LOGICAL_TERMS |= {"not", "and", "or", "all", "some"}
_TERMS = frozenset({*_LOGICAL_TERMS, "equal", "entry", "product", "add", "sum"})
_LOGICAL_RULES = {"recall", "instance", "witness", "unfold", "mix", "greatest", "induct", "singleton"}
_RULES = frozenset(
    {*_LOGICAL_RULES, "pull", "single", "unnest", "shift", "calculate", "rewrite", "expand", "congruence"}
)
IDEMPOTENT_RULES = frozenset({"idempotence", "absorption"})  # unsound for real numbers too
_INTEGER_OPERATIONS = {"add": add_integers, "subtract": sub, "multiply": mul}


class SemiringFilter:
    """Rejects the terms and the rules that are not sound in every semiring, or in every idempotent one."""

    def __init__(self, *, is_idempotent: bool) -> None:
        self._operators = _TERMS | ({"max"} if is_idempotent else set())
        self._rules = _RULES | (IDEMPOTENT_RULES if is_idempotent else set())
        self._checked_terms = set[KernelTerm]()

    def check_terms(self, terms: Iterable[KernelTerm]) -> None:
        """Raise `CertificateError` unless each of `terms` has a meaning in a semiring."""
        for term in terms:
            if term not in self._checked_terms:
                require(term.op in self._operators and not term.signed, f"a semiring has no such term: {term.op}")
                if term.op == "product":
                    coefficient, powers, _ = term.args
                    is_natural = coefficient.denominator == 1 and all(exponent > 0 for _, exponent in powers)
                    require(is_natural, "a semiring has no division")
                self.check_terms(iter_children(term.args))
                self._checked_terms.add(term)

    def check_rule(self, rule: str, operands: tuple[Any, ...]) -> None:
        """Raise `CertificateError` unless `rule` is sound in a semiring on `operands`."""
        require(rule in self._rules, f"the rule {rule} does not follow from the laws of a semiring")
        if rule == "unfold":
            require(get_atomic_formula(operands[0]).op in ("coarser", "independent"), "a semiring has no order")


def make_valuation(domain: Frame, function: Number) -> SymbolicPotential:
    return SymbolicPotential("sum", domain, function)


def compute_natural(term: Term) -> int:
    """Return the value of `term`, which must be a natural number that is the same in every instance."""

    def compute_integer(part: Term) -> Any:
        if part.op == "constant":
            return part.value
        require(part.op in _INTEGER_OPERATIONS, "a multiple or an exponent varies with the instance")
        return _INTEGER_OPERATIONS[part.op](*map(compute_integer, part.args))

    value = compute_integer(term)
    require(value in range(MAX_EXPONENT + 1), f"a multiple or an exponent is not an integer from 0 to {MAX_EXPONENT}")
    return int(value)


def _add_items(bag: SymbolicBag) -> SymbolicPotential:
    """Return the sum of the valuations in `bag`. One that is listed for each element of a frame must be a scalar."""
    for item in bag:
        is_listed = not item.names and item.guard is TRUE
        require(is_listed or not item.value.domain, "the domain of a sum varies with the instance")
    domain = reduce(int.__or__, (item.value.domain for item in bag), 0)
    return make_valuation(domain, add(tuple(valuations.sum_over_item(item, item.value.function) for item in bag)))


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "unit": lambda frame: make_valuation(frame, ONE),
    "null": lambda frame: make_valuation(frame, ZERO),
    "combine": valuations.combine,
    "plus": valuations.plus,
    "transport": valuations.transport,
    "combine_all": lambda bag: reduce(valuations.combine, [make_valuation(0, ONE), *get_explicit_values(bag)]),
    "plus_all": _add_items,
    "repeat": lambda v, count: v._replace(function=power(v.function, count) if count else ONE),
    "multiple": lambda count, v: v._replace(function=multiply(make_product(count), v.function)),
}


def apply_semiring_operation(term: Term, operands: list[Any]) -> Translation:
    """Return the `GENERIC` valuation that the operator of `term` gives on `operands`. A number operand is an int."""
    if term.op == "value":
        require(
            operands[1].op == "agree" and HERE in operands[1].args, "an entry is read at an event that is no element"
        )
        lookup = apply_operation(term, operands, ())
        return lookup._replace(value=make_valuation(0, lookup.value))
    if term.op == "part":
        return apply_operation(term, operands, ())
    require(term.op in _OPERATIONS, f"a semiring has no operation {term.op}")
    return Translation(_OPERATIONS[term.op](*operands))
