"""Set potentials and masses. Kohlas, section 4.2; Shafer, chapters 2 and 3."""

from collections.abc import Iterable, Iterator, Mapping
from math import lcm
from typing import Any, ClassVar, Self, overload

from exact.belief.convolution import convolve_intersections, divide_commonalities
from exact.belief.set_functions import SetFunction, SetFunctionKind, Subset, invert_set_function
from exact.belief.weights import (
    Weights,
    canonicalize_weights,
    decode_weight,
    drop_empty_set,
    find_negative_subset,
    simplify_weight,
    sum_by_subset,
    sum_weights,
)
from exact.errors import SeparoidError, UndefinedError
from exact.frames.bitmasks import list_set_bits
from exact.frames.frame import Event, Frame
from exact.frames.projections import transport_masks
from exact.frames.structure import are_aligned
from exact.messages import describe_type
from exact.numbers import Number, format_short, is_positive, make_ratio, number
from exact.valuations.potentials import Potential
from exact.valuations.valuation import Valuation

Pairs = Mapping[Any, Any] | Iterable[tuple[Any, Any]]

_EVERY_SUBSET: Any = object()


class SetPotential(Valuation):
    """Non-negative values on the subsets of a frame, the empty one included.

    The class restricts only what its constructor accepts. The result of an operation has the narrowest of the classes
    `Mass`, `SignedMass` and `SetPotential` that fits it, so a `SetPotential` that comes from `/` may be signed.
    """

    algebra = "set"
    divisible = True
    is_normal: ClassVar[bool] = False  # known to have total 1 and nothing on the empty set
    _allows_negative: ClassVar[bool] = False

    domain: Frame
    denominator: Any
    _weights: Weights

    def __init__(self, frame: Frame, values: Pairs) -> None:
        """Build from `values`, which pairs subsets of `frame` with numbers.

        A string is one element. Repeats are added.
        """
        vars(self).update(vars(set_potential(frame, values)))
        self._validate()

    @staticmethod
    def from_weights(frame: Frame, weights: Weights, denominator: Any = 1, *, normal: bool = False) -> SetPotential:
        """Return the set potential on `frame` with the numerators `weights`, by bitmask, over `denominator`.

        Nothing is validated, and `weights` is not copied. A caller that knows the result to be normal passes
        `normal=True`, because the sum of long fractions is costly.
        """
        weights, denominator = canonicalize_weights(weights, denominator)
        kind: type[SetPotential] = SetPotential
        if normal or (0 not in weights and simplify_weight(sum_weights(weights) - denominator) == 0):
            kind = Mass if find_negative_subset(weights, denominator) is None else SignedMass
        result = object.__new__(kind)
        vars(result).update(domain=frame, _weights=weights, denominator=denominator)
        return result

    @classmethod
    def from_masks(cls, frame: Frame, values: Mapping[int, Any]) -> Self:
        """Build from `values` keyed by bitmask, in which the first element of `frame` is bit 0."""
        for mask in values:
            if not isinstance(mask, int) or not 0 <= mask <= frame.full_mask:
                raise SeparoidError(f"{mask!r} is not the bitmask of a subset of a frame of {frame.size:,} elements")
        return cls._convert_and_validate(
            cls.from_weights(frame, {mask: number(value) for mask, value in values.items()})
        )

    @classmethod
    def from_bel(cls, frame: Frame, values: Mapping[Any, Any], *, sparse: bool = False) -> Self:
        """Build from `values`: the belief of every subset of `frame` or, if `sparse`, of sets that include the focal
        ones.

        The empty set may be omitted, and so may the whole frame if its belief is 1.
        """
        return cls._from_set_function("Bel", frame, values, sparse)

    @classmethod
    def from_pl(cls, frame: Frame, values: Mapping[Any, Any], *, sparse: bool = False) -> Self:
        """Build from the plausibilities `values`, as `from_bel` does.

        If `sparse`, they cover each focal set's complement.
        """
        return cls._from_set_function("Pl", frame, values, sparse)

    @classmethod
    def from_q(cls, frame: Frame, values: Mapping[Any, Any], *, sparse: bool = False) -> Self:
        """Build from the commonalities `values`, as `from_bel` does. If the empty set is omitted, it gets no mass."""
        return cls._from_set_function("Q", frame, values, sparse)

    @classmethod
    def _from_set_function(cls, kind: SetFunctionKind, frame: Frame, values: Mapping[Any, Any], sparse: bool) -> Self:
        """Build by Möbius inversion of `values`, a set function of the given `kind` on `frame`, and validate."""
        result = cls.from_weights(frame, *invert_set_function(kind, frame, values, sparse=sparse))
        return cls._convert_and_validate(result, f"this is not the {kind} of a belief function: by Möbius inversion, ")

    @classmethod
    def _convert_and_validate(cls, source: SetPotential, context: str = "") -> Self:
        """Return `source` as an instance of this class, validated. `context` prefixes the error for a negative mass."""
        result = object.__new__(cls)
        vars(result).update(vars(source))
        result._validate(context)
        return result

    def _validate(self, context: str = "") -> None:
        """Raise SeparoidError unless the values meet the constraints of this class. `context` prefixes a sign error."""
        negative = None if self._allows_negative else find_negative_subset(self._weights, self.denominator)
        if negative is not None:
            value = format_short(self._decode_weight(self._weights[negative]))
            raise SeparoidError(
                f"{context}{self.domain.format_subset(negative)} has the negative mass {value}; "
                "correct it, or use SignedMass"
            )
        if self.is_normal and 0 in self._weights:
            raise SeparoidError(
                f"the empty set has the mass {format_short(self._decode_weight(self._weights[0]))}, and must have "
                "none; use SetPotential, whose normalize() drops it"
            )
        if self.is_normal and simplify_weight(sum_weights(self._weights) - self.denominator) != 0:
            raise SeparoidError(
                f"the masses total {format_short(self.total(), 60)}, not 1; "
                "correct them, or rescale them with normalize(SetPotential(frame, values))"
            )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{describe_type(self)} is immutable")

    @classmethod
    def unit(cls, frame: Frame) -> SetPotential:
        """Return the vacuous mass on `frame`."""
        return cls.from_weights(frame, {frame.full_mask: 1})

    @classmethod
    def null(cls, frame: Frame) -> SetPotential:
        return cls.from_weights(frame, {})

    def get_weights_on(self, frame: Frame) -> Weights:
        """Return the numerators of the values by bitmask, after transport to `frame`."""
        if are_aligned(self.domain, frame):
            return self._weights.copy() if isinstance(self._weights, dict) else self._weights
        return sum_by_subset(
            zip(transport_masks(self._weights, self.domain, frame), self._weights.values(), strict=True)
        )

    def _decode_weight(self, weight: Any) -> Number:
        return decode_weight(weight, self.denominator)

    def __getitem__(self, subset: object) -> Number:
        return self._decode_weight(self._weights.get(self.domain.get_mask(subset), 0))

    __iter__ = None  # Without this, Python would try m[0], m[1], ...

    def masks(self) -> dict[int, Number]:
        """The value of each focal set, by bitmask."""
        return {mask: self._decode_weight(self._weights[mask]) for mask in sorted(self._weights)}

    def _sort_focal_masks(self) -> list[int]:
        """Return the bitmasks of the focal sets, by size and then lexicographically."""
        return sorted(self._weights, key=lambda mask: (mask.bit_count(), list_set_bits(mask)))

    def focal(self) -> list[Event]:
        """The sets with a non-zero value, smallest first."""
        return [Event(self.domain, mask) for mask in self._sort_focal_masks()]

    def items(self) -> list[tuple[Subset, Number]]:
        """The labels and the value of each focal set, smallest first."""
        return [
            (self.domain.get_labels(mask), self._decode_weight(self._weights[mask]))
            for mask in self._sort_focal_masks()
        ]

    def rows(self) -> Iterator[tuple[str, Number]]:
        return (
            (self.domain.format_subset(mask), self._decode_weight(self._weights[mask]))
            for mask in self._sort_focal_masks()
        )

    def get_intersecting_mask(self, subset: object) -> int:
        """Return the bitmask of the elements that intersect `subset`, which may be an event of any frame."""
        return subset.transport(self.domain).mask if isinstance(subset, Event) else self.domain.get_mask(subset)

    @overload
    def bel(self) -> SetFunction: ...
    @overload
    def bel(self, subset: object) -> Number: ...
    def bel(self, subset: object = _EVERY_SUBSET) -> Any:
        """Bel(S) = Σ {m(T): ∅ ≠ T ⊆ S}; with no argument, for every subset."""
        if subset is _EVERY_SUBSET:
            return SetFunction("Bel", self.domain, self._weights, self.denominator)
        outside = self.get_intersecting_mask(~(subset if isinstance(subset, Event) else self.domain[subset]))
        return self._decode_weight(sum(weight for mask, weight in self._weights.items() if mask and not mask & outside))

    @overload
    def pl(self) -> SetFunction: ...
    @overload
    def pl(self, subset: object) -> Number: ...
    def pl(self, subset: object = _EVERY_SUBSET) -> Any:
        """Pl(S) = Σ {m(T): T ∩ S ≠ ∅}; with no argument, for every subset."""
        if subset is _EVERY_SUBSET:
            return SetFunction("Pl", self.domain, self._weights, self.denominator)
        subset_mask = self.get_intersecting_mask(subset)
        return self._decode_weight(sum(weight for mask, weight in self._weights.items() if mask & subset_mask))

    @overload
    def q(self) -> SetFunction: ...
    @overload
    def q(self, subset: object) -> Number: ...
    def q(self, subset: object = _EVERY_SUBSET) -> Any:
        """The commonality Q(S) = Σ {m(T): T ⊇ S}; with no argument, for every subset."""
        if subset is _EVERY_SUBSET:
            return SetFunction("Q", self.domain, self._weights, self.denominator)
        subset_mask = self.get_intersecting_mask(subset)
        return self._decode_weight(
            sum(weight for mask, weight in self._weights.items() if mask & subset_mask == subset_mask)
        )

    def total(self) -> Number:
        """The sum over the non-empty sets."""
        return self._decode_weight(sum_weights(drop_empty_set(self._weights)))

    def is_null(self) -> bool:
        return not self._weights

    def positive(self) -> bool:
        weights = [weight for mask, weight in self._weights.items() if mask]
        return len(weights) == self.domain.full_mask and all(
            is_positive(self._decode_weight(weight)) for weight in weights
        )

    def combine(self, other: SetPotential) -> SetPotential:
        """(m·n)(S) = Σ {m(A)·n(B): A ∩ B = S}, on the join. Conflict stays on the empty set."""
        frame = self.domain | other.domain
        weights = convolve_intersections(self.get_weights_on(frame), other.get_weights_on(frame), frame.size)
        return self.from_weights(frame, weights, self.denominator * other.denominator)

    def divide(self, other: SetPotential) -> SetPotential:
        """Divide the commonalities by those of `other`, with 0 where the divisor is 0. The result may be signed."""
        frame = self.domain | other.domain
        weights = divide_commonalities(self.get_weights_on(frame), other.get_weights_on(frame), frame.size)
        return self.from_weights(frame, weights).multiple(make_ratio(other.denominator, self.denominator))

    def transport(self, frame: Frame) -> SetPotential:
        """Replace each focal set by the set of the elements of `frame` that intersect it. Kohlas (4.8)."""
        return self.from_weights(frame, self.get_weights_on(frame), self.denominator, normal=self.is_normal)

    def normalize(self) -> SetPotential:
        """Drop the empty set and divide by the total of the rest, even a negative one. Kohlas (4.6)."""
        if self.is_normal:
            return self
        weights = drop_empty_set(self._weights)
        total = sum_weights(weights)
        if total == 0:
            raise UndefinedError(
                "the non-empty sets have the total 0, as in total conflict, so it cannot be normalised"
            )
        return self.from_weights(self.domain, weights, total, normal=True)

    def add(self, other: SetPotential) -> SetPotential:
        """Return the sum with `other` on each subset of the join of the frames."""
        frame = self.domain | other.domain
        same_denominator = self.denominator == other.denominator
        operands = (
            (self, 1 if same_denominator else other.denominator),
            (other, 1 if same_denominator else self.denominator),
        )
        terms = ((mask, weight * factor) for m, factor in operands for mask, weight in m.get_weights_on(frame).items())
        return self.from_weights(frame, sum_by_subset(terms), self.denominator * operands[0][1])

    def multiple(self, factor: Number) -> SetPotential:
        weights, denominator = canonicalize_weights({0: factor}, 1)
        scaled = {mask: weight * weights.get(0, 0) for mask, weight in self._weights.items()}
        return self.from_weights(self.domain, scaled, self.denominator * denominator)

    def contour(self) -> Any:
        """The plausibility of each element, which Kohlas calls the likelihood function."""
        return _sum_by_element(self.domain, self._weights, self.denominator)

    def pignistic(self) -> Any:
        """Normalise, then share each mass equally among the elements of its set (Smets)."""
        mass = self.normalize()
        common = lcm(*{mask.bit_count() for mask in mass._weights})
        shares = {mask: weight * (common // mask.bit_count()) for mask, weight in mass._weights.items()}
        return _sum_by_element(self.domain, shares, mass.denominator * common).normalize()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SetPotential):
            return NotImplemented
        if self.domain != other.domain:
            return False
        own_weights, other_weights = self._weights, other.get_weights_on(self.domain)
        return own_weights.keys() == other_weights.keys() and all(
            simplify_weight(weight * other.denominator - other_weights[mask] * self.denominator) == 0
            for mask, weight in own_weights.items()
        )

    def __hash__(self) -> int:
        return hash((self.domain, len(self._weights)))


class SignedMass(SetPotential):
    """Values of any sign with total 1 and nothing on the empty set: a pseudo-bpa, as removal gives."""

    is_normal = True
    _allows_negative = True


class UnnormalizedMass(SetPotential):
    """Non-negative values that sum to 1 with that of the empty set, as in Smets's transferable belief model."""

    def _validate(self, context: str = "") -> None:
        super()._validate(context)
        if simplify_weight(sum_weights(self._weights) - self.denominator) != 0:
            total = format_short(self._decode_weight(sum_weights(self._weights)), 60)
            raise SeparoidError(f"the masses total {total} with the empty set, not 1; correct them")


class Mass(SetPotential):
    """A basic probability assignment: a set potential with total exactly 1 and nothing on the empty set."""

    is_normal = True


def set_potential(frame: Frame, values: Pairs) -> SetPotential:
    """Return the set potential on `frame` with `values`, of any sign. Values of a repeated subset are added."""
    if not isinstance(frame, Frame):
        raise SeparoidError('the first argument must be a frame, such as Frame(["a", "b"])')
    try:
        pairs = [(subset, value) for subset, value in (values.items() if isinstance(values, Mapping) else values)]
    except SeparoidError:
        raise
    except TypeError, ValueError:
        raise SeparoidError('give subsets with their values, such as {("a",): "1/2", ("a", "b"): "1/2"}') from None
    return SetPotential.from_weights(
        frame, sum_by_subset((frame.get_mask(subset), number(value)) for subset, value in pairs)
    )


def require_set_potentials(*values: object) -> None:
    """Raise SeparoidError unless `values` are one or more set potentials."""
    if not values:
        raise SeparoidError("a rule needs at least one source")
    for value in values:
        if not isinstance(value, SetPotential):
            raise SeparoidError(f"expected a Mass or a SetPotential, one an argument, not {describe_type(value)}")


def _sum_by_element(frame: Frame, weights: Weights, denominator: Any) -> Any:
    """Return the potential on `frame` that sums, at each element, `weights / denominator` over the sets that contain
    it.
    """
    sums = [0] * frame.size
    for mask, weight in weights.items():
        for element in list_set_bits(mask):
            sums[element] += weight
    return Potential.from_values(frame, [decode_weight(weight, denominator) for weight in sums])
