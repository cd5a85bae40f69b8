"""Kohlas's Definition 2, checked on frames and refinings that are written out as Shafer writes them."""

from collections.abc import Iterable, Mapping
from itertools import combinations

import numpy as np

from exact.errors import SeparoidError
from exact.frames.frame import Frame
from exact.frames.variables import Label, make_unknown_key_error

type Refining = Mapping[Label, Iterable[Label]]
type Projection = list[int]  # for each element of the finer frame, the coarser element that contains it


def compatible_frames(
    frames: Mapping[str, Iterable[Label]], refinings: Mapping[tuple[str, str], Refining]
) -> dict[str, Frame]:
    """Return `frames` by name, related by `refinings`. Raises SeparoidError if a condition of Definition 2 fails.

    `refinings[coarse, fine]` maps each label of one frame to the labels of the other that it splits into. Identities
    and compositions are added, so conditions 1 and 2 hold. Each frame becomes a partition of the finest.
    """
    unrelated = {name: Frame(labels) for name, labels in frames.items()}
    if not unrelated:
        raise SeparoidError("a family needs at least one frame")
    declared = []
    for pair, refining in refinings.items():
        if not isinstance(pair, tuple) or len(pair) != 2 or not isinstance(refining, Mapping):
            raise SeparoidError('give each refining as ("coarse", "fine"): {"a": ["a1", "a2"], ...}')
        for name in pair:
            if name not in unrelated:
                raise make_unknown_key_error(name, "one of the frames", unrelated)
        declared.append((*pair, _read_refining(unrelated, *pair, refining)))
    projections = {name: _compose_refinings(name, unrelated[name].size, declared) for name in unrelated}

    finest_name = max(unrelated, key=lambda name: len(projections[name]))
    for name in unrelated:
        if name not in projections[finest_name]:
            raise SeparoidError(
                f"Definition 2.5 fails: {name} and {finest_name} have no common refinement; "
                "add one, with refinings to it"
            )
    finest = unrelated[finest_name]
    related = {
        name: finest
        if name == finest_name
        else Frame.from_variables(finest.variables, np.array(projections[finest_name][name]), frame.labels)
        for name, frame in unrelated.items()
    }
    _check_joins(related, {name: set(coarser) for name, coarser in projections.items()})
    return related


def _read_refining(frames: dict[str, Frame], coarse: str, fine: str, refining: Refining) -> Projection:
    """Validate `refining` from `frames[coarse]` to `frames[fine]`, and return its projection from fine to coarse."""
    try:
        if missing := [label for label in frames[coarse].labels if label not in refining]:
            raise SeparoidError(f"{missing[0]!r} is not split; map every label")
        origins = [frames[coarse].get_index(label) for label in refining]
        blocks = frames[fine].coarsen(refining).blocks
    except SeparoidError as error:
        raise SeparoidError(f"the map from {coarse} to {fine} is not a refining: {error.cause}") from None
    assert blocks is not None
    return [origins[block] for block in blocks]


def _compose_refinings(fine: str, size: int, refinings: list[tuple[str, str, Projection]]) -> dict[str, Projection]:
    """Return the projection from the frame `fine`, of `size` elements, to each frame that `refinings` make coarser.

    Raises SeparoidError if two compositions of refinings disagree.
    """
    projections, pending = {fine: list(range(size))}, [fine]
    while pending:
        middle = pending.pop()
        for coarse, finer, step in refinings:
            if finer == middle:
                projection = [step[element] for element in projections[middle]]
                if coarse not in projections:
                    pending.append(coarse)
                if projections.setdefault(coarse, projection) != projection:
                    raise SeparoidError(
                        f"Definition 2.3 fails: there are two different refinings from {coarse} to {fine}, one of "
                        f"them through {middle}; make them agree"
                    )
    return projections


def _check_joins(frames: dict[str, Frame], coarser: dict[str, set[str]]) -> None:
    """Check conditions 4 and 5 of Definition 2: `frames` are distinct, and closed under the join.

    `coarser` maps each name to the names of the frames that have a refining to it.
    """
    names: dict[Frame, str] = {}
    for name, frame in frames.items():
        if names.setdefault(frame, name) != name:
            raise SeparoidError(
                f"Definition 2.4 fails: {names[frame]} and {name} are the same coarsening under two names; keep one"
            )
    for a, b in combinations(frames, 2):
        join_name = names.get(frames[a] | frames[b])
        if join_name is None:
            raise SeparoidError(
                f"Definition 2.5 fails: no frame has one element for each compatible pair from {a} and {b}, "
                f"as (3.2) asks; add {frames[a] | frames[b]}"
            )
        required_refinings = [(a, join_name), (b, join_name)] + [
            (join_name, name) for name in frames if {a, b} <= coarser[name]
        ]
        for coarse, fine in required_refinings:
            if coarse not in coarser[fine]:
                raise SeparoidError(
                    f"Definition 2.5 fails: {join_name} must be the minimal common refinement of {a} and {b}, but "
                    f"there is no refining from {coarse} to {fine}; add it"
                )
