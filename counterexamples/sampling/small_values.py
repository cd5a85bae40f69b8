"""Enumeration of all assignments with small integer entries, by increasing weight and up to symmetry."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, product
from math import gcd

from counterexamples.assignments import Assignment, AssignmentSpace, Entries, EventPermutation
from exact.claims.terms import NUMBER, Parameter

MAX_ENTRY_COUNT = 256
MAX_EVENT_ASSIGNMENTS = 256
MAX_TOTAL_WEIGHT = 16


def iter_small_assignments(space: AssignmentSpace) -> Iterator[Assignment]:
    """Yield the assignments of `space` by increasing weight, which is the sum of the absolute values of the entries."""
    if not space.numeric_parameters or any(
        space.count_entries(parameter) > MAX_ENTRY_COUNT for parameter in space.numeric_parameters
    ):
        return
    event_assignments = list(islice(space.iter_event_assignments(), MAX_EVENT_ASSIGNMENTS))
    for weight in range(MAX_TOTAL_WEIGHT + 1):
        for events, symmetries in event_assignments:
            yield from _iter_extensions(space, space.numeric_parameters, weight, events, symmetries)


def _iter_extensions(
    space: AssignmentSpace,
    parameters: list[Parameter],
    weight: int,
    assignment: Assignment,
    symmetries: list[EventPermutation],
) -> Iterator[Assignment]:
    """Yield the extensions of `assignment` to `parameters` whose entries have total `weight`, up to `symmetries`."""
    if not parameters:
        yield assignment
        return
    parameter, *later_parameters = parameters
    acting_symmetries = [] if parameter.kind.sort == NUMBER else symmetries
    keys = sorted(space.list_entry_keys(parameter))
    for parameter_weight in (
        range(parameter.kind.is_scale_invariant, weight - sum(p.kind.is_scale_invariant for p in later_parameters) + 1)
        if later_parameters
        else [weight]
    ):
        for multiset in _iter_canonical_multisets(keys, parameter_weight, acting_symmetries, []):
            for entries in _iter_signed_entries(parameter, multiset):
                stabilizer = [
                    permute
                    for permute in symmetries
                    if not acting_symmetries or all(entries.get(permute(x)) == a for x, a in entries.items())
                ]
                yield from _iter_extensions(
                    space,
                    later_parameters,
                    weight - parameter_weight,
                    {**assignment, parameter.name: entries},
                    stabilizer,
                )


def _iter_canonical_multisets(
    keys: list[int], size: int, symmetries: list[EventPermutation], prefix: list[int]
) -> Iterator[list[int]]:
    """Yield the sorted lists of `size` keys that extend `prefix` and are lexicographically minimal under `symmetries`.

    Every prefix of a minimal list is minimal, so the recursion prunes the others.
    """
    if len(prefix) == size:
        yield prefix
        return
    for index, key in enumerate(keys):
        extended = [*prefix, key]
        if all(sorted(map(permute, extended)) >= extended for permute in symmetries):
            yield from _iter_canonical_multisets(keys[index:], size, symmetries, extended)


def _iter_signed_entries(parameter: Parameter, multiset: list[int]) -> Iterator[Entries]:
    """Yield the entries whose absolute values are the multiplicities in `multiset`, with all allowed signs."""
    multiplicities = Counter(multiset)
    if not parameter.kind.is_scale_invariant or gcd(*multiplicities.values()) == 1:
        for signs in product((1, -1) if parameter.kind.is_signed else (1,), repeat=len(multiplicities)):
            entries = {
                key: sign * multiplicity
                for (key, multiplicity), sign in zip(multiplicities.items(), signs, strict=True)
            }
            if not (parameter.kind.is_signed and parameter.kind.is_normal) or sum(entries.values()) > 0:
                yield entries
