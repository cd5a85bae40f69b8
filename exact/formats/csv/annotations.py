"""The rows of a grid that annotate its table and hold no data: titles, units and footnotes."""

import re
from collections.abc import Sequence

from exact.formats.csv.cells import Cell, Row
from exact.formats.csv.grids import MAX_TITLE_ROWS

_FOOTNOTE = re.compile(r"#|\*+ ?\w|[^:{]+:( |$)|[^{](\S+ ){3}")
_UNIT = re.compile(r"\([^,;|]*\)|\[[^,;|]*\]")


def count_filled(row: Row) -> int:
    return sum(bool(cell.text) for cell in row)


def has_values(row: Row) -> bool:
    """Whether `row` has a number beside another cell."""
    return any(map(Cell.is_number, row)) and count_filled(row) > 1


def count_title_rows(rows: Sequence[Row]) -> int:
    """The number of `rows` above the header of a table of numbers or, if it has none, above its first values."""
    start, end = 0, min(len(rows) - 1, MAX_TITLE_ROWS)
    for index, row in enumerate(rows[1:end], 1):
        follows_blank_line = rows[index - 1][0].line + 1 < row[0].line
        if follows_blank_line and not has_values(row) and not _may_be_table(rows[:index], rows[index:]):
            start = index
    end = next((index for index in range(start, end) if has_values(rows[index])), end if rows[0][1:] else 0)
    name_counts = {index: len({cell.text for cell in rows[index][1:]} - {""}) for index in range(start, end)}
    return max(name_counts, key=name_counts.__getitem__) if any(name_counts.values()) else end


def _may_be_table(block: Sequence[Row], table: Sequence[Row]) -> bool:
    """Whether the rows of `block`, above a blank line, may hold data rather than the metadata of `table`."""
    labels = {row[0].text for row in table[: MAX_TITLE_ROWS**2]} - {""}
    valued = [index for index, row in enumerate(block) if has_values(row)]
    first_cells = [block[index][0] for index in valued]
    if any(cell.is_explicit_set() or cell.is_number() or cell.text in labels for cell in first_cells):
        return True
    width = count_filled(block[valued[0] - 1]) if valued and valued[0] else 0
    return count_filled(table[0]) == 1 or width >= max(2, count_filled(table[0]) * (len(valued) == 1))


def remove_annotations(rows: Sequence[Row], title_count: int, notes: list[str]) -> list[Row]:
    """`rows` without titles, units, footnotes and the columns that only those fill. Each is appended to `notes`."""
    body, removed = list(rows[title_count:]), [(row, "a title") for row in rows[:title_count]]
    first_texts = [row[0].text for row in body]
    while len(body) > 2 and count_filled(body[-1]) == 1 and _FOOTNOTE.match(text := body[-1][0].text):
        if first_texts.count(text) > 1 or len(removed) > MAX_TITLE_ROWS:
            break
        removed.append((body.pop(), "a footnote"))
    has_units = len(body) > 2 and all(_UNIT.fullmatch(cell.text) for cell in body[1] if cell.text)
    has_units |= len(body) > 2 and not body[1][0].text and {cell.text for cell in body[1][1:]} == {"-"}
    if has_units and not any(cell.text.startswith(("(", "[")) for row in body[2:] for cell in row):
        removed.append((body.pop(1), "units"))
    notes += [f"line {row[0].line} is read as {kind} and left out" for row, kind in removed]
    columns = [index for index in range(len(body[0])) if any(row[index].text for row in body)]
    return body if len(columns) == len(body[0]) else [tuple(row[index] for index in columns) for row in body]


def check_header(header: Row, rows: Sequence[Row]) -> None:
    """Raise an error if there are no `rows`, or if a column after the first has no name in `header`."""
    if not rows:
        raise header[0].make_error("the table has no rows under its header; add the values")
    if unnamed := [row[i] for i in range(1, len(header)) if not header[i].text for row in rows if row[i].text]:
        remedy = "name it or, if commas separate the cells, quote each set and each number with a decimal comma"
        raise unnamed[0].make_error(f"this cell is in a column with no name; {remedy}")
