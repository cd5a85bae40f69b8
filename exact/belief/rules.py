"""Rules that combine any number of sources, on the join of their frames. Dempster's is `exact.dempster`.

Each is also defined in the claim language, in exact/claims/prelude/rules.claim.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from math import prod
from typing import Any, NamedTuple

from exact.belief.convolution import convolve_intersections, convolve_unions
from exact.belief.potentials import SetPotential, require_set_potentials
from exact.belief.weights import Weights, sum_by_subset
from exact.errors import SeparoidError, UndefinedError
from exact.frames.frame import Event, Frame
from exact.frames.independence import join
from exact.numbers import format_short, is_negative, is_zero, number
from exact.valuations.table import TableValuation

_MAX_HALVING_ELEMENTS = 8


class AlignedSources(NamedTuple):
    """The weights of set potentials on one frame, and the product of their denominators."""

    frame: Frame
    tables: list[Weights]
    denominator: Any


def align_sources(sources: Sequence[SetPotential]) -> AlignedSources:
    """Return the weights of `sources` on the join of their frames."""
    require_set_potentials(*sources)
    frame = join([m.domain for m in sources])
    return AlignedSources(frame, [m.get_weights_on(frame) for m in sources], prod(m.denominator for m in sources))


def _reduce_tables(convolve: Callable[..., Weights], tables: list[Weights], size: int) -> Weights:
    """Reduce `tables`, on a frame of `size` elements, with the binary operation `convolve`.

    On a small frame only the numbers grow, so the tables are merged by halves, which keeps the numbers short.
    """
    if size <= _MAX_HALVING_ELEMENTS and len(tables) > 2:
        half = len(tables) // 2
        tables = [_reduce_tables(convolve, tables[:half], size), _reduce_tables(convolve, tables[half:], size)]
    return reduce(partial(convolve, size=size), tables)


def conjunctive(*sources: SetPotential) -> SetPotential:
    """Combine `sources`: each product of masses goes to the intersection of its sets, even if that is empty (Smets)."""
    frame, tables, denominator = align_sources(sources)
    return SetPotential.from_weights(frame, _reduce_tables(convolve_intersections, tables, frame.size), denominator)


def conflict(*sources: SetPotential) -> Any:
    """Return the mass that the conjunctive combination of `sources` has on the empty set."""
    combined = conjunctive(*sources)
    return combined[Event(combined.domain, 0)]


def disjunctive(*sources: SetPotential) -> SetPotential:
    """Combine `sources`: each product of masses goes to the union of its sets (Dubois and Prade, 1986)."""
    frame, tables, denominator = align_sources(sources)
    return SetPotential.from_weights(frame, _reduce_tables(convolve_unions, tables, frame.size), denominator)


def yager(*sources: SetPotential) -> SetPotential:
    """Combine all `sources` conjunctively, and move the conflict to the whole frame (Yager, 1987)."""
    combined = conjunctive(*sources)
    frame = combined.domain
    weights = sum_by_subset(
        (subset or frame.full_mask, weight) for subset, weight in combined.get_weights_on(frame).items()
    )
    return SetPotential.from_weights(frame, weights, combined.denominator)


def dubois_prade(*sources: SetPotential) -> SetPotential:
    """Combine `sources`: each product goes to the intersection of its sets or, if that is empty, to their union.

    Dubois and Prade, 1988. Each bitmask is concatenated with its complement, so that one intersection computes both.
    """
    frame, tables, denominator = align_sources(sources)
    size, full_mask = frame.size, frame.full_mask
    doubled: list[Weights] = [
        {subset | (full_mask ^ subset) << size: weight for subset, weight in table.items()} for table in tables
    ]
    combined = _reduce_tables(convolve_intersections, doubled, 2 * size)
    weights = sum_by_subset(
        (doubled_mask & full_mask or full_mask ^ doubled_mask >> size, weight)
        for doubled_mask, weight in combined.items()
    )
    return SetPotential.from_weights(frame, weights, denominator)


def average(*sources: SetPotential) -> SetPotential:
    """Return the mean of the masses of `sources` on each set, with equal weights."""
    require_set_potentials(*sources)
    mean: SetPotential = reduce(SetPotential.add, sources) / len(sources)
    return mean


def murphy(*sources: SetPotential) -> SetPotential:
    """The average of n `sources`, combined with itself n − 1 times by Dempster's rule (Murphy, 2000)."""
    combined: SetPotential = conjunctive(*[average(*sources)] * len(sources)).normalize()
    return combined


def discount(m: SetPotential, rate: object) -> SetPotential:
    """Return (1 − `rate`)·`m`, with `rate` added to the whole frame: 0 keeps `m` and 1 ignores it (Shafer, 1976)."""
    require_set_potentials(m)
    exact_rate = number(rate)
    if is_negative(exact_rate) or is_negative(1 - exact_rate):
        raise SeparoidError(
            f"the discount rate {format_short(exact_rate)} is not between 0 and 1; give 1 − reliability"
        )
    return m.multiple(1 - exact_rate).add(m.unit(m.domain).multiple(exact_rate))


def condition(m: SetPotential | TableValuation, event: object) -> Any:
    """Condition `m` by Dempster's rule: keep of each set the elements that intersect `event`, and normalise."""
    if isinstance(m, TableValuation):
        return m.given(event)
    require_set_potentials(m)
    event_mask = m.get_intersecting_mask(event)
    restricted = m.combine(SetPotential.from_weights(m.domain, {event_mask: 1}))
    if is_zero(restricted.total()):
        raise UndefinedError(
            f"total conflict: {m.domain.format_subset(event_mask)} has the plausibility 0, "
            "so one cannot condition on it"
        )
    return restricted.normalize()
