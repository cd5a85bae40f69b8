"""The neighbours of an instance: candidates that are one step simpler."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import reduce
from itertools import chain, combinations, islice, permutations
from math import gcd, lcm

from counterexamples.assignments import Assignment, AssignmentSpace, Entries, extract_entries
from exact.claims.reference import partitions, tables
from exact.claims.reference.arithmetic import Number
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.claims.reference.partitions import Partition
from exact.claims.terms import EVENT, FRAME, MAX, NUMBER, SET, Claim, Sort

Neighbour = tuple[AssignmentSpace, Assignment]


def decompose_instance(evaluator: Evaluator, instance: Instance) -> Neighbour:
    """Return the assignment space of the frames of `instance`, and its assignment in that space."""
    frames = {parameter.name: instance.values[parameter.name] for parameter in evaluator.claim.frames}
    return AssignmentSpace(evaluator, Instance(instance.world_count, frames)), _extract_assignment(
        evaluator.claim, instance
    )


def iter_world_deletions(space: AssignmentSpace, assignment: Assignment) -> Iterator[Neighbour]:
    """Yield neighbours in which the worlds that no frame separates are merged, or an element or a world is deleted."""
    world_count, frames = space.configuration
    deleted_events = dict.fromkeys([0, *chain(*frames.values()), *(1 << world for world in range(world_count))])
    for deleted in deleted_events:
        if kept := partitions.make_full_event(world_count) ^ deleted:
            yield from _change_frames(space, assignment, frames, kept)


def iter_world_merges(space: AssignmentSpace, assignment: Assignment) -> Iterator[Neighbour]:
    """Yield neighbours in which two worlds are merged in every frame."""
    world_count, frames = space.configuration
    for v, w in combinations(range(world_count), 2):
        new_frames = {name: _merge_blocks(frame, 1 << v | 1 << w) for name, frame in frames.items()}
        yield from _change_frames(space, assignment, new_frames, partitions.make_full_event(world_count))


def iter_roundings(space: AssignmentSpace, assignment: Assignment) -> Iterator[Neighbour]:
    """Yield neighbours in which the entries of all parameters are rounded to small integers."""
    for max_value in (1, 2, 3, 4, 6, 10):
        rounded = {p.name: _round_entries(assignment[p.name], max_value) for p in space.numeric_parameters}
        if assignment | rounded != assignment:
            yield space, assignment | rounded


def iter_entry_deletions(space: AssignmentSpace, assignment: Assignment) -> Iterator[Neighbour]:
    """Yield neighbours in which one entry is deleted, or added to another."""
    return _change_each_parameter(space, assignment, _iter_sparser_entries)


def iter_number_decreases(space: AssignmentSpace, assignment: Assignment) -> Iterator[Neighbour]:
    """Yield neighbours in which one parameter is rounded, or one of its numbers is decreased."""
    return _change_each_parameter(space, assignment, _iter_smaller_numbers)


def _change_each_parameter(
    space: AssignmentSpace, assignment: Assignment, iter_changes: Callable[[Entries], Iterator[Entries]]
) -> Iterator[Neighbour]:
    for parameter in space.numeric_parameters:
        for entries in iter_changes(assignment[parameter.name]):
            if entries != assignment[parameter.name]:
                yield space, assignment | {parameter.name: entries}


def _change_frames(
    space: AssignmentSpace, assignment: Assignment, frames: Mapping[str, Partition], kept: int
) -> Iterator[Neighbour]:
    """Yield `assignment` moved to `frames` restricted to the event `kept`, if that has fewer worlds."""
    space.evaluator.operations.check_deadline()
    new_worlds = reduce(partitions.join, [(kept,), *frames.values()])
    if len(new_worlds) < space.configuration.world_count:
        yield from filter(None, [_map_to_new_worlds(space.evaluator, assignment, frames, new_worlds)])


def _map_to_new_worlds(
    evaluator: Evaluator, assignment: Assignment, frames: Mapping[str, Partition], new_worlds: Partition
) -> Neighbour | None:
    """Return `assignment` and `frames` on `new_worlds`, each a set of old worlds.

    The result is None if the variables are no longer independent.
    """

    def map_event(event: int) -> int:
        return sum(1 << index for index, world in enumerate(new_worlds) if world & event)

    images = {name: tuple(sorted(filter(None, map(map_event, frame)))) for name, frame in frames.items()}
    variables = [images[parameter.name] for parameter in evaluator.claim.frames if parameter.type == "Variable"]
    if not partitions.independent(variables, (partitions.make_full_event(len(new_worlds)),)):
        return None
    space, new_assignment = AssignmentSpace(evaluator, Instance(len(new_worlds), images)), dict(assignment)
    for parameter in space.event_parameters:
        frame = space.domains[parameter.name]
        intersecting = partitions.elements(map_event(assignment[parameter.name]), frame)
        new_assignment[parameter.name] = (
            [*intersecting, *frame][0] if parameter.type == "Element" else sum(intersecting)
        )
    for parameter in space.numeric_parameters:
        if (sort := parameter.kind.sort) != NUMBER:
            pairs = [(map_event(key), a) for key, a in assignment[parameter.name].items()]
            new_assignment[parameter.name] = _transport_entries(sort, space.domains[parameter.name], pairs)
    return space, new_assignment


def _merge_blocks(frame: Partition, event: int) -> Partition:
    """Return `frame` with all blocks that intersect `event` merged."""
    return partitions.meet(frame, (event,))


def _transport_entries(sort: Sort, frame: Partition, pairs: list[tuple[int, Number]]) -> Entries:
    """Return the entries on `frame` that transport gives from `pairs` of an event and a number.

    The events may overlap.
    """
    if sort == SET:
        return tables.build_table(sort, frame, [(partitions.saturate(event, frame), a) for event, a in pairs]).values
    contributions = {x: [a for event, a in pairs if event & x] for x in frame}
    return {x: max(numbers, default=0) if sort == MAX else sum(numbers) for x, numbers in contributions.items()}


def _extract_assignment(claim: Claim, instance: Instance) -> Assignment:
    """Return the events and non-zero entries of `instance`. Normalized parameters are scaled to integers."""
    assignment: Assignment = {}
    for parameter in claim.parameters:
        value, kind = instance.values[parameter.name], parameter.kind
        if kind.sort == EVENT:
            assignment[parameter.name] = value
        elif kind.sort != FRAME:
            entries = {key: a for key, a in extract_entries(parameter, value).items() if a or kind.is_weight}
            assignment[parameter.name] = _scale_to_integers(entries) if kind.is_scale_invariant else entries
    return assignment


def _scale_to_integers(entries: Entries) -> Entries:
    scale = Fraction(
        lcm(*(a.denominator for a in entries.values())), gcd(*(a.numerator for a in entries.values())) or 1
    )
    return {key: int(a * scale) for key, a in entries.items()}


def _round_entries(entries: Entries, max_value: int) -> Entries:
    """Return integers up to `max_value` in about the proportions of `entries`, with the same zeros and signs."""
    max_magnitude = max(map(abs, entries.values()), default=0)
    return {
        key: (round(Fraction(a * max_value, max_magnitude)) or (1 if a > 0 else -1)) for key, a in entries.items() if a
    }


def _iter_sparser_entries(entries: Entries) -> Iterator[Entries]:
    for key in entries:
        yield {**entries, key: 0}
    for source, target in permutations(islice(entries, 12), 2):
        yield {**entries, source: 0, target: entries[source] + entries[target]}


def _iter_smaller_numbers(entries: Entries) -> Iterator[Entries]:
    yield _scale_to_integers(entries)
    for max_value in range(1, min(13, max(map(abs, _scale_to_integers(entries).values()), default=0))):
        yield _round_entries(entries, max_value)
    for value in dict.fromkeys(entries.values()):
        sign, tied_keys = 1 if value > 0 else -1, [key for key, a in entries.items() if a == value]
        nearby = [Fraction(value).limit_denominator(limit) for limit in (2, 4, 10) if value.denominator > limit]
        for smaller in dict.fromkeys((1, sign, 2 * sign, value // 2, int(value), value - sign, value + sign, *nearby)):
            yield {**entries, **dict.fromkeys(tied_keys, smaller)}
            for key in tied_keys if len(tied_keys) > 1 else ():
                yield {**entries, key: smaller}
