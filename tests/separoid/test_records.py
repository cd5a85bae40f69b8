import json
import random
from pathlib import Path

import pytest

from exact.errors import SeparoidError
from separoid import check, save, verify
from separoid.records import compute_record_checksum

FIRST_EXAMPLE = Path(__file__).parents[2] / "examples" / "first.claim"
SCHEMAS = """
@claim
def coarser(I: Indices, A: {i: Frame for i in I}, k: Member[I]):
    assert A[k] <= join(A)

@claim(expect="fails")
def finer(I: Indices, A: {i: Frame for i in I}, k: Member[I]):
    assert join(A) <= A[k]
"""


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    directory = tmp_path_factory.mktemp("records")
    results = check(FIRST_EXAMPLE) + check(SCHEMAS, worlds=3)
    return {result.name: json.loads(save(result, directory).read_text()) for result in results}


def write_and_verify(record, directory, *, update_checksum=True):
    """Write `record` to `directory` and verify it. `update_checksum` leaves only the content to reject it."""
    path = directory / "record.json"
    path.write_text(
        json.dumps({**record, "sha256": compute_record_checksum(record)} if update_checksum else record, indent=1)
    )
    return verify(path)


def test_each_record_verifies(records, tmp_path):
    verdicts = {
        name: write_and_verify(record, tmp_path, update_checksum=False).verdict for name, record in records.items()
    }
    assert verdicts == {"b5": "refuted", "b5_repaired": "proved", "coarser": "proved", "finer": "refuted"}


def test_a_record_for_another_claim_is_rejected(records, tmp_path):
    for a, b in [("b5", "b5_repaired"), ("b5_repaired", "b5"), ("coarser", "finer"), ("finer", "coarser")]:
        with pytest.raises(SeparoidError, match="rejected"):
            write_and_verify({**records[a], "claim": b, "text": records[b]["text"]}, tmp_path)


@pytest.mark.parametrize(
    ("name", "change", "reason"),
    [
        ("b5", {"format": 3}, "format 3"),
        ("b5", {"format": True}, '"format"'),
        ("b5", {"worlds": 2}, "has 3 worlds"),
        ("b5", {"verdict": "proved"}, '"certificate"'),
        ("b5", {"claim": "other"}, "no claim named other"),
        ("b5", {"text": "import os"}, "an import"),
        ("b5_repaired", {"verdict": "tested"}, "none of"),
        ("b5_repaired", {"verdict": "bounded"}, "does not agree"),
        ("b5", {"verdict": "partial"}, "an assertion is false there"),
        ("b5_repaired", {"certificate": []}, "the parts"),
        ("b5_repaired", {"method": "cases"}, "does not apply"),
        ("coarser", {"scope": "each n up to 60"}, '"scope"'),
        ("coarser", {"method": "merging"}, "the parts"),
        ("finer", {"case": "n = 1, k = 1"}, "must give a value"),
    ],
)
def test_a_changed_record_is_rejected_with_the_reason(records, tmp_path, name, change, reason):
    with pytest.raises(SeparoidError, match=reason):
        write_and_verify(records[name] | change, tmp_path)


def test_checksum_detects_edit_that_keeps_the_claim_valid(records, tmp_path):
    edited = records["b5"] | {"text": records["b5"]["text"].replace("axiom B5", "Theorem 5")}
    with pytest.raises(SeparoidError, match="edited"):
        write_and_verify(edited, tmp_path, update_checksum=False)


def test_mutated_json_is_rejected_or_unchanged(records, tmp_path):
    generator, path = random.Random(4), tmp_path / "record.json"
    for record in records.values():
        text = json.dumps(record)
        for _ in range(60):
            cut = generator.randrange(len(text))
            path.write_text(text[:cut] + generator.choice(["", generator.choice('019-[]{}",e') + text[cut + 1 :]]))
            try:
                verify(path)
            except SeparoidError as error:
                assert "rejected" in error.cause
            else:
                assert json.loads(path.read_text()) == record


def test_no_mutation_makes_a_false_record_valid(records, tmp_path):
    def iter_mutants(data):
        yield from [None, True, -1, 10**17, 0.5, "x", [], {}, [[[]]]]
        keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
        for key in keys:
            for mutant in iter_mutants(data[key]):
                yield {**data, key: mutant} if isinstance(data, dict) else [*data[:key], mutant, *data[key + 1 :]]

    false_proof = records["b5_repaired"] | {"claim": "b5", "text": records["b5"]["text"]}
    false_refutation = records["b5"] | {"claim": "b5_repaired", "text": records["b5_repaired"]["text"]}
    for record, key in [(false_proof, "certificate"), (false_refutation, "witness")]:
        changed = list(iter_mutants(record[key]))
        for mutant in random.Random(5).sample(changed, min(len(changed), 300)):
            with pytest.raises(SeparoidError, match="rejected"):
                write_and_verify(record | {key: mutant}, tmp_path)


@pytest.mark.parametrize("has_proof", [True, False])
def test_a_partial_record_replays_its_instance_and_its_proof(has_proof, tmp_path):
    text = "@claim\ndef quotient(A: Frame, t: Weight):\n    assert t / t == 1\n"
    (result,) = check(text, worlds=2, proof=has_proof)
    record = json.loads(save(result, tmp_path).read_text())
    reopened = write_and_verify(record, tmp_path, update_checksum=False)
    assert (reopened.verdict, reopened.witness["t"], reopened.proof is not None) == ("partial", "0", has_proof)
    for change, reason in [
        ({"witness": record["witness"] | {"t": "1"}}, "the claim holds there"),
        ({"verdict": "refuted"}, "an assertion is undefined there"),
        ({"verdict": "proved"}, "another claim" if has_proof else '"certificate"'),
        ({"text": text.replace("@claim", "@claim(where_defined=True)")}, "cannot be"),
    ]:
        with pytest.raises(SeparoidError, match=reason):
            write_and_verify(record | change, tmp_path)
