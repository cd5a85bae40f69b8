import random
from fractions import Fraction

import pytest

from exact.claims.reader import load_claims, read_claims
from exact.errors import ClaimError, LimitError, SeparoidError

CLAIM_HEADER = (
    "@claim\ndef c(A: Frame, B: Frame, S: Subset[A], p: Potential[A], r: MaxPotential[A], m: Mass[A], t: Weight):\n"
)

# A line of a claim, the column of the error, and what the message must say.
INVALID_LINES = [
    ("assert S & S == 0", 12, "an event and a number"),
    ("assert p * r == p", 12, "a Potential and a MaxPotential"),
    ("assert (A <= B, B <= A)", 12, "a tuple is not a condition"),
    ("assert A <= B, B <= A", 20, "would not be checked"),
    ("assert [A <= B]", 12, "use all(...)"),
    ("assert (p[x] > 0 for x in A)", 12, "use all(...)"),
    ("assert p", 12, "a Potential is not a condition"),
    ("assert t", 12, "a number is not a condition"),
    ("A == B", 5, "put `assert` before it"),
    ("asume(A <= B)", 5, "did you mean assume?"),
    ("assume(A <= B, B <= A)", 5, "one condition"),
    ("assert len(S) == 1", 16, "use elements(S, A)"),
    ("assert all(x for x in S)", 27, "use elements(S, A)"),
    ("assert independent(A, given=B)", 12, "one frame alone"),
    ("assert independent(A, B, B, gven=B)", 12, "given=L"),
    ("assert A != B != A", 12, "does not compare a with c"),
    ("assert defined(m)", 12, "this name is always defined"),
    ("assert trasport(p, B) == p", 12, "did you mean transport?"),
    ("assert transport(p, S) == p", 25, "S is an event, where a frame is needed"),
    ("assert bel(p, S) > 0", 16, "where a SetPotential is needed"),
    ("assert compose(p, m) == p", 12, "compose does not apply to a Potential and a SetPotential"),
    ("assert focal(m)[0] == S", 12, "no order"),
    ("assert p <= p", 12, "compare entries"),
    ("assert t ** t == 1", 12, "must be an integer"),
    ("assert t ** 0.5 == 1", 12, "must be an integer"),
    ("assert t ** max(1, t) == 1", 12, "must be an integer"),
    ("assert t ** 2 ** -len(A) == 1", 12, "must be an integer"),
    ("[a, b] = A, B, A", 5, "need a tuple"),
    ("assert t ^ 2 == 1", 12, "outside the claim language"),
    ("assert (A <= B) & (B <= A)", 12, "`and` and `or`"),
    ("assert A is B", 12, "use == or !="),
    ("assert (1 if S else S) == 1", 13, "different sorts"),
    ("assert m.bel(S) > 0", 12, "a dot"),
    ("assert 'A' == 'A'", 12, "outside the claim language"),
    ("assert 1j == 1", 12, "outside the claim language"),
    ("assert A(B)", 12, "cannot be called"),
    ("assert transport == 1", 12, "call it"),
    ("assert (lambda: True)()", 13, "lambda"),
    ("import os", 5, "an import"),
    ("for x in A: assert x", 5, "comprehension"),
    ("p[S] = 1", 5, "only names can be assigned"),
    ("a, b = [A, B]", 5, "need a tuple"),
    ("return True", 5, "a claim returns nothing"),
    ("assert A ≤ B", 14, "syntax error"),
    ("Θ = A; assert Θ == nothing", 24, "nothing is not a parameter"),
]


@pytest.mark.parametrize(("line", "column", "message"), INVALID_LINES)
def test_an_invalid_line_is_rejected_with_its_location_and_cause(line, column, message):
    with pytest.raises(ClaimError) as raised:
        read_claims(f"{CLAIM_HEADER}    {line}\n    assert A == A\n", "paper.claim")
    assert str(raised.value).startswith(f"paper.claim:3:{column}: ")
    assert message in raised.value.cause


INVALID_FILES = [
    ("@claim\ndef c(A: Frame):\n    assume(A == A)", 2, "asserts nothing"),
    ("def f(a):\n    b = a", 1, "returns nothing"),
    ("def f(a):\n    return a\n    b = a", 3, "after `return`"),
    ("def c(A: Frame):\n    assert A == A", 2, "put @claim above"),
    ("def f(a):\n    return a\ndef f(a):\n    return a", 3, "already defined on line 1"),
    ("def f(a):\n    return f(a)", 2, "recursion"),
    ("def f(a):\n    return g(a)\ndef g(a):\n    return f(a)", None, "recursion"),
    ("def unused(m):\n    return focals(m)", 2, "did you mean focal?"),
    ("@claim\ndef c(X: Variable, Y: Variable, m: Mass[X, Y]):\n    assert m == m", 2, "Mass[X | Y]"),
    ("@claim\ndef c(m: Mass[A], A: Frame):\n    assert m == m", 2, "A is not a parameter"),
    ("@claim\ndef c(A: Frame, m: Mass):\n    assert m == m", 2, "needs a frame"),
    ("@claim\ndef c(A: frame):\n    assert A == A", 2, "did you mean Frame?"),
    ("@claim\ndef c(A):\n    assert A == A", 2, "has no type"),
    ("@claim\ndef c(A: Frame, A: Frame):\n    assert A == A", 2, "two parameters"),
    ("@claim(expect='fail')\ndef c():\n    assert True", 1, '"holds" or "fails"'),
    ("@claim(world=3)\ndef c():\n    assert True", 1, "did you mean worlds?"),
    ("@claim(worlds=0)\ndef c():\n    assert True", 1, "positive integer"),
    ("@clam\ndef c():\n    assert True", 1, "did you mean claim?"),
    ("@claim\ndef c(A: Frame, v: Valuation[A]):\n    assert v == v", 2, "over="),
    ("@claim\ndef c(A: Frame, k: Ranking[A], x: Element[A]):\n    assert k[x] >= 0", 3, "Possibility"),
    ("@claim\ndef a():\n    assert True\n@claim\ndef b():\n    assert a()", 6, "is a claim"),
    ("def assume(a):\n    return a", 1, "belongs to the language"),
    ("half = 1/2", 1, "make it a definition"),
    ('"""\\xi"""', 1, "put r before"),
    ("a\0", 1, "UTF-8"),
]


@pytest.mark.parametrize(("text", "line", "message"), INVALID_FILES)
def test_an_invalid_file_is_rejected(text, line, message):
    with pytest.raises(ClaimError) as raised:
        read_claims(text)
    assert message in raised.value.cause
    assert line in (None, raised.value.location.line)


def make_call_chain(count):
    links = "".join(f"def f{i + 1}(a):\n    return f{i}(a) + 1\n" for i in range(count))
    return f"def f0(a):\n    return a\n{links}@claim\ndef c(t: Weight):\n    assert f{count}(t) > 0"


@pytest.mark.parametrize(
    "text",
    [
        "#" * 500_001,
        f"{CLAIM_HEADER}    assert t < {'9' * 5000}",
        f"{CLAIM_HEADER}    assert t < 1e99999999",
        f"{CLAIM_HEADER}    assert t < 10 ** 10 ** 10",
        f"{CLAIM_HEADER}    assert t < (10 ** 9999) ** 9999",
        f"{CLAIM_HEADER}    assert {'-' * 500}t < 1",
        f"{CLAIM_HEADER}    assert {'t + ' * 50_000}t < 1",
        CLAIM_HEADER + "    t = (t, t)\n" * 40 + "    assert t == t",
        "@claim\ndef c(A: Frame[1000]):\n    assert A == A",
        make_call_chain(100),
        make_call_chain(2000),
    ],
    ids=lambda text: str(len(text)),
)
def test_input_past_a_limit_is_rejected(text):
    with pytest.raises(LimitError, match="limit"):
        read_claims(text)


def test_a_file_is_never_executed(tmp_path):
    side_effect = f"open({str(tmp_path / 'ran')!r}, 'w')"
    for text in [
        side_effect,
        f"@claim(source={side_effect})\ndef c():\n    assert True",
        f"@claim\ndef c(A: {side_effect}):\n    assert A",
    ]:
        with pytest.raises(ClaimError):
            read_claims(text)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("literal", "value"),
    [("0.1", Fraction(1, 10)), ("1e-400", Fraction(1, 10**400)), ("1/3", Fraction(1, 3)), ("-1_0.5", Fraction(-21, 2))],
)
def test_literals_are_read_from_the_text(literal, value):
    (claim,) = read_claims(f"@claim\ndef c(θ: Weight):\n    assert θ == {literal}")
    assert claim.steps[0].term.args[1].value == value


def test_a_claim_keeps_the_definitions_that_it_uses_and_lists_shadowed_builtins():
    text = (
        "def unused(a):\n    return a\n\ndef inner(v):\n    return v\n\ndef normalize(v):\n    return inner(v)\n\n"
        "def q(a):\n    return a\n\n"
        "@claim\ndef c(A: Frame, q: Potential[A]):\n    assert normalize(q) == dempster(q, q)\n"
    )
    (claim,) = read_claims(text)
    assert claim.shadowed_builtins == ("normalize",)
    assert [line for line in claim.text.split("\n") if line.startswith("def")] == [
        "def inner(v):",
        "def normalize(v):",
        "def c(A: Frame, q: Potential[A]):",
    ]
    assert claim.steps[0].term.args[1].value.body.op == "normalize"  # the built-in dempster is unchanged


def test_one_claim_for_each_algebra_and_rule():
    text = "@claim(over=[Mass, Potential], rules=[dempster, remove])\n"
    text += "def c(A: Frame, v: Valuation[A]):\n    assert rule(v, v) == v"
    names = [claim.name for claim in read_claims(text)]
    assert names == ["c[Mass, dempster]", "c[Mass, remove]", "c[Potential, dempster]", "c[Potential, remove]"]


def test_a_file_as_editors_save_it_reads_the_same(tmp_path):
    text = "# Studený\n@claim\ndef c(Θ: Frame, p: Potential[Θ]):\n    assert 0.5 * p == p\n"
    path = tmp_path / "saved.claim"
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").replace("    ", "\t").encode().rstrip())
    assert load_claims(path)[0].steps == read_claims(text)[0].steps


def test_mutated_text_gives_only_clear_errors(shared):
    texts = [claim.text for path in sorted(shared.glob("claims/*.claim")) for claim in load_claims(path)]
    vocabulary = [token for text in texts for token in text.replace("(", "( ").split(" ")] + list("()[],*~\n:=\"'")
    generator, accepted_count = random.Random(1), 0
    for _ in range(2500):
        tokens = generator.choice(texts).replace("(", "( ").split(" ")
        tokens[generator.randrange(len(tokens))] = generator.choice(vocabulary)
        try:
            accepted_count += bool(read_claims(" ".join(tokens)))
        except SeparoidError as error:
            assert error.location.line
    assert 0 < accepted_count < 2500


@pytest.mark.parametrize("exponent", ["max(1, len(A))", "min(len(X) for X in [A, B])", "2 ** len(A)", "1 - len(A)"])
def test_an_exponent_may_be_any_integer(exponent):
    (claim,) = read_claims(f"{CLAIM_HEADER}    assert t ** ({exponent}) >= 0")
    assert claim.steps[0].term.args[1].op == "power"
