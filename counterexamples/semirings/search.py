"""The search for a counterexample to a claim about every semiring.

A scan runs through the configurations of frames by size, with the semirings of one order. The scans share the work,
which is counted in instances. The search over real numbers reaches far larger frames, so it runs too, and the
frames of its counterexample get scans of their own.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from math import inf
from random import Random
from time import monotonic

from counterexamples.configurations.space import MAX_WORLDS, ConfigurationSpace
from counterexamples.results import (
    CounterexampleFound,
    InstanceRecorder,
    SearchOptions,
    SearchResult,
    SemiringCoverage,
    StopReason,
)
from counterexamples.semirings.enumeration import list_semirings
from counterexamples.semirings.sampling import SemiringSampler, find_definitions
from counterexamples.semirings.specialization import specialize_to_reals
from exact.budget import BudgetExceeded, DeadlineExceeded
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.claims.terms import GENERIC, SEMIRING_PARAMETER, Claim

# For each order of semiring, the samples in one semiring on one configuration, and the scan's share of the work.
SCANS = frozendict({2: (4, 4), 3: (2, 4), 4: (2, 2), 5: (1, 1)})
SMALL_SIZE_FACTORS = frozendict({1: 64, 2: 16, 3: 2})  # these numbers of worlds get more samples
# Further scans with more samples, which help to meet assumptions on values: the order, the samples, the most worlds.
INTENSIVE_SCANS = ((2, 64, 4), (3, 32, 3), (4, 8, 2))
MINIMIZATION_WORK = 2000  # instances, to find a counterexample with fewer worlds or a smaller semiring
REAL_SEARCHES = ((1000, 0.7), (10_000, inf))  # for each search over real numbers: the instances before it, its seconds
SCAN_SHARE = 0.25  # of the time, after which the first of those starts in any case
REAL_SHARE = 0.5  # of the time that remains, at most, for one of them
REAL_FRAMES_SAMPLES = 32  # in one semiring, on the frames of a counterexample over real numbers
DEFAULT_WORLDS = 6  # the scans end here if the search has neither a timeout nor a largest size

type RealSearch = Callable[[Claim, SearchOptions], SearchResult]


@dataclass
class _Scan:
    """`next_size` is the number of worlds that the scan is at, so it has covered each smaller one."""

    order: int
    sample_count: int
    share: int
    max_size: int = MAX_WORLDS
    steps: Iterator[None] = field(init=False)
    next_size: int = 1
    work: int = 0


class _Stop(Exception):
    """An instance of the kind that the caller asked for was found."""


def search_semirings(
    claim: Claim, options: SearchOptions, stop_statuses: set[str], search_reals: RealSearch
) -> SearchResult:
    """Search the small semirings for a counterexample to `claim`, within the limits in `options`.

    An outcome with one of `stop_statuses` ends the search. `search_reals` falsifies a claim about real potentials.
    """
    return _Search(claim, options, stop_statuses, search_reals).run()


class _Search:
    def __init__(self, claim: Claim, options: SearchOptions, stop_statuses: set[str], search_reals: RealSearch) -> None:
        self.claim, self.stop_statuses, self.random = claim, stop_statuses, Random(options.seed)
        self.options, self.search_reals = options, search_reals
        self.deadline = monotonic() + options.timeout
        self.recorder = InstanceRecorder(Evaluator(claim, deadline=self.deadline))
        self.space, self.definitions = ConfigurationSpace(claim), find_definitions(claim)
        self.is_idempotent = claim.semiring_type == "idempotent semiring"
        limit = min(filter(None, [options.max_worlds, claim.worlds]), default=None)
        self.max_size = limit or (DEFAULT_WORLDS if options.timeout == inf else self.space.max_enumerated_size)
        self.max_size = int(min(self.max_size, self.space.max_size))
        self.scans = [_Scan(order, claim.samples or samples, share) for order, (samples, share) in SCANS.items()]
        if not claim.samples:
            self.scans += [_Scan(order, samples, 1, max_size) for order, samples, max_size in INTENSIVE_SCANS]
        self.counterexample: Instance | None = None
        self.configuration_count = self.max_met_size = 0

    def run(self) -> SearchResult:
        for scan in self.scans:
            scan.steps = self._iter_steps(scan, self._iter_configurations(scan))
        stop_reason: StopReason = "finished"
        limit_message = None
        try:
            self._run_scans()
        except _Stop:
            stop_reason = "met" if "holds" in self.stop_statuses else "undefined"
        except KeyboardInterrupt:
            stop_reason = "interrupted"
        except DeadlineExceeded:
            stop_reason = "time"
        except BudgetExceeded as error:
            stop_reason, limit_message = "limit", str(error)
        return replace(self._build_result(stop_reason), limit_message=limit_message)

    def _run_scans(self) -> None:
        """Advance the scan that is furthest below its share, until all end or a counterexample is minimized."""
        scans, remaining_work, total_work = list(self.scans), MINIMIZATION_WORK, 0
        real_searches = list(REAL_SEARCHES[-1:] if self.options.timeout == inf else REAL_SEARCHES)
        start_time = monotonic() + SCAN_SHARE * self.options.timeout
        while remaining_work > 0 and (scans := [scan for scan in scans if self._can_improve(scan)]):
            is_due = real_searches and (total_work > real_searches[0][0] or monotonic() > start_time)
            if is_due and not self.counterexample:
                self._scan_real_counterexample(real_searches.pop(0)[1])
                start_time = inf
                continue
            scan = min(scans, key=lambda scan: scan.work / scan.share)
            previous_work, was_refuted = scan.work, self.counterexample is not None
            if next(scan.steps, scan) is scan:
                scans.remove(scan)
            total_work += scan.work - previous_work
            remaining_work -= (scan.work - previous_work) * was_refuted

    def _scan_real_counterexample(self, max_seconds: float) -> None:
        """Search over real numbers for up to `max_seconds`, and try the semirings on the frames of a counterexample."""
        timeout = min(REAL_SHARE * max(self.deadline - monotonic(), 0), max_seconds)
        max_worlds = self.max_size if timeout == inf else self.options.max_worlds
        options = SearchOptions(timeout=timeout, max_worlds=max_worlds, worker_count=1, seed=self.options.seed)
        result = self.search_reals(specialize_to_reals(self.claim), options)
        if result.stop_reason == "interrupted":
            raise KeyboardInterrupt
        if instance := result.counterexample:
            frames = Instance(instance.world_count, {p.name: instance.values[p.name] for p in self.claim.frames})
            for order in SCANS:
                for _ in self._iter_steps(_Scan(order, REAL_FRAMES_SAMPLES, 1), [frames]):
                    if self.counterexample:
                        return

    def _can_improve(self, scan: _Scan) -> bool:
        """Whether `scan` may still find a counterexample with fewer worlds, or as many and a smaller semiring."""
        return not self.counterexample or (scan.next_size, scan.order) < _get_rank(self.counterexample)

    def _iter_configurations(self, scan: _Scan) -> Iterator[Instance]:
        for size in range(1, min(scan.max_size, self.max_size, self.space.max_enumerated_size) + 1):
            scan.next_size = size
            for batch, _ in self.space.iter_batches(size, deadline=self.deadline) if self._can_improve(scan) else ():
                yield from map(batch.get_configuration, range(len(batch)))
        scan.next_size += 1

    def _iter_steps(self, scan: _Scan, configurations: Iterable[Instance]) -> Iterator[None]:
        """Run the claim on `configurations`, and yield after the samples of each semiring."""
        for configuration in configurations:
            self.configuration_count += 1
            sampler = SemiringSampler(self.recorder.evaluator, configuration, self.random, self.definitions)
            sample_count = scan.sample_count * SMALL_SIZE_FACTORS.get(configuration.world_count, 1)
            for semiring in list_semirings(scan.order, is_idempotent=self.is_idempotent):
                for instance in sampler.iter_instances(semiring, sample_count):
                    scan.work += 1
                    if self._run_instance(instance):
                        break
                yield

    def _run_instance(self, instance: Instance) -> bool:
        """Evaluate and record `instance`, and return whether it is a counterexample."""
        try:
            status = self.recorder.run_instance(instance).status
        except CounterexampleFound:
            status = "fails"
        if status == "fails" and (not self.counterexample or _get_rank(instance) < _get_rank(self.counterexample)):
            self.counterexample = instance
        if status in ("holds", "fails"):
            self.max_met_size = max(self.max_met_size, instance.world_count)
        if status in self.stop_statuses:
            raise _Stop
        return status == "fails"

    def _shrink_entries(self, instance: Instance) -> Instance:
        """Return the counterexample `instance` with each entry lowered to 0 or 1 where it stays a counterexample."""
        evaluator = Evaluator(self.claim)
        for parameter in self.claim.parameters:
            for element in instance.values[parameter.name].frame if parameter.kind.sort == GENERIC else ():
                table = instance.values[parameter.name]
                for value in range(min(table.values[element], 2)):
                    values = {
                        **instance.values,
                        parameter.name: replace(table, values={**table.values, element: value}),
                    }
                    if evaluator.run_claim(candidate := Instance(instance.world_count, values)).status == "fails":
                        instance = candidate
                        break
        return instance

    def _build_result(self, stop_reason: StopReason) -> SearchResult:
        statistics = self.recorder.build_result()
        counterexample = self.counterexample and self._shrink_entries(self.counterexample)
        sizes = {order: max(scan.next_size - 1 for scan in self.scans if scan.order == order) for order in SCANS}
        tried_size = max(sizes.values()) if max(sizes.values()) >= self.space.min_size else 0
        largest_size = min(self.max_met_size or tried_size, tried_size)
        coverage = tuple(
            SemiringCoverage(
                order, len(list_semirings(order, is_idempotent=self.is_idempotent)), min(size, largest_size)
            )
            for order, size in sizes.items()
            if size >= self.space.min_size
        )
        return SearchResult(
            counterexample=counterexample,
            is_smallest=bool(counterexample and counterexample.world_count == self.space.min_size),
            decided_size=0,
            tried_size=tried_size,
            configuration_count=self.configuration_count,
            met_count=statistics.met_count,
            example=statistics.example,
            is_met_within_decided=False,
            max_met_size=min(self.max_met_size, tried_size),
            nontrivial_frames=0,
            undefined_count=statistics.undefined_count,
            undefined_example=None if self.claim.where_defined else statistics.undefined_example,
            one_sided=statistics.one_sided,
            irrational_size=None,
            irrational_undefined_size=None,
            is_exhausted=False,
            stop_reason="refuted" if counterexample and stop_reason != "interrupted" else stop_reason,
            semiring_coverage=coverage,
        )


def _get_rank(instance: Instance) -> tuple[int, int]:
    return instance.world_count, instance.values[SEMIRING_PARAMETER].order
