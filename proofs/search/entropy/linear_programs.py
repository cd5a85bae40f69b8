"""Finding the multipliers of a contradiction with HiGHS, and making them exact.

A column is one row of a certificate, and a constraint says that one unknown cancels (Farkas's lemma). Variables that
always occur together form a *block*, and the program has an entropy for each set of blocks.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations
from math import lcm
from time import monotonic
from typing import Any

lazy import flint
lazy import highspy
lazy import numpy as np

from exact.budget import DeadlineExceeded
from exact.logarithms import Rational
from proofs.kernel.entropy.checker import Branch, is_contradictory
from proofs.kernel.entropy.formulas import CONSTANT, Form, Unknown

type Array = np.typing.NDArray[Any]
type Triple = tuple[int, int, int]  # (A, B, C) for I(A; B | C)
type RowName = tuple[str, list[int]]  # a rule and its operands
type Rows = list[list[Any]]  # as in a certificate

MAX_BLOCKS = 10
MAX_SIMPLEX_ROWS = 400  # beyond, the interior point method with crossover is faster
MIN_BLOCKS_FOR_SUBFAMILY = 6
MAX_DENOMINATOR = 10_000
TOLERANCE = 1e-8


class TooManyVariablesError(Exception):
    def __init__(self, count: int) -> None:
        super().__init__(f"the linear program would have {count} variables, and its limit is {MAX_BLOCKS}")


def find_blocks(sets: Iterable[int]) -> list[int]:
    """Return the coarsest partition of the union of `sets` such that each of them is a union of blocks."""
    blocks: list[int] = []
    for variables in sets:
        rest = variables & ~sum(blocks)
        blocks = [part for block in blocks for part in (block & variables, block & ~variables) if part]
        blocks += [rest] * bool(rest)
    return sorted(blocks)


def iterate_sets(branch: Branch) -> Iterable[int]:
    """Yield the sets of variables in the facts and the copies of `branch`."""
    yield from {unknown for _, fact in branch.facts for unknown in fact.form if isinstance(unknown, int)}
    for copy in branch.copies:
        yield from (*copy.sources, copy.over, *(1 << copy.start + index for index in range(len(copy.sources))))


def list_unions(blocks: Sequence[int]) -> list[int]:
    """Return every union of `blocks`; the bits of its index select the blocks."""
    unions = [0]
    for block in blocks:
        unions += [union | block for union in unions]
    return unions


class LinearProgram:
    """Shannon's inequalities on the blocks of `branch`, with its facts and the further rows `names`."""

    def __init__(self, branch: Branch, names: Iterable[RowName], deadline: float, blocks: Iterable[int] = ()) -> None:
        self.branch, self.deadline = branch, deadline
        self.blocks = find_blocks([*blocks, *iterate_sets(branch)])
        if len(self.blocks) > MAX_BLOCKS:
            raise TooManyVariablesError(len(self.blocks))
        self.unions = list_unions(self.blocks)
        self.names = [("fact", [index]) for index in range(len(branch.facts))] + list(names)
        self.rows = [branch.derive_row(*name) for name in self.names]
        self.indices: dict[Unknown, int] = {union: index for index, union in enumerate(self.unions)}
        for unknown in (CONSTANT, *(unknown for row in self.rows for unknown in row.form)):
            self.indices.setdefault(unknown, len(self.indices))

    def find_contradiction(self) -> Rows | None:
        """Return rows with exact multipliers that sum to a contradiction, or None if there are none."""
        if len(self.blocks) >= MIN_BLOCKS_FOR_SUBFAMILY:
            mentioned = {self.indices[unknown] for row in self.rows for unknown in row.form if isinstance(unknown, int)}
            for triples in _iterate_subfamilies(mentioned, len(self.blocks)):
                if rows := self._find_contradiction(triples):
                    return rows
        return self._find_contradiction(_list_elemental_triples(len(self.blocks)))

    def find_independences(self) -> list[Triple]:
        """Return each elementary I(a; b | C) that the rows show to be 0: it has a multiplier in a sum that is 0."""
        triples = _list_elemental_triples(len(self.blocks))
        count = len(triples)
        # The first column of each inequality is rewarded up to 1, and the second takes any excess.
        costs, upper_bounds = [-1.0] * count + [0.0] * count, [1.0] * count + [np.inf] * count
        solution = self._solve(np.tile(triples, (2, 1)), costs, upper_bounds, normalization=False) or []
        found = (triple for triple, value in zip(triples.tolist(), solution, strict=False) if value > 0.5)
        return [self._expand(triple) for triple in found if triple[0] != triple[1]]

    def _expand(self, triple: Sequence[int]) -> Triple:
        return self.unions[triple[0]], self.unions[triple[1]], self.unions[triple[2]]

    def _find_contradiction(self, triples: Array) -> Rows | None:
        solution = self._solve(triples, [1.0] * len(triples), [np.inf] * len(triples), normalization=True)
        if solution is None:
            return None
        support = [index for index, value in enumerate(solution) if abs(value) > TOLERANCE]
        names = [
            ("shannon", list(self._expand(triples[index].tolist())))
            if index < len(triples)
            else self.names[index - len(triples)]
            for index in support
        ]
        multipliers = self._make_exact([solution[index] for index in support], names)
        if multipliers is None:
            return None
        rows = [
            [str(multiplier), rule, *operands] for multiplier, (rule, operands) in zip(multipliers, names, strict=True)
        ]
        return sorted((row for row in rows if row[0] != "0"), key=lambda row: row[1] == "shannon")

    def _make_exact(self, values: list[float], names: list[RowName]) -> Sequence[Rational] | None:
        """Round `values`; if the unknowns then do not cancel, solve for the multipliers of `names` exactly."""
        rows = [self.branch.derive_row(*name) for name in names]

        def is_contradiction(multipliers: Sequence[Rational]) -> bool:
            used = [(multiplier, row) for multiplier, row in zip(multipliers, rows, strict=True) if multiplier]
            return is_contradictory(used)

        rounded = [
            round(value)
            if abs(value - round(value)) < TOLERANCE
            else Fraction(value).limit_denominator(MAX_DENOMINATOR)
            for value in values
        ]
        if is_contradiction(rounded):
            return rounded
        solved = _solve_exactly([row.form for row in rows], values)
        return solved if solved and is_contradiction(solved) else None

    def _solve(
        self, triples: Array, costs: list[float], upper_bounds: list[float], *, normalization: bool
    ) -> list[float] | None:
        """Return the multipliers of Shannon's inequalities for `triples`, and then of `rows`.

        The constant of their sum is at most 0. With `normalization`, the multipliers of the strict rows exceed it by 1.
        """
        if (remaining := self.deadline - monotonic()) <= 0:
            raise DeadlineExceeded
        constant_index, count = self.indices[CONSTANT], len(self.indices) + 1
        columns = _build_columns(triples)
        starts, indices, values = [], [], list[float]()
        for row in self.rows:
            indices += [self.indices[unknown] for unknown in row.form]
            values += map(_to_float, row.form.values())
            if normalization and (gain := (row.relation == ">") - _to_float(row.form.get(CONSTANT, 0))):
                indices.append(count - 1)
                values.append(gain)
            starts.append(len(columns[1]) + len(indices))
        row_lower, row_upper = np.zeros(count), np.zeros(count)
        row_lower[[0, constant_index]], row_upper[0] = -np.inf, np.inf  # H(∅) is 0, so it need not cancel
        row_lower[-1] = row_upper[-1] = normalization
        lower_bounds = np.zeros(len(costs) + len(self.rows))
        lower_bounds[len(costs) :] = [-np.inf if row.relation == "=" else 0 for row in self.rows]
        solver = _get_solver()
        solver.setOptionValue("time_limit", solver.getRunTime() + remaining)
        solver.setOptionValue("solver", "simplex" if len(set(columns[1].tolist())) <= MAX_SIMPLEX_ROWS else "ipm")
        solver.passModel(
            len(lower_bounds),
            count,
            len(columns[1]) + len(indices),
            int(highspy.MatrixFormat.kColwise),
            int(highspy.ObjSense.kMinimize),
            0.0,
            np.array(costs + [0.0] * len(self.rows)),
            lower_bounds,
            np.array(upper_bounds + [np.inf] * len(self.rows)),
            row_lower,
            row_upper,
            np.concatenate([columns[0], np.array(starts, np.int32)]),
            np.concatenate([columns[1], np.array(indices, np.int32)]),
            np.concatenate([columns[2], values]),
            np.zeros(len(lower_bounds), np.int32),
        )
        solver.run()
        if solver.getModelStatus() == highspy.HighsModelStatus.kTimeLimit:
            raise DeadlineExceeded
        is_optimal = solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
        return list(solver.getSolution().col_value) if is_optimal else None


def _to_float(value: Any) -> float:
    """Return `value`, clipped to the range that HiGHS accepts. The exact check rejects what that distorts."""
    return float(max(-(10**12), min(10**12, value)))


@cache
def _get_solver() -> Any:
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("presolve", "off")
    solver.setOptionValue("threads", 1)
    return solver


@cache
def _list_elemental_triples(count: int) -> Array:
    """Return H(a | all others) and I(a; b | C) on `count` blocks, which imply Shannon's inequalities (Yeung, 1997)."""
    everything = (1 << count) - 1
    triples = [(1 << index, 1 << index, everything ^ 1 << index) for index in range(count)]
    for first, second in combinations([1 << index for index in range(count)], 2):
        triples += [(first, second, given) for given in range(everything + 1) if not given & (first | second)]
    return np.array(triples, np.int32).reshape(-1, 3)


def _build_columns(triples: Array) -> tuple[Array, Array, Array]:
    """Return the starts, indices and values of a sparse matrix. In each triple A = B, or A, B and C are disjoint."""
    first, second, given = triples.astype(np.int32).T
    indices = np.stack([first | given, given, second | given, first | second | given], axis=1)
    is_present = np.ones(indices.shape, bool)
    is_present[first == second, 2:] = False
    starts = np.concatenate([[0], np.cumsum(is_present.sum(axis=1))]).astype(np.int32)
    return starts, indices[is_present], np.broadcast_to([1.0, -1.0, 1.0, -1.0], indices.shape)[is_present]


def _iterate_subfamilies(mentioned: set[int], count: int) -> Iterator[Array]:
    """Yield small selections of Shannon's inequalities, near the `mentioned` sets, that often suffice.

    Each has H(A) + H(B) ≥ H(A ∪ B) + H(A ∩ B) and H(A ∪ B) ≥ H(A), for a seed A and those B for which all these sets
    are in a family. The seeds are the mentioned sets, or also their initial segments, as in the chain rule.
    """
    sets, prefixes = np.array(sorted(mentioned | {0})), (2 << np.arange(count)) - 1
    segments = np.union1d(sets[:, None] & prefixes, prefixes)
    neighbours = np.union1d(sets[:, None] | sets, sets[:, None] & sets)
    for seeds, family in ((segments, np.union1d(segments, sets)), (sets, neighbours)):
        if 4 * len(family) <= 3 << count:
            is_member = np.zeros(1 << count, bool)
            is_member[family] = True
            first, second = (part.ravel() for part in np.meshgrid(seeds, family))
            common = first & second
            is_used = is_member[common] & is_member[first | second] & (common != second)
            low, high = np.minimum(first ^ common, second ^ common), np.maximum(first ^ common, second ^ common)
            codes = np.unique(((np.where(low, low, high) << count | high) << count | common)[is_used])
            yield codes[:, None] >> np.array([2 * count, count, 0]) & (1 << count) - 1


def _solve_exactly(forms: list[Form], values: list[float]) -> list[Fraction] | None:
    """Return the multipliers near `values` for which the unknowns of `forms` cancel exactly, if they are unique."""
    unknowns = {unknown for form in forms for unknown in form} - {CONSTANT}
    matrix: list[list[Any]] = [[form.get(unknown, 0) for form in forms] for unknown in unknowns]
    scales = [lcm(*(entry.denominator for entry in row)) for row in matrix]
    integers = [[int(entry * scale) for entry in row] for row, scale in zip(matrix, scales, strict=True)]
    basis, nullity = flint.fmpz_mat(integers).nullspace()
    if nullity != 1:
        return None
    vector = [int(basis[index, 0]) for index in range(len(forms))]
    pivot = max(range(len(forms)), key=lambda index: abs(values[index]))
    scale = abs(vector[pivot]) * (1 if vector[pivot] * values[pivot] > 0 else -1)
    return [Fraction(entry, scale) for entry in vector] if scale else None
