"""Sums of products of integer tables, deferred until it is known which are needed and that they fit in memory.

The numerators are int64 where a bound shows that they fit, then Python integers, and flint integers once they are long.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from math import gcd, prod
from typing import Any

import numpy as np
lazy from flint import fmpz

from exact.local.elimination import Scope
from exact.valuations.rational_arrays import INT64_BOUND, Array

_MAX_EINSUM_ENTRIES = 256  # up to here, one call of einsum is fastest
_MAX_EINSUM_OPERANDS = 24
_MIN_BOUND_TO_REDUCE = 2**24  # below this numerator bound, a gcd does not pay
_MIN_FLINT_BOUND = 2**768  # from this numerator bound, flint multiplies faster than Python


class LazyFactor:
    """A table over numbered variables: numerators, none above `bound`, over one denominator.

    `heads` are variables over which it sums to 1 whatever the others are, as a conditional does over its child.
    A factor with `parts` is their product, summed over the variables that it lacks, and has no numbers until
    `compute` has run.
    """

    __slots__ = ("array", "axes", "bound", "denominator", "heads", "parts", "scope", "span")

    array: Array
    axes: Sequence[int]
    bound: Any
    denominator: Any

    def __init__(self, scope: Scope, heads: Scope, parts: Sequence[LazyFactor] = (), span: Scope = frozenset()) -> None:
        self.scope, self.heads, self.parts = scope, heads, parts
        self.span = span  # the variables of the parts

    @staticmethod
    def from_array(axes: Sequence[int], heads: Scope, array: Array, denominator: int, bound: int) -> LazyFactor:
        """Return the factor with the numerators `array`, at most `bound`, over `denominator`.

        `axes` are its variables.
        """
        factor = LazyFactor(frozenset(axes), heads)
        factor.axes, factor.array, factor.denominator, factor.bound = axes, array, denominator, bound
        return factor

    def list_numerators(self) -> list[int]:
        return list(map(int, self.array.ravel().tolist()))

    def compute_entries(self, sizes: Sequence[int]) -> None:
        """Compute the entries from those of `parts`. `sizes` gives the number of states of each variable."""
        span, parts = self.span, self.parts
        bound = term_count = prod([sizes[variable] for variable in span - self.scope])
        denominator = 1
        for part in parts:
            bound *= part.bound or 1
            denominator *= part.denominator
        if self.heads and denominator < bound:
            bound = denominator  # Every partial product and sum is a probability.
        cast = (
            _cast_to_int64 if bound < INT64_BOUND else _cast_to_objects if bound < _MIN_FLINT_BOUND else _cast_to_flint
        )
        axes = list(self.scope)
        if (
            len(parts) <= _MAX_EINSUM_OPERANDS
            and term_count * prod([sizes[variable] for variable in axes]) <= _MAX_EINSUM_ENTRIES
        ):
            get_subscript = list(span).index
            operands: list[Any] = []
            for part in parts:
                operands += cast(part.array), list(map(get_subscript, part.axes))
            array = np.einsum(*operands, list(map(get_subscript, axes)))
        else:
            array, axes = _contract_factors(parts, self.scope, sizes, cast)
        self.array = np.asarray(array, np.int64 if bound < INT64_BOUND else object)
        self.axes, self.denominator, self.bound = axes, denominator, bound
        if bound >= _MIN_BOUND_TO_REDUCE:
            self._reduce_to_lowest_terms()

    def _reduce_to_lowest_terms(self) -> None:
        """Divide out the common factor of the numerators and the denominator, and tighten `bound`."""
        array = self.array
        if array.dtype != object and array.size > _MAX_EINSUM_ENTRIES:
            common, bound = gcd(self.denominator, int(np.gcd.reduce(array, None))), int(array.max())
        else:
            entries = array.ravel().tolist()
            bound = max(entries)
            if isinstance(bound, int):
                common = gcd(self.denominator, *entries)
            else:
                common = reduce(type(bound).gcd, entries, type(bound)(self.denominator))
        if common > 1:
            self.denominator //= common
            if bound:
                self.array = np.asarray(array // common, array.dtype)
        self.bound = bound // common


def _cast_to_int64(array: Array) -> Array:
    return array.astype(np.int64, copy=False)


def _cast_to_objects(array: Array) -> Array:
    return array.astype(object, copy=False)


def _cast_to_flint(array: Array) -> Array:
    if isinstance(array.item(0), fmpz):
        return array
    return np.asarray(np.frompyfunc(fmpz, 1, 1)(array), object)


def _contract_factors(
    parts: Iterable[LazyFactor], scope: Scope, sizes: Sequence[int], cast: Callable[[Array], Array]
) -> tuple[Array, list[int]]:
    """Return the product of `parts` summed down to `scope`, with its variables. `cast` converts each array first.

    The small parts are multiplied first, and the largest enters by a matrix product that also does the sum.
    """
    *rest, largest = sorted(parts, key=lambda part: (part.array.size, part.bound))
    if not rest:
        summed = tuple(axis for axis, variable in enumerate(largest.axes) if variable not in scope)
        return cast(largest.array).sum(summed), [variable for variable in largest.axes if variable in scope]
    left, left_axes = cast(rest[0].array), rest[0].axes
    for part in rest[1:]:
        left, left_axes = _contract_pair(left, left_axes, cast(part.array), part.axes, {*left_axes, *part.axes}, sizes)
    return _contract_pair(left, left_axes, cast(largest.array), largest.axes, scope, sizes)


def _contract_pair(
    a: Array,
    a_axes: Sequence[int],
    b: Array,
    b_axes: Sequence[int],
    kept: Scope | set[int],
    sizes: Sequence[int],
) -> tuple[Array, list[int]]:
    """Return the product of the tables `a` and `b` summed over the variables outside `kept`, with its variables."""

    def group_axes(array: Array, axes: Sequence[int], *groups: list[int]) -> Array:
        order = [axes.index(variable) for group in groups for variable in group]
        shape = [prod([sizes[variable] for variable in group]) for group in groups]
        ungrouped_axes = [axis for axis in range(len(axes)) if axis not in order]
        array = array.transpose(order + ungrouped_axes)
        return array.reshape([*shape, -1]).sum(-1) if ungrouped_axes else array.reshape(shape)

    batch = [variable for variable in b_axes if variable in a_axes and variable in kept]
    inner = [variable for variable in b_axes if variable in a_axes and variable not in kept]
    rows = [variable for variable in a_axes if variable not in b_axes and variable in kept]
    columns = [variable for variable in b_axes if variable not in a_axes and variable in kept]
    left, right = group_axes(a, a_axes, batch, rows, inner), group_axes(b, b_axes, batch, inner, columns)
    axes = batch + rows + columns
    return (left @ right if inner else left * right).reshape([sizes[variable] for variable in axes]), axes
