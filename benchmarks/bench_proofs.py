"""Finding a proof and having the kernel replay it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import proofs.papers
from benchmarks.measure import Measurement, compare_with_limit, measure_time
from benchmarks.mutated_claims import THEOREM_DIRECTORY
from benchmarks.random_claims import count_outcomes
from exact.claims import schemas
from exact.claims.reader import load_claims
from exact.claims.terms import Claim
from proofs.kernel import check_proof
from proofs.search.prover import prove
from separoid.options import CheckOptions
from separoid.pipeline import check_claim

REFERENCE_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "claims"
KOHLAS_DIRECTORY = Path(proofs.papers.__file__).parent / "kohlas"
RANDOM_CLAIM_COUNT = 500


def _prove_and_replay(claim: Claim) -> None:
    check_proof(claim, prove(claim).certificate)


def _prove_and_verify(claim: Claim) -> bool:
    return check_claim(claim, CheckOptions(workers=1)).verdict == "proved"


def _measure_slowest_proof(description: str, claims: list[Claim], max_seconds: float) -> Measurement:
    seconds, name = max((measure_time(partial(_prove_and_replay, claim), repeat=1)[0], claim.name) for claim in claims)
    return compare_with_limit(
        f"prove and replay the slowest of {len(claims)} {description} ({name})", seconds, max_seconds
    )


def _load_schema_cases(file: str, name: str) -> list[Claim]:
    (schema,) = (claim for claim in load_claims(KOHLAS_DIRECTORY / file) if claim.name == name)
    return [claim for _, claim in schemas.iter_instantiations(schema, schemas.get_max_size(schema))]


def iter_measurements() -> Iterator[Measurement]:
    if REFERENCE_DIRECTORY.is_dir():
        verdicts = dict(
            line.split(",")[1:3] for line in (REFERENCE_DIRECTORY / "expected.csv").read_text().splitlines()
        )
        claims = [claim for path in sorted(REFERENCE_DIRECTORY.glob("*.claim")) for claim in load_claims(path)]
        yield _measure_slowest_proof(
            "reference theorems", [claim for claim in claims if verdicts[claim.name] == "proved"], 0.2
        )
        false_claims = [claim for claim in claims if verdicts[claim.name] == "refuted"]
        seconds = max(measure_time(partial(prove, claim), repeat=1)[0] for claim in false_claims)
        yield compare_with_limit(f"give up on the slowest of {len(false_claims)} false reference claims", seconds, 0.3)
    yield _measure_slowest_proof(
        "trees of up to 8 nodes", _load_schema_cases("trees.claim", "shenoy_shafer[Potential]"), 0.2
    )
    yield _measure_slowest_proof(
        "numbers of frames", _load_schema_cases("many_factors.claim", "theorem_13_6_to_2"), 0.2
    )
    theorems = load_claims(THEOREM_DIRECTORY / "theorems.claim")
    timings = [(measure_time(partial(_prove_and_verify, claim), repeat=1), claim.name) for claim in theorems]
    proved_count = sum(is_proved for (_, is_proved), _ in timings)
    yield Measurement("textbook theorems proved", f"{proved_count} of {len(theorems)}", "58", proved_count >= 58)
    (seconds, _), name = max(timings)
    yield compare_with_limit(f"prove and verify the slowest textbook theorem ({name})", seconds, 1)
    outcomes = count_outcomes(range(RANDOM_CLAIM_COUNT))
    measured = f"{outcomes['unsound']} of {outcomes['proved'] + outcomes['unsound']} proved"
    yield Measurement(f"false proofs among {RANDOM_CLAIM_COUNT} random claims", measured, "0", not outcomes["unsound"])
