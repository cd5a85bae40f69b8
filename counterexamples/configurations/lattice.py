"""All partitions of a small set of worlds, indexed, and the action of world permutations on the indices."""

from functools import cache

import numpy as np

from counterexamples.batches.frames import Array, build_finest_frame

MAX_ENUMERATED_WORLDS = 11  # 678,570 partitions; the 55 pairs of worlds fit one integer

Permutation = tuple[int, ...]


class PartitionLattice:
    """All partitions of `world_count` worlds. `frames[:, index]` is one partition, and the finest has index 0."""

    def __init__(self, world_count: int) -> None:
        frames = _build_all_partitions(world_count)
        keys = _encode_world_pairs(frames)
        order = np.argsort(keys)
        self.frames: Array = np.ascontiguousarray(frames[:, order])
        self.indices = np.arange(len(keys), dtype=np.int32)
        self._keys = keys[order]
        self._transposition_tables: dict[tuple[int, int], Array] = {}

    def apply_permutation(self, indices: Array, permutation: Permutation) -> Array:
        """Return the images of the partitions at `indices` under `permutation`, one transposition at a time."""
        remaining = list(permutation)
        for world in range(len(remaining)):
            if remaining[world] != world:
                other = remaining.index(world)
                remaining[other], remaining[world] = remaining[world], world
                indices = self._get_transposition_table(world, other).take(indices)
        return indices

    def _get_transposition_table(self, low: int, high: int) -> Array:
        """Return the index of each partition after the worlds `low` and `high` are swapped. The result is cached."""
        if (low, high) not in self._transposition_tables:
            if high == low + 1:
                frames = self.frames ^ ((self.frames >> low ^ self.frames >> high) & 1) * (3 << low)
                frames[[low, high]] = frames[[high, low]]
                table = np.searchsorted(self._keys, _encode_world_pairs(frames)).astype(np.int32)
            else:
                adjacent_table = self._get_transposition_table(high - 1, high)
                table = adjacent_table[self._get_transposition_table(low, high - 1)[adjacent_table]]
            self._transposition_tables[low, high] = table
        return self._transposition_tables[low, high]


@cache
def get_lattice(world_count: int) -> PartitionLattice:
    return PartitionLattice(world_count)


def _build_all_partitions(world_count: int) -> Array:
    """Return all partitions of `world_count` worlds: each world joins an earlier block, or starts its own."""
    bits = build_finest_frame(world_count)
    frames = bits.copy()
    for world in range(1, world_count):
        extensions = [frames]
        for first in range(world):
            led_by_first = frames[:, frames[first] & (bits[first] - 1) == 0]
            merged = led_by_first[first] | bits[world]
            extensions.append(np.where(merged & bits != 0, merged, led_by_first))
        frames = np.concatenate(extensions, axis=1)
    return frames


def _encode_world_pairs(frames: Array) -> Array:
    """Return an integer key for each of `frames`, with a bit for each pair of worlds in the same block."""
    keys = np.zeros(frames.shape[1], np.int64)
    for world in reversed(range(1, len(frames))):
        keys <<= world
        keys |= frames[world] & (1 << world) - 1
    return keys
