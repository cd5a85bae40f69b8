from pathlib import Path

import pytest

from exact.claims.reader import load_claims, read_claims
from exact.tactics import STATISTICS, disable_tactics, reset_statistics
from proofs.kernel import check_proof
from proofs.search.prover import prove

THEOREMS = load_claims(Path(__file__).parents[1] / "theorems.claim")
TACTIC_NAMES = sorted(name for name in STATISTICS if name.startswith("proof."))
INDEPENDENCE, EQUATION = read_claims("""
@claim
def independence(A: Frame, B: Frame, L: Frame, X: Frame):
    assume(independent(A, B, given=L) and X <= B)
    assert independent(A, X, given=L)

@claim
def equation(L: Frame, A: Frame, p: Potential[A], r: Potential[L]):
    assume(L <= A)
    assert transport(p * r, L) == transport(p, L) * r
""")


def test_counters_record_the_first_tactic_that_succeeds():
    reset_statistics()
    assert prove(EQUATION).certificate
    equations = STATISTICS["proof.equations"]
    assert (equations.calls, equations.successes, equations.work > 0) == (1, 1, True)
    assert STATISTICS["proof.tableau"].calls == 0


def test_next_tactic_takes_over_from_a_disabled_one():
    reset_statistics()
    with disable_tactics("proof.equations"):
        check_proof(EQUATION, prove(EQUATION).certificate)
    assert STATISTICS["proof.tableau"].successes == 1


@pytest.mark.parametrize(
    ("name", "parameters", "assumption", "assertion"),
    [
        ("proof.first_world", "A: Frame, p: Potential[A]", "positive(p)", "total(p) > 0"),
        ("proof.compare_summands", "s: Weight, t: Weight", "s < t", "defined(1 / (s - t))"),
        (
            "proof.maximizers",
            "A: Variable, B: Variable, r: Potential[B]",
            "True",
            "transport(solutions(r, everything), A) == solutions(transport(r, A), everything)",
        ),
        (
            "proof.absorb_guard",
            "A: Frame, C: Frame, r: MaxPotential[A | C]",
            "defined(normalize(r)) and A <= bottom and C <= bottom",
            "transport(unit(MaxPotential[A]) + (-1) * support(transport(r, A)), C) == "
            "transport(unit(MaxPotential[A]) + (-1) * transport(support(r), A), C)",
        ),
    ],
)
def test_claim_outside_the_ablation_suites_is_proved_only_with_the_tactic(name, parameters, assumption, assertion):
    [claim] = read_claims(f"@claim\ndef c({parameters}):\n    assume({assumption})\n    assert {assertion}")
    assert prove(claim).certificate
    with disable_tactics(name):
        assert prove(claim).certificate is None


def test_disabling_a_nested_heuristic_loses_the_proof_that_needs_it():
    with disable_tactics("proof.equations"):
        assert prove(EQUATION).certificate
        with disable_tactics("proof.refute_disequation"):
            assert prove(EQUATION).certificate is None


@pytest.mark.parametrize("index", range(len(TACTIC_NAMES)), ids=TACTIC_NAMES)
def test_search_without_one_tactic_returns_only_valid_certificates(index):
    with disable_tactics(TACTIC_NAMES[index]):
        for claim in THEOREMS[index :: len(TACTIC_NAMES)]:
            if certificate := prove(claim, work_per_goal=10_000).certificate:
                check_proof(claim, certificate)
        assert any(prove(claim).certificate for claim in (INDEPENDENCE, EQUATION))
