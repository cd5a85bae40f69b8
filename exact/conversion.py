"""Conversion between the values of the library and those of the reference evaluator."""

from collections.abc import Mapping
from typing import Any

from exact.belief.potentials import SetPotential, set_potential
from exact.claims.instance_json import decode_element
from exact.claims.reference.instances import Instance
from exact.claims.reference.partitions import Partition
from exact.claims.reference.tables import Table
from exact.claims.terms import EVENT, FRAME, GENERIC, MAX, NUMBER, SEMIRING, SET, SUM, VALUATIONS, Claim, Sort
from exact.errors import SeparoidError
from exact.frames.bitmasks import list_set_bits
from exact.frames.frame import Event, Frame
from exact.frames.independence import join
from exact.frames.projections import compute_element_images
from exact.numbers import to_rational
from exact.valuations.potentials import MaxPotential, Potential
from exact.valuations.semirings import FiniteSemiringTable, finite_semiring

LIBRARY_CLASSES: dict[Sort, Any] = {FRAME: Frame, EVENT: Event, SUM: Potential, MAX: MaxPotential, SET: SetPotential}


class ValueConverter:
    """Converts values on frames coarser than `finest`. World i of the reference evaluator is element i of `finest`."""

    def __init__(self, finest: Frame) -> None:
        self.finest = finest
        self.frame_by_partition: dict[Partition, Frame] = {}
        self.classes = dict(LIBRARY_CLASSES)  # converting a semiring adds the class of its valuations

    def compute_blocks(self, frame: Frame) -> list[int]:
        """Return the bitmask of the worlds in each element of `frame`, in the order of its elements."""
        return compute_element_images(frame, self.finest)

    def convert_to_reference(self, value: Any, sort: Sort) -> Any:
        """Convert the library's `value` of the given `sort`. Only its entries and masks are read, never its `==`."""
        if sort == NUMBER:
            return to_rational(value)
        if sort == SEMIRING:
            return value.tables
        if sort == FRAME:
            return tuple(sorted(self.compute_blocks(value)))
        if sort == EVENT:
            return _unite_blocks(self.compute_blocks(value.frame), value.mask)
        if sort in VALUATIONS:
            blocks = self.compute_blocks(value.domain)
            if sort == SET:
                pairs = [(_unite_blocks(blocks, mask), number) for mask, number in value.masks().items()]
            else:
                pairs = list(zip(blocks, value.values(), strict=True))
            return Table(
                sort,
                tuple(sorted(blocks)),
                {event: decode_element(to_rational(number), sort) for event, number in pairs},
            )
        return [self.convert_to_reference(item, sort.parts[0]) for item in value] if sort.name == "bag" else value

    def convert_to_library(self, value: Any, sort: Sort) -> Any:
        """Convert the reference evaluator's `value` of the given `sort`."""
        if sort == FRAME:
            if value not in self.frame_by_partition:
                self.frame_by_partition[value] = self.finest.coarsen(list(map(self.finest.get_labels, value)))
            return self.frame_by_partition[value]
        if sort == EVENT:
            return Event(self.finest, value)
        if sort == SEMIRING:
            self.classes[GENERIC] = finite_semiring(plus=value.plus, times=value.times)
            return self.classes[GENERIC]
        if sort in VALUATIONS:
            frame = self.convert_to_library(value.frame, FRAME)
            blocks = self.compute_blocks(frame)
            if sort != SET:
                return self.classes[sort].from_values(frame, [value.values[block] for block in blocks])
            masks = {event: sum(1 << i for i, block in enumerate(blocks) if block & event) for event in value.values}
            return set_potential(frame, [(Event(frame, masks[event]), a) for event, a in value.values.items()])
        if sort.name == "bag":
            return [self.convert_to_library(item, sort.parts[0]) for item in value]
        return tuple(map(self.convert_to_library, value, sort.parts, strict=True)) if sort.name == "tuple" else value


def _unite_blocks(blocks: list[int], mask: int) -> int:
    return sum(blocks[element] for element in list_set_bits(mask))


def build_instance(claim: Claim, values: Mapping[str, Any]) -> Instance:
    """Return the instance of `claim` with the library's `values`, whose worlds are the elements of the frames' join.

    A named element that `values` omits is the element of its frame with that label. Only the class of each value is
    checked here. `replay_instance` checks the rest of its type.
    """
    sorts = {parameter.name: parameter.kind.sort for parameter in claim.parameters}
    required_names = [parameter.name for parameter in claim.parameters if not parameter.label]
    if not set(required_names) <= set(values) <= set(sorts):
        raise SeparoidError(f"{claim.name} needs a value for each of {', '.join(required_names)}, and for nothing else")
    values = dict(values)
    for frame in claim.frames:
        for label, element in claim.get_named_elements(frame.name).items():
            if element.name not in values and isinstance(values[frame.name], Frame):
                values[element.name] = values[frame.name][label]
    classes = dict(LIBRARY_CLASSES)
    for name, sort in sorts.items():
        if sort == SEMIRING:
            if not (isinstance(values[name], type) and issubclass(values[name], FiniteSemiringTable)):
                raise SeparoidError(f"{name} is the class of the valuations; make it with finite_semiring(...)")
            classes[GENERIC] = values[name]
        if not isinstance(values[name], expected_class := classes.get(sort, object)):
            actual_class = type(values[name])
            raise SeparoidError(f"{name} is of the class {actual_class.__name__}; give a {expected_class.__name__}")
    frames = [values[name] for name, sort in sorts.items() if sort == FRAME]
    finest = join([*frames, *(values[name].domain for name, sort in sorts.items() if sort in VALUATIONS)])
    converter, converted = ValueConverter(finest), {}
    for name, sort in sorts.items():
        value = values[name].transport(finest) if sort == EVENT else values[name]
        if sort == EVENT and value != values[name]:
            raise SeparoidError(f"the event {values[name]} is not made of elements of the frames; transport it to one")
        converted[name] = converter.convert_to_reference(value, sort)
    return Instance(finest.size, converted)
