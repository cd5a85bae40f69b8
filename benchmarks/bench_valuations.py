"""Frames and tables on tiny, wide, long and symbolic inputs, and at ten times the usual size."""

import random
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any

import sympy
from sympy.core.cache import clear_cache

from benchmarks.measure import Measurement, compare_with_limit, compare_with_peer, measure_time
from exact import (
    Frame,
    Potential,
    Ranking,
    commute,
    compose,
    conditional,
    family,
    from_json,
    gaussian,
    reals,
    to_json,
    transport,
)
from exact.claims.reference import tables
from exact.claims.reference.arithmetic import EXACT_ARITHMETIC
from exact.claims.terms import SUM
from exact.frames.projections import compute_element_images

TINY_CALL_COUNT = 1000  # of a tiny operation, for one timing
MAX_GROWTH_OVERHEAD = 3  # how much more than tenfold the time may grow, for sorting and caches


def draw_potential(frame: Frame, bits: int, seed: int = 0) -> Potential:
    rng = random.Random(seed)
    return Potential(frame, [Fraction(rng.getrandbits(bits) + 1, 2**bits) for _ in range(frame.size)])


def build_overlapping_products(size: int) -> tuple[Frame, Frame]:
    """Two products whose join has 100 times `size` elements."""
    product_frame = Frame.product(X=range(10), Y=range(size), Z=range(10))
    return product_frame.on("X", "Y"), product_frame.on("Z", "Y")


def build_non_commuting_partitions(size: int) -> tuple[Frame, Frame]:
    """Two partitions of `size` worlds that do not commute."""
    worlds = Frame(range(size))
    shifted = [[0], *(range(start, min(start + 3, size)) for start in range(1, size, 3))]
    return worlds.coarsen(range(start, start + 2) for start in range(0, size, 2)), worlds.coarsen(shifted)


def prepare_table_operation(
    operation: Callable[[Any, Any], Any], frames: Callable[[int], tuple[Frame, Frame]], bits: int, size: int
) -> Callable[[], Any]:
    """Return a function that applies `operation` to random potentials of `bits` bits on the frames `frames(size)`."""
    p, r = (draw_potential(frame, bits, seed) for seed, frame in enumerate(frames(size)))
    return lambda: operation(p, r)


def compute_message(p: Any, r: Any) -> Any:
    return transport(p * r, r.domain).values()


def prepare_ranking_message(size: int) -> Callable[[], Any]:
    return partial(compute_message, *(Ranking(frame, range(frame.size)) for frame in build_overlapping_products(size)))


def prepare_symbolic_message(size: int) -> Callable[[], Any]:
    a, b = build_overlapping_products(size)
    return partial(
        compute_message, Potential(a, sympy.symbols(f"a:{a.size}")), Potential(b, sympy.symbols(f"b:{b.size}"))
    )


def prepare_gaussian_chain(length: int) -> Callable[[], Any]:
    names = sympy.symbols(f"x:{length + 1}")

    def run() -> Any:
        clear_cache()
        density = gaussian(names[0], 0, 1)
        for old, new in pairwise(names):
            density = transport(density * gaussian(new, old / 2 + 1, 1, given=old), reals(new))
        return density

    return run


def measure_growth(description: str, prepare: Callable[[int], Callable[[], Any]], size: int) -> Measurement:
    """Compare the times of the functions that `prepare` returns for `size` and for 10 times `size`."""
    small_seconds, large_seconds = (measure_time(prepare(n))[0] for n in (size, 10 * size))
    measured = f"{small_seconds:.3g} s; ten times the size {large_seconds:.3g} s"
    return Measurement(
        description,
        measured,
        f"at most {10 * MAX_GROWTH_OVERHEAD} times the time",
        large_seconds <= 10 * MAX_GROWTH_OVERHEAD * small_seconds,
    )


def compare_with_reference_tables(bits: int) -> Measurement:
    """Compare the library with the reference evaluator's tables, on entries of `bits` bits."""
    p, r = (draw_potential(frame, bits, seed) for seed, frame in enumerate(build_overlapping_products(30)))
    join = p.domain | r.domain
    blocks = [compute_element_images(v.domain, join) for v in (p, r)]
    v, w = (
        tables.Table(SUM, tuple(sorted(elements)), dict(zip(elements, table.values(), strict=True)))
        for elements, table in zip(blocks, (p, r), strict=True)
    )
    seconds, values = measure_time(lambda: compute_message(p, r))
    reference_seconds, expected = measure_time(
        lambda: tables.transport(tables.combine(v, w, lambda: None), w.frame, EXACT_ARITHMETIC)
    )
    assert values == [expected.values[block] for block in blocks[1]]
    return compare_with_peer(
        f"combine and transport, 3,000 entries of {bits} bits", seconds, "plain Fractions", reference_seconds, 20
    )


def iter_measurements() -> Iterator[Measurement]:
    tiny = Frame.product(X=[0, 1], Y=[0, 1])
    for name, (a, b) in {"products": (tiny, tiny.on("Y")), "partitions": build_non_commuting_partitions(4)}.items():
        p, r = draw_potential(a, 8), draw_potential(b, 8)
        seconds, _ = measure_time(lambda p=p, r=r: [compute_message(p, r) for _ in range(TINY_CALL_COUNT)])
        yield Measurement(
            f"combine, transport and read, tiny {name}", f"{seconds / TINY_CALL_COUNT * 1e6:.0f} µs", "", None
        )
    for bits in (16, 128):
        yield compare_with_reference_tables(bits)
        description = f"combine and transport, 100,000 entries of {bits} bits"
        yield measure_growth(
            description, partial(prepare_table_operation, compute_message, build_overlapping_products, bits), 1000
        )
    yield measure_growth(
        "the same on partitions of 10,000 worlds",
        partial(prepare_table_operation, compute_message, build_non_commuting_partitions, 16),
        10_000,
    )
    yield measure_growth("the same with 10,000 ranks", prepare_ranking_message, 100)
    yield measure_growth("the same with 100 symbolic entries", prepare_symbolic_message, 1)
    composition = partial(prepare_table_operation, lambda p, r: compose(p, r).values(), build_overlapping_products, 16)
    yield measure_growth("composition, 10,000 entries, all read", composition, 100)
    given = partial(
        prepare_table_operation,
        lambda p, r: conditional(p, p.domain, given=r.domain.on("Y")).values(),
        build_overlapping_products,
        128,
    )
    yield measure_growth("a conditional, 1,000 divisors of 128 bits", given, 1000)
    round_trip = partial(
        prepare_table_operation, lambda p, _: from_json(to_json(p)), build_non_commuting_partitions, 128
    )
    yield measure_growth("to JSON and back, a table on 10,000 worlds", round_trip, 10_000)
    yield measure_growth(
        "whether partitions of 10,000 worlds commute",
        lambda n: partial(commute, *build_non_commuting_partitions(n)),
        10_000,
    )
    yield measure_growth("a chain of 5 Gaussians", prepare_gaussian_chain, 5)

    network = Frame.product({f"v{i}": [0, 1] for i in range(400)})
    halves = network.on(*network.names[:250]), network.on(*network.names[200:])
    yield compare_with_limit(
        "whether products of 400 variables commute", measure_time(lambda: commute(*halves))[0], 0.01
    )
    seconds, _ = measure_time(lambda: family(map(network.on, network.names[:8])).is_commutative)
    yield compare_with_limit("whether a family of 256 frames is commutative", seconds, 2)
