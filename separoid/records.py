"""Records: a proof, a witness or an example's verdict, saved with the text of its claim, to be rechecked."""

import json
import os
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

from exact.budget import BudgetExceeded
from exact.claims import instance_json, schemas
from exact.claims.reader import read_claims
from exact.claims.reference.evaluator import FrameMismatchError, replay_instance
from exact.claims.reference.instances import count_distinguished_worlds
from exact.claims.terms import Claim
from exact.errors import SeparoidError, SourceLocation
from exact.files import compute_checksum, read_text, write_text
from proofs.methods.proof import Proof, ProofPart, derive_obligations, verify_proof
from separoid import diagnostics, selection
from separoid.migration import assume_terms_defined, is_outdated, prove_again
from separoid.outputs import Output, check_outputs
from separoid.results import Result
from separoid.verdicts import derive_partial_verdict, derive_proof_verdict
from separoid.witnesses.example_rows import compare_example_values
from separoid.witnesses.witness import Witness

FORMAT = 2
MAX_CHARACTERS = 50_000_000
REPLAY_TIMEOUT_SECONDS = 60

_STATUS_DESCRIPTIONS = {
    "holds": "the claim holds",
    "fails": "an assertion is false",
    "unmet": "an assumption fails",
    "undefined": "an assertion is undefined",
}


def save(result: Result, directory: str | os.PathLike[str]) -> Path | None:
    """Write `result` to NAME.json in `directory` and return the path, or None if there is nothing to recheck."""
    example, proof = result.example, result.proof
    if not example and not proof and not result.values:
        return None
    record: dict[str, Any] = {"format": FORMAT, "claim": result.name, "verdict": result.verdict}
    record["text"] = result.claim.text
    if example:
        record |= {"worlds": result.worlds, "witness": example.to_json()}
        record |= {"case": str(example.case)} if example.case else {}
    if proof:
        record |= {"method": proof.method, "scope": proof.scope, "certificate": list(map(_part_to_json, proof.parts))}
        is_migrated = result.holds and proof.claim.where_defined != result.claim.where_defined
        record |= {"assumes_defined": True} if is_migrated else {}
    output = create_record_output(result.claim, directory)
    check_outputs([output])
    record |= {"origin": origin} if (origin := _identify_origin(result.claim, directory)) else {}
    write_text(output.path, json.dumps({**record, "sha256": compute_record_checksum(record)}) + "\n")
    return output.path


def create_record_output(claim: Claim, directory: str | os.PathLike[str]) -> Output:
    """Return the output for the record of `claim`. It may replace a record with the same text or from the same file."""

    def is_earlier_record(path: Path) -> bool:
        try:
            record = _parse_record(read_text(path, limit=MAX_CHARACTERS))
        except SeparoidError, RecursionError:
            return False
        is_same_claim = record.get("text") == claim.text or record.get("origin", "") == _identify_origin(
            claim, directory
        )
        return is_same_claim and record.get("claim") == claim.name and "sha256" in record

    return Output("--save", Path(directory) / f"{claim.name}.json", "a record of the same claim", is_earlier_record)


def _identify_origin(claim: Claim, directory: str | os.PathLike[str]) -> str | None:
    """Return a digest of the path from `directory` to the file of `claim`, or None if it was not read from a file."""
    if not claim.location or not os.path.isfile(claim.location.file):
        return None
    file, start = Path(claim.location.file).resolve(), Path(directory).resolve()
    return compute_checksum((file.relative_to(start, walk_up=True) if file.drive == start.drive else file).as_posix())


def compute_record_checksum(record: dict[str, Any]) -> str:
    """Return the checksum of `record` without its "sha256" key. It detects edits; no verdict depends on it."""
    content = {key: value for key, value in record.items() if key != "sha256"}
    return compute_checksum(content)


def _part_to_json(part: ProofPart) -> dict[str, Any]:
    instance = part.instance and instance_json.encode_instance(part.obligation.witnessed_claim, part.instance)
    return {"part": part.obligation.title, "proof": part.certificate, "instance": instance}


def verify(path: str | os.PathLike[str]) -> Result:
    """Recheck the record at `path` and return its result. Raise `SeparoidError` with the reason if it is invalid."""
    start, text = monotonic(), read_text(path, limit=MAX_CHARACTERS)
    try:
        record = _parse_record(text)
        claim = selection.select_by_name(
            read_claims(_get_field(record, "text", str), "text"), [_get_field(record, "claim", str)]
        )[0]
        if claim.name != record["claim"]:
            raise SeparoidError(f"it must name one version of the claim, such as {claim.name}")
        result = _verify_verdict(claim, record)
        _check_checksum(record)
    except (SeparoidError, FrameMismatchError, BudgetExceeded, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else str(error) or "it takes too long"
        remedy = "have it made again with `separoid check --save`"
        raise SeparoidError(f"the record is rejected: {cause} ({remedy})", SourceLocation(os.fspath(path))) from None
    return replace(result, seconds=monotonic() - start, warnings=diagnostics.collect_warnings(claim))


def _parse_record(text: str) -> dict[str, Any]:
    """Parse the JSON `text`, rejecting repeated keys, long integers and unknown formats."""

    def reject_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a key is repeated")
        return dict(pairs)

    def parse_short_integer(digits: str) -> int:
        if len(digits) > 18:
            raise ValueError("an integer is too long")
        return int(digits)

    try:
        record = json.loads(text, object_pairs_hook=reject_repeated_keys, parse_int=parse_short_integer)
    except ValueError as error:
        raise SeparoidError(f"it is cut short or is not JSON: {error}") from None
    version = _get_field(record, "format", int)
    if not 1 <= version <= FORMAT:
        raise SeparoidError(
            f"it has format {version}, and this release reads 1 to {FORMAT}; a newer one may need an upgrade"
        )
    return dict(record)


def _get_field(data: Any, key: str, expected_type: type) -> Any:
    """Return `data[key]`. Raise `SeparoidError` unless it exists and has exactly `expected_type`."""
    if not isinstance(data, dict) or type(data.get(key)) is not expected_type:
        raise SeparoidError(f'"{key}" is missing or has the wrong type')
    return data[key]


def _check_checksum(record: dict[str, Any]) -> None:
    if record.get("sha256") != compute_record_checksum(record):
        raise SeparoidError("it was edited after it was saved, since its checksum differs")


def _verify_verdict(claim: Claim, record: dict[str, Any]) -> Result:
    if claim.is_example:
        result = Result.make_compared(claim, compare_example_values(claim, monotonic() + REPLAY_TIMEOUT_SECONDS))
        if result.verdict != record.get("verdict"):
            raise SeparoidError(f'the verdict of its example is "{result.verdict}", with {result.summary}')
        return result
    match record.get("verdict"):
        case "refuted":
            example, worlds = _replay_witness(claim, record, "fails")
            return Result.make_refuted(claim, example, worlds)
        case "partial":
            return _verify_partial(claim, record)
        case "proved" | "bounded":
            return _verify_holding(claim, record)
    raise SeparoidError('its verdict is none of "proved", "bounded", "partial" and "refuted"')


def _replay_witness(claim: Claim, record: dict[str, Any], expected_status: str) -> tuple[Witness, int]:
    """Return the witness of `record` and its world count. Raise `SeparoidError` unless it has `expected_status`."""
    case, ordinary = schemas.find_case(claim, record.get("case")) if claim.is_schema else (None, claim)
    instance = instance_json.decode_instance(ordinary, record.get("witness"))
    status = replay_instance(ordinary, instance, monotonic() + REPLAY_TIMEOUT_SECONDS).status
    if status != expected_status:
        expected = "counterexample" if expected_status == "fails" else "instance with an undefined assertion"
        raise SeparoidError(f"the witness is no {expected}: {_STATUS_DESCRIPTIONS[status]} there")
    if (worlds := count_distinguished_worlds(ordinary, instance)) != record.get("worlds"):
        raise SeparoidError(f'the witness has {worlds} worlds, which is not what "worlds" says')
    return Witness(ordinary, instance, case), worlds


def _verify_partial(claim: Claim, record: dict[str, Any]) -> Result:
    if claim.where_defined:
        raise SeparoidError('a claim with where_defined=True cannot be "partial"')
    example, _ = _replay_witness(claim, record, "undefined")
    restricted = replace(claim, where_defined=True)
    defined_result = (
        derive_proof_verdict(restricted, _load_proof(restricted, record)) if "certificate" in record else None
    )
    return derive_partial_verdict(claim, example, defined_result)


def _verify_holding(claim: Claim, record: dict[str, Any]) -> Result:
    # In format 1, the methods of induction applied only to claims whose terms are always defined.
    is_first_format = record["format"] == 1
    assumes_defined = record.get("method") in ("direct", "cases") if is_first_format else record.get("assumes_defined")
    proved_claim, assumed_terms = assume_terms_defined(claim) if assumes_defined else (claim, ())
    proof = _load_proof(proved_claim, record)
    if record["verdict"] != ("bounded" if record.get("scope") and not is_first_format else "proved"):
        raise SeparoidError('its verdict does not agree with its "scope"')
    result = derive_proof_verdict(claim, proof)
    return replace(result, where_defined=True, assumed_defined=assumed_terms) if assumed_terms else result


def _load_proof(claim: Claim, record: dict[str, Any]) -> Proof:
    """Verify and return the proof of `claim` in `record`, or prove it again if it is for an earlier kernel."""
    parts, method = _get_field(record, "certificate", list), _get_field(record, "method", str)
    titles = [_get_field(part, "part", str) for part in parts]
    if record["format"] == 1 or any(is_outdated(part.get("proof")) for part in parts):
        _check_checksum(record)
        return prove_again(claim, method, record.get("scope"), [part.get("instance") for part in parts])
    required = list(derive_obligations(claim, method))
    if [obligation.title for obligation in required] != titles:
        raise SeparoidError("the certificate does not have the parts that the claim needs")
    certificates = [
        (
            part.get("proof"),
            instance_json.decode_instance(obligation.witnessed_claim, part.get("instance"))
            if obligation.witnessed
            else None,
        )
        for obligation, part in zip(required, parts, strict=True)
    ]
    proof = verify_proof(claim, method, certificates)
    if proof.scope != record.get("scope"):
        raise SeparoidError('the certificate does not cover what "scope" says')
    return proof
