import json
from dataclasses import fields, replace

import pytest

from counterexamples.portfolio import SearchPass
from counterexamples.results import SearchOptions
from counterexamples.search.checkpoints import encoding, migrations
from counterexamples.search.checkpoints.storage import Checkpoint
from counterexamples.search.driver import falsify
from counterexamples.search.state import SearchState, ShardState, SizeState
from counterexamples.search.tasks import TaskRunner
from exact.claims.reader import read_claims
from exact.errors import SeparoidError

TEXT = """
@claim(worlds=4)
def normalising(A: Frame, B: Frame, p: Potential[A]):
    assume(B <= A)
    assert transport(normalize(p), B) == normalize(transport(p, B))
"""
[CLAIM] = read_claims(TEXT)


@pytest.fixture
def options(tmp_path):
    return SearchOptions(timeout=60, worker_count=1, checkpoint=tmp_path / "search.json")


@pytest.mark.parametrize("text", [TEXT, TEXT.replace("assume(B <= A)", "assume(len(A) > 2)")])
def test_a_search_that_is_interrupted_every_few_tasks_gives_the_same_result(options, monkeypatch, text):
    [claim] = read_claims(text)
    expected, run, steps = falsify(claim, replace(options, checkpoint=None)), TaskRunner.run_task, []

    def run_or_interrupt(self, task, time_limits):
        steps.append(task)
        if len(steps) % 4 == 0:
            raise KeyboardInterrupt
        return run(self, task, time_limits._replace(time_slice=0))

    monkeypatch.setattr(TaskRunner, "run_task", run_or_interrupt)
    while (result := falsify(claim, options)).stop_reason == "interrupted":
        assert result.decided_size <= expected.decided_size
    assert result == expected and len(steps) > 12


def test_a_finished_search_is_not_repeated_and_max_worlds_may_change(options, monkeypatch):
    small = falsify(CLAIM, replace(options, max_worlds=2))
    large = falsify(CLAIM, options)
    monkeypatch.delattr(TaskRunner, "run_task")
    assert (small.decided_size, large.decided_size) == (2, 4)
    assert falsify(CLAIM, replace(options, max_worlds=2)) == small
    assert falsify(read_claims("# Another layout.\n" + TEXT.replace("B <= A", "B<=A"))[0], options) == large


def test_long_bitmasks_round_trip(options):
    state = SearchState((SizeState((ShardState(start=(1, 2), next_index=10**5, decided_mask=2**10**5 - 2),), 1),))
    Checkpoint(options.checkpoint, CLAIM, 0).save_state(state)
    assert Checkpoint(options.checkpoint, CLAIM, 0).load_state() == state


@pytest.mark.parametrize(
    ("old", "new", "seed", "message"),
    [
        ("normalising", "other", 0, "of another claim: 'normalising', not 'other'"),
        ("B <= A", "A <= B", 0, "the claim has been changed"),
        ("Potential", "MaxPotential", 0, "the claim has been changed"),
        ("worlds=4", "worlds=5", 0, "the claim has been changed"),
        ("worlds=4", "worlds=4, where_defined=True", 0, "the claim has been changed"),
        ("", "", 1, "made with the seed 0, not 1"),
    ],
)
def test_the_checkpoint_of_another_search_is_rejected_and_left_unchanged(options, old, new, seed, message):
    falsify(CLAIM, replace(options, max_worlds=1))
    saved = options.checkpoint.read_text()
    with pytest.raises(SeparoidError, match=message):
        falsify(read_claims(TEXT.replace(old, new))[0], replace(options, seed=seed))
    assert options.checkpoint.read_text() == saved


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: text.replace('"decided": true', '"decided": false'),
        lambda _: "",
        lambda _: "[1, 2]",
        lambda _: '{"format": 1, "results": []}',
        lambda _: "[" * 10**5,
    ],
)
def test_a_corrupt_checkpoint_is_rejected(options, damage):
    falsify(CLAIM, replace(options, max_worlds=1))
    options.checkpoint.write_text(damage(options.checkpoint.read_text()))
    with pytest.raises(SeparoidError, match=r"search\.json: the file is damaged.*delete this one"):
        falsify(CLAIM, options)


def test_a_checkpoint_that_an_editor_saved_again_resumes(options):
    first = falsify(CLAIM, replace(options, max_worlds=2))
    text = json.dumps(json.loads(options.checkpoint.read_text()), indent=2, sort_keys=True)
    options.checkpoint.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert falsify(CLAIM, replace(options, max_worlds=2)) == first


def test_only_the_meaningful_source_text_identifies_the_claim(options):
    text = "def a(): return 1e-400\ndef b(): return 2\n@claim\ndef c(t: Weight):\n    assert t + a() < b()\n"
    reformatted = """
def b():
    "Two."
    return 2
@claim(source="A paper", expect="fails")
def c(
  t: Weight,  # a comment
):
  assert (t + a()
          < b()), "a message"
def a(): return 10.0e-401
"""
    state = SearchState(random_task_count=7)
    Checkpoint(options.checkpoint, read_claims(text)[0], 0).save_state(state)
    assert Checkpoint(options.checkpoint, read_claims(reformatted)[0], 0).load_state() == state
    with pytest.raises(SeparoidError, match="the claim has been changed"):
        Checkpoint(options.checkpoint, read_claims(text.replace("400", "401"))[0], 0).load_state()
    # Another typed tree for the same text, as after a change to the prelude or the reader.
    assert Checkpoint(options.checkpoint, replace(read_claims(text)[0], steps=()), 0).load_state() == state


def test_every_attribute_has_a_stored_key_of_its_own():
    for record_type, (_, keys) in encoding.RECORD_KEYS.items():
        assert set(keys) == {field.name for field in fields(record_type)}
        assert len(set(keys.values())) == len(keys)


def test_a_stored_pass_is_found_by_name_after_passes_are_deleted(options, monkeypatch):
    Checkpoint(options.checkpoint, CLAIM, 0).save_state(
        SearchState(tuple(SizeState((ShardState(),), 8, index) for index in range(8)))
    )
    remaining = [
        SearchPass("refute", 0),
        SearchPass("decide", 0),
        SearchPass("decide", 1),
        SearchPass("refute", 2),
        SearchPass("decide", 2),
    ]
    monkeypatch.setattr(encoding, "plan_passes", lambda _: remaining)
    sizes = Checkpoint(options.checkpoint, CLAIM, 0).load_state().sizes
    assert [(size.pass_index, size.pass_count) for size in sizes] == [(index, 5) for index in (0, 1, 2, 2, 3, 4, 3, 4)]


def test_another_enumeration_restarts_only_the_open_sizes(options, monkeypatch):
    closed = SizeState((ShardState(start=None),), 8, is_closed=True, is_tried=True, is_decided=True)
    in_progress = SizeState((ShardState(start=(1,), next_index=2, decided_mask=3),), 8)
    Checkpoint(options.checkpoint, CLAIM, 0).save_state(SearchState((closed, in_progress, closed, in_progress)))
    monkeypatch.setattr(migrations, "ENUMERATION_REVISION", migrations.ENUMERATION_REVISION + 1)
    assert Checkpoint(options.checkpoint, CLAIM, 0).load_state().sizes == (
        closed,
        SizeState((ShardState(),), 8),
        closed,
    )


def test_a_checkpoint_of_a_newer_version_is_rejected(options, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "SEMANTIC_MIGRATIONS", [*migrations.SEMANTIC_MIGRATIONS, None])
        Checkpoint(options.checkpoint, CLAIM, 0).save_state(SearchState())
    for text in (options.checkpoint.read_text(), '{"format": 3}'):
        options.checkpoint.write_text(text)
        with pytest.raises(SeparoidError, match="a newer version of separoid"):
            falsify(CLAIM, options)


def test_a_path_that_cannot_be_written_is_an_error_before_any_work(options, monkeypatch):
    monkeypatch.delattr(TaskRunner, "run_task")
    options.checkpoint.write_text("")
    with pytest.raises(SeparoidError, match="cannot write"):
        falsify(CLAIM, replace(options, checkpoint=options.checkpoint / "inside.json"))
