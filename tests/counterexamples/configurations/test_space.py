from itertools import permutations, product
from random import Random

import pytest

from counterexamples.batches.prefilter import ConfigurationBatch, Prefilter
from counterexamples.configurations import enumeration, generators, symmetry
from counterexamples.configurations.space import ConfigurationSpace
from exact.claims.reader import read_claims
from exact.claims.reference.evaluator import Evaluator, is_valid_instance
from exact.claims.reference.instances import Instance, count_distinguished_worlds
from exact.claims.reference.partitions import list_worlds

ABL = "A: Frame, B: Frame, L: Frame"


def parse_claim(parameters, assumption="bottom == bottom"):
    return read_claims(f"@claim\ndef c({parameters}):\n    assume({assumption})\n    assert bottom == bottom\n")[0]


def list_configurations(space, worlds, **options):
    return [
        batch.get_configuration(row) for batch, _ in space.iter_batches(worlds, **options) for row in range(len(batch))
    ]


def list_paths(space, worlds, **options):
    return [tuple(path) for batch, _ in space.iter_batches(worlds, **options) for path in batch.paths.tolist()]


def list_all_partitions(worlds):
    return sorted({generators.partition_by_label(labels) for labels in product(range(worlds), repeat=worlds)})


def compute_canonical_form(instance):
    def permute_frame(frame, permutation):
        return tuple(sorted(sum(1 << permutation[world] for world in list_worlds(block)) for block in frame))

    frames = [frame for _, frame in sorted(instance.values.items())]
    return min(
        tuple(permute_frame(frame, order) for frame in frames) for order in permutations(range(instance.world_count))
    )


@pytest.mark.parametrize(
    ("parameters", "assumption", "counts"),
    [
        ("A: Frame, B: Frame", "A == A", [1, 3, 6, 16, 34, 90, 211, 558, 1430]),
        (ABL, "A == A", [1, 7, 29, 209, 1456, 13_748, 145_680, 1_826_926]),
        (ABL, "independent(A, B, given=L)", [1, 6, 20, 102, 437, 2341, 12_337, 72_171, 438_356]),
        (ABL + ", X: Frame", "A == A", [1, 15, 134, 2704, 68_034, 2_531_723]),
    ],
)
def test_configuration_counts_match_the_known_values(parameters, assumption, counts):
    space = ConfigurationSpace(parse_claim(parameters, assumption))
    assert [sum(len(batch) for batch, _ in space.iter_batches(n)) for n in range(1, len(counts) + 1)] == counts


@pytest.mark.parametrize(
    ("parameters", "assumption"),
    [
        ("A: Frame", "A == A"),
        ("A: Frame, B: Frame", "commute(A, B)"),
        ("A: Frame, B: Frame", "independent(A, B)"),
        ("A: Frame, B: Frame", "independent(A, A)"),
        ("A: Frame, B: Frame", "independent(A, A, given=B)"),
        ("A: Frame, B: Frame", "A <= B and B <= A"),
        ("A: Frame[2], B: Frame", "A <= A"),
        (ABL, "L <= B <= A"),
        (ABL, "L <= A | B and A <= L | B"),
        (ABL, "independent(A, B)"),
        (ABL, "independent(A | L, B)"),
        (ABL, "independent(A | B, B | L, given=B)"),
        (ABL, "independent(A, bottom, given=L | B)"),
        (ABL, "independent(A, L, given=L) and B <= A"),
        (ABL, "independent(A, B, given=L) and L <= A"),
        (ABL, "independent(A, B, given=L) and independent(A, L, given=B)"),
        (ABL, "not independent(A, B, given=L) or len(A) == 2"),
        ("A: Variable, B: Variable, C: Variable", "A == A"),
        ("A: Variable[2], B: Variable, C: Variable", "A == A"),
        ("A: Variable, B: Variable, L: Frame", "A == A"),
    ],
)
def test_each_configuration_is_enumerated_once_as_by_brute_force(parameters, assumption):
    claim = parse_claim(parameters, assumption)
    evaluator, names = Evaluator(claim), [parameter.name for parameter in claim.parameters]
    for worlds in range(1, 5):
        instances = (
            Instance(worlds, dict(zip(names, frames, strict=True)))
            for frames in product(list_all_partitions(worlds), repeat=len(names))
        )
        satisfying = (
            each
            for each in instances
            if count_distinguished_worlds(claim, each) == worlds and evaluator.run_claim(each).status == "holds"
        )
        expected = {compute_canonical_form(each) for each in satisfying if is_valid_instance(claim, each)}
        assert sorted(map(compute_canonical_form, list_configurations(ConfigurationSpace(claim), worlds))) == sorted(
            expected
        )


def test_a_generated_independence_gives_the_same_count_as_a_filtered_one():
    parameters, assumption = ABL + ", C: Frame", "independent(A, B, C, given=L)"
    built = ConfigurationSpace(parse_claim(parameters, assumption))
    tested = ConfigurationSpace(parse_claim(parameters, f"{assumption} or A != A"))
    assert len(list_paths(built, 5)) == len(list_paths(tested, 5)) > 1000


@pytest.mark.parametrize("max_uncached_worlds", [0, 4])
def test_the_plan_for_random_assumptions_loses_no_configuration(max_uncached_worlds, monkeypatch):
    monkeypatch.setattr(enumeration, "MAX_UNCACHED_WORLDS", max_uncached_worlds)
    random, unconstrained_space = Random(0), ConfigurationSpace(parse_claim(ABL + ", C: Frame"))

    def draw_join():
        return " | ".join(random.sample("ABLC", random.choice([0, 1, 1, 1, 2]))) or "bottom"

    def draw_condition():
        parts = ", ".join(draw_join() for _ in range(random.randint(2, 3)))
        return random.choice([f"{draw_join()} <= {draw_join()}", f"independent({parts}, given={draw_join()})"])

    batch = ConfigurationBatch.from_configurations(list_configurations(unconstrained_space, 4), range(2704))
    for _ in range(60):
        assumption = " and ".join(
            random.choice(["", "", "", "not "]) + draw_condition() for _ in range(random.randint(1, 3))
        )
        claim = parse_claim(ABL + ", C: Frame", assumption)
        [result] = Prefilter(claim).filter_batch(batch, float("inf"))
        assert len(list_paths(ConfigurationSpace(claim), 4)) == result.holds.sum(), assumption


def test_an_assumption_after_an_assertion_removes_nothing():
    [claim] = read_claims("@claim\ndef c(A: Frame, B: Frame):\n assert A == A\n assume(A <= B)\n assert A == A")
    assert len(list_paths(ConfigurationSpace(claim), 4)) == 16


def test_a_claim_with_no_frames_has_one_configuration():
    space = ConfigurationSpace(parse_claim("t: Weight"))
    assert (list_configurations(space, 1), list_configurations(space, 2), space.max_size) == ([Instance(1, {})], [], 1)


@pytest.mark.parametrize(
    ("claim", "worlds"),
    [
        ((ABL, "independent(A, B, given=L)"), 6),
        (("A: Frame, B: Frame",), 5),
        (("A: Variable, B: Variable, C: Variable",), 72),
    ],
)
def test_shards_partition_a_size_and_resume_from_any_path(claim, worlds, monkeypatch):
    monkeypatch.setattr(enumeration, "BATCH_PREFIXES", 3)
    monkeypatch.setattr(enumeration, "MAX_UNCACHED_WORLDS", 5)
    space = ConfigurationSpace(parse_claim(*claim))
    all_paths = list_paths(space, worlds)
    assert all_paths == sorted(all_paths)
    for shards in (2, 7, 200):
        assert (
            sorted(
                path
                for shard in range(shards)
                for path in list_paths(space, worlds, shard_index=shard, shard_count=shards)
            )
            == all_paths
        )
    shard = {"shard_index": 1, "shard_count": 3}
    shard_paths, seen_count = list_paths(space, worlds, **shard), 0
    for batch, next_start in list(space.iter_batches(worlds, **shard)):
        seen_count += len(batch)
        assert list_paths(space, worlds, start=next_start, **shard) == shard_paths[seen_count:]
    assert (
        list_paths(space, worlds, start=shard_paths[len(shard_paths) // 2], **shard)
        == shard_paths[len(shard_paths) // 2 :]
    )


def test_clearing_the_group_cache_does_not_change_the_count(monkeypatch):
    monkeypatch.setattr(symmetry, "MAX_CACHE_WORDS", 500)
    assert len(list_paths(ConfigurationSpace(parse_claim(ABL)), 5)) == 1456


@pytest.mark.parametrize(
    "parameters", [ABL, "A: Variable, B: Variable[3], L: Frame", "A: Variable, B: Variable[2], L: Variable"]
)
def test_random_configurations_are_instances_of_a_size_in_range(parameters):
    claim, random = parse_claim(parameters), Random(0)
    space = ConfigurationSpace(claim)
    batches = [space.draw_batch(random, 6, 14, float("inf")) for _ in range(40)]
    configurations = [batch.get_configuration(0) for batch in batches if batch]
    assert len({each.world_count for each in configurations}) > 1
    assert all(
        is_valid_instance(claim, each) and 6 <= count_distinguished_worlds(claim, each) == each.world_count <= 14
        for each in configurations
    )
