"""Assignments to the parameters that remain once the frames are fixed: events, and a number for each entry."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from itertools import combinations
from typing import Any

from exact.claims.reference import partitions, tables
from exact.claims.reference.arithmetic import EXACT_ARITHMETIC, Arithmetic, Number, UndefinedTermError
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.claims.terms import EVENT, NUMBER, SET, Parameter

# The unnormalized entries of a valuation, by event. A weight t has two entries, in the ratio t to 1 - t, and a real
# number is its own only entry.
Entries = dict[int, Number]
NUMBER_KEY, COMPLEMENT_KEY = 1, 0
# The event or the entries of each parameter, by name. Absent entries are 0.
Assignment = dict[str, Any]
EventPermutation = Callable[[int], int]


def extract_entries(parameter: Parameter, value: Any) -> Entries:
    """Return entries that stand for `value`, a number or a valuation, as the value of `parameter`."""
    if parameter.kind.sort != NUMBER:
        return dict(value.values)
    return {NUMBER_KEY: value, COMPLEMENT_KEY: 1 - value} if parameter.kind.is_weight else {NUMBER_KEY: value}


class AssignmentSpace:
    """The possible values of those parameters of the evaluator's claim that `configuration` leaves unassigned."""

    def __init__(self, evaluator: Evaluator, configuration: Instance) -> None:
        self.evaluator, self.claim, self.configuration = evaluator, evaluator.claim, configuration
        unassigned = [parameter for parameter in self.claim.parameters if parameter.name not in configuration.values]
        self.event_parameters = [parameter for parameter in unassigned if parameter.kind.sort == EVENT]
        self.numeric_parameters = [parameter for parameter in unassigned if parameter.kind.sort != EVENT]
        self.domains = {p.name: evaluator.evaluate_term(p.frame, configuration) if p.frame else () for p in unassigned}
        self.frames = [configuration.values[parameter.name] for parameter in self.claim.frames]

    def count_entries(self, parameter: Parameter) -> int:
        """Return the number of entries of `parameter`, without listing them."""
        element_count = len(self.domains[parameter.name])
        if parameter.kind.sort == SET:
            return (1 << element_count) - parameter.kind.is_normal
        return 1 + parameter.kind.is_weight if parameter.kind.sort == NUMBER else element_count

    def list_entry_keys(self, parameter: Parameter) -> list[int]:
        frame = self.domains[parameter.name]
        if parameter.kind.sort == SET:
            return partitions.subsets(frame)[parameter.kind.is_normal :]
        if parameter.kind.sort == NUMBER:
            return [COMPLEMENT_KEY, NUMBER_KEY] if parameter.kind.is_weight else [NUMBER_KEY]
        return list(frame)

    def build_instance(self, assignment: Assignment, arithmetic: Arithmetic = EXACT_ARITHMETIC) -> Instance | None:
        """Return the instance that `assignment` stands for, or None if a parameter to be normalized has total 0."""
        values = {**self.configuration.values, **assignment}
        try:
            for parameter in self.numeric_parameters:
                values[parameter.name] = self._build_value(parameter, assignment[parameter.name], arithmetic)
        except UndefinedTermError:
            return None
        return Instance(self.configuration.world_count, values)

    def _build_value(self, parameter: Parameter, entries: Entries, arithmetic: Arithmetic) -> Any:
        """Return the value of `parameter` with `entries`, divided by their total if its type fixes the total."""
        kind, frame = parameter.kind, self.domains[parameter.name]
        if kind.is_weight or kind.has_unit_sum:
            total = sum(entries.values())
            if arithmetic.is_equal(total, 0):
                raise UndefinedTermError
            kept = {NUMBER_KEY: entries.get(NUMBER_KEY, 0)} if kind.is_weight else entries
            entries = {key: arithmetic.divide(entry, total) for key, entry in kept.items()}
        if kind.sort == NUMBER:
            return entries.get(NUMBER_KEY, 0)
        table = tables.Table(kind.sort, frame, entries if kind.sort == SET else {x: entries.get(x, 0) for x in frame})
        return tables.normalize(table, arithmetic) if kind.is_normal else table

    def iter_events(self, parameter: Parameter, earlier: Assignment) -> Iterable[int]:
        """Return the possible values of the event `parameter`, given `earlier`.

        Named elements of one frame are distinct.
        """
        frame = self.domains[parameter.name]
        if parameter.type == "Subset":
            return (sum(frame[i] for i in partitions.list_worlds(mask)) for mask in range(1 << len(frame)))
        same_frame_parameters = [
            p for p in self.event_parameters if parameter.label and p.label and p.label[0] == parameter.label[0]
        ]
        used_events = {earlier.get(other.name) for other in same_frame_parameters}
        return [x for x in frame if x not in used_events]

    def iter_event_assignments(self) -> Iterator[tuple[Assignment, list[EventPermutation]]]:
        """Yield at least one assignment of the event parameters from each orbit, with the symmetries that fix it."""

        def iter_extensions(
            assignment: Assignment, symmetries: list[EventPermutation]
        ) -> Iterator[tuple[Assignment, list[EventPermutation]]]:
            if len(assignment) == len(self.event_parameters):
                yield assignment, symmetries
                return
            parameter = self.event_parameters[len(assignment)]
            for event in self.iter_events(parameter, assignment):
                if all(permute(event) >= event for permute in symmetries):
                    stabilizer = [permute for permute in symmetries if permute(event) == event]
                    yield from iter_extensions({**assignment, parameter.name: event}, stabilizer)

        return iter_extensions({}, self.symmetries)

    @cached_property
    def symmetries(self) -> list[EventPermutation]:
        """World permutations that swap two elements of a frame, and preserve every frame and every fixed event."""
        fixed_events = [self.configuration.values.get(p.name, 0) for p in self.claim.parameters if p.kind.sort == EVENT]
        swaps = {
            pairs
            for frame in set(self.frames)
            for x, y in combinations(frame[:8], 2)
            if x.bit_count() == y.bit_count()
            for pairs in [tuple(zip(partitions.list_worlds(x), partitions.list_worlds(y), strict=True))]
        }
        return [
            permute
            for permute in map(_make_swap, sorted(swaps))
            if all(set(map(permute, frame)) == set(frame) for frame in self.frames)
            and all(permute(event) == event for event in fixed_events)
        ]


def _make_swap(pairs: tuple[tuple[int, int], ...]) -> EventPermutation:
    """Return the function on events that swaps the two worlds of each of `pairs`."""

    @cache
    def permute(event: int) -> int:
        for a, b in pairs:
            if (event >> a ^ event >> b) & 1:
                event ^= 1 << a | 1 << b
        return event

    return permute
