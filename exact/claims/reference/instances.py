"""Instances, which assign a value to each parameter of a claim, and their size."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from exact.claims.reference import partitions
from exact.claims.terms import NUMBER, VALUATIONS, Claim


class Instance(NamedTuple):
    """A frame is a `Partition`, an event a bitmask, a weight a number and a valuation a `Table`."""

    world_count: int
    values: Mapping[str, Any]


def count_distinguished_worlds(claim: Claim, instance: Instance) -> int:
    """Return the number of elements in the join of the frames that `instance` gives to `claim`."""
    frames = (instance.values[parameter.name] for parameter in claim.frames)
    return len(partitions.join_all(frames, partitions.make_full_event(instance.world_count)))


def get_nontrivial_frames(claim: Claim, instance: Instance) -> int:
    """A bitmask in which bit i is set if `claim.frames[i]` has more than one element in `instance`."""
    return sum(1 << index for index, parameter in enumerate(claim.frames) if len(instance.values[parameter.name]) > 1)


def compute_complexity_key(claim: Claim, instance: Instance) -> tuple[int, int, int]:
    """Return the sort key that orders instances of `claim`: fewer worlds, fewer non-zero entries, smaller numbers."""
    numbers = []
    for parameter in claim.parameters:
        if parameter.kind.sort in VALUATIONS:
            numbers += instance.values[parameter.name].values.values()
        elif parameter.kind.sort == NUMBER:
            numbers.append(instance.values[parameter.name])
    heights = [abs(number.numerator) + number.denominator for number in numbers if number]
    return instance.world_count, len(heights), sum(heights)
