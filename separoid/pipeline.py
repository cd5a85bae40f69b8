"""The pipeline for one claim: a proof search, then a counterexample search with the remaining time."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from time import monotonic

from counterexamples.results import SearchOptions, SearchProgress, SearchResult
from exact.budget import BudgetExceeded
from exact.claims import schemas
from exact.claims.reference.evaluator import FrameMismatchError
from exact.claims.reference.instances import Instance
from exact.claims.terms import Claim
from exact.errors import ClaimError
from separoid import diagnostics, trivial_frames, verdicts
from separoid.options import CheckOptions
from separoid.results import CoverageStatistics, Result
from separoid.time_allocation import TimeAllocation
from separoid.witnesses.errors import build_claim_error, build_disagreement_error
from separoid.witnesses.witness import Witness
lazy from counterexamples.search.driver import falsify
lazy from counterexamples.shrinking.shrinker import shrink_undefined
lazy from proofs.methods.proof import Proof
lazy from proofs.search.combination import SumOptions
lazy from proofs.search.driver import find_proof
lazy from proofs.search.entropy.tactics import Coverage, list_obstacles, measure_coverage
lazy from separoid.cross_check import cross_check_proof, screen_claim
lazy from separoid.entropy_stage import StageResult, prove_min_size, run_entropy_stage
lazy from separoid.semiring_laws import iter_law_warnings
lazy from separoid.witnesses.example_rows import compare_example_values

MAX_SEARCHED_CASE_SIZE = 4  # of the cases of an unproved schema that its verdict covers

type ProgressCallback = Callable[[SearchProgress], None]


def check_claim(claim: Claim, options: CheckOptions | None = None, progress: ProgressCallback | None = None) -> Result:
    """Return the strongest verdict on `claim` that `options` allow, reporting the search to `progress`.

    After Ctrl-C, return what was known, marked as interrupted. Raise `InternalError` if the reference evaluator
    contradicts a proof.
    """
    start, warnings = monotonic(), diagnostics.collect_warnings(claim)
    pipeline = _Pipeline(claim, options or CheckOptions(), progress)
    result = Result.make_unknown(claim, "interrupted")
    try:
        if any(parameter.declared_semiring for parameter in claim.parameters):
            warnings += tuple(iter_law_warnings(claim))
        result = pipeline.run_stages()
        if result.verdict not in ("vacuous", "unknown") and not result.interrupted and not claim.is_example:
            warnings += tuple(trivial_frames.iter_warnings(claim, pipeline.time.get_follow_up_deadline()))
    except KeyboardInterrupt:
        result = replace(result, interrupted=True)
    except BudgetExceeded as limit:
        result = Result.make_unknown(claim, str(limit) or "the budget ended")
    seconds, warnings = monotonic() - start, warnings + result.warnings
    return replace(result, claim=claim, seconds=seconds, warnings=warnings, checkpoint_error=pipeline.checkpoint_error)


class _Pipeline:
    """The state of one check of `claim`. Every timeout and deadline comes from `time`."""

    def __init__(self, claim: Claim, options: CheckOptions, progress: ProgressCallback | None) -> None:
        self.claim, self.options, self.progress = claim, options, progress
        self.time = TimeAllocation(options.time)
        self.checkpoint_error: str | None = None
        self.is_proved_where_defined = False  # then the search ends at the first undefined assertion
        # What any round found in any case of a schema. The keys are "false" and "undefined".
        self.undefined_example: Witness | None = None
        self.irrational_reasons: dict[str, str] = {}

    def run_stages(self) -> Result:
        """Search for a proof and cross-check it, or else search for a counterexample. Evaluate an `@example`."""
        if self.claim.is_example:
            try:
                return Result.make_compared(self.claim, compare_example_values(self.claim, self.time.deadline))
            except FrameMismatchError as mismatch:
                raise build_claim_error(self.claim, mismatch) from None
        if not self.options.proof:
            return self._search_claim((), "")
        stage, deadline, coverage = StageResult(), self.time.proof_deadline, measure_coverage(self.claim)
        sum_options = SumOptions(
            partial(screen_claim, deadline=deadline),
            self._is_quickly_refuted,
            self.options.max_sum_work or self.time.max_sum_work,
        )
        try:
            if coverage is Coverage.ALL:
                stage = run_entropy_stage(self.claim, deadline, self._find_example, self.options.worlds)
            if stage.counterexample:
                return self._minimize_counterexample(stage.counterexample, stage.min_size)
            attempt = stage.proof_search or find_proof(self.claim, deadline, self._find_example, sum_options)
        except FrameMismatchError as mismatch:
            raise build_claim_error(self.claim, mismatch) from None
        if attempt.proof:
            return cross_check_proof(self.claim, attempt.proof, self.time.get_cross_check_deadline())[0]
        if attempt.where_defined_proof:
            result = self._check_definedness(attempt.where_defined_proof, attempt.seeds, attempt.failed_obligation)
        else:
            result = self._search_claim(attempt.seeds, attempt.failed_obligation)
            result = self._complete_entropy_result(result) if coverage else result
        return replace(result, obstacle=attempt.obstacle) if result.holds else result

    def _minimize_counterexample(self, instance: Instance, min_size: int | None) -> Result:
        """Search for a counterexample smaller than `instance`, unless `min_size` is a proved bound on their size."""
        if min_size is None:
            options = self._make_search_options(self.time.get_search_timeout())
            search_result = falsify(self.claim, options, progress=self.progress, counterexample=instance)
            return self._complete_entropy_result(verdicts.derive_verdict(self.claim, search_result))
        statistics = CoverageStatistics(decided=min_size - 1, tried=min_size - 1, met=1)
        return verdicts.derive_refuted_verdict(
            self.claim, instance, statistics, is_smallest=instance.world_count == min_size
        )

    def _complete_entropy_result(self, result: Result) -> Result:
        """Return the search's `result` with the obstacles to a proof, or with a proof that it is smallest."""
        if not result.counterexample:
            return replace(result, warnings=tuple(list_obstacles(self.claim)))
        instance, deadline = result.counterexample.instance, self.time.get_follow_up_deadline()
        if (
            result.smallest
            or result.interrupted
            or prove_min_size(self.claim, instance.world_count, deadline) != instance.world_count
        ):
            return result
        return self._minimize_counterexample(instance, instance.world_count)

    def _search_claim(self, seeds: tuple[Instance, ...], failed_obligation: str) -> Result:
        """Search the claim starting from `seeds` or, if it is a schema, its small cases and `failed_obligation`."""
        if self.claim.is_schema:
            return self._search_cases(failed_obligation)
        search_options = self._make_search_options(self.time.get_search_timeout())
        search_result = self._run_search(self.claim, search_options, seeds=seeds)
        self.checkpoint_error = search_result.checkpoint_error
        return verdicts.derive_verdict(self.claim, search_result, self.time.get_follow_up_deadline())

    def _check_definedness(self, proof: Proof, seeds: tuple[Instance, ...], failed_obligation: str) -> Result:
        """Search for an undefined assertion, given that `proof` proves the claim where it is defined."""
        restricted_claim = replace(self.claim, where_defined=True)
        defined_result, witness = cross_check_proof(restricted_claim, proof, self.time.get_cross_check_deadline())
        if witness:
            instance = shrink_undefined(witness.claim, witness.instance, self.time.get_follow_up_deadline())
            return verdicts.derive_partial_verdict(self.claim, replace(witness, instance=instance), defined_result)
        self.is_proved_where_defined = True
        result = self._search_claim(seeds, failed_obligation)
        if result.counterexample:
            raise build_disagreement_error(result.counterexample, "false")
        if witness := result.undefined_example:
            partial_result = verdicts.derive_partial_verdict(self.claim, witness, defined_result)
            return replace(partial_result, interrupted=result.interrupted)
        return replace(result, defined_result=defined_result)

    def _make_search_options(self, timeout: float) -> SearchOptions:
        options = self.options
        return SearchOptions(
            timeout=timeout,
            max_worlds=options.worlds,
            worker_count=options.workers,
            scheduler=options.scheduler,
            checkpoint=os.fspath(options.checkpoint) if options.checkpoint else None,
        )

    def _run_search(
        self, claim: Claim, options: SearchOptions, *, seeds: tuple[Instance, ...] = (), until_met: bool = False
    ) -> SearchResult:
        """Run `falsify` on `claim`. A frame mismatch becomes a `ClaimError` that shows the instance."""
        try:
            return falsify(
                claim,
                options,
                progress=self.progress,
                seeds=seeds,
                until_met=until_met,
                until_undefined=self.is_proved_where_defined,
            )
        except FrameMismatchError as mismatch:
            raise build_claim_error(claim, mismatch) from None

    def _find_example(self, claim: Claim) -> Instance | None:
        """Search in this process for an instance that meets the assumptions of `claim`."""
        return self._run_local_search(claim, self.time.get_example_timeout(), until_met=True).example

    def _is_quickly_refuted(self, claim: Claim) -> bool:
        """Whether a short search finds a counterexample to `claim`, which the full search will then find again."""
        try:
            return self._run_local_search(claim, self.time.get_quick_refutation_timeout()).counterexample is not None
        except ClaimError:  # an event does not fit, perhaps only in a part of the proof of a schema
            return True

    def _run_local_search(self, claim: Claim, timeout: float, *, until_met: bool = False) -> SearchResult:
        options = replace(self._make_search_options(timeout), worker_count=1, scheduler=None, checkpoint=None)
        search_result = self._run_search(claim, options, until_met=until_met)
        if search_result.stop_reason == "interrupted":
            raise KeyboardInterrupt
        return search_result

    def _search_cases(self, failed_obligation: str) -> Result:
        """Search the cases of the schema briefly, and then the small ones and `failed_obligation` thoroughly."""
        all_cases = list(schemas.iter_cases(self.claim, schemas.get_max_size(self.claim)))
        small_cases = [case for case in all_cases if case.size <= MAX_SEARCHED_CASE_SIZE]
        thorough_cases = [case for case in all_cases if case in small_cases or str(case) == failed_obligation]
        quick_cases = thorough_cases if schemas.has_tree_parameter(self.claim) else all_cases
        if not self.time.is_limited or self.claim.worlds is not None:
            quick_cases = []  # a fixed amount of work would only be done twice
        results: dict[schemas.SchemaCase, Result | None] = {}
        for case, timeout in self.time.iter_case_timeouts(quick_cases, thorough_cases):
            result = results[case] = self._search_case(case, timeout)
            if result is not None and (result.counterexample or (self.is_proved_where_defined and result.example)):
                return result
        is_complete = results.keys() >= set(small_cases)
        return self._derive_schema_verdict([results[case] for case in small_cases] if is_complete else None)

    def _derive_schema_verdict(self, small_results: list[Result | None] | None) -> Result:
        """Combine `small_results`, which is None if the time ended before each small case was searched."""
        scope = schemas.describe_scope(self.claim, MAX_SEARCHED_CASE_SIZE)
        if searched := [result for result in small_results or () if result is not None]:
            result = verdicts.combine_case_results(self.claim, searched, scope)
        else:
            reason = "the budget ended" if small_results is None else f"the assumptions rule out {scope}"
            result = Result.make_unknown(self.claim, reason)
        if self.undefined_example and "false" not in self.irrational_reasons:
            return verdicts.derive_partial_verdict(self.claim, self.undefined_example, result)
        if self.irrational_reasons:
            reason = self.irrational_reasons.get("false") or self.irrational_reasons["undefined"]
            return Result.make_unknown(self.claim, reason)
        return result

    def _search_case(self, case: schemas.SchemaCase, timeout: float) -> Result | None:
        """Search `case` of the schema for `timeout` seconds. Return None if the assumptions exclude it."""
        if not (claim := schemas.instantiate_schema(self.claim, case)):
            return None
        search_result = self._run_search(claim, self._make_search_options(timeout))
        result = verdicts.derive_verdict(claim, search_result, self.time.get_follow_up_deadline())
        if result.counterexample:
            witness = replace(result.counterexample, case=case)
            statistics = result.statistics._replace(decided=None, tried=None)
            return replace(result, counterexample=witness, smallest=result.worlds == 1, statistics=statistics)
        if result.interrupted:
            raise KeyboardInterrupt
        if result.undefined_example:
            result = replace(result, undefined_example=replace(result.undefined_example, case=case))
            self.undefined_example = self.undefined_example or result.undefined_example
        elif search_result.irrational_size or search_result.irrational_undefined_size:
            kind = "false" if search_result.irrational_size else "undefined"
            self.irrational_reasons.setdefault(kind, f"{result.reason}, for {case}")
        return result
