"""Checks variants of a claim, with an assumption dropped or with side conditions added."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import combinations, groupby
from math import inf
from typing import Any, NamedTuple

from exact.claims.frontend.sorts import make_balanced_chain
from exact.claims.reference.evaluator import Evaluator, UndefinedTermError
from exact.claims.terms import Claim, ClaimStep, Term
from exact.claims.traversal import flatten_operands
from exact.errors import ClaimError, SeparoidError
from separoid.explanation.side_conditions import generate_side_conditions
from separoid.options import CheckOptions
from separoid.parallel import Checker, ParallelChecker
from separoid.pipeline import check_claim
from separoid.results import Result
from separoid.witnesses.witness import Witness

MAX_CONDITION_PAIRS = 40  # checked when no single one repairs the claim
IMPLICATION_TIME_FRACTION = 0.15  # of the time of one check, to test whether one repair implies another


class VariantResult(NamedTuple):
    """The result for the claim without, or with, `condition`. `result` is None after a frame mismatch."""

    condition: str
    result: Result | None

    def to_json(self) -> dict[str, Any]:
        return {"condition": self.condition, **({"verdict": None} if self.result is None else self.result.to_json())}


@dataclass(frozen=True)
class Explanation:
    """The result of a claim, with the results of its variants."""

    result: Result
    dropped: tuple[VariantResult, ...] = ()  # of a claim that holds
    repairs: tuple[
        VariantResult, ...
    ] = ()  # of one that is refuted or partial: the weakest conditions under which it holds
    stronger: tuple[VariantResult, ...] = ()  # repairs that imply one of those, as far as that was checked
    tried: int = 0  # side conditions
    interrupted: bool = False

    def to_json(self) -> dict[str, Any]:
        trials = {"dropped": self.dropped, "repairs": self.repairs, "stronger": self.stronger}
        lists = {key: [variant.to_json() for variant in value] for key, value in trials.items()}
        return {"result": self.result.to_json(), **lists, "tried": self.tried, "interrupted": self.interrupted}


def explain_claim(claim: Claim, options: CheckOptions, check: Checker = check_claim) -> Explanation:
    """Check `claim` with `check`, and its variants on `options.workers` processes, each for `options.time` seconds.

    After Ctrl-C, return the variants that were completed.
    """
    if claim.is_example:
        cause = f"{claim.name} is an example, which has no conditions to vary; `check` lists its mismatches"
        raise SeparoidError(cause, claim.location)
    with ParallelChecker(options, check) as parallel_checker:
        result = check(claim, options)
        checker = _VariantChecker(result, options, check, parallel_checker)
        try:
            if result.interrupted:
                raise KeyboardInterrupt
            if result.example:
                checker.find_repairs()
            elif result.verdict != "unknown":
                checker.drop_each_assumption()
        except KeyboardInterrupt:
            return replace(checker.build_explanation(), interrupted=True)
    return checker.build_explanation()


class _VariantChecker:
    def __init__(self, result: Result, options: CheckOptions, check: Checker, parallel: ParallelChecker) -> None:
        self.result, self.claim, self.options = result, result.claim, options
        self._check, self._parallel = check, parallel
        self.dropped: list[VariantResult] = []
        self.repairs: dict[Term, VariantResult] = {}
        self.stronger: set[Term] = set()
        self.tried = 0
        self.counterexamples: list[Witness] = [result.example] if result.example else []

    def build_explanation(self) -> Explanation:
        weakest = tuple(variant for term, variant in self.repairs.items() if term not in self.stronger)
        stronger = tuple(variant for term, variant in self.repairs.items() if term in self.stronger)
        return Explanation(self.result, tuple(self.dropped), weakest, stronger, self.tried)

    def _make_variant(self, steps: Iterable[ClaimStep]) -> Claim:
        return replace(self.claim, steps=tuple(steps))

    def drop_each_assumption(self) -> None:
        """Check the claim without each conjunct of its explicit assumptions in turn."""
        steps, variants = self.claim.steps, list[tuple[str, Claim]]()
        for step_index, step in enumerate(steps):
            parts = flatten_operands("and", step.term) if step.action == "assume" and not step.is_implicit else []
            for index, part in enumerate(parts):
                remaining = [replace(step, term=other) for other in parts[:index] + parts[index + 1 :]]
                variant = self._make_variant([*steps[:step_index], *remaining, *steps[step_index + 1 :]])
                variants.append((part.text or step.term.text, variant))
        for (condition, _), outcome in self._parallel.iter_results(variants, lambda pair: pair[1]):
            self.dropped.append(VariantResult(condition, _get_result(outcome)))

    def find_repairs(self) -> None:
        """Try single side conditions, then each predicate on all parameters, then pairs. Order them by strength."""
        candidates = generate_side_conditions(self.claim)
        self._try_conditions(candidates)
        if not self.repairs:
            self._try_conditions(_conjoin_by_predicate(candidates))
        if not self.repairs:
            self._try_conditions(map(_conjoin_conditions, combinations(candidates, 2)), MAX_CONDITION_PAIRS)
        for condition in self.repairs:
            others = (other for other in self.repairs if other != condition and other not in self.stronger)
            if any(self._is_implied(condition, other) and not self._is_implied(other, condition) for other in others):
                self.stronger.add(condition)

    def _try_conditions(self, conditions: Iterable[Term], max_check_count: float = inf) -> None:
        """Check the claim under up to `max_check_count` of `conditions`, skipping those that a known witness satisfies.

        A result is discarded if an earlier one rules its condition out, so the number of workers changes nothing.
        """

        def make_variant(condition: Term) -> Claim | None:
            if any(_satisfies_condition(example, condition) for example in self.counterexamples):
                return None
            return self._make_variant([ClaimStep("assume", condition), *self.claim.steps])

        check_count = 0
        with closing(self._parallel.iter_results(conditions, make_variant)) as outcomes:
            for condition, outcome in outcomes:
                self.tried += 1
                result = _get_result(outcome)
                if outcome is None or make_variant(condition) is None:
                    continue
                if result is not None and result.example:
                    self.counterexamples.append(result.example)
                elif result is not None and result.holds and (result.worlds or inf) >= (self.result.worlds or 0):
                    self.repairs[condition] = VariantResult(condition.text, result)
                if (check_count := check_count + 1) >= max_check_count:
                    return

    def _is_implied(self, premise: Term, conclusion: Term) -> bool:
        """Whether `premise` implies `conclusion` under the claim's leading assumptions, according to a short check."""
        first_assertion = next(index for index, step in enumerate(self.claim.steps) if step.action == "assert")
        steps = [ClaimStep("assume", premise), *self.claim.steps[:first_assertion], ClaimStep("assert", conclusion)]
        options = replace(self.options, time=self.options.time * IMPLICATION_TIME_FRACTION)
        try:
            result = _get_result(self._check(self._make_variant(steps), options))
        except ClaimError:
            return False
        return result is not None and result.holds


def _get_result(outcome: Result | ClaimError | None) -> Result | None:
    """Return `outcome` if it is a result, and otherwise None. Raises KeyboardInterrupt if it was interrupted."""
    if not isinstance(outcome, Result):
        return None
    if outcome.interrupted:
        raise KeyboardInterrupt
    return outcome


def _satisfies_condition(example: Witness, condition: Term) -> bool:
    """Whether `condition` is defined and true on the instance of `example`."""
    try:
        return bool(Evaluator(example.claim).evaluate_term(condition, example.instance))
    except UndefinedTermError:
        return False


def _conjoin_conditions(conditions: tuple[Term, ...]) -> Term:
    return replace(
        make_balanced_chain("and", conditions), text=" and ".join(condition.text for condition in conditions)
    )


def _conjoin_by_predicate(candidates: list[Term]) -> Iterator[Term]:
    """Yield for each predicate the conjunction of all `candidates` that apply it, if there are several."""
    for predicate, group in groupby(candidates, key=lambda condition: condition.text.partition("(")[:2]):
        if predicate[1] and len(conditions := tuple(group)) > 1:
            yield _conjoin_conditions(conditions)
