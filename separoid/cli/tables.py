"""The tables of fractions that `combine` and `infer` print."""

from collections.abc import Iterable, Sequence

from exact.display.grids import render_text_table, wrap_text
from exact.messages import escape_unprintable
from exact.numbers import Number, decimal_text, format_short
from separoid.cli.output import get_terminal_width

TextTable = tuple[Sequence[str], Iterable[Sequence[str]]]

_ELLIPSIS = "…"


def format_value_cells(value: Number) -> tuple[str, str]:
    """Return `value` as a decimal and as a fraction, which is an ellipsis if it is too long."""
    text = format_short(value)
    return decimal_text(value), _ELLIPSIS if text.startswith("≈") else text


def format_with_decimal(value: Number) -> str:
    """Return `value` as text, followed by its decimal form if it is a fraction."""
    text = format_short(value)
    return f"{text} ({decimal_text(value)})" if "/" in text else text


def print_tables(lines: Iterable[str], tables: Iterable[TextTable]) -> None:
    """Print `lines`, and then each of `tables` that has rows, within the terminal's width."""
    width = get_terminal_width()
    materialized_tables = [(header, list(rows)) for header, rows in tables]
    paragraphs = [wrap_text(escape_unprintable("\n".join(lines)), width)]
    paragraphs += [render_text_table(header, rows, width=width) for header, rows in materialized_tables if rows]
    if any(_ELLIPSIS in row for _, rows in materialized_tables for row in rows):
        paragraphs.append(wrap_text(f"{_ELLIPSIS} is a long fraction; --json prints it in full", width))
    print("\n\n".join(paragraphs))
