"""The scheduler chooses the next task.

Time is divided between queues, so that a hard configuration in one never blocks the others:

- "deciding" works on the smallest open size, which raises `decided_size`;
- "growing" makes the first pass over the next size, which raises `tried_size`;
- "deepening" makes further passes over the open sizes between those two;
- "seeds" tries the given configurations, and "random" tries random ones of any undecided size.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from math import inf
from typing import NamedTuple

from counterexamples.configurations.random_frames import compute_size_priority
from counterexamples.configurations.space import MAX_WORLDS, ConfigurationSpace
from counterexamples.portfolio import RANDOM_TASK_PASSES, plan_passes
from counterexamples.results import SearchOptions, SearchStatistics
from counterexamples.search.state import SearchState, ShardState, SizeState
from counterexamples.search.tasks import EnumerationTask, RandomTask, SearchTask, TimeLimits
from exact.claims.reference.instances import Instance
from exact.claims.terms import Claim

QUEUE_WEIGHTS = {"seeds": 2, "deciding": 6, "growing": 4, "deepening": 5, "random": 4}
RANDOM_QUEUE_DELAY_SECONDS = 0.2  # counted as already used, so that a short search runs no random task
GROWTH_DECAY_WORLDS = 16  # past this size, the weight of the "growing" queue is inversely proportional to the size
DEEPENING_DECAY = 0.7  # from one open size to the next: one long search finds more than many short ones
MAX_SHARDS = 256
SHARD_WORK = 20_000
FIXED_RANDOM_TASK_COUNT = 100

TaskKey = tuple[int, int] | str  # a size and one of its shards, or the queue of a random task


class ScheduledTask(NamedTuple):
    queue: str
    task: SearchTask
    time_limits: TimeLimits


class TaskScheduler:
    """Holds the `state` of a search, hands out its tasks and records their results."""

    def __init__(
        self, claim: Claim, space: ConfigurationSpace, options: SearchOptions, seeds: Iterable[Instance]
    ) -> None:
        self.state = SearchState()
        self.max_worlds = min(options.max_worlds or inf, claim.worlds or inf)
        self._claim, self._space = claim, space
        self._has_fixed_work = claim.worlds is not None or claim.samples is not None
        self._max_random_tasks = FIXED_RANDOM_TASK_COUNT if self._has_fixed_work or options.timeout == inf else inf
        usable_seeds = [space.merge_equivalent_worlds(seed) for seed in seeds if seed.world_count <= MAX_WORLDS]
        self._seed_tasks = [
            RandomTask(0, search_pass, 1, 1, seed)
            for search_pass in dict.fromkeys(RANDOM_TASK_PASSES)
            for seed in usable_seeds
        ]
        self._seconds_by_queue = dict.fromkeys(QUEUE_WEIGHTS, 0.0) | {"random": RANDOM_QUEUE_DELAY_SECONDS}
        self._seconds_by_size: dict[int, float] = dict.fromkeys(range(MAX_WORLDS + 1), 0.0)
        self._running_counts = Counter[TaskKey]()

    @property
    def decided_size(self) -> int:
        return len(list(takewhile(lambda size: size.is_decided, self.state.sizes)))

    @property
    def tried_size(self) -> int:
        return len(list(takewhile(lambda size: size.is_tried, self.state.sizes)))

    @property
    def refuted_size(self) -> int | None:
        all_statistics = [
            self.state.random_statistics,
            *(shard.statistics for size in self.state.sizes for shard in size.shards),
        ]
        return min(
            (statistics.counterexample.world_count for statistics in all_statistics if statistics.counterexample),
            default=None,
        )

    @property
    def limit_message(self) -> str | None:
        """Why the size after `tried_size` cannot be evaluated, or None if it can."""
        blocked = (size for size in self.state.sizes[self.tried_size : self.max_relevant_size] if size.is_closed)
        return next((shard.limit_message for size in blocked for shard in size.shards if shard.limit_message), None)

    @property
    def max_relevant_size(self) -> int:
        """The largest size that can affect the result.

        With fixed work, that is the size at which a counterexample was first found, even if it shrank to a smaller one.
        """
        origins = (
            n for n, size in enumerate(self.state.sizes, 1) if size.relevant_shards[-1].statistics.counterexample
        )
        refuted_size = (next(origins, None) if self._has_fixed_work else None) or self.refuted_size or inf
        return int(min(self.max_worlds, self._space.max_size, MAX_WORLDS, refuted_size))

    def has_work(self) -> bool:
        """Whether any relevant task is running or remains to be run."""
        is_random_task_running = any(self._running_counts[queue] for queue in ("seeds", "random"))
        return any(self._iter_ready_tasks(Counter())) or (
            is_random_task_running and self.decided_size < self.max_relevant_size - bool(self.refuted_size)
        )

    def take_next_task(self, elapsed_seconds: float, remaining_seconds: float) -> ScheduledTask | None:
        """Return a task of the queue that is furthest behind its share, or None if only running tasks remain."""
        ready_tasks = dict(self._iter_ready_tasks(self._running_counts))
        if not ready_tasks:
            return None
        queue = min(ready_tasks, key=lambda queue: self._seconds_by_queue[queue] / self._get_queue_weight(queue))
        task = ready_tasks[queue]
        used_seconds = (
            self._seconds_by_size[task.world_count]
            if isinstance(task, EnumerationTask)
            else self._seconds_by_queue[queue] / 10
        )
        # A step that times out adds its timeout to `used_seconds`, so its next attempt gets three times as long.
        scheduled = ScheduledTask(
            queue,
            task,
            TimeLimits(
                time_slice=min(2, 0.05 + elapsed_seconds / 40),
                step_timeout=0.5 + 2 * used_seconds,
                remaining=remaining_seconds,
            ),
        )
        if queue == "seeds":
            del self._seed_tasks[0]
        elif queue == "random":
            self.state = replace(self.state, random_task_count=self.state.random_task_count + 1)
        self._running_counts[_get_task_key(scheduled)] += 1
        self._seconds_by_queue[queue] += scheduled.time_limits.time_slice
        return scheduled

    def record_result(self, scheduled: ScheduledTask, shard: ShardState, seconds: float) -> None:
        """Update the state with `shard`, which the task `scheduled` returned after `seconds`."""
        task = scheduled.task
        self._running_counts[_get_task_key(scheduled)] -= 1
        self._seconds_by_queue[scheduled.queue] += seconds - scheduled.time_limits.time_slice
        if isinstance(task, RandomTask):
            self._add_random_statistics(self.restrict_to_max_worlds(shard.statistics))
            return
        self._seconds_by_size[task.world_count] += seconds
        if (counterexample := shard.statistics.counterexample) and counterexample.world_count < task.world_count:
            self._add_random_statistics(SearchStatistics(counterexample=counterexample))
        sizes = list(self.state.sizes)
        if not sizes[task.world_count - 1].is_closed:
            sizes[task.world_count - 1] = sizes[task.world_count - 1].update_shard(self._claim, task.shard_index, shard)
            self.state = replace(self.state, sizes=tuple(sizes))

    def record_counterexample(self, counterexample: Instance) -> None:
        """Add a `counterexample` that no task found."""
        self._add_random_statistics(self.restrict_to_max_worlds(SearchStatistics(counterexample=counterexample)))

    def restrict_to_max_worlds(self, statistics: SearchStatistics) -> SearchStatistics:
        """Drop `statistics` that come from a seed above `max_worlds`.

        A counterexample that shrank to within that size is kept, and so is the size of an irrational model.
        """
        if statistics.counterexample and statistics.counterexample.world_count <= self.max_worlds:
            return SearchStatistics(
                met_count=1, counterexample=statistics.counterexample, example=statistics.counterexample
            )
        instances = (statistics.counterexample, statistics.example, statistics.undefined_example)
        if any(instance and instance.world_count > self.max_worlds for instance in instances):
            return SearchStatistics(
                irrational_size=statistics.irrational_size,
                irrational_undefined_size=statistics.irrational_undefined_size,
            )
        return statistics

    def _add_random_statistics(self, statistics: SearchStatistics) -> None:
        self.state = replace(self.state, random_statistics=self.state.random_statistics.merge(self._claim, statistics))

    def _iter_ready_tasks(self, running: Counter[TaskKey]) -> Iterator[tuple[str, SearchTask]]:
        """Yield each queue's next task that is not in `running`. A new size is opened if all earlier ones are tried."""
        max_relevant_size, tried_size, refuted_size = self.max_relevant_size, self.tried_size, self.refuted_size
        is_waiting = self._claim.samples is not None and not all(size.is_closed for size in self.state.sizes)
        if (
            tried_size == len(self.state.sizes) < min(max_relevant_size, self._space.max_enumerated_size)
            and not is_waiting
        ):
            self.state = replace(self.state, sizes=(*self.state.sizes, self._create_size_state()))
        open_sizes = [n for n, size in enumerate(self.state.sizes[:max_relevant_size], 1) if not size.is_closed]
        tasks_by_size = {n: task for n in open_sizes if (task := self._create_enumeration_task(n, running))}
        middle_sizes = [n for n in tasks_by_size if open_sizes[0] < n <= tried_size]
        size_by_queue = {
            "deciding": min(open_sizes, default=0),
            "growing": tried_size + 1,
            "deepening": min(
                middle_sizes,
                key=lambda n: (
                    self._seconds_by_size[n] / (compute_size_priority(n) * DEEPENING_DECAY ** open_sizes.index(n))
                ),
                default=0,
            ),
        }
        yield from ((queue, tasks_by_size[n]) for queue, n in size_by_queue.items() if n in tasks_by_size)
        if self._seed_tasks and not refuted_size and self.decided_size < max_relevant_size:
            yield "seeds", self._seed_tasks[0]
        if random_task := self._create_random_task(
            min(max_relevant_size, refuted_size - 1) if refuted_size else max_relevant_size,
            is_enumerating=bool(open_sizes),
        ):
            yield "random", random_task

    def _create_random_task(self, max_size: int, *, is_enumerating: bool) -> RandomTask | None:
        """Return a random task on at most `max_size` worlds, or None if none is due.

        With fixed work, random tasks run only after the enumeration. Otherwise three in four include undecided sizes
        that are already tried, and most of those leave the smallest to the "deciding" queue.
        """
        task_index, min_size = self.state.random_task_count, self.tried_size + 1
        if self._has_fixed_work if is_enumerating else (self.limit_message or task_index >= self._max_random_tasks):
            return None
        if is_enumerating and (task_index % 4 < 3 or min_size > max_size):
            min_size = min(self.decided_size + 1 + (task_index % 4 > 0), min_size, max(max_size, self.decided_size + 1))
        if min_size <= max_size:
            return RandomTask(task_index, RANDOM_TASK_PASSES[task_index % len(RANDOM_TASK_PASSES)], min_size, max_size)
        return None

    def _get_queue_weight(self, queue: str) -> float:
        """Return the weight of `queue`.

        It falls for "growing" at large sizes, and for "random" when one size is undecided.
        """
        if queue == "growing":
            return QUEUE_WEIGHTS[queue] * GROWTH_DECAY_WORLDS / max(GROWTH_DECAY_WORLDS, self.tried_size)
        return 1 if queue == "random" and self.decided_size + 1 == self.max_relevant_size else QUEUE_WEIGHTS[queue]

    def _create_enumeration_task(self, world_count: int, running: Counter[TaskKey]) -> EnumerationTask | None:
        size = self.state.sizes[world_count - 1]
        for index, shard in enumerate(size.relevant_shards):
            if shard.start is not None and not running[world_count, index]:
                return EnumerationTask(world_count, size.pass_index, index, len(size.shards), shard)
        return None

    def _create_size_state(self) -> SizeState:
        """Return the state of the next size, with about one shard for each 0.1 s that its first pass should take.

        A claim with `samples` completes each size before the next, and only samples the sizes after an undecided one.
        """
        sample_only = self._claim.samples is not None and self.decided_size < self.tried_size
        first_pass_works = [1, 1, *(size.first_pass_work for size in self.state.sizes)]
        expected_work = first_pass_works[-1] * max(8, first_pass_works[-1] // max(first_pass_works[:-1]))
        shards = (ShardState(),) * min(MAX_SHARDS, 1 + expected_work // SHARD_WORK)
        return SizeState(shards, pass_count=1 if sample_only else len(plan_passes(self._claim)))


def _get_task_key(scheduled: ScheduledTask) -> TaskKey:
    if isinstance(scheduled.task, EnumerationTask):
        return (scheduled.task.world_count, scheduled.task.shard_index)
    return scheduled.queue
