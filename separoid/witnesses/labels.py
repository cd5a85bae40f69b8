"""The names that a claim gives to the worlds of an instance: its named elements and the values of its variables."""

import re
from collections.abc import Callable, Sequence
from copy import copy
from typing import NamedTuple

from exact.claims.instance_json import sort_events
from exact.claims.reference import partitions
from exact.claims.reference.instances import Instance
from exact.claims.reference.partitions import Partition
from exact.claims.terms import Claim
from exact.claims.traversal import find_free_names

type Label = str | int


class Axis(NamedTuple):
    """A frame parameter whose elements have labels: the user's names or, for a `Variable` without any, 0, 1, ..."""

    name: str
    labels: dict[int, Label]  # by element, in the user's order
    is_variable: bool

    @property
    def frame(self) -> Partition:
        return tuple(sorted(self.labels))


class Cell(NamedTuple):
    """An element of the join of some axes, with its label on each."""

    event: int
    labels: tuple[Label, ...]


class WorldLabels:
    """The labelled frames of `instance`. If `is_complete`, their labels tell all worlds apart."""

    def __init__(self, claim: Claim, instance: Instance) -> None:
        self.world_count = instance.world_count
        self.everything = partitions.make_full_event(instance.world_count)
        self.axes: list[Axis] = []
        self._preferred_names = set[str]()
        self._frame_names = {p.name: find_free_names(p.frame) if p.frame else {p.name} for p in claim.parameters}
        for frame in claim.frames:
            blocks, is_variable = instance.values[frame.name], frame.type == "Variable"
            elements = claim.get_named_elements(frame.name).items()
            labels: dict[int, Label] = {instance.values[element.name]: label for label, element in elements}
            if labels.keys() == set(blocks):
                self.axes.append(Axis(frame.name, labels, is_variable))
            elif is_variable:
                self.axes.append(Axis(frame.name, {x: i for i, x in enumerate(sort_events(blocks))}, is_variable))
        self.is_complete = bool(self.axes) and len(self.list_cells(self.axes)) == instance.world_count

    def prefer_frames_of(self, text: str) -> WorldLabels:
        """Return these labels for the value of the expression `text`, which prefer its own frames to equal ones."""
        labels = copy(self)
        names = re.findall(r"\w+(?:\[\d+\])?", text)
        labels._preferred_names = {frame for name in names for frame in self._frame_names.get(name, ())}
        return labels

    def list_cells(self, axes: Sequence[Axis], within: int = -1) -> list[Cell]:
        """Return the elements of the join of `axes` that intersect the event `within`. The last axis runs fastest."""
        cells = [Cell(self.everything, ())]
        for axis in axes:
            cells = [
                Cell(event & element, (*labels, label))
                for event, labels in cells
                for element, label in axis.labels.items()
                if event & element & within
            ]
        return cells

    def find_frame_axes(self, frame: Partition) -> list[Axis] | None:
        """Return a minimal list of axes whose join is `frame`, or None if there is none."""
        coarser_axes = [axis for axis in self.axes if partitions.is_coarser(axis.frame, frame)]
        return self._minimize_axes(coarser_axes, lambda axes: len(self.list_cells(axes)) == len(frame))

    def find_event_axes(self, events: Sequence[int]) -> list[Axis] | None:
        """Return a minimal list of axes of whose join each of `events` is a subset, or None if there is none."""

        def is_sufficient(axes: list[Axis]) -> bool:
            return not any(cell.event & ~event for event in events if event for cell in self.list_cells(axes, event))

        return self._minimize_axes(self.axes, is_sufficient)

    def _minimize_axes(self, axes: list[Axis], is_sufficient: Callable[[list[Axis]], bool]) -> list[Axis] | None:
        """Drop each of `axes` without which the rest satisfy `is_sufficient`, preferred ones last."""
        if self._preferred_names and not self.is_complete:  # numbers are clearer than the labels of another frame
            axes = [axis for axis in axes if axis.name in self._preferred_names]
        if not is_sufficient(axes):
            return None
        by_priority = sorted(axes, key=lambda axis: axis.name not in self._preferred_names)
        for dropped in reversed(by_priority):
            others = [axis for axis in axes if axis is not dropped]
            if is_sufficient(others):
                axes = others
        return axes if axes or self.is_complete else None
