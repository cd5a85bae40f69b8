"""Partitions of many worlds as block arrays: the entry of each world is the index of its block."""

import numpy as np
from numpy.typing import NDArray

type BlockArray = NDArray[np.intp]


def count_blocks(blocks: BlockArray) -> int:
    """Return the number of blocks of the partition `blocks`."""
    return int(blocks.max()) + 1


def renumber_blocks(blocks: BlockArray) -> BlockArray:
    """Return the partition `blocks` with its blocks numbered from 0 in the order of their first worlds."""
    _, first, inverse = np.unique(blocks, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def join_partitions(a: BlockArray, b: BlockArray) -> BlockArray:
    """Return the partition whose blocks are the non-empty intersections of a block of `a` and a block of `b`."""
    return renumber_blocks(a * count_blocks(b) + b)


def find_intersecting_blocks(a: BlockArray, b: BlockArray) -> tuple[BlockArray, BlockArray]:
    """Return the pairs of intersecting blocks of `a` and `b`, as two parallel arrays sorted by the block of `b`."""
    size = count_blocks(a)
    right, left = np.divmod(np.unique(b * size + a), size)
    return left, right


def find_coarsening_map(fine: BlockArray, coarse: BlockArray) -> BlockArray | None:
    """Return, for each block of `fine`, the block of `coarse` that contains it, or None if `coarse` is not coarser."""
    image = np.empty(count_blocks(fine), np.intp)
    image[fine] = coarse
    return image if np.array_equal(image[fine], coarse) else None


def meet_partitions(a: BlockArray, b: BlockArray) -> BlockArray:
    """Return the finest partition coarser than `a` and `b`: the components of intersecting blocks, by union-find."""
    offset = count_blocks(a)
    parents = list(range(offset + count_blocks(b)))

    def find_root(block: int) -> int:
        while parents[block] != block:
            parents[block] = parents[parents[block]]
            block = parents[block]
        return block

    left, right = find_intersecting_blocks(a, b)
    for x, y in zip(left.tolist(), right.tolist(), strict=True):
        parents[find_root(offset + y)] = find_root(x)
    return renumber_blocks(np.array([find_root(x) for x in range(offset)], np.intp)[a])


def are_independent(partitions: list[BlockArray], given: BlockArray) -> bool:
    """Whether `partitions` are independent given `given`.

    They are if, within each block of `given`, the block count of their join is the product of their block counts.
    """
    joint, expected_counts = given, np.ones(count_blocks(given), np.intp)
    for partition in partitions:
        joint = join_partitions(joint, partition)
        expected_counts *= np.bincount(find_intersecting_blocks(partition, given)[1])
        if not np.array_equal(expected_counts, np.bincount(find_intersecting_blocks(joint, given)[1])):
            return False
    return True
