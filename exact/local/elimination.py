"""Covering join trees for multivariate models, by eliminating the variables one at a time."""

from collections.abc import Iterable, Sequence
from heapq import heapify, heappop, heappush
from math import inf, prod
from typing import NamedTuple

from exact.frames.limits import check_size

type Scope = frozenset[int]

_MAX_SCORED_NEIGHBOURS = 64  # above this no table fits, so fill-in is not counted


class JoinTree(NamedTuple):
    """Cliques of numbered variables. Each clique comes before its parent, and the root is last."""

    cliques: list[Scope]
    parents: list[int]
    covering_cliques: list[int]  # for each scope, a clique that covers it


def build_join_tree(scopes: Sequence[Scope], sizes: Sequence[int], *, limit: int | None = None) -> JoinTree:
    """Return a join tree that covers `scopes`. `sizes` gives the number of states of each variable.

    Raises LimitError at the first clique with more than `limit` elements.
    """
    steps = _eliminate_variables(scopes, sizes, limit)
    if not steps:
        return JoinTree([frozenset()], [], [0] * len(scopes))
    elimination_index = {variable: step for step, (variable, _) in enumerate(steps)}
    last = len(steps) - 1

    def find_first_eliminated(variables: Iterable[int]) -> int:
        return min(map(elimination_index.__getitem__, variables), default=last)

    parent_steps = [find_first_eliminated(neighbours) for _, neighbours in steps[:-1]]
    cliques = [frozenset((variable, *neighbours)) for variable, neighbours in steps]
    absorbed = set()
    for step, parent in enumerate(parent_steps):
        if cliques[parent] <= cliques[step]:
            cliques[parent] = cliques[step]
            absorbed.add(step)
    kept = [step for step in range(len(steps)) if step not in absorbed]
    node_by_step = {step: index for index, step in enumerate(kept)}
    for step in sorted(absorbed, reverse=True):
        node_by_step[step] = node_by_step[parent_steps[step]]
    return JoinTree(
        [cliques[step] for step in kept],
        [node_by_step[parent_steps[step]] for step in kept[:-1]],
        [node_by_step[find_first_eliminated(scope)] for scope in scopes],
    )


def _eliminate_variables(
    scopes: Iterable[Scope], sizes: Sequence[int], limit: int | None
) -> list[tuple[int, set[int]]]:
    """Return the variables of `scopes` in elimination order, each with its neighbours at that time.

    The heuristic is least fill-in first, then smallest table. Raises LimitError for a table of more than `limit`
    entries.
    """
    graph: dict[int, set[int]] = {}
    for scope in scopes:
        for variable in scope:
            graph.setdefault(variable, set()).update(scope)
    for variable, neighbours in graph.items():
        neighbours.remove(variable)
    get_size, max_size = sizes.__getitem__, limit or inf

    def compute_cost(variable: int) -> tuple[float, int, int]:
        neighbours = graph[variable]
        if len(neighbours) > _MAX_SCORED_NEIGHBOURS:
            return inf, 1 << _MAX_SCORED_NEIGHBOURS + len(neighbours).bit_length(), variable
        size = prod(map(get_size, neighbours), start=sizes[variable])
        if size > max_size:
            return inf, size, variable
        fill_in = -len(neighbours)
        for other in neighbours:
            fill_in += len(neighbours - graph[other])
        return fill_in, size, variable

    costs = {variable: compute_cost(variable) for variable in graph}
    queue = list(costs.values())
    heapify(queue)
    steps = []
    while graph:
        fill_in, _, variable = entry = heappop(queue)
        if costs.get(variable) is not entry:
            continue
        del costs[variable]
        neighbours = graph.pop(variable)
        if limit and fill_in == inf:
            size = prod(map(get_size, neighbours), start=sizes[variable])
            description = f"the model is too densely linked: a table of {len(neighbours) + 1} variables"
            check_size(size, description, limit=limit, remedy="observe more variables, or use a model with fewer links")
        steps.append((variable, neighbours))
        changed = set(neighbours)
        for other in neighbours:
            adjacent = graph[other]
            adjacent.remove(variable)
            if fill_in:
                for new in neighbours - adjacent - {other}:
                    changed |= adjacent & graph[new]
                    adjacent.add(new)
                    graph[new].add(other)
        for other in changed:
            costs[other] = entry = compute_cost(other)
            heappush(queue, entry)
    return steps
