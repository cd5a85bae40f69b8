"""Migrations of the state that an earlier release stored, which keep what it still establishes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from counterexamples.results import SearchStatistics
from counterexamples.search.state import SearchState, ShardState, SizeState
from exact.claims.definedness import find_partial_names, has_partial_assertion
from exact.claims.reference.evaluator import replay_instance
from exact.claims.reference.instances import Instance
from exact.claims.terms import Claim

# Raise it when the order of configurations, their division into shards, or the set that the prefilter leaves undecided
# changes: a shard stores positions in that sequence. The sizes that were in progress then start again.
ENUMERATION_REVISION = 1

UndefinedFinder = Callable[[], Instance | None]  # searches for a small instance with an undefined assertion
Migration = Callable[[Claim, SearchState, UndefinedFinder], SearchState]


def restart_sizes(claim: Claim, state: SearchState, is_kept: Callable[[int, SizeState], bool]) -> SearchState:
    """Return `state` with the work on each size discarded, unless `is_kept(world_count, size)`.

    The evidence against `claim` from a discarded size is kept.
    """
    sizes = list(state.sizes)
    random_statistics = state.random_statistics
    for index, size in enumerate(state.sizes):
        if not is_kept(index + 1, size):
            statistics = size.collect_statistics(claim)
            random_statistics = random_statistics.merge(
                claim,
                SearchStatistics(counterexample=statistics.counterexample, irrational_size=statistics.irrational_size),
            )
            sizes[index] = SizeState((ShardState(),) * len(size.shards), size.pass_count)
    while sizes and not is_kept(len(sizes), state.sizes[len(sizes) - 1]):
        sizes.pop()
    return replace(state, sizes=tuple(sizes), random_statistics=random_statistics)


def restart_all_sizes(claim: Claim, state: SearchState) -> SearchState:
    """Return a new state with only the simplest counterexample of `state`, if that still replays."""
    instance = state.random_statistics.merge(
        claim, *(size.collect_statistics(claim) for size in state.sizes)
    ).counterexample
    if instance and replay_instance(claim, instance).status == "fails":
        return SearchState(random_statistics=SearchStatistics(met_count=1, counterexample=instance, example=instance))
    return SearchState()


def _migrate_undefined_terms(claim: Claim, state: SearchState, find_undefined: UndefinedFinder) -> SearchState:
    """Format 1 left out each instance with an undefined term, in an assignment or an assertion too.

    If only the last step can be undefined, that hid no counterexample, and the claim holds where it is defined on the
    decided sizes. Without `where_defined`, a size also needs an undefined instance that is no larger.
    """
    if find_partial_names(claim) or has_partial_assertion(replace(claim, steps=claim.steps[:-1])):
        return restart_all_sizes(claim, state)
    if claim.where_defined or not has_partial_assertion(claim):
        return state
    undefined_instance = (
        find_undefined()
        or SearchStatistics().merge(claim, *(size.collect_statistics(claim) for size in state.sizes)).one_sided
    )
    if not undefined_instance:
        return restart_all_sizes(claim, state)
    state = restart_sizes(claim, state, lambda world_count, _: world_count >= undefined_instance.world_count)
    evidence = SearchStatistics(undefined_example=undefined_instance)
    sizes = (
        replace(size, earlier_statistics=size.earlier_statistics.merge(claim, evidence))
        if world_count == undefined_instance.world_count
        else size
        for world_count, size in enumerate(state.sizes, 1)
    )
    return replace(state, sizes=tuple(sizes))


# One entry for each change in the meaning of claims, such as the correction of a built-in function. A checkpoint
# stores how many there were when it was written, and format 1 precedes them all.
SEMANTIC_MIGRATIONS: list[Migration] = [_migrate_undefined_terms]


def upgrade_format_1_state(data: Any, has_samples: bool) -> Any:
    """Return the JSON `data` of a state with each pass named. Format 1 gives its index in a list of that release."""
    names = [[method, effort] for effort in range(11) for method in ("hunt", "decide")]
    if has_samples:
        names = [["sample", 1], ["decide", 0], ["hunt", 1]]
    sizes = [
        {"Size": size | {"pass": names[size["rung"]] if size["rung"] else None, "is_sample_only": size["passes"] == 1}}
        for size in (record["Size"] for record in data["State"]["sizes"])
    ]
    return {"State": data["State"] | {"sizes": sizes}}
