"""A covering Markov tree for any compatible frames. Kohlas (section 6.1) leaves open how to find one."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np

from exact.budget import UNLIMITED_WORK, Budget, WorkLimitExceeded
from exact.errors import SeparoidError
from exact.frames.block_arrays import BlockArray, count_blocks, find_coarsening_map, join_partitions
from exact.frames.frame import Frame
from exact.frames.independence import require_frames
from exact.frames.limits import MAX_TABLE_ENTRIES
from exact.frames.structure import compute_block_arrays
from exact.frames.variables import merge_variables
from exact.local.elimination import build_join_tree
from exact.local.least_trees import iter_smaller_trees
from exact.local.partition_trees import PartitionTree, find_small_tree
from exact.local.trees import MarkovTree
from exact.valuations.table import TableValuation

# Partitions are searched up to this many frames, and up to this product of the worlds and the squared number of frames.
MAX_SEARCH_FRAMES, MAX_SEARCH_SIZE = 64, 2**25
# For each number of factors, the number of elements of their join up to which the exhaustive search runs to its end.
MAX_EXACT_ELEMENTS = frozendict({3: 32, 4: 24, 5: 16, 6: 12})
# Up to these numbers of factors and elements, it runs for `EXHAUSTIVE_WORK` units.
MAX_TRIED_FACTORS, MAX_TRIED_ELEMENTS, EXHAUSTIVE_WORK = 7, 64, 200_000


def covering_tree(domains: Iterable[Any]) -> MarkovTree:
    """Return a Markov tree with a node at least as fine as each of `domains`, which are frames or valuations.

    Products of variables get a join tree by variable elimination; for tables, that is refused as soon as one would be
    too large. If some frames are other partitions, the nodes are partitions too, and the largest one is minimized.
    """
    if not isinstance(domains, Iterable) or isinstance(domains, Frame):
        raise SeparoidError("covering_tree takes one list of frames or valuations")
    items = list(domains)
    frames = require_frames(getattr(item, "domain", item) for item in items)
    worlds = Frame.from_variables(tuple(merge_variables(frame.variables for frame in frames).values()))
    is_too_large = len(frames) > MAX_SEARCH_FRAMES or worlds.size * len(frames) ** 2 > MAX_SEARCH_SIZE
    if is_too_large or all(frame.is_product for frame in frames):
        return _cover_variables(
            frames, worlds, MAX_TABLE_ENTRIES if any(isinstance(item, TableValuation) for item in items) else None
        )
    tree = _cover_partitions(frames, worlds)
    if len(worlds.variables) > 1:
        return min(tree, _cover_variables(frames, worlds, None), key=lambda each: max(f.size for f in each.values()))
    return tree


def _cover_variables(frames: Sequence[Frame], worlds: Frame, limit: int | None) -> MarkovTree:
    """Return a join tree in which each of `frames` counts as the product of the variables that it divides."""
    scopes = [frozenset(map(worlds.axes.__getitem__, frame.axes)) for frame in frames]
    cliques, parents, _ = build_join_tree(scopes, worlds.shape, limit=limit)
    nodes = [Frame.from_variables(tuple(worlds.variables[index] for index in sorted(clique))) for clique in cliques]
    return MarkovTree(nodes, enumerate(parents))


def _cover_partitions(frames: Sequence[Frame], worlds: Frame) -> MarkovTree:
    """Return a tree of coarsenings of the join of `frames`. A node that equals one of `frames` keeps its labels."""
    all_blocks = compute_block_arrays(*frames)
    element_by_world = reduce(join_partitions, all_blocks)
    _, representatives = np.unique(element_by_world, return_index=True)
    factors: list[BlockArray] = []
    for blocks in sorted((blocks[representatives] for blocks in all_blocks), key=count_blocks, reverse=True):
        if all(find_coarsening_map(finer, blocks) is None for finer in factors):
            factors.append(blocks)
    tree = find_small_tree(factors)
    if 2 < len(factors) <= MAX_TRIED_FACTORS and len(representatives) <= MAX_TRIED_ELEMENTS:
        is_exact = len(representatives) <= MAX_EXACT_ELEMENTS.get(len(factors), 0)
        budget = Budget(UNLIMITED_WORK if is_exact else EXHAUSTIVE_WORK)
        with suppress(WorkLimitExceeded):
            for smaller in iter_smaller_trees(factors, tree.largest_size, budget):
                tree = smaller
    nodes, edges = _contract_edges(tree)
    found = [Frame.from_variables(worlds.variables, blocks[element_by_world]) for blocks in nodes]
    return MarkovTree([next((frame for frame in frames if frame == node), node) for node in found], edges)


def _contract_edges(tree: PartitionTree) -> PartitionTree:
    """Return `tree` with each node merged into a neighbour that is at least as fine. It stays a Markov tree."""
    edges, nodes = tree.edges, list(range(len(tree.frames)))
    while True:
        arcs = (arc for a, b in edges for arc in [(a, b), (b, a)])
        arc = next(((a, b) for a, b in arcs if find_coarsening_map(tree.frames[b], tree.frames[a]) is not None), None)
        if arc is None:
            return PartitionTree(
                [tree.frames[node] for node in nodes], [(nodes.index(a), nodes.index(b)) for a, b in edges]
            )
        coarse, fine = arc
        nodes.remove(coarse)
        edges = [(fine if a == coarse else a, fine if b == coarse else b) for a, b in edges if {a, b} != {coarse, fine}]
