"""`axioms` and `explain` give the same results on any number of workers."""

import json
import re
from pathlib import Path

import pytest

from separoid import explain
from separoid.axioms.registry import instantiate_axioms

EXAMPLES = Path(__file__).parents[2] / "examples"


def drop_seconds(document):
    return json.loads(re.sub(r'"seconds": [\d.e-]+', '"seconds": 0', json.dumps(document)))


@pytest.mark.parametrize(("file", "claim"), [("first.claim", "b5"), ("assumptions.claim", None)])
def test_explain_on_workers(file, claim):
    serial, parallel = (explain(EXAMPLES / file, claim=claim, worlds=3, time=30, workers=n).to_json() for n in (1, 2))
    assert serial["repairs"] or serial["dropped"]
    assert drop_seconds(serial) == drop_seconds(parallel)


def test_axioms_on_workers_labels_each_row_with_its_statement(separoid):
    arguments = ["axioms", "conjunctive", "--system", "unnormalized", "--worlds", 2, "--time", 30, "--workers"]
    serial, parallel = (separoid(*arguments, worker_count).stdout for worker_count in (1, 2))
    assert serial == parallel
    assert re.search(r"unnormalized_associative +proved +The grouping of three", serial)
    assert re.search(r"unnormalized_idempotent +refuted at 1 ", serial)


@pytest.mark.parametrize(("rule", "is_included"), [("conjunctive", True), ("cautious", True), ("yager", False)])
def test_a_rule_that_keeps_conflict_is_also_checked_on_unnormalized_masses(rule, is_included):
    names = [claim.name for claim in instantiate_axioms([rule], None, None)]
    assert f"commutative[{rule}]" in names
    assert (f"unnormalized_commutative[{rule}]" in names) == is_included
