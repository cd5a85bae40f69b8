"""Conditional independence of frames. Kohlas, section 3.2."""

from collections import Counter
from collections.abc import Iterable
from functools import reduce
from operator import or_

from exact.errors import SeparoidError
from exact.frames import block_arrays
from exact.frames.frame import Frame, bottom
from exact.frames.structure import compute_block_arrays, split_product_parts
from exact.frames.variables import merge_variables
from exact.messages import describe_type


def independent(*frames: Frame | Iterable[Frame], given: Frame = bottom) -> bool:
    """Whether R_λ(Θ1, …, Θn) = R_λ(Θ1) × … × R_λ(Θn) for the `frames` Θi and every element λ of `given`.

    For products this means that no variable outside `given` is in two of the frames. Pass two or more frames, or one
    collection of any number of frames.
    """
    if len(frames) == 1 and isinstance(frames[0], Iterable) and not isinstance(frames[0], Frame):
        frames = tuple(frames[0])
    elif len(frames) < 2:
        raise SeparoidError("independent needs two frames or more, or a list of frames; a condition is given=L")
    (given_sizes, *frame_sizes), partitions = split_product_parts(*require_frames([given, *frames]))
    use_counts = Counter(
        name for sizes in frame_sizes for name, size in sizes.items() if size > given_sizes.get(name, 1)
    )
    if any(count > 1 for count in use_counts.values()):
        return False
    if all(frame.size == 1 for frame in partitions[1:]):
        return True
    condition, *parts = compute_block_arrays(*partitions)
    return block_arrays.are_independent(parts, condition)


def commute(a: Frame, b: Frame) -> bool:
    """Whether the frames `a` and `b` are independent given their meet."""
    require_frames([a, b])
    return independent(a, b, given=a & b)


def join(frames: Iterable[Frame]) -> Frame:
    """Return the minimal common refinement of `frames`, or the bottom if there are none."""
    frames = require_frames(frames)
    if all(frame.is_product for frame in frames):
        return Frame.from_variables(tuple(merge_variables(frame.variables for frame in frames).values()))
    return reduce(or_, frames)


def require_frames(frames: Iterable[object]) -> list[Frame]:
    """Return `frames` as a list. Raises SeparoidError for the first item that is not a frame."""
    result = []
    for frame in frames:
        if not isinstance(frame, Frame):
            raise SeparoidError(f'a frame is needed, not {describe_type(frame)}; make one with Frame(["a", "b"])')
        result.append(frame)
    return result
