"""A computed value beside the value that a paper states."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

lazy from exact.display.grids import render_text_table


class ValueComparison(NamedTuple):
    """A computed value and the value that the paper states, both as text."""

    label: str
    computed: str
    stated: str
    agrees: bool
    line: int = 0  # of the assertion; 0 if it is not in a claim file
    decimal: str = ""  # the computed value, if it is a number that is not an integer
    note: str = ""  # on a mismatch: the values of the operands of a condition, or a remedy

    @property
    def computed_with_decimal(self) -> str:
        return f"{self.computed} ({self.decimal})" if self.decimal else self.computed

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value or key not in self._field_defaults}


def summarize_comparisons(values: Sequence[ValueComparison]) -> str:
    return f"{sum(value.agrees for value in values)} of {len(values)} value{'s' * (len(values) != 1)} as stated"


def iter_comparison_lines(values: Sequence[ValueComparison]) -> Iterator[str]:
    """Yield `values` as a table, and then their notes. If some agree, the others are marked."""
    if not values:
        return
    has_marks = any(value.agrees for value in values)
    rows = [
        [
            f"line {value.line}: " * bool(value.line and not has_marks) + value.label,
            value.computed_with_decimal,
            value.stated,
            "<- differ" * (has_marks and not value.agrees),
        ]
        for value in values
    ]
    yield from render_text_table(["", "computed", "stated", ""], rows).split("\n")
    yield from (f"line {value.line}: {value.note}" for value in values if value.note)
