from dataclasses import replace
from math import inf

import pytest

from exact.claims.reader import read_claims
from proofs.kernel import CertificateError
from proofs.methods.proof import Proof, verify_proof
from proofs.search.driver import find_proof

TRUE_CLAIM, FALSE_CLAIM, SCHEMA = read_claims("""
@claim
def true_claim(A: Frame, B: Frame):
    assert A <= A | B

@claim
def false_claim(A: Frame, B: Frame):
    assert A | B <= A

@claim
def schema(I: Indices, A: {i: Frame for i in I}):
    assert len(I) <= 6
""")


def prove_claim(claim):
    return find_proof(claim, inf, lambda _: None).proof


def get_certificates(proof):
    return [(part.certificate, part.instance) for part in proof.parts]


def test_the_certificates_of_one_claim_do_not_prove_another():
    certificates = get_certificates(prove_claim(TRUE_CLAIM))
    assert verify_proof(TRUE_CLAIM, "direct", certificates).claim == TRUE_CLAIM
    with pytest.raises(CertificateError, match="another claim"):
        verify_proof(FALSE_CLAIM, "direct", certificates)


def test_each_obligation_needs_a_certificate_and_an_instance():
    certificates = get_certificates(prove_claim(SCHEMA))
    with pytest.raises(CertificateError, match="needs 6 certificates, and 5 were given"):
        verify_proof(SCHEMA, "cases", certificates[:-1])
    with pytest.raises(CertificateError, match="is missing"):
        verify_proof(SCHEMA, "cases", [(certificate, None) for certificate, _ in certificates])


def test_a_proof_cannot_be_constructed_or_changed():
    proof = prove_claim(TRUE_CLAIM)
    with pytest.raises(TypeError, match="verify_proof"):
        Proof(FALSE_CLAIM, proof.method, proof.parts, None)
    with pytest.raises(TypeError, match="verify_proof"):
        replace(proof, claim=FALSE_CLAIM)
    with pytest.raises(AttributeError):
        proof.claim = FALSE_CLAIM
