"""The protocol that every valuation algebra implements. Local computation and the built-in functions use only it."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple, Self

from exact.display.grids import Grid, Tabular
from exact.errors import LimitError, SeparoidError, UndefinedError
from exact.messages import describe_type
from exact.numbers import MAX_EXPONENT, Number, format_short, is_zero, number


class TypeOnFrame(NamedTuple):
    """A valuation class with a domain: the value of `Potential[A]` in `unit(Potential[A])`."""

    kind: type[Valuation]
    domain: Any


class Valuation(Tabular):
    """A piece of information about a domain. Kohlas, section 4.2.

    A domain is a `Frame`, or any other object with `|`, `&` and `<=`. A subclass implements the abstract methods, and
    inherits the display methods and the operators, which check that their operands belong to one algebra.
    """

    algebra: ClassVar[str]
    divisible: ClassVar[bool] = False
    domain: Any

    @property
    def frame(self) -> Any:
        """The domain, under its name in the theory of belief functions."""
        return self.domain

    @abstractmethod
    def combine(self, other: Any) -> Any:
        """Return the unnormalised combination with `other`, on the join of the domains."""

    @abstractmethod
    def transport(self, frame: Any) -> Any:
        """Return the transport of this valuation to `frame`, which may be any compatible domain."""

    @abstractmethod
    def total(self) -> Number:
        """Return the number that `normalize` divides by."""

    @abstractmethod
    def normalize(self) -> Any:
        """Return the valuation divided by its total. Raises `UndefinedError` if the total is zero."""

    @classmethod
    @abstractmethod
    def unit(cls, frame: Any) -> Any:
        """Return the neutral element of combination on `frame`."""

    @classmethod
    @abstractmethod
    def null(cls, frame: Any) -> Any:
        """Return the absorbing element of combination on `frame`."""

    @abstractmethod
    def is_null(self) -> bool: ...

    @abstractmethod
    def positive(self) -> bool:
        """Whether every value is above zero."""

    def divide(self, other: Any) -> Any:
        """Return the combination with the inverse of `other`. A class that overrides this sets `divisible`."""
        raise self._make_unsupported_error(
            "division", "; combine and transport only, as the Shenoy-Shafer architecture does"
        )

    def add(self, other: Any) -> Any:
        """Return the sum with `other`, on the join of the domains."""
        raise self._make_unsupported_error("sum")

    def multiple(self, factor: Number) -> Any:
        """Return the valuation with every value multiplied by `factor`."""
        raise self._make_unsupported_error("multiples")

    def rows(self) -> Iterable[tuple[str, Number]]:
        """Return the rows to display: each element or set as text, with its value."""
        return ()

    def grid(self) -> Grid:
        names = [name for name in getattr(self.domain, "names", ()) if name]
        return [", ".join(names), type(self).__name__], self.rows()

    def _make_unsupported_error(self, operation: str, remedy: str = "") -> SeparoidError:
        return SeparoidError(f"{describe_type(self)} has no {operation}{remedy}")

    def _require_same_algebra(self, other: Valuation) -> Valuation:
        """Return `other`. Raises SeparoidError unless it belongs to the same algebra."""
        if other.algebra != self.algebra:
            raise SeparoidError(
                f"{describe_type(self)} and {describe_type(other)} belong to different algebras; make both of one kind"
            )
        return other

    def __class_getitem__(cls, domain: Any) -> TypeOnFrame:
        return TypeOnFrame(cls, domain)

    def __mul__(self, other: Any) -> Any:
        if type(other) is type(self):
            return self.combine(other)
        if isinstance(other, Valuation):
            return self.combine(self._require_same_algebra(other))
        factor = number(other)
        return self if factor == 1 else self.multiple(factor)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        if isinstance(other, Valuation):
            return self.divide(self._require_same_algebra(other))
        divisor = number(other)
        if is_zero(divisor):
            raise UndefinedError(f"{describe_type(self)} cannot be divided by the number 0")
        return self.multiple(1 / divisor)

    def __add__(self, other: Any) -> Any:
        return self.add(self._require_same_algebra(other)) if isinstance(other, Valuation) else NotImplemented

    def __radd__(self, other: Any) -> Self:
        """`sum` starts from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __pow__(self, exponent: int) -> Any:
        if not isinstance(exponent, int) or exponent < 0:
            shown = format_short(exponent) if isinstance(exponent, int) else repr(exponent)
            raise SeparoidError(f"the exponent {shown} is not a whole number of 0 or more; to divide, use /")
        if exponent > MAX_EXPONENT:
            raise LimitError(f"the exponent is past the limit of {MAX_EXPONENT:,}; use a smaller one")
        if exponent < 2:
            return self if exponent else self.unit(self.domain)
        root = self ** (exponent // 2)
        return root * root * self if exponent % 2 else root * root

    __array_ufunc__ = None  # Makes numpy defer to `__rmul__` for a numpy scalar times a valuation.
