"""The contingency tables of the independence tests on records."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from exact.errors import LimitError, SeparoidError
from exact.factorization.levels import compute_levels
from exact.frames.bitmasks import list_set_bits
from exact.statistics.contingency import Fit, fit_table
from exact.statistics.records import Box, Records, format_box

MAX_CELLS_OF_ALL_LEVELS = 500_000


class RecordTables:
    """The counts of X, Y and Z, each a group of variables, and the combinations of their sets that cannot occur."""

    def __init__(
        self, records: Records, x: Sequence[str], y: Sequence[str], z: Sequence[str], impossible: Records | None
    ) -> None:
        names = [*x, *y, *z]
        if not x or not y:
            raise SeparoidError("name at least one variable for each of the two sides of the test")
        for name, occurrences in Counter(names).items():
            if occurrences > 1:
                raise SeparoidError(f"the variable {name} is named twice; X, Y and Z must have no variable in common")
        if not len(records):
            raise SeparoidError("there are no records to test")
        for name in impossible.names if impossible else ():
            if name not in names:
                raise SeparoidError(f"the structural zeros name {name}, which is not among {', '.join(names)}")
        self._zeros = impossible.counts if impossible else {}
        self._zero_columns = [names.index(name) for name in impossible.names] if impossible else []
        self._slices: dict[Box, Counter[tuple[Box, Box]]] = defaultdict(Counter)
        for (row, column, level), count in records.count_by_groups(x, y, z).items():
            if self._is_impossible(row + column + level):
                raise SeparoidError(
                    f"{format_box(row + column + level)} is listed as impossible, but {count:,} of the records "
                    "have it; take it off the list or correct the records"
                )
            self._slices[level][row, column] = count
        self.sets = sorted(self._slices)
        """The sets of Z that occur."""
        self._cells = sorted({cell for counts in self._slices.values() for cell in counts})
        self._xs, self._ys = (sorted({cell[side] for cell in self._cells}) for side in (0, 1))
        self._check_size(len(self.sets))
        self._values = [(i, value) for i, name in enumerate(z) for value in records.list_values(name)]
        self._bits = {value: 1 << bit for bit, value in enumerate(self._values)}
        self._fields = [sum(bit for (i, _), bit in self._bits.items() if i == field) for field in range(len(z))]
        self._masks = {level: self._encode_level(level) for level in self.sets}

    def list_levels(self) -> list[Box]:
        """Return the sets of Z and their non-empty intersections."""
        masks = compute_levels(
            self._masks.values(), is_nonempty=lambda mask: all(mask & field for field in self._fields)
        )
        self._check_size(len(masks))
        return sorted(map(self._decode_level, masks))

    def fit_joint(self, *, containing: bool = False) -> Fit[Box, Box]:
        """Fit (X, Y) against Z. A record counts for its own set of Z or, if `containing`, for each set inside that."""
        counts: dict[tuple[Box, Box], int] = {}
        zeros = set()
        for level in self.sets:
            counted = self._list_supersets(level) if containing else [level]
            counts |= {(x + y, level): count for (x, y), count in self._sum_counts(counted).items()}
            zeros |= {(x + y, level) for x, y in self._find_impossible_cells(self._cells, counted)}
        return fit_table(dict(sorted(counts.items())), impossible=zeros)

    def fit_level(self, level: Box) -> Fit[Box, Box]:
        """Fit X against Y, on the records whose set of Z contains `level`."""
        counted = self._list_supersets(level)
        cells = ((x, y) for x in self._xs for y in self._ys)
        return fit_table(
            dict(sorted(self._sum_counts(counted).items())), impossible=self._find_impossible_cells(cells, counted)
        )

    def count_printed_degrees_of_freedom(self) -> int:
        """Return the paper's count for model (7): cells, minus parameters, minus one for each structural zero."""
        cells = [(x, y) for x in self._xs for y in self._ys]
        zeros = sum(len(self._find_impossible_cells(cells, [level])) for level in self.sets)
        return (len(cells) - 1) * (len(self.sets) - 1) - zeros

    def _list_supersets(self, level: Box) -> list[Box]:
        mask = self._encode_level(level)
        return [other for other, other_mask in self._masks.items() if other_mask & mask == mask]

    def _sum_counts(self, sets: Iterable[Box]) -> Counter[tuple[Box, Box]]:
        total: Counter[tuple[Box, Box]] = Counter()
        for level in sets:
            total.update(self._slices[level])
        return total

    def _find_impossible_cells(self, cells: Iterable[tuple[Box, Box]], sets: Sequence[Box]) -> set[tuple[Box, Box]]:
        """Return those `cells` of (X, Y) that are structural zeros with every one of the `sets` of Z."""
        if not self._zeros:
            return set()
        return {(x, y) for x, y in cells if all(self._is_impossible(x + y + level) for level in sets)}

    def _is_impossible(self, record: Box) -> bool:
        return tuple(record[i] for i in self._zero_columns) in self._zeros

    def _encode_level(self, level: Box) -> int:
        """Return `level` as a bitmask with a bit for each value of each variable, which preserves intersection and
        inclusion.
        """
        return sum(self._bits[i, value] for i, members in enumerate(level) for value in members)

    def _decode_level(self, mask: int) -> Box:
        return tuple(tuple(self._values[bit][1] for bit in list_set_bits(mask & field)) for field in self._fields)

    def _check_size(self, level_count: int) -> None:
        if len(self._xs) * len(self._ys) * level_count > MAX_CELLS_OF_ALL_LEVELS:
            raise LimitError(
                f"{len(self._xs):,} sets of X, {len(self._ys):,} of Y and {level_count:,} levels of Z make more "
                f"than the limit of {MAX_CELLS_OF_ALL_LEVELS:,} cells; join some values"
            )
