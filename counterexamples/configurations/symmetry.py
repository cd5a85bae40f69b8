"""The stabilizer of the frames chosen so far, and its orbits on the candidates for the next frame."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from counterexamples.batches.frames import Array
from counterexamples.configurations.lattice import PartitionLattice, Permutation

MAX_CACHE_WORDS = 2**24  # in units of 4 bytes


@dataclass(slots=True)
class _PermutationGroup:
    generators: tuple[Permutation, ...]
    stabilizers: dict[int, _PermutationGroup] = field(default_factory=dict)
    representatives: dict[Hashable, Array] = field(default_factory=dict)


class OrbitFinder:
    """Finds orbit representatives in `lattice`. Results are cached by group: millions of paths share a few thousand."""

    def __init__(self, lattice: PartitionLattice) -> None:
        self._lattice = lattice
        self._candidate_indices = np.zeros(len(lattice.indices), np.int32)
        self._clear_cache()

    def find_representatives(self, path: Sequence[int], candidates: Array, key: Hashable) -> Array:
        """Return the minimum of each orbit of `candidates` under the stabilizer of `path`.

        `candidates` must be closed under that group, and `key` identifies them in the cache.
        """
        if self._cache_words > MAX_CACHE_WORDS:
            self._clear_cache()
        group = self._full_group
        for depth, index in enumerate(path, 1):
            if index not in group.stabilizers:
                group.stabilizers[index] = self._compute_stabilizer(path[:depth]) if group.generators else group
                self._cache_words += 25
            group = group.stabilizers[index]
        if key not in group.representatives:
            group.representatives[key] = self._find_orbit_minima(candidates, group.generators)
            self._cache_words += 60 + len(group.representatives[key])
        return group.representatives[key]

    def _clear_cache(self) -> None:
        self._groups: dict[tuple[Permutation, ...], _PermutationGroup] = {}
        self._cache_words = 0
        self._full_group = self._compute_stabilizer(())

    def _compute_stabilizer(self, path: Sequence[int]) -> _PermutationGroup:
        """Return the group of world permutations that fix every frame of `path`."""
        frames = self._lattice.frames[:, list(path)].astype(np.int64)
        shares_block = frames[:, None, :] >> np.arange(len(frames))[:, None] & 1
        generators = find_generators([[bytes(pair) for pair in row] for row in shares_block.tolist()])
        return self._groups.setdefault(generators, _PermutationGroup(generators))

    def _find_orbit_minima(self, candidates: Array, permutations: Sequence[Permutation]) -> Array:
        """Return the minimum of each orbit of `candidates` under `permutations`, by label propagation."""
        if not permutations or len(candidates) < 2:
            return candidates
        initial_labels = labels = self._lattice.indices[: len(candidates)]
        self._candidate_indices[candidates] = initial_labels
        images = [
            self._candidate_indices.take(self._lattice.apply_permutation(candidates, permutation))
            for permutation in permutations
        ]
        while True:
            previous_labels = labels
            for image in images:
                labels = np.minimum(labels, labels.take(image))
            labels = labels.take(labels)
            if np.array_equal(previous_labels, labels):
                minima: Array = candidates[labels == initial_labels]
                return minima


def find_generators(colours: Sequence[list[bytes]]) -> tuple[Permutation, ...]:
    """Return generators of the permutations that preserve `colours[v][w]` for all worlds v and w.

    The result depends only on the group (Sims's strong generating set). For each world from last to first, and each
    image outside its orbit so far, it has their transposition, or else the smallest permutation that fixes the earlier
    worlds.
    """
    worlds = range(len(colours))
    signatures = [sorted(row) for row in colours]
    possible_images = [[other for other in worlds if signatures[other] == signature] for signature in signatures]

    def complete_permutation(prefix: list[int], image: int) -> Permutation | None:
        world, row = len(prefix), colours[image]
        if image in prefix or [row[other] for other in prefix] != colours[world][:world]:
            return None
        prefix = [*prefix, image]
        if len(prefix) == len(worlds):
            return tuple(prefix)
        return next(filter(None, (complete_permutation(prefix, other) for other in possible_images[world + 1])), None)

    def find_permutation(world: int, image: int) -> Permutation | None:
        swap = list(worlds)
        swap[world], swap[image] = image, world
        if [colours[image][other] for other in swap] == colours[world]:
            return tuple(swap)
        return complete_permutation(swap[:world], image)

    generators: list[Permutation] = []
    orbits = list(worlds)
    for world in reversed(worlds):
        for image in possible_images[world]:
            if image > world and orbits[image] != orbits[world] and (permutation := find_permutation(world, image)):
                generators.append(permutation)
                for a, b in enumerate(permutation):
                    if orbits[a] != orbits[b]:
                        orbits = [orbits[a] if orbit == orbits[b] else orbit for orbit in orbits]
    return tuple(generators)
