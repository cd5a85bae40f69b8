"""The structure of a frame: a partition of the worlds of some variables, with its labels and lattice operations.

A product of variables is the finest such partition, and is never enumerated. Its elements are indexed with the last
variable varying fastest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, Self

import numpy as np

from exact.errors import LimitError, SeparoidError
from exact.frames import block_arrays
from exact.frames.bitmasks import list_set_bits
from exact.frames.block_arrays import BlockArray
from exact.frames.limits import MAX_LABELS, check_size
from exact.frames.variables import (
    HASH_MODULUS,
    Label,
    Variable,
    compute_fingerprint,
    format_label,
    format_labels,
    make_unknown_key_error,
    merge_variables,
)
from exact.messages import escape_unprintable

_MAX_CACHED_LABELS = 4096  # above this, a label is computed from its index


@dataclass(frozen=True, eq=False, init=False, repr=False)
class FrameStructure:
    """The part of `Frame` that does not involve events. Every instance is a `Frame`."""

    variables: tuple[Variable, ...]
    blocks: BlockArray | None  # the element that contains each world; None for a product
    block_labels: tuple[Label, ...] | None
    axes: dict[str, int]  # the axis index of each variable, by name
    shape: tuple[int, ...]  # of a table on this frame; never empty
    size: int

    @classmethod
    def from_variables(
        cls,
        variables: tuple[Variable, ...],
        blocks: BlockArray | None = None,
        block_labels: tuple[Label, ...] | None = None,
    ) -> Self:
        """Return the frame on `variables`, without validation: their product, or its partition into `blocks`."""
        frame = object.__new__(cls)
        shape = (
            tuple([len(variable.labels) for variable in variables])
            if blocks is None
            else (block_arrays.count_blocks(blocks),)
        )
        if blocks is not None:
            blocks.flags.writeable = False
        axes = {variable.name: axis for axis, variable in enumerate(variables)}
        vars(frame).update(
            variables=variables,
            blocks=blocks,
            block_labels=block_labels,
            axes=axes,
            shape=shape or (1,),
            size=prod(shape),
        )
        return frame

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_variables, (self.variables, self.blocks, self.block_labels)

    def on(self, *names: str) -> Self:
        """Return the product of the variables called `names`, in that order."""
        try:
            frame = self.from_variables(tuple([self.variables[self.axes[name]] for name in names]))
        except KeyError, TypeError:
            unknown_name = next(name for name in names if name not in self.names)
            raise make_unknown_key_error(unknown_name, "one of the variables", filter(None, self.axes)) from None
        if len(frame.axes) < len(names):
            raise SeparoidError(f"a variable is named twice in {format_labels(names)}; name each once")
        return frame

    @property
    def is_product(self) -> bool:
        return self.blocks is None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.axes)

    @cached_property
    def worlds(self) -> Self:
        """The product that this frame is a partition of."""
        return self.from_variables(self.variables)

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """An element of a product is a tuple of labels, and a block without a label is the tuple of its worlds."""
        if self.blocks is not None:
            return self.block_labels or tuple(map(tuple, self.group_by_element(self.worlds.labels)))
        if len(self.variables) == 1:
            return self.variables[0].labels
        check_size(self.size, "the list of the frame's labels", limit=MAX_LABELS)
        return tuple(product(*(variable.labels for variable in self.variables)))

    def group_by_element(self, items: Sequence[Any]) -> list[list[Any]]:
        """Group `items`, one for each world, into a list for each element of this frame."""
        groups: list[list[Any]] = [[] for _ in range(self.size)]
        for element, item in zip(range(self.size) if self.blocks is None else self.blocks.tolist(), items, strict=True):
            groups[element].append(item)
        return groups

    def get_label(self, index: int) -> Label:
        """Return the label of the element at `index`, without enumerating a large product."""
        if self.size <= _MAX_CACHED_LABELS or len(self.shape) == 1:
            return self.labels[index]
        parts = []
        for variable in reversed(self.variables):
            index, position = divmod(index, len(variable.labels))
            parts.append(variable.labels[position])
        return tuple(reversed(parts))

    @cached_property
    def index_by_label(self) -> dict[Label, int]:
        return {label: position for position, label in enumerate(self.labels)}

    @cached_property
    def full_mask(self) -> int:
        """The bitmask of all elements."""
        check_size(self.size, "a set on this frame")
        return (1 << self.size) - 1

    def get_labels(self, mask: int) -> tuple[Label, ...]:
        """Return the labels of the elements in the bitmask `mask`."""
        return tuple(map(self.get_label, list_set_bits(mask)))

    def format_element(self, index: int) -> str:
        """Format the element at `index`: its label or, for a block without one, the set of its worlds."""
        label = self.get_label(index)
        if self.blocks is None or self.block_labels:
            return format_label(label)
        return "{" + format_label(label)[1:-1] + "}"

    def format_subset(self, mask: int) -> str:
        """Format the subset with the bitmask `mask`, as in "{a, b}"."""
        return "{" + ", ".join(map(self.format_element, list_set_bits(mask))) + "}"

    def __len__(self) -> int:
        if self.size >= 2**63:
            raise LimitError("the frame has more elements than len can count; use its attribute size")
        return self.size

    def __bool__(self) -> bool:
        return True

    def is_compatible(self, other: FrameStructure) -> bool:
        """Whether this frame and `other` have a common refinement."""
        try:
            merge_variables([self.variables, other.variables])
        except SeparoidError:
            return False
        return True

    def __le__(self, other: FrameStructure) -> bool:
        if not isinstance(other, FrameStructure):
            return NotImplemented
        if self is other or self.find_axes_in(other) is not None:
            return True
        (a, b), (rest, other_rest) = split_product_parts(self, other)
        if any(size > b.get(name, 1) for name, size in a.items()):
            return False
        return rest.size == 1 or block_arrays.find_coarsening_map(*compute_block_arrays(other_rest, rest)) is not None

    def find_axes_in(self, other: FrameStructure) -> list[int] | None:
        """Return the axis in `other` of each variable of this frame.

        Returns None unless both frames are products and `other` has each of the variables with the same labels.
        """
        if self.blocks is not None or other.blocks is not None:
            return None
        axes = []
        for variable in self.variables:
            axis = other.axes.get(variable.name)
            if axis is None or (other.variables[axis] is not variable and other.variables[axis] != variable):
                return None
            axes.append(axis)
        return axes

    def __lt__(self, other: FrameStructure) -> bool:
        return self <= other and self.size < other.size if isinstance(other, FrameStructure) else NotImplemented

    def __or__(self, other: Self) -> Self:
        if not isinstance(other, FrameStructure):
            return NotImplemented
        if self is other or other.find_axes_in(self) is not None:
            return self
        variables = tuple(merge_variables([self.variables, other.variables]).values())
        if self.is_product and other.is_product:
            return self if variables == self.variables else self.from_variables(variables)
        if other <= self:
            return self
        return (
            other
            if self <= other
            else self.from_variables(variables, block_arrays.join_partitions(*compute_block_arrays(self, other)))
        )

    def __and__(self, other: Self) -> Self:
        if not isinstance(other, FrameStructure):
            return NotImplemented
        if self.is_product and other.is_product:
            merge_variables([self.variables, other.variables])
            shared = [(v, other.variables[other.axes[v.name]]) for v in self.variables if v.name in other.axes]
            return self.from_variables(tuple([v if len(v.labels) <= len(w.labels) else w for v, w in shared]))
        if self <= other:
            return self
        if other <= self:
            return other
        _, (a, b) = split_product_parts(self, other)
        variables = tuple(merge_variables([a.variables, b.variables]).values())
        return self.from_variables(variables, block_arrays.meet_partitions(*compute_block_arrays(a, b)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FrameStructure):
            return NotImplemented
        return self.size == other.size and (are_aligned(self, other) or (self.is_compatible(other) and self <= other))

    @cached_property
    def hash_weights(self) -> list[int]:
        """For each element, the weight from which the hashes of events and frames are computed."""
        if self.blocks is not None:
            return [sum(group) % HASH_MODULUS for group in self.group_by_element(self.worlds.hash_weights)]
        check_size(self.size, "the list of the frame's elements")
        return [
            prod(parts) % HASH_MODULUS for parts in product(*(variable.hash_weights for variable in self.variables))
        ]

    @cached_property
    def _hash(self) -> int:
        if self.blocks is not None:
            return compute_fingerprint(self.hash_weights)
        return prod(variable.fingerprint for variable in self.variables) % HASH_MODULUS

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        if not self.variables:
            return "bottom"
        if self.blocks is not None:
            return format_labels(map(self.format_element, range(self.size)))
        return str(self.variables[0]) if len(self.variables) == 1 else " × ".join(map(escape_unprintable, self.names))


def split_product_parts[F: FrameStructure](*frames: F) -> tuple[list[dict[str, int]], list[F]]:
    """Split each of `frames` into two independent parts, so that only the second needs its worlds enumerated.

    The first part is the product of the variables that occur in no partition. It is returned as the label count of each
    variable: variables of one name form a chain of refinings, so the count determines which is finer.
    """
    merge_variables(frame.variables for frame in frames)
    partitioned_names = {name for frame in frames if not frame.is_product for name in frame.axes}
    label_counts = [
        {v.name: len(v.labels) for v in frame.variables if v.name not in partitioned_names} for frame in frames
    ]
    return label_counts, [
        frame.on(*filter(partitioned_names.__contains__, frame.axes)) if frame.is_product else frame for frame in frames
    ]


def are_aligned(a: FrameStructure, b: FrameStructure) -> bool:
    """Whether the frames `a` and `b` have the same worlds and elements in the same order."""
    if a is b:
        return True
    if a.variables != b.variables:
        return False
    return a.blocks is b.blocks if a.blocks is None or b.blocks is None else np.array_equal(a.blocks, b.blocks)


def compute_block_arrays(*frames: FrameStructure) -> list[BlockArray]:
    """Return each of `frames` as a block array over the worlds of all their variables."""
    variables = merge_variables(frame.variables for frame in frames)
    sizes = {name: len(variable.labels) for name, variable in variables.items() if len(variable.labels) > 1}
    check_size(prod(sizes.values()), "the list of the frames' worlds")
    result = []
    for frame in frames:
        world_indices, stride = np.zeros(tuple(sizes.values()), np.intp), 1
        for variable in reversed(frame.variables):
            if len(variable.labels) > 1:
                offsets = np.array(variables[variable.name].compute_projection(variable), np.intp) * stride
                world_indices += offsets.reshape([size if name == variable.name else 1 for name, size in sizes.items()])
                stride *= len(variable.labels)
        result.append(world_indices.ravel() if frame.blocks is None else frame.blocks[world_indices.ravel()])
    return result
