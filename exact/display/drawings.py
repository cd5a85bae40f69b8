"""Frames drawn side by side."""

from collections.abc import Mapping
from dataclasses import dataclass

from exact.display.grids import render_text_table
from exact.frames.frame import Frame
from exact.frames.independence import join, require_frames
from exact.frames.limits import check_size
from exact.frames.projections import compute_projection
from exact.svg import render_partitions_svg

MAX_DRAWN_WORLDS = 256


@dataclass(frozen=True, repr=False)
class Drawing:
    """A picture for a notebook, with the same content as text for a terminal."""

    svg: str
    text: str

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return self.text


def draw_frames(frames: Mapping[str, Frame] | None = None, /, **more: Frame) -> Drawing:
    """Draw the named `frames` and `more` as partitions of their common worlds, one row each."""
    named = {**(frames or {}), **more}
    worlds = join(frame.worlds for frame in require_frames(named.values()))
    check_size(worlds.size, "a row of the drawing", limit=MAX_DRAWN_WORLDS)
    labels = [worlds.format_element(world) for world in range(worlds.size)]
    partitions = {
        str(name): Frame.from_variables(worlds.variables, compute_projection(worlds, frame)).group_by_element(
            range(worlds.size)
        )
        for name, frame in named.items()
    }
    rows = [
        (name, " | ".join(" ".join(labels[world] for world in block) for block in blocks))
        for name, blocks in partitions.items()
    ]
    return Drawing(render_partitions_svg(labels, partitions), render_text_table(["frame", "blocks"], rows))
