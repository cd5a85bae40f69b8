"""Claims about every semiring and about declared semirings, from the text to the verdict and its records."""

import json
import math
from fractions import Fraction
from random import Random

import pytest
from typer.testing import CliRunner

import exact
import separoid
from counterexamples.semirings.enumeration import list_semirings
from exact.claims.reader import read_claims
from exact.claims.schemas import find_case
from exact.errors import ClaimError, SeparoidError
from proofs.methods.index_partitions import MethodNotApplicableError
from proofs.methods.proof import derive_obligations, list_methods
from separoid.cli.app import app
from separoid.options import CheckOptions
from separoid.pipeline import check_claim
from separoid.records import compute_record_checksum
from separoid.rendering.python_test import render_python_test

NULL_MARGINAL = """
@claim(over=[Semiring])
def c(A: Frame, v: Valuation[A]):
    assume(total(v) == 0)
    assert v == null(v)
"""
ZERO_DIVISORS = """
@claim(over=[IdempotentSemiring])
def c(v: Valuation[bottom]):
    assume(v * v == 0)
    assert v == 0
"""
DECLARATIONS = """
def multiply(a, b):
    return a * b

def truncate(a, b):
    return max(0, a + b - 1)

def at_most_one(a):
    return a <= 1

def greatest(values):
    return max(values)

def is_bit(a):
    return a == 0 or a == 1

def capped_sum(values):
    return min(1, sum(values))

def sum_of_few(values):
    return sum(values) if len(values) < 4 else 0

Reals = semiring(plus=sum, times=multiply, zero=0, one=1)
MaxProduct = semiring(plus=greatest, times=multiply, zero=0, one=1)
Lukasiewicz = semiring(plus=max, times=truncate, zero=0, one=1, valid=at_most_one)
Fuzzy = semiring(plus=max, times=min, zero=0, one=1, valid=at_most_one)
Bits = semiring(plus=capped_sum, times=multiply, zero=0, one=1, valid=is_bit)
Unbounded = semiring(plus=max, times=truncate, zero=0, one=1)
CappedSum = semiring(plus=capped_sum, times=multiply, zero=0, one=1, valid=at_most_one)
FewTerms = semiring(plus=sum_of_few, times=multiply, zero=0, one=1)
"""
COMBINATION = """
@claim(over=[{}])
def c(A: Frame, B: Frame, L: Frame, v: Valuation[A], w: Valuation[B]):
    assume(independent(A, B, given=L))
    assert transport(v * w, L) == transport(v, L) * transport(w, L)
"""
COLLECT = """
@claim(over=[{}])
def c(T: Tree, A: {{v: Frame for v in T}}, p: {{v: Valuation[A[v]] for v in T}}, root: Member[T]):
    {}
    assert collect(p, root) == transport(prod(p), A[root])
"""


def check(text, **options):
    (result,) = separoid.check(text, **{"time": math.inf, "worlds": 3, "workers": 1, **options})
    return result


def write_claim(body, algebra="Semiring", parameters="A: Frame, v: Valuation[A], w: Valuation[A]"):
    return f"@claim(over=[{algebra}])\ndef c({parameters}):\n    {body}\n"


def test_counterexample_names_its_semiring():
    result = check(NULL_MARGINAL)
    assert (result.verdict, result.worlds, result.smallest) == ("refuted", 2, True)
    assert result.to_json()["witness"]["semiring"] == {
        "name": "the integers modulo 2",
        "plus": [[0, 1], [1, 0]],
        "times": [[0, 0], [0, 1]],
    }
    assert "semiring = the integers modulo 2" in str(result)


def test_counterexample_in_an_unnamed_semiring_shows_its_tables():
    result = check(ZERO_DIVISORS)
    assert result.witness["semiring"]["name"] is None
    assert "+ [0 1 2 / 1 1 1 / 2 1 2] and · [0 0 0 / 0 1 2 / 0 2 0]" in str(result)


@pytest.mark.parametrize("text", [NULL_MARGINAL, ZERO_DIVISORS, COLLECT.format("Semiring", "")])
def test_counterexample_survives_a_record_and_a_python_test(text, tmp_path):
    result = check(text, time=10, worlds=None)
    assert separoid.verify(separoid.save(result, tmp_path)).witness == result.witness
    namespace = {}
    exec(render_python_test(result), namespace)
    next(value for name, value in namespace.items() if name.startswith("test_"))()


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"semiring": {"plus": [[0, 1], [1, 0]], "times": [[0, 1], [1, 1]]}}, "a · one = a fails for a = 0"),
        ({"semiring": {"plus": [[0, 1], [1, 0]], "times": [[0, 0], [0, 1]]}}, "no idempotent semiring"),
        ({"semiring": {"plus": [[0, 1], [1, 1]], "times": [[0, 0], [0, 1]]}}, "not among the elements 0 to 1"),
        ({"semiring": {"plus": [[0, 1], [1, True]], "times": [[0, 0], [0, 1]]}}, "does not encode"),
        ({"semiring": "the Boolean semiring"}, "does not encode"),
        ({"v": [[[0], "1/2"]]}, "not among the elements"),
        ({"v": [[[0], "1"]]}, "an assumption fails"),
    ],
)
def test_record_with_a_wrong_semiring_or_value_is_rejected(changes, expected_message, tmp_path):
    path = separoid.save(check(ZERO_DIVISORS), tmp_path)
    record = json.loads(path.read_text())
    record["witness"] |= changes
    path.write_text(json.dumps(record | {"sha256": compute_record_checksum(record)}))
    with pytest.raises(SeparoidError, match=expected_message):
        separoid.verify(path)


@pytest.mark.parametrize("command_options", [("--html", "report.html"), ("--latex", "report.tex")])
def test_reports_show_the_semiring(command_options, tmp_path):
    path, (option, name) = tmp_path / "c.claim", command_options
    path.write_text(NULL_MARGINAL + COLLECT.format("MinPossibility", "assume(markov(A))").replace("def c", "def d"))
    CliRunner().invoke(
        app, ["check", str(path), "--workers", "1", option, str(tmp_path / name)], catch_exceptions=False
    )
    assert "the integers modulo 2" in (tmp_path / name).read_text()


def test_verdict_without_a_proof_says_which_semirings_were_tried():
    result = check(write_claim("assert v * w == w * v"), proof=False, worlds=1)
    assert (result.verdict, result.decided) == ("tested", 0)
    assert [
        (each["order"], each["semiring_count"], each["worlds"]) for each in result.to_json()["semirings_tried"]
    ] == [
        (2, 2, 1),
        (3, 6, 1),
        (4, 36, 1),
        (5, 228, 1),
    ]
    assert "in every commutative semiring with 2 elements up to 1 world, with 3 up to 1" in result.summary


def test_claim_that_fails_only_in_larger_semirings_is_only_tested():
    """The exponents agree modulo each period up to 5, but not in the integers modulo 23."""
    assert check(write_claim("assert v ** 5 == v ** 65"), worlds=1).verdict == "tested"


@pytest.mark.parametrize(
    ("body", "expected_text"),
    [
        ("assert v / w == v", "v / w"),
        ("assert v - w == v", "v - w"),
        ("assert v * 0.5 == w", "v * 0.5"),
        ("assert total(v) == 1 / 2", "1 / 2"),
        ("assert normalize(v) == v", "normalize(v)"),
        ("assert dempster(v, w) == dempster(w, v)", "dempster(v, w)"),
        ("assume(positive(v))\n    assert v == w", "positive(v)"),
        ("assert total(v) <= total(w)", "<="),
    ],
)
def test_operation_outside_the_signature_is_refused_at_its_line(body, expected_text):
    with pytest.raises(ClaimError, match="is not defined in every semiring") as error:
        read_claims(write_claim(body))
    assert error.value.cause.startswith(expected_text)
    assert error.value.location.line == 3


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (write_claim("assert support(v) == v"), "a valuation of Semiring, where a Potential"),
        (write_claim("assert max(v[x] for x in A) == 1"), "a valuation of Semiring"),
        (write_claim("assert v == v", parameters="A: Frame, v: Valuation[A], t: Weight"), "t has real values"),
        (write_claim("assert v == v", parameters="semiring: Frame, v: Valuation[semiring]"), "rename it"),
        (write_claim("assert v == v and unit(IdempotentSemiring[A]) != 0"), "not both"),
        ("Other = algebra(Semiring)\n" + write_claim("assert v == v"), "stands for many algebras"),
    ],
)
def test_other_misuse_is_refused(text, expected_message):
    with pytest.raises(ClaimError, match=expected_message):
        read_claims(text)


def test_file_may_define_its_own_semiring_type():
    text = DECLARATIONS.replace("Reals", "Semiring") + write_claim("assert v - w + w == v")
    assert read_claims(text)[0].semiring_type is None


def test_reference_evaluator_agrees_with_sums_over_worlds():
    text = write_claim(
        "assert transport(u * v, L) == w",
        parameters="A: Frame, B: Frame, L: Frame, u: Valuation[A], v: Valuation[B], w: Valuation[L]",
    )
    random, worlds = Random(0), exact.Frame(range(4))
    frames = {
        "A": worlds.coarsen([[0, 1], [2, 3]]),
        "B": worlds.coarsen([[0, 2], [1], [3]]),
        "L": worlds.coarsen([[0, 1, 2], [3]]),
    }
    for plus, times in random.sample(list_semirings(4), 12):
        ring = exact.finite_semiring(plus=plus, times=times)
        u, v = random.choices(range(4), k=2), random.choices(range(4), k=3)
        a, b, c, d = times[u[0]][v[0]], times[u[0]][v[1]], times[u[1]][v[0]], times[u[1]][v[2]]
        expected = [plus[plus[a][b]][c], d]
        values = {"semiring": ring, **frames, "u": ring(frames["A"], u), "v": ring(frames["B"], v)}
        assert (values["u"] * values["v"]).transport(frames["L"]).values() == expected
        assert separoid.evaluate(text, values | {"w": ring(frames["L"], expected)}) == "holds"
        assert separoid.evaluate(text, values | {"w": ring(frames["L"], [expected[0] ^ 1, d])}) == "fails"


@pytest.mark.parametrize("algebra", ["MinPossibility", "Reals", "MaxProduct", "Lukasiewicz", "Fuzzy", "Bits"])
def test_declared_semiring_inherits_a_proof(algebra, tmp_path):
    result = check(DECLARATIONS + COLLECT.format(algebra, "assume(markov(A))"), time=30, worlds=1)
    assert (result.verdict, result.proof.method, result.warnings) == ("proved", "semiring:splitting", ())
    assert separoid.verify(separoid.save(result, tmp_path)).verdict == "proved"


def test_only_an_idempotent_semiring_inherits_a_proof_that_needs_idempotence():
    parameters = "A: Frame, B: Frame, v: Valuation[A]"
    body = "assert transport(transport(v, A | B), A) == v"
    assert check(DECLARATIONS + write_claim(body, "Fuzzy", parameters)).proof.method == "idempotent:direct"
    assert check(DECLARATIONS + write_claim(body, "Reals", parameters)).verdict == "refuted"


@pytest.mark.parametrize(
    ("algebra", "expected_violation"),
    [
        ("Unbounded", "is false for a = "),
        ("CappedSum", "times(a, plus([b, c])) == plus([times(a, b), times(a, c)]) is"),
    ],
)
def test_broken_law_is_reported_with_its_values_and_nothing_is_inherited(algebra, expected_violation):
    result = check(DECLARATIONS + write_claim("assert v * w == w * v", algebra))
    assert (result.verdict, result.proof.method) == ("proved", "direct")
    assert result.warnings[0].startswith(f"{algebra} is not a commutative semiring")
    assert expected_violation in result.warnings[0]


def test_plus_that_is_lawful_only_on_short_lists_inherits_nothing():
    result = check(DECLARATIONS + COMBINATION.format("FewTerms"), worlds=4, time=60)
    assert (result.verdict, result.worlds, result.warnings) == ("refuted", 4, ())


@pytest.mark.parametrize(
    "body",
    [
        "assert (v + w) * v == v * v + w * v",
        "assert all((v * w)[x] == v[x] * w[x] for x in A)",
        "assert 2 * v * w == v * w + v * w",
    ],
)
def test_arithmetic_on_the_numbers_of_a_declared_semiring_has_no_general_form(body):
    (claim,) = read_claims(DECLARATIONS + write_claim(body, "Lukasiewicz"))
    for method in [method for method in list_methods(claim) if ":" in method]:
        with pytest.raises(MethodNotApplicableError):
            list(derive_obligations(claim, method))
    assert check(claim.text).verdict == "refuted"


def test_inherited_proof_needs_an_instance_in_the_particular_semiring():
    body = "assume(transport(v, bottom) == null(Valuation[bottom]))\n    assert v == null(v)"
    assert check(write_claim(body, "IdempotentSemiring")).verdict == "proved"
    assert check(write_claim(body, "MinPossibility")).verdict == "vacuous"


def test_collect_in_a_declared_semiring_is_refuted_off_markov_trees():
    (schema,) = read_claims(DECLARATIONS + COLLECT.format("Lukasiewicz", ""))
    _, claim = find_case(schema, "the tree 1-2, 2-3, root = 1")
    assert check_claim(claim, CheckOptions(time=math.inf, worlds=2, workers=1, proof=False)).verdict == "refuted"


def test_library_reports_a_broken_law_with_its_values():
    with pytest.raises(SeparoidError, match=r"a · \(b \+ c\) = a · b \+ a · c fails for a = 1/3, b = 1, c = 1"):
        exact.semiring(
            plus=lambda xs: min(Fraction(1), sum(xs)), times=lambda a, b: a * b, zero=0, one=1, valid=lambda a: a <= 1
        )
    with pytest.raises(SeparoidError, match="a · one = a fails for a = 1"):
        exact.finite_semiring(plus=[[0, 1], [1, 1]], times=[[0, 0], [0, 0]])
