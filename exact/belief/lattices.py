"""Sums over supersets and their Möbius inverse, on all subsets of a frame or on a sparse family.

A set is a bitmask. Both lattices make one pass for each element, as in Kennes's fast Möbius transform.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from exact.belief.weights import PackedWeights, Weights, are_integers
from exact.errors import LimitError
from exact.frames.bitmasks import pack_masks, unpack_masks

Array = NDArray[Any]

MAX_DENSE_ELEMENTS = 24
MAX_CLOSED_SETS = 200_000
_MAX_CLOSED_SET_BYTES = 2**28  # for each closed set, a bit per generator and an index per element


def select_dtype(*tables: Weights) -> DTypeLike:
    """Return int64 if every sum of products of one weight from each of `tables` fits in it, and `object` otherwise."""
    if not are_integers(*tables):
        return object
    bound = 1
    for weights in tables:
        size = (
            np.abs(weights.numerators).sum() if isinstance(weights, PackedWeights) else sum(map(abs, weights.values()))
        )
        bound *= max(1, int(size))
    return np.int64 if bound < 2**63 else object


def convert_to_arrays(weights: Weights, dtype: DTypeLike) -> tuple[Array, Array]:
    """Return the sets of `weights`, which must be short bitmasks, and their weights as `dtype`, in two arrays."""
    if isinstance(weights, PackedWeights):
        return weights.sets, weights.numerators.astype(dtype)
    return np.fromiter(weights, np.intp, len(weights)), np.fromiter(weights.values(), dtype, len(weights))


class SetLattice(ABC):
    """A family of sets that is closed under intersection. A function on it is an array in the order of `sets`."""

    sets: Sequence[int]

    def __init__(self, size: int) -> None:
        self.size = size

    @abstractmethod
    def to_array(self, weights: Weights, dtype: DTypeLike = object) -> Array:
        """Return `weights` as an array of `dtype` in the order of `sets`, with 0 for the sets that it omits."""

    @abstractmethod
    def to_weights(self, values: Array) -> Weights:
        """Return the non-zero entries of the array `values`, by set."""

    @abstractmethod
    def _apply_transform_step(self, values: Array, element: int, operation: np.ufunc) -> None:
        """Update `values` in place: apply `operation` to each set without `element` and the next set with it."""

    def apply_zeta_transform(self, values: Array, operation: np.ufunc = np.add) -> Array:
        """Replace f, given as `values`, by g(S) = Σ {f(T): T ⊇ S} in place.

        `operation=np.multiply` gives the product.
        """
        for element in range(self.size):
            self._apply_transform_step(values, element, operation)
        return values

    def apply_moebius_transform(self, values: Array, operation: np.ufunc = np.subtract) -> Array:
        """Invert `apply_zeta_transform` on `values` in place. `operation=np.divide` inverts the product."""
        for element in reversed(range(self.size)):
            self._apply_transform_step(values, element, operation)
        return values


class AllSubsets(SetLattice):
    """The lattice of all subsets of a frame of `size` elements, in bitmask order."""

    def __init__(self, size: int) -> None:
        if size > MAX_DENSE_ELEMENTS:
            raise LimitError(
                f"a table of all subsets is limited to {MAX_DENSE_ELEMENTS} elements, and the frame has {size:,}; "
                "ask for one set at a time"
            )
        super().__init__(size)
        self.sets = range(1 << size)

    def to_array(self, weights: Weights, dtype: DTypeLike = object) -> Array:
        values = np.zeros(len(self.sets), dtype)
        sets, numerators = convert_to_arrays(weights, dtype)
        values[sets] = numerators
        return values

    def to_weights(self, values: Array) -> Weights:
        sets = np.flatnonzero(values != 0)
        if values.dtype == np.int64 and np.abs(nonzero_values := values[sets]).sum(dtype=float) < 2**62:
            return PackedWeights(sets, nonzero_values)
        return dict(zip(sets.tolist(), values[sets].tolist(), strict=True))

    def _apply_transform_step(self, values: Array, element: int, operation: np.ufunc) -> None:
        halves = values.reshape(-1, 2, 1 << element)
        # numpy is slow on short rows, so the low elements run down the columns.
        operation(halves[:, 0], halves[:, 1], out=halves[:, 0], order="F" if element < 3 else "C")


class ClosedSets(SetLattice):
    """The lattice of the intersections of one or more of the sets `generators`.

    A commonality function depends only on the least of these that contains its argument, so a mass that is computed
    from commonalities has its focal sets among them. Each is identified by its extent: the generators that contain it.
    """

    def __init__(self, generators: Iterable[int], size: int) -> None:
        super().__init__(size)
        rows = list(generators) or [0]
        element_extents = pack_masks(unpack_masks(rows, size).T)  # for each element, the generators that contain it
        positions = {extent: position for position, extent in enumerate(_enumerate_extents(element_extents, len(rows)))}
        count = len(positions)
        # At [element, S]: the least closed set that contains S and the element, or -1 if there is none.
        closures = np.empty((size, count), np.int32)
        for element, element_extent in enumerate(element_extents):
            closures[element] = np.fromiter(
                map(positions.get, map(element_extent.__and__, positions), repeat(-1)), np.int32
            )
        members = closures == np.arange(count)
        self.sets = pack_masks(members.T)
        # A step of the transform joins S to its closure with the element if that adds no later element.
        self._steps: dict[int, tuple[Array, Array]] = {}
        later_element_counts = np.zeros(count, np.intp)
        for element in reversed(range(size)):
            closure = closures[element]
            lower = np.flatnonzero(
                (closure >= 0) & ~members[element] & (later_element_counts[closure] == later_element_counts)
            )
            self._steps[element] = lower, closure[lower]
            later_element_counts += members[element]

    def to_array(self, weights: Weights, dtype: DTypeLike = object) -> Array:
        return np.fromiter((weights.get(subset, 0) for subset in self.sets), dtype, len(self.sets))

    def to_weights(self, values: Array) -> Weights:
        return {subset: value for subset, value in zip(self.sets, values.tolist(), strict=True) if value != 0}

    def _apply_transform_step(self, values: Array, element: int, operation: np.ufunc) -> None:
        lower, upper = self._steps[element]
        values[lower] = operation(values[lower], values[upper])


def _enumerate_extents(element_extents: list[int], generator_count: int) -> list[int]:
    """Return the extent of each closed set: the non-empty intersections of the masks `element_extents`."""
    limit = min(MAX_CLOSED_SETS, _MAX_CLOSED_SET_BYTES // (generator_count // 8 + 4 * len(element_extents)))
    extents = {(1 << generator_count) - 1}
    for element_extent in set(element_extents):
        extents |= {extent & element_extent for extent in extents}
        if len(extents) > limit:
            raise LimitError(
                f"the {generator_count:,} focal sets have more than the limit of {limit:,} different intersections; "
                "use fewer focal sets or a coarser frame"
            )
    return sorted(extents - {0})


def build_lattice(generators: Collection[int], size: int) -> SetLattice:
    """Return the cheaper lattice that contains `generators`, which are subsets of a frame of `size` elements."""
    if size <= MAX_DENSE_ELEMENTS and 1 << size <= 8 * len(generators):
        return AllSubsets(size)
    return ClosedSets(generators, size)
