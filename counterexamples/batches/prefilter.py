"""The prefilter decides, for all values, those configurations of a batch that need no value search."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from math import inf
from typing import Any

import numpy as np

from counterexamples.batches import frames, tensors
from counterexamples.batches.evaluator import BatchEvaluator, UnsupportedTerms
from counterexamples.batches.frames import Array, BatchTooLarge, UnsupportedTerm
from exact.claims.reference import partitions, tables
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.claims.terms import EVENT, NUMBER, SET, VALUATIONS, Claim

IndexPath = tuple[int, ...]


def get_next_path(path: Iterable[int]) -> IndexPath:
    """Return the first path in lexicographic order after all those that have the prefix `path`."""
    *prefix, last = [int(index) for index in path] or [2**31]
    return (*prefix, last + 1)


@dataclass(frozen=True)
class ConfigurationBatch:
    """Configurations on the same worlds. `paths[row]` is the position of a configuration in the enumeration order."""

    world_count: int
    paths: Array
    frames: dict[str, Array]

    @classmethod
    def from_configurations(
        cls, configurations: Sequence[Instance], indices: Iterable[int] = (0,)
    ) -> ConfigurationBatch:
        world_count, names = configurations[0]
        arrays = {
            name: frames.from_partitions(world_count, [configuration.values[name] for configuration in configurations])
            for name in names
        }
        return cls(world_count, np.array([[index] for index in indices]), arrays)

    def __len__(self) -> int:
        return len(self.paths)

    def select_rows(self, rows: Array) -> ConfigurationBatch:
        selected_frames = {name: frame.take(rows, axis=1) for name, frame in self.frames.items()}
        return ConfigurationBatch(self.world_count, self.paths[rows], selected_frames)

    def get_configuration(self, row: int) -> Instance:
        return Instance(
            self.world_count, {name: frames.to_partition(frame, row) for name, frame in self.frames.items()}
        )


@dataclass(frozen=True)
class PrefilterResult:
    """The prefilter's result for each case of `batch`. A case is a row with a value for each event parameter.

    Where `holds` is true, all values satisfy the assumptions and the assertions. Where `is_undecided` is true, there
    may be a counterexample. The other cases violate an assumption.
    """

    batch: ConfigurationBatch
    case_rows: Array  # the row of each case, in order
    events: dict[str, Array]
    holds: Array
    is_undecided: Array
    is_complete: bool = False  # every step of the claim was evaluated


class Prefilter:
    """Evaluates `claim` on batches. It builds tensors only if a trial on one world shows that they cover every step."""

    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._evaluator = Evaluator(claim)
        self._unsupported_terms = defaultdict[int, UnsupportedTerms](set)
        self._uses_tensors = True
        one_world = ConfigurationBatch.from_configurations(
            [Instance(1, {parameter.name: (1,) for parameter in claim.frames})]
        )
        self._uses_tensors = next(self.filter_batch(one_world, inf)).is_complete
        self._unsupported_terms.clear()

    def filter_batch(self, batch: ConfigurationBatch, deadline: float) -> Iterator[PrefilterResult]:
        """Yield results for the rows of `batch` in order, splitting it as often as the memory limit requires."""
        row_count = len(batch)
        if not row_count:
            return
        try:
            result = self._evaluate_batch(batch, deadline)
        except (BatchTooLarge, UnsupportedTerm) as error:
            if isinstance(error, BatchTooLarge) and row_count > 1:
                for half in np.array_split(np.arange(row_count), 2):
                    yield from self.filter_batch(batch.select_rows(half), deadline)
                return
            result = PrefilterResult(
                batch, np.arange(row_count), {}, np.zeros(row_count, bool), np.ones(row_count, bool)
            )
        yield result

    def build_simplest_instance(self, result: PrefilterResult, case: int) -> Instance:
        """Return an instance of case number `case` of `result` in which each valuation has one entry of 1."""
        world_count, frame_values = result.batch.get_configuration(result.case_rows[case])
        values = {**frame_values, **{name: int(events[case]) for name, events in result.events.items()}}
        for parameter in self._claim.parameters:
            sort = parameter.kind.sort
            if sort == NUMBER:
                values[parameter.name] = Fraction(0)
            elif parameter.frame and sort in VALUATIONS:
                frame = self._evaluator.evaluate_term(parameter.frame, Instance(world_count, values))
                values[parameter.name] = tables.build_table(sort, frame, [(sum(frame) if sort == SET else frame[0], 1)])
        return Instance(world_count, values)

    def get_most_nontrivial_frames(self, result: PrefilterResult, cases: Array) -> int:
        """The bitmask of the frames with several elements, for the first of `cases` that has the most of them."""
        if not len(cases) or not self._claim.frames:
            return 0
        rows, everything = result.case_rows[cases], partitions.make_full_event(result.batch.world_count)
        is_nontrivial = np.array([result.batch.frames[p.name][0].take(rows) != everything for p in self._claim.frames])
        return sum(1 << int(index) for index in np.flatnonzero(is_nontrivial[:, is_nontrivial.sum(axis=0).argmax()]))

    def _expand_events(self, batch: ConfigurationBatch, deadline: float) -> tuple[Array, dict[str, Array]]:
        """Return the row of each case of `batch`, and the value of each event parameter in each case."""
        case_rows, events = np.arange(len(batch)), dict[str, Array]()
        evaluator = BatchEvaluator(batch.world_count, len(batch), deadline)
        for parameter in self._claim.parameters:
            if parameter.frame and parameter.kind.sort == EVENT:
                list_events = frames.elements if parameter.type == "Element" else frames.subsets
                cases, new_events = list_events(
                    evaluator.evaluate(parameter.frame, batch.frames).take(case_rows, axis=1)
                )
                frames.check_entry_count(len(cases) * batch.world_count)
                case_rows = case_rows[cases]
                events = {name: earlier_events[cases] for name, earlier_events in events.items()} | {
                    parameter.name: new_events
                }
        return case_rows, events

    def _evaluate_batch(self, batch: ConfigurationBatch, deadline: float) -> PrefilterResult:
        """Run the steps of the claim on all cases of `batch`. A case that reaches an unsupported step is undecided."""
        case_rows, events = self._expand_events(batch, deadline)
        evaluator = BatchEvaluator(batch.world_count, len(case_rows), deadline)
        unsupported_terms = self._unsupported_terms[batch.world_count]
        environment: dict[str, Any] = (batch.select_rows(case_rows) if events else batch).frames | events
        for parameter in self._claim.parameters:
            if self._uses_tensors and parameter.frame and parameter.kind.sort in VALUATIONS:
                frame = evaluator.evaluate(parameter.frame, environment)
                with suppress(UnsupportedTerm):
                    environment[parameter.name] = tensors.build_parameter(parameter.name, parameter.kind.sort, frame)
        is_reached = np.ones(len(case_rows), bool)
        is_undecided = np.zeros(len(case_rows), bool)
        has_skipped_step = False
        for step in self._claim.steps:
            try:
                value = evaluator.evaluate_root(
                    step.term, environment, unsupported_terms, asserted=step.action == "assert"
                )
            except UnsupportedTerm:
                has_skipped_step = True
                if step.action == "assert":
                    break
                continue
            if step.action == "let":
                environment[step.name] = value
                continue
            if step.action == "assert":
                is_undecided |= is_reached & ~value
            is_reached &= value
        if has_skipped_step:
            is_undecided |= is_reached
        return PrefilterResult(batch, case_rows, events, is_reached & ~is_undecided, is_undecided, not has_skipped_step)
