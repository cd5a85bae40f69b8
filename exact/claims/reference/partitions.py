"""Frames as partitions of the worlds 0 to n - 1. An event is a bitmask, and a partition a sorted tuple of them."""

from collections.abc import Iterable
from functools import lru_cache, reduce
from math import prod

Partition = tuple[int, ...]

_memoize = lru_cache(maxsize=4096)


def make_full_event(world_count: int) -> int:
    """Return the event that contains all of `world_count` worlds."""
    return (1 << world_count) - 1


def list_worlds(event: int) -> list[int]:
    """Return the worlds of `event`, in increasing order."""
    return [world for world in range(event.bit_length()) if event >> world & 1]


@_memoize
def join(a: Partition, b: Partition) -> Partition:
    """Return the coarsest common refinement of `a` and `b`."""
    return tuple(sorted(x & y for x in a for y in b if x & y))


def join_all(frames: Iterable[Partition], everything: int) -> Partition:
    """Return the join of `frames`. `everything` is the event of all worlds, which gives the join of no frames."""
    bottom: Partition = (everything,)
    return reduce(join, frames, bottom)


@_memoize
def meet(a: Partition, b: Partition) -> Partition:
    """Return the finest common coarsening of `a` and `b`: blocks of `a` merge when a block of `b` intersects both."""
    blocks = a
    for y in b:
        blocks = (*(x for x in blocks if not x & y), saturate(y, blocks))
    return tuple(sorted(blocks))


def is_coarser(a: Partition, b: Partition) -> bool:
    """Whether `a` <= `b`: each element of `b` lies inside an element of `a`."""
    return join(a, b) == b


def independent(frames: Iterable[Partition], given: Partition) -> bool:
    """Whether, inside each element of `given`, every choice of one element from each of `frames` has a common world."""
    frames = list(frames)
    choice_count = sum(prod(len(elements(block, frame)) for frame in frames) for block in given)
    return choice_count == len(reduce(join, frames, given))


def elements(event: int, frame: Partition) -> list[int]:
    """Return the elements of `frame` that intersect `event`."""
    return [block for block in frame if block & event]


def saturate(event: int, frame: Partition) -> int:
    """Return the least union of elements of `frame` that contains `event`."""
    return sum(block for block in frame if block & event)


def subsets(frame: Partition) -> list[int]:
    """Return all unions of elements of `frame`, the empty one first."""
    events = [0]
    for block in frame:
        events += [event | block for event in events]
    return events


def family(frames: Iterable[Partition], bottom: Partition) -> list[Partition]:
    """Return the distinct joins of any of `frames`, including `bottom`."""
    joins = {bottom}
    for frame in frames:
        joins |= {join(frame, other) for other in joins}
    return sorted(joins)
