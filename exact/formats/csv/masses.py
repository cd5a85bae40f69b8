"""Mass functions from one or more tables."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from exact.belief.potentials import SetPotential
from exact.belief.weights import sum_by_subset
from exact.errors import SeparoidError, SourceLocation
from exact.formats.csv.annotations import count_title_rows, has_values, remove_annotations
from exact.formats.csv.cells import Cell
from exact.formats.csv.elements import check_whole_frame
from exact.formats.csv.grids import read_grid
from exact.formats.csv.mass_layouts import LAYOUTS, Reading
from exact.formats.csv.mass_readings import ValidReading, select_reading
from exact.formats.csv.mass_sets import infer_frame, parse_masks
from exact.frames.frame import Frame
from exact.frames.independence import require_frames
from exact.numbers import decimal_text


@dataclass(frozen=True)
class MassTable:
    """The sources by name. `readings` says how each file was read, and `notes` what was left out or rescaled."""

    frame: Frame
    sources: Mapping[str, SetPotential]
    readings: tuple[str, ...]
    notes: tuple[str, ...]


def read_masses(
    path: str | os.PathLike[str],
    *more_paths: str | os.PathLike[str],
    frame: Frame | None = None,
    rescale: bool = False,
    layout: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> MassTable:
    """Read the sources in the tables at `path` and `more_paths`, on `frame` or on the elements that they name.

    A total within 1e-4 of 1 is print rounding and is rescaled exactly; `rescale` allows any positive total. `layout`
    and `sheet` select one reading of an ambiguous file. A source is a `Mass` unless it has mass on the empty set.
    """
    if layout is not None and layout not in LAYOUTS:
        raise SeparoidError(f"{layout!r} is not one of {', '.join(LAYOUTS)}", SourceLocation("--layout"))
    files = [os.fspath(each) for each in (path, *more_paths)]
    if len(set(map(os.path.realpath, files))) < len(files):
        raise SeparoidError("a file is given twice; give it once, so that it counts once", SourceLocation(files[-1]))
    tables, readings, notes = [], [], list[str]()
    for file in files:
        origin, rows = read_grid(file, lambda rows: any(map(has_values, rows)), encoding, sheet)
        rows = remove_annotations(rows, count_title_rows(rows), removals := list[str]())
        tables.append(table := select_reading(rows, layout, rescale=rescale, has_frame=frame is not None))
        readings.append(f"{file}, {origin}, with {LAYOUTS[table.layout][0]}")
        notes += [f"{file}: " * bool(more_paths) + note for note in removals + table.notes]
    domain = _infer_common_frame(tables, notes) if frame is None else require_frames([frame])[0]
    name_counts = Counter(source.heading.text for table in tables for source in table.reading.sources)
    prefixes = stems if len(set(stems := [Path(file).stem for file in files])) == len(files) else files
    sources, rescaled, full_cells = {}, [], []
    for prefix, (_, reading, all_weights, _) in zip(prefixes, tables, strict=True):
        masks = _get_masks(reading, domain)
        full_cells += [cell for cell, mask in zip(reading.set_cells, masks, strict=False) if mask == domain.full_mask]
        for (heading, _, indices), (weights, total) in zip(reading.sources, all_weights, strict=True):
            name = f"{prefix}:" * (name_counts[heading.text] > 1) + heading.text
            pairs = zip(map(masks.__getitem__, indices), weights, strict=True)
            sources[name] = SetPotential.from_weights(domain, sum_by_subset(pairs), sum(weights))
            rescaled += [f"{name} (total {decimal_text(total, 20)})"] if total != 1 else []
    check_whole_frame(full_cells if frame is None else (), "--frame")
    others = f" and {len(rescaled) - 3:,} more" if len(rescaled) > 3 else ""
    notes += [f"rescaled to total 1: {', '.join(rescaled[:3])}{others}"] if rescaled else []
    return MassTable(domain, sources, tuple(readings), tuple(notes))


def _infer_common_frame(tables: Sequence[ValidReading], notes: list[str]) -> Frame:
    """The elements that `tables` name or, in bitmask order, the numbers from 1."""
    cells, focal_cells = list[Cell](), set[Cell]()
    for _, (_, set_cells, sources, _), all_weights, _ in tables:
        if not set_cells:
            return Frame([str(number) for number in range(1, len(sources[0].cells).bit_length())])
        cells += set_cells
        for source, (weights, _) in zip(sources, all_weights, strict=True):
            focal_cells.update(set_cells[i] for i, weight in zip(source.set_indices, weights, strict=True) if weight)
    return infer_frame(tables[0].reading.set_heading, cells, focal_cells, notes)


def _get_masks(reading: Reading, frame: Frame) -> Sequence[int]:
    if reading.set_cells:
        return parse_masks(reading.set_heading, reading.set_cells, frame)
    if (size := len(vector := reading.sources[0].cells).bit_length() - 1) != frame.size:
        cause = f"in bitmask order these are the subsets of {size} elements, but the frame has {frame.size}"
        raise vector[-1].make_error(f"{cause}; correct --frame or, for another order, name the sets in a header")
    return range(len(vector))
