"""The representation of a set potential: a weight for each focal set, over one denominator.

Weights are normally integers. They are flint fractions where a common denominator would be long, as after many
divisions by different numbers, and sympy expressions where there are symbols.
"""

import math
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, ValuesView
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from flint import fmpq, fmpz
lazy from sympy import sympify

from exact.errors import LimitError
from exact.numbers import FLINT_THRESHOLD_BITS, Number, find_bounded_lcm, is_negative, is_symbolic, is_zero, make_ratio

Weights = Mapping[int, Any]  # from the bitmask of a set to its weight

MAX_NUMBER_BITS = 4_000_000
MAX_TOTAL_BITS = 2**31


class PackedWeights(Mapping[int, int]):
    """Non-zero weights in two numpy arrays, sorted by set. The sum of their absolute values fits in int64.

    Building a dictionary takes longer than a combination does, so it is deferred until the weights are iterated.
    """

    def __init__(self, sets: NDArray[np.intp], numerators: NDArray[np.int64]) -> None:
        self.sets, self.numerators = sets, numerators

    def __len__(self) -> int:
        return len(self.sets)

    def __getitem__(self, subset: int) -> int:
        position = self.sets.searchsorted(subset)
        if position == len(self.sets) or self.sets[position] != subset:
            raise KeyError(subset)
        return self.numerators.item(position)

    @cached_property
    def _unpacked(self) -> dict[int, int]:
        return dict(zip(self.sets.tolist(), self.numerators.tolist(), strict=True))

    def __iter__(self) -> Iterator[int]:
        return iter(self._unpacked)

    def values(self) -> ValuesView[int]:
        return self._unpacked.values()

    def items(self) -> ItemsView[int, int]:
        return self._unpacked.items()


def sum_by_subset(pairs: Iterable[tuple[int, Number]]) -> dict[int, Any]:
    """Return the weights of the (subset, weight) `pairs`, adding those of a repeated subset."""
    weights: dict[int, Any] = {}
    for subset, weight in pairs:
        weights[subset] = weights[subset] + weight if subset in weights else weight
    return weights


def complement_subsets(weights: Weights, size: int) -> Weights:
    """Return `weights` with each set replaced by its complement in a frame of `size` elements."""
    full_mask = (1 << size) - 1
    return {full_mask ^ subset: weight for subset, weight in weights.items()}


def drop_empty_set(weights: Weights) -> Weights:
    """Return `weights` without the empty set."""
    if 0 not in weights:
        return weights
    if isinstance(weights, PackedWeights):
        return PackedWeights(weights.sets[1:], weights.numerators[1:])
    return {subset: weight for subset, weight in weights.items() if subset}


def sum_weights(weights: Weights) -> Any:
    return (
        int(weights.numerators.sum()) if isinstance(weights, PackedWeights) else simplify_weight(sum(weights.values()))
    )


def find_negative_subset(weights: Weights, denominator: Any) -> int | None:
    """Return a set whose value in the canonical `weights / denominator` is known to be negative, or None."""
    if is_symbolic(denominator) or not are_integers(weights):
        return next((subset for subset, weight in weights.items() if is_negative(weight * denominator)), None)
    least = (
        weights.numerators.min(initial=0) if isinstance(weights, PackedWeights) else min(weights.values(), default=0)
    )
    return min(weights, key=weights.__getitem__) if least < 0 else None


def are_integers(*tables: Weights) -> bool:
    """Whether every weight in `tables` is a Python or numpy integer."""
    return all(isinstance(weights, PackedWeights) or set(map(type, weights.values())) <= {int} for weights in tables)


def are_symbolic(*tables: Weights) -> bool:
    """Whether some weight in `tables` is a sympy expression."""
    return not are_integers(*tables) and any(
        is_symbolic(sample) for weights in tables for sample in {type(w): w for w in weights.values()}.values()
    )


def select_field(*tables: Weights) -> Callable[[Any], Any]:
    """Return a function that converts weights of `tables` to a type with fast exact division: flint's or sympy's.

    `canonicalize_weights` converts the results back.
    """
    if are_symbolic(*tables):
        return lambda weight: sympify(weight, strict=True)
    return lambda weight: weight if type(weight) is fmpq else fmpq(weight.numerator, weight.denominator)


def decode_weight(weight: Any, denominator: Any = 1) -> Number:
    """Return `weight / denominator` as a `Fraction` or a sympy expression."""
    if type(weight) is int or is_symbolic(weight) or is_symbolic(denominator):
        return make_ratio(weight, denominator)
    return make_ratio(int(weight.numerator), int(weight.denominator) * denominator)


def count_bits(value: Any) -> int:
    """Return the bit length of the numerator plus that of the denominator of `value`, or 0 if it is symbolic."""
    return 0 if is_symbolic(value) else int(value.numerator.bit_length() + value.denominator.bit_length())


def check_bit_length(bits: int, count: int = 1) -> None:
    """Raise LimitError if `count` numbers of up to `bits` bits each exceed the limits."""
    if bits > MAX_NUMBER_BITS or bits * count > MAX_TOTAL_BITS:
        raise LimitError(
            f"the exact result needs numbers of about {bits:,} bits, past the limit of "
            f"{min(MAX_NUMBER_BITS, MAX_TOTAL_BITS // count):,} for a result of this size; "
            "use fewer sources or focal sets, or round the masses"
        )


def canonicalize_weights(weights: Weights, denominator: Any) -> tuple[Weights, Any]:
    """Return `weights / denominator` without zeros, as integers in lowest terms if they have a short common
    denominator.
    """
    if type(denominator) is int and are_integers(weights):
        return _reduce_to_lowest_terms(weights, denominator)
    if is_symbolic(denominator) or are_symbolic(weights):
        weights = {subset: simple for subset, weight in weights.items() if (simple := simplify_weight(weight)) != 0}
        denominator = simplify_weight(denominator)
        if is_symbolic(denominator) or are_symbolic(weights):
            field = select_field(weights, {0: denominator})
            return {subset: field(weight) for subset, weight in weights.items()}, field(denominator)
    if denominator.denominator == 1 and (common := find_short_denominator(weights.values())):
        numerators = dict(zip(weights, scale_to_denominator(weights.values(), common), strict=True))
        return _reduce_to_lowest_terms(numerators, common * int(denominator.numerator))
    field = select_field(weights)
    divisor = field(denominator)
    values = {subset: field(weight) / divisor for subset, weight in weights.items() if weight}
    return canonicalize_weights(values, 1) if find_short_denominator(values.values()) else (values, 1)


def find_short_denominator(values: Iterable[Any], *, max_bits: int = FLINT_THRESHOLD_BITS) -> int | None:
    """Return the least common denominator of the rational `values`, or None if it exceeds `max_bits` bits."""
    return find_bounded_lcm((value.denominator for value in values), max_bits=max_bits)


def scale_to_denominator(values: Iterable[Any], denominator: int) -> list[int]:
    """Return the numerators of the rational `values` over their common multiple of denominators `denominator`."""
    return [int(value.numerator) * (denominator // int(value.denominator)) for value in values]


def simplify_weight(value: Any) -> Any:
    """Return `value` in a form in which zero is 0.

    A polynomial is only expanded, which is far cheaper than cancelling.
    """
    if not is_symbolic(value):
        return value
    if value.is_polynomial() and not value.is_number:
        value = value.expand()
        return make_ratio(value) if value.is_Rational else value
    return 0 if is_zero(value := make_ratio(value)) else value


def _reduce_to_lowest_terms(weights: Weights, denominator: int) -> tuple[Weights, int]:
    """Return the integer `weights` without zeros and a positive `denominator`, with their common factor divided out."""
    sign = -1 if denominator < 0 else 1
    if isinstance(weights, PackedWeights) and weights:
        divisor = sign * _compute_gcd(denominator, [int(np.gcd.reduce(weights.numerators))])
        return PackedWeights(weights.sets, weights.numerators // divisor), denominator // divisor
    divisor = sign * _compute_gcd(denominator, weights.values())
    if divisor == 1 and all(weights.values()):
        return weights, denominator
    return {subset: weight // divisor for subset, weight in weights.items() if weight}, denominator // divisor


def _compute_gcd(first: int, others: Iterable[int]) -> int:
    """Return the greatest common divisor of `first` and `others`, with flint if `first` is long."""
    if first.bit_length() <= FLINT_THRESHOLD_BITS:
        return math.gcd(first, *others)
    divisor = fmpz(first)
    for other in others:
        divisor = divisor.gcd(other)
    return abs(int(divisor))
