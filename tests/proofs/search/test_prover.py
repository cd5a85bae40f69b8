import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.random_claims import is_refuted, run_trial
from counterexamples.results import SearchOptions
from counterexamples.search.driver import falsify
from exact.claims.reader import load_claims, read_claims
from exact.claims.reference.evaluator import replay_instance
from exact.claims.reference.instances import Instance
from proofs.kernel import certify, check_proof
from proofs.kernel.branch import Branch
from proofs.kernel.formulas import TRUE
from proofs.kernel.rules import equations, sets
from proofs.search.prover import ProofAttempt, prove

THEOREMS = load_claims(Path(__file__).parents[1] / "theorems.claim")
FALSE_CLAIMS = load_claims(Path(__file__).parents[1] / "traps.claim")


def get_claim_name(claim):
    return claim.name


def iter_weakened_claims(claim):
    """Yield `claim` without each of its explicit assumptions in turn."""
    for index, step in enumerate(claim.steps):
        if step.action == "assume" and not step.is_implicit:
            yield replace(claim, steps=claim.steps[:index] + claim.steps[index + 1 :])


@pytest.fixture(scope="module")
def reference(shared):
    claims = {claim.name: claim for path in (shared / "claims").glob("*.claim") for claim in load_claims(path)}
    with (shared / "claims" / "expected.csv").open() as rows:
        return [(claims[row["claim"]], row["verdict"]) for row in csv.DictReader(rows)]


@pytest.mark.parametrize("claim", THEOREMS, ids=get_claim_name)
def test_a_theorem_is_proved_and_needs_each_assumption(claim):
    check_proof(claim, json.loads(json.dumps(prove(claim).certificate)))
    assert not any(prove(weaker).certificate for weaker in iter_weakened_claims(claim))


@pytest.mark.parametrize("claim", FALSE_CLAIMS, ids=get_claim_name)
def test_false_claim_is_not_proved(claim):
    assert is_refuted(claim)
    assert prove(claim).certificate is None


def test_the_reference_theorems_are_certified_and_need_each_assumption(reference):
    theorems = [claim for claim, verdict in reference if verdict == "proved"]
    assert len(theorems) > 25
    for claim in theorems:
        certify(claim, prove(claim).certificate, falsify(claim, SearchOptions(worker_count=1), until_met=True).example)
    still_proved = [
        (claim.name, weaker)
        for claim in theorems
        for weaker in iter_weakened_claims(claim)
        if prove(weaker).certificate
    ]
    # Dividing item 5 by the marginal gives item 6, whether or not the frames are independent.
    ((name, weaker),) = still_proved
    assert name == "theorem_9_five_gives_six"
    assert [step.term.op for step in weaker.steps] == ["equal", "equal"]


def test_no_refuted_reference_claim_is_proved(reference):
    assert [claim.name for claim, verdict in reference if verdict == "refuted" and prove(claim).certificate] == []


def test_no_random_claim_is_proved_and_false():
    outcomes = [run_trial(seed) for seed in range(200)]
    assert "unsound" not in outcomes
    assert outcomes.count("proved") > 100


def accept_any_independence(branch, formula, is_evident=Branch.is_evident):
    return formula.op == "independent" or is_evident(branch, formula)


@pytest.mark.parametrize(
    ("owner", "name", "broken"),
    [
        (Branch, "is_evident", accept_any_independence),
        (equations, "make_cancel_premise", lambda *_: TRUE),
        (sets, "make_retag_premise", lambda *_: TRUE),
    ],
    ids=["independence", "zeros", "events"],
)
def test_random_claims_detect_unsound_rule(owner, name, broken, monkeypatch):
    monkeypatch.setattr(owner, name, broken)
    assert any(run_trial(seed, max_worlds=3) == "unsound" for seed in range(150, 550))


def test_a_failed_chase_gives_a_counterexample():
    (claim,) = read_claims("""
@claim
def short_chain(A: Frame, B: Frame, C: Frame, D: Frame):
    assume(independent(A, C, given=B) and independent(B, D, given=C))
    assert independent(A, D, given=B)
""")
    certificate, model, *_ = prove(claim)
    assert certificate is None
    assert replay_instance(claim, Instance(*model)).status == "fails"


def test_proof_search_is_deterministic():
    first = [prove(claim).certificate for claim in THEOREMS[:20]]
    assert [prove(replace(claim, expect="fails")).certificate for claim in reversed(THEOREMS[:20])] == first[::-1]


def test_expired_deadline_stops_the_search():
    assert prove(THEOREMS[0], deadline=0) == ProofAttempt()


@pytest.mark.parametrize(
    "body",
    [
        "assert pignistic(m) == pignistic(m)",
        "assert m / m == m / m",
        "assert len(family([A, A])) > 0",
        "assert (m ** 150) ** 150 == m",
    ],
)
def test_unsupported_claim_is_not_proved(body):
    (claim,) = read_claims(f"@claim\ndef outside(A: Frame, m: Mass[A]):\n    {body}\n")
    assert prove(claim).certificate is None


def test_unsupported_assumption_is_ignored():
    (claim,) = read_claims("""
@claim
def c4(A: Frame, B: Frame, L: Frame, m: Mass[A], n: Mass[A]):
    assume(specializes(m, n) and independent(A, B, given=L))
    assert independent(A, B | L, given=L)
""")
    check_proof(claim, prove(claim).certificate)
