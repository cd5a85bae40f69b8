"""A declared semiring whose product is undefined for some values."""

import math

import separoid
from exact.claims.definedness import has_partial_assertion
from exact.claims.reader import read_claims
from proofs.search.driver import find_proof

DECLARATIONS = """
def multiply_except_at_97(a, b):
    return a * b + 0 / (a * b - 97)

Partial = semiring(plus=sum, times=multiply_except_at_97, zero=0, one=1)
"""


def test_law_that_is_proved_only_where_defined_is_not_inherited_from():
    (claim,) = read_claims(f"""{DECLARATIONS}
@claim
def c(A: Frame, B: Frame, v: Partial[A | B], w: Partial[A]):
    assert transport(v * w, A) == transport(v, A) * w
""")
    result = find_proof(claim, math.inf, lambda _: None)
    assert result.proof is None
    assert result.where_defined_proof is None or result.where_defined_proof.method == "direct"


def test_verdict_on_a_schema_says_where_defined():
    text = f"""{DECLARATIONS}
@claim(where_defined=True, worlds=1, samples=1)
def c(I: Indices, A: Frame, p: {{i: Partial[A] for i in I}}):
    assert domain(prod(p)) == A
"""
    (result,) = separoid.check(text, time=math.inf, workers=1)
    assert (result.verdict, result.where_defined) == ("bounded", True)


def test_collect_may_be_undefined():
    (claim,) = read_claims(f"""{DECLARATIONS}
@claim
def c(T: Tree, A: Frame, p: {{i: Partial[A] for i in T}}, k: Member[T]):
    assert domain(collect(p, k)) == A
""")
    assert has_partial_assertion(claim)
