"""Verdicts that could mislead: undefined terms, schemas up to some n, sizes without instances, and trivial frames."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

import separoid
from counterexamples.portfolio import ValueSearch
from counterexamples.results import SearchOptions
from counterexamples.search.driver import falsify
from counterexamples.symbolic.model_finder import ModelFinder
from exact.budget import DeadlineExceeded, WorkLimitExceeded
from exact.claims.reader import load_claims
from exact.errors import ClaimError
from separoid.cli.app import app
from separoid.options import CheckOptions
from separoid.pipeline import check_claim
from separoid.rendering.html_report import render_results_html
from separoid.rendering.latex_report import render_results_latex
from separoid.rendering.python_test import render_python_test
from tests.counterexamples.support import build_product_configuration, parse_claim
from tests.separoid.test_pipeline import FAMILY, check_single_claim

MISLEADING = Path(__file__).parents[1] / "cases" / "verdicts" / "misleading.claim"
TWO_MASSES = "A: Frame, m1: Mass[A], m2: Mass[A]"
with_and_without_proof = pytest.mark.parametrize("proof", [True, False])


def check_case(name, *, proof=True, worlds=4, samples=8):
    (claim,) = (claim for claim in load_claims(MISLEADING) if claim.name == name)
    return check_claim(replace(claim, worlds=worlds, samples=samples), CheckOptions(time=120, proof=proof, workers=1))


@with_and_without_proof
@pytest.mark.parametrize("name", ["earlier_assertion", "unused_assignment"])
def test_an_undefined_term_hides_no_counterexample(name, proof):
    result = check_case(name, proof=proof)
    assert (result.verdict, result.worlds, result.smallest) == ("refuted", 2, True)
    assert {str(result.witness[name]) for name in ("m1", "m2")} == {"[[[0], '1']]", "[[[1], '1']]"}


@with_and_without_proof
def test_one_side_undefined_is_partial(proof):
    result = check_case("one_side_undefined", proof=proof)
    assert (result.verdict, result.holds, result.as_expected, result.worlds) == ("partial", False, False, 4)
    assert result.defined_result.verdict in (["proved"] if proof else ["bounded", "tested"])
    assert "dempster(m1, m2) = undefined" in str(result)


@with_and_without_proof
def test_undefined_at_one_value_is_partial(proof):
    result = check_case("undefined_at_one_value", proof=proof, samples=None)
    assert result.verdict == "partial"
    assert "37/101" in [value for _, value in result.witness["m"]]


@pytest.mark.parametrize(("proof", "verdict"), [(True, "proved"), (False, "bounded")])
@pytest.mark.parametrize("name", ["always_defined", "both_sides_undefined"])
def test_a_claim_that_is_always_defined_has_no_qualifier(name, proof, verdict):
    result = check_case(name, proof=proof, worlds=3, samples=None)
    assert (result.verdict, result.where_defined) == (verdict, False)
    assert "defined" not in str(result).replace(name, "")


def test_a_schema_that_is_proved_up_to_some_n_is_bounded():
    result = check_case("at_most_six_indices")
    assert (result.verdict, result.scope, result.worlds) == ("bounded", "each n up to 6", None)


def test_no_size_is_named_at_which_no_instance_met_the_assumptions():
    result = check_case("size_without_instances", worlds=7, proof=False)
    assert result.verdict == "tested"
    (claim,) = (claim for claim in load_claims(MISLEADING) if claim.name == result.name)
    met_counts = [
        falsify(replace(claim, worlds=n, samples=8), SearchOptions(timeout=120, worker_count=1)).met_count
        for n in range(1, 8)
    ]
    assert result.worlds == result.tried == 1 + met_counts.index(met_counts[-1]) < 7


def test_tested_and_tried_end_at_the_last_size_with_an_instance():
    lines = "assume(len(A) <= 2)", "assert total(p) >= 0"
    assert check_single_claim("A: Frame, p: Potential[A]", *lines, proof=False, worlds=6).to_json()["tried"] == 2


@with_and_without_proof
def test_an_irrational_counterexample_does_not_count_as_holding(proof):
    result = check_case("irrational_counterexample", proof=proof, worlds=2, samples=None)
    assert (result.verdict, result.holds) == ("unknown", False)
    assert "irrational, with 2 worlds" in result.reason


@pytest.mark.parametrize(("proof", "verdict"), [(True, "proved"), (False, "bounded")])
def test_a_degenerate_assumption_gets_a_warning(proof, verdict):
    result = check_case("degenerate_assumption", proof=proof)
    assert result.verdict == verdict
    assert [warning.partition(",")[0] for warning in result.warnings] == ["the assumptions force A to be the bottom"]


@pytest.mark.parametrize(
    ("assumption", "forced"),
    [
        ("len(B) <= 1", ["B"]),
        ("A <= B and independent(A, B)", ["A"]),
        ("independent(A | B, A | B)", ["A", "B"]),
        ("independent(A, B)", []),
        ("len(A) == 1 or len(A) >= 40", []),
        ("A == bottom or B == bottom", []),
    ],
)
def test_only_a_frame_that_must_be_trivial_gets_a_warning(assumption, forced):
    result = check_single_claim("A: Frame, B: Frame", f"assume({assumption})", "assert A <= A | B")
    assert [warning.split()[3] for warning in result.warnings] == forced


def test_a_frame_that_is_asserted_to_be_trivial_gets_no_warning():
    assert check_single_claim("A: Frame", "assume(independent(A, A))", "assert A == bottom").warnings == ()


@pytest.mark.parametrize(
    ("assumption", "worlds", "verdict"),
    [
        ("independent(A, B)", 3, "tested"),
        ("independent(A, B)", 4, "bounded"),
        ("len(A) == 1 or len(A) >= 5", 4, "tested"),
        ("len(A) == 1 or len(A) >= 5", 5, "bounded"),
        ("len(A) == 1", 3, "bounded"),
        ("A == bottom or B == bottom", 3, "bounded"),
    ],
)
@pytest.mark.parametrize("assertion", ["A <= A | B", "total(p) >= 0"])
def test_bounded_needs_an_instance_on_frames_that_are_not_trivial(assumption, worlds, verdict, assertion):
    parameters = "A: Frame, B: Frame" + ", p: Potential[A]" * ("p" in assertion)
    result = check_single_claim(
        parameters, f"assume({assumption})", f"assert {assertion}", proof=False, worlds=worlds, time=120
    )
    assert (result.verdict, result.decided) == (verdict, worlds)


@with_and_without_proof
def test_a_counterexample_takes_precedence_over_an_undefined_assertion(proof):
    result = check_single_claim(
        "A: Frame, p: Potential[A]", "assert 1 / total(p) > 0", "assert len(A) < 3", proof=proof, time=120
    )
    assert (result.verdict, result.worlds, result.smallest) == ("refuted", 3, True)


def test_an_irrational_counterexample_takes_precedence_too():
    result = check_single_claim("t: Weight", "assert 1 / t > 0", "assert 2 * t * t != 1", options="worlds=1", time=120)
    assert result.verdict == "unknown" and "counterexample" in result.reason


def test_an_assertion_that_is_undefined_only_at_an_irrational_value_does_not_hold():
    lines = ["assert (2 * t * t - 1) / (2 * t * t - 1) == 1"]
    result = check_single_claim("t: Weight", *lines, options="worlds=1", time=120)
    assert result.verdict == "unknown" and "undefined" in result.reason and "irrational" in result.reason
    assert check_single_claim("t: Weight", *lines, options="worlds=1, where_defined=True", time=120).holds


def test_an_irrational_counterexample_in_a_large_case_of_a_schema_is_kept():
    result = check_single_claim(
        "I: Indices, t: Weight", "assert len(I) != 3 or 2 * t * t != 1", options="worlds=1", time=120
    )
    assert result.verdict == "unknown" and result.reason.endswith("for n = 3")


@pytest.mark.parametrize("error", [WorkLimitExceeded, DeadlineExceeded])
@pytest.mark.parametrize("method", ["find_counterexample", "decide_all_values"])
def test_a_sat_answer_is_kept_if_the_budget_ends_before_a_rational_point_is_found(monkeypatch, method, error):
    def exhaust_budget(*_):
        raise error

    monkeypatch.setattr(ModelFinder, "_find_rational_point", exhaust_budget)
    value_search = ValueSearch(
        parse_claim("A: Frame, m: Mass[A]", "assert all(2 * m[S] * m[S] != 1 for S in focal(m))")
    )
    assert getattr(value_search, method)(build_product_configuration(A=2), effort=3).is_irrational


def test_a_division_over_focal_sets_is_decided_to_be_defined():
    result = check_single_claim(
        TWO_MASSES, "assert total(pcr5(m1, m2)) == 1", options="worlds=3", proof=False, time=120
    )
    assert (result.verdict, result.worlds) == ("bounded", 3)
    signed = TWO_MASSES.replace("Mass", "SignedMass")
    assert (
        check_single_claim(signed, "assert total(pcr5(m1, m2)) == 1", options="worlds=2", proof=False).verdict
        == "partial"
    )


@with_and_without_proof
def test_a_partial_schema_names_its_case(proof):
    parameters = FAMILY + ", m: {i: Mass[A[i]] for i in I}"
    result = check_single_claim(
        parameters, "assert domain(normalize(prod(m))) == join(A)", options="worlds=2", proof=proof, time=120
    )
    assert (result.verdict, result.undefined_example.case.size) == ("partial", 2)
    assert result.to_json()["case"]["size"] == 2


@pytest.mark.parametrize("assertion", ["any(1 / t == 2 / t for i in I)", "is_anything(u, I)"])
def test_a_case_of_a_schema_is_undefined_where_the_schema_is(assertion):
    definition = "def is_anything(a, indices):\n    return len(indices) > 0\n"
    claim = parse_claim(
        "I: Indices, t: Weight", "u = 0 / t", "assume(t == 0)", f"assert {assertion}", definitions=definition
    )
    result = check_claim(replace(claim, worlds=1), CheckOptions(proof=False, workers=1))
    assert (result.verdict, result.undefined_example.case.size) == ("partial", 1)


@pytest.fixture(scope="module")
def partial_result():
    return check_single_claim(TWO_MASSES, "assert total(dempster(m1, m2)) == 1", options="worlds=3")


def test_each_remedy_makes_the_claim_hold(partial_result):
    assumption, option = (
        remedy.split(" above")[0].split(", to")[0].split(" ", 1)[1] for remedy in partial_result.remedies
    )
    assert assumption == "assume(defined(dempster(m1, m2)))"
    assumed = check_single_claim(TWO_MASSES, assumption, "assert total(dempster(m1, m2)) == 1", worlds=3)
    (declared,) = separoid.check(partial_result.claim.text.replace("@claim(worlds=3)", option), worlds=3)
    assert assumed.holds and "where defined" not in assumed.summary
    assert declared.holds and declared.summary.endswith("where defined")


def test_partial_verdict_is_serialized_to_json(partial_result):
    document = json.loads(json.dumps(partial_result.to_json()))
    assert (document["verdict"], document["worlds"], document["as_expected"]) == ("partial", 2, False)
    assert document["defined_result"] == {"verdict": "proved", "worlds": None}
    assert set(document["witness"]) == {"A", "m1", "m2"} and len(document["remedies"]) == 2


def test_partial_verdict_is_rendered_as_python_test(partial_result):
    exec(render_python_test(partial_result), names := {})
    assert '== "undefined"' in render_python_test(partial_result)
    names["test_c_is_undefined"]()


@pytest.mark.parametrize("render", [render_results_html, render_results_latex])
def test_partial_verdict_is_rendered_in_reports(partial_result, render):
    text = render([partial_result]).replace("\\_", "_")
    assert "partial" in text and "undefined" in text and "assume(defined(" in text and "where_defined=True" in text


def test_commands_print_partial_verdict(partial_result, tmp_path):
    (path := tmp_path / "partial_result.claim").write_text(partial_result.claim.text)
    checked = CliRunner().invoke(app, ["check", str(path)])
    assert checked.exit_code == 1 and checked.stdout.startswith("partial c: ")
    explained = CliRunner().invoke(app, ["explain", str(path), "--worlds", "3"])
    assert "assume(conflict_free(m1, m2))" in explained.stdout


def test_explain_reports_assumption_needed_for_definedness():
    text = "@claim\ndef c(t: Weight):\n    assume(t > 0)\n    assert t / t == 1\n"
    assert [trial.result.verdict for trial in separoid.explain(text).dropped] == ["partial"]


def test_axioms_table_shows_partial_verdict():
    table = CliRunner().invoke(app, ["axioms", "dempster", "--worlds", "2"]).stdout
    assert re.search(r"^gives_a_mass +partial at 2, \w+.*\* +The result", table, re.MULTILINE)


@pytest.mark.parametrize("value", ["1", '"yes"', "None"])
def test_where_defined_is_a_boolean(value):
    with pytest.raises(ClaimError, match="where_defined is True or False"):
        check_single_claim("A: Frame", "assert A <= A", options=f"where_defined={value}")
