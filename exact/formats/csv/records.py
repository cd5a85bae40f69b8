"""Set-valued records from a table."""

import os
import re
import reprlib
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal

from exact.formats.csv.annotations import check_header, count_filled, remove_annotations
from exact.formats.csv.cells import Cell, Row, normalize_text
from exact.formats.csv.elements import KnownNames, check_names, check_whole_frame, infer_elements, parse_column
from exact.formats.csv.grids import MAX_TITLE_ROWS, read_grid
from exact.formats.csv.mass_layouts import is_numbering
from exact.messages import suggest_name
from exact.statistics.records import Box, Records

_COUNT_HEADING = re.compile(r"(?i)(.*[ _])?(counts?|freq\w*|cases|records|total|anzahl|effectif)|n|num(ber)?|weights?")
_COUNT = re.compile(r"[0-9]+([.,]0{1,2})?")


class RecordTable(Records):
    """The records of a file. `reading` says how it was read, and `notes` what was left out."""

    reading: str
    notes: Sequence[str]


def read_records(
    path: str | os.PathLike[str],
    *,
    columns: Sequence[str] | None = None,
    count: str | Literal[False] | None = None,
    frames: Mapping[str, Iterable[str]] | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
) -> RecordTable:
    """Read one record from each row: in each cell a value, a set such as {a, b}, or * for all values of the column.

    With `columns` only those are read, under the names given. `count` names the column that says how many records
    each row stands for; False says that there is none. `frames` lists all the values of some columns.
    """
    origin, grid = read_grid(os.fspath(path), lambda rows: _find_header(rows, columns) is not None, encoding, sheet)
    header, *rows = remove_annotations(grid, _find_header(grid, columns) or 0, notes := list[str]())
    check_header(header, rows)
    count_index = _find_column(header, count) if count else None
    names = columns or [cell.text for index, cell in enumerate(header) if cell.text and index != count_index]
    indices = [_find_column(header, name) for name in names]
    if repeated := [index for index in indices if indices.count(index) > 1 or index == count_index]:
        raise header[repeated[0]].make_error("this column is asked for twice; name each column once")
    rows = _remove_headers_and_totals(header, rows, notes)
    if count is None:
        _check_uncounted(header, rows, indices)
    known = {_find_column(header, name): KnownNames(values) for name, values in (frames or {}).items()}
    sets = [_parse_sets(header[i], [row[i] for row in rows], known.get(i), origin, bool(count), notes) for i in indices]
    counts = Counter[Box]()
    for row, record in zip(rows, zip(*sets, strict=True), strict=True):
        if count_index is not None and not _COUNT.fullmatch((cell := row[count_index]).text):
            raise cell.make_error(f"{reprlib.repr(cell.text)} is not a count; write a whole number, with no separators")
        counts[record] += 1 if count_index is None else int(row[count_index].parse_number())
    table, unit = RecordTable(names, counts), f"counted by {count}" if count else "one record each"
    table.reading, table.notes = f"{header[0].file}, {origin}, with {len(rows):,} rows, {unit}", tuple(notes)
    return table


def read_structural_zeros(path: str | os.PathLike[str], records: Records, *, encoding: str = "utf-8") -> RecordTable:
    """Read the combinations of sets that cannot occur, for some or all variables of `records`, written as records."""
    variables, (_, rows) = KnownNames(records.names), read_grid(os.fspath(path), bool, encoding, None)
    header = next((row for row in rows if any(variables.find_name(cell.text) for cell in row)), rows[0])
    frames = {(name := variables.get_name(cell.text, cell)): records.list_values(name) for cell in header if cell.text}
    return read_records(path, columns=list(frames), count=False, frames=frames, encoding=encoding)


def _find_header(rows: Sequence[Row], columns: Sequence[str] | None) -> int | None:
    """The index of the first row that has all `columns` or, without them, that is as wide as the rows under it."""
    rows, expected = rows[:MAX_TITLE_ROWS], {normalize_text(name).casefold() for name in columns or ()}
    if not expected:
        return max(range(len(rows)), key=lambda index: count_filled(rows[index][1:]))
    return next((i for i, row in enumerate(rows) if expected <= {cell.text.casefold() for cell in row}), None)


def _find_column(header: Row, name: str) -> int:
    """The index of the column `name`, in any letter case if no column has it exactly."""
    texts = [cell.text for cell in header]
    if (found := KnownNames(texts).find_name(normalize_text(name))) is None:
        listed = ", ".join(filter(None, texts)) + suggest_name(name, texts)
        raise header[0].make_error(f"no column is named {name!r}; the header has {listed}")
    if texts.count(found) > 1:
        raise header[texts.index(found)].make_error(f"two columns are named {name!r}; rename one")
    return texts.index(found)


def _remove_headers_and_totals(header: Row, rows: list[Row], notes: list[str]) -> list[Row]:
    """`rows` without the repeats of `header` that joined files have, and without a last row of correct totals."""
    names = [cell.text for cell in header]
    data = [row for row in rows if row[0].text != names[0] or [cell.text for cell in row] != names]
    if 0 < len(data) < len(rows) and not all(any(row[i].text == name for row in data) for i, name in enumerate(names)):
        notes.append(f"{len(rows) - len(data):,} rows repeat the header and are left out")
        rows = data
    *data, last = rows
    if not data or not last[0].is_total_label() or any(row[0].is_total_label() for row in data):
        return rows
    for index, cell in enumerate(last):
        totals = len(data), sum(row[index].parse_number() for row in data if row[index].is_number())
        if cell.text and not cell.is_total_label() and not (cell.is_number() and cell.parse_number() in totals):
            raise cell.make_error(f"this is not the total of its column; delete the row, or write {{{last[0].text}}}")
    notes.append(f"the totals on line {last[0].line} are checked and left out")
    return data


def _check_uncounted(header: Row, rows: Sequence[Row], indices: Collection[int]) -> None:
    """Refuse an unused column of integers that is headed as a count, or that stands beside records that all differ."""
    are_distinct = len({tuple(row[index].text for index in indices) for row in rows}) == len(rows)
    for index, heading in enumerate(header):
        if index not in indices and heading.text and (are_distinct or _COUNT_HEADING.fullmatch(heading.text)):
            cells = [row[index] for row in rows if _COUNT.fullmatch(row[index].text)]
            if 2 * len(cells) > len(rows) and not is_numbering(cells):
                remedy = f"if it does, give --count {heading.text}, and if each row is one record, give --no-count"
                raise heading.make_error(f"the column {heading.text!r} may count records; {remedy}")


def _parse_sets(
    heading: Cell, cells: Sequence[Cell], known: KnownNames | None, origin: str, is_counted: bool, notes: list[str]
) -> list[tuple[str, ...]]:
    """The set in each of `cells`, among the `known` values or else among those that `cells` name."""
    distinct = sorted({cell.text: cell for cell in reversed(cells)}.values(), key=lambda cell: cell.line)
    option, sets = f"--frame {heading.text}=...", dict[Cell, tuple[str, ...]]()
    for cell, members in zip(distinct, parse_column(distinct), strict=True):
        if members == ():
            raise cell.make_error("the set is empty; give at least one value, or * if the value is not known")
        is_suspect = cell.is_missing_value() or (is_counted and cell.is_total_label())
        if is_suspect and not (known and known.find_name(cell.text)):
            cause = "head a total; delete the row" if cell.is_total_label() else "mean a missing value; write * if so"
            raise cell.make_error(f"{cell.text!r} may {cause}, or for a value write {{{cell.text}}} or give {option}")
        names = tuple(member if isinstance(member, str) else f"({','.join(member)})" for member in members or ())
        sets[cell] = known.match_set(cell, names) if known and names else names
    if not known:
        known = KnownNames(uses := infer_elements(distinct, sets.values(), option, notes))
        check_names(uses, option, has_decimal_commas="commas" not in origin)
        check_whole_frame((cell for cell, names in sets.items() if len(set(names)) in (0, len(uses))), option)
    by_text = {cell.text: names or tuple(known.names) or ("*",) for cell, names in sets.items()}
    return [by_text[cell.text] for cell in cells]
