"""Kohlas's constructions in the library. The paper has no numbers, so each is compared with its definition."""

from collections.abc import Iterator
from math import prod
from typing import Any

from exact.belief.potentials import Mass
from exact.frames.frame import Frame
from exact.functions import transport
from exact.local.architectures import divide_at_parent, hugin, lauritzen_spiegelhalter, shenoy_shafer
from exact.local.most_probable import most_probable
from exact.local.trees import MarkovTree
from exact.valuations.potentials import MaxPotential, Potential
from proofs.papers.catalogue import ExampleValue, worked_example


def _make_star_tree() -> MarkovTree:
    """Return a commutative Markov tree on variables, with a node of three neighbours."""
    product_frame = Frame.product(A=[0, 1], B=[0, 1, 2], C=[0, 1], D=[0, 1], E=[0, 1])
    frames = {names: product_frame.on(*names) for names in ["ABC", "AD", "CB", "B", "DE"]}
    return MarkovTree(frames, [("ABC", "AD"), ("ABC", "CB"), ("ABC", "B"), ("AD", "DE")])


def _make_path_tree() -> MarkovTree:
    """Return a Markov tree of partitions in which no two neighbours commute."""
    worlds = Frame(range(1, 7))
    blocks = {"left": [[1], [2, 3, 4, 5, 6]], "middle": [[1, 2], [3, 4], [5, 6]], "right": [[1, 2, 3, 4, 5], [6]]}
    return MarkovTree(
        {node: worlds.coarsen(b) for node, b in blocks.items()}, [("left", "middle"), ("middle", "right")]
    )


def _make_potentials(tree: MarkovTree, potential_type: Any) -> dict[Any, Any]:
    """Return a `potential_type` for each node of `tree`, with small values that include zeros and ties."""
    return {
        node: potential_type(tree[node], [(i * i + k + 1) % 4 for i in range(tree[node].size)])
        for k, node in enumerate(tree)
    }


def _make_masses(tree: MarkovTree) -> dict[Any, Any]:
    """Return a mass with three focal sets for each node of `tree`."""
    return {
        node: Mass.from_masks(tree[node], {1: "1/6", tree[node].full_mask - 1: "1/3", tree[node].full_mask: "1/2"})
        for node in tree
    }


def _compare_marginals(tree: MarkovTree, architectures: list[Any]) -> Iterator[ExampleValue]:
    """Yield for each algebra and each of `architectures` the number of nodes of `tree` with a correct marginal."""
    cases = {
        "potentials": _make_potentials(tree, Potential),
        "max-potentials": _make_potentials(tree, MaxPotential),
        "masses": _make_masses(tree),
    }
    for algebra, factors in cases.items():
        joint: Any = prod(factors.values())
        for architecture in architectures:
            marginals = architecture(tree, factors)
            correct_count = sum(marginals[node] == transport(joint, tree[node]) for node in tree)
            yield ExampleValue(
                f"nodes that {architecture.__name__} gets right, for {algebra}", correct_count, len(factors)
            )


@worked_example(source="Kohlas, sections 6.2 and 6.3")
def the_three_architectures() -> Iterator[ExampleValue]:
    """On a commutative Markov tree of five nodes, each architecture gives every projection of the product."""
    return _compare_marginals(_make_star_tree(), [shenoy_shafer, lauritzen_spiegelhalter, hugin])


@worked_example(source="Kohlas, section 6.2")
def local_computation_without_meets() -> Iterator[ExampleValue]:
    """On the path 1|23456, 12|34|56, 12345|6, whose neighbours do not commute, messages still give every projection."""
    yield ExampleValue("the tree is commutative", _make_path_tree().is_commutative, False)
    yield from _compare_marginals(_make_path_tree(), [shenoy_shafer, divide_at_parent])


@worked_example(source="Kohlas, section 7.2")
def most_probable_configurations() -> Iterator[ExampleValue]:
    """On both trees, tracing back finds the greatest value of the product and exactly the elements that have it."""
    for name, tree in [("commutative tree", _make_star_tree()), ("path", _make_path_tree())]:
        factors = _make_potentials(tree, MaxPotential)
        joint: Any = prod(factors.values())
        result, greatest = most_probable(tree, factors), max(joint.values())
        best = {result.frame.get_index(x) for x in joint.domain if joint[x] == greatest}
        yield ExampleValue(f"the greatest value on the {name}", result.value, greatest)
        yield ExampleValue(f"the number of solutions on the {name}", result.count, len(best))
        yield ExampleValue(f"the solutions on the {name}", sorted(map(result.frame.get_index, result)), sorted(best))
