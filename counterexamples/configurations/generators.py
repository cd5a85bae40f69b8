"""Random frames, shared by the search and the Hypothesis strategies.

Each `draw_` function takes its randomness from `draw_integer(low, high)`, which includes both bounds. Low integers give
simple results, so Hypothesis can shrink them.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import reduce
from itertools import product
from math import lcm, prod

from exact.claims.reference import partitions
from exact.claims.reference.partitions import Partition

IntegerSource = Callable[[int, int], int]


def partition_by_label(labels: Iterable[Hashable]) -> Partition:
    """Return the frame in which two worlds share a block if they have the same item in `labels`."""
    blocks: dict[Hashable, int] = {}
    for world, label in enumerate(labels):
        blocks[label] = blocks.get(label, 0) | 1 << world
    return tuple(sorted(blocks.values()))


def build_independent_frames(shape: Sequence[int]) -> list[Partition]:
    """Return independent frames with the element counts in `shape`, on the worlds of their product."""
    return [partition_by_label(axis) for axis in zip(*product(*map(range, shape)), strict=True)]


def restrict_frames(frames: Iterable[Partition], worlds: Sequence[int]) -> list[Partition]:
    """Return `frames` restricted to `worlds`. A world that is listed twice becomes two worlds."""
    return [partition_by_label(partitions.saturate(1 << world, frame) for world in worlds) for frame in frames]


def merge_equivalent_worlds(frames: Sequence[Partition]) -> list[Partition]:
    """Return `frames` on one world for each element of their join."""
    return restrict_frames(frames, [block.bit_length() - 1 for block in reduce(partitions.join, frames)])


def draw_coarsening(draw_integer: IntegerSource, frame: Partition, size: int | None = None) -> Partition:
    """Draw a frame that is coarser than `frame`, with `min(size, len(frame))` elements if `size` is given."""
    blocks: list[int] = []
    for index, element in enumerate(frame):
        if size is not None and len(frame) - index <= size - len(blocks):
            block_index = len(blocks)
        else:
            block_index = draw_integer(0, len(blocks) - (len(blocks) == size))
        if block_index == len(blocks):
            blocks.append(0)
        blocks[block_index] |= element
    return tuple(sorted(blocks))


def draw_partition(draw_integer: IntegerSource, world_count: int, size: int | None = None) -> Partition:
    """Draw a partition of `world_count` worlds, with `size` blocks if that is given and possible."""
    return draw_coarsening(draw_integer, partition_by_label(range(world_count)), size)


def draw_shape(draw_integer: IntegerSource, max_worlds: int) -> list[int]:
    """Draw factors of at least 2 whose product is at most `max_worlds`, or the single factor 1."""
    sizes = [draw_integer(1, min(max_worlds, 4))]
    while sizes[0] > 1 and (max_factor := max_worlds // prod(sizes)) > 1 and draw_integer(0, 3):
        sizes.append(draw_integer(2, min(max_factor, 3)))
    return sizes


def draw_cosets(draw_integer: IntegerSource, sizes: Sequence[int]) -> Partition:
    """Draw the cosets of a subgroup of the product of cyclic groups whose orders are `sizes`.

    The subgroup is the kernel of random linear equations. The coset partitions of any two subgroups of an abelian group
    commute; variables and their sums are the usual cases.
    """
    order = lcm(*sizes)
    equations = [
        [draw_integer(0, size - 1) * (order // size) for size in sizes] for _ in range(draw_integer(0, len(sizes)))
    ]
    return partition_by_label(
        tuple(sum(a * x for a, x in zip(equation, point, strict=True)) % order for equation in equations)
        for point in product(*map(range, sizes))
    )


def draw_non_commuting_pair(draw_integer: IntegerSource, world_count: int) -> tuple[Partition, Partition]:
    """Draw two frames on `world_count` worlds that do not commute.

    Among the first two elements of each frame, exactly three of the four pairs intersect.
    """
    pairs = [(0, 0), (0, 1), (1, 1)]
    for _ in range(world_count - 3):
        first, second = (draw_integer(0, max(labels) + 1) for labels in zip(*pairs, strict=True))
        pairs.append((first, 1 if (first, second) == (1, 0) else second))
    return partition_by_label(first for first, _ in pairs), partition_by_label(second for _, second in pairs)
