"""A value for each element of a frame. Combination and transport are written here once, for every semiring."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import chain, islice
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from exact.errors import SeparoidError, UndefinedError
from exact.frames.bitmasks import pack_masks, unpack_masks
from exact.frames.block_arrays import BlockArray
from exact.frames.frame import Event, Frame, bottom, everything, find_label_index, resolve_event, resolve_indices
from exact.frames.independence import require_frames
from exact.frames.limits import MAX_TABLE_ENTRIES, check_size
from exact.frames.projections import compute_projection, plan_reductions
from exact.frames.structure import are_aligned
from exact.frames.variables import Label
from exact.messages import describe_type
from exact.numbers import Number, is_symbolic
from exact.valuations.rational_arrays import Array
from exact.valuations.valuation import Valuation


class EntryArray(Protocol):
    """The arithmetic of an array of values. `RationalArray` documents each method."""

    @property
    def array(self) -> Array: ...
    def with_array(self, array: Array) -> Self: ...
    def decode_entry(self, entry: Any, /) -> Number: ...
    def multiply(self, other: Any, size: int) -> Self: ...
    def add(self, other: Any) -> Self: ...
    def divide(self, other: Any) -> Self: ...
    def aggregate(self, plus: np.ufunc, segment_starts: BlockArray | None = None) -> Self: ...
    def find_zeros(self) -> Array: ...
    def is_equal(self, other: Any) -> bool: ...


class TableValuation(Valuation):
    """A function on the elements of a frame.

    `values` maps labels to values, and what it leaves out is the semiring's zero; or it lists the values in the
    order of `frame.labels`, flat or nested by variable.
    """

    plus: ClassVar[np.ufunc]
    zero: ClassVar[Number]
    one: ClassVar[Number]

    domain: Frame
    entries: Any  # an `EntryArray` in the shape of the frame

    def __init__(self, frame: Frame, values: Mapping[Any, Any] | Iterable[Any]) -> None:
        require_frames([frame])
        check_size(frame.size, "the table")
        flat_values = _flatten_values(frame, values, self.zero)
        for index, value in enumerate(flat_values):
            try:
                flat_values[index] = self.read_value(value)
            except SeparoidError as error:
                raise error.with_context(f"at {frame.get_label(index)!r}: ") from None
        vars(self).update(vars(self.from_values(frame, flat_values)))

    @classmethod
    @abstractmethod
    def read_value(cls, value: Any) -> Number:
        """Convert a user's `value` to an exact one, and validate it."""

    @classmethod
    @abstractmethod
    def encode_values(cls, values: list[Number]) -> EntryArray:
        """Return the exact `values` as a flat array."""

    @classmethod
    def get_unnormalized_class(cls) -> type[TableValuation]:
        """Return the class of a result, which need not be normalised."""
        return cls

    @classmethod
    def from_values(cls, frame: Frame, values: list[Number]) -> Any:
        """Return the table of the exact `values`, in the order of `frame`, without validation."""
        entries = cls.encode_values(values)
        return cls.from_entries(frame, entries.with_array(entries.array.reshape(frame.shape)))

    @classmethod
    def from_entries(cls, frame: Frame, entries: EntryArray) -> Any:
        """Return the table of `entries`, in the shape of `frame`, without validation."""
        table = object.__new__(cls.get_unnormalized_class())
        state = table.__dict__
        state["domain"], state["entries"] = frame, entries
        return table

    @classmethod
    def unit(cls, frame: Frame) -> Any:
        return cls.from_values(bottom, [cls.one]).transport(frame)

    @classmethod
    def null(cls, frame: Frame) -> Any:
        return cls.from_values(bottom, [cls.zero]).transport(frame)

    @classmethod
    def from_event(cls, event: Event) -> Any:
        """Return the indicator of `event` on its frame: one inside it and zero outside."""
        return cls._from_flags(event.frame, unpack_masks([event.mask], event.frame.size))

    @classmethod
    def _from_flags(cls, frame: Frame, flags: Array) -> Any:
        """Return the table on `frame` that is one where the boolean array `flags` is true, and zero elsewhere."""
        entries = cls.encode_values([cls.zero, cls.one])
        return cls.from_entries(frame, entries.with_array(entries.array[flags.reshape(frame.shape).astype(np.intp)]))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{describe_type(self)} cannot be changed; make a new one")

    def __getitem__(self, key: object) -> Number:
        return self.entries.decode_entry(self.entries.array.item(self.domain.get_index(key)))

    __iter__ = None

    def values(self) -> list[Number]:
        return list(map(self.entries.decode_entry, self.entries.array.ravel().tolist()))

    def items(self) -> list[tuple[Label, Number]]:
        return list(zip(self.domain.labels, self.values(), strict=True))

    def rows(self) -> Iterator[tuple[str, Number]]:
        for index in range(self.domain.size):
            yield self.domain.format_element(index), self.entries.decode_entry(self.entries.array.item(index))

    def align_entries(self, finer: Frame) -> Any:
        """Return the entries in a shape that broadcasts against a table on the frame `finer`."""
        entries = self.entries
        if self.domain is finer:
            return entries
        axes = self.domain.find_axes_in(finer)
        if axes is None:
            if are_aligned(self.domain, finer):
                return entries
            return entries.with_array(
                entries.array.ravel()[compute_projection(finer, self.domain)].reshape(finer.shape)
            )
        array, shape = entries.array, [1] * len(finer.shape)
        for axis in axes:
            shape[axis] = finer.shape[axis]
        if axes != sorted(axes):
            array = array.transpose(sorted(range(len(axes)), key=axes.__getitem__))
        return entries.with_array(array.reshape(shape))

    def _join_domains(self, other: TableValuation) -> Frame:
        """Return the join of this domain and that of `other`. Raises LimitError if a table on it is too large."""
        frame = self.domain | other.domain
        if frame.size > MAX_TABLE_ENTRIES:
            check_size(frame.size, "the combined table")
        return frame

    def combine(self, other: TableValuation) -> Any:
        """(p · r)(θ) = p(t(θ)) · r(t(θ)) on the join. Kohlas (4.10)."""
        frame = self._join_domains(other)
        return self.from_entries(frame, self.align_entries(frame).multiply(other.align_entries(frame), frame.size))

    def add(self, other: TableValuation) -> Any:
        frame = self._join_domains(other)
        return self.from_entries(frame, self.align_entries(frame).add(other.align_entries(frame)))

    def divide(self, other: TableValuation) -> Any:
        """Return the quotient by `other` on the join, with zero where `other` is zero. Kohlas, section 5.2."""
        if not self.divisible:
            return super().divide(other)
        frame = self._join_domains(other)
        return self.from_entries(frame, self.align_entries(frame).divide(other.align_entries(frame)))

    def transport(self, frame: Frame) -> Any:
        """Return the table on `frame` that sums, or maximises, over the compatible elements. Kohlas (4.11), (7.40)."""
        domain, entries = self.domain, self.entries
        if frame is domain:
            return self
        if not isinstance(frame, Frame):
            require_frames([frame])
        kept_axes = frame.find_axes_in(domain)
        if kept_axes is not None:
            order = kept_axes + [axis for axis in range(len(domain.shape)) if axis not in kept_axes]
            rows = entries.with_array(entries.array.transpose(order).reshape(*frame.shape, -1))
            return self.from_entries(frame, rows.aggregate(self.plus))
        check_size(frame.size, "the transported table")
        if domain.is_product and frame.is_product and (meet := frame & domain).find_axes_in(domain) is not None:
            entries = self.transport(meet).align_entries(frame)
            return self.from_entries(frame, entries.with_array(np.broadcast_to(entries.array, frame.shape)))
        for source_indices, starts in plan_reductions(domain, frame):
            entries = entries.with_array(entries.array.ravel()[source_indices]).aggregate(self.plus, starts)
        return self.from_entries(frame, entries.with_array(entries.array.reshape(frame.shape)))

    def total(self) -> Number:
        return self.transport(bottom)[()]

    def normalize(self) -> Any:
        """Return the table divided by its total. Kohlas (4.9)."""
        total = self.transport(bottom)
        if total.is_null():
            raise UndefinedError(f"{describe_type(self)} with a zero total cannot be normalised; scale keeps it null")
        return self if self.divisible and total[()] == self.one else self.divide(total)

    def given(self, evidence: Any) -> Any:
        """Condition on `evidence`: an event of any frame, or a set potential m, by p · pl(t(m)) normalised.

        Kohlas (5.16).
        """
        if isinstance(evidence, Valuation):
            if self.algebra != "sum" or evidence.algebra != "set":
                raise SeparoidError("only a Potential can be conditioned on a set potential; to combine, use dempster")
            likelihood = evidence.transport(self.domain).contour()
        else:
            likelihood = self.from_event(resolve_event(self.domain, evidence).transport(self.domain))
        product = self.combine(likelihood)
        if product.is_null():
            raise UndefinedError("the evidence is impossible, so there is nothing to condition on; check it")
        return product.normalize()

    def inverse(self) -> Any:
        return self.unit(self.domain).divide(self)

    def support(self) -> Any:
        """The indicator of the elements whose value is not zero."""
        return self._from_flags(self.domain, ~self.entries.find_zeros())

    def solutions(self, within: Any = everything) -> Event:
        """Return the union of the elements of greatest value, or least rank, among those that intersect `within`."""
        event = resolve_event(self.domain, within).transport(self.domain)
        flags = unpack_masks([event.mask], self.domain.size)
        if event:
            flags[flags] = self._find_optima(self.entries.array.ravel()[flags[0]])
        return Event(self.domain, pack_masks(flags)[0])

    @abstractmethod
    def _find_optima(self, array: Array) -> Array:
        """Return a boolean array that marks the optimal entries of the flat `array`."""

    def is_null(self) -> bool:
        return bool(self.entries.find_zeros().all())

    def positive(self) -> bool:
        return not self.entries.find_zeros().any()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TableValuation):
            return NotImplemented
        if self.algebra != other.algebra or self.domain != other.domain:
            return False
        return bool(self.entries.is_equal(other.align_entries(self.domain)))

    def __hash__(self) -> int:
        return hash((self.algebra, self.domain, frozenset(x for x in self.values() if not is_symbolic(x))))


def resolve_element_key(frame: Frame, key: object) -> int:
    """Return the index of the element of `frame` that equals `key`.

    Raises SeparoidError for a part of one, or several.
    """
    if (found := find_label_index(frame, key)) is not None:
        return found
    members = resolve_indices(frame, key)
    if len(members) != 1:
        raise SeparoidError(
            f"the key {key!r} is a set of {len(members)} elements; give each its own value, or use a Mass"
        )
    return members[0]


def _flatten_values(frame: Frame, values: Any, zero: Number) -> list[Any]:
    """Return `values` (a mapping, a list or nested lists) in the order of `frame`, with `zero` for omitted keys."""
    if isinstance(values, Mapping):
        value_by_index = {resolve_element_key(frame, key): value for key, value in values.items()}
        if len(value_by_index) < len(values):
            raise SeparoidError("two keys name the same element; give each element one value")
        return [value_by_index.get(index, zero) for index in range(frame.size)]
    if isinstance(values, str | Set) or not isinstance(values, Iterable):
        raise SeparoidError("give the values as a mapping from labels, or as a list in the order of the frame's labels")
    flat_values = list(islice(values, frame.size + 1))
    if len(frame.shape) > 1 and flat_values and isinstance(flat_values[0], list | np.ndarray):
        rows = [flat_values]
        for variable in frame.variables:
            if not all(isinstance(row, list | np.ndarray) and len(row) == len(variable.labels) for row in rows):
                raise SeparoidError(f"the nested values do not have the shape {frame.shape} of {frame}; check each row")
            rows = list(chain.from_iterable(rows))
        return rows
    if len(flat_values) != frame.size:
        count = "more" if len(flat_values) > frame.size else len(flat_values)
        raise SeparoidError(f"the frame has {frame.size:,} elements but there are {count} values; give one for each")
    return flat_values
