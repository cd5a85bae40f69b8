"""The architectures of local computation, for every algebra of valuations. Kohlas, sections 6.2 and 6.3.

Each takes a Markov tree and factors, and gives the marginal of their combination on the frame of every node,
not normalised. The factors are a mapping from nodes, or a list, each of which goes to a node that covers it.
"""

from collections.abc import Iterable, Mapping
from functools import reduce
from operator import add, mul
from types import MappingProxyType
from typing import Any

from exact.errors import SeparoidError
from exact.frames.frame import Frame
from exact.frames.limits import check_size
from exact.local.memory import check_memory, estimate_table_bytes
from exact.local.message_passing import CollectPhase
from exact.local.trees import MarkovTree, Node
from exact.messages import describe_type
from exact.valuations.potentials import ProductTable
from exact.valuations.rational_arrays import OBJECT_BITS
from exact.valuations.semirings import SemiringTable
from exact.valuations.table import TableValuation
from exact.valuations.valuation import Valuation

type Factors[V: Valuation] = Mapping[Any, V] | Iterable[V]


def collect[V: Valuation](tree: MarkovTree, factors: Factors[V], node: Node) -> V:
    """Return the marginal of `factors` at `node` of `tree`, by passing messages towards it. (6.29)"""
    return Propagation(tree, assign_factors(tree, factors), node).collect().accumulated[-1]


def shenoy_shafer[V: Valuation](tree: MarkovTree, factors: Factors[V]) -> Mapping[Any, V]:
    """Return the marginals of `factors` on `tree`, by messages in both directions with no division. (6.32)

    It is correct on every Markov tree and in every algebra.
    """
    propagation = Propagation(tree, assign_factors(tree, factors))
    return propagation.index_by_node(propagation.collect(then_distribute=True).distribute()[0])


def lauritzen_spiegelhalter[V: Valuation](tree: MarkovTree, factors: Factors[V]) -> Mapping[Any, V]:
    """Return the marginals of `factors` on `tree` by the Lauritzen-Spiegelhalter architecture. (6.36)

    A node divides by the message that it sent, and later combines with its parent's marginal on their meet.
    """
    propagation = _DivisionPropagation(tree, factors, "Lauritzen-Spiegelhalter", needs_meets=True)
    for node, parent, message in propagation.list_downward_edges():
        propagation.set_marginal(
            node,
            propagation.divide(propagation.marginals[node], message)
            * propagation.send_message(propagation.marginals[parent], parent, node),
        )
    return propagation.index_by_node(propagation.marginals)


def hugin[V: Valuation](tree: MarkovTree, factors: Factors[V]) -> Mapping[Any, V]:
    """Return the marginals of `factors` on `tree` by the HUGIN architecture.

    The parent's marginal on the meet is divided there by the child's upward message.
    """
    propagation = _DivisionPropagation(tree, factors, "HUGIN", needs_meets=True)
    for node, parent, message in propagation.list_downward_edges():
        propagation.set_marginal(
            node,
            propagation.marginals[node]
            * propagation.divide(propagation.send_message(propagation.marginals[parent], parent, node), message),
        )
    return propagation.index_by_node(propagation.marginals)


def divide_at_parent[V: Valuation](tree: MarkovTree, factors: Factors[V]) -> Mapping[Any, V]:
    """Return the marginals of `factors` on `tree`, dividing the parent's marginal by the child's message before
    transport.

    It needs no meet, so it is correct on every Markov tree, whether neighbours commute or not.
    """
    propagation = _DivisionPropagation(tree, factors, "division at the parent", needs_meets=False)
    for node, parent, message in propagation.list_downward_edges():
        propagation.set_marginal(
            node,
            propagation.marginals[node]
            * propagation.send_message(propagation.divide(propagation.marginals[parent], message), parent, node),
        )
    return propagation.index_by_node(propagation.marginals)


class Propagation[V: Valuation]:
    """Factors assigned to the nodes of a rooted Markov tree. A node is its index in `nodes`, where the root is last."""

    def __init__(self, tree: MarkovTree, factors: Mapping[Node, list[V]], root: Node | None = None) -> None:
        self.tree = tree
        self.nodes, self.parents = tree.order_from_root(root)
        self.frames = [tree[node] for node in self.nodes]
        self.factors = factors
        self.valuation_class = type(next(factor for group in self.factors.values() for factor in group))
        self.meets = [
            tree[node] & self.frames[parent] if tree.is_commuting_pair(node, self.nodes[parent]) else None
            for node, parent in zip(self.nodes, self.parents, strict=False)
        ]

    def send_message(self, valuation: V, node: int, neighbour: int) -> Any:
        """Transport `valuation` from `node` to the frame of `neighbour` (6.31), or to their meet if they commute
        (6.34).
        """
        meet = self.meets[min(node, neighbour)]
        return valuation.transport(self.frames[neighbour] if meet is None else meet)

    def collect(self, *, then_distribute: bool = False) -> CollectPhase[V]:
        """Run the collect phase. With `then_distribute`, the memory check also covers the distribute phase."""
        if issubclass(self.valuation_class, TableValuation):
            self._check_memory(then_distribute)
        elif self.valuation_class.algebra == "set":
            check_size(max(frame.size for frame in self.frames), "a set on the frame of the largest node")
        local_valuations = [self._combine_on_frame(self.factors[node], self.tree[node]) for node in self.nodes]
        return CollectPhase(self.parents, local_valuations, mul, self.send_message)

    def _combine_on_frame(self, factors: list[V], frame: Frame) -> Any:
        """Return the combination of `factors` extended to `frame`, or the unit if there are none."""
        return reduce(mul, factors).transport(frame) if factors else self.valuation_class.unit(frame)

    def _check_memory(self, then_distribute: bool) -> None:
        """Raise LimitError if the tables would not fit in memory.

        Bit lengths of numerators add under combination, so they are estimated by a collect phase over integers.
        """
        local_bits = [
            sum((f.entries.bound or 0).bit_length() for f in self.factors[node] if isinstance(f, ProductTable))
            for node in self.nodes
        ]
        bits = CollectPhase(self.parents, local_bits, add, lambda length, *_: length).accumulated
        if issubclass(self.valuation_class, SemiringTable):
            bits = [OBJECT_BITS] * len(bits)
        elif then_distribute:
            bits = [length + bits[-1] for length in bits]
        check_memory(
            sum(estimate_table_bytes(frame.size, length) for frame, length in zip(self.frames, bits, strict=True))
        )

    def index_by_node(self, marginals: list[V]) -> Mapping[Any, V]:
        """Return `marginals`, which are in the order of `nodes`, as a read-only mapping from nodes."""
        marginal_by_node = dict(zip(self.nodes, marginals, strict=True))
        return MappingProxyType({node: marginal_by_node[node] for node in self.tree})


class _DivisionPropagation[V: Valuation](Propagation[V]):
    """What the architectures with division share: the collect phase, and the checks that division is valid."""

    def __init__(self, tree: MarkovTree, factors: Factors[V], name: str, *, needs_meets: bool) -> None:
        super().__init__(tree, assign_factors(tree, factors))
        self._name = name
        if not self.valuation_class.divisible:
            raise SeparoidError(
                f"{name} needs division, which a {self.valuation_class.__name__} lacks; use shenoy_shafer"
            )
        for node, parent, meet in zip(self.nodes, self.parents, self.meets, strict=False):
            if needs_meets and meet is None:
                raise SeparoidError(
                    f"{name} would be wrong on this tree: its messages pass through the meet of neighbours, but the "
                    f"frames of {node!r} and {self.nodes[parent]!r} do not commute; "
                    "use divide_at_parent or shenoy_shafer"
                )
        collected = self.collect(then_distribute=True)
        self.marginals: list[Any] = collected.accumulated
        self._upward = collected.upward
        self._is_division_safe = all(
            is_nonnegative_rational(factor) for group in self.factors.values() for factor in group
        )
        if not self._is_division_safe:
            for accumulated, message in zip(self.marginals, self._upward, strict=False):
                self.divide(accumulated, message)

    def list_downward_edges(self) -> list[tuple[int, int, V]]:
        """Return (node, parent, upward message) for each node except the root, parents before children."""
        return [(node, self.parents[node], self._upward[node]) for node in reversed(range(len(self.parents)))]

    def divide(self, valuation: V, message: V) -> Any:
        """Return `valuation / message`. Raises SeparoidError unless combining it with `message` restores `valuation`.

        The architectures need only this property. It always holds for non-negative numbers, and can fail with signed
        values or a user's own division.
        """
        quotient = valuation / message
        if not self._is_division_safe and quotient * message != valuation.transport(quotient.domain):
            raise SeparoidError(
                f"{self._name} would be wrong on these factors: dividing by a message and combining with it again "
                "changes the values, as when signed values cancel to zero; use shenoy_shafer"
            )
        return quotient

    def set_marginal(self, node: int, marginal: V) -> None:
        self.marginals[node] = marginal.reduce_to_lowest_terms() if isinstance(marginal, ProductTable) else marginal


def is_nonnegative_rational(factor: object) -> bool:
    """Whether `factor` is a table of non-negative integers over one denominator."""
    return isinstance(factor, ProductTable) and factor.entries.bound is not None and factor.entries.array.min() >= 0


def assign_factors[V: Valuation](tree: MarkovTree, factors: Factors[V]) -> dict[Node, list[V]]:
    """Validate `factors`, and return the list of those assigned to each node of `tree`."""
    if not isinstance(tree, MarkovTree):
        raise SeparoidError("the first argument must be a MarkovTree; covering_tree(factors) finds one")
    if not isinstance(factors, Iterable):
        raise SeparoidError("give the factors as a list of valuations, or as a mapping from nodes to valuations")
    factor_list = list(factors.values() if isinstance(factors, Mapping) else factors)
    if not factor_list:
        raise SeparoidError("there are no factors; give at least one, such as a unit")
    for factor in factor_list:
        if not isinstance(factor, Valuation):
            raise SeparoidError(f"a factor must be a valuation, such as a Potential, not {describe_type(factor)}")
        if factor.algebra != factor_list[0].algebra:
            kinds = f"{describe_type(factor_list[0])} and {describe_type(factor)}"
            raise SeparoidError(f"{kinds} belong to different algebras; make all the factors of one kind")
    assigned_nodes = (
        map(tree.require_node, factors)
        if isinstance(factors, Mapping)
        else (tree.covering(f.domain) for f in factor_list)
    )
    factors_by_node: dict[Node, list[V]] = {node: [] for node in tree}
    for node, factor in zip(assigned_nodes, factor_list, strict=True):
        if not factor.domain <= tree[node]:
            raise SeparoidError(
                f"the factor at {node!r} is on {factor.domain}, which the node's frame {tree[node]} does not cover; "
                "put it at a node with a finer frame"
            )
        factors_by_node[node].append(factor)
    return factors_by_node
