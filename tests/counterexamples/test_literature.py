"""Each shipped claim from the literature is refuted at its known size, with a fixed amount of work."""

import csv
from dataclasses import replace
from math import inf
from pathlib import Path

import pytest

from counterexamples.portfolio import ValueSearch
from counterexamples.results import SearchOptions
from counterexamples.search.driver import falsify
from exact.claims.reader import load_claims
from exact.claims.reference.evaluator import replay_instance
from tests.counterexamples.support import build_product_configuration

LITERATURE_DIRECTORY = Path(__file__).resolve().parents[2] / "examples" / "literature"
CLAIMS = {claim.name: claim for path in sorted(LITERATURE_DIRECTORY.glob("*.claim")) for claim in load_claims(path)}

with (LITERATURE_DIRECTORY / "expected.csv").open() as file:
    ROWS = list(csv.DictReader(file))
SMALLEST_SIZES = {row["claim"]: int(row["worlds"]) for row in ROWS if not row["frame_sizes"]}
# Deciding the smaller sizes of these is slow, so they are searched on one configuration, with frames of these sizes.
FRAME_SIZES = {row["claim"]: list(map(int, row["frame_sizes"].split())) for row in ROWS if row["frame_sizes"]}


def test_every_claim_has_a_source_and_a_size():
    assert set(CLAIMS) == {*SMALLEST_SIZES, *FRAME_SIZES}
    assert all(claim.source and claim.expect == "fails" for claim in CLAIMS.values())


@pytest.mark.parametrize(("name", "worlds"), SMALLEST_SIZES.items())
def test_the_smallest_counterexample_has_the_known_size(name, worlds):
    result = falsify(replace(CLAIMS[name], worlds=worlds), SearchOptions(timeout=inf, worker_count=1))
    assert (result.counterexample.world_count, result.is_smallest) == (worlds, True)


@pytest.mark.parametrize(("name", "sizes"), FRAME_SIZES.items())
def test_a_counterexample_is_found_on_the_known_configuration(name, sizes):
    frame_names = [parameter.name for parameter in CLAIMS[name].frames]
    configuration = build_product_configuration(**dict(zip(frame_names, sizes, strict=True)))
    results = (ValueSearch(CLAIMS[name]).find_counterexample(configuration, effort=effort) for effort in range(5))
    counterexample = next(result.counterexample for result in results if result.counterexample)
    assert replay_instance(CLAIMS[name], counterexample).status == "fails"
