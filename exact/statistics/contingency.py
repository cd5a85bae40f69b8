"""The log-linear model ln E(n_ij) = f + δ_i + δ_j of a two-way table, with structural zeros.

Model (7) of the factorization paper is this model with the cells of (X, Y) as rows and the sets of Z as columns.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import copysign, sqrt
from types import MappingProxyType

from exact.errors import LimitError

MAX_CELLS = 100_000

_FIXED_POINT_SCALE = 2**96
_INVERSE_TOLERANCE = 10**22
_ROUNDING_SCALE = 10**15
_MAX_ITERATIONS = 10_000


@dataclass(frozen=True)
class Fit[Row: Hashable, Column: Hashable]:
    """The counts and the maximum-likelihood fit, over the cells that can be positive under the observed margins.

    Without structural zeros the fit is exact. With them it may be irrational, and `exact` is then false: it is a
    rational approximation whose margins are right to about 15 digits.
    """

    observed: Mapping[tuple[Row, Column], int]
    expected: Mapping[tuple[Row, Column], Fraction]
    degrees_of_freedom: int
    exact: bool

    @cached_property
    def statistic(self) -> Fraction:
        """Pearson's χ², the sum of the squared residuals. It is Σ n²/e − Σ n, as the fit has the same total."""
        terms = (count * count / self.expected[cell] for cell, count in self.observed.items() if count)
        if not self.exact:
            terms = (Fraction(round(term * _ROUNDING_SCALE), _ROUNDING_SCALE) for term in terms)
        return max(sum(terms, Fraction()) - sum(self.observed.values()), Fraction())

    def compute_squared_residual(self, cell: tuple[Row, Column]) -> Fraction:
        return (self.observed[cell] - self.expected[cell]) ** 2 / self.expected[cell]

    def compute_residual(self, cell: tuple[Row, Column]) -> float:
        """Return the standardized residual (n − e) / √e of `cell`, for display."""
        return copysign(sqrt(self.compute_squared_residual(cell)), self.observed[cell] - self.expected[cell])


def fit_table[Row: Hashable, Column: Hashable](
    counts: Mapping[tuple[Row, Column], int], *, impossible: Collection[tuple[Row, Column]] = ()
) -> Fit[Row, Column]:
    """Fit independence of rows and columns to `counts`, on the cells that are not `impossible`.

    The degrees of freedom are the number of cells minus the rank of the design. A cell that the margins force to zero,
    such as one in an empty row, is left out of both.
    """
    counts = {cell: count for cell, count in counts.items() if count}
    rows, columns = compute_margins(counts)
    if len(rows) * len(columns) > MAX_CELLS:
        raise LimitError(
            f"a table of {len(rows):,} by {len(columns):,} different sets is past the limit of {MAX_CELLS:,} cells; "
            "join some values"
        )
    cells = [(row, column) for row in rows for column in columns if (row, column) not in impossible]
    expected: dict[tuple[Row, Column], Fraction] = {}
    degrees_of_freedom, exact = 0, True
    for block in _iter_components(cells, counts) if len(cells) < len(rows) * len(columns) else filter(None, [cells]):
        block_rows, block_columns = compute_margins({cell: counts.get(cell, 0) for cell in block})
        degrees_of_freedom += len(block) - (len(block_rows) + len(block_columns) - 1)
        if len(block) == len(block_rows) * len(block_columns):
            total = block_rows.total()
            expected |= {(row, column): Fraction(rows[row] * columns[column], total) for row, column in block}
        else:
            fitted, is_exact = _fit_proportionally(block, block_rows, block_columns)
            expected |= fitted
            exact &= is_exact
    observed = {cell: counts.get(cell, 0) for cell in expected}
    return Fit(MappingProxyType(observed), MappingProxyType(expected), degrees_of_freedom, exact)


def compute_margins[Row: Hashable, Column: Hashable](
    counts: Mapping[tuple[Row, Column], int],
) -> tuple[Counter[Row], Counter[Column]]:
    """Return the row sums and the column sums of `counts`."""
    rows: Counter[Row] = Counter()
    columns: Counter[Column] = Counter()
    for (row, column), count in counts.items():
        rows[row] += count
        columns[column] += count
    return rows, columns


def _iter_components[Row: Hashable, Column: Hashable](
    cells: list[tuple[Row, Column]], filled: Collection[tuple[Row, Column]]
) -> Iterable[list[tuple[Row, Column]]]:
    """Yield the groups of `cells` among which records can move without changing the margins.

    A record may enter any cell and leave one that is `filled`. With an arc from row to column for the first and back
    for the second, the groups are the strongly connected components.
    """
    forward: dict[Hashable, list[Hashable]] = defaultdict(list)
    backward: dict[Hashable, list[Hashable]] = defaultdict(list)
    arcs: list[tuple[Hashable, Hashable]] = [((0, row), (1, column)) for row, column in cells]
    arcs += [((1, column), (0, row)) for row, column in filled]
    for tail, head in arcs:
        forward[tail].append(head)
        backward[head].append(tail)
    visited: set[Hashable] = set()
    for node in forward:
        if node not in visited:
            component = _find_reachable(node, forward) & _find_reachable(node, backward)
            visited |= component
            yield [(row, column) for row, column in cells if (0, row) in component and (1, column) in component]


def _find_reachable(start: Hashable, arcs: Mapping[Hashable, list[Hashable]]) -> set[Hashable]:
    reached, frontier = {start}, {start}
    while frontier := {head for tail in frontier for head in arcs[tail]} - reached:
        reached |= frontier
    return reached


def _fit_proportionally[Row: Hashable, Column: Hashable](
    cells: list[tuple[Row, Column]], rows: Counter[Row], columns: Counter[Column]
) -> tuple[dict[tuple[Row, Column], Fraction], bool]:
    """Fit e_ij = a_i · b_j on `cells` to the margins `rows` and `columns`, by Deming and Stephan's iteration.

    Returns the expected counts, and whether they are exact.
    """
    in_row: dict[Row, list[Column]] = defaultdict(list)
    in_column: dict[Column, list[Row]] = defaultdict(list)
    for row, column in cells:
        in_row[row].append(column)
        in_column[column].append(row)
    b = dict.fromkeys(columns, _FIXED_POINT_SCALE)
    for _ in range(_MAX_ITERATIONS):
        a = {i: rows[i] * _FIXED_POINT_SCALE**2 // sum(b[j] for j in in_row[i]) for i in rows}
        previous, b = b, {j: columns[j] * _FIXED_POINT_SCALE**2 // sum(a[i] for i in in_column[j]) for j in columns}
        if all(abs(b[j] - previous[j]) * _INVERSE_TOLERANCE <= b[j] for j in columns):
            break
    else:
        raise LimitError(f"the fit does not converge in {_MAX_ITERATIONS:,} iterations; declare fewer structural zeros")
    # Short fractions near the b_j are the exact solution if they meet the margins.
    largest = max(b.values())
    rounded = {j: Fraction(b[j], largest).limit_denominator(10**9) or Fraction(b[j], largest) for j in columns}
    scale = {i: rows[i] / sum((rounded[j] for j in in_row[i]), Fraction()) for i in rows}
    if all(rounded[j] * sum(scale[i] for i in in_column[j]) == columns[j] for j in columns):
        return {(i, j): scale[i] * rounded[j] for i, j in cells}, True
    return {(i, j): Fraction(a[i] * b[j], _FIXED_POINT_SCALE**2) for i, j in cells}, False
