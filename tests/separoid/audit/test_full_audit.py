"""These tests share one run of the full audit."""

import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pytest

from proofs.papers import PAPER_NAMES, load_paper
from proofs.papers.catalogue import Severity, matches_entry

POSITIVE_VERDICTS = {"proved", "bounded", "tested", "reproduced"}


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("audit")


@pytest.fixture(scope="module")
def audit_process(separoid, output_directory):
    reports = ["--html", "audit.html", "--latex", "audit.tex", "--markdown", "findings.md"]
    return separoid("audit", "--json", *reports, cwd=output_directory)


@pytest.fixture(scope="module")
def results(audit_process):
    return json.loads(audit_process.stdout)["results"]


@pytest.fixture(scope="module")
def kohlas(results):
    return {result["claim"]: result for result in results if result["paper"] == "kohlas"}


def select_results(results, paper, name):
    return [result for result in results if result["paper"] == paper and matches_entry(name, result["claim"])]


def test_every_entry_has_its_expected_verdict(audit_process, results):
    assert [result["claim"] for result in results if not result["as_expected"]] == []
    assert {result["verdict"] for result in results} <= {*POSITIVE_VERDICTS, "refuted", "differs"}
    assert (audit_process.returncode, audit_process.stderr) == (0, "")


def test_each_entry_has_a_source_and_a_unique_name(results):
    assert all(result["source"] for result in results)
    assert len({(result["paper"], result["claim"]) for result in results}) == len(results)


def test_unproved_entries_have_a_reason(results):
    unproved = [result for result in results if result["verdict"] in ("bounded", "tested")]
    assert [result["claim"] for result in unproved if not result.get("why_not_proved")] == []


@pytest.mark.parametrize("name", PAPER_NAMES)
def test_findings_cite_existing_entries_and_repairs_hold(results, name):
    paper = load_paper(name)
    cited = [entry for finding in paper.findings for entry in finding.entry_names]
    assert [
        entry
        for entry in [*cited, *paper.expected_failures, *paper.unproved_reasons]
        if not select_results(results, name, entry)
    ] == []
    for finding in paper.findings:
        assert finding.severity == Severity.REMARK or (finding.evidence and finding.repair), finding.location
        verdicts = {result["verdict"] for entry in finding.repaired for result in select_results(results, name, entry)}
        assert verdicts <= POSITIVE_VERDICTS, finding.location
    differing = [result["claim"] for result in results if result["paper"] == name and result["verdict"] == "differs"]
    assert set(differing) <= set(cited)


def test_the_theorems_and_axioms_of_kohlas_are_proved(kohlas):
    numbered = {
        name: result for name, result in kohlas.items() if re.match(r"theorem_\d|lemma_\d|[ab]\d(_\d)?\b", name)
    }
    claimed = {name: result for name, result in numbered.items() if result["expect"] == "holds"}
    assert [name for name, result in claimed.items() if result["verdict"] != "proved"] == []
    assert [name for name, result in claimed.items() if "scope" in result] == []
    stems = {"_".join(name.split("_")[:2]) for name in claimed}
    assert {*(f"theorem_{n}" for n in range(1, 17)), *(f"lemma_{n}" for n in range(1, 6))} <= stems


@pytest.mark.parametrize(
    ("name", "worlds"),
    [
        ("theorem_2_c7_as_printed", 5),
        ("a4[Potential]", 2),
        ("a4_for_normalised_probability", 3),
        ("likelihood_and_projection_as_printed", 2),
        ("commuting_saturations_as_printed", 4),
        ("b0_on_any_family", 3),
        ("b5_on_any_family[Potential]", 3),
        ("equation_6_33_on_any_family[SetPotential]", 3),
        ("lemma_5_3_as_printed", 2),
        ("theorem_9_as_printed", 2),
        ("theorem_13_1_as_printed", 2),
        ("theorem_13_5_as_printed", 2),
        ("theorem_13_6_as_printed", 4),
        ("a_join_tree_is_a_markov_tree", 3),
        ("a_commutative_join_tree_is_a_markov_tree", 4),
        ("lauritzen_spiegelhalter_on_any_edge", 3),
        ("hugin_on_any_edge", 3),
        ("theorem_16_2_as_printed", 2),
        ("solutions_by_intersection", 3),
    ],
)
def test_counterexample_sizes_match_independent_results(kohlas, name, worlds):
    assert (kohlas[name]["verdict"], kohlas[name]["worlds"]) == ("refuted", worlds)


def test_theorems_are_also_run_on_products_and_partitions(kohlas):
    for name in ["theorem_4", "theorem_5", "theorem_9_5_to_6", "theorem_13_2_to_3", "theorem_16_1", "a5[SetPotential]"]:
        runs = kohlas[name]["runs"]
        assert [run["on"] for run in runs] == ["2×3", "2×2×2", "partitions of 5"]
        assert all(run["met"] and run["operations"] > 3 for run in runs), name


def test_findings_page_is_up_to_date(audit_process, output_directory):
    page = Path(__file__).parents[3] / "docs" / "findings.md"
    remedy = "run `separoid audit --markdown docs/findings.md`"
    assert page.read_text(encoding="utf-8") == (output_directory / "findings.md").read_text(encoding="utf-8"), remedy


def test_the_html_page_is_self_contained_and_its_links_resolve(results, output_directory):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed((output_directory / "audit.html").read_text(encoding="utf-8"))
    ids = [attributes["id"] for _, attributes in tags if "id" in attributes]
    links = {attributes["href"] for _, attributes in tags if "href" in attributes}
    assert len(ids) == len(set(ids)) and links <= {f"#{name}" for name in ids}
    assert not any(tag in ("script", "link") or "src" in attributes for tag, attributes in tags)
    assert sum(attributes.get("class") == "entry" for _, attributes in tags) == len(results)
    assert {"svg", "line", "sub"} <= {tag for tag, _ in tags}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is absent")
def test_the_appendix_compiles_with_a_glyph_for_every_symbol(audit_process, output_directory):
    text = (output_directory / "audit.tex").read_text(encoding="utf-8")
    (output_directory / "strict.tex").write_text(re.sub(r"(?m)^\\ifcsname u8:.*$", "", text), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "strict.tex"]
    completed = subprocess.run(
        command, cwd=output_directory, capture_output=True, text=True, errors="replace", check=False
    )
    assert completed.returncode == 0, completed.stdout[-1000:]
