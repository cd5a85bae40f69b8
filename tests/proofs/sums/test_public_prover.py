"""`proofs.search.prove` covers the calculus of sums, and `certify` accepts its certificates."""

import pytest

from counterexamples.small_instances import run_small_instances
from exact.claims.reader import read_claims
from proofs.kernel import certify
from proofs.search import prove

CLAIMS = read_claims("""
@claim
def belief_and_plausibility(A: Frame, m: Mass[A], S: Subset[A], T: Subset[A]):
    assert bel(m, S) + pl(m, ~S) == 1
    assert bel(m, S) <= pl(m, S) and pl(m, S) <= 1
    assert bel(m, S & T) <= bel(m, S)
    assert bel(m, S) + bel(m, T) <= bel(m, S | T) + bel(m, S & T)


@claim
def total_probability(A: Frame, L: Frame, p: Distribution[A], S: Subset[A], x: Element[A]):
    assume(L <= A)
    assert sum(transport(p, L)[y] for y in L) == 1
    assert sum(p[y] for y in elements(S, A)) + sum(p[y] for y in elements(~S, A)) == 1
    assert 0 <= p[x] <= 1
""")


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.name)
def test_inequalities_between_sums_are_certified(claim):
    instance = next(instance for instance, outcome in run_small_instances(claim) if outcome.status == "holds")
    assert certify(claim, prove(claim).certificate, instance).claim is claim
