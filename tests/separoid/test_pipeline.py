import csv
import math
from dataclasses import replace

import pytest

from counterexamples.results import SearchOptions
from counterexamples.search.driver import falsify
from exact.claims.reader import load_claims, read_claims
from exact.claims.reference.instances import Instance
from exact.errors import ClaimError, SeparoidError
from separoid import check, verdicts
from separoid.options import CheckOptions
from separoid.pipeline import check_claim


def check_single_claim(parameters, *lines, options="", **keywords):
    body = "".join(f"    {line}\n" for line in lines)
    (result,) = check(f"@claim({options})\ndef c({parameters}):\n{body}", **{"workers": 1, **keywords})
    return result


@pytest.mark.parametrize("file", ["belief.claim", "frames.claim", "potentials.claim"])
def test_the_reference_claims_get_their_verdicts(shared, file):
    with (shared / "claims" / "expected.csv").open() as rows:
        expected = {row["claim"]: row for row in csv.DictReader(rows) if row["file"] == file}
    claims = load_claims(shared / "claims" / file)
    assert [claim.name for claim in claims] == list(expected)
    for claim in claims:
        verdict, worlds = expected[claim.name]["verdict"], int(expected[claim.name]["worlds"] or 4)
        claim = replace(claim, samples=16) if verdict == "tested" else claim
        result = check_claim(claim, CheckOptions(time=120, worlds=worlds, workers=1))
        if result.verdict == "partial":
            assert result.defined_result is not None
            result = result.defined_result
        stronger = {"tested": ["bounded", "proved"], "bounded": ["proved"]}.get(verdict, [])
        assert result.verdict in [verdict, *stronger], result
        assert result.verdict == "proved" or result.worlds == worlds, result


def test_result_has_no_truth_value():
    with pytest.raises(TypeError, match="verdict"):
        bool(check_single_claim("A: Frame", "assert A <= A"))


def test_expect_option_does_not_change_the_verdict():
    holds, fails = (
        check_single_claim("A: Frame", "assert len(A) < 3", options=f"expect={expectation!r}")
        for expectation in ("holds", "fails")
    )
    assert (holds.verdict, holds.witness) == (fails.verdict, fails.witness) == ("refuted", {"A": [[0], [1], [2]]})
    assert (holds.as_expected, fails.as_expected) == (False, True)


def test_bounded_needs_three_worlds_and_two_values_of_each_variable():
    def get_verdict(parameters, worlds):
        return check_single_claim(parameters, "assert X | Y == Y | X", worlds=worlds, proof=False).verdict

    assert [get_verdict("X: Frame, Y: Frame", worlds) for worlds in (2, 3)] == ["tested", "bounded"]
    assert [get_verdict("X: Variable, Y: Variable", worlds) for worlds in (3, 4)] == ["tested", "bounded"]


def test_a_true_conclusion_under_impossible_assumptions_is_not_proved():
    result = check_single_claim("A: Frame", "assume(A <= bottom and A != bottom)", "assert A <= A", worlds=4)
    assert (result.verdict, result.as_expected) == ("vacuous", False)


def test_a_proof_finds_an_instance_beyond_one_world():
    result = check_single_claim(
        "A: Frame, B: Frame", "assume(independent(A, B) and len(A) == 3)", "assert independent(B, A)"
    )
    assert result.verdict == "proved"
    assert result.proof.parts[0].instance.world_count == 3


def test_irrational_counterexample_gives_unknown():
    result = check_single_claim("t: Weight", "assert t * t != 1/2", options="worlds=1")
    assert result.verdict == "unknown"
    assert "irrational" in result.reason


def test_undefined_instances_are_counted_and_a_one_sided_one_is_shown():
    result = check_single_claim(
        "A: Frame, p: Potential[A]", "assert total(normalize(p)) == 1", options="where_defined=True", worlds=3
    )
    assert result.holds and result.undefined and "where defined" in result.summary
    assert result.to_json()["one_sided"] == {"A": [[0]], "p": [[[0], "0"]]}


@pytest.mark.parametrize("kind", ["Mass", "Distribution", "Possibility"])
def test_a_proof_still_reports_total_conflict(kind):
    parameters = f"A: Frame, v: {kind}[A], w: {kind}[A]"
    result = check_single_claim(parameters, "assert domain(dempster(v, w)) == A", options="where_defined=True")
    assert (result.verdict, result.where_defined) == ("proved", True)
    assert result.undefined > 0


def test_frame_mismatch_error_shows_the_instance():
    with pytest.raises(ClaimError, match=r"(?s)<text>:3:12: in c, p\[S\].*S = \{"):
        check_single_claim("A: Frame, S: Subset[A], p: Potential[A]", "assert p[S] >= 0")


@pytest.mark.parametrize(
    ("lines", "warned"),
    [
        (["assume(A <= B and p == r)", "assert r == p"], True),
        (["s = p * r", "assume(all(s[x] > 0 for x in A))", "assert all((r * p)[y] > 0 for y in A)"], True),
        (["assume(A <= B)", "assert B >= A"], True),
        (["assume(A <= B)", "assert B <= A"], False),
        (["assume(all(x <= y for x in A for y in B))", "assert all(y <= x for x in A for y in B)"], False),
    ],
)
def test_a_conclusion_that_is_assumed_gets_a_warning(lines, warned):
    result = check_single_claim("A: Frame, B: Frame, p: Potential[A], r: Potential[A]", *lines, worlds=2)
    assert any("one of the assumptions" in warning for warning in result.warnings) == warned


def test_a_false_counterexample_from_the_search_is_never_reported():
    (claim,) = read_claims("@claim\ndef c(A: Frame):\n    assert A <= A")
    search_result = replace(falsify(claim, SearchOptions(max_worlds=1)), counterexample=Instance(1, {"A": (1,)}))
    with pytest.raises(RuntimeError, match="does not replay"):
        verdicts.derive_verdict(claim, search_result)


FAMILY = "I: Indices, A: {i: Frame for i in I}"


def test_a_false_schema_is_refuted_in_its_first_false_case():
    pairwise = "assume(all(independent(A[i], A[j]) for i in I for j in I if i != j))"
    result = check_single_claim(FAMILY, pairwise, "assert independent(A)", worlds=4)
    assert (result.verdict, result.worlds, result.counterexample.case.size) == ("refuted", 4, 3)


def test_a_schema_that_fails_only_for_many_frames_is_refuted():
    result = check_single_claim(FAMILY, "assert len(I) < 6 or join(A) <= bottom", worlds=2)
    assert (result.verdict, result.counterexample.case.size) == ("refuted", 6)


def test_a_schema_that_first_fails_past_the_searched_cases_is_refuted():
    result = check_single_claim("I: Indices, t: {i: Weight for i in I}", "assert sum(t) <= 5", proof=False, time=60)
    assert (result.verdict, result.counterexample.case.size) == ("refuted", 6)


def test_schema_checked_by_cases_reports_its_scope():
    assert check_single_claim(FAMILY, "assert len(I) < 7 or join(A) <= bottom").scope == "each n up to 6"
    searched = check_single_claim(FAMILY, "assert len(join(A)) <= prod(len(F) for F in A)", worlds=3, proof=False)
    assert (searched.verdict, searched.scope) == ("bounded", "each n up to 4")


@pytest.mark.parametrize("options", [{"time": 0}, {"time": math.nan}, {"worlds": 0}, {"claim": "d"}])
def test_invalid_options_are_rejected(options):
    with pytest.raises(SeparoidError):
        check_single_claim("A: Frame", "assert A <= A", **options)
