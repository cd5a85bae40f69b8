"""Specialisation (Dubois and Prade, 1986; Klawonn and Smets, 1992), decided as a transportation problem."""

from collections import deque
from itertools import pairwise
from typing import Any

from exact.belief.convolution import check_pair_count
from exact.belief.potentials import SetPotential
from exact.belief.rules import align_sources
from exact.belief.weights import are_symbolic
from exact.errors import SeparoidError

MassBySubset = dict[int, Any]


def specializes(m: SetPotential, n: SetPotential) -> bool:
    """Whether `m` arises from `n` by moving mass to subsets. False if either has a negative value."""
    _, (first, second), _ = align_sources([m, n])
    demands = {subset: weight * n.denominator for subset, weight in first.items()}
    supplies = {subset: weight * m.denominator for subset, weight in second.items()}
    if are_symbolic(demands, supplies):
        raise SeparoidError("specializes compares masses, so it needs numbers; substitute values for the symbols")
    if sum(demands.values()) != sum(supplies.values()) or min([0, *demands.values(), *supplies.values()]) < 0:
        return False
    check_pair_count(len(demands) * len(supplies))
    suppliers = {subset: [source for source in supplies if source & subset == subset] for subset in demands}
    flows: dict[int, MassBySubset] = {source: {} for source in supplies}
    for subset, demand in demands.items():
        while demand:
            moved = _augment_flow(subset, demand, suppliers, supplies, flows)
            if not moved:
                return False
            demand -= moved
    return True


def _augment_flow(
    start: int, demand: Any, suppliers: dict[int, list[int]], supplies: MassBySubset, flows: dict[int, MassBySubset]
) -> Any:
    """Send up to `demand` to the set `start` along a shortest augmenting path, and return the amount, or 0 for no path.

    `suppliers` lists the supersets that can supply each set. `supplies` and `flows` are updated in place.
    """
    reached_from: dict[int, int] = {}  # for a supplier, its predecessor on the path
    released_supplier: dict[int, int | None] = {start: None}  # for a demanding set, its predecessor on the path
    queue = deque([start])
    while queue:
        subset = queue.popleft()
        for source in suppliers[subset]:
            if source in reached_from:
                continue
            reached_from[source] = subset
            if supplies[source]:
                path = [source]
                while (earlier := released_supplier[reached_from[path[-1]]]) is not None:
                    path.append(earlier)
                reverse_edges = [(old, reached_from[new]) for new, old in pairwise(path)]
                amount = min(demand, supplies[source], *(flows[old][consumer] for old, consumer in reverse_edges))
                supplies[source] -= amount
                for new in path:
                    flows[new][reached_from[new]] = flows[new].get(reached_from[new], 0) + amount
                for old, consumer in reverse_edges:
                    flows[old][consumer] -= amount
                return amount
            consumers = [other for other, flow in flows[source].items() if flow and other not in released_supplier]
            released_supplier.update(dict.fromkeys(consumers, source))
            queue.extend(consumers)
    return 0
