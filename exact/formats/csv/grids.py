"""The cells of a file as a rectangular grid, from delimited text or from a sheet of a workbook."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

lazy from python_calamine import CalamineError, CalamineWorkbook, CellError

from exact.errors import LimitError, SeparoidError, SourceLocation
from exact.files import read_text
from exact.formats.csv.cells import Cell, Row, normalize_text

MAX_CHARACTERS = 20_000_000
MAX_CELLS = 2_000_000
MAX_TITLE_ROWS = 50

_SEPARATOR_NAMES = {";": "semicolons", "\t": "tabs", ",": "commas", "|": "bars", " ": "spaces"}
_PREAMBLE = re.compile(r"(?i)(?:[ \t]*\n|#[ #].*\n|```.*\n|\"?sep=.*\n)*+")
_ENCLOSED = re.compile(r'"[^"]*"|\{[^{}]*\}|\[[^][]*\]')
_MARKDOWN_RULE = re.compile(r":?-{3,}:?|={3,}|```")


def read_grid(
    file: str, is_table: Callable[[list[Row]], bool], encoding: str, sheet: str | None
) -> tuple[str, list[Row]]:
    """Return how `file` was split into cells, and its rows. Without `sheet`, only one sheet may satisfy `is_table`."""
    if file.lower().endswith((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")):
        grids = list(_read_sheets(file, sheet))
    else:
        grids = [_read_delimited(file, read_text(file, limit=MAX_CHARACTERS, encoding=encoding))]
    if not (grids := [grid for grid in grids if grid[1]]):
        raise SeparoidError("the file holds no table; give a header and then the values", SourceLocation(file))
    if len(grids := [grid for grid in grids if is_table(grid[1])] or grids) > 1:
        cause = f"the table may be in {' or '.join(dict(grids))}; choose one with --sheet"
        raise SeparoidError(cause, SourceLocation(file))
    return grids[0]


def _read_sheets(file: str, selected: str | None) -> Iterator[tuple[str, list[Row]]]:
    try:
        with CalamineWorkbook.from_path(file) as workbook:
            if selected and selected not in workbook.sheet_names:
                cause = f"--sheet {selected} is not one of {', '.join(workbook.sheet_names)}"
                raise SeparoidError(cause, SourceLocation(file))
            for name in [selected] if selected else workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                _check_cell_count((sheet.total_height + 1) * (sheet.total_width + 1), file)
                rows: Sequence[Sequence[object]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                yield f"sheet {name}", _build_rows(list(enumerate(map(_format_row, rows), 1)), file)
    except (OSError, CalamineError) as error:
        raise SeparoidError(
            f"cannot read the workbook: {error}; save it again, or as CSV", SourceLocation(file)
        ) from None


def _format_row(values: Sequence[object]) -> list[str]:
    texts = (x.value if isinstance(x, CellError) else str(x).removesuffix(".0" * isinstance(x, float)) for x in values)
    return list(map(normalize_text, texts))


def _read_delimited(file: str, text: str) -> tuple[str, list[Row]]:
    text = _PREAMBLE.sub(lambda preamble: "\n" * preamble[0].count("\n"), text, count=1)
    separator = _select_separator(text)
    _check_cell_count(text.count(separator) + text.count("\n"), file)
    text = text if separator == " " else re.sub(rf'" ++(?=[\n{separator}]|$)', '"', text)
    try:  # R escapes a quotation mark with a backslash, and spreadsheets double it.
        records = list(_split_records(text.replace('\\"', '""'), separator, file))
    except SeparoidError:
        records = list(_split_records(text, separator, file))
    return f"separated by {_SEPARATOR_NAMES[separator]}", _build_rows(records, file)


def _select_separator(text: str) -> str:
    """The separator that most of the first lines of `text` have. A comma between digits may be a decimal comma."""
    lines = [_ENCLOSED.sub("_", line) for line in islice(filter(str.strip, io.StringIO(text)), MAX_TITLE_ROWS)]
    counts = {separator: sum(separator in line.strip(" ") for line in lines) for separator in ";\t"}
    counts[","] = sum(bool(re.search(r"(?<!\d),|,(?!\d)", line)) for line in lines)
    if not any(counts.values()):
        counts[" "] = sum(bool(re.search(r" [-+.0-9][-+.,/%0-9eE]*+\s*$", line[-100:])) for line in lines)
    if any("|" in line and not set(line) & set(",;\t") for line in lines[:2]):
        counts["|"] = sum("|" in line for line in lines)
    return max(counts, key=counts.__getitem__) if any(counts.values()) else ","


def _split_records(text: str, separator: str, file: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the normalised fields of each row. An unquoted set or tuple is one field."""
    reader, line = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True), 1
    try:
        for fields in reader:
            groups: list[list[str]] = []
            depth = 0
            for field in fields:
                groups += [[]] if depth <= 0 else []
                groups[-1].append(field)
                if depth > 0 or "{" in field or field.startswith(("(", "[")):
                    depth = max(depth, 0) + sum(map(field.count, "{([")) - sum(map(field.count, "})]"))
            texts = list(map(normalize_text, fields if depth > 0 else map(separator.join, groups)))
            if not all(map(_MARKDOWN_RULE.fullmatch, filter(None, texts))):
                yield line, texts
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"a quotation mark in this row is not closed, or text follows it ({error}); quote whole cells only"
        raise SeparoidError(cause, SourceLocation(file, line)) from None


def _build_rows(records: Sequence[tuple[int, list[str]]], file: str) -> list[Row]:
    """The cells of the rows and columns of `records` that are not blank."""
    columns = sorted({index for _, texts in records for index, text in enumerate(texts) if text})
    _check_cell_count(len(filled := [record for record in records if any(record[1])]) * len(columns), file)
    return [tuple(Cell(texts[i] if i < len(texts) else "", file, n, i + 1) for i in columns) for n, texts in filled]


def _check_cell_count(count: int, file: str) -> None:
    if count > MAX_CELLS:
        raise LimitError(f"the table is past the limit of {MAX_CELLS:,} cells; split it", SourceLocation(file))
