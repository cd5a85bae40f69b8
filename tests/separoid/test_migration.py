"""Stored records: those of format 1 were written by release 0.1.0, and those of format 2 are never regenerated."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from exact.errors import SeparoidError
from separoid import check, migration, records, save, verify

FORMAT_1, FORMAT_2 = Path(__file__).with_name("format_1"), Path(__file__).with_name("format_2")
CASES = Path(__file__).parents[1] / "cases" / "verdicts"
EXPECTED_FORMAT_1 = {
    "b5": ("refuted", None, ()),
    "a_join_tree_is_a_markov_tree": ("refuted", None, ()),
    "b5_repaired": ("proved", None, ()),
    "collecting": ("proved", None, ()),
    "theorem_10": ("proved", None, ()),
    "theorem_12_2": ("proved", None, ()),
    "at_most_six_indices": ("bounded", "each n up to 6", ()),
    "earlier_assertion": ("proved", None, ("dempster(m1, m2) == dempster(m2, m1)",)),
    "unused_assignment": ("proved", None, ("dempster(m1, m2)",)),
    "one_side_undefined": ("proved", None, ("dempster(m1, m2) == scale(m1 * m2)",)),
    "lemma_1_repaired": ("proved", None, ("compose(ρ, σ)", "domain(joint) == X | Y | Z and joint == normalize(joint)")),
}


def write_with_new_checksum(record, directory):
    path = directory / "record.json"
    path.write_text(json.dumps(record | {"sha256": records.compute_record_checksum(record)}))
    return path


@pytest.mark.parametrize("name", EXPECTED_FORMAT_1)
def test_a_record_of_format_1_keeps_its_meaning_and_can_be_saved_again(name, tmp_path, monkeypatch):
    migrated = verify(FORMAT_1 / f"{name}.json")
    monkeypatch.delattr(records, "prove_again")
    for result in migrated, verify(save(migrated, tmp_path)):
        assert (result.verdict, result.scope, result.assumed_defined) == EXPECTED_FORMAT_1[name]
        assert result.where_defined == bool(result.assumed_defined)


def test_verify_prints_what_a_record_assumed_to_be_defined():
    command = [sys.executable, "-m", "separoid", "verify", FORMAT_1 / "unused_assignment.json"]
    assert "assumed to be defined: dempster(m1, m2)" in subprocess.check_output(command, text=True)


def test_the_record_of_a_false_claim_is_rejected_with_a_counterexample():
    with pytest.raises(SeparoidError, match=r"rejected: its claim is false \(.*counterexample with 2 worlds\)"):
        verify(CASES / "guarded_lookup.json")


def test_the_claim_of_that_record_is_refuted():
    assert [(result.verdict, result.worlds) for result in check(CASES / "guarded_lookup.claim")] == [("refuted", 2)] * 2


def test_a_record_of_format_1_cannot_widen_its_scope(tmp_path, monkeypatch):
    monkeypatch.setattr(migration, "COUNTEREXAMPLE_TIMEOUT_SECONDS", 0.1)
    record = json.loads((FORMAT_1 / "at_most_six_indices.json").read_text())
    with pytest.raises(SeparoidError, match="could not be proved again"):
        verify(write_with_new_checksum(record | {"scope": None}, tmp_path))


def test_the_assumptions_of_format_1_do_not_carry_over_to_format_2(tmp_path):
    record = json.loads(save(verify(FORMAT_1 / "unused_assignment.json"), tmp_path).read_text())
    del record["assumes_defined"]
    with pytest.raises(SeparoidError, match="another claim"):
        verify(write_with_new_checksum(record, tmp_path))


@pytest.mark.parametrize("is_kernel_newer", [False, True])
def test_a_record_of_format_2_opens_with_this_kernel_and_with_a_later_one(is_kernel_newer, monkeypatch):
    """If this fails after a change to the kernel, raise `proofs.kernel.stored_format.FORMAT`."""
    monkeypatch.setattr(migration, "FORMAT", migration.FORMAT + is_kernel_newer)
    results = {path.stem: verify(path) for path in FORMAT_2.glob("*.json")}
    assert {name: result.verdict for name, result in results.items()} == {
        "always_defined": "proved",
        "at_most_six_indices": "bounded",
        "one_side_undefined": "partial",
    }
    assert results["one_side_undefined"].defined_result.verdict == "proved"
