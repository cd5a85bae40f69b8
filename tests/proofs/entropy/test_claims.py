"""Claims about entropies through the whole pipeline."""

import csv
import json
import math
from pathlib import Path

import pytest

import exact
import separoid
from benchmarks.bench_entropy import make_random_implication, write_claim, write_frame
from exact import ClaimError, SeparoidError
from exact.claims.reader import load_claims
from proofs.search.entropy import tactics
from separoid.axioms.registry import instantiate_axioms
from separoid.options import CheckOptions
from separoid.pipeline import check_claim
from separoid.records import compute_record_checksum
from separoid.rendering.proof_steps import iter_proof_lines

DIRECTORY = Path(__file__).parent
FILES = ["implications.claim", "inequalities.claim", "spellings.claim", "logarithms.claim"]
CLAIMS = {claim.name: claim for name in FILES for claim in load_claims(DIRECTORY / name)}
OPTIONS = CheckOptions(time=60, workers=1)
TWO_VARIABLES = "X: Variable, Y: Variable, p: Distribution[X | Y]"


def check_assertion(assertion, parameters=TWO_VARIABLES, time=1):
    return separoid.check(f"@claim\ndef c({parameters}):\n    assert {assertion}\n", time=time, workers=1)[0]


@pytest.mark.parametrize("name", CLAIMS)
def test_each_claim_is_decided_and_its_record_verifies(name, tmp_path):
    result = check_claim(CLAIMS[name], OPTIONS)
    expected = "proved" if CLAIMS[name].expect == "holds" else "refuted"
    assert result.verdict == separoid.verify(separoid.save(result, tmp_path)).verdict == expected
    assert not result.proof or all(iter_proof_lines(result.proof))


@pytest.mark.parametrize(
    ("name", "worlds"), [("studeny_e1_without_premise_1", 4), ("composition", 8), ("irreducible_type_8", 16)]
)
def test_the_smallest_counterexample_is_found(name, worlds):
    result = check_claim(CLAIMS[name], OPTIONS)
    assert (result.worlds, result.smallest) == (worlds, True)


def test_small_supports_need_no_proof_search():
    result = check_claim(CLAIMS["irreducible_type_10"], CheckOptions(proof=False, worlds=16, time=5, workers=1))
    assert (result.verdict, result.worlds) == ("refuted", 16)


def test_random_implications_on_five_variables_are_decided():
    verdicts = [separoid.check(make_random_implication(5, seed), workers=1)[0].verdict for seed in range(30)]
    assert set(verdicts) == {"proved", "refuted"}


def test_a_record_with_the_certificate_of_another_claim_is_rejected(tmp_path):
    path = separoid.save(check_claim(CLAIMS["studeny_i1"], OPTIONS), tmp_path)
    record = json.loads(path.read_text())
    record["text"] = record["text"].replace("(p, X, Y, given=Z)", "(p, X, Y, given=Z | U)")
    record["text"] = record["text"].replace("(p, X, Y))", "(p, X, Y, given=Z))")
    path.write_text(json.dumps(record | {"sha256": compute_record_checksum(record)}))
    with pytest.raises(SeparoidError, match="does not prove studeny_i1"):
        separoid.verify(path)


def test_a_printed_proof_names_each_inequality_with_its_multiplier():
    text = "\n".join(iter_proof_lines(check_claim(CLAIMS["studeny_i9"], OPTIONS).proof))
    for reason in ("assumption", "negated assertion", "Shannon's inequality", "Gibbs's inequality"):
        assert any(" × [" in line and line.endswith(f"({reason})") for line in text.splitlines())


def test_the_entropy_of_a_zero_potential_makes_a_claim_partial():
    result = check_assertion("entropy(p, X) <= entropy(p)", "X: Variable, Y: Variable, p: Potential[X | Y]")
    assert (result.verdict, result.defined_result.verdict) == ("partial", "proved")


@pytest.mark.parametrize(
    ("assertion", "reason"),
    [("log2(log2(3)) > 0", "rational arguments only"), ("log2(1 + 1e-3000) > 0 * entropy(p)", "8,192 bits")],
)
def test_an_undecided_sign_gives_unknown_with_the_reason(assertion, reason):
    result = separoid.check(f"@claim\ndef c({TWO_VARIABLES}):\n    assert {assertion}\n", proof=False, workers=1)[0]
    assert result.verdict == "unknown"
    assert reason in result.reason


def test_a_product_of_entropies_is_refuted_exactly():
    assert check_assertion("entropy(p, X) * entropy(p, Y) <= mutual_information(p, X, Y) ** 2").verdict == "refuted"


def test_too_many_variables_are_refused_and_the_search_goes_on():
    total = " + ".join(f"entropy(p, {write_frame(1 << index)})" for index in range(14))
    (true,) = separoid.check(write_claim(14, [], f"entropy(p) <= {total}"), time=1, workers=1)
    assert true.verdict != "proved"
    assert any("14 variables, and its limit is 10" in warning for warning in true.warnings)
    (false,) = separoid.check(write_claim(14, [], f"entropy(p) >= {total}"), time=5, workers=1)
    assert (false.verdict, false.worlds) == ("refuted", 4)


def test_a_misspelled_copy_is_reported():
    text = CLAIMS["dougherty_freiling_zeger_1"].text.replace("s=r:XU", "s=q:XU")
    (result,) = separoid.check(text, time=1, workers=1)
    assert any("s=q:XU names an unknown variable; choose from X, Y, Z, U, r" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("term", "message"),
    [("entropy(m)", "such as pal_entropy"), ("entropy(r)", "is needed"), ("entropy(p, A, A, A)", "join frames with")],
)
def test_an_entropy_of_the_wrong_operands_is_refused(term, message):
    with pytest.raises(ClaimError, match=message):
        check_assertion(f"{term} >= 0", "A: Frame, p: Potential[A], r: Possibility[A], m: Mass[A]")


def test_explain_drops_premises_and_suggests_independences():
    dropped = separoid.explain(CLAIMS["studeny_i4"].text).dropped
    assert [variant.result.verdict for variant in dropped] == ["refuted"] * 4
    repairs = [
        variant.condition for variant in separoid.explain(CLAIMS["data_processing_without_premise"].text).repairs
    ]
    assert "conditionally_independent(p, X, Z, given=Y)" in repairs


def test_reports_typeset_entropies(separoid, tmp_path):
    reports = ["--html", tmp_path / "report.html", "--latex", tmp_path / "report.tex", "--python"]
    arguments = ["--claim", "zhang_yeung_1997", "--claim", "ingleton"]
    completed = separoid("check", DIRECTORY / "inequalities.claim", *arguments, *reports)
    assert "5/2 - 3/2*log2(3) ≈ 0.122556" in completed.stdout
    exec(
        completed.stdout[completed.stdout.index("def test_") : completed.stdout.index('== "fails"') + 10]
        + "\ntest_ingleton_fails()"
    )
    assert "Gibbs" in (tmp_path / "report.html").read_text()
    assert r"I_{p}(Z; U \mid X)" in (tmp_path / "report.tex").read_text().replace("  ", " ")


def test_each_false_cell_of_the_belief_entropies_is_refuted(shared):
    with (shared / "corpus" / "belief_entropies.csv").open() as file:
        rows = {row["measure"].removesuffix("_2018") + "_entropy": row for row in csv.DictReader(file)}
    del rows["harmanec_klir_entropy"], rows["maeda_ichihashi_entropy"]  # they have no closed formula
    claims = [
        claim
        for name in rows
        for claim in instantiate_axioms([name], None, None)
        if rows[name][claim.name.partition("[")[0]] == "false"
    ]
    assert len(claims) == sum(list(row.values()).count("false") for row in rows.values()) == 50
    options = CheckOptions(time=60, proof=False, workers=1)
    assert [claim.name for claim in claims if check_claim(claim, options).verdict != "refuted"] == []


@pytest.mark.parametrize(("text", "verdict"), [("0.918", "reproduced"), ("0.919", "differs")])
def test_a_worked_example_compares_an_entropy_with_a_printed_decimal(text, verdict):
    body = f'p = potential(A, [(A["a"], 1), (A["b"], 2)])\n    assert printed(entropy(p), "{text}")'
    (result,) = separoid.check(f'@example\ndef e(A: Frame["a", "b"]):\n    {body}\n')
    assert result.verdict == verdict
    assert verdict == "reproduced" or "0.918296" in str(result)


@pytest.mark.parametrize(
    "name", [name for name in exact.__all__ if name.endswith("_entropy") and name != "deng_entropy"]
)
def test_additivity_is_proved(name):
    (claim,) = (claim for claim in instantiate_axioms([name], None, None) if claim.name.startswith("additivity"))
    assert check_claim(claim, OPTIONS).verdict == "proved"


def test_a_size_bound_needs_a_certificate_that_the_kernel_accepts(monkeypatch):
    false_claim = CLAIMS["intersection"]
    forgery = {"format": "entropy 1", "proofs": [{"potential": "p", "steps": [["contradiction", []]]}]}
    monkeypatch.setattr(tactics, "find_entropy_certificate", lambda *_, **__: forgery)
    assert not tactics.holds_for_few_variables(false_claim, len(false_claim.frames), math.inf)


@pytest.mark.parametrize("option", ["transport=maximize", "normalize=keep"])
def test_entropy_is_refused_in_an_algebra_with_other_marginals(option):
    text = f"""
def maximize(v, A):
    return potential(A, [(y, max(v[x] for x in elements(y, domain(v)))) for y in A])

def keep(v):
    return v

Custom = algebra(Potential, {option})

@claim(where_defined=True)
def c(X: Variable, Y: Variable, p: Custom[X | Y]):
    assert entropy(p, X) == entropy(normalize(transport(p, X)))
"""
    with pytest.raises(ClaimError, match="the algebra Custom has no entropy"):
        separoid.check(text, time=1, workers=1)
