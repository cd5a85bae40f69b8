"""The state of a search. It is immutable, is sent between processes, and is saved in checkpoints."""

from dataclasses import dataclass, field, replace

from counterexamples.batches.prefilter import IndexPath
from counterexamples.results import SearchStatistics
from exact.claims.terms import Claim

UNDECIDED_CONFIGURATION_WORK = 300  # a first value search takes about as long as prefiltering this many configurations
MAX_EXTRA_CANDIDATES = 24  # configurations that a shard searches after its first counterexample, for a simpler one


@dataclass(frozen=True)
class ShardState:
    """The progress of one pass over one shard of a size.

    The configurations that the prefilter leaves undecided are numbered in order. `next_index` is the number of the next
    one, and `decided_mask` has a bit for each that a value search has decided.
    """

    start: IndexPath | None = ()  # None when the pass is complete
    next_index: int = 0
    decided_mask: int = 0
    limit_message: str = ""  # why a configuration could not be evaluated
    remaining_candidates: int = MAX_EXTRA_CANDIDATES
    statistics: SearchStatistics = field(default_factory=SearchStatistics)

    @property
    def undecided_count(self) -> int:
        return self.next_index - self.decided_mask.bit_count()


@dataclass(frozen=True)
class SizeState:
    """The passes over one size.

    A pass begins when all shards have completed the last, so timing cannot affect the result.
    """

    shards: tuple[ShardState, ...]
    pass_count: int  # the maximum number of passes
    pass_index: int = 0
    earlier_statistics: SearchStatistics = field(default_factory=SearchStatistics)
    is_closed: bool = False  # no work remains
    is_tried: bool = False
    is_decided: bool = False
    first_pass_work: int = 0  # in units of one prefiltered configuration

    @property
    def relevant_shards(self) -> tuple[ShardState, ...]:
        """The shards up to the first with a counterexample. Whether later ones have started depends on timing."""
        ends = (end for end, shard in enumerate(self.shards, 1) if shard.statistics.counterexample)
        return self.shards[: next(ends, None)]

    def collect_statistics(self, claim: Claim) -> SearchStatistics:
        return self.earlier_statistics.merge(
            claim, *(shard.statistics for shard in (self.relevant_shards if self.is_closed else self.shards))
        )

    def update_shard(self, claim: Claim, index: int, shard: ShardState) -> SizeState:
        """Return the state with `shard` at `index`.

        If that completes the pass, close the size or begin the next pass.
        """
        size = replace(self, shards=(*self.shards[:index], shard, *self.shards[index + 1 :]))
        shards = size.relevant_shards
        if any(shard_state.start is not None for shard_state in shards):
            return size
        if shards[-1].statistics.counterexample:
            return replace(size, is_closed=True)
        if size.pass_index == 0:
            is_tried = not any(shard_state.limit_message for shard_state in shards)
            work = sum(
                shard_state.statistics.configuration_count + UNDECIDED_CONFIGURATION_WORK * shard_state.next_index
                for shard_state in shards
            )
            size = replace(size, is_tried=is_tried, first_pass_work=work)
        is_decided = not any(shard_state.undecided_count for shard_state in shards)
        if is_decided or not size.is_tried or size.pass_index + 1 == size.pass_count:
            return replace(size, is_closed=True, is_decided=is_decided)
        next_shards = tuple(
            ShardState(decided_mask=shard_state.decided_mask) if shard_state.undecided_count else ShardState(start=None)
            for shard_state in shards
        )
        return replace(
            size, shards=next_shards, pass_index=size.pass_index + 1, earlier_statistics=size.collect_statistics(claim)
        )


@dataclass(frozen=True)
class SearchState:
    """`sizes[n - 1]` is the state for n worlds. `random_statistics` covers seeds, random tasks and shrinking."""

    sizes: tuple[SizeState, ...] = ()
    random_task_count: int = 0
    random_statistics: SearchStatistics = field(default_factory=SearchStatistics)
