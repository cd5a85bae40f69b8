"""Covering Markov trees on general partitions, against a brute force that shares no code with the search."""

from itertools import combinations, pairwise, permutations, product
from math import prod
from random import Random

import pytest

from exact import Frame, Potential, covering_tree, shenoy_shafer
from exact.local import covering


def iter_partitions(items):
    if not items:
        yield []
        return
    for blocks in iter_partitions(items[1:]):
        yield [[items[0]], *blocks]
        for index, block in enumerate(blocks):
            yield [*blocks[:index], [items[0], *block], *blocks[index + 1 :]]


def to_labels(blocks):
    return tuple(index for _, index in sorted((world, index) for index, block in enumerate(blocks) for world in block))


def to_frame(worlds, labels):
    return worlds.coarsen([[w for w, label in enumerate(labels) if label == value] for value in dict.fromkeys(labels)])


def join_labels(labellings):
    return list(zip(*labellings, strict=True))


def is_markov(nodes, edges):
    """Definition 4, on tuples that label each world."""

    def collect_branch(parent, node):
        neighbours = [b if a == node else a for a, b in edges if node in (a, b)]
        return [nodes[node], *(each for other in neighbours if other != parent for each in collect_branch(node, other))]

    for node, labels in enumerate(nodes):
        branches = [join_labels(collect_branch(node, b if a == node else a)) for a, b in edges if node in (a, b)]
        for value in set(labels) if len(branches) > 1 else ():
            rows = {row for row, label in zip(join_labels(branches), labels, strict=True) if label == value}
            if len(rows) != prod(len(set(column)) for column in zip(*rows, strict=True)):
                return False
    return True


def find_least_size(factors, candidates):
    """The least largest frame of a tree with a leaf for each of 3 or 4 factors, and one or two inner nodes."""
    candidates = sorted(candidates, key=lambda labels: len(set(labels)))
    count, lower_bound = len(factors), max(len(set(labels)) for labels in factors)
    for index, largest in enumerate(candidates):
        if is_markov([*factors, largest], [(leaf, count) for leaf in range(count)]):
            return max(lower_bound, len(set(largest)))
        for other, pair in product(candidates[:index], combinations(range(4), 2)) if count == 4 else ():
            if is_markov([*factors, largest, other], [(4, 5), *((leaf, 4 + (leaf in pair)) for leaf in range(4))]):
                return max(lower_bound, len(set(largest)))
    raise AssertionError("the finest frame always gives a Markov tree")


def get_largest_size(factors):
    worlds = Frame(range(len(factors[0])))
    frames = [to_frame(worlds, labels) for labels in factors]
    tree = covering_tree(frames)
    nodes = [to_labels(node.labels) for node in tree.values()]
    assert is_markov(nodes, tree.edges)
    assert all(any(len(set(join_labels([node, labels]))) == len(set(node)) for node in nodes) for labels in factors)
    return max(len(set(node)) for node in nodes)


def draw_factors(random, factor_count, world_count):
    rows = random.sample(list(product(*(range(random.choice([2, 2, 3])) for _ in range(factor_count)))), world_count)
    return join_labels(rows)


@pytest.mark.parametrize(("factor_count", "world_count", "sample_count"), [(3, 6, 40), (3, 7, 10), (4, 5, 6)])
def test_largest_frame_is_least_among_all_partitions(factor_count, world_count, sample_count):
    random, candidates = Random(world_count), [to_labels(blocks) for blocks in iter_partitions(range(world_count))]
    for _ in range(sample_count):
        factors = draw_factors(random, factor_count, world_count)
        assert get_largest_size(factors) == find_least_size(factors, candidates)


def test_exhaustive_search_improves_on_elimination(monkeypatch):
    samples = [draw_factors(Random(seed), 4, 11) for seed in range(12)]
    least_sizes = list(map(get_largest_size, samples))
    monkeypatch.setattr(covering, "MAX_TRIED_FACTORS", 0)
    differences = [get_largest_size(factors) - size for factors, size in zip(samples, least_sizes, strict=True)]
    assert min(differences) >= 0 < max(differences)


def test_elimination_is_no_worse_than_any_tree_of_joins(monkeypatch):
    monkeypatch.setattr(covering, "MAX_TRIED_FACTORS", 0)
    random = Random(1)
    for _ in range(25):
        factors = draw_factors(random, 4, random.randint(6, 16))
        joins = [join_labels(chosen) for count in range(1, 5) for chosen in combinations(factors, count)]
        assert get_largest_size(factors) <= find_least_size(factors, joins)


@pytest.mark.parametrize(
    ("scopes", "expected_size"),
    [
        ([(i, i + 1) for i in range(7)], 4),
        ([(i, (i + 1) % 8) for i in range(8)], 8),
        ([(i, j) for i, j in combinations(range(9), 2) if j - i == 3 or (j - i == 1 and j % 3)], 16),
    ],
    ids=["path", "cycle", "grid"],
)
def test_flattened_product_gets_its_treewidth(scopes, expected_size):
    rows = list(product([0, 1], repeat=max(map(max, scopes)) + 1))
    factors = [[tuple(row[index] for index in scope) for row in rows] for scope in scopes]
    Random(0).shuffle(factors)
    assert get_largest_size(factors) == expected_size


def test_frames_that_form_a_markov_tree_are_its_nodes():
    rows = [row for row in product(range(3), repeat=8) if all(abs(a - b) < 2 for a, b in pairwise(row))]
    worlds = Frame(range(len(rows)))
    frames = [to_frame(worlds, column) for column in zip(*rows, strict=True)]
    assert set(covering_tree(frames[::2] + frames[1::2]).values()) == set(frames)


def test_marginals_on_the_tree_are_those_of_the_product():
    random, worlds = Random(2), Frame(range(12))
    for _ in range(3):
        frames = [to_frame(worlds, labels) for labels in draw_factors(random, 6, 12)]
        factors = [Potential(frame, [random.randint(0, 5) for _ in frame]) for frame in frames]
        tree, joint = covering_tree(factors), prod(factors[1:], start=factors[0])
        assert all(marginal == joint.transport(tree[node]) for node, marginal in shenoy_shafer(tree, factors).items())


def test_one_or_two_partitions_and_repeats():
    worlds = Frame([1, 2, 3])
    left, right = worlds.coarsen({"a": [1, 2], "b": [3]}), worlds.coarsen([[1, 3], [2]])
    assert [frame.labels for frame in covering_tree([left, left]).values()] == [("a", "b")]
    for frames in permutations([left, right, left & right]):
        assert set(covering_tree(frames).values()) == {left, right}


def test_too_many_worlds_to_list_fall_back_to_variables():
    variables = [Frame(range(4), name=f"X{index}") for index in range(40)]
    frames = [a.coarsen([[0, 1], [2, 3]]) | b for a, b in pairwise(variables)]
    assert max(frame.size for frame in covering_tree(frames).values()) == 16
