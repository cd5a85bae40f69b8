"""From a term of a claim to the kernel's terms. Compare `exact.claims.reference.compiler`.

The translation is a function of the term and its `TranslationContext`. Each result carries its own conditions, and
an operand that is evaluated only under a guard contributes them only through `restrict_translation`.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from exact.claims.definedness import may_be_undefined
from exact.claims.operators import may_mismatch_frame
from exact.claims.terms import EVENT, FRAME, GENERIC, NUMBER, TRUTH, Sort, Term
from exact.claims.traversal import find_free_names, iter_subterms
from proofs.kernel import valuations
from proofs.kernel.arithmetic import indicator, make_product
from proofs.kernel.formulas import (
    FALSE,
    TRUE,
    conjoin,
    for_all,
    if_then_else,
    implies,
    make_conjunction,
    make_disjunction,
    make_uninterpreted,
    negate,
)
from proofs.kernel.operations import SymbolicBag, Translation, apply_operation, disjoin_items, select_number
from proofs.kernel.semirings import apply_semiring_operation, compute_natural
from proofs.kernel.terms import CertificateError, Formula, Frame, Name, require
from proofs.kernel.valuations import BagItem, refresh_names

MAX_VISITED_TERMS = 50_000  # with definitions unfolded
MAX_ITEMS = 2000  # of a collection
_GENERIC_SORT_NAMES = frozenset(["truth", "frame", "event", "generic", "bag", "tuple"])

type Generator = str | tuple[Frame, Frame]
type Translator = Callable[[Term, TranslationContext], Translation]


class MissingGeneratorError(Exception):
    """The meet of `operands` is not among the generators, so the translation must restart with it."""

    def __init__(self, operands: tuple[Frame, Frame]) -> None:
        self.operands = operands


class TranslationLimitError(CertificateError):
    """More than `MAX_VISITED_TERMS` terms were visited. No part of the claim is then translated."""


class TranslationContext(NamedTuple):
    """What the translation of a term may depend on."""

    generators: tuple[Generator, ...]
    variables: Frame  # the join of the `Variable` parameters
    visit_counter: Iterator[int]  # enforces the size limit; no formula depends on it
    is_generic: bool = False  # numbers are elements of a semiring, so no term with real values can be stated
    bindings: Mapping[str, Translation] = frozendict()
    scope: tuple[Name, ...] = ()  # the names that the enclosing loops bind
    path: tuple[int, ...] = ()  # identifies this occurrence of the term in the unfolded claim

    def enter_operand(self, *indices: int) -> TranslationContext:
        """Return the context of the subterm at the operand path `indices`."""
        return self._replace(path=self.path + indices)

    def bind_name(self, name: str, translation: Translation) -> TranslationContext:
        return self._replace(bindings={**self.bindings, name: translation})


def combine_conditions(value: Any, *parts: Translation) -> Translation:
    """Return a translation with `value` and the conditions of all `parts`."""
    lookups = tuple(dict.fromkeys(lookup for part in parts for lookup in part.lookups))
    return Translation(
        value, conjoin(*(part.defined for part in parts)), conjoin(*(part.fits for part in parts)), lookups
    )


def restrict_translation(part: Translation, guard: Formula, names: tuple[Name, ...] = ()) -> Translation:
    """Return `part` as evaluated for each value of `names` at which `guard` holds."""
    defined, fits = (for_all(names, implies(guard, condition)) for condition in (part.defined, part.fits))
    return part._replace(defined=defined, fits=fits)


def sequence_translations(first: Translation, second: Translation) -> Translation:
    """Return `second` with the conditions of `first` too. It is evaluated only if `first` is defined."""
    return combine_conditions(second.value, first, second._replace(fits=implies(first.defined, second.fits)))


def translate_term(term: Term, context: TranslationContext) -> Translation:
    """Translate `term` in `context`. If it cannot be stated, a truth value becomes opaque and any other raises."""
    return translate_or_abstract(term, context) if term.sort == TRUTH else _translate_by_operator(term, context)


def translate_or_abstract(term: Term, context: TranslationContext) -> Translation:
    """Translate `term` in `context`, or return `abstract_term` if it cannot be stated."""
    try:
        return _translate_by_operator(term, context)
    except CertificateError as error:
        return abstract_term(term, context, error)


def abstract_term(term: Term, context: TranslationContext, error: CertificateError) -> Translation:
    """Return an opaque translation of `term`: an `unknown` for a truth value, and None for any other value.

    Raises `error`, the reason why `term` cannot be stated, if an event inside `term` might not fit.
    """
    if isinstance(error, TranslationLimitError) or any(map(may_mismatch_frame, iter_subterms(term))):
        raise error
    value, defined = (make_uninterpreted((*context.path, index), context.scope) for index in (-1, -2))
    if not may_be_undefined(term):
        defined = make_disjunction(
            (defined, conjoin(*(context.bindings[name].defined for name in find_free_names(term))))
        )
    return Translation(value if term.sort == TRUTH else None, defined)


def translate_operands(term: Term, context: TranslationContext) -> list[Translation]:
    return [translate_term(operand, context.enter_operand(index)) for index, operand in enumerate(term.args)]


def enter_body(term: Term, context: TranslationContext) -> tuple[Translation, Term, TranslationContext]:
    """Return the conditions of the strict operands of the `let` or `call` `term`, its body, and the body's context."""
    if term.op == "let":
        names, body, operands = [term.value], term.args[1], [translate_term(term.args[0], context.enter_operand(0))]
    else:
        names, body, operands = term.value.parameters, term.value.body, translate_operands(term, context)
        context = context._replace(bindings={})
    for name, operand in zip(names, operands, strict=True):
        context = context.bind_name(name, Translation(operand.value, lookups=operand.lookups))
    return combine_conditions(None, *operands), body, context.enter_operand(len(operands))


def count_visit(context: TranslationContext) -> None:
    """Count one translated term in `context`. Raise `TranslationLimitError` past `MAX_VISITED_TERMS`."""
    if next(context.visit_counter) >= MAX_VISITED_TERMS:
        raise TranslationLimitError("the claim is too long once its definitions are unfolded")


def _translate_by_operator(term: Term, context: TranslationContext) -> Translation:
    """Translate `term` in `context`. Raise `CertificateError` if it cannot be stated."""
    count_visit(context)
    if context.is_generic:
        require(term.sort.name in _GENERIC_SORT_NAMES, "real numbers cannot be stated beside a semiring")
    else:
        require(term.sort != GENERIC, "the claim has no parameter for the semiring")
    match term.op:
        case "name":
            binding = context.bindings[term.value]
            require(binding.value is not None, f"the kernel has no rules for the value of {term.value}")
            return binding
        case "constant":
            return Translation((TRUE if term.value else FALSE) if term.sort == TRUTH else make_product(term.value))
        case "let" | "call":
            operands, body, body_context = enter_body(term, context)
            return sequence_translations(operands, translate_term(body, body_context))
        case "if":
            return sequence_translations(*_translate_conditional(term, context, translate_term))
        case "and" | "or":
            first = translate_term(term.args[0], context.enter_operand(0))
            guard = first.value if term.op == "and" else negate(first.value)
            if guard is FALSE:
                return first
            second = restrict_translation(translate_term(term.args[1], context.enter_operand(1)), guard)
            return sequence_translations(first, second)._replace(
                value=(make_conjunction if term.op == "and" else make_disjunction)((first.value, second.value))
            )
        case "defined":
            is_name = term.args[0].op == "name"  # an opaque assignment has no value, but has a condition
            operand = (
                context.bindings[term.args[0].value]
                if is_name
                else translate_term(term.args[0], context.enter_operand(0))
            )
            return operand._replace(value=operand.defined, defined=TRUE)
        case "bag" | "for":
            return translate_items(term, context, _translate_item)
        case "all" | "any":
            return _translate_quantifier(term, context)
    if term.sort == GENERIC:
        parts = [
            Translation(compute_natural(arg))
            if arg.sort == NUMBER
            else translate_term(arg, context.enter_operand(index))
            for index, arg in enumerate(term.args)
        ]
        operands = combine_conditions([part.value for part in parts], *parts)
        return sequence_translations(operands, apply_semiring_operation(term, operands.value))
    parts = translate_operands(term, context)
    operands = combine_conditions([part.value for part in parts], *parts)
    if term.op == "meet":
        return operands._replace(value=_get_meet(context, *operands.value))
    return sequence_translations(operands, apply_operation(term, operands.value, operands.lookups))


def _get_meet(context: TranslationContext, a: Frame, b: Frame) -> Frame:
    """Return the meet of the frames `a` and `b`. Joins of `Variable`s, being independent, meet in those they share."""
    if a & b in (a, b) or not (a | b) & ~context.variables:
        return a & b
    if (operands := (min(a, b), max(a, b))) not in context.generators:
        raise MissingGeneratorError(operands)
    return 1 << context.generators.index(operands)


def _translate_conditional(
    term: Term, context: TranslationContext, translate_branch: Translator
) -> tuple[Translation, Translation]:
    """Translate the test of the `if` `term`, and with `translate_branch` the branch that the test selects."""
    test = translate_term(term.args[0], context.enter_operand(0))
    if test.value in (TRUE, FALSE):
        index = 1 if test.value is TRUE else 2
        return test, translate_branch(term.args[index], context.enter_operand(index))
    then = restrict_translation(translate_branch(term.args[1], context.enter_operand(1)), test.value)
    otherwise = restrict_translation(translate_branch(term.args[2], context.enter_operand(2)), negate(test.value))
    return test, combine_conditions(_select_value(term.sort, test.value, then.value, otherwise.value), then, otherwise)


def _select_value(sort: Sort, test: Formula, then: Any, otherwise: Any) -> Any:
    """Return the value of `sort` that is `then` where `test` holds and `otherwise` elsewhere."""
    if sort in (TRUTH, EVENT):
        return if_then_else(test, then, otherwise)
    if sort == NUMBER:
        return select_number(test, then, otherwise)
    if sort.name == "tuple":
        return tuple(_select_value(part, test, a, b) for part, a, b in zip(sort.parts, then, otherwise, strict=True))
    cases = (test, then), (negate(test), otherwise)
    if sort.name == "bag":
        return tuple(item._replace(guard=conjoin(guard, item.guard)) for guard, bag in cases for item in bag)
    require(then == otherwise if sort == FRAME else then.domain == otherwise.domain, "a frame depends on a condition")
    return (
        then
        if sort == FRAME
        else valuations.plus(*(valuations.scale_valuation(indicator(guard), v) for guard, v in cases))
    )


def _translate_item(term: Term, context: TranslationContext) -> Translation:
    item = translate_term(term, context)
    return item._replace(value=(BagItem(item.value, defined=item.defined),))


def translate_items(term: Term, context: TranslationContext, translate_item: Translator) -> Translation:
    """Translate the collection `term`. The `defined` of each item says where `all` and `any` obtain its value.

    `translate_item` gives the collection that holds just one listed item.
    """

    def translate_part(part: Term, part_context: TranslationContext) -> Translation:
        return translate_items(part, part_context, translate_item)

    count_visit(context)
    match term.op:
        case "bag" | "concat":
            translate = translate_item if term.op == "bag" else translate_part
            parts = [translate(operand, context.enter_operand(index)) for index, operand in enumerate(term.args)]
            return combine_conditions(tuple(item for part in parts for item in part.value), *parts)
        case "let":
            prerequisite, body, body_context = enter_body(term, context)
            collection = translate_part(body, body_context)
        case "if":
            prerequisite, collection = _translate_conditional(term, context, translate_part)
        case "for":
            prerequisite = translate_term(term.args[0], context.enter_operand(0))
            collection = _translate_loop(term, prerequisite, context, translate_part)
        case _:
            prerequisite = translate_term(term, context)
            collection = Translation(tuple(item._replace(defined=TRUE) for item in prerequisite.value))
    items = tuple(item._replace(defined=conjoin(prerequisite.defined, item.defined)) for item in collection.value)
    return sequence_translations(prerequisite, collection._replace(value=items))


def _translate_loop(
    loop: Term, source: Translation, context: TranslationContext, translate_body: Translator
) -> Translation:
    """Translate the comprehension `loop` over the translated bag `source`, with `translate_body` for its body."""
    items: list[BagItem] = []
    bodies = []
    for index, outer in enumerate(map(refresh_names, source.value)):
        body_context = context.enter_operand(1, index).bind_name(
            loop.value, Translation(outer.value, lookups=source.lookups)
        )
        body = translate_body(loop.args[1], body_context._replace(scope=context.scope + outer.names))
        bodies.append(restrict_translation(body, outer.guard, outer.names))
        for inner in map(refresh_names, body.value):
            names, frames = outer.names + inner.names, outer.frames + inner.frames
            items.append(inner._replace(names=names, frames=frames, guard=conjoin(outer.guard, inner.guard)))
        require(len(items) <= MAX_ITEMS, "a collection has too many items")
    return combine_conditions(tuple(items), *bodies)


def make_item_condition(bag: SymbolicBag, *, truth: bool) -> Formula:
    """Return the formula that some item of `bag` is defined and has the value `truth`."""
    values = (conjoin(item.defined, item.value if truth else negate(item.value)) for item in bag)
    return disjoin_items(tuple(item._replace(value=value) for item, value in zip(bag, values, strict=True)))


def _translate_quantifier(term: Term, context: TranslationContext) -> Translation:
    """Translate the `all` or `any` `term`. One deciding item makes it defined, even if other items are undefined."""
    bag, is_any = translate_items(term.args[0], context.enter_operand(0), _translate_item), term.op == "any"
    found = make_item_condition(tuple(item._replace(defined=TRUE) for item in bag.value), truth=is_any)
    defined = (
        TRUE if bag.defined is TRUE else make_disjunction((bag.defined, make_item_condition(bag.value, truth=is_any)))
    )
    return bag._replace(value=found if is_any else negate(found), defined=defined)
