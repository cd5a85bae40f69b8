"""Claim files whose reading decides a verdict: semirings, hidden type names, new syntax and awkward identifiers."""

from pathlib import Path

import pytest

from exact import ClaimError
from separoid import check, save, verify
from separoid.rendering.python_test import render_python_test

CASES = Path(__file__).parents[1] / "cases" / "verdicts"


def test_a_max_product_semiring_gets_the_verdicts_of_max_potentials():
    results = check(CASES / "semiring_total.claim", proof=False, worlds=3)
    outcomes = [(result.verdict, result.worlds) for result in results]
    assert outcomes[0::2] == outcomes[1::2]
    assert outcomes[2:] == [("bounded", 3)] * 2 + [("refuted", 2)] * 2


def test_a_semiring_of_costs_needs_its_division_to_be_normalised():
    text = """
        def add(a, b):
            return a + b
        def subtract(a, b):
            return a - b
        Costs = semiring(plus=min, times=add, divide=subtract, zero=100, one=0)
        @claim(where_defined=True)
        def least_cost_is_zero(A: Frame, v: Costs[A]):
            assert total(normalize(v)) == 0 or any(v[x] == 100 for x in A)
    """
    assert check(text, proof=False, worlds=3)[0].verdict == "bounded"
    with pytest.raises(ClaimError, match="needs divide="):
        check(text.replace("divide=subtract, ", ""))


@pytest.mark.parametrize(
    "text",
    [
        (CASES / "shadowed_algebra.claim").read_text(),
        "Full = algebra(Potential, valid=positive)\n@claim\n"
        "def c(Full: Indices, A: Frame, p: {i: Full[A] for i in Full}, k: Member[Full]):\n    assert positive(p[k])\n",
        "Any = algebra(Potential); Full = algebra(Any, valid=positive)\n@claim\n"
        "def c(A: Frame, p: Full[A]):\n    assert positive(p)\n",
    ],
)
def test_a_record_holds_each_algebra_that_its_claim_uses(text, tmp_path):
    [result] = check(text)
    verified = verify(save(result, tmp_path))
    assert verified.verdict == result.verdict
    assert verified.claim.text.count("valid=positive") == 1


def test_unpacking_in_a_dictionary_comprehension_is_an_error_with_its_line():
    with pytest.raises(ClaimError, match=r"dict_unpacking.claim:2:27: `\*\*` in braces"):
        check(CASES / "dict_unpacking.claim")


@pytest.mark.parametrize("expression", ["[*subsets(F) for F in [A]]", "(*subsets(F) for F in [A])", "t'{A}'"])
def test_other_new_syntax_is_an_error_with_its_line(expression):
    with pytest.raises(ClaimError, match=r":3:\d+: .*outside the claim language"):
        check(f"@claim\ndef c(A: Frame):\n    assert len({expression}) > 0\n")


@pytest.mark.parametrize(
    "text",
    [
        (CASES / "parameter_named_range.claim").read_text(),
        "@claim\ndef scaling(lambda_: Weight, None_: Weight):\n    assert lambda_ <= None_\n",
        "@claim\ndef scaling(A: Frame['x²', 'x2', '½'], m: Mass[A]):\n    assert m[A['x²']] == m[A['x2']]\n",
    ],
)
def test_a_counterexample_as_python_runs_whatever_the_parameters_are_named(text):
    namespace = {}
    exec(render_python_test(check(text)[0]), namespace)
    namespace["test_scaling_fails"]()
