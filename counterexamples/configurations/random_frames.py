"""Random configurations, for sizes that are too large to enumerate.

Arbitrary partitions are rarely independent or comparable. So most candidates are coset partitions of an abelian group,
and a beam search carries a few hundred partial configurations that satisfy the assumptions from stage to stage.
"""

from collections import defaultdict
from functools import cache, cached_property, lru_cache
from random import Random

import numpy as np

from counterexamples.batches import frames
from counterexamples.batches.evaluator import UnsupportedTerms
from counterexamples.batches.frames import Array
from counterexamples.batches.prefilter import ConfigurationBatch
from counterexamples.configurations import generators
from counterexamples.configurations.enumeration import PartitionTable, extend_paths
from counterexamples.configurations.lattice import get_lattice
from counterexamples.configurations.plan import EnumerationStage, iter_negated_claims, plan_stages
from exact.claims.reference.partitions import Partition
from exact.claims.terms import Claim

MAX_LATTICE_WORLDS = 9  # the number of worlds up to which all partitions may be the candidates
MAX_STAGE_ENTRIES = 2**17  # worlds times candidate paths, at one stage
MAX_RANKED_PATHS = 2048  # among those that satisfy the assumptions
COSET_DRAW_COUNT = 200
COARSENING_DRAW_COUNT = 40


def compute_size_priority(world_count: int) -> float:
    """Return the relative effort to spend on `world_count` worlds.

    Small sizes with many prime factors rank highest, because they admit the most independent frames.
    """
    return ((1 + len(_list_prime_factors(world_count))) / world_count) ** 3


class ConfigurationSampler:
    """Draws random configurations that satisfy the frame conditions of `claim`."""

    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._unsupported_terms = defaultdict[int, UnsupportedTerms](set)

    def draw_batch(self, random: Random, sizes: range, deadline: float) -> ConfigurationBatch | None:
        """Draw configurations of one of `sizes`, the most promising first. Return None if the beam becomes empty."""
        [world_count] = random.choices(sizes, list(map(compute_size_priority, sizes)))
        stages = random.choice(self._plans)
        partitions = self._draw_candidates(random, world_count)
        table = PartitionTable(self._claim, stages, partitions, self._unsupported_terms[world_count])
        indices, paths = np.arange(partitions.shape[1]), np.zeros((1, 0), np.int32)
        numpy_random, irredundancy_weight = np.random.default_rng(random.getrandbits(64)), random.choice([0, 2, 8])
        for stage in stages:
            paths = paths[: max(1, MAX_STAGE_ENTRIES // partitions.size)]
            paths = extend_paths(paths, [indices] * len(paths))
            paths = table.filter_paths(stage.cached_conditions + stage.filters, paths, deadline)
            if not len(paths):
                return None
            paths = paths[numpy_random.permutation(len(paths))[:MAX_RANKED_PATHS]]
            path_frames = partitions[:, paths.T]
            element_counts = frames.mark_first_worlds(path_frames[:, -1]).sum(axis=0)
            rarity = -np.log(np.bincount(element_counts)[element_counts])
            scores = irredundancy_weight * _count_irredundant_frames(path_frames) + rarity
            paths = paths[np.argsort(-(scores + numpy_random.gumbel(size=len(paths))))]
        return table.build_batch(paths)

    @cached_property
    def _plans(self) -> list[list[EnumerationStage]]:
        """One plan for the assumptions, and for each assertion one that also assumes its negation."""
        return [plan_stages(claim, with_joins=False) for claim in (self._claim, *iter_negated_claims(self._claim))]

    def _draw_candidates(self, random: Random, world_count: int) -> Array:
        """Return candidate partitions of `world_count` worlds: all of them, or cosets and their coarsenings."""
        shape = _list_prime_factors(world_count)
        if world_count <= MAX_LATTICE_WORLDS and (len(shape) < 2 or not random.randrange(3)):
            return get_lattice(world_count).frames
        cosets, sizes = _list_coset_partitions(shape), [parameter.size for parameter in self._claim.frames]
        coarsening_count = COARSENING_DRAW_COUNT if len(shape) < 2 or random.randrange(2) else 0
        bases = random.choices(
            [*cosets, *[generators.partition_by_label(range(world_count))] * (len(cosets) // 2)], k=coarsening_count
        )
        coarsenings = {
            generators.draw_coarsening(random.randint, base, random.choice([*sizes, 2, 3, None])) for base in bases
        }
        return frames.from_partitions(world_count, sorted(coarsenings.union(cosets)))


def _count_irredundant_frames(path_frames: Array) -> Array:
    """Count, for each path, the frames that are not coarser than the join of the others.

    `path_frames` is indexed by world, stage and path. Few laws fail on a configuration with a low count.
    """
    prefix_joins = np.bitwise_and.accumulate(path_frames, axis=1)
    suffix_joins = np.bitwise_and.accumulate(path_frames[:, ::-1], axis=1)[:, ::-1]
    bottom = frames.bottom(len(path_frames), path_frames.shape[2])[:, None]
    earlier_joins = np.concatenate([bottom, prefix_joins[:, :-1]], axis=1)
    later_joins = np.concatenate([suffix_joins[:, 1:], bottom], axis=1)
    return np.asarray((~frames.coarser(path_frames, earlier_joins & later_joins)).sum(axis=0))


@lru_cache(maxsize=64)
def _list_coset_partitions(shape: tuple[int, ...]) -> list[Partition]:
    """Return a fixed sample of the coset partitions of the group with the cyclic factors in `shape`."""
    draw_integer = Random(0).randint
    return sorted(
        {generators.draw_cosets(draw_integer, shape) for _ in range(COSET_DRAW_COUNT)}.union(
            generators.build_independent_frames(shape)
        )
    )


@cache
def _list_prime_factors(number: int) -> tuple[int, ...]:
    smallest_factor = next((factor for factor in range(2, number) if number % factor == 0), None)
    return (smallest_factor, *_list_prime_factors(number // smallest_factor)) if smallest_factor else (number,)
