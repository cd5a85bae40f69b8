"""The values of an instance as text and as tables, in the user's labels where there are any."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from fractions import Fraction
from math import prod
from typing import Any, NamedTuple

from exact.claims.instance_json import sort_events
from exact.claims.reference import partitions, tables
from exact.claims.reference.instances import Instance
from exact.claims.reference.partitions import Partition
from exact.claims.reference.tables import Table
from exact.claims.terms import EVENT, FRAME, NUMBER, SEMIRING, SET, VALUATIONS, Claim, Sort
from exact.logarithms import LogarithmicNumber
from exact.numbers import decimal_text, exact_text
from separoid.witnesses.labels import Axis, Cell, Label, WorldLabels

MAX_INLINE_FOCAL_SETS = 3
MAX_INLINE_CHARACTERS = 72


class TextGrid(NamedTuple):
    """Valuations on one frame. A row has a cell for each of `key_headings`, and then one for each valuation."""

    key_headings: list[str]
    rows: dict[int, list[str]]  # by event
    has_variable_columns: bool  # then each heading is the name of a frame
    omitted_value: str  # the entry of each element that has no row; "" if all have one


def format_entry(value: Fraction | int, sort: Sort) -> str:
    """Format `value`, an entry of a table of `sort`. For a ranking function, format the rank k of the value 2 ** -k."""
    if sort.tag != "Ranking":
        return exact_text(value)
    if not value:
        return "rank ∞"
    weight = 1 / Fraction(value)
    if weight.numerator.bit_count() == weight.denominator.bit_count() == 1:
        return f"rank {weight.numerator.bit_length() - weight.denominator.bit_length()}"
    return f"rank log2({exact_text(weight)})"


def _format_worlds(event: int) -> str:
    return "{" + " ".join(map(str, partitions.list_worlds(event))) + "}"


def _format_tuple(parts: Sequence[Label]) -> str:
    return str(parts[0]) if len(parts) == 1 else f"({', '.join(map(str, parts))})"


class ValueFormatter:
    """Formats values on the worlds of `instance`. An event that the labels cannot express is a set of world numbers."""

    def __init__(self, claim: Claim, instance: Instance) -> None:
        self.labels = WorldLabels(claim, instance)
        self._text = ""
        self._label_counts = Counter(label for axis in self.labels.axes for label in axis.labels.values())

    def focus_on(self, text: str) -> ValueFormatter:
        """Return the formatter for the value of the expression `text`. It prefers the labels of its own frames."""
        formatter = copy(self)
        formatter.labels, formatter._text = self.labels.prefer_frames_of(text), text
        return formatter

    def format_value(self, value: Any, sort: Sort) -> str:
        """Format `value`, a value of the reference evaluator of `sort`, on one line."""
        if value is None:
            return "undefined"
        if sort == FRAME:
            axis = next((axis for axis in self.labels.axes if axis.name == self._text and axis.frame == value), None)
            return self._format_axis(axis) if axis else self.format_frame(value)
        if sort == SEMIRING:
            return str(value.describe())
        if sort in VALUATIONS:
            keys = self.format_keys(value).items()
            entries = ", ".join(f"{key}: {format_entry(tables.get_value(value, x), sort)}" for x, key in keys)
            return f"{entries or 'all 0'}  on {self.format_frame(value.frame)}" if sort == SET else entries
        if sort.name == "tuple":
            return f"({', '.join(self.format_value(*part) for part in zip(value, sort.parts, strict=True))})"
        if sort.name == "bag":
            return f"[{'; '.join(sorted(self.format_value(item, sort.parts[0]) for item in value))}]"
        if isinstance(value, LogarithmicNumber):
            return f"{value} ≈ {decimal_text(value)}"
        return self.format_event(value) if sort == EVENT else exact_text(value) if sort == NUMBER else str(value)

    def format_event(self, event: int) -> str:
        """Format `event` as a set of labels, on as few axes as determine it."""
        axes = self.labels.find_event_axes([event])
        if axes == [] and event:
            return "everything" if len(self.labels.axes) > 1 else self._format_subset(event, self.labels.axes)
        return self._format_subset(event, axes)

    def format_frame(self, frame: Partition) -> str:
        """Format `frame` as a join of labelled frames, or else as the list of its elements."""
        if (axes := self.labels.find_frame_axes(frame)) is not None:
            return " | ".join(axis.name for axis in axes) or "bottom"
        axes = self.labels.find_event_axes(frame)
        return " ".join(self._format_subset(element, axes) for element in self._sort_events(frame, axes))

    def describe_worlds(self) -> str:
        """List the worlds if their labels replace their numbers and some combination of labels does not occur."""
        axes = self.labels.axes
        if not self.labels.is_complete or prod(len(axis.labels) for axis in axes) == self.labels.world_count:
            return ""
        worlds = ", ".join(_format_tuple(cell.labels) for cell in self.labels.list_cells(axes))
        return f"{_format_tuple([axis.name for axis in axes])} is one of {worlds}"

    def format_keys(self, *valuations: Table) -> dict[int, str]:
        """Return the text of each event of `valuations` in display order, without the sets on which all are 0."""
        frame, events = valuations[0].frame, _collect_events(valuations, keep_zeros=valuations[0].sort != SET)
        if valuations[0].sort != SET and (axes := self.labels.find_frame_axes(frame)):
            return {cell.event: self._format_cell(cell, axes) for cell in self.labels.list_cells(axes)}
        axes = self._find_key_axes(frame)
        return {event: self._format_subset(event, axes) for event in self._sort_events(events, axes)}

    def needs_table(self, value: Any, sort: Sort) -> bool:
        """Whether `value` is a valuation that is too long for a line, or is on variables."""
        if sort not in VALUATIONS or value is None or not any(value.values.values()):
            return False
        return (
            _has_variable_columns(self.labels.find_frame_axes(value.frame))
            or (sort == SET and sum(map(bool, value.values.values())) > MAX_INLINE_FOCAL_SETS)
            or len(self.format_value(value, sort)) > MAX_INLINE_CHARACTERS
        )

    def build_grid(self, valuations: Sequence[Table], sort: Sort) -> TextGrid:
        """Return `valuations`, of `sort` on one frame, as a table. On variables it has the non-zero rows only."""
        frame = valuations[0].frame
        axes, keys = self.labels.find_frame_axes(frame), dict[int, list[str]]()
        events = _collect_events(valuations, keep_zeros=sort != SET and not _has_variable_columns(axes))
        if axes and sort == SET:
            headings = [f"sets of {_format_tuple([axis.name for axis in axes])}"]
            keys = {x: [self._format_subset(x, axes, is_bare=True)] for x in self._sort_events(events, axes)}
        elif axes:
            headings = [axis.name for axis in axes]
            keys = {x: list(map(str, labels)) for x, labels in self.labels.list_cells(axes) if x in events}
        else:
            headings = [f"sets of {self.format_frame(frame)}" if sort == SET else "element"]
            keys = {x: [key] for x, key in self.format_keys(*valuations).items()}
        if sort == SET:
            keys = dict(sorted(keys.items(), key=lambda pair: len(partitions.elements(pair[0], frame))))
        rows = {x: [*key, *(format_entry(tables.get_value(v, x), sort) for v in valuations)] for x, key in keys.items()}
        is_missing_rows = sort != SET and len(rows) < len(frame)
        return TextGrid(headings, rows, bool(axes) and sort != SET, format_entry(0, sort) * is_missing_rows)

    def _find_key_axes(self, frame: Partition) -> list[Axis] | None:
        """Return the axes in which the subsets of `frame` are written."""
        axes = self.labels.find_frame_axes(frame)
        return self.labels.find_event_axes(frame) if axes is None else axes

    def _format_axis(self, axis: Axis) -> str:
        """Format the labels of `axis`, with the worlds of each if the labels do not tell all worlds apart."""
        if self.labels.is_complete:
            return "{" + ", ".join(map(str, axis.labels.values())) + "}"
        return ", ".join(f"{label}: {_format_worlds(element)}" for element, label in axis.labels.items())

    def _format_subset(self, event: int, axes: list[Axis] | None, *, is_bare: bool = False) -> str:
        """Format `event` as the set of its cells on `axes`. With `is_bare`, no label is preceded by its axis."""
        if axes is None or not event:
            return _format_worlds(event)
        cells = self.labels.list_cells(axes, event)
        texts = (_format_tuple(cell.labels) if is_bare else self._format_cell(cell, axes) for cell in cells)
        return "{" + ", ".join(texts) + "}" if axes else "everything"

    def _format_cell(self, cell: Cell, axes: list[Axis]) -> str:
        """Format the labels of `cell`. One that is a number or is shared by several axes is preceded by its axis."""
        return _format_tuple([
            f"{axis.name}={label}" if str(label).isdigit() or self._label_counts[label] > 1 else label
            for axis, label in zip(axes, cell.labels, strict=True)
        ])  # fmt: skip

    def _sort_events(self, events: Any, axes: list[Axis] | None) -> list[int]:
        """Return `events` in lexicographic order of their cells on `axes`, or of their worlds."""
        if axes is None:
            return sort_events(events)
        cells = self.labels.list_cells(axes)
        return sorted(events, key=lambda event: [index for index, cell in enumerate(cells) if cell.event & event])


def _collect_events(valuations: Sequence[Table], *, keep_zeros: bool) -> set[int]:
    return {event for v in valuations for event, entry in v.values.items() if entry or keep_zeros}


def _has_variable_columns(axes: list[Axis] | None) -> bool:
    return axes is not None and (len(axes) > 1 or any(axis.is_variable for axis in axes))
