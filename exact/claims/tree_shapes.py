"""Small trees up to isomorphism. A tree maps each of the nodes 1 to n to its neighbours."""

from collections.abc import Iterable, Sequence
from functools import cache

Tree = dict[int, tuple[int, ...]]


def build_tree(size: int, edges: Iterable[tuple[int, int]]) -> Tree:
    """Return the tree on the nodes 1 to `size` with `edges`."""
    tree: Tree = dict.fromkeys(range(1, size + 1), ())
    for v, w in edges:
        tree[v] += (w,)
        tree[w] += (v,)
    return tree


def list_edges(tree: Tree) -> tuple[tuple[int, int], ...]:
    return tuple((v, w) for v in tree for w in tree[v] if v < w)


def compute_canonical_form(tree: Tree, marked: Sequence[int] = ()) -> str:
    """Return a string that is equal for two trees exactly when they are isomorphic, with `marked` nodes matched in
    order.
    """

    def encode_subtree(node: int, parent: int) -> str:
        marks = [position for position, mark in enumerate(marked) if mark == node]
        return f"({marks}{''.join(sorted(encode_subtree(w, node) for w in tree[node] if w != parent))})"

    return min(encode_subtree(root, 0) for root in marked[:1] or tree)


@cache
def enumerate_trees(size: int) -> list[Tree]:
    """Return one tree of `size` nodes from each isomorphism class, by adding a leaf to each smaller tree."""
    if size == 1:
        return [build_tree(1, ())]
    extended = (
        build_tree(size, [*list_edges(tree), (node, size)]) for tree in enumerate_trees(size - 1) for node in tree
    )
    return list({compute_canonical_form(tree): tree for tree in extended}.values())


def compute_distances(tree: Tree, start: int) -> dict[int, int]:
    """Return the distance from `start` to each node of `tree`, by breadth-first search."""
    distances, queue = {start: 0}, [start]
    for node in queue:
        new = [w for w in tree[node] if w not in distances]
        distances |= dict.fromkeys(new, distances[node] + 1)
        queue += new
    return distances


def branch(tree: Tree, v: int, w: int) -> tuple[int, ...]:
    """Return the nodes of `tree` that are nearer to `w` than to `v`."""
    from_v, from_w = compute_distances(tree, v), compute_distances(tree, w)
    return tuple(node for node in tree if from_w[node] < from_v[node])
