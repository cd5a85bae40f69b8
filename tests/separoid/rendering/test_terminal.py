import pytest

from exact import Frame, Mass, Potential, SeparoidError
from separoid import check, evaluate
from separoid.rendering.python_test import render_python_test


def refute_claim(parameters, line, definitions=""):
    (result,) = check(f"{definitions}@claim\ndef c({parameters}):\n    {line}\n", worlds=4, workers=1, proof=False)
    assert result.verdict == "refuted"
    return result


def render_counterexample(*arguments):
    return [" ".join(line.split()) for line in str(refute_claim(*arguments)).split("\n")[1:]]


def test_both_sides_are_tabulated_with_differences_marked():
    assert render_counterexample(
        "A: Frame", "assert transport(unit(Potential[A]), bottom) == unit(Potential[bottom])"
    ) == [
        "A = {0} {1}",
        "line 3: assert transport(unit(Potential[A]), bottom) == unit(Potential[bottom])",
        "left = transport(unit(Potential[A]), bottom)",
        "right = unit(Potential[bottom])",
        "left right",
        "{0 1} 2 1 <- differ",
    ]


def test_failure_is_traced_through_loops_and_definitions():
    definition = "def small(S, F):\n    return all(len(elements(T, F)) < 2 for T in [S, empty])\n"
    assert render_counterexample("A: Frame", "assert A <= A and small(everything, A)", definition)[2:] == [
        "in small(everything, A)",
        "with S := everything = {0 1}",
        "with F := A = {0} {1}",
        "with T = {0 1}",
        "len(elements(T, F)) < 2 is false",
        "len(elements(T, F)) = 2",
    ]


def test_domain_mismatch_and_failed_independence_are_explained():
    assert "the domains differ: {0} {1} against {0 1}" in render_counterexample(
        "A: Frame", "assert unit(Mass[A]) == unit(Mass[bottom])"
    )
    expected_remark = "{0} and {1} each meet {0 1}, but have no world of it in common"
    assert expected_remark in render_counterexample("A: Frame", "assert independent(A, A)")


def test_a_ranking_function_is_shown_as_ranks():
    assert "rank ∞" in render_counterexample("A: Frame, k: Ranking[A]", "assert positive(k)")[1]


@pytest.mark.parametrize(
    ("parameters", "line"),
    [
        ("A: Frame, B: Frame, p: Potential[A | B], r: Possibility[A]", "assert commute(A, B) or positive(p)"),
        ("X: Variable, Y: Variable, m: SignedMass[X | Y], S: Subset[Y], t: Weight", "assert bel(m, S) >= -t"),
        ("worlds: Frame['a', 'b'], m: SetPotential[worlds], k: Ranking[worlds]", "assert m[worlds['a']] <= m[empty]"),
        ("I: Indices, A: {i: Frame for i in I}, k: Member[I]", "assert join(A) <= A[k]"),
        ("t: Weight, m: Mass[bottom]", "assert t < 1"),
    ],
)
def test_generated_python_test_passes(parameters, line):
    source, names = render_python_test(refute_claim(parameters, line)), {}
    exec(source, names)
    names["test_c_fails"]()
    exec(source.replace(line, "assert True"), names)
    with pytest.raises(AssertionError):
        names["test_c_fails"]()


def test_evaluate_takes_library_values_and_checks_their_types():
    text = "@claim\ndef c(X: Variable, Y: Variable, m: Mass[X | Y]):\n    assert transport(m, X) * transport(m, Y) == m"
    x, y = Frame(["a", "b"], name="X"), Frame(["u", "v"], name="Y")
    rectangle, diagonal = Mass(x | y, {(("a", "u"), ("a", "v")): 1}), Mass(x | y, {(("a", "u"), ("b", "v")): 1})
    assert [evaluate(text, {"X": x, "Y": y, "m": m}) for m in (rectangle, diagonal)] == ["holds", "fails"]
    for wrong in [{"m": Potential(x, [1, 1])}, {"m": Mass(x, {"a": 1})}, {"Y": x}, {"Z": x}]:
        with pytest.raises(SeparoidError):
            evaluate(text, {"X": x, "Y": y, "m": diagonal} | wrong)
