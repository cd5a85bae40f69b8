"""The search for a claim's smallest counterexample. Start reading here.

Sizes are searched in increasing order, each by passes of increasing effort over its configurations (`portfolio`). The
`scheduler` divides the time between task queues, and this process or a pool of workers runs the `tasks`.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from time import monotonic

from counterexamples.configurations.space import ConfigurationSpace
from counterexamples.results import SearchOptions, SearchProgress, SearchResult, SearchStatistics, StopReason
from counterexamples.search.dispatcher import TaskDispatcher
from counterexamples.search.scheduler import TaskScheduler
from counterexamples.search.support_runner import SupportRunner
from counterexamples.search.tasks import TaskRunner
from counterexamples.shrinking.shrinker import shrink_undefined
from exact.claims.reference.evaluator import replay_instance
from exact.claims.reference.instances import Instance
from exact.claims.terms import Claim
lazy from counterexamples.search.checkpoints.storage import Checkpoint
lazy from counterexamples.semirings.search import search_semirings

PROGRESS_INTERVAL_SECONDS = 0.2
FINAL_SHRINK_SECONDS = 0.2


def falsify(
    claim: Claim,
    options: SearchOptions,
    *,
    progress: Callable[[SearchProgress], None] | None = None,
    seeds: Iterable[Instance] = (),
    until_met: bool = False,
    until_undefined: bool = False,
    counterexample: Instance | None = None,
) -> SearchResult:
    """Search until the smallest counterexample to `claim` is known, the limits in `options` are reached, or Ctrl-C.

    `progress` receives periodic reports. `seeds` are configurations to try first. With `until_met`, the search ends at
    the first instance that satisfies the assumptions, and with `until_undefined` at the first with an undefined
    assertion. `counterexample` is one that is already known. An error in the claim raises `FrameMismatchError`.
    """
    if claim.semiring_type:
        stop_statuses = {"holds", "fails"} if until_met else {"undefined"} if until_undefined else set()
        return search_semirings(claim, options, stop_statuses, partial(falsify, seeds=seeds))
    start_time = last_report_time = monotonic()
    runner = TaskRunner(claim, options.seed)
    scheduler = TaskScheduler(claim, runner.space, options, seeds)
    checkpoint = None
    if options.checkpoint:
        checkpoint = Checkpoint(options.checkpoint, claim, options.seed)
        scheduler.state = checkpoint.load_state(lambda: _find_small_undefined_instance(claim))
    stop_reason: StopReason | None = None
    supports = SupportRunner(
        claim, scheduler, start_time + options.timeout, is_enabled=not (until_met or until_undefined)
    )
    try:
        if counterexample:
            supports.record_counterexample(counterexample)
        with TaskDispatcher(claim, options, runner, start_time) as dispatcher:
            while not stop_reason and dispatcher.run_step(scheduler):
                supports.run_due_steps()
                if supports.is_refutation_final():
                    stop_reason = "refuted"
                if checkpoint:
                    checkpoint.save_if_due(scheduler.state)
                if progress and monotonic() - last_report_time > PROGRESS_INTERVAL_SECONDS:
                    last_report_time = monotonic()
                    progress(_build_progress(claim, scheduler, last_report_time - start_time))
                if until_met and _collect_statistics(claim, scheduler).met_count:
                    stop_reason = "met"
                if until_undefined and _collect_statistics(claim, scheduler).undefined_example:
                    stop_reason = "undefined"
            if not stop_reason:
                supports.run_remaining_steps()
            stop_reason = stop_reason or ("time" if dispatcher.is_timed_out else None)
    except KeyboardInterrupt:
        stop_reason = "interrupted"
    finally:
        if checkpoint:
            checkpoint.save_if_due(scheduler.state, is_final=True)
    result = _build_result(claim, scheduler, runner.space, stop_reason, start_time + options.timeout)
    return replace(result, checkpoint_error=checkpoint.write_error) if checkpoint else result


def _find_small_undefined_instance(claim: Claim) -> Instance | None:
    """Sample `claim` on up to 3 worlds for an instance with an undefined assertion."""
    small_claim = replace(claim, worlds=3, samples=32)
    result = falsify(small_claim, SearchOptions(timeout=2, worker_count=1), until_undefined=True)
    if result.stop_reason == "interrupted":
        raise KeyboardInterrupt
    return result.undefined_example


def _build_progress(claim: Claim, scheduler: TaskScheduler, seconds: float) -> SearchProgress:
    count = _collect_statistics(claim, scheduler).configuration_count
    return SearchProgress(seconds, scheduler.decided_size, scheduler.tried_size, count, scheduler.refuted_size)


def _collect_statistics(claim: Claim, scheduler: TaskScheduler) -> SearchStatistics:
    """Merge the statistics of the relevant sizes.

    Work on larger sizes and on random configurations depends on timing, so it only supplies instances that the relevant
    sizes lack.
    """
    sizes, max_relevant_size = scheduler.state.sizes, scheduler.max_relevant_size
    statistics = SearchStatistics().merge(
        claim, *(size.collect_statistics(claim) for size in sizes[:max_relevant_size])
    )
    extra = scheduler.state.random_statistics.merge(
        claim, *(size.collect_statistics(claim) for size in sizes[max_relevant_size:])
    )
    extra = scheduler.restrict_to_max_worlds(extra)
    if extra.counterexample and (
        not statistics.counterexample or extra.counterexample.world_count < statistics.counterexample.world_count
    ):
        statistics = replace(statistics, counterexample=extra.counterexample)
    if not statistics.met_count:
        statistics = statistics.merge(claim, replace(extra, counterexample=None))
    return replace(
        statistics,
        irrational_size=statistics.irrational_size or extra.irrational_size,
        undefined_example=statistics.undefined_example or extra.undefined_example,
        irrational_undefined_size=statistics.irrational_undefined_size or extra.irrational_undefined_size,
    )


def _build_result(
    claim: Claim, scheduler: TaskScheduler, space: ConfigurationSpace, stop_reason: StopReason | None, deadline: float
) -> SearchResult:
    """Return the result that the state of `scheduler` supports. The reference evaluator replays its instances."""
    statistics = _collect_statistics(claim, scheduler)
    counterexample, example, one_sided = statistics.counterexample, statistics.example, statistics.one_sided
    undefined_example = None if claim.where_defined else statistics.undefined_example
    decided_size, tried_size = (
        min(size, scheduler.max_relevant_size) for size in (scheduler.decided_size, scheduler.tried_size)
    )
    expected = ((counterexample, ["fails"]), (example, ["holds", "fails"]), (undefined_example, ["undefined"]))
    for instance, statuses in expected:
        if instance and replay_instance(claim, instance).status not in statuses:
            raise AssertionError(f"the search and the reference evaluator disagree on {claim.name} at {instance}")
    if counterexample:
        if counterexample.world_count <= decided_size:
            raise AssertionError(f"{claim.name} was decided at the size of its counterexample {counterexample}")
        tried_size = min(tried_size, counterexample.world_count)
    else:
        shrink_deadline = (monotonic() if stop_reason in ("time", "interrupted") else deadline) + FINAL_SHRINK_SECONDS
        if claim.where_defined:
            one_sided = one_sided and shrink_undefined(claim, one_sided, shrink_deadline)
        else:
            undefined_example = undefined_example and shrink_undefined(claim, undefined_example, shrink_deadline)
    is_finished = tried_size >= min(scheduler.max_worlds, space.max_size)
    if tried_size < space.min_size and not (is_finished or statistics.met_count):
        decided_size = tried_size = 0  # these sizes have no instances, which must not be reported as a vacuous claim
    statistics_by_size = [size.collect_statistics(claim) for size in scheduler.state.sizes[:tried_size]]
    met_sizes = [size for size, size_statistics in enumerate(statistics_by_size, 1) if size_statistics.met_count]
    instances = filter(None, (counterexample, example, undefined_example))
    met_sizes += [min(instance.world_count, tried_size) for instance in instances]
    return SearchResult(
        counterexample=counterexample,
        is_smallest=bool(counterexample and counterexample.world_count == decided_size + 1),
        decided_size=decided_size,
        tried_size=tried_size,
        configuration_count=statistics.configuration_count,
        met_count=statistics.met_count,
        example=example,
        is_met_within_decided=bool(example and example.world_count <= decided_size),
        max_met_size=max(met_sizes, default=0),
        nontrivial_frames=SearchStatistics().merge(claim, *statistics_by_size[:decided_size]).nontrivial_frames,
        undefined_count=statistics.undefined_count,
        undefined_example=undefined_example,
        one_sided=one_sided,
        irrational_size=statistics.irrational_size,
        irrational_undefined_size=statistics.irrational_undefined_size,
        is_exhausted=tried_size >= space.max_size,
        limit_message=scheduler.limit_message,
        stop_reason=stop_reason or ("refuted" if counterexample else "finished" if is_finished else "limit"),
    )
