"""Maps between the elements of two frames: index arrays for tables, and the transport of sets."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from exact.errors import SeparoidError
from exact.frames import block_arrays
from exact.frames.bitmasks import pack_masks, unpack_masks
from exact.frames.block_arrays import BlockArray
from exact.frames.limits import check_size
from exact.frames.structure import FrameStructure, are_aligned, compute_block_arrays

type _BooleanRows = NDArray[np.bool_]
type _RowTransport = tuple[
    Callable[[_BooleanRows], _BooleanRows], int
]  # with the length of the longest intermediate row

_BATCH_BITS = 2**22  # unpacked at a time


def compute_projection(fine: FrameStructure, coarse: FrameStructure) -> BlockArray:
    """Return, for each element of `fine`, the index of the element of `coarse` that contains it."""
    image = block_arrays.find_coarsening_map(*compute_block_arrays(fine, coarse))
    if image is None:
        raise SeparoidError(f"{coarse} is not coarser than {fine}; use transport, which goes to any frame")
    return image


def plan_reductions(source: FrameStructure, target: FrameStructure) -> list[tuple[BlockArray, BlockArray]]:
    """Return the transport from `source` to `target` as one or two segmented reductions.

    Each is a pair of arrays: the input indices to gather, and the start of the segment of each output element. Products
    commute, so transport between them goes through their meet, and their join is never enumerated.
    """
    route = [source, target]
    if source.is_product and target.is_product and not (source <= target or target <= source):
        route.insert(1, source & target)
    result = []
    for start, end in pairwise(route):
        source_indices, target_indices = block_arrays.find_intersecting_blocks(*compute_block_arrays(start, end))
        result.append((source_indices, np.searchsorted(target_indices, np.arange(end.size))))
    return result


def transport_masks(masks: Iterable[int], source: FrameStructure, target: FrameStructure) -> list[int]:
    """Return, for each subset of `source` in `masks`, the mask of the elements of `target` that intersect it.

    Kohlas (3.3).
    """
    masks = list(masks)
    if are_aligned(source, target):
        return masks
    check_size(max(source.size, target.size), "a set on this frame")
    check_size(len(masks), "the list of sets", bits=target.size)
    transport_rows, width = _plan_axis_transport(source, target) or _plan_segment_transport(source, target)
    batch_size = max(1, _BATCH_BITS // width)
    batches = (
        unpack_masks(masks[start : start + batch_size], source.size) for start in range(0, len(masks), batch_size)
    )
    return [mask for rows in batches for mask in pack_masks(transport_rows(rows))]


def _plan_axis_transport(source: FrameStructure, target: FrameStructure) -> _RowTransport | None:
    """Return the transport of sets from `source` to `target` by reshaping, or None unless both are products of equal
    variables.
    """
    if not source.is_product or not target.is_product:
        return None
    meet = target & source
    source_axes, target_axes = meet.find_axes_in(source), meet.find_axes_in(target)
    if source_axes is None or target_axes is None:
        return None
    order = [
        0,
        *(axis + 1 for axis in source_axes),
        *(axis + 1 for axis in range(len(source.shape)) if axis not in source_axes),
    ]
    broadcast_shape = [size if axis in target_axes else 1 for axis, size in enumerate(target.shape)]

    def transport_rows(rows: _BooleanRows) -> _BooleanRows:
        marginal = (
            rows.reshape(-1, *source.shape).transpose(order).reshape(len(rows), *broadcast_shape, -1).any(axis=-1)
        )
        return np.broadcast_to(marginal, (len(rows), *target.shape)).reshape(len(rows), -1)

    return transport_rows, max(source.size, target.size)


def _plan_segment_transport(source: FrameStructure, target: FrameStructure) -> _RowTransport:
    """Return the transport of sets from `source` to `target` by segmented reductions, which works for any frames."""
    reductions = plan_reductions(source, target)

    def transport_rows(rows: _BooleanRows) -> _BooleanRows:
        for source_indices, starts in reductions:
            rows = np.logical_or.reduceat(rows[:, source_indices], starts, axis=1)
        return rows

    return transport_rows, max(len(source_indices) for source_indices, _ in reductions)


def compute_element_images(source: FrameStructure, target: FrameStructure) -> list[int]:
    """Return, for each element of `source`, the mask of the elements of `target` that intersect it."""
    check_size(source.size, "the list of sets", bits=max(source.size, target.size))
    return transport_masks((1 << element for element in range(source.size)), source, target)
