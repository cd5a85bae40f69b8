"""The sets of worlds on which the audit compares the library with the reference evaluator."""

from functools import cache, cached_property
from itertools import combinations, product

from counterexamples.batches.frames import to_partition
from counterexamples.configurations.lattice import get_lattice
from exact.claims.reference.partitions import Partition
from exact.conversion import ValueConverter
from exact.frames.frame import Frame


class Universe(ValueConverter):
    """The worlds of a product of variables of the given `sizes`, with the last variable varying fastest."""

    def __init__(self, *sizes: int) -> None:
        super().__init__(Frame.product({f"X{axis}": range(size) for axis, size in enumerate(sizes)}))
        self.world_count = self.finest.size
        self.name = "×".join(map(str, sizes)) if len(sizes) > 1 else f"partitions of {self.world_count}"
        self._labels = [dict(zip(self.finest.names, world, strict=True)) for world in product(*map(range, sizes))]
        for count in range(len(sizes) + 1):
            for names in combinations(self.finest.names, count):
                # Pairs are listed backwards, so that the library has tables to transpose.
                frame = self.finest.on(*(names[::-1] if count == 2 else names))
                self.frame_by_partition[tuple(sorted(self.compute_blocks(frame)))] = frame
        self._products = list(self.frame_by_partition)

    @cached_property
    def frames(self) -> list[Partition]:
        """The products of its variables, or all partitions if there is only one variable."""
        if len(self.finest.names) > 1:
            return self._products
        lattice = get_lattice(self.world_count)
        return [to_partition(lattice.frames, index) for index in range(len(lattice.indices))]

    def compute_blocks(self, frame: Frame) -> list[int]:
        """Compute the blocks of `frame` from the labels, since the library's transport is itself under test."""
        blocks = [0] * frame.size
        for world, labels in enumerate(self._labels):
            index = 0
            for variable in frame.variables:
                index = index * len(variable.labels) + labels[variable.name]
            blocks[index if frame.blocks is None else frame.blocks[index]] |= 1 << world
        return blocks


get_universe = cache(Universe)
