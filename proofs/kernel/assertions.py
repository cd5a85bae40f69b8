"""The translation of a term in an asserted position, where an equation with both sides undefined is true."""

from collections.abc import Iterable
from typing import NamedTuple

from exact.claims.terms import Term
from proofs.kernel.expressions import (
    TranslationContext,
    abstract_term,
    count_visit,
    enter_body,
    make_item_condition,
    translate_items,
    translate_operands,
    translate_term,
)
from proofs.kernel.formulas import FALSE, TRUE, conjoin, get_conjuncts, implies, negate
from proofs.kernel.operations import Translation, translate_equality
from proofs.kernel.terms import CertificateError, Formula
from proofs.kernel.valuations import BagItem


class Implication(NamedTuple):
    hypothesis: Formula
    conclusion: Formula


class TranslatedAssertion(NamedTuple):
    """If `fits` holds, the term evaluates to false exactly where one of `implications` fails.

    Where none fails, it evaluates to true if `defined` holds, and is undefined otherwise.
    """

    implications: tuple[Implication, ...]
    defined: Formula = TRUE
    fits: Formula = TRUE

    @property
    def is_not_false(self) -> Formula:
        return conjoin(*(implies(*implication) for implication in self.implications))


def translate_assertion(term: Term, context: TranslationContext) -> TranslatedAssertion:
    """Translate the asserted `term` in `context`. A term that cannot be stated becomes uninterpreted."""
    try:
        return _translate_asserted_term(term, context)
    except CertificateError as error:
        return _assert_value(abstract_term(term, context, error))


def _translate_asserted_term(term: Term, context: TranslationContext) -> TranslatedAssertion:
    """Translate `term` by its operator. Raise `CertificateError` if it cannot be stated."""
    count_visit(context)
    match term.op:
        case "equal":
            return _assert_equation(term, *translate_operands(term, context))
        case "let" | "call":
            operands, body, body_context = enter_body(term, context)
            return _sequence_assertion(operands, translate_assertion(body, body_context))
        case "and":
            first = translate_assertion(term.args[0], context.enter_operand(0))
            if first.is_not_false is FALSE:
                return first
            second = translate_assertion(term.args[1], context.enter_operand(1))
            second = second._replace(fits=implies(first.is_not_false, second.fits))
            return _conjoin_assertions([first, _sequence_assertion(Translation(None, first.defined), second)])
        case "or" | "if":
            test = translate_term(term.args[0], context.enter_operand(0))
            guards = [negate(test.value)] if term.op == "or" else [test.value, negate(test.value)]
            branches = (
                _restrict_assertion(translate_assertion(term.args[index], context.enter_operand(index)), guard)
                for index, guard in enumerate(guards, start=1)
                if guard is not FALSE
            )
            return _sequence_assertion(test, _conjoin_assertions(branches))
        case "all":
            bag = translate_items(term.args[0], context.enter_operand(0), _translate_item)
            return TranslatedAssertion(
                (Implication(TRUE, negate(make_item_condition(bag.value, truth=False))),), bag.defined, bag.fits
            )
    return _assert_value(translate_term(term, context))


def _assert_value(truth: Translation) -> TranslatedAssertion:
    return TranslatedAssertion((Implication(truth.defined, truth.value),), truth.defined, truth.fits)


def _assert_equation(term: Term, left: Translation, right: Translation) -> TranslatedAssertion:
    """Translate the equation `term` of `left` and `right`, which is defined where both sides are or neither is."""
    equation = Implication(
        conjoin(left.defined, right.defined), translate_equality(term.args[0].sort, left.value, right.value)
    )
    defined = (
        implies(side.defined, condition)
        for side, other in [(left, right), (right, left)]
        for condition in get_conjuncts(other.defined)
        if condition not in get_conjuncts(side.defined)
    )
    return TranslatedAssertion((equation,), conjoin(*defined), conjoin(left.fits, right.fits))


def _translate_item(term: Term, context: TranslationContext) -> Translation:
    """Translate the asserted `term` as a bag of one item."""
    assertion = translate_assertion(term, context)
    return Translation((BagItem(assertion.is_not_false),), assertion.defined, assertion.fits)


def _sequence_assertion(first: Translation, second: TranslatedAssertion) -> TranslatedAssertion:
    """Return the assertion `second`, evaluated only if `first` is defined."""
    implications = tuple(
        part._replace(hypothesis=conjoin(first.defined, part.hypothesis)) for part in second.implications
    )
    fits = conjoin(first.fits, implies(first.defined, second.fits))
    return TranslatedAssertion(implications, conjoin(first.defined, second.defined), fits)


def _restrict_assertion(assertion: TranslatedAssertion, guard: Formula) -> TranslatedAssertion:
    """Return the assertion that equals `assertion` where `guard` holds, and is true elsewhere."""
    implications = tuple(
        Implication(implies(guard, hypothesis), implies(guard, conclusion))
        for hypothesis, conclusion in assertion.implications
    )
    return TranslatedAssertion(implications, implies(guard, assertion.defined), implies(guard, assertion.fits))


def _conjoin_assertions(assertions: Iterable[TranslatedAssertion]) -> TranslatedAssertion:
    """Return the conjunction of `assertions`, with the implications that share a hypothesis merged."""
    conclusions: dict[Formula, Formula] = {}
    defined = fits = TRUE
    for assertion in assertions:
        defined, fits = conjoin(defined, assertion.defined), conjoin(fits, assertion.fits)
        for hypothesis, conclusion in assertion.implications:
            conclusions[hypothesis] = conjoin(conclusions.get(hypothesis, TRUE), conclusion)
    return TranslatedAssertion(tuple(map(Implication, conclusions, conclusions.values(), strict=True)), defined, fits)
