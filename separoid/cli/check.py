"""`separoid check`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from exact.errors import ClaimError, InternalError, SeparoidError
from exact.messages import escape_unprintable
from separoid.cli.output import JsonOption, create_console, get_exit_status, print_error, print_json
from separoid.cli.reporting import HtmlOption, LatexOption, StepsOption, WorldsOption, print_result, write_reports
from separoid.outputs import Output, check_outputs, list_report_outputs
lazy from exact.claims.terms import Claim
lazy from separoid import records, selection
lazy from separoid.cli.progress import check_with_progress
lazy from separoid.options import CheckOptions
lazy from separoid.results import Result


def run_command(
    files: Annotated[list[Path], typer.Argument(help="Claim files, or directories of them.")],
    claim: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Check only this claim; repeatable.")] = None,
    worlds: WorldsOption = None,
    time: Annotated[float, typer.Option(metavar="SECONDS", help="The budget for each claim.")] = 10,
    no_proof: Annotated[bool, typer.Option("--no-proof", help="Search only.")] = False,
    steps: StepsOption = False,
    python: Annotated[bool, typer.Option("--python", help="Print each instance shown as a test to paste.")] = False,
    as_json: JsonOption = False,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write a record of each proof and each witness.")
    ] = None,
    html: HtmlOption = None,
    latex: LatexOption = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Processes for a long search [default: all cores].")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Search on this Dask cluster.")] = None,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the search here, and resume it.")
    ] = None,
) -> None:
    """Prove claims, or find their smallest counterexamples.

    The exit status is 0 when every claim is as expected, 1 otherwise, 2 for bad input, and 3 for an internal error.

    \b
    Example:
      separoid check paper.claim --claim theorem_5 --steps
    """
    options = CheckOptions(
        time=time, worlds=worlds, proof=not no_proof, workers=workers, scheduler=scheduler, checkpoint=checkpoint
    )
    claims = selection.load_selected_claims(files, claim or ())
    options.validate_for_claims(claims)
    outputs = list_report_outputs(html=html, latex=latex)
    outputs += [Output("--checkpoint", checkpoint, "a checkpoint", bool)] if checkpoint else []  # resuming validates it
    outputs += [records.create_record_output(selected_claim, save) for selected_claim in claims] if save else []
    name, count = Counter(selected_claim.name.casefold() for selected_claim in claims).most_common(1)[0]
    if save and count > 1:
        raise SeparoidError(f"{count} claims would be saved as {name}.json; rename one, or save each file on its own")
    check_outputs(outputs, files)
    results: list[Result] = []
    error_status, interrupted = 0, False
    has_several_files, previous_file = len(set(map(_get_file, claims))) > 1, ""
    try:
        for selected_claim in claims:
            try:
                results.append(check_with_progress(selected_claim, options))
            except (ClaimError, InternalError) as error:
                print_error(error)
                error_status = max(error_status, get_exit_status(error))
                continue
            if not as_json:
                if has_several_files and (file := _get_file(selected_claim)) != previous_file:
                    print(escape_unprintable("\n" * bool(previous_file) + f"{file}:"))
                    previous_file = file
                print_result(results[-1], steps=steps, python=python)
            error_status = max(error_status, 2 if results[-1].checkpoint_error else 0)
            if save:
                error_status = max(error_status, _save_record(results[-1], save))
            if results[-1].interrupted:
                raise KeyboardInterrupt
    except KeyboardInterrupt:
        interrupted = True
    if as_json:
        print_json({"results": [{**result.to_json(), "file": _get_file(result.claim)} for result in results]})
    elif len(claims) > 1:
        create_console().print(_format_verdict_counts(results, len(claims)))
    error_status = max(error_status, write_reports(results, html, latex))
    raise typer.Exit(130 if interrupted else error_status or int(not all(result.as_expected for result in results)))


def _save_record(result: Result, directory: Path) -> int:
    """Save `result` in `directory`. An error is printed, and gives the exit status that is returned."""
    try:
        records.save(result, directory)
    except SeparoidError as error:
        print_error(error)
        return get_exit_status(error)
    return 0


def _get_file(claim: Claim) -> str:
    return claim.location.file if claim.location else ""


def _format_verdict_counts(results: list[Result], claim_count: int) -> str:
    """Return the number of `results` with each verdict, out of `claim_count` claims, and the unexpected ones."""
    counts = Counter[str](result.verdict for result in results) + Counter({"not checked": claim_count - len(results)})
    unexpected = ", ".join(result.name for result in results if not result.as_expected)
    summary = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
    return f"\n{summary}" + (f"\nnot as expected: {unexpected}" if unexpected else "")
