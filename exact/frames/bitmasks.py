"""Sets of elements as integer bitmasks, in which element i is bit i, and as rows of a boolean array."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

_MAX_LOOP_BITS = 256  # Above this, a loop that builds a new integer for each bit is slower than numpy.


def list_set_bits(mask: int) -> list[int]:
    """Return the indices of the set bits of `mask`, in increasing order."""
    if mask.bit_length() > _MAX_LOOP_BITS:
        return list(unpack_masks([mask], mask.bit_length())[0].nonzero()[0].tolist())
    return [position for position in range(mask.bit_length()) if mask >> position & 1]


def build_mask(positions: Iterable[int], size: int) -> int:
    """Return the bitmask with the bits at `positions` set. All positions are below `size`."""
    if size > _MAX_LOOP_BITS:
        row = np.zeros((1, size), bool)
        row[0, list(positions)] = True
        return pack_masks(row)[0]
    mask = 0
    for position in positions:
        mask |= 1 << position
    return mask


def unpack_masks(masks: Sequence[int], size: int) -> NDArray[np.bool_]:
    """Return a boolean array with one row of `size` entries for each of `masks`."""
    width = (size + 7) // 8
    data = np.frombuffer(b"".join([mask.to_bytes(width, "little") for mask in masks]), np.uint8)
    return np.unpackbits(data.reshape(-1, width), axis=1, count=size, bitorder="little").view(np.bool_)


def pack_masks(rows: NDArray[np.bool_]) -> list[int]:
    """Return the bitmask of each row of the boolean array `rows`."""
    packed = np.packbits(rows, axis=1, bitorder="little")
    data, width = packed.tobytes(), packed.shape[1]
    return [int.from_bytes(data[start : start + width], "little") for start in range(0, len(data), width)]
