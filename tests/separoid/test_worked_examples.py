"""`@example` and `expect`: verdicts, listed values, records, reports, directories and pytest."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from exact import ClaimError, LimitError, SeparoidError
from separoid import check, explain, save, verify
from separoid.records import compute_record_checksum

PAPER_DIRECTORY = Path(__file__).parents[2] / "examples" / "paper"
MASSES = """
    m = set_potential(A, [(A["a"], 0.5), (everything, 0.5)])
    n = set_potential(A, [(A["b"], 0.5), (everything, 0.5)])
"""


def check_example(*lines, parameters='A: Frame["a", "b"]', options="", head=MASSES):
    body = "".join(f"    {line}\n" for line in lines)
    (result,) = check(f"@example({options})\ndef e({parameters}):{head}{body}")
    return result


def list_mismatches(result):
    return [(value.line, value.label, value.computed, value.stated) for value in result.values if not value.agrees]


def test_a_correct_example_is_reproduced():
    result = check_example('assert printed(pl(dempster(m, n), A["a"]), "0.667")', "assert conflict(m, n) == 1 / 4")
    assert (result.verdict, result.holds, result.as_expected) == ("reproduced", True, True)
    assert str(result) == "reproduced e: 2 of 2 values as stated"
    assert [value["computed"] for value in result.to_json()["values"]] == ["2/3", "1/4"]


def test_every_mismatch_is_listed_with_its_exact_value():
    result = check_example(
        'assert 0.333 == dempster(m, n)[A["a"]] and m[everything] == 0.5 and n[everything] == 0.25',
        'assert all(printed(bel(m, S), text) for S, text in [(A["a"], "0.51"), (A["b"], "0.0"), (everything, "9%")])',
        "assert discount(m, 1) == m",
        "assert m[everything] / 0 == 1",
        "assert m[everything] < n[everything]",
        "assert transport(m, bottom) == m",
    )
    assert (result.verdict, result.holds, result.as_expected) == ("differs", False, False)
    assert list_mismatches(result) == [
        (5, 'dempster(m, n)[A["a"]]', "1/3", "0.333"),
        (5, "n[everything]", "1/2", "0.25"),
        (6, "bel(m, S) for S = {a}", "1/2", "0.51"),
        (6, "bel(m, S) for S = {a, b}", "1", "9%"),
        (7, "discount(m, 1) at {a}", "0", "1/2"),
        (7, "discount(m, 1) at {a, b}", "1", "1/2"),
        (8, "m[everything] / 0", "undefined", "1"),
        (9, "m[everything] < n[everything]", "false", "true"),
        (10, "the domain of transport(m, bottom)", "bottom", "A"),
    ]
    assert 'write printed(dempster(m, n)[A["a"]], "0.333")' in str(result)
    assert "line 9: m[everything] = 1/2; n[everything] = 1/2" in str(result)


@pytest.mark.parametrize(
    ("assertion", "verdict"),
    [
        ("all(x == 1 for x in [1 / 0])", "differs"),
        ("all(x == 1 for x in [1] if False)", "reproduced"),
        ("all([1 == 1] + [x == 1 for x in [1 / 0]])", "differs"),
        ("null(m) == 0 * m", "reproduced"),
        ("1 == 2 or m == m", "reproduced"),
        ("not m == m", "differs"),
        ('A["a"] & A["b"]', "differs"),
        ("1 / 0 == 2 / 0", "reproduced"),
        ('printed(1 / 0, "0.5")', "differs"),
    ],
)
def test_the_rows_agree_with_the_truth_of_the_assertion(assertion, verdict):
    assert check_example(f"assert {assertion}").verdict == verdict


def test_frames_are_independent_unless_assumptions_relate_their_elements():
    frames = 'A: Frame["a", "b", "c"], B: Frame["ab", "c"]'
    assert check_example("assert independent(A, B) and len(A | B) == 6", parameters=frames).holds
    for assumption in ('B["ab"] == A["a", "b"]', 'A["c"] <= B["c"] and not A["a", "b"] & B["c"]'):
        assert check_example(f"assume({assumption})", "assert B <= A and len(A | B) == 3", parameters=frames).holds


@pytest.mark.parametrize(
    ("frames", "assumption", "cause"),
    [
        ('A: Frame["a", "b"], B: Frame["c", "d"]', "A <= B", "does not hold"),
        ('A: Frame["a", "b"]', 'A["a"] == empty', "rules out a named element"),
        ('A: Variable["a", "b"], B: Variable["c", "d"]', 'A["a"] == B["c"]', "makes Variables dependent"),
    ],
)
def test_an_assumption_that_cannot_hold_is_an_error(frames, assumption, cause):
    with pytest.raises(ClaimError, match=f":5:12: .*{cause}"):
        check_example(f"assume({assumption})", "assert 1 == 1", parameters=frames)


@pytest.mark.parametrize("parameter", ["v: Mass[A]", "v: Frame", "v: Frame[2]", "v: Element[A]", "v: Real", "v: Tree"])
def test_a_free_parameter_is_named(parameter):
    with pytest.raises(ClaimError, match="the example e leaves v free"):
        check_example("assert 1 == 1", parameters=f'A: Frame["a", "b"], {parameter}')


def test_other_errors_in_an_example():
    with pytest.raises(ClaimError, match="not a subset of the frame"):
        check_example('assert transport(m, bottom)[A["a"]] == 0')
    with pytest.raises(LimitError, match="combinations"):
        check_example("assert 1 == 1", parameters=", ".join(f'{name}: Variable["a", "b"]' for name in "ABCDEFGHIJKLM"))
    with pytest.raises(ClaimError, match='"reproduced", "differs"'):
        check_example("assert 1 == 1", options='expect="proved"')
    with pytest.raises(SeparoidError, match="is an example"):
        explain("@example\ndef e():\n    assert 1 == 1")


def test_a_stored_file_may_use_example_as_a_name():
    text = "@claim\ndef example(A: Frame):\n    assert A <= A\n@example\ndef other():\n    assert 1 == 1"
    assert [result.verdict for result in check(text)] == ["proved", "reproduced"]


CLAIMS_BY_VERDICT = {
    "proved": "assert m * m == m * m",
    "bounded": "assert len(A) < 4",
    "tested": "assume(len(A) == 1)\n    assert len(focal(m)) < len(subsets(A)) or len(A) > 3",
    "partial": "assert 1 / m[empty] > 0",
    "refuted": "assert len(A) < 2",
}


@pytest.mark.parametrize(
    ("verdict", "met_expectations"),
    [
        ("proved", {"holds", "tested", "bounded", "proved"}),
        ("bounded", {"holds", "tested", "bounded"}),
        ("tested", {"holds", "tested"}),
        ("partial", {"partial"}),
        ("refuted", {"fails", "refuted"}),
    ],
)
def test_expect_requires_that_verdict_or_a_stronger_one_of_its_kind(verdict, met_expectations):
    for expect in ["holds", "fails", *CLAIMS_BY_VERDICT]:
        text = f'@claim(expect="{expect}")\ndef c(A: Frame, m: Mass[A]):\n    {CLAIMS_BY_VERDICT[verdict]}'
        (result,) = check(text, worlds=2 if verdict == "tested" else 3, proof=verdict == "proved", workers=1)
        assert (result.verdict, result.as_expected) == (verdict, expect in met_expectations)


@pytest.fixture
def paper(tmp_path):
    return Path(shutil.copytree(PAPER_DIRECTORY, tmp_path / "paper"))


def test_the_records_of_a_directory_need_none_of_its_files(paper, tmp_path):
    results = check(paper, workers=1)
    records = [save(result, tmp_path / "records") for result in results]
    shutil.rmtree(paper)
    assert [verify(record).verdict for record in records] == ["proved", "refuted", "differs"]
    assert verify(records[-1]).summary == "3 of 4 values as stated"
    record = json.loads(records[-1].read_text()) | {"verdict": "reproduced"}
    records[-1].write_text(json.dumps(record | {"sha256": compute_record_checksum(record)}))
    with pytest.raises(SeparoidError, match='the verdict of its example is "differs"'):
        verify(records[-1])


def test_the_command_checks_a_directory(paper, separoid, tmp_path):
    for directory in (".git", "environment", "more"):
        (paper / directory).mkdir()
        (paper / directory / "extra.claim").write_text("@example\ndef extra():\n    assert 1 == 1")
    (paper / "environment" / "pyvenv.cfg").touch()
    html, latex = tmp_path / "report.html", tmp_path / "report.tex"
    completed = separoid("check", paper, "--json", "--html", html, "--latex", latex)
    results = json.loads(completed.stdout)["results"]
    assert completed.returncode == 0
    assert [Path(result["file"]).stem for result in results] == ["lemmas", "lemmas", "tables", "extra"]
    assert all("243/800 (0.30375)" in report.read_text() for report in (html, latex))
    with pytest.raises(SeparoidError, match="there is no claim here"):
        check(paper / "rules.claim")


def test_a_broken_file_does_not_block_the_claim_that_is_named(paper):
    (paper / "broken.claim").write_text("def (")
    assert check(paper, claim="table_1")[0].verdict == "differs"
    with pytest.raises(ClaimError, match=r"broken\.claim:1"):
        check(paper)
    (paper / "broken.claim").unlink()
    with pytest.raises(SeparoidError, match=r"no claim named table_2.*table_1"):
        check(paper, claim="table_2")


def test_pytest_fails_when_a_proof_is_lost(paper):
    def run_pytest():
        command = [sys.executable, "-m", "pytest", "-q", "--claim-worlds", "3", paper]
        return subprocess.run(command, capture_output=True, text=True, check=False, cwd=paper).stdout

    assert "3 passed" in run_pytest()
    rules = paper / "rules.claim"
    rules.write_text(rules.read_text().replace("m2[T] / 2", "m2[T] / (2 if len(domain(m1)) < 4 else 2 + m1[S])"))
    output = run_pytest()
    assert "1 failed, 2 passed" in output
    assert "for all values up to 3 worlds (expected: proved)" in output
