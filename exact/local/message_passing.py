"""Message passing on a tree, in any algebra. Kohlas, section 6.2.

The nodes are numbered so that each comes before its parent. The root is last, and has no entry in `parents`.
`send(value, node, neighbour)` turns a value at a node into the message to its neighbour.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate


class CollectPhase[V]:
    """The result of the collect algorithm: η_w = q_w · Π μ_{u→w} over the children u, and μ_{w→v} = t(η_w). (6.31)

    `local_values` holds each q, `accumulated` each η and `upward` each μ. The root's η is its marginal.
    """

    def __init__(
        self,
        parents: Sequence[int],
        local_values: Sequence[V],
        combine: Callable[[V, V], V],
        send: Callable[[V, int, int], V],
    ) -> None:
        self.parents, self.local_values, self.combine, self.send = parents, local_values, combine, send
        self.accumulated = list(local_values)
        self.upward: list[V] = []
        for node, parent in enumerate(parents):
            self.upward.append(send(self.accumulated[node], node, parent))
            self.accumulated[parent] = combine(self.accumulated[parent], self.upward[node])

    def distribute(self) -> tuple[list[V], list[V]]:
        """Return the marginal of each node and the message from its parent, by Shenoy and Shafer. (6.32)

        The message to a child omits that child's own message. Prefix and suffix combinations are shared among the
        children, so that the work is linear in their number.
        """
        combine, upward = self.combine, self.upward
        children: list[list[int]] = [[] for _ in self.local_values]
        for node, parent in enumerate(self.parents):
            children[parent].append(node)
        marginals, downward = list(self.local_values), list(upward)
        for node in reversed(range(len(children))):
            initial = (
                combine(self.local_values[node], downward[node]) if node < len(upward) else self.local_values[node]
            )
            prefixes = list(accumulate([upward[child] for child in children[node]], combine, initial=initial))
            marginals[node] = prefixes.pop()
            suffix: V | None = None
            for child in reversed(children[node]):
                prefix = prefixes.pop()
                downward[child] = self.send(prefix if suffix is None else combine(prefix, suffix), node, child)
                if prefixes:
                    suffix = upward[child] if suffix is None else combine(suffix, upward[child])
        return marginals, downward
