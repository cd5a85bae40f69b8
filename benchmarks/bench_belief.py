"""Belief functions against pybelief and evtools-dst, which use floats.

Every run gets new masses, built before the timer starts, so no library gains from a cache.
"""

import random
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from importlib.util import find_spec
from math import isclose, prod
from typing import Any

lazy from evtools.combinations import dempster
lazy from evtools.dsvector import DSVector
lazy from pybelief import MassFunction

import exact
from benchmarks.measure import Measurement, compare_with_limit, compare_with_peer, measure_time

Weights = dict[int, int]
ValueLookup = Callable[[int], Any]  # the value of a result at a bitmask


def _draw_weights(size: int, count: int, seed: int, *, bits: int = 10) -> Weights:
    rng = random.Random(seed)
    return {mask: 1 + rng.getrandbits(bits) for mask in rng.sample(range(1, 1 << size), count)}


def _list_labels(size: int, mask: int = -1) -> list[str]:
    return [f"e{i}" for i in range(size) if mask >> i & 1]


def _build_exact_mass(size: int, weights: Weights) -> Any:
    total = sum(weights.values())
    return exact.Mass.from_masks(exact.Frame(_list_labels(size)), {s: Fraction(w, total) for s, w in weights.items()})


def _build_pybelief_mass(size: int, weights: Weights) -> Any:
    total = sum(weights.values())
    return MassFunction(_list_labels(size), {s: w / total for s, w in weights.items()})


def _build_evtools_mass(size: int, weights: Weights) -> Any:
    total = sum(weights.values())
    m = DSVector.from_sparse(
        _list_labels(size), {frozenset(_list_labels(size, s)): w / total for s, w in weights.items()}
    )
    assert m.dense.size == 1 << size  # so that its dense form is ready before the timer starts
    return m


def _time_operation(
    build: Callable[..., Any], size: int, tables: list[Weights], operation: Callable[..., Any]
) -> tuple[float, Any]:
    """Return the best time and the result of `operation`, on masses that `build` makes from `tables` for each run."""
    runs: list[tuple[float, Any]] = []
    while len(runs) < 5 and sum(seconds for seconds, _ in runs) < 1.5:
        runs.append(measure_time(partial(operation, *(build(size, weights) for weights in tables)), repeat=1))
    return min(runs, key=lambda run: run[0])


def _compare_with_fastest_peer(
    description: str, seconds: float, peer_seconds: dict[str, float], min_ratio: float
) -> Measurement:
    if not peer_seconds:
        return Measurement(description, f"{seconds:.3g} s; no peer is installed", f"ratio {min_ratio:g}", None)
    fastest = min(peer_seconds, key=peer_seconds.__getitem__)
    return compare_with_peer(description, seconds, fastest, peer_seconds[fastest], min_ratio)


def _assert_close(size: int, masks: list[int], exact_result: Any, get_peer_value: ValueLookup) -> None:
    for mask in masks:
        value = exact_result[_list_labels(size, mask)]
        assert isclose(value, get_peer_value(mask), rel_tol=1e-6, abs_tol=1e-11), (mask, value, get_peer_value(mask))


def _measure_dempster(description: str, size: int, count: int, *, bits: int = 10) -> Measurement:
    """Compare Dempster's rule with the peers, on two masses with `count` focal sets on `size` elements."""
    tables = [_draw_weights(size, count, seed, bits=bits) for seed in (1, 2)]
    seconds, result = _time_operation(_build_exact_mass, size, tables, exact.dempster)
    masks, peer_seconds = random.Random(0).sample(list(result.masks()), 500), {}
    if find_spec("pybelief"):
        peer_seconds["pybelief"], peer_result = _time_operation(
            _build_pybelief_mass, size, tables, lambda m, n: m.combine_dempster(n)
        )
        _assert_close(size, masks, result, peer_result.__getitem__)
    if find_spec("evtools"):
        method = "dense" if 2 * count > 1 << size else "sparse"
        peer_seconds["evtools-dst"], peer_result = _time_operation(
            _build_evtools_mass, size, tables, partial(dempster, method=method)
        )
        _assert_close(size, masks, result, peer_result.dense.item)
    return _compare_with_fastest_peer(description, seconds, peer_seconds, 3)


def _measure_set_functions(size: int) -> Measurement:
    """Compare Bel, Pl and Q with the peers, for a mass on all non-empty subsets of `size` elements."""
    tables = [_draw_weights(size, (1 << size) - 1, 3)]
    seconds, results = _time_operation(_build_exact_mass, size, tables, lambda m: (m.bel(), m.pl(), m.q()))
    masks, peer_seconds = random.Random(0).sample(range(1 << size), 500), {}
    if find_spec("pybelief"):
        peer_seconds["pybelief"], peer_results = _time_operation(
            _build_pybelief_mass,
            size,
            tables,
            lambda m: (m.belief_function(), m.plausibility_function(), m.commonality_function()),
        )
        for result, table in zip(results, peer_results, strict=True):
            _assert_close(size, masks, result, table.__getitem__)
    if find_spec("evtools"):
        peer_seconds["evtools-dst"], peer_results = _time_operation(
            _build_evtools_mass, size, tables, lambda m: (m.to_bel(), m.to_pl(), m.to_q())
        )
        for result, table in zip(results, peer_results, strict=True):
            _assert_close(size, masks, result, table.dense.item)
    return _compare_with_fastest_peer(f"Bel, Pl and Q of all subsets of {size} elements", seconds, peer_seconds, 5)


def _measure_and_tree(shape: str, children: dict[int, list[int]]) -> Measurement:
    """Time propagation in the tree `children`, including its construction and reading every value as a Fraction."""
    rng = random.Random(4)
    leaves = {child for below in children.values() for child in below} - children.keys()
    evidence = {leaf: (Fraction(rng.randrange(50, 90), 100), Fraction(rng.randrange(10), 100)) for leaf in leaves}
    seconds, values = measure_time(
        lambda: {v: m.masks() for v, m in exact.AndTree(children).propagate(evidence).items()}
    )
    assert values[0][1] == prod(support for support, _ in evidence.values())
    return compare_with_limit(f"an AND-tree with {len(leaves):,} leaves, {shape}", seconds, 1)


def _measure_rule(description: str, rule: Callable[..., Any], size: int, count: int, source_count: int) -> Measurement:
    full_set_weight = {(1 << size) - 1: 50}
    tables = [_draw_weights(size, count, seed, bits=5) | full_set_weight for seed in range(source_count)]
    return Measurement(description, f"{_time_operation(_build_exact_mass, size, tables, rule)[0]:.3g} s", "", None)


def iter_measurements() -> Iterator[Measurement]:
    yield _measure_dempster("Dempster's rule, 1,000 by 1,000 focal sets on 20 elements", 20, 1000)
    yield _measure_dempster("Dempster's rule, all subsets of 12 elements", 12, 4095)
    yield _measure_set_functions(16)
    yield _measure_and_tree("all under the root", {0: list(range(1, 1001))})
    yield _measure_and_tree("binary", {node: [2 * node + 1, 2 * node + 2] for node in range(999)})
    yield _measure_and_tree("999 levels deep", {node: [node + 1, 1000 + node] for node in range(999)})
    for rule in (exact.disjunctive, exact.yager, exact.dubois_prade, exact.pcr5):
        yield _measure_rule(f"{rule.__name__}, 1,000 by 1,000 focal sets on 20 elements", rule, 20, 1000, 2)
    for rule in (exact.dempster, exact.dubois_prade, exact.cautious):
        yield _measure_rule(f"{rule.__name__}, 1,000 sources on 4 elements", rule, 4, 5, 1000)
