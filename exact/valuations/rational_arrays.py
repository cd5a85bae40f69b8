"""Arrays of rational numbers as integer numerators over one denominator.

The numerators are int64 while a tracked bound shows that they fit, and Python integers after that. An array without a
bound holds the numbers themselves: sympy expressions, or fractions whose common denominator would be far longer than
any of their own, as in a large conditional.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import sympy
lazy from flint import fmpz

from exact.frames.block_arrays import BlockArray
from exact.frames.limits import check_size
from exact.numbers import (
    FLINT_THRESHOLD_BITS,
    Number,
    find_bounded_lcm,
    is_symbolic,
    is_zero,
    make_ratio,
    to_common_denominator,
)

type Array = NDArray[Any]

INT64_BOUND = 2**63
OBJECT_BITS = 400  # the estimated size of a fraction or an expression
_MAX_LENGTH_RATIO = 32  # of a common denominator's length over the longest denominator's
_MIN_ENTRIES_TO_REDUCE = 512  # from here, reducing costs less than leaving int64


def make_object_array(values: Iterable[Any]) -> Array:
    """Return a flat object array with one entry for each of `values`, even for a tuple."""
    return np.fromiter(values, object)


class RationalArray:
    """The numbers `array / denominator`, with a positive denominator and no numerator beyond ± `bound`."""

    __slots__ = ("array", "bound", "denominator")

    def __init__(self, array: Array, denominator: int, bound: int | None) -> None:
        self.array = array
        self.denominator = denominator
        self.bound = bound

    @staticmethod
    def from_integers(numerators: Iterable[int] | Array, denominator: int = 1) -> RationalArray:
        """Return the array of `numerators` over `denominator`, in int64 if they fit."""
        if isinstance(numerators, np.ndarray):
            bound = max(int(numerators.max()), -int(numerators.min()))
        else:
            numerators = list(numerators)
            bound = max(max(numerators), -min(numerators))
        return RationalArray(np.array(numerators, np.int64 if bound < INT64_BOUND else object), denominator, bound)

    @staticmethod
    def from_numbers(values: Iterable[Number]) -> RationalArray:
        """Return `values` as a flat array, over a common denominator unless they are symbolic or it is too long."""
        values = list(values)
        common = None if any(map(is_symbolic, values)) else _find_short_lcm([value.denominator for value in values])
        if common is None:
            return RationalArray(make_object_array(values), 1, None)
        return RationalArray.from_integers(
            [value.numerator * (common // value.denominator) for value in values], common
        )

    def with_array(self, array: Array) -> RationalArray:
        """Return `array`, a selection or rearrangement of the numerators, with the same denominator and bound."""
        return RationalArray(array, self.denominator, self.bound)

    def decode_entry(self, numerator: Any) -> Number:
        """Return the number that `numerator`, an entry of the array, stands for."""
        return make_ratio(numerator, self.denominator)

    def list_numbers(self) -> list[Number]:
        return [make_ratio(numerator, self.denominator) for numerator in self.array.ravel().tolist()]

    def map_numbers(self, function: Callable[[Number], Number]) -> RationalArray:
        """Return the array of the same shape with `function` applied to each number."""
        result = RationalArray.from_numbers(map(function, self.list_numbers()))
        return result.with_array(result.array.reshape(self.array.shape))

    def reduce_to_lowest_terms(self) -> RationalArray:
        """Return the same numbers in lowest terms with the least bound, in int64 if they fit."""
        if self.bound is None:
            return self.map_numbers(make_ratio)
        if not self.array.dtype.hasobject:
            factor = math.gcd(self.denominator, int(np.gcd.reduce(self.array, axis=None)))
            array = self.array // factor if 1 < factor <= self.bound else self.array
            return RationalArray.from_integers(array, self.denominator // factor)
        backend = _select_backend(self.bound)
        array, denominator = backend.convert(self.array), backend.convert(self.denominator)
        factor = reduce(backend.gcd, array.flat, denominator)
        return RationalArray.from_integers(backend.convert_back(array // factor), int(denominator // factor))

    def to_common_denominator(self) -> RationalArray:
        """Return the same numbers as integers over one denominator of any length, unless they are symbolic."""
        if self.bound is not None or any(map(is_symbolic, self.array.flat)):
            return self
        result = RationalArray.from_integers(*to_common_denominator(self.list_numbers()))
        return result.with_array(result.array.reshape(self.array.shape))

    def multiply(self, other: RationalArray, size: int) -> RationalArray:
        """Return the elementwise product with `other`, broadcast to `size` entries."""
        a, b = self.array, other.array
        bound = None if self.bound is None or other.bound is None else self.bound * other.bound
        if bound is None or bound >= INT64_BOUND:
            if size >= _MIN_ENTRIES_TO_REDUCE:
                if not a.dtype.hasobject and not b.dtype.hasobject:
                    x, y = self.reduce_to_lowest_terms(), other.reduce_to_lowest_terms()
                    if (x.bound, y.bound) != (self.bound, other.bound):
                        return x.multiply(y, size)
                _check_memory(size, bound)
            backend = _select_backend(min(self.bound or 0, other.bound or 0))
            if backend is not _PYTHON_BACKEND:
                return RationalArray(
                    backend.convert_back(backend.convert(a) * b), self.denominator * other.denominator, bound
                )
            a = a.astype(object, copy=False)
        return RationalArray(a * b, self.denominator * other.denominator, bound)

    def multiply_by_ratio(self, numerator: int, denominator: int = 1) -> RationalArray:
        if numerator == denominator:
            return self
        return self.multiply(RationalArray.from_integers([numerator], denominator), self.array.size)

    def add(self, other: RationalArray) -> RationalArray:
        """Return the elementwise sum with `other`, broadcast."""
        common = math.lcm(self.denominator, other.denominator)
        x, y = self._expand_to_denominator(common), other._expand_to_denominator(common)
        bound = None if x.bound is None or y.bound is None else x.bound + y.bound
        if bound is not None and bound < INT64_BOUND:
            return RationalArray(x.array + y.array, common, bound)
        _check_memory(np.broadcast(x.array, y.array).size, bound)
        return RationalArray(x.array.astype(object) + y.array, common, bound).reduce_to_lowest_terms()

    def divide(self, other: RationalArray) -> RationalArray:
        """Return the elementwise quotient by `other`, broadcast, with 0 where `other` is 0."""
        dividends, divisors = self.array, other.array
        size = np.broadcast(dividends, divisors).size
        if self.bound is None or other.bound is None:
            return self.multiply(
                other.map_numbers(lambda value: 0 if is_zero(value) else make_ratio(1, value)), size
            ).reduce_to_lowest_terms()
        if dividends.dtype.hasobject or divisors.dtype.hasobject:
            _check_memory(size, max(self.bound, other.bound))
        zeros = divisors == 0
        if zeros.any():
            dividends, divisors = np.where(zeros, 0, dividends), np.where(zeros, 1, divisors)
        backend = _select_backend(min(self.bound, other.bound))
        dividends, divisors = backend.convert(dividends), backend.convert(divisors)
        if (dividends % divisors).any():
            common = backend.elementwise_gcd(dividends, divisors)
            result = _build_quotients(
                backend.convert_back(dividends // common), backend.convert_back(divisors // common)
            )
        else:
            result = RationalArray.from_integers(backend.convert_back(dividends // divisors))
        return result.multiply_by_ratio(*make_ratio(other.denominator, self.denominator).as_integer_ratio())

    def aggregate(self, plus: np.ufunc, segment_starts: BlockArray | None = None) -> RationalArray:
        """Reduce with `plus` (`np.add` or `np.maximum`) along the last axis, or by segments from `segment_starts`."""
        array, bound = self.array, self.bound
        if bound is None:
            plus = plus if plus is np.add else np.frompyfunc(_compute_maximum, 2, 1)
            # Pairwise, since a running sum of fractions or expressions grows long at once.
            while segment_starts is None and array.shape[-1] > 2:
                even = array.shape[-1] // 2 * 2
                array = np.concatenate([plus(array[..., :even:2], array[..., 1:even:2]), array[..., even:]], -1)
            return self.with_array(reduce_array(plus, array, segment_starts)).reduce_to_lowest_terms()
        if plus is np.add:
            bound *= array.shape[-1]
            if bound >= INT64_BOUND and not array.dtype.hasobject:
                # The halves of the numerators can be summed in int64, as no table has 2 ** 31 entries.
                high, low = (
                    reduce_array(plus, array >> 32, segment_starts),
                    reduce_array(plus, array & 0xFFFFFFFF, segment_starts),
                )
                _check_memory(high.size, bound)
                return RationalArray.from_integers((high.astype(object) << 32) + low, self.denominator)
        return RationalArray(reduce_array(plus, array, segment_starts), self.denominator, bound)

    def find_zeros(self) -> NDArray[np.bool_]:
        """Return a boolean array that is true where the number is 0."""
        if self.bound is None:
            return np.reshape([is_zero(value) for value in self.array.flat], self.array.shape)
        return np.asarray(self.array == 0)

    def is_equal(self, other: RationalArray) -> bool:
        """Whether `other` holds the same numbers, after broadcasting."""
        if self.bound is None or other.bound is None:
            return bool(self.add(other.multiply_by_ratio(-1)).find_zeros().all())
        common = math.lcm(self.denominator, other.denominator)
        return bool((self._expand_to_denominator(common).array == other._expand_to_denominator(common).array).all())

    def _expand_to_denominator(self, denominator: int) -> RationalArray:
        """Return the same numbers over `denominator`, a multiple of the present one."""
        factor = denominator // self.denominator
        bound = None if self.bound is None else max(self.bound, 1) * factor
        if bound is not None and bound < INT64_BOUND:
            return RationalArray(self.array * factor, denominator, bound)
        _check_memory(self.array.size, bound)
        return RationalArray(self.array.astype(object) * factor, denominator, bound)


class _IntegerBackend(NamedTuple):
    """An integer type: conversion of an array or a scalar to it and back, and its scalar and elementwise gcd."""

    convert: Any
    convert_back: Any
    gcd: Any
    elementwise_gcd: Any


_PYTHON_BACKEND = _IntegerBackend(lambda array: array, lambda array: array, math.gcd, np.gcd)


def _select_backend(bound: int) -> _IntegerBackend:
    """Return the faster integer type for numbers up to `bound`: Python's, or flint's for long ones."""
    if bound.bit_length() <= FLINT_THRESHOLD_BITS:
        return _PYTHON_BACKEND
    return _IntegerBackend(np.frompyfunc(fmpz, 1, 1), np.frompyfunc(int, 1, 1), fmpz.gcd, np.frompyfunc(fmpz.gcd, 2, 1))


def _build_quotients(numerators: Array, denominators: Array) -> RationalArray:
    """Return the elementwise quotients of the coprime integer arrays `numerators` and `denominators`."""
    denominator = _find_short_lcm(denominators.ravel().tolist())
    if denominator is None:
        _check_memory(numerators.size, None)
        return RationalArray(np.asarray(np.frompyfunc(Fraction, 2, 1)(numerators, denominators)), 1, None)
    backend = _select_backend(denominator)
    factors = denominator // backend.convert(denominators.astype(object))
    return RationalArray.from_integers(backend.convert_back(numerators * factors), denominator)


def reduce_array(plus: np.ufunc, array: Array, segment_starts: BlockArray | None) -> Any:
    """Reduce `array` with `plus` along its last axis, or over the segments that begin at `segment_starts`."""
    return plus.reduce(array, -1) if segment_starts is None else plus.reduceat(array, segment_starts)


def _check_memory(size: int, bound: int | None) -> None:
    """Raise LimitError if `size` Python integers up to `bound`, or objects if it is None, would not fit in memory."""
    check_size(size, "the table", bits=OBJECT_BITS if bound is None else bound.bit_length())


def _find_short_lcm(denominators: list[int]) -> int | None:
    """Return the least common multiple of `denominators`, or None if separate fractions take far less memory."""
    distinct = set(denominators)
    common = find_bounded_lcm(distinct, max_bits=_MAX_LENGTH_RATIO * max(64, max(distinct).bit_length()))
    if common is not None:
        _check_memory(len(denominators), common)
    return common


def _compute_maximum(a: Number, b: Number) -> Number:
    if not is_symbolic(a) and not is_symbolic(b):
        return max(a, b)
    return sympy.Max(a, b)
