"""Valuations of many configurations as sparse tensors of coefficients, which cover all values at once.

Combination, transport, sums and contours only multiply and add the entries of the parameters, so each entry of the
result is a sum of monomials in them (a maximum of monomials for max-product potentials). Two valuations with the same
monomials are equal for all values. The converse fails: a mass has total 1, for example.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from counterexamples.batches import frames
from counterexamples.batches.frames import Array, BatchTooLarge, UnsupportedTerm
from exact.claims.terms import MAX, SET, SUM, Sort


@dataclass(frozen=True, slots=True)
class CoefficientTensor:
    """One item for each monomial of each entry, repeated as often as its coefficient says, sorted by row.

    A monomial has one bit field for each of `factors`, which identifies an entry of that parameter.
    """

    sort: Sort
    frame: Array
    rows: Array
    events: Array
    monomials: Array
    factors: tuple[tuple[str, int], ...] = ()  # parameter and width, from the high bits to the low

    @property
    def width(self) -> int:
        return sum(width for _, width in self.factors)

    def select_items(self, indices: Any) -> CoefficientTensor:
        return replace(self, rows=self.rows[indices], events=self.events[indices], monomials=self.monomials[indices])


def build_parameter(name: str, sort: Sort, frame: Array) -> CoefficientTensor:
    """Return the valuation of the parameter `name` on `frame`, with a new unknown for each entry."""
    rows, events = frames.subsets(frame) if sort == SET else frames.elements(frame)
    codes, width = _encode_events(sort, len(frame), events)
    return CoefficientTensor(sort, frame, rows, events, codes, ((name, width),))


def unit(sort: Sort, frame: Array) -> CoefficientTensor:
    rows, events = frames.elements(frames.bottom(*frame.shape) if sort == SET else frame)
    return CoefficientTensor(sort, frame, rows, events, np.zeros(len(rows), np.int64))


def combine(v: CoefficientTensor, w: CoefficientTensor) -> CoefficientTensor:
    _check_width(v.width + w.width)
    left, right = _pair_items(v, w, only_intersecting=v.sort != SET)
    events, monomials = v.events[left] & w.events[right], v.monomials[left] << w.width | w.monomials[right]
    return CoefficientTensor(v.sort, v.frame & w.frame, v.rows[left], events, monomials, v.factors + w.factors)


def transport(v: CoefficientTensor, frame: Array) -> CoefficientTensor:
    if v.sort != SET:
        return _accumulate_onto(v, v.sort, frame)
    events = np.zeros_like(v.events)
    for world, bit in zip(frame, frames.build_finest_frame(len(frame)), strict=True):
        events |= world[v.rows] * (v.events & bit != 0)
    return replace(v, frame=frame, events=events)


def contour(m: CoefficientTensor) -> CoefficientTensor:
    return _accumulate_onto(m, SUM, m.frame)


def plus(v: CoefficientTensor, w: CoefficientTensor) -> CoefficientTensor:
    v, w = _sort_factors(combine(v, unit(v.sort, w.frame))), _sort_factors(combine(w, unit(v.sort, v.frame)))
    if v.sort == MAX or v.factors != w.factors:
        raise UnsupportedTerm
    rows, events, monomials = map(np.concatenate, [(v.rows, w.rows), (v.events, w.events), (v.monomials, w.monomials)])
    return replace(v, rows=rows, events=events, monomials=monomials).select_items(np.argsort(rows, kind="stable"))


def are_identical(v: CoefficientTensor, w: CoefficientTensor) -> Array:
    """Return, for each row, whether `v` and `w` have the same frame and the same monomials."""
    v, w = _sort_factors(v), _sort_factors(w)
    if v.factors != w.factors:
        raise UnsupportedTerm
    (v_keys, shift), (w_keys, _) = _encode_items(v), _encode_items(w)
    is_identical = frames.equal(v.frame, w.frame)
    is_identical &= np.bincount(v_keys >> shift, minlength=len(is_identical)) == np.bincount(
        w_keys >> shift, minlength=len(is_identical)
    )
    v_keys, w_keys = v_keys[is_identical[v_keys >> shift]], w_keys[is_identical[w_keys >> shift]]
    is_identical[v_keys[v_keys != w_keys] >> shift] = False
    return is_identical


def _check_width(width: int) -> None:
    if width > 62:
        raise UnsupportedTerm


def _encode_events(sort: Sort, world_count: int, events: Array) -> tuple[Array, int]:
    """Return a distinct code for each of `events`, and the code width in bits. An element's code is its first world."""
    if sort == SET:
        _check_width(world_count)
        return events.astype(np.int64), world_count
    return np.bitwise_count((events - 1) & ~events).astype(np.int64), world_count.bit_length()


def _pair_items(v: CoefficientTensor, w: CoefficientTensor, *, only_intersecting: bool) -> tuple[Array, Array]:
    """Return the indices of all pairs of items of `v` and `w` in one row, or only of those that intersect."""
    counts = np.bincount(w.rows, minlength=w.frame.shape[1])
    partner_counts = counts[v.rows]
    frames.check_entry_count(int(partner_counts.sum()))
    left = np.repeat(np.arange(len(partner_counts)), partner_counts)
    right = (counts.cumsum()[v.rows] - partner_counts.cumsum())[left] + np.arange(len(left))
    if not only_intersecting:
        return left, right
    kept = np.flatnonzero(v.events[left] & w.events[right] != 0)
    return left[kept], right[kept]


def _accumulate_onto(v: CoefficientTensor, sort: Sort, frame: Array) -> CoefficientTensor:
    """Return the potential that gives each element of `frame` the monomials of all events of `v` that intersect it."""
    targets = unit(sort, frame)
    left, right = _pair_items(v, targets, only_intersecting=True)
    return CoefficientTensor(sort, frame, v.rows[left], targets.events[right], v.monomials[left], v.factors)


def _sort_factors(v: CoefficientTensor) -> CoefficientTensor:
    """Return `v` with its monomials in a canonical form that does not depend on the order of multiplication."""
    fields: dict[tuple[str, int], list[Array]] = {}
    shift = v.width
    for name, width in v.factors:
        shift -= width
        fields.setdefault((name, width), []).append(v.monomials >> shift & (1 << width) - 1)
    monomials = np.zeros_like(v.monomials)
    for (_, width), codes in sorted(fields.items()):
        for code in np.sort(codes, axis=0) if len(codes) > 1 else codes:
            monomials = monomials << width | code
    return replace(v, monomials=monomials, factors=tuple(sorted(v.factors)))


def _encode_items(v: CoefficientTensor) -> tuple[Array, int]:
    """Return the items of `v` as sorted integers, and the bit offset of the row in them. A maximum drops duplicates."""
    codes, width = _encode_events(v.sort, len(v.frame), v.events)
    shift = width + v.width
    _check_width(shift)
    if v.frame.shape[1].bit_length() + shift > 63:
        raise BatchTooLarge
    keys = np.sort((v.rows << width | codes) << v.width | v.monomials)
    return keys[np.diff(keys, prepend=-1) != 0] if v.sort == MAX else keys, shift
