"""The library's `factorizes` against the reference evaluator's, which shares no code with it, and planted products."""

import random
from collections import Counter
from itertools import combinations
from math import prod

import pytest

from exact import Frame, Potential, bottom, factorizes
from exact.claims.reference import existence
from exact.claims.reference.arithmetic import EXACT_ARITHMETIC
from exact.claims.terms import FRAME, SUM
from exact.conversion import ValueConverter

CUBE = Frame.product(X=[0, 1], Y=[0, 1], Z=[0, 1])
FACES = [CUBE.on(*names) for names in combinations("XYZ", 2)]


def draw_frames(rng):
    if rng.random() < 0.3:
        return FACES
    worlds = Frame(range(rng.randint(2, 8)))
    block_arrays = [[rng.randrange(3) for _ in worlds] for _ in range(rng.randint(1, 4))]
    return [worlds.coarsen([[w for w in worlds.labels if b[w] == k] for k in set(b)]) for b in block_arrays]


def test_the_library_agrees_with_the_reference_evaluator():
    rng, answers = random.Random(0), Counter()
    for _ in range(400):
        frames = draw_frames(rng)
        p = prod(Potential(frame, rng.choices([0, 1, 2, 3, "1/5", 7], k=frame.size)) for frame in frames)
        assert factorizes(p, frames)
        p += rng.choice([1, 1, -1]) * Potential(p.domain, {rng.choice(p.domain.labels): 1})
        converter = ValueConverter(p.domain)
        partitions = [converter.convert_to_reference(frame, FRAME) for frame in frames]
        expected = existence.factorizes(converter.convert_to_reference(p, SUM), partitions, EXACT_ARITHMETIC, bool)
        assert factorizes(p, frames) == expected, (p, frames)
        answers[expected] += 1
    assert min(answers[True], answers[False]) > 100


@pytest.mark.parametrize(
    ("p", "frames", "expected"),
    [
        (Potential(CUBE, [0, 1, 1, 1, 1, 1, 1, 0]), FACES, False),  # a limit of products, but not a product
        (Potential.unit(CUBE), FACES[:1], False),
        (Potential.null(CUBE), FACES, True),
        (Potential(bottom, [1]), [], True),
        (Potential(bottom, [2]), [], False),
    ],
)
def test_boundary_cases(p, frames, expected):
    assert factorizes(p, frames) == expected
