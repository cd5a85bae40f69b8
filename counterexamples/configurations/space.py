"""The configurations of one claim, of every size."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import islice
from math import inf, prod
from random import Random

from counterexamples.batches.prefilter import ConfigurationBatch, IndexPath
from counterexamples.configurations import generators, lattice
from counterexamples.configurations.enumeration import ConfigurationEnumerator
from counterexamples.configurations.plan import is_product, plan_stages
from counterexamples.configurations.random_frames import ConfigurationSampler
from exact.claims.reference.instances import Instance
from exact.claims.reference.partitions import Partition
from exact.claims.terms import Claim
from exact.errors import LimitError

MAX_WORLDS = 256
MAX_RANDOM_WORLDS = 32  # random configurations go up to this size, or to twice their minimum size
PRODUCT_BATCH_ROWS = 16


class ConfigurationSpace:
    """The configurations of `claim`. All have `min_size` to `max_size` worlds.

    Sizes up to `max_enumerated_size` can be enumerated. Raises `LimitError` if `min_size` exceeds `MAX_WORLDS`.
    """

    def __init__(self, claim: Claim) -> None:
        self._frames = claim.frames
        self._fixed_sizes = [parameter.size for parameter in claim.frames]
        self._is_product = is_product(claim)
        self._get_enumerator = cache(
            partial(ConfigurationEnumerator, claim, [] if self._is_product else plan_stages(claim))
        )
        self._sampler = ConfigurationSampler(claim)
        self._size_multiple = prod(
            frame.size or 1 for frame in claim.frames if self._is_product or frame.type == "Variable"
        )
        self.min_size = max([self._size_multiple, *filter(None, self._fixed_sizes)])
        if self.min_size > MAX_WORLDS:
            raise LimitError(
                f"the fixed sizes in {claim.name} need {self.min_size:,} worlds, and the search stops at {MAX_WORLDS}; "
                "make the frames smaller",
                claim.location,
            )
        self.max_size = prod(size or inf for size in self._fixed_sizes)
        self.max_enumerated_size = MAX_WORLDS if self._is_product else lattice.MAX_ENUMERATED_WORLDS

    def iter_batches(
        self,
        world_count: int,
        *,
        shard_index: int = 0,
        shard_count: int = 1,
        start: IndexPath = (),
        deadline: float = inf,
    ) -> Iterator[tuple[ConfigurationBatch, IndexPath]]:
        """Yield the batches of one shard of size `world_count` from `start` on, each with the path to resume from."""
        if world_count < self.min_size:
            return
        if not self._is_product:
            yield from self._get_enumerator(world_count).iter_batches(shard_index, shard_count, start, deadline)
            return
        indexed_shapes = islice(enumerate(_iter_shapes(world_count, self._fixed_sizes)), shard_index, None, shard_count)
        remaining = ((index, shape) for index, shape in indexed_shapes if (index,) >= start)
        while shapes := dict(islice(remaining, PRODUCT_BATCH_ROWS)):
            configurations = [
                self._build_configuration(generators.build_independent_frames(shape)) for shape in shapes.values()
            ]
            yield ConfigurationBatch.from_configurations(configurations, shapes), (max(shapes) + 1,)

    def draw_batch(self, random: Random, min_size: int, max_size: int, deadline: float) -> ConfigurationBatch | None:
        """Draw configurations of one size from `min_size` to `max_size`. Return None if the draw gives none."""
        min_size = max(min_size, self.min_size)
        if not self._is_product:
            sizes = range(
                -(-min_size // self._size_multiple) * self._size_multiple,
                min(max_size, max(2 * min_size, MAX_RANDOM_WORLDS)) + 1,
                self._size_multiple,
            )
            return self._sampler.draw_batch(random, sizes, deadline) if sizes else None
        shape = [size or (2 if random.randrange(10) else 1) for size in self._fixed_sizes]
        free_indices = [index for index, size in enumerate(self._fixed_sizes) if not size]
        while free_indices and (prod(shape) < min_size or random.randrange(2)):
            shape[random.choice(free_indices)] += 1
        if min_size <= prod(shape) <= max_size:
            return ConfigurationBatch.from_configurations(
                [self._build_configuration(generators.build_independent_frames(shape))]
            )
        return None

    def merge_equivalent_worlds(self, configuration: Instance) -> Instance:
        """Return the frames of `configuration` on one world for each element of their join."""
        frames = [configuration.values[parameter.name] for parameter in self._frames]
        return self._build_configuration(frames and generators.merge_equivalent_worlds(frames))

    def _build_configuration(self, frames: Sequence[Partition]) -> Instance:
        world_count = sum(frames[0]).bit_length() if frames else 1
        return Instance(
            world_count, {parameter.name: frame for parameter, frame in zip(self._frames, frames, strict=True)}
        )


def _iter_shapes(world_count: int, sizes: Sequence[int | None]) -> Iterator[tuple[int, ...]]:
    """Yield the ordered factorizations of `world_count` that agree with `sizes`, in which None is a free factor."""
    if not sizes:
        yield from [()] * (world_count == 1)
        return
    for first in [sizes[0]] if sizes[0] else range(1, world_count + 1):
        if world_count % first == 0:
            yield from ((first, *rest) for rest in _iter_shapes(world_count // first, sizes[1:]))
