"""The layouts of a table of masses. Each yields its candidate readings of a grid, which are validated elsewhere."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress, permutations
from typing import NamedTuple

from exact.formats.csv.annotations import check_header, has_values
from exact.formats.csv.cells import Cell, Row

_SET_HEADING = re.compile(r"(?i)(focal[ _]?)?(sub)?sets?( of .*)?|focal([ _]?elements?)?|hypothes[ie]s|propositions?")
_SOURCE_HEADING = re.compile(r"(?i)(source|sensor|expert|witness)(e?s|[ _]?id)?")
_INDEX_HEADING = re.compile(r"(?i)|#|id|index|n[or]?\.?|number|row|unnamed: 0")
_NUMBER_START = re.compile(r"(?i)[-+−≈~<>]? ?[.,]?[\d½⅓⅔¼¾]|[#=]|[-+]?inf(inity)?$")


class Source(NamedTuple):
    heading: Cell
    cells: Sequence[Cell]  # the masses
    set_indices: Sequence[int]  # for each mass, the index of its set in `Reading.set_cells`


class Reading(NamedTuple):
    """One interpretation of a grid. In bitmask order `set_cells` is empty, and the index of a set is its bitmask."""

    set_heading: Cell
    set_cells: Sequence[Cell]
    sources: Sequence[Source]
    unused_headings: Sequence[Cell] = ()  # of the remarks and row numbers


def is_numbering(cells: Sequence[Cell]) -> bool:
    """Whether `cells` count up from 0 or 1, as the default labels of pandas and R do."""
    texts = [cell.text.strip("VX[],") for cell in cells if cell.text and not cell.is_total_label()]
    return any(all(text == str(number) for number, text in enumerate(texts, start)) for start in (0, 1))


def is_contradicted(layout: str, rows: Sequence[Row]) -> bool:
    """Whether `layout` would take the cells under a heading such as `set` for the names of sources."""
    return layout == "rows" and any(_SET_HEADING.fullmatch(c.text) for c in rows[0]) and not _has_sets(rows[0])


def _has_sets(cells: Sequence[Cell]) -> bool:
    """Whether one of `cells` is explicitly a set, or lists the texts of others."""
    labels = {cell.text: cell for cell in cells if not cell.is_number()}
    lists = (parts for text in labels if len(parts := re.split(" ?[,;|∪] ?", text)) > 1)
    return any(map(Cell.is_explicit_set, labels.values())) or any(labels.keys() >= set(parts) for parts in lists)


def _has_masses(column: Row) -> bool:
    """Whether the cells of `column` under its heading are meant as numbers, however badly written."""
    filled = [cell for cell in column[1:] if cell.text]
    is_numeric = any(_NUMBER_START.match(cell.text) for cell in filled) or all(map(Cell.is_missing_value, filled))
    return is_numeric and not _has_sets(filled)


def _is_header(row: Row) -> bool:
    """Whether `row` can name sources: by texts, by counting from 1, or by integers after a corner that is a heading."""
    numbers = [cell.text for cell in row[1:] if cell.is_number()]
    are_indices = all(map(str.isdigit, numbers)) and (not row[0].text or numbers[:2] == ["1", "2"])
    may_be_numbered = are_indices or (row[0].text != "" and _is_axis_heading(row[0]))
    return not row[0].is_number() and not _has_sets(row) and (not numbers or may_be_numbered)


def _is_axis_heading(cell: Cell) -> bool:
    return not cell.text or any(kind.fullmatch(cell.text) for kind in (_SET_HEADING, _SOURCE_HEADING))


def _propose_columns(rows: Sequence[Row]) -> Iterator[Reading]:
    """One column holds the sets: the one that shows it, or else the first or a column of texts."""
    if len(rows[0]) < 2 or not _is_header(rows[0]):
        return
    check_header(rows[0], rows[1:])
    first, *_ = columns = list(zip(*rows, strict=True))
    texts = [column for column in columns if not _has_masses(column)]
    headed = [c for c in columns if _SET_HEADING.fullmatch(c[0].text) and (c in texts or c is first or not texts)]
    shown = [column for column in texts if _has_sets(column[1:])] or headed[:1]
    is_index = columns[1] in texts and _INDEX_HEADING.fullmatch(first[0].text) and is_numbering(first[1:])
    numbers = [cell.text for cell in first[1:] if cell.is_number() or not cell.text]
    integers = set(filter(str.isdigit, numbers))
    may_be_sets = len(numbers) < len(first) - 1 or (len(integers) > 1 and integers >= set(",".join(numbers).split(",")))
    for sets in shown or (texts[:1] if is_index or first in texts else [first] * may_be_sets + texts):
        others = [column for column in columns[bool(is_index) :] if column is not sets]
        sources = [Source(column[0], column[1:], range(len(sets) - 1)) for column in others if column not in texts]
        if sources:
            yield Reading(sets[0], sets[1:], sources, [column[0] for column in others if column in texts])


def _propose_rows(rows: Sequence[Row]) -> Iterator[Reading]:
    """The header holds the sets, and each row is a source, named by its first text or else by its line."""
    corner, columns = rows[0][0], list(zip(*rows, strict=True))
    is_named = _is_axis_heading(corner) or _INDEX_HEADING.fullmatch(corner.text)
    are_texts = [not _has_masses(column) or (index == 0 and bool(is_named)) for index, column in enumerate(columns)]
    lines = (corner._replace(text=""), *(_name_source(row, "row") for row in rows[1:]))
    names, *remarks = list(compress(columns, are_texts)) or [lines]
    masses = [column for column, is_text in zip(columns, are_texts, strict=True) if not is_text]
    if (len(masses) > 1 or _has_sets(rows[0])) and not any(_has_sets(column) for column in remarks):
        for reading in _propose_columns([names, *masses]) if all(cell.text for cell in names[1:]) else ():
            if reading.set_heading.line == corner.line and not reading.unused_headings:
                yield reading._replace(unused_headings=[column[0] for column in remarks])


def _propose_triples(rows: Sequence[Row]) -> Iterator[Reading]:
    """Each row holds the name of a source, a set and its mass, in any order of the columns."""
    columns = list(zip(*rows, strict=True)) if not has_values(rows[0]) and not _has_sets(rows[0]) else []
    columns = [c for c in columns if not (_INDEX_HEADING.fullmatch(c[0].text) and is_numbering(c[1:]))]
    labels = [column for column in columns if _is_axis_heading(column[0]) or not _has_masses(column)]
    set_columns = [c for c in labels if _SET_HEADING.fullmatch(c[0].text) or _has_sets(c[1:])] or labels
    name_columns = [column for column in labels if _SOURCE_HEADING.fullmatch(column[0].text)] or labels
    for names, sets in permutations(labels, 2) if len(columns) == len(labels) + 1 < 10 else ():
        masses, groups = next(c for c in columns if c not in labels)[1:], dict[str, list[int]]()
        for index, name in enumerate(names[1:]):
            groups.setdefault(name.text, []).append(index)
        if names in name_columns and sets in set_columns and not _has_sets(names[1:]) and len(groups) > 1:
            sources = [Source(names[group[0] + 1], [masses[i] for i in group], group) for group in groups.values()]
            yield Reading(sets[0], sets[1:], sources, [c[0] for c in labels if c not in (names, sets)])


def _propose_bitmask(axis: str, rows: Sequence[Row]) -> Iterator[Reading]:
    """Each row or column is a source, perhaps named: entry k is the mass of the elements whose bits are set in k."""
    vectors = rows if axis == "row" else list(zip(*rows, strict=True))
    skip, corner = len(vectors[0]) % 2, rows[0][0]
    set_count = len(vectors[0]) - skip
    if set_count > 2 and is_numbering(vectors[0][skip:]) and (not skip or _INDEX_HEADING.fullmatch(corner.text)):
        vectors = vectors[1:]
    names = [vector[0] for vector in vectors] * skip
    if skip and (set_count < 4 or _has_sets(names) or (any(map(Cell.is_number, names)) and not is_numbering(names))):
        return
    if set_count > 1 == set_count.bit_count() and vectors and all(map(Cell.is_number, vectors[0][skip:])):
        if empty := next((cell for vector in vectors for cell in vector[skip:] if not cell.text), None):
            raise empty.make_error("the cell is empty, so the source may be cut short; write 0 for no mass")
        sources = [Source(v[0] if skip else _name_source(v, axis), v[skip:], range(set_count)) for v in vectors]
        yield Reading(corner, (), sources)


def _name_source(vector: Row, axis: str) -> Cell:
    return vector[0]._replace(text=f"{axis} {vector[0].line if axis == 'row' else vector[0].column}")


LAYOUTS: dict[str, tuple[str, Callable[[Sequence[Row]], Iterator[Reading]]]] = {
    "columns": ("a source in each column", _propose_columns),
    "rows": ("a source in each row", _propose_rows),
    "long": ("a source, a set and a mass in each row", _propose_triples),
    "bitmask-rows": ("a source in each row, in bitmask order", partial(_propose_bitmask, "row")),
    "bitmask-columns": ("a source in each column, in bitmask order", partial(_propose_bitmask, "column")),
}
