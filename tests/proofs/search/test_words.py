from pathlib import Path

import pytest

from benchmarks.random_claims import generate_claim
from exact.claims.reader import load_claims, read_claims
from proofs.kernel import CertificateError
from proofs.search.prover import prove
from proofs.search.words import explain

(THEOREM_6,) = read_claims("""
@claim
def theorem_6(L: Frame, M: Frame, A: Frame, p: Potential[A], r: Potential[L]):
    assume(L <= M <= A)
    assert transport(p * r, M) == transport(p, M) * r
""")


def flatten_lines(lines, depth=0):
    return [text for line in lines for text in ["  " * depth + line.text, *flatten_lines(line.lines, depth + 1)]]


def test_calculation_is_explained_by_its_rules():
    assert flatten_lines(explain(THEOREM_6, prove(THEOREM_6).certificate))[:3] == [
        "Assume L <= M <= A.",
        "Show transport(p * r, M) == transport(p, M) * r.",
        "  Take out a factor that is constant on each element of the condition: Σ[A → M](p · r) = r · Σ[A → M](p).",
    ]


def test_a_chase_names_its_worlds_and_its_assumption():
    (claim,) = read_claims("""
@claim
def lemma_1(A: Frame, L: Frame, M: Frame, a: Element[A], x: Element[L], y: Element[M]):
    assume(independent(A, L, given=M) and x & y and a & y)
    assert a & x
""")
    text = "\n".join(flatten_lines(explain(claim, prove(claim).certificate)))
    assert "Suppose that a ∩ x = ∅." in text
    assert "As A, L are independent given M, there is a world w3 such that" in text


def test_every_proof_can_be_explained():
    claims = [*load_claims(Path(__file__).parents[1] / "theorems.claim")[::3], *map(generate_claim, range(220, 250))]
    for claim in claims:
        if certificate := prove(claim).certificate:
            lines = flatten_lines(explain(claim, certificate))
            assert any(line.startswith("Show ") for line in lines)
            assert all(line.endswith(".") and "None" not in line and "KernelTerm" not in line for line in lines)


def test_invalid_certificate_is_not_explained():
    with pytest.raises(CertificateError):
        explain(THEOREM_6, prove(THEOREM_6).certificate | {"proofs": [[]]})


def test_the_concise_proof_of_contraction_is_a_short_chain_of_equations():
    (claim,) = read_claims("""
def splits(p, A, B, C):
    return transport(p, A | B | C) * transport(p, C) == transport(p, A | C) * transport(p, B | C)

@claim
def contraction(A: Variable, B: Variable, C: Variable, D: Variable, p: Distribution[A | B | C | D]):
    assume(splits(p, A, B, C) and splits(p, A, D, B | C))
    assert splits(p, A, B | D, C)
""")
    lines = flatten_lines(explain(claim, prove(claim).certificate, concise=True))
    assert len(lines) < 12 and max(map(len, lines)) <= 116
    assert sum(line.strip().startswith("Zeros:") for line in lines) == 1
    assert "    Multiply by p↓ABC · p↓C = p↓AC · p↓BC." in lines


def test_a_sum_over_a_finer_frame_is_not_printed_as_a_transport():
    (claim,) = read_claims("""
@claim
def c(A: Frame, B: Frame, p: Potential[A]):
    assert transport(transport(p, A | B), A) == p * transport(unit(Potential[A | B]), A)
""")
    text = "\n".join(flatten_lines(explain(claim, prove(claim).certificate, concise=True)))
    assert "(p↓AB)↓A = Σ[AB → A](p)" in text
