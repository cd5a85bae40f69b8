"""A claim evaluated in floating point on many candidates at once, to select those worth an exact evaluation.

One potential, the subject, holds the weights of the outcomes, and valuations are compared on the outcomes only. A
term that is not supported here may be true and may be false.
"""

from collections.abc import Mapping
from functools import cached_property, reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from counterexamples.supports.generators import Array, Outcomes, count_values
from exact.claims.terms import FRAME, MAX, NUMBER, TRUTH, VALUATIONS, Claim, Parameter, Term
from exact.claims.traversal import flatten_operands

TOLERANCE = 1e-11
MAX_VISITED_TERMS = 20_000

type Scope = Mapping[str, tuple[Term, Scope]]  # each assigned name's term, which is evaluated when it is used


class UnsupportedTermError(Exception):
    pass


class Valuation(NamedTuple):
    """`values` on each outcome. `frame` is a bitmask of frame parameters, and `is_marginal` marks the subject's own."""

    frame: int
    values: Array
    is_marginal: bool = False


class Comparison(NamedTuple):
    op: str
    left: Any
    right: Any


def make_scope(claim: Claim) -> Scope:
    scope: dict[str, tuple[Term, Scope]] = {}
    for step in claim.steps:
        if step.action == "let":
            scope[step.name] = step.term, scope
    return scope


def select_candidates(claim: Claim, subject: Parameter, outcomes: Outcomes) -> Outcomes:
    """Return the rows of `outcomes` on which an assertion of `claim` may be reached and false."""
    scope, selected = make_scope(claim), []
    for step in claim.steps:
        for term in flatten_operands("and", step.term) if step.action != "let" else ():
            if len(outcomes.weights):
                with np.errstate(all="ignore"):
                    may_hold, may_fail = FloatEvaluator(claim, subject, outcomes).judge(term, scope)
                if step.action == "assert":
                    selected.append(outcomes.select(may_fail))
                outcomes = outcomes.select(~may_fail if step.action == "assert" else may_hold)
    classes, counts, weights = zip(outcomes.select(slice(0)), *selected, strict=True)
    return Outcomes(np.concatenate(classes, axis=1), np.concatenate(counts, axis=1), np.concatenate(weights))


class FloatEvaluator:
    """Evaluates terms of `claim` on every row of `outcomes`. One row of classes may serve all rows of weights."""

    def __init__(self, claim: Claim, subject: Parameter, outcomes: Outcomes) -> None:
        self.subject, self.outcomes = subject, outcomes
        self.bits = {parameter.name: 1 << index for index, parameter in enumerate(claim.frames)}
        self.has_only_variables = all(parameter.type == "Variable" for parameter in claim.frames)
        self.gather: np.ufunc = np.maximum if subject.kind.sort == MAX else np.add
        self._unit = 1 / self.gather.reduce(outcomes.weights, axis=1, keepdims=True) if subject.kind.is_normal else 1.0
        self.weights = outcomes.weights * self._unit
        self.always = np.ones(len(self.weights), bool)
        self._marginals: dict[int, Array] = {}
        self._visited_count = 0

    def judge(self, term: Term, scope: Scope) -> tuple[Array, Array]:
        """Return the rows on which the condition `term` may be true, and those on which it may be false."""
        term, scope = _resolve(term, scope)
        try:
            match term.op:
                case "not":
                    may_hold, may_fail = self.judge(term.args[0], scope)
                    return may_fail, may_hold
                case "and" | "or" | "all" | "any":
                    parts = [(arg, scope) for arg in term.args]
                    parts = (
                        parts if term.op in ("and", "or") else self._list_items(term.args[0], scope, term.op == "all")
                    )
                    holds, fails = (
                        np.array([self.judge(*part) for part in parts]).reshape(-1, 2, len(self.always)).swapaxes(0, 1)
                    )
                    return (holds.all(0), fails.any(0)) if term.op in ("and", "all") else (holds.any(0), fails.all(0))
                case "equal" if term.args[0].sort == TRUTH:
                    (holds, fails), (other_holds, other_fails) = (self.judge(arg, scope) for arg in term.args)
                    return holds & other_holds | fails & other_fails, holds & other_fails | fails & other_holds
                case "coarser":
                    coarser, finer = (self._get_classes(self.evaluate(arg, scope)) for arg in term.args)
                    holds = (coarser & finer == finer).all(axis=1) & self.always
                    return holds, ~holds
                case "positive" if self.has_only_variables:
                    valuation = self.evaluate(term.args[0], scope)
                    occurring = count_values(self._get_classes(valuation.frame))
                    holds = (occurring == self._count_elements(valuation.frame)) & (valuation.values > 0).all(axis=1)
                    return holds | (not valuation.is_marginal), ~holds
            return self._judge_comparison(self.compare(term, scope))
        except UnsupportedTermError:
            return self.always, self.always

    def compare(self, term: Term, scope: Scope) -> Comparison:
        """Return the two evaluated sides of `term`, which must compare numbers or valuations."""
        term, scope = _resolve(term, scope)
        if term.op not in ("equal", "less", "at_most") or term.args[0].sort not in (NUMBER, *VALUATIONS):
            raise UnsupportedTermError
        left, right = (self.evaluate(arg, scope) for arg in term.args)
        if Valuation in (type(left), type(right)) and (type(left) is not type(right) or term.op != "equal"):
            raise UnsupportedTermError
        return Comparison(term.op, left, right)

    def _judge_comparison(self, comparison: Comparison) -> tuple[Array, Array]:
        op, left, right = comparison
        if isinstance(left, Valuation):
            holds = (np.abs(left.values - right.values) <= TOLERANCE * np.abs(left.values)).all(axis=1)
            # Between sums, an equation on the outcomes usually extends to the other worlds. Between maxima it does not.
            return holds, ~holds | (left.frame != right.frame or self.subject.kind.sort == MAX)
        excess = right - left
        holds = np.abs(excess) <= TOLERANCE if op == "equal" else excess > (TOLERANCE if op == "less" else -TOLERANCE)
        return holds & self.always, ~holds & ~np.isnan(excess) & self.always

    def evaluate(self, term: Term, scope: Scope) -> Any:
        """Return a bitmask for a frame, an array for a number, or a `Valuation`."""
        term, scope = _resolve(term, scope)
        self._visited_count += 1
        if self._visited_count > MAX_VISITED_TERMS:
            raise UnsupportedTermError
        if term.op == "name" and term.value == self.subject.name and self.subject.frame:
            return self._transport(self.evaluate(self.subject.frame, {}))
        if term.op == "name" and term.value in self.bits:
            return self.bits[term.value]
        if term.op == "constant" and term.sort == NUMBER and abs(term.value) < 1e100:
            return np.float64(term.value)
        if term.op == "value":
            return self._read_entries(term, scope)
        if term.op in ("sum", "product", "min", "max", "join_all", "combine_all"):
            values = [self.evaluate(*item) for item in self._list_items(term.args[0], scope)]
        elif term.op == "count" and (bag := term.args[0]).op == "elements" and bag.args[0].op == "everything":
            return self._count_elements(self.evaluate(bag.args[1], scope))
        else:
            values = [self.evaluate(arg, scope) for arg in term.args]
        if term.sort == FRAME:
            return self._apply_to_frames(term.op, values)
        if term.sort == NUMBER and term.op in _NUMBER_FUNCTIONS and values and Valuation not in map(type, values):
            function = _NUMBER_FUNCTIONS[term.op]
            return function(values[0]) if function.nin == 1 else reduce(function, values)
        return self._apply_to_valuations(term.op, values)

    def _read_entries(self, term: Term, scope: Scope) -> Valuation:
        """Return `v[x & y]` on each outcome, where x and y range over the elements of frames."""
        if any(_resolve(key, scope)[0].op != "elements" for key in flatten_operands("intersection", term.args[1])):
            raise UnsupportedTermError
        return Valuation(0, self.evaluate(term.args[0], scope).values)

    def _apply_to_frames(self, op: str, values: list[Any]) -> int:
        if op in ("bottom", "join", "join_all"):
            return reduce(or_, values, 0)
        if op == "domain" or (op == "meet" and self.has_only_variables):
            return int(values[0].frame if op == "domain" else values[0] & values[1])
        raise UnsupportedTermError

    def _apply_to_valuations(self, op: str, values: list[Any]) -> Any:
        match op, values:
            case "transport", [Valuation(finer, _, True), frame] if self._is_below(frame, finer):
                return self._transport(frame)
            case "entropy", [Valuation(finer, _, True), frame, given] if self._is_below(frame | given, finer):
                ratios = self._transport(given).values / self._transport(frame | given).values
                logarithms = np.log2(ratios, out=np.zeros_like(ratios), where=self.weights > 0)
                return np.einsum("ij,ij->i", self.weights, logarithms) / self._transport(0).values[:, 0]
            case "total", [Valuation(_, _, True)]:
                return self._transport(0).values[:, 0]
            case "normalize", [Valuation(frame, marginal, True)]:
                return Valuation(frame, marginal / self._transport(0).values, self.subject.kind.is_normal)
            case ("combine" | "combine_all", [_, *_]) | ("multiply", [Valuation(), Valuation()]):
                frame = reduce(or_, (valuation.frame for valuation in values))
                return Valuation(frame, reduce(np.multiply, (valuation.values for valuation in values)))
            case "inverse", [Valuation(frame, entries)]:
                return Valuation(frame, np.divide(1, entries, out=np.zeros_like(entries), where=entries != 0))
        raise UnsupportedTermError

    def _count_elements(self, frame: int) -> Array:
        if self.has_only_variables:
            return self.outcomes.counts[self._list_indices(frame)].prod(axis=0, dtype=float)
        return count_values(self._get_classes(frame)).astype(float)

    def _is_below(self, frame: int, finer: int) -> bool:
        """A `Frame` is taken to be coarser than any other, since a claim about its marginal usually assumes that."""
        return not frame & ~finer or not self.has_only_variables

    def _list_items(self, bag: Term, scope: Scope, is_universal: bool = False) -> list[tuple[Term, Scope]]:
        """Return each item of `bag`. If `is_universal`, a frame's elements are one item: that of each outcome."""
        bag, scope = _resolve(bag, scope)
        match bag.op:
            case "elements" if is_universal and bag.args[0].op == "everything":
                return [(bag, scope)]
            case "bag":
                return [(item, scope) for item in bag.args]
            case "concat":
                return [item for half in bag.args for item in self._list_items(half, scope, is_universal)]
            case "for":
                scopes = [{**scope, bag.value: item} for item in self._list_items(bag.args[0], scope, is_universal)]
                return [item for inner in scopes for item in self._list_items(bag.args[1], inner, is_universal)]
        raise UnsupportedTermError

    def _list_indices(self, frame: int) -> list[int]:
        return [index for index in range(frame.bit_length()) if frame >> index & 1]

    def _get_classes(self, frame: int) -> Array:
        classes = self.outcomes.classes
        everything = np.full(classes.shape[1:], (1 << classes.shape[2]) - 1, classes.dtype)
        return reduce(np.bitwise_and, (classes[index] for index in self._list_indices(frame)), everything)

    @cached_property
    def _bit_planes(self) -> list[Array]:
        """For each bit of the small integer weights, the bitmask of the outcomes whose weight has it."""
        weights, dtype = self.outcomes.weights, self.outcomes.classes.dtype
        outcome_bits = 1 << np.arange(weights.shape[1], dtype=dtype)
        planes = ((weights >> bit & 1).astype(dtype) for bit in range(int(weights.max()).bit_length()))
        return [(plane @ outcome_bits)[:, None] for plane in planes]

    def _transport(self, frame: int) -> Valuation:
        """Return the subject's marginal on `frame`."""
        if frame not in self._marginals:
            classes, weights = self._get_classes(frame), self.weights
            row_count, outcome_count = weights.shape
            if len(classes) == 1 and self.subject.kind.sort != MAX:
                self._marginals[frame] = weights @ (classes[0] >> np.arange(outcome_count)[:, None] & 1).astype(float)
            elif self.gather is np.add and self.outcomes.weights.dtype.kind == "i":
                counts = sum(
                    np.bitwise_count(classes & plane).astype(np.uint16) << bit
                    for bit, plane in enumerate(self._bit_planes)
                )
                self._marginals[frame] = np.asarray(counts * self._unit)
            else:
                # Each class is gathered at its first outcome.
                targets = np.bitwise_count(~classes & classes - 1) + np.arange(0, weights.size, outcome_count)[:, None]
                gathered = np.zeros(row_count * outcome_count)
                self.gather.at(gathered, targets.ravel(), weights.ravel())
                self._marginals[frame] = gathered[targets]
        return Valuation(frame, self._marginals[frame], is_marginal=True)


_NUMBER_FUNCTIONS: dict[str, np.ufunc] = {
    "add": np.add,
    "sum": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "product": np.multiply,
    "divide": np.divide,
    "power": np.power,
    "min": np.minimum,
    "max": np.maximum,
    "abs": np.abs,
    "log2": np.log2,
}


def _resolve(term: Term, scope: Scope) -> tuple[Term, Scope]:
    """Return the first term below the names, assignments and calls at the top of `term`, with its scope."""
    while True:
        if term.op == "name" and term.value in scope:
            term, scope = scope[term.value]
        elif term.op == "let":
            term, scope = term.args[1], {**scope, term.value: (term.args[0], scope)}
        elif term.op == "call":
            arguments = zip(term.value.parameters, term.args, strict=True)
            term, scope = term.value.body, {name: (argument, scope) for name, argument in arguments}
        elif term.op == "part" and (whole := _resolve(term.args[0], scope))[0].op == "tuple":
            term, scope = whole[0].args[term.value], whole[1]
        else:
            return term, scope
