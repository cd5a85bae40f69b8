"""The audit checks the unproved claims up to 4 worlds. These tests check them on three binary variables."""

from itertools import combinations, product
from random import Random

import pytest

from counterexamples.portfolio import ValueSearch
from exact.claims.reader import load_claims
from exact.claims.reference.instances import Instance
from exact.formats.csv.masses import read_masses
from proofs.papers import load_paper
from proofs.papers.catalogue import matches_entry
from proofs.papers.factorization.example import FRAME, make_example_mass

WORLDS = list(product([0, 1], repeat=3))
AXES = [tuple(sum(1 << i for i, world in enumerate(WORLDS) if world[k] == v) for v in (0, 1)) for k in range(3)]


@pytest.mark.parametrize("name", ["jirousek-shenoy", "factorization"])
def test_unproved_claims_hold_on_eight_worlds(name):
    paper = load_paper(name)
    claims = [
        claim
        for section in paper.sections
        for claim in (load_claims(section.claims_path) if section.claims_path else ())
        if any(matches_entry(entry, claim.name) for entry in paper.unproved_reasons) and len(claim.frames) >= 3
    ]
    assert claims
    for claim in claims:
        search, met_count = ValueSearch(claim), 0
        names = [frame.name for frame in claim.frames]
        choices = list(combinations(names, 3))
        choices = Random(0).sample(choices, min(len(choices), 8))
        for binary in choices:
            frames = dict.fromkeys(names, (255,)) | dict(zip(binary, AXES, strict=True))
            result = search.find_counterexample(Instance(8, frames), samples=80 // len(choices))
            assert result.counterexample is None, claim.name
            met_count += result.met_count
        assert met_count >= 10, claim.name


def test_example_mass_matches_the_papers_table(shared):
    table = read_masses(shared / "data" / "factorization_example.csv", frame=FRAME)
    assert list(table.sources.values()) == [make_example_mass()]
