"""Markov trees on any family of compatible frames. Kohlas, section 6.1."""

import reprlib
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from operator import or_
from typing import Any

from exact.errors import SeparoidError
from exact.frames.frame import Frame
from exact.frames.independence import commute, independent, require_frames
from exact.frames.variables import format_labels, make_unknown_key_error, merge_variables
from exact.local.message_passing import CollectPhase
from exact.messages import escape_unprintable
from exact.svg import render_tree_svg

type Node = Hashable
type Labelling = Mapping[Any, Frame] | Sequence[Frame]
type Edges = Iterable[Sequence[Any]]

_MAX_DRAWN_NODES = 200  # in a notebook


class LabelledTree(Mapping[Any, Frame]):
    """A tree, as a mapping from its nodes to their frames. The nodes of a list of frames are 0, 1, 2, …"""

    def __init__(self, frames: Labelling, edges: Edges) -> None:
        if not isinstance(frames, Mapping | list | tuple) or not frames or not isinstance(edges, Iterable):
            raise SeparoidError('a tree needs frames and edges, as in MarkovTree({"u": A, "v": B}, [("u", "v")])')
        self._frames: dict[Any, Frame] = dict(frames) if isinstance(frames, Mapping) else dict(enumerate(frames))
        self._variables = _get_label_counts(self._frames.values())
        self.edges = tuple(map(self._read_edge, edges))
        self._neighbours: dict[Node, list[Node]] = {node: [] for node in self._frames}
        for a, b in self.edges:
            self._neighbours[a].append(b)
            self._neighbours[b].append(a)
        reached = set(self.order_from_root()[0])
        if unreached := [node for node in self if node not in reached]:
            raise SeparoidError(f"no path leads from {self.nodes[-1]!r} to {format_labels(unreached)}; add an edge")
        if len(self.edges) >= len(self):
            raise SeparoidError(f"the edges form a cycle: a tree of {len(self)} nodes has {len(self) - 1}; remove some")

    def _read_edge(self, edge: Any) -> tuple[Node, Node]:
        if not isinstance(edge, list | tuple | set | frozenset) or len(edge) != 2:
            raise SeparoidError(f"the edge {reprlib.repr(edge)} is not a pair of nodes")
        a, b = map(self.require_node, edge)
        return a, b

    def require_node(self, name: object) -> Node:
        """Return `name`. Raises SeparoidError unless it is a node."""
        if not isinstance(name, Hashable) or name not in self._frames:
            raise make_unknown_key_error(name, "one of the nodes", self._frames)
        return name

    @property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(self._frames)

    def __getitem__(self, node: Node) -> Frame:
        return self._frames[node]

    def __iter__(self) -> Iterator[Node]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LabelledTree):
            return NotImplemented
        return self._frames == other._frames and set(map(frozenset, self.edges)) == set(map(frozenset, other.edges))

    def order_from_root(self, root: Node | None = None) -> tuple[list[Node], list[int]]:
        """Return the nodes, each before its parent, and the indices of their parents.

        `root` defaults to the last node.
        """
        order = [self.nodes[-1] if root is None else self.require_node(root)]
        parent_indices = {order[0]: 0}
        for position, node in enumerate(order):
            for neighbour in self._neighbours[node]:
                if neighbour not in parent_indices:
                    parent_indices[neighbour] = position
                    order.append(neighbour)
        order.reverse()
        return order, [len(order) - 1 - parent_indices[node] for node in order[:-1]]

    def covering(self, domain: Frame) -> Node:
        """Return a node whose frame is at least as fine as `domain`."""
        likely_nodes = min((self._nodes_by_variable.get(name, []) for name in domain.names), key=len, default=[])
        for node in chain(likely_nodes, self):
            if domain <= self[node]:
                return node
        raise SeparoidError(f"no node of the tree covers {domain}; covering_tree(factors) finds a tree that does")

    @cached_property
    def _nodes_by_variable(self) -> dict[str, list[Node]]:
        nodes_by_variable: dict[str, list[Node]] = {}
        for node, frame in self.items():
            for name in frame.names:
                nodes_by_variable.setdefault(name, []).append(node)
        return nodes_by_variable

    def is_commuting_pair(self, a: Node, b: Node) -> bool:
        """Whether the frames of the nodes `a` and `b` are independent given their meet."""
        return self.is_multivariate or commute(self[a], self[b])

    @property
    def is_commutative(self) -> bool:
        """Whether all neighbours commute."""
        return all(self.is_commuting_pair(a, b) for a, b in self.edges)

    @cached_property
    def is_multivariate(self) -> bool:
        return self._variables is not None

    def find_markov_violation(self) -> str | None:
        """Describe a node v at which ⊥{Λ(V_{v,w}) : w ∈ ne(v)} | Λ(v) fails (6.26), or return None."""
        if self._variables is not None:
            return self._find_disconnected_variable(dict(zip(self, self._variables, strict=True)))
        for node, branches in self._join_branches().items():
            if len(branches) > 1 and not independent(*branches, given=self[node]):
                return (
                    f"the branches at the node {node!r}, which begin at {format_labels(self._neighbours[node])}, are "
                    "not independent given its frame; give it a finer frame, or merge it with a neighbour"
                )
        return None

    def _find_disconnected_variable(self, variables: Mapping[Node, Mapping[str, int]]) -> str | None:
        """Describe a variable whose nodes are not connected, or return None.

        `variables` gives each node's label counts.

        The number of components is the number of nodes with the variable minus the number of edges between them.
        """
        component_counts = Counter(name for node_variables in variables.values() for name in node_variables)
        component_counts.subtract(name for a, b in self.edges for name in variables[a] if name in variables[b])
        for name, count in component_counts.items():
            nodes = self._nodes_by_variable[name]
            if count > 1 and variables[nodes[0]][name] > 1:
                return (
                    f"the variable {name} is in the nodes {format_labels(nodes)} but not in all that lie between them; "
                    "add it to those, or let covering_tree find a tree"
                )
        return None

    def _join_branches(self) -> dict[Node, list[Frame]]:
        """Return, for each node, the join of the frames in each subtree that is attached to it."""
        order, parents = self.order_from_root()
        joins = CollectPhase(parents, [self[node] for node in order], or_, lambda frame, *_: frame)
        branches: dict[Node, list[Frame]] = {node: [] for node in self}
        for node, parent, upward, downward in zip(order, parents, joins.upward, joins.distribute()[1], strict=False):
            branches[node].append(downward)
            branches[order[parent]].append(upward)
        return branches

    def __repr__(self) -> str:
        nodes = [f"  {escape_unprintable(str(node))}: {frame!r}" for node, frame in self.items()]
        edges = ", ".join(escape_unprintable(f"{a} — {b}") for a, b in self.edges)
        return "\n".join([type(self).__name__, *nodes, f"  edges: {edges or 'none'}"])

    def _repr_svg_(self) -> str | None:
        labels = {node: f"{node}: {frame!r}" for node, frame in self.items()}
        return render_tree_svg(labels, self.edges) if len(self) <= _MAX_DRAWN_NODES else None


class MarkovTree(LabelledTree):
    """A labelled tree in which the branches at each node are independent given its frame. Definition 4."""

    def __init__(self, frames: Labelling, edges: Edges) -> None:
        super().__init__(frames, edges)
        if violation := self.find_markov_violation():
            raise SeparoidError(f"this is not a Markov tree: {violation}")


def is_markov_tree(frames: Labelling, edges: Edges) -> bool:
    """Whether `frames` and `edges` form a tree whose branches at each node are independent given its frame."""
    return LabelledTree(frames, edges).find_markov_violation() is None


def is_join_tree(frames: Labelling, edges: Edges) -> bool:
    """Whether Λ(u) ∧ Λ(w) ≤ Λ(v) whenever v is on the path from u to w. Every Markov tree is a join tree."""
    tree = LabelledTree(frames, edges)
    if tree.is_multivariate:
        return tree.find_markov_violation() is None
    for root in tree:
        order, parents = tree.order_from_root(root)
        # By induction along the path, it is enough that v is the last node before w.
        if not all(tree[root] & tree[w] <= tree[order[v]] for w, v in zip(order, parents, strict=False)):
            return False
    return True


def _get_label_counts(frames: Iterable[Frame]) -> list[dict[str, int]] | None:
    """Return each variable's label count in each of `frames`, or None unless all are products of equal variables."""
    frames = require_frames(frames)
    finest = merge_variables(frame.variables for frame in frames)
    for frame in frames:
        if not frame.is_product or any(len(v.labels) != len(finest[v.name].labels) for v in frame.variables):
            return None
    return [{v.name: len(v.labels) for v in frame.variables} for frame in frames]
