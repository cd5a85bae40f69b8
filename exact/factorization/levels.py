"""The F-measure on bitmasks: one table for each level of the conditioning variables."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction

from exact.errors import LimitError
from exact.factorization.split import FactorFrames, MassByMask

MAX_LEVELS = 2_000


def compute_levels(sets: Iterable[int], *, is_nonempty: Callable[[int], bool] = bool) -> list[int]:
    """Return the bitmasks `sets` and their intersections that satisfy `is_nonempty`, smallest first.

    Any other set is contained in exactly the same members of `sets` as one of these, or in none.
    """
    levels: set[int] = set()
    for new in set(sets):
        levels |= {new, *filter(is_nonempty, {new & level for level in levels})}
        if len(levels) > MAX_LEVELS:
            raise LimitError(
                f"the sets of the conditioning variables have more than {MAX_LEVELS:,} different intersections; "
                "join some of their values"
            )
    return sorted(levels, key=lambda level: (level.bit_count(), level))


@dataclass(frozen=True)
class LevelTable:
    """F(S, T, V) for one level V: the mass of the focal sets that cover V and equal S ⋈ T above it.

    On boxes R × S × V this is equation (5) of the factorization paper. The commonalities of the sets that project
    to V are an invertible transform of the rows and columns of this table, so both have the same rank.
    """

    level: int
    cells: dict[tuple[int, int], Fraction]

    def compute_margin(self, side: int) -> dict[int, Fraction]:
        """Return the sums of the rows if `side` is 0, or of the columns if it is 1."""
        sums: dict[int, Fraction] = defaultdict(Fraction)
        for cell, value in self.cells.items():
            sums[cell[side]] += value
        return dict(sums)

    def find_nonzero_minor(self) -> tuple[tuple[int, int], tuple[int, int]] | None:
        """Return two rows and two columns with a non-zero determinant, or None if the table is a product."""
        if not self.cells:
            return None
        (first_row, first_column), pivot = next(iter(self.cells.items()))
        columns = self.compute_margin(1)
        for row in self.compute_margin(0):
            for column in columns:
                cross_product = self.cells.get((row, first_column), 0) * self.cells.get((first_row, column), 0)
                if pivot * self.cells.get((row, column), 0) != cross_product:
                    return (first_row, row), (first_column, column)
        return None


def iter_level_tables(masses: MassByMask, split: FactorFrames) -> Iterable[LevelTable]:
    """Yield the table of `masses` at each level of `split`. Each focal set must be the join of its projections."""
    projected = [
        (split.common.saturate(focal), split.left.saturate(focal), split.right.saturate(focal), value)
        for focal, value in masses.items()
    ]
    for level in compute_levels(projection for projection, *_ in projected):
        cells: dict[tuple[int, int], Fraction] = defaultdict(Fraction)
        for projection, left, right, value in projected:
            if projection & level == level:
                cells[left & level, right & level] += value
        yield LevelTable(level, {cell: value for cell, value in cells.items() if value})


def compute_f_value(masses: MassByMask, event: int, level: int) -> Fraction:
    """Return the sum of `masses` over the focal sets whose intersection with `level` is `event`."""
    return sum((value for focal, value in masses.items() if focal & level == event), Fraction())
