"""An instance of a claim as values of the library, on frames that carry the user's labels."""

from functools import cached_property
from math import prod
from typing import Any

import exact
from exact.claims.instance_json import sort_events
from exact.claims.reference import partitions
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.claims.reference.partitions import Partition
from exact.claims.terms import EVENT, FRAME, GENERIC, NUMBER, SEMIRING, SEMIRING_PARAMETER, SET, Claim, Parameter
from exact.frames.frame import Event, Frame
from exact.numbers import to_rational
from separoid.witnesses.labels import Axis, WorldLabels


def build_library_values(claim: Claim, instance: Instance) -> dict[str, Any]:
    """Return the value of each parameter of `claim` in `instance`, by name. A named element is part of its frame.

    A `Ranking` becomes the `Possibility` 2 ** -rank, and a valuation of a user's algebra one of its base type. A
    semiring is the class of its valuations.
    """
    converter = _InstanceConverter(claim, instance)
    return {parameter.name: converter.convert_value(parameter) for parameter in claim.parameters if not parameter.label}


class _InstanceConverter:
    """If the worlds are the product of the labelled frames, each is a variable. Otherwise the worlds are numbered."""

    def __init__(self, claim: Claim, instance: Instance) -> None:
        self._evaluator, self._instance = Evaluator(claim), instance
        self._labels = labels = WorldLabels(claim, instance)
        self._variables: dict[str, Frame] = {}
        if labels.is_complete and prod(len(axis.labels) for axis in labels.axes) == instance.world_count:
            is_named = len(labels.axes) > 1 or labels.axes[0].is_variable
            self._variables = {a.name: Frame(a.labels.values(), name=a.name * is_named) for a in labels.axes}
            self._worlds, self._world_events = self._join_axes(labels.axes)
        else:
            self._worlds = Frame(range(instance.world_count))
            self._world_events = [1 << world for world in range(instance.world_count)]

    @cached_property
    def _semiring_class(self) -> Any:
        """The class of the valuations in the instance's finite semiring."""
        semiring = self._instance.values[SEMIRING_PARAMETER]
        return exact.finite_semiring(plus=semiring.plus, times=semiring.times)

    def convert_value(self, parameter: Parameter) -> Any:
        value, sort = self._instance.values[parameter.name], parameter.kind.sort
        labels = self._labels.prefer_frames_of(parameter.name)
        if sort == NUMBER:
            return to_rational(value)
        if sort == SEMIRING:
            return self._semiring_class
        if sort == FRAME:
            own_axes = [axis for axis in self._labels.axes if axis.name == parameter.name]
            return (self._join_axes(own_axes) if own_axes else self._convert_frame(value, labels))[0]
        assert parameter.frame is not None
        partition = self._evaluator.evaluate_term(parameter.frame, self._instance)
        frame, elements = self._convert_frame(partition, labels)

        def convert_event(event: int) -> int:
            return sum(1 << index for index, element in enumerate(elements) if element & event)

        if sort == EVENT:
            return Event(frame, convert_event(value))
        class_name = "Possibility" if parameter.type == "Ranking" else parameter.type
        value_class = self._semiring_class if sort == GENERIC else getattr(exact, class_name)
        if sort == SET:
            return value_class.from_masks(frame, {convert_event(x): value.values[x] for x in sort_events(value.values)})
        return value_class(frame, [value.values[element] for element in elements])

    def _convert_frame(self, frame: Partition, labels: WorldLabels) -> tuple[Frame, list[int]]:
        """Return the library's frame for `frame`, with `labels` if they fit, and the event of each of its elements."""
        axes = labels.find_frame_axes(frame)
        if axes is not None and (self._variables or len(axes) == 1):
            return self._join_axes(axes)
        elements = sort_events(frame)
        return self._worlds.coarsen(list(map(self._list_world_labels, elements))), elements

    def _join_axes(self, axes: list[Axis]) -> tuple[Frame, list[int]]:
        """Return the join of `axes`, with the event of each element. On numbered worlds there is exactly one axis."""
        elements = [cell.event for cell in self._labels.list_cells(axes)]
        if self._variables:
            variables = (variable for axis in axes for variable in self._variables[axis.name].variables)
            return Frame.from_variables(tuple(variables)), elements
        return self._worlds.coarsen({label: partitions.list_worlds(x) for x, label in axes[0].labels.items()}), elements

    def _list_world_labels(self, event: int) -> list[Any]:
        return [label for label, world in zip(self._worlds.labels, self._world_events, strict=True) if world & event]
