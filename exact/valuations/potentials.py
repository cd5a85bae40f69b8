"""Tables whose combination multiplies: probability potentials and max-product potentials. Kohlas, 4.2 and 7.1."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from exact.errors import SeparoidError
from exact.frames.frame import Frame, bottom
from exact.numbers import Number, format_short, is_negative, is_positive, is_zero, make_ratio, number
from exact.valuations.rational_arrays import Array, RationalArray
from exact.valuations.table import TableValuation


class ProductTable(TableValuation):
    """A table of non-negative numbers whose combination multiplies, stored as integers over one denominator."""

    divisible = True
    zero, one = Fraction(0), Fraction(1)
    entries: RationalArray

    @classmethod
    def read_value(cls, value: Any) -> Number:
        result = number(value)
        if is_negative(result):
            raise SeparoidError(f"the value {format_short(result)} is negative; a {cls.__name__} needs 0 or more")
        return result

    @classmethod
    def encode_values(cls, values: list[Number]) -> RationalArray:
        return RationalArray.from_numbers(values)

    @classmethod
    def from_integers(cls, frame: Frame, numerators: Iterable[int] | Array, denominator: int = 1) -> Any:
        """Return the table of `numerators`, in the order of `frame`, over `denominator`, without validation."""
        entries = RationalArray.from_integers(numerators, denominator)
        return cls.from_entries(frame, entries.with_array(entries.array.reshape(frame.shape)))

    @property
    def array(self) -> Array:
        """The numerators, read-only, with an axis for each variable."""
        view = self.entries.array.view()
        view.flags.writeable = False
        return view

    @property
    def denominator(self) -> int:
        return self.entries.denominator

    def reduce_to_lowest_terms(self) -> Any:
        """Return the same table with the common factor of the numerators and the denominator divided out."""
        return self.from_entries(self.domain, self.entries.reduce_to_lowest_terms())

    def to_common_denominator(self) -> Any:
        """Return the same table as integers over one denominator of any length, unless it is symbolic."""
        return self.from_entries(self.domain, self.entries.to_common_denominator())

    def multiple(self, factor: Number) -> Any:
        return self.combine(self.from_values(bottom, [factor]))

    def normalize(self) -> Any:
        """Return the table divided by its total. For a positive rational total, only the denominator changes."""
        entries = self.entries
        total = entries.bound and entries.with_array(entries.array.reshape(1, -1)).aggregate(self.plus).array.item()
        entries = (
            RationalArray(entries.array, total, entries.bound) if total and total > 0 else super().normalize().entries
        )
        result = object.__new__(self.get_normalized_class())
        vars(result).update(domain=self.domain, entries=entries)
        return result

    @classmethod
    @abstractmethod
    def get_normalized_class(cls) -> type[TableValuation]:
        """Return the class of a normalised result."""

    def positive(self) -> bool:
        if self.entries.bound is None:
            return super().positive() and all(map(is_positive, self.values()))
        return bool((self.entries.array > 0).all())

    def _find_optima(self, array: Array) -> Array:
        if self.entries.bound is not None:
            return np.asarray(array == array.max())
        best = reduce(lambda a, b: b if is_positive(make_ratio(b - a)) else a, array)
        return np.array([not is_positive(make_ratio(best - value)) for value in array])


class Potential(ProductTable):
    """Non-negative values on the elements of a frame. Transport sums."""

    algebra = "sum"
    plus = np.add

    @classmethod
    def get_unnormalized_class(cls) -> type[TableValuation]:
        return Potential

    @classmethod
    def get_normalized_class(cls) -> type[TableValuation]:
        return Distribution


class MaxPotential(ProductTable):
    """Non-negative values on the elements of a frame. Transport takes the maximum."""

    algebra = "max"
    plus = np.maximum

    @classmethod
    def get_unnormalized_class(cls) -> type[TableValuation]:
        return MaxPotential

    @classmethod
    def get_normalized_class(cls) -> type[TableValuation]:
        return Possibility


class SignedPotential(Potential):
    """Real values of any sign on the elements of a frame, such as a gamble or a utility. Transport sums."""

    @classmethod
    def read_value(cls, value: Any) -> Number:
        return number(value)


class Distribution(Potential):
    """A potential whose total is exactly 1."""

    def __init__(self, frame: Frame, values: Mapping[Any, Any] | Iterable[Any]) -> None:
        super().__init__(frame, values)
        _check_normalized(self, "total")


class Possibility(MaxPotential):
    """A possibility distribution with the product for combination: its maximum is exactly 1."""

    def __init__(self, frame: Frame, values: Mapping[Any, Any] | Iterable[Any]) -> None:
        super().__init__(frame, values)
        _check_normalized(self, "maximum")


def _check_normalized(table: TableValuation, total_name: str) -> None:
    """Raise SeparoidError unless the total of `table`, which the message calls `total_name`, is exactly 1."""
    total = table.total()
    if not is_zero(total - 1):
        raise SeparoidError(
            f"the {total_name} of a {type(table).__name__} must be exactly 1, but it is {format_short(total, 60)}; "
            f"to rescale, write normalize({table.get_unnormalized_class().__name__}(frame, values))"
        )
