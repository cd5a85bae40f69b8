"""The sum of left(A)·right(B) over the pairs of sets with the same intersection, or the same union.

Three methods give the same integers, and the cheapest is chosen: a loop over the pairs, the pairs in numpy batches, and
the product of commonalities on all subsets.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from exact.belief.lattices import MAX_DENSE_ELEMENTS, AllSubsets, build_lattice, convert_to_arrays, select_dtype
from exact.belief.weights import Weights, are_integers, are_symbolic, complement_subsets, select_field, simplify_weight
from exact.errors import LimitError
from exact.frames.limits import check_size

MAX_PAIRS = 20_000_000
_MAX_LOOP_PAIRS = 150
_BATCH_PAIRS = 1 << 16


def convolve_intersections(left: Weights, right: Weights, size: int) -> Weights:
    """Return Σ {left(A)·right(B): A ∩ B = S} for each subset S of a frame of `size` elements."""
    pair_count = len(left) * len(right)
    if (
        pair_count > _MAX_LOOP_PAIRS
        and size <= MAX_DENSE_ELEMENTS
        and 1 << size <= 64 * pair_count
        and are_integers(left, right)
    ):
        method = convolve_by_commonalities if size << size < 3 * pair_count else convolve_by_batches
        return method(left, right, size)
    return convolve_by_pairs(left, right, size)


def convolve_unions(left: Weights, right: Weights, size: int) -> Weights:
    """Return Σ {left(A)·right(B): A ∪ B = S} for each subset S of a frame of `size` elements."""
    return complement_subsets(
        convolve_intersections(complement_subsets(left, size), complement_subsets(right, size), size), size
    )


def check_pair_count(pair_count: int) -> None:
    if pair_count > MAX_PAIRS:
        raise LimitError(
            f"the combination has {pair_count:,} pairs of focal sets to go through, and the limit is {MAX_PAIRS:,}; "
            "use fewer focal sets or a coarser frame"
        )


def convolve_by_pairs(left: Weights, right: Weights, size: int) -> Weights:
    """Compute `convolve_intersections` by a loop over the pairs of sets of `left` and `right`."""
    check_pair_count(count := len(left) * len(right))
    if count > _MAX_LOOP_PAIRS:
        count = min(_bound_intersection_count(left, len(right)), _bound_intersection_count(right, len(left)))
    check_size(count, "the list of the intersections of focal sets", bits=size)
    sums: dict[int, Any] = defaultdict(int)
    for first, weight in left.items():
        for second, other in right.items():
            sums[first & second] += weight * other
    return {subset: weight for subset, weight in sums.items() if weight != 0}


def _bound_intersection_count(sets: Weights, other_count: int) -> int:
    """Return an upper bound on the number of distinct intersections of `sets` with `other_count` other sets."""
    return sum(min(other_count, 1 << min(subset.bit_count(), 64)) for subset in sets)


def convolve_by_batches(left: Weights, right: Weights, size: int) -> Weights:
    """Compute `convolve_intersections` by outer products of batches of the integer weights `left` and `right`."""
    lattice, dtype = AllSubsets(size), select_dtype(left, right)
    (rows, row_weights), (columns, column_weights) = convert_to_arrays(left, dtype), convert_to_arrays(right, dtype)
    sums = lattice.to_array({}, dtype)
    step = max(1, _BATCH_PAIRS // max(1, len(right)))
    for start in range(0, len(left), step):
        batch = slice(start, start + step)
        subsets = np.bitwise_and.outer(rows[batch], columns)
        np.add.at(sums, subsets.ravel(), np.multiply.outer(row_weights[batch], column_weights).ravel())
    return lattice.to_weights(sums)


def convolve_by_commonalities(left: Weights, right: Weights, size: int) -> Weights:
    """Compute `convolve_intersections` by multiplying the commonalities of `left` and `right`."""
    lattice, dtype = AllSubsets(size), select_dtype(left, right)
    first, second = (lattice.apply_zeta_transform(lattice.to_array(side, select_dtype(side))) for side in (left, right))
    return lattice.to_weights(
        lattice.apply_moebius_transform(first.astype(dtype, copy=False) * second.astype(dtype, copy=False))
    )


def divide_commonalities(left: Weights, right: Weights, size: int) -> Weights:
    """Return the weights whose commonality is that of `left` over that of `right`, or 0 where the divisor is 0."""
    lattice, field = build_lattice(left.keys() | right.keys(), size), select_field(left, right)
    dividends, divisors = (
        lattice.apply_zeta_transform(lattice.to_array(side, select_dtype(side))).tolist() for side in (left, right)
    )
    if are_symbolic(right):
        divisors = list(map(simplify_weight, divisors))
    ratios = {s: field(a) / field(b) for s, a, b in zip(lattice.sets, dividends, divisors, strict=True) if b != 0}
    return lattice.to_weights(lattice.apply_moebius_transform(lattice.to_array(ratios)))
