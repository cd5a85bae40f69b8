"""Set-valued records: a column for each variable, and a set of its values in each cell."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from exact.errors import LimitError, SeparoidError
from exact.messages import suggest_name

MAX_RECORDS = 500_000_000

Box = tuple[tuple[str, ...], ...]
"""A set of values for each of several variables, each set in sorted order."""

Names = str | Sequence[str]
"""One variable or several."""


class Records:
    """Records, with the number of times that each occurs.

    `rows` lists them, or maps each to its count. A cell is one value or a collection of values, and values are
    compared as text.
    """

    def __init__(self, names: Sequence[str], rows: Iterable[Sequence[Any]] | Mapping[Any, int]) -> None:
        self._names = tuple(names)
        if len(set(self._names)) < len(self._names):
            raise SeparoidError(f"the variables {', '.join(self._names)} must have different names")
        counts: Counter[Box] = Counter()
        for row, count in rows.items() if isinstance(rows, Mapping) else ((row, 1) for row in rows):
            if isinstance(row, str) or len(row) != len(self._names):
                raise SeparoidError(f"the record {row!r} must have one cell for each of {', '.join(self._names)}")
            if count < 0 or count != int(count):
                raise SeparoidError(f"the record {row!r} has the count {count}; give a whole number from 0 up")
            counts[tuple(map(_read_cell, row))] += int(count)
        if counts.total() > MAX_RECORDS:
            raise LimitError(f"there are more than the limit of {MAX_RECORDS:,} records")
        self._counts = dict(sorted((+counts).items()))

    @property
    def names(self) -> tuple[str, ...]:
        return self._names

    @property
    def counts(self) -> Mapping[Box, int]:
        return MappingProxyType(self._counts)

    def __len__(self) -> int:
        return sum(self._counts.values())

    def __repr__(self) -> str:
        return f"<{len(self):,} records of {', '.join(self._names)}>"

    def list_values(self, name: str) -> tuple[str, ...]:
        """Return the sorted values that the records contain for the variable `name`."""
        column = self._get_column_index(name)
        return tuple(sorted({value for record in self._counts for value in record[column]}))

    def count_by_groups(self, *groups: Sequence[str]) -> Counter[tuple[Box, ...]]:
        """Return the record counts over the variables in `groups`, keyed by one box for each group."""
        columns = [[self._get_column_index(name) for name in group] for group in groups]
        counts: Counter[tuple[Box, ...]] = Counter()
        for record, count in self._counts.items():
            counts[tuple(tuple(record[i] for i in group) for group in columns)] += count
        return counts

    def _get_column_index(self, name: str) -> int:
        if name not in self._names:
            known = ", ".join(self._names)
            raise SeparoidError(
                f"no variable is named {name!r}; the records have {known}{suggest_name(name, self._names)}"
            )
        return self._names.index(name)


def to_name_tuple(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def parse_names(text: str) -> tuple[str, ...]:
    """Parse `text`, such as X,Z or (X, Z) on a command line, into variable names."""
    text = text.strip()
    inside = text[1:-1] if text[:1] + text[-1:] in ("()", "{}") else text
    return tuple(name.strip() for name in inside.split(",") if name.strip())


def format_box(box: Box) -> str:
    return " × ".join("{" + ", ".join(members) + "}" for members in box)


def _read_cell(cell: Any) -> tuple[str, ...]:
    """Return the values of `cell`, a value or a collection, as sorted strings. Raises SeparoidError if it has none."""
    if cell is None or cell != cell:
        raise SeparoidError(f"a cell holds {cell}; for a value that is not known, give the set of all values")
    members = {str(cell)} if isinstance(cell, str) or not isinstance(cell, Iterable) else set(map(str, cell))
    if not members:
        raise SeparoidError("a cell holds the empty set; give at least one value")
    return tuple(sorted(members))
