"""Propagation of belief in an AND-tree, in closed form. Srivastava and Shenoy (1995), Propositions 1 and 2.

Messages are left unnormalised, so they are polynomials in the evidence and no step divides.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import accumulate
from types import MappingProxyType
from typing import Any, NamedTuple

from exact.belief.potentials import Mass, SetPotential
from exact.belief.weights import simplify_weight
from exact.errors import SeparoidError, UndefinedError
from exact.frames.frame import Frame
from exact.frames.independence import join
from exact.messages import suggest_name
from exact.numbers import number

Node = Hashable
Evidence = Mapping[Any, Any] | Iterable[tuple[Any, Any]]

_TRUE, _FALSE, _EITHER = 0b01, 0b10, 0b11


class _BinaryMass(NamedTuple):
    """The unnormalised masses of {true}, {false} and {true, false}."""

    true: Any = 0
    false: Any = 0
    either: Any = 1

    def combine(self, other: _BinaryMass) -> _BinaryMass:
        """Return the combination with `other` by Dempster's rule, without normalisation."""
        return _BinaryMass(
            self.true * (other.true + other.either) + self.either * other.true,
            self.false * (other.false + other.either) + self.either * other.false,
            self.either * other.either,
        )

    def conjoin(self, other: _BinaryMass) -> _BinaryMass:
        """Return the mass of the conjunction of this sub-objective and `other`. Proposition 1."""
        plausible = self.true + self.either
        return _BinaryMass(
            self.true * other.true,
            self.false * sum(other) + plausible * other.false,
            plausible * other.either + self.either * other.true,
        )

    def send_to_child(self, siblings: _BinaryMass) -> _BinaryMass:
        """Return the message from this objective to a sub-objective, given the conjunction of its `siblings`.

        Proposition 2.
        """
        return _BinaryMass(
            self.true * (siblings.true + siblings.either),
            self.false * siblings.true,
            self.either * sum(siblings) + self.false * (siblings.false + siblings.either),
        )


_VACUOUS, _CERTAIN = _BinaryMass(), _BinaryMass(1, 0, 0)


class AndTree:
    """Binary variables, each of which is true exactly when all its children are. Several roots are allowed."""

    def __init__(self, children: Mapping[Any, Iterable[Any]]) -> None:
        if not isinstance(children, Mapping) or not all(map(_is_collection, children.values())):
            raise SeparoidError('give each objective a list of sub-objectives, as in {"X": ["O1", "O2"]}')
        self._children = {node: tuple(child_nodes) for node, child_nodes in children.items()}
        self._order = _sort_top_down(self._children)
        self._frames = {node: Frame([True, False], name=str(node)) for node in self._order}
        if len({str(node) for node in self._order}) < len(self._order):
            raise SeparoidError("two nodes print alike, as 1 and '1' do; give each a name of its own")

    def frame(self, node: Node) -> Frame:
        """Return the variable of `node`, with the values True and False."""
        if node not in self._frames:
            raise SeparoidError(f"{node!r} is not a node of the tree{suggest_name(str(node), map(str, self._order))}")
        return self._frames[node]

    def relations(self) -> list[SetPotential]:
        """Return, for general propagation, a categorical mass for each objective: it equals the AND of its children."""
        masses = []
        for node, child_nodes in self._children.items():
            if child_nodes:
                frame = join(map(self.frame, (node, *child_nodes)))
                # Element 0 has every variable true. The second half has the objective false, and its first
                # element is the one in which all the children are true.
                some_false = frame.full_mask >> (frame.size // 2 + 1) << (frame.size // 2 + 1)
                masses.append(SetPotential.from_weights(frame, {1 | some_false: 1}))
        return masses

    def read_evidence(self, node: Node, evidence: SetPotential | Sequence[Any]) -> SetPotential:
        """Convert `evidence`, a mass or a pair (for, against), to a mass on the variable of `node`."""
        frame = self.frame(node)
        if isinstance(evidence, SetPotential):
            if evidence.domain != frame:
                raise SeparoidError(f"the mass on {node!r} is not on its variable; build it on tree.frame({node!r})")
            return evidence
        if isinstance(evidence, str) or not isinstance(evidence, Sequence) or len(evidence) not in (2, 3):
            raise SeparoidError(f"the evidence on {node!r} must be a mass, (for, against) or (for, against, neither)")
        try:
            values = [number(value) for value in evidence]
            return Mass.from_masks(frame, dict(zip((_TRUE, _FALSE, _EITHER), [*values, 1 - sum(values)], strict=False)))
        except SeparoidError as error:
            raise error.with_context(f"in the evidence on {node!r}, ") from None

    def propagate(self, evidence: Evidence) -> Mapping[Node, SetPotential]:
        """Return the mass of every node given `evidence`: a mapping, or pairs, from nodes to independent items."""
        local = dict.fromkeys(self._order, _VACUOUS)
        pairs = list(evidence.items() if isinstance(evidence, Mapping) else evidence)
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise SeparoidError('give each item of evidence with its node, as in {"O1": (0.8, 0.1)}')
        for node, item in pairs:
            weights = self.read_evidence(node, item).get_weights_on(self.frame(node))
            local[node] = local[node].combine(
                _BinaryMass(*(weights.get(subset, 0) for subset in (_TRUE, _FALSE, _EITHER)))
            )
        upward = dict(local)  # from the evidence in each node's subtree
        for node in reversed(self._order):
            if child_nodes := self._children.get(node):
                upward[node] = local[node].combine(
                    reduce(_BinaryMass.conjoin, (upward[child] for child in child_nodes))
                )
        downward: dict[Node, _BinaryMass] = {}
        marginals = {}
        for node in self._order:
            from_parent, child_nodes = downward.pop(node, _VACUOUS), self._children.get(node, ())
            marginals[node] = self._normalize_marginal(node, from_parent.combine(upward.pop(node)))
            objective, parts = from_parent.combine(local[node]), [upward[child] for child in child_nodes]
            prefixes = accumulate(parts, _BinaryMass.conjoin, initial=_CERTAIN)
            suffixes = list(accumulate(reversed(parts[1:]), _BinaryMass.conjoin, initial=_CERTAIN))
            for child, left, right in zip(child_nodes, prefixes, reversed(suffixes), strict=False):
                downward[child] = objective.send_to_child(left.conjoin(right))
        return MappingProxyType(marginals)

    def _normalize_marginal(self, node: Node, belief: _BinaryMass) -> SetPotential:
        """Return `belief` as a normalised mass on the variable of `node`. Raises UndefinedError on total conflict."""
        total = simplify_weight(sum(belief))
        if total == 0:
            raise UndefinedError(f"total conflict: the evidence in the tree of {node!r} rules out every possibility")
        weights = dict(zip((_TRUE, _FALSE, _EITHER), belief, strict=True))
        return SetPotential.from_weights(self._frames[node], weights, total, normal=True)


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _sort_top_down(children: Mapping[Node, Sequence[Node]]) -> list[Node]:
    """Return the nodes of the forest `children`, each before its children.

    Raises SeparoidError if it is not a forest.
    """
    parents: dict[Node, Node] = {}
    for node, child_nodes in children.items():
        for child in child_nodes:
            if child in parents:
                raise SeparoidError(
                    f"{child!r} is under {parents[child]!r} and again under {node!r}, so this is not a tree; "
                    "use local computation on a join tree"
                )
            parents[child] = node
    order = [node for node in children if node not in parents]
    for node in order:
        order.extend(children.get(node, ()))
    if unreached := parents.keys() - set(order):
        node = next(node for node in children if node in unreached)
        raise SeparoidError(f"{node!r} lies on or under a cycle, so this is not a tree; remove a link")
    return order
