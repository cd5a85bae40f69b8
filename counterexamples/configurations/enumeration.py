"""Orderly enumeration of a claim's configurations on a number of worlds, once up to permutation of the worlds.

The frames are chosen one at a time, each as the minimum of its orbit under the stabilizer of the earlier ones. A path
lists the indices of the chosen frames, and paths are generated in lexicographic order.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from time import monotonic

import numpy as np

from counterexamples.batches import frames
from counterexamples.batches.evaluator import BatchEvaluator, UnsupportedTerms
from counterexamples.batches.frames import Array, BatchTooLarge, UnsupportedTerm
from counterexamples.batches.prefilter import ConfigurationBatch, IndexPath, get_next_path
from counterexamples.configurations.lattice import get_lattice
from counterexamples.configurations.plan import FINEST_FRAME_NAME, EnumerationStage
from counterexamples.configurations.symmetry import OrbitFinder
from exact.budget import DeadlineExceeded
from exact.claims.terms import Claim, Term
from exact.claims.traversal import find_free_names

FILTER_CHUNK_ROWS = 2**14
BATCH_ROWS = 4096
BATCH_PREFIXES = 256
MAX_UNCACHED_WORLDS = 6  # up to this size, filtering whole batches is faster than caching the candidates of each prefix


class PartitionTable:
    """The candidate `partitions` for the frames of `stages`.

    A path holds the index of a partition for each stage so far. An array of paths has one path in each row.
    """

    def __init__(
        self, claim: Claim, stages: Sequence[EnumerationStage], partitions: Array, unsupported_terms: UnsupportedTerms
    ) -> None:
        self._claim, self._partitions, self._unsupported_terms = claim, partitions, unsupported_terms
        self._names = [stage.name for stage in stages]

    def find_stage_indices(self, conditions: Iterable[Term]) -> list[int]:
        """Return the indices of the stages whose frames occur in `conditions`."""
        names = frozenset[str]().union(*map(find_free_names, conditions))
        return [depth for depth, name in enumerate(self._names) if name in names]

    def filter_paths(self, conditions: Iterable[Term], paths: Array, deadline: float) -> Array:
        """Return the rows of `paths` that satisfy `conditions`.

        A condition that the batch evaluator does not support is skipped here, and checked later as part of the claim.
        """
        world_count = len(self._partitions)
        for condition in conditions:
            is_satisfied, depths = np.ones(len(paths), bool), self.find_stage_indices([condition])
            with suppress(UnsupportedTerm, BatchTooLarge):
                for start in range(0, len(paths), FILTER_CHUNK_ROWS):
                    chunk = paths[start : start + FILTER_CHUNK_ROWS]
                    environment = self._look_up_frames(chunk, depths)
                    environment[FINEST_FRAME_NAME] = frames.build_finest_frame(world_count)
                    evaluator = BatchEvaluator(world_count, len(chunk), deadline)
                    is_satisfied[start : start + FILTER_CHUNK_ROWS] = evaluator.evaluate_root(
                        condition, environment, self._unsupported_terms
                    )
                paths = paths[is_satisfied]
        return paths

    def build_batch(self, paths: Array) -> ConfigurationBatch:
        """Return the configurations that the complete `paths` stand for."""
        depths = (self._names.index(parameter.name) for parameter in self._claim.frames)
        return ConfigurationBatch(len(self._partitions), paths, self._look_up_frames(paths, depths))

    def _look_up_frames(self, paths: Array, depths: Iterable[int]) -> dict[str, Array]:
        return {self._names[depth]: self._partitions.take(paths[:, depth], axis=1) for depth in depths}


def extend_paths(paths: Array, choices: Sequence[Array]) -> Array:
    """Return each row of `paths` extended by each index in the corresponding array of `choices`."""
    return np.column_stack([np.repeat(paths, [len(indices) for indices in choices], axis=0), np.concatenate(choices)])


class ConfigurationEnumerator:
    """Enumerates the configurations whose frames separate all `world_count` worlds and satisfy the frame conditions."""

    def __init__(self, claim: Claim, stages: list[EnumerationStage], world_count: int) -> None:
        if world_count <= MAX_UNCACHED_WORLDS:
            stages = [EnumerationStage(stage.name, (), stage.cached_conditions + stage.filters) for stage in stages]
        self._stages = stages
        self._lattice = get_lattice(world_count)
        self._table = PartitionTable(claim, self._stages, self._lattice.frames, set())
        self._dependencies = [
            [earlier for earlier in self._table.find_stage_indices(stage.cached_conditions) if earlier < depth]
            for depth, stage in enumerate(self._stages)
        ]
        self._orbit_finder = OrbitFinder(self._lattice)
        self._get_candidates = lru_cache(maxsize=2**23 // len(self._lattice.indices) // 4)(self._compute_candidates)
        self._roots: dict[int, Array] = {}
        self._deadline = 0.0

    def iter_batches(
        self, shard_index: int, shard_count: int, start: IndexPath, deadline: float
    ) -> Iterator[tuple[ConfigurationBatch, IndexPath]]:
        """Yield the batches of shard `shard_index` from the path `start` on, each with the path to resume from."""
        self._deadline = deadline
        roots = self._get_roots(4 * shard_count)[shard_index::shard_count]
        return self._iter_completions(roots[[tuple(root) >= start[: len(root)] for root in roots.tolist()]], start)

    def _get_roots(self, min_count: int) -> Array:
        """Return the shortest path prefixes of which there are at least `min_count`, to distribute among shards."""
        if min_count not in self._roots:
            paths = np.zeros((1, 0), np.int32)
            while 0 < len(paths) < min_count and paths.shape[1] < len(self._stages) - 1:
                paths = np.concatenate([extended_paths for extended_paths, _ in self._iter_extensions(paths, ())])
            self._roots[min_count] = paths
        return self._roots[min_count]

    def _iter_completions(self, paths: Array, start: IndexPath) -> Iterator[tuple[ConfigurationBatch, IndexPath]]:
        """Yield batches of the complete paths that extend `paths`, each with the path to resume from after it."""
        if paths.shape[1] == len(self._stages):
            for chunk in np.array_split(paths, max(1, len(paths) // BATCH_ROWS)):
                yield self._table.build_batch(chunk), get_next_path(chunk[-1])
            return
        for extended_paths, next_start in self._iter_extensions(paths, start):
            if len(extended_paths):
                yield from self._iter_completions(extended_paths, start)
            else:
                yield self._table.build_batch(np.zeros((0, len(self._stages)), np.int32)), next_start

    def _iter_extensions(self, paths: Array, start: IndexPath) -> Iterator[tuple[Array, IndexPath]]:
        """Yield `paths` extended by one frame, in chunks of a few thousand, each with the path to resume from."""
        depth = paths.shape[1]
        dependencies, resumed_prefix = self._dependencies[depth], list(start[:depth]) if len(start) > depth else None
        choices, row_count = list[Array](), 0
        for end, path in enumerate(paths.tolist(), 1):
            if monotonic() > self._deadline:
                raise DeadlineExceeded
            key = (depth, tuple([path[earlier] for earlier in dependencies]))
            representatives = self._orbit_finder.find_representatives(path, self._get_candidates(*key), key)
            choices.append(
                representatives[representatives >= start[depth]] if path == resumed_prefix else representatives
            )
            row_count += len(representatives)
            if row_count >= BATCH_ROWS or len(choices) >= BATCH_PREFIXES or end == len(paths):
                extended_paths = extend_paths(paths[end - len(choices) : end], choices)
                yield (
                    self._table.filter_paths(self._stages[depth].filters, extended_paths, self._deadline),
                    get_next_path(path),
                )
                choices, row_count = [], 0

    def _compute_candidates(self, depth: int, earlier_indices: IndexPath) -> Array:
        """Return the indices that satisfy the cached conditions of stage `depth`, given `earlier_indices`."""
        if not self._stages[depth].cached_conditions:
            return self._lattice.indices
        paths = np.zeros((len(self._lattice.indices), depth + 1), np.int32, order="F")
        paths[:, self._dependencies[depth]] = earlier_indices
        paths[:, depth] = self._lattice.indices
        return self._table.filter_paths(self._stages[depth].cached_conditions, paths, self._deadline)[:, depth].copy()
