"""Evaluation of terms whose only numbers are counts, on all rows of a batch at once.

No supported operator is partial, so every operand is evaluated and nothing short-circuits. Whether a term is supported
depends on the number of worlds but not on the rows, so a configuration is treated alike in every batch.
"""

import operator
from collections.abc import Callable, Mapping
from functools import partial, reduce
from time import monotonic
from typing import Any

import numpy as np

from counterexamples.batches import frames, tensors
from counterexamples.batches.frames import Array, BatchTooLarge, UnsupportedTerm
from counterexamples.batches.tensors import CoefficientTensor
from exact.budget import DeadlineExceeded
from exact.claims.terms import EVENT, FRAME, NUMBER, TRUTH, VALUATIONS, Sort, Term

MAX_OPERATIONS = 12_000
MAX_MAGNITUDE = 2**31

MaskedBag = list[tuple[Array, Any]]  # each item with the rows in which it is present
UnsupportedTerms = set[tuple[int, bool]]


class _JoinClosedBag(MaskedBag):
    """A bag of frames that already contains each of their joins exactly once."""


def _check_magnitude(number: Array) -> Array:
    """Return `number`, or raise `BatchTooLarge` if a further multiplication could overflow."""
    if np.abs(number).max() >= MAX_MAGNITUDE:
        raise BatchTooLarge
    return number


_STATELESS_OPERATIONS: dict[str, Callable[..., Any]] = {
    "tuple": lambda *parts: parts,
    "concat": operator.add,
    "not": operator.invert,
    "and": operator.and_,
    "or": operator.or_,
    "less": operator.lt,
    "at_most": operator.le,
    "coarser": frames.coarser,
    "subset": lambda s, t: s & t == s,
    "nonempty": lambda s: s != 0,
    "add": lambda a, b: _check_magnitude(a + b),
    "subtract": lambda a, b: _check_magnitude(a - b),
    "multiply": lambda a, b: _check_magnitude(a * b),
    "abs": np.abs,
    "join": operator.and_,
    "meet": frames.meet,
    "domain": operator.attrgetter("frame"),
    "intersection": operator.and_,
    "union": operator.or_,
    "saturate": frames.saturate,
    "elements": lambda s, frame: list(zip(frames.mark_first_worlds(frame) & (frame & s != 0), frame, strict=True)),
    "combine": tensors.combine,
    "plus": tensors.plus,
    "transport": tensors.transport,
    "contour": tensors.contour,
}
_MONOTONE_OPERATORS = ("and", "or", "all", "any", "bag", "concat")


class BatchEvaluator:
    """Evaluates terms on `row_count` configurations of `world_count` worlds.

    Raises `UnsupportedTerm` for an operator that it lacks, and for a term of more than `MAX_OPERATIONS` operations.
    """

    def __init__(self, world_count: int, row_count: int, deadline: float) -> None:
        self._deadline = deadline
        self._operation_count = 0
        self._all_rows = np.ones(row_count, bool)
        self._bottom = bottom = frames.bottom(world_count, row_count)
        empty_event, zero = np.zeros(row_count, bottom.dtype), np.zeros(row_count, np.int64)
        self._implementations: dict[str, Callable[..., Any]] = _STATELESS_OPERATIONS | {
            "bag": lambda *items: [(self._all_rows, item) for item in items],
            "count": lambda bag: sum((present for present, _ in bag), zero),
            "all": partial(_fold_bag, operator.and_, self._all_rows),
            "any": partial(_fold_bag, operator.or_, ~self._all_rows),
            "sum": partial(_fold_bag, _STATELESS_OPERATIONS["add"], zero),
            "product": partial(_fold_bag, _STATELESS_OPERATIONS["multiply"], zero + 1),
            "join_all": partial(_fold_bag, operator.and_, bottom),
            "union_all": partial(_fold_bag, operator.or_, empty_event),
            "independent": lambda bag, given: frames.independent(_fill_absent_items(bag, bottom), given),
            "bottom": lambda: bottom,
            "empty": lambda: empty_event,
            "everything": lambda: bottom[0],
            "complement": lambda s: s ^ bottom[0],
            "family": self._close_under_joins,
            "subsets": self._list_subsets,
        }

    def evaluate_root(
        self, term: Term, environment: Mapping[str, Any], unsupported_terms: UnsupportedTerms, *, asserted: bool = False
    ) -> Any:
        """Evaluate a top-level `term` with a fresh operation count.

        `unsupported_terms` caches failures for this size.
        """
        if (id(term), asserted) in unsupported_terms:
            raise UnsupportedTerm
        self._operation_count = 0
        try:
            return self.evaluate(term, environment, asserted=asserted)
        except UnsupportedTerm:
            unsupported_terms.add((id(term), asserted))
            raise

    def evaluate(self, term: Term, environment: Mapping[str, Any], *, asserted: bool = False) -> Any:
        """Return the value of `term` in `environment`, for every row.

        With `asserted`, a truth value is a lower bound: it may be false where the term holds, but is never true where
        the term can fail.
        """
        self._count_operations(1)
        args = term.args
        match term.op:
            case "name" if term.value in environment:
                return environment[term.value]
            case "constant" if term.value.denominator == 1 and abs(term.value) < MAX_MAGNITUDE:
                return np.full(len(self._all_rows), int(term.value), bool if term.sort == TRUTH else np.int64)
            case "let":
                return self.evaluate(
                    args[1], {**environment, term.value: self.evaluate(args[0], environment)}, asserted=asserted
                )
            case "call":
                arguments = dict(
                    zip(term.value.parameters, (self.evaluate(arg, environment) for arg in args), strict=True)
                )
                return self.evaluate(term.value.body, arguments, asserted=asserted)
            case "if":
                branches = (self.evaluate(arg, environment, asserted=asserted) for arg in args[1:])
                return _select_by_row(self.evaluate(args[0], environment), *branches)
            case "for":
                return [
                    (present & inner, result)
                    for present, item in self.evaluate(args[0], environment)
                    for inner, result in self.evaluate(args[1], {**environment, term.value: item}, asserted=asserted)
                ]
        implementation = self._get_implementation(term, asserted)
        result = implementation(
            *(self.evaluate(arg, environment, asserted=asserted and term.op in _MONOTONE_OPERATORS) for arg in args)
        )
        self._count_operations(len(result) if isinstance(result, list) else 0)
        return result

    def _get_implementation(self, term: Term, asserted: bool) -> Callable[..., Any]:
        """Return the function for `term.op`, or raise `UnsupportedTerm`. For `asserted`, see `evaluate`."""
        match term.op:
            case "part":
                return operator.itemgetter(term.value)
            case "equal" if term.args[0].sort == FRAME:
                return frames.equal
            case "equal" if term.args[0].sort in (TRUTH, NUMBER, EVENT):
                return operator.eq
            case "equal" if term.args[0].sort in VALUATIONS and asserted:
                return tensors.are_identical
            case "unit":
                return partial(tensors.unit, term.sort)
            case "combine_all":
                return partial(self._combine_all, term.sort)
            case op if op in self._implementations:
                return self._implementations[op]
        raise UnsupportedTerm

    def _count_operations(self, count: int) -> None:
        self._operation_count += count
        if self._operation_count > MAX_OPERATIONS:
            raise UnsupportedTerm
        if monotonic() > self._deadline:
            raise DeadlineExceeded

    def _close_under_joins(self, bag: MaskedBag) -> MaskedBag:
        """Return all joins of the frames in `bag`. In each row, a join that repeats an earlier one is masked out."""
        if isinstance(bag, _JoinClosedBag):
            return bag
        joins = _JoinClosedBag([(self._all_rows, self._bottom)])
        for frame in _fill_absent_items(bag, self._bottom):
            for _, other in list(joins):
                self._count_operations(len(joins))
                join = frame & other
                joins.append((~np.any([frames.equal(join, known) for _, known in joins], axis=0), join))
        return joins

    def _list_subsets(self, frame: Array) -> MaskedBag:
        """Return every event, present in the rows where it is a union of elements of `frame`."""
        self._count_operations(2 ** len(frame))
        events = (np.full(frame.shape[1], event, frame.dtype) for event in range(2 ** len(frame)))
        return [(frames.saturate(event, frame) == event, event) for event in events]

    def _combine_all(self, sort: Sort, bag: MaskedBag) -> CoefficientTensor:
        if not all(present.all() for present, _ in bag):
            raise BatchTooLarge
        return reduce(tensors.combine, (item for _, item in bag), tensors.unit(sort, self._bottom))


def _fill_absent_items(bag: MaskedBag, neutral: Array) -> list[Array]:
    """Return the items of `bag`, with `neutral` in the rows where they are absent."""
    return [np.where(present, item, neutral) for present, item in bag]


def _fold_bag(operation: Callable[[Array, Array], Array], neutral: Array, bag: MaskedBag) -> Array:
    return reduce(operation, _fill_absent_items(bag, neutral), neutral)


def _select_by_row(condition: Array, then: Any, otherwise: Any) -> Any:
    """Return `then` in the rows where `condition` holds, and `otherwise` in the others."""
    if isinstance(then, CoefficientTensor):
        raise UnsupportedTerm
    if isinstance(then, tuple):
        return tuple(_select_by_row(condition, a, b) for a, b in zip(then, otherwise, strict=True))
    if isinstance(then, list):
        return [(condition & p, item) for p, item in then] + [(~condition & p, item) for p, item in otherwise]
    return np.where(condition, then, otherwise)
