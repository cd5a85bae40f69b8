"""The canonical decomposition (Smets, 1995) and the cautious rule (Denœux, 2008).

A mass with m(Θ) > 0 is the conjunctive combination of one simple function for each A ≠ Θ, with the weight
w(A) on Θ and 1 − w(A) on A. A weight may be above 1. Then Q(S) = Q(Θ) / Π {w(A): S ⊆ A ≠ Θ}, so the weights
are the Möbius inverse of 1 / Q under multiplication.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from exact.belief.lattices import build_lattice, select_dtype
from exact.belief.potentials import SetPotential, require_set_potentials
from exact.belief.rules import align_sources
from exact.belief.set_functions import Subset
from exact.belief.weights import Weights, check_bit_length, count_bits, decode_weight, select_field, simplify_weight
from exact.errors import SeparoidError, UndefinedError
from exact.frames.frame import Frame
from exact.numbers import Number, is_positive, is_symbolic, is_zero, number


def canonical_decomposition(m: SetPotential) -> dict[Subset, Number]:
    """Return the canonical weights of `m` that are not 1, by subset."""
    frame, (table,), _ = align_sources([m])
    weights = _compute_canonical_weights(table, frame, "the mass")
    return {frame.get_labels(subset): decode_weight(weights[subset]) for subset in sorted(weights)}


def canonical_weight(m: SetPotential, subset: object) -> Number:
    """Return w(A) = Π {Q(B) ** (−1) ** (|B − A| + 1): B ⊇ A} of `m`, where A is `subset` and not the whole frame."""
    require_set_potentials(m)
    mask = m.domain.get_mask(subset)
    if mask == m.domain.full_mask:
        raise UndefinedError("the whole frame has no canonical weight; give a smaller set")
    supersets = {
        focal_set: value for focal_set, value in m.get_weights_on(m.domain).items() if focal_set & mask == mask
    }
    return decode_weight(_compute_canonical_weights(supersets, m.domain, "the mass").get(mask, 1))


def from_canonical(frame: Frame, weights: Mapping[Any, Any]) -> SetPotential:
    """Return the conjunctive combination of the simple functions on `frame` with `weights`, which must not be 0."""
    table = {frame.get_mask(subset): number(weight) for subset, weight in weights.items()}
    if len(table) < len(weights) or frame.full_mask in table or any(map(is_zero, table.values())):
        raise SeparoidError("give each set at most one weight, other than 0, and give the whole frame none")
    return _combine_simple_functions(table, frame)


def cautious(*sources: SetPotential) -> SetPotential:
    """Combine `sources` by the cautious rule: each set takes its least weight. Conflict stays on the empty set."""
    frame, tables, _ = align_sources(sources)
    decompositions = [
        _compute_canonical_weights(table, frame, f"source {i}") for i, table in enumerate(tables, start=1)
    ]
    field = select_field(*decompositions)
    min_weights: dict[int, Any] = {}
    # Large sets have the shortest weights, so they reveal soonest that symbols cannot be ordered.
    for subset in sorted(set().union(*decompositions), key=int.bit_count, reverse=True):
        min_weights[subset], *others = (field(weights.get(subset, 1)) for weights in decompositions)
        for other in others:
            min_weights[subset] = _compute_minimum(min_weights[subset], other)
    return _combine_simple_functions({subset: weight for subset, weight in min_weights.items() if weight != 1}, frame)


def _compute_minimum(a: Any, b: Any) -> Any:
    """Return the smaller of `a` and `b`. Raises SeparoidError if their order depends on symbols."""
    if not is_symbolic(a):
        return min(a, b)
    return b if is_positive(decode_weight(a - b)) else a


def _compute_canonical_weights(table: Weights, frame: Frame, name: str) -> Weights:
    """Return the canonical weights other than 1 of the masses `table` on `frame`. Error messages call it `name`."""
    if frame.full_mask not in table:
        raise UndefinedError(
            f"{name} is dogmatic: with no mass on the whole frame it has no canonical decomposition, "
            "and the cautious rule is undefined; discount it first"
        )
    lattice, field = build_lattice(table, frame.size), select_field(table)
    commonalities = list(
        map(simplify_weight, lattice.apply_zeta_transform(lattice.to_array(table, select_dtype(table))).tolist())
    )
    if 0 in commonalities:
        raise UndefinedError(f"{name} is signed and has a commonality of 0, so it has no canonical decomposition")
    inverses = np.fromiter((1 / field(value) for value in commonalities), object)
    weights = zip(lattice.sets, map(simplify_weight, lattice.apply_moebius_transform(inverses, np.divide)), strict=True)
    return {subset: weight for subset, weight in weights if subset != frame.full_mask and weight != 1}


def _combine_simple_functions(weights: Weights, frame: Frame) -> SetPotential:
    """Return the conjunctive combination of the simple functions on `frame` with the canonical `weights`."""
    check_bit_length(sum(map(count_bits, weights.values())), max(1, len(weights)))
    lattice, field = build_lattice(weights.keys() | {frame.full_mask}, frame.size), select_field(weights)
    inverses = np.fromiter((1 / field(weights.get(subset, 1)) for subset in lattice.sets), object)
    commonalities = lattice.apply_zeta_transform(inverses, np.multiply)
    total = commonalities[lattice.sets.index(min(lattice.sets))]
    masses = lattice.to_weights(lattice.apply_moebius_transform(commonalities / total))
    return SetPotential.from_weights(frame, masses)
