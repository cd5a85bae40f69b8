"""The old composition, and the alternative combination and removal. Jiroušek and Shenoy, section 5.

All three give mass only to a set that is the join of its own marginals, a = a↓r ⋈ a↓s. Their composition (4),
which rests on Dempster's rule, is `exact.functions.compose`.
"""

from collections import defaultdict
from typing import Any, NamedTuple

from exact.belief.convolution import check_pair_count
from exact.belief.potentials import SetPotential, require_set_potentials
from exact.belief.weights import Weights, select_field, sum_by_subset
from exact.frames.frame import Frame
from exact.frames.projections import transport_masks
from exact.numbers import is_negative


class _FocalSet(NamedTuple):
    """A focal set as a bitmask on its own frame, on the join and on the meet, with its weight."""

    subset: int
    on_join: int
    on_meet: int
    weight: Any


def old_compose(m: SetPotential, n: SetPotential) -> SetPotential:
    """m(a↓r)·n(a↓s) / n↓(a↓r∩s), and m extended vacuously where that divisor is 0 (Jiroušek, Vejnarová, Daniel)."""
    frame, joins = _join_focal_sets(m, n)
    marginal = n.transport(m.domain & n.domain)
    divisors = marginal.get_weights_on(marginal.domain)
    field = select_field(
        m.get_weights_on(m.domain), n.get_weights_on(n.domain), {0: marginal.denominator, 1: n.denominator}
    )
    scale = field(marginal.denominator) / field(n.denominator)
    positive_divisors = {key for key, divisor in divisors.items() if not is_negative(divisor * marginal.denominator)}
    terms = [
        (joined, scale * field(a.weight * b.weight) / field(divisors[a.on_meet]))
        for joined, a, b in joins
        if a.on_meet in positive_divisors
    ]
    terms += [
        (a.on_join, field(a.weight)) for a in _list_focal_sets(m, frame, marginal.domain) if a.on_meet not in divisors
    ]
    return SetPotential.from_weights(frame, sum_by_subset(terms), m.denominator)


def alternative_combine(m: SetPotential, n: SetPotential) -> SetPotential:
    """m(a↓r)·n(a↓s), normalised: equation (6). It is commutative but not associative."""
    frame, joins = _join_focal_sets(m, n)
    return SetPotential.from_weights(frame, {joined: a.weight * b.weight for joined, a, b in joins}).normalize()


def alternative_remove(m: SetPotential, n: SetPotential) -> SetPotential:
    """m(a↓r) / n(a↓s) where the divisor is positive, normalised: equation (7)."""
    frame, joins = _join_focal_sets(m, n)
    field = select_field(m.get_weights_on(m.domain), n.get_weights_on(n.domain))
    weights: Weights = {
        joined: field(a.weight) / field(b.weight) for joined, a, b in joins if not is_negative(b.weight * n.denominator)
    }
    return SetPotential.from_weights(frame, weights).normalize()


def _list_focal_sets(m: SetPotential, join: Frame, meet: Frame) -> list[_FocalSet]:
    """Return the focal sets of `m`, each with its transports to the frames `join` and `meet`."""
    weights = m.get_weights_on(m.domain)
    return list(
        map(
            _FocalSet,
            weights,
            *(transport_masks(weights, m.domain, target) for target in (join, meet)),
            weights.values(),
            strict=True,
        )
    )


def _join_focal_sets(m: SetPotential, n: SetPotential) -> tuple[Frame, list[tuple[int, _FocalSet, _FocalSet]]]:
    """Return the join of the domains of `m` and `n`, and each set on it that is the join of two focal marginals.

    Each set comes with those two marginals.
    """
    require_set_potentials(m, n)
    frame, meet = m.domain | n.domain, m.domain & n.domain
    right_sets_by_meet = defaultdict(list)
    for b in _list_focal_sets(n, frame, meet):
        right_sets_by_meet[b.on_meet].append(b)
    left_sets = _list_focal_sets(m, frame, meet)
    check_pair_count(sum(len(right_sets_by_meet[a.on_meet]) for a in left_sets))
    joins = [(a.on_join & b.on_join, a, b) for a in left_sets for b in right_sets_by_meet[a.on_meet]]
    if m.domain.is_product and n.domain.is_product:
        return frame, joins
    # Frames that do not commute can lose elements of a set in the join, although the sets agree on the meet.
    marginals = (transport_masks((joined for joined, _, _ in joins), frame, side.domain) for side in (m, n))
    return frame, [
        (s, a, b) for (s, a, b), r, t in zip(joins, *marginals, strict=True) if (r, t) == (a.subset, b.subset)
    ]
