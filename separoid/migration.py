"""Opening a record whose certificates are for an earlier kernel: its claim is proved again."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Any

from exact.claims import instance_json
from exact.claims.definedness import may_be_undefined
from exact.claims.reference.evaluator import replay_instance
from exact.claims.reference.instances import Instance
from exact.claims.terms import TRUTH, Claim, ClaimStep, Term
from exact.errors import SeparoidError
from proofs.kernel.stored_format import FORMAT
from proofs.methods.index_partitions import MethodNotApplicableError
from proofs.methods.proof import Proof, get_proof_scope, list_methods
from separoid.options import CheckOptions
lazy from proofs.search.driver import find_proof_by_method
lazy from proofs.search.prover import WORK_PER_GOAL
lazy from separoid.pipeline import check_claim

COUNTEREXAMPLE_TIMEOUT_SECONDS = 10  # only selects the reason for a rejection
RETRY_WORK_FACTOR = 20


def is_outdated(certificate: Any) -> bool:
    """Whether the JSON data `certificate` states the format of an earlier kernel."""
    version = certificate.get("format") if isinstance(certificate, dict) else None
    return type(version) is int and 1 <= version < FORMAT


def assume_terms_defined(claim: Claim) -> tuple[Claim, tuple[str, ...]]:
    """Return `claim` with its meaning in a record of format 1, and the source text of each term assumed defined.

    In format 1, an undefined assignment or assertion put the instance outside the claim. So `x = term` is followed by
    `assume(defined(x))`, and `assert term` becomes `x = term; assume(defined(x)); assert x`. Every
    assertion is then defined, so `where_defined` changes nothing except that no definedness goal is left to prove.
    """
    steps, assumed_terms = [], []
    for index, step in enumerate(claim.steps):
        if step.action == "assume" or not may_be_undefined(step.term):
            steps.append(step)
            continue
        name = replace(step.term, op="name", args=(), value=step.name or f"assertion {index}")
        is_defined = Term("defined", TRUTH, (name,), text=f"defined({step.term.text})")
        steps += [ClaimStep("let", step.term, name.value), ClaimStep("assume", is_defined)]
        steps += [replace(step, term=name)] if step.action == "assert" else []
        assumed_terms.append(step.term.text)
    return replace(claim, steps=tuple(steps), where_defined=True), tuple(dict.fromkeys(assumed_terms))


def prove_again(claim: Claim, method: str, stored_scope: object, stored_instances: Sequence[Any]) -> Proof:
    """Return a proof of `claim` that covers `stored_scope`, searched for with no timeout and by `method` first.

    `stored_instances` are the record's instances that meet the assumptions, as JSON data. Raises `SeparoidError` if
    there is no proof, with a counterexample if one is found.
    """

    def find_stored_instance(ordinary: Claim) -> Instance | None:
        for data in stored_instances:
            with suppress(SeparoidError):
                if (
                    replay_instance(ordinary, instance := instance_json.decode_instance(ordinary, data)).status
                    == "holds"
                ):
                    return instance
        return None

    def try_methods(work_per_goal: int) -> Proof | None:
        for candidate in sorted(list_methods(claim), key=lambda other: other != method):
            if get_proof_scope(claim, candidate) is None or stored_scope == get_proof_scope(claim, candidate):
                with suppress(MethodNotApplicableError):
                    if proof := find_proof_by_method(claim, candidate, inf, find_stored_instance, work_per_goal).proof:
                        return proof
        return None

    if proof := try_methods(WORK_PER_GOAL):
        return proof
    result = check_claim(claim, CheckOptions(time=COUNTEREXAMPLE_TIMEOUT_SECONDS, workers=1, proof=False))
    if result.interrupted:
        raise KeyboardInterrupt
    if result.counterexample:
        raise SeparoidError(f"its claim is false ({result.summary}): {json.dumps(result.witness)}")
    if proof := try_methods(RETRY_WORK_FACTOR * WORK_PER_GOAL):
        return proof
    raise SeparoidError("its certificate is for an earlier kernel, and its claim could not be proved again")
