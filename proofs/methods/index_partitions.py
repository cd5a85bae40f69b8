"""Finitely many index partitions that cover every index set and every tree: explicit indices, and regions of others.

A region is a non-empty set of indices of which nothing else is known. In a tree, the region beyond a node holds
all its branches that have no explicit node, and the region between two nodes holds the rest of what joins them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

from exact.errors import SeparoidError


class MethodNotApplicableError(SeparoidError):
    """The proof method does not cover the claim."""

    def __init__(self, cause: str = "its method of proof does not apply to the claim") -> None:
        super().__init__(cause)


@dataclass(frozen=True, eq=False)
class LoopVariable:
    """The variable of one loop over `region`. With `node`, it ranges over that node's neighbours in the region."""

    region: str
    node: int | None = None
    branch_of: LoopVariable | None = None  # if set, it ranges over the branch behind that neighbour


class PathNeighbour(NamedTuple):
    """The neighbour of `node` on the path to `towards`, an explicit node that is not adjacent."""

    node: int
    towards: int


SymbolicIndex = int | LoopVariable | PathNeighbour


@dataclass(frozen=True)
class IndexPartition:
    """A partition of an index set or a tree into the explicit `nodes` and regions of other indices."""

    nodes: tuple[int, ...] = (1,)
    edges: tuple[tuple[int, int], ...] | None = None  # None for a plain index set
    path_edge: tuple[int, int] | None = None  # the one edge that stands for a longer path
    region_nodes: tuple[int, ...] = ()  # the nodes with a region beyond them; a plain index set has its one region at 1

    def __str__(self) -> str:
        if self.edges is None:
            return (
                f"the indices {', '.join(map(str, self.nodes))}{' and any others' if self.region_nodes else ' alone'}"
            )
        edges = ", ".join(f"{v}{'-…-' if (v, w) == self.path_edge else '-'}{w}" for v, w in self.edges)
        suffix = (
            f" with any further branches at {' and '.join(map(str, self.region_nodes))}" if self.region_nodes else ""
        )
        return f"the tree {edges or self.nodes[0]}{suffix}"

    def iter_placements(self, neighbour_of: int | None = None) -> Iterator[tuple[IndexPartition, int]]:
        """Yield (partition, node) for each position of one more index, or of one more neighbour of `neighbour_of`.

        The regions are chosen afterwards.
        """
        new_node = max(self.nodes) + 1
        extended = replace(self, nodes=(*self.nodes, new_node))
        if self.path_edge and (neighbour_of is None or neighbour_of in self.path_edge):
            raise MethodNotApplicableError
        yield from (
            (self, node) for node in (self.nodes if neighbour_of is None else self._list_adjacent_nodes(neighbour_of))
        )
        if self.edges is None:
            yield extended, new_node
            return
        for node in self.nodes if neighbour_of is None else [neighbour_of]:
            yield replace(extended, edges=(*self.edges, (node, new_node))), new_node
            if neighbour_of is None:
                yield replace(extended, edges=(*self.edges, (node, new_node)), path_edge=(node, new_node)), new_node

    def iter_region_choices(self) -> Iterator[IndexPartition]:
        """Yield this partition with a region attached to each subset of its nodes."""
        candidates = self.nodes if self.edges is not None else self.nodes[:1]
        return (
            replace(self, region_nodes=chosen)
            for count in range(len(candidates) + 1)
            for chosen in combinations(candidates, count)
        )

    def get_subtree(self, v: int, w: int) -> IndexPartition:
        """Return the component that contains `w` after the edge between `v` and `w` is removed."""
        nodes = [w]
        for node in nodes:
            nodes += [other for other in self._list_adjacent_nodes(node) if other != v and other not in nodes]
        edges = tuple(edge for edge in self.edges or () if set(edge) <= set(nodes))
        region_nodes = tuple(node for node in self.region_nodes if node in nodes)
        return IndexPartition(
            tuple(sorted(nodes)), edges, self.path_edge if self.path_edge in edges else None, region_nodes
        )

    def list_indices(self) -> list[SymbolicIndex]:
        """Return the explicit nodes, and a loop variable for each region."""
        return [
            *self.nodes,
            *(LoopVariable(self._get_region_name(node)) for node in self.region_nodes),
            *self._list_path_regions(self.path_edge),
        ]

    def list_neighbours(self, v: SymbolicIndex) -> list[SymbolicIndex]:
        """Return the neighbours of the explicit node `v`, with a loop variable for those in its region."""
        if not isinstance(v, int):
            raise MethodNotApplicableError
        explicit = [
            PathNeighbour(v, w) if self.path_edge in ((v, w), (w, v)) else w for w in self._list_adjacent_nodes(v)
        ]
        return [*explicit, *([LoopVariable(self._get_region_name(v), node=v)] if v in self.region_nodes else [])]

    def list_branch(self, v: SymbolicIndex, w: SymbolicIndex) -> list[SymbolicIndex]:
        """Return the indices of the branch of `v` that contains its neighbour `w`."""
        if isinstance(w, LoopVariable) and isinstance(v, int) and w.node == v:
            return [LoopVariable(w.region, branch_of=w)]
        if not isinstance(v, int) or w not in self.list_neighbours(v):
            raise MethodNotApplicableError
        if isinstance(w, PathNeighbour):
            return [*self.get_subtree(v, w.towards).list_indices(), *self._list_path_regions(self.path_edge)]
        assert isinstance(w, int)
        return self.get_subtree(v, w).list_indices()

    def _list_adjacent_nodes(self, node: int) -> list[int]:
        return [v + w - node for v, w in self.edges or () if node in (v, w)]

    def _get_region_name(self, node: int) -> str:
        return "the others" if self.edges is None else f"beyond {node}"

    @staticmethod
    def _list_path_regions(path_edge: tuple[int, int] | None) -> list[SymbolicIndex]:
        return [LoopVariable(f"between {path_edge[0]} and {path_edge[1]}")] if path_edge else []
