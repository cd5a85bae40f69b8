"""Which reading of a claim with partial terms is proved: the strict one, only the where-defined one, or neither."""

from dataclasses import replace

import pytest

from benchmarks.random_claims import is_refuted
from exact.claims.reader import read_claims
from proofs.kernel import CertificateError, check_proof
from proofs.search.prover import prove
from proofs.search.words import explain

TYPES = {"t": "Weight", "u": "Weight", "p": "Potential[A]", "S": "Subset[A]"} | dict.fromkeys("mnk", "Mass[A]")
ALWAYS_TRUE = [
    "assert normalize(m) == m",
    "assert dempster(dempster(m, n), k) == dempster(m, dempster(n, k))",
    "assume(positive(p)); assert total(normalize(p * p)) == 1",
    "assume(defined(dempster(m, n))); assert total(dempster(n, m)) == 1",
    "assume(conflict(m, n) < 1); assert total(dempster(m, n)) == 1",
    "assume(nondogmatic(m)); assert total(dempster(m, n)) == 1",
    "assume(pl(m, S) > 0); assert total(condition(m, S)) == 1",
    "assume(t > 0); assert t * u / t == u",
    "assume(t < u); assert (u - t) / (u - t) == 1",
    "assume(t != 1); assert (1 - t) / (1 - t) == 1",
    "assert (2 - t) / (2 - t) == 1",
    "assert all(p[y] <= max(p[x] for x in A) for y in A)",
    "assume(1 / t > 0); assert t > 0",
    "x = 1 / t; assert defined(x) == (t > 0)",
    "x = 1 / t; assume(defined(x)); assert x * t == 1",
    "unused = 1 / t; assert t <= 1",
    "assert u > 0 or 1 / t == 2 / (2 * t)",
    "assert all(1 / x == 1 / x for x in [t, u])",
    "assert is_same_inverse(t, t)",
]
TRUE_WHERE_DEFINED = [
    "assert t / t == 1",
    "assert dempster(m, n) == scale(m * n)",
    "assert 1 / t == 1 / t * u / u",
    "assert any([1 / t == 1 / t])",
    "assert not 1 / t != 1 / t",
    "assert 1 / t == 1 / t or u > 0",
    "x = 1 / t == 1 / t; assert x",
    "assert is_same_inverse(1 / t, 1 / t)",
    "assert max(p[x] for x in elements(S, A)) >= 0",
    "assert t / t == 1; assert t * u / t == u",
]
FALSE = [
    "unused = 1 / t; assert t > 0",
    "assert t / t == 1; assert t > 0",
    "assert 1 / t == 1 / t and t > 0",
    "assert all([t / t == 1, t > 0])",
    "assert dempster(m, n) == dempster(n, m); assert defined(dempster(m, n))",
]


def build_claim(body):
    words = set("".join(character if character.isalnum() else " " for character in body).split())
    parameters = "".join(f", {name}: {kind}" for name, kind in TYPES.items() if name in words)
    definition = "def is_same_inverse(a, b):\n    return 1 / a == 1 / b\n"
    return read_claims(f"{definition}@claim\ndef c(A: Frame, B: Frame, C: Frame{parameters}):\n    {body}\n")[0]


@pytest.mark.parametrize("body", ALWAYS_TRUE)
def test_definedness_is_proved(body):
    claim = build_claim(body)
    result = prove(claim)
    assert explain(claim, result.certificate)
    check_proof(replace(claim, where_defined=True), result.where_defined_certificate)
    assert not is_refuted(claim, max_worlds=2)


@pytest.mark.parametrize("body", TRUE_WHERE_DEFINED)
def test_a_partial_claim_is_proved_only_where_defined(body):
    claim = build_claim(body)
    result = prove(claim)
    assert result.certificate is None
    assert is_refuted(claim, max_worlds=2)
    check_proof(replace(claim, where_defined=True), result.where_defined_certificate)
    with pytest.raises(CertificateError):
        check_proof(claim, result.where_defined_certificate)


@pytest.mark.parametrize("body", FALSE)
def test_an_undefined_term_outside_an_assumption_excludes_no_instance(body):
    claim = replace(build_claim(body), where_defined=True)
    assert is_refuted(claim, max_worlds=2)
    assert prove(claim).certificate is None
