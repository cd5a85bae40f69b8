"""Frames and events of many configurations on the same worlds, as arrays of bitmasks.

A configuration is a row. `event[row]` is an event, and `frame[world, row]` is the element that contains `world`, so the
join of two frames is `a & b`.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exact.claims.reference.partitions import Partition, list_worlds

Array = NDArray[Any]

MAX_ENTRIES = 2**21


class UnsupportedTerm(Exception):
    """The batch evaluator cannot evaluate a term, which is left to the value search."""


class BatchTooLarge(Exception):
    """The rows cannot be evaluated together, usually because of the memory limit. Fewer rows may succeed."""


def check_entry_count(count: int) -> None:
    if count > MAX_ENTRIES:
        raise BatchTooLarge


@cache
def build_finest_frame(world_count: int) -> Array:
    """Return the partition of `world_count` worlds into singletons, as one row of the narrowest integer type."""
    return np.array([[1 << world] for world in range(world_count)], np.min_scalar_type((1 << world_count) - 1))


def bottom(world_count: int, row_count: int) -> Array:
    return np.broadcast_to(
        np.array((1 << world_count) - 1, build_finest_frame(world_count).dtype), (world_count, row_count)
    )


def from_partitions(world_count: int, partitions: Sequence[Partition]) -> Array:
    frame = np.zeros((world_count, len(partitions)), build_finest_frame(world_count).dtype)
    for row, partition in enumerate(partitions):
        for block in partition:
            frame[list_worlds(block), row] = block
    return frame


def to_partition(frame: Array, row: int) -> Partition:
    return tuple(sorted(set(frame[:, row].tolist())))


def mark_first_worlds(frame: Array) -> Array:
    """Return, for each world and row of `frame`, whether the world is the first of its element."""
    return np.asarray(frame & (build_finest_frame(len(frame)) - 1) == 0)


def equal(a: Array, b: Array) -> Array:
    return np.asarray((a == b).all(axis=0))


def coarser(a: Array, b: Array) -> Array:
    return equal(a & b, b)


def meet(a: Array, b: Array) -> Array:
    """Return the meet of `a` and `b`: the transitive closure of their union as relations, by Warshall's algorithm."""
    closure: Array = a | b
    for world, bit in enumerate(build_finest_frame(len(a))):
        closure |= closure[world] * (closure & bit != 0)
    return closure


def saturate(event: Array, frame: Array) -> Array:
    return _pack_event(frame & event != 0)


def independent(frames: Iterable[Array], given: Array) -> Array:
    """Return, for each row, whether `frames` are mutually independent given `given`.

    Each frame is tested against the join of those before it. Two frames are independent if their join has one element
    for each pair of their elements inside the same element of `given`.
    """
    holds = np.ones(given.shape[1], bool)
    is_first_world, prefix_join = mark_first_worlds(given), None
    for frame in frames:
        refined = frame & given
        if prefix_join is None:
            prefix_join = refined
            continue
        pair_counts = (
            _count_elements_inside(prefix_join, given) * _count_elements_inside(refined, given) * is_first_world
        )
        prefix_join = prefix_join & refined
        holds &= pair_counts.sum(axis=0, dtype=np.int32) == mark_first_worlds(prefix_join).sum(axis=0, dtype=np.int32)
    return holds


def elements(frame: Array) -> tuple[Array, Array]:
    """Return the elements of `frame` in all rows, as an ascending array of rows and a parallel array of events."""
    check_entry_count(frame.size)
    rows, worlds = np.nonzero(mark_first_worlds(frame).T)
    return rows, frame[worlds, rows]


def subsets(frame: Array) -> tuple[Array, Array]:
    """Return the subsets of `frame` in all rows, as an ascending array of rows and a parallel array of events."""
    is_first_world = mark_first_worlds(frame)
    check_entry_count(int((2.0 ** is_first_world.sum(axis=0)).sum()))
    rows, events = np.arange(frame.shape[1]), np.zeros(frame.shape[1], frame.dtype)
    for world in range(len(frame)):
        starts_element = is_first_world[world, rows]
        events = np.concatenate([events, events[starts_element] | frame[world, rows[starts_element]]])
        rows = np.concatenate([rows, rows[starts_element]])
    order = np.argsort(rows, kind="stable")
    return rows[order], events[order]


def _pack_event(is_member: Array) -> Array:
    """Return, for each row, the bitmask of the worlds at which `is_member` is true."""
    return np.asarray(np.bitwise_or.reduce(is_member * build_finest_frame(len(is_member)), axis=0))


def _count_elements_inside(frame: Array, given: Array) -> Array:
    """Count, for each world and row, the elements of `frame` inside the element of `given` that contains the world."""
    return np.asarray(np.bitwise_count(given & _pack_event(mark_first_worlds(frame))), np.int32)
