"""Partitions and trees as SVG, from plain data. All text is escaped."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from colorsys import hls_to_rgb
from html import escape
from itertools import groupby

from exact.messages import escape_to_one_line, measure_text_width

_CHARACTER_PIXELS, _ROW_PIXELS, _GAP_PIXELS = 8, 28, 8
_MAX_LABEL_CHARACTERS = 48


def render_partitions_svg(worlds: Sequence[str], partitions: Mapping[str, Sequence[Sequence[int]]]) -> str:
    """Render a row for each of `partitions`, with a cell for each of `worlds`.

    The worlds of one block share a colour and a letter, and adjacent worlds of one block share a box.
    """
    left = max(map(_measure_label, partitions), default=0)
    cell_width = max([_ROW_PIXELS + _GAP_PIXELS, *map(_measure_label, worlds)])
    shapes = [
        _render_text(left + cell_width * (world + 0.5), _ROW_PIXELS / 2, label) for world, label in enumerate(worlds)
    ]
    for row, (name, blocks) in enumerate(partitions.items()):
        top = _ROW_PIXELS + row * (_ROW_PIXELS + _GAP_PIXELS)
        shapes.append(_render_text(left / 2, top + _ROW_PIXELS / 2, name))
        for block_index, block in enumerate(blocks):
            for first, length in _find_runs(block):
                box = (left + first * cell_width + 2, top, length * cell_width - 4)
                shapes.append(_render_box(*box, _choose_colour(block_index), _format_block_name(block_index)))
    return _render_document(
        left + cell_width * len(worlds), _ROW_PIXELS + len(partitions) * (_ROW_PIXELS + _GAP_PIXELS), shapes
    )


def render_tree_svg[Node: Hashable](labels: Mapping[Node, str], edges: Iterable[tuple[Node, Node]]) -> str:
    """Render the forest with the node `labels` and `edges`. The first node of each component is its root."""
    edges = list(edges)
    neighbours: dict[Node, list[Node]] = {node: [] for node in labels}
    for a, b in edges:
        neighbours[a].append(b)
        neighbours[b].append(a)
    depths: dict[Node, int] = {}
    children: dict[Node, list[Node]] = {}
    for root in labels:
        if root not in depths:
            depths[root], pending = 0, [root]
            while pending:
                node = pending.pop()
                children[node] = [other for other in neighbours[node] if other not in depths]
                depths |= dict.fromkeys(children[node], depths[node] + 1)
                pending += children[node]

    spans: dict[Node, float] = {}
    for node in reversed(children):
        spans[node] = max(_measure_label(labels[node]) + _GAP_PIXELS, sum(spans[child] for child in children[node]))
    centres: dict[Node, float] = {}
    width = 0.0
    for node, child_nodes in children.items():
        if not depths[node]:
            centres[node], width = width + spans[node] / 2, width + spans[node]
        left_edge = centres[node] - sum(spans[child] for child in child_nodes) / 2
        for child in child_nodes:
            centres[child], left_edge = left_edge + spans[child] / 2, left_edge + spans[child]

    tops = {node: _GAP_PIXELS + 2 * _ROW_PIXELS * depth for node, depth in depths.items()}
    shapes = [
        f'<line x1="{centres[a]}" y1="{tops[a] + _ROW_PIXELS / 2}" '
        f'x2="{centres[b]}" y2="{tops[b] + _ROW_PIXELS / 2}" stroke="#555"/>'
        for a, b in edges
    ]
    for node, label in labels.items():
        shapes.append(
            _render_box(
                centres[node] - _measure_label(label) / 2, tops[node], _measure_label(label), _choose_colour(0), label
            )
        )
    return _render_document(width, max(tops.values(), default=0) + _ROW_PIXELS + _GAP_PIXELS, shapes)


def _find_runs(block: Iterable[int]) -> list[tuple[int, int]]:
    """Return the first world and the length of each run of consecutive worlds in `block`."""
    groups = groupby(enumerate(sorted(block)), key=lambda pair: pair[1] - pair[0])
    return [(run[0][1], len(run)) for run in (list(group) for _, group in groups)]


def _format_block_name(index: int) -> str:
    """Return the name of the block at `index`: a, b, …, z, aa, ab and so on."""
    return (_format_block_name(index // 26 - 1) if index >= 26 else "") + chr(ord("a") + index % 26)


def _choose_colour(index: int) -> str:
    """Return a pale colour for the block at `index`. Consecutive hues are a golden angle apart, so they differ well."""
    red, green, blue = hls_to_rgb((0.58 + 0.382 * index) % 1, 0.82, 0.7)
    return f"#{int(255 * red):02x}{int(255 * green):02x}{int(255 * blue):02x}"


def _truncate_label(label: str) -> str:
    text = escape_to_one_line(label)
    return text if len(text) <= _MAX_LABEL_CHARACTERS else text[: _MAX_LABEL_CHARACTERS - 1] + "…"


def _measure_label(label: str) -> int:
    return _CHARACTER_PIXELS * measure_text_width(_truncate_label(label)) + 2 * _GAP_PIXELS


def _render_text(x: float, y: float, label: str) -> str:
    return f'<text x="{x}" y="{y + 4}">{escape(_truncate_label(label))}</text>'


def _render_box(x: float, y: float, width: float, colour: str, label: str) -> str:
    rectangle = f'<rect x="{x}" y="{y}" width="{width}" height="{_ROW_PIXELS}" rx="6" fill="{colour}" stroke="#555"/>'
    return rectangle + _render_text(x + width / 2, y + _ROW_PIXELS / 2, label)


def _render_document(width: float, height: float, shapes: list[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="monospace" font-size="13" text-anchor="middle" fill="#111">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(shapes)}</svg>'
    )
