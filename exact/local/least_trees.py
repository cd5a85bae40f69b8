"""The covering Markov tree whose largest frame is least, by exhaustive search.

A factor can be made a leaf, a node with more than three neighbours can be split into copies, and an inner node with two
can be removed, all without a larger frame. So it is enough to search the trees with one leaf for each factor and three
neighbours at each inner node. The worlds are the elements of the join of the factors.

Such a tree is a Markov tree exactly when, for any two worlds x and y in one block of an inner node and any branch at
that node, some world agrees with y on the frames in the branch and with x on all others. The leaves determine that
world. So merging two blocks forces further merges or is impossible, and the search is a graph colouring under this
closure, which starts from the finest frames.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from exact.budget import Budget
from exact.frames.bitmasks import list_set_bits
from exact.frames.block_arrays import BlockArray, renumber_blocks
from exact.local.partition_trees import PartitionTree

type _Edges = list[tuple[int, int]]


class _Colouring(NamedTuple):
    """For each inner node and each world, as bitmasks: its block, and the worlds that must stay outside that block."""

    blocks: list[list[int]]
    conflicts: list[list[int]]

    def copy(self) -> _Colouring:
        return _Colouring([row.copy() for row in self.blocks], [row.copy() for row in self.conflicts])

    def forbid_merge(self, node: int, x: int, y: int) -> None:
        for a, b in (x, y), (y, x):
            for world in list_set_bits(self.blocks[node][a]):
                self.conflicts[node][world] |= self.blocks[node][b]


def iter_smaller_trees(factors: Sequence[BlockArray], size_bound: int, budget: Budget) -> Iterator[PartitionTree]:
    """Yield covering Markov trees of `factors` with ever smaller largest frames, all below `size_bound`.

    If `budget` lasts, no tree has a smaller largest frame than the last. No two worlds may agree on all `factors`.
    """
    lower_bound = max(int(blocks.max()) + 1 for blocks in factors)
    for edges in _iter_binary_trees(len(factors)):
        if size_bound <= lower_bound:
            return
        search = _Search(factors, edges, budget)
        start = search.build_finest_colouring()
        while size_bound > lower_bound and (colouring := search.find_colouring(start.copy(), size_bound - 1)):
            inner = [renumber_blocks(np.array([block.bit_length() for block in row])) for row in colouring.blocks]
            yield (tree := PartitionTree([*factors, *inner], edges))
            size_bound = tree.largest_size


def _iter_binary_trees(leaf_count: int) -> Iterator[_Edges]:
    """Yield each tree with the leaves 0 to `leaf_count` - 1 in which every other node has three neighbours."""

    def insert_leaves(edges: _Edges, leaf: int) -> Iterator[_Edges]:
        if leaf == leaf_count:
            yield edges
            return
        node = leaf_count + leaf - 2
        for index, (a, b) in enumerate(edges):
            yield from insert_leaves(
                [*edges[:index], *edges[index + 1 :], (a, node), (b, node), (leaf, node)], leaf + 1
            )

    return insert_leaves([(0, 1)], 2)


class _Search:
    """The frames of the inner nodes of one tree. Inner nodes are numbered from 0 here."""

    def __init__(self, factors: Sequence[BlockArray], edges: _Edges, budget: Budget) -> None:
        self.budget, leaf_count = budget, len(factors)
        self.nodes, self.worlds = range(leaf_count - 2), range(len(factors[0]))
        width = len(self.worlds).bit_length()
        # A world's code has a bit field for each factor, which holds the index of its block.
        self.codes = [sum(int(blocks[x]) << width * leaf for leaf, blocks in enumerate(factors)) for x in self.worlds]
        self.world_by_code = {code: world for world, code in enumerate(self.codes)}
        arcs = [*edges, *((b, a) for a, b in edges)]

        def collect_branch(parent: int, node: int) -> set[int]:
            return {node}.union(*(collect_branch(node, b) for a, b in arcs if a == node and b != parent))

        self.branches: list[list[tuple[int, list[bool]]]] = [[] for _ in self.nodes]
        for parent, node in arcs:
            if parent >= leaf_count:
                branch = collect_branch(parent, node)
                fields = sum((1 << width) - 1 << width * leaf for leaf in branch if leaf < leaf_count)
                self.branches[parent - leaf_count].append((fields, [leaf_count + v in branch for v in self.nodes]))

    def build_finest_colouring(self) -> _Colouring:
        """Return the colouring with one world in each block, with each merge forbidden that fails from there."""
        colouring = _Colouring(
            [[1 << x for x in self.worlds] for _ in self.nodes], [[0] * len(self.worlds) for _ in self.nodes]
        )
        for node, (x, y) in product(self.nodes, combinations(self.worlds, 2)):
            if not self._merge(colouring.copy(), node, x, y):
                colouring.forbid_merge(node, x, y)
        return colouring

    def find_colouring(self, colouring: _Colouring, max_size: int) -> _Colouring | None:
        """Return a coarsening of `colouring`, which is modified, with at most `max_size` blocks at each node."""
        while True:
            self.budget.charge_work(len(self.nodes) * len(self.worlds))
            choices = [
                (pairs, node) for node in self.nodes if (pairs := _list_merges(colouring, node, max_size)) is not None
            ]
            if not choices:
                return colouring
            pairs, node = min(choices, key=lambda choice: len(choice[0]))
            if not pairs:
                return None
            merged = colouring.copy()
            if self._merge(merged, node, *pairs[0]) and (result := self.find_colouring(merged, max_size)):
                return result
            colouring.forbid_merge(node, *pairs[0])

    def _merge(self, colouring: _Colouring, node: int, x: int, y: int) -> bool:
        """Merge the blocks of the worlds `x` and `y` at `node`, and all that this forces. A conflict gives False."""
        pending = [(node, x, y)]
        while pending:
            node, x, y = pending.pop()
            blocks, conflicts = colouring.blocks[node], colouring.conflicts[node]
            if blocks[x] == blocks[y]:
                continue
            if conflicts[x] & blocks[y]:
                return False
            for a, b in product(list_set_bits(blocks[x]), list_set_bits(blocks[y])):
                self.budget.charge_work(len(self.nodes))
                for (fields, is_in_branch), (outer, inner) in product(self.branches[node], [(a, b), (b, a)]):
                    mixed = self.world_by_code.get(self.codes[outer] & ~fields | self.codes[inner] & fields)
                    if mixed is None:
                        return False
                    pending += [(v, mixed, inner if is_in_branch[v] else outer) for v in self.nodes]
            block, conflict = blocks[x] | blocks[y], conflicts[x] | conflicts[y]
            for world in list_set_bits(block):
                blocks[world], conflicts[world] = block, conflict
        return True


def _list_merges(colouring: _Colouring, node: int, max_size: int) -> list[tuple[int, int]] | None:
    """Return pairs of worlds of which one must be merged at `node`, or None if it has at most `max_size` blocks.

    Among any `max_size` + 1 blocks two must be merged. They are chosen greedily, to leave few allowed pairs.
    """
    blocks, conflicts = colouring.blocks[node], colouring.conflicts[node]
    candidates = sorted({block.bit_length() - 1 for block in blocks}, key=lambda x: -conflicts[x].bit_count())
    if len(candidates) <= max_size:
        return None
    partners: dict[int, list[int]] = {x: [] for x in candidates}
    pairs = []
    for _ in range(max_size + 1):
        x = min(partners, key=lambda world: len(partners[world]))
        pairs += [(x, y) for y in partners.pop(x)]
        for y, chosen in partners.items():
            if not conflicts[x] & blocks[y]:
                chosen.append(x)
    return pairs[::-1]
