"""A differential test of verdicts on random claims against brute force. CONJECTURES sets the number of claims."""

import os
from collections import Counter
from itertools import cycle, islice
from math import inf
from random import Random

import pytest

import separoid
from exact.claims.reference import tables
from exact.errors import ClaimError
from tests.separoid.conjectures import TYPES, WIDER_TYPES, generate_conjecture
from tests.separoid.oracle import Oracle

CONJECTURES = int(os.environ.get("CONJECTURES", "300"))
WORLDS, SAMPLE_COUNT = 3, 25


def sample_outcomes(oracle, n, random):
    """Return each status that `oracle` finds on `n` worlds, with an instance that has it."""
    configurations = oracle.list_configurations(n)
    chosen = islice(cycle(random.sample(configurations, len(configurations))), SAMPLE_COUNT)
    return {
        oracle.run_claim(n, values): values for values in (oracle.sample_values(n, frames, random) for frames in chosen)
    }


def check_against_oracle(seed, *, proof, types=TYPES):
    """Return the verdict on the random claim for `seed`, after asserting that the oracle does not contradict it."""
    where_defined = seed % 3 == 0
    text = generate_conjecture(seed, types).replace("@claim", f"@claim(worlds={WORLDS}, samples=4, {where_defined=})")
    oracle, random = Oracle(text), Random(seed)
    try:
        (result,) = separoid.check(text, time=inf, workers=1, proof=proof)
    except ClaimError as error:
        assert "It happens for" in error.cause, text
        return "mismatch"
    covered = WORLDS if result.proof else result.decided
    if result.verdict == "partial":
        assert not where_defined, text
        assert oracle.run_claim(result.worlds, oracle.parse_witness(result.worlds, result.witness)) == "undefined", text
    if result.verdict == "refuted":
        assert oracle.run_claim(result.worlds, oracle.parse_witness(result.worlds, result.witness)) == "fails", text
        assert result.smallest == (covered == result.worlds - 1), text
    for n in range(1, min(covered, WORLDS) + 1):
        seen = sample_outcomes(oracle, n, random)
        assert "fails" not in seen and "mismatch" not in seen, (text, seen)
        assert "holds" not in seen or result.verdict != "vacuous", (text, seen)
        assert "undefined" not in seen or result.where_defined or not result.holds, (text, seen)
        assert "undefined" not in seen or where_defined or result.verdict != "vacuous", (text, seen)
    return result.verdict


def test_no_verdict_on_a_random_claim_is_wrong():
    verdicts = Counter(check_against_oracle(seed, proof=seed % 2 == 0) for seed in range(CONJECTURES))
    assert all(verdicts[verdict] > CONJECTURES / 10 for verdict in ("proved", "bounded", "refuted"))
    assert verdicts["partial"] > CONJECTURES / 50


def test_no_verdict_on_a_random_claim_with_signed_or_unnormalized_values_is_wrong():
    count = CONJECTURES // 2
    verdicts = Counter(check_against_oracle(seed, proof=seed % 2 == 0, types=WIDER_TYPES) for seed in range(count))
    assert all(verdicts[verdict] > count / 15 for verdict in ("proved", "bounded", "refuted"))


def test_injected_evaluator_fault_is_detected(monkeypatch):
    monkeypatch.setattr(tables, "q", tables.pl)
    with pytest.raises(AssertionError, match="def conjecture"):
        for seed in range(200):
            check_against_oracle(seed, proof=False)
