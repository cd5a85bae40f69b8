"""Two commuting frames A and B inside their join, on bitmasks. For variables, A is XZ, B is YZ and they meet in Z."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from exact.belief.potentials import SetPotential
from exact.errors import LimitError, SeparoidError
from exact.frames.frame import Frame
from exact.frames.independence import commute
from exact.frames.projections import compute_element_images, compute_projection
from exact.messages import describe_type
from exact.numbers import to_rational

MAX_ELEMENTS = 2**15

FrameOrNames = Frame | str | Iterable[str]
"""A frame, or the names of some variables of a product."""

MassByMask = Mapping[int, Fraction]
"""The non-zero values of a mass, by focal set. Bit i of a set stands for element i of the join."""


@dataclass(frozen=True)
class BlockMasks:
    """A frame, as the bitmask of the block that contains each element of the join."""

    block_by_element: tuple[int, ...]

    @classmethod
    def from_frame(cls, frame: Frame, join: Frame) -> BlockMasks:
        blocks = compute_element_images(frame, join)
        return cls(tuple(blocks[element] for element in compute_projection(join, frame).tolist()))

    def saturate(self, event: int) -> int:
        """Return the projection of `event` to this frame, as a cylinder in the join."""
        cylinder = 0
        while rest := event & ~cylinder:
            cylinder |= self.block_by_element[rest.bit_length() - 1]
        return cylinder


@dataclass(frozen=True)
class FactorFrames:
    """The frames of two factors and their meet. The join of a set on `left` and one on `right` is `S & T`."""

    left: BlockMasks
    right: BlockMasks
    common: BlockMasks

    @classmethod
    def from_frames(cls, join: Frame, left: Frame, right: Frame) -> FactorFrames:
        """Validate that `left` and `right` commute and have the join `join`, and convert them and their meet to
        bitmasks.
        """
        if not (left <= join and right <= join):
            raise SeparoidError(f"the factors' frames {left} and {right} must be coarser than the mass's, {join}")
        if left | right != join:
            raise SeparoidError(
                f"the factors' frames {left} and {right} do not make up the mass's frame {join}; "
                "put each variable in at least one factor, or take the marginal of the mass first"
            )
        if not commute(left, right):
            raise SeparoidError(
                f"the frames {left} and {right} are not independent given their meet, as sets of variables are; "
                "factors can be sought only on such frames"
            )
        if join.size > MAX_ELEMENTS:
            raise LimitError(
                f"the frame has {join.size:,} elements, past the limit of {MAX_ELEMENTS:,} for factorization; "
                "take a marginal or join some values"
            )
        return cls(*(BlockMasks.from_frame(frame, join) for frame in (left, right, left & right)))

    def is_join(self, event: int) -> bool:
        """Whether `event` is the join of its two projections, as each focal set of a combination is."""
        return self.left.saturate(event) & self.right.saturate(event) == event

    def find_components(self, events: Iterable[int]) -> list[int]:
        """Return the least disjoint sets on the meet such that each of `events` lies in one of them."""
        components: list[int] = []
        for event in events:
            projected = self.common.saturate(event)
            merged = projected | sum(component for component in components if component & projected)
            components = [component for component in components if not component & projected] + [merged]
        return sorted(components)


def resolve_frame(side: FrameOrNames, within: Frame) -> Frame:
    """Return `side` if it is a frame, and otherwise the product of the variables of `within` that it names."""
    if isinstance(side, Frame):
        return side
    return within.on(side) if isinstance(side, str) else within.on(*side)


def extract_masses(mass: SetPotential) -> MassByMask:
    """Return the rational values of `mass` on the non-empty sets, by bitmask."""
    if not isinstance(mass, SetPotential):
        raise SeparoidError(f"a mass is needed, not {describe_type(mass)}; make one with Mass(frame, values)")
    return {event: to_rational(value) for event, value in sorted(mass.masks().items()) if event}


def condition_masses(masses: MassByMask, event: int) -> MassByMask:
    """Return the unnormalised combination of `masses` with the categorical mass on `event`."""
    result: dict[int, Fraction] = defaultdict(Fraction)
    for focal, value in masses.items():
        if focal & event:
            result[focal & event] += value
    return dict(result)
