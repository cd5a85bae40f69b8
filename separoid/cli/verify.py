"""`separoid verify`."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from exact.errors import SeparoidError
from exact.messages import escape_unprintable
from separoid.cli.output import JsonOption, print_error, print_json
from separoid.cli.reporting import StepsOption, print_result
lazy from separoid.records import verify


def run_command(
    records: Annotated[list[Path], typer.Argument(help="Records from `check --save`.")],
    steps: StepsOption = False,
    as_json: JsonOption = False,
) -> None:
    """Recheck saved proofs and counterexamples.

    It prints the claim that each record holds: read it, since that is what was verified. The exit status
    is 0 when every record is accepted, and 2 otherwise. There is no search, except that the claim of a
    proof from an earlier kernel is proved again.

    \b
    Example:
      separoid verify records/theorem_5.json
    """
    documents, has_rejection = [], False
    for file in records:
        try:
            result = verify(file)
        except SeparoidError as error:
            print_error(error)
            has_rejection = True
            continue
        document = {key: value for key, value in result.to_json().items() if key != "smallest"}
        documents.append({**document, "record": str(file), "text": result.claim.text})
        if not as_json:
            print(
                escape_unprintable(
                    f"verified {file}, which holds:\n\n{textwrap.indent(result.claim.text.expandtabs(), '    ')}"
                )
            )
            print_result(result, steps=steps)
            for term in result.assumed_defined:
                print(escape_unprintable(f"  assumed to be defined: {term}"))
            if result.verdict == "partial" and result.defined_result is None:
                print("  The record shows only this instance, and nothing of the claim where it is defined.")
    if as_json:
        print_json({"results": documents})
    raise typer.Exit(2 * has_rejection)
