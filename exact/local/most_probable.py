"""Most probable configurations, with all ties. Kohlas, section 7.2.

The solutions are traced back element by element: for each best element of a node, the best compatible elements of
each child. Intersecting the nodes' sets of solutions instead would admit configurations that are not solutions.

Short integer scores select the candidates, and only those are computed exactly. A factor's score is its logarithm in
fixed point, or its rank negated and scaled, rounded down by less than `MAX_SCORE_ERROR`. Scores combine by addition,
transport takes the greatest, and a negative score marks an impossible element.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import prod
from operator import add, mul
from typing import Any, NamedTuple

import numpy as np

from exact.errors import SeparoidError, UndefinedError
from exact.frames import block_arrays
from exact.frames.block_arrays import BlockArray
from exact.frames.frame import Frame, bottom
from exact.frames.independence import join
from exact.frames.limits import check_size
from exact.frames.projections import compute_projection
from exact.frames.structure import compute_block_arrays
from exact.frames.variables import Label
from exact.local.architectures import Factors, Propagation, assign_factors, is_nonnegative_rational
from exact.local.trees import MarkovTree
from exact.messages import describe_type
from exact.numbers import Number, format_short, make_ratio
from exact.valuations.potentials import ProductTable
from exact.valuations.rational_arrays import Array
from exact.valuations.semirings import Ranking
from exact.valuations.table import TableValuation

MAX_TIED_ELEMENTS = 2**22  # of one node
MAX_SCORE_ERROR = 2

_FRACTION_BITS = 24  # of a fixed-point score
_IMPOSSIBLE_SCORE = -(2**61)


@dataclass(frozen=True, repr=False, eq=False)
class Solutions[C]:
    """The best value, and the number of elements of the frame that attain it. Iteration lists them one at a time."""

    value: Number
    count: int
    frame: Frame
    make_iterator: Callable[[], Iterator[C]]

    def __iter__(self) -> Iterator[C]:
        return self.make_iterator()

    def __repr__(self) -> str:
        return f"Solutions(value={format_short(self.value)}, count={format_short(self.count)})"


class _Candidates(NamedTuple):
    """The elements of a node that may be optimal, for each case that the parent's element selects.

    A case is an element of the meet of the two frames or, where they do not commute, of the parent's frame.
    """

    cases: dict[int, int]  # for each element of the parent that may be part of a solution
    best: dict[int, list[int]]  # for each case

    def list_elements(self) -> list[int]:
        return sorted({element for group in self.best.values() for element in group})


def most_probable(tree: MarkovTree, factors: Factors[TableValuation]) -> Solutions[Label]:
    """Return the greatest value, or least rank, of the combination of `factors` on `tree`, and the labels that attain
    it.

    They are elements of the join of the tree's frames. A `Potential` is read as a `MaxPotential`.
    """
    factors_by_node = {
        node: list(map(_make_comparable, group)) for node, group in assign_factors(tree, factors).items()
    }
    factor_list = [factor for group in factors_by_node.values() for factor in group]
    score_factor = make_scorer(factor_list)
    propagation = Propagation(tree, {node: list(map(score_factor, group)) for node, group in factors_by_node.items()})
    candidates = _find_candidates(propagation, slack=MAX_SCORE_ERROR * len(factor_list))
    value, count = _select_exact_optima(
        candidates,
        propagation,
        [factors_by_node[node] for node in propagation.nodes],
        are_ranks=isinstance(factor_list[0], Ranking),
    )
    if isinstance(factor_list[0], ProductTable):
        value = make_ratio(value, prod(factor.entries.denominator for factor in factor_list))
    joint_frame, parents, frames = join(tree.values()), propagation.parents, propagation.frames
    return Solutions(
        value,
        count,
        joint_frame,
        lambda: map(_make_label_function(joint_frame, frames), _iter_solutions(candidates, parents)),
    )


def _make_comparable(factor: TableValuation) -> Any:
    """Return `factor` with entries that are ordered as its values are. Raises SeparoidError for other algebras."""
    if isinstance(factor, Ranking):
        return factor
    if not isinstance(factor, ProductTable):
        raise SeparoidError(
            f"tracing back would miss ties of {describe_type(factor)}: it needs a combination in which a better "
            "part always makes a better whole, as with Potential, MaxPotential, Possibility and Ranking"
        )
    if not is_nonnegative_rational(integers := factor.to_common_denominator()):
        raise SeparoidError("the best configuration is found only among numbers of 0 or more; substitute such")
    return integers


def _find_candidates(propagation: Propagation[ScoreTable], *, slack: int) -> list[_Candidates]:
    """Return each node's elements whose scores are within `slack` of the best, which include those of all solutions."""
    collected = propagation.collect()
    tables = collected.accumulated
    root_maximum = tables[-1].transport(bottom)
    if root_maximum.entries.array.item() < 0:
        raise UndefinedError("every configuration is impossible, so none is most probable; the factors contradict")
    candidates = {len(tables) - 1: _select_near_optimal(tables[-1], root_maximum, bottom, [0], slack)}
    for node, parent in reversed(list(enumerate(propagation.parents))):
        reached = candidates[parent].list_elements()
        candidates[node] = _select_near_optimal(
            tables[node], collected.upward[node], propagation.frames[parent], reached, slack
        )
    return [candidates[node] for node in range(len(tables))]


def _select_near_optimal(
    table: ScoreTable, message: ScoreTable, parent: Frame, reached: list[int], slack: int
) -> _Candidates:
    """Return the elements of `table` within `slack` of `message`, which holds the best score of each case.

    Only the cases of the elements `reached` of the frame `parent` are considered.
    """
    frame, shared = table.domain, message.domain
    numbering = ScoreTable.from_scores(shared, np.arange(shared.size))
    cases = _get_entries_at(numbering, parent, reached)
    thresholds = np.full(shared.size, np.iinfo(np.int64).max)
    thresholds[cases] = np.maximum(message.entries.array.ravel()[cases] - slack, 0)
    if shared <= frame:
        elements = np.flatnonzero(
            table.entries.array >= ScoreTable.from_scores(shared, thresholds).align_entries(frame).array
        )
        element_cases = _get_entries_at(numbering, frame, elements)
    else:
        elements, element_cases = block_arrays.find_intersecting_blocks(*compute_block_arrays(frame, shared))
        is_near = table.entries.array.ravel()[elements] >= thresholds[element_cases]
        elements, element_cases = elements[is_near], element_cases[is_near]
    check_size(len(elements), "the list of a node's tied elements", limit=MAX_TIED_ELEMENTS)
    best: dict[int, list[int]] = {}
    for case, element in zip(element_cases.tolist(), elements.tolist(), strict=True):
        best.setdefault(case, []).append(element)
    return _Candidates(dict(zip(reached, cases.tolist(), strict=True)), best)


def _get_entries_at(table: TableValuation, finer: Frame, elements: Array | list[int]) -> Array:
    """Return the entries of `table` at `elements`, which are indices into the frame `finer`."""
    return np.asarray(np.broadcast_to(table.align_entries(finer).array, finer.shape).flat[elements])


def _select_exact_optima(
    candidates: Sequence[_Candidates],
    propagation: Propagation[ScoreTable],
    factors: Sequence[list[TableValuation]],
    *,
    are_ranks: bool,
) -> tuple[Any, int]:
    """Evaluate `candidates` exactly from the leaves up, and keep only the optimal ones. Return their value and count.

    `factors` lists each node's tables, and `are_ranks` selects min-plus arithmetic. The number of completions of an
    element multiplies over its node's children, and adds over each child's candidates.
    """
    times, select_best = (add, min) if are_ranks else (mul, max)
    values = [dict.fromkeys(node_candidates.list_elements(), 0 if are_ranks else 1) for node_candidates in candidates]
    completion_counts = [dict.fromkeys(node_values, 1) for node_values in values]
    for node, (cases, best) in enumerate(candidates):
        node_values, elements = values[node], list(values[node])
        for factor in factors[node]:
            entries = _get_entries_at(factor, propagation.frames[node], elements).tolist()
            node_values = dict(zip(elements, map(times, node_values.values(), entries, strict=True), strict=True))
        outcomes = {}
        for case, group in best.items():
            optimum = select_best(map(node_values.__getitem__, group))
            group[:] = [element for element in group if node_values[element] == optimum]
            outcomes[case] = optimum, sum(map(completion_counts[node].__getitem__, group))
        values[node] = completion_counts[node] = {}
        if node < len(propagation.parents):
            parent = propagation.parents[node]
            for element, case in cases.items():
                values[parent][element] = times(values[parent][element], outcomes[case][0])
                completion_counts[parent][element] *= outcomes[case][1]
    return outcomes[0]


def _iter_solutions(candidates: Sequence[_Candidates], parents: Sequence[int]) -> Iterator[list[int]]:
    """Yield each solution as an element for each node. Every one of `candidates` extends, so each takes linear time."""
    elements = [0] * len(candidates)
    pending = [iter(candidates[-1].best[0])]
    while pending:
        node = len(candidates) - len(pending)
        element = next(pending[-1], None)
        if element is None:
            pending.pop()
            continue
        elements[node] = element
        if node:
            cases, best = candidates[node - 1]
            pending.append(iter(best[cases[elements[parents[node - 1]]]]))
        else:
            yield list(elements)


def _make_label_function(joint_frame: Frame, frames: Sequence[Frame]) -> Callable[[list[int]], Label]:
    """Return a function from one element of each of `frames` to the label of their intersection in `joint_frame`."""
    if not all(frame.is_product for frame in frames):
        rows = np.stack([compute_projection(joint_frame, frame) for frame in frames], axis=1)
        index = {tuple(row): element for element, row in enumerate(rows.tolist())}
        return lambda elements: joint_frame.get_label(index[tuple(elements)])
    label_sources: dict[str, tuple[int, int, Sequence[Label]]] = {}
    for node, frame in enumerate(frames):
        stride = frame.size
        for variable in frame.variables:
            stride //= len(variable.labels)
            if len(variable.labels) == joint_frame.shape[joint_frame.axes[variable.name]]:
                label_sources[variable.name] = node, stride, variable.labels
    ordered = [label_sources[name] for name in joint_frame.names]

    def get_label(elements: list[int]) -> Label:
        parts = tuple(labels[elements[node] // stride % len(labels)] for node, stride, labels in ordered)
        return parts[0] if len(parts) == 1 else parts

    return get_label


class _ScoreArray(NamedTuple):
    """An array of scores, with the part of `EntryArray` that combination and transport use."""

    array: Array

    def with_array(self, array: Array) -> _ScoreArray:
        return _ScoreArray(array)

    def multiply(self, other: _ScoreArray, size: int) -> _ScoreArray:
        total = self.array + other.array
        return _ScoreArray(np.maximum(total, _IMPOSSIBLE_SCORE, out=total))

    def aggregate(self, plus: np.ufunc, segment_starts: BlockArray | None = None) -> _ScoreArray:
        return _ScoreArray(
            plus.reduce(self.array, -1) if segment_starts is None else plus.reduceat(self.array, segment_starts)
        )


class ScoreTable(TableValuation):
    """A table of scores. It supports only what the collect algorithm needs: units, combination and transport."""

    algebra = "score"
    plus = np.maximum
    zero, one = _IMPOSSIBLE_SCORE, 0

    @classmethod
    def read_value(cls, value: Any) -> Number:
        return int(value)

    @classmethod
    def encode_values(cls, values: list[Number]) -> Any:
        return _ScoreArray(np.array(values, np.int64))

    @staticmethod
    def from_scores(frame: Frame, scores: Array | list[int]) -> Any:
        entries: Any = _ScoreArray(np.asarray(scores, np.int64).reshape(frame.shape))
        return ScoreTable.from_entries(frame, entries)

    def _find_optima(self, array: Array) -> Array:
        return np.asarray(array == array.max())


def make_scorer(factors: Iterable[TableValuation]) -> Callable[[TableValuation], ScoreTable]:
    """Return a function that converts any of `factors` to a table of scores, all on one scale."""
    ranks = (rank for factor in factors if isinstance(factor, Ranking) for rank in factor.values())
    finite = [rank for rank in ranks if rank != math.inf]
    max_rank = max(finite, default=0)
    rank_range = max_rank - min(finite, default=0) or 1

    def score_rank(rank: Any) -> int:
        return _IMPOSSIBLE_SCORE if rank == math.inf else int((max_rank - rank) * 2**_FRACTION_BITS // rank_range)

    score_numerator = cache(compute_fixed_point_log)

    def score_factor(factor: TableValuation) -> Any:
        entries = factor.entries.array.ravel().tolist()
        return ScoreTable.from_scores(
            factor.domain, list(map(score_rank if isinstance(factor, Ranking) else score_numerator, entries))
        )

    return score_factor


def compute_fixed_point_log(numerator: int) -> int:
    """Return log2(`numerator`) in fixed point, by repeated squaring of its leading 64 bits.

    Each squaring gives one bit.
    """
    if not numerator:
        return _IMPOSSIBLE_SCORE
    result = numerator.bit_length() - 1
    leading = numerator << 63 >> result
    for _ in range(_FRACTION_BITS):
        leading = leading * leading >> 63
        next_bit = leading >> 64
        result, leading = 2 * result + next_bit, leading >> next_bit
    return result
