"""`separoid independence`: the F-measure tests on set-valued records."""

from typing import Annotated

import typer

from exact.errors import SeparoidError, SourceLocation
from separoid.cli.output import JsonOption, get_terminal_width, print_json
from separoid.cli.table_options import EncodingOption, SheetOption, VariablesOption, parse_variables, report_readings
lazy from exact.formats.csv.records import read_records, read_structural_zeros
lazy from exact.statistics.independence_tests import independence_tests
lazy from exact.statistics.records import parse_names
lazy from exact.statistics.report import encode_tests, render_tests


def run_command(
    file: Annotated[
        str, typer.Argument(help="A CSV or xlsx table: one record a row, and a value or a set in each cell.")
    ],
    x: Annotated[str, typer.Argument(help="A column, or several with commas between.")],
    y: Annotated[str, typer.Argument(help="Another column, or several.")],
    given: Annotated[list[str] | None, typer.Option(metavar="Z", help="The columns to condition on.")] = None,
    count: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that says how many records each row stands for.")
    ] = None,
    no_count: Annotated[bool, typer.Option("--no-count", help="Each row is one record, whatever its columns.")] = False,
    frame: VariablesOption = None,
    alpha: Annotated[float, typer.Option(help="The significance level.")] = 0.1,
    impossible: Annotated[
        str | None, typer.Option(metavar="FILE", help="Structural zeros: a table of records that cannot occur.")
    ] = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="Test as the paper does, for comparison; that misses its level.")
    ] = False,
    encoding: EncodingOption = "utf-8",
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Test (X, Y) against Z, and X against Y given Z, on set-valued records.

    A cell holds a value, a set such as {a, b}, or * for any value. The first test is model (7) of the paper on the
    factorization of belief functions. The second tests Shenoy's conditional independence.

    \b
    Example:
      separoid independence examples/records.csv X Y --given Z
    """
    xs, ys, zs = parse_names(x), parse_names(y), parse_names(",".join(given or ()))
    if count and no_count:
        raise SeparoidError("--count and --no-count contradict each other; give one")
    records = read_records(
        file,
        columns=[*xs, *ys, *zs],
        count=False if no_count else count,
        frames=parse_variables(frame or ()),
        encoding=encoding,
        sheet=sheet,
    )
    zeros = None if impossible is None else read_structural_zeros(impossible, records, encoding=encoding)
    tables = [records] if zeros is None else [records, zeros]
    try:
        tests = independence_tests(
            records, xs, ys, given=zs, alpha=alpha, impossible=zeros, method="paper" if paper else "calibrated"
        )
    except SeparoidError as error:
        raise error.with_context(location=SourceLocation(file)) from None
    readings = [table.reading for table in tables]
    report_readings(readings, [note for table in tables for note in table.notes], as_json=as_json)
    if as_json:
        print_json({"read": readings, **encode_tests(tests)})
    else:
        print(render_tests(tests, width=get_terminal_width()))
