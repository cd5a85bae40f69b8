"""Traces a failed assertion down to the comparisons that determine its truth value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from exact.claims.frontend.printed import is_printed_call
from exact.claims.frontend.sorts import is_printed_number
from exact.claims.instance_json import sort_events
from exact.claims.reference import partitions, tables
from exact.claims.reference.compiler import Environment
from exact.claims.reference.evaluator import Evaluator, FrameMismatchError, UndefinedTermError
from exact.claims.reference.instances import Instance
from exact.claims.terms import NUMBER, TRUTH, VALUATIONS, Claim, Sort, Term
from exact.claims.traversal import find_free_names, map_subterms

_COMPARISONS = ("equal", "less", "at_most", "coarser", "subset")
MAX_DECIDING_TERMS = 4


class LabelledValue(NamedTuple):
    """A value with the source text that denotes it. `value` is None if the term is undefined."""

    text: str
    sort: Sort
    value: Any


@dataclass(frozen=True)
class DecidingTerm:
    """A subterm of the assertion whose truth value determines that of the whole."""

    term: Term
    holds: bool | None  # None if it is undefined
    bindings: tuple[LabelledValue, ...] = ()  # the loop variables and assignments in scope
    sides: tuple[LabelledValue, ...] = ()  # the operands, as they were written
    call_stack: tuple[str, ...] = ()  # the calls of definitions that lead to it
    first_difference: int | None = None  # the first event at which two valuations on one frame differ
    disjoint_elements: tuple[
        int, ...
    ] = ()  # for a failed independence: an element of the condition, then one of each frame


class Conjunct(NamedTuple):
    """A condition with the values of the names that it may use."""

    term: Term
    environment: Environment
    bindings: tuple[LabelledValue, ...] = ()  # the loop variables and function parameters in scope
    function_name: str = ""  # the outermost definition of the user's that contains it
    text: str = ""  # of the nearest enclosing term that has source text


@dataclass(frozen=True)
class FailureTrace:
    """The parameters of a counterexample, its failing assertion, and the subterms that make it fail."""

    world_count: int
    parameters: tuple[LabelledValue, ...]
    assertion: Term  # the assertion that fails or is undefined
    deciding_terms: tuple[DecidingTerm, ...]


def label_parameters(claim: Claim, instance: Instance) -> tuple[LabelledValue, ...]:
    """Return the value of each parameter of `claim` in `instance`, except named elements. A ranking keeps its tag."""
    return tuple(
        LabelledValue(p.name, replace(p.kind.sort, tag="Ranking" * (p.type == "Ranking")), instance.values[p.name])
        for p in claim.parameters
        if not p.label
    )


def trace_failure(claim: Claim, instance: Instance) -> FailureTrace:
    """Return the trace of the assertion of `claim` that is false or undefined on `instance`."""
    evaluator = Evaluator(claim)
    step_index = evaluator.run_claim(instance).step
    tracer, names, bindings = TermTracer(evaluator), dict(instance.values), tuple[LabelledValue, ...]()
    term = claim.steps[step_index].term
    for step in claim.steps[:step_index]:
        if step.action == "let":
            names[step.name] = tracer.evaluate_term(step.term, names)
            if step.name in find_free_names(term):
                bindings += _label_variable(step.name, step.term.sort, names[step.name])
    deciding_terms = list(tracer.iter_deciding_terms(term, names, bindings, asserted=True))
    return FailureTrace(
        instance.world_count, label_parameters(claim, instance), term, tuple(deciding_terms[:MAX_DECIDING_TERMS])
    )


def _label_variable(name: str, sort: Sort, value: Any) -> tuple[LabelledValue, ...]:
    """Return the variable `name` with its `value` as a one-element tuple, or () if the reader generated the name."""
    source_name = name.partition("#")[0]
    return () if source_name == "_" or is_printed_number(sort) else (LabelledValue(source_name, sort, value),)


def _substitute_texts(body: Term, arguments: dict[str, Term]) -> Term:
    """Return `body` with its texts written in those of the `arguments`, which stand between commas or in joins."""

    def write_argument(word: re.Match[str]) -> str:
        return arguments[word[0]].text or word[0] if word[0] in arguments else word[0]

    def rewrite_text(term: Term) -> Term:
        return replace(term, text=re.sub(r"\w+", write_argument, term.text).replace(" | bottom)", ")"))

    return map_subterms(body, rewrite_text)


class TermTracer:
    """Follows the logical structure of a condition, with the values that its variables take."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.compile = evaluator.compiler.compile_term
        self._check_deadline = evaluator.operations.check_deadline

    def evaluate_term(self, term: Term, names: Environment, *, asserted: bool = False) -> Any:
        """Return the value of `term` under `names`, or None if it has none."""
        try:
            return self.compile(term, asserted=asserted)(names)
        except UndefinedTermError, FrameMismatchError:
            return None

    def iter_deciding_terms(
        self, term: Term, names: Environment, bindings: tuple[LabelledValue, ...], *, asserted: bool = False
    ) -> Iterator[DecidingTerm]:
        """Yield the subterms that determine the truth value of `term` under `names`.

        `bindings` are the variables to show, and `asserted` says that `term` is in an asserted position.
        """
        holds, args = self.evaluate_term(term, names, asserted=asserted), term.args
        if term.op == "not":
            has_own_text = args[0].text or args[0].op not in _COMPARISONS
            for deciding_term in self.iter_deciding_terms(args[0], names, bindings):
                yield deciding_term if has_own_text else replace(deciding_term, term=term, holds=holds)
        elif term.op in ("and", "or"):
            operands = [(args[0], asserted and term.op == "and"), (args[1], asserted)]
            deciding = [(arg, flag) for arg, flag in operands if self.evaluate_term(arg, names, asserted=flag) is holds]
            for arg, flag in deciding if holds is (term.op == "and") else deciding[:1]:
                yield from self.iter_deciding_terms(arg, names, bindings, asserted=flag)
        elif term.op in ("let", "if") and self.evaluate_term(args[0], names) is not None:
            yield from self.iter_deciding_terms(*self._enter_body(term, names, bindings), asserted=asserted)
        elif is_printed_call(term):
            yield DecidingTerm(
                term, holds, bindings, (LabelledValue(args[0].text, NUMBER, self.evaluate_term(args[0], names)),)
            )
        elif term.op == "call" and all(self.evaluate_term(arg, names) is not None for arg in args):
            arguments = {
                name: self.evaluate_term(arg, names) for name, arg in zip(term.value.parameters, args, strict=True)
            }
            body, is_inlined = term.value.body, term.value.is_builtin and term.value.name == "conditionally_independent"
            if is_inlined:
                body = _substitute_texts(body, dict(zip(term.value.parameters, args, strict=True)))
            for name, arg in zip(term.value.parameters, args, strict=True):
                if arg.text not in ("", name) and not is_inlined:
                    bindings += (LabelledValue(f"{name} := {arg.text}", arg.sort, arguments[name]),)
            for deciding_term in self.iter_deciding_terms(body, arguments, bindings, asserted=asserted):
                yield replace(deciding_term, call_stack=(term.text or term.value.name, *deciding_term.call_stack))
        elif term.op in ("all", "any") and holds is not (term.op == "all"):
            items, asserted = self._iter_bag_items(args[0], names, bindings), asserted and term.op == "all"
            item = next(
                (item for item in items if self.evaluate_term(item[0], item[1], asserted=asserted) is holds), None
            )
            yield from (
                self.iter_deciding_terms(*item, asserted=asserted) if item else [DecidingTerm(term, holds, bindings)]
            )
        else:
            yield self._describe_leaf(term, holds, names, bindings)

    def iter_conjuncts(self, whole: Conjunct) -> Iterator[Conjunct]:
        """Yield the conditions whose conjunction is `whole`, through `and`, `all`, `if` and the user's definitions."""
        term, names, bindings = whole[:3]
        whole = whole._replace(text=term.text or whole.text)
        parts: list[tuple[Term, Environment, tuple[LabelledValue, ...]]] = []
        if term.op == "and":
            parts = [(arg, names, bindings) for arg in term.args]
        elif term.op == "all":
            parts = list(self._iter_bag_items(term.args[0], names, bindings))
        elif term.op in ("let", "if") and self.evaluate_term(term.args[0], names) is not None:
            parts = [self._enter_body(term, names, bindings)]
        elif term.op == "call" and not term.value.is_builtin:
            arguments = dict(zip(term.value.parameters, (self.evaluate_term(a, names) for a in term.args), strict=True))
            if all(value is not None for value in arguments.values()):
                parameters = map(LabelledValue, arguments, (a.sort for a in term.args), arguments.values(), strict=True)
                parts = [(term.value.body, arguments, tuple(parameters))]
                whole = whole._replace(function_name=whole.function_name or term.value.name)
        for part in parts:
            self._check_deadline()
            yield from self.iter_conjuncts(Conjunct(*part, whole.function_name, whole.text))
        if not parts:
            yield whole

    def _enter_body(
        self, term: Term, names: Environment, bindings: tuple[LabelledValue, ...]
    ) -> tuple[Term, Environment, tuple[LabelledValue, ...]]:
        """Return the body of the `let`, or the chosen branch of the `if`, that is `term`, with its environment."""
        value = self.evaluate_term(term.args[0], names)
        if term.op == "if":
            return term.args[1 if value else 2], names, bindings
        body = term.args[1] if term.args[1].text else replace(term.args[1], text=term.text)
        return body, {**names, term.value: value}, bindings + _label_variable(term.value, term.args[0].sort, value)

    def _iter_bag_items(
        self, bag: Term, names: Environment, bindings: tuple[LabelledValue, ...]
    ) -> Iterator[tuple[Term, Environment, tuple[LabelledValue, ...]]]:
        """Yield each item of `bag`, a literal or a comprehension, with its environment."""
        if bag.op in ("bag", "concat"):
            for arg in bag.args:
                yield from [(arg, names, bindings)] if bag.op == "bag" else self._iter_bag_items(arg, names, bindings)
        elif bag.op == "for":
            for item in self.evaluate_term(bag.args[0], names) or ():
                item_bindings = _label_variable(bag.value, bag.args[0].sort.parts[0], item)
                yield from self._iter_bag_items(bag.args[1], {**names, bag.value: item}, bindings + item_bindings)
        elif bag.op in ("let", "if") and self.evaluate_term(bag.args[0], names) is not None:
            yield from self._iter_bag_items(*self._enter_body(bag, names, bindings))

    def _describe_leaf(
        self, term: Term, holds: bool | None, names: Environment, bindings: tuple[LabelledValue, ...]
    ) -> DecidingTerm:
        """Return the atomic `term`, whose truth value is `holds`, with the values of its operands."""
        operands = [part for arg in term.args for part in (arg.args if arg.op == "bag" else [arg])]
        if term.op in _COMPARISONS and all(arg.location for arg in operands):
            operands.sort(key=lambda arg: arg.location or ())
        sides = tuple(
            LabelledValue(
                arg.text or ("given" if term.op == "independent" else "it"), arg.sort, self.evaluate_term(arg, names)
            )
            for arg in operands
            if term.op in _COMPARISONS or (arg.sort != TRUTH and term.op not in ("all", "any"))
        )
        deciding_term = DecidingTerm(term, holds, bindings, sides)
        if term.op == "independent" and holds is False:
            return replace(
                deciding_term,
                disjoint_elements=_find_disjoint_elements(
                    self.evaluate_term(term.args[0], names), self.evaluate_term(term.args[1], names)
                ),
            )
        if term.op == "equal" and holds is False and sides[0].sort in VALUATIONS:
            v, w = sides[0].value, sides[1].value
            if v.frame == w.frame:
                events = sort_events(v.values | w.values)
                return replace(
                    deciding_term,
                    first_difference=next(x for x in events if tables.get_value(v, x) != tables.get_value(w, x)),
                )
        return deciding_term


def _find_disjoint_elements(frames: list[partitions.Partition], given: partitions.Partition) -> tuple[int, ...]:
    """Return an element of `given`, and an element of each of `frames` that intersects it, with no common world."""

    def is_empty(block: int, choice: tuple[int, ...]) -> bool:
        return not any(all(x >> world & 1 for x in choice) for world in partitions.list_worlds(block))

    return next(
        (block, *choice)
        for block in sort_events(given)
        for choice in product(*(sort_events(partitions.elements(block, frame)) for frame in frames))
        if is_empty(block, choice)
    )
