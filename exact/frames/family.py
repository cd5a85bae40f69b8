"""Families of compatible frames. Kohlas, Definition 2 and section 4.3."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from exact.errors import LimitError, SeparoidError, UndefinedError
from exact.frames.frame import Frame, bottom
from exact.frames.independence import independent, join, require_frames

MAX_FAMILY_FRAMES = 1024


@dataclass(frozen=True, init=False, eq=False)
class Family:
    """Frames that are closed under the join. Iterating gives them from coarse to fine.

    The other conditions of Definition 2 hold for any frames that have a common refinement. To check a family
    that is given by labels and refinings, use `compatible_frames`.
    """

    frames: tuple[Frame, ...]

    def __init__(self, frames: Iterable[Frame]) -> None:
        members = dict.fromkeys(require_frames(frames))
        if not members:
            raise SeparoidError("a family needs at least one frame")
        _check_family_size(len(members))
        for a, b in combinations(members, 2):
            if a | b not in members:
                raise SeparoidError(
                    f"Definition 2.5 fails: the minimal common refinement {a | b} of {a} and {b} is not in the "
                    "family; add it, or use family(frames), which adds all joins"
                )
        vars(self)["frames"] = tuple(sorted(members, key=lambda frame: frame.size))

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.frames)

    def __len__(self) -> int:
        return len(self.frames)

    def __contains__(self, frame: object) -> bool:
        return frame in self._index_by_frame

    def __eq__(self, other: object) -> bool:
        return set(self.frames) == set(other.frames) if isinstance(other, Family) else NotImplemented

    def __hash__(self) -> int:
        return hash(frozenset(self.frames))

    @cached_property
    def _index_by_frame(self) -> dict[Frame, int]:
        return {frame: position for position, frame in enumerate(self.frames)}

    @cached_property
    def _coarser_masks(self) -> list[int]:
        """For each member, the bitmask of the members that are coarser than it or equal to it."""
        return [sum(1 << i for i, a in enumerate(self.frames[: j + 1]) if a <= b) for j, b in enumerate(self.frames)]

    def meet(self, a: Frame, b: Frame) -> Frame:
        """Return the finest member that is coarser than both `a` and `b`. It may be coarser than `a & b`."""
        for frame in (a, b):
            if frame not in self:
                raise SeparoidError(f"{frame} is not in the family; use meet_in(frames, A, B) for other frames")
        common = self._coarser_masks[self._index_by_frame[a]] & self._coarser_masks[self._index_by_frame[b]]
        if not common:
            raise UndefinedError(f"no frame of the family is coarser than both {a} and {b}; add bottom to it")
        return self.frames[common.bit_length() - 1]

    @property
    def is_lattice(self) -> bool:
        """Whether any two members have a meet, which they do if there is a coarsest one."""
        return all(self.frames[0] <= frame for frame in self.frames)

    @cached_property
    def is_distributive(self) -> bool:
        """Whether it is a lattice with A ∧ (B ∨ C) = (A ∧ B) ∨ (A ∧ C).

        A finite lattice is distributive when each member that is not a join of coarser ones is prime: the join
        of all the members that are not above it is not above it either.
        """
        if not self.is_lattice:
            return False
        ideals = set(self._coarser_masks)
        for position, coarser_mask in enumerate(self._coarser_masks):
            if coarser_mask ^ 1 << position in ideals:
                not_above = sum(1 << i for i, other in enumerate(self._coarser_masks) if not other >> position & 1)
                if not_above not in ideals:
                    return False
        return True

    @cached_property
    def is_commutative(self) -> bool:
        """Whether it is a lattice in which any two members are independent given their meet in the family."""
        pairs = combinations(self.frames, 2)
        return self.is_lattice and all(independent(a, b, given=self.meet(a, b)) for a, b in pairs)


def _check_family_size(frame_count: int) -> None:
    if frame_count > MAX_FAMILY_FRAMES:
        raise LimitError(f"the family has more frames than the limit of {MAX_FAMILY_FRAMES:,}; generate it from fewer")


def family(frames: Iterable[Frame]) -> Family:
    """Return the family that `frames` generate: all their joins, and the bottom."""
    members = {bottom: None}
    for frame in require_frames(frames):
        members |= dict.fromkeys([member | frame for member in members])
        _check_family_size(len(members))
    closed = object.__new__(Family)
    vars(closed)["frames"] = tuple(sorted(members, key=lambda frame: frame.size))
    return closed


def meet_in(frames: Iterable[Frame], a: Frame, b: Frame) -> Frame:
    """Return the finest frame that is coarser than both `a` and `b` in the family that `frames` generate."""
    require_frames([a, b])
    return join(frame for frame in require_frames(frames) if frame <= a and frame <= b)


def distributive(frames: Iterable[Frame]) -> bool:
    """Whether the family that `frames` generate is a distributive lattice."""
    return family(frames).is_distributive


def commutative(frames: Iterable[Frame]) -> bool:
    """Whether the family that `frames` generate is commutative."""
    return family(frames).is_commutative
