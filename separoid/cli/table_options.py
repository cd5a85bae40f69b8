"""The options of the commands that read tables, and how those commands report what they read."""

from collections.abc import Iterable, Sequence
from typing import Annotated

import typer

import exact
from exact.display.grids import wrap_text
from exact.errors import SeparoidError, SourceLocation
from exact.formats.csv.cells import Cell, normalize_text
from exact.messages import escape_unprintable
from separoid.cli.output import get_terminal_width, print_note

EncodingOption = Annotated[str, typer.Option(metavar="NAME", help="The encoding of a text file, such as cp1252.")]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook that has the table.")]
LayoutOption = Annotated[
    str | None,
    typer.Option(
        metavar="L",
        help="Where the sources are, if that is ambiguous: columns, rows, long, bitmask-rows or bitmask-columns.",
    ),
]
VariablesOption = Annotated[
    list[str] | None, typer.Option(metavar="X=a,b", help="All values of one variable; by default, those named.")
]


def parse_option(text: str, option: str) -> Cell:
    """The value `text` of `option`, to be read as if it stood in a table."""
    return Cell(normalize_text(text), option)


def parse_elements(text: str) -> list[str]:
    members = parse_option(text, "--frame").parse_members()
    if not members or not all(isinstance(member, str) for member in members) or len(set(members)) < len(members):
        raise SeparoidError("list the elements once each, as in a,b,c", SourceLocation("--frame"))
    return list(map(str, members))


def parse_variables(options: Sequence[str]) -> dict[str, list[str]]:
    """The values of each variable, from `--frame` options of the form X=a,b."""
    variables = {name.strip(): values for name, sign, values in (each.partition("=") for each in options) if sign}
    if len(variables) < len(options):
        raise SeparoidError("name a variable once before its values, as in X=a,b", SourceLocation("--frame"))
    return {name: parse_elements(values) for name, values in variables.items()}


def parse_frame(options: Sequence[str] | None) -> exact.Frame | None:
    """The frame of one `--frame` option, or the product of the variables of several."""
    if not options:
        return None
    return (
        exact.Frame(parse_elements(options[0])) if len(options) == 1 else exact.Frame.product(parse_variables(options))
    )


def report_readings(readings: Iterable[str], notes: Iterable[str], *, as_json: bool) -> None:
    """Print `notes` to standard error and, unless the JSON document will hold them, `readings` to standard output."""
    for note in notes:
        print_note(note)
    for reading in () if as_json else readings:
        print(wrap_text(f"read: {escape_unprintable(reading)}", get_terminal_width()))
