"""A Markov tree with small frames that covers given partitions, found by eliminating them one at a time.

A state of the search is a set of active partitions, each the root of a finished subtree. A partition L *separates* an
active partition if that is independent of the join of the other active ones given L. Each step attaches the partitions
that some L separates to a node with the frame L. Read backwards, the steps are a construction sequence, so the result
is a Markov tree (Kohlas, section 6.1).
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exact.frames.block_arrays import BlockArray, count_blocks, find_coarsening_map, join_partitions, renumber_blocks

MAX_JOINED_FACTORS = 6  # up to this many factors, each join of them is a candidate for a node
BACKTRACKING_WORK = 10_000_000  # array entries, after which no further order of elimination is tried
_CALL_WORK = 1000  # the cost of one numpy call, in array entries


class PartitionTree(NamedTuple):
    """The frame of each node as a block array, and the edges as pairs of indices into `frames`."""

    frames: list[BlockArray]
    edges: list[tuple[int, int]]

    @property
    def largest_size(self) -> int:
        return max(map(count_blocks, self.frames))


class _Node:
    """The root of a subtree. `keys` gives each world a random key of its block; a sum of keys identifies a join."""

    def __init__(self, blocks: BlockArray, generator: np.random.Generator) -> None:
        self.blocks, self.size = blocks, count_blocks(blocks)
        self.keys = generator.integers(2**64, size=self.size, dtype=np.uint64)[blocks]


class _State:
    """The active nodes, restricted to one world of each element of their join."""

    def __init__(self, nodes: Sequence[_Node], edges: tuple[tuple[_Node, _Node], ...]) -> None:
        self.nodes, self.edges = nodes, edges
        self.keys = np.sum([node.keys for node in nodes], axis=0, dtype=np.uint64)
        _, self.worlds, self.element_by_world = np.unique(self.keys, return_index=True, return_inverse=True)

    def join_others(self, node: _Node) -> tuple[NDArray[np.intp], BlockArray]:
        """Return the join of the active nodes other than `node`: the first world of each block, and the blocks."""
        keys = (self.keys - node.keys)[self.worlds]
        return np.unique(keys, return_index=True, return_inverse=True)[1:]

    @cached_property
    def other_joins(self) -> list[BlockArray]:
        return [self.join_others(node)[1] for node in self.nodes]

    def is_separated(self, index: int, given: BlockArray) -> bool:
        """Whether `given`, a coarsening of the join of the active nodes, separates the node at `index`."""
        given = given[self.worlds]
        own, others = (
            _count_per_block(part, given) for part in (self.nodes[index].blocks[self.worlds], self.other_joins[index])
        )
        return int(own @ others) == len(self.worlds)


def _count_per_block(blocks: BlockArray, given: BlockArray) -> NDArray[np.intp]:
    """Return, for each block of `given`, the number of `blocks` that meet it."""
    size = count_blocks(blocks)
    pairs = given * size + blocks
    is_dense = count_blocks(given) * size <= len(blocks)  # then counting is faster than sorting
    return np.bincount((np.flatnonzero(np.bincount(pairs)) if is_dense else np.unique(pairs)) // size)


def find_small_tree(factors: Sequence[BlockArray]) -> PartitionTree:
    """Return a Markov tree with a node at least as fine as each of `factors`, which partition the same worlds.

    The search takes the smallest new frame first, and then backtracks for a fixed amount of work.
    """
    return _Search(factors).run()


class _Search:
    def __init__(self, factors: Sequence[BlockArray]) -> None:
        self.generator = np.random.default_rng(0)
        self.factors = [_Node(renumber_blocks(blocks), self.generator) for blocks in factors]
        self.lower_bound = max(node.size for node in self.factors)
        self.step_work = len(factors[0]) + _CALL_WORK
        self.remaining_work = BACKTRACKING_WORK
        self.best: PartitionTree | None = None
        self.best_size = len(factors[0]) + 1
        self.visited_sizes: dict[frozenset[int], int] = {}
        self.joins: list[BlockArray] = []
        for node in self.factors if len(factors) <= MAX_JOINED_FACTORS else ():
            self.joins += [node.blocks, *(join_partitions(node.blocks, other) for other in self.joins)]

    def run(self) -> PartitionTree:
        self._visit(_State(self.factors, ()), self.lower_bound)
        assert self.best is not None
        return self.best

    def _visit(self, state: _State, largest_size: int) -> None:
        state = self._attach_leaves(state)
        if len(state.nodes) == 1:
            nodes = list(dict.fromkeys([*state.nodes, *(node for edge in state.edges for node in edge)]))
            edges = [(nodes.index(a), nodes.index(b)) for a, b in state.edges]
            self.best, self.best_size = PartitionTree([node.blocks for node in nodes], edges), largest_size
            return
        key = frozenset(hash(node.blocks.tobytes()) for node in state.nodes)
        if self.visited_sizes.get(key, self.best_size) <= largest_size:
            return
        self.visited_sizes[key] = largest_size
        for blocks in self._iter_candidates(state):
            size = max(largest_size, count_blocks(blocks))
            if size >= self.best_size or (self.best is not None and self.remaining_work < 0):
                return
            self.remaining_work -= 4 * len(state.nodes) * self.step_work
            children = [node for index, node in enumerate(state.nodes) if state.is_separated(index, blocks)]
            if len(children) > 1:
                parent = _Node(blocks, self.generator)
                remaining = [parent, *(node for node in state.nodes if node not in children)]
                self._visit(_State(remaining, (*state.edges, *((child, parent) for child in children))), size)

    def _attach_leaves(self, state: _State) -> _State:
        """Attach each active node that another one separates to that one, until none is left. No frame grows."""
        pending = list(state.nodes)
        while pending and len(state.nodes) > 1:
            node = pending.pop()
            self.remaining_work -= 2 * len(state.nodes) * self.step_work
            other_worlds = state.worlds[state.join_others(node)[0]]
            others = [other for other in state.nodes if other is not node]
            for other in others:
                own_counts = _count_per_block(node.blocks[state.worlds], other.blocks[state.worlds])
                if own_counts[other.blocks[other_worlds]].sum() == len(state.worlds):
                    state = _State(others, (*state.edges, (node, other)))
                    pending = [*(each for each in others if each not in pending), *pending]
                    break
        return state

    def _iter_candidates(self, state: _State) -> Iterator[BlockArray]:
        """Yield frames that may separate several active nodes, the smallest first."""
        self.remaining_work -= (len(state.nodes) ** 2 + len(self.joins)) * self.step_work
        separators = [self._find_separator(state, index) for index in range(len(state.nodes))]
        pairs = list(combinations(separators, 2))
        pairs += [
            (blocks[state.worlds],) * 2
            for blocks in self.joins
            if find_coarsening_map(state.element_by_world, blocks) is not None
        ]
        for a, b in sorted(pairs, key=lambda pair: _count_per_block(*pair).sum()):
            yield renumber_blocks(join_partitions(a, b)[state.element_by_world])

    def _find_separator(self, state: _State, index: int) -> BlockArray:
        """Return the coarsest coarsening of the node at `index` that separates it.

        Two blocks are merged if they meet the same blocks of the join of the other nodes.
        """
        node, others = state.nodes[index], state.other_joins[index]
        blocks, signatures = node.blocks[state.worlds], np.zeros(node.size, np.uint64)
        np.add.at(signatures, blocks, _Node(others, self.generator).keys)
        return np.unique(signatures, return_inverse=True)[1][blocks]
