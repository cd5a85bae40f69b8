"""Theorem 5 and axiom B5 checked as a researcher would with sympy, z3 or Hypothesis. None uses separoid."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from time import monotonic
from typing import Any
lazy from random import Random

lazy import sympy
lazy import z3
lazy from hypothesis import find, settings
lazy from hypothesis import strategies as st

Labelling = Sequence[int]  # the label of each world


def _list_partitions(world_count: int) -> list[Labelling]:
    frames: list[tuple[int, ...]] = [()]
    for _ in range(world_count):
        frames = [(*frame, label) for frame in frames for label in range(max(frame, default=-1) + 2)]
    return list(frames)


def _join(*frames: Labelling) -> list[Any]:
    return list(zip(*frames, strict=True))


def _meet(a: Labelling, b: Labelling) -> Labelling:
    labels = list(a)
    for v, w in combinations(range(len(a)), 2):
        if b[v] == b[w]:
            labels = [labels[v] if label == labels[w] else label for label in labels]
    return labels


def _is_independent(a: Labelling, b: Labelling, given: Labelling) -> bool:
    triples = set(_join(a, b, given))
    return all((x, y, z) in triples for (x, _, z), (_, y, other) in product(triples, triples) if z == other)


def _transport(values: Sequence[Any], source: Labelling, target: Labelling) -> list[Any]:
    """Transport `values` from `source` to `target`. A potential lists the value of its element at each world."""
    inside = {label: {source[w]: values[w] for w in range(len(target)) if target[w] == label} for label in set(target)}
    return [sum(inside[label].values()) for label in target]


def _multiply(*potentials: Sequence[Any]) -> list[Any]:
    first, *others = potentials
    return [a * b for a, b in zip(first, _multiply(*others), strict=True)] if others else list(first)


def check_theorem_5_with_sympy(world_count: int, deadline: float) -> bool | None:
    """Whether Theorem 5 holds on all labelled triples of partitions of `world_count` worlds; None after `deadline`."""
    for a, b, given in product(_list_partitions(world_count), repeat=3):
        if monotonic() > deadline:
            return None
        if len(set(_join(a, b, given))) == world_count and _is_independent(a, b, given):
            p1, p2, p = ([sympy.Symbol(f"{name}{x}") for x in f] for name, f in zip("abl", (a, b, given), strict=True))
            left = _transport(_multiply(p1, p2, p), _join(a, b, given), given)
            right = _multiply(_transport(p1, a, given), _transport(p2, b, given), p)
            if any(sympy.expand(x - y) != 0 for x, y in set(zip(left, right, strict=True))):
                return False
    return True


def check_theorem_5_with_z3(world_count: int, deadline: float) -> bool | None:
    """Whether Theorem 5 holds on `world_count` worlds; None after `deadline`.

    It is one query, with an integer label and a real value for each frame at each world.
    """
    worlds, solver = range(world_count), z3.Solver()
    a, b, given = (z3.IntVector(name, world_count) for name in "ABL")
    p1, p2, p = (z3.RealVector(name, world_count) for name in "abl")

    def build_agreement(v: int, w: int, *frames: Any) -> Any:
        return z3.And([frame[v] == frame[w] for frame in frames])

    def build_transport(values: Sequence[Any], *source: Any) -> Any:
        """The value at the element of L that holds world 0, which may be any."""
        firsts = (
            z3.And(build_agreement(0, w, given), *(z3.Not(build_agreement(v, w, *source, given)) for v in range(w)))
            for w in worlds
        )
        return z3.Sum([z3.If(first, value, 0) for first, value in zip(firsts, values, strict=True)])

    for frame, values in ((a, p1), (b, p2), (given, p)):
        solver.add([z3.And(frame[w] >= 0, frame[w] <= w, values[w] >= 0) for w in worlds])
        solver.add(
            [z3.Implies(build_agreement(v, w, frame), values[v] == values[w]) for v, w in combinations(worlds, 2)]
        )
    solver.add([z3.Not(build_agreement(v, w, a, b, given)) for v, w in combinations(worlds, 2)])
    for v, w in product(worlds, worlds):
        between = [z3.And(build_agreement(u, v, a, given), build_agreement(u, w, b)) for u in worlds]
        solver.add(z3.Implies(build_agreement(v, w, given), z3.Or(between)))
    solver.add(build_transport(_multiply(p1, p2, p), a, b) != build_transport(p1, a) * build_transport(p2, b) * p[0])
    solver.set(timeout=max(1, int(1000 * (deadline - monotonic()))))
    return {"unsat": True, "sat": False}.get(str(solver.check()))


def iter_peer_answers(peer: Callable[[int, float], bool | None], max_worlds: int, timeout: float) -> Iterator[bool]:
    """Yield the answer of `peer` for each size up to `max_worlds` that it completes in `timeout` seconds."""
    deadline = monotonic() + timeout
    for world_count in range(1, max_worlds + 1):
        if (holds := peer(world_count, deadline)) is None:
            return
        yield holds


def falsify_b5_with_hypothesis(seed: int) -> int:
    """Return the number of worlds in the shrunk counterexample to B5 that Hypothesis finds from `seed`."""

    def build_strategy(world_count: int) -> Any:
        labels = st.lists(st.integers(0, world_count - 1), min_size=world_count, max_size=world_count)
        values = st.lists(st.integers(0, 9), min_size=world_count, max_size=world_count)
        return st.tuples(labels, labels, values, values)

    def is_counterexample(instance: Any) -> bool:
        a, b, first, second = instance
        p1, p2 = [first[x] for x in a], [second[y] for y in b]
        return _transport(_multiply(p1, p2), _join(a, b), a) != _multiply(p1, _transport(p2, b, _meet(a, b)))

    options = settings(max_examples=10_000, database=None)
    return len(
        find(st.integers(1, 8).flatmap(build_strategy), is_counterexample, settings=options, random=Random(seed))[0]
    )
