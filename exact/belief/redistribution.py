"""Proportional conflict redistribution: PCR5 (Smarandache and Dezert) and PCR6 (Martin and Osswald).

A product of masses whose sets have an empty intersection is returned to those sets, in proportion to their masses.
"""

from collections import defaultdict
from functools import reduce
from itertools import chain
from typing import Any

from exact.belief.convolution import check_pair_count
from exact.belief.potentials import SetPotential, require_set_potentials
from exact.belief.rules import align_sources, conjunctive
from exact.belief.weights import (
    Weights,
    are_integers,
    canonicalize_weights,
    check_bit_length,
    count_bits,
    drop_empty_set,
    find_short_denominator,
    scale_to_denominator,
    select_field,
    simplify_weight,
    sum_by_subset,
)
from exact.errors import LimitError, UndefinedError

# The state of a choice of one focal set from each of the first sources is their intersection and the sum
# of their masses. Choices that agree in both are merged, so the work need not grow with their number.
State = tuple[int, Any]
Layer = dict[State, Any]

MAX_STATES = 300_000
MAX_WORK_BITS = 2**37
_REMEDY = "use fewer sources, or round the masses to a few decimals"
_LONG_SUM_BITS = 1_000
_MAX_COMMON_DENOMINATOR_BITS = 1 << 15  # up to here, integers over one denominator are faster than fractions


def pcr5(*sources: SetPotential) -> SetPotential:
    """Combine `sources` pairwise from the left by PCR5. The rule is not associative, so their order matters."""
    require_set_potentials(*sources)
    return reduce(pcr6, sources)


def pcr6(*sources: SetPotential) -> SetPotential:
    """Combine all `sources` at once: S_i gets m_i(S_i) · Π m_j(S_j) / Σ m_j(S_j) when S_1 ∩ … ∩ S_n = ∅.

    For two sources it equals PCR5.
    """
    frame, tables, _ = align_sources(sources)
    tables, denominator = _unify_denominators(tables, [m.denominator for m in sources])
    shares, common = _compute_conflict_shares(tables, frame.full_mask)
    combined = conjunctive(*sources)
    conjunctive_weights = drop_empty_set(combined.get_weights_on(frame))
    field = select_field(shares, conjunctive_weights, {0: denominator})
    share_denominator, conjunctive_denominator = (
        field(common * denominator ** len(sources)),
        field(combined.denominator),
    )
    terms = [(subset, field(share) / share_denominator) for subset, share in shares.items()]
    terms += [(subset, field(weight) / conjunctive_denominator) for subset, weight in conjunctive_weights.items()]
    return SetPotential.from_weights(frame, sum_by_subset(terms), normal=all(m.is_normal for m in sources))


def _unify_denominators(tables: list[Weights], denominators: list[Any]) -> tuple[list[Weights], Any]:
    """Rewrite `tables`, which are over `denominators`, over one denominator, so that their masses can be added."""
    field = select_field(*tables, dict(enumerate(denominators)))
    values = [field(w) / field(d) for table, d in zip(tables, denominators, strict=True) for w in table.values()]
    numerators, denominator = canonicalize_weights(dict(enumerate(values)), 1)
    flat = iter(numerators.values())
    return [{subset: next(flat) for subset in table} for table in tables], denominator


def _compute_conflict_shares(tables: list[Weights], full_mask: int) -> tuple[Weights, Any]:
    """Return each set's share of the conflict among `tables`, as numerators and their denominator.

    A forward pass sums the products that reach each state, and a backward pass sums over its conflicting completions.
    """
    _check_work(tables, full_mask)
    layers = _compute_forward_layers(tables, full_mask)
    last_table = list(tables[-1].items())
    conflicts = {
        intersection: [pair for pair in last_table if not intersection & pair[0]]
        for intersection in {intersection for intersection, _ in layers[-1]}
    }
    sums = {mass_sum + weight for intersection, mass_sum in layers[-1] for _, weight in conflicts[intersection]}
    reciprocals, common = _compute_reciprocals(sums, tables)
    # For a state, the sum over its conflicting completions of their product over the sum of all the masses.
    later: Layer = {(0, mass_sum): reciprocal for mass_sum, reciprocal in reciprocals.items()}
    shares = []
    for table, layer in zip(reversed(tables), reversed(layers), strict=True):
        earlier: Layer = defaultdict(int)
        terms = defaultdict(list)
        for (intersection, mass_sum), product in layer.items():
            for subset, weight in conflicts[intersection] if layer is layers[-1] else table.items():
                if completion := later.get((intersection & subset, mass_sum + weight)):
                    earlier[intersection, mass_sum] += weight * completion
                    terms[subset].append(product * completion)
        shares += [(subset, table[subset] ** 2 * _sum_pairwise(parts)) for subset, parts in terms.items()]
        later = earlier
    return sum_by_subset(shares), common


def _check_work(tables: list[Weights], full_mask: int) -> None:
    """Refuse `tables` if the states of the forward pass, or their values in the backward pass, exceed the limits.

    This follows the states without their products, so it takes a small part of the time.
    """
    states: dict[int, set[Any]] = {full_mask: {0}}
    sizes = list(map(len, tables))
    mass_bits = max(map(count_bits, chain.from_iterable(table.values() for table in tables)), default=0)
    pair_count, remaining_count, next_estimate = 0, sum(sizes), 0.0
    state_counts = [1]
    for table in tables[:-1]:
        pair_count, remaining_count = pair_count + state_counts[-1] * len(table), remaining_count - len(table)
        previous, states, state_count = states, defaultdict(set), 0
        for intersection, sums in previous.items():
            for subset, weight in table.items():
                target = states[intersection & subset]
                state_count -= len(target)
                target.update([total + weight for total in sums])
                state_count += len(target)
                if state_count > MAX_STATES:
                    cause = f"the choices of focal sets have more than the limit of {MAX_STATES:,} different"
                    raise LimitError(f"{cause} intersections and sums of masses; {_REMEDY}")
        check_pair_count(pair_count + state_count * remaining_count)
        state_counts.append(state_count)
        if state_count >= next_estimate:
            next_estimate = 1.1 * state_count + 1
            if _estimate_bits(state_counts, sizes, len(states.get(0, ())), mass_bits) > MAX_WORK_BITS:
                cause = f"sharing the conflict would take arithmetic on more than the limit of {MAX_WORK_BITS:,} bits"
                raise LimitError(f"{cause}; {_REMEDY}")


def _estimate_bits(state_counts: list[int], sizes: list[int], sum_count: int, mass_bits: int) -> int:
    """The bits that the backward pass adds up, if the layers after `state_counts` are as large as the last.

    A state's value has a denominator for each sum that the later sources of `sizes` can add, of `sum_count` at most.
    The least common multiple of the integers up to n has about 1.5 n bits.
    """
    max_value_bits = 2 * len(sizes) << min(mass_bits, 64)
    term_count, bit_count = 1, 0
    for index in reversed(range(len(sizes))):
        pair_count = state_counts[min(index, len(state_counts) - 1)] * sizes[index]
        value_bits = min(term_count * mass_bits, max_value_bits)
        bit_count += (
            pair_count * value_bits * (1 + value_bits // (4 * _MAX_COMMON_DENOMINATOR_BITS))
        )  # long fractions need a gcd
        term_count = min(sum_count, term_count * sizes[index])
    return bit_count


def _compute_forward_layers(tables: list[Weights], full_mask: int) -> list[Layer]:
    """Return a layer before each of `tables`: for each state, the sum of the products of the choices that reach it."""
    layers: list[Layer] = [{(full_mask, 0): 1}]
    for table in tables[:-1]:
        layer: Layer = defaultdict(int)
        for (intersection, mass_sum), product in layers[-1].items():
            for subset, weight in table.items():
                layer[intersection & subset, mass_sum + weight] += product * weight
        layers.append(layer)
    return layers


def _compute_reciprocals(sums: set[Any], tables: list[Weights]) -> tuple[dict[Any, Any], int]:
    """Return c / s for each s in `sums`, and c: a short common multiple of the sums if there is one, or 1."""
    if any(simplify_weight(mass_sum) == 0 for mass_sum in sums):
        raise UndefinedError("conflicting signed masses add up to 0, so their product cannot be shared in proportion")
    # Each set depends on about 1 in `set_count` of the sums, but on all long ones, which come from earlier divisions.
    set_count = max(1, min(map(len, tables)))
    check_bit_length(
        sum(bits * set_count if bits > _LONG_SUM_BITS else bits for bits in map(count_bits, sums)) // set_count
    )
    field = select_field(*tables)
    reciprocals = {mass_sum: 1 / field(mass_sum) for mass_sum in sums}
    common = (
        find_short_denominator(reciprocals.values(), max_bits=_MAX_COMMON_DENOMINATOR_BITS)
        if are_integers(*tables)
        else None
    )
    if common is None:
        return reciprocals, 1
    return dict(zip(reciprocals, scale_to_denominator(reciprocals.values(), common), strict=True)), common


def _sum_pairwise(terms: list[Any]) -> Any:
    """Sum `terms` by recursive halving. A running sum of fractions with different denominators takes quadratic time."""
    if len(terms) <= 16:
        return sum(terms)
    return _sum_pairwise(terms[::2]) + _sum_pairwise(terms[1::2])
