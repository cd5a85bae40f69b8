"""Frames and their events, with the keys that users write for an element or a subset.

A key is an event, a label, a mapping from variables to labels, or a collection of keys. A key is first looked up as a
label, so a string is one element and so is a tuple in a product. A partition also accepts the labels of its worlds.
"""

import operator
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from typing import Any, TypeGuard

import numpy as np

from exact.errors import SeparoidError
from exact.frames.bitmasks import build_mask, list_set_bits
from exact.frames.limits import check_size
from exact.frames.projections import transport_masks
from exact.frames.structure import FrameStructure
from exact.frames.variables import (
    HASH_MODULUS,
    Label,
    Variable,
    make_unknown_key_error,
    merge_variables,
    validate_labels,
)
from exact.messages import escape_unprintable
lazy from exact.svg import render_partitions_svg

_MAX_DRAWN_WORLDS = 64  # in a notebook


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Frame(FrameStructure):
    """The possible answers to a question. With a name it is a variable, independent of those of other names.

    `A | B` is the join, `A & B` the meet, and `A <= B` says that B is finer. Frames that partition the worlds
    alike are equal, whatever the order of their elements. `A[labels]` is an event, and so is each `x in A`.
    """

    def __init__(self, labels: Iterable[Label], *, name: str = "") -> None:
        if not isinstance(name, str):
            raise SeparoidError(f"the name {name!r} is not a string; write {str(name)!r}")
        vars(self).update(vars(Frame.from_variables((Variable(name, validate_labels(labels)),))))

    @staticmethod
    def product(
        variables: Mapping[str, Iterable[Label] | Frame] | None = None, /, **more: Iterable[Label] | Frame
    ) -> Frame:
        """Return the product of the named `variables` and `more`, each given by its labels or by a frame."""
        if not isinstance(variables, Mapping | None) or "" in (variables or ()):
            raise SeparoidError('give each variable a name, as in Frame.product(X=["a", "b"], Y=[0, 1])')
        parts = []
        for name, labels in [*(variables or {}).items(), *more.items()]:
            if not (isinstance(labels, Frame) and labels.is_product and labels.names == (name,)):
                labels = Frame(labels.labels if isinstance(labels, Frame) else labels, name=name)
            parts.append(labels.variables)
        return Frame.from_variables(tuple(merge_variables(parts).values()))

    def coarsen(self, blocks: Mapping[Label, Any] | Iterable[Any]) -> Frame:
        """Return the frame whose elements are `blocks`, a partition of this frame. A mapping labels the blocks."""
        if isinstance(blocks, str) or not isinstance(blocks, Iterable):
            raise SeparoidError(f"{reprlib.repr(blocks)} is not a list of blocks; give one such as [[1, 2], [3]]")
        check_size(self.size, "the partition")
        block_indices = np.full(self.size, -1, np.intp)
        for block_index, block in enumerate(blocks.values() if isinstance(blocks, Mapping) else blocks):
            members = resolve_indices(self, block)
            if not members:
                raise SeparoidError(f"block {block_index + 1} is empty; leave it out")
            if duplicates := [member for member in members if block_indices[member] >= 0]:
                raise SeparoidError(
                    f"{self.get_label(duplicates[0])!r} is in two blocks; put each element in exactly one"
                )
            block_indices[members] = block_index
        if (block_indices < 0).any():
            raise SeparoidError(
                f"{self.get_label(int(block_indices.argmin()))!r} is in no block; put each element in exactly one"
            )
        labels = tuple(blocks) if isinstance(blocks, Mapping) else None
        return Frame.from_variables(
            self.variables, block_indices if self.blocks is None else block_indices[self.blocks], labels
        )

    def refine(self, refining: Mapping[Label, Iterable[Label]]) -> Frame:
        """Return the frame in which each label is split into the labels that `refining` maps it to (Shafer's refining).

        A label that `refining` omits is not split.
        """
        if not self.is_product or len(self.variables) != 1:
            raise SeparoidError(
                "only a list of labels or one variable can be refined; refine a variable before forming the "
                "product, or take a finer partition of the same worlds with coarsen"
            )
        if not isinstance(refining, Mapping):
            raise SeparoidError('a refining is a mapping, such as {"a": ["a1", "a2"]}')
        splits = {self.get_index(label): validate_labels(parts) for label, parts in refining.items()}
        pairs = [(part, label) for index, label in enumerate(self.labels) for part in splits.get(index, (label,))]
        parts, origins = zip(*pairs, strict=True)
        return Frame.from_variables((Variable(self.names[0], validate_labels(parts), self.variables[0], origins),))

    def get_index(self, key: object) -> int:
        """Return the index of the one element that contains `key`: a label, an event or a mapping from variables to
        labels.
        """
        return resolve_index(self, key)

    def get_mask(self, key: object) -> int:
        """Return the bitmask of the subset `key`: a label, a collection of labels, an event or a mapping from
        variables.
        """
        return resolve_mask(self, key)

    def __getitem__(self, key: object) -> Event:
        return Event(self, self.get_mask(key))

    def __iter__(self) -> Iterator[Event]:
        check_size(self.size, "the list of the frame's elements")
        return (Event(self, 1 << index) for index in range(self.size))

    def __contains__(self, key: object) -> bool:
        if isinstance(key, Event):
            moved = key.transport(self)
            return moved.mask.bit_count() == 1 and moved <= key
        return find_label_index(self, key) is not None

    def _repr_svg_(self) -> str | None:
        worlds = self.worlds
        if worlds.size > _MAX_DRAWN_WORLDS:
            return None
        labels = list(map(worlds.format_element, range(worlds.size)))
        return render_partitions_svg(labels, {"": self.group_by_element(range(worlds.size))})


@dataclass(frozen=True, eq=False, slots=True)
class Event:
    """The union of the elements of `frame` whose bits are set in `mask`. Create one with `frame[labels]`.

    Events of different frames can be combined: `&`, `|`, `-`, `~`, `<=`, `in` and `==` operate on their worlds.
    """

    frame: Frame
    mask: int

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.frame.get_labels(self.mask)

    def transport(self, frame: Frame) -> Event:
        """Return the union of the elements of `frame` that intersect this event. Kohlas (3.3)."""
        return Event(frame, transport_masks([self.mask], self.frame, frame)[0])

    def _apply_on_join(self, operation: Callable[[int, int], int], other: Event) -> Event:
        """Apply `operation` to the masks of this event and `other`, both extended to the join of their frames."""
        frame = self.frame | other.frame
        return Event(frame, operation(self.transport(frame).mask, other.transport(frame).mask))

    def __and__(self, other: Event) -> Event:
        return self._apply_on_join(operator.and_, other) if isinstance(other, Event) else NotImplemented

    def __or__(self, other: Event) -> Event:
        return self._apply_on_join(operator.or_, other) if isinstance(other, Event) else NotImplemented

    def __sub__(self, other: Event) -> Event:
        return self & ~other if isinstance(other, Event) else NotImplemented

    def __invert__(self) -> Event:
        return Event(self.frame, self.frame.full_mask ^ self.mask)

    def __bool__(self) -> bool:
        return self.mask != 0

    def __le__(self, other: Event) -> bool:
        return not self.transport(other.frame).mask & ~other.mask if isinstance(other, Event) else NotImplemented

    def __lt__(self, other: Event) -> bool:
        return self <= other and not other <= self if isinstance(other, Event) else NotImplemented

    def __contains__(self, key: object) -> bool:
        return (key if isinstance(key, Event) else self.frame[key]) <= self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Event):
            return NotImplemented
        return self.frame.is_compatible(other.frame) and self <= other <= self

    def __hash__(self) -> int:
        weights = self.frame.hash_weights
        return sum(weights[element] for element in list_set_bits(self.mask)) % HASH_MODULUS

    def __repr__(self) -> str:
        return escape_unprintable(self.frame.format_subset(self.mask))


def find_label_index(frame: Frame, label: Any) -> int | None:
    """Return the index of the element of `frame` that has `label`, or None if there is none."""
    try:
        if len(frame.shape) == 1:
            return None if isinstance(label, Event) else frame.index_by_label.get(label)
        if not isinstance(label, tuple) or len(label) != len(frame.shape):
            return None
        index = 0
        for variable, part in zip(frame.variables, label, strict=True):
            index = index * len(variable.labels) + variable.index_by_label[part]
        return index
    except KeyError, TypeError:
        return None


def resolve_index(frame: Frame, key: object) -> int:
    """Return the index of the one element of `frame` that `key` intersects.

    Raises SeparoidError for none or several.
    """
    if isinstance(key, Mapping) and key.keys() == frame.axes.keys() and len(frame.shape) > 1:
        found = find_label_index(frame, tuple(key[name] for name in frame.axes))
    else:
        found = find_label_index(frame, key)
    if found is not None:
        return found
    if frame.blocks is not None and (world := find_label_index(frame.worlds, key)) is not None:
        return int(frame.blocks[world])
    intersected_mask = resolve_event(frame, key).transport(frame).mask
    if intersected_mask.bit_count() != 1:
        raise SeparoidError(
            f"{reprlib.repr(key)} meets {intersected_mask.bit_count()} elements of {frame}; name exactly one"
        )
    return intersected_mask.bit_length() - 1


def resolve_indices(frame: Frame, key: object) -> list[int]:
    """Return the indices of the elements of `frame` whose union is the subset `key`."""
    if isinstance(key, tuple) and not key:  # also the label of the bottom's one element
        return []
    if (found := find_label_index(frame, key)) is not None:
        return [found]
    if _is_collection(key):
        key = key if isinstance(key, tuple) else list(key)
        indices = [index for label in key if (index := find_label_index(frame, label)) is not None]
        if len(indices) == len(key):
            return indices
    return list_set_bits(_convert_event_to_mask(frame, resolve_event(frame, key)))


def resolve_mask(frame: Frame, key: object) -> int:
    """Return the bitmask of the elements of `frame` whose union is the subset `key`."""
    if isinstance(key, Event):
        return _convert_event_to_mask(frame, key)
    check_size(frame.size, "a set on this frame")
    return build_mask(resolve_indices(frame, key), frame.size)


def _convert_event_to_mask(frame: Frame, subset: Event) -> int:
    """Return the bitmask of `subset` on `frame`. Raises SeparoidError unless it is a union of elements of `frame`."""
    transported = subset.transport(frame)
    if not transported <= subset:
        raise SeparoidError(f"{subset} is not a union of elements of {frame}; transport it to that frame first")
    return transported.mask


def resolve_event(frame: Frame, key: Any) -> Event:
    """Return the event that `key` denotes, on `frame` or on its worlds or variables."""
    if isinstance(key, Event):
        return key
    check_size(frame.size, "a set on this frame")
    for candidate_frame in (frame, frame.worlds):
        if (found := find_label_index(candidate_frame, key)) is not None:
            return Event(candidate_frame, 1 << found)
    if isinstance(key, Mapping):
        return reduce(and_, (frame.on(name)[labels] for name, labels in key.items()), Event(frame.on(), 1))
    if not _is_collection(key):
        raise _make_unknown_element_error(frame, key)
    parts = list(key)
    if len(frame.shape) > 1 and not all(isinstance(part, Event | Mapping) or _is_collection(part) for part in parts):
        raise _make_unknown_element_error(frame, key)
    return reduce(or_, (resolve_event(frame, part) for part in parts), Event(frame.on(), 0))


def _is_collection(key: object) -> TypeGuard[Iterable[Any]]:
    return isinstance(key, Iterable) and not isinstance(key, str | bytes | Mapping)


def _make_unknown_element_error(frame: Frame, key: object) -> SeparoidError:
    """Return the error for a `key` that is not an element of `frame`, naming the wrong component of a tuple."""
    if len(frame.shape) == 1:
        return make_unknown_key_error(key, "an element of the frame", frame.labels)
    if isinstance(key, tuple) and len(key) == len(frame.variables):
        for variable, part in zip(frame.variables, key, strict=True):
            if part not in variable.labels:
                return make_unknown_key_error(
                    part, f"a value of {escape_unprintable(variable.name)}, which has", variable.labels
                )
    return SeparoidError(f"{reprlib.repr(key)} is not an element of {frame}; give a tuple like {frame.get_label(0)!r}")


bottom = Frame.from_variables(())
empty, everything = Event(bottom, 0), Event(bottom, 1)
