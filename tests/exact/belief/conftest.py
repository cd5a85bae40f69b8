import random
from fractions import Fraction

import pytest

from exact import SetPotential, set_potential


class RandomSetPotentials(random.Random):
    """A seeded generator of set potentials and partitions."""

    def draw_weights(self, size, count, *, bits=3, empty=False, signed=False):
        sets = {self.randrange(0 if empty else 1, 1 << size) for _ in range(count)}
        return {s: (1 + self.getrandbits(bits)) * (self.choice((1, 1, -1)) if signed else 1) for s in sets}

    def draw_mass(self, frame, count=4, *, bits=3, whole=False):
        weights = self.draw_weights(frame.size, count, bits=bits) | (
            {frame.full_mask: self.randint(1, 5)} if whole else {}
        )
        return SetPotential.from_weights(frame, weights, sum(weights.values()))

    def draw_potential(self, frame, count=4, **options):
        weights = self.draw_weights(frame.size, count, empty=True, **options)
        return set_potential(frame, [(frame.get_labels(s), Fraction(w, 6)) for s, w in weights.items()])

    def draw_partition(self, worlds):
        block_indices = [self.randrange(worlds.size) for _ in worlds.labels]
        return worlds.coarsen(
            [[w for w, o in zip(worlds.labels, block_indices, strict=True) if o == k] for k in set(block_indices)]
        )


@pytest.fixture
def generator():
    return RandomSetPotentials(1)
