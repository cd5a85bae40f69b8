"""Decomposition of masses, and the speed and the calibration of the tests on records."""

import random
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from benchmarks.measure import Measurement, compare_with_limit, measure_time
from exact.belief.potentials import SetPotential
from exact.factorization.decomposition import decompose
from exact.frames.frame import Frame
from exact.statistics.independence_tests import independence_tests
from exact.statistics.records import Records
from proofs.papers.factorization.example import make_example_mass

XZ, YZ = ("X", "Z"), ("Y", "Z")
RUN_COUNT = 2_000


def iter_measurements() -> Iterator[Measurement]:
    seconds, result = measure_time(partial(decompose, make_example_mass(), XZ, YZ))
    assert (result.decomposable, result.evidence) == (False, "certificate")
    yield compare_with_limit("refute the factorization paper's example, with the certificate rechecked", seconds, 2)

    planted = _draw_factorized_mass(Frame.product(X=range(5), Y=range(5), Z=range(6)), set_count=20)
    seconds, result = measure_time(partial(decompose, planted, XZ, YZ))
    assert result.evidence == "factors"
    yield Measurement(
        f"find planted factors of {len(planted.masks())} focal sets on 5×5×6", f"{seconds:.3g} s", "", None
    )

    for name, sets, shares, size in [
        ("nested sets", ["a", "ab", "abc", "abcd"], [1, 1, 1, 1], 400),
        ("overlapping sets", ["ab", "bc", "cd", "abc"], [1, 1, 1, 1], 400),
        ("sparse nested sets", ["a", "ab", "abc", "abcd"], [30, 10, 2, 1], 40),
    ]:
        joint, conditional = _estimate_rejection_rates(sets, shares, size)
        yield Measurement(
            f"true nulls rejected at level 0.1 in {RUN_COUNT:,} runs of {size} records, {name}",
            f"(X, Y) against Z {joint:.3f}; X against Y given Z {conditional:.3f}",
            "at most 0.12",
            max(joint, conditional) <= 0.12,
        )


def _draw_factorized_mass(frame: Frame, *, set_count: int) -> SetPotential:
    """Draw a mass on `frame` that combines factors on XZ and YZ, each with about `set_count` focal sets."""
    rng = random.Random(0)
    left, right = (
        SetPotential.from_masks(
            side, {rng.randint(1, side.full_mask): Fraction(rng.randint(1, 99)) for _ in range(set_count)}
        )
        for side in (frame.on(*XZ), frame.on(*YZ))
    )
    return left.combine(right).normalize()


def _estimate_rejection_rates(sets: list[str], shares: list[int], size: int) -> tuple[float, float]:
    """Return how often the joint and the conditional test reject, on samples of `size` independent records.

    Z takes the values in `sets` with the relative frequencies in `shares`.
    """
    weights = {
        (x, y, frozenset(z)): a * b * share
        for x, a in (("p", 2), ("q", 1))
        for y, b in (("r", 3), (("s", "t"), 2))
        for z, share in zip(sets, shares, strict=True)
    }
    rng = random.Random(0)
    samples = (Counter(rng.choices(list(weights), list(weights.values()), k=size)) for _ in range(RUN_COUNT))
    tests = [independence_tests(Records("XYZ", sample), "X", "Y", given="Z") for sample in samples]
    return sum(test.joint.rejected for test in tests) / RUN_COUNT, sum(
        test.conditional.rejected for test in tests
    ) / RUN_COUNT
