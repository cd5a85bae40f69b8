"""Completes a failed proof attempt with the calculus of sums, alone or together with the other calculi."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from math import inf
from typing import Any, Literal, NamedTuple

from exact.budget import Budget
from exact.claims.terms import Claim
from proofs.kernel.combination import ASSERTIONS_FORMAT, DEFINEDNESS_FORMAT, SUMS_FORMAT, split_assertions
from proofs.search import prover
from proofs.search.prover import WORK_PER_GOAL, ProofAttempt
lazy from proofs.search.sums.prover import find_sum_certificate

# What a quick run on small instances finds: an assertion that is false, one that is undefined, or neither.
type Screening = Literal["fails", "undefined"] | None


class SumOptions(NamedTuple):
    """`max_work` limits one search. The others save it for a false claim: `screen` before it starts, and the slower
    `is_refuted` once it has found no quick proof."""

    screen: Callable[[Claim], Screening] = lambda _: None
    is_refuted: Callable[[Claim], bool] = lambda _: False
    max_work: int = 150_000


DEFAULT_SUM_OPTIONS = SumOptions()


def prove(claim: Claim, deadline: float | None = None, *, work_per_goal: int = WORK_PER_GOAL) -> ProofAttempt:
    """Search for a certificate of the ordinary `claim`, by the rules for transport and then the calculus of sums.

    `work_per_goal` limits the former, and `deadline`, a value of `time.monotonic`, both.
    """
    attempt = prover.prove(claim, deadline, work_per_goal=work_per_goal)
    if attempt.certificate is not None or claim.semiring_type:
        return attempt
    prove_part = partial(prove, deadline=deadline, work_per_goal=work_per_goal)
    return complete_attempt(claim, attempt, inf if deadline is None else deadline, DEFAULT_SUM_OPTIONS, prove_part)


def complete_attempt(
    claim: Claim,
    attempt: ProofAttempt,
    deadline: float,
    options: SumOptions,
    prove_part: Callable[[Claim], ProofAttempt],
) -> ProofAttempt:
    """Return `attempt`, which has no certificate for `claim`, with what the calculus of sums adds before `deadline`.

    If that cannot prove all assertions, `prove_part` is tried on each of them.
    """
    screening = options.screen(claim)
    if screening == "fails":
        return attempt
    truth = attempt.where_defined_certificate
    if truth is None:
        is_refuted = cache(partial(options.is_refuted, claim))
        budget = Budget(options.max_work, deadline)
        truth, obstacle = find_sum_certificate(replace(claim, where_defined=True), budget, is_refuted=is_refuted)
        if is_refuted.cache_info().currsize and is_refuted():
            return attempt
        if truth is None:
            return _prove_each_assertion(claim, prove_part) or attempt._replace(obstacle=obstacle)
    if claim.where_defined:
        return ProofAttempt(truth, None, truth)
    if screening == "undefined":
        return ProofAttempt(None, None, truth)
    definedness, obstacle = find_sum_certificate(claim, Budget(options.max_work, deadline), is_truth_known=True)
    if definedness is None:
        return ProofAttempt(None, None, truth, obstacle)
    is_complete = truth["format"] == SUMS_FORMAT and not definedness["proofs"]
    return ProofAttempt(truth if is_complete else _join(DEFINEDNESS_FORMAT, [truth, definedness]), None, truth)


def _join(format_name: str, parts: list[Any]) -> Any:
    return None if None in parts else {"format": format_name, "parts": parts}


def _prove_each_assertion(claim: Claim, prove_part: Callable[[Claim], ProofAttempt]) -> ProofAttempt | None:
    parts, attempts = split_assertions(claim), []
    if len(parts) < 2:
        return None
    for part in parts:
        attempts.append(prove_part(part))
        if attempts[-1].where_defined_certificate is None:
            return ProofAttempt(obstacle=attempts[-1].obstacle) if attempts[-1].obstacle else None
    certificate = _join(ASSERTIONS_FORMAT, [attempt.certificate for attempt in attempts])
    return ProofAttempt(certificate, None, _join(ASSERTIONS_FORMAT, [a.where_defined_certificate for a in attempts]))
