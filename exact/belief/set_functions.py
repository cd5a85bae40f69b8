"""Belief, plausibility and commonality on all subsets, and the masses that they come from. Shafer, chapter 2."""

from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from typing import Any, Literal

from exact.belief.lattices import AllSubsets, Array, select_dtype
from exact.belief.weights import Weights, canonicalize_weights, complement_subsets, decode_weight
from exact.display.grids import Grid, Tabular
from exact.errors import SeparoidError
from exact.frames.frame import Frame
from exact.frames.variables import Label
from exact.numbers import Number, is_zero, number

SetFunctionKind = Literal["Bel", "Pl", "Q"]
Subset = tuple[Label, ...]


class NotASubsetError(SeparoidError, KeyError):
    """A key is not a subset of the frame. It is a `KeyError`, so that `in` and `get` work as on any mapping."""


class SetFunction(Mapping[Subset, Number], Tabular):
    """A read-only value for every subset of a frame. The keys come in bitmask order, as tuples of labels."""

    def __init__(self, kind: SetFunctionKind, frame: Frame, weights: Weights, denominator: Any) -> None:
        self._kind, self._frame, self._denominator = kind, frame, denominator
        self._numerators = _compute_set_function(kind, AllSubsets(frame.size), weights)

    def __getitem__(self, subset: object) -> Number:
        try:
            mask = self._frame.get_mask(subset)
        except SeparoidError as error:
            raise NotASubsetError(error.cause) from None
        return decode_weight(self._numerators.item(mask), self._denominator)

    def __iter__(self) -> Iterator[Subset]:
        half = self._frame.size // 2
        lows = [self._frame.get_labels(low) for low in range(1 << half)]
        highs = (self._frame.get_labels(high) for high in range(0, len(self), 1 << half))
        return (low + high for high in highs for low in lows)

    def __len__(self) -> int:
        return len(self._numerators)

    def values(self) -> ValuesView[Number]:
        return _SetFunctionValues(self)

    def items(self) -> ItemsView[Subset, Number]:
        return _SetFunctionItems(self)

    def grid(self) -> Grid:
        return ["", self._kind], zip(map(self._frame.format_subset, range(len(self))), self.values(), strict=True)


class _SetFunctionValues(ValuesView[Number]):
    _mapping: SetFunction

    def __iter__(self) -> Iterator[Number]:
        table = self._mapping
        return (decode_weight(numerator, table._denominator) for numerator in table._numerators.tolist())


class _SetFunctionItems(ItemsView[Subset, Number]):
    _mapping: SetFunction

    def __iter__(self) -> Iterator[tuple[Subset, Number]]:
        return zip(self._mapping, self._mapping.values(), strict=True)


def _compute_set_function(kind: SetFunctionKind, lattice: AllSubsets, weights: Weights) -> Array:
    """Return the numerators of the set function `kind` on all subsets in `lattice`, for the masses `weights`."""
    masses = lattice.to_array(weights, select_dtype(weights))
    if kind == "Q":
        return lattice.apply_zeta_transform(masses)
    masses[0] = 0
    complement_beliefs = lattice.apply_zeta_transform(masses[::-1].copy())  # at S, the belief in its complement
    return complement_beliefs[::-1] if kind == "Bel" else complement_beliefs[:1] - complement_beliefs


def invert_set_function(
    kind: SetFunctionKind, frame: Frame, values: Mapping[Any, Any], *, sparse: bool
) -> tuple[Weights, Any]:
    """Return the Möbius inverse of the set function `values` of the given `kind`, as weights and their denominator.

    `SetPotential.from_bel` documents `sparse` and the sets that may be omitted.
    """
    numerators, denominator = _read_set_function(frame, values)
    if kind == "Q":
        masses = _invert_superset_sums({0: 0, **numerators}, frame, kind, sparse)
        return masses if 0 in numerators else {**masses, 0: 0}, denominator
    if not is_zero(numerators.setdefault(0, 0)):
        raise SeparoidError(f"{kind} of the empty set is {decode_weight(numerators[0], denominator)}; it must be 0")
    total = numerators.setdefault(frame.full_mask, denominator)
    complement_beliefs = (
        complement_subsets(numerators, frame.size)
        if kind == "Bel"
        else {s: total - value for s, value in numerators.items()}
    )
    return complement_subsets(_invert_superset_sums(complement_beliefs, frame, kind, sparse), frame.size), denominator


def _read_set_function(frame: Frame, values: Mapping[Any, Any]) -> tuple[dict[int, Any], Any]:
    """Return the numerators of `values` by bitmask on `frame`, zeros included, and their denominator."""
    if isinstance(values, SetFunction) and values._frame is frame:
        return dict(enumerate(values._numerators.tolist())), values._denominator
    if not isinstance(values, Mapping):
        raise SeparoidError('give a mapping from subsets to values, such as {("a",): "1/2", ("a", "b"): 1}')
    value_by_mask: dict[int, Any] = {}
    for subset, value in values.items():
        if (mask := frame.get_mask(subset)) in value_by_mask:
            raise SeparoidError(f"{frame.format_subset(mask)} is given twice; give each set one value")
        value_by_mask[mask] = number(value)
    weights, denominator = canonicalize_weights(value_by_mask, 1)
    return {**dict.fromkeys(value_by_mask, 0), **weights}, denominator


def _invert_superset_sums(sums: Weights, frame: Frame, kind: SetFunctionKind, sparse: bool) -> Weights:
    """Return the function whose sums over supersets are `sums`.

    Unless `sparse`, `sums` must cover every subset of `frame`.
    """
    if sparse:
        terms: dict[int, Any] = {}
        for subset in sorted(sums, reverse=True):  # a superset is a greater bitmask
            term = sums[subset] - sum(weight for other, weight in terms.items() if other & subset == subset)
            if term != 0:
                terms[subset] = term
        return terms
    lattice = AllSubsets(frame.size)
    if len(sums) < len(lattice.sets):
        missing = next(subset for subset in lattice.sets if subset not in sums)
        raise SeparoidError(
            f"{kind} of {frame.format_subset(frame.full_mask ^ missing if kind == 'Bel' else missing)} is missing; "
            "give a value for every subset, or pass sparse=True"
        )
    return lattice.to_weights(lattice.apply_moebius_transform(lattice.to_array(sums, select_dtype(sums))))
