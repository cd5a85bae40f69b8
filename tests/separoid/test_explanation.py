from pathlib import Path

from separoid import explain

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_theorem_6_does_not_need_its_upper_frame():
    dropped = explain(EXAMPLES / "assumptions.claim", time=30).dropped
    assert [(variant.condition, variant.result.verdict) for variant in dropped] == [
        ("L <= M", "refuted"),
        ("M <= A", "proved"),
    ]


def test_weakest_repair_of_b5_is_commuting_frames():
    explanation = explain(EXAMPLES / "first.claim", claim="b5", time=30, worlds=4)
    assert [(variant.condition, variant.result.verdict) for variant in explanation.repairs] == [
        ("commute(A, B)", "proved")
    ]
    assert {variant.condition for variant in explanation.stronger} == {"independent(A, B)", "A <= B", "B <= A"}


def test_the_composition_lemma_is_repaired_by_dominance():
    text = """
    @claim(worlds=4, samples=24)
    def lemma(X: Variable, Y: Variable, Z: Variable, r: Mass[X | Z], s: Mass[Y | Z]):
        assert transport(compose(r, s), X | Z) == r
    """
    explanation = explain(text, time=60)
    assert [variant.condition for variant in explanation.repairs] == ["dominates(s, r)"]
    assert "nondogmatic(s)" in [variant.condition for variant in explanation.stronger]


def test_conditions_are_conjoined_when_no_single_one_repairs():
    text = """
    @claim(worlds=3)
    def c(A: Frame, p: Potential[A], r: Potential[A]):
        assert positive(p * r)
    """
    assert "positive(p) and positive(r)" in [variant.condition for variant in explain(text, time=30).repairs]


def test_assumption_that_prevents_frame_mismatch_is_necessary():
    text = """
    @claim(worlds=3)
    def c(A: Frame, B: Frame, p: Potential[A], x: Element[B]):
        assume(A <= B)
        assert p[x] >= 0
    """
    assert [(variant.condition, variant.result) for variant in explain(text, time=30).dropped] == [("A <= B", None)]
