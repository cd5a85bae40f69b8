import pytest

from exact.claims.reader import read_claims
from separoid.rendering.statements import typeset_claim
from separoid.rendering.typesetting import Upright, render_html, render_latex, typeset_variable

PARAMETERS = (
    "Θ: Frame, Λ1: Frame, p: Potential[Θ], m: Mass[Θ], n: Mass[Θ], S: Subset[Θ], T: Subset[Θ], a: Weight, b: Weight"
)


def typeset_body(body, notation="operator", definitions="", parameters=PARAMETERS):
    [claim] = read_claims(f"{definitions}\n@claim\ndef c({parameters}):\n    {body}")
    return typeset_claim(claim, notation)


def to_plain_text(math):
    text = str(render_html(math))
    for tag, mark in {"<i>": "", "</i>": "", "<sub>": "_[", "<sup>": "^[", "</sub>": "]", "</sup>": "]"}.items():
        text = text.replace(tag, mark)
    return text.replace("&lt;", "<").replace("&gt;", ">")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("independent(Θ, Λ1 | Θ, given=Λ1)", "Θ ⊥ Λ_[1] ∨ Θ ∣ Λ_[1]"),
        ("independent(Θ, Θ, Λ1)", "⊥{Θ, Θ, Λ_[1]}"),
        ("transport(p * p, Λ1) == support(p)", "π_[Λ_[1]](p · p) = f_[p]"),
        ("contour(transport(m, Λ1)) != conditional(p, Θ, given=Λ1)", "pl_[t_[Λ_[1]](m)] ≠ p_[Θ ∣ Λ_[1]]"),
        ("(p * p) * p == p * (p * p)", "(p · p) · p = p · (p · p)"),
        ("p * p * p == inverse(p) ** 2", "p · p · p = (p^[−1])^[2]"),
        ("compose(compose(m, n), m) == remove(m, dempster(m, n))", "(m ▷ n) ▷ m = m ⊖ (m ⊕ n)"),
        ("Θ | Λ1 & Θ == (Θ | Λ1) & Θ", "Θ ∨ (Λ_[1] ∧ Θ) = (Θ ∨ Λ_[1]) ∧ Θ"),
        ("a - (b - a) == a / (b * a)", "a − (b − a) = a / (b · a)"),
        ("(a + b) ** 2 > 1 / 3", "(a + b)^[2] > 1/3"),
        ("a / (1 / 3) >= (-1) ** len(Θ)", "(−1)^[|Θ|] ≤ a / (1/3)"),
        ("~(S | T) <= S - T", "(S ∪ T)^[c] ⊆ S ∩ T^[c]"),
        ("implies(a == b or a < b, not a < b)", "a = b or a < b ⇒ ¬(a < b)"),
        ("(a == b or a < b) and b < a", "(a = b or a < b) and b < a"),
        ("all(p[x] > 0 for x in Θ if x & S) or a < b", "(∀x ∈ Θ, x ∩ S ≠ ∅ : p(x) > 0) or a < b"),
        ("sum(m[U] for U in subsets(Θ)) + a == 1", "(∑_[U ∈ 2^[Θ]] m(U)) + a = 1"),
    ],
)
def test_typesetting_preserves_term_structure(source, expected):
    assert to_plain_text(typeset_body(f"assert {source}")[-1].math) == expected


def test_arrow_notation_for_marginals():
    [_, (_, math)] = typeset_body("assert transport(transport(dempster(m, n), Θ), Λ1) == m", "arrow")
    assert to_plain_text(math) == "((m ⊕ n)^[↓Θ])^[↓Λ_[1]] = m"


def test_predicate_is_inlined_without_variable_capture():
    definitions = "def below(A, S):\n    return all(x <= S for x in A)"
    [_, (_, math)] = typeset_body("assert any(below(Λ1, x) for x in Θ)", definitions=definitions)
    assert to_plain_text(math) == "∃x ∈ Θ : ∀x^[′] ∈ Λ_[1] : x^[′] ⊆ x"


def test_a_tuple_is_unpacked():
    lines = typeset_body("u, v = p * p, a\n    assert v * u == p")
    assert [to_plain_text(math) for _, math in lines[1:]] == ["u = p · p", "v = a", "v · u = p"]


def test_other_definitions_follow_the_statement():
    definitions = "def twice(v):\n    return v * v\ndef often(v):\n    w = twice(v)\n    return w * v"
    body = "assume(positive(p))\n    r = often(p)\n    assert r == p"
    lines = [
        (keyword, to_plain_text(math))
        for keyword, math in typeset_body(body, "operator", definitions, "A: Frame, p: Potential[A]")
    ]
    assert lines == [
        ("for all", "frames A; potentials p on A"),
        ("if", "positive(p)"),
        ("let", "r = often(p)"),
        ("then", "r = p"),
        ("where", "often(v) = twice(v) · v"),
        ("where", "twice(v) = v · v"),
    ]


def test_exponential_inlining_falls_back_to_source_text():
    levels = "".join(f"def f{k + 1}(A):\n    return f{k}(A) and f{k}(A)\n" for k in range(30))
    assert typeset_body("assert f30(Θ)", definitions=f"def f0(A):\n    return A == A\n{levels}") == []


def test_latex_rendering_of_formulas_and_subscripts():
    [_, (_, math)] = typeset_body("assert conditional(p, Θ, given=Λ1) == p and S <= T")
    assert render_latex(math) == r"$p_{\Theta \mid \Lambda_{1}} = p$ and $S \subseteq T$"
    assert render_latex([typeset_variable("p1"), typeset_variable("m_new")[1]]) == r"$p_{1}{}_{\textit{new}}$"


def test_latex_keeps_the_space_between_a_formula_and_a_word():
    assert (
        render_latex([typeset_variable("S"), " ∈ ", Upright("focal"), " = ", typeset_variable("T")])
        == r"$S \in$ focal $= T$"
    )
