"""Checkpoints of format 1. The files in format_1/ were written by commit 51f8463."""

import json
import re
import shutil
from contextlib import suppress
from dataclasses import replace
from itertools import product
from math import inf
from pathlib import Path
from random import Random

import pytest

from counterexamples.assignments import AssignmentSpace
from counterexamples.batches.prefilter import Prefilter
from counterexamples.configurations.space import ConfigurationSpace
from counterexamples.results import SearchOptions
from counterexamples.sampling.sampler import AssignmentSampler
from counterexamples.search.checkpoints import fingerprints
from counterexamples.search.checkpoints.migrations import ENUMERATION_REVISION
from counterexamples.search.checkpoints.storage import Checkpoint
from counterexamples.search.driver import falsify
from exact.claims import instance_json
from exact.claims.reader import load_claims
from exact.claims.reference.arithmetic import UndefinedTermError
from exact.claims.reference.evaluator import Evaluator
from exact.claims.reference.instances import Instance
from exact.errors import SeparoidError
from exact.files import compute_checksum
from separoid import check
from separoid.options import CheckOptions
from separoid.pipeline import check_claim

FORMAT_1_DIRECTORY = Path(__file__).parent / "format_1"


def test_format_1_checkpoint_resumes(tmp_path):
    checkpoint = shutil.copy(FORMAT_1_DIRECTORY / "hunt.checkpoint", tmp_path)
    (resumed,), (fresh,) = (
        check(FORMAT_1_DIRECTORY / "hunt.txt", proof=False, worlds=8, time=120, workers=1, checkpoint=file)
        for file in (checkpoint, None)
    )
    assert (resumed.verdict, resumed.worlds, resumed.met) == ("bounded", 8, fresh.met)


def get_claim(name):
    return next(claim for claim in load_claims(FORMAT_1_DIRECTORY / "searches.txt") if claim.name == name)


def write_checkpoint(directory, key):
    path = directory / "search.json"
    path.write_text(json.dumps(json.loads((FORMAT_1_DIRECTORY / "searches.json").read_text())[key]))
    return path


def test_the_stored_claims_use_every_built_in_of_format_1():
    used = set(re.findall(r"\w+", (FORMAT_1_DIRECTORY / "builtins.txt").read_text()))
    files = (Path(fingerprints.__file__).parent / "format_1_prelude").iterdir()
    defined = {name for path in files for name in re.findall(r"^def ([a-z]\w*)", path.read_text(), re.MULTILINE)}
    assert defined - used == {"markov"}  # a schema has no checkpoint


def test_every_stored_fingerprint_is_reproduced():
    """A failure means that a change to the reader orphans the checkpoints of format 1."""
    actual = {
        claim.name: fingerprints.compute_format_1_fingerprint(fingerprints.read_with_format_1_prelude(claim))
        for claim in load_claims(FORMAT_1_DIRECTORY / "builtins.txt")
    }
    assert actual == json.loads((FORMAT_1_DIRECTORY / "builtins.json").read_text())


def test_every_built_in_has_the_meaning_that_it_had_in_format_1():
    """A failure means that the changed built-in needs an entry in `SEMANTIC_MIGRATIONS`."""

    def evaluate(claim, instance):
        [step] = (step for step in claim.steps if step.name == "value")
        with suppress(UndefinedTermError):
            return instance_json.encode_value(Evaluator(claim).evaluate_term(step.term, instance), step.term.sort)
        return None

    for claim in load_claims(FORMAT_1_DIRECTORY / "builtins.txt"):
        original, random = fingerprints.read_with_format_1_prelude(claim), Random(0)
        frames = Instance(
            3, dict(zip([frame.name for frame in claim.frames], [(1, 2, 4), (1, 6), (3, 4)], strict=False))
        )
        if any(frame.size or frame.type == "Variable" for frame in claim.frames) or not claim.frames:
            continue
        layout = AssignmentSpace(Evaluator(claim), frames)
        sampler = AssignmentSampler(layout, random, is_dense=False)
        for instance in filter(None, (layout.build_instance(sampler.draw_assignment()) for _ in range(12))):
            assert evaluate(claim, instance) == evaluate(original, instance), claim.text


def test_shards_list_the_undecided_configurations_that_they_did():
    """After a failure, raise `ENUMERATION_REVISION`, and store the new digests with it."""
    actual = {"revision": ENUMERATION_REVISION}
    for claim in [*load_claims(FORMAT_1_DIRECTORY / "searches.txt"), *load_claims(FORMAT_1_DIRECTORY / "hunt.txt")]:
        space, sieve = ConfigurationSpace(claim), Prefilter(claim)
        paths = [
            [
                sifted.batch.paths[row].tolist()
                for batch, _ in space.iter_batches(worlds, shard_index=shard, shard_count=2, start=(), deadline=inf)
                for sifted in sieve.filter_batch(batch, inf)
                for row in sorted(set(sifted.case_rows[sifted.is_undecided]))
            ]
            for worlds, shard in product((1, 2, 3, 4), (0, 1))
        ]
        actual[claim.name] = compute_checksum(paths)[:16]
    assert actual == json.loads((FORMAT_1_DIRECTORY / "enumeration.json").read_text())


@pytest.mark.parametrize(
    ("key", "where_defined", "kept_size", "verdict"),
    [
        ("always_defined", False, 4, "bounded"),
        ("always_defined, interrupted", False, 3, "bounded"),
        ("refuted", False, 2, "refuted"),
        ("sampled", False, 3, "bounded"),
        ("undefined_assumption", False, 4, "bounded"),
        ("undefined_last_assertion", True, 4, "bounded"),
        ("undefined_last_assertion", False, 0, "partial"),
        ("undefined_assignment", False, 0, "refuted"),
        ("undefined_assignment", True, 0, "refuted"),
        ("undefined_earlier_assertion", False, 0, "refuted"),
        ("semiring_total", False, 0, "refuted"),
    ],
)
def test_a_stored_search_keeps_what_it_still_establishes(tmp_path, key, where_defined, kept_size, verdict):
    claim = replace(get_claim(key.partition(",")[0]), where_defined=where_defined)
    path = write_checkpoint(tmp_path, key)
    original = path.read_text()
    assert falsify(claim, SearchOptions(timeout=0, checkpoint=path)).decided_size == kept_size
    assert [backup.read_text() for backup in tmp_path.glob("*.old")] == ([] if kept_size else [original])
    resumed, fresh = (
        check_claim(claim, CheckOptions(proof=False, time=120, workers=1, checkpoint=file)) for file in (path, None)
    )
    assert (resumed.verdict, resumed.worlds, resumed.decided) == (verdict, fresh.worlds, fresh.decided)


def test_an_undefined_instance_keeps_the_sizes_from_its_own_upwards(tmp_path):
    claim, path = get_claim("undefined_last_assertion"), write_checkpoint(tmp_path, "undefined_last_assertion")
    falsify(claim, SearchOptions(timeout=0, checkpoint=path))
    assert [size.is_decided for size in Checkpoint(path, claim, 0).load_state().sizes] == [False, True, True, True]


def test_a_stored_search_of_a_changed_claim_is_refused(tmp_path):
    text = get_claim("always_defined").text.replace(">=", ">")
    with pytest.raises(SeparoidError, match="the claim has been changed"):
        check(text, proof=False, checkpoint=write_checkpoint(tmp_path, "always_defined"))
