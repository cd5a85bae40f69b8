"""`separoid decompose`: two proper factors of a mass, or a certificate that there are none."""

from typing import Annotated

import typer

from exact.errors import SeparoidError, SourceLocation
from exact.messages import suggest_name
from separoid.cli.output import JsonOption, get_terminal_width, print_json
from separoid.cli.table_options import (
    EncodingOption,
    LayoutOption,
    SheetOption,
    VariablesOption,
    parse_frame,
    report_readings,
)
lazy from exact.factorization.decomposition import decompose
lazy from exact.factorization.decomposition_report import encode_decomposition, render_decomposition
lazy from exact.formats.csv.masses import read_masses
lazy from exact.statistics.records import parse_names


def run_command(
    file: Annotated[
        str, typer.Argument(help="A CSV or xlsx table: sets of tuples under a header such as (X,Y,Z), and masses.")
    ],
    left: Annotated[str, typer.Argument(help="The variables of the first factor, such as X,Z.")],
    right: Annotated[str, typer.Argument(help="The variables of the second factor, such as Y,Z.")],
    source: Annotated[str | None, typer.Option(help="The column of masses, if the table has several.")] = None,
    rescale: Annotated[bool, typer.Option("--rescale", help="Divide the masses by their total.")] = False,
    time: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="The time that the search may take.")] = 10,
    frame: VariablesOption = None,
    layout: LayoutOption = None,
    encoding: EncodingOption = "utf-8",
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Decide whether a mass is the Dempster combination of two proper masses.

    The answer comes with the two factors or with a certificate, both rechecked in exact arithmetic, or says that it
    rests on the solver. The exit status is 0 for either answer, and 1 if the time ran out.

    \b
    Example:
      separoid decompose examples/no_factors.csv X,Z Y,Z
    """
    table = read_masses(file, frame=parse_frame(frame), rescale=rescale, layout=layout, encoding=encoding, sheet=sheet)
    location, source_names = SourceLocation(file), ", ".join(table.sources)
    if not all(table.frame.names):
        raise SeparoidError(
            "the table names no variables; head its first column (X,Y,Z) and write sets such as {(p,r,a), (p,r,b)}",
            location,
        )
    if source is None and len(table.sources) > 1:
        raise SeparoidError(f"the table has the masses {source_names}; choose one with --source", location)
    if source is not None and source not in table.sources:
        raise SeparoidError(
            f"no mass is named {source!r}; the table has {source_names}{suggest_name(source, table.sources)}", location
        )
    names_by_spelling = {name.casefold(): name for name in table.frame.names} | {
        name: name for name in table.frame.names
    }
    sides = [
        [names_by_spelling.get(name, names_by_spelling.get(name.casefold(), name)) for name in parse_names(side)]
        for side in (left, right)
    ]
    try:
        result = decompose(table.sources[source or next(iter(table.sources))], *sides, seconds=time)
    except SeparoidError as error:
        raise error.with_context(location=location) from None
    report_readings(table.readings, table.notes, as_json=as_json)
    if as_json:
        print_json({"read": table.readings, **encode_decomposition(result)})
    else:
        print(render_decomposition(result, width=get_terminal_width()))
    if result.decomposable is None:
        raise typer.Exit(1)
